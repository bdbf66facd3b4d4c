#include "commands/files/destination.h"

#include "commands/files/names.h"

#include <stdlib.h>

static int check_folder(const char *path, bool follow)
{
    file_info info;
    int error = follow ? sys_stat(path, &info) : sys_lstat(path, &info);
    return error ? error : info.type == FILE_FOLDER ? 0 : -ENOTDIR;
}

destination destination_parse(cmd *c, bool follow)
{
    const char *folder = opt_text(c, DEST_FOLDER, NULL);
    int error = folder ? check_folder(folder, true) : 0;
    if (!c->argc)
        cmd_usage(c, "missing file operand");
    if (folder && opt_flag(c, DEST_NO_FOLDER))
        cmd_fail(c, "cannot combine --target-directory (-t) and --no-target-directory (-T)");
    if (error)
        cmd_fail(c, "target directory %s: %s", quoted(folder), sys_strerror(error));
    if (folder)
        return (destination){ c->argc, folder, true };
    if (c->argc == 1)
        cmd_usage(c, "missing destination file operand after %s", quoted(c->argv[0]));
    const char *last = c->argv[c->argc - 1];
    if (opt_flag(c, DEST_NO_FOLDER) && c->argc > 2)
        cmd_usage(c, "extra operand %s", quoted(c->argv[2]));
    error = check_folder(last, follow);
    if (error && c->argc > 2)
        cmd_fail(c, "target %s: %s", quoted(last), sys_strerror(error));
    return (destination){ c->argc - 1, last, !error && !opt_flag(c, DEST_NO_FOLDER) };
}

char *destination_for(const destination *d, const char *source)
{
    span base = path_base(source);
    if (span_equal(base, span_of("..")))
        base.len = 1;
    return d->is_folder ? path_join(d->path, base) : task_strdup(d->path);
}

typedef enum { BACKUP_NONE, BACKUP_SIMPLE, BACKUP_EXISTING, BACKUP_NUMBERED } backup_kind;

static backup_kind kind_of_backup(cmd *c)
{
    if (opt_latest(c, DEST_BACKUP, DEST_SUFFIX, -1) < 0)
        return BACKUP_NONE;
    const char *control = opt_text(c, DEST_BACKUP_AS, env_get("VERSION_CONTROL"));
    if (!control || !*control)
        return BACKUP_EXISTING;
    return cmd_choose(c, "backup type", control, "none off simple never existing nil numbered t") / 2;
}

bool backups_wanted(cmd *c)
{
    return kind_of_backup(c) != BACKUP_NONE;
}

/* The highest N among the files "path.~N~", or 0. */
static unsigned long long last_backup_number(const char *path)
{
    span base = path_base(path);
    span folder = path_folder(path);
    folder_entry *entries;
    ssize_t count = sys_list(task_memdup(folder.ptr, folder.len), &entries);
    unsigned long long highest = 0;
    for (ssize_t i = 0; i < count; i++) {
        const char *name = entries[i].name;
        if (strncmp(name, base.ptr, base.len) != 0 || strncmp(name + base.len, ".~", 2) != 0)
            continue;
        const char *digits = name + base.len + 2;
        unsigned long long number = strtoull(digits, NULL, 10);
        if (strcmp(digits + strspn(digits, "0123456789"), "~") == 0 && number > highest)
            highest = number;
    }
    if (count >= 0)
        task_free(entries);
    return highest;
}

bool backup_make(cmd *c, const char *path, char **backup)
{
    backup_kind kind = kind_of_backup(c);
    unsigned long long last = kind == BACKUP_SIMPLE ? 0 : last_backup_number(path);
    const char *suffix = opt_text(c, DEST_SUFFIX, env_get("SIMPLE_BACKUP_SUFFIX"));
    str name = { 0 };
    str_add_text(&name, path_without_last_slashes(path));
    if (last || kind == BACKUP_NUMBERED)
        str_printf(&name, ".~%llu~", last + 1);
    else
        str_add_text(&name, suffix && *suffix && !strchr(suffix, '/') ? suffix : "~");
    *backup = str_text(&name);
    int error = sys_rename(path, *backup);
    return !error || file_error(c, "cannot backup", path, error);
}
