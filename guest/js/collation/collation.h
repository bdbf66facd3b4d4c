/* The Unicode Collation Algorithm, over the tables that guest/assets/collation.mjs builds. */
#pragma once

#include "commands/lib/stream.h"

enum { COLLATION_CASE_SHIFT = 14, COLLATION_MOST_SCRIPTS = 4 };

typedef struct {
    uint32_t primary;
    uint16_t secondary;
    uint16_t tertiary; /* its top two bits are the case: lower, mixed or upper */
} collation_element;

/* What one character sorts as, or several that sort as one. */
typedef struct {
    uint32_t first;
    uint16_t rest_count, element_count;
    const uint32_t *rest;
    const collation_element *elements;
} collation_entry;

typedef struct collation_table collation_table;

/* A locale's changes to the root order, by the name of their asset. It lasts for ever. NULL if there is none. */
const collation_table *collation_table_named(const char *name);

/* The entries that start with `c`, the longest first and `c` alone last. NULL if it has none. `changes` may be NULL. */
const collation_entry *collation_entries_for(const collation_table *changes, uint32_t c);

/* For a character with no entry. */
collation_element collation_implicit_element(uint32_t c);

/* The characters of UTF-8 text in NFD, in the current task's heap. */
uint32_t *collation_decompose(span text, size_t *count);

/* Whether `mark` may join a contraction across `between`, which is so if normalizing puts them in this order. */
bool collation_marks_commute(uint32_t between, uint32_t mark);

typedef enum { CASE_UNORDERED, CASE_LOWER_FIRST, CASE_UPPER_FIRST } case_order;

/* Plain data, so that JavaScript can hold one in an ArrayBuffer. */
typedef struct {
    const collation_table *changes;
    bool by_accent, by_case, by_variant, accents_backwards, numeric;
    case_order case_order;
    uint32_t ignored_below; /* primaries of spaces and punctuation, or 0 */
    size_t script_count;    /* ranges of primaries that go before the other letters */
    uint32_t scripts[COLLATION_MOST_SCRIPTS][2];

    /* Set by collator_prepare(). */
    uint32_t zero_primary, letter_primary;
    uint32_t ascii_primaries[128]; /* 0 where a character's neighbours may matter */
} collator;

void collator_prepare(collator *c);

/* -1, 0 or 1, for UTF-8. */
int collator_compare(const collator *c, span a, span b);
