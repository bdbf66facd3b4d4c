#include "core/files/tree.h"

#include "core/base/mem.h"

enum { FOLDER_SIZE = 4096, NS_PER_MS = 1000000 };

const char *wasi_error_words(uint64_t error)
{
#define WORDS(name, number, words) [number] = (words),
    static const char *const words[] = { WASI_ERRORS(WORDS) };
#undef WORDS
    return error < COUNT(words) && words[error] ? words[error] : words[WASI_EIO];
}

void files_set_clock(files *f, int64_t now_ms)
{
    int64_t now_ns = now_ms > 0 && now_ms < INT64_MAX / NS_PER_MS / 2 ? now_ms * NS_PER_MS : 0;
    f->now_ns = now_ns > f->now_ns ? now_ns : f->now_ns + 1;
}

void files_set_quotas(files *f, uint64_t most_bytes, uint64_t most_entries)
{
    f->usage.most_bytes = most_bytes > f->usage.bytes ? most_bytes : f->usage.bytes;
    f->usage.most_entries = most_entries > f->usage.entries ? most_entries : f->usage.entries;
}

void node_mark_modified(const files *f, node *n)
{
    n->modified_ns = n->changed_ns = f->now_ns;
}

static uint64_t node_cost(const node *n)
{
    return n->type == WASI_TYPE_FILE ? n->content.size : n->type == WASI_TYPE_SYMLINK ? n->target.len : 0;
}

wasi_filestat node_stat(const node *n)
{
    bool is_folder = n->type == WASI_TYPE_FOLDER;
    return (wasi_filestat){
        .device = 1,
        .inode = n->inode,
        .type = n->type,
        .mode = n->mode,
        .links = is_folder && n->names ? 2 + n->subfolders : n->names,
        .size = is_folder ? FOLDER_SIZE : node_cost(n),
        .accessed_ns = n->accessed_ns,
        .modified_ns = n->modified_ns,
        .changed_ns = n->changed_ns,
    };
}

wasi_error tree_check_room(files *f, uint64_t more_bytes, uint64_t more_entries)
{
    unsigned hit = (more_bytes > f->usage.most_bytes - f->usage.bytes ? QUOTA_BYTES : 0) |
                   (more_entries > f->usage.most_entries - f->usage.entries ? QUOTA_ENTRIES : 0);
    f->quotas_hit |= hit;
    return hit ? WASI_ENOSPC : WASI_OK;
}

void files_explain_quota(files *f, buf *out)
{
    if (f->quotas_hit & QUOTA_BYTES)
        buf_printf(out, "the sandbox's files may hold %.6g MB in all (the limit files_mb).",
                   (double)f->usage.most_bytes / (1 << 20));
    else
        buf_printf(out, "the sandbox may hold %llu files, folders and links (the limit file_count).",
                   (unsigned long long)f->usage.most_entries);
    buf_add_text(out, " Remove what is no longer needed.");
    f->quotas_hit = 0;
}

node *tree_find(const node *folder, bytes name)
{
    const entry *e = map_find(&folder->entries, name);
    return e ? e->node : NULL;
}

node *tree_at(const files *f, bytes path)
{
    node *n = f->root;
    for (size_t at = 0; n && at + 1 < path.len;) {
        bytes name = path_part(path, at);
        n = n->type == WASI_TYPE_FOLDER ? tree_find(n, name) : NULL;
        at += name.len + 1;
    }
    return n;
}

bool name_is_plain(bytes name)
{
    return name.len && name.len <= WASI_NAME_MOST && !memchr(name.ptr, '/', name.len) &&
           !memchr(name.ptr, 0, name.len) && !bytes_is(name, ".") && !bytes_is(name, "..");
}

void tree_set_host_usage(files *f, uint64_t host_bytes, uint64_t host_entries)
{
    f->usage.bytes = f->usage.bytes - f->host_bytes + host_bytes;
    f->usage.entries = f->usage.entries - f->host_entries + host_entries;
    f->host_bytes = host_bytes;
    f->host_entries = host_entries;
}

node *tree_new_node(files *f, wasi_type type, bytes target)
{
    node *n = mem_zalloc(sizeof *n + target.len);
    if (!n)
        return NULL;
    n->type = (uint8_t)type;
    n->mode = type == WASI_TYPE_FOLDER ? WASI_NEW_FOLDER_MODE : type == WASI_TYPE_SYMLINK ? 0777 : WASI_NEW_FILE_MODE;
    n->inode = ++f->last_inode;
    n->accessed_ns = n->modified_ns = n->changed_ns = f->now_ns;
    if (target.len)
        n->target = (bytes){ memcpy(n + 1, target.ptr, target.len), target.len };
    f->usage.bytes += target.len;
    return n;
}

void tree_release(files *f, node *n)
{
    if (n->names || n->handles)
        return;
    f->usage.bytes -= node_cost(n);
    if (n->type == WASI_TYPE_FILE)
        content_resize(&n->content, 0);
    mem_free(n);
}

static entry *entry_new(bytes name, node *n)
{
    entry *e = mem_alloc(sizeof *e + name.len);
    if (e) {
        e->by_name = (map_node){ .key = { e->name, name.len } };
        e->node = n;
        memcpy(e->name, name.ptr, name.len);
    }
    return e;
}

static void attach(files *f, node *folder, entry *e)
{
    node *n = e->node;
    map_insert(&folder->entries, &e->by_name);
    n->names++;
    n->changed_ns = f->now_ns;
    if (n->type == WASI_TYPE_FOLDER) {
        n->parent = folder;
        n->name = e->by_name.key;
        folder->subfolders++;
    }
    f->usage.entries += !(n->traits & NODE_STAYS);
    node_mark_modified(f, folder);
}

static node *detach(files *f, node *folder, bytes name)
{
    entry *e = map_remove(&folder->entries, name);
    node *n = e->node;
    mem_free(e);
    n->names--;
    n->changed_ns = f->now_ns;
    if (n->type == WASI_TYPE_FOLDER) {
        n->parent = NULL;
        n->name = (bytes){ 0 };
        folder->subfolders--;
    }
    f->usage.entries -= !(n->traits & NODE_STAYS);
    node_mark_modified(f, folder);
    return n;
}

wasi_error tree_link(files *f, node *folder, bytes name, node *n)
{
    wasi_error error = tree_check_room(f, 0, !(n->traits & NODE_STAYS));
    if (error)
        return error;
    entry *e = entry_new(name, n);
    if (!e)
        return WASI_ENOMEM;
    attach(f, folder, e);
    return WASI_OK;
}

wasi_error tree_create(files *f, node *folder, bytes name, wasi_type type, bytes target, node **out)
{
    wasi_error error = tree_check_room(f, target.len, 1);
    if (error)
        return error;
    node *n = tree_new_node(f, type, target);
    if (!n)
        return WASI_ENOMEM;
    error = tree_link(f, folder, name, n);
    if (error)
        tree_release(f, n);
    else if (out)
        *out = n;
    return error;
}

void tree_remove(files *f, node *folder, bytes name)
{
    tree_release(f, detach(f, folder, name));
}

wasi_error tree_move(files *f, node *folder, bytes name, node *new_folder, bytes new_name)
{
    entry *e = entry_new(new_name, tree_find(folder, name));
    if (!e)
        return WASI_ENOMEM;
    detach(f, folder, name);
    if (tree_find(new_folder, e->by_name.key))
        tree_remove(f, new_folder, e->by_name.key);
    attach(f, new_folder, e);
    return WASI_OK;
}

/* Climbs back by each folder's parent, since the tree may be as deep as the quota of entries. */
void tree_empty(files *f, node *top)
{
    for (node *folder = top; folder && folder->type == WASI_TYPE_FOLDER;) {
        const entry *e = map_first(&folder->entries);
        if (e && e->node->type == WASI_TYPE_FOLDER && e->node->entries.count)
            folder = e->node;
        else if (e)
            tree_remove(f, folder, e->by_name.key);
        else
            folder = folder == top ? NULL : folder->parent;
    }
}

static void free_tree(files *f)
{
    tree_empty(f, f->root);
    tree_set_host_usage(f, 0, 0);
    mem_free(f->root);
    f->root = NULL;
}

void files_free(files *f)
{
    files_close_all(f);
    free_tree(f);
}

static node *add_fixture(files *f, node *folder, const char *name, wasi_type type, uint16_t mode, uint8_t traits)
{
    node *n = tree_new_node(f, type, (bytes){ 0 });
    if (!n)
        return NULL;
    n->mode = mode;
    n->traits = NODE_STAYS | traits;
    if (tree_link(f, folder, bytes_of(name), n) == WASI_OK)
        return n;
    tree_release(f, n);
    return NULL;
}

static bool add_fixtures(files *f)
{
    static const char *const devices[] = { "fd",    "full",   "null", "random",  "stderr",
                                           "stdin", "stdout", "tty",  "urandom", "zero" };
    if (!add_fixture(f, f->root, "workspace", WASI_TYPE_FOLDER, WASI_NEW_FOLDER_MODE, 0) ||
        !add_fixture(f, f->root, "tmp", WASI_TYPE_FOLDER, 01777, 0))
        return false;
    node *dev = add_fixture(f, f->root, "dev", WASI_TYPE_FOLDER, 0555, NODE_FOREIGN);
    for (size_t i = 0; dev && i < COUNT(devices); i++) {
        if (!add_fixture(f, dev, devices[i], WASI_TYPE_DEVICE, 0666, NODE_FOREIGN))
            return false;
    }
    return dev != NULL;
}

wasi_error tree_prepare(files *f)
{
    if (f->root)
        return WASI_OK;
    f->last_inode = 0;
    f->root = tree_new_node(f, WASI_TYPE_FOLDER, (bytes){ 0 });
    if (!f->root)
        return WASI_ENOMEM;
    f->root->names = 1;
    f->root->traits = NODE_STAYS | NODE_FOREIGN;
    if (add_fixtures(f))
        return WASI_OK;
    free_tree(f);
    return WASI_ENOMEM;
}

bool tree_every_path(const files *f, const node *file, buf *path, bool (*accepts)(void *user, bytes path), void *user)
{
    const node *folder = f->root;
    const entry *e = map_first(&folder->entries);
    for (uint64_t left = file->names; left && (e || folder->parent);) {
        bytes name = e ? e->by_name.key : folder->name;
        if (e) {
            buf_add_char(path, '/');
            buf_add(path, name);
        }
        if (path->failed)
            return false;
        if (e && e->node->type == WASI_TYPE_FOLDER) {
            folder = e->node;
            e = map_first(&folder->entries);
            continue;
        }
        if (e && e->node == file && !accepts(user, buf_bytes(path)))
            return false;
        left -= e && e->node == file;
        folder = e ? folder : folder->parent;
        buf_truncate(path, path->len - name.len - 1);
        e = map_after(&folder->entries, name);
    }
    return true;
}
