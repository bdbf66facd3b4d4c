/* All that depends on the operating system and the processor. system_linux.c is the one port so far. */
#pragma once

#include "core/base/bytes.h"

/* Address space that is not yet usable. NULL on failure. */
void *system_reserve(size_t len);
void system_release(void *at, size_t len);
bool system_make_usable(void *at, size_t len);

/* Throws away the content. It reads as zeros afterwards, and costs no memory. */
bool system_discard(void *at, size_t len);

/* As system_discard(), and makes the range unusable again. */
bool system_make_unusable(void *at, size_t len);

/* Makes `at` a private copy of `image`, which is page-aligned constant data of this program. Where the system can, the
 * pages are shared until they are written. */
bool system_map_copy(void *at, bytes image);

/* How many separate ranges of memory the process may have. */
size_t system_most_mappings(void);

/* Compiled code relies on the processor rounding to nearest, keeping tiny numbers and raising no signal, and a library
 * may have set it otherwise. The first returns what the second needs to undo it. */
uint32_t system_standard_floats(void);
void system_restore_floats(uint32_t before);

/* Calls function(arg) on the stack that grows down from `top`, having stored the present stack's lowest used address
 * in *left_at. */
void system_call_on_stack(void *arg, void (*function)(void *), void *top, void **left_at);

/* Call once, just after Wasmtime has installed its signal handlers. `code` is the guest's machine code. */
void system_watch_faults(bytes code);

/* Makes sure that a fault in guest code goes to Wasmtime, even if a library has since installed a handler, or this
 * thread blocks signals. Looking costs system calls, so unless it is `urgent`, a look of a moment ago will do. */
void system_claim_faults(bool urgent);

/* A detached thread that takes no signals. */
bool system_start_thread(void *(*body)(void *));
