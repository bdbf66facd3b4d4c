/* A file that any number of writers append lines to. It is opened anew for each turn: a lock on a descriptor that was
 * kept would not hold off a forked process, and lines would go on into a file that has been removed. */
#include "core/base/error.h"
#include "core/base/mem.h"
#include "core/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PRIVATE_MODE = 0600 };

struct audit_file {
    char *path; /* absolute */
    int fd;     /* during a turn */
};

static int open_regular(const char *path, int *out)
{
    struct stat about;
    int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, PRIVATE_MODE);
    if (fd < 0)
        return errno;
    if (fstat(fd, &about) != 0 || !S_ISREG(about.st_mode)) {
        close(fd);
        return EINVAL;
    }
    *out = fd;
    return 0;
}

hutch_status audit_file_open(const char *path, audit_file **out, hutch_error *err)
{
    audit_file *file = mem_zalloc(sizeof *file);
    if (!file)
        return fail_memory(err);
    int error = open_regular(path, &file->fd);
    if (!error) {
        close(file->fd);
        file->path = realpath(path, NULL);
        error = file->path ? 0 : errno;
    }
    if (!error) {
        *out = file;
        return HUTCH_OK;
    }
    audit_file_free(file);
    return fail(err, HUTCH_SYSTEM, "cannot open the audit log %.800s: %s", path,
                error == EINVAL ? "it is not a regular file" : strerror(error));
}

const char *audit_file_path(const audit_file *file)
{
    return file->path;
}

int32_t audit_file_take(audit_file *file, void (*on_wait)(void *), void *arg, uint64_t *size)
{
    int error = open_regular(file->path, &file->fd);
    if (error)
        return error;
    while (!error && flock(file->fd, on_wait ? LOCK_EX | LOCK_NB : LOCK_EX) != 0) {
        if (on_wait && errno == EWOULDBLOCK)
            on_wait(arg);
        else if (errno != EINTR)
            error = errno;
    }
    off_t end = error ? 0 : lseek(file->fd, 0, SEEK_END);
    error = end < 0 ? errno : error;
    if (error)
        close(file->fd);
    else
        *size = (uint64_t)end;
    return error;
}

bool audit_file_read(audit_file *file, uint64_t at, char *into, size_t len)
{
    return pread(file->fd, into, len, (off_t)at) == (ssize_t)len;
}

int32_t audit_file_append(audit_file *file, uint64_t size, bytes line)
{
    while (line.len) {
        ssize_t wrote = write(file->fd, line.ptr, line.len);
        int error = errno;
        if (wrote >= 0)
            line = bytes_from(line, (size_t)wrote);
        else if (error != EINTR)
            return ftruncate(file->fd, (off_t)size) == 0 ? error : errno;
    }
    return 0;
}

void audit_file_release(audit_file *file)
{
    flock(file->fd, LOCK_UN); /* a forked child's copy of the descriptor would keep it locked */
    close(file->fd);
}

void audit_file_free(audit_file *file)
{
    if (file)
        free(file->path);
    mem_free(file);
}
