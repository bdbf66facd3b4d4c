/* Asyncify saves a fiber's locals as it unwinds, and puts them back as it rewinds. Its frames in linear memory stay
 * where they are. Neither fiber_resume() nor fiber_suspend() is itself instrumented. */
#include "kernel/fiber.h"

#include "kernel/alloc.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ASYNCIFY(name) __attribute__((import_module("asyncify"), import_name(#name)))

typedef struct {
    char *at, *end;
} unwind_data;

ASYNCIFY(start_unwind) void asyncify_start_unwind(unwind_data *data);
ASYNCIFY(stop_unwind) void asyncify_stop_unwind(void);
ASYNCIFY(start_rewind) void asyncify_start_rewind(unwind_data *data);
ASYNCIFY(stop_rewind) void asyncify_stop_rewind(void);

/* The main stack starts at address 0 and grows down to it. Its far end is where fibers unwind to, since what one saves
 * has no relation to the size of its stack. */
enum { UNWIND_FROM = 4096, UNWIND_TO = 1 << 20, MAIN_STACK_MARGIN = 64 << 10 };

static const uint64_t CANARY = 0x5AFE57AC5AFE57ACU;

struct fiber {
    void (*body)(void);
    uintptr_t stack_pointer, main_stack;
    unwind_data data;
    char *saved;
    size_t saved_len, saved_capacity;
    bool suspended;
    uint64_t canary; /* the stack follows, and grows down to here */
};

__asm__(".globaltype __stack_pointer, i32");

static inline uintptr_t get_stack_pointer(void)
{
    uintptr_t pointer;
    __asm__ volatile("global.get __stack_pointer\n local.set %0" : "=r"(pointer));
    return pointer;
}

static inline void set_stack_pointer(uintptr_t pointer)
{
    __asm__ volatile("local.get %0\n global.set __stack_pointer" : : "r"(pointer));
}

fiber *fiber_new(void (*body)(void), size_t stack_size)
{
    fiber *f = must_resize(NULL, sizeof *f + stack_size);
    *f = (fiber){ body, ((uintptr_t)(f + 1) + stack_size) & ~(uintptr_t)15, .canary = CANARY };
    return f;
}

void fiber_free(fiber *f)
{
    if (f)
        free(f->saved);
    free(f);
}

__attribute__((noinline)) void fiber_resume(fiber *f)
{
    uintptr_t main_stack = get_stack_pointer();
    f->main_stack = main_stack;
    set_stack_pointer(f->stack_pointer);
    if (f->suspended) {
        f->data = (unwind_data){ f->saved + f->saved_len, f->saved + f->saved_len };
        asyncify_start_rewind(&f->data);
    }
    f->body();
    asyncify_stop_unwind();
    set_stack_pointer(main_stack);
    if (f->canary != CANARY)
        __builtin_trap();
    f->saved_len = (uintptr_t)f->data.at - UNWIND_FROM;
    if (f->saved_len > f->saved_capacity) {
        f->saved_capacity = f->saved_len * 2;
        f->saved = must_resize(f->saved, f->saved_capacity);
    }
    memcpy(f->saved, f->data.at - f->saved_len, f->saved_len);
}

__attribute__((noinline)) void fiber_suspend(fiber *f)
{
    f->suspended = !f->suspended;
    if (f->suspended) {
        f->stack_pointer = get_stack_pointer();
        f->data = (unwind_data){ (char *)UNWIND_FROM, (char *)UNWIND_TO }; // NOLINT(performance-no-int-to-ptr)
        asyncify_start_unwind(&f->data);
    } else {
        asyncify_stop_rewind();
    }
}

size_t fiber_stack_left(const fiber *f)
{
    uintptr_t pointer = get_stack_pointer(), limit = (uintptr_t)(f + 1);
    return pointer > limit ? pointer - limit : 0;
}

__attribute__((noinline)) void fiber_call_on_main_stack(const fiber *f, void (*body)(void *arg, size_t room), void *arg)
{
    uintptr_t own = get_stack_pointer();
    set_stack_pointer(f->main_stack);
    body(arg, main_stack_left());
    set_stack_pointer(own);
}

size_t main_stack_left(void)
{
    uintptr_t pointer = get_stack_pointer(), limit = UNWIND_TO + MAIN_STACK_MARGIN;
    return pointer > limit ? pointer - limit : 0;
}
