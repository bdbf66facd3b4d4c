#include "commands/files/names.h"

enum { EXISTING, MISSING, LOGICAL, PHYSICAL, STRIP, NO_SYMLINKS, QUIET, RELATIVE_TO, RELATIVE_BASE, ZERO };
static const cmd_option options[] = {
    [EXISTING] = { 'e', "canonicalize-existing", OPT_FLAG, "every part must exist" },
    [MISSING] = { 'm', "canonicalize-missing", OPT_FLAG, "no part need exist" },
    [LOGICAL] = { 'L', "logical", OPT_FLAG, "resolve .. before links" },
    [PHYSICAL] = { 'P', "physical", OPT_FLAG, "resolve links as they are met (default)" },
    [STRIP] = { 's', "strip", OPT_FLAG, "do not resolve links" },
    [NO_SYMLINKS] = { 0, "no-symlinks", OPT_FLAG, NULL },
    [QUIET] = { 'q', "quiet", OPT_FLAG, "leave out error messages" },
    [RELATIVE_TO] = { 0, "relative-to", OPT_TEXT, "print paths relative to this folder" },
    [RELATIVE_BASE] = { 0, "relative-base", OPT_TEXT, "print relative paths only below this folder" },
    [ZERO] = { 'z', "zero", OPT_FLAG, "end each line with NUL" },
};

static int resolve_operand(cmd *c, const char *path, char **out)
{
    int strictness = opt_latest(c, EXISTING, MISSING, -1);
    must_exist need = strictness < 0 ? MUST_EXIST_BUT_LAST : strictness == EXISTING ? MUST_EXIST_ALL : MUST_EXIST_NONE;
    int links = opt_latest(c, LOGICAL, STRIP, PHYSICAL);
    int error = path_canonical(path, need, links == PHYSICAL, out);
    return !error && links == LOGICAL ? path_canonical(*out, need, true, out) : error;
}

static char *resolve_folder(cmd *c, const char *path)
{
    char *folder = NULL;
    int error = path ? resolve_operand(c, path, &folder) : 0;
    if (!error && path && opt_latest(c, EXISTING, MISSING, -1) == EXISTING && !is_folder(folder))
        error = -ENOTDIR;
    if (error)
        cmd_fail(c, "%s: %s", quoted_if_needed(path), sys_strerror(error));
    return folder;
}

static int run(cmd *c)
{
    cmd_expect_operands(c, 1, c->argc);
    const char *base = resolve_folder(c, opt_text(c, RELATIVE_BASE, NULL));
    const char *from = opt_flag(c, RELATIVE_TO) ? resolve_folder(c, opt_text(c, RELATIVE_TO, NULL)) : base;
    for (int i = 0; i < c->argc; i++) {
        char *path;
        int error = resolve_operand(c, c->argv[i], &path);
        if (error) {
            c->status = 1;
            if (!opt_flag(c, QUIET))
                cmd_error(c, "%s: %s", quoted_if_needed(c->argv[i]), sys_strerror(error));
            continue;
        }
        bool is_relative = from && (!base || (name_is_within(path, base) && name_is_within(from, base)));
        put_text(&c->out, is_relative ? path_relative(path, from) : path);
        put_char(&c->out, opt_flag(c, ZERO) ? '\0' : '\n');
    }
    return c->status;
}

const command cmd_realpath = {
    "realpath", "[OPTION]... FILE...", "Print absolute paths, with links and dots resolved.",
    options,    COUNT(options),        .run = run,
};
