/* Reading records, and going through the files that ARGV names. */
#include "commands/awk/awk.h"
#include "regex/scan.h"

/* A separator that ends this near the end of what has been read might turn out longer. */
enum { SEPARATOR_MARGIN = 256, LARGE_RECORD = 64 << 10 };

static void set_terminator(awk *a, span text)
{
    value *rt = &a->globals[VAR_RT];
    bool is_same_byte = has_text(rt) && text.len == 1 && rt->text->len == 1 && rt->text->data[0] == text.ptr[0];
    if (!is_same_byte)
        assign_take(a, rt, text_value(a, text, VALUE_STRING));
}

static span held_by(const reader *in)
{
    return (span){ in->buffer ? in->buffer + in->start : "", in->end - in->start };
}

static bool find_separator(regex *re, span text, size_t from, regex_group *match)
{
    for (; from < text.len && regex_find(re, text, from, match, 1); from = match->end + 1)
        if (match->end > match->start)
            return true;
    return false;
}

static bool read_to_pattern(awk *a, reader *in, span *record)
{
    regex *re = awk_regex_of(a, &a->record_separator);
    bool in_paragraphs = !variable_text(a, VAR_RS).len;
    while (in_paragraphs && (in->start < in->end || reader_fill(in)) && in->buffer[in->start] == '\n')
        in->start++;
    /* One byte of the record before is kept, so that ^ matches only at the start of the file. */
    size_t behind = in->start > 0;
    in->start -= behind;
    regex_group match;
    for (;;) {
        span held = held_by(in);
        bool found = find_separator(re, held, behind, &match);
        if (!found)
            match = (regex_group){ held.len, held.len };
        if (in->at_end || held.len - match.end >= SEPARATOR_MARGIN ||
            (match.end < held.len && sys_would_wait(in->fd, OPEN_READ)))
            break;
        while (reader_fill(in) && held.len > LARGE_RECORD && in->end - in->start < 2 * held.len)
            continue;
    }
    const char *text = held_by(in).ptr;
    in->start += match.end;
    if (match.end == behind)
        return false;
    *record = (span){ text + behind, match.start - behind };
    set_terminator(a, (span){ text + match.start, match.end - match.start });
    return true;
}

/* A newline between quotes is part of its field. A carriage return before a newline is dropped. */
static bool read_csv_record(awk *a, reader *in, span *record)
{
    str *joined = &a->scratch;
    joined->len = 0;
    size_t quotes = 0;
    for (span line; read_line(in, '\n', &line); str_add_char(joined, '\n')) {
        line.len -= in->terminated && line.len && line.ptr[line.len - 1] == '\r';
        quotes += scan_count(line, '"');
        *record = line;
        if (quotes % 2 == 0 && !joined->len)
            return true;
        str_add(joined, line.ptr, line.len);
        *record = str_span(joined);
        if (quotes % 2 == 0)
            return true;
    }
    *record = (span){ joined->ptr, joined->len - 1 };
    return joined->len;
}

bool awk_read_record(awk *a, reader *in, span *record)
{
    if (a->record_separator.type == VALUE_PATTERN && !a->csv)
        return read_to_pattern(a, in, record);
    char separator = a->csv ? '\n' : (char)a->record_separator.number;
    if (a->csv ? !read_csv_record(a, in, record) : !read_line(in, separator, record))
        return false;
    set_terminator(a, (span){ &separator, in->terminated });
    return true;
}

/* ---- Editing in place ---- */

static void begin_edit(awk *a, const char *path)
{
    main_input *m = &a->input;
    file_info info;
    if (sys_fstat(m->in->fd, &info) || info.type != FILE_REGULAR) {
        cmd_warn(a->c, "warning: `%s' is not a regular file, so it is not edited in place", path);
        return;
    }
    int fd = -EEXIST;
    for (unsigned attempt = 0; fd == -EEXIST; attempt++) {
        m->temporary_path.len = 0;
        str_printf(&m->temporary_path, "%s.gawk.%06u", path, attempt);
        fd = sys_open(str_text(&m->temporary_path), OPEN_WRITE | OPEN_CREATE | OPEN_EXCLUSIVE, 0600);
    }
    if (fd < 0)
        awk_fail(a, "cannot make a file beside `%s': %s", path, sys_strerror(fd));
    sys_chmod(m->temporary_path.ptr, info.mode);
    str_add_text(&m->edited_path, path);
    m->temporary = (writer){ .fd = fd };
    a->out = &m->temporary;
}

static const char *backup_suffix(awk *a)
{
    static const char *const names[] = { "inplace::suffix", "INPLACE_SUFFIX" };
    for (size_t i = 0; i < COUNT(names); i++) {
        value name = text_value(a, span_of(names[i]), VALUE_STRING), *slot = awk_array_find(a, a->global_slots, &name);
        release(a, &name);
        if (slot && string_of(a, &a->globals[(size_t)slot->number])->len)
            return a->globals[(size_t)slot->number].text->data;
    }
    return NULL;
}

void awk_finish_edit(awk *a, bool keep)
{
    main_input *m = &a->input;
    if (!m->edited_path.len)
        return;
    const char *path = str_text(&m->edited_path);
    m->edited_path.len = 0;
    a->out = &a->c->out;
    int error = writer_finish(&m->temporary);
    sys_close(m->temporary.fd);
    const char *suffix = keep && !error ? backup_suffix(a) : NULL;
    if (suffix) {
        a->scratch.len = 0;
        str_printf(&a->scratch, "%s%s", path, suffix);
        error = sys_rename(path, str_text(&a->scratch));
    }
    if (keep && !error)
        error = sys_rename(m->temporary_path.ptr, path);
    if (!keep || error)
        sys_unlink(m->temporary_path.ptr);
    if (keep && error)
        awk_fail(a, "cannot write `%s': %s", path, sys_strerror(error));
}

/* ---- The main input ---- */

static void close_file(awk *a)
{
    main_input *m = &a->input;
    if (m->in == &m->file) {
        reader_finish(m->in);
        sys_close(m->in->fd);
    }
    m->in = NULL;
}

void awk_end_file(awk *a)
{
    if (!a->input.in)
        return;
    close_file(a);
    awk_run_rules(a, RULES_ENDFILE);
    awk_finish_edit(a, true);
}

static void begin_file(awk *a, value *name)
{
    main_input *m = &a->input;
    const char *path = name->text->data;
    bool is_standard = strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0;
    file_info info;
    int fd = is_standard                                          ? 0
             : !sys_stat(path, &info) && info.type == FILE_FOLDER ? -EISDIR
                                                                  : sys_open(path, OPEN_READ, 0);
    m->saw_file = true;
    m->file = (reader){ .fd = fd, .tied = &a->c->out };
    m->in = fd < 0 ? NULL : is_standard ? &a->standard_input : &m->file;
    assign_take(a, &a->globals[VAR_FILENAME], retained(name));
    assign_take(a, &a->globals[VAR_FNR], number_value(0));
    awk_set_errno(a, fd < 0 ? fd : 0);
    if (a->rules[RULES_BEGINFILE].len)
        awk_set_record(a, span_of(""));
    if (m->in && m->edits_in_place)
        begin_edit(a, path);
    if (awk_run_rules(a, RULES_BEGINFILE) == OUTCOME_NEXT_FILE) {
        close_file(a);
        awk_finish_edit(a, false);
    } else if (fd == -EISDIR) {
        cmd_warn(a->c, "warning: command line argument `%s' is a directory: skipped", path);
    } else if (fd < 0) {
        awk_fail(a, "cannot open file `%s' for reading: %s", path, sys_strerror(fd));
    }
}

/* Acts on the next of ARGV, which may or may not open a file. */
static void take_argument(awk *a)
{
    main_input *m = &a->input;
    value word = { 0 }, index = number_value((double)++m->next_argument);
    task_poll();
    if (index.number < number_of(&a->globals[VAR_ARGC])) {
        const value *element = awk_array_find(a, a->globals[VAR_ARGV].array, &index);
        word = element ? retained(element) : word;
        if (string_of(a, &word)->len && !awk_assign_word(a, string_span(word.text))) {
            assign_take(a, &a->globals[VAR_ARGIND], index);
            begin_file(a, &word);
        }
    } else if (!m->saw_file) {
        word = text_value(a, span_of("-"), VALUE_STRING);
        begin_file(a, &word);
    } else {
        m->is_over = true;
    }
    release(a, &word);
}

static inline void count_record(awk *a, value *counter)
{
    if (counter->type == VALUE_NUMBER)
        counter->number++;
    else
        assign_take(a, counter, number_value(number_of(counter) + 1));
}

bool awk_read_main(awk *a, span *record)
{
    main_input *m = &a->input;
    while (!m->is_over) {
        if (!m->in) {
            take_argument(a);
        } else if (awk_read_record(a, m->in, record)) {
            count_record(a, &a->globals[VAR_NR]);
            count_record(a, &a->globals[VAR_FNR]);
            return true;
        } else if (m->in->error) {
            awk_fail(a, "error reading input file `%s': %s", variable_text(a, VAR_FILENAME).ptr,
                     sys_strerror(m->in->error));
        } else {
            awk_end_file(a);
        }
    }
    return false;
}
