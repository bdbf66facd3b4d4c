/* The order of a listing, for ls and tree. */
#pragma once

#include "commands/lib/stream.h"

typedef enum { BY_NAME, BY_NOTHING, BY_FIGURE, BY_EXTENSION, BY_VERSION } ordering;

/* The first member of what is sorted. */
typedef struct {
    const char *name;
    int64_t figure; /* for BY_FIGURE, least first */
    int group;      /* least first, also in reverse */
    str key;        /* for order_items() alone */
} ordered;

/* Sorts `count` items of `size` bytes. Ties go by name. */
void order_items(void *items, size_t count, size_t size, ordering by, bool reverse);
