/* Searching and copying short runs of bytes, sixteen at a time. In WebAssembly memcpy() is a call into the host, which
 * costs more than a line's worth of copying. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef char byte_block __attribute__((vector_size(16)));

/* Bit i is set if p[i] is `c`, for sixteen bytes. */
static inline unsigned block_matches(const char *p, char c)
{
    byte_block block;
    memcpy(&block, p, sizeof block);
    byte_block equal = (byte_block)(block == c);
#if defined __wasm_simd128__
    return (unsigned)__builtin_wasm_bitmask_i8x16((signed char __attribute__((vector_size(16))))equal);
#elif defined __SSE2__
    return (unsigned)__builtin_ia32_pmovmskb128(equal);
#else
    unsigned bits = 0;
    for (unsigned i = 0; i < sizeof block; i++)
        bits |= (equal[i] & 1U) << i;
    return bits;
#endif
}

/* The first `c` from `p` on, or `end`. */
static inline const char *scan_to(const char *p, const char *end, char c)
{
    for (; end - p >= 16; p += 16) {
        unsigned bits = block_matches(p, c);
        if (bits)
            return p + __builtin_ctz(bits);
    }
    while (p < end && *p != c)
        p++;
    return p;
}

/* As memcpy(), but returns the end of the copy. */
static inline char *copy_short(char *to, const char *from, size_t len)
{
    if (len > 512) {
        memcpy(to, from, len);
    } else if (len >= 16) {
        for (size_t at = 0; at + 16 < len; at += 16)
            memcpy(to + at, from + at, 16);
        memcpy(to + len - 16, from + len - 16, 16);
    } else if (len >= 8) {
        memcpy(to, from, 8);
        memcpy(to + len - 8, from + len - 8, 8);
    } else if (len >= 4) {
        memcpy(to, from, 4);
        memcpy(to + len - 4, from + len - 4, 4);
    } else if (len) {
        to[0] = from[0];
        to[len / 2] = from[len / 2];
        to[len - 1] = from[len - 1];
    }
    return to + len;
}
