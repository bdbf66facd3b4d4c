/* tar -t, -x, -d and --delete. */
#include "commands/archives/tar.h"
#include "commands/files/folders.h"

/* A folder gets its mode and time last, since filling it would need the one and change the other. A link that may lead
 * out of the tree is an empty file until then, so that no later member is written through it. */
typedef struct late_step {
    struct late_step *next;
    char *path;
    char *link;         /* NULL for a folder */
    file_info stand_in; /* for a link */
    uint32_t mode;
    int64_t time;
} late_step;

typedef struct {
    tar *t;
    tar_reader r;
    late_step *late;
} reading;

static bool climbs(const char *name)
{
    for (; *name; name += strcspn(name, "/"), name += *name == '/') {
        if (name[0] == '.' && name[1] == '.' && (!name[2] || name[2] == '/'))
            return true;
    }
    return false;
}

/* Empty if --strip-components leaves nothing. */
static char *local_name(tar *t, const char *stored, name_role role)
{
    char *renamed = tar_rename(t, stored, role);
    const char *rest = renamed;
    for (uint64_t left = role == OF_SYMLINK ? 0 : opt_count(t->c, STRIP, 0); left && *rest; left--) {
        rest += strspn(rest, "/");
        rest += strcspn(rest, "/");
        rest += strspn(rest, "/");
    }
    return memmove(renamed, rest, strlen(rest) + 1);
}

static int64_t time_of(const tar_member *m)
{
    return time_from_seconds(m->seconds) + m->nanoseconds;
}

static uint32_t mode_of(const tar *t, const tar_member *m)
{
    int option = opt_latest(t->c, SAME_MODES, MASK_MODES, MASK_MODES);
    return option == MASK_MODES ? m->mode & 0777 & ~sys_umask(-1) : m->mode;
}

/* Returns a descriptor for a file, 0 for anything else, or a negative errno value. */
static int make(const tar_member *m, const char *path, const char *link, int flags)
{
    switch (m->type) {
    case TAR_FOLDER:
        return sys_mkdir(path, 0777);
    case TAR_SYMLINK:
        return sys_symlink(link, path);
    case TAR_HARD_LINK:
        return sys_link(link, path);
    case TAR_PIPE:
        return sys_mkfifo(path, 0666);
    case TAR_CHARACTERS:
    case TAR_BLOCKS:
        return -EPERM;
    default:
        return sys_open(path, OPEN_WRITE | OPEN_CREATE | flags, 0666);
    }
}

enum { LEFT_ALONE = INT32_MIN };

static int replace(tar *t, const tar_member *m, const char *path, const char *link)
{
    int policy = opt_latest(t->c, KEEP_OLD, UNLINK_FIRST, UNLINK_FIRST);
    file_info old = { 0 }, target;
    sys_lstat(path, &old);
    if (m->type == TAR_FOLDER && old.type == FILE_FOLDER)
        return policy <= KEEP_NEWER ? LEFT_ALONE : 0;
    if (m->type == TAR_HARD_LINK && sys_lstat(link, &target) == 0 && same_file(&old, &target))
        return LEFT_ALONE;
    if (policy == KEEP_OLD || policy == SKIP_OLD)
        return policy == KEEP_OLD ? -EEXIST : LEFT_ALONE;
    if (policy == KEEP_NEWER && time_seconds(old.modified_ns) >= m->seconds) {
        cmd_warn(t->c, "Current ‘%s’ is newer or same age", path);
        return LEFT_ALONE;
    }
    if (policy == OVERWRITE && m->type == TAR_FILE && old.type == FILE_REGULAR)
        return make(m, path, link, OPEN_TRUNCATE);
    if (old.type == FILE_FOLDER ? sys_rmdir(path) : sys_unlink(path))
        return -EEXIST;
    return make(m, path, link, OPEN_EXCLUSIVE);
}

static void report_unmade(tar *t, const tar_member *m, const char *path, const char *link, int error)
{
    str what = { 0 };
    if (m->type == TAR_SYMLINK || m->type == TAR_HARD_LINK)
        str_printf(&what, "%s to ‘%s’", m->type == TAR_SYMLINK ? "create symlink" : "hard link", link);
    else
        str_add_text(&what, m->type == TAR_FOLDER ? "mkdir" : m->type == TAR_FILE ? "open" : "mknod");
    tar_error(t, path, str_text(&what), error);
    str_free(&what);
}

static void fill(reading *g, const char *path, int fd)
{
    int error = 0;
    for (span piece; !error && tar_read_content(&g->r, &piece);)
        error = sys_write(fd, piece.ptr, piece.len);
    if (error)
        tar_error(g->t, path, "write", error);
    sys_close(fd);
}

static late_step *put_off(reading *g, const char *path, int64_t time)
{
    late_step *step = task_alloc(sizeof *step);
    *step = (late_step){ g->late, path_join(*path == '/' ? "" : sys_cwd(), span_of(path)), .time = time };
    step->mode = mode_of(g->t, &g->r.member);
    return g->late = step;
}

static void finish_late_steps(reading *g)
{
    file_info info;
    for (const late_step *step = g->late; step; step = step->next) {
        if (!step->link || sys_lstat(step->path, &info) || !same_file(&info, &step->stand_in))
            continue;
        int error = sys_unlink(step->path);
        if (error || (error = sys_symlink(step->link, step->path)))
            tar_error(g->t, step->path, "create symlink", error);
        sys_set_times(step->path, SYS_TIME_KEEP, step->time, false);
    }
    for (const late_step *step = g->late; step; step = step->next) {
        if (step->link || sys_lstat(step->path, &info) || info.type != FILE_FOLDER)
            continue;
        sys_set_times(step->path, SYS_TIME_KEEP, step->time, false);
        sys_chmod(step->path, step->mode);
    }
}

/* As make(), with the folders above it, and in place of what is there. Reports a failure. */
static int place(tar *t, const tar_member *m, const char *path, const char *link)
{
    int made = make(m, path, link, OPEN_EXCLUSIVE);
    if (made == -ENOENT && !(made = make_parents(t->c, path, NULL, NULL)))
        made = make(m, path, link, OPEN_EXCLUSIVE);
    if (made == -EEXIST)
        made = replace(t, m, path, link);
    if (made < 0 && made != LEFT_ALONE)
        report_unmade(t, m, path, link, made);
    return made;
}

static void extract(reading *g, const char *path, const char *link)
{
    tar *t = g->t;
    tar_member m = g->r.member;
    bool leads_out = m.type == TAR_SYMLINK && (*link == '/' || climbs(link));
    m.type = (char)(leads_out ? TAR_FILE : m.type);
    int made = place(t, &m, path, link);
    if (made < 0 || m.type == TAR_HARD_LINK)
        return;
    int64_t time = opt_flag(t->c, TOUCH) ? SYS_TIME_KEEP : time_of(&m);
    if (m.type == TAR_FILE)
        fill(g, path, made);
    if (leads_out) {
        put_off(g, path, time)->link = task_strdup(link);
        sys_lstat(path, &g->late->stand_in);
    } else if (m.type == TAR_FOLDER) {
        put_off(g, path, time);
    } else {
        if (m.type != TAR_SYMLINK)
            sys_chmod(path, mode_of(t, &m));
        sys_set_times(path, SYS_TIME_KEEP, time, false);
    }
}

static bool has_same_content(reading *g, const char *path)
{
    reader in = { .fd = sys_open(path, OPEN_READ, 0) };
    bool same = in.fd >= 0;
    for (span piece, own; same && tar_read_content(&g->r, &piece);)
        same = read_bytes(&in, piece.len, &own) && span_equal(piece, own);
    reader_finish(&in);
    sys_close(in.fd);
    return same;
}

static void differs(tar *t, const char *path, bool does, const char *how)
{
    if (does) {
        put_format(t->listing, "%s: %s\n", path, how);
        t->c->status = t->c->status ? t->c->status : 1;
    }
}

static void compare(reading *g, const char *path, const char *link)
{
    tar *t = g->t;
    const tar_member *m = &g->r.member;
    file_info info, other;
    char *target = NULL;
    int error = sys_lstat(path, &info);
    if (error) {
        cmd_warn(t->c, "%s: Warning: Cannot stat: %s", path, sys_strerror(error));
        t->c->status = t->c->status ? t->c->status : 1;
    } else if (m->type == TAR_SYMLINK) {
        differs(t, path, sys_readlink(path, &target) || strcmp(target, link) != 0, "Symlink differs");
    } else if (m->type == TAR_HARD_LINK) {
        differs(t, path, sys_lstat(link, &other) || !same_file(&info, &other), "Not linked");
    } else if ((info.type == FILE_FOLDER) != (m->type == TAR_FOLDER) ||
               (info.type == FILE_REGULAR) != (m->type == TAR_FILE)) {
        differs(t, path, true, "File type differs");
    } else {
        bool is_file = m->type == TAR_FILE;
        differs(t, path, info.mode != m->mode, "Mode differs");
        differs(t, path, is_file && time_seconds(info.modified_ns) != m->seconds, "Mod time differs");
        differs(t, path, is_file && info.size != m->size, "Size differs");
        differs(t, path, is_file && info.size == m->size && !has_same_content(g, path), "Contents differ");
    }
    task_free(target);
}

static void act(reading *g, const char *folder)
{
    tar *t = g->t;
    const tar_member *m = &g->r.member;
    char *name = local_name(t, m->name, OF_MEMBER), *path = path_without_last_slashes(name);
    char *link = local_name(t, m->link, m->type == TAR_SYMLINK ? OF_SYMLINK : OF_HARD_LINK);
    bool is_shown = *name || (t->action == LIST && !opt_flag(t->c, SHOW_TRANSFORMED));
    if (is_shown)
        tar_announce(t, m, opt_flag(t->c, SHOW_TRANSFORMED) ? name : m->name);
    if (is_shown && t->action != LIST) {
        tar_enter(t, folder);
        if (t->action == COMPARE)
            compare(g, path, link);
        else if (climbs(m->name) && !opt_flag(t->c, ABSOLUTE))
            cmd_error(t->c, "%s: Member name contains '..'", m->name);
        else if (m->type < TAR_FILE || m->type > TAR_PIPE)
            cmd_error(t->c, "%s: Unknown file type '%c'; not extracted", m->name, m->type);
        else if (!opt_flag(t->c, TO_OUTPUT))
            extract(g, path, link);
        for (span piece; opt_flag(t->c, TO_OUTPUT) && tar_read_content(&g->r, &piece);)
            put_span(&t->c->out, piece);
    }
    task_free(name);
    task_free(path);
    task_free(link);
}

static void read_members(reading *g)
{
    tar *t = g->t;
    if (t->action != LIST && !t->operand_count)
        tar_enter(t, t->last_folder);
    while (tar_read_member(&g->r)) {
        const tar_operand *chosen = tar_select(t, g->r.member.name);
        if ((chosen || !t->operand_count) && !tar_is_excluded(t, g->r.member.name))
            act(g, chosen ? chosen->folder : t->last_folder);
    }
    finish_late_steps(g);
}

/* The archive is written again, once all of it has been read without fault. */
static void delete_members(reading *g)
{
    tar *t = g->t;
    span whole;
    if (g->r.is_packed || strcmp(t->archive, "-") == 0)
        cmd_usage(t->c, "Cannot update compressed archives, or standard input");
    reader copy = { .fd = tar_open(t, OPEN_READ) };
    read_rest(&copy, &whole);
    str kept = { 0 };
    for (uint64_t start = 0, end; tar_read_member(&g->r); start = end) {
        end = g->r.offset + g->r.left + g->r.padding;
        if (!tar_select(t, g->r.member.name) && end <= whole.len)
            str_add(&kept, whole.ptr + start, (size_t)(end - start));
    }
    if (t->c->status)
        return;
    tar_writer w = { t->c, { .fd = tar_open(t, OPEN_WRITE | OPEN_TRUNCATE) } };
    tar_write(&w, str_span(&kept));
    tar_write_end(&w, (uint64_t)20 * TAR_BLOCK);
}

void tar_read(tar *t)
{
    reading g = { t, { t->c, { .fd = tar_open(t, OPEN_READ), .tied = &t->c->out } } };
    tar_read_start(&g.r, opt_latest(t->c, GZIP, GUNZIP, -1) >= 0);
    (t->action == DELETE ? delete_members : read_members)(&g);
    for (const tar_operand *o = t->operands; o < t->operands + t->operand_count; o++) {
        if (!o->is_found && strpbrk(o->name, "*?[") && opt_latest(t->c, WILDCARDS, NO_WILDCARDS, -1) < 0)
            cmd_warn(t->c, "Use --wildcards to enable pattern matching");
        if (!o->is_found)
            cmd_error(t->c, "%s: Not found in archive", o->name);
    }
}
