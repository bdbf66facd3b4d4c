#include "commands/files/names.h"

#include "commands/lib/pattern.h"
#include "commands/lib/utf8.h"

/* The length of the character at `text`, and whether it can be shown. */
static size_t next_char(const char *text, bool *printable)
{
    uint32_t c;
    size_t len = 1;
    while (len < 4 && text[len])
        len++;
    len = utf8_decode(text, len, &c);
    *printable = c < CHAR_RAW && char_is(c, CLASS_PRINT);
    return len;
}

static void add_escapes(str *out, const char *text, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        if (text[i] >= '\a' && text[i] <= '\r')
            str_printf(out, "\\%c", "abtnvfr"[text[i] - '\a']);
        else
            str_printf(out, "\\%03o", (unsigned char)text[i]);
    }
}

static void add_backslashed(str *out, const char *name, const char *special)
{
    for (size_t len; *name; name += len) {
        bool printable;
        len = next_char(name, &printable);
        if (strchr(special, *name))
            str_add_char(out, '\\');
        if (printable)
            str_add(out, name, len);
        else
            add_escapes(out, name, len);
    }
}

static bool is_all_printable(const char *name)
{
    bool printable = true;
    while (*name && printable)
        name += next_char(name, &printable);
    return printable;
}

static void add_shell_quoted(str *out, const char *name, bool escapes)
{
    if (strchr(name, '\'') && !strpbrk(name, "!\"$&()*;<=>?[\\^`|{}") && !strpbrk(name + 1, "#~") &&
        is_all_printable(name)) {
        str_printf(out, "\"%s\"", name);
        return;
    }
    bool in_escapes = false;
    str_add_char(out, '\'');
    for (size_t len; *name; name += len) {
        bool printable;
        len = next_char(name, &printable);
        bool escape = escapes && !printable;
        if (escape != in_escapes && *name != '\'')
            str_add_text(out, escape ? "'$'" : "''");
        in_escapes = escape;
        if (escape)
            add_escapes(out, name, len);
        else if (*name == '\'')
            str_add_text(out, "'\\''");
        else
            str_add(out, name, len);
    }
    str_add_char(out, '\'');
}

static bool shell_needs_quotes(const char *name, bool escapes)
{
    return !*name || strchr("#~", *name) || strpbrk(name, " \t\n\r!\"$&'()*;<=>?[\\^`|") ||
           (strchr("{}", *name) && !name[1]) || (escapes && !is_all_printable(name));
}

void name_add_quoted(str *out, const char *name, quoting style)
{
    bool escapes = style == QUOTE_SHELL_ESCAPE || style == QUOTE_SHELL_ESCAPE_ALWAYS;
    bool always = style == QUOTE_SHELL_ALWAYS || style == QUOTE_SHELL_ESCAPE_ALWAYS;
    if (style == QUOTE_C) {
        str_add_char(out, '"');
        add_backslashed(out, name, "\\\"");
        str_add_char(out, '"');
    } else if (style == QUOTE_ESCAPE || style == QUOTE_BACKSLASHES) {
        add_backslashed(out, name, style == QUOTE_ESCAPE ? "\\ " : "\\");
    } else if (style != QUOTE_LITERAL && (always || shell_needs_quotes(name, escapes))) {
        add_shell_quoted(out, name, escapes);
    } else {
        str_add_text(out, name);
    }
}

char *quoted(const char *name)
{
    str out = { 0 };
    name_add_quoted(&out, name, QUOTE_SHELL_ESCAPE_ALWAYS);
    return str_text(&out);
}

char *quoted_if_needed(const char *name)
{
    return strchr(name, ':') || shell_needs_quotes(name, true) ? quoted(name) : task_strdup(name);
}

bool file_error(cmd *c, const char *what, const char *path, int error)
{
    char *name = quoted(path);
    cmd_error(c, "%s %s: %s", what, name, sys_strerror(error));
    task_free(name);
    return false;
}

static size_t trim_slashes(const char *path, size_t len)
{
    while (len > 1 && path[len - 1] == '/')
        len--;
    return len;
}

span path_base(const char *path)
{
    size_t end = trim_slashes(path, strlen(path));
    size_t start = end;
    while (start && path[start - 1] != '/')
        start--;
    return start == end ? (span){ path, end } : (span){ path + start, end - start };
}

span path_folder(const char *path)
{
    size_t len = (size_t)(path_base(path).ptr - path);
    if (!len)
        return span_of(path[0] == '/' ? "/" : ".");
    return (span){ path, trim_slashes(path, len) };
}

char *path_join(const char *folder, span name)
{
    str out = { 0 };
    str_add(&out, folder, trim_slashes(folder, strlen(folder)));
    if (out.len && out.ptr[out.len - 1] != '/' && !(name.len && name.ptr[0] == '/'))
        str_add_char(&out, '/');
    str_add(&out, name.ptr, name.len);
    return str_text(&out);
}

char *path_without_last_slashes(const char *path)
{
    return task_memdup(path, trim_slashes(path, strlen(path)));
}

bool name_is_within(const char *path, const char *folder)
{
    size_t len = strlen(folder);
    return len == 1 || (strncmp(path, folder, len) == 0 && (!path[len] || path[len] == '/'));
}

char *path_relative(const char *path, const char *folder)
{
    str out = { 0 };
    char *shared = task_strdup(folder);
    while (!name_is_within(path, shared)) {
        shared[path_folder(shared).len] = 0;
        str_add_text(&out, out.len ? "/.." : "..");
    }
    const char *rest = path + strlen(shared);
    rest += *rest == '/';
    if (*rest || !out.len)
        str_printf(&out, "%s%s", out.len ? "/" : "", *rest ? rest : ".");
    task_free(shared);
    return str_text(&out);
}

static void drop_last_part(str *path)
{
    while (path->len && path->ptr[--path->len] != '/') {
    }
}

typedef struct {
    str done; /* "" stands for the root */
    char *text;
    const char *rest; /* within `text` */
    int links;
} resolution;

/* Replaces the last part of r->done by its target. */
static void follow_link(resolution *r, char *target)
{
    str text = { 0 };
    str_printf(&text, "%s%s", target, r->rest);
    drop_last_part(&r->done);
    if (target[0] == '/')
        r->done.len = 0;
    task_free(r->text);
    task_free(target);
    r->rest = r->text = str_text(&text);
}

static int resolve_part(resolution *r, must_exist need, bool follow)
{
    enum { MOST_LINKS = 40 };
    const char *path = str_text(&r->done);
    char *target;
    int error = follow ? sys_readlink(path, &target) : -EINVAL;
    if (!error && ++r->links <= MOST_LINKS) {
        follow_link(r, target);
        return 0;
    }
    if (need == MUST_EXIST_NONE)
        return 0;
    file_info info;
    if (!error)
        return -ELOOP;
    if (error == -EINVAL && !(error = sys_stat(path, &info)) && *r->rest && info.type != FILE_FOLDER)
        return -ENOTDIR;
    const char *next = r->rest + strspn(r->rest, "/");
    bool may_be_missing = need == MUST_EXIST_BUT_LAST && (!*next || (!follow && *next != '.'));
    return error == -ENOENT && may_be_missing ? 0 : error;
}

int path_canonical(const char *path, must_exist need, bool follow, char **out)
{
    resolution r = { .text = task_strdup(path) };
    r.rest = r.text;
    if (path[0] != '/' && sys_cwd()[1])
        str_add_text(&r.done, sys_cwd());
    int error = path[0] ? 0 : -ENOENT;
    while (!error && *(r.rest += strspn(r.rest, "/"))) {
        span part = { r.rest, strcspn(r.rest, "/") };
        r.rest += part.len;
        if (span_equal(part, span_of(".."))) {
            drop_last_part(&r.done);
        } else if (!span_equal(part, span_of("."))) {
            str_add_char(&r.done, '/');
            str_add(&r.done, part.ptr, part.len);
            error = resolve_part(&r, need, follow);
        }
    }
    if (!error)
        *out = task_strdup(r.done.len ? str_text(&r.done) : "/");
    str_free(&r.done);
    task_free(r.text);
    return error;
}

bool is_folder(const char *path)
{
    file_info info;
    return sys_stat(path, &info) == 0 && info.type == FILE_FOLDER;
}

bool is_empty_folder(const char *path)
{
    folder_entry *entries;
    ssize_t count = sys_list(path, &entries);
    if (count >= 0)
        task_free(entries);
    return count == 0;
}

char *text_replaced(const char *text, const char *marker, const char *replacement)
{
    str out = { 0 };
    for (const char *found; *marker && (found = strstr(text, marker)); text = found + strlen(marker)) {
        str_add(&out, text, (size_t)(found - text));
        str_add_text(&out, replacement);
    }
    str_add_text(&out, text);
    return str_text(&out);
}

bool user_agrees(cmd *c, const char *format, ...)
{
    str question = { 0 };
    va_list args;
    va_start(args, format);
    str_printf(&question, "%s: ", c->self->name);
    str_vprintf(&question, format, args);
    va_end(args);
    str_add_text(&question, "? ");
    writer_flush(&c->out);
    sys_write(2, question.ptr, question.len);
    str_free(&question);
    char first = 0;
    for (char byte = 0; byte != '\n' && sys_read(0, &byte, 1) == 1; task_poll()) {
        if (!first)
            first = byte;
    }
    return first == 'y' || first == 'Y';
}

char **read_names(cmd *c, const char *path, char delimiter)
{
    reader in;
    if (!cmd_open(c, path, &in))
        cmd_exit(c, c->status);
    size_t count = 0;
    size_t capacity = 16;
    char **names = task_resize_array(NULL, capacity, sizeof(char *));
    for (span line; read_line(&in, delimiter, &line);) {
        names[count++] = task_memdup(line.ptr, line.len);
        if (count == capacity)
            names = task_resize_array(names, capacity *= 2, sizeof(char *));
    }
    names[count] = NULL;
    bool failed = in.error;
    cmd_close(c, path, &in);
    if (failed)
        cmd_exit(c, c->status);
    return names;
}

void pattern_list_add(pattern_list *list, const char *pattern)
{
    if (list->count % 16 == 0)
        list->patterns = task_resize_array(list->patterns, list->count + 16, sizeof(char *));
    list->patterns[list->count++] = pattern;
}

void pattern_list_read(cmd *c, pattern_list *list, const char *path)
{
    for (char **line = read_names(c, path, '\n'); *line; line++) {
        size_t len = strlen(*line);
        while (len && strchr(" \t\r", (*line)[len - 1]))
            (*line)[--len] = 0;
        if (len)
            pattern_list_add(list, *line);
    }
}

bool pattern_list_covers(const pattern_list *list, const char *path, unsigned flags)
{
    for (size_t i = 0; i < list->count; i++) {
        for (const char *rest = path; rest; rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL) {
            if (pattern_match(span_of(list->patterns[i]), span_of(rest), flags))
                return true;
        }
    }
    return false;
}
