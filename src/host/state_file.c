/* A state file: a store that one process holds at a time. */
#include "core/base/error.h"
#include "core/base/mem.h"
#include "core/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PRIVATE_MODE = 0600, MOST_TRIES = 100 };

typedef struct {
    int fd;
    pid_t holder; /* a forked child inherits the lock, but not the right to write */
    char *path;   /* absolute, with links resolved */
    buf content;
} state_file;

const char *platform_error_text(int32_t error)
{
    return strerror(error);
}

static int write_all(int fd, const char *data, size_t len)
{
    for (size_t done = 0; done < len;) {
        ssize_t wrote = write(fd, data + done, len - done);
        if (wrote < 0 && errno != EINTR)
            return errno;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return 0;
}

static int32_t append(void *user, const char *data, size_t len, uint32_t durable)
{
    const state_file *file = user;
    int error = file->holder == getpid() ? write_all(file->fd, data, len) : EPERM;
    return error || !durable || fdatasync(file->fd) == 0 ? error : errno;
}

static int sync_folder(const char *path)
{
    buf folder = { 0 };
    buf_add(&folder, (bytes){ path, (size_t)(strrchr(path, '/') + 1 - path) });
    int fd = folder.failed ? -1 : open(folder.ptr, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int error = folder.failed ? ENOMEM : fd >= 0 && fsync(fd) == 0 ? 0 : errno;
    if (fd >= 0)
        close(fd);
    buf_free(&folder);
    return error;
}

/* The new file is locked before it gets the name. */
static int32_t replace(void *user, const char *data, size_t len)
{
    state_file *file = user;
    buf fresh = { 0 };
    buf_printf(&fresh, "%s.XXXXXX", file->path);
    struct stat old;
    int fd = -1, error = fresh.failed ? ENOMEM : file->holder == getpid() ? 0 : EPERM;
    if (!error && (fd = mkostemp(fresh.ptr, O_APPEND | O_CLOEXEC)) < 0)
        error = errno;
    if (!error && !(error = write_all(fd, data, len)) &&
        (fstat(file->fd, &old) || fchmod(fd, old.st_mode & 0777) || fdatasync(fd) || flock(fd, LOCK_EX | LOCK_NB) ||
         rename(fresh.ptr, file->path)))
        error = errno;
    if (fd >= 0 && error)
        unlink(fresh.ptr);
    if (fd >= 0)
        close(error ? fd : file->fd);
    buf_free(&fresh);
    if (error)
        return error;
    file->fd = fd;
    return sync_folder(file->path);
}

/* Its holder may replace the file between our opening and our locking it. */
static int lock(state_file *file, const char *path)
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        struct stat held, named;
        file->fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, PRIVATE_MODE);
        if (file->fd < 0 || flock(file->fd, LOCK_EX | LOCK_NB) != 0 || fstat(file->fd, &held) != 0)
            return errno;
        if (!S_ISREG(held.st_mode))
            return EINVAL;
        if (stat(path, &named) == 0 && named.st_ino == held.st_ino && named.st_dev == held.st_dev)
            return (file->path = realpath(path, NULL)) ? 0 : errno;
        close(file->fd);
        file->fd = -1;
    }
    return EWOULDBLOCK;
}

static int read_all(state_file *file)
{
    off_t size = lseek(file->fd, 0, SEEK_END);
    if (size < 0 || !buf_extend(&file->content, (size_t)size))
        return size < 0 ? errno : ENOMEM;
    for (off_t done = 0, got; done < size; done += got)
        if ((got = pread(file->fd, file->content.ptr + done, (size_t)(size - done), done)) <= 0)
            return got ? errno : EIO;
    return 0;
}

hutch_status platform_open_store(const char *path, hutch_store *out, hutch_error *err)
{
    state_file *file = mem_zalloc(sizeof *file);
    if (!file)
        return fail_memory(err);
    file->holder = getpid();
    int error = lock(file, path);
    if (!error)
        error = read_all(file);
    hutch_store store = { sizeof store, file->content.ptr, file->content.len, append, replace, file };
    if (!error) {
        *out = store;
        return HUTCH_OK;
    }
    platform_close_store(&store);
    if (error == EWOULDBLOCK)
        return fail(err, HUTCH_BAD_STATE, "the state %.800s is held by another sandbox; close that one first", path);
    return fail(err, HUTCH_SYSTEM, "cannot open the state %.800s: %s", path,
                error == EINVAL ? "it is not a regular file" : strerror(error));
}

void platform_drop_content(hutch_store *store)
{
    buf_free(&((state_file *)store->user)->content);
    store->content = NULL;
    store->content_len = 0;
}

void platform_close_store(hutch_store *store)
{
    state_file *file = store->user;
    if (file->fd >= 0 && file->holder == getpid())
        flock(file->fd, LOCK_UN); /* a forked child's copy of the descriptor would keep it locked */
    if (file->fd >= 0)
        close(file->fd);
    free(file->path);
    buf_free(&file->content);
    mem_free(file);
}
