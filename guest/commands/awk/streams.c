/* The files and commands that print and getline are redirected to, and system(). */
#include "commands/awk/awk.h"
#include "commands/lib/program.h"

/* Past this many, output files are closed, and opened again when they are next written to. */
enum { MOST_OPEN_FILES = 256, CLOSED = -1 };

typedef struct {
    writer out;
    reader in;
    task *child; /* or NULL for a file */
} stream;

static stream *stream_at(const awk *a, redirection kind, uint32_t position)
{
    const array_entry *entry = &a->streams[kind]->entries[position];
    return entry->deleted ? NULL : entry->value.pointer;
}

static void each_stream(awk *a, void (*visit)(awk *a, stream *s))
{
    for (redirection kind = REDIRECT_WRITE; kind < COUNT(a->streams); kind++)
        for (uint32_t i = 0; a->streams[kind] && i < a->streams[kind]->used; i++)
            if (stream_at(a, kind, i))
                visit(a, stream_at(a, kind, i));
}

static stream *find_stream(awk *a, redirection kind, value *name)
{
    const value *entry = a->streams[kind] ? awk_array_find(a, a->streams[kind], name) : NULL;
    return entry ? entry->pointer : NULL;
}

static stream *add_stream(awk *a, redirection kind, value *name)
{
    stream *s = task_alloc(sizeof *s);
    *s = (stream){ .out.fd = CLOSED, .in.fd = CLOSED };
    if (!a->streams[kind])
        a->streams[kind] = awk_array_new();
    *awk_array_element(a, a->streams[kind], name) = (value){ .pointer = s, .type = VALUE_POINTER };
    return s;
}

void awk_set_errno(awk *a, int error)
{
    assign_take(a, &a->globals[VAR_ERRNO], text_value(a, span_of(error ? sys_strerror(error) : ""), VALUE_STRING));
}

void awk_check_output(awk *a, writer *w, value *name)
{
    int error = w->error;
    w->error = 0;
    if (error)
        awk_fail(a, "print to \"%s\" failed: %s", name ? string_of(a, name)->data : "standard output",
                 sys_strerror(error));
}

static void flush_stream(awk *a, stream *s)
{
    writer_flush(&s->out);
}

static void flush_all(awk *a)
{
    writer_flush(&a->c->out);
    writer_flush(a->out);
    each_stream(a, flush_stream);
}

static void close_output(awk *a, stream *s)
{
    if (s->out.fd == CLOSED)
        return;
    writer_finish(&s->out);
    if (s->out.fd != 2 || s->child)
        sys_close(s->out.fd);
    s->out.fd = CLOSED;
    a->open_output_files -= !s->child;
}

static void close_input(stream *s)
{
    if (s->in.fd == CLOSED)
        return;
    reader_finish(&s->in);
    sys_close(s->in.fd);
    s->in = (reader){ .fd = CLOSED, .at_end = true };
}

/* ---- Commands ---- */

static void close_in_child(awk *a, stream *s)
{
    if (s->child && s->out.fd != CLOSED)
        sys_close(s->out.fd);
    if (s->child && s->in.fd != CLOSED)
        sys_close(s->in.fd);
}

static void export_environment(awk *a)
{
    const array *variables = a->globals[VAR_ENVIRON].array;
    env_clear();
    for (uint32_t i = 0; i < variables->used; i++) {
        const array_entry *entry = &variables->entries[i];
        if (entry->deleted || !entry->name || entry->value.type == VALUE_ARRAY)
            continue;
        value text = retained(&entry->value);
        env_set(entry->name->data, string_of(a, &text)->data);
        release(a, &text);
    }
}

/* `input` and `output` become the command's, unless they are CLOSED, and are closed here. */
static task *start_command(awk *a, const string *line, int input, int output)
{
    export_environment(a);
    task *child = program_spawn_shell(line->data), *self = task_enter(child);
    each_stream(a, close_in_child);
    if (a->out != &a->c->out)
        sys_dup2(a->out->fd, 1);
    const int ends[] = { input, output };
    for (int i = 0; i < 2; i++) {
        if (ends[i] != CLOSED) {
            sys_dup2(ends[i], i);
            sys_close(ends[i]);
            task_enter(self);
            sys_close(ends[i]);
            task_enter(child);
        }
    }
    task_enter(self);
    return child;
}

static void open_pipe(awk *a, int ends[2], const string *line)
{
    int error = sys_pipe(ends);
    if (error)
        awk_fail(a, "cannot open pipe `%s': %s; close() each command when you are done with it", line->data,
                 sys_strerror(error));
}

static stream *open_command(awk *a, redirection kind, value *name)
{
    int to[2] = { CLOSED, CLOSED }, from[2] = { CLOSED, CLOSED };
    if (kind == REDIRECT_COPROCESS && strncmp(name->text->data, "/inet", 5) == 0)
        cmd_unsupported(a->c, "/inet files are not supported: the sandbox has no sockets");
    flush_all(a);
    if (kind != REDIRECT_FROM_COMMAND)
        open_pipe(a, to, name->text);
    if (kind != REDIRECT_TO_COMMAND)
        open_pipe(a, from, name->text);
    stream *s = add_stream(a, kind, name);
    s->out.fd = to[1];
    s->in.fd = from[0];
    s->child = task_self(); /* marks these ends as a pipe's, which the child must not hold */
    s->child = start_command(a, name->text, to[0], from[1]);
    return s;
}

value awk_system(const builtin_call *call)
{
    flush_all(call->a);
    const string *line = string_of(call->a, call->args);
    return number_value(line->len ? program_wait(start_command(call->a, line, CLOSED, CLOSED)) : 0);
}

/* ---- Opening ---- */

static const char *name_to_open(awk *a, value *name)
{
    const string *text = string_of(a, name);
    if (!text->len)
        awk_fail(a, "expression for redirection has null string value");
    if (strlen(text->data) < text->len)
        awk_fail(a, "the name `%s' in a redirection has a NUL in it", text->data);
    return text->data;
}

static void park_file(awk *a, stream *s)
{
    if (!s->child)
        close_output(a, s);
}

static bool is_standard_output(const char *path)
{
    return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "-") == 0 || strcmp(path, "/dev/fd/1") == 0;
}

static writer *open_output_file(awk *a, stream *s, value *name, bool appends)
{
    const char *path = name_to_open(a, name);
    if (is_standard_output(path))
        return &a->c->out;
    if (a->open_output_files >= MOST_OPEN_FILES)
        each_stream(a, park_file);
    int flags = OPEN_WRITE | OPEN_CREATE | (appends || s ? OPEN_APPEND : OPEN_TRUNCATE);
    int fd = strcmp(path, "/dev/stderr") == 0 ? 2 : sys_open(path, flags, 0666);
    if (fd < 0)
        awk_fail(a, "cannot redirect to `%s': %s", path, sys_strerror(fd));
    s = s ? s : add_stream(a, REDIRECT_WRITE, name);
    s->out.fd = fd;
    a->open_output_files++;
    return &s->out;
}

writer *awk_output(awk *a, redirection kind, value *name)
{
    stream *s = find_stream(a, kind == REDIRECT_APPEND ? REDIRECT_WRITE : kind, name);
    if (s && s->out.fd != CLOSED)
        return &s->out;
    if (kind == REDIRECT_WRITE || kind == REDIRECT_APPEND)
        return open_output_file(a, s, name, kind == REDIRECT_APPEND);
    const char *line = name_to_open(a, name);
    if (s)
        awk_fail(a, "attempt to write to closed write end of two-way pipe `%s'", line);
    return &open_command(a, kind, name)->out;
}

reader *awk_input(awk *a, redirection kind, value *name)
{
    stream *s = find_stream(a, kind, name);
    const char *path = s ? "" : name_to_open(a, name);
    if (!s && kind != REDIRECT_READ)
        s = open_command(a, kind, name);
    if (s) {
        writer_flush(&s->out);
        return &s->in;
    }
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0)
        return &a->standard_input;
    int fd = sys_open(path, OPEN_READ, 0);
    if (fd == -EMFILE)
        awk_fail(a, "cannot open `%s': too many open files; close() each file when you are done with it", path);
    if (fd < 0) {
        awk_set_errno(a, fd);
        return NULL;
    }
    s = add_stream(a, kind, name);
    s->in.fd = fd;
    return &s->in;
}

/* ---- Closing ---- */

/* Returns a command's status. A failed write is fatal, unless awk is failing already. */
static int finish_stream(awk *a, stream *s)
{
    close_output(a, s);
    close_input(s);
    int status = s->child ? program_wait(s->child) : 0, error = s->out.error;
    *s = (stream){ .out.fd = CLOSED, .in.fd = CLOSED };
    if (error && !a->has_failed)
        awk_fail(a, "cannot finish writing a file: %s", sys_strerror(error));
    return status;
}

static void finish_quietly(awk *a, stream *s)
{
    finish_stream(a, s);
}

void awk_close_all(awk *a)
{
    each_stream(a, flush_stream);
    each_stream(a, finish_quietly);
    reader_finish(&a->standard_input);
}

value awk_close(const builtin_call *call)
{
    awk *a = call->a;
    value *name = call->args;
    int status = is_standard_output(string_of(a, name)->data) ? 0 : -1;
    const char *end = call->count > 1 ? string_of(a, &call->args[1])->data : NULL;
    if (end && strcmp(end, "to") != 0 && strcmp(end, "from") != 0)
        awk_fail(a, "close: second argument must be `to' or `from'");
    for (redirection kind = REDIRECT_WRITE; kind < COUNT(a->streams); kind++) {
        stream *s = find_stream(a, kind, name);
        if (!s)
            continue;
        if (s->child)
            writer_flush(&a->c->out);
        if (end && kind == REDIRECT_COPROCESS) {
            *end == 't' ? close_output(a, s) : close_input(s);
            if (s->out.fd != CLOSED || s->in.fd != CLOSED)
                return number_value(0);
        }
        status = finish_stream(a, s);
        awk_array_delete(a, a->streams[kind], name);
        task_free(s);
    }
    return number_value(status);
}

value awk_fflush(const builtin_call *call)
{
    awk *a = call->a;
    const char *name = call->count ? string_of(a, call->args)->data : "";
    bool found = !*name || is_standard_output(name) || strcmp(name, "/dev/stderr") == 0;
    if (found)
        flush_all(a);
    for (redirection kind = REDIRECT_WRITE; !found && kind < COUNT(a->streams); kind++) {
        stream *s = kind == REDIRECT_READ || kind == REDIRECT_FROM_COMMAND ? NULL : find_stream(a, kind, call->args);
        if (s)
            writer_flush(&s->out);
        found = s;
    }
    return number_value(found ? 0 : -1);
}
