/* What a tool's JSON Schema says of one place in its arguments: enough to read a flag. The core does the checking. */
#pragma once

#include "commands/tool/tree.h"

enum {
    MAY_BE_STRING = 1 << 0,
    MAY_BE_INTEGER = 1 << 1,
    MAY_BE_NUMBER = 1 << 2,
    MAY_BE_BOOLEAN = 1 << 3,
    MAY_BE_ARRAY = 1 << 4,
    MAY_BE_OBJECT = 1 << 5,
    MAY_BE_NULL = 1 << 6,
    MAY_BE_ANYTHING = (1 << 7) - 1,
};

/* Every schema that may apply there, through $ref, allOf, anyOf and oneOf. */
typedef struct {
    const node *root;
    const node **schemas;
    size_t count;
} shape;

shape shape_of_arguments(const node *schema);
shape shape_of_member(const shape *object, const char *key);
shape shape_of_item(const shape *array, size_t index);
unsigned shape_kinds(const shape *s);

/* The listed key that `name` stands for: itself, or the only one that differs just in case, dashes and underscores.
 * NULL if there is none. */
const char *shape_key_for(const shape *object, span name);

/* The listed keys, each once, then NULL. */
const char **shape_keys(const shape *object);
bool shape_requires(const shape *object, const char *key);
