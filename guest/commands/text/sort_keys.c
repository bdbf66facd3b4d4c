/* No key's encoding is the start of another's, so keys can be joined, and reversed by inverting their bytes. */
#include "commands/lib/scan.h"
#include "commands/text/sort.h"

#include <math.h>
#include <stdlib.h>

static const char *skip_gap(const char *p, const char *end)
{
    while (p < end && is_gap(*p))
        p++;
    return p;
}

static const char *skip_digits(const char *p, const char *end)
{
    while (p < end && is_digit(*p))
        p++;
    return p;
}

/* The end of the field that is `count` fields on from `p`. */
static const char *skip_fields(const char *p, const char *end, size_t count, int separator)
{
    for (size_t i = 0; i < count && p < end; i++) {
        if (separator >= 0)
            p = scan_to(p + (i > 0), end, (char)separator);
        else
            for (p = skip_gap(p, end); p < end && !is_gap(*p);)
                p++;
    }
    return p;
}

static const char *position(span line, size_t field, size_t offset, bool skip_blanks, int separator)
{
    const char *end = line.ptr + line.len, *p = skip_fields(line.ptr, end, field, separator);
    p += field && separator >= 0 && p < end;
    if (skip_blanks)
        p = skip_gap(p, end);
    return p + smaller((size_t)(end - p), offset);
}

static span key_text(const sort_key *key, span line, int separator)
{
    const char *start = position(line, key->first_field, key->first_char, key->flags & KEY_SKIP_BLANKS, separator);
    const char *end = line.ptr + line.len;
    if (key->last_char)
        end = position(line, key->last_field - 1, key->last_char, key->flags & KEY_SKIP_END_BLANKS, separator);
    else if (key->last_field)
        end = skip_fields(line.ptr, end, key->last_field, separator);
    return span_between(start, end > start ? end : start);
}

static span filter(span text, unsigned flags, char *into)
{
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (flags & KEY_DICTIONARY ? is_gap(c) || is_digit(c) || is_letter(c)
                                   : !(flags & KEY_PRINTABLE) || is_printable(c))
            into[len++] = (char)(flags & KEY_FOLD ? ascii_upper(c) : c);
    }
    into[len] = 0;
    return (span){ into, len };
}

static void invert(char *p, const char *end)
{
    for (; p < end; p++)
        *p = (char)~*p;
}

static char *encode_word(char *out, uint64_t word, int bytes)
{
    while (bytes--)
        *out++ = (char)(word >> 8 * bytes);
    return out;
}

static char *encode_text(char *out, span text)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if ((unsigned char)c < 2) {
            *out++ = 1;
            c++;
        }
        *out++ = c;
    }
    *out = 0;
    return out + 1;
}

/* The digits from `p` to `end`, after their count. */
static char *encode_whole(char *out, const char *p, const char *end)
{
    while (p < end && *p == '0')
        p++;
    size_t count = (size_t)(end - p);
    *out++ = (char)smaller(count, 0xff);
    if (count >= 0xff)
        out = encode_word(out, count, 4);
    return copy_short(out, p, count);
}

static char *encode_number(char *out, span text, bool human)
{
    static const char units[] = "KMGTPEZY";
    const char *end = text.ptr + text.len, *p = skip_gap(text.ptr, end);
    bool negative = p < end && *p == '-';
    const char *point = skip_digits(p += negative, end);
    const char *fraction = point + (point < end && *point == '.'), *last = skip_digits(fraction, end);
    const char *unit = human && last < end && *last ? strchr(units, *last == 'k' ? 'K' : *last) : NULL;
    while (last > fraction && last[-1] == '0')
        last--;
    char *first = out;
    out = copy_short(encode_whole(out + 1, p, point), fraction, (size_t)(last - fraction));
    if (out == first + 2) {
        *first = (char)0x80;
        return first + 1;
    }
    *first = (char)(0x81 + (unit ? unit - units + 1 : 0));
    *out++ = 0;
    if (negative)
        invert(first, out);
    return out;
}

/* What is no number comes first, then NaN. `text` ends in a NUL. */
static char *encode_general(char *out, const char *text)
{
    char *end, *first = out;
    long double number = strtold(text, &end);
    if (end == text || isnan(number) || number == 0) {
        *out = (char)(end == text ? 0 : number == 0 ? 0x80 : 1);
        return out + 1;
    }
    *out++ = (char)(isinf(number) ? 0x82 : 0x81);
    if (!isinf(number)) {
        int exponent;
        uint64_t mantissa = (uint64_t)ldexpl(frexpl(fabsl(number), &exponent), 64);
        out = encode_word(encode_word(out, (unsigned)(exponent + 0x8000), 2), mantissa, 8);
    }
    if (number < 0)
        invert(first, out);
    return out;
}

static char month_number(span text)
{
    const char *end = text.ptr + text.len, *p = skip_gap(text.ptr, end);
    for (size_t month = 0; month < 12 && end - p >= 3; month++)
        if (!span_order((span){ p, 3 }, (span){ &"JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"[3 * month], 3 }, true))
            return (char)(month + 1);
    return 0;
}

/* Text and numbers by turns. In text a tilde comes before the end, then come letters, then all else. */
static char *encode_version_part(char *out, const char *p, const char *end)
{
    enum { TILDE = 1, TEXT_END = 2, OTHER = 0x7f };
    do {
        for (; p < end && !is_digit(*p); p++) {
            if (*p != '~' && !is_letter(*p))
                *out++ = OTHER;
            *out++ = (char)(*p == '~' ? TILDE : *p);
        }
        *out++ = TEXT_END;
        const char *digits = p;
        out = encode_whole(out, digits, p = skip_digits(p, end));
    } while (p < end);
    *out = TEXT_END;
    return out + 1;
}

/* Where endings such as ".tar.gz" begin. */
static const char *extensions_start(span name)
{
    const char *start = name.ptr + name.len;
    for (const char *p = start; p-- > name.ptr;) {
        if (*p == '.' && p + 1 < start && !is_digit(p[1]))
            start = p;
        else if (!is_letter(*p) && !is_digit(*p) && *p != '~')
            break;
    }
    return start;
}

static char *encode_version(char *out, span text)
{
    bool dots = text.len <= 2 && count_byte(text, '.') == text.len;
    *out++ = (char)(dots ? (int)text.len : *text.ptr == '.' ? 3 : 4);
    out = encode_version_part(out, text.ptr, extensions_start(text));
    return encode_version_part(out, text.ptr, text.ptr + text.len);
}

static uint64_t scramble(span text, uint64_t hash)
{
    for (size_t i = 0; i <= text.len; i++) {
        hash = (hash ^ (i < text.len ? (unsigned char)text.ptr[i] : 0)) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 29;
    }
    return hash;
}

__attribute__((noinline)) static char *encode_key(const sort_keys *k, unsigned flags, span text, char *out)
{
    char *first = out;
    if (flags & (KEY_DICTIONARY | KEY_PRINTABLE | KEY_FOLD | KEY_GENERAL))
        text = filter(text, flags, k->filtered.ptr);
    if (flags & (KEY_NUMERIC | KEY_HUMAN))
        out = encode_number(out, text, flags & KEY_HUMAN);
    else if (flags & KEY_GENERAL)
        out = encode_general(out, text.ptr);
    else if (flags & KEY_MONTH)
        *out++ = month_number(text);
    else if (flags & KEY_RANDOM)
        out = encode_text(encode_word(out, scramble(text, k->seed), 8), text);
    else if (flags & KEY_VERSION)
        out = encode_version(out, text);
    else
        out = encode_text(out, text);
    if (flags & KEY_REVERSE)
        invert(first, out);
    return out;
}

void sort_encode(sort_keys *k, span line, str *out)
{
    str_reserve(&k->filtered, line.len);
    for (const sort_key *key = k->keys; key < k->keys + k->count; key++) {
        span text = key_text(key, line, k->separator);
        char *place = str_reserve(out, text.len * (key->flags & KEY_VERSION ? 6 : 2) + 24);
        out->len += (size_t)(encode_key(k, key->flags, text, place) - place);
    }
}
