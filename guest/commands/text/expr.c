#include "commands/lib/utf8.h"
#include "commands/text/bignum.h"
#include "regex/regex.h"

#include <stdlib.h>

/* Every value is a string. While `skipping`, the words are only checked for syntax. */
typedef struct {
    cmd *c;
    char **next;
    bool skipping;
} parser;

static bool is_integer(const char *text)
{
    text += *text == '-';
    return *text && !text[strspn(text, "0123456789")];
}

static bool is_null(const char *text)
{
    return !*text || (is_integer(text) && !text[strspn(text, "-0")]);
}

static bignum to_number(parser *p, const char *text)
{
    if (!is_integer(text))
        cmd_fail(p->c, "non-integer argument");
    bignum n = big_parse(span_of(text + (*text == '-')), 10);
    return *text == '-' ? big_negate(n) : n;
}

static const char *from_number(bignum n)
{
    str text = { 0 };
    big_format(&text, n, 10);
    return str_text(&text);
}

static const char *from_count(size_t count)
{
    return from_number(big_from_integer((int64_t)count));
}

static size_t characters(span text)
{
    return locale_is_bytes() ? text.len : utf8_length(text);
}

static size_t offset_of(const char *text, uint64_t count)
{
    return locale_is_bytes() ? smaller(strlen(text), count) : utf8_offset(span_of(text), smaller(SIZE_MAX, count));
}

static bool accept(parser *p, const char *word)
{
    return *p->next && same_text(*p->next, word) && p->next++;
}

static const char *match(parser *p, const char *text, const char *pattern)
{
    const char *error;
    if (p->skipping)
        return text;
    regex *re = regex_new(span_of(pattern), locale_is_bytes() ? REGEX_BYTES : 0, &error);
    if (!re)
        cmd_fail(p->c, "%s", error);
    regex_group groups[2];
    bool grouped = regex_group_count(re);
    bool found = regex_find(re, span_of(text), 0, groups, 1 + (size_t)grouped) && !groups[0].start;
    if (!grouped)
        return from_count(found ? characters((span){ text, groups[0].end }) : 0);
    return found && groups[1].start != REGEX_UNSET
               ? task_memdup(text + groups[1].start, groups[1].end - groups[1].start)
               : "";
}

static const char *first_of(const char *text, const char *wanted)
{
    for (size_t position = 1, size; *text; position++, text += size)
        if (strstr(wanted, task_memdup(text, size = offset_of(text, 1))))
            return from_count(position);
    return "0";
}

static const char *part_of(const char *text, const char *position, const char *length)
{
    if (!is_integer(position) || !is_integer(length) || is_null(position) || *position == '-' || *length == '-')
        return "";
    text += offset_of(text, strtoull(position, NULL, 10) - 1);
    return task_memdup(text, offset_of(text, strtoull(length, NULL, 10)));
}

static const char *expression(parser *p, int level);

static const char *primary(parser *p)
{
    if (task_stack_low())
        cmd_fail(p->c, "the expression nests too deeply");
    bool quoted = accept(p, "+");
    if (!*p->next)
        cmd_fail(p->c, "syntax error: missing argument after ‘%s’", p->next[-1]);
    const char *word = *p->next++;
    if (quoted)
        return word;
    if (same_text(word, ")"))
        cmd_fail(p->c, "syntax error: unexpected ')'");
    if (same_text(word, "(")) {
        const char *value = expression(p, 0);
        if (!accept(p, ")"))
            cmd_fail(p->c, "syntax error: expecting ')' %s ‘%s’", *p->next ? "instead of" : "after",
                     p->next[*p->next ? 0 : -1]);
        return value;
    }
    if (same_text(word, "length"))
        return from_count(characters(span_of(primary(p))));
    if (!same_text(word, "match") && !same_text(word, "index") && !same_text(word, "substr"))
        return word;
    const char *text = primary(p), *second = primary(p);
    return *word == 'm'   ? match(p, text, second)
           : *word == 'i' ? first_of(text, second)
                          : part_of(text, second, primary(p));
}

static const char *compare(parser *p, const char *left, const char *sign, const char *right)
{
    int order = strcmp(left, right);
    if (is_integer(left) && is_integer(right)) {
        bignum a = to_number(p, left), b = to_number(p, right);
        order = big_compare(&a, &b);
    }
    bool holds = *sign == '!' ? order != 0 : strchr(sign, order < 0 ? '<' : order ? '>' : '=') != NULL;
    return holds ? "1" : "0";
}

static const char *calculate(parser *p, const char *left, char sign, const char *right)
{
    bignum a = to_number(p, left), b = to_number(p, right);
    if (sign == '+' || sign == '-')
        return from_number(big_add(a, sign == '-' ? big_negate(b) : b));
    if (sign == '*')
        return from_number(big_multiply(a, b));
    if (!b.len)
        cmd_fail(p->c, "division by zero");
    return from_number(sign == '/' ? big_divide(a, b, 0) : big_remainder(a, b, 0));
}

enum { OR, AND, COMPARISON, SUM, PRODUCT, MATCH };

static int level_of(const char *word)
{
    static const char operators[][3] = {
        "|", "&", "<", "<=", "=", "==", "!=", ">=", ">", "+", "-", "*", "/", "%", ":"
    };
    for (size_t i = 0; word && i < COUNT(operators); i++)
        if (same_text(word, operators[i]))
            return "012222222334445"[i] - '0';
    return -1;
}

static const char *expression(parser *p, int least)
{
    const char *left = primary(p);
    for (int level; (level = level_of(*p->next)) >= least;) {
        const char *sign = *p->next++;
        bool was_skipping = p->skipping;
        p->skipping |= level <= AND && is_null(left) == (level == AND);
        const char *right = expression(p, level + 1);
        if ((p->skipping = was_skipping))
            continue;
        if (level == OR)
            left = !is_null(left) ? left : !is_null(right) ? right : "0";
        else if (level == AND)
            left = is_null(left) || is_null(right) ? "0" : left;
        else if (level == COMPARISON)
            left = compare(p, left, sign, right);
        else
            left = level == MATCH ? match(p, left, right) : calculate(p, left, *sign, right);
    }
    return left;
}

static int expr_run(cmd *c)
{
    parser p = { c, c->argv, false };
    accept(&p, "--");
    if (!*p.next)
        cmd_usage(c, "missing operand");
    const char *value = expression(&p, OR);
    if (*p.next)
        cmd_fail(c, "syntax error: unexpected argument ‘%s’", *p.next);
    put_line(&c->out, span_of(value), '\n');
    return is_null(value);
}

const command cmd_expr = { "expr",
                           "EXPRESSION",
                           "Evaluate | & < <= = != >= > + - * / % : ( ), match, substr, index and length.",
                           .run = expr_run,
                           .flags = CMD_RAW_ARGS,
                           .trouble_status = 2 };
