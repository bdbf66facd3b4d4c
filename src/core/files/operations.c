/* The operations that take a path. Each resolves it once, puts that to the gate, and acts on that same path. */
#include "core/base/wire.h"
#include "core/files/gate.h"

static last_part following(bool follow)
{
    return follow ? LAST_FOLLOW : LAST_KEEP;
}

static bool is_overlay(const location *where)
{
    return where->at.mount && where->at.mount->mode == HUTCH_MOUNT_OVERLAY;
}

static bool is_folder(const location *where)
{
    return where->at.info.type == WASI_TYPE_FOLDER;
}

static wasi_error locate_existing(const view *v, bytes path, last_part last, location *out)
{
    wasi_error error = view_locate(v, path, last, out);
    if (error || (error = gate_look(v, out)))
        return error;
    return location_exists(out);
}

wasi_error view_stat(const view *v, bytes path, bool follow, wasi_filestat *out)
{
    location where;
    wasi_error error = locate_existing(v, path, following(follow), &where);
    if (!error)
        *out = where.at.info;
    return error;
}

wasi_error view_read_link(const view *v, bytes path, bytes *out)
{
    location where;
    wasi_error error = locate_existing(v, path, LAST_KEEP, &where);
    if (error)
        return error;
    return where.at.info.type == WASI_TYPE_SYMLINK ? view_target(v, where.path, &where.at, out) : WASI_EINVAL;
}

wasi_error view_real_path(const view *v, bytes path, location *out)
{
    return locate_existing(v, path, LAST_FOLLOW, out);
}

/* Opening */

static wasi_error open_folder(const view *v, location *where, open_request request, uint32_t *fd)
{
    if (where->at.node && request.read && !node_allows(v->f, where->at.node, MAY_READ))
        return WASI_EACCES;
    buf listing = { 0 };
    wasi_error error = view_list(v, where->path, &where->at, UINT64_MAX, &listing);
    bool is_filtered = !error && v->is_script && gate_filter(v, where->path, &listing);
    if (!error && listing.failed)
        error = WASI_ENOMEM;
    bool is_as_in_tree = !is_filtered && !where->at.mount && !(where->path.len == 1 && tool_files_exist(v));
    if (!error)
        error = is_as_in_tree ? files_open(v->f, where->path, request, fd)
                              : outside_open_given(v, where->at.info, buf_bytes(&listing), request, fd);
    buf_free(&listing);
    return error;
}

static wasi_error check_opening(const view *v, const location *where, open_request request, bool changes)
{
    bool creates = request.flags & WASI_OPEN_CREATE;
    uint8_t type = where->at.info.type;
    if (creates && where->slash)
        return WASI_EISDIR;
    if (!type)
        return creates ? WASI_OK : WASI_ENOENT;
    if (creates && request.flags & WASI_OPEN_EXCLUSIVE)
        return WASI_EEXIST;
    if (type == WASI_TYPE_FOLDER)
        return creates || changes ? WASI_EISDIR : WASI_OK;
    if (where->slash || request.flags & WASI_OPEN_FOLDER)
        return WASI_ENOTDIR;
    if (type == WASI_TYPE_FILE || type == WASI_TYPE_SYMLINK)
        return type == WASI_TYPE_FILE ? WASI_OK : WASI_ELOOP;
    gate_note(v, "%.*s is a device, pipe or socket of the host. Only its files and folders can be opened.",
              BYTES_ARG(where->path));
    return WASI_EACCES;
}

static wasi_error open_in_overlay(const view *v, location *where, open_request request, uint32_t *fd)
{
    bool truncates = request.flags & WASI_OPEN_TRUNCATE;
    unsigned access = MAY_WRITE | (request.read ? MAY_READ : 0);
    wasi_error error = files_reserve_handle(v->f);
    if (!error && !where->at.info.type)
        error = overlay_create(v, where, WASI_TYPE_FILE);
    else if (!error && !where->at.node)
        error = (where->at.info.mode & access) == access ? overlay_copy_up(v, where, truncates) : WASI_EACCES;
    request.flags &= WASI_OPEN_TRUNCATE;
    return error ? error : files_open(v->f, where->path, request, fd);
}

static wasi_error open_allowed(const view *v, location *where, open_request request, uint32_t *fd)
{
    bool changes = request.write || request.flags & WASI_OPEN_TRUNCATE;
    if (is_folder(where) && !changes && !(request.flags & WASI_OPEN_CREATE))
        return open_folder(v, where, request, fd);
    if (!where->at.mount)
        return files_open(v->f, location_for_tree(where), request, fd);
    wasi_error error = check_opening(v, where, request, changes);
    if (error)
        return error;
    if (where->at.mount == &tools_mount)
        return tool_files_open(v, where->path, request, fd);
    bool is_in_tree = is_overlay(where) && (changes || where->at.node || !where->at.info.type);
    return is_in_tree ? open_in_overlay(v, where, request, fd) : outside_open(v, where, request, fd);
}

static wasi_error open_answered(const view *v, const file_effect *e, open_request request, uint32_t *fd)
{
    bool is_listing = e->operation == FILE_LIST;
    wasi_filestat info = {
        .device = ANSWERED_DEVICE,
        .inode = (uint32_t)wire_hash(0, e->where->path), /* so that two answers are not taken for one file */
        .type = is_listing ? WASI_TYPE_FOLDER : WASI_TYPE_FILE,
        .mode = is_listing ? WASI_NEW_FOLDER_MODE : WASI_NEW_FILE_MODE,
        .links = 1,
        .size = e->answer.len,
        .modified_ns = e->where->at.info.modified_ns,
    };
    return outside_open_given(v, info, e->answer, request, fd);
}

wasi_error view_open(const view *v, bytes path, open_request request, uint32_t *fd)
{
    bool creates = request.flags & WASI_OPEN_CREATE;
    if (creates && request.flags & WASI_OPEN_FOLDER)
        return WASI_EINVAL;
    location where;
    file_effect e = { .where = &where, .last = open_last_part(path, request) };
    wasi_error error = view_locate(v, path, e.last, &where);
    if (error)
        return error;
    if (creates || request.write || request.flags & WASI_OPEN_TRUNCATE) {
        e.operation = FILE_WRITE;
        e.also_reads = request.read;
    } else {
        e.operation = is_folder(&where) || request.flags & WASI_OPEN_FOLDER ? FILE_LIST : FILE_READ;
    }
    if ((error = gate_enter(v, &e)))
        return error;
    if (e.is_answered)
        return gate_leave(v, open_answered(v, &e, request, fd));
    /* A listing is allowed more easily than a read, and on_effect may have changed the path. */
    request.flags |= e.operation == FILE_LIST ? WASI_OPEN_FOLDER : 0;
    return gate_leave(v, open_allowed(v, &where, request, fd));
}

/* Making and removing */

/* On the host, a link would lead other programs wherever the script liked. */
static wasi_error refuse_special(const view *v, const location *where)
{
    gate_note(v, "Links and named pipes cannot be made in %s, which is a folder of the host. Make a copy instead.",
              where->at.mount->path.ptr);
    return WASI_EPERM;
}

static wasi_error make_allowed(const view *v, location *where, wasi_type type, bytes target)
{
    if (!where->at.mount) {
        bytes path = location_for_tree(where);
        return type == WASI_TYPE_FOLDER ? files_make_folder(v->f, path)
               : type == WASI_TYPE_PIPE ? files_make_pipe(v->f, path)
                                        : files_make_symlink(v->f, target, path);
    }
    if (where->at.info.type || type != WASI_TYPE_FOLDER)
        return where->at.info.type ? WASI_EEXIST : refuse_special(v, where);
    if (is_overlay(where))
        return overlay_create(v, where, type);
    wasi_error error = tree_check_room(v->f, 0, 1);
    if (!error && !(error = host_do(v, (host_request){ ASK_MAKE_FOLDER, where->path }, NULL)))
        outside_charge_entry(v->f);
    return error;
}

wasi_error view_make(const view *v, bytes path, wasi_type type, bytes target)
{
    location where;
    file_effect e = { type == WASI_TYPE_FOLDER ? FILE_MKDIR : FILE_WRITE, &where, .last = LAST_ENTRY };
    wasi_error error = type == WASI_TYPE_SYMLINK ? path_check(target) : WASI_OK;
    if (error || (error = view_locate(v, path, e.last, &where)))
        return error;
    if (where.at.info.type) /* `mkdir -p` goes on past these */
        return (error = gate_look(v, &where)) ? error : WASI_EEXIST;
    if ((error = gate_enter(v, &e)))
        return error;
    return gate_leave(v, e.is_answered ? WASI_OK : make_allowed(v, &where, type, target));
}

static bool holds_mount(const view *v, const location *where)
{
    return mounts_hang_from(&v->box->mounts, where->path);
}

static wasi_error remove_allowed(const view *v, location *where, bool means_folder)
{
    if (where->dots)
        return !means_folder ? WASI_EISDIR : where->dots == 1 ? WASI_EINVAL : WASI_ENOTEMPTY;
    if (!where->at.mount)
        return (means_folder ? files_remove_folder : files_unlink)(v->f, location_for_tree(where));
    wasi_error error = location_exists(where);
    if (error || is_folder(where) != means_folder)
        return error ? error : means_folder ? WASI_ENOTDIR : WASI_EISDIR;
    if (holds_mount(v, where))
        return WASI_EBUSY;
    if (is_overlay(where))
        return overlay_remove(v, where);
    if (!(error = host_do(v, (host_request){ ASK_REMOVE, where->path, .number = means_folder }, NULL)))
        outside_refund(v->f, &where->at.info);
    return error;
}

wasi_error view_remove(const view *v, bytes path, bool means_folder)
{
    location where;
    file_effect e = { FILE_REMOVE, &where, .last = LAST_ENTRY };
    wasi_error error = view_locate(v, path, e.last, &where);
    if (error || (error = gate_enter(v, &e)))
        return error;
    return gate_leave(v, e.is_answered ? WASI_OK : remove_allowed(v, &where, means_folder));
}

/* Moving */

static wasi_error check_rename(const location *from, const location *to)
{
    if (!from->at.info.type)
        return WASI_ENOENT;
    if (!is_folder(from) && (from->slash || to->slash))
        return WASI_ENOTDIR;
    if (to->path.len > from->path.len && path_is_within(to->path, from->path))
        return WASI_EINVAL;
    if (to->at.info.type && is_folder(from) != is_folder(to))
        return is_folder(from) ? WASI_ENOTDIR : WASI_EISDIR;
    return WASI_OK;
}

static wasi_error rename_allowed(const view *v, location *from, location *to)
{
    if (holds_mount(v, from) || holds_mount(v, to) || from->dots || to->dots)
        return WASI_EBUSY;
    if (from->at.mount != to->at.mount)
        return from->at.info.type ? WASI_EXDEV : WASI_ENOENT;
    if (!from->at.mount)
        return files_rename(v->f, location_for_tree(from), location_for_tree(to));
    wasi_error error = check_rename(from, to);
    if (error || bytes_equal(from->path, to->path))
        return error;
    if (is_overlay(from))
        return overlay_rename(v, from, to);
    error = host_do(v, (host_request){ ASK_RENAME, from->path, .data = to->path }, NULL);
    if (!error && to->at.info.type && to->at.info.inode != from->at.info.inode)
        outside_refund(v->f, &to->at.info);
    return error;
}

wasi_error view_rename(const view *v, bytes from, bytes to)
{
    location source, target;
    file_effect e = { FILE_RENAME, &source, &target, LAST_ENTRY };
    wasi_error error = view_locate(v, from, LAST_ENTRY, &source);
    if (error || (error = view_locate(v, to, LAST_ENTRY, &target)) || (error = gate_enter(v, &e)))
        return error;
    return gate_leave(v, e.is_answered ? WASI_OK : rename_allowed(v, &source, &target));
}

static wasi_error link_allowed(const view *v, location *from, location *to)
{
    if (from->at.mount != to->at.mount)
        return WASI_EXDEV;
    return to->at.mount ? refuse_special(v, to)
                        : files_link(v->f, location_for_tree(from), false, location_for_tree(to));
}

wasi_error view_link(const view *v, bytes existing, bool follow, bytes path)
{
    location source, target;
    file_effect e = { FILE_LINK, &source, &target, following(follow) };
    wasi_error error = locate_existing(v, existing, e.last, &source);
    if (error || (error = view_locate(v, path, LAST_ENTRY, &target)) || (error = gate_enter(v, &e)))
        return error;
    return gate_leave(v, link_allowed(v, &source, &target));
}

/* Attributes */

/* `request` is an ASK_SET_MODE or an ASK_SET_TIMES. */
static wasi_error set_allowed(const view *v, location *where, host_request request)
{
    wasi_error error = location_exists(where);
    if (error || (is_overlay(where) && (error = overlay_copy_up(v, where, false))))
        return error;
    uint32_t number = (uint32_t)request.number;
    if (is_overlay(where) && is_folder(where) && request.operation == ASK_SET_MODE)
        where->at.node->traits |= NODE_MODE_IS_SET;
    if (where->at.node && request.operation == ASK_SET_MODE)
        return files_set_mode(v->f, where->path, where->at.mount ? number & 0777 : number);
    if (where->at.node)
        return files_set_times(v->f, where->path, false, (int64_t)request.offset, (int64_t)request.modified_ns, number);
    if (request.operation == ASK_SET_TIMES) {
        request.offset = number & WASI_SET_ACCESSED_NOW ? (uint64_t)v->f->now_ns : request.offset;
        request.modified_ns = number & WASI_SET_MODIFIED_NOW ? (uint64_t)v->f->now_ns : request.modified_ns;
        request.number = (number | number >> 1) & (WASI_SET_ACCESSED | WASI_SET_MODIFIED);
    }
    request.path = where->path;
    return host_do(v, request, NULL);
}

static wasi_error set(const view *v, file_operation operation, bytes path, last_part last, host_request request)
{
    location where;
    file_effect e = { operation, &where, .last = last };
    wasi_error error = view_locate(v, path, last, &where);
    if (error || (error = gate_enter(v, &e)))
        return error;
    return gate_leave(v, e.is_answered ? WASI_OK : set_allowed(v, &where, request));
}

wasi_error view_set_mode(const view *v, bytes path, uint32_t mode)
{
    return set(v, FILE_CHMOD, path, LAST_FOLLOW, (host_request){ ASK_SET_MODE, .number = mode });
}

wasi_error view_set_times(const view *v, bytes path, bool follow, int64_t accessed_ns, int64_t modified_ns,
                          uint32_t which)
{
    if (!time_flags_are_sound(which))
        return WASI_EINVAL;
    host_request request = { ASK_SET_TIMES, .number = which, .offset = (uint64_t)accessed_ns,
                             .modified_ns = (uint64_t)modified_ns };
    return set(v, FILE_TOUCH, path, following(follow), request);
}
