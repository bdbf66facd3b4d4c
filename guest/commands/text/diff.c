/* diff's options, and which files it pairs. */
#include "commands/text/diff.h"

#include "commands/lib/pattern.h"

enum {
    NORMAL,
    CONTEXT,
    UNIFIED,
    ED,
    RCS,
    COLUMNS,
    CONTEXT_LINES,
    UNIFIED_LINES,
    CONTEXT_LONG,
    UNIFIED_LONG,
    FOLD,
    TABS,
    TRAILING,
    AMOUNT,
    SPACE,
    BLANK_LINES,
    MATCHING,
    TEXT,
    STRIP_CR,
    BRIEF,
    REPORT_SAME,
    WIDTH,
    LEFT_COLUMN,
    HIDE_COMMON,
    C_FUNCTION,
    FUNCTION,
    LABEL,
    EXPAND,
    INITIAL_TAB,
    TAB_SIZE,
    BARE_EMPTY,
    COLOR,
    RECURSIVE,
    NO_FOLLOW,
    NEW_FILE,
    NEW_FIRST,
    EXCLUDE,
    EXCLUDE_FROM,
    STARTING,
    FROM_FILE,
    TO_FILE,
    IFDEF,
    LINE_FORMAT,
    LINE_FORMATS,
    GROUP_FORMATS = LINE_FORMATS + 3,
    MINIMAL = GROUP_FORMATS + 4,
    HORIZON,
    TUNING
};
static const cmd_option options[] = {
    [NORMAL] = { 0, "normal", OPT_FLAG, "print a normal diff (the default)" },
    [CONTEXT] = { 'c', NULL, OPT_FLAG, "print a context diff" },
    [UNIFIED] = { 'u', NULL, OPT_FLAG, "print a unified diff" },
    [ED] = { 'e', "ed", OPT_FLAG, "print a script for ed" },
    [RCS] = { 'n', "rcs", OPT_FLAG, "print an RCS diff" },
    [COLUMNS] = { 'y', "side-by-side", OPT_FLAG, "print two columns" },
    [CONTEXT_LINES] = { 'C', NULL, OPT_TEXT, "as -c, with this many lines of context (default 3)" },
    [UNIFIED_LINES] = { 'U', NULL, OPT_TEXT, "as -u, with this many lines of context (default 3)" },
    [CONTEXT_LONG] = { 0, "context", OPT_OPTIONAL, "as -c or -C" },
    [UNIFIED_LONG] = { 0, "unified", OPT_OPTIONAL, "as -u or -U" },
    [FOLD] = { 'i', "ignore-case", OPT_FLAG, "treat a-z as A-Z" },
    [TABS] = { 'E', "ignore-tab-expansion", OPT_FLAG, "treat a tab as the spaces that it stands for" },
    [TRAILING] = { 'Z', "ignore-trailing-space", OPT_FLAG, "ignore white space at the end of a line" },
    [AMOUNT] = { 'b', "ignore-space-change", OPT_FLAG, "ignore the amount of white space" },
    [SPACE] = { 'w', "ignore-all-space", OPT_FLAG, "ignore all white space" },
    [BLANK_LINES] = { 'B', "ignore-blank-lines", OPT_FLAG, "ignore changes made only of empty lines" },
    [MATCHING] = { 'I', "ignore-matching-lines", OPT_TEXT, "ignore changes whose lines all match this expression" },
    [TEXT] = { 'a', "text", OPT_FLAG, "treat binary files as text" },
    [STRIP_CR] = { 0, "strip-trailing-cr", OPT_FLAG, "read CRLF as LF" },
    [BRIEF] = { 'q', "brief", OPT_FLAG, "say only whether files differ" },
    [REPORT_SAME] = { 's', "report-identical-files", OPT_FLAG, "say when files are the same" },
    [WIDTH] = { 'W', "width", OPT_TEXT, "the width for -y (default 130)" },
    [LEFT_COLUMN] = { 0, "left-column", OPT_FLAG, "with -y, print common lines on the left only" },
    [HIDE_COMMON] = { 0, "suppress-common-lines", OPT_FLAG, "with -y, leave out common lines" },
    [C_FUNCTION] = { 'p', "show-c-function", OPT_FLAG, "name the function that each change is in" },
    [FUNCTION] = { 'F', "show-function-line", OPT_TEXT, "as -p, by the last line that matches this expression" },
    [LABEL] = { 'L', "label", OPT_TEXT, "print this for a file's name and time; give it once or twice" },
    [EXPAND] = { 't', "expand-tabs", OPT_FLAG, "print tabs as spaces" },
    [INITIAL_TAB] = { 'T', "initial-tab", OPT_FLAG, "put a tab before each line's text" },
    [TAB_SIZE] = { 0, "tabsize", OPT_TEXT, "the distance between tab stops (default 8)" },
    [BARE_EMPTY] = { 0, "suppress-blank-empty", OPT_FLAG, "put no space before an empty line" },
    [COLOR] = { 0, "color", OPT_OPTIONAL, "never, always or auto" },
    [RECURSIVE] = { 'r', "recursive", OPT_FLAG, "compare the folders inside folders too" },
    [NO_FOLLOW] = { 0, "no-dereference", OPT_FLAG, "compare symbolic links themselves" },
    [NEW_FILE] = { 'N', "new-file", OPT_FLAG, "treat a missing file as empty" },
    [NEW_FIRST] = { 'P', "unidirectional-new-file", OPT_FLAG, "treat a missing first file as empty" },
    [EXCLUDE] = { 'x', "exclude", OPT_TEXT, "skip the names that match this pattern" },
    [EXCLUDE_FROM] = { 'X', "exclude-from", OPT_TEXT, "read such patterns from this file" },
    [STARTING] = { 'S', "starting-file", OPT_TEXT, "skip the names before this one" },
    [FROM_FILE] = { 0, "from-file", OPT_TEXT, "compare this with every operand" },
    [TO_FILE] = { 0, "to-file", OPT_TEXT, "compare every operand with this" },
    [IFDEF] = { 'D', "ifdef", OPT_TEXT, "merge the files with #ifdef on this name" },
    [LINE_FORMAT] = { 0, "line-format", OPT_TEXT, "print each line by this format: %L, %l (no newline), %dn" },
    [LINE_FORMATS] = { 0, "old-line-format", OPT_TEXT, "the same, for removed lines" },
    { 0, "new-line-format", OPT_TEXT, "the same, for added lines" },
    { 0, "unchanged-line-format", OPT_TEXT, "the same, for common lines" },
    [GROUP_FORMATS] = { 0, "old-group-format", OPT_TEXT,
                        "print removed groups by this format: %<, %>, %=, %dn, %(A=B?T:E)" },
    { 0, "new-group-format", OPT_TEXT, "the same, for added groups" },
    { 0, "unchanged-group-format", OPT_TEXT, "the same, for common groups" },
    { 0, "changed-group-format", OPT_TEXT, "the same, for changed groups" },
    [MINIMAL] = { 'd', "minimal", OPT_FLAG, "find the fewest changes, however long that takes" },
    [HORIZON] = { 0, "horizon-lines", OPT_COUNT, "let changes slide this far into the common start and end" },
    [TUNING] = { 'H', "speed-large-files", OPT_FLAG, "no effect" },
    { 0, "binary", OPT_FLAG, NULL },
    { 0, "no-ignore-file-name-case", OPT_FLAG, NULL },
};

enum { SAME, DIFFERENT, TROUBLE };

typedef struct {
    cmd *c;
    diff_settings how;
    const char *labels[2];
    str switches; /* the options as they were typed */
    str excluded; /* patterns, each on a line */
} differ;

typedef struct {
    const char *path;
    file_info info;
    bool absent; /* and taken as empty */
} entry;

typedef struct pair {
    entry sides[2];
    const struct pair *parent;
} pair;

static void choose_style(cmd *c, int *style, int wanted)
{
    if (*style >= 0 && *style != wanted)
        cmd_usage(c, "conflicting output style options");
    *style = wanted;
}

static void parse_style(cmd *c, diff_settings *how)
{
    int style = -1;
    int64_t context = opt_flag(c, OPTION_DIGITS) ? (int64_t)smaller(INT32_MAX / 4, opt_count(c, OPTION_DIGITS, 0)) : -1;
    bool by_digits = context >= 0;
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        int index = given->index;
        if (index >= CONTEXT_LINES && index <= UNIFIED_LONG)
            index = CONTEXT + (index - CONTEXT_LINES) % 2;
        if (index >= NORMAL && index <= COLUMNS)
            choose_style(c, &style, index);
        else if (index >= IFDEF && index < MINIMAL)
            choose_style(c, &style, DIFF_FORMATS);
        else if (index >= FOLD && index <= SPACE)
            how->ignored |= 1U << (index - FOLD);
        if ((index == CONTEXT || index == UNIFIED) && (given->value || !by_digits)) {
            int64_t lines = given->value ? need_integer(c, given->value, "context length", 0) : 3;
            context = lines > context ? lines : context;
        }
    }
    if (style < 0 && opt_flag(c, C_FUNCTION))
        style = DIFF_CONTEXT;
    how->style = style < 0 ? DIFF_NORMAL : (diff_style)style;
    if (style == DIFF_CONTEXT || style == DIFF_UNIFIED)
        how->context = context < 0 ? 3 : smaller(INT32_MAX / 4, (uint64_t)context);
    how->horizon = larger(how->context, smaller(SIZE_MAX, opt_count(c, HORIZON, 0)));
}

/* One expression that matches what any use of the option does, or what `also` does. NULL if there is none. */
static regex *parse_expressions(cmd *c, int index, const char *also)
{
    str all = { 0 };
    if (also)
        str_printf(&all, "\\|%s", also);
    for (int i = 0; i < c->given_count; i++)
        if (c->given[i].index == index)
            str_printf(&all, "\\|%s", c->given[i].value);
    const char *error = NULL;
    regex *re = all.len ? regex_new(span_from(str_span(&all), 2), regex_locale_flags(), &error) : NULL;
    if (all.len && !re)
        cmd_fail(c, "%s: %s", str_text(&all) + 2, error);
    return re;
}

static void parse_formats(cmd *c, diff_settings *how)
{
    const char **groups = how->group_formats;
    str name = { 0 }, made[4] = { 0 };
    for (const char *p = opt_text(c, IFDEF, ""); *p; p++)
        str_add(&name, *p == '%' ? "%%" : p, *p == '%' ? 2 : 1);
    for (int i = 0; i < 3; i++)
        how->line_formats[i] = opt_text(c, LINE_FORMATS + i, opt_text(c, LINE_FORMAT, "%l\n"));
    for (int i = 0; i < 4; i++)
        groups[i] = opt_text(c, GROUP_FORMATS + i, NULL);
    if (opt_flag(c, IFDEF)) {
        const char *n = str_text(&name);
        str_printf(&made[DIFF_OLD], "#ifndef %s\n%%<#endif /* ! %s */\n", n, n);
        str_printf(&made[DIFF_NEW], "#ifdef %s\n%%>#endif /* %s */\n", n, n);
        str_printf(&made[DIFF_CHANGED], "#ifndef %s\n%%<#else /* %s */\n%%>#endif /* %s */\n", n, n, n);
    } else {
        str_add_text(&made[DIFF_OLD], groups[DIFF_CHANGED] ? groups[DIFF_CHANGED] : "%<");
        str_add_text(&made[DIFF_NEW], groups[DIFF_CHANGED] ? groups[DIFF_CHANGED] : "%>");
        str_printf(&made[DIFF_CHANGED], "%s%s", opt_text(c, GROUP_FORMATS + DIFF_OLD, "%<"),
                   opt_text(c, GROUP_FORMATS + DIFF_NEW, "%>"));
    }
    str_add_text(&made[DIFF_UNCHANGED], "%=");
    for (int i = 0; i < 4; i++)
        if (!groups[i])
            groups[i] = str_text(&made[i]);
}

static void parse(differ *d)
{
    cmd *c = d->c;
    char **words = c->argv;
    int word_count = c->argc;
    cmd_parse(c, word_count, words, CMD_DIGITS);
    for (int i = 0, operand = 0; i < word_count; i++) {
        if (words[i] == c->argv[operand]) {
            operand++;
        } else {
            str_add_char(&d->switches, ' ');
            add_shell_word(&d->switches, words[i]);
        }
    }
    d->how = (diff_settings){
        .tab_size = smaller(INT32_MAX / 4, (uint64_t)opt_integer(c, TAB_SIZE, "tabsize", 1, 8)),
        .width = smaller(INT32_MAX / 4, (uint64_t)opt_integer(c, WIDTH, "width", 1, 130)),
        .minimal = opt_flag(c, MINIMAL),
        .ignore_blank_lines = opt_flag(c, BLANK_LINES),
        .expand_tabs = opt_flag(c, EXPAND),
        .initial_tab = opt_flag(c, INITIAL_TAB),
        .bare_empty_lines = opt_flag(c, BARE_EMPTY),
        .left_column = opt_flag(c, LEFT_COLUMN),
        .hide_common = opt_flag(c, HIDE_COMMON),
        .color = cmd_choose(c, "--color", opt_text(c, COLOR, "auto"), "never auto always") == 2,
        .ignored_lines = parse_expressions(c, MATCHING, NULL),
        .headings = parse_expressions(c, FUNCTION, opt_flag(c, C_FUNCTION) ? "^[[:alpha:]$_]" : NULL),
    };
    parse_style(c, &d->how);
    parse_formats(c, &d->how);
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        span patterns;
        if (given->index == LABEL && d->labels[1])
            cmd_fail(c, "too many file label options");
        else if (given->index == LABEL)
            d->labels[d->labels[0] != NULL] = given->value;
        else if (given->index == EXCLUDE)
            str_printf(&d->excluded, "%s\n", given->value);
        else if (given->index == EXCLUDE_FROM && load_input(c, given->value, &patterns))
            str_printf(&d->excluded, "%s\n", patterns.ptr);
    }
    if (c->status)
        cmd_exit(c, TROUBLE);
}

static const char *shown_name(const differ *d, const pair *p, int f)
{
    return d->labels[f] ? d->labels[f] : p->sides[f].path;
}

/* In place. */
static span strip_returns(span text)
{
    char *out = (char *)text.ptr;
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] != '\r' || i + 1 == text.len || text.ptr[i + 1] != '\n')
            out[len++] = text.ptr[i];
    return (span){ out, len };
}

static int print_changes(differ *d, const pair *p, diff_job *job)
{
    cmd *c = d->c;
    bool differs = diff_compare(job);
    diff_style style = d->how.style;
    bool prints_all = style == DIFF_FORMATS || (style == DIFF_COLUMNS && !d->how.hide_common);
    if (opt_flag(c, BRIEF) || (!differs && !prints_all))
        return differs;
    if (p->parent) {
        put_format(&c->out, "diff%s", str_text(&d->switches));
        for (int f = 0; f < 2; f++) {
            put_char(&c->out, ' ');
            if (d->labels[f])
                put_text(&c->out, d->labels[f]);
            else
                diff_put_name(&c->out, p->sides[f].path);
        }
        put_char(&c->out, '\n');
    }
    (style == DIFF_COLUMNS ? diff_print_columns : style == DIFF_FORMATS ? diff_print_formats : diff_print)(job);
    return differs;
}

static int compare_contents(differ *d, const pair *p, span texts[2])
{
    cmd *c = d->c;
    enum { SNIFFED = 4096 };
    bool binary = false, brief = opt_flag(c, BRIEF);
    for (int f = 0; f < 2; f++)
        binary |= !opt_flag(c, TEXT) && memchr(texts[f].ptr, 0, smaller(texts[f].len, SNIFFED));
    for (int f = 0; f < 2 && !binary && opt_flag(c, STRIP_CR); f++)
        texts[f] = strip_returns(texts[f]);
    for (int f = 0; f < 2 && !binary && !brief && d->how.style == DIFF_ED; f++) {
        if (texts[f].len && !ends_line(texts[f])) {
            cmd_error(c, "%s: No newline at end of file\n", shown_name(d, p, f));
            ((char *)texts[f].ptr)[texts[f].len++] = '\n'; /* in the place of its NUL */
        }
    }
    int verdict = !span_equal(texts[0], texts[1]);
    bool exact = !d->how.ignored && !d->how.ignore_blank_lines && !d->how.ignored_lines;
    if (!binary && !(brief && exact) && (verdict || d->how.style >= DIFF_COLUMNS)) {
        diff_job job = { .how = &d->how, .out = &c->out };
        for (int f = 0; f < 2; f++) {
            job.files[f] = (diff_file){ p->sides[f].path, d->labels[f], .modified_ns = p->sides[f].info.modified_ns };
            job.files[f].lines = split_lines(texts[f], '\n', &job.files[f].count);
        }
        verdict = print_changes(d, p, &job);
        task_free(job.changes);
        for (int f = 0; f < 2; f++)
            task_free(job.files[f].lines);
    }
    if (verdict && (binary || brief))
        put_format(&c->out, "%s %s and %s differ\n", brief ? "Files" : "Binary files", shown_name(d, p, 0),
                   shown_name(d, p, 1));
    return verdict;
}

static int compare_files(differ *d, const pair *p)
{
    span texts[] = { { "", 0 }, { "", 0 } };
    for (int f = 0; f < 2; f++) {
        if (p->sides[f].absent || (f && same_text(p->sides[0].path, p->sides[1].path)))
            texts[f].ptr = task_memdup(texts[0].ptr, texts[f].len = p->sides[f].absent ? 0 : texts[0].len);
        else if (!load_input(d->c, p->sides[f].path, &texts[f]))
            return TROUBLE;
    }
    int verdict = compare_contents(d, p, texts);
    for (int f = 0; f < 2; f++)
        task_free((void *)texts[f].ptr);
    return verdict;
}

static int compare_links(differ *d, const pair *p)
{
    char *targets[2];
    if (sys_readlink(p->sides[0].path, &targets[0]) || sys_readlink(p->sides[1].path, &targets[1]))
        return TROUBLE;
    if (same_text(targets[0], targets[1]))
        return SAME;
    put_format(&d->c->out, "Symbolic links %s and %s differ\n", p->sides[0].path, p->sides[1].path);
    return DIFFERENT;
}

static char *path_in(const char *folder, const char *name)
{
    str path = { 0 };
    str_printf(&path, "%s%s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name);
    return str_text(&path);
}

static bool is_skipped(const differ *d, const pair *p, const char *name)
{
    for (span rest = str_span(&d->excluded), pattern; take_line(&rest, '\n', &pattern);)
        if (pattern_match(pattern, span_of(name), 0))
            return true;
    return !p->parent && strcmp(name, opt_text(d->c, STARTING, "")) < 0;
}

static bool may_be_absent(const differ *d, int f)
{
    return opt_flag(d->c, NEW_FILE) || (f == DIFF_OLD && opt_flag(d->c, NEW_FIRST));
}

static bool is_loop(const pair *p, int f)
{
    const file_info *info = &p->sides[f].info;
    for (const pair *above = p->parent; above; above = above->parent)
        if (above->sides[f].info.inode == info->inode && above->sides[f].info.device == info->device)
            return true;
    return p->sides[f].absent;
}

static int compare_pair(differ *d, pair *p);

/* `lacking` is the side that has no such name, or -1. */
static int compare_name(differ *d, const pair *p, const char *name, int lacking)
{
    if (lacking >= 0 && !may_be_absent(d, lacking)) {
        put_format(&d->c->out, "Only in %s: %s\n", p->sides[!lacking].path, name);
        return DIFFERENT;
    }
    pair inner = { .parent = p };
    for (int f = 0; f < 2; f++)
        inner.sides[f] = (entry){ path_in(p->sides[f].path, name), .absent = f == lacking };
    return compare_pair(d, &inner);
}

static int compare_folders(differ *d, const pair *p)
{
    if ((is_loop(p, 0) && is_loop(p, 1)) || task_stack_low()) {
        cmd_error(d->c, "%s: recursive directory loop", p->sides[p->sides[0].absent].path);
        return TROUBLE;
    }
    folder_entry *names[2] = { NULL, NULL };
    ssize_t counts[2], at[] = { 0, 0 };
    for (int f = 0; f < 2; f++) {
        counts[f] = p->sides[f].absent ? 0 : sys_list(p->sides[f].path, &names[f]);
        if (counts[f] < 0) {
            cmd_error(d->c, "%s: %s", p->sides[f].path, sys_strerror((int)counts[f]));
            return TROUBLE;
        }
    }
    int worst = SAME;
    while (at[0] < counts[0] || at[1] < counts[1]) {
        int order = at[0] == counts[0]   ? 1
                    : at[1] == counts[1] ? -1
                                         : strcmp(names[0][at[0]].name, names[1][at[1]].name);
        const char *name = names[order > 0][at[order > 0]].name;
        at[0] += order <= 0;
        at[1] += order >= 0;
        int verdict = is_skipped(d, p, name) ? SAME : compare_name(d, p, name, order ? order < 0 : -1);
        worst = verdict > worst ? verdict : worst;
        task_poll();
    }
    return worst;
}

static int look_at(const differ *d, entry *e)
{
    if (e->absent)
        return 0;
    if (!same_text(e->path, "-"))
        return (opt_flag(d->c, NO_FOLLOW) ? sys_lstat : sys_stat)(e->path, &e->info);
    int error = sys_fstat(0, &e->info);
    e->info.modified_ns = time_now();
    return error;
}

/* Fills in what the two are. A folder that faces a file at the top stands for its file of the same name. */
static bool look_at_both(differ *d, pair *p)
{
    int errors[] = { look_at(d, &p->sides[0]), look_at(d, &p->sides[1]) };
    for (int f = 0; f < 2; f++) {
        entry *e = &p->sides[f], *other = &p->sides[!f];
        if (errors[f] == -ENOENT && !errors[!f] && !other->absent && !p->parent && may_be_absent(d, f)) {
            e->absent = true;
            errors[f] = 0;
        }
        if (e->absent)
            e->info = (file_info){ .type = other->info.type };
    }
    int f = p->sides[1].info.type == FILE_FOLDER;
    if (!p->parent && !errors[0] && !errors[1] && (p->sides[0].info.type == FILE_FOLDER) != f) {
        const char *file = p->sides[!f].path, *slash = strrchr(file, '/');
        if (same_text(file, "-"))
            cmd_fail(d->c, "cannot compare '-' to a directory");
        p->sides[f].path = path_in(p->sides[f].path, slash ? slash + 1 : file);
        errors[f] = look_at(d, &p->sides[f]);
    }
    for (f = 0; f < 2; f++)
        if (errors[f])
            cmd_error(d->c, "%s: %s", p->sides[f].path, sys_strerror(errors[f]));
    return !errors[0] && !errors[1];
}

static const char *type_name(const file_info *info)
{
    static const char *const names[] = { [FILE_REGULAR] = "regular file",
                                         [FILE_FOLDER] = "directory",
                                         [FILE_SYMLINK] = "symbolic link",
                                         [FILE_DEVICE] = "character special file",
                                         [FILE_PIPE] = "fifo" };
    return info->type == FILE_REGULAR && !info->size ? "regular empty file" : names[info->type];
}

static int compare_pair(differ *d, pair *p)
{
    cmd *c = d->c;
    if (!look_at_both(d, p))
        return TROUBLE;
    file_type a = p->sides[0].info.type, b = p->sides[1].info.type;
    if (a == FILE_FOLDER && b == FILE_FOLDER) {
        if (!p->parent || opt_flag(c, RECURSIVE))
            return compare_folders(d, p);
        put_format(&c->out, "Common subdirectories: %s and %s\n", p->sides[0].path, p->sides[1].path);
        return SAME;
    }
    int verdict = DIFFERENT;
    bool has_content = p->parent ? a == FILE_REGULAR && b == FILE_REGULAR
                                 : a != FILE_FOLDER && b != FILE_FOLDER && a != FILE_SYMLINK && b != FILE_SYMLINK;
    if (a == FILE_SYMLINK && b == FILE_SYMLINK && !p->sides[0].absent && !p->sides[1].absent) {
        verdict = compare_links(d, p);
    } else if (has_content) {
        verdict = compare_files(d, p);
    } else {
        put_format(&c->out, "File %s is a %s while file %s is a %s\n", shown_name(d, p, 0),
                   type_name(&p->sides[0].info), shown_name(d, p, 1), type_name(&p->sides[1].info));
    }
    if (verdict == SAME && opt_flag(c, REPORT_SAME))
        put_format(&c->out, "Files %s and %s are identical\n", shown_name(d, p, 0), shown_name(d, p, 1));
    return verdict;
}

static int diff_run(cmd *c)
{
    differ d = { .c = c };
    parse(&d);
    const char *from = opt_text(c, FROM_FILE, NULL), *to = opt_text(c, TO_FILE, NULL);
    if (from && to)
        cmd_fail(c, "--from-file and --to-file both specified");
    if (!from && !to) {
        cmd_expect_operands(c, 2, 2);
        to = c->argv[--c->argc];
    }
    int worst = SAME;
    for (int i = 0; i < c->argc; i++) {
        pair p = { .sides = { { .path = from ? from : c->argv[i] }, { .path = from ? c->argv[i] : to } } };
        int verdict = compare_pair(&d, &p);
        worst = verdict > worst ? verdict : worst;
    }
    return c->status ? c->status : worst;
}

const command cmd_diff = { "diff",
                           "[OPTION]... FILE1 FILE2",
                           "Compare files or folders line by line.",
                           options,
                           COUNT(options),
                           diff_run,
                           .flags = CMD_RAW_ARGS,
                           .trouble_status = 2 };
