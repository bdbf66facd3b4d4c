/* A thread that advances Wasmtime's epoch while any guest computes. It ends by itself soon after the last one. */
#pragma once

#include <stdbool.h>
#include <wasm.h>

/* Call once. */
void watchdog_init(wasm_engine_t *engine);

/* Bracket each stay in guest code. If the first fails there is no thread, and the guest must not run. */
bool watchdog_enter(void);
void watchdog_leave(void);

/* Between those two: starts the thread again if this is the child of a fork. False if that fails. */
bool watchdog_keep(void);
