#include "core/save/saved.h"

#include "core/base/wire.h"
#include "core/files/snapshot.h"
#include "core/save/image.h"
#include "core/save/save.h"

#include <sodium/utils.h>

void saved_free(saved *s)
{
    buf *parts[] = { &s->base, &s->journal, &s->ledger, &s->image, &s->files };
    for (size_t i = 0; i < COUNT(parts); i++)
        buf_free(parts[i]);
    sodium_memzero(s, sizeof *s);
}

static void swap(buf *a, buf *b)
{
    buf held = *a;
    *a = *b;
    *b = held;
}

static bool keep_record(saved *s, record_kind kind, buf *content)
{
    if (kind == RECORD_JOURNAL) {
        buf_add(&s->journal, buf_bytes(content));
    } else if (kind == RECORD_FILES) {
        wire_put(&s->files, s->journal.len);
        wire_put_bytes(&s->files, buf_bytes(content));
    } else if (kind == RECORD_LEDGER) {
        swap(&s->ledger, content);
        s->ledger_at = s->journal.len;
    } else if (kind == RECORD_IMAGE) {
        swap(&s->image, content);
        s->image_at = s->journal.len;
        s->image_files_end = s->files.len;
    } else {
        swap(&s->base, content);
    }
    return !s->journal.failed && !s->files.failed;
}

/* A generous bound on what a sandbox with these limits can save: the base has a copy of the files and the memory. */
static uint64_t room_left(const saved *s, const hutch_limits *limits)
{
    enum { LEDGER = 64 << 20, COPIES = 4 };
    uint64_t most = LEDGER + COPIES * (limits->memory_bytes + limits->files_bytes + limits->history_bytes);
    uint64_t used = s->base.len + s->journal.len + s->files.len;
    return used < most ? most - used : 0;
}

/* A whole copy runs from a base to an end. In a state, one that a crash cut short is ignored. */
static hutch_status read_records(container *c, const hutch_limits *limits, saved *out, hutch_error *err)
{
    saved copy = { 0 };
    buf content = { 0 };
    bool is_whole = false, in_copy = false;
    hutch_status status;
    for (record_kind kind;
         (status = container_next(c, room_left(in_copy ? &copy : out, limits), &kind, &content, err)) == HUTCH_OK &&
         kind;) {
        if (kind == RECORD_BASE) {
            saved_free(&copy);
            in_copy = true;
        }
        if (kind > RECORD_END || (!in_copy && (kind == RECORD_END || !is_whole || !c->is_state))) {
            status = fail(err, HUTCH_BAD_SAVE, "the save is damaged: its records are out of order");
        } else if (kind == RECORD_END) {
            saved_free(out);
            *out = copy;
            copy = (saved){ 0 };
            in_copy = false;
            is_whole = true;
        } else if (!keep_record(in_copy ? &copy : out, kind, &content)) {
            status = fail_memory(err);
        }
        if (status != HUTCH_OK)
            break;
    }
    if (status == HUTCH_OK && !c->is_state && (in_copy || !is_whole))
        status = fail(err, HUTCH_BAD_SAVE, "the save is cut short");
    out->has_partial_copy = in_copy;
    saved_free(&copy);
    buf_free(&content);
    return status;
}

static hutch_status survey(saved *s, hutch_error *err)
{
    size_t at = 0;
    for (journal_entry entry; entry_read(buf_bytes(&s->journal), &at, &entry);) {
        if (entry.kind == ENTRY_CALL || entry.kind == ENTRY_BASE)
            s->last_call = entry.id;
        if (entry.kind == ENTRY_BASE)
            s->replay_from = at;
        else if (entry.kind == ENTRY_NONCE)
            s->nonce = entry.data;
        else if (entry.kind == ENTRY_OPTIONS)
            s->was_guarded = entry.number & OPTIONS_GUARDED;
        s->is_full |= entry.kind == ENTRY_FULL;
    }
    if (at == s->journal.len && s->last_call < INT64_MAX)
        return HUTCH_OK;
    return fail(err, HUTCH_BAD_SAVE, "the save's journal is damaged, or is from a later hutch");
}

hutch_status saved_check_whole(const saved *s, hutch_error *err)
{
    return s->journal.len ? HUTCH_OK : fail(err, HUTCH_BAD_SAVE, "the save is cut short");
}

hutch_status saved_read(bytes data, bytes key, const hutch_limits *limits, saved *out, hutch_error *err)
{
    container c;
    hutch_status status = container_open(data, key, &c, err);
    if (status == HUTCH_OK)
        status = read_records(&c, limits, out, err);
    if (status != HUTCH_OK)
        return status;
    out->container = c;
    return survey(out, err);
}

/* Each copy would make such a call: on one approval, or without being charged for it. */
static bool holds_a_grant(const broker *b)
{
    const call *c = b->waiting.first;
    while (c && !c->in_doubt)
        c = c->next;
    return c || b->approved.first;
}

hutch_status saved_copy(hutch_sandbox *box, saved *out, hutch_error *err)
{
    if (holds_a_grant(&box->broker))
        return fail(err, HUTCH_BAD_STATE,
                    "cannot fork while a call is approved or in doubt, as each copy could make it; resume first");
    hutch_status status = save_prepare(box, "fork", err);
    if (status != HUTCH_OK)
        return status;
    buf_add(&out->base, buf_bytes(&box->base));
    buf_add(&out->journal, buf_bytes(&box->journal.content));
    buf content = { 0 };
    files_snapshot(&box->files, 0, &content);
    bool kept = !out->base.failed && !content.failed && keep_record(out, RECORD_FILES, &content);
    buf_reset(&content);
    image_write(box, &content);
    kept = kept && !content.failed && keep_record(out, RECORD_IMAGE, &content);
    buf_free(&content);
    return kept ? survey(out, err) : fail_memory(err);
}
