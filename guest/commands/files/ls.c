#include "commands/files/ls.h"
#include "commands/lib/pattern.h"
#include "commands/lib/utf8.h"

/* Options that override each other stand together. */
enum {
    ALL,
    ALMOST_ALL,
    RAW,
    UNSORTED,
    BY_SIZE,
    BY_TIME,
    VERSIONS,
    EXTENSIONS,
    SORT,
    LONG,
    NO_OWNER,
    NO_GROUP_LONG,
    NUMERIC,
    COLUMNS,
    ACROSS,
    COMMAS,
    FORMAT,
    LINES,
    ZERO,
    FULL_TIME,
    TIME_STYLE,
    SLASH,
    FILE_TYPE,
    CLASSIFY,
    CLASSIFY_WHEN,
    INDICATOR_STYLE,
    LITERAL,
    C_QUOTES,
    ESCAPE,
    QUOTING_STYLE,
    HIDE_CONTROLS,
    SHOW_CONTROLS,
    HUMAN,
    SI,
    BLOCK_SIZE,
    CHANGED,
    ACCESSED,
    TIME,
    FOLLOW_FOLDERS,
    FOLLOW_OPERANDS,
    FOLLOW_EVERY,
    FOLDERS,
    RECURSIVE,
    REVERSE,
    FOLDERS_FIRST,
    NO_BACKUPS,
    IGNORE,
    HIDE,
    INODE,
    BLOCKS,
    KIBIBYTES,
    NO_GROUP,
    AUTHOR,
    CONTEXT,
    COLOR,
    WIDTH,
    TAB_SIZE,
};

static const cmd_option options[] = {
    [ALL] = { 'a', "all", OPT_FLAG, "show names that start with a dot" },
    [ALMOST_ALL] = { 'A', "almost-all", OPT_FLAG, "the same, without . and .." },
    [RAW] = { 'f', NULL, OPT_FLAG, "as -a -U" },
    [UNSORTED] = { 'U', NULL, OPT_FLAG, "do not sort" },
    [BY_SIZE] = { 'S', NULL, OPT_FLAG, "sort by size, largest first" },
    [BY_TIME] = { 't', NULL, OPT_FLAG, "sort by time, newest first" },
    [VERSIONS] = { 'v', NULL, OPT_FLAG, "sort the numbers within names" },
    [EXTENSIONS] = { 'X', NULL, OPT_FLAG, "sort by extension" },
    [SORT] = { 0, "sort", OPT_TEXT, "none, size, time, version, extension, width or name" },
    [LONG] = { 'l', NULL, OPT_FLAG, "show mode, links, owner, group, size and time" },
    [NO_OWNER] = { 'g', NULL, OPT_FLAG, "as -l, without the owner" },
    [NO_GROUP_LONG] = { 'o', NULL, OPT_FLAG, "as -l, without the group" },
    [NUMERIC] = { 'n', "numeric-uid-gid", OPT_FLAG, "as -l, with numbers for the owner and group" },
    [COLUMNS] = { 'C', NULL, OPT_FLAG, "fill columns" },
    [ACROSS] = { 'x', NULL, OPT_FLAG, "fill rows" },
    [COMMAS] = { 'm', NULL, OPT_FLAG, "separate names with commas" },
    [FORMAT] = { 0, "format", OPT_TEXT, "single-column, long, vertical, across or commas" },
    [LINES] = { '1', NULL, OPT_FLAG, "one name a line; the default" },
    [ZERO] = { 0, "zero", OPT_FLAG, "end each line with NUL" },
    [FULL_TIME] = { 0, "full-time", OPT_FLAG, "as -l --time-style=full-iso" },
    [TIME_STYLE] = { 0, "time-style", OPT_TEXT, "full-iso, long-iso, iso, locale or +FORMAT" },
    [SLASH] = { 'p', NULL, OPT_FLAG, "put / after folders" },
    [FILE_TYPE] = { 0, "file-type", OPT_FLAG, "and @ after links, and | after pipes" },
    [CLASSIFY] = { 'F', NULL, OPT_FLAG, "and * after programs" },
    [CLASSIFY_WHEN] = { 0, "classify", OPT_OPTIONAL, "the same: always, auto or never" },
    [INDICATOR_STYLE] = { 0, "indicator-style", OPT_TEXT, "none, slash, file-type or classify" },
    [LITERAL] = { 'N', "literal", OPT_FLAG, "show names as they are; the default" },
    [C_QUOTES] = { 'Q', "quote-name", OPT_FLAG, "put names in double quotes" },
    [ESCAPE] = { 'b', "escape", OPT_FLAG, "use backslashes for odd characters" },
    [QUOTING_STYLE] = { 0, "quoting-style", OPT_TEXT, QUOTING_STYLES },
    [HIDE_CONTROLS] = { 'q', "hide-control-chars", OPT_FLAG, "show ? for what cannot be printed" },
    [SHOW_CONTROLS] = { 0, "show-control-chars", OPT_FLAG, "show it as it is; the default" },
    [HUMAN] = { 'h', "human-readable", OPT_FLAG, "show sizes as 1.5K or 23M" },
    [SI] = { 0, "si", OPT_FLAG, "the same, in powers of 1000" },
    [BLOCK_SIZE] = { 0, "block-size", OPT_TEXT, "show sizes in this unit" },
    [CHANGED] = { 'c', NULL, OPT_FLAG, "use the time of the last change of status" },
    [ACCESSED] = { 'u', NULL, OPT_FLAG, "use the time of access" },
    [TIME] = { 0, "time", OPT_TEXT, "use mtime, atime or ctime" },
    [FOLLOW_FOLDERS] = { 0, "dereference-command-line-symlink-to-dir", OPT_FLAG,
                         "follow operands that link to folders" },
    [FOLLOW_OPERANDS] = { 'H', "dereference-command-line", OPT_FLAG, "follow operands that are links" },
    [FOLLOW_EVERY] = { 'L', "dereference", OPT_FLAG, "follow every link" },
    [FOLDERS] = { 'd', "directory", OPT_FLAG, "list folders themselves, not what is in them" },
    [RECURSIVE] = { 'R', "recursive", OPT_FLAG, "list subfolders too" },
    [REVERSE] = { 'r', "reverse", OPT_FLAG, "reverse the order" },
    [FOLDERS_FIRST] = { 0, "group-directories-first", OPT_FLAG, "put folders before files" },
    [NO_BACKUPS] = { 'B', "ignore-backups", OPT_FLAG, "leave out names that end in ~" },
    [IGNORE] = { 'I', "ignore", OPT_TEXT, "leave out names that match this pattern" },
    [HIDE] = { 0, "hide", OPT_TEXT, "the same, unless -a or -A is given" },
    [INODE] = { 'i', "inode", OPT_FLAG, "show each file's number" },
    [BLOCKS] = { 's', "size", OPT_FLAG, "show the blocks that each file takes" },
    [KIBIBYTES] = { 'k', "kibibytes", OPT_FLAG, "blocks have 1024 bytes; the default" },
    [NO_GROUP] = { 'G', "no-group", OPT_FLAG, "leave the group out of -l" },
    [AUTHOR] = { 0, "author", OPT_FLAG, "add the author to -l" },
    [CONTEXT] = { 'Z', "context", OPT_FLAG, "show the security context, which is always ?" },
    [COLOR] = { 0, "color", OPT_OPTIONAL, "always, auto or never; colors also need TERM or COLORTERM" },
    [WIDTH] = { 'w', "width", OPT_COUNT, "fill this many columns; 0 is no bound (default $COLUMNS, or 80)" },
    [TAB_SIZE] = { 'T', "tabsize", OPT_COUNT, "tabs stop every N columns (default 8)" },
};

enum { SORT_NONE, SORT_SIZE, SORT_TIME, SORT_VERSION, SORT_EXTENSION, SORT_WIDTH, SORT_NAME };

/* A folder that is still to be listed. */
typedef struct {
    char *path;
    size_t depth;
} pending;

typedef struct {
    ls_style style;
    int sort, follow, dots;
    bool needs_info, has_printed, has_headings;
    pending *stack;
    size_t stack_len, stack_capacity;
    file_info *ancestors; /* by depth */
} lister;

static bool is_always(cmd *c, int option, const char *name)
{
    const char *words = "always yes force never no none auto tty if-tty";
    return opt_flag(c, option) && cmd_choose(c, name, opt_text(c, option, "always"), words) < 3;
}

static ls_layout read_layout(cmd *c)
{
    static const ls_layout by_word[] = { LS_LONG, LS_LONG, LS_COMMAS, LS_ACROSS, LS_ACROSS, LS_COLUMNS, LS_LINES };
    ls_layout layout = LS_LINES;
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        int option = given->index;
        if ((option >= LONG && option <= NUMERIC) || option == FULL_TIME)
            layout = LS_LONG;
        else if (option >= COLUMNS && option <= COMMAS)
            layout = (ls_layout)(LS_COLUMNS + option - COLUMNS);
        else if (option == FORMAT)
            layout = by_word[cmd_choose(c, "--format", given->value,
                                        "verbose long commas horizontal across vertical single-column")];
        else if (((option == LINES || option == ZERO) && layout != LS_LONG) || (option == RAW && layout == LS_LONG))
            layout = LS_LINES;
    }
    return layout;
}

static void read_time_style(cmd *c, ls_style *s)
{
    static const char *const formats[][2] = { { FULL_TIME_FORMAT, FULL_TIME_FORMAT },
                                              { "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M" },
                                              { "%Y-%m-%d ", "%m-%d %H:%M" },
                                              { "%b %e  %Y", "%b %e %H:%M" } };
    int option = opt_latest(c, FULL_TIME, TIME_STYLE, -1);
    const char *style = option == FULL_TIME ? "full-iso" : opt_text(c, TIME_STYLE, env_get("TIME_STYLE"));
    if (style && strncmp(style, "posix-", 6) == 0)
        style += 6;
    if (style && *style == '+') {
        size_t len = strcspn(++style, "\n");
        s->old_format = task_memdup(style, len);
        s->recent_format = style[len] ? style + len + 1 : style;
        return;
    }
    int chosen = cmd_choose(c, "time style", style ? style : "locale", "full-iso long-iso iso locale");
    s->old_format = formats[chosen][0];
    s->recent_format = formats[chosen][1];
}

static void read_name_style(cmd *c, ls_style *s)
{
    static const quoting by_letter[] = { QUOTE_LITERAL, QUOTE_C, QUOTE_ESCAPE };
    int option = opt_latest(c, LITERAL, QUOTING_STYLE, -1);
    const char *word = option < 0 ? env_get("QUOTING_STYLE") : opt_text(c, option, NULL);
    s->quoting = word ? (quoting)cmd_choose(c, "--quoting-style", word, QUOTING_STYLES)
                      : by_letter[option < 0 ? 0 : option - LITERAL];
    s->hides_controls = opt_latest(c, HIDE_CONTROLS, SHOW_CONTROLS, -1) == HIDE_CONTROLS;
    option = opt_latest(c, SLASH, INDICATOR_STYLE, -1);
    if (option == INDICATOR_STYLE)
        s->marks =
            (ls_marks)cmd_choose(c, "--indicator-style", opt_text(c, option, ""), "none slash file-type classify");
    else if (option == CLASSIFY_WHEN)
        s->marks = is_always(c, option, "--classify") ? MARK_ALL : MARK_NONE;
    else if (option >= 0)
        s->marks = (ls_marks)(MARK_SLASH + option - SLASH);
    const char *terminal = env_get("TERM");
    s->colors = is_always(c, COLOR, "--color") && (env_get("COLORTERM") || (terminal && strcmp(terminal, "dumb") != 0));
}

static ls_style read_style(cmd *c)
{
    ls_style s = {
        c,
        read_layout(c),
        .shows_inode = opt_flag(c, INODE),
        .shows_blocks = opt_flag(c, BLOCKS),
        .shows_owner = !opt_flag(c, NO_OWNER),
        .shows_group = !opt_flag(c, NO_GROUP) && !opt_flag(c, NO_GROUP_LONG),
        .shows_author = opt_flag(c, AUTHOR),
        .shows_context = opt_flag(c, CONTEXT),
        .shows_numbers = opt_flag(c, NUMERIC),
        .line_end = opt_flag(c, ZERO) ? '\0' : '\n',
        .size_unit = { .bytes = 1 },
        .block_unit = { .bytes = 1024 },
    };
    read_name_style(c, &s);
    uint64_t width;
    if (!env_get("COLUMNS") || !parse_count(env_get("COLUMNS"), &width))
        width = 80;
    width = opt_count(c, WIDTH, width);
    s.width = width > INT32_MAX ? 0 : (size_t)width;
    s.tab_size = s.colors || opt_count(c, TAB_SIZE, 8) > INT32_MAX ? 0 : (size_t)opt_count(c, TAB_SIZE, 8);
    int option = opt_latest(c, HUMAN, BLOCK_SIZE, -1);
    if (option >= 0)
        s.size_unit = s.block_unit = size_unit_parse(c, opt_text(c, option, option == SI ? "si" : "human-readable"));
    option = opt_latest(c, CHANGED, TIME, -1);
    const char *time = option == CHANGED ? "ctime" : option == ACCESSED ? "atime" : opt_text(c, TIME, "mtime");
    s.which_time =
        "aaaccmmbb"[cmd_choose(c, "--time", time, "atime access use ctime status mtime modification birth creation")];
    if (s.layout == LS_LONG) {
        read_time_style(c, &s);
        s.now = time_now();
    }
    return s;
}

static lister read_options(cmd *c)
{
    lister l = { read_style(c), .dots = opt_latest(c, ALL, RAW, -1) };
    const ls_style *s = &l.style;
    int option = opt_latest(c, RAW, SORT, -1);
    if (option == SORT)
        l.sort = cmd_choose(c, "--sort", opt_text(c, SORT, ""), "none size time version extension width name");
    else if (option >= 0)
        l.sort = option == RAW ? SORT_NONE : option - UNSORTED;
    else
        l.sort = s->which_time != 'm' && s->layout != LS_LONG ? SORT_TIME : SORT_NAME;
    bool shows_links = opt_flag(c, FOLDERS) || s->marks == MARK_ALL || s->layout == LS_LONG;
    l.follow = opt_latest(c, FOLLOW_FOLDERS, FOLLOW_EVERY, shows_links ? -1 : FOLLOW_FOLDERS);
    l.needs_info = s->layout == LS_LONG || s->shows_inode || s->shows_blocks || s->colors || s->marks == MARK_ALL ||
                   l.sort == SORT_SIZE || l.sort == SORT_TIME ||
                   (l.follow == FOLLOW_EVERY && (s->marks || opt_flag(c, RECURSIVE)));
    return l;
}

static void trouble(cmd *c, const char *what, const char *path, int error, bool is_serious)
{
    int before = c->status;
    file_error(c, what, path, error);
    c->status = is_serious || before == 2 ? 2 : 1;
}

static int look_at_operand(const lister *l, const char *path, file_info *out)
{
    if (l->follow < 0)
        return sys_lstat(path, out);
    int error = sys_stat(path, out);
    bool wants_link = error ? error == -ENOENT || error == -ELOOP : out->type != FILE_FOLDER;
    return l->follow == FOLLOW_FOLDERS && wants_link ? sys_lstat(path, out) : error;
}

/* Adds what the listing needs beyond f->info. */
static void complete(const lister *l, ls_file *f, const char *path)
{
    const ls_style *s = &l->style;
    bool groups = opt_flag(s->c, FOLDERS_FIRST);
    if (f->info.type == FILE_SYMLINK && !f->is_unknown && (s->layout == LS_LONG || groups))
        f->leads_somewhere = sys_stat(path, &f->target_info) == 0;
    if (f->info.type == FILE_SYMLINK && !f->is_unknown && s->layout == LS_LONG)
        sys_readlink(path, &f->target);
    f->as.group = groups && (f->leads_somewhere ? f->target_info : f->info).type != FILE_FOLDER;
    f->as.figure = l->sort == SORT_SIZE    ? -f->info.size
                   : l->sort == SORT_WIDTH ? (int64_t)utf8_width(span_of(f->as.name))
                                           : ~ls_time(s, &f->info);
}

static void sort(const lister *l, ls_file *files, size_t count)
{
    static const ordering by[] = { BY_NOTHING, BY_FIGURE, BY_FIGURE, BY_VERSION, BY_EXTENSION, BY_FIGURE, BY_NAME };
    order_items(files, count, sizeof *files, by[l->sort], opt_flag(l->style.c, REVERSE));
}

static bool is_shown(const lister *l, const char *name, bool is_dots)
{
    const cmd *c = l->style.c;
    if ((*name == '.' && l->dots < 0) || (is_dots && l->dots == ALMOST_ALL))
        return false;
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        if (given->index == NO_BACKUPS && name[strlen(name) - 1] == '~')
            return false;
        if ((given->index == IGNORE || (given->index == HIDE && l->dots < 0)) &&
            pattern_match(span_of(given->value), span_of(name), PATTERN_PERIOD))
            return false;
    }
    return true;
}

static void push(lister *l, pending folder)
{
    if (l->stack_len == l->stack_capacity)
        l->stack = task_resize_array(l->stack, l->stack_capacity = l->stack_capacity * 2 + 8, sizeof *l->stack);
    l->stack[l->stack_len++] = folder;
}

static ls_file read_entry(lister *l, const char *folder, folder_entry entry)
{
    ls_file f = { { entry.name }, { entry.type } };
    char *path = path_join(strcmp(folder, ".") == 0 ? "" : folder, span_of(entry.name));
    int error = !l->needs_info ? 0 : l->follow == FOLLOW_EVERY ? sys_stat(path, &f.info) : sys_lstat(path, &f.info);
    if (error)
        trouble(l->style.c, "cannot access", path, error, false);
    f.is_unknown = error != 0;
    complete(l, &f, path);
    task_free(path);
    return f;
}

static bool is_loop(lister *l, pending folder)
{
    l->ancestors = task_resize_array(l->ancestors, folder.depth + 1, sizeof *l->ancestors);
    sys_stat(folder.path, &l->ancestors[folder.depth]);
    for (size_t i = 0; i < folder.depth; i++) {
        if (same_file(&l->ancestors[i], &l->ancestors[folder.depth])) {
            cmd_error(l->style.c, "%s: not listing already-listed directory", quoted_if_needed(folder.path));
            return true;
        }
    }
    return false;
}

static void print_folder(lister *l, const char *path, const ls_file *files, size_t count)
{
    ls_style *s = &l->style;
    if (l->has_headings) {
        put_text(&s->c->out, l->has_printed ? "\n" : "");
        ls_print_heading(s, path);
        l->has_printed = true;
    }
    uint64_t blocks = 0;
    for (size_t i = 0; i < count; i++)
        blocks += file_blocks(&files[i].info);
    if (s->layout == LS_LONG || s->shows_blocks)
        put_format(&s->c->out, "total %s%c", size_text(blocks * 512, s->block_unit).text, s->line_end);
    ls_print(s, files, count, 0);
}

static void list_folder(lister *l, pending folder)
{
    static const folder_entry dots[] = { { ".", FILE_FOLDER }, { "..", FILE_FOLDER } };
    folder_entry *entries;
    ssize_t found = sys_list(folder.path, &entries);
    if (found < 0) {
        trouble(l->style.c, "cannot open directory", folder.path, (int)found, !folder.depth);
        return;
    }
    ls_file *files = task_resize_array(NULL, (size_t)found + COUNT(dots), sizeof *files);
    size_t count = 0;
    for (size_t i = 0; i < (size_t)found + COUNT(dots); i++, task_poll()) {
        folder_entry entry = i < COUNT(dots) ? dots[i] : entries[i - COUNT(dots)];
        if (is_shown(l, entry.name, i < COUNT(dots)))
            files[count++] = read_entry(l, folder.path, entry);
    }
    sort(l, files, count);
    print_folder(l, folder.path, files, count);
    while (count--) {
        const ls_file *f = &files[count];
        bool is_dots = f->as.name == dots[0].name || f->as.name == dots[1].name;
        if (f->info.type == FILE_FOLDER && !is_dots && opt_flag(l->style.c, RECURSIVE))
            push(l, (pending){ path_join(folder.path, span_of(f->as.name)), folder.depth + 1 });
        task_free(f->target);
    }
    task_free(files);
    task_free(entries);
}

/* Lists the operands that are files, and leaves the folders on the stack. */
static void list_operands(lister *l, char *const *paths, size_t given)
{
    cmd *c = l->style.c;
    ls_file *all = task_resize_array(NULL, given * 2, sizeof *all), *parted = all + given;
    size_t count = 0, plain = 0;
    for (size_t i = 0; i < given; i++, task_poll()) {
        all[count] = (ls_file){ { paths[i] } };
        int error = look_at_operand(l, paths[i], &all[count].info);
        if (error)
            trouble(c, "cannot access", paths[i], error, true);
        else
            complete(l, &all[count++], paths[i]);
    }
    sort(l, all, count);
    for (size_t i = 0; i < count; i++) {
        if (all[i].info.type != FILE_FOLDER || opt_flag(c, FOLDERS))
            parted[plain++] = all[i];
    }
    for (size_t i = count; i-- && !opt_flag(c, FOLDERS);) {
        if (all[i].info.type == FILE_FOLDER) {
            parted[plain + l->stack_len] = all[i];
            push(l, (pending){ task_strdup(all[i].as.name), 0 });
        }
    }
    ls_print(&l->style, parted, plain, count - plain);
    put_text(&c->out, plain && l->stack_len ? "\n" : "");
}

static int run(cmd *c)
{
    lister l = read_options(c);
    l.has_headings = c->argc > 1 || opt_flag(c, RECURSIVE);
    list_operands(&l, c->argc ? c->argv : (char *[]){ "." }, c->argc ? (size_t)c->argc : 1);
    while (l.stack_len && !c->out.error) {
        pending folder = l.stack[--l.stack_len];
        if (l.follow != FOLLOW_EVERY || !is_loop(&l, folder))
            list_folder(&l, folder);
        task_free(folder.path);
    }
    return c->status;
}

const command cmd_ls = {
    "ls", "[OPTION]... [FILE]...", "List files, and what is in folders.", options, COUNT(options),
    run,  .trouble_status = 2,
};
