/* A growing buffer that remembers a failed allocation, so that callers check once. Zero is an empty buffer. */
#pragma once

#include "core/base/bytes.h"

#include <stdarg.h>

typedef struct {
    char *ptr; /* when not NULL, a NUL follows the content */
    size_t len, capacity;
    bool failed;
} buf;

/* Lengthens the buffer and returns the new, unset bytes. NULL on failure. */
char *buf_extend(buf *b, size_t len);

void buf_add(buf *b, bytes data);
void buf_add_text(buf *b, const char *text);
void buf_add_char(buf *b, char c);
void buf_add_uint(buf *b, uint64_t number);
void buf_printf(buf *b, const char *format, ...) PRINTF_LIKE(2);
void buf_vprintf(buf *b, const char *format, va_list args);

/* len <= b->len. Keeps the storage and the failure. */
void buf_truncate(buf *b, size_t len);

/* Empties the buffer and forgets a failure. Keeps the storage only if it is small. */
void buf_reset(buf *b);
void buf_free(buf *b);

static inline bytes buf_bytes(const buf *b)
{
    return (bytes){ b->ptr ? b->ptr : "", b->len };
}
