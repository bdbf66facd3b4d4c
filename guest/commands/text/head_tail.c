/* head and tail: each cuts its input at a place counted from either end, and prints one side. */
#include "commands/text/text.h"

#include <stdlib.h>

enum {
    BYTES,
    LINES,
    QUIET,
    VERBOSE,
    ZERO,
    HEAD_OPTIONS,
    FOLLOW = HEAD_OPTIONS,
    FOLLOW_HOW,
    BY_NAME,
    RETRY,
    PID,
    SLEEP
};
static const cmd_option options[] = {
    [BYTES] = { 'c', "bytes", OPT_TEXT, "count bytes" },
    [LINES] = { 'n', "lines", OPT_TEXT,
                "count lines (default 10); head -n -N leaves out the last N, tail -n +N starts at line N" },
    [QUIET] = { 'q', "quiet", OPT_FLAG, "never print file names" },
    [VERBOSE] = { 'v', "verbose", OPT_FLAG, "always print file names" },
    [ZERO] = ZERO_OPTION,
    [FOLLOW] = { 'f', NULL, OPT_FLAG, "keep printing what is appended" },
    [FOLLOW_HOW] = { 0, "follow", OPT_OPTIONAL, "as -f, by descriptor or by name" },
    [BY_NAME] = { 'F', NULL, OPT_FLAG, "the same as --follow=name --retry" },
    [RETRY] = { 0, "retry", OPT_FLAG, "keep trying a file that is missing" },
    [PID] = { 0, "pid", OPT_COUNT, "stop following when this process has ended" },
    [SLEEP] = { 's', "sleep-interval", OPT_TEXT, "seconds between looks" },
};

typedef struct {
    bool is_tail, bytes, from_end, banners;
    char delimiter;
    uint64_t count;
    int shown; /* the operand whose banner came last, or -1 */
} cutter;

/* Where the last lines or bytes begin. */
static size_t last_part(const cutter *s, span text)
{
    if (s->bytes || !s->count)
        return text.len - smaller(text.len, s->count);
    uint64_t left = s->count;
    for (size_t at = text.len ? text.len - 1 : 0; at; at--)
        if (text.ptr[at - 1] == s->delimiter && !--left)
            return at;
    return 0;
}

/* Leaves only the last part in the reader. What comes before goes to `before`, if that is not NULL. */
static void keep_last_part(const cutter *s, reader *in, writer *before)
{
    size_t kept = 0;
    for (bool more = true; more;) {
        more = reader_fill(in);
        size_t held = in->end - in->start;
        if (!held || (more && held / 2 < kept))
            continue;
        size_t passed = last_part(s, (span){ in->buffer + in->start, held });
        pass_bytes(in, before, passed);
        kept = held - passed;
    }
}

/* Skips most of a large file, by trying ever longer ends of it. */
static void seek_near_end(const cutter *s, reader *in)
{
    file_info info;
    if (sys_fstat(in->fd, &info) || info.type != FILE_REGULAR)
        return;
    int64_t first = sys_seek(in->fd, 0, SEEK_FROM_HERE);
    for (int64_t window = 32 << 10; first >= 0 && window < (info.size - first) / 4; window *= 8) {
        span text;
        sys_seek(in->fd, info.size - window, SEEK_FROM_START);
        read_bytes(in, (size_t)window, &text);
        if (last_part(s, text)) {
            in->start -= text.len;
            return;
        }
        reader_finish(in);
        sys_seek(in->fd, first, SEEK_FROM_START);
    }
}

static void cut(const cutter *s, reader *in, writer *out)
{
    writer *before = s->is_tail ? NULL : out;
    if (s->from_end && s->is_tail)
        seek_near_end(s, in);
    if (s->from_end)
        keep_last_part(s, in, before);
    else if (s->bytes)
        pass_bytes(in, before, s->count);
    else
        pass_lines(in, before, s->count, s->delimiter);
    if (s->is_tail)
        pass_bytes(in, out, UINT64_MAX);
}

static const char *shown_name(const char *path)
{
    return same_text(path, "-") ? "standard input" : path;
}

static void banner(cmd *c, cutter *s, int operand)
{
    if (s->banners && s->shown != operand)
        put_format(&c->out, "%s==> %s <==\n", s->shown < 0 ? "" : "\n", shown_name(operand_or_stdin(c, operand)));
    s->shown = operand;
}

/* Takes a new file that has come to have the name. */
static void reopen(cmd *c, const char *path, int *fd)
{
    file_info named, held;
    if (sys_stat(path, &named) || (*fd >= 0 && !sys_fstat(*fd, &held) && held.inode == named.inode))
        return;
    cmd_warn(c, "'%s' has %s;  following new file", path, *fd < 0 ? "appeared" : "been replaced");
    if (*fd >= 0)
        sys_close(*fd);
    *fd = sys_open(path, OPEN_READ, 0);
}

/* Prints what is new. Returns false if this is nothing that can grow. */
static bool print_growth(cmd *c, cutter *s, int operand, int fd)
{
    file_info info;
    if (fd < 0 || sys_fstat(fd, &info) || info.type != FILE_REGULAR)
        return false;
    if (info.size < sys_seek(fd, 0, SEEK_FROM_HERE)) {
        cmd_warn(c, "%s: file truncated", operand_or_stdin(c, operand));
        sys_seek(fd, 0, SEEK_FROM_START);
    }
    reader in = { .fd = fd, .tied = &c->out };
    if (reader_fill(&in))
        banner(c, s, operand);
    pass_bytes(&in, &c->out, UINT64_MAX);
    reader_finish(&in);
    return true;
}

static void follow(cmd *c, cutter *s, int *fds, int count)
{
    bool retry = opt_flag(c, BY_NAME) || opt_flag(c, RETRY);
    bool by_name =
        cmd_choose(c, "--follow", opt_text(c, FOLLOW_HOW, "descriptor"), "descriptor name") || opt_flag(c, BY_NAME);
    double seconds = strtod(opt_text(c, SLEEP, "0.01"), NULL);
    int pid = (int)opt_count(c, PID, 0);
    for (bool going = true; going;) {
        bool alive = !pid || task_kill(pid, 0, false) == 0, any = false;
        for (int i = 0; i < count; i++) {
            if (fds[i] != 0 && (by_name || (retry && fds[i] < 0)))
                reopen(c, operand_or_stdin(c, i), &fds[i]);
            any |= print_growth(c, s, i, fds[i]) || (retry && fds[i] < 0);
        }
        going = !writer_flush(&c->out) && alive && any;
        if (going)
            task_sleep(seconds > 0.001 && seconds < 1e9 ? (uint64_t)(seconds * 1000) : 1);
    }
}

/* Turns a first word of the old form, such as -5, -5c or +5, into options. */
static void parse_words(cmd *c, bool is_tail)
{
    char **words = task_resize_array(NULL, (size_t)c->argc + 2, sizeof *words);
    int count = 0, used = 0;
    const char *old = c->argc ? c->argv[0] : "";
    if ((*old == '-' || (*old == '+' && is_tail)) && is_digit(old[1])) {
        int digits = (int)strspn(old + 1, "0123456789");
        const char *letters = old + 1 + digits;
        bool sized = *letters && strchr("bkm", *letters), bytes = sized || *letters == 'c';
        str word = { 0 };
        str_printf(&word, "-%c%s%.*s", bytes ? 'c' : 'n', *old == '+' ? "+" : "", digits + sized, old + 1);
        words[count++] = str_text(&word);
        letters += bytes || *letters == 'l';
        if (*letters) {
            words[count] = task_strdup(letters - 1);
            *words[count++] = '-';
        }
        used = 1;
    }
    for (; used < c->argc; used++)
        words[count++] = same_text(c->argv[used], "--silent") ? task_strdup("-q") : c->argv[used];
    cmd_parse(c, count, words, 0);
}

static cutter parse(cmd *c, bool is_tail)
{
    parse_words(c, is_tail);
    int unit = opt_latest(c, BYTES, LINES, LINES);
    const char *amount = opt_text(c, unit, "10");
    cutter s = {
        .is_tail = is_tail,
        .bytes = unit == BYTES,
        .from_end = is_tail ? *amount != '+' : *amount == '-',
        .banners = opt_latest(c, QUIET, VERBOSE, c->argc > 1 ? VERBOSE : QUIET) == VERBOSE,
        .delimiter = opt_delimiter(c, ZERO),
        .shown = -1,
    };
    if (!parse_count(amount + (*amount == '-'), &s.count))
        cmd_fail(c, "invalid number of %s: ‘%s’", s.bytes ? "bytes" : "lines", amount + (*amount == '-'));
    s.count -= is_tail && !s.from_end && s.count;
    return s;
}

static int head_tail_run(cmd *c)
{
    cutter s = parse(c, c->self->option_count > HEAD_OPTIONS);
    bool following = opt_latest(c, FOLLOW, BY_NAME, 0);
    if (s.is_tail && s.from_end && !s.count && !following)
        return 0;
    int count = c->argc ? c->argc : 1;
    int *fds = task_resize_array(NULL, (size_t)count, sizeof *fds);
    for (int i = 0; i < count; i++) {
        const char *path = operand_or_stdin(c, i);
        fds[i] = same_text(path, "-") ? 0 : sys_open(path, OPEN_READ, 0);
        if (fds[i] < 0) {
            cmd_error(c, "cannot open '%s' for reading: %s", path, sys_strerror(fds[i]));
            continue;
        }
        reader in = { .fd = fds[i], .tied = &c->out };
        banner(c, &s, i);
        cut(&s, &in, &c->out);
        if (in.error)
            cmd_error(c, "error reading '%s': %s", shown_name(path), sys_strerror(in.error));
        reader_finish(&in);
        if (!following && !same_text(path, "-"))
            sys_close(in.fd);
    }
    if (following)
        follow(c, &s, fds, count);
    return c->status;
}

const command cmd_head = {
    "head",        "[OPTION]... [FILE]...", "Print the start of each file.", options, HEAD_OPTIONS,
    head_tail_run, .flags = CMD_RAW_ARGS
};
const command cmd_tail = { "tail",         "[OPTION]... [FILE]...", "Print the end of each file.", options,
                           COUNT(options), head_tail_run,           .flags = CMD_RAW_ARGS };
