/* An allocator in place of the core's. It counts allocations, and fails the one whose number is `failing`. */
#pragma once

#include "core/base/mem.h"

#include <stdlib.h>
#include <string.h>

static long allocations, failing = -1;

void *mem_resize(void *block, size_t size)
{
    return allocations++ == failing ? NULL : realloc(block, size ? size : 1);
}

void *mem_alloc(size_t size)
{
    return mem_resize(NULL, size);
}

void *mem_zalloc(size_t size)
{
    void *block = mem_alloc(size);
    return block ? memset(block, 0, size) : NULL;
}

void mem_free(void *block)
{
    free(block);
}
