/* From a path to what is there, across mounts. The core follows every link itself, the host's too, and within the
 * sandbox's own names: so no link leads anywhere that its target, written out, would not. */
#include "core/base/arena.h"
#include "core/files/gate.h"
#include "core/run/stop.h"

static wasi_error find_on_host(const view *v, bytes path, found *out)
{
    out->shows_host = true;
    return host_do(v, (host_request){ ASK_STAT, path }, &out->info);
}

wasi_error view_find(const view *v, bytes path, found *out)
{
    const mount *m = mounts_find(&v->box->mounts, path);
    *out = (found){ m };
    wasi_error error = tree_prepare(v->f);
    if (error || (m && m->mode != HUTCH_MOUNT_OVERLAY))
        return error ? error : find_on_host(v, path, out);
    if (!m && path_is_within(path, tools_mount.path) && tool_files_exist(v))
        return tool_files_find(v, path, out);
    node *n = v->f->root;
    bool is_merged = false;
    for (size_t at = 0; at + 1 < path.len;) {
        bytes name = path_part(path, at);
        at += name.len + 1;
        if ((error = tree_step(v->f, n, name, &n)))
            return error;
        if (!n || n->traits & NODE_GONE)
            return !n && is_merged ? find_on_host(v, path, out) : WASI_ENOENT;
        is_merged = m && (at == m->path.len || (is_merged && n->traits & NODE_MERGED));
    }
    *out = (found){ m, n, is_merged, node_stat(n) };
    return WASI_OK;
}

wasi_error view_target(const view *v, bytes path, const found *link, bytes *out)
{
    if (link->node)
        *out = link->node->target;
    wasi_error error = link->node ? WASI_OK : ask_host(v, (host_request){ ASK_READ_LINK, path }, out);
    return error ? error : path_check(*out);
}

static bool append(location *where, bytes name)
{
    size_t start = where->path.len > 1 ? where->path.len : 0;
    if (start + 1 + name.len > WASI_PATH_MOST)
        return false;
    where->text[start] = '/';
    memcpy(where->text + start + 1, name.ptr, name.len);
    where->path.len = start + 1 + name.len;
    return true;
}

static void go_up(location *where)
{
    while (where->path.len > 1 && where->text[--where->path.len] != '/')
        ;
}

static void go_to_root(location *where)
{
    where->text[0] = '/';
    where->path = (bytes){ where->text, 1 };
    where->dots = 0;
}

static bool follows_last(const location *where, last_part last)
{
    return last == LAST_FOLLOW || (last == LAST_KEEP && where->slash);
}

/* Most paths have no link and no "..", and take one look. */
static bool locate_at_once(const view *v, bytes path, last_part last, location *out)
{
    path_walk w;
    w.depth = 0;
    for (walk_push(&w, path); w.depth;) {
        bytes name = walk_part(&w, &out->slash);
        if (bytes_is(name, ".") ? !w.depth : bytes_is(name, "..") || !append(out, name))
            return false;
    }
    wasi_error error = view_find(v, out->path, &out->at);
    return error ? error == WASI_ENOENT : out->at.info.type != WASI_TYPE_SYMLINK || !follows_last(out, last);
}

/* How a path fails, where a link points and whether ".." works all tell of what is there. */
static wasi_error reveal(const view *v, const location *where, wasi_error error)
{
    wasi_error refusal = gate_look(v, where);
    return refusal ? refusal : error;
}

static wasi_error take_step(const view *v, bytes name, location *where)
{
    const found *here = &where->at;
    where->dots = bytes_is(name, ".") ? 1 : bytes_is(name, "..") ? 2 : 0;
    wasi_error error = !here->info.type                      ? (where->dots ? WASI_ENOENT : WASI_OK)
                       : here->info.type != WASI_TYPE_FOLDER ? WASI_ENOTDIR
                       : here->node && !node_allows(v->f, here->node, MAY_SEARCH) ? WASI_EACCES
                                                                                  : WASI_OK;
    if (error || where->dots == 1)
        return error ? reveal(v, where, error) : WASI_OK;
    if (where->dots && (error = gate_look(v, where)))
        return error;
    if (where->dots)
        go_up(where);
    else if (!append(where, name))
        return WASI_ENAMETOOLONG;
    error = view_find(v, where->path, &where->at);
    return error == WASI_ENOENT ? WASI_OK : error ? reveal(v, where, error) : WASI_OK;
}

static wasi_error follow_link(const view *v, path_walk *w, arena *targets, location *where)
{
    bytes target;
    wasi_error error = gate_look(v, where);
    if (error || (error = view_target(v, where->path, &where->at, &target)))
        return error;
    const char *kept = arena_copy(targets, target);
    if (!kept)
        return WASI_ENOMEM;
    walk_push(w, (bytes){ kept, target.len });
    if (kept[0] == '/')
        go_to_root(where);
    else
        go_up(where);
    return view_find(v, where->path, &where->at);
}

static bool is_stopped(const view *v)
{
    if (v->is_script)
        stop_poll(v->box);
    return v->is_script && v->box->run.stop;
}

static wasi_error locate_by_steps(const view *v, bytes path, last_part last, location *out)
{
    enum { STEPS_BETWEEN_POLLS = 256 };
    arena targets = { 0 };
    path_walk w;
    w.depth = 0;
    walk_push(&w, path);
    wasi_error error = view_find(v, out->path, &out->at);
    for (int links = 0, steps = 1; !error && w.depth; steps++) {
        bool slash;
        bytes name = walk_part(&w, &slash);
        out->slash |= slash && !w.depth;
        error = steps % STEPS_BETWEEN_POLLS == 0 && is_stopped(v) ? WASI_ECANCELED : take_step(v, name, out);
        if (!error && out->at.info.type == WASI_TYPE_SYMLINK && (w.depth || follows_last(out, last)))
            error = ++links > MOST_LINKS ? WASI_ELOOP : follow_link(v, &w, &targets, out);
    }
    arena_free(&targets);
    return error;
}

wasi_error view_locate(const view *v, bytes path, last_part last, location *out)
{
    wasi_error error = path_check(path);
    if (error || (error = tree_prepare(v->f)))
        return error;
    go_to_root(out);
    out->slash = false;
    if (locate_at_once(v, path, last, out))
        return WASI_OK;
    go_to_root(out);
    out->slash = false;
    return locate_by_steps(v, path, last, out);
}

bytes location_for_tree(location *where)
{
    memcpy(where->text + where->path.len, "/.", sizeof "/.");
    return (bytes){ where->text, where->path.len + (where->dots ? 2 : where->slash) };
}

wasi_error location_exists(const location *where)
{
    uint8_t type = where->at.info.type;
    return !type ? WASI_ENOENT : where->slash && type != WASI_TYPE_FOLDER ? WASI_ENOTDIR : WASI_OK;
}

wasi_error view_list(const view *v, bytes path, const found *folder, uint64_t most, buf *out)
{
    if (folder->mount == &tools_mount)
        return tool_files_list(v, path, out);
    const node *upper = folder->node;
    bytes lower = { 0 };
    wasi_error error =
        folder->shows_host ? ask_host(v, (host_request){ ASK_LIST, path, .number = most }, &lower) : WASI_OK;
    if (error && !(upper && (error == WASI_ENOENT || error == WASI_ENOTDIR)))
        return error;
    for (listed item; listing_next(&lower, &item);)
        if (name_is_plain(item.name) && (!upper || !tree_find(upper, item.name)))
            listing_add(out, item.type, item.name);
    for (const entry *e = upper ? map_first(&upper->entries) : NULL; e; e = map_after(&upper->entries, e->by_name.key))
        if (!(e->node->traits & NODE_GONE))
            listing_add(out, e->node->type, e->by_name.key);
    bool shows_tools = path.len == 1 && tool_files_exist(v);
    if (shows_tools)
        listing_add(out, WASI_TYPE_FOLDER, bytes_from(tools_mount.path, 1));
    if (shows_tools || (upper && folder->shows_host))
        listing_sort(out);
    return out->failed ? WASI_ENOMEM : WASI_OK;
}
