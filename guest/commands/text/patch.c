/* There is no terminal to ask, so every question gets its default answer, as it does from GNU patch in a script. */
#include "commands/text/patch.h"

#include "commands/files/folders.h"

enum {
    STRIP,
    FUZZ,
    LOOSE,
    FORWARD,
    REVERSE,
    INPUT,
    OUTPUT,
    REJECTS,
    REMOVE_EMPTY,
    BACKUP,
    BACKUP_MISMATCH,
    NO_BACKUP_MISMATCH,
    NUMBERING,
    PREFIX,
    NAME_PREFIX,
    SUFFIX,
    BATCH,
    FORCE,
    QUIET,
    DRY_RUN = QUIET + 2,
    DIRECTORY,
    BINARY,
    VERBOSE,
    GET,
    STYLE
};
static const cmd_option options[] = {
    [STRIP] = { 'p', "strip", OPT_COUNT, "take N folders off each name (default: all of them)" },
    [FUZZ] = { 'F', "fuzz", OPT_COUNT, "ignore up to N lines of context at each end (default 2)" },
    [LOOSE] = { 'l', "ignore-whitespace", OPT_FLAG, "let any run of blanks match any other" },
    [FORWARD] = { 'N', "forward", OPT_FLAG, "skip a patch that seems to be applied already" },
    [REVERSE] = { 'R', "reverse", OPT_FLAG, "undo the patch" },
    [INPUT] = { 'i', "input", OPT_TEXT, "read the patch from this file" },
    [OUTPUT] = { 'o', "output", OPT_TEXT, "write the result to this file, or - for standard output" },
    [REJECTS] = { 'r', "reject-file", OPT_TEXT, "write failed hunks to this file, or - to drop them" },
    [REMOVE_EMPTY] = { 'E', "remove-empty-files", OPT_FLAG, "remove files that end up empty" },
    [BACKUP] = { 'b', "backup", OPT_FLAG, "keep each original" },
    [BACKUP_MISMATCH] = { 0, "backup-if-mismatch", OPT_FLAG,
                          "keep it if the patch does not fit exactly (the default)" },
    [NO_BACKUP_MISMATCH] = { 0, "no-backup-if-mismatch", OPT_FLAG, "keep it only with -b" },
    [NUMBERING] = { 'V', "version-control", OPT_TEXT, "name backups: simple, numbered or existing" },
    [PREFIX] = { 'B', "prefix", OPT_TEXT, "put this before a backup's path" },
    [NAME_PREFIX] = { 'Y', "basename-prefix", OPT_TEXT, "put this before a backup's name" },
    [SUFFIX] = { 'z', "suffix", OPT_TEXT, "end a backup's name with this (default .orig)" },
    [BATCH] = { 't', "batch", OPT_FLAG, "undo a patch that seems to be applied already" },
    [FORCE] = { 'f', "force", OPT_FLAG, "never take a patch to be applied already" },
    [QUIET] = { 's', "quiet", OPT_FLAG, "print only what goes wrong" },
    { 0, "silent", OPT_FLAG, NULL },
    [DRY_RUN] = { 0, "dry-run", OPT_FLAG, "change nothing, and print what would happen" },
    [DIRECTORY] = { 'd', "directory", OPT_TEXT, "go to this folder first" },
    [BINARY] = { 0, "binary", OPT_FLAG, "keep the CRs of a patch whose lines end in CRLF" },
    [VERBOSE] = { 0, "verbose", OPT_FLAG, "report every hunk" },
    [GET] = { 'g', "get", OPT_TEXT, "no effect" },
    [STYLE] = { 'u', "unified", OPT_FLAG, "no effect: the patch's style is detected" },
    { 'c', "context", OPT_FLAG, NULL },
    { 'n', "normal", OPT_FLAG, NULL },
};

typedef struct {
    cmd *c;
    patch_input in;
    writer output;           /* for -o */
    str backed_up, rejected; /* paths, each ending in NUL */
    bool failed;
} session;

/* The work on one file. */
typedef struct {
    file_patch patch;
    const char *source, *path;
    file_info info;
    bool exists, reversed, skipping, mismatch;
    span text;
    patch_target target;
    str rejects;
    size_t failures;
} job;

static const char *quoted(const char *path)
{
    str text = { 0 };
    add_shell_word(&text, path);
    return str_text(&text);
}

/* Returns whether the path is new to the list. */
static bool remember(str *list, const char *path)
{
    for (span rest = str_span(list), known; take_line(&rest, 0, &known);)
        if (span_equal(known, span_of(path)))
            return false;
    str_add(list, path, strlen(path) + 1);
    return true;
}

static bool exists(const char *path)
{
    file_info info;
    return path && !sys_lstat(path, &info);
}

static bool leaves_folder(const char *name)
{
    return *name == '/' || span_starts(span_of(name), "../") || strstr(name, "/../");
}

/* Fewer folders are better, and then a shorter name. */
static size_t name_cost(const char *name)
{
    return count_byte(span_of(name), '/') << 16 | strlen(name);
}

static const char *choose_name(cmd *c, const file_patch *patch)
{
    const char *names[] = { patch->sides[0].name, patch->sides[1].name, NULL }, *best = NULL;
    if (!names[0] && !names[1])
        names[2] = patch->index_name;
    for (size_t i = 0; i < COUNT(names); i++) {
        if (names[i] && leaves_folder(names[i]))
            put_format(&c->out, "Ignoring potentially dangerous file name %s\n", quoted(names[i]));
        else if (names[i] && (!best || exists(names[i]) > exists(best) ||
                              (exists(names[i]) == exists(best) && name_cost(names[i]) < name_cost(best))))
            best = names[i];
    }
    bool from_nothing = patch->sides[0].absent || patch->sides[1].absent ||
                        (patch->count && !patch->hunks->length[0] && patch->hunks->start[0] == 1);
    return exists(best) || from_nothing ? best : NULL;
}

static void show_header(session *s, const file_patch *patch)
{
    writer *out = &s->c->out;
    put_text(out, "The text leading up to this was:\n--------------------------\n");
    for (size_t i = patch->first_line; i < patch->hunks_line; i++) {
        put_char(out, '|');
        put_span(out, s->in.lines[i]);
    }
    put_text(out, "--------------------------\n");
}

static void report_no_file(session *s, const file_patch *patch)
{
    cmd *c = s->c;
    if (!opt_flag(c, QUIET))
        put_format(&c->out, "can't find file to patch at input line %zu\n%s\n", patch->hunks_line + 1,
                   opt_flag(c, STRIP) ? "Perhaps you used the wrong -p or --strip option?"
                                      : "Perhaps you should have used the -p or --strip option?");
    if (patch->first_line < patch->hunks_line)
        show_header(s, patch);
    if (opt_flag(c, FORCE) || opt_flag(c, BATCH))
        put_text(&c->out, "No file to patch.  Skipping patch.\n");
    else
        put_format(&c->out, "File to patch: \nSkip this patch? [y] \n%s",
                   opt_flag(c, QUIET) ? "" : "Skipping patch.\n");
}

static void turn_around(job *j)
{
    patch_reverse(&j->patch);
    j->reversed = !j->reversed;
}

/* Ends a message that says why the patch seems to be the wrong way round, and acts on it. */
static void doubt_direction(cmd *c, job *j)
{
    if (opt_flag(c, FORWARD)) {
        put_text(&c->out, "  Skipping patch.\n");
        j->skipping = true;
    } else if (opt_flag(c, FORCE)) {
        put_text(&c->out, "  Applying it anyway.\n");
    } else if (opt_flag(c, BATCH)) {
        put_text(&c->out, j->reversed ? "  Ignoring -R.\n" : "  Assuming -R.\n");
        turn_around(j);
    } else {
        put_format(&c->out, "  %s -R? [n] \nApply anyway? [n] \n%s", j->reversed ? "Ignore" : "Assume",
                   opt_flag(c, QUIET) ? "" : "Skipping patch.\n");
        j->skipping = true;
    }
}

static void check_existence(cmd *c, job *j)
{
    bool creates = j->patch.sides[0].absent && j->text.len, deletes = j->patch.sides[1].absent && !j->exists;
    const patch_hunk *first = j->patch.hunks;
    bool empties = j->exists && !j->text.len && first && j->patch.style != PATCH_NORMAL && !first->length[1] &&
                   first->start[1] == 1;
    if (!creates && !deletes && !empties)
        return;
    put_format(&c->out, "The next patch%s would %s the file %s,\nwhich %s!", j->reversed ? ", when reversed," : "",
               creates   ? "create"
               : deletes ? "delete"
                         : "empty out",
               quoted(j->path),
               creates   ? "already exists"
               : deletes ? "does not exist"
                         : "is already empty");
    doubt_direction(c, j);
}

static int64_t locate(cmd *c, job *j, const patch_hunk *hunk, int64_t *fuzz)
{
    int64_t most = (int64_t)smaller((size_t)patch_context(hunk), opt_count(c, FUZZ, 2));
    for (*fuzz = 0; *fuzz <= most && !j->skipping; ++*fuzz) {
        int64_t line = patch_locate(&j->target, hunk, *fuzz);
        j->mismatch |= !line || j->target.drift;
        if (!line && hunk == j->patch.hunks && !opt_flag(c, FORCE) && j->reversed == opt_flag(c, REVERSE)) {
            patch_reverse(&j->patch);
            line = patch_locate(&j->target, hunk, *fuzz);
            patch_reverse(&j->patch);
            if (line) {
                put_text(&c->out, j->reversed ? "Unreversed patch detected!"
                                              : "Reversed (or previously applied) patch detected!");
                doubt_direction(c, j);
            }
        }
        if (line)
            return j->skipping ? 0 : line;
    }
    return 0;
}

static bool has_return(span line)
{
    return line.len > 1 && line.ptr[line.len - 2] == '\r';
}

static bool endings_differ(const job *j, const patch_hunk *hunk)
{
    const patch_line *line = hunk->lines;
    while (line->mark == '+' && line + 1 < hunk->lines + hunk->count)
        line++;
    return j->target.count &&
           has_return(line->text) !=
               has_return(j->target.lines[smaller(larger((size_t)hunk->start[0], 1), (uint64_t)j->target.count) - 1]);
}

static void try_hunk(cmd *c, job *j, size_t number)
{
    const patch_hunk *hunk = &j->patch.hunks[number - 1];
    int64_t fuzz, line = locate(c, j, hunk, &fuzz), growth = j->target.growth;
    bool quiet = opt_flag(c, QUIET);
    if (!line || (j->patch.sides[0].absent && j->text.len) || !patch_apply(&j->target, hunk, line)) {
        patch_add_reject(&j->rejects, &j->patch, hunk, growth, !j->failures++);
        if (!j->skipping && !quiet)
            put_format(&c->out, "Hunk #%zu FAILED at %lld%s.\n", number,
                       (long long)(line ? line : hunk->start[0]) + growth,
                       endings_differ(j, hunk) ? " (different line endings)" : "");
    } else if (opt_flag(c, VERBOSE) || (!quiet && (fuzz || j->target.drift))) {
        put_format(&c->out, "Hunk #%zu succeeded at %lld", number, (long long)line + growth);
        if (fuzz)
            put_format(&c->out, " with fuzz %lld", (long long)fuzz);
        if (j->target.drift)
            put_format(&c->out, " (offset %lld line%s)", (long long)j->target.drift, j->target.drift == 1 ? "" : "s");
        put_text(&c->out, ".\n");
    }
}

static void write_file(cmd *c, const char *path, span text, int flags, uint32_t mode)
{
    make_parents(c, path, NULL, NULL);
    int fd = sys_open(path, OPEN_WRITE | OPEN_CREATE | flags, mode),
        error = fd < 0 ? fd : sys_write(fd, text.ptr, text.len);
    if (error)
        cmd_fail(c, "**** Can't write file %s : %s", quoted(path), sys_strerror(error));
    sys_close(fd);
}

static void back_up(cmd *c, const job *j)
{
    const char *slash = strrchr(j->path, '/'), *name = slash ? slash + 1 : j->path;
    bool prefixed = opt_flag(c, PREFIX) || opt_flag(c, NAME_PREFIX);
    int numbering = cmd_choose(c, "--version-control", opt_text(c, NUMBERING, "existing"),
                               "existing nil numbered t simple never none off") /
                    2;
    str path = { 0 };
    int number = 0;
    do {
        path.len = 0;
        str_printf(&path, "%s.~%d~", j->path, ++number);
    } while (exists(str_text(&path)));
    if (prefixed || opt_flag(c, SUFFIX) || numbering > 1 || (!numbering && number == 1)) {
        path.len = 0;
        str_printf(&path, "%s%.*s%s%s%s", opt_text(c, PREFIX, ""), (int)(name - j->path), j->path,
                   opt_text(c, NAME_PREFIX, ""), name, opt_text(c, SUFFIX, prefixed ? "" : ".orig"));
    }
    write_file(c, str_text(&path), j->text, OPEN_TRUNCATE, j->exists ? j->info.mode : 0666);
}

static void remove_with_folders(cmd *c, const char *path)
{
    int error = sys_unlink(path);
    if (error && error != -ENOENT)
        cmd_fail(c, "**** Can't remove file %s : %s", quoted(path), sys_strerror(error));
    char *folder = task_strdup(path);
    for (char *slash; (slash = strrchr(folder, '/')) && (*slash = 0, !sys_rmdir(folder));)
        continue;
}

/* The result goes under another name first, so that a full disk cannot cost the original. */
static void replace_file(cmd *c, const job *j)
{
    str fresh = { 0 };
    str_printf(&fresh, "%s.patch%d~", j->path, task_pid(task_self()));
    write_file(c, str_text(&fresh), str_span(&j->target.result), OPEN_EXCLUSIVE, 0666);
    uint32_t mode = j->patch.sides[1].mode;
    if (mode || j->exists)
        sys_chmod(fresh.ptr, mode ? mode & 0777 : j->info.mode);
    int error = sys_rename(fresh.ptr, j->path);
    if (error)
        cmd_fail(c, "**** Can't rename file %s to %s : %s", quoted(fresh.ptr), quoted(j->path), sys_strerror(error));
}

static void save(session *s, const job *j)
{
    cmd *c = s->c;
    span result = str_span(&j->target.result);
    if (j->patch.sides[1].absent && result.len && !opt_flag(c, OUTPUT)) {
        put_format(&c->out, "Not deleting file %s as content differs from patch\n", quoted(j->path));
        s->failed = true;
    }
    if (opt_flag(c, DRY_RUN))
        return;
    if (opt_flag(c, OUTPUT)) {
        put_span(&s->output, result);
        return;
    }
    bool if_mismatch = opt_latest(c, BACKUP_MISMATCH, NO_BACKUP_MISMATCH, 0) != NO_BACKUP_MISMATCH;
    if (remember(&s->backed_up, j->path) && (opt_flag(c, BACKUP) || (j->mismatch && if_mismatch)))
        back_up(c, j);
    if (!result.len && (j->patch.sides[1].absent || opt_flag(c, REMOVE_EMPTY)))
        remove_with_folders(c, j->path);
    else
        replace_file(c, j);
    if (j->patch.renames && !same_text(j->source, j->path))
        remove_with_folders(c, j->source);
}

static void report_failures(session *s, job *j, bool keep)
{
    cmd *c = s->c;
    s->failed = true;
    if (!j->failures)
        return;
    put_format(&c->out, "%zu out of %zu hunk%s %s", j->failures, j->patch.count, j->patch.count == 1 ? "" : "s",
               j->skipping ? "ignored" : "FAILED");
    if (keep && !opt_flag(c, DRY_RUN) && !same_text(opt_text(c, REJECTS, ""), "-")) {
        str beside = { 0 };
        str_printf(&beside, "%s.rej", opt_text(c, OUTPUT, j->path));
        const char *path = opt_text(c, REJECTS, str_text(&beside));
        put_format(&c->out, " -- saving rejects to file %s", quoted(path));
        write_file(c, path, str_span(&j->rejects), remember(&s->rejected, path) ? OPEN_TRUNCATE : OPEN_APPEND, 0666);
    }
    put_char(&c->out, '\n');
}

static void announce(cmd *c, const job *j)
{
    const char *path = opt_text(c, OUTPUT, j->path);
    put_format(&c->out, "%s file %s", opt_flag(c, DRY_RUN) ? "checking" : "patching", quoted(path));
    if (!same_text(path, j->source))
        put_format(&c->out, " (%s from %s)",
                   j->patch.renames  ? "renamed"
                   : j->patch.copies ? "copied"
                                     : "read",
                   j->source);
    put_char(&c->out, '\n');
}

/* Finds and reads the file. False if there is none that can be patched. */
static bool open_target(session *s, job *j)
{
    cmd *c = s->c;
    const patch_side *sides = j->patch.sides;
    j->source = j->path = c->argc ? c->argv[0] : choose_name(c, &j->patch);
    if (!j->path) {
        report_no_file(s, &j->patch);
        return false;
    }
    if ((j->patch.renames || j->patch.copies) && !c->argc && sides[1].name && !leaves_folder(sides[1].name))
        j->path = sides[1].name;
    if (j->patch.copies && exists(sides[0].name) && !leaves_folder(sides[0].name))
        j->source = sides[0].name;
    if (j->patch.binary) {
        put_format(&c->out, "File %s: git binary diffs are not supported.\n", quoted(j->path));
        return false;
    }
    if ((sides[0].mode | sides[1].mode) & 020000)
        cmd_unsupported(c, "cannot patch the symbolic link %s; use ln -sf", quoted(j->path));
    j->exists = !sys_lstat(j->source, &j->info);
    if (j->exists && j->info.type != FILE_REGULAR) {
        put_format(&c->out, "File %s is not a regular file -- refusing to patch\n", quoted(j->source));
        return false;
    }
    j->text.ptr = task_strdup("");
    return !j->exists || load_input(c, j->source, &j->text);
}

static void patch_file(session *s, job *j)
{
    cmd *c = s->c;
    if (opt_flag(c, REVERSE))
        turn_around(j);
    if (s->in.indent && j->patch.count && !opt_flag(c, QUIET))
        put_format(&c->out, "(Patch is indented %zu space%s.)\n", s->in.indent, s->in.indent == 1 ? "" : "s");
    if (j->patch.has_returns && !opt_flag(c, QUIET))
        put_text(&c->out, "(Stripping trailing CRs from patch; use --binary to disable.)\n");
    j->skipping = !open_target(s, j);
    if (!j->skipping)
        check_existence(c, j);
    if (j->skipping) {
        j->failures = j->patch.count;
        report_failures(s, j, false);
        return;
    }
    if (!opt_flag(c, QUIET))
        announce(c, j);
    size_t count;
    j->target = (patch_target){ split_lines(j->text, '\n', &count), .loose_blanks = opt_flag(c, LOOSE) };
    j->target.count = (int64_t)count;
    for (size_t number = 1; number <= j->patch.count; number++)
        try_hunk(c, j, number);
    patch_finish(&j->target);
    if (!j->skipping)
        save(s, j);
    if (j->failures)
        report_failures(s, j, true);
    task_free(j->target.lines);
    task_free((void *)j->text.ptr);
    str_free(&j->target.result);
}

static int patch_run(cmd *c)
{
    cmd_expect_operands(c, 0, 2);
    int error = sys_chdir(opt_text(c, DIRECTORY, "."));
    if (error)
        cmd_fail(c, "**** Can't change to directory %s : %s", opt_text(c, DIRECTORY, "."), sys_strerror(error));
    span text;
    if (!load_input(c, opt_text(c, INPUT, operand_or_stdin(c, 1)), &text))
        return c->status;
    session s = { c,
                  .in = { c, .strip = opt_flag(c, STRIP) ? (int64_t)smaller(INT32_MAX, opt_count(c, STRIP, 0)) : -1,
                          .keep_returns = opt_flag(c, BINARY), .has_target = c->argc },
                  .output.fd = 1 };
    s.in.lines = split_lines(text, '\n', &s.in.count);
    const char *output = opt_text(c, OUTPUT, NULL);
    if (output && same_text(output, "-"))
        c->out.fd = 2;
    else if (output && !opt_flag(c, DRY_RUN))
        s.output = need_output(c, output);
    bool found = false;
    for (job j = { 0 }; patch_parse(&s.in, &j.patch); j = (job){ 0 }, found = true)
        patch_file(&s, &j);
    if (!found && text.len)
        cmd_fail(c, "**** Only garbage was found in the patch input.");
    if (writer_finish(&s.output))
        cmd_fail(c, "**** write error : %s", sys_strerror(s.output.error));
    return c->status ? c->status : s.failed;
}

const command cmd_patch = {
    "patch",   "[OPTION]... [FILE [PATCH]]", "Apply a unified, context or normal diff.", options, COUNT(options),
    patch_run, .trouble_status = 2
};
