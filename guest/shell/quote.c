#include "shell/quote.h"

#include "commands/lib/utf8.h"

static const char escape_letters[] = "abEfnrtv\\", escape_values[] = "\a\b\033\f\n\r\t\v\\";

/* The length of the first character, or 0 if it cannot be printed. */
static size_t printable_length(const char *text)
{
    if ((unsigned char)*text < 0x80)
        return *text >= ' ' && *text != 0x7f;
    uint32_t c;
    size_t len = utf8_decode(text, strnlen(text, 4), &c);
    return c < CHAR_RAW && char_is(c, CLASS_PRINT) ? len : 0;
}

static bool is_printable(const char *text)
{
    for (size_t len; *text; text += len)
        if (!(len = printable_length(text)))
            return false;
    return true;
}

static bool is_shell_special(const char *text, const char *at)
{
    return one_of(*at, " \t\n'\"\\|&;()<>!{}*[?]^$`") || (*at == '#' && at == text) ||
           (*at == '~' && (at == text || at[-1] == '=' || at[-1] == ':'));
}

static bool needs_quotes(const char *text)
{
    for (const char *at = text; *at; at++)
        if (is_shell_special(text, at))
            return true;
    return !*text;
}

static void quote_ansi(draft *out, const char *text)
{
    draft_text(out, "$'");
    for (size_t len; *text; text += len ? len : 1) {
        len = printable_length(text);
        const char *known = strchr(escape_values, *text);
        if (known || *text == '\'')
            draft_format(out, "\\%c", known ? escape_letters[known - escape_values] : '\'');
        else if (len)
            draft_add(out, text, len);
        else
            draft_format(out, "\\%03o", (unsigned char)*text);
    }
    draft_char(out, '\'');
}

void sh_quote(draft *out, const char *text, quote_style style)
{
    if (style != QUOTE_SINGLE && !is_printable(text)) {
        quote_ansi(out, text);
    } else if (style == QUOTE_BACKSLASH && *text) {
        for (const char *at = text; *at; at++) {
            if (is_shell_special(text, at) || *at == ',')
                draft_char(out, '\\');
            draft_char(out, *at);
        }
    } else if ((style == QUOTE_IF_NEEDED || (style == QUOTE_KEY && !same(text, "@"))) && !needs_quotes(text)) {
        draft_text(out, text);
    } else if (same(text, "'") && style != QUOTE_DOUBLE && style != QUOTE_KEY) {
        draft_text(out, "\\'");
    } else {
        char quote = style == QUOTE_DOUBLE || style == QUOTE_KEY ? '"' : '\'';
        draft_char(out, quote);
        for (; *text; text++) {
            if (quote == '"' ? one_of(*text, "\"\\$`") : *text == '\'')
                draft_text(out, quote == '"' ? "\\" : "'\\'");
            draft_char(out, *text);
        }
        draft_char(out, quote);
    }
}

char *sh_quoted(pool *p, const char *text, quote_style style)
{
    draft out = { .pool = p };
    sh_quote(&out, text, style);
    return draft_done(&out);
}

unsigned sh_digit_value(char c)
{
    return is_decimal(c) ? (unsigned)(c - '0') : is_letter(c) ? (unsigned)((c | 32) - 'a' + 10) : 99;
}

static uint32_t read_digits(const char **at, unsigned base, int most)
{
    uint32_t value = 0;
    for (; most > 0 && sh_digit_value(**at) < base; most--)
        value = value * base + sh_digit_value(*(*at)++);
    return value;
}

const char *sh_decode_escape(draft *out, const char *at, escape_style style)
{
    char c = *++at;
    bool like_echo = style >= ESCAPES_ECHO;
    const char *known = c ? strchr(escape_letters, c == 'e' ? 'E' : c) : NULL;
    if (known || (!like_echo && one_of(c, "'\"?"))) {
        draft_char(out, known ? escape_values[known - escape_letters] : c);
        at++;
    } else if (c == '0' || (sh_digit_value(c) < 8 && style != ESCAPES_ECHO)) {
        draft_char(out, (char)read_digits(&at, 8, like_echo && c == '0' ? 4 : 3));
    } else if (one_of(c, "xuU") && sh_digit_value(at[1]) < 16) {
        at++;
        uint32_t value = read_digits(&at, 16, c == 'x' ? 2 : c == 'u' ? 4 : 8);
        if (c == 'x')
            draft_char(out, (char)value);
        else
            out->len += utf8_encode(value < CHAR_RAW ? value : 0xfffd, draft_room(out, 4));
    } else if (c == 'c' && like_echo) {
        return NULL;
    } else if (c == 'c' && style == ESCAPES_ANSI && at[1]) {
        draft_char(out, (char)(at[1] == '?' ? 0x7f : at[1] & 31));
        at += 2 + (at[1] == '\\' && at[2] == '\\');
    } else {
        draft_char(out, '\\');
    }
    return at;
}

bool sh_decode(draft *out, const char *text, escape_style style)
{
    while (text && *text) {
        size_t len = strcspn(text, "\\");
        draft_add(out, text, len);
        text = text[len] ? sh_decode_escape(out, text + len, style) : text + len;
    }
    return text != NULL;
}

void sh_decode_ansi(draft *out, const char *text)
{
    size_t start = out->len;
    sh_decode(out, text, ESCAPES_ANSI);
    out->len = start + strlen(draft_done(out) + start);
}
