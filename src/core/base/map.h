/* An ordered map from bytes to the caller's own nodes. A balanced tree, since a script chooses many of the keys and
 * could make a hash table slow. It never allocates. Zero is an empty map. */
#pragma once

#include "core/base/bytes.h"

/* Make this the first member of an entry. `key` must last while the entry is in the map. */
typedef struct map_node {
    bytes key;
    struct map_node *child[2];
    int height;
} map_node;

typedef struct {
    map_node *root;
    size_t count;
} map;

void *map_find(const map *m, bytes key);

/* Returns false, and changes nothing, if the key is there already. */
bool map_insert(map *m, map_node *node);

/* Returns the entry that was removed, or NULL. */
void *map_remove(map *m, bytes key);

/* The entry with the least key; with the least key above `key`. NULL when there is none. */
void *map_first(const map *m);
void *map_after(const map *m, bytes key);
