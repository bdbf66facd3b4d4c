#include "commands/files/names.h"

enum { ZERO };
static const cmd_option options[] = {
    [ZERO] = { 'z', "zero", OPT_FLAG, "end each line with NUL" },
};

static int run(cmd *c)
{
    cmd_expect_operands(c, 1, c->argc);
    for (int i = 0; i < c->argc; i++) {
        put_span(&c->out, path_folder(c->argv[i]));
        put_char(&c->out, opt_flag(c, ZERO) ? '\0' : '\n');
    }
    return 0;
}

const command cmd_dirname = {
    "dirname", "[-z] NAME...", "Print a path without its last part.", options, COUNT(options), .run = run,
};
