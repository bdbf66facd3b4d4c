/* Runs a parsed sed script. */
#include "commands/lib/program.h"
#include "commands/lib/utf8.h"
#include "commands/sed/sed.h"
#include "regex/scan.h"

typedef enum { CYCLE_GOES_ON, CYCLE_ENDS, CYCLE_DELETES, CYCLE_RESTARTS, CYCLE_QUITS, CYCLE_QUITS_SILENTLY } outcome;

/* ---- Output ---- */

static writer *begin_output(const sed *s, sed_output *out)
{
    if (out->owes_delimiter)
        put_char(out->writer, s->delimiter);
    out->owes_delimiter = false;
    return out->writer;
}

static void write_line(const sed *s, sed_output *out, span text, bool terminated)
{
    put_span(begin_output(s, out), text);
    if (terminated)
        put_char(out->writer, s->delimiter);
    out->owes_delimiter = !terminated;
    if (s->unbuffered || out->writer->fd == 2)
        writer_flush(out->writer);
}

static void write_pattern(const sed *s, sed_output *out)
{
    write_line(s, out, str_span(&s->pattern.text), s->pattern.terminated);
}

static void write_first_line(const sed *s, sed_output *out)
{
    span text = str_span(&s->pattern.text);
    size_t end = scan_find(text, 0, s->delimiter);
    write_line(s, out, (span){ text.ptr, end }, end < text.len || s->pattern.terminated);
}

static void write_text(sed *s, const sed_command *step)
{
    if (step->text.len)
        write_line(s, &s->output, (span){ step->text.ptr, step->text.len - 1 }, true);
}

static void write_unambiguously(sed *s, uint64_t width)
{
    static const char special[] = "\\\a\b\f\n\r\t\v", letters[] = "\\abfnrtv";
    writer *out = begin_output(s, &s->output);
    uint64_t column = 0;
    for (size_t at = 0; at < s->pattern.text.len; at++) {
        uint8_t c = (uint8_t)s->pattern.text.ptr[at];
        const char *found = memchr(special, c, sizeof special - 1);
        size_t len = found ? 2 : c < ' ' || c > '~' ? 4 : 1;
        if (width && column + len >= width) {
            put_text(out, "\\\n");
            column = 0;
        }
        column += len;
        put_format(out, len == 1 ? "%c" : found ? "\\%c" : "\\%03o", found ? letters[found - special] : c);
    }
    put_char(out, '$');
    put_char(out, s->delimiter);
}

/* A file that cannot be read counts as empty. */
static void copy_file(sed *s, const char *path)
{
    sed_flush(s);
    reader in = { .fd = sys_open(path, OPEN_READ, 0) };
    begin_output(s, &s->output);
    if (in.fd < 0)
        return;
    for (span chunk; read_chunk(&in, &chunk);)
        put_span(s->output.writer, chunk);
    reader_finish(&in);
    sys_close(in.fd);
}

static void queue_append(sed *s, const sed_command *step)
{
    if (s->append_count == s->append_capacity) {
        s->append_capacity = 2 * s->append_capacity + 4;
        s->appends = task_resize_array(s->appends, s->append_capacity, sizeof(const sed_command *));
    }
    s->appends[s->append_count++] = step;
}

static void write_appends(sed *s)
{
    for (size_t i = 0; i < s->append_count; i++) {
        const sed_command *step = s->appends[i];
        span line;
        if (step->name == 'a') {
            put_span(begin_output(s, &s->output), str_span(&step->text));
        } else if (step->name == 'r') {
            copy_file(s, step->text.ptr);
        } else if (read_line(&step->file->reader, s->delimiter, &line)) {
            line.len += step->file->reader.terminated;
            put_span(begin_output(s, &s->output), line);
        }
    }
    s->append_count = 0;
}

/* ---- Changing the pattern space ---- */

static void take_scratch(sed *s)
{
    str old = s->pattern.text;
    s->pattern.text = s->scratch;
    s->scratch = old;
}

static size_t decode(const sed *s, span text, size_t at, uint32_t *c)
{
    *c = (uint8_t)text.ptr[at];
    return s->regex_flags & REGEX_BYTES ? 1 : utf8_decode(text.ptr + at, text.len - at, c);
}

/* Leaves what the shell command prints in s->scratch. */
static void run_shell(sed *s, const char *line)
{
    sed_flush(s);
    int ends[2], error = sys_pipe(ends);
    if (error)
        sed_fail(s, 4, "cannot run a command: %s", sys_strerror(error));
    task *child = program_spawn_shell(line), *self = task_enter(child);
    sys_dup2(ends[1], 1);
    sys_close(ends[0]);
    sys_close(ends[1]);
    task_enter(self);
    sys_close(ends[1]);
    reader in = { .fd = ends[0] };
    s->scratch.len = 0;
    for (span chunk; read_chunk(&in, &chunk);)
        str_add(&s->scratch, chunk.ptr, chunk.len);
    reader_finish(&in);
    sys_close(ends[0]);
    program_wait(child);
}

static void execute_pattern(sed *s)
{
    run_shell(s, str_text(&s->pattern.text));
    s->scratch.len -= s->scratch.len && s->scratch.ptr[s->scratch.len - 1] == s->delimiter;
    take_scratch(s);
}

static regex *use_regex(sed *s, regex *re)
{
    if (!re && !s->last_regex)
        sed_fail(s, 1, "no previous regular expression");
    return s->last_regex = re ? re : s->last_regex;
}

/* `lasting` is L, U or 0. *once is l, u or 0, and is for the first character. */
static void add_in_case(sed *s, span text, char lasting, char *once)
{
    size_t at = 0;
    for (; at < text.len && (lasting || *once); *once = 0) {
        uint32_t c;
        at += decode(s, text, at, &c);
        if (c >= 0x80 && s->regex_flags & REGEX_BYTES)
            c += CHAR_RAW;
        c = (*once ? *once : lasting | ' ') == 'u' ? char_upper(c) : char_lower(c);
        s->scratch.len += utf8_encode(c, str_reserve(&s->scratch, 4));
    }
    str_add(&s->scratch, text.ptr + at, text.len - at);
}

static void add_replacement(sed *s, const sed_command *step, span text, const regex_group *groups)
{
    char lasting = 0, once = 0;
    for (size_t i = 0; i < step->part_count; i++) {
        const replacement_part *part = &step->parts[i];
        const regex_group *group = &groups[part->group];
        if (!part->kind && !lasting && !once)
            str_add(&s->scratch, part->text.ptr, part->text.len);
        else if (!part->kind)
            add_in_case(s, str_span(&part->text), lasting, &once);
        else if (part->kind == '&' && group->end != REGEX_UNSET)
            add_in_case(s, (span){ text.ptr + group->start, group->end - group->start }, lasting, &once);
        else if (part->kind == 'l' || part->kind == 'u')
            once = part->kind;
        else if (part->kind != '&')
            lasting = part->kind == 'E' ? '\0' : part->kind;
    }
}

/* Returns whether anything was replaced. */
static bool replace_matches(sed *s, const sed_command *step)
{
    regex *re = use_regex(s, step->pattern);
    span text = str_span(&s->pattern.text);
    regex_group groups[10];
    size_t copied = 0, last_end = REGEX_UNSET;
    int64_t count = 0;
    bool replaced = false;
    s->scratch.len = 0;
    for (size_t from = 0; regex_find(re, text, from, groups, step->groups_used);) {
        regex_group match = groups[0];
        uint32_t c;
        from = match.end + (match.end > match.start ? 0 : match.end < text.len ? decode(s, text, match.end, &c) : 1);
        if (match.end == last_end)
            continue;
        last_end = match.end;
        if (++count < step->number)
            continue;
        str_add(&s->scratch, text.ptr + copied, match.start - copied);
        add_replacement(s, step, text, groups);
        copied = match.end;
        replaced = true;
        if (!step->global)
            break;
    }
    if (replaced) {
        str_add(&s->scratch, text.ptr + copied, text.len - copied);
        take_scratch(s);
    }
    return replaced;
}

static void substitute(sed *s, const sed_command *step)
{
    if (!replace_matches(s, step))
        return;
    s->replaced = true;
    if (step->executes)
        execute_pattern(s);
    if (step->prints)
        write_pattern(s, &s->output);
    if (step->file)
        write_pattern(s, &step->file->output);
}

static void transliterate(sed *s, const sed_command *step)
{
    span text = str_span(&s->pattern.text), from = str_span(&step->text), to = str_span(&step->other_text);
    if (step->map) {
        for (size_t at = 0; at < text.len; at++)
            s->pattern.text.ptr[at] = (char)step->map[(uint8_t)text.ptr[at]];
        return;
    }
    s->scratch.len = 0;
    for (size_t at = 0; at < text.len;) {
        uint32_t c, old, new;
        at += decode(s, text, at, &c);
        for (size_t i = 0, j = 0; i < from.len;) {
            i += decode(s, from, i, &old);
            j += decode(s, to, j, &new);
            if (old == c) {
                c = new;
                break;
            }
        }
        s->scratch.len += utf8_encode(c, str_reserve(&s->scratch, 4));
    }
    take_scratch(s);
}

static void copy_space(const sed *s, sed_space *to, const sed_space *from, bool append)
{
    if (append)
        str_add_char(&to->text, s->delimiter);
    else
        to->text.len = 0;
    to->terminated = from->terminated;
    str_add(&to->text, from->text.ptr, from->text.len);
}

/* ---- Addresses ---- */

static bool address_fits(sed *s, const sed_address *address)
{
    switch (address->kind) {
    case ADDRESS_LINE:
        return s->line_number == address->line;
    case ADDRESS_STEP:
        return s->line_number >= address->line && (s->line_number - address->line) % address->step == 0;
    case ADDRESS_LAST:
        return sed_at_last_line(s);
    case ADDRESS_MATCH:
        return regex_test(use_regex(s, address->pattern), str_span(&s->pattern.text));
    default:
        return true;
    }
}

static bool range_fits(sed *s, sed_command *step)
{
    const sed_address *first = &step->first, *last = &step->last;
    uint64_t line = s->line_number;
    bool begins = step->range != RANGE_INSIDE;
    if (begins) {
        /* A range from a line number begins late if the script never saw that line. */
        if (first->kind == ADDRESS_LINE ? step->range == RANGE_AFTER || line < first->line : !address_fits(s, first))
            return false;
        step->range = RANGE_INSIDE;
        step->range_end = last->kind == ADDRESS_LINE ? last->line : line + last->step;
        if (last->kind == ADDRESS_MULTIPLE && last->step)
            step->range_end = line + last->step - line % last->step;
        if (last->kind == ADDRESS_MATCH)
            return true;
    }
    bool by_number = last->kind == ADDRESS_LINE || last->kind >= ADDRESS_MORE;
    if (by_number ? line >= step->range_end : address_fits(s, last))
        step->range = RANGE_AFTER;
    return last->kind != ADDRESS_LINE || line <= last->line ||
           (begins && (first->kind != ADDRESS_LINE || line == first->line));
}

static bool is_before_first_line(const sed_address *address)
{
    return address->kind == ADDRESS_LINE && !address->line;
}

static bool selects(sed *s, sed_command *step)
{
    if (step->last.kind)
        return range_fits(s, step);
    return is_before_first_line(&step->first) ? s->line_number == 1 : address_fits(s, &step->first);
}

void sed_reset_ranges(sed *s)
{
    for (size_t i = 0; i < s->command_count; i++)
        s->commands[i].range = is_before_first_line(&s->commands[i].first) ? RANGE_INSIDE : RANGE_BEFORE;
}

/* ---- Commands ---- */

static outcome read_next(sed *s, bool append)
{
    if (sed_at_last_line(s))
        return append && s->posix ? CYCLE_DELETES : CYCLE_ENDS;
    if (!append && !s->quiet)
        write_pattern(s, &s->output);
    write_appends(s);
    return sed_read_line(s, append) ? CYCLE_GOES_ON : CYCLE_DELETES;
}

static outcome delete_first_line(sed *s)
{
    str *text = &s->pattern.text;
    size_t end = scan_find(str_span(text), 0, s->delimiter);
    if (end == text->len)
        return CYCLE_DELETES;
    text->len -= end + 1;
    memmove(text->ptr, text->ptr + end + 1, text->len);
    return CYCLE_RESTARTS;
}

static void run_output_command(sed *s, const sed_command *step)
{
    switch (step->name) {
    case 'p':
    case 'w':
        write_pattern(s, step->file ? &step->file->output : &s->output);
        break;
    case 'P':
    case 'W':
        write_first_line(s, step->file ? &step->file->output : &s->output);
        break;
    case 'i':
        write_text(s, step);
        break;
    case 'l':
        write_unambiguously(s, step->number < 0 ? s->line_width : (uint64_t)step->number);
        break;
    case '=':
        put_number(begin_output(s, &s->output), s->line_number, 0);
        put_char(s->output.writer, s->delimiter);
        break;
    case 'F':
        write_line(s, &s->output, span_of(s->line_name), true);
        break;
    case 'e':
        run_shell(s, step->text.ptr);
        put_span(begin_output(s, &s->output), str_span(&s->scratch));
        break;
    default:
        if (step->name == 'r' && is_before_first_line(&step->first) && !step->last.kind)
            copy_file(s, step->text.ptr);
        else
            queue_append(s, step);
    }
}

static outcome run_command(sed *s, const sed_command *step, size_t *next)
{
    switch (step->name) {
    case '{':
    case ':':
        break;
    case 's':
        substitute(s, step);
        break;
    case 'y':
        transliterate(s, step);
        break;
    case 'b':
    case 't':
    case 'T':
        if (step->name == 'b' || s->replaced == (step->name == 't')) {
            *next = step->target;
            task_poll();
        }
        s->replaced &= step->name == 'b';
        break;
    case 'c':
        if (step->range != RANGE_INSIDE)
            write_text(s, step);
        return CYCLE_DELETES;
    case 'd':
        return CYCLE_DELETES;
    case 'D':
        return delete_first_line(s);
    case 'n':
    case 'N':
        return read_next(s, step->name == 'N');
    case 'q':
        return CYCLE_QUITS;
    case 'Q':
        return CYCLE_QUITS_SILENTLY;
    case 'g':
    case 'G':
        copy_space(s, &s->pattern, &s->hold, step->name == 'G');
        break;
    case 'h':
    case 'H':
        copy_space(s, &s->hold, &s->pattern, step->name == 'H');
        break;
    case 'x': {
        sed_space held = s->hold;
        s->hold = s->pattern;
        s->pattern = held;
        break;
    }
    case 'z':
        s->pattern.text.len = 0;
        break;
    default:
        if (step->name == 'e' && !step->text.len)
            execute_pattern(s);
        else
            run_output_command(s, step);
    }
    return CYCLE_GOES_ON;
}

int sed_execute(sed *s)
{
    for (outcome result = CYCLE_ENDS; result == CYCLE_RESTARTS || sed_read_line(s, false);) {
        sed_command *step = NULL;
        result = CYCLE_GOES_ON;
        for (size_t next = 0; next < s->command_count && result == CYCLE_GOES_ON;) {
            step = &s->commands[next++];
            if ((!step->first.kind || selects(s, step)) != step->negated)
                result = run_command(s, step, &next);
            else if (step->name == '{')
                next = step->target;
        }
        if (!s->quiet && (result <= CYCLE_ENDS || result == CYCLE_QUITS))
            write_pattern(s, &s->output);
        if (result == CYCLE_QUITS)
            begin_output(s, &s->output);
        if (result == CYCLE_RESTARTS)
            task_poll();
        else if (s->append_count && result != CYCLE_QUITS_SILENTLY)
            write_appends(s);
        if (result >= CYCLE_QUITS)
            return step->number < 0 ? 0 : (int)(step->number & 0xFF);
    }
    return 0;
}
