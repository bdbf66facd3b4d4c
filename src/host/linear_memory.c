#include "host/linear_memory.h"

#include "host/embedded.h"
#include "host/pool.h"
#include "host/system.h"

enum {
    PAGE = 4096,
    /* Nearly every run writes here, and clearing a page costs less than faulting it in again. */
    WARM_STACK = 16 << 10,
    WARM_HEAP = 64 << 10,
};

#define SPAN (MEMORY_GUARD + MEMORY_RESERVED + MEMORY_GUARD)

static pool spares;

static char *map_fresh(void)
{
    char *reserved = system_reserve(SPAN);
    if (!reserved)
        return NULL;
    char *base = reserved + MEMORY_GUARD;
    if (system_make_usable(base, GUEST_INITIAL_BYTES) && system_map_copy(base + GUEST_STACK_BYTES, guest_image_bytes()))
        return base;
    system_release(reserved, SPAN);
    return NULL;
}

bool memory_acquire(linear_memory *out)
{
    char *base = pool_take(&spares);
    *out = (linear_memory){ base ? base : map_fresh(), GUEST_INITIAL_BYTES };
    return out->base != NULL;
}

bool memory_grow(linear_memory *memory, size_t size)
{
    if (size > MEMORY_RESERVED || !system_make_usable(memory->base + memory->size, size - memory->size))
        return false;
    memory->size = size;
    return true;
}

/* Trusts nothing about where the guest wrote. Comparing first keeps untouched pages shared. */
static bool restore(const linear_memory *memory)
{
    bytes image = guest_image_bytes();
    char *start = memory->base + GUEST_STACK_BYTES, *end = start + image.len;
    size_t initial = GUEST_INITIAL_BYTES;
    if ((memory->size > initial && !system_make_unusable(memory->base + initial, memory->size - initial)) ||
        !system_discard(memory->base, GUEST_STACK_BYTES - WARM_STACK) ||
        !system_discard(end + WARM_HEAP, (size_t)(memory->base + initial - end) - WARM_HEAP))
        return false;
    static const char zeros[PAGE];
    for (char *page = start - WARM_STACK; page < end + WARM_HEAP; page += PAGE) {
        const char *wanted = page >= start && page < end ? image.ptr + (page - start) : zeros;
        if (memcmp(page, wanted, PAGE) != 0)
            memcpy(page, wanted, PAGE);
    }
    return true;
}

void memory_release(linear_memory *memory)
{
    if (memory->base && !(pool_has_room(&spares) && restore(memory) && pool_put(&spares, memory->base)))
        system_release(memory->base - MEMORY_GUARD, SPAN);
    *memory = (linear_memory){ 0 };
}
