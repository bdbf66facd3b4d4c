/* Sparse indexed arrays, and associative arrays that iterate in bash's order. In kept memory. NULL reads as empty. */
#pragma once

#include "shell/pool.h"

typedef struct array array;

/* An indexed array looks only at the index, and an associative one only at the text. */
typedef struct {
    int64_t index;
    const char *text;
} array_key;

/* Zero is before the first element. The array must not change during the walk. */
typedef struct {
    array_key key;
    const char *value;
    size_t position;
    const struct array_pair *pair;
} array_cursor;

array *array_new(bool associative);
array *array_copy(const array *a);
void array_free(array *a);

size_t array_count(const array *a);

/* One more than the highest index. */
int64_t array_end(const array *a);

const char *array_get(const array *a, array_key key);
void array_put(array *a, array_key key, const char *value);
void array_remove(array *a, array_key key);
void array_push(array *a, const char *value);

bool array_next(const array *a, array_cursor *cursor);

/* A cursor before the first element whose index is at least `index`. */
array_cursor array_from(const array *a, int64_t index);

uint32_t array_hash(const char *text);
