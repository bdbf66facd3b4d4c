#include "core/base/buf.h"
#include "core/policy/glob.h"

#include "check.h"

typedef struct {
    const char *pattern, *text;
    bool matches;
} glob_case;

static void check_cases(const glob_case *cases, size_t count, glob_mode mode)
{
    for (const glob_case *c = cases; c < cases + count; c++) {
        bool ok = CHECK(!glob_problem(bytes_of(c->pattern)));
        if (!CHECK(glob_match(bytes_of(c->pattern), bytes_of(c->text), mode) == truth_of(c->matches)) || !ok)
            fprintf(stderr, "  %s on %s\n", c->pattern, c->text);
    }
}

static void test_text(void)
{
    static const glob_case cases[] = {
        { "", "", true },           { "", "a", false },         { "*", "", true },      { "a*", "a.b/c\nd", true },
        { "a", "ab", false },       { "b", "ab", false },       { "a", "A", false },    { "*ab", "aab", true },
        { "a*b*c", "abcbc", true }, { "a*b*c", "abcb", false }, { "?", "é", true },     { "??", "é", false },
        { "*?x", "éx", true },      { "é", "è", false },        { "[a-c]", "b", true }, { "[!a-c]", "b", false },
        { "[^a-c]", "é", true },    { "[]a]", "]", true },      { "[a-]", "-", true },  { "[à-ü]", "é", true },
        { "\\*", "*", true },       { "\\*", "a", false },      { "[[]", "[", true },   { "{id}", "{id}", true },
    };
    check_cases(cases, COUNT(cases), GLOB_TEXT);
    CHECK(glob_match(BYTES("a"), BYTES("a\0b"), GLOB_TEXT) == TRUTH_NO);
}

static void test_paths(void)
{
    static const glob_case cases[] = {
        { "/x/**", "/x", true },
        { "/x/**", "/x/a/b", true },
        { "/x/**", "/xy", false },
        { "/x/*", "/x/a", true },
        { "/x/*", "/x/a/b", false },
        { "/x/*", "/x", false },
        { "/**", "/", true },
        { "/*", "/", false },
        { "/", "/", true },
        { "/a?b", "/a/b", false },
        { "/**/*.csv", "/a.csv", true },
        { "/**/a/b", "/a/a/b", true },
        { "/**/a/**/b", "/a/c", false },
        { "/a/**/**/b", "/a/b", true },
        { "/a[!x]b", "/a/b", false },
    };
    check_cases(cases, COUNT(cases), GLOB_PATH);
}

static void test_problems(void)
{
    static const char *const bad[] = { "[a", "[", "[]", "[!", "[z-a]", "a\\", "*.{csv,json}", "[[:digit:]]" };
    for (size_t i = 0; i < COUNT(bad); i++)
        CHECK(glob_problem(bytes_of(bad[i])) != NULL);
    CHECK(glob_has_star_before(BYTES("a*b@c"), '@'));
    CHECK(!glob_has_star_before(BYTES("a@*"), '@'));
    CHECK(!glob_has_star_before(BYTES("*[@]1"), '@'));
    CHECK(glob_is_plain(BYTES("a.b_c")) && !glob_is_plain(BYTES("a.?")));
}

static void test_work_is_bounded(void)
{
    buf text = { 0 }, slow = { 0 };
    memset(buf_extend(&text, 100000), 'a', 100000);
    buf_add_char(&slow, '*');
    buf_add(&slow, (bytes){ text.ptr, 5000 });
    buf_add_char(&slow, 'b');
    CHECK(glob_match(BYTES("*a*a*a*a*a*a*a*a*a*a*a*a*b"), buf_bytes(&text), GLOB_TEXT) == TRUTH_NO);
    CHECK(glob_match(buf_bytes(&slow), buf_bytes(&text), GLOB_TEXT) == TRUTH_UNDECIDED);
    CHECK(glob_match(buf_bytes(&slow), buf_bytes(&text), GLOB_PATH) == TRUTH_UNDECIDED);
    buf_free(&text);
    buf_free(&slow);
}

static bool matches_naively(const char *pattern, const char *text)
{
    if (*pattern == '*')
        return matches_naively(pattern + 1, text) || (*text && matches_naively(pattern, text + 1));
    if (!*pattern || !*text)
        return *pattern == *text;
    return (*pattern == '?' || *pattern == *text) && matches_naively(pattern + 1, text + 1);
}

static void test_against_backtracking(void)
{
    uint64_t seed = 3;
    for (int i = 0; i < 20000; i++) {
        char pattern[8] = { 0 }, text[10] = { 0 };
        for (size_t n = check_random(&seed, sizeof pattern); n-- > 0;)
            pattern[n] = "ab*?"[check_random(&seed, 4)];
        for (size_t n = check_random(&seed, sizeof text); n-- > 0;)
            text[n] = "ab"[check_random(&seed, 2)];
        CHECK(glob_matches_name(bytes_of(pattern), bytes_of(text)) == matches_naively(pattern, text));
    }
}

int main(void)
{
    test_text();
    test_paths();
    test_problems();
    test_work_is_bounded();
    test_against_backtracking();
    return check_summary();
}
