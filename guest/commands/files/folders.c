#include "commands/files/folders.h"

#include "commands/files/attributes.h"
#include "commands/files/names.h"
#include "commands/files/walk.h"

int make_parents(cmd *c, const char *path, const char *prefix, char **failed)
{
    char *folder = task_strdup(path);
    const char *end = folder + (path_base(path).ptr - path);
    uint32_t umask = sys_umask(-1);
    sys_umask((int)(umask & ~0300U));
    int error = 0;
    for (char *slash = folder + strspn(folder, "/"); !error && (slash = strchr(slash, '/')) && slash < end;) {
        *slash = 0;
        error = sys_mkdir(folder, 0777);
        file_info info;
        if (!error && prefix)
            put_format(&c->out, "%s %s\n", prefix, quoted(folder));
        else if (error && sys_stat(folder, &info) == 0)
            error = info.type == FILE_FOLDER ? 0 : -ENOTDIR;
        if (error && failed)
            *failed = task_strdup(folder);
        *slash = '/';
        slash += strspn(slash, "/");
    }
    sys_umask((int)umask);
    task_free(folder);
    return error;
}

typedef enum { REMOVED, DECLINED, FAILED } outcome;

static outcome remove_one(cmd *c, const walk *w, removal how)
{
    bool folder = w->info.type == FILE_FOLDER;
    if (how.ask && !user_agrees(c, "remove %s %s", file_kind_words(&w->info), quoted(w->path)))
        return DECLINED;
    int error = folder ? sys_rmdir(w->path) : sys_unlink(w->path);
    if (how.ignore_missing && (error == -ENOENT || error == -ENOTDIR))
        return REMOVED;
    if (error)
        file_error(c, "cannot remove", w->path, w->event == WALK_UNREADABLE ? w->error : error);
    else if (how.verbose)
        put_format(&c->out, "removed %s%s\n", folder ? "directory " : "", quoted(w->path));
    return error ? FAILED : REMOVED;
}

static outcome start_folder(cmd *c, walk *w, removal how)
{
    if (how.recursive && (!how.ask || is_empty_folder(w->path)))
        return REMOVED;
    if (how.recursive && user_agrees(c, "descend into directory %s", quoted(w->path)))
        return REMOVED;
    walk_skip(w);
    if (how.recursive)
        return DECLINED;
    if (how.empty_folders)
        return remove_one(c, w, how);
    file_error(c, "cannot remove", w->path, -EISDIR);
    return FAILED;
}

bool remove_path(cmd *c, const char *path, removal how)
{
    bool ok = true;
    size_t kept = 0; /* the folders being visited that are less deep than this hold something that stays */
    for (walk w = walk_start(path, FOLLOW_NONE); walk_next(&w);) {
        outcome result = REMOVED;
        if (w.event == WALK_NO_INFO) {
            if (!how.ignore_missing || (w.error != -ENOENT && w.error != -ENOTDIR)) {
                file_error(c, "cannot remove", w.path, w.error);
                result = FAILED;
            }
        } else if (w.event == WALK_ENTER) {
            result = start_folder(c, &w, how);
        } else {
            result = w.event == WALK_LEAVE && w.depth < kept ? DECLINED : remove_one(c, &w, how);
        }
        if (result != REMOVED)
            kept = w.depth;
        ok &= result != FAILED;
    }
    return ok;
}
