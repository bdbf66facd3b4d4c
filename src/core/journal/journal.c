/* An entry is its kind, a byte that says which fields follow, and those fields. */
#include "core/journal/journal.h"

#include "core/base/utf8.h"
#include "core/base/wire.h"

enum { NUMBERS = 4, TEXTS = 3, HAS_TEXT = 1 << NUMBERS, IS_CLIPPED = 1 << (NUMBERS + TEXTS), CLIPPED_BYTES = 1024 };

static bool append(journal *j, const journal_entry *entry, bool clipped)
{
    size_t start = j->content.len;
    uint64_t numbers[NUMBERS] = { (uint64_t)entry->time, entry->id, entry->number, entry->check };
    bytes texts[TEXTS] = { entry->name, clipped ? utf8_clip(entry->data, CLIPPED_BYTES) : entry->data,
                           j->is_full ? utf8_clip(entry->note, CLIPPED_BYTES) : entry->note };
    size_t most = 2 + (NUMBERS + TEXTS) * WIRE_LONGEST_NUMBER + texts[0].len + texts[1].len + texts[2].len;
    char *head = buf_extend(&j->content, most);
    if (!head) {
        j->content.failed = false;
        return false;
    }
    char *to = head + 2;
    unsigned present = clipped || entry->clipped ? IS_CLIPPED : 0;
    for (unsigned i = 0; i < NUMBERS; i++) {
        if (numbers[i]) {
            present |= 1U << i;
            to = wire_write_number(to, numbers[i]);
        }
    }
    for (unsigned i = 0; i < TEXTS; i++) {
        if (texts[i].len) {
            present |= (unsigned)HAS_TEXT << i;
            to = wire_write_number(to, texts[i].len);
            memcpy(to, texts[i].ptr, texts[i].len);
            to += texts[i].len;
        }
    }
    head[0] = (char)entry->kind;
    head[1] = (char)present;
    buf_truncate(&j->content, start + (size_t)(to - head));
    return true;
}

bool journal_add(journal *j, const journal_entry *entry)
{
    if (j->is_replaying)
        return true;
    if (!j->is_full && j->full_at && j->content.len + entry->data.len + entry->note.len > j->full_at) {
        if (!append(j, &(journal_entry){ .kind = ENTRY_FULL }, false))
            return false;
        j->is_full = true;
    }
    if (j->is_full && !entry_logs_file(entry->kind) && (entry_is_in_slice(entry->kind) || entry->kind == ENTRY_RESUME))
        return true;
    bool may_clip = j->is_full && entry->kind != ENTRY_OPTIONS && entry->kind != ENTRY_MOUNTS;
    size_t needed = entry->data.len + (entry->kind == ENTRY_ANSWER ? entry->note.len : 0); /* by a replay */
    if (!append(j, entry, may_clip && needed > CLIPPED_BYTES))
        return false;
    if (j->listener.hear)
        j->listener.hear(j->listener.user, entry);
    return true;
}

void journal_add_past(journal *j, const journal_entry *entry)
{
    if (journal_add(j, entry))
        return;
    j->is_full = true;
    if (j->listener.hear)
        j->listener.hear(j->listener.user, entry);
}

bool entry_read(bytes entries, size_t *at, journal_entry *out)
{
    if (entries.len - *at < 2)
        return false;
    const uint8_t *head = (const uint8_t *)entries.ptr + *at;
    wire w = { bytes_from(entries, *at + 2) };
    journal_entry entry = { (entry_kind)head[0], head[1] & IS_CLIPPED };
    entry.time = head[1] & 1 ? (int64_t)wire_number_to(&w, (uint64_t)1 << 50) : 0;
    entry.id = head[1] & 2 ? wire_number(&w) : 0;
    entry.number = head[1] & 4 ? wire_number(&w) : 0;
    entry.check = head[1] & 8 ? wire_number(&w) : 0;
    entry.name = head[1] & HAS_TEXT ? wire_bytes(&w) : BYTES("");
    entry.data = head[1] & HAS_TEXT << 1 ? wire_bytes(&w) : BYTES("");
    entry.note = head[1] & HAS_TEXT << 2 ? wire_bytes(&w) : BYTES("");
    if (w.failed || head[0] == 0 || head[0] >= ENTRY_KINDS)
        return false;
    *out = entry;
    *at = entries.len - w.rest.len;
    return true;
}

void journal_free(journal *j)
{
    buf_free(&j->content);
}
