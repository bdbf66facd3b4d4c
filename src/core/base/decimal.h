/* Exact arithmetic on JSON numbers. Nothing here allocates, and no time depends on the size of an exponent. */
#pragma once

#include "core/base/buf.h"

/* A view of a number's text, which must outlive it. Zero is the number 0. */
typedef struct {
    const char *digits; /* the first digit that is not 0 */
    size_t count;       /* of digits from there to the last that is not 0; 0 for zero */
    size_t point;       /* how many of them precede a '.' among them; `count` if there is none */
    int64_t top;        /* the power of ten of the first digit */
    bool negative;      /* never for zero */
} decimal;

enum {
    DECIMAL_PLACES = 400, /* decimal_add() takes this many digits on each side of the point: any double fits */
    DECIMAL_TEXT = 2 * DECIMAL_PLACES + 4,
    DECIMAL_DIVISOR_DIGITS = 18,
    DECIMAL_DOUBLE_TEXT = 40,
};

/* False unless all of `text` is a JSON number, with an exponent of at most 15 digits. */
bool decimal_parse(bytes text, decimal *out);

/* Below, at or above 0, as a is below, equal to or above b. */
int decimal_compare(const decimal *a, const decimal *b);

/* A summary that is quick to compare. Of two numbers, one with a lower rank is the lower; equal ranks say nothing. */
uint64_t decimal_rank(const decimal *d);

/* By value: 1.0 and 1e3 are integers. */
bool decimal_is_integer(const decimal *d);

/* Also false if `divisor` is zero, or its `count` is above DECIMAL_DIVISOR_DIGITS. */
bool decimal_is_multiple(const decimal *d, const decimal *divisor);

/* Whether every digit is within DECIMAL_PLACES of the point. */
bool decimal_is_addable(const decimal *d);

/* Write the canonical text of a + b and a - b to `out`, which a or b may point into, and return it.
 * They return no bytes unless a, b and the result are addable. */
bytes decimal_add(const decimal *a, const decimal *b, char out[DECIMAL_TEXT]);
bytes decimal_subtract(const decimal *a, const decimal *b, char out[DECIMAL_TEXT]);

/* Appends a JSON number that is the same for equal values: 1.0, 10e-1 and 1 all give "1". Only a number that is not
 * addable gets an exponent. */
void decimal_write(buf *out, const decimal *d);

/* A host reads a number that has a fraction or an exponent as a double. This gives the value that it will see: `text`
 * itself, or the shortest text of that double in `out` if the value differs, as for 0.99999999999999999999.
 * It gives no bytes if `text` is no number or is past the largest double. */
bytes decimal_as_read(bytes text, char out[DECIMAL_DOUBLE_TEXT]);
