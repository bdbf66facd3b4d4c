/* JSON as a tree in the task's heap, for schemas and the values of flags. yyjson's reader would add 300 KB of code. */
#pragma once

#include "commands/lib/stream.h"

typedef enum { NODE_STRING, NODE_NUMBER, NODE_TRUE, NODE_FALSE, NODE_NULL, NODE_ARRAY, NODE_OBJECT } node_kind;

typedef struct node {
    node_kind kind;
    const char *key;  /* of a member */
    const char *text; /* of a string */
    struct node *first, *next;
} node;

/* NULL if `text` is not one JSON value. Then *error_at, unless it is NULL, counts the bytes up to the fault. A NUL must
 * follow the text. */
const node *tree_read(span text, size_t *error_at);

/* These accept NULL and values of any kind, and give NULL for what is not there. */
const node *tree_member(const node *object, const char *key);
const node *tree_item(const node *array, size_t index);
