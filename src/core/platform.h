/* All that the core needs from the place where it runs. Each host defines these functions. */
#pragma once

#include "core/abi.h"
#include "core/files/host_folder.h"
#include "core/imports.h"

/* Milliseconds since 1970. */
int64_t platform_wall_ms(void);
uint64_t platform_monotonic_ns(void);

/* Of the calling thread. It may be a fraction of a millisecond ahead, and then step back. */
uint64_t platform_cpu_ns(void);

bool platform_entropy(void *into, size_t len);
void platform_nap(uint32_t ms);

/* Calls function(arg), which never calls the application, with 1 MB of stack or more. False if it cannot. */
bool platform_call_with_stack(void (*function)(void *), void *arg);

/* The pack that tools/pack.mjs writes. */
bytes platform_assets(void);

/* The hash of the guest's code, assets and booted image. */
bytes platform_build_id(void);

/* Opens a state file for this process alone, and makes it if need be. Close it with platform_close_store(). */
hutch_status platform_open_store(const char *path, hutch_store *out, hutch_error *err);
void platform_drop_content(hutch_store *store);
void platform_close_store(hutch_store *store);

/* For what a store's function returned. */
const char *platform_error_text(int32_t error);

/* A lock that its holder may take again. platform_lock_take() returns how often it is now held. With `on_wait`, it
 * calls that until the lock is free, and does not block. */
typedef struct platform_lock platform_lock;
platform_lock *platform_lock_new(void);
unsigned platform_lock_take(platform_lock *lock, void (*on_wait)(void *), void *arg);
void platform_lock_release(platform_lock *lock);
void platform_lock_free(platform_lock *lock);

/* A file of lines, made if need be. Reading and appending go between a take that gave 0 and a release; no other writer
 * gets in meanwhile. An append is all or nothing, and `size` is the file's before it. Errors are errno values. */
typedef struct audit_file audit_file;
hutch_status audit_file_open(const char *path, audit_file **out, hutch_error *err);
const char *audit_file_path(const audit_file *file);
int32_t audit_file_take(audit_file *file, void (*on_wait)(void *), void *arg, uint64_t *size);
bool audit_file_read(audit_file *file, uint64_t at, char *into, size_t len);
int32_t audit_file_append(audit_file *file, uint64_t size, bytes line);
void audit_file_release(audit_file *file);
void audit_file_free(audit_file *file);

typedef struct guest guest;

/* The least linear memory that a guest can have. */
uint64_t guest_least_memory(void);

/* A guest as it was just after boot, which calls back into `box`. */
hutch_status guest_new(hutch_sandbox *box, guest **out, hutch_error *err);
void guest_free(guest *g);

/* Linear memory above the main stack, which holds nothing between slices. It lasts until the guest runs or grows. */
typedef struct {
    char *ptr;
    size_t len;
    size_t used; /* as the guest tells it, but never more than `len` */
    uint64_t memory_size;
} guest_heap;

guest_heap guest_heap_of(const guest *g);

/* The start of a new guest's heap, in whole pages. The rest is zero. */
bytes platform_booted_heap(void);

/* Makes linear memory exactly this large. */
bool guest_grow(guest *g, uint64_t memory_size);

typedef enum {
    RESUME_RETURNED,
    RESUME_TRAPPED,      /* or was cut off because sandbox_tick() asked */
    RESUME_OUT_OF_STACK, /* the machine's stack, not the one in linear memory */
    RESUME_NO_ROOM,      /* the host could not get a stack or a thread for it */
} resume_outcome;

/* Calls the guest's export. After any outcome but the first, the guest can only be freed. */
resume_outcome guest_resume(guest *g, guest_message message, uint64_t id, uint32_t len, uint32_t *state);

/* From inside an import or a tick: runs the application's code on the stack that called guest_resume(). */
void guest_call_out(guest *g, void (*function)(void *), void *arg);

/* What the core offers in return. The host calls these only from inside guest_resume(). */

int32_t import_invoke(const guest_import *import, hutch_sandbox *box, const guest_memory *memory, const uint64_t *args);

/* Call about every 10 ms while the guest computes. False means: cut the guest off now. */
bool sandbox_tick(hutch_sandbox *box);

/* Call before linear memory grows. False means: refuse. */
bool sandbox_may_grow(hutch_sandbox *box, uint64_t new_size);

/* Call if the host cannot give the guest what it is entitled to, such as that memory. It stops the run. */
void sandbox_host_failed(hutch_sandbox *box);
