#include "commands/files/attributes.h"
#include "commands/files/names.h"
#include "commands/files/ordering.h"
#include "commands/files/times.h"
#include "commands/files/walk.h"
#include "commands/lib/pattern.h"
#include "commands/lib/utf8.h"

enum {
    BY_VERSIONS,
    BY_TIME,
    BY_CHANGE,
    UNSORTED,
    SORT,
    FOLDERS_FIRST,
    FILES_FIRST,
    REVERSE,
    ALL,
    ONLY_FOLDERS,
    FOLLOW,
    FULL_PATH,
    LEVEL,
    MATCH,
    IGNORE,
    IGNORE_CASE,
    MATCH_FOLDERS,
    PRUNE,
    FILE_LIMIT,
    NO_REPORT,
    CHARSET,
    OUTPUT,
    HIDE_CONTROLS,
    RAW_NAMES,
    QUOTES,
    MODE,
    OWNER,
    GROUP,
    SIZE,
    HUMAN,
    SI,
    SUMS,
    DATE,
    TIME_FORMAT,
    INODES,
    CLASSIFY,
    NO_LINES,
    JSON,
    NO_COLOR,
    ONE_FS,
};

static const cmd_option options[] = {
    [BY_VERSIONS] = { 'v', NULL, OPT_FLAG, "sort the numbers within names" },
    [BY_TIME] = { 't', NULL, OPT_FLAG, "sort by time of modification" },
    [BY_CHANGE] = { 'c', NULL, OPT_FLAG, "sort by time of the last change of status" },
    [UNSORTED] = { 'U', NULL, OPT_FLAG, "do not sort" },
    [SORT] = { 0, "sort", OPT_TEXT, "version, mtime, ctime, none, name or size" },
    [FOLDERS_FIRST] = { 0, "dirsfirst", OPT_FLAG, "put folders before files" },
    [FILES_FIRST] = { 0, "filesfirst", OPT_FLAG, "put files before folders" },
    [REVERSE] = { 'r', NULL, OPT_FLAG, "reverse the order" },
    [ALL] = { 'a', NULL, OPT_FLAG, "show names that start with a dot" },
    [ONLY_FOLDERS] = { 'd', NULL, OPT_FLAG, "show only folders" },
    [FOLLOW] = { 'l', NULL, OPT_FLAG, "follow links to folders" },
    [FULL_PATH] = { 'f', NULL, OPT_FLAG, "show each whole path" },
    [LEVEL] = { 'L', NULL, OPT_COUNT, "go at most this deep" },
    [MATCH] = { 'P', NULL, OPT_TEXT, "show only files that match one of these patterns: '*.c|*.h'" },
    [IGNORE] = { 'I', NULL, OPT_TEXT, "leave out what matches one of these patterns" },
    [IGNORE_CASE] = { 0, "ignore-case", OPT_FLAG, "ignore case in patterns" },
    [MATCH_FOLDERS] = { 0, "matchdirs", OPT_FLAG, "show the files directly in a folder that -P matches" },
    [PRUNE] = { 0, "prune", OPT_FLAG, "leave out empty folders" },
    [FILE_LIMIT] = { 0, "filelimit", OPT_COUNT, "do not open folders with more entries than this" },
    [NO_REPORT] = { 0, "noreport", OPT_FLAG, "leave out the counts at the end" },
    [CHARSET] = { 0, "charset", OPT_TEXT, "draw with utf-8 or ascii" },
    [OUTPUT] = { 'o', NULL, OPT_TEXT, "write to this file" },
    [HIDE_CONTROLS] = { 'q', NULL, OPT_FLAG, "show ? for what cannot be printed" },
    [RAW_NAMES] = { 'N', NULL, OPT_FLAG, "show it as it is" },
    [QUOTES] = { 'Q', NULL, OPT_FLAG, "put names in double quotes" },
    [MODE] = { 'p', NULL, OPT_FLAG, "show modes" },
    [OWNER] = { 'u', NULL, OPT_FLAG, "show owners" },
    [GROUP] = { 'g', NULL, OPT_FLAG, "show groups" },
    [SIZE] = { 's', NULL, OPT_FLAG, "show sizes in bytes" },
    [HUMAN] = { 'h', NULL, OPT_FLAG, "show sizes as 1.5K or 23M" },
    [SI] = { 0, "si", OPT_FLAG, "the same, in powers of 1000" },
    [SUMS] = { 0, "du", OPT_FLAG, "a folder's size includes what is listed in it" },
    [DATE] = { 'D', NULL, OPT_FLAG, "show times" },
    [TIME_FORMAT] = { 0, "timefmt", OPT_TEXT, "show times in this format" },
    [INODES] = { 0, "inodes", OPT_FLAG, "show each file's number" },
    [CLASSIFY] = { 'F', NULL, OPT_FLAG, "put / after folders, * after programs and | after pipes" },
    [NO_LINES] = { 'i', NULL, OPT_FLAG, "do not indent" },
    [JSON] = { 'J', NULL, OPT_FLAG, "print JSON" },
    [NO_COLOR] = { 'n', NULL, OPT_FLAG, "no colors; the default" },
    [ONE_FS] = { 'x', NULL, OPT_FLAG, "stay on one file system; there is only one" },
};

enum { SORT_VERSION, SORT_MODIFIED, SORT_CHANGED, SORT_NONE, SORT_NAME, SORT_SIZE };

typedef struct branch {
    ordered as;
    char *path, *target;
    file_info info, behind; /* `behind` follows a link */
    const char *remark;     /* why it was not opened */
    struct branch *children;
    size_t count;
} branch;

typedef struct {
    cmd *c;
    int sort;
    const char *const *lines; /* before a name, the last name, what is below a name, and below the last */
    file_set opened;
    uint64_t folders, files, bytes;
    clock_face face;
    str prefix, line;
} tree;

static bool holds_files(const branch *b)
{
    return b->behind.type == FILE_FOLDER;
}

static bool matches(const cmd *c, int option, const branch *b)
{
    unsigned flags = opt_flag(c, IGNORE_CASE) ? PATTERN_FOLD_CASE : 0;
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        for (const char *at = given->index == option ? given->value : NULL; at;) {
            span pattern = { at, strcspn(at, "|") };
            at = at[pattern.len] ? at + pattern.len + 1 : NULL;
            pattern.len -= pattern.len && pattern.ptr[pattern.len - 1] == '/' && holds_files(b);
            if (pattern_match(pattern, span_of(b->as.name), flags))
                return true;
        }
    }
    return false;
}

static int look(const tree *t, branch *b)
{
    int error = sys_lstat(b->path, &b->info);
    if (b->info.type != FILE_SYMLINK || sys_readlink(b->path, &b->target) || sys_stat(b->path, &b->behind))
        b->behind = b->info;
    int grouping = opt_latest(t->c, FOLDERS_FIRST, FILES_FIRST, -1);
    b->as.group = grouping >= 0 && holds_files(b) != (grouping == FOLDERS_FIRST);
    return error;
}

static bool is_shown(const cmd *c, const branch *b, bool filters)
{
    bool opens = b->info.type == FILE_FOLDER || (holds_files(b) && opt_flag(c, FOLLOW));
    return (*b->as.name != '.' || opt_flag(c, ALL)) && (holds_files(b) || !opt_flag(c, ONLY_FOLDERS)) &&
           (opens || !filters || matches(c, MATCH, b)) && !matches(c, IGNORE, b);
}

static void read_children(tree *t, branch *b, bool filters)
{
    folder_entry *entries;
    ssize_t found = sys_list(b->path, &entries);
    if (found < 0) {
        b->remark = "error opening dir";
        return;
    }
    b->children = task_resize_array(NULL, (size_t)found + 1, sizeof *b->children);
    for (ssize_t i = 0; i < found; i++, task_poll()) {
        branch child = { { entries[i].name }, path_join(b->path, span_of(entries[i].name)) };
        if (!look(t, &child) && is_shown(t->c, &child, filters))
            b->children[b->count++] = child;
    }
    uint64_t limit = opt_count(t->c, FILE_LIMIT, 0);
    if (limit && b->count > limit) {
        str remark = { 0 };
        str_printf(&remark, "%zu entries exceeds filelimit, not opening dir", b->count);
        b->remark = str_text(&remark);
        b->count = 0;
    }
}

static void grow(tree *t, branch *b, uint64_t depth, bool filters)
{
    static const ordering by[] = { BY_VERSION, BY_FIGURE, BY_FIGURE, BY_NOTHING, BY_NAME, BY_FIGURE };
    cmd *c = t->c;
    if (task_stack_low())
        cmd_fail(c, "%s: the folders nest too deep; use -L", b->path);
    if (opt_flag(c, FOLLOW) && file_set_add(&t->opened, &b->behind, "") && b->target) {
        b->remark = "recursive, not followed";
        return;
    }
    read_children(t, b, filters);
    size_t kept = 0;
    for (size_t i = 0; i < b->count; i++) {
        branch *child = &b->children[i];
        bool is_match = opt_flag(c, MATCH_FOLDERS) && matches(c, MATCH, child);
        if (holds_files(child) && (!child->target || opt_flag(c, FOLLOW)) && depth < opt_count(c, LEVEL, UINT64_MAX))
            grow(t, child, depth + 1, opt_flag(c, MATCH) && !is_match);
        if (holds_files(child) && !child->count && !is_match && opt_flag(c, PRUNE) && !opt_flag(c, ONLY_FOLDERS))
            continue;
        b->info.size += opt_flag(c, SUMS) ? child->info.size : 0;
        child->as.figure = t->sort == SORT_SIZE      ? -child->info.size
                           : t->sort == SORT_CHANGED ? child->info.changed_ns
                                                     : child->info.modified_ns;
        b->children[kept++] = *child;
    }
    b->count = kept;
    order_items(b->children, kept, sizeof *b, by[t->sort], opt_flag(c, REVERSE));
}

static bool shows_size(const cmd *c)
{
    return opt_latest(c, SIZE, SUMS, -1) >= 0;
}

static bool is_human(const cmd *c)
{
    return opt_latest(c, HUMAN, SI, -1) >= 0;
}

/* Unlike ls, tree rounds to the nearest. */
static void add_size(tree *t, uint64_t size, bool pads)
{
    double unit = opt_flag(t->c, SI) ? 1000 : 1024, scaled = (double)size;
    const char *letter = opt_flag(t->c, SI) ? "BkMGTPE" : "BKMGTPE";
    for (; is_human(t->c) && scaled >= unit; letter++)
        scaled /= unit;
    if (*letter == 'B')
        str_printf(&t->line, "%*llu", !pads ? 0 : is_human(t->c) ? 4 : 11, (unsigned long long)size);
    else
        str_printf(&t->line, "%*.*f%c", pads ? 3 : 0, scaled < 10, scaled, *letter);
}

static bool shows_time(const cmd *c)
{
    return opt_latest(c, DATE, TIME_FORMAT, -1) >= 0;
}

static void add_time(tree *t, str *out, const file_info *info)
{
    int64_t time = t->sort == SORT_CHANGED ? info->changed_ns : info->modified_ns;
    const char *format = time_is_recent(time, time_now()) ? "%b %e %R" : "%b %e  %Y";
    time_add(&t->face, out, opt_text(t->c, TIME_FORMAT, format), time);
}

static void add_details(tree *t, const file_info *info)
{
    str *out = &t->line;
    size_t start = out->len;
    if (opt_flag(t->c, INODES))
        str_printf(out, " %7llu", (unsigned long long)info->inode);
    if (opt_flag(t->c, MODE))
        str_printf(out, " %s", mode_text(info->type, info->mode).text);
    for (int i = 0; i < opt_flag(t->c, OWNER) + opt_flag(t->c, GROUP); i++)
        str_printf(out, " %-8s", OWNER_NAME);
    if (shows_size(t->c)) {
        str_add_char(out, ' ');
        add_size(t, (uint64_t)info->size, true);
    }
    if (shows_time(t->c)) {
        str_add_char(out, ' ');
        add_time(t, out, info);
    }
    if (out->len > start) {
        out->ptr[start] = '[';
        str_add_text(out, "]  ");
    }
}

static void add_name(tree *t, const char *name)
{
    const char *quote = opt_flag(t->c, QUOTES) ? "\"" : "";
    str_add_text(&t->line, quote);
    for (size_t left = strlen(name), len; left; name += len, left -= len) {
        uint32_t c;
        len = utf8_decode(name, left, &c);
        if ((c < CHAR_RAW && char_is(c, CLASS_PRINT)) || opt_flag(t->c, RAW_NAMES))
            str_add(&t->line, name, len);
        else
            str_printf(&t->line, opt_flag(t->c, HIDE_CONTROLS) ? "?" : "\\%03o", c % CHAR_RAW);
    }
    str_add_text(&t->line, quote);
}

static void add_mark(tree *t, const file_info *info)
{
    if (!opt_flag(t->c, CLASSIFY))
        return;
    if (info->type == FILE_FOLDER && !opt_flag(t->c, ONLY_FOLDERS))
        str_add_char(&t->line, '/');
    else if (info->type == FILE_PIPE || (info->type == FILE_REGULAR && (info->mode & 0111)))
        str_add_char(&t->line, info->type == FILE_PIPE ? '|' : '*');
}

static const char *shown_name(const tree *t, const branch *b)
{
    return opt_flag(t->c, FULL_PATH) ? b->path : b->as.name;
}

static void flush_line(tree *t)
{
    put_span(&t->c->out, str_span(&t->line));
    t->line.len = 0;
    task_poll();
}

static void print_text(tree *t, const branch *b)
{
    if (b->info.links)
        add_details(t, &b->info);
    add_name(t, shown_name(t, b));
    if (b->target) {
        str_add_text(&t->line, " -> ");
        add_name(t, b->target);
    }
    add_mark(t, &b->behind);
    str_printf(&t->line, b->remark ? "  [%s]\n" : "\n", b->remark);
    flush_line(t);
    size_t indent = t->prefix.len;
    for (size_t i = 0; i < b->count; i++) {
        bool last = i + 1 == b->count;
        t->prefix.len = indent;
        str_printf(&t->line, "%s%s", str_text(&t->prefix), t->lines[last]);
        str_add_text(&t->prefix, t->lines[2 + last]);
        print_text(t, &b->children[i]);
    }
    t->prefix.len = indent;
}

static void add_member(tree *t, const char *key, const char *text)
{
    str_printf(&t->line, ",\"%s\":\"", key);
    for (; *text; text++) {
        if (*text == '\t' || *text == '\n')
            str_add_text(&t->line, *text == '\t' ? "\\t" : "\\n");
        else
            str_printf(&t->line, (unsigned char)*text < ' ' ? "\\u%04x" : strchr("\"\\", *text) ? "\\%c" : "%c", *text);
    }
    str_add_char(&t->line, '"');
}

static void add_json_details(tree *t, const file_info *info)
{
    if (opt_flag(t->c, INODES))
        str_printf(&t->line, ",\"inode\":%llu", (unsigned long long)info->inode);
    if (opt_flag(t->c, MODE))
        str_printf(&t->line, ",\"mode\":\"%04o\",\"prot\":\"%s\"", info->mode, mode_text(info->type, info->mode).text);
    if (opt_flag(t->c, OWNER))
        add_member(t, "user", OWNER_NAME);
    if (opt_flag(t->c, GROUP))
        add_member(t, "group", OWNER_NAME);
    if (shows_size(t->c)) {
        str_add_text(&t->line, is_human(t->c) ? ",\"size\":\"" : ",\"size\":");
        add_size(t, (uint64_t)info->size, false);
        str_add_text(&t->line, is_human(t->c) ? "\"" : "");
    }
    if (shows_time(t->c)) {
        str time = { 0 };
        add_time(t, &time, info);
        add_member(t, "time", str_text(&time));
        str_free(&time);
    }
}

static void add_json_break(tree *t, int depth)
{
    if (!opt_flag(t->c, NO_LINES))
        str_printf(&t->line, "\n%*s", 2 * depth, "");
}

static void print_json(tree *t, const branch *b, int depth)
{
    static const char *const types[] = { "file", "directory", "link", "char", "fifo" };
    add_json_break(t, depth);
    str_printf(&t->line, "{\"type\":\"%s\"", b->info.links ? types[b->info.type] : "unknown");
    add_member(t, "name", shown_name(t, b));
    if (b->target)
        add_member(t, "target", b->target);
    add_json_details(t, &b->info);
    if (b->remark)
        str_printf(&t->line, ",\"contents\":[{\"error\": \"%s\"}]", b->remark);
    for (size_t i = 0; i < b->count; i++) {
        str_add_text(&t->line, i ? "," : ",\"contents\":[");
        print_json(t, &b->children[i], depth + 1);
    }
    if (b->count)
        add_json_break(t, depth);
    str_add_text(&t->line, b->count ? "]}" : "}");
    flush_line(t);
}

static void tally(tree *t, const branch *b)
{
    for (const branch *child = b->children; child && child < b->children + b->count; child++) {
        ++*(holds_files(child) ? &t->folders : &t->files);
        tally(t, child);
    }
}

static void show(tree *t, const char *path)
{
    branch top = { { path }, opt_flag(t->c, FULL_PATH) ? path_without_last_slashes(path) : task_strdup(path) };
    int error = look(t, &top);
    top.target = NULL;
    grow(t, &top, 1, opt_flag(t->c, MATCH));
    if (error)
        t->c->status = 2;
    else if (!holds_files(&top))
        t->files++;
    else
        t->folders += top.count || top.remark;
    t->bytes += (uint64_t)top.info.size;
    tally(t, &top);
    if (opt_flag(t->c, JSON))
        print_json(t, &top, 1);
    else
        print_text(t, &top);
}

static void add_report(tree *t)
{
    unsigned long long folders = t->folders, files = t->files;
    bool counts_files = !opt_flag(t->c, ONLY_FOLDERS);
    if (opt_flag(t->c, JSON)) {
        add_json_break(t, 0);
        str_add_char(&t->line, ',');
        add_json_break(t, 1);
        str_printf(&t->line, opt_flag(t->c, SUMS) ? "{\"type\":\"report\",\"size\":%llu" : "{\"type\":\"report\"",
                   (unsigned long long)t->bytes);
        str_printf(&t->line, counts_files ? ",\"directories\":%llu,\"files\":%llu}" : ",\"directories\":%llu}", folders,
                   files);
        return;
    }
    str_add_char(&t->line, '\n');
    if (opt_flag(t->c, SUMS)) {
        str_add_char(&t->line, ' ');
        add_size(t, t->bytes, true);
        str_add_text(&t->line, is_human(t->c) ? " used in " : " bytes used in ");
    }
    str_printf(&t->line, "%llu director%s", folders, folders == 1 ? "y" : "ies");
    str_printf(&t->line, counts_files ? ", %llu file%s\n" : "\n", files, files == 1 ? "" : "s");
}

static const char *const *choose_lines(cmd *c)
{
    static const char *const none[] = { "", "", "", "" };
    static const char *const ascii[] = { "|-- ", "`-- ", "|   ", "    " };
    static const char *const boxes[] = { "├── ", "└── ", "│\u00A0\u00A0 ", "    " };
    const char *locale = env_get("LC_ALL") ? env_get("LC_ALL") : env_get("LANG");
    bool is_plain = locale && (strcmp(locale, "C") == 0 || strcmp(locale, "POSIX") == 0);
    span charset = span_of(opt_text(c, CHARSET, is_plain ? "ascii" : "utf-8"));
    bool is_utf8 = pattern_match(span_of("utf?(-)8"), charset, PATTERN_EXTGLOB | PATTERN_FOLD_CASE);
    return opt_flag(c, NO_LINES) ? none : is_utf8 ? boxes : ascii;
}

static int run(cmd *c)
{
    tree t = { c, opt_latest(c, BY_VERSIONS, SORT, SORT), choose_lines(c) };
    if (t.sort == SORT)
        t.sort = cmd_choose(c, "--sort", opt_text(c, SORT, "name"), "version mtime ctime none name size");
    if (!opt_count(c, LEVEL, 1))
        cmd_fail(c, "Invalid level, must be greater than 0.");
    const char *output = opt_text(c, OUTPUT, NULL);
    int fd = output ? sys_open(output, OPEN_WRITE | OPEN_CREATE | OPEN_TRUNCATE, 0666) : 1;
    if (fd < 0)
        cmd_fail(c, "invalid filename '%s': %s", output, sys_strerror(fd));
    c->out.fd = fd;
    for (int i = 0; i < c->argc || !i; i++) {
        str_add_text(&t.line, !opt_flag(c, JSON) ? "" : i ? "," : "[");
        show(&t, c->argc ? c->argv[i] : ".");
    }
    if (!opt_flag(c, NO_REPORT))
        add_report(&t);
    if (opt_flag(c, JSON)) {
        add_json_break(&t, 0);
        str_add_text(&t.line, "]\n");
    }
    flush_line(&t);
    return c->status;
}

const command cmd_tree = {
    "tree", "[OPTION]... [FOLDER]...", "Draw folders and what is in them.", options, COUNT(options),
    run,    .stack_size = 512 << 10,
};
