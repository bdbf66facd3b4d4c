/* util-linux's getopt, which puts a script's options in a standard form. */
#include "commands/lib/command.h"

enum { OPTIONS, LONG, NAME, QUIET, QUIET_OUTPUT, UNQUOTED, TEST };
enum { STATUS_ENHANCED = 4 };

static const cmd_option getopt_options[] = {
    [OPTIONS] = { 'o', "options", OPT_TEXT,
                  "the short options: a letter, with : for a value or :: for an optional one" },
    [LONG] = { 'l', "longoptions", OPT_TEXT, "the long options, with commas between them" },
    [NAME] = { 'n', "name", OPT_TEXT, "the name for messages" },
    [QUIET] = { 'q', "quiet", OPT_FLAG, "report no errors" },
    [QUIET_OUTPUT] = { 'Q', "quiet-output", OPT_FLAG, "only report errors" },
    [UNQUOTED] = { 'u', "unquoted", OPT_FLAG, "do not quote the output" },
    [TEST] = { 'T', "test", OPT_FLAG, "end with status 4" },
};

typedef struct {
    cmd *c;
    char **next;
    const char *letters;
    str names; /* the long options, each with a comma after it */
    str options, operands;
    bool quotes;
} sorter;

static void add_value(const sorter *s, str *out, const char *text)
{
    str_add_text(out, s->quotes ? " '" : " ");
    for (; *text; text++) {
        if (*text == '\'' && s->quotes)
            str_add_text(out, "'\\'");
        str_add_char(out, *text);
    }
    str_add_text(out, s->quotes ? "'" : "");
}

static void reject(sorter *s, const char *before, span option, const char *after)
{
    writer error = { .fd = 2 };
    if (!opt_flag(s->c, QUIET))
        put_format(&error, "%s: %s%.*s%s\n", opt_text(s->c, NAME, "getopt"), before, (int)option.len, option.ptr,
                   after);
    writer_finish(&error);
    s->c->status = 1;
}

static void take_letters(sorter *s, const char *at)
{
    for (; *at; at++) {
        const char *known = *at == ':' ? NULL : strchr(s->letters, *at);
        size_t colons = known ? strspn(known + 1, ":") : 0;
        if (!known || (colons == 1 && !at[1] && !*s->next)) {
            reject(s, known ? "option requires an argument -- '" : "invalid option -- '", (span){ at, 1 }, "'");
            continue;
        }
        str_printf(&s->options, " -%c", *at);
        if (colons) {
            add_value(s, &s->options, at[1] || colons > 1 ? at + 1 : *s->next++);
            return;
        }
    }
}

/* Returns how many long options start with `given`, counting only itself if it is one. */
static int find_long(sorter *s, span given, span *name)
{
    int matches = 0;
    for (const char *at = str_text(&s->names); *(at += strspn(at, ", \t\n")); at += strcspn(at, ", \t\n")) {
        size_t len = strcspn(at, ":, \t\n");
        if (len < given.len || memcmp(at, given.ptr, given.len) != 0)
            continue;
        *name = (span){ at, len };
        if (len == given.len)
            return 1;
        matches++;
    }
    return matches;
}

static void take_long(sorter *s, const char *text)
{
    span given = { text, strcspn(text, "=") }, name;
    const char *value = text[given.len] ? text + given.len + 1 : NULL;
    int matches = find_long(s, given, &name);
    size_t colons = matches == 1 ? strspn(name.ptr + name.len, ":") : 0;
    if (matches != 1) {
        reject(s, matches ? "option '--" : "unrecognized option '--", span_of(text), matches ? "' is ambiguous" : "'");
    } else if (value ? !colons : colons == 1 && !*s->next) {
        reject(s, "option '--", name, value ? "' doesn't allow an argument" : "' requires an argument");
    } else {
        str_printf(&s->options, " --%.*s", (int)name.len, name.ptr);
        if (colons)
            add_value(s, &s->options, value ? value : colons > 1 ? "" : *s->next++);
    }
}

static void sort_words(sorter *s, char order)
{
    for (bool only_operands = false; *s->next;) {
        const char *word = *s->next++;
        if (only_operands || word[0] != '-' || !word[1]) {
            add_value(s, order == '-' && !only_operands ? &s->options : &s->operands, word);
            only_operands |= order == '+';
        } else if (word[1] != '-') {
            take_letters(s, word + 1);
        } else if (word[2]) {
            take_long(s, word + 2);
        } else {
            only_operands = true;
        }
    }
}

static int getopt_run(cmd *c)
{
    bool is_traditional = c->argc && c->argv[0][0] != '-';
    if (!is_traditional)
        cmd_parse(c, c->argc, c->argv, CMD_OPTIONS_FIRST);
    if (opt_flag(c, TEST))
        return STATUS_ENHANCED;
    sorter s = { c, c->argv, opt_text(c, OPTIONS, NULL), .quotes = !is_traditional && !opt_flag(c, UNQUOTED) };
    if (!s.letters && !(s.letters = *s.next++))
        cmd_usage(c, "missing optstring argument");
    for (int i = 0; i < c->given_count; i++)
        if (c->given[i].index == LONG)
            str_printf(&s.names, "%s,", c->given[i].value);
    char order = *s.letters;
    s.letters += order == '+' || order == '-';
    sort_words(&s, order);
    if (!opt_flag(c, QUIET_OUTPUT))
        put_format(&c->out, "%s --%s\n", str_text(&s.options), str_text(&s.operands));
    return c->status;
}

const command cmd_getopt = { "getopt",
                             "[OPTION]... -o LETTERS -- [WORD]... | LETTERS [WORD]...",
                             "Print a script's options in a standard form.",
                             getopt_options,
                             COUNT(getopt_options),
                             getopt_run,
                             CMD_RAW_ARGS,
                             2 };
