/* What a host does for mounted folders; a part of platform.h. The functions are synchronous and decide nothing.
 *
 * A `root` or `file` is the host's own number for something open. A path starts from the root, and is empty for the
 * root itself. It has no ".", ".." or empty part. No function ever follows a link, in any part of a path: a link before
 * the last part is WASI_ENOTDIR. What is neither a file, a folder nor a link has the type WASI_TYPE_DEVICE. */
#pragma once

#include "core/base/buf.h"
#include "core/files/wasi.h"

/* Devices in a stat. The lower numbers are the sandbox's own. */
enum { TOOLS_DEVICE = 14, ANSWERED_DEVICE = 15, FIRST_HOST_DEVICE = 16 };

/* `host_path` is the application's, so its links are followed. */
wasi_error platform_folder_open(const char *host_path, int32_t *root);

/* Closes a root or a file. */
void platform_file_close(int32_t file);

wasi_error platform_path_stat(int32_t root, bytes path, wasi_filestat *out);
wasi_error platform_path_read_link(int32_t root, bytes path, buf *out);

/* Appends, for up to `most` entries in any order, a wasi_type as a byte, the name and a NUL. */
wasi_error platform_path_list(int32_t root, bytes path, uint64_t most, buf *out);

enum { HOST_READ = 1, HOST_WRITE = 2, HOST_APPEND = 4, HOST_CREATE = 8 /* and fail if it exists */ };

/* Opens a regular file and nothing else, and never waits. */
wasi_error platform_path_open(int32_t root, bytes path, uint32_t flags, int32_t *file);

wasi_error platform_path_make_folder(int32_t root, bytes path);
wasi_error platform_path_remove(int32_t root, bytes path, bool is_folder);
wasi_error platform_path_rename(int32_t root, bytes from, bytes to);

/* These two are for files and folders only. `which` has WASI_SET_ACCESSED, WASI_SET_MODIFIED or both. */
wasi_error platform_path_set_mode(int32_t root, bytes path, uint32_t mode);
wasi_error platform_path_set_times(int32_t root, bytes path, int64_t accessed_ns, int64_t modified_ns, uint32_t which);

wasi_error platform_file_stat(int32_t file, wasi_filestat *out);

/* The count is short only at the end. */
wasi_error platform_file_read(int32_t file, uint64_t offset, char *into, size_t len, size_t *count);

/* Writes all, or fails. */
wasi_error platform_file_write(int32_t file, uint64_t offset, bytes data);
wasi_error platform_file_resize(int32_t file, uint64_t size);
