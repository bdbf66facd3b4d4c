#include "core/files/snapshot.h"
#include "core/save/history.h"
#include "core/save/save.h"

#include <sodium/utils.h>

enum {
    SLOW_TO_REPLAY_NS = 100000000,
    NS_TO_WRITE_A_BYTE = 50,
    NOT_WORTH_REPLACING = 1 << 20,
    GROWTH_BEFORE_REPLACING = 4,
};

static bool write_whole(hutch_sandbox *box, buf *out)
{
    durable_state *s = &box->state;
    bool replaces = s->size == 0 || s->store.replace;
    if (replaces)
        container_begin(&s->seal, buf_bytes(&s->key), true, out);
    s->image_size = save_records(box, &s->seal, out);
    s->whole_size = out->len;
    s->cpu_since_image_ns = 0;
    s->files_ns = box->files.now_ns;
    s->is_stale = false;
    return replaces;
}

static void write_changes(hutch_sandbox *box, flush_kind kind, buf *out)
{
    durable_state *s = &box->state;
    bytes entries = bytes_from(buf_bytes(&box->journal.content), s->journal_end);
    if (entries.len)
        container_add(&s->seal, RECORD_JOURNAL, entries, out);
    /* Otherwise the journal's own calls say what was spent. */
    if (entries.len && (box->journal.is_full || authority_spends_unseen(box->authority)))
        save_ledger(box, &s->seal, out);
    if (kind != FLUSH_CHECKPOINT)
        return;
    bool wants_image =
        box->journal.is_full || s->cpu_since_image_ns > SLOW_TO_REPLAY_NS + s->image_size * NS_TO_WRITE_A_BYTE;
    if (box->files.now_ns != s->files_ns || wants_image)
        save_files(box, s->files_ns, &s->seal, out);
    s->files_ns = box->files.now_ns;
    if (wants_image) {
        s->image_size = save_image(box, &s->seal, out);
        s->cpu_since_image_ns = 0;
    }
}

hutch_status state_flush(hutch_sandbox *box, flush_kind kind, hutch_error *err)
{
    durable_state *s = &box->state;
    if (!s->store.append || box->journal.is_replaying)
        return HUTCH_OK;
    if (s->has_failed)
        return fail(err, HUTCH_SYSTEM,
                    "the state could not be written earlier; close this sandbox and open the state again");
    buf out = { 0 };
    out.failed = kind == FLUSH_CHECKPOINT && !history_tidy(box);
    if (s->is_torn)
        container_mend(&s->seal, &out);
    bool has_grown = s->store.replace && s->size > NOT_WORTH_REPLACING + GROWTH_BEFORE_REPLACING * s->whole_size;
    bool replaces = false;
    if (s->is_stale || (kind == FLUSH_CHECKPOINT && has_grown)) {
        buf_truncate(&out, s->store.replace ? 0 : out.len);
        replaces = write_whole(box, &out) && s->store.replace;
    } else {
        write_changes(box, kind, &out);
    }
    int32_t error = 0;
    if (!out.failed && out.len)
        error = replaces ? s->store.replace(s->store.user, out.ptr, out.len)
                         : s->store.append(s->store.user, out.ptr, out.len, kind != FLUSH_ANSWER);
    s->has_failed = out.failed || error;
    s->is_torn = false;
    s->journal_end = journal_end(&box->journal);
    s->size = (replaces ? 0 : s->size) + out.len;
    buf_free(&out);
    if (error)
        return fail(err, HUTCH_SYSTEM, "the state cannot be written: %s", platform_error_text(error));
    return s->has_failed ? fail_memory(err) : HUTCH_OK;
}

void state_keep_shared_spending(hutch_sandbox *box)
{
    durable_state *s = &box->state;
    if (!s->store.append || !s->size || s->has_failed || s->is_torn || !box->authority ||
        !authority_is_shared(box->authority))
        return;
    buf out = { 0 };
    save_ledger(box, &s->seal, &out);
    if (!out.failed)
        s->store.append(s->store.user, out.ptr, out.len, true);
    buf_free(&out);
}

void state_close(durable_state *s)
{
    if (s->owns_store)
        platform_close_store(&s->store);
    if (s->key.ptr)
        sodium_memzero(s->key.ptr, s->key.len);
    buf_free(&s->key);
    sodium_memzero(s, sizeof *s);
}
