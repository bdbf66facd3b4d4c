/* How an overlay differs from its host folder, and making the host folder match. */
#include "core/files/changes.h"

#include "core/base/arena.h"
#include "core/files/application.h"

enum { PIECE = 1 << 20 };

wasi_error host_read_whole(const view *v, bytes path, buf *out)
{
    outside *file = outside_new(path);
    wasi_error error =
        file ? host_do(v, (host_request){ ASK_OPEN, .file = file, .number = HOST_READ }, NULL) : WASI_ENOMEM;
    for (bytes piece = { "", PIECE }; !error && !out->failed && piece.len == PIECE;)
        if (!(error =
                  ask_host(v, (host_request){ ASK_READ, .file = file, .number = PIECE, .offset = out->len }, &piece)))
            buf_add(out, piece);
    outside_free(file);
    return out->failed ? WASI_ENOMEM : error;
}

/* Gives the length of the path of the last folder. */
static wasi_error make_folders_above(const view *v, bytes path, size_t *len)
{
    *len = mounts_find(&v->box->mounts, path)->path.len;
    for (size_t end = *len + 1; end < path.len; end++) {
        if (path.ptr[end] != '/')
            continue;
        wasi_error error = host_do(v, (host_request){ ASK_MAKE_FOLDER, { path.ptr, *len = end } }, NULL);
        if (error && error != WASI_EEXIST)
            return error;
    }
    return WASI_OK;
}

static wasi_error write_by_way_of(const view *v, outside *draft, bytes path, bytes data, uint32_t mode)
{
    bytes draft_path = outside_content(draft);
    wasi_error error = host_do(v, (host_request){ ASK_OPEN, .file = draft, .number = HOST_WRITE | HOST_CREATE }, NULL);
    if (error)
        return error;
    if ((error = host_do(v, (host_request){ ASK_SET_MODE, draft_path, .number = mode }, NULL)) ||
        (error = host_do(v, (host_request){ ASK_WRITE, .file = draft, .data = data }, NULL)) ||
        (error = host_do(v, (host_request){ ASK_RENAME, draft_path, .data = path }, NULL)))
        host_do(v, (host_request){ ASK_REMOVE, draft_path }, NULL);
    return error;
}

wasi_error host_write_whole(const view *v, bytes path, bytes data, uint32_t mode)
{
    size_t folder_len;
    unsigned long long unique;
    wasi_error error = make_folders_above(v, path, &folder_len);
    if (error || !platform_entropy(&unique, sizeof unique))
        return error ? error : WASI_EIO;
    buf name = { 0 };
    buf_printf(&name, "%.*s/.hutch-%016llx", (int)folder_len, path.ptr, unique);
    outside *draft = name.failed ? NULL : outside_new(buf_bytes(&name));
    error = draft ? write_by_way_of(v, draft, path, data, mode) : WASI_ENOMEM;
    outside_free(draft);
    buf_free(&name);
    return error;
}

/* Finding the changes */

typedef enum { ADDED, MODIFIED, REMOVED } change_kind;

typedef struct {
    change_kind kind;
    uint8_t type;
    bytes path;
    const node *node; /* unless it is removed */
} change;

/* A folder of the tree that is still to be compared. */
typedef struct {
    const node *node;
    bytes path;
    bool is_on_host, is_merged;
} pending_folder;

typedef struct {
    view v;
    arena paths;
    buf changes, folders; /* arrays */
    wasi_error error;
    bytes failed_at;
} comparison;

static bool succeeded(comparison *c, bytes path, wasi_error error)
{
    if (error && !c->error) {
        c->error = error;
        c->failed_at = path;
    }
    return !c->error;
}

static change *change_at(const comparison *c, size_t index)
{
    return (change *)(void *)c->changes.ptr + index;
}

static size_t change_count(const comparison *c)
{
    return c->changes.len / sizeof(change);
}

static void add_change(comparison *c, change made)
{
    buf_add(&c->changes, (bytes){ (const char *)&made, sizeof made });
    succeeded(c, made.path, c->changes.failed ? WASI_ENOMEM : WASI_OK);
}

static bytes join(comparison *c, bytes folder, bytes name)
{
    size_t len = folder.len + 1 + name.len;
    char *path = len <= WASI_PATH_MOST ? arena_alloc(&c->paths, len) : NULL;
    if (!path) {
        succeeded(c, folder, len <= WASI_PATH_MOST ? WASI_ENOMEM : WASI_ENAMETOOLONG);
        return folder;
    }
    memcpy(path, folder.ptr, folder.len);
    path[folder.len] = '/';
    memcpy(path + folder.len + 1, name.ptr, name.len);
    return (bytes){ path, len };
}

/* Each thing in a folder is a change of its own, and comes before the folder. */
static void add_removal(comparison *c, bytes path, uint8_t type)
{
    size_t first = change_count(c);
    add_change(c, (change){ REMOVED, type, path });
    for (size_t i = first; i < change_count(c) && !c->error; i++) {
        change folder = *change_at(c, i);
        bytes listing = { 0 };
        if (folder.type == WASI_TYPE_FOLDER)
            succeeded(c, folder.path,
                      ask_host(&c->v, (host_request){ ASK_LIST, folder.path, .number = UINT64_MAX }, &listing));
        for (listed item; !c->error && listing_next(&listing, &item);)
            add_change(c, (change){ REMOVED, item.type, join(c, folder.path, item.name) });
    }
    for (size_t end = change_count(c); first + 1 < end; first++, end--) {
        change kept = *change_at(c, first);
        *change_at(c, first) = *change_at(c, end - 1);
        *change_at(c, end - 1) = kept;
    }
}

static wasi_error read_node(const node *n, buf *out)
{
    char *into = buf_extend(out, (size_t)n->content.size);
    if (into)
        content_read(&n->content, 0, into, (size_t)n->content.size);
    return out->failed ? WASI_ENOMEM : WASI_OK;
}

static bool has_same_content(comparison *c, bytes path, const node *n)
{
    buf ours = { 0 }, theirs = { 0 };
    bool is_same = succeeded(c, path, read_node(n, &ours)) && !host_read_whole(&c->v, path, &theirs) &&
                   bytes_equal(buf_bytes(&ours), buf_bytes(&theirs));
    buf_free(&ours);
    buf_free(&theirs);
    return is_same;
}

static void compare_entry(comparison *c, const pending_folder *in, bytes path, const node *n)
{
    wasi_filestat host = { 0 };
    wasi_error error = in->is_on_host ? host_do(&c->v, (host_request){ ASK_STAT, path }, &host) : WASI_OK;
    if (!succeeded(c, path, error == WASI_ENOENT ? WASI_OK : error))
        return;
    bool is_folder = n->type == WASI_TYPE_FOLDER, is_there = is_folder || n->type == WASI_TYPE_FILE;
    bool is_alike = is_there && host.type == n->type, is_merged = in->is_merged && n->traits & NODE_MERGED;
    bool has_other_mode = (host.mode ^ n->mode) & 0777;
    if (host.type && !is_alike)
        add_removal(c, path, host.type);
    if (is_there && !is_alike)
        add_change(c, (change){ ADDED, n->type, path, n });
    else if (is_alike && (is_folder ? has_other_mode && (!is_merged || n->traits & NODE_MODE_IS_SET)
                                    : has_other_mode || host.size != n->content.size || !has_same_content(c, path, n)))
        add_change(c, (change){ MODIFIED, n->type, path, n });
    if (is_folder)
        buf_add(&c->folders, (bytes){ (const char *)&(pending_folder){ n, path, is_alike, is_merged }, sizeof *in });
}

static void compare_folder(comparison *c, const pending_folder *folder)
{
    const found on_host = { .shows_host = true };
    buf hidden = { 0 };
    if (folder->is_on_host && !folder->is_merged)
        succeeded(c, folder->path, view_list(&c->v, folder->path, &on_host, UINT64_MAX, &hidden));
    bytes rest = buf_bytes(&hidden);
    for (listed item; !c->error && listing_next(&rest, &item);)
        if (!tree_find(folder->node, item.name))
            add_removal(c, join(c, folder->path, item.name), item.type);
    buf_free(&hidden);
    const map *entries = &folder->node->entries;
    for (const entry *e = map_first(entries); e && !c->error; e = map_after(entries, e->by_name.key))
        compare_entry(c, folder, join(c, folder->path, e->by_name.key), e->node);
}

static void compare_top(comparison *c, const mount *m)
{
    pending_folder top = { tree_at(c->v.f, m->path), m->path, true, true };
    if (!top.node)
        return;
    wasi_filestat host;
    if (top.node->traits & NODE_MODE_IS_SET && !host_do(&c->v, (host_request){ ASK_STAT, m->path }, &host) &&
        (host.mode ^ top.node->mode) & 0777)
        add_change(c, (change){ MODIFIED, WASI_TYPE_FOLDER, m->path, top.node });
    buf_add(&c->folders, (bytes){ (const char *)&top, sizeof top });
}

static void compare_overlays(comparison *c)
{
    const mounts *all = &c->v.box->mounts;
    for (size_t i = 0; i < all->count; i++)
        if (all->list[i].mode == HUTCH_MOUNT_OVERLAY)
            compare_top(c, &all->list[i]);
    for (size_t at = 0; at < c->folders.len && !c->error; at += sizeof(pending_folder)) {
        pending_folder next;
        memcpy(&next, c->folders.ptr + at, sizeof next);
        compare_folder(c, &next);
    }
    succeeded(c, BYTES("/"), c->folders.failed ? WASI_ENOMEM : WASI_OK);
}

static void comparison_free(comparison *c)
{
    arena_free(&c->paths);
    buf_free(&c->changes);
    buf_free(&c->folders);
}

static hutch_status conclude(comparison *c, const char *verb, hutch_error *err)
{
    hutch_status status = files_report(c->v.f, verb, c->failed_at, c->error, err);
    comparison_free(c);
    return status;
}

hutch_status hutch_file_changes(hutch_sandbox *box, hutch_data **out, hutch_error *err)
{
    static const char *const kinds[] = { [ADDED] = "added", [MODIFIED] = "modified", [REMOVED] = "removed" };
    if (box->stepping)
        return fail(err, HUTCH_BAD_STATE, "a callback may not use the files of its own sandbox");
    comparison c = { view_of(box, false) };
    compare_overlays(&c);
    buf text = { 0 };
    buf_add_char(&text, '[');
    for (size_t i = 0; i < change_count(&c); i++) {
        const change *one = change_at(&c, i);
        buf_add_text(&text, i ? ",{\"path\":" : "{\"path\":");
        json_write_string(&text, one->path);
        buf_printf(&text, ",\"change\":\"%s\",\"type\":\"%s\"}", kinds[one->kind],
                   one->type == WASI_TYPE_FILE     ? "file"
                   : one->type == WASI_TYPE_FOLDER ? "folder"
                                                   : "other");
    }
    buf_add_char(&text, ']');
    hutch_status status = conclude(&c, "compare", err);
    if (status == HUTCH_OK)
        status = data_from_buf_take(&text, out, err);
    buf_free(&text);
    return status;
}

/* Making them */

static wasi_error make_change(const view *v, const change *one)
{
    bool is_folder = one->type == WASI_TYPE_FOLDER;
    if (one->kind == REMOVED)
        return host_do(v, (host_request){ ASK_REMOVE, one->path, .number = is_folder }, NULL);
    if (is_folder)
        return one->kind == ADDED ? host_do(v, (host_request){ ASK_MAKE_FOLDER, one->path }, NULL) : WASI_OK;
    buf data = { 0 };
    wasi_error error = read_node(one->node, &data);
    error = error ? error : host_write_whole(v, one->path, buf_bytes(&data), one->node->mode);
    buf_free(&data);
    return error;
}

/* A folder gets its mode last, since that may forbid filling it. */
static void make_changes(comparison *c)
{
    for (size_t i = 0; i < change_count(c) && !c->error; i++)
        succeeded(c, change_at(c, i)->path, make_change(&c->v, change_at(c, i)));
    for (size_t i = change_count(c); i-- && !c->error;) {
        const change *one = change_at(c, i);
        if (one->kind != REMOVED && one->type == WASI_TYPE_FOLDER)
            succeeded(c, one->path,
                      host_do(&c->v, (host_request){ ASK_SET_MODE, one->path, .number = one->node->mode }, NULL));
    }
}

wasi_error host_remove_tree(const view *v, bytes path)
{
    comparison c = { *v };
    wasi_filestat info;
    if (succeeded(&c, path, host_do(v, (host_request){ ASK_STAT, path }, &info)))
        add_removal(&c, path, info.type);
    make_changes(&c);
    comparison_free(&c);
    return c.error;
}

hutch_status hutch_file_apply(hutch_sandbox *box, hutch_error *err)
{
    const mounts *all = &box->mounts;
    if (box->run.phase != PHASE_IDLE)
        return fail(err, HUTCH_BAD_STATE, "cannot apply changes in the middle of a run; let it end, or cancel it");
    for (size_t i = 0; i < all->count; i++)
        if (all->list[i].root == NOT_OPEN)
            return fail(err, HUTCH_BAD_STATE,
                        "the overlay at %.200s came from a save; load it with that mount to apply it",
                        all->list[i].path.ptr);
    comparison c = { view_of(box, false) };
    compare_overlays(&c);
    make_changes(&c);
    hutch_status status = conclude(&c, "apply the change to", err);
    for (size_t i = 0; i < all->count && status == HUTCH_OK; i++) {
        bytes path = all->list[i].path;
        if (all->list[i].mode == HUTCH_MOUNT_OVERLAY)
            status = files_change(box, (journal_entry){ ENTRY_FILE_REMOVE, .id = path.len, .name = path }, err);
    }
    return status;
}
