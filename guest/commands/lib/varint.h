/* Integers as guest/assets/lib/varint.mjs writes them. */
#pragma once

#include <stdint.h>

/* Seven bits a byte, the low ones first, with the sign in the lowest. */
static inline int64_t take_varint(const char **at)
{
    uint64_t bits = 0;
    for (int shift = 0;; shift += 7) {
        uint8_t byte = (uint8_t)*(*at)++;
        bits |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return bits & 1 ? -(int64_t)(bits >> 1) : (int64_t)(bits >> 1);
    }
}
