/* find's command line. */
#include "commands/files/attributes.h"
#include "commands/files/find.h"
#include "commands/files/names.h"
#include "commands/lib/pattern.h"

#include <stdlib.h>

typedef enum { SYNTAX_EMACS, SYNTAX_BASIC, SYNTAX_EXTENDED } regex_syntax;

typedef struct {
    finder *f;
    cmd *c;
    char **next;
    const char *word; /* the primary being parsed */
    regex_syntax syntax;
    int64_t day_end; /* for -daystart; otherwise 0 */
    bool has_action, has_prune, has_delete;
} parser;

static bool is(const char *word, const char *text)
{
    return word && strcmp(word, text) == 0;
}

static char *take_argument(parser *p)
{
    if (!*p->next)
        cmd_fail(p->c, "missing argument to `%s'", p->word);
    return *p->next++;
}

static _Noreturn void bad_argument(parser *p)
{
    cmd_fail(p->c, "invalid argument `%s' to `%s'", p->next[-1], p->word);
}

static file_info take_file(parser *p)
{
    const char *path = take_argument(p);
    file_info info;
    int error = stat_as(path, p->f->follow != FOLLOW_NONE, &info);
    if (error)
        cmd_fail(p->c, "‘%s’: %s", path, sys_strerror(error));
    return info;
}

static void parse_pattern(parser *p, find_node *n)
{
    n->text = take_argument(p);
    n->flags = p->word[1] == 'i' ? PATTERN_FOLD_CASE : 0;
}

/* Emacs's syntax differs from the basic one in that + and ? need no backslash, and braces are never special. */
static char *from_emacs(const char *pattern)
{
    str out = { 0 };
    for (const char *at = pattern; *at; at++) {
        const char *close = *at == '[' && at[1] && at[1 + (at[1] == '^')] ? strchr(at + 2 + (at[1] == '^'), ']') : NULL;
        if (close) {
            str_add(&out, at, (size_t)(close - at));
            at = close;
        } else if (*at == '\\' && at[1]) {
            str_add_text(&out, strchr("+?{}", *++at) ? "" : "\\");
        } else if (*at == '+' || *at == '?') {
            str_add_char(&out, '\\');
        }
        str_add_char(&out, *at);
    }
    return str_text(&out);
}

static void parse_regex(parser *p, find_node *n)
{
    const char *pattern = take_argument(p);
    unsigned flags = REGEX_WHOLE | (p->word[1] == 'i' ? REGEX_IGNORE_CASE : 0);
    const char *error;
    n->regex = regex_new(span_of(p->syntax == SYNTAX_EMACS ? from_emacs(pattern) : pattern),
                         flags | (p->syntax == SYNTAX_EXTENDED ? REGEX_EXTENDED : 0), &error);
    if (!n->regex)
        cmd_fail(p->c, "failed to compile regular expression '%s': %s", pattern, error);
}

static void parse_syntax(parser *p, find_node *n)
{
    static const char *const names[] = {
        [SYNTAX_EMACS] = " emacs findutils-default ",
        [SYNTAX_BASIC] = " ed grep posix-basic posix-minimal-basic sed ",
        [SYNTAX_EXTENDED] = " awk egrep gnu-awk posix-awk posix-egrep posix-extended ",
    };
    str word = { 0 };
    str_printf(&word, " %s ", take_argument(p));
    for (p->syntax = SYNTAX_EMACS; !strstr(names[p->syntax], str_text(&word)); p->syntax++) {
        if (p->syntax == SYNTAX_EXTENDED)
            cmd_fail(p->c, "Unknown regular expression type ‘%s’; valid types are%s%s%s", p->next[-1], names[0],
                     names[1] + 1, names[2] + 1);
    }
}

static void parse_types(parser *p, find_node *n)
{
    n->text = take_argument(p);
    for (const char *at = n->text;; at += 2) {
        if (!*at)
            cmd_fail(p->c, "Arguments to %s should contain at least one letter, and one after each comma", p->word);
        if (!strchr("bcdpfls", *at))
            cmd_fail(p->c, "Unknown argument to %s: %c", p->word, *at);
        if (!at[1])
            return;
        if (at[1] != ',')
            cmd_fail(p->c, "Must separate multiple arguments to %s using: ','", p->word);
    }
}

static void parse_same_file(parser *p, find_node *n)
{
    n->file = take_file(p);
}

/* Reads N, +N or -N into a range, and returns what follows the digits. */
static const char *take_range(parser *p, find_node *n)
{
    const char *text = take_argument(p);
    const char *digits = text + (*text == '+' || *text == '-');
    size_t len = strspn(digits, "0123456789");
    if (!len || len > 18)
        bad_argument(p);
    int64_t number = strtoll(digits, NULL, 10);
    n->least = *text == '-' ? INT64_MIN : number + (*text == '+');
    n->most = *text == '+' ? INT64_MAX : number - (*text == '-');
    return digits + len;
}

static void parse_number(parser *p, find_node *n)
{
    if (*take_range(p, n))
        bad_argument(p);
}

static void parse_size(parser *p, find_node *n)
{
    static const char letters[] = "bcwkMG";
    static const int64_t units[] = { 512, 1, 2, 1 << 10, 1 << 20, 1 << 30 };
    const char *suffix = take_range(p, n);
    const char *letter = strchr(letters, *suffix ? *suffix : 'b');
    if (!letter || (*suffix && suffix[1]))
        cmd_fail(p->c, "invalid -size type `%s'", suffix);
    n->unit = units[letter - letters];
}

static void parse_owner(parser *p, find_node *n)
{
    n->least = n->most = owner_parse(take_argument(p));
    if (n->least < 0)
        cmd_fail(p->c, "‘%s’ is not the name of %s", p->next[-1],
                 p->word[1] == 'u' ? "a known user" : "an existing group");
}

static int64_t before(int64_t time, double ns)
{
    double result = (double)time - ns;
    return result < -9e18 ? INT64_MIN : result > 9e18 ? INT64_MAX : time - (int64_t)(ns / 2) * 2;
}

/* -mtime N is an age from N to N+1 days, but -mmin N is from N-1 to N minutes. */
static void parse_age(parser *p, find_node *n)
{
    const char *text = take_argument(p);
    const char *digits = text + (*text == '+' || *text == '-');
    char *end;
    double count = strtod(digits, &end);
    if (*end || end == digits || digits[strspn(digits, "0123456789.")])
        bad_argument(p);
    bool in_days = p->word[2] == 't';
    double unit = (in_days ? 86400.0 : 60.0) * (double)NS_PER_SECOND;
    int64_t origin = p->day_end ? p->day_end : p->f->now;
    int64_t oldest = before(origin, (count + in_days) * unit);
    n->letter = p->word[1];
    n->least = *text == '+' ? INT64_MIN : *text == '-' ? before(origin, count * unit) : oldest;
    n->most = *text == '-' ? INT64_MAX : *text == '+' ? oldest : before(origin, (count + in_days - 1) * unit);
}

/* -newer, -anewer, -cnewer and -newerXY. */
static void parse_newer(parser *p, find_node *n)
{
    const char *letters = p->word[1] == 'n' ? p->word + strlen("-newer") : "";
    n->letter = (char)(*letters ? letters[0] : p->word[1] == 'n' ? 'm' : p->word[1]);
    char source = (char)(*letters ? letters[1] : 'm');
    if (n->letter == 'B' || source == 'B')
        cmd_unsupported(p->c, "%s is not supported: files here have no time of birth; use -newermt", p->word);
    if (source != 't') {
        file_info info = take_file(p);
        n->least = find_time(&info, source);
    } else if (!time_parse(&p->f->face, take_argument(p), p->f->now, &n->least)) {
        cmd_fail(p->c, "I cannot figure out how to interpret ‘%s’ as a date or time", p->next[-1]);
    }
    n->least += n->least < INT64_MAX;
    n->most = INT64_MAX;
}

static void parse_day_start(parser *p, find_node *n)
{
    time_parse(&p->f->face, "tomorrow 00:00", p->f->now, &p->day_end);
}

static void parse_mode(parser *p, find_node *n)
{
    const char *text = take_argument(p);
    n->kind = *text == '-' ? FIND_MODE_ALL : *text == '/' ? FIND_MODE_ANY : FIND_MODE_IS;
    const char *change = text + (n->kind != FIND_MODE_IS);
    if ((text[0] == '+' && text[1] >= '0' && text[1] <= '7') || !mode_apply(change, false, 0, &n->modes[0]))
        cmd_fail(p->c, "invalid mode ‘%s’", text);
    mode_apply(change, true, 0, &n->modes[1]);
}

static void parse_access(parser *p, find_node *n)
{
    n->flags = p->word[1] == 'r' ? OWNER_READS : p->word[1] == 'w' ? OWNER_WRITES : OWNER_RUNS;
}

static void parse_file_system(parser *p, find_node *n)
{
    n->kind = is(take_argument(p), "tmpfs") ? FIND_TRUE : FIND_FALSE;
}

static void parse_depth_limit(parser *p, find_node *n)
{
    const char *text = take_argument(p);
    if (text[strspn(text, "0123456789")] ||
        !parse_count(text, p->word[2] == 'a' ? &p->f->most_depth : &p->f->least_depth))
        cmd_fail(p->c, "Expected a positive decimal integer argument to %s, but got ‘%s’", p->word, text);
}

static void parse_depth_first(parser *p, find_node *n)
{
    p->f->depth_first = true;
}

static void parse_follow(parser *p, find_node *n)
{
    p->f->follow = FOLLOW_ALL;
}

static void parse_starts_from(parser *p, find_node *n)
{
    finder *f = p->f;
    if (f->start_count)
        cmd_fail(p->c, "file operands cannot be combined with -files0-from");
    f->starts = read_names(p->c, take_argument(p), '\0');
    while (f->starts[f->start_count])
        f->start_count++;
}

static writer *take_output(parser *p, find_node *n)
{
    const char *path = take_argument(p);
    if (is(path, "/dev/stdout"))
        return &p->c->out;
    for (const find_node *other = p->f->outputs; other; other = other->next_output) {
        if (other->out && is(other->out_path, path))
            return other->out;
    }
    writer *out = task_zalloc(sizeof *out);
    out->fd = sys_open(path, OPEN_WRITE | OPEN_CREATE | OPEN_TRUNCATE, 0666);
    if (out->fd < 0)
        cmd_fail(p->c, "‘%s’: %s", path, sys_strerror(out->fd));
    n->out_path = path;
    n->next_output = p->f->outputs;
    p->f->outputs = n;
    return out;
}

static void parse_print(parser *p, find_node *n)
{
    n->out = p->word[1] == 'f' ? take_output(p, n) : &p->c->out;
    n->letter = strchr(p->word, '0') ? '\0' : '\n';
    if (n->kind == FIND_PRINTF)
        find_check_format(p->f, n->text = take_argument(p));
}

static void parse_command(parser *p, find_node *n)
{
    find_command *run = &n->command;
    run->in_folder = strstr(p->word, "dir");
    run->asks = p->word[1] == 'o';
    char **words = p->next;
    size_t markers = 0;
    for (const char *word; !is(word = take_argument(p), ";"); run->count++) {
        if (is(word, "+") && !run->asks && run->count && strstr(words[run->count - 1], "{}")) {
            run->is_batch = true;
            break;
        }
        markers += strstr(word, "{}") != NULL;
    }
    if (run->is_batch && !is(words[run->count - 1], "{}"))
        cmd_fail(p->c, "In ‘%s ... {} +’ the ‘{}’ must appear by itself, but you specified ‘%s’", p->word,
                 words[run->count - 1]);
    if (run->is_batch && markers > 1)
        cmd_fail(p->c, "Only one instance of {} is supported with %s ... +", p->word);
    run->fixed_count = run->count -= run->is_batch;
    if (!run->count && !run->is_batch)
        bad_argument(p);
    run->capacity = run->count + 2;
    run->words = task_resize_array(NULL, run->capacity, sizeof(char *));
    memcpy(run->words, words, run->count * sizeof(char *));
    n->next_output = p->f->outputs;
    p->f->outputs = n;
}

static const struct {
    const char *names; /* with a space on each side */
    find_kind kind;
    void (*parse)(parser *p, find_node *n);
} primaries[] = {
    { " -name -iname ", FIND_NAME, parse_pattern },
    { " -type ", FIND_TYPE, parse_types },
    { " -xtype ", FIND_OTHER_TYPE, parse_types },
    { " -path -ipath -wholename -iwholename ", FIND_PATH, parse_pattern },
    { " -lname -ilname ", FIND_LINK_NAME, parse_pattern },
    { " -regex -iregex ", FIND_REGEX, parse_regex },
    { " -regextype ", FIND_TRUE, parse_syntax },
    { " -maxdepth -mindepth ", FIND_TRUE, parse_depth_limit },
    { " -depth -d ", FIND_TRUE, parse_depth_first },
    { " -follow ", FIND_TRUE, parse_follow },
    { " -daystart ", FIND_TRUE, parse_day_start },
    { " -files0-from ", FIND_TRUE, parse_starts_from },
    { " -true -xdev -mount -noleaf -warn -nowarn -ignore_readdir_race -noignore_readdir_race ", FIND_TRUE, NULL },
    { " -false -nouser -nogroup ", FIND_FALSE, NULL },
    { " -fstype ", FIND_TRUE, parse_file_system },
    { " -empty ", FIND_EMPTY, NULL },
    { " -samefile ", FIND_SAME_FILE, parse_same_file },
    { " -size ", FIND_SIZE, parse_size },
    { " -links ", FIND_LINKS, parse_number },
    { " -inum ", FIND_INODE, parse_number },
    { " -uid -gid ", FIND_OWNER, parse_number },
    { " -user -group ", FIND_OWNER, parse_owner },
    { " -mtime -mmin -atime -amin -ctime -cmin ", FIND_TIME, parse_age },
    { " -newer -anewer -cnewer -neweraa -neweram -newerac -newerat -newerma -newermm -newermc -newermt -newerca -newercm "
      "-newercc -newerct -newerBt -newerBm -newermB ",
      FIND_TIME, parse_newer },
    { " -perm ", FIND_MODE_IS, parse_mode },
    { " -readable -writable -executable ", FIND_ACCESS, parse_access },
    { " -prune ", FIND_PRUNE, NULL },
    { " -quit ", FIND_QUIT, NULL },
    { " -delete ", FIND_DELETE, NULL },
    { " -print -print0 -fprint -fprint0 ", FIND_PRINT, parse_print },
    { " -printf -fprintf ", FIND_PRINTF, parse_print },
    { " -ls -fls ", FIND_LS, parse_print },
    { " -exec -execdir -ok -okdir ", FIND_EXEC, parse_command },
};

static find_node *node_new(find_kind kind)
{
    find_node *n = task_zalloc(sizeof *n);
    n->kind = kind;
    return n;
}

static bool is_among(const char *word, const char *names)
{
    size_t len = word ? strlen(word) : 0;
    if (!len || strchr(word, ' '))
        return false;
    for (const char *at = names; (at = strstr(at + 1, word));) {
        if (at[-1] == ' ' && at[len] == ' ')
            return true;
    }
    return false;
}

static find_node *parse_primary(parser *p)
{
    p->word = *p->next++;
    for (size_t i = 0; i < COUNT(primaries); i++) {
        if (!is_among(p->word, primaries[i].names))
            continue;
        find_node *n = node_new(primaries[i].kind);
        if (primaries[i].parse)
            primaries[i].parse(p, n);
        p->has_action |= n->kind >= FIND_DELETE;
        p->has_prune |= n->kind == FIND_PRUNE;
        p->has_delete |= n->kind == FIND_DELETE;
        return n;
    }
    if (p->word[0] == '-')
        cmd_unsupported(p->c, "unknown predicate `%s'", p->word);
    cmd_warn(p->c, "paths must precede expression: `%s'", p->word);
    file_info info;
    if (sys_lstat(p->word, &info) == 0)
        cmd_warn(p->c, "possible unquoted pattern after a predicate?");
    cmd_exit(p->c, 1);
}

static find_node *parse_chain(parser *p, find_kind kind);

static find_node *parse_term(parser *p)
{
    const char *word = *p->next;
    if (task_stack_low())
        cmd_fail(p->c, "the expression is nested too deeply");
    if (is_among(word, " -o -or -a -and , "))
        cmd_fail(p->c, "invalid expression; you have used a binary operator '%s' with nothing before it.", word);
    if (is(word, ")") && is(p->next[-1], "("))
        cmd_fail(p->c, "invalid expression; empty parentheses are not allowed.");
    if (!word || is(word, ")"))
        cmd_fail(p->c, "expected an expression after '%s'", p->next[-1]);
    if (is_among(word, " ! -not ")) {
        find_node *n = node_new(FIND_NOT);
        p->next++;
        n->first = parse_term(p);
        return n;
    }
    if (!is(word, "("))
        return parse_primary(p);
    p->next++;
    find_node *n = parse_chain(p, FIND_LIST);
    if (!*p->next++)
        cmd_fail(p->c, "invalid expression; I was expecting to find a ')' somewhere but did not see one.");
    return n;
}

/* Terms joined by one operator: FIND_LIST binds loosest, then FIND_OR, then FIND_AND, whose word may be left out. */
static find_node *parse_chain(parser *p, find_kind kind)
{
    static const char *const operators[] = { [FIND_AND] = " -a -and ", [FIND_OR] = " -o -or ", [FIND_LIST] = " , " };
    find_node *chain = node_new(kind);
    for (find_node **link = &chain->first;; link = &(*link)->next) {
        *link = kind == FIND_AND ? parse_term(p) : parse_chain(p, kind - 1);
        if (is_among(*p->next, operators[kind]))
            p->next++;
        else if (kind != FIND_AND || !*p->next || is_among(*p->next, " -o -or , ) "))
            return chain->first->next ? chain : chain->first;
    }
}

static void parse_starts(parser *p)
{
    finder *f = p->f;
    for (; is_among(*p->next, " -P -H -L -O0 -O1 -O2 -O3 "); p->next++) {
        if ((*p->next)[1] != 'O')
            f->follow = is(*p->next, "-L") ? FOLLOW_ALL : is(*p->next, "-H") ? FOLLOW_START : FOLLOW_NONE;
    }
    p->next += is(*p->next, "--");
    char **first = p->next;
    while (*p->next && ((*p->next)[0] != '-' || !(*p->next)[1]) && !is_among(*p->next, " ( ! "))
        p->next++;
    f->start_count = (size_t)(p->next - first);
    f->starts = f->start_count ? first : NULL;
}

void find_parse(finder *f)
{
    parser p = { .f = f, .c = f->c, .next = f->c->argv };
    f->most_depth = UINT64_MAX;
    f->now = time_now();
    parse_starts(&p);
    f->expression = node_new(FIND_AND);
    f->expression->first = *p.next ? parse_chain(&p, FIND_LIST) : node_new(FIND_TRUE);
    if (*p.next)
        cmd_fail(f->c, "you have too many ')'");
    if (p.has_delete && p.has_prune && !f->depth_first)
        cmd_fail(f->c, "The -delete action automatically turns on -depth, but -prune does nothing when -depth is in "
                       "effect.  If you want to carry on anyway, just explicitly use the -depth option.");
    f->depth_first |= p.has_delete;
    if (!p.has_action) {
        find_node *print = f->expression->first->next = node_new(FIND_PRINT);
        print->out = &f->c->out;
        print->letter = '\n';
    }
}
