/* rg, as ripgrep behaves when its output is not a terminal. */
#include "commands/search/rg.h"

#include "commands/lib/utf8.h"
#include "regex/escapes.h"

enum {
    PATTERN,
    PATTERN_FILE,
    FIXED,
    PERL,
    ENGINE = PERL + 2,
    KEEP_CASE,
    IGNORE_CASE,
    SMART_CASE,
    WORDS,
    WHOLE,
    INVERT,
    MULTILINE,
    DOT_ALL,
    CRLF,
    NUL_DATA,
    NO_UNICODE,
    MOST,
    AS_TEXT,
    BINARY,
    GLOB,
    ANY_CASE_GLOB,
    ALL_GLOBS_ANY_CASE,
    TYPE,
    NOT_TYPE,
    ADD_TYPE,
    LIST_TYPES,
    HIDDEN,
    NO_HIDDEN,
    UNRESTRICTED,
    NO_IGNORE,
    NO_IGNORE_DOT,
    NO_IGNORE_VCS,
    NO_IGNORE_PARENT,
    NO_REQUIRE_GIT,
    IGNORE_FILE,
    FOLLOW,
    MOST_DEPTH,
    MOST_BYTES = MOST_DEPTH + 2,
    SORT,
    SORT_REVERSED,
    LIST_FILES,
    LIST_MATCHING,
    LIST_OTHERS,
    COUNT_LINES,
    COUNT_MATCHES,
    JSON,
    INCLUDE_ZERO,
    QUIET,
    STATS,
    ONLY,
    REPLACE,
    SHOW_ALL,
    BEFORE = SHOW_ALL + 2,
    AFTER,
    CONTEXT,
    SEPARATOR,
    NO_SEPARATOR,
    MATCH_MARK,
    CONTEXT_MARK,
    NUMBERS,
    NO_NUMBERS,
    COLUMNS,
    OFFSETS,
    WITH_NAME,
    NO_NAME,
    HEADING,
    NO_HEADING,
    NUL_NAMES,
    VIMGREP,
    PRETTY,
    COLOR,
    TRIM,
    MOST_COLUMNS,
    PREVIEW,
    NO_MESSAGES,
    HELP,
    VERSION,
    THREADS,
    NO_EFFECT,
};

static const cmd_option rg_options[] = {
    [PATTERN] = { 'e', "regexp", OPT_TEXT, "search for this pattern" },
    [PATTERN_FILE] = { 'f', "file", OPT_TEXT, "take patterns from this file" },
    [FIXED] = { 'F', "fixed-strings", OPT_FLAG, "patterns are plain strings" },
    [PERL] = { 'P', "pcre2", OPT_FLAG, "allow look-around and back-references" },
    { 0, "auto-hybrid-regex", OPT_FLAG, NULL },
    [ENGINE] = { 0, "engine", OPT_TEXT, "default, pcre2 or auto" },
    [KEEP_CASE] = { 's', "case-sensitive", OPT_FLAG, "mind case (the default)" },
    [IGNORE_CASE] = { 'i', "ignore-case", OPT_FLAG, "ignore case" },
    [SMART_CASE] = { 'S', "smart-case", OPT_FLAG, "ignore case unless the pattern has a capital" },
    [WORDS] = { 'w', "word-regexp", OPT_FLAG, "match only whole words" },
    [WHOLE] = { 'x', "line-regexp", OPT_FLAG, "match only whole lines" },
    [INVERT] = { 'v', "invert-match", OPT_FLAG, "select the lines that do not match" },
    [MULTILINE] = { 'U', "multiline", OPT_FLAG, "let a match cover several lines" },
    [DOT_ALL] = { 0, "multiline-dotall", OPT_FLAG, "with -U, let . match a newline" },
    [CRLF] = { 0, "crlf", OPT_FLAG, "let $ match before a carriage return" },
    [NUL_DATA] = { 0, "null-data", OPT_FLAG, "lines end in NUL" },
    [NO_UNICODE] = { 0, "no-unicode", OPT_FLAG, "match bytes" },
    [MOST] = { 'm', "max-count", OPT_COUNT, "stop after this many selected lines in a file" },
    [AS_TEXT] = { 'a', "text", OPT_FLAG, "treat binary files as text" },
    [BINARY] = { 0, "binary", OPT_FLAG, "search binary files too" },
    [GLOB] = { 'g', "glob", OPT_TEXT, "search only files that match, or with ! skip them" },
    [ANY_CASE_GLOB] = { 0, "iglob", OPT_TEXT, "as -g, ignoring case" },
    [ALL_GLOBS_ANY_CASE] = { 0, "glob-case-insensitive", OPT_FLAG, "ignore case in -g" },
    [TYPE] = { 't', "type", OPT_TEXT, "search only files of this type" },
    [NOT_TYPE] = { 'T', "type-not", OPT_TEXT, "skip files of this type" },
    [ADD_TYPE] = { 0, "type-add", OPT_TEXT, "NAME:GLOB adds to a type" },
    [LIST_TYPES] = { 0, "type-list", OPT_FLAG, "print the types" },
    [HIDDEN] = { '.', "hidden", OPT_FLAG, "search hidden files and folders" },
    [NO_HIDDEN] = { 0, "no-hidden", OPT_FLAG, "undo --hidden" },
    [UNRESTRICTED] = { 'u', "unrestricted", OPT_FLAG, "--no-ignore; twice adds --hidden; thrice --binary" },
    [NO_IGNORE] = { 0, "no-ignore", OPT_FLAG, "obey no ignore files" },
    [NO_IGNORE_DOT] = { 0, "no-ignore-dot", OPT_FLAG, "do not obey .ignore and .rgignore" },
    [NO_IGNORE_VCS] = { 0, "no-ignore-vcs", OPT_FLAG, "do not obey .gitignore" },
    [NO_IGNORE_PARENT] = { 0, "no-ignore-parent", OPT_FLAG, "do not obey ignore files in folders above" },
    [NO_REQUIRE_GIT] = { 0, "no-require-git", OPT_FLAG, "obey .gitignore outside a repository too" },
    [IGNORE_FILE] = { 0, "ignore-file", OPT_TEXT, "obey this ignore file too" },
    [FOLLOW] = { 'L', "follow", OPT_FLAG, "follow symbolic links" },
    [MOST_DEPTH] = { 'd', "max-depth", OPT_COUNT, "go down this many folders at most" },
    { 0, "maxdepth", OPT_COUNT, NULL },
    [MOST_BYTES] = { 0, "max-filesize", OPT_COUNT, "skip larger files" },
    [SORT] = { 0, "sort", OPT_TEXT, "path or none; files are always in order of path" },
    [SORT_REVERSED] = { 0, "sortr", OPT_TEXT, "path or none" },
    [LIST_FILES] = { 0, "files", OPT_FLAG, "print the files that would be searched" },
    [LIST_MATCHING] = { 'l', "files-with-matches", OPT_FLAG, "print only the names of files that match" },
    [LIST_OTHERS] = { 0, "files-without-match", OPT_FLAG, "print only the names of the others" },
    [COUNT_LINES] = { 'c', "count", OPT_FLAG, "print how many lines match" },
    [COUNT_MATCHES] = { 0, "count-matches", OPT_FLAG, "print how many matches there are" },
    [JSON] = { 0, "json", OPT_FLAG, "print JSON lines" },
    [INCLUDE_ZERO] = { 0, "include-zero", OPT_FLAG, "print counts of 0 too" },
    [QUIET] = { 'q', "quiet", OPT_FLAG, "print nothing, and stop at the first match" },
    [STATS] = { 0, "stats", OPT_FLAG, "print totals at the end" },
    [ONLY] = { 'o', "only-matching", OPT_FLAG, "print only the parts that match" },
    [REPLACE] = { 'r', "replace", OPT_TEXT, "print this for each match, with $1 and ${name} for groups" },
    [SHOW_ALL] = { 0, "passthru", OPT_FLAG, "print the lines that do not match too" },
    { 0, "passthrough", OPT_FLAG, NULL },
    [BEFORE] = { 'B', "before-context", OPT_COUNT, "print this many lines before each match" },
    [AFTER] = { 'A', "after-context", OPT_COUNT, "print this many lines after each match" },
    [CONTEXT] = { 'C', "context", OPT_COUNT, "both" },
    [SEPARATOR] = { 0, "context-separator", OPT_TEXT, "print this between groups of context (default --)" },
    [NO_SEPARATOR] = { 0, "no-context-separator", OPT_FLAG, "print nothing between them" },
    [MATCH_MARK] = { 0, "field-match-separator", OPT_TEXT, "print this in place of :" },
    [CONTEXT_MARK] = { 0, "field-context-separator", OPT_TEXT, "print this in place of -" },
    [NUMBERS] = { 'n', "line-number", OPT_FLAG, "print line numbers" },
    [NO_NUMBERS] = { 'N', "no-line-number", OPT_FLAG, "leave them out" },
    [COLUMNS] = { 0, "column", OPT_FLAG, "print line and column numbers" },
    [OFFSETS] = { 'b', "byte-offset", OPT_FLAG, "print byte offsets" },
    [WITH_NAME] = { 'H', "with-filename", OPT_FLAG, "print file names" },
    [NO_NAME] = { 'I', "no-filename", OPT_FLAG, "leave them out" },
    [HEADING] = { 0, "heading", OPT_FLAG, "print each file's name once, above its lines" },
    [NO_HEADING] = { 0, "no-heading", OPT_FLAG, "print it on each line (the default)" },
    [NUL_NAMES] = { '0', "null", OPT_FLAG, "print NUL after each file name" },
    [VIMGREP] = { 0, "vimgrep", OPT_FLAG, "print file:line:column:text for each match" },
    [PRETTY] = { 'p', "pretty", OPT_FLAG, "--color=always --heading -n" },
    [COLOR] = { 0, "color", OPT_TEXT, "always, never or auto" },
    [TRIM] = { 0, "trim", OPT_FLAG, "leave out the spaces that start a line" },
    [MOST_COLUMNS] = { 'M', "max-columns", OPT_COUNT, "leave out longer lines" },
    [PREVIEW] = { 0, "max-columns-preview", OPT_FLAG, "print the start of them" },
    [NO_MESSAGES] = { 0, "no-messages", OPT_FLAG, "say nothing of files that cannot be read" },
    [HELP] = { 'h', NULL, OPT_FLAG, "print this help" },
    [VERSION] = { 'V', NULL, OPT_FLAG, "print the version" },
    [THREADS] = { 'j', "threads", OPT_COUNT, "changes nothing here" },
    [NO_EFFECT] = { 0, "no-config", OPT_FLAG, "these change nothing here" },
    { 0, "sort-files", OPT_FLAG, NULL },
    { 0, "mmap", OPT_FLAG, NULL },
    { 0, "no-mmap", OPT_FLAG, NULL },
    { 0, "line-buffered", OPT_FLAG, NULL },
    { 0, "block-buffered", OPT_FLAG, NULL },
    { 0, "no-ignore-global", OPT_FLAG, NULL },
    { 0, "no-ignore-messages", OPT_FLAG, NULL },
};

typedef struct {
    cmd *c;
    matcher matcher;
    line_search search;
    file_picker picker;
    rg_printer printer;
    int report; /* one of LIST_FILES to JSON, or 0 for lines */
    bool quiet, as_text, binary, include_zero, stats;
    bool found_any;
} ripgrep;

/* Which of the options from `first` to `last` was given last, or 0. */
static int last_of(const cmd *c, int first, int last)
{
    for (int i = c->given_count; i--;)
        if (c->given[i].index >= first && c->given[i].index <= last)
            return c->given[i].index;
    return 0;
}

/* For an option that is followed by its opposite. */
static bool is_on(const cmd *c, int option, bool otherwise)
{
    int last = last_of(c, option, option + 1);
    return last ? last == option : otherwise;
}

static void report_on_file(ripgrep *r, const line_tally *tally)
{
    rg_printer *p = &r->printer;
    bool counts_matches = r->report == COUNT_MATCHES || r->search.across_lines;
    if (r->report == (tally->selected ? LIST_MATCHING : LIST_OTHERS))
        rg_print_summary(p, true, NO_OFFSET);
    else if ((r->report == COUNT_LINES || r->report == COUNT_MATCHES) && (tally->selected || r->include_zero))
        rg_print_summary(p, p->names, counts_matches && !p->inverted ? p->file.matches : tally->selected);
}

static void search_open_file(ripgrep *r, int fd, const char *name, bool named)
{
    bool only_counting = r->printer.mode != PRINT_LINES;
    r->search.on_nul = named || r->binary ? (only_counting ? NUL_IS_TEXT : NUL_ENDS_LINE) : NUL_ENDS_INPUT;
    r->search.on_nul = r->as_text ? NUL_IS_TEXT : r->search.on_nul;
    reader in = { .fd = fd, .tied = &r->c->out };
    line_tally tally = search_lines(&r->search, &in);
    if (in.error)
        report_file_error(&r->picker, name, in.error);
    reader_finish(&in);
    bool skipped = r->search.on_nul == NUL_ENDS_INPUT && tally.nul_offset != NO_OFFSET && !tally.selected;
    if (!r->quiet && !skipped)
        report_on_file(r, &tally);
    rg_end_file(&r->printer, &tally);
    r->found_any |= !skipped && (r->report == LIST_OTHERS) != (tally.selected > 0);
}

static bool is_output(int fd)
{
    file_info in, out;
    return !sys_fstat(1, &out) && out.type == FILE_REGULAR && !sys_fstat(fd, &in) && in.device == out.device &&
           in.inode == out.inode;
}

static bool visit_file(void *state, const char *path, bool named)
{
    ripgrep *r = state;
    bool is_input = named && strcmp(path, "-") == 0;
    rg_begin_file(&r->printer, is_input ? "<stdin>" : path);
    if (r->report == LIST_FILES) {
        r->found_any = true;
        if (!r->quiet)
            rg_print_summary(&r->printer, true, NO_OFFSET);
        return !r->quiet;
    }
    int fd = is_input ? 0 : sys_open(path, OPEN_READ, 0);
    if (fd < 0)
        report_file_error(&r->picker, path, fd);
    else if (!is_output(fd))
        search_open_file(r, fd, r->printer.path, named);
    if (fd >= 0 && !is_input)
        sys_close(fd);
    return !(r->quiet && r->found_any) || r->stats;
}

static void add_type(ripgrep *r, const char *name, bool negated)
{
    cmd *c = r->c;
    size_t len = strlen(name);
    bool known = glob_list_add_type(&r->picker.types, span_of(name), negated);
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        if (given->index != ADD_TYPE || strncmp(given->value, name, len) != 0 || given->value[len] != ':')
            continue;
        if (strncmp(given->value + len, ":include:", 9) == 0)
            cmd_unsupported(c, "--type-add with include: is not supported; give each glob");
        str glob = { 0 };
        str_printf(&glob, "%s%s", negated ? "!" : "", given->value + len + 1);
        glob_list_add(&r->picker.types, str_span(&glob), false);
        known = true;
    }
    if (!known)
        cmd_fail(c, "unrecognized file type: %s; see --type-list, or use -g '*.EXT'", name);
}

static void set_up_picker(ripgrep *r)
{
    cmd *c = r->c;
    file_picker *picker = &r->picker;
    int unrestricted = 0;
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        int option = given->index, error = 0;
        unrestricted += option == UNRESTRICTED;
        if (option == GLOB || option == ANY_CASE_GLOB)
            glob_list_add(&picker->globs, span_of(given->value), option != GLOB || opt_flag(c, ALL_GLOBS_ANY_CASE));
        if (option == TYPE || option == NOT_TYPE)
            add_type(r, given->value, option == NOT_TYPE);
        if (option == IGNORE_FILE)
            error = glob_list_read(&picker->extra_ignores, given->value);
        if (error)
            cmd_warn(c, "%s: %s", given->value, sys_strerror(error));
        if ((option == SORT || option == SORT_REVERSED) && strcmp(given->value, "none") != 0) {
            if (strcmp(given->value, "path") != 0)
                cmd_unsupported(c, "sorting by %s is not supported; use --sort path", given->value);
            picker->reversed = option == SORT_REVERSED;
        }
    }
    bool ignores = !unrestricted && !opt_flag(c, NO_IGNORE);
    picker->use_git = ignores && !opt_flag(c, NO_IGNORE_VCS);
    picker->use_dot = ignores && !opt_flag(c, NO_IGNORE_DOT);
    picker->use_parents = ignores && !opt_flag(c, NO_IGNORE_PARENT);
    picker->require_git = !opt_flag(c, NO_REQUIRE_GIT);
    picker->hidden = is_on(c, HIDDEN, unrestricted > 1);
    picker->follow = opt_flag(c, FOLLOW);
    picker->silent = opt_flag(c, NO_MESSAGES);
    picker->most_depth = opt_count(c, MOST_DEPTH, UINT64_MAX);
    picker->most_bytes = opt_count(c, MOST_BYTES, UINT64_MAX);
    r->binary = unrestricted > 2 || opt_flag(c, BINARY);
}

static bool has_capital(span patterns, bool literal)
{
    uint32_t c = 0;
    for (size_t at = 0; at < patterns.len && !char_is(c, CLASS_UPPER);) {
        at += utf8_decode(patterns.ptr + at, patterns.len - at, &c);
        at += c == '\\' && !literal;
    }
    return char_is(c, CLASS_UPPER);
}

static matcher make_matcher(cmd *c)
{
    str patterns = { 0 };
    unsigned flags = opt_flag(c, NO_UNICODE) ? REGEX_BYTES : PERL_UNICODE;
    flags |= (opt_flag(c, NUL_DATA) ? REGEX_NUL_LINES : 0) | (opt_flag(c, FIXED) ? REGEX_LITERAL : 0);
    if (!gather_patterns(c, PATTERN, PATTERN_FILE, &patterns))
        return matcher_for_nothing(c, flags);
    int casing = last_of(c, KEEP_CASE, SMART_CASE), bounds = last_of(c, WORDS, WHOLE);
    if (casing == IGNORE_CASE || (casing == SMART_CASE && !has_capital(str_span(&patterns), flags & REGEX_LITERAL)))
        flags |= REGEX_IGNORE_CASE;
    if (!opt_flag(c, PERL) && !cmd_choose(c, "--engine", opt_text(c, ENGINE, "default"), "default pcre2 auto"))
        flags |= PERL_RUST;
    if (opt_flag(c, MULTILINE))
        flags |= PERL_ACROSS_LINES | (opt_flag(c, DOT_ALL) ? PERL_DOT_ALL : 0);
    flags |= (bounds == WORDS ? REGEX_WORDS : bounds ? REGEX_WHOLE : 0) | (opt_flag(c, CRLF) ? PERL_CRLF : 0);
    return matcher_for_perl(c, str_span(&patterns), flags);
}

static const char *separator_option(const cmd *c, int option, const char *otherwise)
{
    str text = { 0 };
    escapes_expand(&text, span_of(opt_text(c, option, otherwise)), ESCAPES_SED);
    return str_text(&text);
}

static bool searches_many(const cmd *c)
{
    file_info info;
    return c->argc > 1 || !*c->argv[0] || (!sys_stat(c->argv[0], &info) && info.type == FILE_FOLDER);
}

static void set_up_printer(ripgrep *r)
{
    cmd *c = r->c;
    rg_printer *p = &r->printer;
    bool pretty = opt_flag(c, PRETTY), vimgrep = opt_flag(c, VIMGREP);
    p->mode = r->quiet ? PRINT_NOTHING : r->report == JSON ? PRINT_JSON : r->report ? PRINT_NOTHING : PRINT_LINES;
    p->names = is_on(c, WITH_NAME, vimgrep || searches_many(c));
    p->heading = is_on(c, HEADING, pretty) && !vimgrep;
    p->columns = vimgrep || opt_flag(c, COLUMNS);
    p->numbers = is_on(c, NUMBERS, pretty || p->columns);
    p->offsets = opt_flag(c, OFFSETS);
    p->color = cmd_choose(c, "--color", opt_text(c, COLOR, pretty ? "always" : "auto"), "always ansi never auto") < 2;
    p->nul_after_name = opt_flag(c, NUL_NAMES);
    p->only_matches = opt_flag(c, ONLY);
    p->line_per_match = vimgrep;
    p->trim = opt_flag(c, TRIM);
    p->preview = opt_flag(c, PREVIEW);
    p->across_lines = opt_flag(c, MULTILINE);
    p->inverted = opt_flag(c, INVERT);
    p->counts_matches = r->stats || r->report == COUNT_MATCHES || (r->report == COUNT_LINES && p->across_lines);
    p->most_columns = opt_count(c, MOST_COLUMNS, 0);
    p->replacement = p->mode == PRINT_LINES ? opt_text(c, REPLACE, NULL) : NULL;
    p->match_mark = separator_option(c, MATCH_MARK, ":");
    p->context_mark = separator_option(c, CONTEXT_MARK, "-");
}

static void set_up_search(ripgrep *r)
{
    cmd *c = r->c;
    rg_printer *p = &r->printer;
    line_search *s = &r->search;
    *s = (line_search){ .matcher = &r->matcher, .invert = p->inverted, .across_lines = p->across_lines, .printer = p };
    s->numbered = p->numbers || p->mode == PRINT_JSON;
    s->most = opt_count(c, MOST, UINT64_MAX);
    if (p->mode != PRINT_NOTHING || p->counts_matches)
        s->show = rg_show_line;
    else if (r->quiet || r->report == LIST_MATCHING || r->report == LIST_OTHERS)
        s->most = s->most > 0;
    s->show_all = last_of(c, SHOW_ALL, CONTEXT) == SHOW_ALL;
    s->before = s->show_all ? 0 : opt_count(c, BEFORE, opt_count(c, CONTEXT, 0));
    s->after = s->show_all ? 0 : opt_count(c, AFTER, opt_count(c, CONTEXT, 0));
    if ((s->before || s->after) && is_on(c, SEPARATOR, true))
        p->group_separator = separator_option(c, SEPARATOR, "--");
}

/* With no path, a pipe or a file on standard input is searched, and otherwise the current folder. */
static char *default_path(const ripgrep *r)
{
    file_info input;
    bool has_input = !sys_fstat(0, &input) && (input.type == FILE_PIPE || input.type == FILE_REGULAR);
    const char *pattern_file = opt_text(r->c, PATTERN_FILE, "");
    return has_input && r->report != LIST_FILES && strcmp(pattern_file, "-") != 0 ? "-" : "";
}

static int rg_run(cmd *c)
{
    if (last_of(c, HELP, VERSION))
        cmd_parse(c, 1, (char *[]){ opt_flag(c, HELP) ? "--help" : "--version" }, 0);
    if (opt_flag(c, LIST_TYPES)) {
        list_file_types(&c->out);
        return 0;
    }
    ripgrep r = { .c = c, .quiet = opt_flag(c, QUIET), .include_zero = opt_flag(c, INCLUDE_ZERO) };
    r.report = opt_flag(c, LIST_FILES) ? LIST_FILES : last_of(c, LIST_MATCHING, JSON);
    r.report = r.report == COUNT_LINES && opt_flag(c, ONLY) ? COUNT_MATCHES : r.report;
    r.stats = opt_flag(c, STATS) || (r.report == JSON && !r.quiet);
    r.as_text = opt_flag(c, AS_TEXT) || opt_flag(c, NUL_DATA);
    r.picker = (file_picker){ .c = c, .visit = visit_file, .state = &r };
    r.printer = (rg_printer){ .out = &c->out, .matcher = &r.matcher };
    set_up_picker(&r);
    if (r.report != LIST_FILES)
        r.matcher = make_matcher(c);
    bool has_paths = c->argc;
    if (!has_paths)
        c->argv[c->argc++] = default_path(&r);
    set_up_printer(&r);
    set_up_search(&r);
    for (int i = 0; i < c->argc; i++) {
        if (has_paths && !*c->argv[i])
            report_file_error(&r.picker, "", -ENOENT);
        else if (strcmp(c->argv[i], "-") == 0 ? !visit_file(&r, "-", true) : !pick_files(&r.picker, c->argv[i]))
            break;
    }
    matcher_free(&r.matcher);
    if (r.stats)
        rg_print_stats(&r.printer);
    if (!has_paths && r.report != LIST_FILES && !r.printer.total.searches)
        cmd_error(c, "No files were searched: the folder has none, or a glob, type or ignore file left them all out");
    return r.found_any && r.quiet ? 0 : c->status ? c->status : !r.found_any;
}

const command cmd_rg = {
    .name = "rg",
    .usage = "[OPTION]... PATTERN [PATH]...",
    .summary = "Search files and folders, skipping what is hidden, binary or in .gitignore.",
    .options = rg_options,
    .option_count = COUNT(rg_options),
    .run = rg_run,
    .trouble_status = 2,
};
