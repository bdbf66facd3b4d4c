#include "host/machine_stack.h"

#include "core/platform.h"
#include "host/pool.h"
#include "host/system.h"

enum { GUARD = 64 << 10, FOR_IMPORTS = 1 << 20, WORTH_KEEPING = 512 << 10, SAMPLE = 1024 };

#define USABLE (MACHINE_STACK_FOR_GUEST + FOR_IMPORTS)

static pool spares;

char *machine_stack_acquire(void)
{
    char *top = pool_take(&spares);
    if (top)
        return top;
    char *reserved = system_reserve(GUARD + USABLE);
    if (reserved && system_make_usable(reserved + GUARD, USABLE))
        return reserved + GUARD + USABLE;
    if (reserved)
        system_release(reserved, GUARD + USABLE);
    return NULL;
}

/* Deep recursion leaves return addresses all the way down, so a sample shows it. */
__attribute__((no_sanitize_address)) static bool went_deep(const char *top)
{
    typedef uint64_t line __attribute__((vector_size(64)));
    const line *lines = (const line *)(const void *)(top - WORTH_KEEPING - SAMPLE);
    line any = lines[0];
#pragma GCC unroll 16
    for (size_t i = 1; i < SAMPLE / sizeof *lines; i++)
        any |= lines[i];
    return (any[0] | any[1] | any[2] | any[3] | any[4] | any[5] | any[6] | any[7]) != 0;
}

static void put_away(char *top)
{
    if (!pool_put(&spares, top))
        system_release(top - USABLE - GUARD, GUARD + USABLE);
}

void machine_stack_release(char *top)
{
    if (went_deep(top))
        system_discard(top - USABLE, USABLE - WORTH_KEEPING);
    put_away(top);
}

bool platform_call_with_stack(void (*function)(void *), void *arg)
{
    void *unused;
    char *top = machine_stack_acquire();
    if (!top)
        return false;
    system_call_on_stack(arg, function, top, &unused);
    put_away(top);
    return true;
}
