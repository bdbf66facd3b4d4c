#include "commands/archives/tar.h"

#include "commands/files/attributes.h"
#include "commands/lib/calendar.h"

static const cmd_option options[] = {
    [CREATE] = { 'c', "create", OPT_FLAG, "make an archive" },
    [APPEND] = { 'r', "append", OPT_FLAG, "add files to an archive" },
    [UPDATE] = { 'u', "update", OPT_FLAG, "add those that are newer than in the archive" },
    [LIST] = { 't', "list", OPT_FLAG, "list the members" },
    [EXTRACT] = { 'x', "extract", OPT_FLAG, "extract the members" },
    [GET] = { 0, "get", OPT_FLAG, NULL },
    [COMPARE] = { 'd', "compare", OPT_FLAG, "compare the members with the files" },
    [DELETE] = { 0, "delete", OPT_FLAG, "remove members" },
    [GZIP] = { 'z', "gzip", OPT_FLAG, "compress with gzip; reading notices it by itself" },
    [GUNZIP] = { 0, "gunzip", OPT_FLAG, NULL },
    [AUTO_COMPRESS] = { 'a', "auto-compress", OPT_FLAG, "compress if the archive's name ends in .gz or .tgz" },
    [COMPRESSOR] = { 'I', "use-compress-program", OPT_TEXT, "only gzip" },
    [BZIP2] = { 'j', "bzip2", OPT_FLAG, "not supported" },
    [XZ] = { 'J', "xz", OPT_FLAG, NULL },
    [ZSTD] = { 0, "zstd", OPT_FLAG, NULL },
    [KEEP_OLD] = { 'k', "keep-old-files", OPT_FLAG, "a file that exists is an error" },
    [SKIP_OLD] = { 0, "skip-old-files", OPT_FLAG, "leave files that exist" },
    [KEEP_NEWER] = { 0, "keep-newer-files", OPT_FLAG, "leave files that are newer" },
    [OVERWRITE] = { 0, "overwrite", OPT_FLAG, "write into files that exist" },
    [UNLINK_FIRST] = { 'U', "unlink-first", OPT_FLAG, "replace files that exist; the default" },
    [SAME_MODES] = { 'p', "preserve-permissions", OPT_FLAG, "do not apply the umask" },
    [SAME_MODES_TOO] = { 0, "same-permissions", OPT_FLAG, NULL },
    [MASK_MODES] = { 0, "no-same-permissions", OPT_FLAG, "apply the umask; the default" },
    [WILDCARDS] = { 0, "wildcards", OPT_FLAG, "members are named by patterns" },
    [NO_WILDCARDS] = { 0, "no-wildcards", OPT_FLAG, "exclusions are not patterns" },
    [ANCHORED] = { 0, "anchored", OPT_FLAG, "exclusions match from the start of a name" },
    [NO_ANCHORED] = { 0, "no-anchored", OPT_FLAG, "members match after any slash" },
    [MATCH_SLASH] = { 0, "wildcards-match-slash", OPT_FLAG, "* matches a slash; the default" },
    [NO_MATCH_SLASH] = { 0, "no-wildcards-match-slash", OPT_FLAG, "* stops at a slash" },
    [RECURSION] = { 0, "recursion", OPT_FLAG, "add what is in folders; the default" },
    [NO_RECURSION] = { 0, "no-recursion", OPT_FLAG, "add only the folders" },
    [FORMAT] = { 'H', "format", OPT_TEXT, "gnu, ustar or pax" },
    [POSIX] = { 0, "posix", OPT_FLAG, "as --format=pax" },
    [ARCHIVE] = { 'f', "file", OPT_TEXT, "the archive (default -, standard input or output)" },
    [FOLDER] = { 'C', "directory", OPT_TEXT, "go to this folder for the names that follow" },
    [VERBOSE] = { 'v', "verbose", OPT_FLAG, "list the files; twice for details" },
    [TO_OUTPUT] = { 'O', "to-stdout", OPT_FLAG, "extract to standard output" },
    [TOUCH] = { 'm', "touch", OPT_FLAG, "do not restore times" },
    [STRIP] = { 0, "strip-components", OPT_COUNT, "drop this many folders from the start of each name" },
    [TRANSFORM] = { 0, "transform", OPT_TEXT, "change names, as sed does: s/old/new/" },
    [TRANSFORM_TOO] = { 0, "xform", OPT_TEXT, NULL },
    [SHOW_TRANSFORMED] = { 0, "show-transformed-names", OPT_FLAG, "list the changed names" },
    [ABSOLUTE] = { 'P', "absolute-names", OPT_FLAG, "keep / and .. at the start of names" },
    [EXCLUDE] = { 0, "exclude", OPT_TEXT, "leave out what matches this pattern" },
    [EXCLUDE_FROM] = { 'X', "exclude-from", OPT_TEXT, "the same, with patterns from this file" },
    [EXCLUDE_VCS] = { 0, "exclude-vcs", OPT_FLAG, "leave out .git and the like" },
    [IGNORE_CASE] = { 0, "ignore-case", OPT_FLAG, "ignore case in patterns" },
    [FILES_FROM] = { 'T', "files-from", OPT_TEXT, "take names from this file" },
    [NUL] = { 0, "null", OPT_FLAG, "those names end in NUL" },
    [DEREFERENCE] = { 'h', "dereference", OPT_FLAG, "follow symbolic links" },
    [HARD_DEREFERENCE] = { 0, "hard-dereference", OPT_FLAG, "store hard links as copies" },
    [REMOVE_FILES] = { 0, "remove-files", OPT_FLAG, "remove what was added" },
    [IGNORE_FAILED] = { 0, "ignore-failed-read", OPT_FLAG, "a file that cannot be read is only a warning" },
    [NEWER] = { 0, "newer-mtime", OPT_TEXT, "add only files modified since this date" },
    [OWNER] = { 0, "owner", OPT_TEXT, "store this owner: NAME, NUMBER or NAME:NUMBER" },
    [GROUP] = { 0, "group", OPT_TEXT, "store this group" },
    [NUMERIC_OWNER] = { 0, "numeric-owner", OPT_FLAG, "use only the numbers of owners and groups" },
    [MODE] = { 0, "mode", OPT_TEXT, "change the stored modes, as chmod does" },
    [MTIME] = { 0, "mtime", OPT_TEXT, "store this time" },
    [CLAMP_MTIME] = { 0, "clamp-mtime", OPT_FLAG, "but only in place of a later one" },
    [FULL_TIME] = { 0, "full-time", OPT_FLAG, "list times to the second" },
    [UTC] = { 0, "utc", OPT_FLAG, "list times in UTC" },
    [BLOCKING] = { 'b', "blocking-factor", OPT_COUNT, "pad to this many blocks of 512 bytes (default 20)" },
    [SORT] = { 0, "sort", OPT_TEXT, "files are always added in order of name" },
    [WARNING] = { 0, "warning", OPT_TEXT, "does nothing" },
    [SPARSE_FILES] = { 'S', "sparse", OPT_FLAG, "does nothing: holes are stored as zeros" },
    [NO_OWNER] = { 'o', "no-same-owner", OPT_FLAG, "does nothing: there is one owner" },
    [SAME_OWNER] = { 0, "same-owner", OPT_FLAG, NULL },
    [ONE_FS] = { 0, "one-file-system", OPT_FLAG, "does nothing: there is one" },
    [VERBATIM] = { 0, "verbatim-files-from", OPT_FLAG, "-T reads only names; the default" },
    [LOCAL] = { 0, "force-local", OPT_FLAG, "the archive is a file, even with a colon; the default" },
};

void tar_error(tar *t, const char *path, const char *what, int error)
{
    cmd_error(t->c, "%s: Cannot %s: %s", path, what, sys_strerror(error));
}

static int must_open(tar *t, const char *path, int outcome)
{
    if (outcome >= 0)
        return outcome;
    tar_error(t, path, "open", outcome);
    cmd_fail(t->c, "Error is not recoverable: exiting now");
}

int tar_open(tar *t, int flags)
{
    if (strcmp(t->archive, "-") != 0)
        return must_open(t, t->archive, sys_open(t->archive, flags, 0666));
    if ((flags & OPEN_READ) && (flags & OPEN_WRITE))
        cmd_usage(t->c, "Options '-Aru' are incompatible with '-f -'");
    return flags & OPEN_WRITE ? 1 : 0;
}

void tar_enter(tar *t, const char *folder)
{
    if (strcmp(folder, sys_cwd()) != 0)
        must_open(t, folder, sys_chdir(folder));
}

static void add_owner(const tar *t, str *out, const char *name, int64_t id)
{
    if (*name && !opt_flag(t->c, NUMERIC_OWNER))
        str_add_text(out, name);
    else
        str_printf(out, "%lld", (long long)id);
}

static void add_time(tar *t, str *line, const tar_member *m)
{
    instant at = { time_seconds(time_from_seconds(m->seconds)), m->nanoseconds };
    civil_time time = civil_from_instant(opt_flag(t->c, UTC) ? NULL : face_zone(&t->face), at);
    bool is_full = opt_flag(t->c, FULL_TIME);
    civil_format(line, span_of(!is_full ? " %F %R " : m->nanoseconds ? " %F %T.%N " : " %F %T "), &time);
}

static void add_details(tar *t, str *line, const tar_member *m)
{
    short_text mode = mode_text(FILE_REGULAR, m->mode);
    mode.text[0] = (char)(m->type >= TAR_FILE && m->type <= TAR_PIPE ? "-hlcbdp"[m->type - TAR_FILE] : '?');
    str_printf(line, "%s ", mode.text);
    size_t start = line->len;
    add_owner(t, line, m->user, m->uid);
    str_add_char(line, '/');
    add_owner(t, line, m->group, m->gid);
    str size = { 0 };
    if (m->type == TAR_CHARACTERS || m->type == TAR_BLOCKS)
        str_printf(&size, "%lld,%lld", (long long)m->major, (long long)m->minor);
    else
        str_printf(&size, "%lld", (long long)m->size);
    size_t owner_len = line->len - start;
    if (t->owner_width < owner_len + 1 + size.len)
        t->owner_width = owner_len + 1 + size.len;
    str_printf(line, "%*s", (int)(t->owner_width - owner_len), str_text(&size));
    str_free(&size);
    add_time(t, line, m);
}

void tar_announce(tar *t, const tar_member *m, const char *name)
{
    if (!t->verbosity)
        return;
    str line = { 0 };
    if (t->verbosity > 1)
        add_details(t, &line, m);
    name_add_quoted(&line, name, QUOTE_BACKSLASHES);
    if (t->verbosity > 1 && (m->type == TAR_SYMLINK || m->type == TAR_HARD_LINK)) {
        str_add_text(&line, m->type == TAR_SYMLINK ? " -> " : " link to ");
        name_add_quoted(&line, m->link, QUOTE_BACKSLASHES);
    }
    str_add_char(&line, '\n');
    put_span(t->listing, str_span(&line));
    if (t->listing != &t->c->out)
        writer_flush(t->listing);
    str_free(&line);
}

static const cmd_option *option_with_letter(char letter)
{
    for (size_t i = 0; i < COUNT(options); i++) {
        if (options[i].letter == letter)
            return &options[i];
    }
    return NULL;
}

/* In `tar cfz a.tgz b`, the letters take their values from the words that follow, in order. */
static void parse(cmd *c)
{
    const char *letters = c->argc && *c->argv[0] != '-' ? c->argv[0] : "";
    char **words = task_resize_array(NULL, (size_t)c->argc + strlen(letters) + 1, sizeof *words);
    int count = 0, next = *letters != 0;
    for (; *letters; letters++) {
        const cmd_option *option = option_with_letter(*letters);
        words[count++] = task_memdup((char[]){ '-', *letters }, 2);
        if (option && option->kind != OPT_FLAG && next == c->argc)
            cmd_usage(c, "Old option '%c' requires an argument.", *letters);
        if (option && option->kind != OPT_FLAG)
            words[count++] = c->argv[next++];
    }
    while (next < c->argc)
        words[count++] = c->argv[next++];
    cmd_parse(c, count, words, 0);
}

static void add_operand(tar *t, const char *name)
{
    if (t->operand_count % 64 == 0)
        t->operands = task_resize_array(t->operands, t->operand_count + 64, sizeof *t->operands);
    t->operands[t->operand_count++] = (tar_operand){ name, t->last_folder };
}

static void exclude_version_control(tar *t)
{
    static const char *const names[] = { "CVS",         ".cvsignore", "RCS",        "SCCS",
                                         ".svn",        ".git",       ".gitignore", ".gitattributes",
                                         ".gitmodules", ".bzr",       ".bzrignore", ".bzrtags",
                                         ".hg",         ".hgignore",  ".hgtags",    "_darcs" };
    for (size_t i = 0; i < COUNT(names); i++)
        pattern_list_add(&t->excluded, names[i]);
}

static void apply_option(tar *t, const cmd_given *given)
{
    cmd *c = t->c;
    if (given->index <= DELETE && t->action >= 0 && t->action != given->index)
        cmd_usage(c, "You may not specify more than one '-Acdtrux', '--delete' or  '--test-label' option");
    if (given->index <= DELETE)
        t->action = given->index;
    t->verbosity += given->index == VERBOSE || given->index == LIST;
    if (given->index == BZIP2 || (given->index == COMPRESSOR && strcmp(given->value, "gzip") != 0))
        cmd_unsupported(c, "bzip2, xz, zstd and other compressors are not supported; use gzip (-z)");
    if (given->index == FOLDER)
        t->last_folder = path_join(*given->value == '/' ? "" : t->last_folder, span_of(given->value));
    else if (given->index == TRANSFORM)
        tar_add_transforms(t, given->value);
    else if (given->index == EXCLUDE)
        pattern_list_add(&t->excluded, given->value);
    else if (given->index == EXCLUDE_FROM)
        pattern_list_read(c, &t->excluded, given->value);
    else if (given->index == EXCLUDE_VCS)
        exclude_version_control(t);
    if (given->index != FILES_FROM)
        return;
    for (char **name = read_names(c, given->value, opt_flag(c, NUL) ? '\0' : '\n'); *name; name++) {
        if (**name)
            add_operand(t, *name);
    }
}

static int run(cmd *c)
{
    parse(c);
    tar t = { c, -1, .archive = opt_text(c, ARCHIVE, "-"), .last_folder = task_strdup(sys_cwd()), .owner_width = 19 };
    for (int operand = 0, option = 0; operand < c->argc || option < c->given_count;) {
        if (option < c->given_count && c->given[option].operands_before <= operand)
            apply_option(&t, &c->given[option++]);
        else
            add_operand(&t, c->argv[operand++]);
    }
    if (t.action < 0)
        cmd_usage(c, "You must specify one of the '-Acdtrux', '--delete' or '--test-label' options");
    if (t.action == CREATE && !t.operand_count && !opt_flag(c, FILES_FROM))
        cmd_usage(c, "Cowardly refusing to create an empty archive");
    bool writes = t.action <= UPDATE;
    bool output_is_taken = writes ? strcmp(t.archive, "-") == 0 : t.action == EXTRACT && opt_flag(c, TO_OUTPUT);
    t.listing = output_is_taken ? &(writer){ .fd = 2 } : &c->out;
    t.verbosity += opt_flag(c, UTC) ? 2 : 0;
    (writes ? tar_create : tar_read)(&t);
    if (c->status > 1)
        cmd_warn(c, "Exiting with failure status due to previous errors");
    return c->status;
}

const command cmd_tar = {
    "tar",
    "-c|-t|-x [-z] [-f ARCHIVE] [OPTION]... [FILE]...",
    "Make, list and extract archives.",
    options,
    COUNT(options),
    run,
    .flags = CMD_RAW_ARGS,
    .trouble_status = 2,
};
