/* Decimal numbers of any size, for bc and expr. Results are cut, never rounded. Long operations poll.
 * A number passed by value is taken: the function frees or reuses it. Pass big_copy() to keep one. */
#pragma once

#include "commands/text/text.h"

/* The limbs are an integer in base 10^9, lowest first, to be divided by 10^scale. Zeroed, it is 0. */
typedef struct {
    uint32_t *limbs;
    size_t len, scale;
    bool negative;
} bignum;

bignum big_from_integer(int64_t value);

/* Digits from 0-9 and A-Z, with at most one point. A digit too large for the base counts as its largest. */
bignum big_parse(span digits, unsigned base);
bignum big_copy(const bignum *n);
void big_free(bignum n);

/* The whole part. One that needs over 18 digits gives INT64_MAX or its negative. */
int64_t big_to_integer(const bignum *n);
size_t big_digit_count(const bignum *n);
int big_compare(const bignum *a, const bignum *b);

/* As bc prints it, with no 0 before the point. */
void big_format(str *out, bignum n, uint32_t base);

bignum big_rescale(bignum n, size_t scale);
bignum big_negate(bignum n);
bignum big_add(bignum a, bignum b);

/* Exact. */
bignum big_multiply(bignum a, bignum b);
bignum big_power(bignum base, uint64_t exponent);

/* `b` must not be 0. The remainder is what a quotient of this scale leaves. */
bignum big_divide(bignum a, bignum b, size_t scale);
bignum big_remainder(bignum a, bignum b, size_t scale);

/* `n` must not be negative. */
bignum big_sqrt(bignum n, size_t scale);
