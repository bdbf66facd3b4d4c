/* Memory for the kernel's own objects, which belong to no task. Release it with free(). */
#pragma once

#include <stdlib.h>

/* The core has seen the refused growth, so this trap ends the run at its memory limit. */
static inline void *must_have(void *block)
{
    if (!block)
        __builtin_trap();
    return block;
}

static inline void *must_resize(void *block, size_t size)
{
    return must_have(realloc(block, size ? size : 1));
}

static inline void *must_zalloc(size_t size)
{
    return must_have(calloc(1, size));
}
