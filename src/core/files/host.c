/* Requests to host folders. A script's are journaled, and a replay answers them from the journal alone. */
#include "core/base/wire.h"
#include "core/files/gate.h"
#include "core/files/snapshot.h"
#include "core/journal/replay.h"

#include <stdlib.h>

bool listing_next(bytes *listing, listed *out)
{
    const char *end = listing->len > 1 ? memchr(listing->ptr + 1, 0, listing->len - 1) : NULL;
    if (!end)
        return false;
    *out = (listed){ (uint8_t)listing->ptr[0], bytes_of(listing->ptr + 1) };
    *listing = bytes_from(*listing, out->name.len + 2);
    return true;
}

void listing_add(buf *listing, uint8_t type, bytes name)
{
    buf_add_char(listing, (char)type);
    buf_add(listing, name);
    buf_add_char(listing, 0);
}

static int by_name(const void *a, const void *b)
{
    return bytes_compare(((const listed *)a)->name, ((const listed *)b)->name);
}

void listing_sort(buf *listing)
{
    buf index = { 0 }, sorted = { 0 };
    bytes rest = buf_bytes(listing);
    for (listed item; listing_next(&rest, &item);)
        buf_add(&index, (bytes){ (const char *)&item, sizeof item });
    listed *items = (listed *)(void *)index.ptr;
    size_t count = index.len / sizeof *items;
    if (count)
        qsort(items, count, sizeof *items, by_name);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || by_name(&items[i - 1], &items[i]))
            listing_add(&sorted, items[i].type, items[i].name);
    sorted.failed |= listing->failed || index.failed;
    buf_free(&index);
    buf_free(listing);
    *listing = sorted;
}

/* Descriptors. A handle that has lost its own, to this bound or to a save, opens its path again. */

static void make_room_for_descriptor(files *f)
{
    size_t open = 0;
    outside *oldest = NULL;
    for (uint32_t slot = 0; slot < f->handle_slots; slot++) {
        outside *o = f->handles[slot].outside;
        open += o && o->close;
        if (o && o->close && (!oldest || o->used < oldest->used))
            oldest = o;
    }
    if (open >= MOST_HOST_FILES)
        outside_drop_descriptor(oldest);
}

static wasi_error open_descriptor(const view *v, const mount *m, outside *o, uint32_t flags)
{
    make_room_for_descriptor(v->f);
    wasi_error error = platform_path_open(m->root, mount_relative(m, outside_content(o)), flags, &o->descriptor);
    if (!error)
        o->close = platform_file_close;
    return error;
}

/* The number of a removed file is soon reused, so after a save a reader also wants the time to match. */
static bool is_same_file(const outside *o, const wasi_filestat *now)
{
    bool is_from_save = !o->used;
    return now->inode == o->info.inode &&
           (!is_from_save || o->flags & HOST_WRITE || now->modified_ns == o->info.modified_ns);
}

/* Whatever is at the path now may be another file, under another policy. */
static wasi_error reopen(const view *v, const mount *m, outside *o)
{
    if (o->flags & HOST_WRITE && m->mode != HUTCH_MOUNT_READ_WRITE)
        return WASI_EROFS;
    if (!gate_allows_reopening(v, outside_content(o), o->flags))
        return WASI_EACCES;
    wasi_filestat now;
    wasi_error error = open_descriptor(v, m, o, o->flags);
    if (!error && (platform_file_stat(o->descriptor, &now) || !is_same_file(o, &now)))
        error = WASI_EIO;
    if (error)
        outside_drop_descriptor(o);
    return error == WASI_ENOENT ? WASI_EIO : error;
}

static wasi_error read_piece(const outside *o, const host_request *q, buf *out)
{
    size_t count = 0;
    char *into = buf_extend(out, (size_t)q->number);
    wasi_error error =
        into ? platform_file_read(o->descriptor, q->offset, into, (size_t)q->number, &count) : WASI_ENOMEM;
    buf_truncate(out, count);
    return error;
}

static wasi_error perform_on_file(const view *v, const mount *m, const host_request *q, buf *out)
{
    outside *o = q->file;
    wasi_error error = q->operation == ASK_OPEN ? open_descriptor(v, m, o, (uint32_t)q->number)
                       : o->close               ? WASI_OK
                                                : reopen(v, m, o);
    if (error)
        return error;
    o->used = ++v->f->host_uses;
    if (q->operation == ASK_READ)
        return read_piece(o, q, out);
    if (q->operation == ASK_WRITE)
        error = platform_file_write(o->descriptor, q->offset, q->data);
    else if (q->operation == ASK_RESIZE)
        error = platform_file_resize(o->descriptor, q->offset);
    wasi_filestat info;
    if (!error && !(error = platform_file_stat(o->descriptor, &info)))
        stat_put(&info, out);
    return error;
}

static wasi_error perform(const view *v, const host_request *q, buf *out)
{
    bytes whole = q->file ? outside_content(q->file) : q->path;
    const mount *m = mounts_find(&v->box->mounts, whole);
    if (!m || m->root == NOT_OPEN)
        return q->file ? WASI_EIO : WASI_ENOENT;
    bytes path = mount_relative(m, whole);
    wasi_filestat info;
    wasi_error error;
    switch (q->operation) {
    case ASK_STAT:
        if (!(error = platform_path_stat(m->root, path, &info)))
            stat_put(&info, out);
        return error;
    case ASK_READ_LINK:
        return platform_path_read_link(m->root, path, out);
    case ASK_LIST:
        error = platform_path_list(m->root, path, q->number, out);
        listing_sort(out);
        return error;
    case ASK_MAKE_FOLDER:
        return platform_path_make_folder(m->root, path);
    case ASK_REMOVE:
        return platform_path_remove(m->root, path, q->number);
    case ASK_RENAME:
        return platform_path_rename(m->root, path, mount_relative(m, q->data));
    case ASK_SET_MODE:
        return platform_path_set_mode(m->root, path, (uint32_t)q->number & 0777);
    case ASK_SET_TIMES:
        return platform_path_set_times(m->root, path, (int64_t)q->offset, (int64_t)q->modified_ns, (uint32_t)q->number);
    default:
        return q->file ? perform_on_file(v, m, q, out) : WASI_EINVAL;
    }
}

static uint32_t fingerprint(const host_request *q)
{
    uint64_t seed = q->operation + 31 * (q->number + 31 * (q->offset + 31 * (uint64_t)q->data.len));
    return (uint32_t)wire_hash(seed, q->file ? outside_content(q->file) : q->path);
}

static wasi_error recall(hutch_sandbox *box, const host_request *q, bytes *answer)
{
    journal_entry item;
    if (!replay_next(box, ENTRY_HOST_FILE, &item))
        return WASI_ECANCELED;
    if (item.check != fingerprint(q) || item.id > WASI_EXDEV ||
        (q->operation == ASK_READ && item.data.len > q->number)) {
        replay_diverge(box, "the script does not use the host file that it used");
        return WASI_ECANCELED;
    }
    *answer = item.data;
    return (wasi_error)item.id;
}

static wasi_error perform_and_record(const view *v, const host_request *q, bytes *answer)
{
    buf *out = &v->box->mounts.answer;
    buf_truncate(out, 0);
    out->failed = false;
    wasi_error error = perform(v, q, out);
    error = out->failed ? WASI_ENOMEM : error;
    *answer = error ? BYTES("") : buf_bytes(out);
    journal_entry item = { ENTRY_HOST_FILE, .id = error, .check = fingerprint(q), .data = *answer };
    return !v->is_script || sandbox_record(v->box, &item) ? error : WASI_ECANCELED;
}

wasi_error ask_host(const view *v, host_request request, bytes *answer)
{
    wasi_error error =
        v->is_script && v->box->replay ? recall(v->box, &request, answer) : perform_and_record(v, &request, answer);
    bool is_lost = error == WASI_EIO || error == WASI_EACCES || error == WASI_EROFS;
    if (is_lost && request.file && request.operation != ASK_OPEN)
        gate_note(v, "The open file %.*s has been changed, moved or put out of reach (%s). Open it again.",
                  BYTES_ARG(outside_content(request.file)), wasi_error_words(error));
    return error;
}

wasi_error host_do(const view *v, host_request request, wasi_filestat *out)
{
    wire w = { 0 };
    wasi_error error = ask_host(v, request, &w.rest);
    if (error || !out)
        return error;
    wasi_filestat info = stat_read(&w);
    if (!wire_expect(&w, info.type))
        return WASI_EIO;
    *out = info;
    return WASI_OK;
}
