/* printf, and numbers as text. The usual formats have paths of their own, since libc's works on numbers wider than a
 * double, which WebAssembly does in software. */
#include "commands/awk/awk.h"
#include "commands/lib/scan.h"
#include "commands/lib/utf8.h"

#include <math.h>

enum { NO_PRECISION = -1, MOST_PLACES = 19, WIDEST = 1 << 28 };

typedef struct {
    bool left, zeros, alternate;
    char sign; /* for a number that is not negative: +, a space or 0 */
    int width, precision;
    char letter;
} conversion;

/* The digits of a number end here, with room before them for a point and leading zeros. */
typedef struct {
    char bytes[64];
    size_t start;
} digit_buffer;

static span digits_of(const digit_buffer *d)
{
    return (span){ d->bytes + d->start, sizeof d->bytes - d->start };
}

/* With a point before the last `places` digits. */
static void make_decimal(digit_buffer *d, uint64_t number, int places)
{
    d->start = sizeof d->bytes;
    for (int made = 0; number || made <= places; made++, number /= 10) {
        if (made && made == places)
            d->bytes[--d->start] = '.';
        d->bytes[--d->start] = (char)('0' + number % 10);
    }
}

static uint64_t power_of_ten(int exponent)
{
    uint64_t power = 1;
    while (exponent--)
        power *= 10;
    return power;
}

/* Gives x * 10^places exactly, rounded to even. False if that needs more than 63 bits. `x` is not negative. */
static bool scale_exactly(double x, int places, uint64_t *out)
{
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(x, &exponent) * 0x1p53);
    int shift = 53 - exponent;
    if (places < 0 || places > MOST_PLACES || shift < 1 || shift > 127)
        return false;
    unsigned __int128 product = (unsigned __int128)mantissa * power_of_ten(places), whole = product >> shift;
    unsigned __int128 rest = product - (whole << shift), half = (unsigned __int128)1 << (shift - 1);
    whole += rest > half || (rest == half && whole & 1);
    *out = (uint64_t)whole;
    return whole >> 63 == 0;
}

/* %g, where it needs no exponent. */
static bool make_general(digit_buffer *d, double x, int precision)
{
    if (precision > 17 || x < 1e-4 || x >= 1e15)
        return false;
    uint64_t scaled, limit = power_of_ten(precision);
    int places = precision + 3;
    double bound = 1.01e-3; /* a little high, so that the guess never has too few places */
    for (; x >= bound; places--)
        bound *= 10;
    for (;; places--) {
        if (!scale_exactly(x, places, &scaled))
            return false;
        if (scaled < limit)
            break;
    }
    for (; places && scaled % 10 == 0; places--)
        scaled /= 10;
    make_decimal(d, scaled, places);
    return true;
}

static void add_repeated(str *out, char c, size_t count)
{
    char *at = str_reserve(out, count);
    if (count > 16)
        memset(at, c, count);
    else
        copy_short(at, c == ' ' ? "                " : "0000000000000000", count);
    out->len += count;
}

/* `chars` is the width of `body`. Zeros go between it and the prefix. */
static void add_padded(str *out, const conversion *how, const char *prefix, size_t zeros, span body, size_t chars)
{
    size_t used = strlen(prefix) + zeros + chars, padding = (size_t)how->width > used ? (size_t)how->width - used : 0;
    if (how->zeros && !how->left) {
        zeros += padding;
        padding = 0;
    }
    if (padding && !how->left)
        add_repeated(out, ' ', padding);
    if (*prefix)
        str_add_text(out, prefix);
    if (zeros)
        add_repeated(out, '0', zeros);
    str_add(out, body.ptr, body.len);
    if (padding && how->left)
        add_repeated(out, ' ', padding);
}

static const char *sign_of(const conversion *how, bool negative)
{
    return negative ? "-" : how->sign == '+' ? "+" : how->sign ? " " : "";
}

static const char *special_name(double x, bool in_capitals)
{
    static const char *const names[] = { "+inf", "-inf", "+nan", "-nan", "+INF", "-INF", "+NAN", "-NAN" };
    return names[4 * in_capitals + 2 * (isnan(x) != 0) + (signbit(x) != 0)];
}

static void add_float(str *out, const conversion *how, double x)
{
    int precision = how->precision == NO_PRECISION && (how->letter | ' ') != 'a' ? 6 : how->precision;
    digit_buffer d;
    uint64_t scaled;
    bool made = !how->alternate && how->letter == 'g' && make_general(&d, fabs(x), precision ? precision : 1);
    if (!how->alternate && how->letter == 'f' && (made = scale_exactly(fabs(x), precision, &scaled)))
        make_decimal(&d, scaled, precision);
    if (made) {
        add_padded(out, how, sign_of(how, signbit(x)), 0, digits_of(&d), digits_of(&d).len);
        return;
    }
    str format = { 0 };
    str_printf(&format, "%%%s%s%s%s*.*%c", how->left ? "-" : "", how->zeros ? "0" : "", how->alternate ? "#" : "",
               sign_of(how, false), how->letter);
    str_printf(out, str_text(&format), how->width, precision, x); // NOLINT(clang-diagnostic-format-nonliteral)
    str_free(&format);
}

static void add_integer(str *out, conversion how, double x)
{
    bool is_signed = how.letter == 'd' || how.letter == 'i';
    x = trunc(x);
    if (fabs(x) >= 0x1p64 || (!is_signed && x < -0x1p63)) {
        how.letter = is_signed ? 'f' : 'g';
        how.precision = is_signed ? 0 : how.precision;
        how.alternate = false;
        add_float(out, &how, x);
        return;
    }
    uint64_t number = is_signed || x >= 0 ? (uint64_t)fabs(x) : (uint64_t)(int64_t)x;
    unsigned bits = how.letter == 'o' ? 3 : (how.letter | ' ') == 'x' ? 4 : 0;
    digit_buffer d = { .start = sizeof d.bytes };
    for (uint64_t left = number; bits && left; left >>= bits)
        d.bytes[--d.start] = (how.letter == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[left & ((1U << bits) - 1)];
    if (!bits && number)
        make_decimal(&d, number, 0);
    span body = digits_of(&d);
    size_t least = how.precision == NO_PRECISION ? 1 : (size_t)how.precision,
           zeros = least > body.len ? least - body.len : 0;
    const char *prefix = is_signed ? sign_of(&how, x < 0) : "";
    if (how.alternate && bits == 4 && number)
        prefix = how.letter == 'X' ? "0X" : "0x";
    zeros += how.alternate && bits == 3 && !zeros;
    how.zeros &= how.precision == NO_PRECISION;
    add_padded(out, &how, prefix, zeros, body, body.len);
}

static void add_text(const awk *a, str *out, conversion how, span text)
{
    if (how.precision != NO_PRECISION && (size_t)how.precision < text.len)
        text.len = a->by_bytes ? (size_t)how.precision : utf8_offset(text, (size_t)how.precision);
    how.zeros = false;
    add_padded(out, &how, "", 0, text, how.width && !a->by_bytes ? utf8_length(text) : text.len);
}

static void add_character(awk *a, str *out, conversion how, value *v)
{
    char bytes[4] = { 0 };
    span text = { bytes, 1 };
    awk_examine(v);
    if (v->type > VALUE_STRNUM && string_of(a, v)->len) {
        text = text_of(a, v);
    } else if (v->type <= VALUE_STRNUM && fabs(v->number) < 0x1p53) {
        int64_t code = (int64_t)v->number;
        bytes[0] = (char)code;
        if (!a->by_bytes && code >= 0 && code < CHAR_RAW && (code < 0xD800 || code > 0xDFFF))
            text.len = utf8_encode((uint32_t)code, bytes);
    }
    how.precision = 1;
    add_text(a, out, how, text);
}

static bool is_among(char c, const char *letters)
{
    while (*letters && *letters != c)
        letters++;
    return *letters;
}

static void add_conversion(awk *a, str *out, conversion how, value *v)
{
    if (how.letter == 'c') {
        add_character(a, out, how, v);
    } else if (how.letter == 's' && !a->is_converting) {
        add_text(a, out, how, text_of(a, v));
    } else {
        double x = number_of(v);
        how.letter = how.letter == 's' ? 'g' : how.letter;
        if (!isfinite(x))
            add_padded(out, &(conversion){ how.left, .width = how.width }, "", 0,
                       span_of(special_name(x, how.letter < 'a')), 4);
        else if (is_among(how.letter, "diouxX"))
            add_integer(out, how, x);
        else
            add_float(out, &how, x);
    }
}

/* ---- Formats ---- */

typedef struct {
    awk *a;
    span format;
    const char *at; /* the format has a NUL after it */
    value *args;
    size_t count, used;
} formatter;

static int take_digits(formatter *f)
{
    int number = 0;
    for (; *f->at >= '0' && *f->at <= '9'; f->at++)
        number = number < WIDEST / 10 ? number * 10 + *f->at - '0' : WIDEST;
    return number;
}

/* The 2 of 2$, or 0. */
static size_t take_position(formatter *f)
{
    const char *start = f->at;
    int position = take_digits(f);
    bool is_there = position && *f->at == '$';
    f->at = is_there ? f->at + 1 : start;
    return is_there ? (size_t)position : 0;
}

static value *take_argument(formatter *f, size_t position)
{
    position = position ? position : ++f->used;
    if (position > f->count)
        awk_fail(f->a, "not enough arguments to satisfy format string `%s'; write %%%% for a percent sign",
                 f->format.ptr);
    return &f->args[position - 1];
}

static int take_size(formatter *f)
{
    if (*f->at != '*')
        return take_digits(f);
    f->at++;
    double size = number_of(take_argument(f, take_position(f)));
    return fabs(size) < WIDEST ? (int)size : WIDEST;
}

static conversion take_conversion(formatter *f)
{
    conversion how = { .precision = NO_PRECISION };
    for (char c; (c = *f->at); f->at++) {
        if (c == '*' || (c >= '1' && c <= '9')) {
            how.width = take_size(f);
            f->at--;
        } else if (c == '.') {
            f->at++;
            how.precision = take_size(f);
            f->at--;
        } else if (c == '+' || c == ' ') {
            how.sign = how.sign == '+' ? '+' : c;
        } else if (c == '-' || c == '0' || c == '#') {
            *(c == '-' ? &how.left : c == '0' ? &how.zeros : &how.alternate) = true;
        } else if (c != '\'' && c != 'l' && c != 'h' && c != 'L' && c != 'j' && c != 'z' && c != 't') {
            how.letter = *f->at++;
            break;
        }
    }
    how.left |= how.width < 0;
    how.width = how.width < 0 ? -how.width : how.width;
    how.precision = how.precision < 0 ? NO_PRECISION : how.precision;
    return how;
}

void awk_format(awk *a, str *out, span format, value *args, size_t count)
{
    formatter f = { a, format, format.ptr, args, count, 0 };
    for (const char *end = format.ptr + format.len; f.at < end;) {
        const char *percent = scan_to(f.at, end, '%');
        str_add(out, f.at, (size_t)(percent - f.at));
        if (percent == end)
            break;
        f.at = percent + 1;
        size_t position = take_position(&f);
        conversion how = take_conversion(&f);
        if (how.letter == '%')
            str_add_char(out, '%');
        else if (is_among(how.letter, "sdfgcxeiouXEFGaA"))
            add_conversion(a, out, how, take_argument(&f, position));
        else
            str_add(out, percent, (size_t)(f.at - percent));
    }
}

span awk_number_text(awk *a, double number, built_in_variable format)
{
    str *out = &a->digits;
    out->len = 0;
    if (!isfinite(number))
        return span_of(special_name(number, false));
    if (number == trunc(number) && fabs(number) < 0x1p63) {
        digit_buffer d;
        make_decimal(&d, (uint64_t)fabs(number), 0);
        if (number < 0)
            d.bytes[--d.start] = '-';
        str_add(out, digits_of(&d).ptr, digits_of(&d).len);
    } else if (number == trunc(number)) {
        str_printf(out, "%.0f", number);
    } else {
        const value *how = &a->globals[format];
        value argument = number_value(number);
        a->is_converting = true;
        awk_format(a, out, has_text(how) ? string_span(how->text) : span_of("%.6g"), &argument, 1);
        a->is_converting = false;
    }
    return str_span(out);
}
