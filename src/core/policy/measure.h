/* What a limit counts in one call, and under which key. */
#pragma once

#include "core/policy/field.h"

typedef struct {
    const field *sum; /* NULL counts calls */
    const field *per; /* may be NULL; has no [*] */
} measure;

/* An exact sum. It points into itself, so it is not copied. */
typedef struct {
    decimal value;
    bytes text;
    bool unknown; /* something could not be added: the real sum may be any size */
    char storage[DECIMAL_TEXT];
} total;

void total_start(total *t);
void total_add(total *t, const decimal *number);
void total_add_count(total *t, uint64_t count);

/* `text` is that of another total, or empty for 0. */
void total_add_text(total *t, bytes text);

/* Adds what a call counts for. Values that are not numbers, or are negative, are left out; then this returns false,
 * with the first of them in *spot. */
bool measure_add(measure m, const json *args, total *to, field_spot *spot);

/* The counter that a call goes to. Equal values have one key. So may a few unequal ones, such as 1 and "1", which a
 * tool might take for the same: sharing a counter can only deny more. Not to be copied. */
typedef struct {
    bytes text;
    char storage[DECIMAL_TEXT];
} measure_key;

/* False if the `per` field is not a string, a number or a boolean. *spot is its place either way. */
bool measure_key_of(measure m, const json *args, measure_key *key, field_spot *spot);
