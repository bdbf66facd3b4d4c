#include "commands/text/text.h"

#include "commands/lib/scan.h"
#include "kernel/host.h"

#include <stdlib.h>

size_t shared_start(const char *a, const char *b, size_t len)
{
    size_t at = 0;
    for (uint64_t x, y; at + sizeof x <= len; at += sizeof x) {
        memcpy(&x, a + at, sizeof x);
        memcpy(&y, b + at, sizeof y);
        if (x != y)
            break;
    }
    while (at < len && a[at] == b[at])
        at++;
    return at;
}

uint32_t span_hash(span s)
{
    uint64_t hash = s.len, word;
    size_t at = 0;
    for (; at + sizeof word <= s.len; at += sizeof word) {
        memcpy(&word, s.ptr + at, sizeof word);
        hash = (hash ^ word) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    for (word = 0; at < s.len; at++)
        word = word << 8 | (unsigned char)s.ptr[at];
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    return (uint32_t)((hash ^ hash >> 32) * 0x9e3779b97f4a7c15 >> 32);
}

int span_order(span a, span b, bool fold)
{
    size_t shared = smaller(a.len, b.len), at = shared_start(a.ptr, b.ptr, shared);
    for (; at < shared; at++) {
        unsigned char x = (unsigned char)(fold ? ascii_upper(a.ptr[at]) : a.ptr[at]);
        unsigned char y = (unsigned char)(fold ? ascii_upper(b.ptr[at]) : b.ptr[at]);
        if (x != y)
            return x < y ? -1 : 1;
    }
    return (a.len > b.len) - (a.len < b.len);
}

bool span_starts(span s, const char *prefix)
{
    size_t len = strlen(prefix);
    return s.len >= len && memcmp(s.ptr, prefix, len) == 0;
}

size_t count_byte(span s, char c)
{
    size_t count = 0, at = 0;
    for (; at + 16 <= s.len; at += 16)
        count += (size_t)__builtin_popcount(block_matches(s.ptr + at, c));
    for (; at < s.len; at++)
        count += s.ptr[at] == c;
    return count;
}

bool take_line(span *rest, char delimiter, span *line)
{
    if (!rest->len)
        return false;
    *line = span_between(rest->ptr, scan_to(rest->ptr, rest->ptr + rest->len, delimiter));
    *rest = span_from(*rest, line->len + (line->len < rest->len));
    return true;
}

span *split_lines(span text, char delimiter, size_t *count)
{
    span *lines = task_resize_array(NULL, count_byte(text, delimiter) + 1, sizeof *lines), line;
    for (*count = 0; take_line(&text, delimiter, &line);)
        lines[(*count)++] = span_between(line.ptr, text.ptr);
    return lines;
}

bool take_number(const char **text, uint64_t *out)
{
    if (!is_digit(**text))
        return false;
    char *end;
    *out = strtoull(*text, &end, 10);
    *text = end;
    return true;
}

unsigned hex_value(char c)
{
    return (unsigned)(is_digit(c) ? c - '0' : (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : 16);
}

int64_t need_integer(cmd *c, const char *text, const char *what, int64_t least)
{
    char *end;
    int64_t number = strtoll(text, &end, 10);
    if (end == text || *end)
        cmd_fail(c, "invalid %s: ‘%s’", what, text);
    if (number < least)
        cmd_fail(c, "invalid %s: ‘%s’: Numerical result out of range", what, text);
    return number;
}

int64_t opt_integer(cmd *c, int index, const char *what, int64_t least, int64_t otherwise)
{
    const char *text = opt_text(c, index, NULL);
    return text ? need_integer(c, text, what, least) : otherwise;
}

uint64_t need_offset(cmd *c, const char *text, const char *what)
{
    char *suffix;
    str decimal = { 0 };
    unsigned long long number = strtoull(text, &suffix, 0);
    str_printf(&decimal, "%llu%s", number, suffix);
    uint64_t count;
    if (suffix == text || *text == '-' || is_digit(*suffix) || !parse_count(str_text(&decimal), &count))
        cmd_fail(c, "invalid %s: ‘%s’", what, text);
    return count;
}

uint64_t opt_offset(cmd *c, int index, const char *what, uint64_t otherwise)
{
    const char *text = opt_text(c, index, NULL);
    return text ? need_offset(c, text, what) : otherwise;
}

char opt_delimiter(const cmd *c, int index)
{
    return opt_flag(c, index) ? 0 : '\n';
}

const char *operand_or_stdin(const cmd *c, int position)
{
    return position < c->argc ? c->argv[position] : "-";
}

void operands_from_file(cmd *c, int index)
{
    const char *path = opt_text(c, index, NULL);
    span names, name;
    if (!path)
        return;
    cmd_expect_operands(c, 0, 0);
    if (!load_input(c, path, &names) || !names.len)
        cmd_exit(c, c->status);
    c->argv = task_resize_array(NULL, count_byte(names, 0) + 1, sizeof *c->argv);
    while (take_line(&names, 0, &name))
        c->argv[c->argc++] = task_memdup(name.ptr, name.len);
}

bool load_input(cmd *c, const char *path, span *out)
{
    reader in;
    if (!cmd_open(c, path, &in))
        return false;
    bool whole = read_rest(&in, out);
    in.buffer = NULL;
    cmd_close(c, path, &in);
    return whole;
}

reader need_input(cmd *c, const char *path)
{
    reader in;
    if (!cmd_open(c, path, &in))
        cmd_exit(c, c->status);
    return in;
}

writer need_output(cmd *c, const char *path)
{
    int fd = sys_open(path, OPEN_WRITE | OPEN_CREATE | OPEN_TRUNCATE, 0666);
    if (fd < 0)
        cmd_fail(c, "%s: %s", path, sys_strerror(fd));
    return (writer){ .fd = fd };
}

void close_output(cmd *c, const char *path, writer *w)
{
    if (writer_finish(w))
        cmd_error(c, "%s: %s", path, sys_strerror(w->error));
    sys_close(w->fd);
}

uint64_t pass_bytes(reader *in, writer *out, uint64_t count)
{
    uint64_t left = count;
    span chunk;
    while ((in->wanted = smaller(SIZE_MAX, left)) && !(out && out->error) && read_chunk(in, &chunk)) {
        size_t len = smaller(chunk.len, left);
        in->start -= chunk.len - len;
        left -= len;
        if (out)
            put(out, chunk.ptr, len);
    }
    return count - left;
}

uint64_t skip_bytes(reader *in, uint64_t count)
{
    file_info info;
    if (!count || in->start < in->end || sys_fstat(in->fd, &info) || info.type != FILE_REGULAR)
        return pass_bytes(in, NULL, count);
    int64_t here = sys_seek(in->fd, 0, SEEK_FROM_HERE);
    uint64_t left = here >= 0 && here < info.size ? (uint64_t)(info.size - here) : 0;
    count = count < left ? count : left;
    sys_seek(in->fd, (int64_t)count, SEEK_FROM_HERE);
    return count;
}

uint64_t pass_lines(reader *in, writer *out, uint64_t count, char delimiter)
{
    uint64_t left = count;
    span chunk, line;
    while (left && !(out && out->error) && read_chunk(in, &chunk)) {
        size_t lines = count_byte(chunk, delimiter), len = chunk.len;
        if (lines < left) {
            left -= lines;
        } else {
            span rest = chunk;
            for (; left; left--)
                take_line(&rest, delimiter, &line);
            in->start -= rest.len;
            len -= rest.len;
        }
        if (out)
            put(out, chunk.ptr, len);
    }
    return count - left;
}

void put_line(writer *w, span line, char delimiter)
{
    if (line.len < w->capacity - w->len) {
        *copy_short(w->buffer + w->len, line.ptr, line.len) = delimiter;
        w->len += line.len + 1;
    } else {
        put_span(w, line);
        put(w, &delimiter, 1);
    }
}

void put_visible(writer *w, unsigned char byte)
{
    if (byte >= 0x80)
        put_text(w, "M-");
    byte &= 0x7f;
    if (!is_printable(byte)) {
        put_char(w, '^');
        byte ^= 0x40;
    }
    put_char(w, (char)byte);
}

void add_shell_word(str *out, const char *word)
{
    if (*word && !strpbrk(word, " \t\n!\"$&'()*;<=>?[\\^`|") && *word != '#' && *word != '~') {
        str_add_text(out, word);
        return;
    }
    str_add_char(out, '\'');
    for (; *word; word++)
        str_add(out, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    str_add_char(out, '\'');
}

uint64_t seed_from_file(cmd *c, const char *path)
{
    reader in = need_input(c, path);
    span start;
    uint64_t seed = 0;
    read_bytes(&in, 64, &start);
    for (size_t i = 0; i < start.len; i++)
        seed = seed * 257 + (unsigned char)start.ptr[i];
    cmd_close(c, path, &in);
    return seed;
}

/* The locale that the environment names for a category such as "LC_CTYPE". */
static const char *locale_for(const char *category)
{
    const char *names[] = { "LC_ALL", category, "LANG" };
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *locale = env_get(names[i]);
        if (locale && *locale)
            return locale;
    }
    return "C.UTF-8";
}

void note_missing_locale(const cmd *c, const char *category, const char *effect)
{
    const char *locale = locale_for(category);
    if (!same_text(locale, "C") && !same_text(locale, "POSIX") && strncmp(locale, "C.", 2) != 0)
        host_note("%s has no locale %s and %s", c->self->name, locale, effect);
}

bool locale_is_bytes(void)
{
    const char *locale = locale_for("LC_CTYPE");
    return same_text(locale, "C") || same_text(locale, "POSIX");
}
