/* Only the last star is ever tried again, so the work is at most the product of the two lengths. */
#include "core/policy/glob.h"

#include "core/base/utf8.h"

enum { FREE_STEPS = 1 << 20, STEPS_PER_BYTE = 32 };

/* at < text.len. A malformed byte is a character of its own. */
static bytes character_at(bytes text, size_t at)
{
    size_t len = (uint8_t)text.ptr[at] < 0x80 ? 1 : utf8_char_len(bytes_from(text, at));
    return (bytes){ text.ptr + at, len ? len : 1 };
}

/* Takes one character of the pattern, which may be escaped. */
static bytes take_plain(bytes pattern, size_t *at)
{
    if (pattern.ptr[*at] == '\\' && *at + 1 < pattern.len)
        ++*at;
    bytes character = character_at(pattern, *at);
    *at += character.len;
    return character;
}

/* Takes the set whose `[` is at *at. Undecided if it is unclosed, or has a range that runs backwards. */
static truth take_set(bytes pattern, size_t *at, bytes character)
{
    size_t p = *at + 1;
    bool inverted = p < pattern.len && (pattern.ptr[p] == '!' || pattern.ptr[p] == '^');
    bool found = false, backwards = false;
    p += inverted;
    for (size_t first = p; p < pattern.len && (pattern.ptr[p] != ']' || p == first);) {
        bytes low = take_plain(pattern, &p), high = low;
        if (p + 1 < pattern.len && pattern.ptr[p] == '-' && pattern.ptr[p + 1] != ']') {
            p++;
            high = take_plain(pattern, &p);
            backwards |= bytes_compare(low, high) > 0;
        }
        found |= bytes_compare(low, character) <= 0 && bytes_compare(character, high) <= 0;
    }
    *at = p < pattern.len ? p + 1 : p;
    return p == pattern.len || backwards ? TRUTH_UNDECIDED : truth_of(found != inverted);
}

/* Takes the part of the pattern at *at, and says whether it stands for `character`. */
static bool take_part(bytes pattern, size_t *at, bytes character)
{
    if (pattern.ptr[*at] == '[')
        return take_set(pattern, at, character) == TRUTH_YES;
    if (pattern.ptr[*at] == '?') {
        ++*at;
        return true;
    }
    bytes plain = take_plain(pattern, at);
    return plain.ptr[0] == character.ptr[0] && (character.len + plain.len == 2 || bytes_equal(plain, character));
}

/* Gives up, with a negative *steps, when they run out. */
static bool match_text(bytes pattern, bytes text, int64_t *steps)
{
    size_t p = 0, t = 0, after_star = 0, star_end = 0;
    while (t < text.len && *steps >= 0) {
        if (p < pattern.len && pattern.ptr[p] == '*') {
            after_star = ++p;
            star_end = t;
            if (p == pattern.len)
                return true;
            continue;
        }
        bytes character = character_at(text, t);
        size_t before = p;
        bool same = p < pattern.len && take_part(pattern, &p, character);
        *steps -= (int64_t)(p - before);
        if (same) {
            t += character.len;
        } else if (after_star) {
            t = star_end += character_at(text, star_end).len;
            p = after_star;
        } else {
            return false;
        }
    }
    while (p < pattern.len && pattern.ptr[p] == '*')
        p++;
    return t == text.len && p == pattern.len;
}

/* The segment that starts at `at`. The next starts a byte past its end, which is past path.len after the last. */
static bytes segment_at(bytes path, size_t at)
{
    bytes segment = bytes_from(path, at);
    const char *slash = segment.len ? memchr(segment.ptr, '/', segment.len) : NULL;
    return slash ? (bytes){ segment.ptr, (size_t)(slash - segment.ptr) } : segment;
}

static bool any_segments_at(bytes pattern, size_t at)
{
    return at <= pattern.len && bytes_equal(segment_at(pattern, at), BYTES("**"));
}

/* The same search as match_text(), with segments for characters. */
static bool match_path(bytes pattern, bytes path, int64_t *steps)
{
    size_t p = 0, t = 0, after_stars = 0, stars_end = 0;
    while (t <= path.len && *steps >= 0) {
        if (any_segments_at(pattern, p)) {
            after_stars = p += 3;
            stars_end = t;
            continue;
        }
        bytes name = segment_at(path, t), wanted = p <= pattern.len ? segment_at(pattern, p) : BYTES("");
        *steps -= (int64_t)(name.len + wanted.len + 1);
        if (p <= pattern.len && match_text(wanted, name, steps)) {
            p += wanted.len + 1;
            t += name.len + 1;
        } else if (after_stars) {
            t = stars_end += segment_at(path, stars_end).len + 1;
            p = after_stars;
        } else {
            return false;
        }
    }
    while (any_segments_at(pattern, p))
        p += 3;
    return t > path.len && p > pattern.len;
}

/* The root is one empty segment, not two. */
static bytes without_lone_slash(bytes path)
{
    return bytes_equal(path, BYTES("/")) ? BYTES("") : path;
}

truth glob_match(bytes pattern, bytes text, glob_mode mode)
{
    int64_t steps = FREE_STEPS + STEPS_PER_BYTE * (int64_t)text.len;
    bool matched = mode == GLOB_PATH ? match_path(without_lone_slash(pattern), without_lone_slash(text), &steps)
                                     : match_text(pattern, text, &steps);
    return steps < 0 ? TRUTH_UNDECIDED : truth_of(matched);
}

bool glob_matches_name(bytes pattern, bytes name)
{
    int64_t steps = INT64_MAX;
    return match_text(pattern, name, &steps);
}

bytes glob_plain_start(bytes pattern)
{
    for (size_t at = 0; at < pattern.len; at++) {
        char c = pattern.ptr[at];
        if (c == '*' || c == '?' || c == '[' || c == '\\')
            return (bytes){ pattern.ptr, at };
    }
    return pattern;
}

bool glob_is_plain(bytes pattern)
{
    return glob_plain_start(pattern).len == pattern.len;
}

bytes glob_plain_folder(bytes pattern)
{
    size_t end = 0;
    for (size_t at = 0; at < pattern.len; at++) {
        if (!glob_is_plain((bytes){ pattern.ptr + at, 1 }))
            return (bytes){ pattern.ptr, end ? end : 1 };
        end = pattern.ptr[at] == '/' ? at : end;
    }
    return pattern;
}

/* The place of the first `c` from `at` on that is neither escaped nor in a set, or the pattern's length. */
static size_t find_bare(bytes pattern, size_t at, char c)
{
    while (at < pattern.len && pattern.ptr[at] != c)
        take_part(pattern, &at, BYTES(" "));
    return at;
}

bool glob_has_star_before(bytes pattern, char c)
{
    return find_bare(pattern, find_bare(pattern, 0, '*'), c) < pattern.len;
}

const char *glob_problem(bytes pattern)
{
    for (size_t at = 0; at < pattern.len;) {
        if (pattern.ptr[at] == '\\' && at + 1 == pattern.len)
            return "this glob ends in a backslash, which escapes nothing; write two for a plain one";
        if (pattern.ptr[at] != '[')
            take_plain(pattern, &at);
        else if (bytes_starts(bytes_from(pattern, at), BYTES("[[:")))
            return "a glob has no named classes; list the characters, as in `[0-9]`";
        else if (take_set(pattern, &at, BYTES(" ")) == TRUTH_UNDECIDED)
            return "a `[` in this glob has no `]`, or its range runs backwards; write `[[]` for a plain `[`";
    }
    if (find_bare(pattern, find_bare(pattern, find_bare(pattern, 0, '{'), ','), '}') < pattern.len)
        return "a glob has no `{a,b}`; write each choice by itself, or `[{]` for a plain `{`";
    return NULL;
}
