/* The guest as native code, as in tests/native, but with what Wasmtime gives the real one: a limit on memory, a hard
 * stop, and a fresh start for each sandbox. It is not booted, so JavaScript runs only through the `node` command.
 * The linker's --wrap sends it the guest's allocations and fibers. */
#include "targets.h"

#include "core/run/stop.h"
#include "kernel/imports.h"
#include "kernel/language.h"
#include "kernel/process.h"

#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/time.h>

/* Fuel stops a script at the same place each time. A poll stands for thousands of turns of some loop. */
enum { FUEL = 6000, FUEL_FOR_POLL = 500, FUEL_FOR_FIBER = 10, MOST_FIBERS = 300 };

typedef struct block {
    _Alignas(16) struct block *next;
    struct block *previous;
    size_t size;
} block;

struct guest {
    hutch_sandbox *box;
    volatile bool is_running; /* and not in an import */
    bool is_cut_off;
    long fuel;
    size_t memory;
    block blocks; /* the head of a ring */
    fiber *fibers[MOST_FIBERS], *current;
    sigjmp_buf way_out;
};

static guest only;
int (*task_in_place_of_shell)(void);
unsigned guest_patience_ms;

uint32_t resume(uint32_t message, uint64_t id, uint32_t len);
extern uintptr_t native_stack_top;
extern char guest_text_start[], guest_text_end[];
extern uint64_t guest_bss_start[], guest_bss_end[];

/* The hard stop */

static _Noreturn void cut_off(void)
{
    only.is_running = false;
    only.is_cut_off = true;
    if (only.current)
        fiber_suspend(only.current);
    siglongjmp(only.way_out, 1);
}

/* Elsewhere than in the guest's own code a lock may be held, so it waits for the next tick. */
static void on_time_up(int signal, siginfo_t *info, void *context)
{
    uintptr_t at = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    if (only.is_running && at >= (uintptr_t)guest_text_start && at < (uintptr_t)guest_text_end)
        cut_off();
}

static void set_timer(unsigned ms)
{
    setitimer(ITIMER_PROF, &(struct itimerval){ { 0, 1000 }, { ms / 1000, ms % 1000 * 1000 } }, NULL);
}

// NOLINTBEGIN(bugprone-reserved-identifier)

/* Memory */

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
void __real_free(void *old);

static void unlink_block(const block *b)
{
    b->next->previous = b->previous;
    b->previous->next = b->next;
    only.memory -= b->size;
}

void *__wrap_realloc(void *old, size_t size)
{
    if (!only.is_running)
        return __real_realloc(old, size);
    if (size > only.box->limits.memory_bytes - only.memory) {
        only.is_running = false;
        stop_run(only.box, STOP_MEMORY);
        cut_off();
    }
    block *b = old ? (block *)old - 1 : NULL;
    if (b)
        unlink_block(b);
    b = __real_realloc(b, sizeof *b + size);
    *b = (block){ only.blocks.next, &only.blocks, size };
    b->next->previous = b->previous->next = b;
    only.memory += size;
    return b + 1;
}

void *__wrap_malloc(size_t size)
{
    return only.is_running ? __wrap_realloc(NULL, size) : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    if (!only.is_running)
        return __real_calloc(count, size);
    size_t total;
    return memset(__wrap_realloc(NULL, __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total), 0,
                  count * size);
}

void __wrap_free(void *old)
{
    if (only.is_running && old)
        unlink_block(old = (block *)old - 1);
    __real_free(old);
}

/* Only QuickJS asks, when it is given no allocator. */
size_t __wrap_malloc_usable_size(void *given)
{
    return given ? ((block *)given - 1)->size : 0;
}

/* Fibers */

fiber *__real_fiber_new(void (*body)(void), size_t stack_size);
void __real_fiber_free(fiber *f);
void __real_fiber_resume(fiber *f);

static fiber **slot_of(const fiber *f)
{
    fiber **slot = only.fibers;
    while (*slot != f)
        HOLDS(++slot < only.fibers + MOST_FIBERS);
    return slot;
}

fiber *__wrap_fiber_new(void (*body)(void), size_t stack_size)
{
    only.fuel -= FUEL_FOR_FIBER;
    fiber **slot = slot_of(NULL);
    return *slot = __real_fiber_new(body, stack_size);
}

void __wrap_fiber_free(fiber *f)
{
    *slot_of(f) = NULL;
    __real_fiber_free(f);
}

void __wrap_fiber_resume(fiber *f)
{
    only.current = f;
    __real_fiber_resume(f);
    only.current = NULL;
    if (only.is_cut_off)
        cut_off();
}

int __real_shell_run(const script *s);

int __wrap_shell_run(const script *s)
{
    return task_in_place_of_shell ? task_in_place_of_shell() : __real_shell_run(s);
}

// NOLINTEND(bugprone-reserved-identifier)

/* The platform */

int32_t native_import(const void **cache, const char *module, const char *name, const uint64_t *args)
{
    only.is_running = false;
    HOLDS(*cache || (*cache = import_find(bytes_of(module), bytes_of(name))));
    only.fuel -= strcmp(name, "poll") == 0 ? FUEL_FOR_POLL : 1;
    if (only.fuel < 0)
        stop_run(only.box, STOP_CPU);
    int32_t answer = import_invoke(*cache, only.box, &(guest_memory){ 0, UINT64_MAX }, args);
    only.is_running = true;
    return answer;
}

/* ASan keeps poisoned gaps between the variables. Of those that do not start as zero, only the kernel changes. */
__attribute__((no_sanitize("address", "undefined"))) static void reset_variables(void)
{
    static kernel_state at_first;
    at_first = at_first.last_pid ? at_first : kernel;
    for (volatile uint64_t *word = guest_bss_start; word < guest_bss_end; word++)
        *word = 0;
    kernel = at_first;
}

hutch_status guest_new(hutch_sandbox *box, guest **out, hutch_error *err)
{
    struct rlimit stack;
    getrlimit(RLIMIT_STACK, &stack);
    stack.rlim_cur = (rlim_t)64 << 20;
    HOLDS(!only.box && setrlimit(RLIMIT_STACK, &stack) == 0);
    sigaction(SIGPROF, &(struct sigaction){ .sa_sigaction = on_time_up, .sa_flags = SA_SIGINFO | SA_RESTART }, NULL);
    reset_variables();
    only = (guest){ box, .fuel = FUEL, .blocks = { &only.blocks, &only.blocks } };
    set_timer(guest_patience_ms);
    *out = &only;
    return HUTCH_OK;
}

void guest_free(guest *g)
{
    if (!g)
        return;
    set_timer(0);
    g->is_running = true;
    for (size_t i = 0; i < MOST_FIBERS; i++)
        __real_fiber_free(g->fibers[i]);
    while (g->blocks.next != &g->blocks)
        __wrap_free(g->blocks.next + 1);
    g->is_running = false;
    g->box = NULL;
}

resume_outcome guest_resume(guest *g, guest_message message, uint64_t id, uint32_t len, uint32_t *state)
{
    native_stack_top = (uintptr_t)__builtin_frame_address(0);
    if (sigsetjmp(only.way_out, true)) {
        stop_run(only.box, STOP_CPU);
        return RESUME_TRAPPED;
    }
    only.is_running = true;
    *state = resume(message, id, len);
    only.is_running = false;
    return RESUME_RETURNED;
}

void guest_call_out(guest *g, void (*function)(void *), void *arg)
{
    function(arg);
}

uint64_t guest_least_memory(void)
{
    return 1;
}

guest_heap guest_heap_of(const guest *g)
{
    return (guest_heap){ 0 };
}

bool guest_grow(guest *g, uint64_t memory_size)
{
    return false;
}

bytes platform_build_id(void)
{
    return BYTES("the native guest has no image");
}

bytes platform_booted_heap(void)
{
    return BYTES("");
}
