/* What the build made of the guest, linked into this program by embedded.S. */
#pragma once

#include "core/base/bytes.h"

extern const char embedded_code[], embedded_code_end[];
extern const char embedded_image[], embedded_image_end[];

/* Wasmtime's precompiled module. */
static inline bytes guest_code_bytes(void)
{
    return (bytes){ embedded_code, (uintptr_t)embedded_code_end - (uintptr_t)embedded_code };
}

/* Linear memory after boot, from the address GUEST_STACK_BYTES on, in whole pages. The rest of it is zero. */
static inline bytes guest_image_bytes(void)
{
    return (bytes){ embedded_image, (uintptr_t)embedded_image_end - (uintptr_t)embedded_image };
}

/* The image ends in this. */
typedef struct {
    uint32_t heap_top_at; /* the address of the allocator's pointer to the end of what it has used */
    char build_id[32];
} image_trailer;

static inline const image_trailer *guest_image_trailer(void)
{
    bytes image = guest_image_bytes();
    return (const image_trailer *)(const void *)(image.ptr + image.len - sizeof(image_trailer));
}
