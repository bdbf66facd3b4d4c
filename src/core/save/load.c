#include "core/save/load.h"

#include "core/base/wire.h"
#include "core/files/application.h"
#include "core/files/snapshot.h"
#include "core/journal/replay.h"
#include "core/run/drive.h"
#include "core/save/history.h"
#include "core/save/image.h"

static hutch_status take_store(hutch_sandbox *box, const hutch_options *options, hutch_error *err)
{
    durable_state *s = &box->state;
    if (options->state_path && options->store)
        return fail(err, HUTCH_INVALID, "give a state path or a store, not both");
    hutch_status status = HUTCH_OK;
    if (options->store)
        status = read_sized(&s->store, sizeof s->store, options->store, "hutch_store", err);
    if (options->store && status == HUTCH_OK && (!s->store.append || (s->store.content_len && !s->store.content)))
        return fail(err, HUTCH_INVALID, "the store needs `append`, and `content` if it has any");
    if (options->state_path)
        s->owns_store = (status = platform_open_store(options->state_path, &s->store, err)) == HUTCH_OK;
    s->is_stale = true;
    return status;
}

hutch_status load_read(hutch_sandbox *box, const hutch_options *options, saved *out, hutch_error *err)
{
    durable_state *s = &box->state;
    bytes key = { options->key, options->key_len };
    hutch_status status = container_check_key(key, err);
    if (status == HUTCH_OK)
        status = take_store(box, options, err);
    if (status != HUTCH_OK)
        return status;
    if (key.len)
        buf_add(&s->key, key);
    if (s->key.failed)
        return fail_memory(err);
    if ((options->saved != NULL) + (options->fork_of != NULL) + (s->store.content_len > 0) > 1)
        return fail(err, HUTCH_INVALID, "a sandbox comes from one of a save, a fork, or a state that is not empty");
    if (options->fork_of)
        return saved_copy(options->fork_of, out, err);
    if (options->saved) {
        status = saved_read((bytes){ options->saved, options->saved_len }, key, &box->limits, out, err);
        return status == HUTCH_OK ? saved_check_whole(out, err) : status;
    }
    if (s->store.content_len == 0)
        return HUTCH_OK;
    status = saved_read((bytes){ s->store.content, s->store.content_len }, key, &box->limits, out, err);
    if (status == HUTCH_OK && s->store.replace)
        status = saved_check_whole(out, err);
    if (status == HUTCH_OK && !out->container.is_state)
        return fail(err, HUTCH_BAD_SAVE, "this is a save and not a state; load it, with a new state to go on in");
    s->seal = out->container.seal;
    s->is_torn = out->container.is_torn;
    s->is_stale = out->has_partial_copy || out->journal.len == 0;
    s->journal_end = out->journal.len;
    s->size = s->store.content_len;
    for (wire w = { buf_bytes(&out->files) }; w.rest.len && wire_number(&w) <= out->journal.len;)
        s->files_ns = files_snapshot_time(wire_bytes(&w));
    s->whole_size = out->base.len + out->journal.len + out->image.len;
    return status;
}

/* Budgets */

typedef struct {
    uint64_t id;
    bytes name, args;
    bool is_request, is_charged;
} past_call;

/* Ids count up by one. */
static past_call *past_call_of(const buf *calls, uint64_t id)
{
    past_call *first = (past_call *)(void *)calls->ptr;
    return calls->len && id - first->id < calls->len / sizeof *first ? first + (id - first->id) : NULL;
}

static bool charges_call(const journal_entry *entry)
{
    if (entry->kind == ENTRY_RULING)
        return entry->number == RULING_SETTLED;
    return (entry->kind == ENTRY_CALL || entry->kind == ENTRY_RELEASE) && entry->number == CALL_ALLOWED;
}

/* Charges the calls that the journal has and the saved ledger lacks. */
static hutch_status charge_the_rest(hutch_sandbox *box, const saved *s, hutch_error *err)
{
    if (s->ledger_at == s->journal.len)
        return HUTCH_OK;
    buf calls = { 0 };
    hutch_status status = HUTCH_OK;
    journal_entry entry;
    for (size_t at = 0; status == HUTCH_OK && entry_read(buf_bytes(&s->journal), &at, &entry);) {
        if (entry.kind == ENTRY_CALL)
            buf_add(&calls,
                    (bytes){ (const char *)&(past_call){ entry.id, entry.name, entry.data, entry_is_request(&entry) },
                             sizeof(past_call) });
        past_call *c = past_call_of(&calls, entry.id);
        bool is_new = at > s->ledger_at;
        if (c && c->is_request)
            continue;
        if (c && entry.kind == ENTRY_RELEASE && entry.data.len)
            c->args = entry.data;
        if (c && charges_call(&entry)) {
            if (is_new && !c->is_charged)
                status = authority_charge_past_call(box->authority, c->name, c->args, err);
            c->is_charged = true;
        } else if (c && is_new && c->is_charged && (entry.kind == ENTRY_ANSWER || entry.kind == ENTRY_LATE) &&
                   entry.number == MESSAGE_VALUE) {
            authority_call_succeeded(box->authority, c->name);
        }
    }
    if (calls.failed)
        status = fail_memory(err);
    buf_free(&calls);
    return status;
}

/* Files */

/* Restores the snapshots in the first `end` bytes of s->files, and gives the `_at` of the last. */
static hutch_status restore_files(hutch_sandbox *box, const saved *s, size_t end, size_t *at, hutch_error *err)
{
    buf list = { 0 };
    for (wire w = { { s->files.ptr, end } }; w.rest.len;) {
        *at = (size_t)wire_number(&w);
        bytes snapshot = wire_bytes(&w);
        buf_add(&list, (bytes){ (const char *)&snapshot, sizeof snapshot });
    }
    hutch_status status = list.failed
                              ? fail_memory(err)
                              : files_restore(&box->files, (bytes *)(void *)list.ptr, list.len / sizeof(bytes), err);
    buf_free(&list);
    return status;
}

static void take_journal(hutch_sandbox *box, saved *s)
{
    box->journal = (journal){ s->journal, .is_full = s->is_full, .listener = box->journal.listener };
    box->base = s->base;
    s->journal = s->base = (buf){ 0 };
    box->broker.last_id = s->last_call;
    box->broker.has_nonce = s->nonce.len == sizeof box->broker.nonce;
    if (box->broker.has_nonce)
        memcpy(box->broker.nonce, s->nonce.ptr, s->nonce.len);
}

/* The three ways to get a guest */

static hutch_status load_by_image(hutch_sandbox *box, saved *s, hutch_error *err)
{
    take_journal(box, s);
    size_t unused, end = journal_end(&box->journal);
    hutch_status status = restore_files(box, s, s->image_files_end, &unused, err);
    if (status == HUTCH_OK)
        status = image_read(box, buf_bytes(&s->image), err);
    if (status == HUTCH_OK && s->image_at < end)
        status = replay_journal(box, s->image_at, &(hutch_replay_options){ 0 }, err);
    return status;
}

static hutch_status load_by_replay(hutch_sandbox *box, saved *s, const hutch_replay_options *how, hutch_error *err)
{
    take_journal(box, s);
    hutch_status status = HUTCH_OK;
    if (box->base.len) {
        wire w = { buf_bytes(&box->base) };
        bytes snapshot = wire_bytes(&w);
        status = files_restore(&box->files, &snapshot, 1, err);
        box->lost_variables = !image_fits_this_build(w.rest);
        if (status == HUTCH_OK && !box->lost_variables)
            status = image_read(box, w.rest, err);
    }
    return status == HUTCH_OK ? replay_journal(box, s->replay_from, how, err) : status;
}

hutch_status load_for_replay(hutch_sandbox *box, saved *s, const hutch_replay_options *how, hutch_error *err)
{
    hutch_status status = saved_check_whole(s, err);
    if (status == HUTCH_OK)
        status = charge_the_rest(box, s, err);
    return status == HUTCH_OK ? load_by_replay(box, s, how, err) : status;
}

static hutch_status load_without_variables(hutch_sandbox *box, saved *s, hutch_error *err)
{
    take_journal(box, s);
    size_t files_at = 0;
    hutch_status status = restore_files(box, s, s->files.len, &files_at, err);
    files_close_all(&box->files);
    bool in_run = false;
    journal_entry entry;
    for (size_t at = 0; status == HUTCH_OK && journal_read(&box->journal, &at, &entry);) {
        in_run = entry.kind == ENTRY_START || (in_run && entry.kind != ENTRY_END);
        if (at > files_at && !entry.clipped && (entry.kind == ENTRY_FILE_WRITE || entry.kind == ENTRY_FILE_REMOVE) &&
            files_apply(&box->files, &entry, NULL) == HUTCH_NO_MEMORY)
            status = fail_memory(err);
    }
    journal_entry end = { ENTRY_END, .time = platform_wall_ms(), .id = 1, .number = HUTCH_RAN_ERROR };
    end.data = BYTES("The run was dropped when the sandbox was loaded without its variables.");
    box->lost_variables = true;
    if (status == HUTCH_OK)
        status = mounts_recall(box, err);
    if (status == HUTCH_OK && ((in_run && !journal_add(&box->journal, &end)) || !history_fold(box)))
        return fail_memory(err);
    return status;
}

hutch_status load_restore(hutch_sandbox *box, const hutch_options *options, saved *s, hutch_error *err)
{
    if (s->was_guarded && !authority_is_guarded(box->authority))
        return fail(err, HUTCH_INVALID, "the saved sandbox had a policy or a token, so it needs one to load");
    hutch_status status = options->fork_of ? HUTCH_OK : charge_the_rest(box, s, err);
    if (status != HUTCH_OK)
        return status;
    if (options->flags & HUTCH_WITHOUT_VARIABLES)
        status = load_without_variables(box, s, err);
    else if (image_fits_this_build(buf_bytes(&s->image)))
        status = load_by_image(box, s, err);
    else
        status = load_by_replay(box, s, &(hutch_replay_options){ 0 }, err);
    box->state.is_stale |= !image_fits_this_build(buf_bytes(&s->image));
    box->is_loaded = true;
    box->broker.has_nonce &= !options->fork_of; /* a fork's calls are its own */
    return status;
}
