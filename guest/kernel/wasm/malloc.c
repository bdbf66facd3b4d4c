/* The guest's allocator: two-level segregated fit, with neighbours merged when freed. libc's rounds each block up to a
 * power of two and never merges, which would halve what fits in the memory limit and spread the image over more pages.
 */
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct block {
    size_t before_size;            /* of the block just below, if that is free; otherwise 0 */
    size_t size;                   /* with this header, and the bit IN_USE */
    struct block *next, *previous; /* only while free */
} block;

enum {
    HEADER = 8,
    ALIGNMENT = 16,
    IN_USE = 1,
    STEP_BITS = 4, /* each power of two is split into 16 lists */
    STEPS = 1 << STEP_BITS,
    LEVELS = 25,
    WASM_PAGE = 64 << 10,
    GROWTH = 1 << 20,
};

#define LARGEST ((size_t)INT32_MAX)

static struct {
    block *top; /* the never-used end of memory; only its before_size is kept, and is 0 */
    uint32_t levels_in_use;
    uint16_t steps_in_use[LEVELS];
    block *lists[LEVELS][STEPS];
} state;

extern char __heap_base; // NOLINT(bugprone-reserved-identifier)

typedef struct {
    unsigned level, step;
} list_id;

static list_id list_for(size_t size)
{
    size_t units = size / ALIGNMENT;
    if (units < STEPS)
        return (list_id){ 0, units };
    unsigned shift = 31 - (unsigned)__builtin_clz(units) - STEP_BITS;
    return (list_id){ shift + 1, (units >> shift) - STEPS };
}

static size_t size_of(const block *b)
{
    return b->size & ~(size_t)IN_USE;
}

static block *offset(block *b, size_t bytes)
{
    return (block *)(void *)((char *)b + bytes);
}

static block *block_of(void *pointer)
{
    return (block *)(void *)((char *)pointer - HEADER);
}

static void unlist(block *b)
{
    list_id id = list_for(b->size);
    *(b->previous ? &b->previous->next : &state.lists[id.level][id.step]) = b->next;
    if (b->next)
        b->next->previous = b->previous;
    if (!state.lists[id.level][id.step] && !(state.steps_in_use[id.level] &= (uint16_t)~(1U << id.step)))
        state.levels_in_use &= ~(1U << id.level);
}

/* Frees `size` bytes at `b`, which has no free block below it. */
static void release(block *b, size_t size)
{
    block *after = offset(b, size);
    b->before_size = 0;
    if (after == state.top) {
        state.top = b;
        return;
    }
    if (!(after->size & IN_USE)) {
        unlist(after);
        size += after->size;
    }
    list_id id = list_for(size);
    *b = (block){ 0, size, state.lists[id.level][id.step], NULL };
    offset(b, size)->before_size = size;
    if (b->next)
        b->next->previous = b;
    state.lists[id.level][id.step] = b;
    state.steps_in_use[id.level] |= (uint16_t)(1U << id.step);
    state.levels_in_use |= 1U << id.level;
}

/* Uses the first `size` of the `span` bytes at `b`, and frees the rest. */
static void *use(block *b, size_t span, size_t size)
{
    b->size = size | IN_USE;
    offset(b, span)->before_size = 0;
    if (span > size)
        release(offset(b, size), span - size);
    return offset(b, HEADER);
}

/* Lets the block at `b`, which is at the top, have `size` bytes. */
static void *use_top(block *b, size_t size)
{
    uint64_t end = (uint64_t)(uintptr_t)b + size + sizeof(block),
             have = (uint64_t)__builtin_wasm_memory_size(0) * WASM_PAGE;
    if (end > have) {
        uint64_t wanted = (end + GROWTH - 1) / GROWTH * GROWTH;
        if (__builtin_wasm_memory_grow(0, (size_t)((wanted - have) / WASM_PAGE)) == SIZE_MAX)
            return NULL;
    }
    state.top = offset(b, size);
    return use(b, size, size);
}

static block *find_free(size_t size)
{
    list_id id = list_for(size);
    block *near = state.lists[id.level][id.step];
    if (near && near->size >= size)
        return near;
    uint32_t steps = state.steps_in_use[id.level] & ~1U << id.step, levels = state.levels_in_use & ~1U << id.level;
    if (!steps && !levels)
        return NULL;
    unsigned level = steps ? id.level : (unsigned)__builtin_ctz(levels);
    return state.lists[level][__builtin_ctz(steps ? steps : state.steps_in_use[level])];
}

static size_t block_size_for(size_t request)
{
    return (request + HEADER + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

void *malloc(size_t request)
{
    if (request > LARGEST)
        return NULL;
    size_t size = block_size_for(request);
    block *b = find_free(size);
    if (b) {
        unlist(b);
        return use(b, b->size, size);
    }
    if (!state.top)
        state.top = (block *)(void *)(&__heap_base + (ALIGNMENT - (uintptr_t)&__heap_base % ALIGNMENT) + HEADER);
    return use_top(state.top, size);
}

void free(void *pointer)
{
    if (!pointer)
        return;
    block *b = block_of(pointer);
    size_t size = size_of(b), before_size = b->before_size;
    if (before_size) {
        b = (block *)(void *)((char *)b - before_size);
        unlist(b);
    }
    release(b, before_size + size);
}

void *calloc(size_t count, size_t size)
{
    size_t total;
    void *pointer = __builtin_mul_overflow(count, size, &total) ? NULL : malloc(total);
    return pointer ? memset(pointer, 0, total) : NULL;
}

void *realloc(void *pointer, size_t request)
{
    if (!pointer || request > LARGEST)
        return malloc(request);
    block *b = block_of(pointer);
    size_t have = size_of(b), size = block_size_for(request);
    block *after = offset(b, have);
    if (size <= have)
        return use(b, have, size);
    if (after == state.top)
        return use_top(b, size);
    if (!(after->size & IN_USE) && have + after->size >= size) {
        unlist(after);
        return use(b, have + after->size, size);
    }
    void *moved = malloc(request);
    if (moved) {
        memcpy(moved, pointer, have - HEADER);
        free(pointer);
    }
    return moved;
}

size_t malloc_usable_size(void *pointer)
{
    return pointer ? size_of(block_of(pointer)) - HEADER : 0;
}

/* The booted image, and each save, holds the heap up to the block at the top. */
__attribute__((export_name("heap_top_at"))) void *heap_top_at(void)
{
    return (void *)&state.top;
}

/* For the end of the boot. A sandbox that filled these holes would get its own copy of each page that has one. */
__attribute__((export_name("heap_give_up_holes"))) void heap_give_up_holes(void)
{
    for (block *b; (b = find_free(ALIGNMENT));) {
        unlist(b);
        use(b, b->size, b->size);
    }
}
