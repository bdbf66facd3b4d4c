#include "commands/files/copy.h"
#include "commands/files/names.h"

enum {
    ARCHIVE = DEST_OPTION_COUNT,
    KEEP_LINKS,
    NO_DEREFERENCE,
    START_LINKS,
    DEREFERENCE,
    RECURSIVE,
    RECURSIVE_TOO,
    KEEP_USUAL,
    PRESERVE,
    NO_PRESERVE,
    FORCE,
    REMOVE_FIRST,
    INTERACTIVE,
    NO_CLOBBER,
    UPDATE,
    ATTRIBUTES_ONLY,
    LINK,
    SYMLINK,
    PARENTS,
    STRIP_SLASHES,
    REFLINK,
    SPARSE,
    ONE_FS,
};
static const cmd_option options[] = {
    DESTINATION_OPTIONS,
    [ARCHIVE] = { 'a', "archive", OPT_FLAG, "the same as -dR --preserve=all" },
    [KEEP_LINKS] = { 'd', NULL, OPT_FLAG, "the same as -P --preserve=links" },
    [NO_DEREFERENCE] = { 'P', "no-dereference", OPT_FLAG, "copy symbolic links as links" },
    [START_LINKS] = { 'H', NULL, OPT_FLAG, "follow links that are operands" },
    [DEREFERENCE] = { 'L', "dereference", OPT_FLAG, "follow all links" },
    [RECURSIVE] = { 'r', "recursive", OPT_FLAG, "copy folders and all in them" },
    [RECURSIVE_TOO] = { 'R', NULL, OPT_FLAG, NULL },
    [KEEP_USUAL] = { 'p', NULL, OPT_FLAG, "keep modes and times" },
    [PRESERVE] = { 0, "preserve", OPT_OPTIONAL, "keep these: mode, timestamps, ownership, links, all" },
    [NO_PRESERVE] = { 0, "no-preserve", OPT_TEXT, "do not keep these" },
    [FORCE] = { 'f', "force", OPT_FLAG, "remove a destination that cannot be opened" },
    [REMOVE_FIRST] = { 0, "remove-destination", OPT_FLAG, "remove each destination first" },
    [INTERACTIVE] = { 'i', "interactive", OPT_FLAG, "ask before overwriting" },
    [NO_CLOBBER] = { 'n', "no-clobber", OPT_FLAG, "never overwrite" },
    [UPDATE] = { 'u', "update", OPT_FLAG, "overwrite only what is older" },
    [ATTRIBUTES_ONLY] = { 0, "attributes-only", OPT_FLAG, "copy no content" },
    [LINK] = { 'l', "link", OPT_FLAG, "make hard links in place of copies" },
    [SYMLINK] = { 's', "symbolic-link", OPT_FLAG, "make symbolic links in place of copies" },
    [PARENTS] = { 0, "parents", OPT_FLAG, "keep the whole source path under the folder" },
    [STRIP_SLASHES] = { 0, "strip-trailing-slashes", OPT_FLAG, "drop slashes at the end of each source" },
    [REFLINK] = { 0, "reflink", OPT_OPTIONAL, "auto or never: files here cannot share storage" },
    [SPARSE] = { 0, "sparse", OPT_TEXT, "auto, always or never: holes cost their size here" },
    [ONE_FS] = { 'x', "one-file-system", OPT_FLAG, "stay on one file system; there is only one" },
};

static void set_kept(copier *how, const char *list, bool keep)
{
    enum { MODE, TIMESTAMPS, LINKS, ALL };
    for (const char *word = list; *word;) {
        size_t len = strcspn(word, ",");
        int which = cmd_choose(how->c, keep ? "--preserve" : "--no-preserve", task_memdup(word, len),
                               "mode timestamps links all ownership context xattr");
        if (which == MODE || which == ALL) {
            how->keeps_mode = keep;
            how->drops_mode = !keep;
        }
        if (which == TIMESTAMPS || which == ALL)
            how->keeps_times = keep;
        if (which == LINKS || which == ALL)
            how->keeps_links = keep;
        word += len + (word[len] != 0);
    }
}

static copier read_options(cmd *c)
{
    copier how = {
        .c = c,
        .manner = opt_latest(c, ATTRIBUTES_ONLY, SYMLINK, ATTRIBUTES_ONLY - 1) - ATTRIBUTES_ONLY + 1,
        .replace = opt_latest(c, INTERACTIVE, NO_CLOBBER, INTERACTIVE - 1) - INTERACTIVE + 1,
        .recursive = opt_flag(c, RECURSIVE) || opt_flag(c, ARCHIVE),
        .verbose = opt_flag(c, DEST_VERBOSE),
        .backups = backups_wanted(c),
        .only_newer = opt_flag(c, UPDATE),
        .force = opt_flag(c, FORCE),
        .remove_first = opt_flag(c, REMOVE_FIRST),
    };
    int links = opt_latest(c, ARCHIVE, DEREFERENCE, how.recursive && !opt_flag(c, LINK) ? NO_DEREFERENCE : DEREFERENCE);
    how.follow = links == DEREFERENCE ? FOLLOW_ALL : links == START_LINKS ? FOLLOW_START : FOLLOW_NONE;
    for (int i = 0; i < c->given_count; i++) {
        const cmd_given *given = &c->given[i];
        if (given->index == ARCHIVE || given->index == KEEP_LINKS)
            set_kept(&how, given->index == ARCHIVE ? "all" : "links", true);
        else if (given->index >= KEEP_USUAL && given->index <= NO_PRESERVE)
            set_kept(&how, given->value ? given->value : "mode,timestamps", given->index != NO_PRESERVE);
    }
    if (opt_flag(c, LINK) && opt_flag(c, SYMLINK))
        cmd_usage(c, "cannot make both hard and symbolic links");
    if (how.backups && how.replace == REPLACE_NEVER)
        cmd_usage(c, "options --backup and --no-clobber are mutually exclusive");
    if (opt_flag(c, REFLINK) && cmd_choose(c, "--reflink", opt_text(c, REFLINK, "always"), "always auto never") == 0)
        cmd_unsupported(c, "--reflink=always is not supported; use --reflink=auto");
    cmd_choose(c, "--sparse", opt_text(c, SPARSE, "auto"), "never auto always");
    return how;
}

/* Makes the folders of `from` that `to`, which ends in the same text, lacks. */
static bool copy_parents(copier *how, const char *from, const char *to)
{
    size_t shift = strlen(to) - strlen(from);
    const char *base = path_base(from).ptr;
    for (const char *slash = from + strspn(from, "/"); (slash = strchr(slash, '/')) && slash < base; slash++) {
        char *source = task_memdup(from, (size_t)(slash - from));
        char *target = task_memdup(to, shift + (size_t)(slash - from));
        file_info info;
        int error = sys_stat(source, &info);
        if (error || info.type != FILE_FOLDER)
            return file_error(how->c, "failed to get attributes of", source, error ? error : -ENOTDIR);
        if (is_folder(target))
            continue;
        if ((error = sys_mkdir(target, how->drops_mode ? 0777 : info.mode | 0700)))
            return file_error(how->c, "cannot make directory", target, error);
        if (how->verbose)
            put_format(&how->c->out, "%s -> %s\n", source, target);
    }
    return true;
}

static bool repeats_earlier_source(cmd *c, int index, file_set *sources)
{
    file_info info;
    const char *earlier = sys_lstat(c->argv[index], &info) ? NULL : file_set_add(sources, &info, c->argv[index]);
    if (!earlier || !span_equal(path_base(earlier), path_base(c->argv[index])) || opt_flag(c, PARENTS))
        return false;
    cmd_warn(c, "warning: source %s %s specified more than once", info.type == FILE_FOLDER ? "directory" : "file",
             quoted(c->argv[index]));
    return true;
}

static int run(cmd *c)
{
    copier how = read_options(c);
    destination d = destination_parse(c, true);
    if (opt_flag(c, PARENTS) && !d.is_folder)
        cmd_usage(c, "with --parents, the destination must be a directory");
    file_set sources = { 0 };
    for (int i = 0; i < d.source_count; i++) {
        char *from = opt_flag(c, STRIP_SLASHES) ? path_without_last_slashes(c->argv[i]) : c->argv[i];
        char *to = opt_flag(c, PARENTS) ? path_join(d.path, span_of(from)) : destination_for(&d, from);
        if (!repeats_earlier_source(c, i, &sources) && (!opt_flag(c, PARENTS) || copy_parents(&how, from, to)))
            copy_path(&how, from, to);
    }
    return c->status;
}

const command cmd_cp = {
    "cp", "[OPTION]... SOURCE... DESTINATION", "Copy files and folders.", options, COUNT(options), .run = run,
};
