/* Fibers for the native build of the guest. */
#include "kernel/fiber.h"

#include "kernel/alloc.h"

#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

/* From sanitizer/asan_interface.h, which clang-tidy's package lacks. */
// NOLINTBEGIN(bugprone-reserved-identifier)
void __sanitizer_start_switch_fiber(void **fake_stack, const void *bottom, size_t size);
void __sanitizer_finish_switch_fiber(void *fake_stack, const void **old_bottom, size_t *old_size);
void __asan_unpoison_memory_region(const volatile void *at, size_t size);
// NOLINTEND(bugprone-reserved-identifier)

/* Sanitized 64-bit frames are about this much larger than wasm's. */
enum { SCALE = 16, GUARD = 64 << 10 };

#define MAIN_STACK_ROOM ((size_t)48 << 20)

struct fiber {
    void (*body)(void);
    ucontext_t own, caller;
    char *stack;
    size_t size;
    const void *caller_stack;
    size_t caller_size;
};

static fiber *entering;
uintptr_t native_stack_top;

static void start(void)
{
    fiber *f = entering;
    __sanitizer_finish_switch_fiber(NULL, &f->caller_stack, &f->caller_size);
    f->body();
}

/* swapcontext() would make ASan print a warning, which the tests would take for a script's stderr. */
static void switch_to(ucontext_t *from, const ucontext_t *to)
{
    volatile int returned = 0;
    getcontext(from);
    if (returned++ == 0)
        setcontext(to);
}

fiber *fiber_new(void (*body)(void), size_t stack_size)
{
    fiber *f = must_zalloc(sizeof *f);
    f->body = body;
    f->size = stack_size * SCALE;
    char *mapped = mmap(NULL, GUARD + f->size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    f->stack = mapped + GUARD;
    if (mapped == MAP_FAILED || mprotect(f->stack, f->size, PROT_READ | PROT_WRITE) != 0)
        abort();
    getcontext(&f->own);
    f->own.uc_stack = (stack_t){ .ss_sp = f->stack, .ss_size = f->size };
    makecontext(&f->own, start, 0);
    return f;
}

void fiber_free(fiber *f)
{
    if (!f)
        return;
    size_t unused = (size_t)f->own.uc_mcontext.gregs[REG_RSP] - (uintptr_t)f->stack;
    __asan_unpoison_memory_region(f->stack + (unused & ~(size_t)4095), f->size - (unused & ~(size_t)4095));
    munmap(f->stack - GUARD, GUARD + f->size);
    free(f);
}

void fiber_resume(fiber *f)
{
    void *fake_stack;
    entering = f;
    __sanitizer_start_switch_fiber(&fake_stack, f->stack, f->size);
    switch_to(&f->caller, &f->own);
    __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
}

void fiber_suspend(fiber *f)
{
    void *fake_stack;
    __sanitizer_start_switch_fiber(&fake_stack, f->caller_stack, f->caller_size);
    switch_to(&f->own, &f->caller);
    __sanitizer_finish_switch_fiber(fake_stack, &f->caller_stack, &f->caller_size);
}

size_t fiber_stack_left(const fiber *f)
{
    return ((uintptr_t)__builtin_frame_address(0) - (uintptr_t)f->stack) / SCALE;
}

/* A fiber's own stack is large here, and has a guard. */
void fiber_call_on_main_stack(const fiber *f, void (*body)(void *arg, size_t room), void *arg)
{
    body(arg, fiber_stack_left(f) * SCALE);
}

size_t main_stack_left(void)
{
    size_t used = native_stack_top - (uintptr_t)__builtin_frame_address(0);
    return used < MAIN_STACK_ROOM ? MAIN_STACK_ROOM - used : 0;
}
