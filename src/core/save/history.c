#include "core/save/history.h"

#include "core/base/utf8.h"
#include "core/base/wire.h"
#include "core/files/snapshot.h"
#include "core/journal/log.h"
#include "core/save/image.h"

enum { LOG_SHARE = 4, LONGEST_KEPT = 4096 };

void history_make_room(hutch_sandbox *box)
{
    uint64_t full_at = journal_end(&box->journal) + box->limits.history_bytes;
    box->journal.full_at = full_at < SIZE_MAX ? (size_t)full_at : SIZE_MAX;
}

/* The entry as the log needs it. */
static journal_entry for_the_log(journal_entry entry)
{
    if ((entry.kind == ENTRY_ANSWER || entry.kind == ENTRY_LATE) && entry.number == MESSAGE_VALUE)
        entry.data.len = entry.note.len = 0;
    entry.clipped |= entry.data.len > LONGEST_KEPT;
    entry.data = utf8_clip(entry.data, LONGEST_KEPT);
    return entry;
}

/* Returns how many scripts and effects it left out, with those of earlier folds. */
static uint64_t keep_latest_log(const journal *from, uint64_t room, journal *to, bool *failed)
{
    enum { OVERHEAD = 24 };
    uint64_t total = 0, dropped = 0;
    journal_entry entry;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t at = 0; journal_read(from, &at, &entry);) {
            dropped += pass && entry.kind == ENTRY_BASE ? entry.number : 0;
            if (!log_uses(entry.kind))
                continue;
            entry = for_the_log(entry);
            uint64_t size = OVERHEAD + entry.name.len + entry.data.len + entry.note.len;
            if (pass && total > room)
                dropped += log_lists(entry.kind);
            else if (pass)
                *failed |= !journal_add(to, &entry);
            total = pass ? total - size : total + size;
        }
    }
    return dropped;
}

bool history_fold(hutch_sandbox *box)
{
    buf files_now = { 0 }, base = { 0 };
    files_snapshot(&box->files, 0, &files_now);
    wire_put_bytes(&base, buf_bytes(&files_now));
    image_write(box, &base);
    bool failed = files_now.failed || base.failed;
    buf_free(&files_now);

    journal before = box->journal;
    box->journal = (journal){ 0 };
    journal_entry mark = { ENTRY_BASE, .id = box->broker.last_id };
    mark.number = keep_latest_log(&before, box->limits.history_bytes / LOG_SHARE, &box->journal, &failed);
    if (failed || !journal_add(&box->journal, &mark) || !sandbox_record_options(box) || !broker_record_nonce(box)) {
        journal_free(&box->journal);
        box->journal = before;
        buf_free(&base);
        return false;
    }
    box->journal.listener = before.listener;
    journal_free(&before);
    buf_free(&box->base);
    box->base = base;
    box->state.is_stale = true;
    history_make_room(box);
    return true;
}

bool history_tidy(hutch_sandbox *box)
{
    bool is_due = box->journal.is_full || journal_end(&box->journal) > box->limits.history_bytes;
    return !is_due || box->run.phase != PHASE_IDLE || history_fold(box);
}

bool history_curb(hutch_sandbox *box)
{
    return journal_end(&box->journal) / 2 <= box->limits.history_bytes || history_tidy(box);
}
