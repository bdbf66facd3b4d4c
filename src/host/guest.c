/* The guest as a Wasmtime instance. */
#include "core/base/error.h"
#include "core/base/mem.h"
#include "host/embedded.h"
#include "host/engine.h"
#include "host/machine_stack.h"
#include "host/system.h"
#include "host/watchdog.h"

#include <stdatomic.h>

enum { RED_ZONE = 256, MAPPINGS_A_GUEST = 4, SURE_TO_FIT = 1024 };

static atomic_size_t living, most_living = SURE_TO_FIT;

/* A process that has used up its mappings cannot even allocate, so an eighth of them stay for the application. */
static bool has_mappings_for(size_t guests)
{
    if (guests > atomic_load(&most_living))
        atomic_store(&most_living, system_most_mappings() / 8 * 7 / MAPPINGS_A_GUEST);
    return guests <= atomic_load(&most_living);
}

static hutch_status set_up(guest *g, hutch_error *err)
{
    if (!has_mappings_for(atomic_fetch_add(&living, 1) + 1))
        return fail(err, HUTCH_SYSTEM,
                    "this process already has %zu live sandboxes; close some, or raise vm.max_map_count",
                    atomic_load(&most_living));
    if (!memory_acquire(&g->memory))
        return fail(err, HUTCH_SYSTEM,
                    "cannot reserve 4 GB of address space for a sandbox; close some sandboxes, or raise `ulimit -v` or "
                    "vm.max_map_count");
    return engine_instantiate(g, err);
}

uint64_t guest_least_memory(void)
{
    return GUEST_INITIAL_BYTES;
}

hutch_status guest_new(hutch_sandbox *box, guest **out, hutch_error *err)
{
    guest *g = mem_zalloc(sizeof *g);
    if (!g)
        return fail_memory(err);
    g->box = box;
    hutch_status status = set_up(g, err);
    if (status == HUTCH_OK)
        *out = g;
    else
        guest_free(g);
    return status;
}

void guest_free(guest *g)
{
    if (!g)
        return;
    if (g->store)
        wasmtime_store_delete(g->store);
    memory_release(&g->memory);
    atomic_fetch_sub(&living, 1);
    mem_free(g);
}

bytes platform_build_id(void)
{
    return (bytes){ guest_image_trailer()->build_id, sizeof guest_image_trailer()->build_id };
}

bytes platform_booted_heap(void)
{
    return guest_image_bytes();
}

guest_heap guest_heap_of(const guest *g)
{
    enum { TOP_BLOCK = 16 };
    uint32_t top;
    memcpy(&top, g->memory.base + guest_image_trailer()->heap_top_at, sizeof top);
    size_t len = g->memory.size - GUEST_STACK_BYTES, used = (size_t)top + TOP_BLOCK - GUEST_STACK_BYTES;
    return (guest_heap){ g->memory.base + GUEST_STACK_BYTES, len, used < len ? used : len, g->memory.size };
}

bool guest_grow(guest *g, uint64_t memory_size)
{
    enum { WASM_PAGE = 64 << 10 };
    uint64_t before;
    wasmtime_error_t *error = NULL;
    if (memory_size > g->memory.size)
        error = wasmtime_memory_grow(wasmtime_store_context(g->store), &g->exported_memory,
                                     (memory_size - g->memory.size) / WASM_PAGE, &before);
    if (error)
        wasmtime_error_delete(error);
    return g->memory.size == memory_size;
}

typedef struct {
    guest *g;
    wasmtime_val_raw_t values[3];
    resume_outcome outcome;
} entry;

static void enter(void *arg)
{
    entry *e = arg;
    wasm_trap_t *trap = NULL;
    wasmtime_error_t *error = wasmtime_func_call_unchecked(wasmtime_store_context(e->g->store), &e->g->resume,
                                                           e->values, COUNT(e->values), &trap);
    wasmtime_trap_code_t code;
    if (trap && wasmtime_trap_code(trap, &code) && code == WASMTIME_TRAP_CODE_STACK_OVERFLOW)
        e->outcome = RESUME_OUT_OF_STACK;
    else
        e->outcome = error || trap ? RESUME_TRAPPED : RESUME_RETURNED;
    if (error)
        wasmtime_error_delete(error);
    if (trap)
        wasm_trap_delete(trap);
}

resume_outcome guest_resume(guest *g, guest_message message, uint64_t id, uint32_t len, uint32_t *state)
{
    entry e = { g, { { .i32 = (int32_t)message }, { .i64 = (int64_t)id }, { .i32 = (int32_t)len } }, RESUME_NO_ROOM };
    char *stack = machine_stack_acquire();
    if (stack && watchdog_enter()) {
        system_claim_faults(message == MESSAGE_START || message >= MESSAGE_AFTER_PAUSE);
        g->caller_floats = system_standard_floats();
        system_call_on_stack(&e, enter, stack, &g->caller_stack);
        system_restore_floats(g->caller_floats);
        watchdog_leave();
    }
    if (stack)
        machine_stack_release(stack);
    *state = (uint32_t)e.values[0].i32;
    return e.outcome;
}

void guest_call_out(guest *g, void (*function)(void *), void *arg)
{
    void *unused;
    system_restore_floats(g->caller_floats);
    system_call_on_stack(arg, function, (char *)g->caller_stack - RED_ZONE, &unused);
    g->caller_floats = system_standard_floats();
    if (!watchdog_keep()) /* the application may have forked */
        sandbox_host_failed(g->box);
    system_claim_faults(false);
}
