#include "commands/files/folders.h"
#include "commands/files/names.h"

enum {
    FORCE,
    ALWAYS_ASK,
    ASK_ONCE,
    INTERACTIVE,
    RECURSIVE,
    RECURSIVE_TOO,
    DIR,
    VERBOSE,
    PRESERVE,
    NO_PRESERVE,
    ONE_FS
};
static const cmd_option options[] = {
    [FORCE] = { 'f', "force", OPT_FLAG, "ignore missing files, and never ask" },
    [ALWAYS_ASK] = { 'i', NULL, OPT_FLAG, "ask before every removal" },
    [ASK_ONCE] = { 'I', NULL, OPT_FLAG, "ask once, for more than three files or with -r" },
    [INTERACTIVE] = { 0, "interactive", OPT_OPTIONAL, "ask never, once or always" },
    [RECURSIVE] = { 'r', "recursive", OPT_FLAG, "remove folders and all in them" },
    [RECURSIVE_TOO] = { 'R', NULL, OPT_FLAG, NULL },
    [DIR] = { 'd', "dir", OPT_FLAG, "remove empty folders" },
    [VERBOSE] = { 'v', "verbose", OPT_FLAG, "say what is removed" },
    [PRESERVE] = { 0, "preserve-root", OPT_FLAG, "refuse to remove / (default)" },
    [NO_PRESERVE] = { 0, "no-preserve-root", OPT_FLAG, "do not treat / specially" },
    [ONE_FS] = { 0, "one-file-system", OPT_FLAG, "stay on one file system; there is only one" },
};

static bool is_refused(cmd *c, const char *path)
{
    span base = path_base(path);
    file_info info;
    file_info root;
    if (span_equal(base, span_of(".")) || span_equal(base, span_of(".."))) {
        cmd_error(c, "refusing to remove '.' or '..' directory: skipping %s", quoted(path));
        return true;
    }
    if (opt_latest(c, PRESERVE, NO_PRESERVE, PRESERVE) == NO_PRESERVE || sys_lstat(path, &info) ||
        sys_stat("/", &root) || !same_file(&info, &root))
        return false;
    cmd_error(c, "it is dangerous to operate recursively on %s%s", quoted(path), path[1] ? " (same as '/')" : "");
    cmd_error(c, "use --no-preserve-root to override this failsafe");
    return true;
}

static int run(cmd *c)
{
    int asking = opt_latest(c, FORCE, INTERACTIVE, -1);
    removal how = {
        .recursive = opt_flag(c, RECURSIVE),
        .empty_folders = opt_flag(c, DIR),
        .ignore_missing = asking == FORCE,
        .verbose = opt_flag(c, VERBOSE),
    };
    if (asking == INTERACTIVE) {
        static const int meanings[] = { FORCE, FORCE, FORCE, ASK_ONCE, ALWAYS_ASK, ALWAYS_ASK };
        const char *when = opt_text(c, INTERACTIVE, "always");
        asking = meanings[cmd_choose(c, "--interactive", when, "never no none once always yes")];
        how.ignore_missing = asking == FORCE && opt_flag(c, FORCE);
    }
    how.ask = asking == ALWAYS_ASK;
    cmd_expect_operands(c, !how.ignore_missing, c->argc);
    if (asking == ASK_ONCE && (how.recursive || c->argc > 3) &&
        !user_agrees(c, "remove %d argument%s%s", c->argc, c->argc == 1 ? "" : "s",
                     how.recursive ? " recursively" : ""))
        return 0;
    for (int i = 0; i < c->argc; i++) {
        if (!how.recursive || !is_refused(c, c->argv[i]))
            remove_path(c, c->argv[i], how);
    }
    return c->status;
}

const command cmd_rm = {
    "rm", "[OPTION]... FILE...", "Remove files and folders.", options, COUNT(options), .run = run
};
