/* The guest as native code in this process, so that sanitizers and debuggers can see it. It isolates nothing, has no
 * memory limit or hard stop, and serves one sandbox a process. */
#include "core/run/sandbox.h"
#include "kernel/imports.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

uint32_t resume(uint32_t message, uint64_t id, uint32_t len);
extern uintptr_t native_stack_top;

struct guest {
    hutch_sandbox *box;
};

static guest only;

/* The guest's own state lasts as long as the process, and abandoned fibers hold pointers where nothing can see them. */
const char *__asan_default_options(void) // NOLINT(bugprone-reserved-identifier)
{
    return "detect_stack_use_after_return=0:allocator_may_return_null=1:detect_leaks=0:handle_sigill=1";
}

int32_t native_import(const void **cache, const char *module, const char *name, const uint64_t *args)
{
    if (!*cache && !(*cache = import_find(bytes_of(module), bytes_of(name)))) {
        fprintf(stderr, "the core has no import %s.%s\n", module, name);
        abort();
    }
    return import_invoke(*cache, only.box, &(guest_memory){ 0, UINT64_MAX }, args);
}

uint64_t guest_least_memory(void)
{
    return 1;
}

hutch_status guest_new(hutch_sandbox *box, guest **out, hutch_error *err)
{
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    stack.rlim_cur = (rlim_t)64 << 20;
    if (only.box || setrlimit(RLIMIT_STACK, &stack) != 0)
        abort();
    only.box = box;
    *out = &only;
    return HUTCH_OK;
}

void guest_free(guest *g)
{
}

resume_outcome guest_resume(guest *g, guest_message message, uint64_t id, uint32_t len, uint32_t *state)
{
    static bool booted;
    native_stack_top = (uintptr_t)__builtin_frame_address(0);
    if (!booted) {
        bytes offered = g->box->run.offered;
        booted = resume(MESSAGE_BOOT, 0, 0) == GUEST_DONE;
        g->box->run.offered = offered;
    }
    *state = resume(message, id, len);
    return RESUME_RETURNED;
}

void guest_call_out(guest *g, void (*function)(void *), void *arg)
{
    function(arg);
}

/* Its state is spread over this process, so it has no image. */

bytes platform_build_id(void)
{
    return BYTES("the native guest has no image");
}

bytes platform_booted_heap(void)
{
    return BYTES("");
}

guest_heap guest_heap_of(const guest *g)
{
    return (guest_heap){ 0 };
}

bool guest_grow(guest *g, uint64_t memory_size)
{
    return false;
}
