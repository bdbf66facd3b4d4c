/* Argument values as a schema sees them. */
#pragma once

#include "core/tools/schema.h"

/* The one KIND_ bit of `value`. */
unsigned value_kind(const json *value);

/* Whether `object` has a key that is kept for tags. */
bool value_has_tag_key(const json *object);

/* Whether `value` is a well-formed bytes or date tag. */
bool value_is_sound_tag(const json *value);

/* How many bytes this base64 stands for. */
size_t base64_decoded_len(bytes base64);

/* Numbers compare by value, objects in any order, and a date as its string. Each member that is looked at takes one
 * from *work. The answer means nothing once that is below 0. */
bool values_equal(const json *a, const json *b, int64_t *work);

/* Sets *repeated to an item of `array` that equals an earlier one, or to NULL. Fails only for lack of memory. */
bool values_find_repeat(const json *array, int64_t *work, const json **repeated);
