#include "commands/lib/utf8.h"

#include <libunicode.h>

typedef struct {
    uint32_t first, last;
} range;

/* Unicode's East Asian Wide and Fullwidth characters. */
static const range wide[] = {
    { 0x1100, 0x115f },   { 0x231a, 0x231b },   { 0x2329, 0x232a },   { 0x23e9, 0x23ec },   { 0x23f0, 0x23f0 },
    { 0x23f3, 0x23f3 },   { 0x25fd, 0x25fe },   { 0x2614, 0x2615 },   { 0x2648, 0x2653 },   { 0x267f, 0x267f },
    { 0x2693, 0x2693 },   { 0x26a1, 0x26a1 },   { 0x26aa, 0x26ab },   { 0x26bd, 0x26be },   { 0x26c4, 0x26c5 },
    { 0x26ce, 0x26ce },   { 0x26d4, 0x26d4 },   { 0x26ea, 0x26ea },   { 0x26f2, 0x26f3 },   { 0x26f5, 0x26f5 },
    { 0x26fa, 0x26fa },   { 0x26fd, 0x26fd },   { 0x2705, 0x2705 },   { 0x270a, 0x270b },   { 0x2728, 0x2728 },
    { 0x274c, 0x274c },   { 0x274e, 0x274e },   { 0x2753, 0x2755 },   { 0x2757, 0x2757 },   { 0x2795, 0x2797 },
    { 0x27b0, 0x27b0 },   { 0x27bf, 0x27bf },   { 0x2b1b, 0x2b1c },   { 0x2b50, 0x2b50 },   { 0x2b55, 0x2b55 },
    { 0x2e80, 0x303e },   { 0x3041, 0xa4c6 },   { 0xa960, 0xa97c },   { 0xac00, 0xd7a3 },   { 0xf900, 0xfad9 },
    { 0xfe10, 0xfe19 },   { 0xfe30, 0xfe6b },   { 0xff01, 0xff60 },   { 0xffe0, 0xffe6 },   { 0x16fe0, 0x16fe3 },
    { 0x16ff0, 0x18d08 }, { 0x1aff0, 0x1b2fb }, { 0x1f004, 0x1f004 }, { 0x1f0cf, 0x1f0cf }, { 0x1f18e, 0x1f18e },
    { 0x1f191, 0x1f19a }, { 0x1f200, 0x1f320 }, { 0x1f32d, 0x1f335 }, { 0x1f337, 0x1f37c }, { 0x1f37e, 0x1f393 },
    { 0x1f3a0, 0x1f3ca }, { 0x1f3cf, 0x1f3d3 }, { 0x1f3e0, 0x1f3f0 }, { 0x1f3f4, 0x1f3f4 }, { 0x1f3f8, 0x1f43e },
    { 0x1f440, 0x1f440 }, { 0x1f442, 0x1f4fc }, { 0x1f4ff, 0x1f53d }, { 0x1f54b, 0x1f54e }, { 0x1f550, 0x1f567 },
    { 0x1f57a, 0x1f57a }, { 0x1f595, 0x1f596 }, { 0x1f5a4, 0x1f5a4 }, { 0x1f5fb, 0x1f64f }, { 0x1f680, 0x1f6c5 },
    { 0x1f6cc, 0x1f6cc }, { 0x1f6d0, 0x1f6d2 }, { 0x1f6d5, 0x1f6df }, { 0x1f6eb, 0x1f6ec }, { 0x1f6f4, 0x1f6fc },
    { 0x1f7e0, 0x1f7f0 }, { 0x1f90c, 0x1f93a }, { 0x1f93c, 0x1f945 }, { 0x1f947, 0x1f9ff }, { 0x1fa70, 0x1faf6 },
    { 0x20000, 0x3fffd }
};

/* Format characters, enclosing marks and joining Hangul letters. */
static const range invisible[] = { { 0x488, 0x489 },     { 0x61c, 0x61c },     { 0x1160, 0x11ff },
                                   { 0x180e, 0x180e },   { 0x1abe, 0x1abe },   { 0x200b, 0x200f },
                                   { 0x202a, 0x202e },   { 0x2060, 0x206f },   { 0x20dd, 0x20e0 },
                                   { 0x20e2, 0x20e4 },   { 0xa670, 0xa672 },   { 0xd7b0, 0xd7fb },
                                   { 0xfeff, 0xfeff },   { 0xfff9, 0xfffb },   { 0x13430, 0x13438 },
                                   { 0x1bca0, 0x1bca3 }, { 0x1d173, 0x1d17a }, { 0xe0001, 0xe007f } };

static bool within(uint32_t c, const range *ranges, size_t count)
{
    while (count) {
        const range *middle = ranges + count / 2;
        if (c < middle->first) {
            count /= 2;
        } else if (c > middle->last) {
            ranges = middle + 1;
            count -= count / 2 + 1;
        } else {
            return true;
        }
    }
    return false;
}

static size_t promised_length(unsigned char lead)
{
    return lead < 0xc2 || lead > 0xf4 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
}

size_t utf8_decode_wide(const char *text, size_t len, uint32_t *out)
{
    static const uint32_t least[] = { [2] = 0x80, 0x800, 0x10000 };
    unsigned char lead = (unsigned char)*text;
    size_t size = promised_length(lead);
    *out = lead < 0x80 ? lead : (uint32_t)CHAR_RAW + lead;
    if (size == 1 || size > len)
        return 1;
    uint32_t c = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 1;
        c = c << 6 | (text[i] & 0x3f);
    }
    if (c < least[size] || c > 0x10ffff || (c >= 0xd800 && c < 0xe000))
        return 1;
    *out = c;
    return size;
}

size_t utf8_encode(uint32_t c, char *into)
{
    if (c < 0x80 || c >= CHAR_RAW) {
        *into = (char)c;
        return 1;
    }
    size_t size = c < 0x800 ? 2 : c < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i; i--, c >>= 6)
        into[i] = (char)(0x80 | (c & 0x3f));
    *into = (char)(0xf00U >> size | c);
    return size;
}

size_t utf8_length(span text)
{
    size_t count = 0;
    uint32_t c;
    for (size_t at = 0; at < text.len; count++)
        at += utf8_decode(text.ptr + at, text.len - at, &c);
    return count;
}

size_t utf8_offset(span text, size_t count)
{
    size_t at = 0;
    uint32_t c;
    for (; count && at < text.len; count--)
        at += utf8_decode(text.ptr + at, text.len - at, &c);
    return at;
}

size_t utf8_unfinished(span text)
{
    for (size_t back = 1; back < 4 && back <= text.len; back++) {
        unsigned char byte = (unsigned char)text.ptr[text.len - back];
        if ((byte & 0xc0) != 0x80)
            return promised_length(byte) > back ? back : 0;
    }
    return 0;
}

size_t utf8_width(span text)
{
    size_t width = 0;
    for (size_t at = 0; at < text.len;) {
        uint32_t c;
        at += utf8_decode(text.ptr + at, text.len - at, &c);
        int columns = c >= CHAR_RAW ? 1 : char_width(c);
        width += columns > 0 ? (size_t)columns : 0;
    }
    return width;
}

static bool is_control(uint32_t c)
{
    return c < ' ' || (c >= 0x7f && c < 0xa0) || c == 0x2028 || c == 0x2029;
}

static bool is_printable(uint32_t c)
{
    return !is_control(c) && c < CHAR_RAW && (c & 0xfffe) != 0xfffe;
}

/* The nonspacing marks are what case ignores and a name may continue but not start with, apart from two dots. */
static bool is_mark(uint32_t c)
{
    return c >= 0x300 && c != 0x387 && lre_is_case_ignorable(c) && lre_is_id_continue(c) && !lre_is_id_start(c);
}

int char_width(uint32_t c)
{
    if (!is_printable(c))
        return c ? -1 : 0;
    if (c < 0x300)
        return 1;
    if (is_mark(c) || within(c, invisible, COUNT(invisible)))
        return 0;
    return within(c, wide, COUNT(wide)) ? 2 : 1;
}

int char_class_named(span name)
{
    static const char names[][7] = { "alnum", "alpha", "blank", "cntrl", "digit",  "graph", "lower",
                                     "print", "punct", "space", "upper", "xdigit", "word",  "ascii" };
    for (size_t i = 0; i < COUNT(names); i++)
        if (span_equal(name, span_of(names[i])))
            return (int)i;
    return -1;
}

/* As in glibc, the digits and vowel signs of other scripts count as letters. */
static bool is_letter(uint32_t c)
{
    if (c < 0x80)
        return (c | 0x20) - 'a' < 26;
    if (c >= CHAR_RAW)
        return false;
    bool in_script_blocks = (c >= 0x590 && c < 0x1ab0) || (c >= 0xff10 && c <= 0xff19);
    return lre_is_id_start(c) || (in_script_blocks && lre_is_id_continue(c));
}

/* Spaces that forbid a line break are left out. */
static bool is_blank(uint32_t c)
{
    return c == ' ' || c == '\t' || c == 0x1680 || (c >= 0x2000 && c <= 0x200a && c != 0x2007) || c == 0x205f ||
           c == 0x3000;
}

bool char_is(uint32_t c, char_class kind)
{
    bool digit = c - '0' < 10;
    switch (kind) {
    case CLASS_ALNUM:
        return digit || is_letter(c);
    case CLASS_ALPHA:
        return is_letter(c);
    case CLASS_BLANK:
        return is_blank(c);
    case CLASS_CNTRL:
        return is_control(c);
    case CLASS_DIGIT:
        return digit;
    case CLASS_GRAPH:
        return is_printable(c) && !is_blank(c);
    case CLASS_LOWER:
        return char_upper(c) != c || (c >= 0x80 && c < CHAR_RAW && lre_is_cased(c) && char_lower(c) == c);
    case CLASS_PRINT:
        return is_printable(c);
    case CLASS_PUNCT:
        return is_printable(c) && !is_blank(c) && !digit && !is_letter(c);
    case CLASS_SPACE:
        return is_blank(c) || c - '\n' < 4 || c == 0x2028 || c == 0x2029;
    case CLASS_UPPER:
        return char_lower(c) != c;
    case CLASS_XDIGIT:
        return digit || (c | 0x20) - 'a' < 6;
    case CLASS_WORD:
        return digit || c == '_' || is_letter(c);
    case CLASS_ASCII:
        return c < 0x80;
    }
    return false;
}

static uint32_t convert_case(uint32_t c, bool to_lower)
{
    uint32_t result[LRE_CC_RES_LEN_MAX];
    return c < CHAR_RAW && lre_case_conv(result, c, to_lower) == 1 ? result[0] : c;
}

uint32_t char_upper(uint32_t c)
{
    if (c < 0x80)
        return c - 'a' < 26 ? c - 32 : c;
    return convert_case(c, false);
}

uint32_t char_lower(uint32_t c)
{
    if (c < 0x80)
        return c - 'A' < 26 ? c + 32 : c;
    return c == 0x130 ? 'i' : convert_case(c, true);
}
