/* Searching for bytes and fixed strings, sixteen bytes at a time. Nothing here waits. */
#pragma once

#include "commands/lib/stream.h"

/* The offset of the first `byte` at or after `from`, or text.len. */
size_t scan_find(span text, size_t from, char byte);

/* The offset just after the last `byte` between `floor` and `at`, or `floor`. */
size_t scan_back(const char *text, size_t floor, size_t at, char byte);

size_t scan_count(span text, char byte);

/* The offset of the first byte from `from` on that is not ASCII; that is not well-formed UTF-8. Or text.len. */
size_t scan_ascii(span text, size_t from);
size_t scan_utf8(span text, size_t from);

typedef struct {
    span text;      /* not empty. In lower case if `any_case` */
    bool any_case;  /* of ASCII letters */
    size_t rare[2]; /* the offsets of the two bytes to look for first */
} needle;

enum { MOST_NEEDLES = 8 };

needle needle_make(span text, bool any_case);

/* The first offset from `from` to before `limit` at which one of the needles starts, or SIZE_MAX. */
size_t scan_for_needles(span text, size_t from, size_t limit, const needle *needles, size_t count);
