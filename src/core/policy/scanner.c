#include "core/policy/scanner.h"

#include "core/base/suggest.h"
#include "core/base/utf8.h"

#include <stdio.h>

enum { SHOWN_WORD = 60, SHOWN_BEFORE = 120, SHOWN_AFTER = 120, PROBLEM_BYTES = 560 };

void policy_vmistake(hutch_error *err, policy_line line, const char *at, const char *format, va_list args)
{
    if (!err)
        return;
    char problem[PROBLEM_BYTES + 4];
    vsnprintf(problem, sizeof problem, format, args);

    bytes before = { line.text.ptr, (size_t)(at - line.text.ptr) }, rest = bytes_from(line.text, before.len);
    size_t column = utf8_count(before) + 1;
    bool cut = before.len > SHOWN_BEFORE;
    if (cut)
        before = bytes_from(before, utf8_clip(before, before.len - SHOWN_BEFORE).len);
    bytes after = utf8_clip(rest, SHOWN_AFTER);
    char shown[SHOWN_BEFORE + SHOWN_AFTER + 4];
    size_t len = before.len + after.len;
    for (size_t i = 0; i < len; i++)
        shown[i] = (char)((uint8_t)before.ptr[i] < ' ' ? ' ' : before.ptr[i]);

    error_set(err, HUTCH_BAD_POLICY, "policy line %lu, column %zu: %.*s\n  %s%.*s%s\n  %*s^",
              (unsigned long)line.number, column, BYTES_ARG(utf8_clip(bytes_of(problem), PROBLEM_BYTES)),
              cut ? "..." : "", (int)len, shown, after.len < rest.len ? "..." : "",
              (int)utf8_count(before) + (cut ? 3 : 0), "");
    err->line = line.number;
    err->column = (uint32_t)column;
}

void policy_mistake(hutch_error *err, policy_line line, const char *at, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    policy_vmistake(err, line, at, format, args);
    va_end(args);
}

bytes scan_shown(bytes word)
{
    return utf8_clip(word, SHOWN_WORD);
}

bool scan_fail(scanner *s, const char *at, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    policy_vmistake(s->err, s->line, at, format, args);
    va_end(args);
    s->status = HUTCH_BAD_POLICY;
    return false;
}

bool scan_fail_memory(scanner *s)
{
    s->status = fail_memory(s->err);
    return false;
}

void *scan_alloc(scanner *s, size_t size)
{
    void *block = arena_alloc(s->arena, size);
    if (!block)
        scan_fail_memory(s);
    return block;
}

static bool is_space(char c)
{
    return c == ' ' || c == '\t';
}

bytes scan_rest(scanner *s)
{
    const char *end = s->line.text.ptr + s->line.text.len;
    while (s->at < end && is_space(*s->at))
        s->at++;
    return (bytes){ s->at, s->at < end && *s->at != '#' ? (size_t)(end - s->at) : 0 };
}

void scan_take(scanner *s, size_t len)
{
    s->taken = s->at += len;
}

bytes scan_since(const scanner *s, const char *start)
{
    return (bytes){ start, (size_t)(s->taken - start) };
}

/* `text` starts with a well-formed character of `len` bytes, which is not ASCII. */
static uint32_t code_point(bytes text, size_t len)
{
    uint32_t code = (uint8_t)text.ptr[0] & 0xFFU >> (len + 1);
    for (size_t i = 1; i < len; i++)
        code = code << 6 | ((uint8_t)text.ptr[i] & 0x3F);
    return code;
}

/* The blocks of Unicode that hold its spaces, quotes and operators. */
static bool is_punctuation(uint32_t code)
{
    return code < 0xC0 || (code >= 0x2000 && code < 0x2C00) || (code >= 0x3000 && code < 0x3005) ||
           (code >= 0x3008 && code < 0x3020) || (code >= 0xFEFF && code < 0xFF66);
}

/* The length of the first character of `text` if a name may have it, or 0. */
static size_t name_char_len(bytes text, bool first)
{
    char c = text.ptr[0];
    if ((uint8_t)c < 0x80)
        return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
               (!first && ((c >= '0' && c <= '9') || c == '-'));
    size_t len = utf8_char_len(text);
    return len && !is_punctuation(code_point(text, len)) ? len : 0;
}

bytes scan_name_in(bytes text)
{
    size_t end = 0;
    for (size_t len = 1; len && end < text.len; end += len)
        len = name_char_len(bytes_from(text, end), end == 0);
    return (bytes){ text.ptr, end };
}

bool scan_keyword(scanner *s, const char *word)
{
    return bytes_is(scan_name_in(scan_rest(s)), word) && scan_symbol(s, word);
}

bool scan_symbol(scanner *s, const char *symbol)
{
    if (!bytes_starts(scan_rest(s), bytes_of(symbol)))
        return false;
    scan_take(s, strlen(symbol));
    return true;
}

/* Stops before Unicode's punctuation too, so that a no-break space is reported as itself. */
static bytes word_in(bytes text)
{
    size_t end = 0;
    while (end < text.len && !is_space(text.ptr[end]) && text.ptr[end] != '#') {
        size_t len = (uint8_t)text.ptr[end] < 0x80 ? 1 : name_char_len(bytes_from(text, end), false);
        if (len == 0)
            break;
        end += len;
    }
    return (bytes){ text.ptr, end };
}

bytes scan_word(scanner *s)
{
    bytes word = word_in(scan_rest(s));
    scan_take(s, word.len);
    return word;
}

/* What people write from the habit of other languages, or a word processor writes for them. Longest first. */
static const char *slip_remedy(bytes text)
{
    static const char quotes[] = "write text in straight double quotes: \"...\"";
    static const char comment[] = "a comment starts with `#`";
    static const char *const slips[][2] = {
        { "===", "write `==`" },
        { "!==", "write `!=`" },
        { "&&", "write `and`" },
        { "||", "write `or`" },
        { "=>", "write `>=`" },
        { "=<", "write `<=`" },
        { "<>", "write `!=`" },
        { "=~", "write `matches` and a glob" },
        { "==", NULL },
        { "!=", NULL },
        { "//", comment },
        { "/*", comment },
        { "--", comment },
        { "=", "write `==`" },
        { "&", "write `and`" },
        { "|", "write `or`" },
        { "!", "write `not`" },
        { ";", "write one rule a line, with no `;`" },
        { "\\", "a rule cannot go on to the next line" },
        { "'", quotes },
        { "`", quotes },
        { "\u201C", quotes },
        { "\u201D", quotes },
        { "\u2018", quotes },
        { "\u2019", quotes },
        { "\u201E", quotes },
        { "\u00AB", quotes },
        { "\u2264", "write `<=`" },
        { "\u2265", "write `>=`" },
        { "\u2260", "write `!=`" },
        { "\u2212", "write a plain `-`" },
        { "\u2013", "write a plain `-`" },
        { "\u00A0", "it is a no-break space: write a plain one" },
    };
    static const char *const words[][2] = {
        { "when", "write `if`" },
        { "where", "write `if`" },
        { "unless", "write `if not (...)`" },
        { "is", "write `==`" },
        { "like", "write `matches` and a glob" },
        { "contains", "write `matches` and a glob, such as \"*text*\"" },
        { "startswith", "write `matches` and a glob, such as \"text*\"" },
        { "endswith", "write `matches` and a glob, such as \"*text\"" },
        { "permit", "write `allow`" },
        { "forbid", "write `deny`" },
        { "block", "write `deny`" },
    };
    for (size_t i = 0; i < COUNT(slips); i++)
        if (bytes_starts(text, bytes_of(slips[i][0])))
            return slips[i][1];
    for (size_t i = 0; i < COUNT(words); i++)
        if (bytes_is(scan_name_in(text), words[i][0]))
            return words[i][1];
    return NULL;
}

static bytes nearest_word(bytes wanted, const char *words)
{
    suggestion near = { .wanted = wanted };
    while (*words) {
        size_t len = strcspn(words, " ");
        suggest_offer(&near, (bytes){ words, len });
        words += len + (words[len] == ' ');
    }
    return near.best;
}

bool scan_fail_expecting(scanner *s, const char *expected, const char *words)
{
    bytes rest = scan_rest(s), name = scan_name_in(rest), word = name.len ? name : word_in(rest);
    if (rest.len == 0)
        return scan_fail(s, s->taken, "expected %s, but the line ends; a rule must be on one line", expected);
    char found[SHOWN_WORD + 16];
    if (word.len)
        snprintf(found, sizeof found, "`%.*s`", SHOWN_ARG(word));
    else
        snprintf(found, sizeof found, "U+%04lX", (unsigned long)code_point(rest, utf8_char_len(rest)));
    const char *remedy = slip_remedy(rest);
    bytes near = nearest_word(name, words);
    if (!remedy && near.len)
        return scan_fail(s, rest.ptr, "expected %s, not %s; did you mean `%.*s`?", expected, found, BYTES_ARG(near));
    return scan_fail(s, rest.ptr, "expected %s, not %s%s%s", expected, found, remedy ? "; " : "", remedy ? remedy : "");
}
