/* a{b,c} and {1..9}, on a word's text before anything else is expanded. */
#include "shell/expand.h"

enum { MOST_BRACE_WORDS = 10 * 1000 * 1000 };

static void check_word_count(uint64_t count)
{
    if (count > MOST_BRACE_WORDS)
        task_fail_run(
            "The script was stopped at the limit of 10 million words in a brace expansion. Use seq, or a for (( )) loop.");
}

/* The next comma or closing brace at this depth, or NULL. */
static const char *next_divider(const char *at)
{
    for (size_t nested = 0; *at; at = sh_skip_quoted(at)) {
        if (!nested && (*at == ',' || *at == '}'))
            return at;
        nested = nested + (*at == '{') - (*at == '}');
    }
    return NULL;
}

static int padded_width(const char *number)
{
    const char *digits = number + (*number == '-');
    return digits[0] == '0' && digits[1] ? (int)strlen(number) : 0;
}

static bool parse_end(const char *text, int64_t *out)
{
    return !strpbrk(text, " \t") && sh_parse_number(text, out);
}

static bool list_sequence(shell *sh, span inside, strings *out)
{
    pool *p = &sh->scratch;
    char *from = pool_copy(p, inside.ptr, inside.len), *to = strstr(from, "..");
    if (!to)
        return false;
    *to = 0;
    to += 2;
    char *by = strstr(to, "..");
    int64_t first = (unsigned char)*from, last = (unsigned char)*to, step = 1;
    if (by)
        *by = 0;
    bool letters = is_letter(*from) && !from[1] && is_letter(*to) && !to[1];
    if ((by && !parse_end(by + 2, &step)) || (!letters && (!parse_end(from, &first) || !parse_end(to, &last))))
        return false;
    uint64_t stride = step < 0 ? 0 - (uint64_t)step : step ? (uint64_t)step : 1;
    uint64_t steps = (first < last ? (uint64_t)last - (uint64_t)first : (uint64_t)first - (uint64_t)last) / stride;
    check_word_count(steps);
    size_t widest = strlen(from) > strlen(to) ? strlen(from) : strlen(to);
    int width = padded_width(from) || padded_width(to) ? (int)widest : 0;
    for (uint64_t i = 0; i <= steps; i++) {
        int64_t value = (int64_t)(first < last ? (uint64_t)first + i * stride : (uint64_t)first - i * stride);
        strings_add(p, out,
                    letters ? pool_format(p, "%s%c", is_letter((char)value) ? "" : "\\", (char)value)
                    : width ? pool_format(p, "%0*lld", width, (long long)value)
                            : pool_number(p, value));
    }
    return true;
}

/* Lists what the braces at `open` stand for, and returns the place after them. NULL if they are only text. */
static const char *list_alternatives(shell *sh, const char *open, strings *out)
{
    const char *first = next_divider(open + 1), *close = first;
    while (close && *close == ',')
        close = next_divider(close + 1);
    if (!close || close == first)
        return close && list_sequence(sh, (span){ open + 1, (size_t)(close - open - 1) }, out) ? close + 1 : NULL;
    for (const char *at = open, *end; at != close; at = end) {
        end = next_divider(at + 1);
        strings inner = sh_expand_braces(sh, pool_copy(&sh->scratch, at + 1, (size_t)(end - at - 1)));
        check_word_count((uint64_t)out->count + inner.count);
        for (size_t i = 0; i < inner.count; i++)
            strings_add(&sh->scratch, out, inner.items[i]);
    }
    return close + 1;
}

static strings combine(shell *sh, const strings *heads, span middle, const strings *tails)
{
    if (heads->count == 1 && !*heads->items[0] && !middle.len)
        return *tails;
    check_word_count((uint64_t)heads->count * tails->count);
    strings all = { 0 };
    for (size_t i = 0; i < heads->count; i++) {
        task_poll();
        for (size_t j = 0; j < tails->count; j++) {
            draft text = { .pool = &sh->scratch };
            draft_room(&text, strlen(heads->items[i]) + middle.len + strlen(tails->items[j]));
            draft_text(&text, heads->items[i]);
            draft_add(&text, middle.ptr, middle.len);
            draft_text(&text, tails->items[j]);
            strings_add(&sh->scratch, &all, draft_done(&text));
        }
    }
    return all;
}

strings sh_expand_braces(shell *sh, const char *raw)
{
    sh_check_stack();
    strings nothing = { 0 };
    strings_add(&sh->scratch, &nothing, "");
    strings words = nothing;
    for (const char *at = raw; *at;) {
        strings alternatives = { 0 };
        task_poll();
        const char *after = *at == '{' ? list_alternatives(sh, at, &alternatives) : NULL;
        if (after)
            words = combine(sh, &words, (span){ raw, (size_t)(at - raw) }, &alternatives);
        at = after ? (raw = after) : sh_skip_quoted(at);
    }
    return *raw ? combine(sh, &words, span_of(raw), &nothing) : words;
}
