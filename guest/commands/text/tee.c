#include "commands/text/text.h"

enum { APPEND, IGNORE_INTERRUPTS, PIPES, ON_ERROR };
static const cmd_option options[] = {
    [APPEND] = { 'a', "append", OPT_FLAG, "append to the files" },
    [IGNORE_INTERRUPTS] = { 'i', "ignore-interrupts", OPT_FLAG, "ignore SIGINT" },
    [PIPES] = { 'p', NULL, OPT_FLAG, "go on when a pipe closes" },
    [ON_ERROR] = { 0, "output-error", OPT_OPTIONAL, "warn, warn-nopipe, exit or exit-nopipe" },
};
enum { NO_PIPE = 1, EXIT = 2 };

static int tee_run(cmd *c)
{
    int mode =
        cmd_choose(c, "--output-error", opt_text(c, ON_ERROR, "warn-nopipe"), "warn warn-nopipe exit exit-nopipe");
    if (opt_flag(c, PIPES) || opt_flag(c, ON_ERROR))
        task_on_signal(SIGNAL_PIPE, SIGNAL_IGNORE);
    else
        mode = 0;
    if (opt_flag(c, IGNORE_INTERRUPTS))
        task_on_signal(SIGNAL_INT, SIGNAL_IGNORE);
    int *fds = task_resize_array(NULL, (size_t)c->argc + 1, sizeof *fds), open = 1;
    fds[0] = 1;
    for (int i = 0; i < c->argc; i++) {
        int fd =
            sys_open(c->argv[i], OPEN_WRITE | OPEN_CREATE | (opt_flag(c, APPEND) ? OPEN_APPEND : OPEN_TRUNCATE), 0666);
        if (fd < 0)
            cmd_error(c, "%s: %s", c->argv[i], sys_strerror(fd));
        open += fd >= 0;
        fds[i + 1] = fd;
    }
    reader in = need_input(c, "-");
    for (span chunk; open && !(mode & EXIT && c->status) && read_chunk(&in, &chunk);) {
        for (int i = 0; i <= c->argc; i++) {
            int error = fds[i] < 0 ? 0 : sys_write(fds[i], chunk.ptr, chunk.len);
            if (!error)
                continue;
            if (error != -EPIPE || !(mode & NO_PIPE))
                cmd_error(c, "%s: %s", i ? c->argv[i - 1] : "'standard output'", sys_strerror(error));
            fds[i] = error;
            open--;
        }
    }
    cmd_close(c, "-", &in);
    return c->status;
}

const command cmd_tee = { "tee",   "[OPTION]... [FILE]...", "Copy standard input to standard output and to files.",
                          options, COUNT(options),          .run = tee_run };
