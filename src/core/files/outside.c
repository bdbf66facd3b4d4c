/* Handles on host files, on listings, and on what the application answered. */
#include "core/files/gate.h"

enum { READ_PIECE = 1 << 20 };

/* What scripts add to host folders shares the quotas of the files in memory. */
static void charge(files *f, uint64_t more_bytes, uint64_t more_entries)
{
    uint64_t room = f->usage.most_bytes - f->usage.bytes;
    more_bytes = more_bytes < room ? more_bytes : room;
    tree_set_host_usage(f, f->host_bytes + more_bytes, f->host_entries + more_entries);
}

static void refund(files *f, uint64_t fewer_bytes, uint64_t fewer_entries)
{
    tree_set_host_usage(f, f->host_bytes > fewer_bytes ? f->host_bytes - fewer_bytes : 0,
                        f->host_entries > fewer_entries ? f->host_entries - fewer_entries : 0);
}

void outside_charge_entry(files *f)
{
    charge(f, 0, 1);
}

void outside_refund(files *f, const wasi_filestat *gone)
{
    bool frees_space = gone->type == WASI_TYPE_FILE && gone->links == 1;
    for (uint32_t slot = 0; slot < f->handle_slots; slot++) {
        const outside *o = f->handles[slot].outside;
        frees_space &= !(o && o->flags && o->info.inode == gone->inode);
    }
    refund(f, frees_space ? gone->size : 0, 1);
}

static wasi_error refresh(const view *v, outside *o)
{
    return host_do(v, (host_request){ ASK_FILE_STAT, .file = o }, &o->info);
}

/* o->info must be fresh. */
static wasi_error resize(const view *v, outside *o, uint64_t size)
{
    uint64_t old_size = o->info.size;
    wasi_error error = tree_check_room(v->f, size > old_size ? size - old_size : 0, 0);
    if (error || (error = host_do(v, (host_request){ ASK_RESIZE, .file = o, .offset = size }, &o->info)))
        return error;
    if (size > old_size)
        charge(v->f, size - old_size, 0);
    else
        refund(v->f, old_size - size, 0);
    return WASI_OK;
}

wasi_error outside_open(const view *v, const location *where, open_request request, uint32_t *fd)
{
    bool creates = !where->at.info.type, truncates = !creates && request.flags & WASI_OPEN_TRUNCATE;
    wasi_error error = tree_check_room(v->f, 0, creates);
    outside *o;
    if (error || (error = files_open_outside(v->f, where->path, request, &o, fd)))
        return error;
    o->flags = (request.read ? HOST_READ : 0) | (request.write || truncates ? HOST_WRITE : 0) |
               (request.write && request.append ? HOST_APPEND : 0);
    o->flags = o->flags ? o->flags : HOST_READ;
    host_request open = { ASK_OPEN, .file = o, .number = o->flags | (creates ? HOST_CREATE : 0) };
    if (!(error = host_do(v, open, &o->info)))
        charge(v->f, 0, creates);
    if (error || (truncates && (error = resize(v, o, 0))))
        files_close(v->f, *fd);
    return error;
}

wasi_error outside_open_given(const view *v, wasi_filestat info, bytes data, open_request request, uint32_t *fd)
{
    outside *o;
    wasi_error error = files_open_outside(v->f, data, request, &o, fd);
    if (!error)
        o->info = info;
    return error;
}

static const file_handle *outside_handle(const view *v, uint32_t fd)
{
    const file_handle *h = files_handle(v->f, fd);
    return h && h->outside ? h : NULL;
}

wasi_error view_handle_stat(const view *v, uint32_t fd, wasi_filestat *out)
{
    const file_handle *h = outside_handle(v, fd);
    if (!h)
        return files_handle_stat(v->f, fd, out);
    wasi_error error = h->outside->flags ? refresh(v, h->outside) : WASI_OK;
    *out = h->outside->info;
    return error;
}

static wasi_error read_host(const view *v, outside *o, uint64_t offset, char *into, size_t len, size_t *count)
{
    for (*count = 0; *count < len && offset + *count < INT64_MAX - READ_PIECE;) {
        size_t wanted = len - *count < READ_PIECE ? len - *count : READ_PIECE;
        bytes piece;
        wasi_error error =
            ask_host(v, (host_request){ ASK_READ, .file = o, .number = wanted, .offset = offset + *count }, &piece);
        if (error)
            return error;
        memcpy(into + *count, piece.ptr, piece.len);
        *count += piece.len;
        if (piece.len < wanted)
            break;
    }
    return WASI_OK;
}

wasi_error view_read(const view *v, uint32_t fd, uint64_t offset, char *into, size_t len, size_t *count)
{
    const file_handle *h = outside_handle(v, fd);
    if (!h)
        return files_read(v->f, fd, offset, into, len, count);
    outside *o = h->outside;
    if (!h->read || o->info.type == WASI_TYPE_FOLDER)
        return h->read ? WASI_EISDIR : WASI_EBADF;
    if (o->flags)
        return read_host(v, o, offset, into, len, count);
    bytes rest = bytes_from(outside_content(o), offset < o->len ? (size_t)offset : o->len);
    *count = rest.len < len ? rest.len : len;
    memcpy(into, rest.ptr, *count);
    return WASI_OK;
}

wasi_error view_write(const view *v, uint32_t fd, uint64_t offset, bytes data, size_t *count)
{
    const file_handle *h = outside_handle(v, fd);
    wasi_error error = gate_write_on(v, fd);
    *count = 0;
    if (error || !h)
        return error ? error : files_write(v->f, fd, offset, data, count);
    outside *o = h->outside;
    *count = data.len;
    error = h->write ? WASI_OK : WASI_EBADF;
    if (error || !o->flags || !data.len || (error = refresh(v, o)))
        return error;
    uint64_t old_size = o->info.size, furthest = old_size + (v->f->usage.most_bytes - v->f->usage.bytes);
    offset = h->append ? old_size : offset;
    if (offset >= furthest) {
        v->f->quotas_hit |= QUOTA_BYTES;
        return WASI_ENOSPC;
    }
    *count = data.len = data.len > furthest - offset ? (size_t)(furthest - offset) : data.len;
    /* Charged first, since a write that fails may have done a part. */
    uint64_t new_size = offset + data.len > old_size ? offset + data.len : old_size;
    charge(v->f, new_size - old_size, 0);
    error = host_do(v, (host_request){ ASK_WRITE, .file = o, .offset = offset, .data = data }, &o->info);
    if (error == WASI_ENOSPC && !refresh(v, o) && o->info.size < new_size)
        refund(v->f, new_size - (o->info.size > old_size ? o->info.size : old_size), 0);
    return error;
}

wasi_error view_resize(const view *v, uint32_t fd, uint64_t size)
{
    const file_handle *h = outside_handle(v, fd);
    wasi_error error = gate_write_on(v, fd);
    if (error || !h)
        return error ? error : files_resize(v->f, fd, size);
    error = h->write && size <= INT64_MAX ? WASI_OK : WASI_EINVAL;
    if (error || !h->outside->flags || (error = refresh(v, h->outside)))
        return error;
    return resize(v, h->outside, size);
}

wasi_error view_read_folder(const view *v, uint32_t fd, uint64_t skip, char *into, size_t len, size_t *count)
{
    const file_handle *h = outside_handle(v, fd);
    if (!h)
        return files_list(v->f, fd, skip, into, len, count);
    if (!h->read || h->outside->info.type != WASI_TYPE_FOLDER)
        return h->read ? WASI_ENOTDIR : WASI_EBADF;
    bytes listing = outside_content(h->outside);
    uint64_t number = 0;
    *count = 0;
    for (listed item; *count < len && listing_next(&listing, &item);)
        if (number++ >= skip)
            *count += dirent_write(into + *count, len - *count, (wasi_dirent){ .next = number, .type = item.type },
                                   item.name);
    return WASI_OK;
}
