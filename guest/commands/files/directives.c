#include "commands/files/directives.h"

static int take_small_number(const char **text)
{
    enum { LARGEST = 1 << 24 };
    int number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number < LARGEST ? number * 10 + (**text - '0') : number;
    return number;
}

directive directive_take(const char **text)
{
    directive d = { .precision = -1 };
    for (; **text && strchr("-0#+ '", **text); ++*text) {
        d.left |= **text == '-';
        d.zeros |= **text == '0';
        d.alternate |= **text == '#';
    }
    d.width = (size_t)take_small_number(text);
    if (**text == '.') {
        const char *digits = ++*text;
        int precision = take_small_number(text);
        d.precision = digits == *text ? PRECISION_BARE : precision;
    }
    return d;
}

static void pad(str *out, char filler, size_t len, size_t width)
{
    for (; len < width; len++)
        str_add_char(out, filler);
}

void directive_add_text(str *out, directive d, span text)
{
    if (d.precision == PRECISION_BARE || (d.precision >= 0 && (size_t)d.precision < text.len))
        text.len = d.precision < 0 ? 0 : (size_t)d.precision;
    pad(out, ' ', text.len, d.left ? 0 : d.width);
    str_add(out, text.ptr, text.len);
    pad(out, ' ', text.len, d.left ? d.width : 0);
}

void directive_add_number(str *out, directive d, uint64_t number, int base)
{
    str digits = { 0 };
    const char *prefix = !d.alternate || !number || base == 10 ? "" : base == 8 ? "0" : "0x";
    str_printf(&digits, base == 8 ? "%llo" : base == 16 ? "%llx" : "%llu", (unsigned long long)number);
    str text = { 0 };
    str_add_text(&text, prefix);
    if (d.precision >= 0)
        pad(&text, '0', digits.len + (base == 8 ? text.len : 0), (size_t)d.precision);
    else if (d.zeros && !d.left)
        pad(&text, '0', digits.len + text.len, d.width);
    str_add(&text, digits.ptr, digits.len);
    d.precision = -1;
    directive_add_text(out, d, str_span(&text));
    str_free(&digits);
    str_free(&text);
}

bool escape_take(str *out, const char **text)
{
    static const char letters[] = "abtnvfr";
    const char *letter = **text ? strchr(letters, **text) : NULL;
    if (letter || **text == '\\') {
        str_add_char(out, (char)(letter ? '\a' + (letter - letters) : '\\'));
        ++*text;
        return true;
    }
    int value = 0;
    int count = 0;
    for (; count < 3 && **text >= '0' && **text <= '7'; count++)
        value = value * 8 + (*(*text)++ - '0');
    if (count)
        str_add_char(out, (char)value);
    return count > 0;
}
