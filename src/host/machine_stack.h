/* The machine stacks that guest code runs on, so that the caller's may be small. */
#pragma once

#include <stddef.h>

/* QuickJS sees only the stack in linear memory. This one is so much larger that QuickJS's own check fires first. */
#define MACHINE_STACK_FOR_GUEST ((size_t)96 << 20)

/* The top of a stack that has that much, and room for imports below. NULL if the system has no room. */
char *machine_stack_acquire(void);
void machine_stack_release(char *top);
