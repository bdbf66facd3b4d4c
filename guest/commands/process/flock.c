#include "commands/lib/command.h"
#include "commands/lib/program.h"
#include "kernel/host.h"

#include <stdlib.h>

enum { UNLOCK, SHARED, EXCLUSIVE, ALSO_EXCLUSIVE, NONBLOCK, ALSO_NONBLOCK, TIMEOUT, ALSO_TIMEOUT, CONFLICT, CLOSE };
enum { STATUS_USAGE = 64, STATUS_BAD_FD, STATUS_NO_FILE };

static const cmd_option flock_options[] = {
    [UNLOCK] = { 'u', "unlock", OPT_FLAG, "let go of the lock" },
    [SHARED] = { 's', "shared", OPT_FLAG, "take a shared lock" },
    [EXCLUSIVE] = { 'x', "exclusive", OPT_FLAG, "take an exclusive lock (the default)" },
    [ALSO_EXCLUSIVE] = { 'e', NULL, OPT_FLAG, NULL },
    [NONBLOCK] = { 'n', "nonblock", OPT_FLAG, "fail rather than wait" },
    [ALSO_NONBLOCK] = { 0, "nb", OPT_FLAG, NULL },
    [TIMEOUT] = { 'w', "timeout", OPT_TEXT, "wait at most this many seconds" },
    [ALSO_TIMEOUT] = { 0, "wait", OPT_TEXT, NULL },
    [CONFLICT] = { 'E', "conflict-exit-code", OPT_COUNT, "the status if the lock is taken (default 1)" },
    [CLOSE] = { 'o', "close", OPT_FLAG, "do not pass the lock on to the command" },
};

static int64_t deadline(cmd *c)
{
    const char *text = opt_flag(c, NONBLOCK) ? "0" : opt_text(c, TIMEOUT, NULL);
    if (!text)
        return INT64_MAX;
    char *end;
    double seconds = strtod(text, &end);
    if (!*text || *end || !(seconds >= 0 && seconds < 1e9))
        cmd_fail(c, "invalid timeout value: '%s'", text);
    return host_now_ms() + (int64_t)(seconds * 1000);
}

static int open_lock(cmd *c)
{
    const char *name = c->argv[0];
    uint64_t number;
    if (c->argc == 1 && (!parse_count(name, &number) || number >= SYS_MOST_FDS))
        cmd_fail(c, "bad file descriptor: '%s'", name);
    if (c->argc == 1)
        return (int)number;
    int fd = sys_open(name, OPEN_READ, 0);
    if (fd == -ENOENT)
        fd = sys_open(name, OPEN_WRITE | OPEN_CREATE, 0666);
    if (fd < 0) {
        cmd_warn(c, "cannot open lock file %s: %s", name, sys_strerror(fd));
        cmd_exit(c, STATUS_NO_FILE);
    }
    return fd;
}

static int flock_run(cmd *c)
{
    cmd_expect_operands(c, 1, INT32_MAX);
    bool takes_line = c->argc > 1 && (strcmp(c->argv[1], "-c") == 0 || strcmp(c->argv[1], "--command") == 0);
    if (takes_line)
        cmd_expect_operands(c, 3, 3);
    int fd = open_lock(c), error = sys_lock(fd, (lock_kind)opt_latest(c, UNLOCK, EXCLUSIVE, EXCLUSIVE), deadline(c));
    if (error == -EAGAIN)
        return (int)opt_count(c, CONFLICT, 1);
    if (error) {
        cmd_warn(c, "%s: %s", c->argv[0], sys_strerror(error));
        return STATUS_BAD_FD;
    }
    if (c->argc == 1)
        return 0;
    task *child = takes_line ? program_spawn_shell(c->argv[2]) : program_spawn(c->argv + 1), *self = task_enter(child);
    if (opt_flag(c, CLOSE))
        sys_close(fd);
    task_enter(self);
    return program_wait(child);
}

const command cmd_flock = { "flock",
                            "[OPTION]... FD | FILE COMMAND [ARG]... | FILE -c CODE",
                            "Lock a file against the sandbox's other processes.",
                            flock_options,
                            COUNT(flock_options),
                            flock_run,
                            CMD_OPTIONS_FIRST,
                            STATUS_USAGE };
