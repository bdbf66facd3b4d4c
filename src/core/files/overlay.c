/* Changes to an overlay, which go into the tree. */
#include "core/files/view.h"

enum { COPY_PIECE = 1 << 20 };

/* Making a copy is no change that a script should see. */
static void take_attributes(node *n, const wasi_filestat *info)
{
    n->mode = (uint16_t)(info->mode & 0777);
    n->accessed_ns = info->accessed_ns;
    n->modified_ns = info->modified_ns;
}

static wasi_error add_copy(files *f, node *folder, bytes name, const wasi_filestat *info, node **out)
{
    int64_t modified_ns = folder->modified_ns;
    wasi_error error = tree_create(f, folder, name, info->type, (bytes){ 0 }, out);
    if (error)
        return error;
    folder->modified_ns = modified_ns;
    take_attributes(*out, info);
    (*out)->traits = info->type == WASI_TYPE_FOLDER ? NODE_MERGED : 0;
    return WASI_OK;
}

/* Brings the folders above a location into the tree, and gives the last of them. */
static wasi_error reach_folder(const view *v, const location *where, place *out)
{
    size_t at = where->at.mount->path.len;
    node *folder = tree_at(v->f, where->at.mount->path);
    while (folder && folder->type == WASI_TYPE_FOLDER && at < where->path.len) {
        bytes name = path_part(where->path, at);
        at += name.len + 1;
        *out = (place){ folder, name, tree_find(folder, name) };
        if (at == where->path.len)
            return name.len > WASI_NAME_MOST ? WASI_ENAMETOOLONG : WASI_OK;
        found above;
        wasi_error error = view_find(v, (bytes){ where->path.ptr, at }, &above);
        if (error || above.info.type != WASI_TYPE_FOLDER)
            return error ? error : WASI_ENOTDIR;
        if (!above.node && (error = add_copy(v->f, folder, name, &above.info, &above.node)))
            return error;
        folder = above.node;
    }
    return WASI_EBUSY;
}

static wasi_error reach_to_change(const view *v, const location *where, place *out)
{
    wasi_error error = reach_folder(v, where, out);
    return error ? error : place_check_change(v->f, out);
}

static wasi_error copy_content(const view *v, bytes path, node *n)
{
    outside *source = outside_new(path);
    if (!source)
        return WASI_ENOMEM;
    source->flags = HOST_READ;
    wasi_error error = host_do(v, (host_request){ ASK_OPEN, .file = source, .number = HOST_READ }, &source->info);
    for (bytes piece = { "", COPY_PIECE }; !error && piece.len == COPY_PIECE;) {
        host_request read = { ASK_READ, .file = source, .number = COPY_PIECE, .offset = n->content.size };
        if ((error = ask_host(v, read, &piece)) || (error = tree_check_room(v->f, piece.len, 0)))
            break;
        size_t written = content_write(&n->content, n->content.size, piece);
        v->f->usage.bytes += written;
        error = written < piece.len ? WASI_ENOMEM : WASI_OK;
    }
    outside_free(source);
    return error;
}

wasi_error overlay_copy_up(const view *v, location *where, bool empty)
{
    const wasi_filestat *info = &where->at.info;
    if (where->at.node)
        return WASI_OK;
    if (info->type != WASI_TYPE_FILE && info->type != WASI_TYPE_FOLDER)
        return WASI_EPERM;
    bool has_content = info->type == WASI_TYPE_FILE && !empty;
    place p;
    wasi_error error = tree_check_room(v->f, has_content ? info->size : 0, 1);
    if (error || (error = reach_folder(v, where, &p)) || (error = add_copy(v->f, p.folder, p.name, info, &p.node)))
        return error;
    if (has_content && (error = copy_content(v, where->path, p.node)))
        tree_remove(v->f, p.folder, p.name);
    else
        where->at.node = p.node;
    return error;
}

/* Puts a new node at the place, in one step. */
static wasi_error replace(files *f, place *p, wasi_type type, uint8_t traits)
{
    if (p->node) {
        tree_empty(f, p->node);
        tree_remove(f, p->folder, p->name);
    }
    wasi_error error = tree_create(f, p->folder, p->name, type, (bytes){ 0 }, &p->node);
    if (!error)
        p->node->traits = traits;
    return error;
}

wasi_error overlay_create(const view *v, location *where, wasi_type type)
{
    place p;
    wasi_error error = reach_to_change(v, where, &p);
    if (!error && !(error = replace(v->f, &p, type, type == WASI_TYPE_FOLDER && !p.node ? NODE_MERGED : 0)))
        where->at.node = p.node;
    return error;
}

static wasi_error check_empty(const view *v, const location *where)
{
    if (where->at.info.type != WASI_TYPE_FOLDER)
        return WASI_OK;
    buf listing = { 0 };
    wasi_error error = view_list(v, where->path, &where->at, UINT64_MAX, &listing);
    error = error ? error : listing.len ? WASI_ENOTEMPTY : WASI_OK;
    buf_free(&listing);
    return error;
}

static bool host_has(const view *v, const location *where)
{
    wasi_filestat unused;
    wasi_error error = where->at.node ? host_do(v, (host_request){ ASK_STAT, where->path }, &unused) : WASI_OK;
    return error != WASI_ENOENT && error != WASI_ENOTDIR;
}

wasi_error overlay_remove(const view *v, location *where)
{
    place p;
    wasi_error error = check_empty(v, where);
    if (error || (error = reach_to_change(v, where, &p)))
        return error;
    if (!p.node || host_has(v, where))
        return replace(v->f, &p, WASI_TYPE_DEVICE, NODE_GONE);
    tree_empty(v->f, p.node);
    tree_remove(v->f, p.folder, p.name);
    return WASI_OK;
}

/* A folder of the host's would have to be copied whole, so it is refused as a move between devices is. */
wasi_error overlay_rename(const view *v, location *from, location *to)
{
    bool is_folder = from->at.info.type == WASI_TYPE_FOLDER, leaves_mark = host_has(v, from);
    if (is_folder && from->at.shows_host && leaves_mark)
        return WASI_EXDEV;
    place source, target;
    wasi_error error = check_empty(v, to);
    if (error || (error = reach_to_change(v, to, &target)) || (error = overlay_copy_up(v, from, false)) ||
        (error = reach_to_change(v, from, &source)) || (error = tree_check_room(v->f, 0, leaves_mark)))
        return error;
    if (target.node)
        tree_empty(v->f, target.node);
    if ((error = tree_move(v->f, source.folder, source.name, target.folder, target.name)))
        return error;
    source.node->traits = 0;
    source.node = NULL;
    return leaves_mark ? replace(v->f, &source, WASI_TYPE_DEVICE, NODE_GONE) : WASI_OK;
}

static wasi_error make_folders(files *f, bytes path, size_t mount_len, place *out)
{
    node *folder = mount_len < path.len ? tree_at(f, (bytes){ path.ptr, mount_len }) : NULL;
    for (size_t at = mount_len; folder && folder->type == WASI_TYPE_FOLDER;) {
        bytes name = path_part(path, at);
        if (!name_is_plain(name))
            return WASI_EINVAL;
        *out = (place){ folder, name, tree_find(folder, name) };
        if ((at += name.len + 1) == path.len)
            return WASI_OK;
        bool is_missing = !out->node || out->node->traits & NODE_GONE;
        wasi_error error = is_missing ? replace(f, out, WASI_TYPE_FOLDER, out->node ? 0 : NODE_MERGED) : WASI_OK;
        if (error)
            return error;
        folder = out->node;
    }
    return WASI_ENOTDIR;
}

wasi_error overlay_make_way(files *f, bytes path, size_t mount_len)
{
    place p;
    wasi_error error = make_folders(f, path, mount_len, &p);
    return error || !p.node || !(p.node->traits & NODE_GONE) ? error : replace(f, &p, WASI_TYPE_FILE, 0);
}

wasi_error overlay_hide(files *f, bytes path, size_t mount_len)
{
    place p;
    wasi_error error = make_folders(f, path, mount_len, &p);
    return error ? error : replace(f, &p, WASI_TYPE_DEVICE, NODE_GONE);
}
