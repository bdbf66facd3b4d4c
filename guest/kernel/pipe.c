/* Pipes, named pipes and here-documents. */
#include "kernel/open_file.h"

#include <stdlib.h>
#include <string.h>

/* A write of at most PIPE_ATOMIC bytes is never mixed with another's. */
enum { PIPE_HOLDS = 64 << 10, PIPE_ATOMIC = 4096 };

typedef struct {
    uint32_t open, ever_opened;
    wait_queue waiting;
} pipe_side;

typedef struct pipe {
    char *data;
    size_t start, end, capacity;
    pipe_side readers, writers;
    uint64_t inode;
    bool is_named;
    bool can_seek; /* bash keeps a large here-document in a file */
    struct pipe *next_named;
} pipe_buffer;

static pipe_buffer *named_pipes;
static uint64_t last_inode;

static size_t held(const pipe_buffer *p)
{
    return p->end - p->start;
}

static size_t room(const pipe_buffer *p)
{
    return held(p) < PIPE_HOLDS ? PIPE_HOLDS - held(p) : 0;
}

static bool append(pipe_buffer *p, const char *data, size_t len)
{
    if (len > p->capacity - p->end && p->start) {
        memmove(p->data, p->data + p->start, held(p));
        p->end -= p->start;
        p->start = 0;
    }
    if (len > p->capacity - p->end) {
        size_t capacity = p->end + (len > p->end ? len : p->end);
        char *grown = capacity > p->end ? realloc(p->data, capacity) : NULL;
        if (!grown)
            return false;
        p->data = grown;
        p->capacity = capacity;
    }
    memcpy(p->data + p->end, data, len);
    p->end += len;
    return true;
}

static wait_queue *pipe_would_wait(open_file *file, int direction)
{
    pipe_buffer *p = file->pipe;
    if (direction == OPEN_READ)
        return !held(p) && p->writers.open ? &p->readers.waiting : NULL;
    return room(p) < PIPE_ATOMIC && p->readers.open ? &p->writers.waiting : NULL;
}

static ssize_t pipe_read(open_file *file, void *into, size_t len)
{
    pipe_buffer *p = file->pipe;
    while (pipe_would_wait(file, OPEN_READ)) {
        int error = task_block(&p->readers.waiting);
        if (error)
            return error;
    }
    size_t count = len < held(p) ? len : held(p);
    if (count)
        memcpy(into, p->data + p->start, count);
    p->start += count;
    if (p->writers.waiting.first && room(p) >= PIPE_ATOMIC)
        task_wake_all(&p->writers.waiting);
    return (ssize_t)count;
}

static void pipe_unread(open_file *file, size_t len)
{
    file->pipe->start -= len;
}

static int pipe_write(open_file *file, const char *data, size_t len)
{
    pipe_buffer *p = file->pipe;
    bool cannot_wait = false;
    while (len) {
        if (!p->readers.open) {
            task_kill(task_pid(task_self()), SIGNAL_PIPE, false);
            return -EPIPE;
        }
        size_t count = cannot_wait || len < room(p) ? len : room(p);
        if (count < len && count < PIPE_ATOMIC) {
            cannot_wait = task_block(&p->writers.waiting) == -EDEADLK;
            continue;
        }
        if (!append(p, data, count))
            return -ENOMEM;
        task_wake_all(&p->readers.waiting);
        data += count;
        len -= count;
    }
    return 0;
}

static int64_t pipe_seek(open_file *file, int64_t offset, seek_origin origin)
{
    pipe_buffer *p = file->pipe;
    if (!p->can_seek)
        return -ESPIPE;
    int64_t target = seek_target((int64_t)p->start, (int64_t)p->end, offset, origin);
    if (target >= 0)
        p->start = (uint64_t)target < p->end ? (size_t)target : p->end;
    return target;
}

static int pipe_stat(open_file *file, file_info *out)
{
    const pipe_buffer *p = file->pipe;
    *out = (file_info){ .type = p->can_seek ? FILE_REGULAR : FILE_PIPE, .mode = 0600, .inode = p->inode, .links = 1 };
    out->device = p->is_named ? 1 : DEVICE_OF_PIPES;
    out->size = p->can_seek ? (int64_t)p->end : 0;
    return 0;
}

static void pipe_close(open_file *file)
{
    pipe_buffer *p = file->pipe;
    p->readers.open -= (file->flags & OPEN_READ) != 0;
    p->writers.open -= (file->flags & OPEN_WRITE) != 0;
    task_wake_all(&p->readers.waiting);
    task_wake_all(&p->writers.waiting);
    if (p->readers.open || p->writers.open)
        return;
    if (p->is_named) {
        pipe_buffer **link = &named_pipes;
        while (*link != p)
            link = &(*link)->next_named;
        *link = p->next_named;
    }
    free(p->data);
    free(p);
}

static const file_kind pipe_kind = {
    .read = pipe_read,
    .unread = pipe_unread,
    .write = pipe_write,
    .seek = pipe_seek,
    .stat = pipe_stat,
    .would_wait = pipe_would_wait,
    .close = pipe_close,
};

static pipe_buffer *pipe_new(void)
{
    pipe_buffer *p = calloc(1, sizeof *p);
    if (p)
        p->inode = ++last_inode;
    return p;
}

static void join(pipe_side *side, pipe_side *other)
{
    side->open++;
    side->ever_opened++;
    task_wake_all(&other->waiting);
}

/* If this fails and the pipe has no other end, the pipe is freed. */
static int open_end(pipe_buffer *p, int flags)
{
    if (flags & OPEN_READ)
        join(&p->readers, &p->writers);
    if (flags & OPEN_WRITE)
        join(&p->writers, &p->readers);
    return descriptor_add((open_file){ .kind = &pipe_kind, .flags = flags, .pipe = p });
}

int sys_pipe(int ends[2])
{
    pipe_buffer *p = pipe_new();
    int reading = p ? open_end(p, OPEN_READ) : -ENOMEM;
    if (reading < 0)
        return reading;
    int writing = open_end(p, OPEN_WRITE);
    if (writing < 0) {
        sys_close(reading);
        return writing;
    }
    ends[0] = reading;
    ends[1] = writing;
    return 0;
}

int sys_open_bytes(const void *data, size_t len)
{
    pipe_buffer *p = pipe_new();
    if (!p || (len && !append(p, data, len))) {
        free(p);
        return -ENOMEM;
    }
    p->can_seek = len > PIPE_HOLDS;
    return open_end(p, OPEN_READ);
}

static pipe_buffer *named_pipe(uint64_t inode)
{
    pipe_buffer *p = named_pipes;
    while (p && p->inode != inode)
        p = p->next_named;
    if (!p && (p = pipe_new())) {
        p->inode = inode;
        p->is_named = true;
        p->next_named = named_pipes;
        named_pipes = p;
    }
    return p;
}

int named_pipe_open(uint64_t inode, int flags)
{
    pipe_buffer *p = named_pipe(inode);
    int fd = p ? open_end(p, flags) : -ENOMEM;
    if (fd < 0)
        return fd;
    pipe_side *mine = flags & OPEN_READ ? &p->readers : &p->writers;
    const pipe_side *other = flags & OPEN_READ ? &p->writers : &p->readers;
    /* The other end may come and go before this task runs again. */
    for (uint32_t before = other->ever_opened; !other->open && other->ever_opened == before;) {
        int error = task_block(&mine->waiting);
        if (error) {
            sys_close(fd);
            return error;
        }
    }
    return fd;
}
