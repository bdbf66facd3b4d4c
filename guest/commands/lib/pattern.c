#include "commands/lib/pattern.h"

#include "commands/lib/utf8.h"

enum { MOST_NESTED_GROUPS = 64 };

typedef struct {
    span text;
    unsigned flags;
    int depth;
} matcher;

static size_t decode(const char *text, size_t len, unsigned flags, uint32_t *c)
{
    return utf8_decode(text, flags & PATTERN_BYTES ? 1 : len, c);
}

static const char *take_char(const char *p, const char *end, unsigned flags, uint32_t *c)
{
    if (*p == '\\' && p + 1 < end && !(flags & PATTERN_NO_ESCAPE))
        p++;
    return p + decode(p, (size_t)(end - p), flags, c);
}

/* If `p` is at [:name:], [.name.] or [=name=], with `mark` inside the brackets, returns what follows it. */
static const char *take_name(const char *p, const char *end, char mark, span *name)
{
    if (end - p < 4 || p[0] != '[' || p[1] != mark)
        return NULL;
    for (const char *close = p + 2; close + 1 < end; close++) {
        if (close[0] == mark && close[1] == ']') {
            *name = (span){ p + 2, (size_t)(close - p - 2) };
            return close + 2;
        }
    }
    return NULL;
}

static const char *take_member(const char *p, const char *end, unsigned flags, uint32_t *c)
{
    span name;
    const char *after = take_name(p, end, '.', &name);
    if (!after)
        after = take_name(p, end, '=', &name);
    if (!after)
        return take_char(p, end, flags, c);
    if (!name.len || utf8_decode(name.ptr, name.len, c) != name.len)
        *c = UINT32_MAX;
    return after;
}

/* `p` is at a "[". Returns what follows the matching "]", or NULL if there is none. */
static const char *match_bracket(const char *p, const char *end, unsigned flags, uint32_t c, bool *matched)
{
    bool negated = ++p < end && (*p == '!' || *p == '^'), found = false;
    bool fold = flags & PATTERN_FOLD_CASE;
    p += negated;
    for (const char *first = p; p < end && (*p != ']' || p == first);) {
        span name;
        const char *after = take_name(p, end, ':', &name);
        if (after) {
            int kind = char_class_named(name);
            found |= kind >= 0 && char_is(c, (char_class)kind);
            p = after;
            continue;
        }
        uint32_t low, high;
        p = take_member(p, end, flags, &low);
        high = low;
        if (end - p > 1 && *p == '-' && p[1] != ']')
            p = take_member(p + 1, end, flags, &high);
        if (fold)
            found |= char_lower(c) >= char_lower(low) && char_lower(c) <= char_lower(high);
        else
            found |= c >= low && c <= high;
    }
    *matched = found != negated;
    return p < end ? p + 1 : NULL;
}

static bool at_hidden_dot(const matcher *m, size_t at)
{
    return m->flags & PATTERN_PERIOD && at < m->text.len && m->text.ptr[at] == '.' &&
           (at == 0 || (m->flags & PATTERN_PATHNAME && m->text.ptr[at - 1] == '/'));
}

/* The length of the character at `at` if a wildcard may match it, or 0. */
static size_t wild_step(const matcher *m, size_t at)
{
    if (at == m->text.len || at_hidden_dot(m, at) || (m->flags & PATTERN_PATHNAME && m->text.ptr[at] == '/'))
        return 0;
    uint32_t c;
    return decode(m->text.ptr + at, m->text.len - at, m->flags, &c);
}

/* Matches the one-character item at *p, and moves *p past it. Returns the bytes of text matched, or 0. */
static size_t match_one(const matcher *m, const char **p, const char *end, size_t at)
{
    uint32_t c = 0, wanted;
    size_t size = at < m->text.len ? decode(m->text.ptr + at, m->text.len - at, m->flags, &c) : 0;
    bool matched = true;
    const char *after = **p == '?' ? *p + 1 : **p == '[' ? match_bracket(*p, end, m->flags, c, &matched) : NULL;
    if (after) {
        *p = after;
        return matched ? wild_step(m, at) : 0;
    }
    *p = take_char(*p, end, m->flags, &wanted);
    return c == wanted || (m->flags & PATTERN_FOLD_CASE && char_lower(c) == char_lower(wanted)) ? size : 0;
}

static bool may_end(const matcher *m, size_t at)
{
    return at == m->text.len || (m->flags & PATTERN_LEADING_DIR && m->text.ptr[at] == '/');
}

/* Without groups, only the last star ever needs to take more. */
static bool match_plain(const matcher *m, const char *p, const char *end)
{
    const char *after_star = NULL;
    size_t at = 0, star_end = 0;
    for (;;) {
        size_t size;
        if (p == end) {
            if (may_end(m, at))
                return true;
        } else if (*p == '*') {
            if (at_hidden_dot(m, at))
                return false;
            after_star = ++p;
            star_end = at;
            continue;
        } else if ((size = match_one(m, &p, end, at))) {
            at += size;
            continue;
        }
        if (!after_star || !(size = wild_step(m, star_end)))
            return false;
        at = star_end += size;
        p = after_star;
    }
}

/* Places in the text, in order. Following all of them at once keeps groups from taking exponential time. */
typedef struct {
    size_t *at;
    size_t count, capacity;
} places;

static size_t places_rank(const places *set, size_t at)
{
    size_t low = 0, high = set->count;
    if (high && set->at[high - 1] < at)
        return high;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->at[middle] < at)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool places_has(const places *set, size_t at)
{
    size_t rank = places_rank(set, at);
    return rank < set->count && set->at[rank] == at;
}

static void places_add(places *set, size_t at)
{
    size_t rank = places_rank(set, at);
    if (rank < set->count && set->at[rank] == at)
        return;
    if (set->count == set->capacity)
        set->at = task_resize_array(set->at, set->capacity = set->capacity * 2 + 8, sizeof *set->at);
    memmove(set->at + rank + 1, set->at + rank, (set->count++ - rank) * sizeof *set->at);
    set->at[rank] = at;
}

/* The "|" or ")" that ends the alternative at `p`, or NULL. */
static const char *alternative_end(const char *p, const char *end, unsigned flags)
{
    for (size_t depth = 0; p < end;) {
        bool ignored;
        uint32_t c;
        if (depth == 0 && (*p == '|' || *p == ')'))
            return p;
        depth += (size_t)((*p == '(') - (*p == ')'));
        const char *after = *p == '[' ? match_bracket(p, end, flags, 0, &ignored) : NULL;
        p = after ? after : take_char(p, end, flags, &c);
    }
    return NULL;
}

/* If a group starts at `p`, returns what follows it. */
static const char *group_end(const char *p, const char *end, unsigned flags)
{
    if (!(flags & PATTERN_EXTGLOB) || end - p < 3 || p[1] != '(' || !*p || !strchr("?*+@!", *p))
        return NULL;
    for (p++; p && *p != ')';)
        p = alternative_end(p + 1, end, flags);
    return p ? p + 1 : NULL;
}

static places match_from(matcher *m, const char *p, const char *end, size_t start);

static void add_alternatives(matcher *m, const char *group, const char *end, size_t start, places *out)
{
    for (const char *p = group + 2; p < end;) {
        const char *stop = alternative_end(p, end, m->flags);
        places found = match_from(m, p, stop, start);
        for (size_t i = 0; i < found.count; i++)
            places_add(out, found.at[i]);
        task_free(found.at);
        p = stop + 1;
    }
}

/* Adds each place that a star reaches from `at`, apart from those in `except`. */
static void add_star(const matcher *m, size_t at, const places *except, places *out)
{
    for (size_t size = !at_hidden_dot(m, at); size; at += size) {
        if (!places_has(except, at))
            places_add(out, at);
        size = wild_step(m, at);
    }
}

static void match_group(matcher *m, const char *group, const char *end, const places *from, places *out)
{
    for (size_t i = 0; i < from->count; i++) {
        size_t at = from->at[i];
        if (*group == '!') {
            places found = { 0 };
            add_alternatives(m, group, end, at, &found);
            add_star(m, at, &found, out);
            task_free(found.at);
            continue;
        }
        if (*group == '?' || *group == '*')
            places_add(out, at);
        if (*group != '*')
            add_alternatives(m, group, end, at, out);
    }
    /* What one more round adds lies further on, so this loop comes to it. */
    for (size_t i = 0; (*group == '*' || *group == '+') && i < out->count; i++)
        add_alternatives(m, group, end, out->at[i], out);
}

/* Matches the item at `p` from each place, and returns the next item. */
static const char *match_item(matcher *m, const char *p, const char *end, const places *from, places *out)
{
    const char *after = group_end(p, end, m->flags);
    if (after) {
        match_group(m, p, after, from, out);
        return after;
    }
    for (size_t i = 0; i < from->count; i++) {
        size_t at = from->at[i], size;
        after = p;
        if (*p == '*') {
            after++;
            if (!places_has(out, at))
                add_star(m, at, &(places){ 0 }, out);
        } else if ((size = match_one(m, &after, end, at))) {
            places_add(out, at + size);
        }
    }
    return after;
}

static places match_from(matcher *m, const char *p, const char *end, size_t start)
{
    if (++m->depth > MOST_NESTED_GROUPS || task_stack_low())
        task_fail_run("a pattern nests its groups too deeply; use fewer levels");
    task_poll();
    places now = { 0 }, next = { 0 };
    places_add(&now, start);
    while (p < end && now.count) {
        p = match_item(m, p, end, &now, &next);
        places used = now;
        now = next;
        next = (places){ used.at, 0, used.capacity };
    }
    task_free(next.at);
    m->depth--;
    return now;
}

bool pattern_match(span pattern, span text, unsigned flags)
{
    matcher m = { text, flags, 0 };
    if (pattern.len == 0)
        return may_end(&m, 0);
    if (!(flags & PATTERN_EXTGLOB) || !memchr(pattern.ptr, '(', pattern.len))
        return match_plain(&m, pattern.ptr, pattern.ptr + pattern.len);
    places found = match_from(&m, pattern.ptr, pattern.ptr + pattern.len, 0);
    bool matched = false;
    for (size_t i = 0; i < found.count; i++)
        matched |= may_end(&m, found.at[i]);
    task_free(found.at);
    return matched;
}

ssize_t pattern_match_start(span pattern, span text, unsigned flags, bool longest)
{
    matcher m = { text, flags, 0 };
    const char *p = pattern.ptr, *end = p + pattern.len;
    /* Up to a star or a group there is only one way to match. */
    size_t at = 0;
    for (size_t size; p < end && *p != '*' && !group_end(p, end, flags); at += size)
        if (!(size = match_one(&m, &p, end, at)))
            return -1;
    if (p == end)
        return (ssize_t)at;
    places found = match_from(&m, p, end, at);
    ssize_t len = found.count ? (ssize_t)found.at[longest ? found.count - 1 : 0] : -1;
    task_free(found.at);
    return len;
}

bool pattern_has_magic(span pattern, unsigned flags)
{
    for (size_t at = 0; at < pattern.len;) {
        const char *p = pattern.ptr + at, *end = pattern.ptr + pattern.len;
        bool ignored;
        uint32_t c;
        if (*p == '*' || *p == '?' || group_end(p, end, flags) ||
            (*p == '[' && match_bracket(p, end, flags, 0, &ignored)))
            return true;
        at = (size_t)(take_char(p, end, flags, &c) - pattern.ptr);
    }
    return false;
}
