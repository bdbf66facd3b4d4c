#include "commands/files/attributes.h"
#include "commands/files/names.h"

enum { MODE };
static const cmd_option options[] = {
    [MODE] = { 'm', "mode", OPT_TEXT, "set the mode, as chmod would" },
};

static int run(cmd *c)
{
    cmd_expect_operands(c, 1, c->argc);
    uint32_t mode = 0666;
    if (opt_flag(c, MODE) && !mode_apply(opt_text(c, MODE, ""), false, sys_umask(0), &mode))
        cmd_fail(c, "invalid mode");
    if (mode & ~0777U)
        cmd_fail(c, "mode must specify only file permission bits");
    for (int i = 0; i < c->argc; i++) {
        int error = sys_mkfifo(c->argv[i], mode);
        if (error)
            file_error(c, "cannot create fifo", c->argv[i], error);
    }
    return c->status;
}

const command cmd_mkfifo = { "mkfifo", "[-m MODE] NAME...", "Make named pipes.", options, COUNT(options), .run = run };
