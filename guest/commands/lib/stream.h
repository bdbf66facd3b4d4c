/* Growing strings, and buffered reading and writing, in the current task's heap. */
#pragma once

#include "kernel/sys.h"

#include <stdarg.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Borrowed bytes. They may hold NUL or invalid UTF-8. */
typedef struct {
    const char *ptr;
    size_t len;
} span;

static inline span span_of(const char *text)
{
    return (span){ text, strlen(text) };
}

static inline bool span_equal(span a, span b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

/* Zero is an empty string. */
typedef struct {
    char *ptr;
    size_t len, capacity;
} str;

/* Makes room for `extra` more bytes and a NUL, and returns the place after the content. Leaves `len` alone. */
char *str_reserve(str *s, size_t extra);
void str_add(str *s, const void *data, size_t len);
void str_add_text(str *s, const char *text);
void str_printf(str *s, const char *format, ...) PRINTF_LIKE(2);
void str_vprintf(str *s, const char *format, va_list args);

/* Puts a NUL after the content and returns it. Never NULL. */
char *str_text(str *s);
void str_free(str *s);

static inline void str_add_char(str *s, char c)
{
    if (s->len + 1 >= s->capacity)
        str_reserve(s, 1);
    s->ptr[s->len++] = c;
}

static inline span str_span(const str *s)
{
    return (span){ s->ptr ? s->ptr : "", s->len };
}

/* Make one as (writer){ .fd = n }. After a failed write it drops all output, and keeps the error. */
typedef struct {
    int fd;
    int error;
    char *buffer;
    size_t len, capacity;
} writer;

void put(writer *w, const void *data, size_t len);
void put_text(writer *w, const char *text);
void put_format(writer *w, const char *format, ...) PRINTF_LIKE(2);
void put_repeated(writer *w, char c, size_t count);

/* In decimal, after enough spaces to fill `width`. */
void put_number(writer *w, uint64_t number, size_t width);

/* Returns 0, or the first error so far. */
int writer_flush(writer *w);

/* Flushes and frees the buffer. Leaves the descriptor open. */
int writer_finish(writer *w);

static inline void put_char(writer *w, char c)
{
    if (w->len < w->capacity)
        w->buffer[w->len++] = c;
    else
        put(w, &c, 1);
}

static inline void put_span(writer *w, span s)
{
    put(w, s.ptr, s.len);
}

/* Make one as (reader){ .fd = n }. What a read gives is valid until the next read. Reading polls for a stop.
 * Each returns false at the end, or on an error, which stays in `error`. */
typedef struct {
    int fd;
    int error;
    writer *tied;    /* flushed before the reader waits, so that pipelines stream. If it fails, the input ends */
    bool terminated; /* whether the last line had its delimiter */
    bool at_end;
    size_t wanted; /* unless 0, how much more to take from the descriptor, so that the rest stays for the next reader */
    char *buffer;
    size_t start, end, capacity;
} reader;

/* One line, without its delimiter. One byte after it may be read, and written over. */
bool read_line(reader *r, char delimiter, span *line);

/* As many whole lines as are at hand, at least one, with their delimiters. The input's last line may lack one. */
bool read_lines(reader *r, char delimiter, span *lines);

/* Whatever is at hand. */
bool read_chunk(reader *r, span *chunk);

/* `count` bytes, or fewer at the end of the input. */
bool read_bytes(reader *r, size_t count, span *out);

/* Reads once more, keeping the unused bytes from `start` to `end`, which may move. False if nothing came. */
bool reader_fill(reader *r);

/* All that is left, with a NUL after it. True at the end too: false means an error. */
bool read_rest(reader *r, span *rest);

/* Seeks back over what was buffered and not used, where the file allows it, and frees the buffer. Leaves the
 * descriptor open. */
void reader_finish(reader *r);
