/* The guest as an instance beside the core's. The core cannot point into its memory, so it works on copies. */
#include "core/assets.h"
#include "core/base/mem.h"
#include "core/run/output.h"
#include "core/run/stop.h"
#include "wasm/js.h"

enum { WASM_PAGE = 64 << 10, TOP_BLOCK = 16 };

struct guest {
    hutch_sandbox *box;
    buf asset; /* the last one that it asked for */
};

typedef struct span_copy {
    struct span_copy *next;
    uint32_t at;
    size_t len;
    char data[];
} span_copy;

/* An instance of the core has one thread. */
static struct {
    guest *running;
    span_copy *spans, **spans_end; /* of the import in progress, oldest first */
    uint64_t args[IMPORT_MOST_PARAMS];
    buf asset; /* the last one that no guest asked for */
    struct {
        uint32_t heap_top_at;
        char build_id[32];
    } trailer;
    bytes booted;
    char *heap;           /* a copy of one guest's */
    const guest *loading; /* that guest, if the copy is being written */
} shared;

static void read_trailer(void)
{
    if (!shared.trailer.heap_top_at)
        js_image_read(js_image_len() - sizeof shared.trailer, &shared.trailer, sizeof shared.trailer);
}

bytes platform_build_id(void)
{
    read_trailer();
    return (bytes){ shared.trailer.build_id, sizeof shared.trailer.build_id };
}

bytes platform_booted_heap(void)
{
    return shared.booted;
}

uint64_t guest_least_memory(void)
{
    return GUEST_INITIAL_BYTES;
}

hutch_status guest_new(hutch_sandbox *box, guest **out, hutch_error *err)
{
    guest *g = mem_zalloc(sizeof *g);
    if (!g || !js_guest_new(g)) {
        mem_free(g);
        return fail(err, HUTCH_NO_MEMORY, "there is no room for another sandbox's memory; close some sandboxes");
    }
    g->box = box;
    *out = g;
    return HUTCH_OK;
}

void guest_free(guest *g)
{
    if (!g)
        return;
    guest_put_heap_back();
    js_guest_free(g);
    buf_free(&g->asset);
    mem_free(g);
}

/* The heap */

static uint64_t memory_size_of(const guest *g)
{
    return (uint64_t)js_guest_pages(g) * WASM_PAGE;
}

static size_t heap_len_of(const guest *g)
{
    return (size_t)(memory_size_of(g) - GUEST_STACK_BYTES);
}

/* In whole pages, and at least the booted image. */
static size_t used_up_to(const guest *g, uint32_t top)
{
    uint64_t used = ((uint64_t)top + TOP_BLOCK + WASM_PAGE - 1) / WASM_PAGE * WASM_PAGE - GUEST_STACK_BYTES;
    used = used > js_image_len() ? used : js_image_len();
    return used < heap_len_of(g) ? (size_t)used : heap_len_of(g);
}

static uint32_t top_of(const guest *g)
{
    uint32_t top;
    read_trailer();
    js_guest_read(g, shared.trailer.heap_top_at, &top, sizeof top);
    return top;
}

size_t FOR_JS(guest_heap_used)(const guest *g)
{
    return used_up_to(g, top_of(g));
}

void guest_put_heap_back(void)
{
    if (shared.loading) {
        uint32_t top;
        memcpy(&top, shared.heap + shared.trailer.heap_top_at - GUEST_STACK_BYTES, sizeof top);
        js_guest_write(shared.loading, GUEST_STACK_BYTES, shared.heap, used_up_to(shared.loading, top));
    }
    mem_free(shared.heap);
    shared.heap = NULL;
    shared.loading = NULL;
}

static bool copy_heap(const guest *g, size_t room)
{
    guest_put_heap_back();
    if (!(shared.heap = mem_zalloc(room)))
        return false;
    js_guest_read(g, GUEST_STACK_BYTES, shared.heap, guest_heap_used(g));
    return true;
}

static bool copy_booted_heap(void)
{
    char *copy = shared.booted.ptr ? NULL : mem_alloc(js_image_len());
    if (copy) {
        js_image_read(0, copy, js_image_len());
        shared.booted = (bytes){ copy, js_image_len() };
    }
    return shared.booted.ptr != NULL;
}

/* The core grows a guest only to load a heap into it. */
bool guest_grow(guest *g, uint64_t memory_size)
{
    if (memory_size % WASM_PAGE || !js_guest_grow(g, (uint32_t)(memory_size / WASM_PAGE)) ||
        memory_size_of(g) != memory_size || !copy_heap(g, heap_len_of(g)))
        return false;
    shared.loading = g;
    return true;
}

guest_heap guest_heap_of(const guest *g)
{
    if (shared.loading == g)
        return (guest_heap){ shared.heap, heap_len_of(g), guest_heap_used(g), memory_size_of(g) };
    size_t len = guest_heap_used(g), used = (size_t)top_of(g) + TOP_BLOCK - GUEST_STACK_BYTES;
    if (!copy_booted_heap() || !copy_heap(g, len))
        return (guest_heap){ .memory_size = memory_size_of(g) };
    return (guest_heap){ shared.heap, len, used < len ? used : len, memory_size_of(g) };
}

/* Running */

resume_outcome guest_resume(guest *g, guest_message message, uint64_t id, uint32_t len, uint32_t *state)
{
    guest_put_heap_back();
    shared.running = g;
    resume_outcome outcome = js_guest_resume(g, message, id, len, state);
    shared.running = NULL;
    buf_free(&g->asset);
    return outcome;
}

void guest_call_out(guest *g, void (*function)(void *), void *arg)
{
    function(arg);
}

bool FOR_JS(guest_tick)(guest *g)
{
    shared.running = NULL;
    js_breathe();
    shared.running = g;
    return sandbox_tick(g->box);
}

bool FOR_JS(guest_may_grow)(guest *g, uint32_t more_pages)
{
    return sandbox_may_grow(g->box, memory_size_of(g) + (uint64_t)more_pages * WASM_PAGE);
}

char *guest_span_copy(uint32_t at, uint64_t len)
{
    span_copy *copy = len < PTRDIFF_MAX ? mem_alloc(sizeof *copy + (size_t)len) : NULL;
    if (!copy) {
        stop_run(shared.running->box, STOP_HOST_FAILED);
        return NULL;
    }
    *copy = (span_copy){ NULL, at, (size_t)len };
    js_guest_read(shared.running, at, copy->data, copy->len);
    *shared.spans_end = copy;
    shared.spans_end = &copy->next;
    return copy->data;
}

const guest_import *FOR_JS(guest_find_import)(const char *module, const char *name)
{
    return import_find(bytes_of(module), bytes_of(name));
}

const char *FOR_JS(guest_import_params)(const guest_import *import)
{
    return import->params;
}

/* Where to put the arguments for guest_invoke(). */
uint64_t *FOR_JS(guest_import_args)(void)
{
    return shared.args;
}

int32_t FOR_JS(guest_invoke)(guest *g, const guest_import *import, uint32_t pages)
{
    shared.spans_end = &shared.spans;
    int32_t answer = import_invoke(import, g->box, &(guest_memory){ 0, (uint64_t)pages * WASM_PAGE }, shared.args);
    for (span_copy *copy; (copy = shared.spans); mem_free(copy)) {
        shared.spans = copy->next;
        js_guest_write(g, copy->at, copy->data, copy->len);
    }
    return answer;
}

/* In place of src/core/assets.c: the packs stay outside, and are loaded on first use. */
bool asset_find(bytes name, bytes *out)
{
    guest *g = shared.running;
    buf *asset = g ? &g->asset : &shared.asset;
    buf_reset(asset);
    asset_outcome outcome = js_asset(name.ptr, name.len, asset);
    /* The script must not take it that there is no such module or locale. */
    if (g && outcome == ASSET_UNREACHABLE)
        output_note(g->box, BYTES("A part of hutch that this script needs could not be loaded. Try again."));
    if (g && (outcome == ASSET_UNREACHABLE || asset->failed))
        stop_run(g->box, STOP_HOST_FAILED);
    *out = buf_bytes(asset);
    return outcome == ASSET_FOUND && !asset->failed;
}
