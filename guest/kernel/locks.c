/* Advisory locks. Each belongs to an open file, and goes with its last descriptor. */
#include "kernel/alloc.h"
#include "kernel/host.h"
#include "kernel/open_file.h"

typedef struct file_lock {
    struct file_lock *next;
    uint64_t device, inode;
    lock_kind kind;
} file_lock;

static file_lock *locks;
static wait_queue waiting;

void lock_release(open_file *file)
{
    if (!file->lock)
        return;
    file_lock **link = &locks;
    while (*link != file->lock)
        link = &(*link)->next;
    *link = file->lock->next;
    free(file->lock);
    file->lock = NULL;
    task_wake_all(&waiting);
}

static bool is_taken(const file_info *info, lock_kind kind)
{
    for (const file_lock *l = locks; l; l = l->next)
        if (l->device == info->device && l->inode == info->inode &&
            (kind == LOCK_EXCLUSIVE || l->kind == LOCK_EXCLUSIVE))
            return true;
    return false;
}

int sys_lock(int fd, lock_kind kind, int64_t until_ms)
{
    file_info info;
    int error = sys_fstat(fd, &info);
    if (error)
        return error;
    open_file *file = descriptor_get(fd);
    for (lock_release(file); kind != LOCK_NONE && is_taken(&info, kind); lock_release(file)) {
        if (until_ms != INT64_MAX && host_now_ms() >= until_ms)
            return -EAGAIN;
        if ((error = until_ms == INT64_MAX ? task_block(&waiting) : task_block_until(&waiting, until_ms)))
            return error;
    }
    if (kind != LOCK_NONE) {
        file->lock = must_zalloc(sizeof *file->lock);
        *file->lock = (file_lock){ locks, info.device, info.inode, kind };
        locks = file->lock;
    }
    return 0;
}
