/* What the parts of the engine share. A pattern is parsed to a tree and compiled to a program for an NFA. Lazy DFAs run
 * that program to find where a match lies, and a backtracker runs it to find groups and back-references. */
#pragma once

#include "commands/lib/utf8.h"
#include "regex/regex.h"
#include "regex/scan.h"

/* A character is a code point, or a byte under REGEX_BYTES. A malformed byte is BAD_CHAR, and nothing matches it. */
#define BAD_CHAR ((uint32_t)CHAR_RAW)

/* What lies on one side of a position. An assertion is a mask of the pairs, before and after, that satisfy it. */
typedef enum { SIDE_EDGE, SIDE_LINE, SIDE_WORD, SIDE_OTHER } side;

static inline bool assertion_holds(uint32_t mask, side before, side after)
{
    return mask >> (before * 4 + after) & 1;
}

typedef struct {
    uint32_t first, last;
} char_range;

typedef struct {
    bool has[256];    /* the answer for each character of one byte */
    uint32_t classes; /* these and the ranges describe the other characters */
    uint32_t first_range, range_count;
    uint32_t negated;
} char_set;

typedef enum {
    NODE_CHAR,
    NODE_SET,
    NODE_ASSERT,
    NODE_BACKREF,
    NODE_GROUP,
    NODE_SEQUENCE,
    NODE_CHOICE,
    NODE_REPEAT,
} node_kind;

enum { UNBOUNDED = UINT16_MAX };

/* Nodes refer to each other by index, and 0 is none. */
typedef struct {
    node_kind kind;
    uint32_t value;
    uint16_t min, max;
    uint32_t first, last;    /* children */
    uint32_t previous, next; /* siblings */
} regex_node;

typedef struct {
    regex_node *nodes;
    size_t count, capacity;
    uint32_t root;
} regex_tree;

typedef enum {
    STEP_CHAR,
    STEP_SET,
    STEP_ASSERT,
    STEP_BACKREF,
    STEP_FORK,    /* tries `value`, then `next` */
    STEP_STAR,    /* a fork whose `value` is one STEP_SET that leads back here */
    STEP_SAVE,    /* puts the position in register `value` */
    STEP_ADVANCE, /* ends a turn of a loop that began at register `value`; the fork at `next` goes round again */
    STEP_MATCH,
} step_kind;

typedef struct {
    step_kind kind;
    uint32_t value, next;
} regex_step;

typedef enum { DFA_ANY, DFA_LONGEST, DFA_BACKWARD, DFA_KINDS } dfa_kind;

/* A state is its row's offset in `cells`. Its threads come before the row, which has a move for each class. */
typedef struct {
    uint32_t *cells, *buckets;
    size_t cell_count, cell_capacity, bucket_count, state_count;
    uint32_t row_len;
    uint32_t starts[4]; /* by side; 0 until made */
} regex_dfa;

typedef struct {
    uint32_t *items;
    size_t count, capacity;
} id_list;

typedef struct {
    uint32_t step;       /* or RESTORE and a register */
    size_t at, least_at; /* a star tries each position between these */
} choice_point;

struct regex {
    unsigned flags;
    char delimiter;
    uint32_t narrow_limit; /* the characters below this are one byte */
    size_t group_count, register_count;
    bool has_backrefs, has_assertions, has_word_assertions, has_wide_chars;
    bool anchored; /* matches only at the start of the text, or under REGEX_GREP of a line */

    char_set *sets;
    char_range *ranges;
    regex_step *steps;
    size_t set_count, set_capacity, range_count, range_capacity, step_count, step_capacity;
    uint32_t forward_start, backward_start;

    /* Each match holds one of the needles. If `is_needle`, the one needle is all of the match. */
    needle needles[MOST_NEEDLES];
    size_t needle_count;
    str needle_text;
    bool is_needle;
    bool can_start[256];

    /* If all of the pattern is one set, or a set and a +: that set, and the most characters that a match has. */
    const char_set *only_set;
    size_t longest_run;

    /* Characters that the program cannot tell apart share a class. Class 0 is for bytes that must be decoded first. */
    uint16_t class_of_byte[256];
    id_list class_chars, wide_classes;
    size_t narrow_class_count;
    regex_dfa dfas[DFA_KINDS];
    id_list pending, threads, visits;
    uint32_t visit;

    choice_point *choices;
    size_t choice_capacity;
    size_t *registers;
};

/* Makes room in `block` for `count` items. */
void *regex_grow(void *block, size_t *capacity, size_t count, size_t size);

/* sets.c */

/* The bit for a name such as "alpha", or 0. */
uint32_t class_named(span name);
uint32_t regex_decode(const regex *re, span text, size_t at, size_t *len);
uint32_t regex_decode_before(const regex *re, span text, size_t at, size_t *len);
uint32_t regex_fold(const regex *re, uint32_t c);
side regex_side(const regex *re, uint32_t c);
side regex_side_before(const regex *re, span text, size_t at);
side regex_side_after(const regex *re, span text, size_t at);
bool set_has(const regex *re, const char_set *set, uint32_t c);
void set_add_range(regex *re, uint32_t first, uint32_t last);

/* Makes a set of the classes and of the ranges from `first_range` on. Returns its index. */
uint32_t set_finish(regex *re, size_t first_range, uint32_t classes, bool negated, bool without_delimiter);

/* Each returns NULL or the fault. */
const char *regex_parse(regex *re, span pattern, regex_tree *tree);
const char *regex_compile(regex *re, const regex_tree *tree);

void regex_choose_needles(regex *re, const regex_tree *tree);

/* dfa.c */

void dfa_prepare(regex *re);

/* The end of some match (DFA_ANY) or of the leftmost-longest one, or REGEX_UNSET. A back-reference matches anything. */
size_t dfa_find_end(regex *re, dfa_kind kind, span text, size_t from);

/* The least start, from `from` on, of a match that ends at `end`. */
size_t dfa_find_start(regex *re, span text, size_t from, size_t end);

/* backtrack.c: matches from `start` to `end`, or as far as it can if `end` is REGEX_UNSET. */
bool backtrack(regex *re, span text, size_t start, size_t end, regex_group *groups, size_t count);
