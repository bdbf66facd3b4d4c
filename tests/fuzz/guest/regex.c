/* Sections: the flags, as letters; a pattern; a text. The needles and DFAs must agree with the backtracker alone. */
#include "targets.h"

#include "commands/lib/pattern.h"
#include "regex/engine.h"

static span pattern, text;
static unsigned flags;

static unsigned flags_named(bytes letters)
{
    static const char in_order_of_bits[] = "EFibmzwxgsa";
    unsigned named = 0;
    for (size_t i = 0; in_order_of_bits[i]; i++)
        named |= memchr(letters.ptr, in_order_of_bits[i], letters.len) ? 1U << i : 0;
    /* These are the only mixtures that commands make. */
    if (named & REGEX_GREP)
        return named & ~(REGEX_SED | REGEX_AWK);
    named &= ~(REGEX_WORDS | REGEX_WHOLE);
    return named & REGEX_AWK ? (named | REGEX_EXTENDED) & ~REGEX_SED : named;
}

static bool find_plainly(regex *re, span in, regex_group *match)
{
    for (size_t from = 0, len = 1; from <= in.len; from += len) {
        if (backtrack(re, in, from, REGEX_UNSET, match, 1))
            return true;
        if (from < in.len)
            regex_decode(re, in, from, &len);
    }
    return false;
}

static void check_finding(regex *re)
{
    regex_group plain, groups[4];
    bool found = find_plainly(re, text, &plain);
    HOLDS(regex_test(re, text) == found);
    HOLDS(regex_find(re, text, 0, groups, COUNT(groups)) == found);
    if (!found)
        return;
    HOLDS(groups[0].start == plain.start && groups[0].end == plain.end);
    for (size_t i = 1; i < COUNT(groups); i++)
        HOLDS(groups[i].start == REGEX_UNSET
                  ? groups[i].end == REGEX_UNSET
                  : plain.start <= groups[i].start && groups[i].start <= groups[i].end && groups[i].end <= plain.end);
}

static void check_lines(regex *re)
{
    regex_group line, unused;
    bool found = regex_find_line(re, text, 0, &line);
    for (size_t start = 0, end; start < text.len; start = end + 1) {
        end = scan_find(text, start, re->delimiter);
        if (find_plainly(re, (span){ text.ptr + start, end - start }, &unused)) {
            HOLDS(found && line.start == start && line.end == end);
            return;
        }
    }
    HOLDS(!found);
}

/* The same pattern, as the shell reads it. */
static void check_as_glob(void)
{
    unsigned how = (flags & REGEX_EXTENDED ? PATTERN_EXTGLOB : 0) | (flags & REGEX_BYTES ? PATTERN_BYTES : 0) |
                   (flags & REGEX_IGNORE_CASE ? PATTERN_FOLD_CASE : 0);
    HOLDS(pattern_match(pattern, text, how) == (pattern_match_start(pattern, text, how, true) == (ssize_t)text.len));
}

static int check(void)
{
    const char *error = NULL;
    regex *re = regex_new(pattern, flags, &error);
    HOLDS(re || error);
    if (re)
        (flags & REGEX_GREP ? check_lines : check_finding)(re);
    regex_free(re);
    check_as_glob();
    return 0;
}

void fuzz_regex(bytes input)
{
    flags = flags_named(next_section(&input));
    bytes first = next_section(&input), second = next_section(&input);
    pattern = (span){ first.ptr, first.len };
    text = (span){ second.ptr, second.len };
    run_as_task(check, false);
}
