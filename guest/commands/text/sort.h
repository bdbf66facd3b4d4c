/* sort turns each line's keys into one string of bytes whose plain order is the order asked for, and sorts those. */
#pragma once

#include "commands/text/text.h"

/* The letters that say how a key is compared. Letter i is bit i of a key's flags. */
#define KEY_LETTERS "bdfgiMhnRrV"
enum {
    KEY_SKIP_BLANKS = 1 << 0,
    KEY_DICTIONARY = 1 << 1,
    KEY_FOLD = 1 << 2,
    KEY_GENERAL = 1 << 3,
    KEY_PRINTABLE = 1 << 4,
    KEY_MONTH = 1 << 5,
    KEY_HUMAN = 1 << 6,
    KEY_NUMERIC = 1 << 7,
    KEY_RANDOM = 1 << 8,
    KEY_REVERSE = 1 << 9,
    KEY_VERSION = 1 << 10,
    KEY_SKIP_END_BLANKS = 1 << 11,
};

typedef struct {
    size_t first_field, first_char; /* from 0 */
    size_t last_field, last_char;   /* from 1; 0 is the end of the line, and of the field */
    unsigned flags;
} sort_key;

typedef struct {
    sort_key *keys;
    size_t count;
    int separator; /* a byte, or -1 for runs of blanks */
    uint64_t seed;
    str filtered;
} sort_keys;

void sort_encode(sort_keys *k, span line, str *out);

typedef struct {
    uint64_t prefix; /* for sort_items() alone */
    span bytes;
} sort_item;

/* A stable sort by bytes. `spare` has room for `count` items. Polls. */
void sort_items(sort_item *items, sort_item *spare, size_t count);
