#include "commands/files/find.h"

#include "commands/files/attributes.h"
#include "commands/files/names.h"
#include "commands/lib/pattern.h"
#include "commands/lib/program.h"

static void flush_outputs(finder *f)
{
    writer_flush(&f->c->out);
    for (find_node *n = f->outputs; n; n = n->next_output) {
        if (n->out)
            writer_flush(n->out);
    }
}

static bool launch(finder *f, char **words, const char *folder)
{
    flush_outputs(f);
    task *child = program_spawn(words);
    task *self = task_enter(child);
    int error = folder ? sys_chdir(folder) : 0;
    task_enter(self);
    if (error) {
        task_kill(task_pid(child), SIGNAL_KILL, false);
        cmd_error(f->c, "Failed to change directory to ‘%s’: %s", folder, sys_strerror(error));
    }
    return program_wait(child) == 0;
}

static void launch_batch(finder *f, find_command *run)
{
    run->words[run->count] = NULL;
    if (run->count > run->fixed_count && !launch(f, run->words, run->folder))
        f->c->status = 1;
    while (run->count > run->fixed_count)
        task_free(run->words[--run->count]);
    run->chars = 0;
}

static bool launch_single(finder *f, const find_command *run, const char *name)
{
    char **words = task_resize_array(NULL, run->count + 1, sizeof(char *));
    for (size_t i = 0; i < run->count; i++)
        words[i] = text_replaced(run->words[i], "{}", name);
    words[run->count] = NULL;
    bool ok = launch(f, words, run->folder);
    for (size_t i = 0; i < run->count; i++)
        task_free(words[i]);
    task_free(words);
    return ok;
}

static bool execute(finder *f, find_command *run, const char *path)
{
    enum { MOST_CHARS = 128 << 10 };
    span folder = path_folder(path);
    if (run->in_folder && (!run->folder || !span_equal(span_of(run->folder), folder))) {
        launch_batch(f, run);
        task_free(run->folder);
        run->folder = task_memdup(folder.ptr, folder.len);
    }
    if (run->asks && !user_agrees(f->c, "< %s ... %s > ", run->words[0], path))
        return false;
    char *name = run->in_folder ? path_join(".", path_base(path)) : task_strdup(path);
    if (!run->is_batch) {
        bool ok = launch_single(f, run, name);
        task_free(name);
        return ok;
    }
    if (run->chars + strlen(name) >= MOST_CHARS)
        launch_batch(f, run);
    if (run->count + 1 == run->capacity)
        run->words = task_resize_array(run->words, run->capacity *= 2, sizeof(char *));
    run->words[run->count++] = name;
    run->chars += strlen(name) + 1;
    return true;
}

static bool delete(finder *f, const walk *w)
{
    file_info info;
    if (strcmp(w->path, ".") == 0)
        return true;
    int error = sys_lstat(w->path, &info);
    if (!error)
        error = info.type == FILE_FOLDER ? sys_rmdir(w->path) : sys_unlink(w->path);
    if (error)
        cmd_error(f->c, "cannot delete ‘%s’: %s", w->path, sys_strerror(error));
    return !error;
}

static bool link_matches(const find_node *n, const walk *w)
{
    char *target;
    if (w->info.type != FILE_SYMLINK || sys_readlink(w->path, &target))
        return false;
    bool matches = pattern_match(span_of(n->text), span_of(target), n->flags);
    task_free(target);
    return matches;
}

static bool in_range(const find_node *n, int64_t figure)
{
    return figure >= n->least && figure <= n->most;
}

static bool test(finder *f, const find_node *n, const walk *w)
{
    const file_info *info = &w->info;
    uint32_t mode = n->modes[info->type == FILE_FOLDER];
    file_info other;
    switch (n->kind) {
    case FIND_NAME:
        return pattern_match(span_of(n->text), path_base(w->path), n->flags);
    case FIND_PATH:
        return pattern_match(span_of(n->text), span_of(w->path), n->flags);
    case FIND_LINK_NAME:
        return link_matches(n, w);
    case FIND_REGEX:
        return regex_test(n->regex, span_of(w->path));
    case FIND_TYPE:
        return strchr(n->text, find_type_letter(info->type));
    case FIND_OTHER_TYPE:
        if (stat_as(w->path, f->follow == FOLLOW_NONE || (f->follow == FOLLOW_START && w->depth), &other))
            other = *info;
        return strchr(n->text, find_type_letter(other.type));
    case FIND_EMPTY:
        return info->type == FILE_FOLDER ? is_empty_folder(w->path) : info->type == FILE_REGULAR && !info->size;
    case FIND_SAME_FILE:
        return same_file(info, &n->file);
    case FIND_SIZE:
        return in_range(n, (info->size + n->unit - 1) / n->unit);
    case FIND_LINKS:
        return in_range(n, (int64_t)info->links);
    case FIND_INODE:
        return in_range(n, (int64_t)info->inode);
    case FIND_OWNER:
        return in_range(n, OWNER_ID);
    case FIND_TIME:
        return in_range(n, find_time(info, n->letter));
    case FIND_MODE_IS:
        return info->mode == mode;
    case FIND_MODE_ALL:
        return (info->mode & mode) == mode;
    case FIND_MODE_ANY:
        return !mode || (info->mode & mode);
    case FIND_ACCESS:
        return sys_stat(w->path, &other) == 0 && (other.mode & n->flags);
    default:
        return n->kind == FIND_TRUE;
    }
}

static bool act(finder *f, find_node *n, const walk *w)
{
    if (n->kind == FIND_DELETE)
        return delete(f, w);
    if (n->kind == FIND_EXEC)
        return execute(f, &n->command, w->path);
    f->pruned |= n->kind == FIND_PRUNE;
    f->has_quit |= n->kind == FIND_QUIT;
    if (n->kind == FIND_PRINT) {
        put_text(n->out, w->path);
        put_char(n->out, n->letter);
    } else if (n->kind == FIND_PRINTF) {
        find_printf(f, w, n->text, n->out);
    } else if (n->kind == FIND_LS) {
        find_list(f, w, n->out);
    }
    return true;
}

static bool evaluate(finder *f, find_node *n, const walk *w)
{
    if (n->kind > FIND_NOT)
        return n->kind >= FIND_PRUNE ? act(f, n, w) : test(f, n, w);
    if (task_stack_low())
        cmd_fail(f->c, "the expression is nested too deeply");
    bool result = false;
    for (find_node *child = n->first; child && !f->has_quit; child = child->next) {
        result = evaluate(f, child, w);
        if (result ? n->kind == FIND_OR : n->kind == FIND_AND)
            break;
    }
    return result != (n->kind == FIND_NOT);
}

static void search(finder *f, const char *start)
{
    f->start = start;
    for (walk w = walk_start(start, f->follow); !f->has_quit && walk_next(&w);) {
        bool is_due = w.event == WALK_FILE;
        if (w.event == WALK_ENTER)
            is_due = !f->depth_first || w.depth >= f->most_depth;
        else if (w.event == WALK_LEAVE || w.event == WALK_UNREADABLE)
            is_due = f->depth_first;
        if (w.event == WALK_NO_INFO || w.event == WALK_UNREADABLE)
            cmd_error(f->c, "‘%s’: %s", w.path, sys_strerror(w.error));
        else if (w.event == WALK_LOOP)
            cmd_error(f->c, "File system loop detected; ‘%s’ is part of the same file system loop as ‘%.*s’.", w.path,
                      (int)w.loop_len, w.path);
        f->pruned = false;
        if (is_due && w.depth >= f->least_depth)
            evaluate(f, f->expression, &w);
        if (f->pruned || w.depth >= f->most_depth)
            walk_skip(&w);
    }
}

static int run(cmd *c)
{
    finder f = { .c = c };
    find_parse(&f);
    if (!f.starts)
        search(&f, ".");
    for (size_t i = 0; f.starts && i < f.start_count; i++)
        search(&f, f.starts[i]);
    for (find_node *n = f.outputs; n; n = n->next_output) {
        int error = n->out ? writer_finish(n->out) : 0;
        if (error)
            cmd_error(c, "‘%s’: %s", n->out_path, sys_strerror(error));
        if (!n->out)
            launch_batch(&f, &n->command);
    }
    return c->status;
}

const command cmd_find = {
    "find",
    "[-H|-L|-P] [PATH]... [EXPRESSION]",
    "Search folders, in order of name.\n\n"
    "Operators: ( ) ! -not -a -and -o -or ,\n"
    "Options: -maxdepth N -mindepth N -depth -follow -daystart -regextype TYPE -files0-from FILE -xdev\n"
    "Tests: -name -iname -path -ipath -lname -ilname -regex -iregex -type -xtype -empty -size -perm -links -inum\n"
    "  -samefile -user -group -uid -gid -readable -writable -executable -mtime -mmin -atime -amin -ctime -cmin\n"
    "  -newer -anewer -cnewer -newerXY -true -false\n"
    "Actions: -print -print0 -printf -ls -fprint -fprint0 -fprintf -fls -delete -prune -quit\n"
    "  -exec COMMAND ; -exec COMMAND {} + -execdir -ok -okdir",
    .run = run,
    .flags = CMD_RAW_ARGS,
};
