#include "commands/lib/pattern.h"
#include "commands/search/lines.h"
#include "regex/scan.h"

enum {
    EXTENDED,
    FIXED,
    BASIC = FIXED + 2,
    PERL,
    PATTERN,
    PATTERN_FILE,
    IGNORE_CASE,
    KEEP_CASE = IGNORE_CASE + 2,
    WORDS,
    WHOLE,
    NUL_DATA,
    NO_MESSAGES,
    INVERT,
    MOST,
    OFFSETS,
    NUMBERS,
    LINE_BUFFERED,
    WITH_NAME,
    NO_NAME,
    LABEL,
    ONLY,
    QUIET,
    BINARY_FILES = QUIET + 2,
    AS_TEXT,
    SKIP_BINARY,
    DIRECTORIES,
    DEVICES,
    RECURSIVE,
    FOLLOW,
    INCLUDE,
    EXCLUDE,
    EXCLUDE_FROM,
    EXCLUDE_DIR,
    LIST_OTHERS,
    LIST_MATCHING,
    COUNT_LINES,
    INITIAL_TAB,
    NUL_NAMES,
    BEFORE,
    AFTER,
    CONTEXT,
    SEPARATOR,
    NO_SEPARATOR,
    COLOR,
    KEEP_CR = COLOR + 2,
    VERSION,
};

static const cmd_option grep_options[] = {
    [EXTENDED] = { 'E', "extended-regexp", OPT_FLAG, "patterns are extended regular expressions" },
    [FIXED] = { 'F', "fixed-strings", OPT_FLAG, "patterns are plain strings" },
    { 0, "fixed-regexp", OPT_FLAG, NULL },
    [BASIC] = { 'G', "basic-regexp", OPT_FLAG, "patterns are basic regular expressions (the default)" },
    [PERL] = { 'P', "perl-regexp", OPT_FLAG, "patterns are Perl regular expressions" },
    [PATTERN] = { 'e', "regexp", OPT_TEXT, "search for this pattern" },
    [PATTERN_FILE] = { 'f', "file", OPT_TEXT, "take patterns from this file" },
    [IGNORE_CASE] = { 'i', "ignore-case", OPT_FLAG, "ignore case" },
    { 'y', NULL, OPT_FLAG, NULL },
    [KEEP_CASE] = { 0, "no-ignore-case", OPT_FLAG, "undo -i" },
    [WORDS] = { 'w', "word-regexp", OPT_FLAG, "match only whole words" },
    [WHOLE] = { 'x', "line-regexp", OPT_FLAG, "match only whole lines" },
    [NUL_DATA] = { 'z', "null-data", OPT_FLAG, "lines end in NUL" },
    [NO_MESSAGES] = { 's', "no-messages", OPT_FLAG, "say nothing of files that cannot be read" },
    [INVERT] = { 'v', "invert-match", OPT_FLAG, "select the lines that do not match" },
    [MOST] = { 'm', "max-count", OPT_TEXT, "stop after this many selected lines" },
    [OFFSETS] = { 'b', "byte-offset", OPT_FLAG, "print byte offsets" },
    [NUMBERS] = { 'n', "line-number", OPT_FLAG, "print line numbers" },
    [LINE_BUFFERED] = { 0, "line-buffered", OPT_FLAG, "flush after each line" },
    [WITH_NAME] = { 'H', "with-filename", OPT_FLAG, "print file names" },
    [NO_NAME] = { 'h', "no-filename", OPT_FLAG, "leave out file names" },
    [LABEL] = { 0, "label", OPT_TEXT, "the name of standard input" },
    [ONLY] = { 'o', "only-matching", OPT_FLAG, "print only the parts that match" },
    [QUIET] = { 'q', "quiet", OPT_FLAG, "print nothing, and stop at the first match" },
    { 0, "silent", OPT_FLAG, NULL },
    [BINARY_FILES] = { 0, "binary-files", OPT_TEXT, "binary, text or without-match" },
    [AS_TEXT] = { 'a', "text", OPT_FLAG, "treat binary files as text" },
    [SKIP_BINARY] = { 'I', NULL, OPT_FLAG, "skip binary files" },
    [DIRECTORIES] = { 'd', "directories", OPT_TEXT, "read, recurse or skip" },
    [DEVICES] = { 'D', "devices", OPT_TEXT, "read or skip" },
    [RECURSIVE] = { 'r', "recursive", OPT_FLAG, "search folders" },
    [FOLLOW] = { 'R', "dereference-recursive", OPT_FLAG, "search folders, following links" },
    [INCLUDE] = { 0, "include", OPT_TEXT, "search only files that match this glob" },
    [EXCLUDE] = { 0, "exclude", OPT_TEXT, "skip files that match this glob" },
    [EXCLUDE_FROM] = { 0, "exclude-from", OPT_TEXT, "skip files that match a glob in this file" },
    [EXCLUDE_DIR] = { 0, "exclude-dir", OPT_TEXT, "skip folders that match this glob" },
    [LIST_OTHERS] = { 'L', "files-without-match", OPT_FLAG, "print only the names of files with no selected line" },
    [LIST_MATCHING] = { 'l', "files-with-matches", OPT_FLAG, "print only the names of files with one" },
    [COUNT_LINES] = { 'c', "count", OPT_FLAG, "print only how many lines are selected" },
    [INITIAL_TAB] = { 'T', "initial-tab", OPT_FLAG, "start each line's text at a tab stop" },
    [NUL_NAMES] = { 'Z', "null", OPT_FLAG, "print NUL after each file name" },
    [BEFORE] = { 'B', "before-context", OPT_COUNT, "print this many lines before each match" },
    [AFTER] = { 'A', "after-context", OPT_COUNT, "print this many lines after each match" },
    [CONTEXT] = { 'C', "context", OPT_COUNT, "both; also -NUM" },
    [SEPARATOR] = { 0, "group-separator", OPT_TEXT, "print this between groups of context (default --)" },
    [NO_SEPARATOR] = { 0, "no-group-separator", OPT_FLAG, "print nothing between them" },
    [COLOR] = { 0, "color", OPT_OPTIONAL, "always, never or auto" },
    { 0, "colour", OPT_OPTIONAL, NULL },
    [KEEP_CR] = { 'U', "binary", OPT_FLAG, "keep carriage returns, as is always done" },
    [VERSION] = { 'V', NULL, OPT_FLAG, "print the version" },
};

typedef enum { BINARY_REPORT, BINARY_AS_TEXT, BINARY_SKIP } binary_action;
typedef enum { FOLDERS_READ, FOLDERS_RECURSE, FOLDERS_SKIP } folder_action;
typedef enum { PAINT_MATCH, PAINT_CONTEXT_MATCH, PAINT_NAME, PAINT_NUMBER, PAINT_OFFSET, PAINT_MARK, PAINTS } paint;

typedef struct {
    int kind; /* INCLUDE, EXCLUDE or EXCLUDE_DIR */
    span glob;
} name_rule;

typedef struct {
    cmd *c;
    matcher matcher;
    line_search search;
    bool has[COUNT(grep_options)];
    int list;   /* LIST_OTHERS, LIST_MATCHING or 0 */
    int naming; /* WITH_NAME, NO_NAME or 0 */
    bool any_bytes, skip_devices;
    binary_action binary;
    folder_action folders;
    const char *separator; /* or NULL */
    span paints[PAINTS];   /* empty for no colour */
    name_rule *rules;
    size_t rule_count;
    file_info output;
    bool selected_any, printed_any;

    /* Of the file at hand. */
    const char *name;
    bool show_name, hid_malformed;
    size_t number_width;
} grep;

/* ---- Printing ---- */

static void begin_paint(grep *g, paint kind)
{
    if (g->paints[kind].len)
        put_format(&g->c->out, "\33[%.*sm\33[K", (int)g->paints[kind].len, g->paints[kind].ptr);
}

static void end_paint(grep *g, paint kind)
{
    if (g->paints[kind].len)
        put_text(&g->c->out, "\33[m\33[K");
}

static void put_painted(grep *g, paint kind, span text)
{
    begin_paint(g, kind);
    put_span(&g->c->out, text);
    end_paint(g, kind);
}

static void put_name(grep *g, char mark)
{
    put_painted(g, PAINT_NAME, span_of(g->name));
    if (g->has[NUL_NAMES] || mark == '\n')
        put_char(&g->c->out, g->has[NUL_NAMES] ? '\0' : mark);
    else
        put_painted(g, PAINT_MARK, (span){ &mark, 1 });
}

static void put_position(grep *g, paint kind, uint64_t position, char mark)
{
    begin_paint(g, kind);
    put_number(&g->c->out, position, g->number_width);
    end_paint(g, kind);
    put_painted(g, PAINT_MARK, (span){ &mark, 1 });
}

/* Prints what goes before `text`. Returns false if the text is not fit to print. */
static bool put_head(grep *g, const found_line *line, span text, uint64_t offset)
{
    if (!g->any_bytes && scan_utf8(text, 0) < text.len) {
        g->hid_malformed = true;
        return false;
    }
    char mark = line->selected ? ':' : '-';
    if (g->show_name)
        put_name(g, mark);
    if (g->has[NUMBERS])
        put_position(g, PAINT_NUMBER, line->number, mark);
    if (g->has[OFFSETS])
        put_position(g, PAINT_OFFSET, offset, mark);
    if (g->has[INITIAL_TAB] && text.len && (g->show_name || g->has[NUMBERS] || g->has[OFFSETS]))
        put_char(&g->c->out, '\t');
    return true;
}

/* Prints the line's matches, with what lies between them unless -o was given. Returns how far it got. */
static size_t put_matches(grep *g, const found_line *line, span text)
{
    size_t done = 0;
    regex_group match;
    for (size_t from = 0; from < text.len && matcher_find(&g->matcher, text, from, &match, 1);) {
        span part = { text.ptr + match.start, match.end - match.start };
        from = match.end;
        if (!part.len) {
            while (++from < text.len && !g->any_bytes && (text.ptr[from] & 0xC0) == 0x80)
                continue;
            continue;
        }
        if (!g->has[ONLY])
            put(&g->c->out, text.ptr + done, match.start - done);
        else if (!put_head(g, line, part, line->offset + match.start))
            break;
        put_painted(g, line->selected ? PAINT_MATCH : PAINT_CONTEXT_MATCH, part);
        if (g->has[ONLY])
            put_char(&g->c->out, g->matcher.delimiter);
        done = match.end;
    }
    return done;
}

static void show_line(void *printer, const found_line *line)
{
    grep *g = printer;
    writer *out = &g->c->out;
    span text = { line->text.ptr + line->start, line->end - line->start };
    if (g->separator && line->after_gap && g->printed_any) {
        put_painted(g, PAINT_MARK, span_of(g->separator));
        put_char(out, '\n');
    }
    g->printed_any = true;
    bool matches = line->selected != g->has[INVERT];
    if (g->has[ONLY]) {
        if (matches)
            put_matches(g, line, text);
    } else if (put_head(g, line, text, line->offset)) {
        size_t done = matches && g->paints[PAINT_MATCH].len ? put_matches(g, line, text) : 0;
        put(out, text.ptr + done, text.len - done);
        put_char(out, g->matcher.delimiter);
    }
    if (g->has[LINE_BUFFERED])
        writer_flush(out);
}

/* ---- Files ---- */

static void complain(grep *g, const char *name, const char *problem)
{
    if (!g->has[NO_MESSAGES])
        cmd_error(g->c, "%s: %s", name, problem);
    g->c->status = 2;
}

static void summarize(grep *g, const line_tally *tally)
{
    if (g->has[QUIET])
        return;
    if (g->list) {
        if ((g->list == LIST_MATCHING) == (tally->selected > 0))
            put_name(g, '\n');
    } else if (g->has[COUNT_LINES]) {
        if (g->show_name)
            put_name(g, ':');
        put_number(&g->c->out, tally->selected, 0);
        put_char(&g->c->out, '\n');
    } else if (g->binary == BINARY_REPORT && (tally->selected_unseen || g->hid_malformed)) {
        cmd_warn(g->c, "%s: binary file matches", g->name);
    }
}

static bool same_file(const file_info *a, const file_info *b)
{
    return a->type == b->type && a->device == b->device && a->inode == b->inode;
}

static void search_open_file(grep *g, int fd, const char *name, bool one_of_many)
{
    file_info info = { .type = FILE_PIPE };
    sys_fstat(fd, &info);
    if (info.type == FILE_REGULAR && same_file(&info, &g->output) && g->search.show && g->search.most > 1) {
        complain(g, name, "input file is also the output");
        return;
    }
    g->name = name;
    g->show_name = g->naming ? g->naming == WITH_NAME : one_of_many;
    g->hid_malformed = false;
    g->number_width = 0;
    int64_t most = info.type == FILE_REGULAR ? info.size + g->has[NUMBERS] : INT64_MAX;
    for (; g->has[INITIAL_TAB] && most; most /= 10)
        g->number_width++;

    reader in = { .fd = fd, .tied = &g->c->out };
    line_tally tally = search_lines(&g->search, &in);
    if (in.error)
        complain(g, name, sys_strerror(in.error));
    reader_finish(&in);
    if (g->binary == BINARY_SKIP && tally.nul_offset != NO_OFFSET)
        tally.selected = 0;
    g->selected_any |= tally.selected > 0;
    summarize(g, &tally);
}

static bool is_finished(const grep *g)
{
    return g->has[QUIET] && g->selected_any;
}

/* A glob may match all of `name`, or what follows any slash. */
static bool glob_fits(span glob, const char *name)
{
    for (; name; name = strchr(name, '/') ? strchr(name, '/') + 1 : NULL)
        if (pattern_match(glob, span_of(name), 0))
            return true;
    return false;
}

/* The last rule that fits decides. If none does, a file is searched unless the first rule is an --include. */
static bool is_excluded(const grep *g, const char *name, bool is_folder)
{
    bool excluded = false;
    for (size_t i = g->rule_count; i--;) {
        const name_rule *rule = &g->rules[i];
        if (is_folder != (rule->kind == EXCLUDE_DIR))
            continue;
        if (glob_fits(rule->glob, name))
            return rule->kind != INCLUDE;
        excluded = rule->kind == INCLUDE;
    }
    return excluded;
}

typedef struct ancestor {
    const struct ancestor *parent;
    file_info info;
} ancestor;

static void search_path(grep *g, const char *path, const char *own_name, const ancestor *parent);

/* `path` is empty for the current folder when no operand named it. */
static void search_folder(grep *g, const char *path, const ancestor *self)
{
    for (const ancestor *above = self->parent; above; above = above->parent) {
        if (same_file(&above->info, &self->info)) {
            if (!g->has[NO_MESSAGES])
                cmd_warn(g->c, "%s: warning: recursive directory loop", path);
            return;
        }
    }
    folder_entry *entries = NULL;
    ssize_t count = task_stack_low() ? -ENAMETOOLONG : sys_list(*path ? path : ".", &entries);
    if (count < 0)
        complain(g, path, sys_strerror((int)count));
    str child = { 0 };
    for (ssize_t i = 0; i < count && !is_finished(g); i++) {
        child.len = 0;
        str_printf(&child, "%s%s%s", path, *path && path[strlen(path) - 1] != '/' ? "/" : "", entries[i].name);
        if (g->has[FOLLOW] || entries[i].type == FILE_REGULAR || entries[i].type == FILE_FOLDER)
            search_path(g, str_text(&child), entries[i].name, self);
    }
    str_free(&child);
    task_free(entries);
}

static void search_path(grep *g, const char *path, const char *own_name, const ancestor *parent)
{
    ancestor self = { .parent = parent };
    int error = sys_stat(path, &self.info);
    bool is_folder = !error && self.info.type == FILE_FOLDER;
    if ((!error || parent) && is_excluded(g, own_name, is_folder))
        return;
    if (is_folder && g->folders != FOLDERS_READ) {
        if (g->folders == FOLDERS_RECURSE)
            search_folder(g, path, &self);
        return;
    }
    if (!error && g->skip_devices && (self.info.type == FILE_DEVICE || self.info.type == FILE_PIPE))
        return;
    int fd = error ? error : sys_open(path, OPEN_READ, 0);
    if (fd < 0) {
        complain(g, path, sys_strerror(fd));
        return;
    }
    search_open_file(g, fd, path, parent || g->c->argc > 1);
    sys_close(fd);
}

static void search_operands(grep *g)
{
    cmd *c = g->c;
    ancestor here = { 0 };
    if (!c->argc && g->folders == FOLDERS_RECURSE) {
        sys_stat(".", &here.info);
        search_folder(g, "", &here);
        return;
    }
    for (int i = 0; (i == 0 || i < c->argc) && !is_finished(g); i++) {
        if (!c->argc || strcmp(c->argv[i], "-") == 0)
            search_open_file(g, 0, opt_text(c, LABEL, "(standard input)"), c->argc > 1);
        else
            search_path(g, c->argv[i], c->argv[i], NULL);
    }
}

/* ---- Options ---- */

static void add_rule(grep *g, int kind, span glob)
{
    while (kind == EXCLUDE_DIR && glob.len > 1 && glob.ptr[glob.len - 1] == '/')
        glob.len--;
    g->rules = task_resize_array(g->rules, g->rule_count + 1, sizeof *g->rules);
    g->rules[g->rule_count++] = (name_rule){ kind, { task_memdup(glob.ptr, glob.len), glob.len } };
}

static void add_rules_from(grep *g, const char *path)
{
    reader in;
    if (!cmd_open(g->c, path, &in))
        cmd_exit(g->c, 2);
    for (span line; read_line(&in, '\n', &line);)
        add_rule(g, EXCLUDE, line);
    cmd_close(g->c, path, &in);
}

static void choose_paints(grep *g)
{
    static const char keys[] = "msmcfnlnbnsemt";
    const char *old_style = env_get("GREP_COLOR"), *wishes = env_get("GREP_COLORS");
    const char *match = old_style && *old_style ? old_style : "01;31";
    const char *const defaults[PAINTS] = { match, match, "35", "32", "32", "36" };
    for (paint kind = 0; kind < PAINTS; kind++)
        g->paints[kind] = span_of(defaults[kind]);
    for (size_t len; wishes && *wishes; wishes += len + (wishes[len] != 0)) {
        len = strcspn(wishes, ":");
        size_t key = 0;
        while (keys[2 * key] && (strncmp(wishes, keys + 2 * key, 2) != 0 || wishes[2] != '='))
            key++;
        if (key < PAINTS)
            g->paints[key] = (span){ wishes + 3, len - 3 };
        else if (key == PAINTS)
            g->paints[PAINT_MATCH] = g->paints[PAINT_CONTEXT_MATCH] = (span){ wishes + 3, len - 3 };
        else if (len && wishes[len - 1] != '=')
            cmd_unsupported(g->c, "GREP_COLORS has %.*s; only mt, ms, mc, fn, ln, bn and se are supported", (int)len,
                            wishes);
    }
}

/* Applies the options whose order matters. */
static void apply_option(grep *g, const cmd_given *given)
{
    cmd *c = g->c;
    switch (given->index) {
    case KEEP_CASE:
        g->has[IGNORE_CASE] = false;
        break;
    case WITH_NAME:
    case NO_NAME:
        g->naming = given->index;
        break;
    case LIST_OTHERS:
    case LIST_MATCHING:
        g->list = given->index;
        break;
    case AS_TEXT:
    case SKIP_BINARY:
        g->binary = given->index == AS_TEXT ? BINARY_AS_TEXT : BINARY_SKIP;
        break;
    case BINARY_FILES:
        g->binary = (binary_action)cmd_choose(c, "--binary-files", given->value, "binary text without-match");
        break;
    case RECURSIVE:
    case FOLLOW:
        g->folders = FOLDERS_RECURSE;
        break;
    case DIRECTORIES:
        g->folders = (folder_action)cmd_choose(c, "--directories", given->value, "read recurse skip");
        break;
    case DEVICES:
        g->skip_devices = cmd_choose(c, "--devices", given->value, "read skip");
        break;
    case INCLUDE:
    case EXCLUDE:
    case EXCLUDE_DIR:
        add_rule(g, given->index, span_of(given->value));
        break;
    case EXCLUDE_FROM:
        add_rules_from(g, given->value);
        break;
    case SEPARATOR:
    case NO_SEPARATOR:
        g->separator = given->value;
        break;
    case MOST:
        if (!parse_count(given->value + (given->value[0] == '-'), &g->search.most))
            cmd_fail(c, "invalid max count");
        g->search.most = given->value[0] == '-' ? UINT64_MAX : g->search.most;
        break;
    default:
        break;
    }
}

static void read_options(grep *g)
{
    cmd *c = g->c;
    uint64_t context = 0;
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        int index = given->index == OPTION_DIGITS ? CONTEXT : given->index;
        context = index == CONTEXT ? given->count : context;
        g->has[index] = true;
        apply_option(g, given);
    }
    g->search.before = opt_count(c, BEFORE, context);
    g->search.after = opt_count(c, AFTER, context);
    if (!g->has[BEFORE] && !g->has[AFTER] && !g->has[CONTEXT])
        g->separator = NULL;
    if (cmd_choose(c, "--color", opt_text(c, COLOR, "auto"), "always yes force never no none auto tty if-tty") < 3)
        choose_paints(g);
    if (g->has[EXTENDED] + g->has[FIXED] + g->has[BASIC] + g->has[PERL] > 1)
        cmd_fail(c, "conflicting matchers specified");
}

static void make_matcher(grep *g)
{
    unsigned flags = regex_locale_flags();
    flags |= (g->has[EXTENDED] ? REGEX_EXTENDED : 0) | (g->has[FIXED] ? REGEX_LITERAL : 0);
    flags |= (g->has[IGNORE_CASE] ? REGEX_IGNORE_CASE : 0) | (g->has[NUL_DATA] ? REGEX_NUL_LINES : 0);
    flags |= (g->has[WORDS] ? REGEX_WORDS : 0) | (g->has[WHOLE] ? REGEX_WHOLE : 0);
    g->any_bytes = flags & REGEX_BYTES || g->binary == BINARY_AS_TEXT;
    str patterns = { 0 };
    if (!gather_patterns(g->c, PATTERN, PATTERN_FILE, &patterns)) {
        g->matcher = matcher_for_nothing(g->c, flags);
        g->search.most = g->has[INVERT] ? g->search.most : 0;
    } else if (g->has[PERL]) {
        g->matcher = matcher_for_perl(g->c, str_span(&patterns), flags);
    } else {
        g->matcher = matcher_for_posix(g->c, str_span(&patterns), flags);
    }
    str_free(&patterns);
}

static int grep_run(cmd *c)
{
    grep g = { .c = c, .separator = "--", .output.type = FILE_PIPE };
    g.search = (line_search){ .matcher = &g.matcher, .most = UINT64_MAX, .printer = &g };
    g.has[EXTENDED] = c->self->name[0] == 'e';
    g.has[FIXED] = c->self->name[0] == 'f';
    read_options(&g);
    if (g.has[VERSION])
        cmd_parse(c, 1, (char *[]){ "--version" }, 0);
    make_matcher(&g);
    g.search.invert = g.has[INVERT];
    g.search.numbered = g.has[NUMBERS];
    if (g.binary != BINARY_AS_TEXT && !g.has[NUL_DATA])
        g.search.on_nul = g.binary == BINARY_SKIP ? NUL_ENDS_INPUT : NUL_ENDS_LINE;
    if (g.has[QUIET] || g.list)
        g.search.most = g.search.most > 0;
    else if (!g.has[COUNT_LINES])
        g.search.show = show_line;
    sys_fstat(1, &g.output);
    if (g.search.most || g.list == LIST_OTHERS)
        search_operands(&g);
    matcher_free(&g.matcher);
    return is_finished(&g) ? 0 : c->status ? c->status : !g.selected_any;
}

#define GREP_COMMAND(name, summary) \
    { name, "[OPTION]... PATTERNS [FILE]...", summary, grep_options, COUNT(grep_options), grep_run, CMD_DIGITS, 2, 0 }

const command cmd_grep = GREP_COMMAND("grep", "Print the lines that match a pattern.");
const command cmd_egrep = GREP_COMMAND("egrep", "The same as grep -E.");
const command cmd_fgrep = GREP_COMMAND("fgrep", "The same as grep -F.");
