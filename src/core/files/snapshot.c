#include "core/files/snapshot.h"

#include "core/base/arena.h"
#include "core/base/mem.h"
#include "core/base/wire.h"
#include "core/files/host_folder.h"
#include "core/files/tree.h"

enum { HANDLE_READS = 1, HANDLE_WRITES = 2, HANDLE_APPENDS = 4, HANDLE_IS_OUTSIDE = 8 };

/* No node has this number. It marks the record of what scripts have added to host folders. */
enum { HOST_USAGE = 0 };

void stat_put(const wasi_filestat *info, buf *out)
{
    const uint64_t fields[] = { info->device,
                                info->inode,
                                info->type,
                                info->mode,
                                info->links,
                                info->size,
                                (uint64_t)info->accessed_ns,
                                (uint64_t)info->modified_ns,
                                (uint64_t)info->changed_ns };
    for (size_t i = 0; i < COUNT(fields); i++)
        wire_put(out, fields[i]);
}

wasi_filestat stat_read(wire *w)
{
    wasi_filestat info = { .device = wire_number(w) };
    info.inode = wire_number(w);
    info.type = (uint8_t)wire_number_to(w, WASI_TYPE_SYMLINK);
    info.mode = (uint32_t)wire_number_to(w, 07777);
    info.links = wire_number(w);
    info.size = wire_number_to(w, INT64_MAX);
    info.accessed_ns = (int64_t)wire_number(w);
    info.modified_ns = (int64_t)wire_number(w);
    info.changed_ns = (int64_t)wire_number(w);
    return info;
}

static void put_content(const node *n, buf *out)
{
    if (n->type == WASI_TYPE_SYMLINK) {
        buf_add(out, n->target);
    } else if (n->type == WASI_TYPE_FILE) {
        char *into = buf_extend(out, (size_t)n->content.size);
        if (into)
            content_read(&n->content, 0, into, (size_t)n->content.size);
    }
}

static void put_node(const node *n, int64_t since_ns, buf *out)
{
    if (n->changed_ns <= since_ns && since_ns)
        return;
    const uint64_t fields[] = { n->inode,
                                n->type,
                                n->traits,
                                n->mode,
                                (uint64_t)n->accessed_ns,
                                (uint64_t)n->modified_ns,
                                (uint64_t)n->changed_ns };
    for (size_t i = 0; i < COUNT(fields); i++)
        wire_put(out, fields[i]);
    if (n->type != WASI_TYPE_FOLDER) {
        wire_put(out, node_stat(n).size);
        put_content(n, out);
        return;
    }
    buf list = { 0 };
    for (const entry *e = map_first(&n->entries); e; e = map_after(&n->entries, e->by_name.key)) {
        wire_put_bytes(&list, e->by_name.key);
        wire_put(&list, e->node->inode);
    }
    wire_put_bytes(out, buf_bytes(&list));
    out->failed |= list.failed;
    buf_free(&list);
}

static const node *pop(buf *stack)
{
    const node *n = NULL;
    if (stack->len) {
        memcpy((void *)&n, stack->ptr + stack->len - sizeof(void *), sizeof(void *));
        buf_truncate(stack, stack->len - sizeof(void *));
    }
    return n;
}

static void push(buf *stack, const void *pointer)
{
    buf_add(stack, (bytes){ (const char *)&pointer, sizeof pointer });
}

/* A file may have any number of names, and is written once. */
static bool is_first_sight(map *seen, arena *a, const node *n, buf *out)
{
    bytes key = { (const char *)&n->inode, sizeof n->inode };
    if (n->names + n->handles < 2)
        return true;
    if (map_find(seen, key))
        return false;
    map_node *mark = arena_alloc(a, sizeof *mark);
    out->failed |= !mark;
    if (mark) {
        mark->key = key;
        map_insert(seen, mark);
    }
    return true;
}

static void put_handle(const file_handle *h, buf *out)
{
    const outside *o = h->outside;
    wire_put(out, h->node ? h->node->inode : 0);
    wire_put(out, h->read * HANDLE_READS | h->write * HANDLE_WRITES | h->append * HANDLE_APPENDS |
                      (o ? HANDLE_IS_OUTSIDE : 0));
    if (o) {
        wire_put(out, o->flags);
        stat_put(&o->info, out);
        wire_put_bytes(out, outside_content(o));
    }
}

void files_snapshot(const files *f, int64_t since_ns, buf *out)
{
    wire_put(out, (uint64_t)f->now_ns);
    wire_put(out, f->last_inode);
    wire_put(out, f->root ? f->root->inode : 0);
    buf stack = { 0 };
    wire_put(out, f->handle_slots);
    for (uint32_t slot = 0; slot < f->handle_slots; slot++) {
        const file_handle *h = &f->handles[slot];
        put_handle(h, out);
        if (h->node)
            push(&stack, h->node);
    }
    if (f->host_bytes || f->host_entries) {
        wire_put(out, HOST_USAGE);
        wire_put(out, f->host_bytes);
        wire_put(out, f->host_entries);
    }
    if (f->root)
        push(&stack, f->root);
    arena marks = { 0 };
    map seen = { 0 };
    for (const node *n; (n = pop(&stack));) {
        if (!is_first_sight(&seen, &marks, n, out))
            continue;
        put_node(n, since_ns, out);
        const entry *e = n->type == WASI_TYPE_FOLDER ? map_first(&n->entries) : NULL;
        for (; e; e = map_after(&n->entries, e->by_name.key))
            push(&stack, e->node);
    }
    out->failed |= stack.failed;
    buf_free(&stack);
    arena_free(&marks);
}

int64_t files_snapshot_time(bytes snapshot)
{
    return (int64_t)wire_number_to(&(wire){ snapshot }, INT64_MAX);
}

/* The latest word on one node. */
typedef struct {
    map_node by_inode;
    uint64_t inode;
    node about;
    bytes content;
    node *made;
} stored_node;

typedef struct {
    files *f;
    arena arena;
    map nodes;
    buf folders; /* made, and not yet filled */
    uint64_t host_bytes, host_entries;
    wasi_error error;
} restorer;

static stored_node *find_stored(const restorer *r, uint64_t inode)
{
    return map_find(&r->nodes, (bytes){ (const char *)&inode, sizeof inode });
}

static void read_node(restorer *r, wire *w)
{
    uint64_t inode = wire_number(w);
    if (inode == HOST_USAGE) {
        r->host_bytes = wire_number(w);
        r->host_entries = wire_number(w);
        return;
    }
    node about = { .inode = inode, .type = (uint8_t)wire_number_to(w, WASI_TYPE_SYMLINK) };
    about.traits = (uint8_t)wire_number_to(w, NODE_ALL_TRAITS);
    about.mode = (uint16_t)wire_number_to(w, 07777);
    about.accessed_ns = (int64_t)wire_number(w);
    about.modified_ns = (int64_t)wire_number(w);
    about.changed_ns = (int64_t)wire_number(w);
    bytes data = wire_bytes(w);
    bool is_link = about.type == WASI_TYPE_SYMLINK;
    wire_expect(w, about.type >= WASI_TYPE_DEVICE && about.type != WASI_TYPE_FILE + 1 &&
                       (!is_link || (data.len && data.len <= WASI_PATH_MOST && !memchr(data.ptr, 0, data.len))));
    stored_node *stored = find_stored(r, inode);
    if (!stored && (stored = arena_alloc(&r->arena, sizeof *stored))) {
        *stored = (stored_node){ .by_inode.key = { (const char *)&stored->inode, sizeof inode }, .inode = inode };
        map_insert(&r->nodes, &stored->by_inode);
    }
    if (stored) {
        stored->about = about;
        stored->content = data;
    } else {
        r->error = WASI_ENOMEM;
    }
}

/* The node has no name yet. */
static node *make_node(restorer *r, stored_node *stored)
{
    bool is_file = stored->about.type == WASI_TYPE_FILE, is_link = stored->about.type == WASI_TYPE_SYMLINK;
    if ((r->error = tree_check_room(r->f, is_file || is_link ? stored->content.len : 0, 0)))
        return NULL;
    node *n = tree_new_node(r->f, stored->about.type, is_link ? stored->content : (bytes){ 0 });
    if (n && is_file) {
        size_t written = content_write(&n->content, 0, stored->content);
        r->f->usage.bytes += n->content.size;
        if (written < stored->content.len) {
            tree_release(r->f, n);
            n = NULL;
        }
    }
    if (!n) {
        r->error = WASI_ENOMEM;
        return NULL;
    }
    n->inode = stored->inode;
    n->traits = stored->about.traits;
    n->mode = stored->about.mode;
    return stored->made = n;
}

static void fill_folder(restorer *r, const stored_node *folder)
{
    for (wire list = { folder->content }; list.rest.len && !r->error;) {
        bytes name = wire_bytes(&list);
        stored_node *stored = find_stored(r, wire_number(&list));
        bool is_folder = stored && stored->about.type == WASI_TYPE_FOLDER;
        if (!stored || !name_is_plain(name) || tree_find(folder->made, name) || (is_folder && stored->made)) {
            r->error = WASI_EINVAL;
        } else if (stored->made || make_node(r, stored)) {
            if ((r->error = tree_link(r->f, folder->made, name, stored->made)))
                tree_release(r->f, stored->made);
            else if (is_folder)
                push(&r->folders, stored);
        }
    }
}

static void make_tree(restorer *r, stored_node *root)
{
    if (!root || root->about.type != WASI_TYPE_FOLDER) {
        r->error = WASI_EINVAL;
        return;
    }
    if (!(r->f->root = make_node(r, root)))
        return;
    r->f->root->names = 1;
    push(&r->folders, root);
    for (const void *folder; !r->error && (folder = pop(&r->folders));)
        fill_folder(r, folder);
    if (r->folders.failed)
        r->error = WASI_ENOMEM;
}

typedef struct {
    uint64_t inode, access;
    uint32_t flags;
    wasi_filestat info;
    bytes content;
} stored_handle;

static stored_handle read_handle(wire *w)
{
    stored_handle h = { .inode = wire_number(w) };
    h.access = wire_number(w);
    if (h.access & HANDLE_IS_OUTSIDE) {
        h.flags = (uint32_t)wire_number_to(w, HOST_READ | HOST_WRITE | HOST_APPEND);
        h.info = stat_read(w);
        h.content = wire_bytes(w);
    }
    return h;
}

/* A host file's descriptor is opened again when it is first needed. */
static void open_outside(restorer *r, const stored_handle *stored, file_handle *h)
{
    outside *o = outside_new(stored->content);
    if (!o) {
        r->error = WASI_ENOMEM;
        return;
    }
    o->flags = stored->flags;
    o->info = stored->info;
    r->f->outside_bytes += o->len;
    *h = (file_handle){ NULL, stored->access & HANDLE_READS, stored->access & HANDLE_WRITES,
                        stored->access & HANDLE_APPENDS, o };
}

static void open_handles(restorer *r, wire *w)
{
    files *f = r->f;
    uint32_t slots = (uint32_t)wire_number_to(w, FILES_MOST_HANDLES);
    if (slots && !(f->handles = mem_zalloc(slots * sizeof *f->handles))) {
        r->error = WASI_ENOMEM;
        return;
    }
    for (f->handle_slots = slots; slots && !r->error; slots--) {
        stored_handle handle = read_handle(w);
        uint64_t inode = handle.inode, access = handle.access;
        stored_node *stored = find_stored(r, inode);
        uint8_t type = stored ? stored->about.type : 0;
        if (access & HANDLE_IS_OUTSIDE) {
            open_outside(r, &handle, &f->handles[f->handle_slots - slots]);
        } else if (inode && type != WASI_TYPE_FILE && (type != WASI_TYPE_FOLDER || access & ~(uint64_t)HANDLE_READS)) {
            r->error = WASI_EINVAL;
        } else if (stored && (stored->made || make_node(r, stored))) {
            stored->made->handles++;
            f->handles[f->handle_slots - slots] =
                (file_handle){ stored->made, access & HANDLE_READS, access & HANDLE_WRITES, access & HANDLE_APPENDS };
        }
    }
}

/* Making the tree has touched them. */
static void restore_times(const restorer *r)
{
    for (const stored_node *s = map_first(&r->nodes); s; s = map_after(&r->nodes, s->by_inode.key)) {
        if (s->made) {
            s->made->accessed_ns = s->about.accessed_ns;
            s->made->modified_ns = s->about.modified_ns;
            s->made->changed_ns = s->about.changed_ns;
        }
    }
}

static void restore(restorer *r, const bytes *snapshots, size_t count)
{
    uint64_t now_ns = 0, last_inode = 0, root = 0;
    wire handles = { BYTES("\0") };
    for (size_t i = 0; i < count && !r->error; i++) {
        wire w = { snapshots[i] };
        now_ns = wire_number_to(&w, INT64_MAX / 2);
        last_inode = wire_number_to(&w, INT64_MAX);
        root = wire_number(&w);
        handles = w;
        for (uint64_t slots = wire_number_to(&w, FILES_MOST_HANDLES); slots; slots--)
            read_handle(&w);
        r->host_bytes = r->host_entries = 0;
        while (w.rest.len && !r->error)
            read_node(r, &w);
        if (w.failed)
            r->error = WASI_EINVAL;
    }
    if (root && !r->error)
        make_tree(r, find_stored(r, root));
    if (!r->error)
        open_handles(r, &handles);
    if (!r->error && !(r->error = tree_check_room(r->f, r->host_bytes, r->host_entries)))
        tree_set_host_usage(r->f, r->host_bytes, r->host_entries);
    if (!r->error)
        restore_times(r);
    r->f->now_ns = (int64_t)now_ns;
    r->f->last_inode = last_inode;
}

hutch_status files_restore(files *f, const bytes *snapshots, size_t count, hutch_error *err)
{
    files_free(f);
    restorer r = { f };
    restore(&r, snapshots, count);
    arena_free(&r.arena);
    buf_free(&r.folders);
    if (!r.error)
        return HUTCH_OK;
    files_free(f);
    f->quotas_hit = 0;
    if (r.error == WASI_ENOSPC)
        return fail(err, HUTCH_BAD_SAVE,
                    "the save's files are past the limit files_mb or file_count; raise it to load them");
    return r.error == WASI_ENOMEM ? fail_memory(err) : fail(err, HUTCH_BAD_SAVE, "the save is damaged, in its files");
}
