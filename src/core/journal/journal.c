/* An entry is its kind, a byte that says which fields follow, and those fields. Numbers and lengths are LEB128. */
#include "core/journal/journal.h"

#include "core/base/utf8.h"

enum { FIELDS = 3, HAS_TEXT = 1 << FIELDS, IS_CLIPPED = 1 << (2 * FIELDS), LONGEST_NUMBER = 10 };

/* Past this size, entries keep only the start of their data. */
enum { FULL_BYTES = 64 << 20, CLIPPED_BYTES = 1024 };

static char *put_number(char *to, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *to++ = (char)(number | 0x80);
    *to++ = (char)number;
    return to;
}

bool journal_add(journal *j, const journal_entry *entry)
{
    size_t start = j->content.len;
    bool clipped = entry->data.len > CLIPPED_BYTES && start + entry->data.len > FULL_BYTES;
    uint64_t numbers[FIELDS] = { (uint64_t)entry->time, entry->id, entry->number };
    bytes texts[FIELDS] = { entry->name, clipped ? utf8_clip(entry->data, CLIPPED_BYTES) : entry->data, entry->note };
    char *head = buf_extend(&j->content, 2 + 2 * FIELDS * LONGEST_NUMBER + texts[0].len + texts[1].len + texts[2].len);
    if (!head) {
        j->content.failed = false;
        return false;
    }
    char *to = head + 2;
    unsigned present = clipped ? IS_CLIPPED : 0;
    for (unsigned i = 0; i < FIELDS; i++) {
        if (numbers[i]) {
            present |= 1U << i;
            to = put_number(to, numbers[i]);
        }
        if (texts[i].len) {
            present |= (unsigned)HAS_TEXT << i;
            to = put_number(to, texts[i].len);
            memcpy(to, texts[i].ptr, texts[i].len);
            to += texts[i].len;
        }
    }
    head[0] = (char)entry->kind;
    head[1] = (char)present;
    buf_truncate(&j->content, start + (size_t)(to - head));
    return true;
}

static bool take_number(bytes *rest, uint64_t *out)
{
    *out = 0;
    for (size_t i = 0; i < rest->len && i < LONGEST_NUMBER; i++) {
        *out |= (uint64_t)(rest->ptr[i] & 0x7F) << (7 * i);
        if (!(rest->ptr[i] & 0x80)) {
            *rest = bytes_from(*rest, i + 1);
            return true;
        }
    }
    return false;
}

static bool take_text(bytes *rest, bytes *out)
{
    uint64_t len;
    if (!take_number(rest, &len) || len > rest->len)
        return false;
    *out = (bytes){ rest->ptr, (size_t)len };
    *rest = bytes_from(*rest, (size_t)len);
    return true;
}

bool journal_read(const journal *j, size_t *at, journal_entry *out)
{
    if (j->content.len - *at < 2)
        return false;
    const uint8_t *head = (const uint8_t *)j->content.ptr + *at;
    bytes rest = bytes_from(buf_bytes(&j->content), *at + 2);
    uint64_t numbers[FIELDS] = { 0 };
    bytes texts[FIELDS] = { 0 };
    for (unsigned i = 0; i < FIELDS; i++)
        if ((head[1] & 1U << i && !take_number(&rest, &numbers[i])) ||
            (head[1] & (unsigned)HAS_TEXT << i && !take_text(&rest, &texts[i])))
            return false;
    *out = (journal_entry){
        (entry_kind)head[0],
        head[1] & IS_CLIPPED,
        (int64_t)numbers[0],
        numbers[1],
        numbers[2],
        texts[0],
        texts[1],
        texts[2],
    };
    *at = j->content.len - rest.len;
    return true;
}

void journal_free(journal *j)
{
    buf_free(&j->content);
}
