/* From awk's source to tokens. */
#include "commands/awk/syntax.h"
#include "commands/lib/utf8.h"
#include "regex/scan.h"

#include <stdlib.h>

/* In the order of their tokens. */
static const char *const keywords[] = { "BEGIN",   "END",   "BEGINFILE", "ENDFILE", "function", "func",   "if",
                                        "else",    "while", "do",        "for",     "in",       "switch", "case",
                                        "default", "break", "continue",  "next",    "nextfile", "exit",   "return",
                                        "delete",  "print", "printf",    "getline" };

static const struct {
    char text[4];
    int kind, op;
} operators[] = {
    { "**=", TOKEN_UPDATE, OP_POWER },
    { "**", '^', 0 },
    { "+=", TOKEN_UPDATE, OP_ADD },
    { "-=", TOKEN_UPDATE, OP_SUBTRACT },
    { "*=", TOKEN_UPDATE, OP_MULTIPLY },
    { "/=", TOKEN_UPDATE, OP_DIVIDE },
    { "%=", TOKEN_UPDATE, OP_REMAINDER },
    { "^=", TOKEN_UPDATE, OP_POWER },
    { "==", TOKEN_RELATION, IS_EQUAL },
    { "!=", TOKEN_RELATION, IS_ANYTHING ^ IS_EQUAL },
    { "<=", TOKEN_RELATION, IS_LESS | IS_EQUAL },
    { ">=", TOKEN_RELATION, IS_GREATER | IS_EQUAL },
    { "!~", TOKEN_NO_MATCH, 0 },
    { "&&", TOKEN_AND, 0 },
    { "||", TOKEN_OR, 0 },
    { "++", TOKEN_INCREMENT, OP_ADD },
    { "--", TOKEN_DECREMENT, OP_SUBTRACT },
    { ">>", TOKEN_APPEND, 0 },
    { "|&", TOKEN_COPROCESS, 0 },
    { "<", '<', IS_LESS },
    { ">", '>', IS_GREATER },
};

enum { SHOWN_AROUND_ERROR = 100 };

void awk_syntax_error(const parser *p, size_t offset, const char *format, ...)
{
    str message = { 0 };
    va_list args;
    va_start(args, format);
    str_vprintf(&message, format, args);
    va_end(args);
    span source = str_span(&p->a->source);
    offset = offset < source.len ? offset : source.len - 1;
    size_t start = scan_back(source.ptr, 0, offset, '\n'), end = scan_find(source, offset, '\n');
    start = offset - start > SHOWN_AROUND_ERROR ? offset - SHOWN_AROUND_ERROR : start;
    end = end - offset > SHOWN_AROUND_ERROR ? offset + SHOWN_AROUND_ERROR : end;
    const char *where = awk_describe_offset(p->a, offset);
    cmd_warn(p->a->c, "%s: %.*s", where, (int)(end - start), source.ptr + start);
    int column = (int)utf8_length((span){ source.ptr + start, offset - start });
    cmd_warn(p->a->c, "%s: %*s^ %s", where, column, "", str_text(&message));
    task_exit(1);
}

void awk_unexpected(const parser *p, const char *expected)
{
    bool ended = p->token.kind == '\n' || p->token.kind == TOKEN_END_OF_TEXT;
    awk_syntax_error(p, p->token.start, "%s; expected %s",
                     ended ? "syntax error: unexpected newline or end of string" : "syntax error", expected);
}

static char peek(const parser *p, size_t ahead)
{
    return p->at + ahead < p->end ? p->a->source.ptr[p->at + ahead] : '\0';
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
    return c == '_' || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

/* The length of a backslash that joins two lines, or 0. */
static size_t continuation_len(const parser *p)
{
    size_t len = 1 + (peek(p, 1) == '\r');
    return peek(p, 0) == '\\' && peek(p, len) == '\n' ? len + 1 : 0;
}

static void skip_blanks(parser *p)
{
    for (char c; (c = peek(p, 0)) == ' ' || c == '\t' || c == '\r' || c == '#' || continuation_len(p);) {
        if (c == '#')
            p->at = scan_find((span){ p->a->source.ptr, p->end }, p->at, '\n');
        else
            p->at += c == '\\' ? continuation_len(p) : 1;
    }
}

static void scan_number(parser *p)
{
    const char *start = p->a->source.ptr + p->at;
    char *end;
    size_t octal_digits = strspn(start, "01234567");
    double number = strtod(start, &end);
    if (*start == '0' && start + octal_digits == end)
        number = (double)strtoull(start, NULL, 8);
    p->at += (size_t)(end - start);
    p->token.kind = TOKEN_NUMBER;
    p->token.constant = number_value(number);
}

static void scan_name(parser *p)
{
    span name = { p->a->source.ptr + p->at, 0 };
    while (is_letter(peek(p, name.len)) || is_digit(peek(p, name.len))) {
        name.len++;
        if (span_equal(name, span_of("inplace")) && peek(p, name.len) == ':' && peek(p, name.len + 1) == ':')
            name.len += 2;
    }
    p->at += name.len;
    for (size_t i = 0; i < COUNT(keywords); i++) {
        if (span_equal(name, span_of(keywords[i]))) {
            p->token.kind = TOKEN_BEGIN + (int)i;
            return;
        }
    }
    p->token.kind = peek(p, 0) == '(' ? TOKEN_CALL : TOKEN_NAME;
    p->token.constant = text_value(p->a, name, VALUE_STRING);
}

static void scan_string(parser *p)
{
    size_t start = ++p->at;
    while (peek(p, 0) != '"') {
        if (p->at >= p->end || peek(p, 0) == '\n')
            awk_syntax_error(p, p->token.start, "unterminated string");
        p->at += continuation_len(p) ? continuation_len(p) : peek(p, 0) == '\\' ? 2 : 1;
    }
    str *text = &p->a->scratch;
    text->len = 0;
    awk_unescape(text, (span){ p->a->source.ptr + start, p->at++ - start });
    p->token.kind = TOKEN_STRING;
    p->token.constant = text_value(p->a, str_span(text), VALUE_STRING);
}

static void scan_operator(parser *p)
{
    const char *at = p->a->source.ptr + p->at;
    for (size_t i = 0; i < COUNT(operators); i++) {
        size_t len = strlen(operators[i].text);
        if (*at == operators[i].text[0] && strncmp(at, operators[i].text, len) == 0) {
            p->token.kind = operators[i].kind;
            p->token.op = operators[i].op;
            p->at += len;
            return;
        }
    }
    if (*at == '\\')
        awk_syntax_error(p, p->at, "backslash not last character on line");
    if (!*at || !strchr("\n;,{}()[]$!~?:=+-*/%^|@", *at)) {
        uint32_t c;
        awk_syntax_error(p, p->at, "invalid char '%.*s' in expression", (int)utf8_decode(at, p->end - p->at, &c), at);
    }
    p->token.kind = (uint8_t)*at;
    p->at++;
}

void awk_advance(parser *p)
{
    skip_blanks(p);
    p->token.start = p->at;
    char c = peek(p, 0);
    if (p->at >= p->end)
        p->token.kind = TOKEN_END_OF_TEXT;
    else if (is_digit(c) || (c == '.' && is_digit(peek(p, 1))))
        scan_number(p);
    else if (is_letter(c))
        scan_name(p);
    else if (c == '"')
        scan_string(p);
    else
        scan_operator(p);
}

string *awk_scan_regex(parser *p)
{
    str *text = &p->a->scratch;
    text->len = 0;
    size_t closes_from = 0; /* inside brackets, the first offset at which ] ends them */
    bool in_class = false;
    for (p->at = p->token.start + 1; peek(p, 0) != '/' || closes_from;) {
        char c = peek(p, 0);
        size_t len = c == '\\' ? 2 : 1;
        if (p->at >= p->end || c == '\n')
            awk_syntax_error(p, p->token.start, "unterminated regexp");
        if (continuation_len(p)) {
            p->at += continuation_len(p);
            continue;
        }
        if (c == '[' && !closes_from)
            closes_from = p->at + 2 + (peek(p, 1) == '^');
        else if (c == '[' && peek(p, 1) == ':')
            in_class = true;
        else if (c == ']' && in_class)
            in_class = false;
        else if (c == ']' && p->at >= closes_from)
            closes_from = 0;
        str_add(text, p->a->source.ptr + p->at, len);
        p->at += len;
    }
    p->at++;
    string *source = awk_string_of(p->a, str_span(text));
    awk_advance(p);
    return source;
}
