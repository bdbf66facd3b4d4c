/* A guest that calls the core's imports just as its script says. A line is an import's name and its arguments:
 *
 *     12 or -1   that number
 *     'text      the address and length of that text
 *     [text      the address of a list of buffers, which has just that text, and 1
 *
 * "yield N" ends the slice in the guest_state N. After each slice it prints a hash of all that it was told, so a replay
 * that tells it anything else diverges. */
#include "targets.h"

#include "core/base/wire.h"
#include "core/platform.h"

#include <stdlib.h>

enum { MOST_LINES = 200, PAGE = 4096 };

/* One block, so ASan sees any step outside it. A script may use the addresses below 1000 as it likes. */
typedef struct {
    char scratch[1000];
    guest_pointer buffer[2];
    uint64_t told;
    uint32_t at, len;
    char script[PAGE - 1024];
} memory;

struct guest {
    hutch_sandbox *box;
    memory *memory;
    unsigned lines;
};

bytes forbidden_to_guest;

static void invoke(guest *g, bytes name, uint64_t args[IMPORT_MOST_PARAMS])
{
    const guest_import *import = import_find(BYTES("hutch"), name);
    if (!import && !(import = import_find(BYTES("wasi_snapshot_preview1"), name)))
        return;
    for (size_t i = 0; import->params[i]; i++)
        args[i] = import->params[i] == 'I' ? args[i] : (uint32_t)args[i];
    int32_t answer = import_invoke(import, g->box, &(guest_memory){ (uintptr_t)g->memory, PAGE }, args);
    g->memory->told = g->memory->told * 31 + (uint32_t)answer;
    HOLDS(!forbidden_to_guest.len || !memmem(g->memory, PAGE, forbidden_to_guest.ptr, forbidden_to_guest.len));
}

static bytes take_until(bytes *rest, char end)
{
    const char *found = memchr(rest->ptr, end, rest->len);
    bytes taken = { rest->ptr, found ? (size_t)(found - rest->ptr) : rest->len };
    *rest = bytes_from(*rest, taken.len + (found != NULL));
    return taken;
}

static void read_arguments(memory *m, bytes line, uint64_t args[IMPORT_MOST_PARAMS + 1])
{
    for (size_t count = 0; line.len && count < IMPORT_MOST_PARAMS;) {
        bytes word = take_until(&line, ' ');
        guest_pointer text[] = { (guest_pointer)(word.ptr + 1 - (char *)m), (guest_pointer)word.len - 1 };
        if (bytes_starts(word, BYTES("'"))) {
            args[count++] = text[0];
            args[count++] = text[1];
        } else if (bytes_starts(word, BYTES("["))) {
            memcpy(m->buffer, text, sizeof text);
            args[count++] = offsetof(memory, buffer);
            args[count++] = 1;
        } else {
            char digits[24] = "";
            memcpy(digits, word.ptr, word.len < sizeof digits ? word.len : sizeof digits - 1);
            args[count++] = strtoull(digits, NULL, 0);
        }
    }
}

static uint32_t run_slice(guest *g)
{
    memory *m = g->memory;
    while (m->at < m->len && m->len <= sizeof m->script && ++g->lines <= MOST_LINES) {
        bytes rest = { m->script + m->at, m->len - m->at }, line = take_until(&rest, '\n');
        m->at = m->len - (uint32_t)rest.len;
        bytes name = take_until(&line, ' ');
        uint64_t args[IMPORT_MOST_PARAMS + 1] = { 0 };
        read_arguments(m, line, args);
        if (bytes_is(name, "yield"))
            return (uint32_t)args[0];
        invoke(g, name, args);
    }
    return GUEST_DONE;
}

resume_outcome guest_resume(guest *g, guest_message message, uint64_t id, uint32_t len, uint32_t *state)
{
    memory *m = g->memory;
    const uint32_t before_code = sizeof(start_header) + 1;
    message &= ~MESSAGE_AFTER_PAUSE;
    bool starts = message == MESSAGE_START;
    invoke(g, BYTES("take"), (uint64_t[IMPORT_MOST_PARAMS]){ starts ? offsetof(memory, script) : 0, len });
    if (starts) {
        m->at = before_code;
        m->len = len;
    }
    *state = message == MESSAGE_STOP ? GUEST_DONE : run_slice(g);
    m->told = wire_hash(id, (bytes){ (const char *)m, PAGE });
    invoke(g, BYTES("emit"), (uint64_t[IMPORT_MOST_PARAMS]){ CHANNEL_STDOUT, offsetof(memory, told), sizeof m->told });
    return RESUME_RETURNED;
}

hutch_status guest_new(hutch_sandbox *box, guest **out, hutch_error *err)
{
    *out = malloc(sizeof **out);
    **out = (guest){ box, calloc(1, sizeof(memory)) };
    return HUTCH_OK;
}

void guest_free(guest *g)
{
    if (g)
        free(g->memory);
    free(g);
}

void guest_call_out(guest *g, void (*function)(void *), void *arg)
{
    function(arg);
}

uint64_t guest_least_memory(void)
{
    return PAGE;
}

guest_heap guest_heap_of(const guest *g)
{
    return (guest_heap){ (char *)g->memory, PAGE, PAGE, PAGE };
}

bool guest_grow(guest *g, uint64_t memory_size)
{
    return memory_size == PAGE;
}

bytes platform_build_id(void)
{
    return BYTES("scripted");
}

bytes platform_booted_heap(void)
{
    return BYTES("");
}
