/* The operations of files.h on open files. */
#include "core/base/mem.h"
#include "core/files/resolve.h"

enum { FIRST_FD = WASI_ROOT_FD + 1, MOST_OUTSIDE_BYTES = 256 << 20 };

static bool is_taken(const file_handle *h)
{
    return h->node || h->outside;
}

file_handle *files_handle(const files *f, uint32_t fd)
{
    if (fd < FIRST_FD || fd - FIRST_FD >= f->handle_slots || !is_taken(&f->handles[fd - FIRST_FD]))
        return NULL;
    return &f->handles[fd - FIRST_FD];
}

static file_handle *handle_of(const files *f, uint32_t fd)
{
    file_handle *h = files_handle(f, fd);
    return h && h->node ? h : NULL;
}

/* Leaves f->first_free_handle at a free slot. */
wasi_error files_reserve_handle(files *f)
{
    while (f->first_free_handle < f->handle_slots && is_taken(&f->handles[f->first_free_handle]))
        f->first_free_handle++;
    if (f->first_free_handle < f->handle_slots)
        return WASI_OK;
    if (f->handle_slots >= FILES_MOST_HANDLES)
        return WASI_ENFILE;
    uint32_t slots = f->handle_slots ? f->handle_slots * 2 : 8;
    file_handle *handles = mem_resize(f->handles, slots * sizeof *handles);
    if (!handles)
        return WASI_ENOMEM;
    while (f->handle_slots < slots)
        handles[f->handle_slots++] = (file_handle){ 0 };
    f->handles = handles;
    return WASI_OK;
}

static wasi_error resize(files *f, node *n, uint64_t size)
{
    wasi_error error = tree_check_room(f, size > n->content.size ? size - n->content.size : 0, 0);
    if (error)
        return error;
    f->usage.bytes = f->usage.bytes - n->content.size + size;
    content_resize(&n->content, size);
    node_mark_modified(f, n);
    return WASI_OK;
}

static wasi_error open_missing(files *f, place *p, open_request request)
{
    if (!(request.flags & WASI_OPEN_CREATE))
        return WASI_ENOENT;
    wasi_error error = place_check_change(f, p);
    return error ? error : tree_create(f, p->folder, p->name, WASI_TYPE_FILE, (bytes){ 0 }, &p->node);
}

static wasi_error open_present(files *f, const place *p, open_request request)
{
    node *n = p->node;
    bool creates = request.flags & WASI_OPEN_CREATE;
    bool truncates = request.flags & WASI_OPEN_TRUNCATE;
    bool writes = request.write || truncates;
    if (creates && (request.flags & WASI_OPEN_EXCLUSIVE))
        return WASI_EEXIST;
    if (n->type == WASI_TYPE_FOLDER && (creates || writes))
        return WASI_EISDIR;
    if (n->type != WASI_TYPE_FOLDER && (p->slash || (request.flags & WASI_OPEN_FOLDER)))
        return WASI_ENOTDIR;
    if (n->type == WASI_TYPE_SYMLINK)
        return WASI_ELOOP;
    if (!node_allows(f, n, (request.read ? MAY_READ : 0) | (writes ? MAY_WRITE : 0)))
        return WASI_EACCES;
    if (n->type != WASI_TYPE_FILE && n->type != WASI_TYPE_FOLDER)
        return WASI_ENXIO;
    return truncates ? resize(f, n, 0) : WASI_OK;
}

last_part open_last_part(bytes path, open_request request)
{
    bool creates = request.flags & WASI_OPEN_CREATE;
    bool follow = request.follow && !(creates && (request.flags & WASI_OPEN_EXCLUSIVE));
    bool names_folder = path.len && path.ptr[path.len - 1] == '/';
    return creates && (names_folder || !follow) ? LAST_ENTRY : follow ? LAST_FOLLOW : LAST_KEEP;
}

wasi_error files_open(files *f, bytes path, open_request request, uint32_t *fd)
{
    bool creates = request.flags & WASI_OPEN_CREATE;
    if (creates && (request.flags & WASI_OPEN_FOLDER))
        return WASI_EINVAL;
    place p;
    wasi_error error = files_reserve_handle(f);
    if (error || (error = resolve(f, path, open_last_part(path, request), &p)))
        return error;
    if (creates && p.slash && place_is_entry(&p))
        return WASI_EISDIR;
    if ((error = p.node ? open_present(f, &p, request) : open_missing(f, &p, request)))
        return error;
    p.node->handles++;
    f->handles[f->first_free_handle] = (file_handle){ p.node, request.read, request.write, request.append };
    *fd = FIRST_FD + f->first_free_handle;
    return WASI_OK;
}

outside *outside_new(bytes data)
{
    outside *o = mem_alloc(sizeof *o + data.len);
    if (o)
        *o = (outside){ .len = data.len };
    if (o && data.len)
        memcpy(o->content, data.ptr, data.len);
    return o;
}

void outside_drop_descriptor(outside *o)
{
    if (o && o->close) {
        o->close(o->descriptor);
        o->close = NULL;
    }
}

void outside_free(outside *o)
{
    outside_drop_descriptor(o);
    mem_free(o);
}

wasi_error files_open_outside(files *f, bytes data, open_request request, outside **out, uint32_t *fd)
{
    wasi_error error = f->outside_bytes > MOST_OUTSIDE_BYTES ? WASI_ENFILE : files_reserve_handle(f);
    if (error || !(*out = outside_new(data)))
        return error ? error : WASI_ENOMEM;
    f->outside_bytes += data.len;
    f->handles[f->first_free_handle] = (file_handle){ NULL, request.read, request.write, request.append, *out };
    *fd = FIRST_FD + f->first_free_handle;
    return WASI_OK;
}

wasi_error files_close(files *f, uint32_t fd)
{
    file_handle *h = files_handle(f, fd);
    if (!h)
        return WASI_EBADF;
    if (h->node) {
        h->node->handles--;
        tree_release(f, h->node);
    } else {
        f->outside_bytes -= h->outside->len;
        outside_free(h->outside);
    }
    *h = (file_handle){ 0 };
    if (fd - FIRST_FD < f->first_free_handle)
        f->first_free_handle = fd - FIRST_FD;
    return WASI_OK;
}

void files_close_all(files *f)
{
    for (uint32_t slot = 0; slot < f->handle_slots; slot++)
        files_close(f, FIRST_FD + slot);
    mem_free(f->handles);
    f->handles = NULL;
    f->handle_slots = f->first_free_handle = 0;
}

wasi_error files_handle_stat(files *f, uint32_t fd, wasi_filestat *out)
{
    const file_handle *h = handle_of(f, fd);
    if (!h)
        return WASI_EBADF;
    *out = node_stat(h->node);
    return WASI_OK;
}

wasi_error files_read(files *f, uint32_t fd, uint64_t offset, char *into, size_t len, size_t *count)
{
    const file_handle *h = handle_of(f, fd);
    if (!h || !h->read)
        return WASI_EBADF;
    if (h->node->type != WASI_TYPE_FILE)
        return WASI_EISDIR;
    *count = content_read(&h->node->content, offset, into, len);
    return WASI_OK;
}

wasi_error files_write(files *f, uint32_t fd, uint64_t offset, bytes data, size_t *count)
{
    const file_handle *h = handle_of(f, fd);
    if (!h || !h->write)
        return WASI_EBADF;
    content *c = &h->node->content;
    uint64_t old_size = c->size;
    uint64_t furthest = old_size + (f->usage.most_bytes - f->usage.bytes);
    if (h->append)
        offset = old_size;
    if (!data.len) {
        *count = 0;
        return WASI_OK;
    }
    if (offset >= furthest) {
        f->quotas_hit |= QUOTA_BYTES;
        return WASI_ENOSPC;
    }
    if (data.len > furthest - offset)
        data.len = (size_t)(furthest - offset);
    *count = content_write(c, offset, data);
    f->usage.bytes += c->size - old_size;
    node_mark_modified(f, h->node);
    return *count == data.len ? WASI_OK : WASI_ENOMEM;
}

wasi_error files_resize(files *f, uint32_t fd, uint64_t size)
{
    const file_handle *h = handle_of(f, fd);
    if (!h)
        return WASI_EBADF;
    return h->write && size <= INT64_MAX ? resize(f, h->node, size) : WASI_EINVAL;
}

static size_t copy_what_fits(char *into, size_t room, const void *data, size_t len)
{
    size_t count = len < room ? len : room;
    memcpy(into, data, count);
    return count;
}

size_t dirent_write(char *into, size_t room, wasi_dirent head, bytes name)
{
    head.name_len = (uint32_t)name.len;
    size_t used = copy_what_fits(into, room, &head, sizeof head);
    return used + copy_what_fits(into + used, room - used, name.ptr, name.len);
}

wasi_error files_list(files *f, uint32_t fd, uint64_t skip, char *into, size_t len, size_t *count)
{
    const file_handle *h = handle_of(f, fd);
    if (!h || !h->read)
        return WASI_EBADF;
    if (h->node->type != WASI_TYPE_FOLDER)
        return WASI_ENOTDIR;
    const map *entries = &h->node->entries;
    size_t used = 0;
    uint64_t number = 0;
    for (const entry *e = map_first(entries); e && used < len; e = map_after(entries, e->by_name.key)) {
        if (number++ < skip)
            continue;
        wasi_dirent head = { .next = number, .inode = e->node->inode, .type = e->node->type };
        used += dirent_write(into + used, len - used, head, e->by_name.key);
    }
    *count = used;
    return WASI_OK;
}
