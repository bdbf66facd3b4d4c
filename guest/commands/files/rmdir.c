#include "commands/files/names.h"

enum { IGNORE_FULL, PARENTS, VERBOSE };
static const cmd_option options[] = {
    [IGNORE_FULL] = { 0, "ignore-fail-on-non-empty", OPT_FLAG, "a folder that is not empty is no failure" },
    [PARENTS] = { 'p', "parents", OPT_FLAG, "remove each folder of the path, from the last back" },
    [VERBOSE] = { 'v', "verbose", OPT_FLAG, "say what is tried" },
};

static bool remove_folder(cmd *c, const char *path, const char *complaint)
{
    if (opt_flag(c, VERBOSE))
        put_format(&c->out, "rmdir: removing directory, %s\n", quoted(path));
    int error = sys_rmdir(path);
    if (error && (error != -ENOTEMPTY || !opt_flag(c, IGNORE_FULL)))
        file_error(c, complaint, path, error);
    return !error;
}

static int run(cmd *c)
{
    cmd_expect_operands(c, 1, c->argc);
    for (int i = 0; i < c->argc; i++) {
        char *path = task_strdup(c->argv[i]);
        bool removed = remove_folder(c, path, "failed to remove");
        while (removed && opt_flag(c, PARENTS) && path_base(path).ptr != path) {
            path[path_folder(path).len] = 0;
            removed = remove_folder(c, path, "failed to remove directory");
        }
    }
    return c->status;
}

const command cmd_rmdir = { "rmdir", "[OPTION]... FOLDER...", "Remove empty folders.",
                            options, COUNT(options),          .run = run };
