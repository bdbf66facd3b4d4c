#include "commands/files/destination.h"
#include "commands/files/names.h"

enum { SYMBOLIC = DEST_OPTION_COUNT, FORCE, INTERACTIVE, NO_DEREFERENCE, RELATIVE, LOGICAL, PHYSICAL };
static const cmd_option options[] = {
    DESTINATION_OPTIONS,
    [SYMBOLIC] = { 's', "symbolic", OPT_FLAG, "make symbolic links" },
    [FORCE] = { 'f', "force", OPT_FLAG, "replace what is there" },
    [INTERACTIVE] = { 'i', "interactive", OPT_FLAG, "ask before replacing" },
    [NO_DEREFERENCE] = { 'n', "no-dereference", OPT_FLAG, "a link to a folder is a name to replace" },
    [RELATIVE] = { 'r', "relative", OPT_FLAG, "with -s, give the way from the link's folder" },
    [LOGICAL] = { 'L', "logical", OPT_FLAG, "link to what a symbolic link leads to" },
    [PHYSICAL] = { 'P', "physical", OPT_FLAG, "link to a symbolic link itself (default)" },
};

/* The canonical folder that holds `path`, or NULL. */
static char *real_folder(const char *path)
{
    span folder = path_folder(path);
    char *real = NULL;
    path_canonical(task_memdup(folder.ptr, folder.len), MUST_EXIST_NONE, true, &real);
    return real;
}

static bool is_same_entry(const char *a, const char *b)
{
    const char *folders[] = { real_folder(a), real_folder(b) };
    return span_equal(path_base(a), path_base(b)) && folders[0] && folders[1] && strcmp(folders[0], folders[1]) == 0;
}

/* Takes away what is at `path`, if the options say so. False if no link is to be made. */
static bool make_way(cmd *c, const char *target, const char *path, char **backup)
{
    int replacing = opt_latest(c, FORCE, INTERACTIVE, -1);
    file_info info;
    if ((replacing < 0 && !backups_wanted(c)) || sys_lstat(path, &info))
        return true;
    if (info.type == FILE_FOLDER) {
        cmd_error(c, "%s: cannot overwrite directory", quoted_if_needed(path));
        return false;
    }
    if (is_same_entry(target, path) && (!opt_flag(c, SYMBOLIC) || (info.type != FILE_SYMLINK && !backups_wanted(c)))) {
        cmd_error(c, "%s and %s are the same file", quoted(target), quoted(path));
        return false;
    }
    if (replacing == INTERACTIVE && !user_agrees(c, "replace %s", quoted(path)))
        return false;
    if (backups_wanted(c))
        return backup_make(c, path, backup);
    int error = sys_unlink(path);
    return !error || file_error(c, "cannot remove", path, error);
}

/* What to hand to the system call; NULL after an error. */
static const char *prepare_target(cmd *c, const char *target, const char *path)
{
    char *real;
    if (opt_flag(c, SYMBOLIC)) {
        const char *folder = opt_flag(c, RELATIVE) ? real_folder(path) : NULL;
        return folder && !path_canonical(target, MUST_EXIST_NONE, true, &real) ? path_relative(real, folder) : target;
    }
    bool follow = opt_latest(c, LOGICAL, PHYSICAL, PHYSICAL) == LOGICAL;
    file_info info;
    int error = follow ? sys_realpath(target, &real) : 0;
    if (error || (error = sys_lstat(follow ? real : target, &info)))
        file_error(c, "failed to access", target, error);
    else if (info.type == FILE_FOLDER)
        cmd_error(c, "%s: hard link not allowed for directory", quoted_if_needed(target));
    else
        return follow ? real : target;
    return NULL;
}

static void make_link(cmd *c, const char *given, const char *path)
{
    bool symbolic = opt_flag(c, SYMBOLIC);
    const char *target = prepare_target(c, given, path);
    char *backup = NULL;
    if (!target || !make_way(c, given, path, &backup))
        return;
    int error = symbolic ? sys_symlink(target, path) : sys_link(target, path);
    if (error && backup)
        sys_rename(backup, path);
    if (error && !symbolic && error != -EEXIST && error != -ENOSPC)
        cmd_error(c, "failed to create hard link %s => %s: %s", quoted(path), quoted(given), sys_strerror(error));
    else if (error)
        file_error(c, symbolic ? "failed to create symbolic link" : "failed to create hard link", path, error);
    else if (opt_flag(c, DEST_VERBOSE))
        put_format(&c->out, "%s%s%s %c> %s\n", backup ? quoted(backup) : "", backup ? " ~ " : "", quoted(path),
                   symbolic ? '-' : '=', quoted(symbolic ? target : given));
}

static int run(cmd *c)
{
    if (opt_flag(c, RELATIVE) && !opt_flag(c, SYMBOLIC))
        cmd_fail(c, "cannot do --relative without --symbolic");
    bool here = c->argc == 1 && opt_latest(c, DEST_FOLDER, DEST_NO_FOLDER, -1) < 0;
    destination d = here ? (destination){ 1, ".", true } : destination_parse(c, !opt_flag(c, NO_DEREFERENCE));
    for (int i = 0; i < d.source_count; i++)
        make_link(c, c->argv[i], destination_for(&d, c->argv[i]));
    return c->status;
}

const command cmd_ln = { "ln",      "[OPTION]... TARGET... [NAME]", "Make links to files.", options, COUNT(options),
                         .run = run };
