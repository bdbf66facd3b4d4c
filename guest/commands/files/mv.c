#include "commands/files/copy.h"
#include "commands/files/folders.h"
#include "commands/files/names.h"

/* The first three are in the order of replace_policy. */
enum { FORCE = DEST_OPTION_COUNT, INTERACTIVE, NO_CLOBBER, UPDATE, STRIP_SLASHES };
static const cmd_option options[] = {
    DESTINATION_OPTIONS,
    [FORCE] = { 'f', "force", OPT_FLAG, "do not ask before overwriting (default)" },
    [INTERACTIVE] = { 'i', "interactive", OPT_FLAG, "ask before overwriting" },
    [NO_CLOBBER] = { 'n', "no-clobber", OPT_FLAG, "never overwrite" },
    [UPDATE] = { 'u', "update", OPT_FLAG, "overwrite only what is older" },
    [STRIP_SLASHES] = { 0, "strip-trailing-slashes", OPT_FLAG, "drop slashes at the end of each source" },
};

/* For when the two lie on different file systems. */
static bool copy_and_remove(cmd *c, const char *from, const char *to)
{
    copier how = { .c = c, .recursive = true, .remove_first = true };
    how.keeps_mode = how.keeps_times = how.keeps_links = true;
    int error = is_folder(to) ? sys_rmdir(to) : 0;
    if (error && error != -ENOTDIR)
        return file_error(c, "inter-device move failed; unable to remove target", to, error);
    return copy_path(&how, from, to) && remove_path(c, from, (removal){ .recursive = true });
}

static bool is_onto_itself(const char *from, const file_info *source, const file_info *target)
{
    file_info followed;
    if (source->type == FILE_SYMLINK && target->links == 1 && sys_stat(from, &followed) == 0)
        return same_file(&followed, target) || same_file(source, target);
    return same_file(source, target);
}

static void move(copier *how, const char *from, const char *to)
{
    cmd *c = how->c;
    file_info source;
    file_info target;
    char *backup = NULL;
    int error = sys_lstat(from, &source);
    if (error) {
        file_error(c, "cannot stat", from, error);
        return;
    }
    bool exists = sys_lstat(to, &target) == 0;
    if (exists && how->replace != REPLACE_NEVER && is_onto_itself(from, &source, &target)) {
        cmd_error(c, "%s and %s are the same file", quoted(from), quoted(to));
        return;
    }
    if (exists && clear_place(how, from, &source, to, &target, &backup) != PLACE_READY)
        return;
    error = sys_rename(from, to);
    if (!error || (error == -EXDEV && copy_and_remove(c, from, to))) {
        announce_copy(how, "renamed ", from, to, backup);
        file_set_add(&how->created, &source, "");
        return;
    }
    if (error == -EINVAL)
        cmd_error(c, "cannot move %s to a subdirectory of itself, %s", quoted(from), quoted(to));
    else if (error != -EXDEV)
        cmd_error(c, "cannot move %s to %s: %s", quoted(from), quoted(to), sys_strerror(error));
    if (backup)
        sys_rename(backup, to);
}

static int run(cmd *c)
{
    copier how = {
        .c = c,
        .replace = opt_latest(c, FORCE, NO_CLOBBER, FORCE) - FORCE,
        .verbose = opt_flag(c, DEST_VERBOSE),
        .backups = backups_wanted(c),
        .only_newer = opt_flag(c, UPDATE),
    };
    if (how.backups && how.replace == REPLACE_NEVER)
        cmd_usage(c, "options --backup and --no-clobber are mutually exclusive");
    destination d = destination_parse(c, true);
    for (int i = 0; i < d.source_count; i++) {
        char *from = opt_flag(c, STRIP_SLASHES) ? path_without_last_slashes(c->argv[i]) : c->argv[i];
        move(&how, from, destination_for(&d, from));
    }
    return c->status;
}

const command cmd_mv = {
    "mv", "[OPTION]... SOURCE... DESTINATION", "Move or rename files and folders.", options, COUNT(options), .run = run,
};
