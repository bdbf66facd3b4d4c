/* Wasmtime, set up once for the process, with the guest's module linked to the core's imports. */
#pragma once

#include "core/platform.h"
#include "host/linear_memory.h"

#include <wasmtime.h>

struct guest {
    hutch_sandbox *box;
    linear_memory memory;
    wasmtime_store_t *store; /* its data is this struct */
    wasmtime_func_t resume;
    wasmtime_memory_t exported_memory;
    void *caller_stack; /* while the guest runs: where the application's stack ends */
    uint32_t caller_floats;
};

/* Gives `g`, which has its box and memory, a store with a new instance in it. On failure the store may be set. */
hutch_status engine_instantiate(guest *g, hutch_error *err);
