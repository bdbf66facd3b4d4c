/* The guest as a Wasmtime instance. */
#include "core/base/error.h"
#include "core/base/mem.h"
#include "host/engine.h"
#include "host/machine_stack.h"
#include "host/system.h"
#include "host/watchdog.h"

enum { RED_ZONE = 256 };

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
    hutch_status status = memory_acquire(&g->memory)
                              ? engine_instantiate(g, err)
                              : fail(err, HUTCH_NO_MEMORY,
                                     "cannot reserve 4 GB of address space for a sandbox; close some sandboxes, or "
                                     "raise `ulimit -v` or vm.max_map_count");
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
    mem_free(g);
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
    if (!error && !trap)
        e->outcome = RESUME_RETURNED;
    else if (trap && wasmtime_trap_code(trap, &code) && code == WASMTIME_TRAP_CODE_STACK_OVERFLOW)
        e->outcome = RESUME_OUT_OF_STACK;
    if (error)
        wasmtime_error_delete(error);
    if (trap)
        wasm_trap_delete(trap);
}

resume_outcome guest_resume(guest *g, guest_message message, uint64_t id, uint32_t len, uint32_t *state)
{
    entry e = { g, { { .i32 = (int32_t)message }, { .i64 = (int64_t)id }, { .i32 = (int32_t)len } }, RESUME_TRAPPED };
    char *stack = machine_stack_acquire();
    if (stack && watchdog_enter()) {
        system_claim_faults(message == MESSAGE_START);
        system_call_on_stack(&e, enter, stack, &g->caller_stack);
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
    system_call_on_stack(arg, function, (char *)g->caller_stack - RED_ZONE, &unused);
    system_claim_faults(false);
}
