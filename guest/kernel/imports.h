/* The guest's side of src/core/imports.h. Pointers are passed as uintptr_t. */
#pragma once

#include "core/abi.h"

#include <stddef.h>

#define IMPORT_LIST(...) __VA_ARGS__

/* Declares int32_t host_NAME(params). `args` names the parameters again, for the native build. */
#ifdef __wasm__
#define IMPORT(module, name, params, args) \
    __attribute__((import_module(module), import_name(#name))) int32_t host_##name params
#else
int32_t native_import(const void **cache, const char *module, const char *name, const uint64_t *args);
#define IMPORT(module, name, params, args) \
    static inline int32_t host_##name params \
    { \
        static const void *cache; \
        return native_import(&cache, module, #name, (const uint64_t[]){ IMPORT_LIST args }); \
    } \
    _Static_assert(1, "takes the semicolon")
#endif

#define WASI "wasi_snapshot_preview1"

IMPORT("hutch", take, (uintptr_t into, uintptr_t len), (into, len));
IMPORT("hutch", query, (uint32_t kind, uintptr_t key, uintptr_t len), (kind, key, len));
IMPORT("hutch", emit, (uint32_t channel, uintptr_t data, uintptr_t len), (channel, data, len));
IMPORT("hutch", call, (uint64_t id, uintptr_t name, uintptr_t name_len, uintptr_t args, uintptr_t args_len),
       (id, name, name_len, args, args_len));
IMPORT("hutch", poll, (void), (0));
IMPORT("hutch", wake_at, (uint64_t ms), (ms));
IMPORT("hutch", nap, (uint32_t ms), (ms));
IMPORT("hutch", set_exit_code, (uint32_t code), (code));
IMPORT(WASI, clock_time_get, (uint32_t clock, uint64_t precision, uintptr_t ns), (clock, precision, ns));
IMPORT(WASI, random_get, (uintptr_t into, uintptr_t len), (into, len));
