/* gzip, gunzip and zcat. */
#include "commands/archives/deflate.h"
#include "commands/files/names.h"
#include "commands/files/times.h"
#include "commands/files/walk.h"

enum {
    TO_OUTPUT,
    DECOMPRESS,
    FORCE,
    KEEP,
    LIST,
    TEST,
    NO_NAME,
    NAME,
    QUIET,
    VERBOSE,
    RECURSIVE,
    SUFFIX,
    FAST,
    BEST,
    RSYNC
};
static const cmd_option options[] = {
    [TO_OUTPUT] = { 'c', "stdout", OPT_FLAG, "write to standard output, and keep the files" },
    [DECOMPRESS] = { 'd', "decompress", OPT_FLAG, "decompress" },
    [FORCE] = { 'f', "force", OPT_FLAG, "overwrite files and follow links; with -dc, copy what is not compressed" },
    [KEEP] = { 'k', "keep", OPT_FLAG, "keep the files" },
    [LIST] = { 'l', "list", OPT_FLAG, "show the sizes of compressed files" },
    [TEST] = { 't', "test", OPT_FLAG, "check compressed files" },
    [NO_NAME] = { 'n', "no-name", OPT_FLAG, "do not store the name and time" },
    [NAME] = { 'N', "name", OPT_FLAG, "restore the stored name and time" },
    [QUIET] = { 'q', "quiet", OPT_FLAG, "leave out warnings" },
    [VERBOSE] = { 'v', "verbose", OPT_FLAG, "say how much each file shrinks" },
    [RECURSIVE] = { 'r', "recursive", OPT_FLAG, "take every file in folders" },
    [SUFFIX] = { 'S', "suffix", OPT_TEXT, "compressed files end in this (default .gz)" },
    [FAST] = { 0, "fast", OPT_FLAG, "as -1, the quickest" },
    [BEST] = { 0, "best", OPT_FLAG, "as -9, the smallest (default -6)" },
    [RSYNC] = { 0, "rsyncable", OPT_FLAG, "does nothing" },
};

enum { WARNED = 2, FRAME_BYTES = 18 };

typedef struct {
    cmd *c;
    bool unpacks, to_output, only_reads;
    int level;
    const char *suffix;
    writer out;
    packer *packer;
    unpacker unpacker;
    stream_sums sums, totals; /* `packed` is the whole compressed file */
    uint64_t overhead, listed;
} gzipper;

#define WARN(g, ...) \
    ((g)->c->status = (g)->c->status ? (g)->c->status : WARNED, \
     opt_flag((g)->c, QUIET) ? (void)0 : cmd_warn((g)->c, __VA_ARGS__))

static bool is_verbose(const gzipper *g)
{
    return opt_latest(g->c, QUIET, VERBOSE, -1) == VERBOSE;
}

static void say(gzipper *g, str *line)
{
    writer_flush(&g->c->out);
    sys_write(2, line->ptr, line->len);
    str_free(line);
}

static double saving(stream_sums sums, uint64_t overhead)
{
    return sums.plain ? 100 * ((double)sums.plain - (double)(sums.packed - overhead)) / (double)sums.plain : 0;
}

/* The length of the ending that marks `path` as compressed, or 0. */
static size_t suffix_length(const gzipper *g, const char *path)
{
    const char *const endings[] = { g->suffix, ".gz", ".z", ".Z", ".taz", ".tgz", "-gz", "-z", "_z" };
    span name = path_base(path);
    for (size_t i = 0; i < COUNT(endings); i++) {
        size_t len = strlen(endings[i]);
        if (name.len > len && memcmp(name.ptr + name.len - len, endings[i], len) == 0)
            return len;
    }
    return 0;
}

static char *name_of_output(const gzipper *g, const char *path)
{
    str name = { 0 };
    const char *stored = g->unpacker.header.name;
    if (!g->unpacks) {
        str_printf(&name, "%s%s", path, g->suffix);
    } else if (stored && *stored && opt_latest(g->c, NO_NAME, NAME, -1) == NAME) {
        str_printf(&name, "%.*s%s", (int)(path_base(path).ptr - path), path, path_base(stored).ptr);
    } else {
        size_t kept = strlen(path) - suffix_length(g, path);
        bool is_tar = strcmp(path + kept, ".tgz") == 0 || strcmp(path + kept, ".taz") == 0;
        str_printf(&name, "%.*s%s", (int)kept, path, is_tar ? ".tar" : "");
    }
    return str_text(&name);
}

static void pack(gzipper *g, reader *in, const char *path, const file_info *info)
{
    bool is_named = opt_latest(g->c, NO_NAME, NAME, NAME) == NAME;
    int64_t modified = is_named && info->type == FILE_REGULAR ? time_seconds(info->modified_ns) : 0;
    const char *name = is_named && path ? path_base(path).ptr : NULL;
    gzip_put_header(&g->out, name, modified > 0 && modified <= UINT32_MAX ? (uint32_t)modified : 0, g->level);
    if (!g->packer)
        g->packer = packer_new(&g->out, g->level);
    for (span chunk; !g->out.error && read_chunk(in, &chunk);)
        packer_add(g->packer, chunk);
    g->sums = packer_end(g->packer);
    gzip_put_trailer(&g->out, g->sums);
    g->overhead = FRAME_BYTES + (name ? strlen(name) + 1 : 0);
    g->sums.packed += g->overhead;
}

static bool report_state(gzipper *g, const char *shown)
{
    unpack_state state = g->unpacker.state;
    if (state == UNPACK_GARBAGE)
        WARN(g, "%s: %s", shown, unpack_problem(state));
    else if (state > UNPACK_GARBAGE && !g->unpacker.in->error)
        cmd_error(g->c, "%s: %s", shown, unpack_problem(state));
    return state <= UNPACK_GARBAGE;
}

static bool unpack(gzipper *g, const char *shown, const file_info *info)
{
    unpacker *u = &g->unpacker;
    g->sums = (stream_sums){ 0 };
    for (span plain; !g->out.error && gunzip_next(u, &plain); g->sums.plain += plain.len) {
        if (!g->only_reads)
            put_span(&g->out, plain);
    }
    g->overhead = FRAME_BYTES + (u->header.name ? strlen(u->header.name) + 1 : 0);
    g->sums.crc = u->sums.crc;
    g->sums.packed = info->type == FILE_REGULAR ? (uint64_t)info->size : u->sums.packed + g->overhead;
    return report_state(g, shown);
}

static void list_line(gzipper *g, stream_sums sums, const char *name)
{
    put_format(&g->c->out, "%19llu %19llu %5.1f%% %s\n", (unsigned long long)sums.packed,
               (unsigned long long)sums.plain, saving(sums, g->overhead), name);
}

static void list(gzipper *g, const char *name, const file_info *info)
{
    if (!g->listed++ && !opt_flag(g->c, QUIET))
        put_format(&g->c->out, "%s%19s %19s  ratio uncompressed_name\n",
                   is_verbose(g) ? "method  crc     date  time  " : "", "compressed", "uncompressed");
    if (is_verbose(g)) {
        str time = { 0 };
        time_add(&(clock_face){ 0 }, &time, "%b %e %H:%M", info->modified_ns);
        put_format(&g->c->out, "defla %08x %s ", g->sums.crc, str_text(&time));
    }
    list_line(g, g->sums, name);
    g->totals.packed += g->sums.packed;
    g->totals.plain += g->sums.plain;
}

static bool open_output(gzipper *g, const char *name)
{
    if (opt_flag(g->c, FORCE))
        sys_unlink(name);
    int fd = sys_open(name, OPEN_WRITE | OPEN_CREATE | OPEN_EXCLUSIVE, 0600);
    if (fd == -EEXIST) {
        cmd_warn(g->c, "%s already exists;\tnot overwritten", name);
        g->c->status = g->c->status ? g->c->status : WARNED;
    } else if (fd < 0) {
        cmd_error(g->c, "%s: %s", name, sys_strerror(fd));
    } else {
        g->out.fd = fd;
    }
    return fd >= 0;
}

/* The new file takes the place of the old one, or goes if it is not whole. */
static void replace(gzipper *g, const char *path, const char *name, file_info info, bool is_whole)
{
    sys_close(g->out.fd);
    if (!is_whole) {
        sys_unlink(name);
        return;
    }
    if (g->unpacks && g->unpacker.header.modified && opt_latest(g->c, NO_NAME, NAME, -1) == NAME)
        info.modified_ns = time_from_seconds(g->unpacker.header.modified);
    sys_chmod(name, info.mode);
    sys_set_times(name, info.accessed_ns, info.modified_ns, true);
    int error = opt_flag(g->c, KEEP) || strcmp(path, name) == 0 ? 0 : sys_unlink(path);
    if (error)
        WARN(g, "%s: %s", path, sys_strerror(error));
}

static void announce(gzipper *g, const char *path, const char *name)
{
    str line = { 0 };
    if (path)
        str_printf(&line, "%s:\t", path);
    if (opt_flag(g->c, TEST))
        str_add_text(&line, " OK");
    else
        str_printf(&line, "%5.1f%%", saving(g->sums, g->overhead));
    if (path && !opt_flag(g->c, TEST))
        str_printf(&line, " -- %s %s", opt_flag(g->c, KEEP) ? "created" : "replaced with", name);
    str_add_char(&line, '\n');
    say(g, &line);
}

/* `path` is NULL for standard input. */
static void convert(gzipper *g, reader *in, const char *path, const file_info *info)
{
    const char *shown = path ? path : "stdin";
    bool replaces = path && !g->to_output;
    g->out = (writer){ .fd = 1 };
    in->tied = &g->out;
    bool copies = g->unpacks && !replaces && !g->only_reads && opt_flag(g->c, FORCE) && !starts_gzip(in);
    if (g->unpacks && !copies) {
        gunzip_start(&g->unpacker, in);
        if (!report_state(g, shown))
            return;
    }
    char *name = path && (replaces || g->only_reads) ? name_of_output(g, path) : task_strdup("stdout");
    if (replaces && !open_output(g, name))
        return;
    for (span chunk; copies && read_chunk(in, &chunk);)
        put_span(&g->out, chunk);
    if (!g->unpacks)
        pack(g, in, path, info);
    bool is_whole = (!g->unpacks || copies || unpack(g, shown, info)) && !in->error;
    int error = writer_finish(&g->out);
    if (replaces)
        replace(g, path, name, *info, is_whole && !error);
    if (error)
        cmd_fail(g->c, "%s: %s", name, sys_strerror(error));
    if (is_whole && opt_flag(g->c, LIST))
        list(g, name, info);
    else if (is_whole && is_verbose(g))
        announce(g, path, name);
    task_free(name);
}

static bool is_suitable(gzipper *g, const char *path, const file_info *info)
{
    bool forced = opt_flag(g->c, FORCE), recursive = opt_flag(g->c, RECURSIVE);
    size_t suffix = suffix_length(g, path);
    if (info->type == FILE_FOLDER) {
        WARN(g, "%s is a directory -- ignored", path);
    } else if (g->to_output) {
        return !(recursive && g->only_reads && !suffix);
    } else if (info->type == FILE_SYMLINK) {
        cmd_error(g->c, "%s: %s", path, sys_strerror(ELOOP));
    } else if (info->type != FILE_REGULAR) {
        WARN(g, "%s is not a directory or a regular file - ignored", path);
    } else if (info->links > 1 && !forced) {
        WARN(g, "%s has %llu other link%s -- file ignored", path, (unsigned long long)info->links - 1,
             info->links > 2 ? "s" : "");
    } else if (g->unpacks ? suffix : !suffix || forced) {
        return true;
    } else if (!recursive && !opt_flag(g->c, QUIET) && g->unpacks) {
        WARN(g, "%s: unknown suffix -- ignored", path);
    } else if (!recursive && !opt_flag(g->c, QUIET)) {
        cmd_warn(g->c, "%s already has %s suffix -- unchanged", path, path + strlen(path) - suffix);
    }
    return false;
}

static void convert_file(gzipper *g, const char *path)
{
    bool is_input = strcmp(path, "-") == 0;
    reader in;
    file_info info;
    if (!cmd_open(g->c, path, &in))
        return;
    sys_fstat(in.fd, &info);
    convert(g, &in, is_input ? NULL : path, &info);
    cmd_close(g->c, path, &in);
}

static void convert_operand(gzipper *g, const char *path)
{
    file_info info;
    str completed = { 0 };
    if (g->unpacks && sys_lstat(path, &info) == -ENOENT && !suffix_length(g, path)) {
        str_printf(&completed, "%s%s", path, g->suffix);
        path = str_text(&completed);
    }
    for (walk w = walk_start(path, g->to_output || opt_flag(g->c, FORCE) ? FOLLOW_ALL : FOLLOW_NONE); walk_next(&w);) {
        if (w.event == WALK_NO_INFO || w.event == WALK_UNREADABLE)
            cmd_error(g->c, "%s: %s", w.path, sys_strerror(w.error));
        else if (w.event != WALK_FILE && (w.event != WALK_ENTER || opt_flag(g->c, RECURSIVE)))
            continue;
        else if (is_suitable(g, w.path, &w.info))
            convert_file(g, w.path);
        walk_skip(&w);
    }
}

static int run_as(cmd *c, bool unpacks, bool to_output)
{
    c->self = command_find("gzip"); /* for the messages */
    gzipper g = { c, .only_reads = opt_flag(c, LIST) || opt_flag(c, TEST), DEFAULT_LEVEL, opt_text(c, SUFFIX, ".gz") };
    g.unpacks = unpacks || g.only_reads || opt_flag(c, DECOMPRESS);
    g.to_output = to_output || g.only_reads || opt_flag(c, TO_OUTPUT);
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        if (given->index == OPTION_DIGITS && !(g.level = (int)(given->count % 10)))
            cmd_usage(c, "invalid option -- '0'");
        if (given->index == FAST || given->index == BEST)
            g.level = given->index == FAST ? 1 : 9;
    }
    if (!*g.suffix)
        cmd_fail(c, "invalid suffix ''");
    for (int i = 0; i < c->argc || !i; i++) {
        if (!c->argc || strcmp(c->argv[i], "-") == 0)
            convert_file(&g, "-");
        else
            convert_operand(&g, c->argv[i]);
    }
    if (g.listed > 1 && !opt_flag(c, QUIET)) {
        put_repeated(&c->out, ' ', is_verbose(&g) ? 28 : 0);
        list_line(&g, g.totals, "(totals)");
    }
    return c->status;
}

static int run_gzip(cmd *c)
{
    return run_as(c, false, false);
}

static int run_gunzip(cmd *c)
{
    return run_as(c, true, false);
}

static int run_zcat(cmd *c)
{
    return run_as(c, true, true);
}

const command cmd_gzip = {
    "gzip",   "[OPTION]... [FILE]...", "Compress each FILE into FILE.gz.", options, COUNT(options),
    run_gzip, .flags = CMD_DIGITS,
};
const command cmd_gunzip = {
    "gunzip",   "[OPTION]... [FILE]...", "Decompress each FILE.gz into FILE.", options, COUNT(options),
    run_gunzip, .flags = CMD_DIGITS,
};
const command cmd_zcat = {
    "zcat",   "[OPTION]... [FILE]...", "Decompress files to standard output.", options, COUNT(options),
    run_zcat, .flags = CMD_DIGITS,
};
