#include "commands/files/names.h"
#include "kernel/host.h"

enum { DIRECTORY, DRY_RUN, QUIET, SUFFIX, PARENT, TMPDIR, IN_TMPDIR };
static const cmd_option options[] = {
    [DIRECTORY] = { 'd', "directory", OPT_FLAG, "make a folder" },
    [DRY_RUN] = { 'u', "dry-run", OPT_FLAG, "only print a name" },
    [QUIET] = { 'q', "quiet", OPT_FLAG, "do not report a failure to create" },
    [SUFFIX] = { 0, "suffix", OPT_TEXT, "add this to the template" },
    [PARENT] = { 'p', NULL, OPT_TEXT, "the template is relative to this folder" },
    [TMPDIR] = { 0, "tmpdir", OPT_OPTIONAL, "the same; by default $TMPDIR or /tmp" },
    [IN_TMPDIR] = { 't', NULL, OPT_FLAG, "the template is a name in $TMPDIR, the folder of -p, or /tmp" },
};

/* NULL if the template stands by itself. */
static const char *choose_folder(cmd *c, const char *template)
{
    int option = opt_latest(c, PARENT, TMPDIR, -1);
    const char *given = option < 0 ? "" : opt_text(c, option, "");
    const char *variable = env_get("TMPDIR") ? env_get("TMPDIR") : "";
    if (opt_flag(c, IN_TMPDIR)) {
        if (strchr(template, '/'))
            cmd_fail(c, "invalid template, ‘%s’, contains directory separator", template);
        return *variable ? variable : *given ? given : "/tmp";
    }
    if (option < 0 && c->argc)
        return NULL;
    if (template[0] == '/')
        cmd_fail(c, "invalid template, ‘%s’; with --tmpdir, it may not be absolute", template);
    return *given ? given : *variable ? variable : "/tmp";
}

static int create(cmd *c, const char *path)
{
    if (opt_flag(c, DRY_RUN)) {
        file_info info;
        int error = sys_lstat(path, &info);
        return error == -ENOENT ? 0 : error ? error : -EEXIST;
    }
    if (opt_flag(c, DIRECTORY))
        return sys_mkdir(path, 0700);
    int fd = sys_open(path, OPEN_WRITE | OPEN_CREATE | OPEN_EXCLUSIVE, 0600);
    return fd < 0 ? fd : sys_close(fd);
}

static int create_unique(cmd *c, char *path, char *random_part, size_t len)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    enum { MOST_TRIES = 10000 };
    int error = -EEXIST;
    for (int tries = 0; error == -EEXIST && tries < MOST_TRIES; tries++) {
        for (size_t i = 0; i < len; i++)
            random_part[i] = letters[host_random() % (sizeof letters - 1)];
        error = create(c, path);
    }
    return error;
}

static int run(cmd *c)
{
    if (c->argc > 1)
        cmd_usage(c, "too many templates");
    const char *template = c->argc ? c->argv[0] : "tmp.XXXXXXXXXX";
    const char *last = strrchr(template, 'X');
    size_t end = last ? (size_t)(last - template) + 1 : strlen(template);
    if (opt_flag(c, SUFFIX) && (!last || template[end]))
        cmd_fail(c, "with --suffix, template ‘%s’ must end in X", template);
    const char *suffix = opt_text(c, SUFFIX, template + end);
    if (strchr(suffix, '/'))
        cmd_fail(c, "invalid suffix ‘%s’, contains directory separator", suffix);
    size_t count = 0;
    while (count < end && template[end - 1 - count] == 'X')
        count++;
    if (count < 3)
        cmd_fail(c, "too few X's in template ‘%s’", template);
    str name = { 0 };
    str_printf(&name, "%.*s%s", (int)end, template, suffix);
    const char *folder = choose_folder(c, template);
    const char *pattern = folder ? path_join(folder, str_span(&name)) : str_text(&name);
    char *path = task_strdup(pattern);
    int error = create_unique(c, path, path + strlen(path) - strlen(suffix) - count, count);
    if (!error)
        put_format(&c->out, "%s\n", path);
    else if (!opt_flag(c, QUIET))
        cmd_error(c, "failed to create %s via template ‘%s’: %s", opt_flag(c, DIRECTORY) ? "directory" : "file",
                  pattern, sys_strerror(error));
    return error != 0;
}

const command cmd_mktemp = {
    "mktemp", "[OPTION]... [TEMPLATE]", "Make a temporary file or folder, and print its name.",
    options,  COUNT(options),           .run = run,
};
