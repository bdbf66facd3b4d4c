#include "core/base/arena.h"

#include "core/base/mem.h"

enum { ALIGNMENT = 8, FIRST_CHUNK = 1000, LARGEST_CHUNK = 1 << 20 };

struct arena_chunk {
    arena_chunk *older;
    size_t size;
    _Alignas(ALIGNMENT) char data[];
};

static bool add_chunk(arena *a, size_t needed)
{
    size_t size = a->total < FIRST_CHUNK ? FIRST_CHUNK : a->total < LARGEST_CHUNK ? a->total : LARGEST_CHUNK;
    if (size < needed)
        size = needed;
    if (a->cap && (size > a->cap || a->total > a->cap - size))
        return false;
    arena_chunk *chunk = mem_alloc(sizeof *chunk + size);
    if (!chunk)
        return false;
    chunk->older = a->newest;
    chunk->size = size;
    a->newest = chunk;
    a->used = 0;
    a->total += size;
    return true;
}

static void *take(arena *a, size_t size)
{
    if (size > SIZE_MAX / 2)
        return NULL;
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if ((!a->newest || size > a->newest->size - a->used) && !add_chunk(a, size))
        return NULL;
    a->used += size;
    return a->newest->data + a->used - size;
}

void *arena_alloc(arena *a, size_t size)
{
    void *block = take(a, size);
    return block ? memset(block, 0, size) : NULL;
}

char *arena_copy(arena *a, bytes data)
{
    char *copy = data.len < SIZE_MAX ? take(a, data.len + 1) : NULL;
    if (!copy)
        return NULL;
    if (data.len)
        memcpy(copy, data.ptr, data.len);
    copy[data.len] = 0;
    return copy;
}

arena_mark arena_save(const arena *a)
{
    return (arena_mark){ a->newest, a->used };
}

void arena_restore(arena *a, arena_mark mark)
{
    while (a->newest != mark.chunk) {
        arena_chunk *chunk = a->newest;
        a->newest = chunk->older;
        a->total -= chunk->size;
        mem_free(chunk);
    }
    a->used = mark.used;
}

void arena_free(arena *a)
{
    arena_restore(a, (arena_mark){ 0 });
}
