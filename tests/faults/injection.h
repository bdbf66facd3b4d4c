/* Stands between hutch and its allocator and the system, and makes the Nth call fail. The build has the linker wrap
 * each function that is named in a WRAP or __wrap_ here. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/stat.h>

typedef enum { ALLOCATIONS = 1, SYSTEM_CALLS = 2, DISK_SPACE = 4 } fault_kind;

static struct {
    fault_kind kind;
    long nth;
    bool lasts; /* every later call fails too */
    bool is_armed;
    long seen;
    const char *first_failed;
    long live_blocks, live_reservations;
} fault;

static bool strikes(unsigned kinds, const char *name, int error)
{
    if (!fault.is_armed || !(fault.kind & kinds))
        return false;
    long number = fault.seen++;
    if (number < fault.nth || (number > fault.nth && !fault.lasts))
        return false;
    fault.first_failed = fault.first_failed ? fault.first_failed : name;
    errno = fault.kind == DISK_SPACE ? ENOSPC : error;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker chooses these names

#define WRAP(name, type, parameters, arguments, kinds, error, failure) \
    type __real_##name parameters; \
    type __wrap_##name parameters \
    { \
        return strikes(kinds, #name, error) ? failure : __real_##name arguments; \
    }

enum { TAKES_SPACE = SYSTEM_CALLS | DISK_SPACE };

/* Only Rust's library gives getrandom() flags. */
/* clang-format off */
WRAP(fchmod, int, (int fd, mode_t mode), (fd, mode), SYSTEM_CALLS, EIO, -1)
WRAP(fchmodat, int, (int at, const char *path, mode_t mode, int how), (at, path, mode, how), SYSTEM_CALLS, EIO, -1)
WRAP(fdopendir, DIR *, (int fd), (fd), SYSTEM_CALLS, ENOMEM, NULL)
WRAP(flock, int, (int fd, int how), (fd, how), SYSTEM_CALLS, ENOLCK, -1)
WRAP(fstat, int, (int fd, struct stat *out), (fd, out), SYSTEM_CALLS, EIO, -1)
WRAP(fstatat, int, (int at, const char *path, struct stat *out, int how), (at, path, out, how), SYSTEM_CALLS, EIO, -1)
WRAP(ftruncate, int, (int fd, off_t size), (fd, size), SYSTEM_CALLS, EIO, -1)
WRAP(getrandom, ssize_t, (void *into, size_t len, unsigned how), (into, len, how), how ? 0 : SYSTEM_CALLS, ENOSYS, -1)
WRAP(lseek, off_t, (int fd, off_t to, int from), (fd, to, from), SYSTEM_CALLS, EIO, -1)
WRAP(madvise, int, (void *at, size_t len, int how), (at, len, how), SYSTEM_CALLS, EAGAIN, -1)
WRAP(mkdirat, int, (int at, const char *path, mode_t mode), (at, path, mode), TAKES_SPACE, EIO, -1)
WRAP(mkostemp, int, (char *pattern, int how), (pattern, how), TAKES_SPACE, EMFILE, -1)
WRAP(mprotect, int, (void *at, size_t len, int how), (at, len, how), SYSTEM_CALLS, ENOMEM, -1)
WRAP(pread, ssize_t, (int fd, void *into, size_t len, off_t at), (fd, into, len, at), SYSTEM_CALLS, EIO, -1)
WRAP(pthread_create, int, (pthread_t *out, const pthread_attr_t *how, void *(*body)(void *), void *arg),
     (out, how, body, arg), SYSTEM_CALLS, EAGAIN, EAGAIN)
WRAP(readdir, struct dirent *, (DIR *folder), (folder), SYSTEM_CALLS, EIO, NULL)
WRAP(readlinkat, ssize_t, (int at, const char *path, char *into, size_t len), (at, path, into, len), SYSTEM_CALLS, EIO, -1)
WRAP(realpath, char *, (const char *path, char *into), (path, into), SYSTEM_CALLS, ENOMEM, NULL)
WRAP(rename, int, (const char *from, const char *to), (from, to), TAKES_SPACE, EIO, -1)
WRAP(renameat, int, (int at, const char *from, int to_at, const char *to), (at, from, to_at, to), TAKES_SPACE, EIO, -1)
WRAP(stat, int, (const char *path, struct stat *out), (path, out), SYSTEM_CALLS, EIO, -1)
WRAP(unlinkat, int, (int at, const char *path, int how), (at, path, how), SYSTEM_CALLS, EIO, -1)
WRAP(utimensat, int, (int at, const char *path, const struct timespec *times, int how), (at, path, times, how),
     SYSTEM_CALLS, EIO, -1)
/* clang-format on */

int __real_openat(int at, const char *path, int how, ...);
ssize_t __real_write(int fd, const void *data, size_t len);
ssize_t __real_pwrite(int fd, const void *data, size_t len, off_t at);
void *__real_mmap(void *at, size_t len, int access, int how, int fd, off_t from);
int __real_munmap(void *at, size_t len);
void *__real_mem_zalloc(size_t size);
void *__real_mem_resize(void *block, size_t size);
void __real_mem_free(void *block);

static int open_or_fail(int at, const char *path, int how, va_list rest)
{
    bool is_new = how & O_EXCL;
    return strikes(is_new ? TAKES_SPACE : SYSTEM_CALLS, "open", EMFILE)
               ? -1
               : __real_openat(at, path, how, how & O_CREAT ? va_arg(rest, mode_t) : 0);
}

int __wrap_openat(int at, const char *path, int how, ...)
{
    va_list rest;
    va_start(rest, how);
    int fd = open_or_fail(at, path, how, rest);
    va_end(rest);
    return fd;
}

int __wrap_open(const char *path, int how, ...)
{
    va_list rest;
    va_start(rest, how);
    int fd = open_or_fail(AT_FDCWD, path, how, rest);
    va_end(rest);
    return fd;
}

/* The write that fills the disk gets half way. 0 means that it fails. */
static size_t part_written(size_t len)
{
    bool was_sound = !fault.first_failed;
    return !strikes(TAKES_SPACE, "write", EIO) ? len : was_sound && fault.kind == DISK_SPACE ? len / 2 : 0;
}

ssize_t __wrap_write(int fd, const void *data, size_t len)
{
    size_t part = part_written(len);
    return part ? __real_write(fd, data, part) : -1;
}

ssize_t __wrap_pwrite(int fd, const void *data, size_t len, off_t at)
{
    size_t part = part_written(len);
    return part ? __real_pwrite(fd, data, part, at) : -1;
}

/* No test cuts the power, so these need not wait for the disk. */
int __wrap_fsync(int fd)
{
    return strikes(TAKES_SPACE, "fsync", EIO) ? -1 : 0;
}

int __wrap_fdatasync(int fd)
{
    return __wrap_fsync(fd);
}

void *__wrap_mmap(void *at, size_t len, int access, int how, int fd, off_t from)
{
    if (strikes(SYSTEM_CALLS, "mmap", ENOMEM))
        return MAP_FAILED;
    fault.live_reservations += !(how & MAP_FIXED);
    return __real_mmap(at, len, access, how, fd, from);
}

int __wrap_munmap(void *at, size_t len)
{
    fault.live_reservations--;
    return __real_munmap(at, len);
}

void *__wrap_mem_resize(void *block, size_t size)
{
    if (strikes(ALLOCATIONS, "malloc", ENOMEM))
        return NULL;
    fault.live_blocks += !block;
    return __real_mem_resize(block, size);
}

void *__wrap_mem_alloc(size_t size)
{
    return __wrap_mem_resize(NULL, size);
}

void *__wrap_mem_zalloc(size_t size)
{
    if (strikes(ALLOCATIONS, "malloc", ENOMEM))
        return NULL;
    fault.live_blocks++;
    return __real_mem_zalloc(size);
}

void __wrap_mem_free(void *block)
{
    fault.live_blocks -= block != NULL;
    __real_mem_free(block);
}

// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
