/* Descriptors and files, for the current task. They behave as Linux's calls of the same names, and return a negative
 * errno value on failure. Use these, never libc's stdio or POSIX functions. Reading, writing and opening may wait.
 * /dev/null, /dev/zero, /dev/urandom, /dev/stdin, /dev/stdout, /dev/stderr and /dev/fd/N work as paths. */
#pragma once

#include "kernel/task.h"

#include <errno.h>
#include <sys/types.h>

enum {
    OPEN_READ = 1,
    OPEN_WRITE = 2,
    OPEN_CREATE = 4,
    OPEN_TRUNCATE = 8,
    OPEN_APPEND = 16,
    OPEN_EXCLUSIVE = 32,
    OPEN_NOFOLLOW = 64,
};

typedef enum { FILE_REGULAR, FILE_FOLDER, FILE_SYMLINK, FILE_DEVICE, FILE_PIPE } file_type;
typedef enum { SEEK_FROM_START, SEEK_FROM_HERE, SEEK_FROM_END } seek_origin;

typedef struct {
    file_type type;
    uint32_t mode; /* the 12 permission bits */
    uint64_t device, inode, links;
    int64_t size;
    int64_t accessed_ns, modified_ns, changed_ns;
} file_info;

typedef struct {
    char *name;
    file_type type;
} folder_entry;

typedef struct {
    uint64_t bytes, most_bytes, entries, most_entries;
} file_space;

enum { SYS_MOST_FDS = 1024 };
#define SYS_TIME_KEEP INT64_MIN
#define SYS_TIME_NOW (INT64_MIN + 1)

/* `mode` is cut by the umask. */
int sys_open(const char *path, int flags, uint32_t mode);
int sys_close(int fd);

/* Returns as soon as there is something; 0 at the end. -EDEADLK where task_block() gives it. */
ssize_t sys_read(int fd, void *into, size_t len);

/* As sys_read(), but leaves what follows the first `delimiter` for the next reader, in a pipe too. */
ssize_t sys_read_until(int fd, void *into, size_t len, char delimiter);

/* Writes all of it and returns 0. Writing to a pipe with no reader raises SIGNAL_PIPE, which ends most tasks. */
int sys_write(int fd, const void *data, size_t len);

int64_t sys_seek(int fd, int64_t offset, seek_origin origin);
int sys_truncate(int fd, int64_t size);

/* The lowest free descriptor from `least` up. */
int sys_dup(int fd, int least);
int sys_dup2(int fd, int target);

/* ends[0] reads and ends[1] writes. There is no close-on-exec: a parent closes what its child must not hold. */
int sys_pipe(int ends[2]);

/* A readable descriptor on a copy of `data`, as for a here-document. */
int sys_open_bytes(const void *data, size_t len);

/* Whether reading (OPEN_READ) or writing (OPEN_WRITE) would go ahead without waiting. If not, returns the queue that is
 * woken when that may have changed. Otherwise NULL. */
wait_queue *sys_would_wait(int fd, int direction);

typedef enum { LOCK_NONE, LOCK_SHARED, LOCK_EXCLUSIVE } lock_kind;

/* flock(), among the sandbox's tasks. Waits no longer than until the time `until_ms`, and then gives -EAGAIN. */
int sys_lock(int fd, lock_kind kind, int64_t until_ms);

int sys_stat(const char *path, file_info *out);
int sys_lstat(const char *path, file_info *out);
int sys_fstat(int fd, file_info *out);

/* Returns the count. Entries are in byte order, without "." and "..". *out and its names are one block of the current
 * task's heap. */
ssize_t sys_list(const char *path, folder_entry **out);

int sys_mkdir(const char *path, uint32_t mode);
int sys_mkfifo(const char *path, uint32_t mode);
int sys_rmdir(const char *path);
int sys_unlink(const char *path);
int sys_rename(const char *from, const char *to);
int sys_link(const char *existing, const char *path);
int sys_symlink(const char *target, const char *path);
int sys_chmod(const char *path, uint32_t mode);

/* Either time may be SYS_TIME_KEEP or SYS_TIME_NOW. */
int sys_set_times(const char *path, int64_t accessed_ns, int64_t modified_ns, bool follow);

/* *out is in the current task's heap. For sys_realpath() the file must exist. */
int sys_readlink(const char *path, char **out);
int sys_realpath(const char *path, char **out);

/* How much of the quotas on files is used. */
int sys_space(file_space *out);

int sys_chdir(const char *path);

/* With links resolved. Valid until the next sys_chdir(). */
const char *sys_cwd(void);

/* Returns the mask before. A negative `mask` changes nothing. */
uint32_t sys_umask(int mask);

/* glibc's words for an errno value of either sign: "No such file or directory". And its name: "ENOENT". */
const char *sys_strerror(int error);
const char *sys_error_name(int error);
