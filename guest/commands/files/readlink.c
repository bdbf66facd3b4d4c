#include "commands/files/names.h"

/* The first three are in the order of must_exist. */
enum { EXISTING, CANONICAL, MISSING, NO_NEWLINE, VERBOSE, QUIET, SILENT, ZERO };
static const cmd_option options[] = {
    [EXISTING] = { 'e', "canonicalize-existing", OPT_FLAG, "resolve every link; every part must exist" },
    [CANONICAL] = { 'f', "canonicalize", OPT_FLAG, "resolve every link; all but the last part must exist" },
    [MISSING] = { 'm', "canonicalize-missing", OPT_FLAG, "resolve every link; no part need exist" },
    [NO_NEWLINE] = { 'n', "no-newline", OPT_FLAG, "leave out the last newline" },
    [VERBOSE] = { 'v', "verbose", OPT_FLAG, "report errors" },
    [QUIET] = { 'q', "quiet", OPT_FLAG, "leave out error messages (default)" },
    [SILENT] = { 's', "silent", OPT_FLAG, NULL },
    [ZERO] = { 'z', "zero", OPT_FLAG, "end each line with NUL" },
};

static int run(cmd *c)
{
    cmd_expect_operands(c, 1, c->argc);
    int need = opt_latest(c, EXISTING, MISSING, -1);
    if (opt_flag(c, NO_NEWLINE) && c->argc > 1)
        cmd_warn(c, "ignoring --no-newline with multiple arguments");
    for (int i = 0; i < c->argc; i++) {
        char *text;
        int error = need < 0 ? sys_readlink(c->argv[i], &text) : path_canonical(c->argv[i], need, true, &text);
        if (error) {
            c->status = 1;
            if (opt_latest(c, VERBOSE, QUIET, QUIET) == VERBOSE)
                cmd_error(c, "%s: %s", quoted_if_needed(c->argv[i]), sys_strerror(error));
            continue;
        }
        put_text(&c->out, text);
        if (!opt_flag(c, NO_NEWLINE) || c->argc > 1)
            put_char(&c->out, opt_flag(c, ZERO) ? '\0' : '\n');
    }
    return c->status;
}

const command cmd_readlink = {
    "readlink", "[OPTION]... FILE...", "Print where a symbolic link leads.", options, COUNT(options), .run = run,
};
