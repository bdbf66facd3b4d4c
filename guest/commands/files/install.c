#include "commands/files/attributes.h"
#include "commands/files/copy.h"
#include "commands/files/folders.h"
#include "commands/files/names.h"

enum { COPY = DEST_OPTION_COUNT, DIRECTORY, PARENTS, MODE, OWNER, GROUP, KEEP_TIMES };
static const cmd_option options[] = {
    DESTINATION_OPTIONS,
    [COPY] = { 'c', NULL, OPT_FLAG, "copy (default)" },
    [DIRECTORY] = { 'd', "directory", OPT_FLAG, "make each operand a folder" },
    [PARENTS] = { 'D', NULL, OPT_FLAG, "make the folders above the destination" },
    [MODE] = { 'm', "mode", OPT_TEXT, "set the mode (default 755)" },
    [OWNER] = { 'o', "owner", OPT_TEXT, "set the owner; the only one here is user" },
    [GROUP] = { 'g', "group", OPT_TEXT, "set the group; the only one here is user" },
    [KEEP_TIMES] = { 'p', "preserve-timestamps", OPT_FLAG, "keep the times of the source" },
};

static bool names_another_owner(cmd *c, int option)
{
    const char *name = opt_text(c, option, OWNER_NAME);
    int64_t id = owner_parse(name);
    if (id < 0)
        cmd_fail(c, "invalid %s ‘%s’", option == OWNER ? "user" : "group", name);
    return id != OWNER_ID;
}

static bool make_folders_above(cmd *c, const char *path)
{
    char *failed;
    int error = make_parents(c, path, opt_flag(c, DEST_VERBOSE) ? "install: creating directory" : NULL, &failed);
    return !error || file_error(c, "cannot create directory", failed, error);
}

static int run(cmd *c)
{
    bool folders = opt_flag(c, DIRECTORY);
    bool foreign = names_another_owner(c, OWNER);
    foreign |= names_another_owner(c, GROUP);
    uint32_t mode = 0;
    if (!mode_apply(opt_text(c, MODE, "755"), folders, 0, &mode))
        cmd_fail(c, "invalid mode ‘%s’", opt_text(c, MODE, ""));
    if (!c->argc)
        cmd_usage(c, "missing file operand");
    sys_umask(022);
    const char *folder = opt_text(c, DEST_FOLDER, NULL);
    if (!folders && opt_flag(c, PARENTS) && (folder || c->argc == 2) &&
        !make_folders_above(c, folder ? path_join(folder, span_of(".")) : c->argv[1]))
        return c->status;
    destination d = folders ? (destination){ .source_count = c->argc } : destination_parse(c, true);
    copier how = { .c = c, .follow = FOLLOW_ALL, .remove_first = true, .backups = backups_wanted(c) };
    how.verbose = opt_flag(c, DEST_VERBOSE);
    how.keeps_times = opt_flag(c, KEEP_TIMES);
    for (int i = 0; i < d.source_count; i++) {
        const char *path = folders ? c->argv[i] : destination_for(&d, c->argv[i]);
        if (!folders && is_folder(c->argv[i])) {
            cmd_error(c, "omitting directory %s", quoted(c->argv[i]));
            continue;
        }
        if (folders ? !make_folders_above(c, path_join(path, span_of("."))) : !copy_path(&how, c->argv[i], path))
            continue;
        int error = foreign ? -EPERM : sys_chmod(path, mode);
        if (error)
            file_error(c, foreign ? "cannot change ownership of" : "cannot change permissions of", path, error);
    }
    return c->status;
}

const command cmd_install = {
    "install",
    "[OPTION]... SOURCE... DESTINATION | -d FOLDER...",
    "Copy files and set their modes.",
    options,
    COUNT(options),
    .run = run,
};
