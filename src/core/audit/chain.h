/* The hash chain of an audit stream, as docs/audit.md specifies it. */
#pragma once

#include "core/base/buf.h"

enum {
    CHAIN_DIGITS = 64,
    CHAIN_ENDING = sizeof ",\"hash\":\"\"}\n" - 1 + CHAIN_DIGITS, /* how every line ends */
};

/* Lower-case hexadecimal, and a NUL. */
typedef struct {
    char digits[CHAIN_DIGITS + 1];
} chain_hash;

/* What precedes the first line. */
chain_hash chain_start(void);

/* Takes digits of either case. */
bool chain_hash_read(bytes text, chain_hash *out);

/* The hash of a line that is `body` up to its ending. */
chain_hash chain_next(const chain_hash *previous, bytes body);

void chain_add_ending(buf *line, const chain_hash *hash);

/* The hash that the last line of `text` claims. False if `text` does not end as a line does. */
bool chain_read_ending(bytes text, chain_hash *out);

static inline bool chain_equal(const chain_hash *a, const chain_hash *b)
{
    return memcmp(a->digits, b->digits, CHAIN_DIGITS) == 0;
}
