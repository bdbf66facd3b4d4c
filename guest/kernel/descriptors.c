/* Each task's table of descriptors, and the calls of sys.h that take one. */
#include "kernel/descriptors.h"

#include "kernel/open_file.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_SLOTS = 16, FIRST_UMASK = 022 };

struct descriptors {
    open_file **slots;
    int slot_count;
    uint32_t umask;
    char *cwd;
};

static void release(open_file *file)
{
    if (!file || --file->references)
        return;
    lock_release(file);
    if (file->kind->close)
        file->kind->close(file);
    free(file);
}

static open_file *open_file_new(open_file model)
{
    open_file *file = malloc(sizeof *file);
    if (file) {
        *file = model;
        file->references = 1;
    }
    return file;
}

static bool make_slot(descriptors *d, int fd)
{
    if (fd < d->slot_count)
        return true;
    int count = (fd / FIRST_SLOTS + 1) * FIRST_SLOTS;
    open_file **slots = realloc(d->slots, (size_t)count * sizeof(open_file *));
    if (!slots)
        return false;
    while (d->slot_count < count)
        slots[d->slot_count++] = NULL;
    d->slots = slots;
    return true;
}

static bool set_cwd(descriptors *d, const char *path)
{
    size_t size = strlen(path) + 1;
    char *copy = malloc(size);
    if (!copy)
        return false;
    memcpy(copy, path, size);
    free(d->cwd);
    d->cwd = copy;
    return true;
}

static descriptors *table_new(int last_fd, const char *cwd, uint32_t umask)
{
    descriptors *d = calloc(1, sizeof *d);
    if (!d || !make_slot(d, last_fd) || !set_cwd(d, cwd)) {
        descriptors_free(d);
        return NULL;
    }
    d->umask = umask;
    return d;
}

descriptors *descriptors_new(void)
{
    descriptors *d = table_new(2, "/workspace", FIRST_UMASK);
    for (int fd = 0; d && fd <= 2; fd++) {
        d->slots[fd] = open_file_new(standard_stream(fd));
        if (!d->slots[fd]) {
            descriptors_free(d);
            return NULL;
        }
    }
    return d;
}

descriptors *descriptors_copy(const descriptors *from)
{
    descriptors *d = table_new(from->slot_count - 1, from->cwd, from->umask);
    for (int fd = 0; d && fd < from->slot_count; fd++) {
        d->slots[fd] = from->slots[fd];
        if (d->slots[fd])
            d->slots[fd]->references++;
    }
    return d;
}

void descriptors_free(descriptors *d)
{
    if (!d)
        return;
    for (int fd = 0; fd < d->slot_count; fd++)
        release(d->slots[fd]);
    free(d->slots);
    free(d->cwd);
    free(d);
}

open_file *descriptor_get(int fd)
{
    const descriptors *d = task_descriptors();
    return fd >= 0 && fd < d->slot_count ? d->slots[fd] : NULL;
}

static int find_free(descriptors *d, int least)
{
    int fd = least;
    while (fd < d->slot_count && d->slots[fd])
        fd++;
    if (fd >= SYS_MOST_FDS)
        return -EMFILE;
    return make_slot(d, fd) ? fd : -ENOMEM;
}

int descriptor_add(open_file file)
{
    descriptors *d = task_descriptors();
    int fd = find_free(d, 0);
    if (fd >= 0 && (d->slots[fd] = open_file_new(file)))
        return fd;
    if (file.kind->close)
        file.kind->close(&file);
    return fd < 0 ? fd : -ENOMEM;
}

int sys_close(int fd)
{
    open_file *file = descriptor_get(fd);
    if (!file)
        return -EBADF;
    task_descriptors()->slots[fd] = NULL;
    release(file);
    return 0;
}

int sys_dup2(int fd, int target)
{
    descriptors *d = task_descriptors();
    open_file *file = descriptor_get(fd);
    if (!file || target < 0 || target >= SYS_MOST_FDS)
        return -EBADF;
    if (!make_slot(d, target))
        return -ENOMEM;
    open_file *replaced = d->slots[target];
    file->references++;
    d->slots[target] = file;
    release(replaced);
    return target;
}

int sys_dup(int fd, int least)
{
    if (!descriptor_get(fd))
        return -EBADF;
    if (least < 0 || least >= SYS_MOST_FDS)
        return -EINVAL;
    int target = find_free(task_descriptors(), least);
    return target < 0 ? target : sys_dup2(fd, target);
}

ssize_t sys_read(int fd, void *into, size_t len)
{
    open_file *file = descriptor_get(fd);
    if (!file || !(file->flags & OPEN_READ))
        return -EBADF;
    return len ? file->kind->read(file, into, len) : 0;
}

ssize_t sys_read_until(int fd, void *into, size_t len, char delimiter)
{
    ssize_t got = sys_read(fd, into, len);
    const char *found = got > 0 ? memchr(into, delimiter, (size_t)got) : NULL;
    ssize_t used = found ? found + 1 - (char *)into : got;
    open_file *file = descriptor_get(fd);
    if (used < got && file->kind->unread)
        file->kind->unread(file, (size_t)(got - used));
    else if (used < got)
        sys_seek(fd, used - got, SEEK_FROM_HERE);
    return used;
}

int sys_write(int fd, const void *data, size_t len)
{
    open_file *file = descriptor_get(fd);
    if (!file || !(file->flags & OPEN_WRITE))
        return -EBADF;
    return len ? file->kind->write(file, data, len) : 0;
}

int64_t seek_target(int64_t here, int64_t end, int64_t offset, seek_origin origin)
{
    int64_t base = origin == SEEK_FROM_START ? 0 : origin == SEEK_FROM_HERE ? here : end;
    return offset > INT64_MAX - base || base + offset < 0 ? -EINVAL : base + offset;
}

int64_t sys_seek(int fd, int64_t offset, seek_origin origin)
{
    open_file *file = descriptor_get(fd);
    if (!file)
        return -EBADF;
    return file->kind->seek ? file->kind->seek(file, offset, origin) : -ESPIPE;
}

int sys_truncate(int fd, int64_t size)
{
    open_file *file = descriptor_get(fd);
    if (!file)
        return -EBADF;
    return file->kind->truncate ? file->kind->truncate(file, size) : -EINVAL;
}

int sys_fstat(int fd, file_info *out)
{
    open_file *file = descriptor_get(fd);
    return file ? file->kind->stat(file, out) : -EBADF;
}

wait_queue *sys_would_wait(int fd, int direction)
{
    open_file *file = descriptor_get(fd);
    return file && (file->flags & direction) && file->kind->would_wait ? file->kind->would_wait(file, direction) : NULL;
}

int descriptors_set_cwd(const char *path)
{
    return set_cwd(task_descriptors(), path) ? 0 : -ENOMEM;
}

const char *sys_cwd(void)
{
    return task_descriptors()->cwd;
}

uint32_t sys_umask(int mask)
{
    descriptors *d = task_descriptors();
    uint32_t before = d->umask;
    if (mask >= 0)
        d->umask = (uint32_t)mask & 0777;
    return before;
}
