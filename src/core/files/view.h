/* The file system as a whole: the tree in memory, with host folders mounted in it. For this folder only.
 *
 * An overlay keeps its changes in the tree, under its own path. A NODE_MERGED folder also shows what the host's folder
 * holds, and a NODE_GONE node hides the host's entry of its name. */
#pragma once

#include "core/files/resolve.h"
#include "core/policy/path_pattern.h"
#include "core/run/sandbox.h"

/* For a script, the policy decides and the journal gets whatever the host answers. The application has neither. */
typedef struct {
    hutch_sandbox *box;
    files *f;
    bool is_script;
} view;

static inline view view_of(hutch_sandbox *box, bool is_script)
{
    return (view){ box, &box->files, is_script };
}

/* host.c: the one way to a host folder. Journals hold these numbers. */

typedef enum {
    ASK_STAT = 1,
    ASK_READ_LINK = 2,
    ASK_LIST = 3, /* number: the most entries. They come in byte order */
    ASK_OPEN = 4, /* number: HOST_ flags. It gives a stat, as do the next three */
    ASK_FILE_STAT = 5,
    ASK_WRITE = 6,  /* offset, data */
    ASK_RESIZE = 7, /* offset: the size */
    ASK_READ = 8,   /* offset. number: the length */
    ASK_MAKE_FOLDER = 9,
    ASK_REMOVE = 10,    /* number: whether it is a folder */
    ASK_RENAME = 11,    /* data: the new path */
    ASK_SET_MODE = 12,  /* number */
    ASK_SET_TIMES = 13, /* number: WASI_SET_ flags. offset, modified_ns: the times */
} host_operation;

typedef struct {
    host_operation operation;
    bytes path;    /* the sandbox's */
    outside *file; /* in place of `path`, from ASK_OPEN to ASK_READ */
    uint64_t number, offset, modified_ns;
    bytes data;
} host_request;

/* *answer lasts until the next request. */
wasi_error ask_host(const view *v, host_request request, bytes *answer);

/* For those that give a stat, or nothing; `out` is then NULL. */
wasi_error host_do(const view *v, host_request request, wasi_filestat *out);

/* A listing has, for each entry, a wasi_type as a byte, the name and a NUL. */
typedef struct {
    uint8_t type;
    bytes name;
} listed;

bool listing_next(bytes *listing, listed *out);
void listing_add(buf *listing, uint8_t type, bytes name);

/* Puts the names in byte order, and keeps one of each. */
void listing_sort(buf *listing);

/* locate.c */

/* What is at a resolved path. */
typedef struct {
    const mount *mount; /* NULL in memory */
    node *node;         /* if it is in the tree */
    bool shows_host;    /* it is the host's, or a folder that is merged with the host's */
    wasi_filestat info; /* its type is 0 if nothing is there */
} found;

/* Follows no link. WASI_ENOENT also leaves `mount` set. */
wasi_error view_find(const view *v, bytes path, found *out);

/* Where a path leads. It lasts until the next change. */
typedef struct {
    found at;
    bytes path;   /* resolved; in `text` */
    bool slash;   /* the path means a folder */
    uint8_t dots; /* 1 if its last part was ".", 2 for ".." */
    char text[WASI_PATH_MOST + 3];
} location;

/* Succeeds also when nothing is there, or at the folders above it. */
wasi_error view_locate(const view *v, bytes path, last_part last, location *out);

/* The path for the functions of files.h: resolved, but with its ending as it was given. */
bytes location_for_tree(location *where);

/* WASI_OK if there is something there, of the kind that the path means. */
wasi_error location_exists(const location *where);

/* *out lasts until the next change or request. */
wasi_error view_target(const view *v, bytes path, const found *link, bytes *out);

/* Appends the listing of a folder, with no more than `most` of the host's entries. */
wasi_error view_list(const view *v, bytes path, const found *folder, uint64_t most, buf *out);

/* tool_files.c. The last three take a path within this mount, which is in no table. */

extern const mount tools_mount;

bool tool_files_exist(const view *v);
wasi_error tool_files_find(const view *v, bytes path, found *out);
wasi_error tool_files_list(const view *v, bytes path, buf *out);
wasi_error tool_files_open(const view *v, bytes path, open_request request, uint32_t *fd);

/* overlay.c. Each takes a location in an overlay. */

/* Brings a file or folder into the tree, a file with its content unless `empty`. */
wasi_error overlay_copy_up(const view *v, location *where, bool empty);
wasi_error overlay_create(const view *v, location *where, wasi_type type);
wasi_error overlay_remove(const view *v, location *where);
wasi_error overlay_rename(const view *v, location *from, location *to);

/* For the application's changes, which ask the host nothing. The overlay's path is the first `mount_len` bytes.
 * The first makes the folders above `path`, and leaves its name free unless a file of the tree has it. */
wasi_error overlay_make_way(files *f, bytes path, size_t mount_len);
wasi_error overlay_hide(files *f, bytes path, size_t mount_len);

/* outside.c: handles whose content is not in the tree. */

/* Opens a host file, which it makes if nothing is there. */
wasi_error outside_open(const view *v, const location *where, open_request request, uint32_t *fd);

/* Opens a listing, or a file that reads as `data` and drops what is written. */
wasi_error outside_open_given(const view *v, wasi_filestat info, bytes data, open_request request, uint32_t *fd);

/* Takes quota for a new host folder; gives back that of a host file or folder that has been removed. */
void outside_charge_entry(files *f);
void outside_refund(files *f, const wasi_filestat *gone);

/* As their namesakes in files.h, for any handle. */
wasi_error view_handle_stat(const view *v, uint32_t fd, wasi_filestat *out);
wasi_error view_read(const view *v, uint32_t fd, uint64_t offset, char *into, size_t len, size_t *count);
wasi_error view_write(const view *v, uint32_t fd, uint64_t offset, bytes data, size_t *count);
wasi_error view_resize(const view *v, uint32_t fd, uint64_t size);
wasi_error view_read_folder(const view *v, uint32_t fd, uint64_t skip, char *into, size_t len, size_t *count);

/* operations.c: as their namesakes in files.h, through the gate and the mounts. */

wasi_error view_open(const view *v, bytes path, open_request request, uint32_t *fd);
wasi_error view_stat(const view *v, bytes path, bool follow, wasi_filestat *out);
wasi_error view_read_link(const view *v, bytes path, bytes *out);
wasi_error view_real_path(const view *v, bytes path, location *out);
wasi_error view_make(const view *v, bytes path, wasi_type type, bytes target);
wasi_error view_remove(const view *v, bytes path, bool is_folder);
wasi_error view_rename(const view *v, bytes from, bytes to);
wasi_error view_link(const view *v, bytes existing, bool follow, bytes path);
wasi_error view_set_mode(const view *v, bytes path, uint32_t mode);
wasi_error view_set_times(const view *v, bytes path, bool follow, int64_t accessed_ns, int64_t modified_ns,
                          uint32_t which);
