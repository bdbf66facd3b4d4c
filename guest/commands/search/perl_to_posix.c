/* Whether a line holds a match does not depend on which match is preferred, so most Perl patterns have a POSIX twin
 * that a DFA can run. Oniguruma has already found the pattern well formed. Where there are no alternatives, and only
 * single characters repeat, greedily, Perl's match is also the longest, so the twin finds the matches too. */
#include "commands/lib/utf8.h"
#include "commands/search/matcher.h"

typedef struct {
    const char *at, *end;
    unsigned flags;
    str *out;
    fidelity finds;
} translator;

static void finds_at_most(translator *t, fidelity most)
{
    t->finds = t->finds < most ? t->finds : most;
}

static bool takes(translator *t, const char *word)
{
    size_t len = strlen(word);
    bool seen = len <= (size_t)(t->end - t->at) && memcmp(t->at, word, len) == 0;
    t->at += seen ? len : 0;
    return seen;
}

static char peek(const translator *t)
{
    return t->at < t->end ? *t->at : '\0';
}

/* What \d, \w or \s, in either case, lists between brackets. NULL for another letter. */
static const char *class_items(const translator *t, char letter)
{
    bool unicode = t->flags & PERL_UNICODE;
    switch (letter) {
    case 'd':
    case 'D':
        return "0-9";
    case 'w':
    case 'W':
        return unicode ? "[:alnum:]_" : "A-Za-z0-9_";
    case 's':
    case 'S':
        return unicode ? "[:space:]\xC2\x85\xC2\xA0\xE2\x80\x87\xE2\x80\xAF" : " \t\v\f\r";
    default:
        return NULL;
    }
}

/* The ASCII character that a backslash and `letter` stand for, or 0. */
static char escaped_char(char letter)
{
    if (letter == 't' || letter == 'r')
        return letter == 't' ? '\t' : '\r';
    return letter > 0 && letter != '\n' && !char_is((uint32_t)letter, CLASS_ALNUM) ? letter : '\0';
}

static bool translate_brackets(translator *t)
{
    str_add_text(t->out, takes(t, "^") ? "[^" : "[");
    for (const char *first = t->at; t->at < t->end;) {
        char c = *t->at++;
        if (c == '[' || (c == '&' && peek(t) == '&'))
            return false;
        if (c != '\\') {
            str_add_char(t->out, c);
            if (c == ']' && t->at - 1 > first)
                return true;
            continue;
        }
        c = peek(t);
        t->at++;
        if (class_items(t, c) && c >= 'a' && (peek(t) != '-' || (t->end - t->at > 1 && t->at[1] == ']')))
            str_add_text(t->out, class_items(t, c));
        else if (escaped_char(c))
            str_printf(t->out, "[.%c.]", escaped_char(c));
        else
            return false;
    }
    return false;
}

static bool translate_escape(translator *t)
{
    char c = peek(t);
    t->at++;
    if (class_items(t, c)) {
        str_printf(t->out, "[%s%s]", c < 'a' ? "^" : "", class_items(t, c));
    } else if (c == 'b' || c == 'B') {
        /* Our \b knows all scripts, so it cannot stand in for one that knows only ASCII. */
        finds_at_most(t, t->flags & PERL_UNICODE ? FINDS_MATCHES : FINDS_CANDIDATES);
        str_add_text(t->out, !(t->flags & PERL_UNICODE) ? "()" : c == 'b' ? "\\b" : "\\B");
    } else if (escaped_char(c) && c != '<' && c != '>') {
        str_printf(t->out, strchr("\\^$.|?*+()[{", c) ? "\\%c" : "%c", escaped_char(c));
    } else {
        finds_at_most(t, FINDS_LINES);
        return c == 'K';
    }
    return true;
}

static bool translate_sequence(translator *t, int depth);

static bool translate_group(translator *t, int depth)
{
    bool looks_around = takes(t, "?=") || takes(t, "?!") || takes(t, "?<=") || takes(t, "?<!");
    if (!looks_around && (takes(t, "?P<") || takes(t, "?<"))) {
        while (t->at < t->end && !takes(t, ">"))
            t->at++;
    } else if (!looks_around && !takes(t, "?:") && (peek(t) == '?' || peek(t) == '*')) {
        return false;
    }
    str_add_char(t->out, '(');
    size_t start = t->out->len;
    if (depth > 50 || !translate_sequence(t, depth + 1) || !takes(t, ")"))
        return false;
    if (looks_around) {
        t->out->len = start;
        t->finds = FINDS_CANDIDATES;
    }
    if (peek(t) && strchr("*+?{", peek(t)))
        finds_at_most(t, FINDS_LINES);
    str_add_char(t->out, ')');
    return true;
}

static bool translate_repeat(translator *t, char c)
{
    str_add_char(t->out, c);
    if (c == '{') {
        const char *start = t->at;
        while ((peek(t) >= '0' && peek(t) <= '9') || (peek(t) == ',' && t->at > start))
            t->at++;
        if (t->at == start || !takes(t, "}"))
            return false;
        str_add(t->out, start, (size_t)(t->at - start));
    }
    if (takes(t, "?"))
        finds_at_most(t, FINDS_LINES);
    return !peek(t) || !strchr("*+?{", peek(t));
}

static bool translate_sequence(translator *t, int depth)
{
    for (bool ok = true; t->at < t->end && *t->at != ')';) {
        char c = *t->at++;
        if (c == '|')
            finds_at_most(t, FINDS_LINES);
        if (c == '\\')
            ok = translate_escape(t);
        else if (c == '[')
            ok = translate_brackets(t);
        else if (c == '(')
            ok = translate_group(t, depth);
        else if (c == '*' || c == '+' || c == '?' || c == '{')
            ok = translate_repeat(t, c);
        else
            str_add_char(t->out, c);
        if (!ok)
            return false;
    }
    return true;
}

bool perl_to_posix(span pattern, unsigned *flags, str *out, fidelity *finds)
{
    translator t = { pattern.ptr, pattern.ptr + pattern.len, *flags, out, *finds };
    if (!memchr(pattern.ptr, '\n', pattern.len) && takes(&t, "(?i)"))
        *flags |= REGEX_IGNORE_CASE;
    bool done = translate_sequence(&t, 0) && t.at == t.end;
    *finds = t.finds;
    return done;
}
