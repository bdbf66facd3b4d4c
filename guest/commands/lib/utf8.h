/* Characters in the locale C.UTF-8, without libc, so that every build agrees. Nothing here waits or allocates. */
#pragma once

#include "commands/lib/stream.h"

/* A byte that starts no well-formed character decodes as CHAR_RAW + byte, and encodes back as that byte. */
enum { CHAR_RAW = 0x110000 };

size_t utf8_decode_wide(const char *text, size_t len, uint32_t *out);

/* Returns the length of the first character, at least 1. `len` must not be 0. */
static inline size_t utf8_decode(const char *text, size_t len, uint32_t *out)
{
    *out = (unsigned char)*text;
    return *out < 0x80 ? 1 : utf8_decode_wide(text, len, out);
}

/* Writes up to four bytes, and returns how many. */
size_t utf8_encode(uint32_t c, char *into);

/* Counts characters. Each malformed byte is one. */
size_t utf8_length(span text);

/* The bytes that the first `count` characters take, or all if there are fewer. */
size_t utf8_offset(span text, size_t count);

/* How many bytes at the end of `text` begin a character that is not complete yet. */
size_t utf8_unfinished(span text);

/* Columns on a terminal. A control character takes none, and a malformed byte one. */
size_t utf8_width(span text);

/* As wcwidth(): 0, 1 or 2, and -1 for what cannot be printed. */
int char_width(uint32_t c);

typedef enum {
    CLASS_ALNUM,
    CLASS_ALPHA,
    CLASS_BLANK,
    CLASS_CNTRL,
    CLASS_DIGIT,
    CLASS_GRAPH,
    CLASS_LOWER,
    CLASS_PRINT,
    CLASS_PUNCT,
    CLASS_SPACE,
    CLASS_UPPER,
    CLASS_XDIGIT,
    CLASS_WORD,
    CLASS_ASCII,
} char_class;

/* The class with a name such as "alpha", or -1. */
int char_class_named(span name);
bool char_is(uint32_t c, char_class kind);

/* One character for one: ß stays as it is. */
uint32_t char_upper(uint32_t c);
uint32_t char_lower(uint32_t c);
