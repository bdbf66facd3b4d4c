/* link, unlink and sync: one system call each. */
#include "commands/files/names.h"

static int run_link(cmd *c)
{
    cmd_expect_operands(c, 2, 2);
    int error = sys_link(c->argv[0], c->argv[1]);
    if (error)
        cmd_error(c, "cannot create link %s to %s: %s", quoted(c->argv[1]), quoted(c->argv[0]), sys_strerror(error));
    return c->status;
}

const command cmd_link = { "link", "FILE NAME", "Give a file one more name.", .run = run_link };

static int run_unlink(cmd *c)
{
    cmd_expect_operands(c, 1, 1);
    int error = sys_unlink(c->argv[0]);
    if (error)
        file_error(c, "cannot unlink", c->argv[0], error);
    return c->status;
}

const command cmd_unlink = { "unlink", "FILE", "Remove one name of a file.", .run = run_unlink };

static const cmd_option sync_options[] = {
    { 'd', "data", OPT_FLAG, "only the files' data" },
    { 'f', "file-system", OPT_FLAG, "the file systems that hold the files" },
};

static int run_sync(cmd *c)
{
    for (int i = 0; i < c->argc; i++) {
        file_info info;
        int error = sys_stat(c->argv[i], &info);
        if (error)
            file_error(c, "error opening", c->argv[i], error);
    }
    return c->status;
}

const command cmd_sync = {
    "sync",       "[OPTION] [FILE]...", "Wait for writes to finish. Here every write is finished when it returns.",
    sync_options, COUNT(sync_options),  .run = run_sync,
};
