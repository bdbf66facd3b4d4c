#include "commands/text/bignum.h"

enum { LIMB_DIGITS = 9, LIMB = 1000000000 };

static uint32_t ten_to(size_t exponent)
{
    uint32_t power = 1;
    while (exponent--)
        power *= 10;
    return power;
}

static bignum trimmed(bignum n)
{
    while (n.len && !n.limbs[n.len - 1])
        n.len--;
    n.negative &= n.len > 0;
    return n;
}

/* Adds zeros at the high end. */
static void widen(bignum *n, size_t len)
{
    n->limbs = task_resize_array(n->limbs, len + 1, sizeof *n->limbs);
    while (n->len < len)
        n->limbs[n->len++] = 0;
}

static void multiply_small(bignum *n, uint32_t factor, uint64_t carry)
{
    widen(n, n->len + 2);
    for (size_t i = 0; i < n->len; i++, carry /= LIMB)
        n->limbs[i] = (uint32_t)((carry += (uint64_t)n->limbs[i] * factor) % LIMB);
    *n = trimmed(*n);
}

/* Returns the remainder. */
static uint32_t divide_small(bignum *n, uint32_t divisor)
{
    uint64_t rest = 0;
    for (size_t i = n->len; i--; rest %= divisor)
        n->limbs[i] = (uint32_t)((rest = rest * LIMB + n->limbs[i]) / divisor);
    *n = trimmed(*n);
    return (uint32_t)rest;
}

bignum big_from_integer(int64_t value)
{
    bignum n = { 0 };
    widen(&n, 1);
    multiply_small(&n, 0, value < 0 ? -(uint64_t)value : (uint64_t)value);
    n.negative = value < 0;
    return n;
}

bignum big_parse(span digits, unsigned base)
{
    bignum n = { 0 };
    size_t places = 0;
    uint32_t group = 0, factor = 1;
    for (size_t i = 0; i < digits.len; i++) {
        char c = digits.ptr[i];
        if (c == '.') {
            places = digits.len - 1 - i;
            continue;
        }
        unsigned value = (unsigned)(is_digit(c) ? c - '0' : c - 'A' + 10);
        group = group * base + (value < base || digits.len == 1 ? value : base - 1);
        if ((factor *= base) >= LIMB / 36) {
            multiply_small(&n, factor, group);
            group = 0;
            factor = 1;
            task_poll();
        }
    }
    multiply_small(&n, factor, group);
    if (base != 10 && places)
        return big_divide(n, big_power(big_from_integer(base), places), places);
    n.scale = places;
    return n;
}

bignum big_copy(const bignum *n)
{
    bignum copy = *n;
    copy.limbs = n->len ? (uint32_t *)(void *)task_memdup(n->limbs, n->len * sizeof *n->limbs) : NULL;
    return copy;
}

void big_free(bignum n)
{
    task_free(n.limbs);
}

bignum big_rescale(bignum n, size_t scale)
{
    if (scale > n.scale && n.len) {
        size_t limbs = (scale - n.scale) / LIMB_DIGITS, len = n.len;
        widen(&n, len + limbs);
        memmove(n.limbs + limbs, n.limbs, len * sizeof *n.limbs);
        memset(n.limbs, 0, limbs * sizeof *n.limbs);
        multiply_small(&n, ten_to((scale - n.scale) % LIMB_DIGITS), 0);
    } else if (scale < n.scale && n.len) {
        size_t limbs = smaller(n.len, (n.scale - scale) / LIMB_DIGITS);
        memmove(n.limbs, n.limbs + limbs, (n.len -= limbs) * sizeof *n.limbs);
        divide_small(&n, ten_to((n.scale - scale) % LIMB_DIGITS));
    }
    n.scale = scale;
    return n;
}

int64_t big_to_integer(const bignum *n)
{
    bignum whole = big_rescale(big_copy(n), 0);
    int64_t value = 0;
    for (size_t i = smaller(whole.len, 2); i--;)
        value = value * LIMB + whole.limbs[i];
    value = whole.len > 2 ? INT64_MAX : value;
    big_free(whole);
    return n->negative ? -value : value;
}

size_t big_digit_count(const bignum *n)
{
    size_t count = n->len ? (n->len - 1) * LIMB_DIGITS : 0;
    for (uint32_t top = n->len ? n->limbs[n->len - 1] : 0; top; top /= 10)
        count++;
    return count;
}

bignum big_negate(bignum n)
{
    n.negative = !n.negative && n.len;
    return n;
}

static bool has_smaller_limbs(const bignum *a, const bignum *b)
{
    size_t at = a->len;
    while (a->len == b->len && at && a->limbs[at - 1] == b->limbs[at - 1])
        at--;
    return a->len != b->len ? a->len < b->len : at && a->limbs[at - 1] < b->limbs[at - 1];
}

/* Adds `factor` times the `len` limbs at `from` to those at `to`, and returns the carry, which may be negative. */
static int64_t add_multiple(uint32_t *to, const uint32_t *from, size_t len, int64_t factor)
{
    int64_t carry = 0;
    for (size_t i = 0; i < len; i++) {
        /* The bias keeps the division unsigned. */
        uint64_t sum = (uint64_t)(carry + to[i] + factor * from[i] + 2LL * LIMB * LIMB);
        to[i] = (uint32_t)(sum % LIMB);
        carry = (int64_t)(sum / LIMB) - 2LL * LIMB;
    }
    return carry;
}

bignum big_add(bignum a, bignum b)
{
    size_t scale = larger(a.scale, b.scale);
    a = big_rescale(a, scale);
    b = big_rescale(b, scale);
    bool swap = has_smaller_limbs(&a, &b);
    bignum sum = swap ? b : a, other = swap ? a : b;
    widen(&sum, sum.len + 1);
    widen(&other, sum.len);
    add_multiple(sum.limbs, other.limbs, sum.len, sum.negative == other.negative ? 1 : -1);
    big_free(other);
    return trimmed(sum);
}

int big_compare(const bignum *a, const bignum *b)
{
    bignum difference = big_add(big_copy(a), big_negate(big_copy(b)));
    big_free(difference);
    return difference.negative ? -1 : difference.len > 0;
}

bignum big_multiply(bignum a, bignum b)
{
    bignum product = { .scale = a.scale + b.scale, .negative = a.negative != b.negative };
    widen(&product, a.len + b.len);
    for (size_t i = 0; i < a.len; i++, task_poll())
        product.limbs[i + b.len] = (uint32_t)add_multiple(product.limbs + i, b.limbs, b.len, a.limbs[i]);
    big_free(a);
    big_free(b);
    return trimmed(product);
}

bignum big_power(bignum base, uint64_t exponent)
{
    bignum result = big_from_integer(1);
    for (; exponent; exponent /= 2) {
        if (exponent % 2)
            result = big_multiply(result, big_copy(&base));
        if (exponent > 1)
            base = big_multiply(big_copy(&base), base);
    }
    big_free(base);
    return result;
}

/* Long division of the limbs. With the divisor's top limb made large, each guess is at most two too high. */
static bignum divide_limbs(bignum a, bignum b)
{
    uint32_t factor = LIMB / (b.limbs[b.len - 1] + 1);
    multiply_small(&a, factor, 0);
    multiply_small(&b, factor, 0);
    widen(&a, larger(a.len, b.len) + 1);
    bignum quotient = { .negative = a.negative != b.negative };
    widen(&quotient, a.len - b.len);
    for (size_t i = quotient.len; i--; task_poll()) {
        uint32_t *part = a.limbs + i;
        int64_t top = part[b.len];
        int64_t guess = (top * LIMB + part[b.len - 1]) / b.limbs[b.len - 1];
        guess = guess < LIMB ? guess : LIMB - 1;
        for (top += add_multiple(part, b.limbs, b.len, -guess); top < 0; guess--)
            top += add_multiple(part, b.limbs, b.len, 1);
        quotient.limbs[i] = (uint32_t)guess;
    }
    big_free(a);
    big_free(b);
    return trimmed(quotient);
}

bignum big_divide(bignum a, bignum b, size_t scale)
{
    bignum quotient = divide_limbs(big_rescale(a, scale + b.scale), b);
    quotient.scale = scale;
    return quotient;
}

bignum big_remainder(bignum a, bignum b, size_t scale)
{
    bignum quotient = big_divide(big_copy(&a), big_copy(&b), scale);
    return big_add(a, big_negate(big_multiply(quotient, b)));
}

/* Newton's method on integers, from above. */
bignum big_sqrt(bignum n, size_t scale)
{
    if (!n.len)
        return n;
    n = big_rescale(n, 2 * scale);
    n.scale = 0;
    bignum root = big_rescale(big_from_integer(1), (big_digit_count(&n) + 1) / 2);
    root.scale = 0;
    for (;;) {
        bignum next = big_add(divide_limbs(big_copy(&n), big_copy(&root)), big_copy(&root));
        divide_small(&next, 2);
        bool done = !has_smaller_limbs(&next, &root);
        big_free(done ? next : root);
        if (done)
            break;
        root = next;
    }
    big_free(n);
    root.scale = scale;
    return root;
}

static void format_decimal(str *out, const bignum *n)
{
    for (size_t place = larger(big_digit_count(n), n->scale); place--;) {
        if (place + 1 == n->scale)
            str_add_char(out, '.');
        uint32_t limb = place / LIMB_DIGITS < n->len ? n->limbs[place / LIMB_DIGITS] : 0;
        str_add_char(out, (char)('0' + limb / ten_to(place % LIMB_DIGITS) % 10));
    }
}

/* Above base 16, a digit is a decimal number, and spaces come between. */
static void format_digit(str *out, uint32_t digit, uint32_t base, bool spaced)
{
    int width = 0;
    for (uint32_t largest = base - 1; largest; largest /= 10)
        width++;
    if (base <= 16)
        str_printf(out, "%X", digit);
    else
        str_printf(out, "%s%0*u", spaced ? " " : "", width, digit);
}

static void format_in_base(str *out, const bignum *n, uint32_t base)
{
    bignum whole = big_rescale(big_copy(n), 0), reach = big_from_integer(1);
    bignum fraction = big_add(big_copy(n), big_negate(big_copy(&whole)));
    uint32_t *digits = task_resize_array(NULL, whole.len + 1, 30 * sizeof *digits);
    size_t count = 0;
    for (; whole.len; task_poll())
        digits[count++] = divide_small(&whole, base);
    while (count)
        format_digit(out, digits[--count], base, true);
    for (; big_digit_count(&reach) <= n->scale; task_poll()) {
        str_add(out, ".", !count);
        multiply_small(&fraction, base, 0);
        int64_t digit = big_to_integer(&fraction);
        fraction = big_add(fraction, big_from_integer(-digit));
        format_digit(out, (uint32_t)digit, base, count++);
        multiply_small(&reach, base, 0);
    }
    task_free(digits);
    big_free(whole);
    big_free(fraction);
    big_free(reach);
}

void big_format(str *out, bignum n, uint32_t base)
{
    str_add(out, "-", n.negative);
    n.negative = false;
    if (!n.len)
        str_add_char(out, '0');
    else if (base == 10)
        format_decimal(out, &n);
    else
        format_in_base(out, &n, base);
    big_free(n);
}
