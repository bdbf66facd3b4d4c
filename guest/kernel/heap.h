/* Memory that belongs to a task, and goes when the task ends or is killed. Freeing early is optional, but a loop over
 * input must not pile up garbage. Nothing here returns NULL: when memory runs out, the run ends at its limit. */
#pragma once

#include <stddef.h>

void *task_alloc(size_t size);
void *task_zalloc(size_t size);

/* `block` may be NULL. A block stays in the heap that it was made in, whichever task resizes or frees it. */
void *task_resize(void *block, size_t size);
void task_free(void *block);

/* task_resize() for `count` items of `size` bytes, safe from overflow. */
void *task_resize_array(void *block, size_t count, size_t size);

char *task_strdup(const char *text);

/* Copies `len` bytes, NULs included, and puts a NUL after them. */
char *task_memdup(const void *data, size_t len);

/* A set of blocks that are freed together. One from heap_new() belongs to no task, so it can outlive a run. */
typedef struct heap heap;
heap *heap_new(void);
void heap_free(heap *h);

/* Makes the current task allocate in `h`, and returns the heap that it used before. */
heap *heap_use(heap *h);

/* For a library's allocator hook: as task_resize(), in `h`, but NULL when memory runs out. */
void *heap_try_resize(heap *h, void *block, size_t size);
size_t heap_block_size(const void *block);
