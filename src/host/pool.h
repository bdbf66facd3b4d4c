/* A few spare things that any thread may take. It has no lock, so a fork cannot leave it stuck. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum { POOL_SIZE = 8 };

typedef struct {
    _Atomic(void *) spares[POOL_SIZE];
} pool;

/* NULL if it is empty. */
static inline void *pool_take(pool *p)
{
    for (size_t i = 0; i < POOL_SIZE; i++) {
        void *spare = atomic_load(&p->spares[i]) ? atomic_exchange(&p->spares[i], NULL) : NULL;
        if (spare)
            return spare;
    }
    return NULL;
}

static inline bool pool_has_room(pool *p)
{
    for (size_t i = 0; i < POOL_SIZE; i++)
        if (!atomic_load(&p->spares[i]))
            return true;
    return false;
}

/* False if it is full. */
static inline bool pool_put(pool *p, void *spare)
{
    for (size_t i = 0; i < POOL_SIZE; i++) {
        void *none = NULL;
        if (atomic_compare_exchange_strong(&p->spares[i], &none, spare))
            return true;
    }
    return false;
}
