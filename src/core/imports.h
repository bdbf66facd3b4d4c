/* The functions that the guest may call. Every argument is hostile. */
#pragma once

#include "core/base/bytes.h"
#include "hutch.h"

/* The tests also build the guest natively, to put it under sanitizers. Its pointers are then the host's own. */
#ifdef HUTCH_NATIVE_GUEST
typedef uintptr_t guest_pointer;
#else
typedef uint32_t guest_pointer;
#endif

typedef struct {
    uintptr_t base;
    uint64_t len;
} guest_memory;

/* In the npm package the core is WebAssembly too, and cannot point into the guest. Its host lends it a copy, which is
 * written back when the import returns. */
char *guest_span_copy(uint32_t at, uint64_t len);

/* The one way into guest memory. NULL unless the whole range is inside it. The guest does not run while an import
 * does, so the bytes hold still until the import returns; copy what must last longer. */
static inline char *guest_span(const guest_memory *memory, uint64_t at, uint64_t len)
{
    if (at > memory->len || len > memory->len - at)
        return NULL;
#ifdef __wasm__
    return guest_span_copy((uint32_t)at, len);
#else
    return (char *)(memory->base + (uintptr_t)at); // NOLINT(performance-no-int-to-ptr)
#endif
}

enum { IMPORT_MOST_PARAMS = 9 };

typedef struct {
    const char *module, *name;
    const char *params; /* 'i' for each i32, which arrives zero-extended, and 'I' for each i64 */
    int32_t (*handle)(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args);
    bool is_for_files;
} guest_import;

/* NULL if the core has no such import. */
const guest_import *import_find(bytes module, bytes name);
