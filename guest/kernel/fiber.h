/* A stack of its own for blocking C code. wasm/fiber.c makes it with Asyncify. */
#pragma once

#include <stddef.h>

typedef struct fiber fiber;

/* `body` must not return. */
fiber *fiber_new(void (*body)(void), size_t stack_size);

/* Abandons it wherever it is suspended. Accepts NULL. */
void fiber_free(fiber *f);

/* From the main stack: runs it until it suspends. */
void fiber_resume(fiber *f);

/* From the fiber itself. */
void fiber_suspend(fiber *f);
size_t fiber_stack_left(const fiber *f);

/* From the fiber itself: calls `body`, which must not suspend, on what is left of the main stack. */
void fiber_call_on_main_stack(const fiber *f, void (*body)(void *arg, size_t room), void *arg);

/* From the main stack: how much of it may still be used. */
size_t main_stack_left(void);
