/* chown and chgrp, as they are for an ordinary user in one group: only a change to what is already so succeeds. */
#include "commands/files/attributes.h"
#include "commands/files/names.h"
#include "commands/files/walk.h"

enum {
    CHANGES,
    VERBOSE,
    SILENT,
    QUIET,
    RECURSIVE,
    REFERENCE,
    DEREFERENCE,
    NO_DEREFERENCE,
    NO_LINKS,
    START_LINKS,
    ALL_LINKS
};
static const cmd_option options[] = {
    [CHANGES] = { 'c', "changes", OPT_FLAG, "report each change" },
    [VERBOSE] = { 'v', "verbose", OPT_FLAG, "report every file" },
    [SILENT] = { 'f', "silent", OPT_FLAG, "leave out most error messages" },
    [QUIET] = { 0, "quiet", OPT_FLAG, NULL },
    [RECURSIVE] = { 'R', "recursive", OPT_FLAG, "change all that is in folders too" },
    [REFERENCE] = { 0, "reference", OPT_TEXT, "use the owner of this file" },
    [DEREFERENCE] = { 0, "dereference", OPT_FLAG, "change what a link leads to (default)" },
    [NO_DEREFERENCE] = { 'h', "no-dereference", OPT_FLAG, "change links themselves" },
    [NO_LINKS] = { 'P', NULL, OPT_FLAG, "with -R, follow no links (default)" },
    [START_LINKS] = { 'H', NULL, OPT_FLAG, "with -R, follow links that are operands" },
    [ALL_LINKS] = { 'L', NULL, OPT_FLAG, "with -R, follow all links" },
};

static bool is_ours(cmd *c, const char *name, const char *kind, const char *whole)
{
    int64_t id = *name ? owner_parse(name) : OWNER_ID;
    if (id < 0)
        cmd_fail(c, "invalid %s: ‘%s’", kind, whole);
    return id == OWNER_ID;
}

static void check_tree(cmd *c, const char *path, const char *what, bool allowed)
{
    bool recursive = opt_flag(c, RECURSIVE);
    bool follows = !recursive && opt_latest(c, DEREFERENCE, NO_DEREFERENCE, DEREFERENCE) == DEREFERENCE;
    link_policy links = recursive ? opt_latest(c, NO_LINKS, ALL_LINKS, NO_LINKS) - NO_LINKS : follows;
    for (walk w = walk_start(path, links); walk_next(&w);) {
        if (w.event == WALK_ENTER && recursive)
            continue;
        walk_skip(&w);
        int error = w.event == WALK_NO_INFO || w.event == WALK_UNREADABLE ? w.error
                    : follows && w.info.type == FILE_SYMLINK              ? -ENOENT
                                                                          : 0;
        c->status |= error || !allowed;
        if (!error && allowed && opt_latest(c, CHANGES, VERBOSE, -1) == VERBOSE)
            put_format(&c->out, "%s of %s retained as " OWNER_NAME "\n", what, quoted(w.path));
        else if (error && !opt_flag(c, SILENT))
            file_error(c, w.event == WALK_UNREADABLE ? "cannot read directory" : "cannot access", w.path, error);
        else if (!allowed && !opt_flag(c, SILENT))
            cmd_error(c, "changing %s of %s: %s", what, quoted(w.path), sys_strerror(EPERM));
    }
}

static int change(cmd *c, bool only_group)
{
    const char *reference = opt_text(c, REFERENCE, NULL);
    cmd_expect_operands(c, reference ? 1 : 2, c->argc);
    file_info model;
    int error = reference ? sys_stat(reference, &model) : 0;
    if (error)
        return !file_error(c, "failed to get attributes of", reference, error);
    const char *spec = reference ? OWNER_NAME : c->argv[0];
    size_t len = only_group ? 0 : strcspn(spec, ":.");
    bool user_stays = is_ours(c, task_memdup(spec, len), "user", spec);
    bool group_stays = is_ours(c, spec + len + (!only_group && spec[len]), "group", spec);
    for (int i = !reference; i < c->argc; i++)
        check_tree(c, c->argv[i], len ? "ownership" : "group", user_stays && group_stays);
    return c->status;
}

static int run_chown(cmd *c)
{
    return change(c, false);
}

static int run_chgrp(cmd *c)
{
    return change(c, true);
}

const command cmd_chown = {
    "chown",
    "[OPTION]... OWNER[:GROUP] FILE...",
    "Change the owner of files. The only owner here is user:user.",
    options,
    COUNT(options),
    .run = run_chown,
};

const command cmd_chgrp = {
    "chgrp",
    "[OPTION]... GROUP FILE...",
    "Change the group of files. The only group here is user.",
    options,
    COUNT(options),
    .run = run_chgrp,
};
