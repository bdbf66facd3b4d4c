#include "commands/files/copy.h"

#include "commands/files/attributes.h"
#include "commands/files/names.h"

typedef struct {
    const char *from, *to;
    file_info source;
    bool is_operand;
    bool exists; /* whether something is still at `to` */
} copy_job;

static bool pair_error(cmd *c, const char *what, const copy_job *job, int error)
{
    cmd_error(c, "%s %s to %s: %s", what, quoted(job->to), quoted(job->from), sys_strerror(error));
    return false;
}

void announce_copy(const copier *how, const char *prefix, const char *from, const char *to, const char *backup)
{
    if (!how->verbose)
        return;
    put_format(&how->c->out, "%s%s -> %s", prefix, quoted(from), quoted(to));
    if (backup)
        put_format(&how->c->out, " (backup: %s)", quoted(backup));
    put_char(&how->c->out, '\n');
}

place_outcome clear_place(copier *how, const char *from, const file_info *source, const char *to,
                          const file_info *target, char **backup)
{
    cmd *c = how->c;
    bool from_folder = source->type == FILE_FOLDER;
    bool to_folder = target->type == FILE_FOLDER;
    if (how->replace == REPLACE_NEVER ||
        (how->only_newer && !from_folder && source->modified_ns <= target->modified_ns))
        return PLACE_SKIPPED;
    if (how->replace == REPLACE_IF_AGREED && !user_agrees(c, "overwrite %s", quoted(to)))
        return PLACE_SKIPPED;
    if (how->backups)
        return backup_make(c, to, backup) ? PLACE_READY : PLACE_REFUSED;
    if (from_folder && !to_folder)
        cmd_error(c, "cannot overwrite non-directory %s with directory %s", quoted(to), quoted(from));
    else if (to_folder && !from_folder)
        cmd_error(c, "cannot overwrite directory %s with non-directory", quoted(to));
    else if (!to_folder && file_set_find(&how->created, target))
        cmd_error(c, "will not overwrite just-created %s with %s", quoted(to), quoted(from));
    else
        return PLACE_READY;
    return PLACE_REFUSED;
}

/* Returns 0, or a negative errno value with *writing set if the fault was in `out`. */
static int copy_bytes(int in, int out, bool *writing)
{
    enum { CHUNK = 64 << 10 };
    char *buffer = task_alloc(CHUNK);
    ssize_t count;
    int error = 0;
    while (!error && (count = sys_read(in, buffer, CHUNK)) > 0) {
        error = sys_write(out, buffer, (size_t)count);
        task_poll();
    }
    task_free(buffer);
    *writing = error != 0;
    return error ? error : (int)count;
}

static bool remove_target(copier *how, copy_job *job)
{
    int error = job->exists ? sys_unlink(job->to) : 0;
    job->exists = false;
    return !error || file_error(how->c, "cannot remove", job->to, error);
}

static int open_target(copier *how, copy_job *job)
{
    int flags = OPEN_WRITE | (how->manner == COPY_CONTENT ? OPEN_TRUNCATE : 0);
    int fd = job->exists ? sys_open(job->to, flags, 0) : -ENOENT;
    if (job->exists && fd == -ENOENT) {
        cmd_error(how->c, "not writing through dangling symlink %s", quoted(job->to));
        return fd;
    }
    if (job->exists && fd < 0 && how->force) {
        if (!remove_target(how, job))
            return fd;
        if (how->verbose)
            put_format(&how->c->out, "removed %s\n", quoted(job->to));
    }
    if (!job->exists)
        fd = sys_open(job->to, flags | OPEN_CREATE, how->drops_mode ? 0666 : job->source.mode & 0777);
    if (fd < 0)
        file_error(how->c, "cannot create regular file", job->to, fd == -EISDIR && !job->exists ? -ENOTDIR : fd);
    return fd;
}

static bool copy_regular(copier *how, copy_job *job)
{
    int in = sys_open(job->from, OPEN_READ, 0);
    if (in < 0) {
        cmd_error(how->c, "cannot open %s for reading: %s", quoted(job->from), sys_strerror(in));
        return false;
    }
    int out = open_target(how, job);
    bool writing = false;
    writer_flush(&how->c->out);
    int error = out >= 0 && how->manner == COPY_CONTENT ? copy_bytes(in, out, &writing) : 0;
    if (error)
        file_error(how->c, writing ? "error writing" : "error reading", writing ? job->to : job->from, error);
    sys_close(in);
    sys_close(out);
    return out >= 0 && !error;
}

static bool copy_symlink(copier *how, copy_job *job)
{
    char *target;
    int error = sys_readlink(job->from, &target);
    if (error)
        return file_error(how->c, "cannot read symbolic link", job->from, error);
    bool ok = remove_target(how, job);
    if (ok && (error = sys_symlink(target, job->to)))
        ok = file_error(how->c, "cannot create symbolic link", job->to, error);
    task_free(target);
    return ok;
}

static bool link_instead(copier *how, copy_job *job)
{
    if ((how->force || how->replace == REPLACE_IF_AGREED) && !remove_target(how, job))
        return false;
    if (how->manner == COPY_AS_HARD_LINK) {
        char *real = NULL;
        int error = job->source.type == FILE_SYMLINK ? 0 : sys_realpath(job->from, &real);
        error = error ? error : sys_link(real ? real : job->from, job->to);
        task_free(real);
        return !error || pair_error(how->c, "cannot create hard link", job, error);
    }
    span folder = path_folder(job->to);
    char *real;
    if (job->from[0] != '/' && !sys_realpath(task_memdup(folder.ptr, folder.len), &real) &&
        strcmp(real, sys_cwd()) != 0) {
        cmd_error(how->c, "%s: can make relative symbolic links only in current directory", quoted_if_needed(job->to));
        return false;
    }
    int error = sys_symlink(job->from, job->to);
    return !error || pair_error(how->c, "cannot create symbolic link", job, error);
}

static bool keep_attributes(copier *how, const char *to, const file_info *source)
{
    bool is_link = source->type == FILE_SYMLINK;
    int error = how->keeps_times ? sys_set_times(to, source->accessed_ns, source->modified_ns, !is_link) : 0;
    if (error)
        return file_error(how->c, "preserving times for", to, error);
    error = how->keeps_mode && !is_link ? sys_chmod(to, source->mode) : 0;
    return !error || file_error(how->c, "preserving permissions for", to, error);
}

static bool create_copy(copier *how, copy_job *job)
{
    if (how->manner == COPY_AS_HARD_LINK || how->manner == COPY_AS_SYMLINK)
        return link_instead(how, job);
    bool may_be_linked = how->keeps_links && (job->source.links > 1 || how->follow != FOLLOW_NONE);
    const char *earlier = may_be_linked ? file_set_add(&how->copied, &job->source, job->to) : NULL;
    if (earlier) {
        int error = remove_target(how, job) ? sys_link(earlier, job->to) : -EEXIST;
        return !error || pair_error(how->c, "cannot create hard link", job, error);
    }
    bool ok;
    if (job->source.type == FILE_SYMLINK) {
        ok = copy_symlink(how, job);
    } else if (job->source.type == FILE_REGULAR || !how->recursive) {
        ok = copy_regular(how, job);
    } else {
        int error = job->source.type != FILE_PIPE ? -EPERM
                    : remove_target(how, job)     ? sys_mkfifo(job->to, job->source.mode)
                                                  : -EEXIST;
        ok = !error || file_error(how->c, "cannot create special file", job->to, error);
    }
    return ok && keep_attributes(how, job->to, &job->source);
}

/* Whether writing `to` would destroy the source. */
static bool is_onto_itself(const copier *how, const copy_job *job, const file_info *target)
{
    file_info from;
    file_info to;
    bool replaces_name = how->backups || how->remove_first;
    if (same_file(&job->source, target))
        return !replaces_name || target->links == 1;
    if (target->type == FILE_SYMLINK && (replaces_name || job->source.type == FILE_SYMLINK))
        return false;
    return !how->backups && !sys_stat(job->from, &from) && !sys_stat(job->to, &to) && same_file(&from, &to);
}

static bool copy_file(copier *how, copy_job *job)
{
    file_info target;
    char *backup = NULL;
    int error = sys_lstat(job->to, &target);
    if (error && error != -ENOENT)
        return file_error(how->c, "cannot stat", job->to, error);
    if (!error && how->replace != REPLACE_NEVER && is_onto_itself(how, job, &target)) {
        if (how->manner != COPY_AS_HARD_LINK)
            cmd_error(how->c, "%s and %s are the same file", quoted(job->from), quoted(job->to));
        return how->manner == COPY_AS_HARD_LINK;
    }
    if (!error) {
        if (job->source.type != FILE_SYMLINK && !how->remove_first && !how->backups)
            sys_stat(job->to, &target);
        if (target.type == FILE_FOLDER && how->backups) {
            cmd_error(how->c, "cannot overwrite directory %s with non-directory", quoted(job->to));
            return false;
        }
        place_outcome outcome = clear_place(how, job->from, &job->source, job->to, &target, &backup);
        if (outcome != PLACE_READY)
            return outcome == PLACE_SKIPPED;
        job->exists = !backup;
    }
    if (job->exists && how->remove_first) {
        if (!remove_target(how, job))
            return false;
        if (how->verbose)
            put_format(&how->c->out, "removed %s\n", quoted(job->to));
    }
    announce_copy(how, "", job->from, job->to, backup);
    bool ok = create_copy(how, job);
    if (ok && job->is_operand && sys_lstat(job->to, &target) == 0 && target.type == FILE_REGULAR)
        file_set_add(&how->created, &target, "");
    return ok;
}

typedef struct {
    file_info top;   /* the destination of the whole tree */
    file_set opened; /* source folders whose copy was made here, with every right for the owner until it is full */
} tree_copy;

static bool start_folder(copier *how, const copy_job *job, tree_copy *tree)
{
    cmd *c = how->c;
    file_info target;
    int error = sys_lstat(job->to, &target);
    if (!error && target.type != FILE_FOLDER) {
        cmd_error(c, "cannot overwrite non-directory %s with directory %s", quoted(job->to), quoted(job->from));
        return false;
    }
    if (!error && how->replace != REPLACE_NEVER && same_file(&job->source, &target)) {
        cmd_error(c, "%s and %s are the same file", quoted(job->from), quoted(job->to));
        return false;
    }
    if (error) {
        if ((error = sys_mkdir(job->to, OWNER_ALL)) || (error = sys_chmod(job->to, OWNER_ALL)))
            return file_error(c, "cannot create directory", job->to, error);
        file_set_add(&tree->opened, &job->source, "");
        announce_copy(how, "", job->from, job->to, NULL);
    }
    if (job->is_operand)
        sys_stat(job->to, &tree->top);
    return true;
}

static bool finish_folder(copier *how, const copy_job *job, const tree_copy *tree)
{
    uint32_t mode = (how->drops_mode ? 0777 : job->source.mode & 01777) & ~sys_umask(-1);
    if (file_set_find(&tree->opened, &job->source))
        sys_chmod(job->to, mode);
    return keep_attributes(how, job->to, &job->source);
}

static bool copy_step(copier *how, walk *w, copy_job *job, tree_copy *tree)
{
    switch (w->event) {
    case WALK_FILE:
        if (w->info.type == FILE_SYMLINK && (how->follow == FOLLOW_ALL || (how->follow == FOLLOW_START && !w->depth)))
            return file_error(how->c, "cannot stat", w->path, -ENOENT);
        return copy_file(how, job);
    case WALK_ENTER:
        if (!how->recursive)
            cmd_error(how->c, "-r not specified; omitting directory %s", quoted(w->path));
        else if (start_folder(how, job, tree))
            return true;
        walk_skip(w);
        return false;
    case WALK_LEAVE:
        return finish_folder(how, job, tree);
    case WALK_UNREADABLE:
        finish_folder(how, job, tree);
        return file_error(how->c, "cannot access", w->path, w->error);
    case WALK_LOOP:
        cmd_error(how->c, "cannot copy cyclic symbolic link %s", quoted(w->path));
        return false;
    default:
        return file_error(how->c, "cannot stat", w->path, w->error);
    }
}

bool copy_path(copier *how, const char *from, const char *to)
{
    bool ok = true;
    tree_copy tree = { 0 };
    for (walk w = walk_start(from, how->follow); walk_next(&w);) {
        if (w.event == WALK_ENTER && w.depth && same_file(&w.info, &tree.top)) {
            cmd_error(how->c, "cannot copy a directory, %s, into itself, %s", quoted(from), quoted(to));
            walk_skip(&w);
            ok = false;
            continue;
        }
        char *target = w.depth ? path_join(to, span_of(w.below)) : task_strdup(to);
        copy_job job = { .from = w.path, .to = target, .source = w.info, .is_operand = !w.depth };
        ok &= copy_step(how, &w, &job, &tree);
        task_free(target);
    }
    return ok;
}
