/* The nodes of the file system, and what they cost. For this folder only: nothing here checks a permission. */
#pragma once

#include "core/base/buf.h"
#include "core/base/map.h"
#include "core/files/content.h"
#include "core/files/files.h"

enum { MAY_READ = 0400, MAY_WRITE = 0200, MAY_SEARCH = 0100 };
enum {
    NODE_STAYS = 1,   /* cannot be removed or renamed */
    NODE_FOREIGN = 2, /* its mode and times are not the user's */
    /* In an overlay: see view.h */
    NODE_MERGED = 4,
    NODE_GONE = 8,
    NODE_MODE_IS_SET = 16, /* a script gave this folder its mode */
    NODE_ALL_TRAITS = 31,
};

typedef struct node node;

typedef struct {
    map_node by_name;
    node *node;
    char name[];
} entry;

struct node {
    uint8_t type, traits;
    uint16_t mode;
    uint32_t handles;
    uint64_t names; /* a node lives while it has a name or a handle */
    uint64_t inode;
    int64_t accessed_ns, modified_ns, changed_ns;
    union {
        content content; /* of a file */
        bytes target;    /* of a symbolic link; stored after the node */
        struct {         /* of a folder */
            map entries;
            node *parent; /* NULL for "/", and once the folder is removed */
            bytes name;
            uint64_t subfolders;
        };
    };
};

/* Something open that is not in the tree. */
typedef struct {
    wasi_filestat info;
    uint32_t flags; /* HOST_ flags for a host file, and otherwise 0 */
    int32_t descriptor;
    void (*close)(int32_t descriptor); /* NULL while there is no descriptor */
    uint64_t used;
    size_t len;
    char content[]; /* a host file's path, a folder's listing, or what the application answered */
} outside;

/* A free slot has neither a node nor an outside. */
typedef struct file_handle {
    node *node;
    bool read, write, append;
    outside *outside;
    uint32_t withdrawals; /* see gate_withdrawals(). How many there had been when it was last allowed; not saved */
} file_handle;

/* NULL when memory runs out. */
outside *outside_new(bytes data);
void outside_free(outside *o);
void outside_drop_descriptor(outside *o);

static inline bytes outside_content(const outside *o)
{
    return (bytes){ o->content, o->len };
}

/* NULL unless `fd` is open. */
file_handle *files_handle(const files *f, uint32_t fd);

/* After this, the next open has a slot. */
wasi_error files_reserve_handle(files *f);

/* Opens a handle on a new outside, which it owns. */
wasi_error files_open_outside(files *f, bytes data, open_request request, outside **out, uint32_t *fd);

/* Writes as much of an entry of fd_readdir as fits, and returns that count. */
size_t dirent_write(char *into, size_t room, wasi_dirent head, bytes name);

static inline bool time_flags_are_sound(uint32_t which)
{
    const uint32_t given = WASI_SET_ACCESSED | WASI_SET_MODIFIED;
    return !(which & ~(given | given << 1)) && !((which & given) << 1 & which);
}

/* The name after the slash at `at`. */
static inline bytes path_part(bytes path, size_t at)
{
    bytes rest = bytes_from(path, at + 1);
    const char *end = memchr(rest.ptr, '/', rest.len);
    return (bytes){ rest.ptr, end ? (size_t)(end - rest.ptr) : rest.len };
}

/* Whether a folder may have an entry of this name. */
bool name_is_plain(bytes name);

static inline bool node_allows(const files *f, const node *n, unsigned access)
{
    return f->ignores_modes || (n->mode & access) == access;
}

/* Builds the first folders, unless they are there. */
wasi_error tree_prepare(files *f);

/* Whether the quotas have room for this much more. A refusal is remembered in f->quotas_hit. */
wasi_error tree_check_room(files *f, uint64_t more_bytes, uint64_t more_entries);

/* A node with no name. `target` is for a symbolic link. NULL when memory runs out. */
node *tree_new_node(files *f, wasi_type type, bytes target);

node *tree_find(const node *folder, bytes name);

/* The node at a resolved path, or NULL. */
node *tree_at(const files *f, bytes path);

/* Whether `accepts` holds for every path of a file. `path` is room for them; false also if that fails. */
bool tree_every_path(const files *f, const node *file, buf *path, bool (*accepts)(void *user, bytes path), void *user);

/* Removes all that is in `top`, if it is a folder. */
void tree_empty(files *f, node *top);

/* Sets f->host_bytes and f->host_entries, and the usage with them. */
void tree_set_host_usage(files *f, uint64_t host_bytes, uint64_t host_entries);

/* Makes a node under a name that `folder` lacks. `target` is for a symbolic link. `out` may be NULL. */
wasi_error tree_create(files *f, node *folder, bytes name, wasi_type type, bytes target, node **out);

/* Gives `n` one more name, which `folder` lacks. */
wasi_error tree_link(files *f, node *folder, bytes name, node *n);

/* The entry must exist, and be empty if it is a folder. */
void tree_remove(files *f, node *folder, bytes name);

/* Replaces what is at the new name, which must be another node, and empty if it is a folder. */
wasi_error tree_move(files *f, node *folder, bytes name, node *new_folder, bytes new_name);

/* Frees `n` if it has neither a name nor a handle. */
void tree_release(files *f, node *n);

void node_mark_modified(const files *f, node *n);
wasi_filestat node_stat(const node *n);
