#include "commands/files/attributes.h"
#include "commands/files/names.h"
#include "commands/files/walk.h"

enum { CHANGES, VERBOSE, SILENT, QUIET, RECURSIVE, REFERENCE };
static const cmd_option options[] = {
    [CHANGES] = { 'c', "changes", OPT_FLAG, "report each change" },
    [VERBOSE] = { 'v', "verbose", OPT_FLAG, "report every file" },
    [SILENT] = { 'f', "silent", OPT_FLAG, "leave out most error messages" },
    [QUIET] = { 0, "quiet", OPT_FLAG, NULL },
    [RECURSIVE] = { 'R', "recursive", OPT_FLAG, "change all that is in folders too" },
    [REFERENCE] = { 0, "reference", OPT_TEXT, "use the mode of this file" },
};

typedef struct {
    str change;
    bool looked_like_option; /* as "-w" does, whose writer may not have the umask in mind */
} request;

/* Parses the options, apart from words such as "-x", which are gathered as the mode. */
static request parse_words(cmd *c)
{
    request r = { 0 };
    int kept = 0;
    bool options_ended = false;
    for (int i = 0; i < c->argc; i++) {
        char *word = c->argv[i];
        options_ended |= strcmp(word, "--") == 0;
        if (!options_ended && word[0] == '-' && word[1] && strchr("rwxXstugoa,+=01234567", word[1]))
            str_printf(&r.change, "%s%s", r.change.len ? "," : "", word);
        else
            c->argv[kept++] = word;
    }
    r.looked_like_option = r.change.len;
    cmd_parse(c, kept, c->argv, 0);
    return r;
}

static void complain(cmd *c, const char *what, const char *path, int error)
{
    c->status = 1;
    if (!opt_flag(c, SILENT))
        file_error(c, what, path, error);
}

static void report(cmd *c, const walk *w, uint32_t mode)
{
    int telling = opt_latest(c, CHANGES, VERBOSE, -1);
    short_text before = mode_text(w->info.type, w->info.mode);
    short_text after = mode_text(w->info.type, mode);
    if (mode != w->info.mode && telling >= 0)
        put_format(&c->out, "mode of %s changed from %04o (%s) to %04o (%s)\n", quoted(w->path), w->info.mode,
                   before.text + 1, mode, after.text + 1);
    else if (telling == VERBOSE)
        put_format(&c->out, "mode of %s retained as %04o (%s)\n", quoted(w->path), mode, after.text + 1);
}

static void change_one(cmd *c, const walk *w, request *r)
{
    uint32_t mode = w->info.mode;
    uint32_t unmasked = mode;
    mode_apply(str_text(&r->change), w->info.type == FILE_FOLDER, sys_umask(-1), &mode);
    mode_apply(str_text(&r->change), w->info.type == FILE_FOLDER, 0, &unmasked);
    int error = sys_chmod(w->path, mode);
    if (error) {
        complain(c, "changing permissions of", w->path, error);
        return;
    }
    report(c, w, mode);
    if (r->looked_like_option && (mode & ~unmasked)) {
        short_text got = mode_text(w->info.type, mode);
        short_text meant = mode_text(w->info.type, unmasked);
        cmd_error(c, "%s: new permissions are %s, not %s", quoted_if_needed(w->path), got.text + 1, meant.text + 1);
    }
}

static void change_tree(cmd *c, const char *path, request *r)
{
    for (walk w = walk_start(path, FOLLOW_START); walk_next(&w);) {
        if (w.event == WALK_NO_INFO || w.event == WALK_UNREADABLE) {
            complain(c, w.event == WALK_NO_INFO ? "cannot access" : "cannot read directory", w.path, w.error);
        } else if (w.info.type == FILE_SYMLINK && !w.depth) {
            c->status = 1;
            if (!opt_flag(c, SILENT))
                cmd_error(c, "cannot operate on dangling symlink %s", quoted(w.path));
        } else if (w.info.type == FILE_SYMLINK) {
            if (opt_latest(c, CHANGES, VERBOSE, -1) == VERBOSE)
                put_format(&c->out, "neither symbolic link %s nor referent has been changed\n", quoted(w.path));
        } else if (w.event != WALK_LEAVE) {
            change_one(c, &w, r);
        }
        if (!opt_flag(c, RECURSIVE))
            walk_skip(&w);
    }
}

static int run(cmd *c)
{
    request r = parse_words(c);
    const char *reference = opt_text(c, REFERENCE, NULL);
    int first = !reference && !r.looked_like_option;
    if (reference && r.looked_like_option)
        cmd_usage(c, "cannot combine mode and --reference options");
    cmd_expect_operands(c, first + 1, c->argc);
    file_info model = { 0 };
    int error = reference ? sys_stat(reference, &model) : 0;
    if (error)
        return !file_error(c, "failed to get attributes of", reference, error);
    if (reference)
        str_printf(&r.change, "=%o", model.mode);
    else if (first)
        str_add_text(&r.change, c->argv[0]);
    if (!mode_apply(str_text(&r.change), false, 0, &model.mode))
        cmd_usage(c, "invalid mode: ‘%s’", r.change.ptr);
    for (int i = first; i < c->argc; i++)
        change_tree(c, c->argv[i], &r);
    return c->status;
}

const command cmd_chmod = {
    "chmod", "[OPTION]... MODE FILE...", "Change the modes of files.", options, COUNT(options),
    run,     .flags = CMD_RAW_ARGS,
};
