/* In place of the host's clocks and entropy, by the linker's --wrap, so that an input does the same each time. */
#include "fuzz.h"

#include "../unit/check.h"
#include "core/platform.h"

enum { NS_PER_READING = 20000, NS_PER_MS = 1000000 };

#define START_MS INT64_C(1750000000000)

static uint64_t working_ns, waiting_ns, entropy;

void surroundings_reset(void)
{
    working_ns = waiting_ns = entropy = 0;
}

void surroundings_wait(uint64_t ms)
{
    waiting_ns += ms * NS_PER_MS;
}

// NOLINTBEGIN(bugprone-reserved-identifier)
uint64_t __wrap_platform_cpu_ns(void)
{
    return working_ns += NS_PER_READING;
}

uint64_t __wrap_platform_monotonic_ns(void)
{
    return __wrap_platform_cpu_ns() + waiting_ns;
}

int64_t __wrap_platform_wall_ms(void)
{
    return START_MS + (int64_t)(__wrap_platform_monotonic_ns() / NS_PER_MS);
}

void __wrap_platform_nap(uint32_t ms)
{
    surroundings_wait(ms);
}

bool __wrap_platform_entropy(void *into, size_t len)
{
    for (size_t i = 0; i < len; i++)
        ((uint8_t *)into)[i] = (uint8_t)check_random(&entropy, 256);
    return true;
}

const char *__asan_default_options(void)
{
    return "detect_stack_use_after_return=0:allocator_may_return_null=1:max_allocation_size_mb=128:"
           "hard_rss_limit_mb=3000:quarantine_size_mb=32:malloc_context_size=8:handle_sigill=1:handle_abort=1";
}

const char *__ubsan_default_options(void)
{
    return "print_stacktrace=1";
}
// NOLINTEND(bugprone-reserved-identifier)
