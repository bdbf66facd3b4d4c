#include "kernel/alloc.h"
#include "kernel/process.h"

#include <string.h>

/* A heap is the head of a ring of the headers in front of its blocks. */
struct heap {
    _Alignas(16) heap *next;
    heap *previous;
    size_t size;
};

heap *heap_new(void)
{
    heap *h = must_resize(NULL, sizeof *h);
    *h = (heap){ h, h, 0 };
    return h;
}

void heap_free(heap *h)
{
    if (!h)
        return;
    for (heap *block = h->next, *next; block != h; block = next) {
        next = block->next;
        free(block);
    }
    free(h);
}

heap *heap_use(heap *h)
{
    heap *before = kernel.current->heap;
    kernel.current->heap = h;
    return before;
}

void *heap_try_resize(heap *h, void *block, size_t size)
{
    heap *header =
        size < SIZE_MAX - sizeof *header ? realloc(block ? (heap *)block - 1 : NULL, sizeof *header + size) : NULL;
    if (!header)
        return NULL;
    if (!block)
        *header = (heap){ h, h->previous, 0 };
    header->next->previous = header->previous->next = header;
    header->size = size;
    return header + 1;
}

size_t heap_block_size(const void *block)
{
    return block ? ((const heap *)block - 1)->size : 0;
}

void *task_resize(void *block, size_t size)
{
    return must_have(heap_try_resize(block ? NULL : kernel.current->heap, block, size));
}

void task_free(void *block)
{
    if (!block)
        return;
    heap *header = (heap *)block - 1;
    header->next->previous = header->previous;
    header->previous->next = header->next;
    free(header);
}

void *task_alloc(size_t size)
{
    return task_resize(NULL, size);
}

void *task_zalloc(size_t size)
{
    return memset(task_alloc(size), 0, size);
}

void *task_resize_array(void *block, size_t count, size_t size)
{
    size_t total;
    return task_resize(block, __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total);
}

char *task_memdup(const void *data, size_t len)
{
    char *copy = task_alloc(len + 1);
    if (len)
        memcpy(copy, data, len);
    copy[len] = 0;
    return copy;
}

char *task_strdup(const char *text)
{
    return task_memdup(text, strlen(text));
}
