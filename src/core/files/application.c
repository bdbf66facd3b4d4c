#include "core/files/application.h"

#include "core/base/utf8.h"
#include "core/files/changes.h"
#include "core/files/gate.h"
#include "core/run/stop.h"
#include "core/save/history.h"

enum { LONGEST_SHOWN_PATH = 200 };

bool begin_looking(files *f)
{
    f->ignores_modes = true;
    return !f->root;
}

void end_looking(files *f, bool was_unbuilt)
{
    f->ignores_modes = false;
    if (was_unbuilt)
        files_free(f);
}

static wasi_error read_whole(const view *v, bytes path, buf *out)
{
    uint32_t fd;
    wasi_error error = view_open(v, path, (open_request){ .read = true, .follow = true }, &fd);
    if (error)
        return error;
    wasi_filestat info;
    size_t count = 0;
    if (!(error = view_handle_stat(v, fd, &info))) {
        char *into = info.size < SIZE_MAX ? buf_extend(out, (size_t)info.size) : NULL;
        error = into ? view_read(v, fd, 0, into, (size_t)info.size, &count) : WASI_ENOMEM;
        buf_truncate(out, count);
    }
    files_close(v->f, fd);
    return error;
}

/* Appends the names in a folder, each with a NUL after it. */
static wasi_error read_names(const view *v, bytes path, buf *out)
{
    location where;
    wasi_error error = view_real_path(v, path, &where);
    if (error || where.at.info.type != WASI_TYPE_FOLDER)
        return error ? error : WASI_ENOTDIR;
    buf listing = { 0 };
    error = view_list(v, where.path, &where.at, UINT64_MAX, &listing);
    bytes rest = buf_bytes(&listing);
    for (listed item; listing_next(&rest, &item);)
        buf_add(out, (bytes){ item.name.ptr, item.name.len + 1 });
    buf_free(&listing);
    return error;
}

static wasi_error read_original(const view *v, bytes path, buf *out)
{
    const mount *m = mounts_find(&v->box->mounts, path);
    return m && m->mode == HUTCH_MOUNT_OVERLAY ? host_read_whole(v, path, out) : WASI_ENOENT;
}

static wasi_error make_parents(files *f, bytes path)
{
    for (size_t end = 1; end + 1 < path.len; end++) {
        wasi_error error = path.ptr[end] == '/' ? files_make_folder(f, (bytes){ path.ptr, end }) : WASI_OK;
        if (error && error != WASI_EEXIST)
            return error;
    }
    return WASI_OK;
}

static wasi_error write_whole(files *f, bytes path, bytes data)
{
    wasi_filestat old = { 0 };
    wasi_error error = files_stat(f, path, true, &old);
    if (error && error != WASI_ENOENT)
        return error;
    if (old.type == WASI_TYPE_FOLDER || path.ptr[path.len - 1] == '/')
        return WASI_EISDIR;
    if (data.len > old.size + (f->usage.most_bytes - f->usage.bytes)) {
        f->quotas_hit |= QUOTA_BYTES;
        return WASI_ENOSPC;
    }
    open_request request = { .write = true, .follow = true, .flags = WASI_OPEN_CREATE | WASI_OPEN_TRUNCATE };
    uint32_t fd;
    if ((error && (error = make_parents(f, path))) || (error = files_open(f, path, request, &fd)))
        return error;
    for (size_t done = 0, count = 0; !error && done < data.len; done += count)
        error = files_write(f, fd, done, bytes_from(data, done), &count);
    files_close(f, fd);
    return error;
}

static bool ends_in_dots(bytes path)
{
    while (path.len && path.ptr[path.len - 1] == '/')
        path.len--;
    size_t dots = 0;
    while (dots < path.len && path.ptr[path.len - 1 - dots] == '.')
        dots++;
    return (dots == 1 || dots == 2) && path.ptr[path.len - 1 - dots] == '/';
}

/* Goes down to something that can be removed, removes it, and goes up one level. */
static wasi_error remove_tree(files *f, bytes top)
{
    if (ends_in_dots(top))
        return WASI_EINVAL;
    buf path = { 0 };
    buf_add(&path, top);
    wasi_error error = WASI_OK;
    while (!error && !path.failed) {
        error = files_unlink(f, buf_bytes(&path));
        if (error == WASI_EISDIR)
            error = files_remove_folder(f, buf_bytes(&path));
        if (error == WASI_ENOTEMPTY) {
            place full;
            if (!(error = resolve_existing(f, buf_bytes(&path), LAST_KEEP, &full)))
                buf_printf(&path, "/%.*s", BYTES_ARG(((const entry *)map_first(&full.node->entries))->by_name.key));
        } else if (!error && path.len == top.len) {
            break;
        } else if (!error) {
            buf_truncate(&path, (size_t)(strrchr(path.ptr, '/') - path.ptr));
        }
    }
    error = path.failed ? WASI_ENOMEM : error;
    buf_free(&path);
    return error;
}

static hutch_status begin(const hutch_sandbox *box, const char *given, buf *path, hutch_error *err)
{
    if (box->stepping)
        return fail(err, HUTCH_BAD_STATE, "a callback may not use the files of its own sandbox");
    if (!given || !*given)
        return fail(err, HUTCH_INVALID, "the path is empty; \".\" is /workspace");
    buf_printf(path, "%s%s", *given == '/' ? "" : "/workspace/", given);
    return path->failed ? fail_memory(err) : HUTCH_OK;
}

hutch_status files_report(files *f, const char *verb, bytes path, wasi_error error, hutch_error *err)
{
    if (!error || error == WASI_ENOMEM)
        return error ? fail_memory(err) : HUTCH_OK;
    buf why = { 0 };
    buf_printf(&why, "cannot %s %.*s: %s", verb, BYTES_ARG(utf8_clip(path, LONGEST_SHOWN_PATH)),
               wasi_error_words(error));
    if (f->quotas_hit) {
        buf_add_text(&why, ": ");
        files_explain_quota(f, &why);
    }
    error_set(err, HUTCH_FILE, "%.*s", BYTES_ARG(buf_bytes(&why)));
    if (err)
        err->code = error;
    buf_free(&why);
    return HUTCH_FILE;
}

static hutch_status look(hutch_sandbox *box, const char *given, const char *verb,
                         wasi_error (*read)(const view *, bytes, buf *), hutch_data **out, hutch_error *err)
{
    buf path = { 0 }, got = { 0 };
    hutch_status status = begin(box, given, &path, err);
    if (status == HUTCH_OK) {
        const view v = view_of(box, false);
        bool was_unbuilt = begin_looking(v.f);
        status = files_report(v.f, verb, buf_bytes(&path), read(&v, buf_bytes(&path), &got), err);
        end_looking(&box->files, was_unbuilt);
    }
    if (status == HUTCH_OK)
        status = data_from_buf_take(&got, out, err);
    buf_free(&path);
    buf_free(&got);
    return status;
}

hutch_status hutch_file_read(hutch_sandbox *box, const char *path, hutch_data **out, hutch_error *err)
{
    return look(box, path, "read", read_whole, out, err);
}

hutch_status hutch_file_list(hutch_sandbox *box, const char *path, hutch_data **out, hutch_error *err)
{
    return look(box, path, "list", read_names, out, err);
}

hutch_status hutch_file_original(hutch_sandbox *box, const char *path, hutch_data **out, hutch_error *err)
{
    return look(box, path, "read the host's", read_original, out, err);
}

static wasi_error write_in_overlay(files *f, const journal_entry *change)
{
    const node *old = tree_at(f, change->name);
    bool fits = (old && old->type == WASI_TYPE_FILE) || !tree_check_room(f, change->data.len, 0);
    wasi_error error = fits ? overlay_make_way(f, change->name, (size_t)change->id) : WASI_ENOSPC;
    if (error || (error = write_whole(f, change->name, change->data)))
        return error;
    return change->check ? files_set_mode(f, change->name, change->check & 0777) : WASI_OK;
}

static wasi_error remove_in_overlay(files *f, const journal_entry *change)
{
    if (change->id < change->name.len)
        return overlay_hide(f, change->name, (size_t)change->id);
    node *top = tree_at(f, change->name);
    if (top) {
        tree_empty(f, top);
        top->traits &= (uint8_t)~NODE_MODE_IS_SET;
        top->changed_ns = f->now_ns;
    }
    return WASI_OK;
}

hutch_status files_apply(files *f, const journal_entry *change, hutch_error *err)
{
    bytes path = change->name;
    if (!bytes_starts(path, BYTES("/")) || change->id > path.len)
        return fail(err, HUTCH_INVALID, "the path is not absolute");
    files_set_clock(f, change->time);
    f->ignores_modes = true;
    bool writes = change->kind == ENTRY_FILE_WRITE;
    wasi_error error = change->id ? (writes ? write_in_overlay : remove_in_overlay)(f, change)
                       : writes   ? write_whole(f, path, change->data)
                                  : remove_tree(f, path);
    f->ignores_modes = false;
    return files_report(f, writes ? "write" : "remove", path, error, err);
}

/* A change that fails is in the journal too: it may have done a part, and fails again in the same way, unless it was
 * for want of memory. */
hutch_status files_change(hutch_sandbox *box, journal_entry change, hutch_error *err)
{
    bool is_at_rest = box->run.phase == PHASE_IDLE || box->run.paused;
    change.time = is_at_rest ? platform_wall_ms() : clock_now_ms(&box->run.clock);
    if (!history_curb(box) || !journal_add(&box->journal, &change))
        return fail_memory(err);
    hutch_status status = files_apply(&box->files, &change, err);
    box->journal.is_full |= status == HUTCH_NO_MEMORY;
    if (status == HUTCH_OK)
        status = state_flush(box, is_at_rest && box->journal.is_full ? FLUSH_CHECKPOINT : FLUSH_EFFECT, err);
    return status;
}

static wasi_error locate_change(const view *v, bytes path, bool writes, location *where)
{
    v->f->ignores_modes = true;
    wasi_error error = view_locate(v, path, writes ? LAST_FOLLOW : LAST_ENTRY, where);
    v->f->ignores_modes = false;
    if (error || (!writes && mounts_hang_from(&v->box->mounts, where->path)))
        return error ? error : WASI_EBUSY;
    if (where->at.mount == &tools_mount) /* the application's own files take its place */
        where->at.mount = NULL;
    const mount *m = where->at.mount;
    if (!m || m->mode == HUTCH_MOUNT_READ_ONLY)
        return m ? WASI_EROFS : WASI_OK;
    if (writes)
        return where->slash || where->at.info.type == WASI_TYPE_FOLDER ? WASI_EISDIR : WASI_OK;
    return where->dots ? WASI_EINVAL : location_exists(where);
}

/* The journal gets the resolved path, so that a replay need not ask the host where it leads. */
static hutch_status change_among_mounts(hutch_sandbox *box, journal_entry change, hutch_error *err)
{
    const view v = view_of(box, false);
    bool writes = change.kind == ENTRY_FILE_WRITE;
    location where;
    wasi_error error = locate_change(&v, change.name, writes, &where);
    const mount *m = error ? NULL : where.at.mount;
    uint32_t mode = m && where.at.info.type == WASI_TYPE_FILE ? where.at.info.mode & 0777 : WASI_NEW_FILE_MODE;
    bool is_on_host = m && m->mode == HUTCH_MOUNT_READ_WRITE;
    if (is_on_host)
        error = writes ? host_write_whole(&v, where.path, change.data, mode) : host_remove_tree(&v, where.path);
    if (error || is_on_host)
        return files_report(v.f, writes ? "write" : "remove", change.name, error, err);
    change.name = m ? where.path : location_for_tree(&where);
    change.id = m ? m->path.len : 0;
    change.check = m ? mode : 0;
    return files_change(box, change, err);
}

static hutch_status change(hutch_sandbox *box, const char *given, entry_kind kind, bytes data, hutch_error *err)
{
    buf path = { 0 };
    hutch_status status = begin(box, given, &path, err);
    journal_entry asked = { kind, .name = buf_bytes(&path), .data = data };
    if (status == HUTCH_OK)
        status = (box->mounts.count ? change_among_mounts : files_change)(box, asked, err);
    buf_free(&path);
    return status;
}

hutch_status hutch_file_write(hutch_sandbox *box, const char *path, const char *data, size_t len, hutch_error *err)
{
    if (!data && len)
        return fail(err, HUTCH_INVALID, "`data` is NULL, but its length is not 0");
    return change(box, path, ENTRY_FILE_WRITE, (bytes){ data, len }, err);
}

hutch_status hutch_file_remove(hutch_sandbox *box, const char *path, hutch_error *err)
{
    return change(box, path, ENTRY_FILE_REMOVE, (bytes){ 0 }, err);
}
