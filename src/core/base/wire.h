/* The encoding of all that is stored: a number is LEB128, and bytes are their length and then themselves. */
#pragma once

#include "core/base/buf.h"

enum { WIRE_LONGEST_NUMBER = 10 };

/* Returns the end of what it wrote. */
static inline char *wire_write_number(char *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (char)(number | 0x80);
    *to++ = (char)number;
    return to;
}

void wire_put(buf *out, uint64_t number);
void wire_put_bytes(buf *out, bytes data);

/* A reader that remembers running off the end, and from then on gives zeros, so that callers check once. */
typedef struct {
    bytes rest;
    bool failed;
} wire;

uint64_t wire_number(wire *w);

/* Fails on a number above `most`. */
uint64_t wire_number_to(wire *w, uint64_t most);

/* These point into what is being read. */
bytes wire_bytes(wire *w);
bytes wire_exactly(wire *w, uint64_t len);

/* Marks the reader as failed unless `sound`. Returns whether all is still well. */
bool wire_expect(wire *w, bool sound);

/* Tells apart inputs that were not made to collide. Stored data holds its values, so it never changes. */
uint64_t wire_hash(uint64_t seed, bytes data);
