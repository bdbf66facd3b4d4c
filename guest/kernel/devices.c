/* The files of /dev, and the run's standard streams. */
#include "kernel/descriptors.h"
#include "kernel/host.h"
#include "kernel/imports.h"
#include "kernel/open_file.h"

#include <stdlib.h>
#include <string.h>

/* The piece of standard input that the core gave last. */
static struct {
    char *data;
    size_t start, end;
    bool had_any, is_over;
} input;

void descriptors_start_run(void)
{
    free(input.data);
    memset(&input, 0, sizeof input);
}

static int fetch_input(void)
{
    if (input.start < input.end || input.is_over)
        return 0;
    free(input.data);
    input.data = NULL;
    input.start = input.end = 0;
    int32_t len = host_query(QUERY_INPUT, 0, 0);
    input.is_over = len <= 0;
    if (input.is_over)
        return 0;
    if (!(input.data = malloc((size_t)len)))
        return -ENOMEM;
    host_take((uintptr_t)input.data, (uintptr_t)len);
    input.end = (size_t)len;
    input.had_any = true;
    return 0;
}

static ssize_t stream_read(open_file *file, void *into, size_t len)
{
    (void)file;
    int error = fetch_input();
    if (error || input.is_over)
        return error;
    size_t count = len < input.end - input.start ? len : input.end - input.start;
    memcpy(into, input.data + input.start, count);
    input.start += count;
    return (ssize_t)count;
}

static void stream_unread(open_file *file, size_t len)
{
    (void)file;
    input.start -= len;
}

static int stream_write(open_file *file, const char *data, size_t len)
{
    host_emit(file->id == 1 ? CHANNEL_STDOUT : CHANNEL_STDERR, (uintptr_t)data, len);
    return 0;
}

/* A run that was given no input has a device there, as if from /dev/null: that is how rg knows to search the folder. */
static int stream_stat(open_file *file, file_info *out)
{
    int error = file->id == 0 && !input.had_any ? fetch_input() : 0;
    *out = (file_info){ .mode = 0600, .device = DEVICE_OF_STREAMS, .inode = file->id + 1, .links = 1 };
    out->type = file->id == 0 && !input.had_any ? FILE_DEVICE : FILE_PIPE;
    return error;
}

open_file standard_stream(int fd)
{
    static const file_kind kind = {
        .read = stream_read, .unread = stream_unread, .write = stream_write, .stat = stream_stat
    };
    return (open_file){ .kind = &kind, .flags = fd ? OPEN_WRITE : OPEN_READ, .id = (uint32_t)fd };
}

enum { DEV_NULL, DEV_ZERO, DEV_FULL, DEV_RANDOM, DEV_URANDOM, DEV_TTY, DEV_STDIN, DEV_STDOUT, DEV_STDERR, DEV_COUNT };

static ssize_t device_read(open_file *file, void *into, size_t len)
{
    if (file->id == DEV_NULL)
        return 0;
    if (file->id == DEV_RANDOM || file->id == DEV_URANDOM)
        host_entropy(into, len);
    else
        memset(into, 0, len);
    return (ssize_t)len;
}

static int device_write(open_file *file, const char *data, size_t len)
{
    (void)data;
    (void)len;
    return file->id == DEV_FULL ? -ENOSPC : 0;
}

static int64_t device_seek(open_file *file, int64_t offset, seek_origin origin)
{
    (void)file;
    (void)offset;
    (void)origin;
    return 0;
}

static int device_file_stat(open_file *file, file_info *out)
{
    *out = (file_info){ .type = FILE_DEVICE, .mode = 0666, .device = DEVICE_OF_DEVICES, .inode = file->id + 1 };
    out->links = 1;
    out->accessed_ns = out->modified_ns = out->changed_ns = host_now_ms() * 1000000;
    return 0;
}

static const char *after(const char *text, const char *prefix)
{
    size_t len = strlen(prefix);
    return strncmp(text, prefix, len) == 0 ? text + len : NULL;
}

/* A DEV_ number, where descriptor N is DEV_STDIN + N. -1 for any other path. */
static int device_number(const char *path)
{
    static const char *const names[DEV_COUNT] = { "null", "zero",  "full",   "random", "urandom",
                                                  "tty",  "stdin", "stdout", "stderr" };
    const char *name = after(path, "/dev/");
    for (int i = 0; name && i < DEV_COUNT; i++) {
        if (strcmp(name, names[i]) == 0)
            return i;
    }
    const char *digits = name ? after(name, "fd/") : after(path, "/proc/self/fd/");
    size_t len = digits ? strspn(digits, "0123456789") : 0;
    return len && len < 9 && !digits[len] ? DEV_STDIN + (int)strtol(digits, NULL, 10) : -1;
}

bool is_device_path(const char *path)
{
    return device_number(path) >= 0;
}

int device_open(const char *path, int flags)
{
    static const file_kind kind = {
        .read = device_read, .write = device_write, .seek = device_seek, .stat = device_file_stat
    };
    int number = device_number(path);
    if ((flags & OPEN_CREATE) && (flags & OPEN_EXCLUSIVE))
        return -EEXIST;
    if (number == DEV_TTY)
        return -ENXIO;
    if (number >= DEV_STDIN)
        return descriptor_get(number - DEV_STDIN) ? sys_dup(number - DEV_STDIN, 0) : -ENOENT;
    return descriptor_add((open_file){ .kind = &kind, .flags = flags, .id = (uint32_t)number });
}

int device_stat(const char *path, file_info *out)
{
    int number = device_number(path);
    if (number >= DEV_STDIN)
        return descriptor_get(number - DEV_STDIN) ? sys_fstat(number - DEV_STDIN, out) : -ENOENT;
    return device_file_stat(&(open_file){ .id = (uint32_t)number }, out);
}
