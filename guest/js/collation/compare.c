#include "js/collation/collation.h"

enum {
    RANK_SHIFT = 28, /* a primary's top bits say where its script goes */
    PRIMARY_STEP = 4096,
    FIRST_MARK = 0x300,
    MOST_MARKS_SKIPPED = 4,
    INLINE_ELEMENTS = 64,
};

typedef struct {
    collation_element *ptr;
    size_t len, capacity;
    bool after_ignored;
    collation_element first[INLINE_ELEMENTS];
} element_list;

static void append_element(element_list *list, collation_element e)
{
    if (list->len == list->capacity) {
        bool is_inline = list->ptr == list->first;
        list->ptr = task_resize_array(is_inline ? NULL : list->ptr, list->capacity *= 2, sizeof e);
        if (is_inline)
            memcpy(list->ptr, list->first, sizeof list->first);
    }
    list->ptr[list->len++] = e;
}

static uint32_t ranked_primary(const collator *c, uint32_t primary)
{
    uint32_t rank = 0;
    if (primary < c->letter_primary)
        return primary;
    while (rank < c->script_count && (primary < c->scripts[rank][0] || primary >= c->scripts[rank][1]))
        rank++;
    return primary | rank << RANK_SHIFT;
}

/* The accents of an ignored character are ignored with it. */
static void add_element(const collator *c, element_list *list, collation_element e)
{
    if (e.primary)
        list->after_ignored = e.primary < c->ignored_below;
    e.primary = ranked_primary(c, e.primary);
    if (!list->after_ignored)
        append_element(list, e);
}

/* If `text` starts with the entry's characters, moves them together, ahead of any marks among them. */
static bool gather_contraction(const collation_entry *e, uint32_t *text, size_t len)
{
    size_t last = e->rest_count;
    if (last >= len || memcmp(text + 1, e->rest, (last - 1) * sizeof *text) != 0)
        return false;
    uint32_t wanted = e->rest[last - 1];
    size_t at = last;
    while (wanted >= FIRST_MARK && at + 1 < len && at < last + MOST_MARKS_SKIPPED && text[at] != wanted &&
           text[at] >= FIRST_MARK)
        at++;
    if (text[at] != wanted)
        return false;
    for (size_t i = last; i < at; i++)
        if (!collation_marks_commute(text[i], wanted))
            return false;
    memmove(text + last + 1, text + last, (at - last) * sizeof *text);
    text[last] = wanted;
    return true;
}

/* From 0 to 9, or -1. Superscripts and the like differ from digits in their third weight. */
static int digit_value(const collator *c, uint32_t character)
{
    enum { WIDE_TERTIARY = 3 * 128 };
    if (character < 0x80)
        return character >= '0' && character <= '9' ? (int)character - '0' : -1;
    const collation_entry *e = collation_entries_for(NULL, character);
    if (!e || e->rest_count || e->element_count != 1 || e->elements->tertiary > WIDE_TERTIARY)
        return -1;
    uint32_t value = (e->elements->primary - c->zero_primary) / PRIMARY_STEP;
    return value < 10 ? (int)value : -1;
}

/* A number sorts by how many digits it has, and then by them. Returns how many characters it took. */
static size_t add_number_elements(const collator *c, element_list *list, const uint32_t *text, size_t len)
{
    size_t start = 0, end = 0;
    while (end < len && digit_value(c, text[end]) >= 0)
        end++;
    while (start + 1 < end && digit_value(c, text[start]) == 0)
        start++;
    collation_element e = collation_implicit_element(0);
    e.primary = c->zero_primary - 1;
    add_element(c, list, e);
    append_element(list, (collation_element){ .primary = (uint32_t)(end - start) });
    for (size_t i = start; i < end; i++)
        append_element(list, (collation_element){ .primary = (uint32_t)digit_value(c, text[i]) + 1 });
    return end;
}

static size_t add_next_elements(const collator *c, element_list *list, uint32_t *text, size_t len)
{
    if (c->numeric && digit_value(c, *text) >= 0)
        return add_number_elements(c, list, text, len);
    const collation_entry *e = collation_entries_for(c->changes, *text);
    if (!e) {
        add_element(c, list, collation_implicit_element(*text));
        return 1;
    }
    while (e->rest_count && !gather_contraction(e, text, len))
        e++;
    for (size_t i = 0; i < e->element_count; i++)
        add_element(c, list, e->elements[i]);
    return 1 + (size_t)e->rest_count;
}

static void fill_elements(const collator *c, span text, element_list *list)
{
    size_t count;
    uint32_t *characters = collation_decompose(text, &count);
    list->ptr = list->first;
    list->len = 0;
    list->capacity = INLINE_ELEMENTS;
    list->after_ignored = false;
    for (size_t at = 0; at < count;)
        at += add_next_elements(c, list, characters + at, count - at);
    task_free(characters);
}

typedef enum { LEVEL_PRIMARY, LEVEL_ACCENT, LEVEL_CASE, LEVEL_VARIANT } collation_level;

static uint32_t weight_at(const collator *c, collation_element e, collation_level level)
{
    if (level <= LEVEL_ACCENT)
        return level == LEVEL_PRIMARY ? e.primary : e.secondary;
    uint32_t letter_case = e.tertiary >> COLLATION_CASE_SHIFT, variant = e.tertiary & ((1 << COLLATION_CASE_SHIFT) - 1);
    letter_case = c->case_order == CASE_UPPER_FIRST ? 2 - letter_case : letter_case;
    if (level == LEVEL_CASE)
        return e.primary && variant ? letter_case + 1 : 0;
    return variant && c->case_order != CASE_UNORDERED ? letter_case << COLLATION_CASE_SHIFT | variant : variant;
}

/* 0 at the end. */
static uint32_t next_weight(const collator *c, const element_list *list, size_t *used, collation_level level)
{
    bool backwards = level == LEVEL_ACCENT && c->accents_backwards;
    uint32_t weight = 0;
    for (; !weight && *used < list->len; ++*used)
        weight = weight_at(c, list->ptr[backwards ? list->len - 1 - *used : *used], level);
    return weight;
}

static int compare_level(const collator *c, const element_list *a, const element_list *b, collation_level level)
{
    for (size_t used_a = 0, used_b = 0;;) {
        uint32_t x = next_weight(c, a, &used_a, level), y = next_weight(c, b, &used_b, level);
        if (x != y || !x)
            return (x > y) - (x < y);
    }
}

/* Most comparisons are settled by a difference of plain letters. 0 if this one is not. */
static int compare_ascii_start(const collator *c, span a, span b)
{
    for (size_t i = 0; i < a.len && i < b.len && (uint8_t)(a.ptr[i] | b.ptr[i]) < 0x80; i++) {
        uint32_t x = c->ascii_primaries[(uint8_t)a.ptr[i]], y = c->ascii_primaries[(uint8_t)b.ptr[i]];
        if (!x || !y)
            return 0;
        if (x != y)
            return x < y ? -1 : 1;
    }
    return 0;
}

static bool is_plain_ascii(const collator *c, char byte)
{
    return (uint8_t)byte < 0x80 && c->ascii_primaries[(uint8_t)byte];
}

/* How many bytes of a shared start cannot matter. The cut lies between two plain characters. */
static size_t skippable_start(const collator *c, span a, span b)
{
    size_t same = 0;
    while (!c->accents_backwards && same < a.len && same < b.len && a.ptr[same] == b.ptr[same])
        same++;
    for (; same > 1; same--)
        if (is_plain_ascii(c, a.ptr[same - 1]) && is_plain_ascii(c, a.ptr[same - 2]))
            return same - 1;
    return 0;
}

int collator_compare(const collator *c, span a, span b)
{
    size_t skipped = skippable_start(c, a, b);
    a = (span){ a.ptr + skipped, a.len - skipped };
    b = (span){ b.ptr + skipped, b.len - skipped };
    int order = compare_ascii_start(c, a, b);
    if (order || span_equal(a, b))
        return order;
    element_list x, y;
    fill_elements(c, a, &x);
    fill_elements(c, b, &y);
    const bool counts[] = { true, c->by_accent, c->by_case, c->by_variant };
    for (size_t level = 0; !order && level < COUNT(counts); level++)
        order = counts[level] ? compare_level(c, &x, &y, (collation_level)level) : 0;
    task_free(x.ptr == x.first ? NULL : x.ptr);
    task_free(y.ptr == y.first ? NULL : y.ptr);
    return order;
}

static uint32_t root_primary(uint32_t character)
{
    const collation_entry *e = collation_entries_for(NULL, character);
    while (e->rest_count)
        e++;
    return e->elements->primary;
}

void collator_prepare(collator *c)
{
    c->zero_primary = root_primary('0');
    c->letter_primary = root_primary('a');
    for (uint32_t character = 0; character < COUNT(c->ascii_primaries); character++) {
        const collation_entry *e = collation_entries_for(c->changes, character);
        bool is_plain = e->element_count >= 1 && !(c->numeric && digit_value(c, character) >= 0);
        uint32_t primary = is_plain ? e->elements->primary : 0;
        /* A contraction does no harm if it goes on in other than ASCII and starts with the same weight. */
        for (; is_plain && e->rest_count; e++)
            is_plain = e->rest[0] >= 0x80 && e[1].element_count >= 1 && e[1].elements->primary == primary;
        is_plain = is_plain && e->element_count == 1 && primary >= c->ignored_below;
        c->ascii_primaries[character] = is_plain ? ranked_primary(c, primary) : 0;
    }
}
