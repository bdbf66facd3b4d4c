/* tar -c, -r and -u. */
#include "commands/archives/tar.h"
#include "commands/files/attributes.h"
#include "commands/files/walk.h"
#include "core/base/map.h"

typedef struct {
    map_node by_name;
    int64_t seconds;
} stored_time;

typedef struct {
    tar *t;
    tar_writer w;
    file_info archive;
    tar_member model; /* its owner and group */
    int64_t forced_ns, newer_ns;
    file_set linked;
    map stored;
    pattern_list dumped; /* for --remove-files */
} creation;

/* NAME, NUMBER or NAME:NUMBER. */
static void read_owner(cmd *c, int option, char **name, int64_t *id)
{
    const char *text = opt_text(c, option, OWNER_NAME), *colon = strchr(text, ':');
    bool is_number = !colon && *text && !text[strspn(text, "0123456789")];
    *id = owner_parse(colon ? colon + 1 : text);
    if (*id < 0 && colon)
        cmd_fail(c, "%s: Invalid owner or group ID", colon + 1);
    *id = *id < 0 ? OWNER_ID : *id;
    *name = task_memdup(text, strcspn(text, ":"));
    if (is_number || opt_flag(c, NUMERIC_OWNER))
        *name = opt_flag(c, NUMERIC_OWNER) ? "" : *id == OWNER_ID ? OWNER_NAME : *id ? "" : "root";
}

/* A date, or the path of a file that has it. */
static int64_t read_time(tar *t, int option)
{
    const char *text = opt_text(t->c, option, NULL);
    file_info info = { .modified_ns = INT64_MIN };
    bool is_path = text && (*text == '/' || *text == '.');
    if (text && (is_path ? sys_stat(text, &info) != 0 : !time_parse(&t->face, text, time_base(), &info.modified_ns)))
        cmd_usage(t->c, "%s: %s", text, is_path ? "Date sample file not found" : "Unknown date format");
    return info.modified_ns;
}

static stored_time *find_stored(const creation *k, const char *name)
{
    return map_find(&k->stored, (bytes){ name, strlen(name) });
}

/* Leaves the descriptor where the members end. */
static void read_present(creation *k, int fd)
{
    tar_reader r = { k->t->c, { .fd = fd } };
    if (starts_gzip(&r.in) || k->w.packer)
        cmd_usage(r.c, "Cannot update compressed archives");
    while (r.in.end && tar_read_member(&r)) {
        stored_time *known = find_stored(k, r.member.name);
        if (!known) {
            known = task_zalloc(sizeof *known);
            known->by_name.key = bytes_of(task_strdup(r.member.name));
            map_insert(&k->stored, &known->by_name);
        }
        known->seconds = r.member.seconds;
    }
    if (r.c->status || sys_seek(fd, (int64_t)r.end, SEEK_FROM_START) < 0)
        cmd_fail(r.c, "%s: Cannot add to this archive", k->t->archive);
    k->w.offset = r.end;
}

static void report(creation *k, const char *path, const char *what, int error)
{
    int before = k->t->c->status;
    tar_error(k->t, path, what, error);
    if (opt_flag(k->t->c, IGNORE_FAILED))
        k->t->c->status = before;
}

static void copy_content(creation *k, int fd, const char *path, uint64_t left)
{
    reader in = { .fd = fd };
    for (span chunk; left && read_chunk(&in, &chunk); left -= chunk.len) {
        chunk.len = left < chunk.len ? (size_t)left : chunk.len;
        tar_write(&k->w, chunk);
    }
    if (left)
        cmd_error(k->t->c, "%s: File shrank by %llu bytes; padding with zeros", path, (unsigned long long)left);
    tar_write_zeros(&k->w, left);
    tar_write_padding(&k->w);
    reader_finish(&in);
}

static char *with_slash(const char *name, bool wanted)
{
    return wanted ? path_join(name, span_of("")) : task_strdup(name);
}

static tar_member describe(creation *k, const walk *w)
{
    static const char types[] = { TAR_FILE, TAR_FOLDER, TAR_SYMLINK, TAR_CHARACTERS, TAR_PIPE };
    cmd *c = k->t->c;
    const file_info *info = &w->info;
    tar_member m = k->model;
    char *renamed = tar_rename(k->t, w->path, OF_MEMBER), *target = NULL;
    m.name = with_slash(renamed, info->type == FILE_FOLDER);
    m.type = types[info->type];
    m.mode = info->mode;
    if (opt_flag(c, MODE) && !mode_apply(opt_text(c, MODE, ""), info->type == FILE_FOLDER, sys_umask(-1), &m.mode))
        cmd_fail(c, "Invalid mode given on option");
    bool is_forced = opt_flag(c, MTIME) && !(opt_flag(c, CLAMP_MTIME) && info->modified_ns < k->forced_ns);
    int64_t ns = is_forced ? k->forced_ns : info->modified_ns;
    m.seconds = time_seconds(ns);
    m.nanoseconds = k->w.format == FORMAT_PAX ? (int32_t)(ns - m.seconds * NS_PER_SECOND) : 0;
    bool may_link = info->type != FILE_FOLDER && !opt_flag(c, HARD_DEREFERENCE);
    const char *first = may_link ? file_set_find(&k->linked, info) : NULL;
    if (first)
        m.type = TAR_HARD_LINK;
    else if (info->type == FILE_SYMLINK)
        sys_readlink(w->path, &target);
    m.link = first    ? tar_rename(k->t, first, OF_HARD_LINK)
             : target ? tar_rename(k->t, target, OF_SYMLINK)
                      : task_strdup("");
    m.size = m.type == TAR_FILE ? info->size : 0;
    task_free(renamed);
    task_free(target);
    return m;
}

static void dump_member(creation *k, const walk *w, const tar_member *m)
{
    int fd = m->size ? sys_open(w->path, OPEN_READ, 0) : -1;
    if (m->size && fd < 0) {
        report(k, w->path, "open", fd);
        return;
    }
    if (tar_write_header(&k->w, m)) {
        char *shown = with_slash(opt_flag(k->t->c, SHOW_TRANSFORMED) ? m->name : w->path, m->type == TAR_FOLDER);
        tar_announce(k->t, m, shown);
        task_free(shown);
        if (m->size)
            copy_content(k, fd, w->path, (uint64_t)m->size);
        if (w->info.links > 1 || k->t->operand_count > 1 || w->follow == FOLLOW_ALL)
            file_set_add(&k->linked, &w->info, w->path);
        if (opt_flag(k->t->c, REMOVE_FILES))
            pattern_list_add(&k->dumped, path_join(*w->path == '/' ? "" : sys_cwd(), span_of(w->path)));
    }
    sys_close(fd);
}

static void dump(creation *k, const walk *w)
{
    if (w->info.type == FILE_REGULAR && same_file(&w->info, &k->archive)) {
        cmd_warn(k->t->c, "%s: file is the archive; not dumped", w->path);
        return;
    }
    tar_member m = describe(k, w);
    const stored_time *known = k->t->action == UPDATE ? find_stored(k, m.name) : NULL;
    if ((!known || known->seconds < m.seconds) && (m.type == TAR_FOLDER || w->info.modified_ns >= k->newer_ns))
        dump_member(k, w, &m);
    task_free(m.name);
    task_free(m.link);
}

static void dump_tree(creation *k, const char *path)
{
    cmd *c = k->t->c;
    for (walk w = walk_start(path_without_last_slashes(path), opt_flag(c, DEREFERENCE) ? FOLLOW_ALL : FOLLOW_NONE);
         walk_next(&w);) {
        bool is_excluded = tar_is_excluded(k->t, w.path);
        if (is_excluded || opt_latest(c, RECURSION, NO_RECURSION, -1) == NO_RECURSION)
            walk_skip(&w);
        if (is_excluded || w.event == WALK_LEAVE)
            continue;
        if (w.event == WALK_UNREADABLE || w.event == WALK_NO_INFO)
            report(k, w.path, w.event == WALK_NO_INFO ? "stat" : "open", w.error);
        else if (w.event == WALK_LOOP || (w.follow == FOLLOW_ALL && w.info.type == FILE_SYMLINK))
            report(k, w.path, "stat", w.event == WALK_LOOP ? ELOOP : ENOENT);
        else
            dump(k, &w);
    }
}

static bool ends_in(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static bool wants_gzip(const tar *t)
{
    static const char *const others[] = {
        ".bz2", ".tbz", ".tbz2", ".xz", ".txz", ".zst", ".tzst", ".lz", ".lzma", ".Z"
    };
    int option = opt_latest(t->c, GZIP, COMPRESSOR, -1);
    for (size_t i = 0; option == AUTO_COMPRESS && i < COUNT(others); i++) {
        if (ends_in(t->archive, others[i]))
            cmd_unsupported(t->c, "%s compression is not supported; use gzip, as .tar.gz", others[i]);
    }
    return option == AUTO_COMPRESS ? ends_in(t->archive, ".gz") || ends_in(t->archive, ".tgz") : option >= 0;
}

static void start(creation *k)
{
    static const tar_format formats[] = { FORMAT_GNU, FORMAT_GNU, FORMAT_USTAR, FORMAT_PAX, FORMAT_PAX };
    tar *t = k->t;
    cmd *c = t->c;
    const char *format = opt_latest(c, FORMAT, POSIX, -1) == POSIX ? "pax" : opt_text(c, FORMAT, "gnu");
    k->w.format = formats[cmd_choose(c, "--format", format, "gnu oldgnu ustar pax posix")];
    read_owner(c, OWNER, &k->model.user, &k->model.uid);
    read_owner(c, GROUP, &k->model.group, &k->model.gid);
    k->forced_ns = read_time(t, MTIME);
    k->newer_ns = read_time(t, NEWER);
    if (wants_gzip(t))
        k->w.packer = packer_new(&k->w.out, DEFAULT_LEVEL);
    k->w.out.fd = tar_open(t, OPEN_WRITE | OPEN_CREATE | (t->action == CREATE ? OPEN_TRUNCATE : OPEN_READ));
    sys_fstat(k->w.out.fd, &k->archive);
    if (t->action != CREATE)
        read_present(k, k->w.out.fd);
    if (k->w.packer)
        gzip_put_header(&k->w.out, NULL, 0, DEFAULT_LEVEL);
}

void tar_create(tar *t)
{
    creation k = { t, { t->c } };
    uint64_t blocks = opt_count(t->c, BLOCKING, 20);
    if (!blocks || blocks > INT32_MAX)
        cmd_usage(t->c, "%s: Invalid blocking factor", opt_text(t->c, BLOCKING, ""));
    start(&k);
    for (size_t i = 0; i < t->operand_count; i++) {
        tar_enter(t, t->operands[i].folder);
        dump_tree(&k, t->operands[i].name);
    }
    tar_write_end(&k.w, blocks * TAR_BLOCK);
    for (size_t i = k.dumped.count; i--;) {
        const char *path = k.dumped.patterns[i];
        int error = sys_unlink(path);
        if (error == -EISDIR)
            error = sys_rmdir(path);
        if (error && error != -ENOENT)
            tar_error(t, path, "remove", error);
    }
}
