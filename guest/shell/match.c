/* What ${x#p}, ${x/p/r} and ${x^p} do to one string. */
#include "commands/lib/pattern.h"
#include "commands/lib/utf8.h"
#include "shell/expand.h"

typedef struct {
    span pattern;
    span literal; /* the only text that it matches; no pointer if there are others */
    unsigned flags;
} matcher;

unsigned sh_pattern_flags(const shell *sh, bool may_fold_case)
{
    return (sh->kept.shopt[SHOPT_EXTGLOB] ? PATTERN_EXTGLOB : 0) |
           (may_fold_case && sh->kept.shopt[SHOPT_NOCASEMATCH] ? PATTERN_FOLD_CASE : 0);
}

unsigned sh_text_flags(shell *sh, const char *text, bool may_fold_case)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return sh_pattern_flags(sh, may_fold_case) | (*text && sh_counts_bytes(sh) ? PATTERN_BYTES : 0);
}

char *sh_unescape(shell *sh, span pattern)
{
    char *text = pool_take(&sh->scratch, pattern.len + 1), *end = text;
    for (size_t i = 0; i < pattern.len; i++) {
        i += pattern.ptr[i] == '\\' && i + 1 < pattern.len;
        *end++ = pattern.ptr[i];
    }
    *end = 0;
    return text;
}

static matcher matcher_for(shell *sh, const char *text, const char *pattern, bool may_fold_case)
{
    matcher m = { .pattern = span_of(pattern), .flags = sh_text_flags(sh, text, may_fold_case) };
    if (!(m.flags & PATTERN_FOLD_CASE) && !pattern_has_magic(m.pattern, m.flags))
        m.literal = span_of(sh_unescape(sh, m.pattern));
    return m;
}

/* The length of the matching start, or -1. */
static ssize_t match_start(const matcher *m, span text, bool longest)
{
    if (!m->literal.ptr)
        return pattern_match_start(m->pattern, text, m->flags, longest);
    return text.len >= m->literal.len && !memcmp(text.ptr, m->literal.ptr, m->literal.len) ? (ssize_t)m->literal.len
                                                                                           : -1;
}

/* The offset of the matching end, or -1. */
static ssize_t match_end(const matcher *m, span text, bool longest)
{
    if (m->literal.ptr) {
        size_t at = text.len - m->literal.len;
        return text.len >= m->literal.len && !memcmp(text.ptr + at, m->literal.ptr, m->literal.len) ? (ssize_t)at : -1;
    }
    for (size_t step = 0; step <= text.len; step++) {
        size_t at = longest ? step : text.len - step;
        task_poll();
        if ((at == 0 || (m->flags & PATTERN_BYTES) || (text.ptr[at] & 0xc0) != 0x80) &&
            pattern_match(m->pattern, (span){ text.ptr + at, text.len - at }, m->flags))
            return (ssize_t)at;
    }
    return -1;
}

/* The offset of the first or last `literal` in the text, or -1. */
static ssize_t find_literal(span text, span literal, bool last)
{
    for (size_t step = 0; step + literal.len <= text.len; step++) {
        size_t at = last ? text.len - literal.len - step : step;
        if (text.ptr[at] == *literal.ptr && !memcmp(text.ptr + at, literal.ptr, literal.len))
            return (ssize_t)at;
    }
    return -1;
}

/* ${x#*text} and ${x%text*}, which are most of all trims. NULL for any other. */
static const char *trim_at_literal(shell *sh, const char *text, span pattern, char op, bool longest)
{
    if (pattern.len < 2 || pattern.ptr[op == '#' ? 0 : pattern.len - 1] != '*')
        return NULL;
    span literal = { pattern.ptr + (op == '#'), pattern.len - 1 };
    for (size_t i = 0; i < literal.len; i++)
        if (one_of(literal.ptr[i], "*?[(\\"))
            return NULL;
    ssize_t at = find_literal(span_of(text), literal, longest == (op == '#'));
    return at < 0 ? text : op == '#' ? text + at + literal.len : pool_copy(&sh->scratch, text, (size_t)at);
}

const char *sh_trim(shell *sh, const char *text, const char *pattern, char op, bool longest)
{
    const char *trimmed = trim_at_literal(sh, text, span_of(pattern), op, longest);
    if (trimmed)
        return trimmed;
    matcher m = matcher_for(sh, text, pattern, false);
    ssize_t at = op == '#' ? match_start(&m, span_of(text), longest) : match_end(&m, span_of(text), longest);
    return at < 0 ? text : op == '#' ? text + at : pool_copy(&sh->scratch, text, (size_t)at);
}

static void add_replacement(shell *sh, draft *out, const char *replacement, span matched)
{
    bool expands = sh->kept.shopt[SHOPT_PATSUB_REPLACEMENT];
    for (const char *at = replacement; *at; at++) {
        if (expands && *at == '&')
            draft_add(out, matched.ptr, matched.len);
        else
            draft_char(out, expands && *at == '\\' && one_of(at[1], "\\&") ? *++at : *at);
    }
}

const char *sh_replace(shell *sh, const char *text, const char *pattern, const char *replacement, char detail)
{
    /* An anchor that came out of a variable counts too. */
    if (!detail && one_of(*pattern, "#%"))
        detail = *pattern++;
    if (!*pattern && !one_of(detail, "#%"))
        return text;
    matcher m = matcher_for(sh, text, pattern, true);
    draft out = { .pool = &sh->scratch };
    span rest = span_of(text);
    if (detail == '%') {
        ssize_t at = match_end(&m, rest, true);
        if (at < 0)
            return text;
        draft_add(&out, text, (size_t)at);
        add_replacement(sh, &out, replacement, span_of(text + at));
        return draft_done(&out);
    }
    for (bool more = true; more;) {
        if (m.literal.len && detail != '#') {
            size_t skipped = (size_t)(scan_to(rest.ptr, rest.ptr + rest.len, *m.literal.ptr) - rest.ptr);
            draft_add(&out, rest.ptr, skipped);
            rest = (span){ rest.ptr + skipped, rest.len - skipped };
        }
        ssize_t len = match_start(&m, rest, true);
        if (len >= 0)
            add_replacement(sh, &out, replacement, (span){ rest.ptr, (size_t)len });
        more = len < 0 ? detail != '#' : detail == '/';
        size_t step = len > 0 ? (size_t)len : more && rest.len ? sh_char_length(sh, rest) : 0;
        if (len <= 0)
            draft_add(&out, rest.ptr, step);
        rest = (span){ rest.ptr + step, rest.len - step };
        more &= rest.len > 0;
    }
    draft_add(&out, rest.ptr, rest.len);
    return draft_done(&out);
}

const char *sh_change_case(shell *sh, const char *text, char op, bool all, const char *pattern)
{
    draft out = { .pool = &sh->scratch };
    for (size_t len, left = strlen(text); left && (all || !out.len); text += len, left -= len) {
        uint32_t c;
        len = utf8_decode(text, sh_char_length(sh, (span){ text, left }), &c);
        if (!pattern || pattern_match(span_of(pattern), (span){ text, len }, sh_pattern_flags(sh, false)))
            c = op == ',' || (op == '~' && char_lower(c) != c) ? char_lower(c) : char_upper(c);
        out.len += utf8_encode(c, draft_room(&out, 4));
    }
    draft_text(&out, text);
    return draft_done(&out);
}
