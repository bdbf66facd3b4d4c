#include "commands/files/attributes.h"
#include "commands/files/names.h"
#include "commands/files/times.h"
#include "commands/files/walk.h"

enum {
    HUMAN,
    SI,
    KILOBYTES,
    MEGABYTES,
    BYTES,
    BLOCK_SIZE,
    APPARENT,
    INODES,
    ALL,
    SUMMARIZE,
    MAX_DEPTH,
    TOTAL,
    SEPARATE,
    THRESHOLD,
    NO_LINKS,
    START_LINKS,
    START_LINKS_TOO,
    ALL_LINKS,
    COUNT_LINKS,
    EXCLUDE,
    EXCLUDE_FROM,
    FILES_FROM,
    TIME,
    TIME_STYLE,
    NUL,
    ONE_FS,
};
static const cmd_option options[] = {
    [HUMAN] = { 'h', "human-readable", OPT_FLAG, "sizes such as 1.5K and 23M" },
    [SI] = { 0, "si", OPT_FLAG, "the same, in powers of 1000" },
    [KILOBYTES] = { 'k', NULL, OPT_FLAG, "count in KiB (default)" },
    [MEGABYTES] = { 'm', NULL, OPT_FLAG, "count in MiB" },
    [BYTES] = { 'b', "bytes", OPT_FLAG, "count apparent sizes, in bytes" },
    [BLOCK_SIZE] = { 'B', "block-size", OPT_TEXT, "count in this unit" },
    [APPARENT] = { 0, "apparent-size", OPT_FLAG, "count sizes, not blocks of 4 KB" },
    [INODES] = { 0, "inodes", OPT_FLAG, "count files" },
    [ALL] = { 'a', "all", OPT_FLAG, "show files too" },
    [SUMMARIZE] = { 's', "summarize", OPT_FLAG, "show only each operand" },
    [MAX_DEPTH] = { 'd', "max-depth", OPT_COUNT, "show nothing deeper than this" },
    [TOTAL] = { 'c', "total", OPT_FLAG, "add a grand total" },
    [SEPARATE] = { 'S', "separate-dirs", OPT_FLAG, "leave subfolders out of a folder's size" },
    [THRESHOLD] = { 't', "threshold", OPT_TEXT, "show only what is this large; or this small, if negative" },
    [NO_LINKS] = { 'P', "no-dereference", OPT_FLAG, "follow no links (default)" },
    [START_LINKS] = { 'D', "dereference-args", OPT_FLAG, "follow links that are operands" },
    [START_LINKS_TOO] = { 'H', NULL, OPT_FLAG, NULL },
    [ALL_LINKS] = { 'L', "dereference", OPT_FLAG, "follow all links" },
    [COUNT_LINKS] = { 'l', "count-links", OPT_FLAG, "count a file once for each name" },
    [EXCLUDE] = { 0, "exclude", OPT_TEXT, "leave out what matches this pattern" },
    [EXCLUDE_FROM] = { 'X', "exclude-from", OPT_TEXT, "leave out what matches a pattern in this file" },
    [FILES_FROM] = { 0, "files0-from", OPT_TEXT, "take NUL-terminated names from this file" },
    [TIME] = { 0, "time", OPT_OPTIONAL, "show the latest mtime, atime or ctime" },
    [TIME_STYLE] = { 0, "time-style", OPT_TEXT, "full-iso, long-iso, iso or +FORMAT" },
    [NUL] = { '0', "null", OPT_FLAG, "end each line with NUL" },
    [ONE_FS] = { 'x', "one-file-system", OPT_FLAG, "stay on one file system; there is only one" },
};

typedef struct {
    uint64_t size, own_size; /* with and without subfolders */
    int64_t time;
} amount;

typedef struct {
    cmd *c;
    size_unit unit;
    uint64_t least, most, depth;
    pattern_list excluded;
    int which_time;
    const char *time_format; /* NULL shows no time */
    clock_face face;
    file_set seen;
    amount *sums; /* the grand total, then one for each folder being visited */
    size_t sum_capacity;
} du;

static void show(du *d, uint64_t size, int64_t time, const char *path)
{
    short_text text = size_text(size, d->unit);
    str line = { 0 };
    str_printf(&line, "%s\t", text.text);
    if (d->time_format) {
        time_add(&d->face, &line, d->time_format, time);
        str_add_char(&line, '\t');
    }
    put_format(&d->c->out, "%s%s%c", str_text(&line), path, opt_flag(d->c, NUL) ? '\0' : '\n');
    str_free(&line);
}

static amount measure(const du *d, const file_info *info)
{
    bool is_apparent = opt_flag(d->c, APPARENT) || opt_flag(d->c, BYTES);
    uint64_t size = opt_flag(d->c, INODES) ? 1 : is_apparent ? (uint64_t)info->size : file_blocks(info) * 512;
    return (amount){ size, size,
                     d->which_time == 0   ? info->modified_ns
                     : d->which_time <= 3 ? info->accessed_ns
                                          : info->changed_ns };
}

static void complete(du *d, const walk *w, amount a)
{
    bool folder = w->info.type == FILE_FOLDER;
    amount *sum = &d->sums[w->depth];
    sum->size += a.size;
    sum->own_size += folder ? 0 : a.size;
    sum->time = a.time > sum->time ? a.time : sum->time;
    uint64_t size = opt_flag(d->c, SEPARATE) ? a.own_size : a.size;
    if (w->depth <= d->depth && (folder || !w->depth || opt_flag(d->c, ALL)) && size >= d->least && size <= d->most)
        show(d, size, a.time, w->path);
}

static void count_tree(du *d, const char *path)
{
    int links = opt_latest(d->c, NO_LINKS, ALL_LINKS, NO_LINKS);
    for (walk w = walk_start(path, links == ALL_LINKS ? FOLLOW_ALL : links - NO_LINKS); walk_next(&w);) {
        if (w.event == WALK_UNREADABLE)
            file_error(d->c, "cannot read directory", w.path, w.error);
        if (w.event == WALK_LEAVE || w.event == WALK_UNREADABLE) {
            complete(d, &w, d->sums[w.depth + 1]);
        } else if (w.event == WALK_LOOP || pattern_list_covers(&d->excluded, w.path, 0)) {
            walk_skip(&w);
        } else if (w.event == WALK_NO_INFO) {
            file_error(d->c, "cannot access", w.path, w.error);
        } else if (w.info.type == FILE_SYMLINK && (w.follow == FOLLOW_ALL || (w.follow == FOLLOW_START && !w.depth))) {
            file_error(d->c, "cannot access", w.path, -ENOENT);
        } else if (!opt_flag(d->c, COUNT_LINKS) && file_set_add(&d->seen, &w.info, "")) {
            walk_skip(&w);
        } else if (w.event == WALK_FILE) {
            complete(d, &w, measure(d, &w.info));
        } else {
            if (w.depth + 1 == d->sum_capacity)
                d->sums = task_resize_array(d->sums, d->sum_capacity *= 2, sizeof *d->sums);
            d->sums[w.depth + 1] = measure(d, &w.info);
        }
    }
}

static void read_sizes(du *d)
{
    static const char *const units[] = { "human-readable", "si", "1K", "1M", "1" };
    cmd *c = d->c;
    int option = opt_latest(c, HUMAN, BLOCK_SIZE, KILOBYTES);
    d->unit = size_unit_parse(c, option == BLOCK_SIZE ? opt_text(c, option, "") : units[option]);
    if (opt_flag(c, INODES) && !d->unit.is_human)
        d->unit = (size_unit){ .bytes = 1 };
    const char *threshold = opt_text(c, THRESHOLD, "0");
    if (!parse_count(threshold + (*threshold == '-'), *threshold == '-' ? &d->most : &d->least) || !d->most)
        cmd_fail(c, "invalid -t argument '%s'", threshold);
}

static void read_options(du *d)
{
    static const char *const time_formats[] = { FULL_TIME_FORMAT, "%Y-%m-%d %H:%M", "%Y-%m-%d" };
    cmd *c = d->c;
    read_sizes(d);
    d->depth = opt_count(c, MAX_DEPTH, opt_flag(c, SUMMARIZE) ? 0 : UINT64_MAX);
    if (opt_flag(c, SUMMARIZE) && opt_flag(c, ALL))
        cmd_usage(c, "cannot both summarize and show all entries");
    if (opt_flag(c, SUMMARIZE) && d->depth)
        cmd_usage(c, "warning: summarizing conflicts with --max-depth=%s", opt_text(c, MAX_DEPTH, ""));
    for (int i = 0; i < c->given_count; i++) {
        if (c->given[i].index == EXCLUDE)
            pattern_list_add(&d->excluded, c->given[i].value);
        else if (c->given[i].index == EXCLUDE_FROM)
            pattern_list_read(c, &d->excluded, c->given[i].value);
    }
    if (!opt_flag(c, TIME))
        return;
    const char *style = opt_text(c, TIME_STYLE, "long-iso");
    d->which_time = cmd_choose(c, "--time", opt_text(c, TIME, "mtime"), "mtime atime access use ctime status");
    d->time_format =
        *style == '+' ? style + 1 : time_formats[cmd_choose(c, "time style", style, "full-iso long-iso iso")];
}

static int run(cmd *c)
{
    du d = { .c = c, .most = UINT64_MAX, .sum_capacity = 8 };
    read_options(&d);
    d.sums = task_resize_array(NULL, d.sum_capacity, sizeof *d.sums);
    d.sums[0] = (amount){ .time = INT64_MIN };
    const char *list = opt_text(c, FILES_FROM, NULL);
    if (list)
        cmd_expect_operands(c, 0, 0);
    else if (!c->argc)
        count_tree(&d, ".");
    for (char **path = list ? read_names(c, list, '\0') : c->argv; *path; path++)
        count_tree(&d, *path);
    if (opt_flag(c, TOTAL))
        show(&d, d.sums[0].size, d.sums[0].time, "total");
    return c->status;
}

const command cmd_du = {
    "du",    "[OPTION]... [FILE]...", "Show how much space files take, folder by folder.",
    options, COUNT(options),          .run = run,
};
