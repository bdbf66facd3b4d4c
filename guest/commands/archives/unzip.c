#include "commands/archives/zip_format.h"
#include "commands/files/folders.h"
#include "commands/files/names.h"
#include "commands/lib/pattern.h"

enum { LIST, DETAILS, TEST, PIPE, SHOW, INFO, OVERWRITE, NEVER, UPDATE, FOLDER, EXCLUDE, JUNK, QUIET, ANY_CASE, NAMES };
static const cmd_option options[] = {
    [LIST] = { 'l', NULL, OPT_FLAG, "list the entries" },
    [DETAILS] = { 'v', NULL, OPT_FLAG, "list them with more details" },
    [TEST] = { 't', NULL, OPT_FLAG, "check the entries" },
    [PIPE] = { 'p', NULL, OPT_FLAG, "extract to standard output" },
    [SHOW] = { 'c', NULL, OPT_FLAG, "the same, with each name" },
    [INFO] = { 'Z', NULL, OPT_FLAG, "with -1, list only the names" },
    [OVERWRITE] = { 'o', NULL, OPT_FLAG, "replace files without asking" },
    [NEVER] = { 'n', NULL, OPT_FLAG, "never replace a file" },
    [UPDATE] = { 'u', NULL, OPT_FLAG, "leave files that are not older" },
    [FOLDER] = { 'd', NULL, OPT_TEXT, "extract into this folder" },
    [EXCLUDE] = { 'x', NULL, OPT_FLAG, "leave out what matches the patterns that follow" },
    [JUNK] = { 'j', NULL, OPT_FLAG, "extract without folders" },
    [QUIET] = { 'q', NULL, OPT_FLAG, "say less; twice for less still" },
    [ANY_CASE] = { 'C', NULL, OPT_FLAG, "ignore case in patterns" },
    [NAMES] = { '1', NULL, OPT_FLAG, "see -Z" },
};

enum { WARNED = 1, DAMAGED = 2, NO_ARCHIVE = 9, BAD_USAGE = 10, NO_MATCH = 11, CANNOT_WRITE = 50 };

typedef struct {
    cmd *c;
    zip_archive archive;
    int action, replacing, quiet;
    int first_excluded; /* among the operands */
    bool *is_matched;
    unpacker unpacker;
    uint64_t count, size, packed;
} unzipper;

#define TELL(u, ...) ((u)->quiet ? (void)0 : put_format(&(u)->c->out, __VA_ARGS__))

static void complain(unzipper *u, int status, const char *name, const char *why)
{
    cmd_warn(u->c, "%s: %s", name, why);
    u->c->status = status > u->c->status ? status : u->c->status;
}

static bool is_chosen(unzipper *u, const zip_entry *e)
{
    bool wanted = u->first_excluded <= 1, unwanted = false;
    for (int i = 1; i < u->c->argc; i++) {
        if (pattern_match(span_of(u->c->argv[i]), span_of(e->name), opt_flag(u->c, ANY_CASE) ? PATTERN_FOLD_CASE : 0))
            u->is_matched[i] = *(i < u->first_excluded ? &wanted : &unwanted) = true;
    }
    return wanted && !unwanted;
}

/* Checks the content, and writes it unless `out` is NULL. It stops at the size that the index gives. */
static bool unpack(unzipper *u, const zip_entry *e, writer *out)
{
    reader in = { .at_end = true, .buffer = (char *)e->packed.ptr, .end = e->packed.len };
    unpack_start(&u->unpacker, &in);
    stream_sums *sums = &u->unpacker.sums;
    if (e->method == ZIP_STORED)
        sums_add(sums, e->packed);
    if (e->method == ZIP_STORED && out)
        put_span(out, e->packed);
    for (span plain; e->method != ZIP_STORED && unpack_next(&u->unpacker, &plain) && sums->plain <= e->size;) {
        if (out)
            put_span(out, plain);
        if (out && out->error)
            return false;
    }
    bool is_sound = sums->crc == e->crc && sums->plain == e->size;
    if (!is_sound)
        complain(u, DAMAGED, e->name, "bad CRC: the entry is damaged");
    return is_sound;
}

static bool may_replace(unzipper *u, const char *path)
{
    if (u->replacing >= 0)
        return u->replacing == OVERWRITE;
    writer prompt = { .fd = 2 };
    writer_flush(&u->c->out);
    put_format(&prompt, "replace %s? [y]es, [n]o, [A]ll, [N]one: ", path);
    writer_finish(&prompt);
    char first = 0;
    for (char byte = 0; byte != '\n' && sys_read(0, &byte, 1) == 1; task_poll())
        first = (char)(first ? first : byte);
    if (!first)
        complain(u, WARNED, path, "no answer, so no file is replaced; use -o to replace them");
    u->replacing = first == 'A' ? OVERWRITE : first == 'N' || !first ? NEVER : -1;
    return first == 'y' || first == 'A';
}

/* Without "/" in front, and without "..", so that it stays inside the folder. */
static char *local_path(unzipper *u, const zip_entry *e)
{
    str path = { 0 };
    if (opt_flag(u->c, FOLDER))
        str_add_text(&path, path_join(opt_text(u->c, FOLDER, ""), span_of("")));
    const char *at = opt_flag(u->c, JUNK) ? path_base(e->name).ptr : e->name;
    bool is_changed = *at == '/';
    for (size_t len; *(at += strspn(at, "/")); at += len) {
        len = strcspn(at, "/");
        if (span_equal((span){ at, len }, span_of("..")))
            is_changed = true;
        else
            str_add(&path, at, len + (at[len] == '/'));
    }
    if (is_changed)
        complain(u, WARNED, e->name, "left out \"/\" or \"../\" from the name");
    return str_text(&path);
}

static bool is_folder_entry(const zip_entry *e)
{
    return !*e->name || e->name[strlen(e->name) - 1] == '/';
}

static int write_file(unzipper *u, const zip_entry *e, const char *path)
{
    writer out = { .fd = sys_open(path, OPEN_WRITE | OPEN_CREATE | OPEN_EXCLUSIVE, 0666) };
    if (out.fd < 0)
        return out.fd;
    TELL(u, "%s: %-22s  \n", e->method == ZIP_STORED ? " extracting" : "  inflating", path);
    unpack(u, e, &out);
    int error = writer_finish(&out);
    sys_close(out.fd);
    if (e->mode)
        sys_chmod(path, e->mode & 0777);
    sys_set_times(path, e->modified_ns, e->modified_ns, false);
    return error;
}

static int write_link(unzipper *u, const zip_entry *e, const char *path)
{
    char *target = task_memdup(e->packed.ptr, e->packed.len);
    TELL(u, "    linking: %-22s  -> %s \n", path, target);
    return sys_symlink(target, path);
}

static bool is_link_entry(const zip_entry *e)
{
    return (e->mode & ZIP_TYPE_BITS) == ZIP_SYMLINK && e->method == ZIP_STORED;
}

static void extract(unzipper *u, const zip_entry *e)
{
    if (is_folder_entry(e) && opt_flag(u->c, JUNK))
        return;
    char *path = local_path(u, e);
    file_info old;
    bool exists = !*path || sys_lstat(path, &old) == 0;
    int error = make_parents(u->c, path, NULL, NULL);
    if (!error && is_folder_entry(e)) {
        if (!exists && !(error = sys_mkdir(path, e->mode ? e->mode | 0700 : 0777)))
            TELL(u, "   creating: %s\n", path);
    } else if (!error && *path) {
        bool is_kept =
            exists && ((opt_flag(u->c, UPDATE) && old.modified_ns >= e->modified_ns) || !may_replace(u, path));
        if (!is_kept && !(error = exists ? sys_unlink(path) : 0))
            error = (is_link_entry(e) ? write_link : write_file)(u, e, path);
    }
    if (error)
        complain(u, CANNOT_WRITE, path, sys_strerror(error));
    task_free(path);
}

static int percent_saved(uint64_t size, uint64_t packed)
{
    double saved = size ? 100 * ((double)size - (double)packed) / (double)size : 0;
    return saved < -999 ? -999 : (int)(saved + (saved < 0 ? -0.5 : 0.5));
}

static void list(unzipper *u, const zip_entry *e)
{
    str time = { 0 };
    time_add(&u->archive.face, &time, "%F %R", e->modified_ns);
    if (u->action == LIST)
        put_format(&u->c->out, "%9llu  %s   %s\n", (unsigned long long)e->size, str_text(&time), e->name);
    else
        put_format(&u->c->out, "%8llu  %-7s%8zu %3d%% %s %08x  %s\n", (unsigned long long)e->size,
                   e->method == ZIP_STORED     ? "Stored"
                   : e->method == ZIP_DEFLATED ? "Defl:N"
                                               : "Unk",
                   e->packed.len, percent_saved(e->size, e->packed.len), str_text(&time), e->crc, e->name);
    str_free(&time);
}

static void act(unzipper *u, const zip_entry *e)
{
    u->count++;
    u->size += e->size;
    u->packed += e->packed.len;
    if (u->action == INFO) {
        put_format(&u->c->out, "%s\n", e->name);
    } else if (u->action == LIST || u->action == DETAILS) {
        list(u, e);
    } else if ((e->flags & ZIP_ENCRYPTED) || (e->method != ZIP_STORED && e->method != ZIP_DEFLATED)) {
        cmd_unsupported(u->c, "%s: only stored and deflated entries without a password are supported", e->name);
    } else if (u->action == TEST) {
        if (unpack(u, e, NULL))
            TELL(u, "    testing: %-22s   OK\n", e->name);
    } else if (u->action >= 0) {
        TELL(u, "%s: %-22s  \n", e->method == ZIP_STORED ? " extracting" : "  inflating", e->name);
        unpack(u, e, &u->c->out);
        TELL(u, "\n");
    } else {
        extract(u, e);
    }
}

static void print_heading(unzipper *u, const char *path)
{
    TELL(u, "Archive:  %s\n", path);
    if (u->action == LIST && u->quiet < 2)
        put_text(&u->c->out, "  Length      Date    Time    Name\n---------  ---------- -----   ----\n");
    if (u->action == DETAILS && u->quiet < 2)
        put_text(&u->c->out, " Length   Method    Size  Cmpr    Date    Time   CRC-32   Name\n"
                             "--------  ------  ------- ---- ---------- ----- --------  ----\n");
}

static void print_summary(unzipper *u, const char *path)
{
    writer *out = &u->c->out;
    unsigned long long size = u->size, count = u->count;
    if (u->action == LIST)
        put_format(out, "---------%21s-------\n%9llu%21s", "", size, "");
    if (u->action == DETAILS)
        put_format(out, "--------          -------  ---%28s-------\n%8llu %16llu %3d%%%28s", "", size,
                   (unsigned long long)u->packed, percent_saved(u->size, u->packed), "");
    if (u->action == LIST || u->action == DETAILS)
        put_format(out, "%llu file%s\n", count, count == 1 ? "" : "s");
    if (u->action == TEST && u->c->status)
        put_format(out, "At least one error was detected in %s.\n", path);
    else if (u->action == TEST && u->c->argc > 1)
        put_format(out, "No errors detected in %s for the %llu file%s tested.\n", path, count, count == 1 ? "" : "s");
    else if (u->action == TEST)
        put_format(out, "No errors detected in compressed data of %s.\n", path);
}

/* Returns the archive's name, which may have gained ".zip". */
static const char *read_archive(unzipper *u)
{
    str path = { 0 };
    file_info info;
    str_add_text(&path, u->c->argv[0]);
    if (sys_stat(str_text(&path), &info) || info.type == FILE_FOLDER)
        str_add_text(&path, ".zip");
    reader in = { .fd = sys_open(str_text(&path), OPEN_READ, 0) };
    span data;
    const char *problem = in.fd < 0 || !read_rest(&in, &data) ? "cannot find or open it" : zip_parse(&u->archive, data);
    if (!problem)
        return path.ptr;
    complain(u, NO_ARCHIVE, u->c->argv[0], problem);
    cmd_exit(u->c, NO_ARCHIVE);
}

static int run(cmd *c)
{
    cmd_expect_operands(c, 1, c->argc);
    unzipper u = { c, .action = opt_latest(c, LIST, INFO, -1), opt_latest(c, OVERWRITE, NEVER, -1) };
    if (opt_flag(c, INFO) && !opt_flag(c, NAMES))
        cmd_unsupported(c, "-Z is supported only as -Z1; use -l or -v");
    if (u.action == LIST && opt_flag(c, DETAILS))
        u.action = DETAILS;
    for (int i = 0; i < c->given_count; i++)
        u.quiet += c->given[i].index == QUIET || u.action == PIPE || u.action == INFO;
    u.first_excluded = c->argc;
    for (int i = c->given_count; i--;)
        u.first_excluded = c->given[i].index == EXCLUDE ? c->given[i].operands_before : u.first_excluded;
    u.is_matched = task_zalloc((size_t)c->argc * sizeof *u.is_matched);
    const char *path = read_archive(&u);
    print_heading(&u, path);
    /* Links are made last, so that no file is written through one. */
    for (int links = 0; links < 2; links++) {
        for (size_t i = 0; i < u.archive.count; i++, task_poll()) {
            const zip_entry *e = &u.archive.entries[i];
            if ((u.action < 0 && is_link_entry(e)) == links && is_chosen(&u, e))
                act(&u, e);
        }
    }
    for (int i = 1; i < u.first_excluded; i++) {
        if (!u.is_matched[i] && (!u.count || (u.action != LIST && u.action != DETAILS)))
            complain(&u, NO_MATCH, "caution: filename not matched", c->argv[i]);
    }
    if (u.quiet < 2)
        print_summary(&u, path);
    return c->status;
}

const command cmd_unzip = {
    "unzip",
    "[OPTION]... ARCHIVE [PATTERN]... [-x PATTERN...] [-d FOLDER]",
    "List, check and extract a zip archive.",
    options,
    COUNT(options),
    run,
    .trouble_status = BAD_USAGE,
};
