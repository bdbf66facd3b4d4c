/* A sandbox's file system, in memory. The operations behave as Linux's do for an ordinary user who owns everything but
 * "/" and /dev. Paths start from "/", and every argument may be hostile. An operation that fails changes nothing. */
#pragma once

#include "core/base/buf.h"
#include "core/files/wasi.h"

enum { FILES_MOST_HANDLES = 8192 };
enum { QUOTA_BYTES = 1, QUOTA_ENTRIES = 2 };

/* Make one as (files){ .usage = { .most_bytes = ..., .most_entries = ... } }. The tree is built on first use.
 * A file costs its size, holes included, and a symbolic link its target. Each name costs one entry. */
typedef struct {
    files_usage usage;
    unsigned quotas_hit; /* gains a QUOTA_ bit at each refusal */
    bool ignores_modes;  /* set while the application is the caller */
    int64_t now_ns;
    uint64_t last_inode;
    struct node *root;
    struct file_handle *handles;
    uint32_t handle_slots, first_free_handle;
    uint64_t host_bytes, host_entries; /* the part of `usage` that scripts have added to host folders */
    uint64_t host_uses;                /* counts up, to find the host file that was used longest ago */
    uint64_t outside_bytes;            /* held by handles that are not on a node */
} files;

/* glibc's words for an error. */
const char *wasi_error_words(uint64_t error);

/* A quota that is below what is in use only refuses more. */
void files_set_quotas(files *f, uint64_t most_bytes, uint64_t most_entries);

void files_free(files *f);

/* Call this before each change. The time goes up by a nanosecond at least, so that `-nt` and `ls -t` can order changes
 * that fall within one millisecond. */
void files_set_clock(files *f, int64_t now_ms);

/* Appends a sentence that names the limit behind f->quotas_hit, and clears that. */
void files_explain_quota(files *f, buf *out);

wasi_error files_stat(files *f, bytes path, bool follow, wasi_filestat *out);
wasi_error files_make_folder(files *f, bytes path);
wasi_error files_make_pipe(files *f, bytes path);
wasi_error files_make_symlink(files *f, bytes target, bytes path);
wasi_error files_link(files *f, bytes existing, bool follow, bytes path);
wasi_error files_remove_folder(files *f, bytes path);
wasi_error files_unlink(files *f, bytes path);
wasi_error files_rename(files *f, bytes from, bytes to);
wasi_error files_set_mode(files *f, bytes path, uint32_t mode);

/* `which` is a set of WASI_SET_ flags. */
wasi_error files_set_times(files *f, bytes path, bool follow, int64_t accessed_ns, int64_t modified_ns, uint32_t which);

/* Handles. They have no position: the caller keeps that. */

typedef struct {
    bool read, write, append, follow;
    uint32_t flags; /* WASI_OPEN_ */
} open_request;

wasi_error files_open(files *f, bytes path, open_request request, uint32_t *fd);
wasi_error files_close(files *f, uint32_t fd);
void files_close_all(files *f);
wasi_error files_handle_stat(files *f, uint32_t fd, wasi_filestat *out);
wasi_error files_read(files *f, uint32_t fd, uint64_t offset, char *into, size_t len, size_t *count);

/* Writes as much as fits the quota, and fails only if nothing does. When memory runs out it fails, having written
 * *count bytes. A handle that appends ignores `offset`. */
wasi_error files_write(files *f, uint32_t fd, uint64_t offset, bytes data, size_t *count);
wasi_error files_resize(files *f, uint32_t fd, uint64_t size);

/* As WASI's fd_readdir: a wasi_dirent and a name for each entry from number `skip` on, cut off where `len` ends.
 * Entries are in byte order, without "." and "..". */
wasi_error files_list(files *f, uint32_t fd, uint64_t skip, char *into, size_t len, size_t *count);
