#include "core/files/resolve.h"

void walk_push(path_walk *w, bytes path)
{
    while (path.len && path.ptr[0] == '/')
        path = bytes_from(path, 1);
    if (path.len)
        w->rest[w->depth++] = path;
}

bytes walk_part(path_walk *w, bool *slash)
{
    bytes path = w->rest[--w->depth];
    const char *end = memchr(path.ptr, '/', path.len);
    bytes name = { path.ptr, end ? (size_t)(end - path.ptr) : path.len };
    walk_push(w, bytes_from(path, name.len));
    *slash = end != NULL;
    return name;
}

wasi_error tree_step(const files *f, node *folder, bytes name, node **out)
{
    if (folder->type != WASI_TYPE_FOLDER)
        return WASI_ENOTDIR;
    if (!node_allows(f, folder, MAY_SEARCH))
        return WASI_EACCES;
    if (name.len > WASI_NAME_MOST)
        return WASI_ENAMETOOLONG;
    if (bytes_is(name, "."))
        *out = folder;
    else if (bytes_is(name, ".."))
        *out = folder->parent ? folder->parent : folder;
    else
        *out = tree_find(folder, name);
    return WASI_OK;
}

wasi_error path_check(bytes path)
{
    if (!path.len)
        return WASI_ENOENT;
    if (path.len > WASI_PATH_MOST)
        return WASI_ENAMETOOLONG;
    return memchr(path.ptr, 0, path.len) ? WASI_EINVAL : WASI_OK;
}

wasi_error resolve(files *f, bytes path, last_part last, place *out)
{
    wasi_error error = path_check(path);
    if (error || (error = tree_prepare(f)))
        return error;
    place p = { .folder = f->root, .node = f->root };
    path_walk w;
    w.depth = 0;
    walk_push(&w, path);
    for (int links = 0; w.depth;) {
        if (!p.node)
            return WASI_ENOENT;
        bool slash;
        p.folder = p.node;
        p.name = walk_part(&w, &slash);
        p.slash |= slash && !w.depth;
        if ((error = tree_step(f, p.folder, p.name, &p.node)))
            return error;
        bool follow = w.depth || last == LAST_FOLLOW || (last == LAST_KEEP && p.slash);
        if (!follow || !p.node || p.node->type != WASI_TYPE_SYMLINK)
            continue;
        if (++links > MOST_LINKS)
            return WASI_ELOOP;
        walk_push(&w, p.node->target);
        p.node = p.folder = p.node->target.ptr[0] == '/' ? f->root : p.folder;
        p.name = (bytes){ 0 };
    }
    *out = p;
    return WASI_OK;
}

wasi_error resolve_existing(files *f, bytes path, last_part last, place *out)
{
    wasi_error error = resolve(f, path, last, out);
    if (error)
        return error;
    if (!out->node)
        return WASI_ENOENT;
    return out->slash && out->node->type != WASI_TYPE_FOLDER ? WASI_ENOTDIR : WASI_OK;
}

bool place_is_entry(const place *p)
{
    return p->name.len && !bytes_is(p->name, ".") && !bytes_is(p->name, "..");
}

wasi_error place_check_change(const files *f, const place *p)
{
    bool is_closed = (p->folder->traits & NODE_FOREIGN) && p->folder != f->root;
    return is_closed || !node_allows(f, p->folder, MAY_WRITE) ? WASI_EACCES : WASI_OK;
}
