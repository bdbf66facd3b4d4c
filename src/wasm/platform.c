/* The small parts of platform.h. An instance has one thread, and the package opens state files by itself. */
#include "core/base/error.h"
#include "core/base/mem.h"
#include "wasm/js.h"

double FROM_JS(js_wall_ms)(void);
double FROM_JS(js_monotonic_ms)(void);
double FROM_JS(js_cpu_ms)(void);

int64_t platform_wall_ms(void)
{
    return (int64_t)js_wall_ms();
}

uint64_t platform_monotonic_ns(void)
{
    return (uint64_t)(js_monotonic_ms() * 1e6);
}

uint64_t platform_cpu_ns(void)
{
    return (uint64_t)(js_cpu_ms() * 1e6);
}

hutch_status platform_open_store(const char *path, hutch_store *out, hutch_error *err)
{
    return fail(err, HUTCH_INVALID, "give a store in place of `state_path`");
}

void platform_drop_content(hutch_store *store)
{
}

void platform_close_store(hutch_store *store)
{
}

struct platform_lock {
    unsigned depth;
};

platform_lock *platform_lock_new(void)
{
    return mem_zalloc(sizeof(platform_lock));
}

unsigned platform_lock_take(platform_lock *lock, void (*on_wait)(void *), void *arg)
{
    return ++lock->depth;
}

void platform_lock_release(platform_lock *lock)
{
    lock->depth--;
}

void platform_lock_free(platform_lock *lock)
{
    mem_free(lock);
}

/* Errors are WASI's numbers here. */
const char *platform_error_text(int32_t error)
{
    switch (error) {
#define CASE(name, number, words) \
    case number: \
        return words;
        WASI_ERRORS(CASE)
#undef CASE
    default:
        return "Unknown error";
    }
}

/* Such as "ENOENT". */
const char *FOR_JS(error_name)(int32_t error)
{
    switch (error) {
#define CASE(name, number, words) \
    case number: \
        return #name;
        WASI_ERRORS(CASE)
#undef CASE
    default:
        return "EIO";
    }
}

int32_t FOR_JS(error_number)(const char *wanted)
{
#define CASE(name, number, words) \
    if (strcmp(wanted, #name) == 0) \
        return number;
    WASI_ERRORS(CASE)
#undef CASE
    return WASI_EIO;
}

/* The core is linked with a stack that large. */
bool platform_call_with_stack(void (*function)(void *), void *arg)
{
    function(arg);
    return true;
}
