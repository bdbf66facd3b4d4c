/* A guest's linear memory: address space that starts as a copy-on-write view of the booted image. */
#pragma once

#include "core/base/bytes.h"

/* Compiled code checks no bounds: it relies on all of this being reserved. engine/precompile has the same figures. */
#define MEMORY_RESERVED ((size_t)4 << 30)
#define MEMORY_GUARD ((size_t)32 << 20)

typedef struct {
    char *base;
    size_t size;
} linear_memory;

/* False if the system has no room. */
bool memory_acquire(linear_memory *out);
bool memory_grow(linear_memory *memory, size_t size);

/* Keeps it for another guest, with every byte as the image has it, or unmaps it. */
void memory_release(linear_memory *memory);
