/* The backslash sequences that stand for bytes in sed and awk. */
#include "regex/escapes.h"

static int digit_value(char c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    c |= ' ';
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

/* Reads up to `most` digits at `at`, and returns the offset after them, or 0 if there is none. */
static size_t read_digits(span text, size_t at, int base, size_t most, char *byte)
{
    size_t end = at;
    int value = 0;
    for (; end < text.len && end - at < most && digit_value(text.ptr[end]) < base; end++)
        value = value * base + digit_value(text.ptr[end]);
    *byte = (char)value;
    return end > at ? end : 0;
}

size_t escape_decode(span text, escape_style style, char *byte)
{
    static const char letters[] = "afnrtvb", meanings[] = "\a\f\n\r\t\v\b";
    if (text.len < 2 || text.ptr[0] != '\\')
        return 0;
    char letter = text.ptr[1];
    const char *found = memchr(letters, letter, style == ESCAPES_AWK ? 7 : 6);
    if (found) {
        *byte = meanings[found - letters];
        return 2;
    }
    if (letter == 'x')
        return read_digits(text, 2, 16, 2, byte);
    if (style == ESCAPES_AWK)
        return read_digits(text, 1, 8, 3, byte);
    if (letter == 'o' || letter == 'd')
        return read_digits(text, 2, letter == 'o' ? 8 : 10, 3, byte);
    if (letter != 'c' || text.len < 3)
        return 0;
    char key = text.ptr[2];
    *byte = (char)((key >= 'a' && key <= 'z' ? key - ' ' : key) ^ '@');
    return key == '\\' && text.len > 3 && text.ptr[3] == '\\' ? 4 : 3;
}

void escapes_expand(str *out, span text, escape_style style)
{
    for (size_t at = 0; at < text.len;) {
        char byte = 0;
        size_t len = escape_decode((span){ text.ptr + at, text.len - at }, style, &byte);
        if (len) {
            str_add_char(out, byte);
        } else {
            len = text.ptr[at] == '\\' && at + 1 < text.len ? 2 : 1;
            str_add(out, text.ptr + at, len);
        }
        at += len;
    }
}
