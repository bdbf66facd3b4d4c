/* The core's one way to the heap, so that a test can link an allocator that fails. Each returns NULL on failure. */
#pragma once

#include <stddef.h>

void *mem_alloc(size_t size);
void *mem_zalloc(size_t size);
void *mem_resize(void *block, size_t size);
void mem_free(void *block);
