/* What od and hexdump share: all operands as one stream of bytes, and the names of bytes. */
#pragma once

#include "commands/text/text.h"

/* Make one as (joined_input){ .c = c, .left = LIMIT }. */
typedef struct {
    cmd *c;
    uint64_t left;
    int next; /* operand */
    bool is_open, opened_any;
    reader in;
} joined_input;

/* Each returns fewer than `count` only at the end. Skipping does not count against the limit. */
uint64_t joined_skip(joined_input *input, uint64_t count);
size_t joined_read(joined_input *input, void *into, size_t count);
void joined_close(joined_input *input);

/* Up to eight bytes, the lowest first unless `big_endian`. */
uint64_t load_word(const unsigned char *bytes, size_t size, bool big_endian);

static inline int64_t extend_sign(uint64_t word, size_t size)
{
    return (int64_t)(word << (64 - 8 * size)) >> (64 - 8 * size);
}

/* With at least `digits` digits, after enough spaces to fill `width`. */
void put_in_base(writer *out, uint64_t number, unsigned base, size_t digits, size_t width);

/* The byte as C would write it: a, \n or 377. */
void name_as_in_c(unsigned char byte, char out[4]);

/* "nul", "soh" and so on, for a byte below the space. */
void name_control(unsigned char byte, char out[4]);
