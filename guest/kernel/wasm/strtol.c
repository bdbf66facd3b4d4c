/* Zig's libc gives a wrong end for a sign or blanks alone, and on overflow, so bad input could pass for a number. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

static unsigned digit_value(char c)
{
    char lower = (char)(c | ' ');
    return c >= '0' && c <= '9'           ? (unsigned)(c - '0')
           : lower >= 'a' && lower <= 'z' ? (unsigned)(lower - 'a' + 10)
                                          : 99;
}

/* `most` is the type's largest value. The result is in two's complement. */
static uint64_t read_integer(const char *text, char **end, int given_base, uint64_t most, bool is_signed)
{
    const char *at = text;
    while (*at == ' ' || (*at >= '\t' && *at <= '\r'))
        at++;
    bool negative = *at == '-', overflowed = false;
    at += negative || *at == '+';
    bool is_hex =
        (given_base == 0 || given_base == 16) && at[0] == '0' && (at[1] | ' ') == 'x' && digit_value(at[2]) < 16;
    unsigned base = is_hex ? 16 : given_base ? (unsigned)given_base : *at == '0' ? 8 : 10;
    const char *first = at += is_hex ? 2 : 0;
    uint64_t total = 0, limit = most + (is_signed && negative);
    for (; digit_value(*at) < base; at++)
        overflowed |=
            __builtin_mul_overflow(total, base, &total) || __builtin_add_overflow(total, digit_value(*at), &total);
    if (end)
        *end = (char *)(at == first ? text : at);
    if (!overflowed && total <= limit)
        return negative ? -total : total;
    errno = ERANGE;
    return limit;
}

#define DEFINE(type, name, most, is_signed) \
    type name(const char *restrict text, char **restrict end, int base) \
    { \
        return (type)read_integer(text, end, base, most, is_signed); \
    }

DEFINE(long, strtol, LONG_MAX, true)
DEFINE(long long, strtoll, LLONG_MAX, true)
DEFINE(intmax_t, strtoimax, INTMAX_MAX, true)
DEFINE(unsigned long, strtoul, ULONG_MAX, false)
DEFINE(unsigned long long, strtoull, ULLONG_MAX, false)
DEFINE(uintmax_t, strtoumax, UINTMAX_MAX, false)
