/* What a descriptor refers to. For the kernel only. Tasks share these, so they live in no task's heap, and each
 * reference is held by a descriptor table: a task that is killed while it waits leaves nothing behind. */
#pragma once

#include "kernel/sys.h"

typedef struct open_file open_file;

/* A NULL `seek` means that there is no position, a NULL `would_wait` never, and a NULL `close` nothing to release. */
typedef struct {
    ssize_t (*read)(open_file *file, void *into, size_t len);
    void (*unread)(open_file *file, size_t len); /* gives back the end of the last read, where seek() cannot */
    int (*write)(open_file *file, const char *data, size_t len);
    int64_t (*seek)(open_file *file, int64_t offset, seek_origin origin);
    int (*truncate)(open_file *file, int64_t size);
    int (*stat)(open_file *file, file_info *out);
    wait_queue *(*would_wait)(open_file *file, int direction);
    void (*close)(open_file *file);
} file_kind;

struct open_file {
    const file_kind *kind;
    int flags; /* OPEN_ */
    uint32_t references;
    uint32_t id; /* the core's handle, or which device or stream this is */
    int64_t offset;
    struct pipe *pipe;
    struct file_lock *lock;
};

/* Lets go of the file's lock, if it has one. */
void lock_release(open_file *file);

/* Gives a copy of `file` the lowest free descriptor of the current task. On failure, closes it. */
int descriptor_add(open_file file);

/* NULL if `fd` is not open. */
open_file *descriptor_get(int fd);

/* `path` is absolute and free of links. */
int descriptors_set_cwd(const char *path);

/* Where a seek lands, or -EINVAL. */
int64_t seek_target(int64_t here, int64_t end, int64_t offset, seek_origin origin);

/* The run's standard stream 0, 1 or 2. */
open_file standard_stream(int fd);

/* Whether this absolute path is one of the devices, as it stands. The next two take only such a path. */
bool is_device_path(const char *path);
int device_open(const char *path, int flags);
int device_stat(const char *path, file_info *out);

/* Opens the named pipe with this inode, and waits for its other end. */
int named_pipe_open(uint64_t inode, int flags);

/* The `device` of a file_info. The core's files have 1. */
enum { DEVICE_OF_DEVICES = 2, DEVICE_OF_PIPES, DEVICE_OF_STREAMS };

/* The negative errno value for an error of WASI's; 0 for none. */
int error_from_wasi(int32_t error);
