/* The layouts are those of PKWARE's APPNOTE.TXT. */
#include "commands/archives/zip_format.h"

#include "commands/lib/calendar.h"

enum { LOCAL_BYTES = 30, CENTRAL_BYTES = 46, END_BYTES = 22, LOCATOR_BYTES = 20, END64_BYTES = 56, MOST_16 = 0xFFFF };
enum { EXTRA_ZIP64 = 1, EXTRA_TIME = 0x5455, TIME_BYTES = 9, HAS_DESCRIPTOR = 8, UNIX = 3, DOS_FOLDER = 0x10 };

/* The `len` bytes at `at`, if they are there and start with "PK" and `kind`. */
static const char *record_at(span data, uint64_t at, size_t len, const char *kind)
{
    if (at > data.len || len > data.len - at)
        return NULL;
    const char *record = data.ptr + at;
    return memcmp(record, "PK", 2) == 0 && memcmp(record + 2, kind, 2) == 0 ? record : NULL;
}

zip_entry *zip_add(zip_archive *z)
{
    if (!(z->count & (z->count - 1)))
        z->entries = task_resize_array(z->entries, z->count ? z->count * 2 : 1, sizeof *z->entries);
    z->entries[z->count] = (zip_entry){ 0 };
    return &z->entries[z->count++];
}

static int64_t time_from_dos(zip_archive *z, uint64_t dos)
{
    civil_time t = {
        1980 + (int)(dos >> 25), dos >> 21 & 15, dos >> 16 & 31, dos >> 11 & 31, dos >> 5 & 63, (dos & 31) * 2,
    };
    civil_resolve(face_zone(&z->face), &t, -1);
    return time_from_seconds(t.at.seconds);
}

static uint64_t dos_time(zip_archive *z, int64_t ns)
{
    civil_time t = civil_from_instant(face_zone(&z->face), (instant){ (time_seconds(ns) + 1) & ~1 });
    if (t.year < 1980 || t.year > 2107)
        return 1 << 21 | 1 << 16;
    return (uint64_t)(t.year - 1980) << 25 |
           (uint64_t)(t.month << 21 | t.day << 16 | t.hour << 11 | t.minute << 5 | t.second / 2);
}

/* `wide` are the size, the packed size and the offset, which the zip64 field holds if they did not fit. */
static void read_extras(span extras, zip_entry *e, uint64_t wide[3])
{
    for (size_t at = 0, len; at + 4 <= extras.len; at += 4 + len) {
        uint64_t kind = little_at(extras.ptr + at, 2);
        len = (size_t)little_at(extras.ptr + at + 2, 2);
        const char *field = extras.ptr + at + 4;
        if (len > extras.len - at - 4)
            return;
        if (kind == EXTRA_TIME && len >= 5 && (*field & 1))
            e->modified_ns = time_from_seconds((int64_t)little_at(field + 1, 4));
        for (size_t i = 0, used = 0; kind == EXTRA_ZIP64 && i < 3 && used + 8 <= len; i++) {
            if (wide[i] == UINT32_MAX)
                wide[i] = little_at(field + (used += 8) - 8, 8);
        }
    }
}

/* Moves *at past the entry. */
static bool parse_entry(zip_archive *z, span data, uint64_t *at)
{
    const char *central = record_at(data, *at, CENTRAL_BYTES, "\1\2");
    if (!central)
        return false;
    size_t name_len = (size_t)little_at(central + 28, 2), extra_len = (size_t)little_at(central + 30, 2);
    if (!record_at(data, *at, CENTRAL_BYTES + name_len + extra_len, "\1\2"))
        return false;
    *at += CENTRAL_BYTES + name_len + extra_len + little_at(central + 32, 2);
    zip_entry *e = zip_add(z);
    e->name = task_memdup(central + CENTRAL_BYTES, name_len);
    e->flags = (uint32_t)little_at(central + 8, 2);
    e->method = (uint32_t)little_at(central + 10, 2);
    e->modified_ns = time_from_dos(z, little_at(central + 12, 4));
    e->crc = (uint32_t)little_at(central + 16, 4);
    e->mode = central[5] == UNIX ? (uint32_t)little_at(central + 40, 2) : 0;
    for (char *slash = e->name; central[5] != UNIX && (slash = strchr(slash, '\\'));)
        *slash = '/';
    uint64_t wide[] = { little_at(central + 24, 4), little_at(central + 20, 4), little_at(central + 42, 4) };
    read_extras((span){ central + CENTRAL_BYTES + name_len, extra_len }, e, wide);
    const char *local = record_at(data, wide[2], LOCAL_BYTES, "\3\4");
    uint64_t start = local ? wide[2] + LOCAL_BYTES + little_at(local + 26, 2) + little_at(local + 28, 2) : UINT64_MAX;
    if (start > data.len || wide[1] > data.len - start)
        return false;
    e->size = wide[0];
    e->packed = (span){ data.ptr + start, (size_t)wide[1] };
    return true;
}

const char *zip_parse(zip_archive *z, span data)
{
    const char *end = NULL;
    for (size_t back = END_BYTES; !end && back <= data.len && back <= END_BYTES + MOST_16; back++)
        end = record_at(data, data.len - back, END_BYTES, "\5\6");
    if (!end)
        return "End-of-central-directory signature not found: this is not a zip file";
    uint64_t count = little_at(end + 10, 2), at = little_at(end + 16, 4);
    const char *locator = record_at(data, (uint64_t)(end - data.ptr) - LOCATOR_BYTES, LOCATOR_BYTES, "\6\7");
    const char *end64 = locator ? record_at(data, little_at(locator + 8, 8), END64_BYTES, "\6\6") : NULL;
    if (end64) {
        count = little_at(end64 + 32, 8);
        at = little_at(end64 + 48, 8);
    }
    for (; count; count--, task_poll()) {
        if (!parse_entry(z, data, &at))
            return "the zip file's index is damaged";
    }
    return NULL;
}

/* What the local and the central header share. */
static void put_common(zip_archive *z, writer *out, const zip_entry *e)
{
    put_little(out, e->method == ZIP_STORED ? 10 : 20, 2);
    put_little(out, e->flags & ~(uint32_t)HAS_DESCRIPTOR, 2);
    put_little(out, e->method, 2);
    put_little(out, dos_time(z, e->modified_ns), 4);
    put_little(out, e->crc, 4);
    put_little(out, e->packed.len, 4);
    put_little(out, e->size, 4);
    put_little(out, strlen(e->name), 2);
    put_little(out, TIME_BYTES, 2);
}

static void put_name_and_time(writer *out, const zip_entry *e)
{
    put_text(out, e->name);
    put_little(out, EXTRA_TIME, 2);
    put_little(out, TIME_BYTES - 4, 2);
    put_char(out, 1);
    put_little(out, e->modified_ns < 0 ? 0 : (uint64_t)time_seconds(e->modified_ns), 4);
}

static void put_end(writer *out, uint64_t count, uint64_t start, uint64_t len)
{
    if (count >= MOST_16) {
        put_text(out, "PK\6\6");
        put_little(out, END64_BYTES - 12, 8);
        put_little(out, 45 << 16 | UNIX << 8 | 45, 4);
        const uint64_t fields[] = { 0, count, count, len, start };
        for (size_t i = 0; i < COUNT(fields); i++)
            put_little(out, fields[i], 8);
        put_text(out, "PK\6\7");
        put_little(out, 0, 4);
        put_little(out, start + len, 8);
        put_little(out, 1, 4);
        count = MOST_16;
    }
    put_text(out, "PK\5\6");
    put_little(out, count << 48 | count << 32, 8);
    put_little(out, len, 4);
    put_little(out, start, 4);
    put_little(out, 0, 2);
}

void zip_write(zip_archive *z, writer *out)
{
    for (size_t i = 0; i < z->count; i++, task_poll()) {
        const zip_entry *e = &z->entries[i];
        if (e->is_dropped)
            continue;
        put_text(out, "PK\3\4");
        put_common(z, out, e);
        put_name_and_time(out, e);
        put_span(out, e->packed);
    }
    uint64_t count = 0, offset = 0, index_len = 0;
    for (size_t i = 0; i < z->count; i++, task_poll()) {
        const zip_entry *e = &z->entries[i];
        if (e->is_dropped)
            continue;
        put_text(out, "PK\1\2");
        put_little(out, (e->mode ? UNIX << 8 : 0) | 30, 2);
        put_common(z, out, e);
        put_little(out, 0, 6);
        put_little(out, e->mode << 16 | ((e->mode & ZIP_TYPE_BITS) == ZIP_FOLDER ? DOS_FOLDER : 0), 4);
        put_little(out, offset, 4);
        put_name_and_time(out, e);
        offset += LOCAL_BYTES + strlen(e->name) + TIME_BYTES + e->packed.len;
        index_len += CENTRAL_BYTES + strlen(e->name) + TIME_BYTES;
        count++;
    }
    put_end(out, count, offset, index_len);
}
