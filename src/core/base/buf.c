#include "core/base/buf.h"

#include "core/base/mem.h"

#include <stdio.h>

enum { SMALLEST = 64, WORTH_KEEPING = 4096 };

__attribute__((noinline)) static bool grow(buf *b, size_t extra)
{
    if (extra > SIZE_MAX / 4 || b->len > SIZE_MAX / 4)
        return false;
    size_t capacity = b->capacity ? b->capacity * 2 : SMALLEST;
    if (capacity <= b->len + extra)
        capacity = b->len + extra + SMALLEST;
    char *ptr = mem_resize(b->ptr, capacity);
    if (!ptr)
        return false;
    b->ptr = ptr;
    b->capacity = capacity;
    return true;
}

static inline char *extend(buf *b, size_t len)
{
    if (b->failed || (len >= b->capacity - b->len && !grow(b, len))) {
        b->failed = true;
        return NULL;
    }
    char *start = b->ptr + b->len;
    b->len += len;
    b->ptr[b->len] = 0;
    return start;
}

char *buf_extend(buf *b, size_t len)
{
    return extend(b, len);
}

void buf_add(buf *b, bytes data)
{
    char *to = data.len ? extend(b, data.len) : NULL;
    if (to)
        memcpy(to, data.ptr, data.len);
}

void buf_add_text(buf *b, const char *text)
{
    buf_add(b, bytes_of(text));
}

void buf_add_char(buf *b, char c)
{
    char *to = extend(b, 1);
    if (to)
        *to = c;
}

void buf_add_uint(buf *b, uint64_t number)
{
    char digits[20];
    size_t at = sizeof digits;
    do
        digits[--at] = (char)('0' + number % 10);
    while (number /= 10);
    buf_add(b, (bytes){ digits + at, sizeof digits - at });
}

void buf_vprintf(buf *b, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int len = vsnprintf(NULL, 0, format, args);
    char *to = len < 0 ? NULL : buf_extend(b, (size_t)len);
    if (to)
        vsnprintf(to, (size_t)len + 1, format, again);
    else
        b->failed = true;
    va_end(again);
}

void buf_printf(buf *b, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(b, format, args);
    va_end(args);
}

void buf_truncate(buf *b, size_t len)
{
    b->len = len;
    if (b->ptr)
        b->ptr[len] = 0;
}

void buf_reset(buf *b)
{
    if (b->capacity > WORTH_KEEPING)
        buf_free(b);
    buf_truncate(b, 0);
    b->failed = false;
}

void buf_free(buf *b)
{
    mem_free(b->ptr);
    *b = (buf){ 0 };
}
