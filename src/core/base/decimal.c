#include "core/base/decimal.h"

#include <stdio.h>
#include <yyjson.h>

enum {
    EXPONENT_DIGITS = 15,
    DOUBLE_DIGITS = 15,      /* a double keeps any number with this many digits... */
    DOUBLE_POWER = 300,      /* ...between these powers of ten */
    ROUNDING_DIGITS = 768,   /* no midpoint between two doubles has more */
    POWERS_IN_DIVISOR = 60,  /* no divisor has more factors of 2, or of 5 */
    DOUBLE_WRITER_POOL = 512 /* bytes that yyjson may use to write one number */
};

static size_t skip_digits(bytes text, size_t at)
{
    while (at < text.len && text.ptr[at] >= '0' && text.ptr[at] <= '9')
        at++;
    return at;
}

/* `text` is all that follows the digits and the fraction. */
static bool parse_exponent(bytes text, int64_t *out)
{
    *out = 0;
    if (text.len == 0)
        return true;
    if (text.len < 2 || (text.ptr[0] != 'e' && text.ptr[0] != 'E'))
        return false;
    size_t at = text.ptr[1] == '+' || text.ptr[1] == '-' ? 2 : 1;
    if (at == text.len || skip_digits(text, at) != text.len)
        return false;
    while (at < text.len && text.ptr[at] == '0')
        at++;
    if (text.len - at > EXPONENT_DIGITS)
        return false;
    for (; at < text.len; at++)
        *out = *out * 10 + (text.ptr[at] - '0');
    if (text.ptr[1] == '-')
        *out = -*out;
    return true;
}

static bool is_significant(char c)
{
    return c != '0' && c != '.';
}

bool decimal_parse(bytes text, decimal *out)
{
    if (!text.ptr || text.len == 0)
        return false;
    bool negative = text.ptr[0] == '-';
    size_t first = negative, point = skip_digits(text, first), end = point;
    if (point == first || (text.ptr[first] == '0' && point > first + 1))
        return false;
    if (point < text.len && text.ptr[point] == '.') {
        end = skip_digits(text, point + 1);
        if (end == point + 1)
            return false;
    }
    int64_t exponent;
    if (!parse_exponent(bytes_from(text, end), &exponent))
        return false;
    while (first < end && !is_significant(text.ptr[first]))
        first++;
    while (end > first && !is_significant(text.ptr[end - 1]))
        end--;
    *out = (decimal){ 0 };
    if (first == end)
        return true;
    bool split = first < point && point < end;
    out->digits = text.ptr + first;
    out->count = end - first - split;
    out->point = split ? point - first : out->count;
    out->top = exponent + (int64_t)point - (int64_t)first - (first < point);
    out->negative = negative;
    return true;
}

/* index < d->count. */
static int digit(const decimal *d, size_t index)
{
    return d->digits[index + (index >= d->point)] - '0';
}

/* The power of ten of the last digit. */
static int64_t bottom(const decimal *d)
{
    return d->count ? d->top - (int64_t)d->count + 1 : 0;
}

static int digit_at_power(const decimal *d, int64_t power)
{
    return d->count && power <= d->top && power >= bottom(d) ? digit(d, (size_t)(d->top - power)) : 0;
}

static int compare_sizes(const decimal *a, const decimal *b)
{
    if (a->count && b->count && a->top != b->top)
        return a->top < b->top ? -1 : 1;
    for (size_t i = 0; i < a->count && i < b->count; i++)
        if (digit(a, i) != digit(b, i))
            return digit(a, i) < digit(b, i) ? -1 : 1;
    return (a->count > b->count) - (a->count < b->count);
}

int decimal_compare(const decimal *a, const decimal *b)
{
    if (a->negative != b->negative)
        return a->negative ? -1 : 1;
    return a->negative ? compare_sizes(b, a) : compare_sizes(a, b);
}

/* Sign, power and the first digits, at four bits each. */
uint64_t decimal_rank(const decimal *d)
{
    enum { DIGITS = 12, POWERS = 1000 };
    const uint64_t zero = UINT64_C(1) << 63;
    if (d->count == 0 || d->top < -POWERS)
        return zero;
    if (d->top > POWERS)
        return d->negative ? 0 : UINT64_MAX;
    uint64_t size = (uint64_t)(d->top + POWERS) << 4 * DIGITS;
    for (size_t i = 0; i < d->count && i < DIGITS; i++)
        size |= (uint64_t)digit(d, i) << 4 * (DIGITS - 1 - i);
    return d->negative ? zero - size : zero + size;
}

bool decimal_is_integer(const decimal *d)
{
    return bottom(d) >= 0;
}

bool decimal_is_multiple(const decimal *d, const decimal *divisor)
{
    uint64_t modulus = 0, rest = 0;
    for (size_t i = 0; i < divisor->count && i < DECIMAL_DIVISOR_DIGITS; i++)
        modulus = modulus * 10 + (uint64_t)digit(divisor, i);
    if (modulus == 0 || divisor->count > DECIMAL_DIVISOR_DIGITS)
        return false;
    int64_t zeros = bottom(d) - bottom(divisor);
    if (d->count && zeros < 0)
        return false;
    for (size_t i = 0; i < d->count; i++)
        rest = (rest * 10 + (uint64_t)digit(d, i)) % modulus;
    for (int64_t i = 0; i < zeros && i < POWERS_IN_DIVISOR; i++)
        rest = rest * 10 % modulus;
    return rest == 0;
}

bool decimal_is_addable(const decimal *d)
{
    return d->top < DECIMAL_PLACES && bottom(d) >= -DECIMAL_PLACES;
}

/* `d` is addable. */
static bytes write_plain(const decimal *d, char out[DECIMAL_TEXT])
{
    size_t len = 0;
    if (d->negative)
        out[len++] = '-';
    int64_t last = bottom(d) < 0 ? bottom(d) : 0;
    for (int64_t power = d->top > 0 ? d->top : 0; power >= last; power--) {
        if (power == -1)
            out[len++] = '.';
        out[len++] = (char)('0' + digit_at_power(d, power));
    }
    return (bytes){ out, len };
}

/* A view of `count` digits without a point, the first of which has the power `top`. */
static decimal view_digits(const char *digits, size_t count, int64_t top, bool negative)
{
    for (; count && digits[0] == '0'; count--, top--)
        digits++;
    while (count && digits[count - 1] == '0')
        count--;
    return count ? (decimal){ digits, count, count, top, negative } : (decimal){ 0 };
}

bytes decimal_add(const decimal *a, const decimal *b, char out[DECIMAL_TEXT])
{
    if (!decimal_is_addable(a) || !decimal_is_addable(b))
        return (bytes){ 0 };
    const decimal *large = compare_sizes(a, b) >= 0 ? a : b, *small = large == a ? b : a;
    int64_t top = large->top + 1, last = bottom(a) < bottom(b) ? bottom(a) : bottom(b);
    int sign = a->negative == b->negative ? 1 : -1, carry = 0;
    char digits[DECIMAL_TEXT];
    size_t count = (size_t)(top - last + 1);
    for (size_t i = count; i-- > 0;) {
        int64_t power = top - (int64_t)i;
        int column = digit_at_power(large, power) + sign * digit_at_power(small, power) + carry;
        carry = (column > 9) - (column < 0);
        digits[i] = (char)('0' + column - 10 * carry);
    }
    decimal sum = view_digits(digits, count, top, large->negative);
    return decimal_is_addable(&sum) ? write_plain(&sum, out) : (bytes){ 0 };
}

bytes decimal_subtract(const decimal *a, const decimal *b, char out[DECIMAL_TEXT])
{
    decimal opposite = *b;
    opposite.negative = b->count && !b->negative;
    return decimal_add(a, &opposite, out);
}

void decimal_write(buf *out, const decimal *d)
{
    if (decimal_is_addable(d)) {
        char text[DECIMAL_TEXT];
        buf_add(out, write_plain(d, text));
        return;
    }
    if (d->negative)
        buf_add_char(out, '-');
    for (size_t i = 0; i < d->count; i++) {
        if (i == 1)
            buf_add_char(out, '.');
        buf_add_char(out, (char)('0' + digit(d, i)));
    }
    buf_printf(out, "e%lld", (long long)d->top);
}

/* yyjson converts both ways, since the C library's conversions follow the locale and do not find the shortest text.
 * `d` is not zero. */
static bytes write_nearest_double(const decimal *d, char out[DECIMAL_DOUBLE_TEXT])
{
    char text[ROUNDING_DIGITS + DECIMAL_DOUBLE_TEXT];
    size_t len = 0, kept = d->count < ROUNDING_DIGITS ? d->count : ROUNDING_DIGITS;
    if (d->negative)
        text[len++] = '-';
    for (size_t i = 0; i < kept; i++)
        text[len++] = (char)('0' + digit(d, i));
    bool cut = kept < d->count;
    snprintf(text + len, sizeof text - len, "%se%lld", cut ? "1" : "", (long long)(d->top - (int64_t)kept + 1 - cut));

    yyjson_val number;
    yyjson_alc pool;
    _Alignas(max_align_t) char storage[DOUBLE_WRITER_POOL];
    if (!yyjson_alc_pool_init(&pool, storage, sizeof storage) || !yyjson_read_number(text, &number, 0, &pool, NULL))
        return (bytes){ 0 };
    const char *shortest = yyjson_val_write_opts(&number, 0, &pool, &len, NULL);
    if (!shortest || len > DECIMAL_DOUBLE_TEXT)
        return (bytes){ 0 };
    memcpy(out, shortest, len);
    return (bytes){ out, len };
}

bytes decimal_as_read(bytes text, char out[DECIMAL_DOUBLE_TEXT])
{
    decimal exact, read;
    if (!decimal_parse(text, &exact))
        return (bytes){ 0 };
    if (exact.count <= DOUBLE_DIGITS && exact.top <= DOUBLE_POWER && exact.top >= -DOUBLE_POWER)
        return text;
    if (skip_digits(text, 1) == text.len)
        return text;
    bytes shortest = write_nearest_double(&exact, out);
    if (!decimal_parse(shortest, &read))
        return (bytes){ 0 };
    return decimal_compare(&exact, &read) == 0 ? text : shortest;
}
