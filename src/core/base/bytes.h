/* Borrowed bytes. They may hold NUL or invalid UTF-8. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

typedef struct {
    const char *ptr;
    size_t len;
} bytes;

#define BYTES(literal) ((bytes){ "" literal, sizeof(literal) - 1 })

/* The two arguments of "%.*s". */
#define BYTES_ARG(b) (int)(b).len, (b).ptr ? (b).ptr : ""

/* NULL gives no bytes. */
static inline bytes bytes_of(const char *text)
{
    return (bytes){ text, text ? strlen(text) : 0 };
}

static inline bool bytes_equal(bytes a, bytes b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool bytes_is(bytes a, const char *text)
{
    return bytes_equal(a, bytes_of(text));
}

static inline bool bytes_starts(bytes a, bytes prefix)
{
    return a.len >= prefix.len && bytes_equal((bytes){ a.ptr, prefix.len }, prefix);
}

static inline int bytes_compare(bytes a, bytes b)
{
    size_t shared = a.len < b.len ? a.len : b.len;
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

/* The bytes from `start` on. start <= b.len. */
static inline bytes bytes_from(bytes b, size_t start)
{
    return start ? (bytes){ b.ptr + start, b.len - start } : b;
}
