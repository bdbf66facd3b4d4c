/* Characters and sets of them, as one regex sees them. */
#include "regex/engine.h"

uint32_t class_named(span name)
{
    int kind = char_class_named(name);
    return kind < 0 || kind > CLASS_XDIGIT ? 0 : 1U << kind;
}

uint32_t regex_decode(const regex *re, span text, size_t at, size_t *len)
{
    uint32_t c = (uint8_t)text.ptr[at];
    *len = c < re->narrow_limit ? 1 : utf8_decode_wide(text.ptr + at, text.len - at, &c);
    return c < BAD_CHAR ? c : BAD_CHAR;
}

uint32_t regex_decode_before(const regex *re, span text, size_t at, size_t *len)
{
    size_t start = at - 1;
    while (re->narrow_limit == 0x80 && start && at - start < 4 && (text.ptr[start] & 0xC0) == 0x80)
        start--;
    uint32_t c = regex_decode(re, (span){ text.ptr, at }, start, len);
    if (start + *len == at)
        return c;
    *len = 1;
    return BAD_CHAR;
}

/* As in the C locale, a byte above ASCII has no class and no case. */
static bool is_letter_like(const regex *re, uint32_t c)
{
    return c < 0x80 || (re->narrow_limit == 0x80 && c < BAD_CHAR);
}

uint32_t regex_fold(const regex *re, uint32_t c)
{
    if (!(re->flags & REGEX_IGNORE_CASE) || !is_letter_like(re, c))
        return c;
    if (c < 0x80)
        return c - 'A' < 26 ? c | ' ' : c;
    uint32_t folded = char_lower(char_upper(c));
    return folded < 0x80 ? c : folded;
}

side regex_side(const regex *re, uint32_t c)
{
    if (c == (uint8_t)re->delimiter)
        return SIDE_LINE;
    return re->has_word_assertions && is_letter_like(re, c) && char_is(c, CLASS_WORD) ? SIDE_WORD : SIDE_OTHER;
}

side regex_side_before(const regex *re, span text, size_t at)
{
    size_t len;
    return at ? regex_side(re, regex_decode_before(re, text, at, &len)) : SIDE_EDGE;
}

side regex_side_after(const regex *re, span text, size_t at)
{
    size_t len;
    return at < text.len ? regex_side(re, regex_decode(re, text, at, &len)) : SIDE_EDGE;
}

static bool lists(const regex *re, const char_set *set, uint32_t c)
{
    for (uint32_t i = set->first_range; i < set->first_range + set->range_count; i++)
        if (c >= re->ranges[i].first && c <= re->ranges[i].last)
            return true;
    for (uint32_t classes = is_letter_like(re, c) ? set->classes : 0; classes; classes &= classes - 1)
        if (char_is(c, (char_class)__builtin_ctz(classes)))
            return true;
    return false;
}

static bool decide(const regex *re, const char_set *set, uint32_t c)
{
    bool listed = lists(re, set, c);
    if (!listed && re->flags & REGEX_IGNORE_CASE && is_letter_like(re, c))
        listed = lists(re, set, regex_fold(re, c)) || lists(re, set, char_upper(c));
    return listed != set->negated;
}

bool set_has(const regex *re, const char_set *set, uint32_t c)
{
    return c < re->narrow_limit ? set->has[c] : c != BAD_CHAR && decide(re, set, c);
}

void set_add_range(regex *re, uint32_t first, uint32_t last)
{
    re->ranges = regex_grow(re->ranges, &re->range_capacity, re->range_count + 1, sizeof *re->ranges);
    re->ranges[re->range_count++] = (char_range){ first, last };
}

uint32_t set_finish(regex *re, size_t first_range, uint32_t classes, bool negated, bool without_delimiter)
{
    enum { RECENT = 32 };
    char_set set = { .classes = classes, .negated = negated };
    set.first_range = (uint32_t)first_range;
    set.range_count = (uint32_t)(re->range_count - first_range);
    for (uint32_t c = 0; c < re->narrow_limit; c++)
        set.has[c] = decide(re, &set, c);
    set.has[(uint8_t)re->delimiter] &= !without_delimiter;

    /* With only narrow ranges the table says it all, and then an equal set made earlier will do. */
    bool narrow = true;
    for (size_t i = first_range; i < re->range_count; i++)
        narrow &= re->ranges[i].last < re->narrow_limit;
    if (narrow) {
        re->range_count = first_range;
        set.first_range = set.range_count = 0;
    }
    for (size_t i = re->set_count > RECENT ? re->set_count - RECENT : 0; i < re->set_count; i++)
        if (memcmp(&re->sets[i], &set, sizeof set) == 0)
            return (uint32_t)i;
    re->sets = regex_grow(re->sets, &re->set_capacity, re->set_count + 1, sizeof set);
    re->sets[re->set_count] = set;
    return (uint32_t)re->set_count++;
}
