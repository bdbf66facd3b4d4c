#include "commands/files/attributes.h"
#include "commands/files/folders.h"
#include "commands/files/names.h"

enum { MODE, PARENTS, VERBOSE };
static const cmd_option options[] = {
    [MODE] = { 'm', "mode", OPT_TEXT, "set the mode, as chmod would" },
    [PARENTS] = { 'p', "parents", OPT_FLAG, "make missing parents, and accept a folder that exists" },
    [VERBOSE] = { 'v', "verbose", OPT_FLAG, "say what is made" },
};

static int run(cmd *c)
{
    cmd_expect_operands(c, 1, c->argc);
    const char *change = opt_text(c, MODE, NULL);
    const char *prefix = opt_flag(c, VERBOSE) ? "mkdir: created directory" : NULL;
    uint32_t mode = 0777;
    if (change && !mode_apply(change, true, sys_umask(-1), &mode))
        cmd_fail(c, "invalid mode ‘%s’", change);
    for (int i = 0; i < c->argc; i++) {
        char *path = c->argv[i];
        int error = opt_flag(c, PARENTS) ? make_parents(c, path, prefix, &path) : 0;
        if (!error && (error = sys_mkdir(path, mode)) && opt_flag(c, PARENTS) && is_folder(path))
            continue;
        if (!error && change)
            error = sys_chmod(path, mode);
        if (error)
            cmd_error(c, "cannot create directory ‘%s’: %s", path, sys_strerror(error));
        else if (prefix)
            put_format(&c->out, "%s %s\n", prefix, quoted(path));
    }
    return c->status;
}

const command cmd_mkdir = { "mkdir", "[OPTION]... FOLDER...", "Make folders.", options, COUNT(options), .run = run };
