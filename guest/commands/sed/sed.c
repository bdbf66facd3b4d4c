/* sed's options, its input, and editing in place. */
#include "commands/sed/sed.h"

enum {
    QUIET,
    EXPRESSION = QUIET + 2,
    SCRIPT_FILE,
    EXTENDED,
    IN_PLACE = EXTENDED + 2,
    FOLLOW_LINKS,
    SEPARATE,
    NUL_DATA,
    LINE_WIDTH = NUL_DATA + 2,
    UNBUFFERED,
    SANDBOX,
    BINARY
};

static const cmd_option sed_options[] = {
    [QUIET] = { 'n', "quiet", OPT_FLAG, "print only what the script asks for" },
    { 0, "silent", OPT_FLAG, NULL },
    [EXPRESSION] = { 'e', "expression", OPT_TEXT, "add this to the script" },
    [SCRIPT_FILE] = { 'f', "file", OPT_TEXT, "add this file to the script" },
    [EXTENDED] = { 'E', "regexp-extended", OPT_FLAG, "use extended regular expressions" },
    { 'r', NULL, OPT_FLAG, NULL },
    [IN_PLACE] = { 'i', "in-place", OPT_OPTIONAL, "edit the files, keeping a backup if a suffix is attached" },
    [FOLLOW_LINKS] = { 0, "follow-symlinks", OPT_FLAG, "with -i, edit the file that a link leads to" },
    [SEPARATE] = { 's', "separate", OPT_FLAG, "number each file's lines from 1" },
    [NUL_DATA] = { 'z', "null-data", OPT_FLAG, "lines end in NUL" },
    { 0, "zero-terminated", OPT_FLAG, NULL },
    [LINE_WIDTH] = { 'l', "line-length", OPT_COUNT, "where the l command wraps (default 70)" },
    [UNBUFFERED] = { 'u', "unbuffered", OPT_FLAG, "read no further than needed, and flush each line" },
    [SANDBOX] = { 0, "sandbox", OPT_FLAG, "refuse the e, r and w commands" },
    [BINARY] = { 'b', "binary", OPT_FLAG, "keep carriage returns, as is always done" },
};

enum { STATUS_BAD_INPUT = 2, STATUS_IO = 4 };

void sed_fail(sed *s, int status, const char *format, ...)
{
    str message = { 0 };
    va_list args;
    va_start(args, format);
    str_vprintf(&message, format, args);
    va_end(args);
    if (s->edited_path)
        sys_unlink(s->temporary_path.ptr);
    for (sed_file *file = s->files; file; file = file->next)
        writer_flush(&file->own_writer);
    cmd_warn(s->c, "%s", str_text(&message));
    task_exit(status);
}

/* ---- Files that the script names ---- */

sed_file *sed_open_file(sed *s, const char *name, bool for_writing)
{
    sed_file *file = s->files;
    while (file && (file->for_writing != for_writing || strcmp(file->name, name) != 0))
        file = file->next;
    if (file)
        return file;
    bool is_output = for_writing && strcmp(name, "/dev/stdout") == 0;
    int fd = is_output ? 1 : strcmp(name, "/dev/stderr") == 0 ? 2 : -1;
    if (fd < 0)
        fd = sys_open(name, for_writing ? OPEN_WRITE | OPEN_CREATE | OPEN_TRUNCATE : OPEN_READ, 0666);
    if (fd < 0 && for_writing)
        sed_fail(s, STATUS_IO, "couldn't open file %s: %s", name, sys_strerror(fd));
    file = task_alloc(sizeof *file);
    *file = (sed_file){ s->files, name, for_writing, .own_writer.fd = fd, .reader = { .fd = fd, .at_end = fd < 0 } };
    file->output.writer = is_output ? &s->c->out : &file->own_writer;
    return s->files = file;
}

void sed_flush(sed *s)
{
    writer_flush(&s->c->out);
    for (sed_file *file = s->files; file; file = file->next)
        if (writer_flush(&file->own_writer))
            sed_fail(s, STATUS_IO, "couldn't write to %s: %s", file->name, sys_strerror(file->own_writer.error));
}

/* ---- Editing in place ---- */

static size_t folder_len(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

static void begin_edit(sed *s)
{
    file_info info;
    if (sys_fstat(s->in.fd, &info) || info.type != FILE_REGULAR)
        sed_fail(s, STATUS_IO, "couldn't edit %s: not a regular file", s->open_name);
    char *path;
    if (!s->follow_links || sys_realpath(s->open_name, &path))
        path = task_strdup(s->open_name);
    int fd = -EEXIST;
    for (unsigned attempt = 0; fd == -EEXIST; attempt++) {
        s->temporary_path.len = 0;
        str_printf(&s->temporary_path, "%.*ssed%06u", (int)folder_len(path), path, attempt);
        fd = sys_open(str_text(&s->temporary_path), OPEN_WRITE | OPEN_CREATE | OPEN_EXCLUSIVE, 0600);
    }
    if (fd < 0)
        sed_fail(s, STATUS_IO, "couldn't open temporary file %s: %s", s->temporary_path.ptr, sys_strerror(fd));
    sys_chmod(s->temporary_path.ptr, info.mode);
    s->edited_path = path;
    s->temporary = (writer){ .fd = fd };
    s->output = (sed_output){ .writer = &s->temporary };
}

/* Each * in the suffix stands for the file's path. Without one, the suffix follows the path. */
static int make_backup(const sed *s)
{
    str name = { 0 };
    if (!strchr(s->backup, '*'))
        str_add_text(&name, s->edited_path);
    for (const char *at = s->backup; *at; at++)
        str_add(&name, *at == '*' ? s->edited_path : at, *at == '*' ? strlen(s->edited_path) : 1);
    int error = sys_rename(s->edited_path, str_text(&name));
    str_free(&name);
    return error;
}

static void finish_edit(sed *s)
{
    int error = writer_finish(&s->temporary);
    sys_close(s->temporary.fd);
    if (error)
        sed_fail(s, STATUS_IO, "couldn't write to %s: %s", s->edited_path, sys_strerror(error));
    error = *s->backup ? make_backup(s) : 0;
    error = error ? error : sys_rename(s->temporary_path.ptr, s->edited_path);
    if (error)
        sed_fail(s, STATUS_IO, "cannot rename %s: %s", s->edited_path, sys_strerror(error));
    task_free(s->edited_path);
    s->edited_path = NULL;
}

/* ---- Input ---- */

static void close_input(sed *s)
{
    if (!s->is_open)
        return;
    if (s->in.error)
        sed_fail(s, STATUS_IO, "read error on %s: %s", s->open_name, sys_strerror(s->in.error));
    reader_finish(&s->in);
    if (s->in.fd)
        sys_close(s->in.fd);
    s->is_open = false;
    if (s->edited_path)
        finish_edit(s);
}

static void open_input(sed *s, const char *name)
{
    int fd = strcmp(name, "-") == 0 && !s->backup ? 0 : sys_open(name, OPEN_READ, 0);
    if (fd < 0) {
        cmd_warn(s->c, "can't read %s: %s", name, sys_strerror(fd));
        s->c->status = STATUS_BAD_INPUT;
        return;
    }
    s->in = (reader){ .fd = fd, .tied = &s->c->out };
    s->open_name = name;
    s->is_open = true;
    if (s->backup)
        begin_edit(s);
    if (s->separate) {
        s->line_number = s->hold.text.len = 0;
        sed_reset_ranges(s);
    }
}

/* With -u, takes a line from a pipe byte by byte, so that what follows is left for the next reader. */
static bool fill_input(sed *s)
{
    reader *in = &s->in;
    if (!s->unbuffered || in->fd != 0)
        return reader_fill(in);
    str line = { in->buffer, 0, in->capacity };
    char byte;
    do {
        in->at_end = in->at_end || sys_read(0, &byte, 1) != 1;
        if (!in->at_end)
            str_add_char(&line, byte);
    } while (!in->at_end && byte != s->delimiter);
    in->buffer = str_text(&line);
    in->capacity = line.capacity;
    in->start = 0;
    in->end = line.len;
    task_poll();
    return line.len;
}

/* Whether there is another line, going on through the files if `across_files`. */
static bool has_line(sed *s, bool across_files)
{
    while (!s->is_open || (s->in.start == s->in.end && !fill_input(s))) {
        if (!across_files || s->next_operand == s->c->argc)
            return false;
        close_input(s);
        open_input(s, s->c->argv[s->next_operand++]);
    }
    return true;
}

bool sed_at_last_line(sed *s)
{
    return !has_line(s, !s->separate);
}

bool sed_read_line(sed *s, bool append)
{
    span line;
    if (!has_line(s, true) || !read_line(&s->in, s->delimiter, &line))
        return false;
    if (append)
        str_add_char(&s->pattern.text, s->delimiter);
    else
        s->pattern.text.len = 0;
    str_add(&s->pattern.text, line.ptr, line.len);
    s->pattern.terminated = s->in.terminated;
    s->line_name = s->open_name;
    s->line_number++;
    s->replaced = false;
    return true;
}

/* ---- The command ---- */

static void add_script_file(sed *s, str *script, const char *path)
{
    reader in = { .fd = strcmp(path, "-") == 0 ? 0 : sys_open(path, OPEN_READ, 0) };
    span text;
    if (in.fd < 0 || !read_rest(&in, &text))
        sed_fail(s, STATUS_IO, "couldn't open file %s: %s", path, sys_strerror(in.fd < 0 ? in.fd : in.error));
    str_add(script, text.ptr, text.len - (text.len && text.ptr[text.len - 1] == '\n'));
    reader_finish(&in);
    if (in.fd)
        sys_close(in.fd);
}

static void load_script(sed *s)
{
    cmd *c = s->c;
    str script = { 0 };
    script_piece *pieces = task_zalloc(((size_t)c->given_count + 1) * sizeof *pieces);
    size_t count = 0;
    for (int i = 0; i < c->given_count; i++) {
        const cmd_given *given = &c->given[i];
        if (given->index != EXPRESSION && given->index != SCRIPT_FILE)
            continue;
        str_add_text(&script, count ? "\n" : "");
        pieces[count++] = (script_piece){ script.len, given->index == SCRIPT_FILE ? given->value : NULL };
        if (given->index == SCRIPT_FILE)
            add_script_file(s, &script, given->value);
        else
            str_add_text(&script, given->value);
    }
    if (!count && !c->argc)
        cmd_usage(c, "no script was given\nUsage: sed %s", c->self->usage);
    if (!count)
        str_add_text(&script, c->argv[s->next_operand++]);
    sed_parse(s, str_span(&script), pieces, count ? count : 1);
}

static int sed_run(cmd *c)
{
    sed s = { .c = c, .output.writer = &c->out, .hold.terminated = true };
    s.delimiter = opt_flag(c, NUL_DATA) ? '\0' : '\n';
    s.regex_flags = REGEX_SED | regex_locale_flags() | (opt_flag(c, EXTENDED) ? REGEX_EXTENDED : 0) |
                    (s.delimiter ? 0 : REGEX_NUL_LINES);
    s.backup = opt_flag(c, IN_PLACE) ? opt_text(c, IN_PLACE, "") : NULL;
    s.quiet = opt_flag(c, QUIET);
    s.separate = s.backup || opt_flag(c, SEPARATE);
    s.posix = env_get("POSIXLY_CORRECT") != NULL;
    s.sandboxed = opt_flag(c, SANDBOX);
    s.unbuffered = opt_flag(c, UNBUFFERED);
    s.follow_links = opt_flag(c, FOLLOW_LINKS);
    s.line_width = opt_count(c, LINE_WIDTH, 70);
    load_script(&s);
    sed_reset_ranges(&s);
    if (s.next_operand == c->argc && s.backup)
        sed_fail(&s, STATUS_IO, "no input files");
    if (s.next_operand == c->argc)
        open_input(&s, "-");
    int status = sed_execute(&s);
    close_input(&s);
    sed_flush(&s);
    return c->status ? c->status : status;
}

const command cmd_sed = {
    .name = "sed",
    .usage = "[OPTION]... SCRIPT [FILE]...",
    .summary = "Edit a stream of text, line by line.",
    .options = sed_options,
    .option_count = COUNT(sed_options),
    .run = sed_run,
};
