/* Allocations that are released together. Zero is an empty arena with no cap. */
#pragma once

#include "core/base/bytes.h"

typedef struct arena_chunk arena_chunk;

typedef struct {
    arena_chunk *newest;
    size_t used;  /* of the newest chunk */
    size_t total; /* of all chunks */
    size_t cap;   /* on `total`; 0 for none */
} arena;

typedef struct {
    arena_chunk *chunk;
    size_t used;
} arena_mark;

/* Zeroed and aligned for any scalar. NULL past the cap or when memory runs out. */
void *arena_alloc(arena *a, size_t size);

/* A copy with a NUL after it, or NULL. */
char *arena_copy(arena *a, bytes data);

arena_mark arena_save(const arena *a);

/* Releases all that was allocated since the mark. */
void arena_restore(arena *a, arena_mark mark);
void arena_free(arena *a);
