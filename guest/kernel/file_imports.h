/* The guest's side of src/core/files/imports.c. Each returns a wasi_error. */
#pragma once

#include "core/files/wasi.h"
#include "kernel/imports.h"

typedef struct {
    uintptr_t data, len;
} wasi_iovec;

/* Counts come back as uint32_t. */
IMPORT(WASI, fd_close, (uint32_t fd), (fd));
IMPORT(WASI, fd_pread, (uint32_t fd, uintptr_t parts, uint32_t part_count, uint64_t offset, uintptr_t count),
       (fd, parts, part_count, offset, count));
IMPORT(WASI, fd_pwrite, (uint32_t fd, uintptr_t parts, uint32_t part_count, uint64_t offset, uintptr_t count),
       (fd, parts, part_count, offset, count));
IMPORT(WASI, fd_readdir, (uint32_t fd, uintptr_t into, uintptr_t len, uint64_t skip, uintptr_t count),
       (fd, into, len, skip, count));
IMPORT(WASI, fd_filestat_get, (uint32_t fd, uintptr_t out), (fd, out));
IMPORT(WASI, fd_filestat_set_size, (uint32_t fd, uint64_t size), (fd, size));
IMPORT(WASI, path_open,
       (uint32_t base, uint32_t lookup, uintptr_t path, uintptr_t len, uint32_t flags, uint64_t rights,
        uint64_t inherited_rights, uint32_t fd_flags, uintptr_t fd),
       (base, lookup, path, len, flags, rights, inherited_rights, fd_flags, fd));
IMPORT(WASI, path_filestat_get, (uint32_t base, uint32_t lookup, uintptr_t path, uintptr_t len, uintptr_t out),
       (base, lookup, path, len, out));
IMPORT(WASI, path_filestat_set_times,
       (uint32_t base, uint32_t lookup, uintptr_t path, uintptr_t len, uint64_t accessed, uint64_t modified,
        uint32_t which),
       (base, lookup, path, len, accessed, modified, which));
IMPORT(WASI, path_create_directory, (uint32_t base, uintptr_t path, uintptr_t len), (base, path, len));
IMPORT(WASI, path_remove_directory, (uint32_t base, uintptr_t path, uintptr_t len), (base, path, len));
IMPORT(WASI, path_unlink_file, (uint32_t base, uintptr_t path, uintptr_t len), (base, path, len));
IMPORT(WASI, path_rename,
       (uint32_t base, uintptr_t from, uintptr_t from_len, uint32_t to_base, uintptr_t to, uintptr_t to_len),
       (base, from, from_len, to_base, to, to_len));
IMPORT(WASI, path_link,
       (uint32_t base, uint32_t lookup, uintptr_t from, uintptr_t from_len, uint32_t to_base, uintptr_t to,
        uintptr_t to_len),
       (base, lookup, from, from_len, to_base, to, to_len));
IMPORT(WASI, path_symlink, (uintptr_t target, uintptr_t target_len, uint32_t base, uintptr_t path, uintptr_t len),
       (target, target_len, base, path, len));
IMPORT(WASI, path_readlink,
       (uint32_t base, uintptr_t path, uintptr_t len, uintptr_t into, uintptr_t room, uintptr_t count),
       (base, path, len, into, room, count));
IMPORT("hutch", path_resolve,
       (uint32_t base, uintptr_t path, uintptr_t len, uintptr_t into, uintptr_t room, uintptr_t count),
       (base, path, len, into, room, count));
IMPORT("hutch", path_set_mode, (uint32_t base, uintptr_t path, uintptr_t len, uint32_t mode), (base, path, len, mode));
IMPORT("hutch", path_create_pipe, (uint32_t base, uintptr_t path, uintptr_t len), (base, path, len));
IMPORT("hutch", files_usage, (uintptr_t out), (out));
