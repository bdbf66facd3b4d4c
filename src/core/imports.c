/* The guest's imports, apart from files. guest/kernel/imports.h names their parameters. */
#include "core/files/imports.h"
#include "core/journal/replay.h"
#include "core/run/output.h"
#include "core/run/query.h"
#include "core/run/stop.h"

enum { REFUSED = -1, LONGEST_NAP_MS = 20, MOST_ENTROPY = 64 << 10, LAST_WASI_CLOCK = 3 };

static bool read_bytes(const guest_memory *memory, const uint64_t *at_and_len, bytes *out)
{
    *out =
        at_and_len[1] ? (bytes){ guest_span(memory, at_and_len[0], at_and_len[1]), (size_t)at_and_len[1] } : BYTES("");
    return out->ptr != NULL;
}

static int32_t take(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    bytes offered = box->run.offered;
    char *into = guest_span(memory, args[0], args[1]);
    if (!into || args[1] != offered.len)
        return REFUSED;
    if (offered.len)
        memcpy(into, offered.ptr, offered.len);
    return 0;
}

static int32_t query(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    bytes key, answer;
    box->run.offered = (bytes){ 0 };
    if (!read_bytes(memory, args + 1, &key) || !query_answer(box, (guest_query)args[0], key, &answer) ||
        answer.len > INT32_MAX)
        return REFUSED;
    box->run.offered = answer;
    return (int32_t)answer.len;
}

static int32_t emit(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    bytes data;
    return read_bytes(memory, args + 1, &data) && output_accept(box, (guest_channel)args[0], data) ? 0 : REFUSED;
}

static int32_t call_tool(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    bytes name, text;
    if (box->run.stop || !read_bytes(memory, args + 1, &name) || !read_bytes(memory, args + 3, &text))
        return REFUSED;
    broker_ask(box, args[0], name, text);
    return box->run.stop ? REFUSED : 0;
}

static int32_t poll_stop(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    stop_poll(box);
    return box->run.stop != STOP_NONE;
}

static int32_t wake_at(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    box->run.wake_ms = args[0] > INT64_MAX ? INT64_MAX : (int64_t)args[0];
    return 0;
}

static int32_t nap(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    if (!box->run.stop && !box->replay)
        platform_nap(args[0] < LONGEST_NAP_MS ? (uint32_t)args[0] : LONGEST_NAP_MS);
    return poll_stop(box, memory, args);
}

static int32_t set_exit_code(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    box->run.result->exit_code = (uint8_t)args[0];
    return 0;
}

/* Both clocks come from one journaled reading. */
static int32_t clock_time_get(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    char *into = guest_span(memory, args[2], sizeof(uint64_t));
    if (!into || args[0] > LAST_WASI_CLOCK)
        return into ? WASI_EINVAL : WASI_EFAULT;
    int64_t ms = sandbox_read_clock(box) - (args[0] == CLOCK_OF_DAY ? 0 : box->run.clock.away_ms);
    uint64_t ns = (uint64_t)ms * NS_PER_MS;
    memcpy(into, &ns, sizeof ns);
    return 0;
}

static int32_t recall_entropy(hutch_sandbox *box, char *into, size_t len)
{
    journal_entry drawn;
    if (!replay_next(box, ENTRY_ENTROPY, &drawn))
        return WASI_EIO;
    if (drawn.data.len != len)
        replay_diverge(box, "the script draws another amount of randomness");
    memcpy(into, drawn.data.ptr, drawn.data.len < len ? drawn.data.len : len);
    return 0;
}

static int32_t random_get(hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    char *into = guest_span(memory, args[0], args[1]);
    if (!into || args[1] > MOST_ENTROPY)
        return into ? WASI_EINVAL : WASI_EFAULT;
    if (box->replay)
        return recall_entropy(box, into, (size_t)args[1]);
    if (platform_entropy(into, (size_t)args[1]) &&
        sandbox_record(box, &(journal_entry){ ENTRY_ENTROPY, .data = { into, (size_t)args[1] } }))
        return 0;
    stop_run(box, STOP_HOST_FAILED);
    return WASI_EIO;
}

const guest_import *import_find(bytes module, bytes name)
{
    static const guest_import imports[] = {
        { "hutch", "take", "ii", take },
        { "hutch", "query", "iii", query },
        { "hutch", "emit", "iii", emit },
        { "hutch", "call", "Iiiii", call_tool },
        { "hutch", "poll", "", poll_stop },
        { "hutch", "wake_at", "I", wake_at },
        { "hutch", "nap", "i", nap },
        { "hutch", "set_exit_code", "i", set_exit_code },
        { "wasi_snapshot_preview1", "clock_time_get", "iIi", clock_time_get },
        { "wasi_snapshot_preview1", "random_get", "ii", random_get },
    };
    for (size_t i = 0; i < COUNT(imports); i++)
        if (bytes_is(module, imports[i].module) && bytes_is(name, imports[i].name))
            return &imports[i];
    return file_import_find(module, name);
}

int32_t import_invoke(const guest_import *import, hutch_sandbox *box, const guest_memory *memory, const uint64_t *args)
{
    box->run.step++;
    box->run.in_import = true;
    if (box->replay)
        replay_step(box);
    int32_t answer =
        import->is_for_files ? file_import_invoke(import, box, memory, args) : import->handle(box, memory, args);
    box->run.in_import = false;
    return answer;
}
