/* The core as WebAssembly, for the npm package. These are the functions that js/src/worker defines. It also defines
 * those of platform.h for clocks, entropy, host folders and audit files. */
#pragma once

#include "core/platform.h"

#define FROM_JS(name) __attribute__((import_module("env"), import_name(#name))) name
#define FOR_JS(name) __attribute__((export_name(#name))) name

/* A guest is another instance, with a memory of its own. */
bool FROM_JS(js_guest_new)(guest *g);
void FROM_JS(js_guest_free)(guest *g);
uint32_t FROM_JS(js_guest_pages)(const guest *g);
bool FROM_JS(js_guest_grow)(guest *g, uint32_t pages);
void FROM_JS(js_guest_read)(const guest *g, uint32_t at, void *into, size_t len);
void FROM_JS(js_guest_write)(const guest *g, uint32_t at, const void *data, size_t len);
resume_outcome FROM_JS(js_guest_resume)(guest *g, guest_message message, uint64_t id, uint32_t len, uint32_t *state);

/* While a guest computes. It may use the other sandboxes. */
void FROM_JS(js_breathe)(void);

/* The booted image. Its end is the image_trailer of src/host/embedded.h. */
size_t FROM_JS(js_image_len)(void);
void FROM_JS(js_image_read)(size_t at, void *into, size_t len);

/* Appends the asset to *into. */
typedef enum { ASSET_FOUND, ASSET_UNKNOWN, ASSET_UNREACHABLE } asset_outcome;
asset_outcome FROM_JS(js_asset)(const char *name, size_t name_len, buf *into);

/* Returns 0 or an errno value. */
typedef enum { WRITING_APPEND, WRITING_APPEND_DURABLY, WRITING_REPLACE, WRITING_AUDIT_LINE } writing;
int32_t FROM_JS(js_write)(writing what, const char *data, size_t len);

/* What a run gives. */
void FROM_JS(js_on_output)(void *user, uint32_t stream, const char *data, size_t len);
void FROM_JS(js_on_call)(uint64_t id, uint32_t tool_index, const char *args, size_t args_len, const char *key);
void FROM_JS(js_on_effect)(uint64_t id, const char *tool, const char *args, size_t args_len);
void FROM_JS(js_on_fetch)(uint64_t id, const char *method, const char *url, const char *host, uint32_t port,
                          uint32_t is_https, const char *target, const char *const *headers, size_t header_count,
                          const char *body, size_t body_len, double most_bytes);
void FROM_JS(js_on_abandon)(uint64_t id);
void FROM_JS(js_on_wait)(double ms);
void FROM_JS(js_on_result)(void *user, hutch_result *result_take);

/* Call after anything that may have saved or loaded a heap. */
void guest_put_heap_back(void);
