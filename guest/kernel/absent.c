/* What a guest without the shell and the file system does in their place. */
#include "kernel/descriptors.h"
#include "kernel/imports.h"
#include "kernel/language.h"

#include <string.h>

#define FALLBACK __attribute__((weak))

struct descriptors {
    char unused;
};

static descriptors none;

FALLBACK descriptors *descriptors_new(void)
{
    return &none;
}

FALLBACK descriptors *descriptors_copy(const descriptors *from)
{
    return &none;
}

FALLBACK void descriptors_free(descriptors *d)
{
}

FALLBACK void descriptors_start_run(void)
{
}

FALLBACK int sys_write(int fd, const void *data, size_t len)
{
    return host_emit(fd == 1 ? CHANNEL_STDOUT : CHANNEL_STDERR, (uintptr_t)data, len);
}

FALLBACK int shell_run(const script *s)
{
    const char *message = "This sandbox has no shell. Write JavaScript instead.";
    host_emit(CHANNEL_ERROR, (uintptr_t)message, strlen(message));
    return 1;
}

FALLBACK struct task *program_spawn(char *const *argv)
{
    __builtin_trap();
}
FALLBACK struct task *program_spawn_shell(const char *line)
{
    __builtin_trap();
}
FALLBACK int program_wait(struct task *child)
{
    __builtin_trap();
}
FALLBACK char *program_locate(const char *name)
{
    return NULL;
}
