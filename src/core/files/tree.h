/* The nodes of the file system, and what they cost. For this folder only: nothing here checks a permission. */
#pragma once

#include "core/base/map.h"
#include "core/files/content.h"
#include "core/files/files.h"

enum { MAY_READ = 0400, MAY_WRITE = 0200, MAY_SEARCH = 0100 };
enum { NODE_STAYS = 1, NODE_FOREIGN = 2 }; /* cannot be removed or renamed; its mode and times are not the user's */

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

typedef struct file_handle {
    node *node; /* NULL in a free slot */
    bool read, write, append;
} file_handle;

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
