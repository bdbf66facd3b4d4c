#include "commands/lib/stream.h"

#include "commands/lib/scan.h"

#include <stdio.h>

enum { WRITER_BYTES = 32 << 10, READER_BYTES = 64 << 10 };

char *str_reserve(str *s, size_t extra)
{
    if (extra >= s->capacity - s->len) {
        size_t needed = extra < SIZE_MAX / 2 - s->len ? s->len + extra + 1 : SIZE_MAX / 2;
        size_t grown = s->capacity + s->capacity / 2 + 32;
        s->capacity = needed > grown ? needed : grown;
        s->ptr = task_resize(s->ptr, s->capacity);
    }
    return s->ptr + s->len;
}

void str_add(str *s, const void *data, size_t len)
{
    if (len) {
        copy_short(str_reserve(s, len), data, len);
        s->len += len;
    }
}

void str_add_text(str *s, const char *text)
{
    str_add(s, text, strlen(text));
}

void str_vprintf(str *s, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    char *place = str_reserve(s, 63);
    size_t room = s->capacity - s->len;
    int len = vsnprintf(place, room, format, args);
    if (len >= 0 && (size_t)len >= room)
        len = vsnprintf(str_reserve(s, (size_t)len), (size_t)len + 1, format, again);
    if (len > 0)
        s->len += (size_t)len;
    va_end(again);
}

void str_printf(str *s, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    str_vprintf(s, format, args);
    va_end(args);
}

char *str_text(str *s)
{
    *str_reserve(s, 0) = 0;
    return s->ptr;
}

void str_free(str *s)
{
    task_free(s->ptr);
    *s = (str){ 0 };
}

int writer_flush(writer *w)
{
    size_t len = w->len;
    w->len = 0;
    if (len && !w->error)
        w->error = sys_write(w->fd, w->buffer, len);
    return w->error;
}

int writer_finish(writer *w)
{
    writer_flush(w);
    task_free(w->buffer);
    w->buffer = NULL;
    w->capacity = 0;
    return w->error;
}

void put(writer *w, const void *data, size_t len)
{
    if (len == 0)
        return;
    if (len > w->capacity - w->len) {
        if (writer_flush(w))
            return;
        if (len >= WRITER_BYTES) {
            w->error = sys_write(w->fd, data, len);
            return;
        }
        if (len > w->capacity) {
            w->buffer = task_resize(w->buffer, WRITER_BYTES);
            w->capacity = WRITER_BYTES;
        }
    }
    copy_short(w->buffer + w->len, data, len);
    w->len += len;
}

void put_text(writer *w, const char *text)
{
    put(w, text, strlen(text));
}

void put_format(writer *w, const char *format, ...)
{
    char small[256];
    va_list args;
    va_start(args, format);
    int len = vsnprintf(small, sizeof small, format, args);
    va_end(args);
    if (len < (int)sizeof small) {
        put(w, small, len > 0 ? (size_t)len : 0);
        return;
    }
    str large = { 0 };
    va_start(args, format);
    str_vprintf(&large, format, args);
    va_end(args);
    put(w, large.ptr, large.len);
    str_free(&large);
}

void put_repeated(writer *w, char c, size_t count)
{
    for (; count && !w->error; count--)
        put_char(w, c);
}

void put_number(writer *w, uint64_t number, size_t width)
{
    char digits[] = "                    "; /* twenty */
    size_t at = sizeof digits;
    do {
        digits[--at] = (char)('0' + number % 10);
        number /= 10;
    } while (number);
    if (width > sizeof digits)
        put_repeated(w, ' ', width - sizeof digits);
    size_t len = width > sizeof digits ? sizeof digits : width > sizeof digits - at ? width : sizeof digits - at;
    put(w, digits + sizeof digits - len, len);
}

/* Moves what is unused to the front, and grows the buffer if that is over half of it. One byte always stays spare. */
static void make_room(reader *r)
{
    size_t unused = r->end - r->start;
    if (r->start && unused)
        memmove(r->buffer, r->buffer + r->start, unused);
    r->start = 0;
    r->end = unused;
    if (unused >= r->capacity / 2) {
        r->capacity = r->capacity ? r->capacity + r->capacity / 2 : READER_BYTES + 1;
        r->buffer = task_resize(r->buffer, r->capacity);
    }
}

bool reader_fill(reader *r)
{
    if (r->at_end)
        return false;
    task_poll();
    if (r->tied && r->tied->len && sys_would_wait(r->fd, OPEN_READ))
        writer_flush(r->tied);
    if (r->start || r->capacity - r->end <= READER_BYTES / 4)
        make_room(r);
    size_t room = r->capacity - r->end - 1, len = r->wanted && r->wanted < room ? r->wanted : room;
    ssize_t got = r->tied && r->tied->error ? 0 : sys_read(r->fd, r->buffer + r->end, len);
    if (got > 0) {
        r->end += (size_t)got;
        r->wanted -= r->wanted ? (size_t)got : 0;
    }
    r->buffer[r->end] = 0;
    r->error = got < 0 ? (int)got : 0;
    r->at_end = got <= 0;
    return got > 0;
}

static bool take(reader *r, size_t len, span *out)
{
    *out = (span){ r->buffer ? r->buffer + r->start : "", len };
    r->start += len;
    return len > 0;
}

bool read_line(reader *r, char delimiter, span *line)
{
    size_t searched = 0;
    do {
        size_t held = r->end - r->start;
        const char *first = r->buffer ? r->buffer + r->start : "";
        size_t len = (size_t)(scan_to(first + searched, first + held, delimiter) - first);
        if (len < held) {
            take(r, len, line);
            r->start++;
            r->terminated = true;
            return true;
        }
        searched = held;
    } while (reader_fill(r));
    if (searched)
        r->terminated = false;
    return take(r, searched, line);
}

bool read_lines(reader *r, char delimiter, span *lines)
{
    size_t searched = 0;
    do {
        size_t held = r->end - r->start;
        for (size_t len = held; len > searched; len--) {
            if (r->buffer[r->start + len - 1] == delimiter) {
                r->terminated = true;
                return take(r, len, lines);
            }
        }
        searched = held;
    } while (reader_fill(r));
    if (searched)
        r->terminated = false;
    return take(r, searched, lines);
}

bool read_chunk(reader *r, span *chunk)
{
    if (r->start == r->end)
        reader_fill(r);
    return take(r, r->end - r->start, chunk);
}

bool read_bytes(reader *r, size_t count, span *out)
{
    while (r->end - r->start < count && reader_fill(r))
        continue;
    size_t held = r->end - r->start;
    return take(r, held < count ? held : count, out);
}

/* A file's size is known, so its buffer need not grow step by step. */
static void size_for_file(reader *r)
{
    file_info info;
    if (r->at_end || sys_fstat(r->fd, &info) || info.type != FILE_REGULAR || info.size > INT32_MAX / 2)
        return;
    size_t needed = (size_t)info.size + READER_BYTES / 2;
    if (needed > r->capacity) {
        r->capacity = needed;
        r->buffer = task_resize(r->buffer, needed);
    }
}

bool read_rest(reader *r, span *rest)
{
    size_for_file(r);
    while (reader_fill(r))
        continue;
    take(r, r->end - r->start, rest);
    return !r->error;
}

void reader_finish(reader *r)
{
    if (r->end > r->start)
        sys_seek(r->fd, -(int64_t)(r->end - r->start), SEEK_FROM_HERE);
    task_free(r->buffer);
    r->buffer = NULL;
    r->start = r->end = r->capacity = 0;
}
