/* The operations of files.h that take a path and no handle. Where several errors apply, the order is Linux's. */
#include "core/files/resolve.h"

static last_part following(bool follow)
{
    return follow ? LAST_FOLLOW : LAST_KEEP;
}

static bool is_folder(const node *n)
{
    return n->type == WASI_TYPE_FOLDER;
}

wasi_error files_stat(files *f, bytes path, bool follow, wasi_filestat *out)
{
    place p;
    wasi_error error = resolve_existing(f, path, following(follow), &p);
    if (!error)
        *out = node_stat(p.node);
    return error;
}

static wasi_error resolve_new(files *f, bytes path, bool for_folder, place *out)
{
    wasi_error error = resolve(f, path, LAST_ENTRY, out);
    if (error)
        return error;
    if (out->node)
        return WASI_EEXIST;
    return out->slash && !for_folder ? WASI_ENOENT : place_check_change(f, out);
}

static wasi_error make(files *f, bytes path, wasi_type type, bytes target)
{
    place p;
    wasi_error error = resolve_new(f, path, type == WASI_TYPE_FOLDER, &p);
    return error ? error : tree_create(f, p.folder, p.name, type, target, NULL);
}

wasi_error files_make_folder(files *f, bytes path)
{
    return make(f, path, WASI_TYPE_FOLDER, (bytes){ 0 });
}

wasi_error files_make_pipe(files *f, bytes path)
{
    return make(f, path, WASI_TYPE_PIPE, (bytes){ 0 });
}

wasi_error files_make_symlink(files *f, bytes target, bytes path)
{
    wasi_error error = path_check(target);
    return error ? error : make(f, path, WASI_TYPE_SYMLINK, target);
}

wasi_error files_link(files *f, bytes existing, bool follow, bytes path)
{
    place from;
    place to;
    wasi_error error = resolve_existing(f, existing, following(follow), &from);
    if (error || (error = resolve_new(f, path, false, &to)))
        return error;
    if (is_folder(from.node))
        return WASI_EPERM;
    return from.node->traits ? WASI_EXDEV : tree_link(f, to.folder, to.name, from.node);
}

/* Whether the entry at `p` may go, to an operation that means a folder or means anything else. */
static wasi_error check_removal(const files *f, const place *p, bool means_folder)
{
    wasi_error error = place_check_change(f, p);
    if (error)
        return error;
    if (is_folder(p->node) != means_folder)
        return means_folder ? WASI_ENOTDIR : WASI_EISDIR;
    return p->node->traits & NODE_STAYS ? WASI_EBUSY : WASI_OK;
}

wasi_error files_remove_folder(files *f, bytes path)
{
    place p;
    wasi_error error = resolve(f, path, LAST_ENTRY, &p);
    if (error)
        return error;
    if (!place_is_entry(&p))
        return !p.name.len ? WASI_EBUSY : p.name.len == 1 ? WASI_EINVAL : WASI_ENOTEMPTY;
    if (!p.node)
        return WASI_ENOENT;
    if ((error = check_removal(f, &p, true)))
        return error;
    if (p.node->entries.count)
        return WASI_ENOTEMPTY;
    tree_remove(f, p.folder, p.name);
    return WASI_OK;
}

wasi_error files_unlink(files *f, bytes path)
{
    place p;
    wasi_error error = resolve_existing(f, path, LAST_ENTRY, &p);
    if (error)
        return error;
    if (!place_is_entry(&p) || p.slash)
        return WASI_EISDIR;
    if (!(error = check_removal(f, &p, false)))
        tree_remove(f, p.folder, p.name);
    return error;
}

static bool is_within(const node *folder, const node *ancestor)
{
    if (!ancestor || !is_folder(ancestor))
        return false;
    while (folder && folder != ancestor)
        folder = folder->parent;
    return folder != NULL;
}

static wasi_error check_rename_shape(const place *from, const place *to)
{
    if (!place_is_entry(from) || !place_is_entry(to))
        return WASI_EBUSY;
    if (!from->node)
        return WASI_ENOENT;
    if (!is_folder(from->node) && (from->slash || to->slash))
        return WASI_ENOTDIR;
    if (is_within(to->folder, from->node))
        return WASI_EINVAL;
    return is_within(from->folder, to->node) ? WASI_ENOTEMPTY : WASI_OK;
}

static wasi_error check_rename_rights(const files *f, const place *from, const place *to)
{
    bool moves_folder = is_folder(from->node);
    wasi_error error = check_removal(f, from, moves_folder);
    if (error || (error = to->node ? check_removal(f, to, moves_folder) : place_check_change(f, to)))
        return error;
    if (moves_folder && from->folder != to->folder && !node_allows(f, from->node, MAY_WRITE))
        return WASI_EACCES;
    return moves_folder && to->node && to->node->entries.count ? WASI_ENOTEMPTY : WASI_OK;
}

wasi_error files_rename(files *f, bytes from, bytes to)
{
    place source;
    place target;
    wasi_error error = resolve(f, from, LAST_ENTRY, &source);
    if (error || (error = resolve(f, to, LAST_ENTRY, &target)) || (error = check_rename_shape(&source, &target)))
        return error;
    if (source.node == target.node)
        return WASI_OK;
    error = check_rename_rights(f, &source, &target);
    return error ? error : tree_move(f, source.folder, source.name, target.folder, target.name);
}

wasi_error files_set_mode(files *f, bytes path, uint32_t mode)
{
    place p;
    wasi_error error = resolve_existing(f, path, LAST_FOLLOW, &p);
    if (error)
        return error;
    if (p.node->traits & NODE_FOREIGN)
        return WASI_EPERM;
    p.node->mode = (uint16_t)(mode & 07777);
    p.node->changed_ns = f->now_ns;
    return WASI_OK;
}

wasi_error files_set_times(files *f, bytes path, bool follow, int64_t accessed_ns, int64_t modified_ns, uint32_t which)
{
    const uint32_t now = WASI_SET_ACCESSED_NOW | WASI_SET_MODIFIED_NOW;
    if (!time_flags_are_sound(which))
        return WASI_EINVAL;
    place p;
    wasi_error error = resolve_existing(f, path, following(follow), &p);
    if (error || !which)
        return error;
    if ((p.node->traits & NODE_FOREIGN) && which != now)
        return WASI_EPERM;
    if (which & (WASI_SET_ACCESSED | WASI_SET_ACCESSED_NOW))
        p.node->accessed_ns = which & WASI_SET_ACCESSED ? accessed_ns : f->now_ns;
    if (which & (WASI_SET_MODIFIED | WASI_SET_MODIFIED_NOW))
        p.node->modified_ns = which & WASI_SET_MODIFIED ? modified_ns : f->now_ns;
    p.node->changed_ns = f->now_ns;
    return WASI_OK;
}
