#include "commands/text/text.h"
#include "regex/regex.h"

/* A section's option has the number of its marks, less one. */
enum { FOOTER, BODY, HEADER, SECTIONS, MARK = SECTIONS, STEP, BLANKS, FORMAT, NO_RENUMBER, SEPARATOR, START, WIDTH };
static const cmd_option options[] = {
    [FOOTER] = { 'f', "footer-numbering", OPT_TEXT, "as -b, for footers (default n)" },
    [BODY] = { 'b', "body-numbering", OPT_TEXT, "number a: all, t: not empty (default), n: none, pREGEX: matching" },
    [HEADER] = { 'h', "header-numbering", OPT_TEXT, "as -b, for headers (default n)" },
    [MARK] = { 'd', "section-delimiter", OPT_TEXT, "the mark of a section (default \\:)" },
    [STEP] = { 'i', "line-increment", OPT_TEXT, "add this for each line" },
    [BLANKS] = { 'l', "join-blank-lines", OPT_TEXT, "count this many empty lines as one" },
    [FORMAT] = { 'n', "number-format", OPT_TEXT, "ln: left, rn: right (default), rz: with zeros" },
    [NO_RENUMBER] = { 'p', "no-renumber", OPT_FLAG, "do not start again in each section" },
    [SEPARATOR] = { 's', "number-separator", OPT_TEXT, "put this after the number (default tab)" },
    [START] = { 'v', "starting-line-number", OPT_TEXT, "the first number" },
    [WIDTH] = { 'w', "number-width", OPT_TEXT, "columns for the number (default 6)" },
};

typedef struct {
    char styles[SECTIONS];
    regex *patterns[SECTIONS];
    int section, width;
    str mark;
    const char *format, *separator;
    int64_t start, step, number, blanks_in_one, blanks;
} nl;

static bool starts_section(nl *s, span line)
{
    size_t marks = 0;
    for (; s->mark.len && marks < SECTIONS && span_starts(line, s->mark.ptr); marks++)
        line = span_from(line, s->mark.len);
    if (line.len || !marks)
        return false;
    s->section = (int)marks - 1;
    return true;
}

static bool is_numbered(nl *s, span line)
{
    switch (s->styles[s->section]) {
    case 'a':
        if (!line.len && ++s->blanks < s->blanks_in_one)
            return false;
        s->blanks = 0;
        return true;
    case 'p':
        return regex_test(s->patterns[s->section], line);
    case 't':
        return line.len;
    default:
        return false;
    }
}

static void nl_file(cmd *c, reader *in, const char *path, void *state)
{
    (void)path;
    nl *s = state;
    for (span line; read_line(in, '\n', &line); put_line(&c->out, line, '\n')) {
        if (starts_section(s, line)) {
            s->number = opt_flag(c, NO_RENUMBER) ? s->number : s->start;
            line.len = 0;
        } else if (is_numbered(s, line)) {
            put_format(&c->out, s->format, s->width, (long long)s->number, s->separator);
            if (__builtin_add_overflow(s->number, s->step, &s->number))
                cmd_fail(c, "line number overflow");
        } else {
            put_repeated(&c->out, ' ', (size_t)s->width + strlen(s->separator));
        }
    }
}

static int nl_run(cmd *c)
{
    static const char *const formats[] = { "%-*lld%s", "%*lld%s", "%0*lld%s" };
    nl s = {
        .section = BODY,
        .width = (int)smaller(1 << 20, (uint64_t)opt_integer(c, WIDTH, "line number field width", 1, 6)),
        .format = formats[cmd_choose(c, "--number-format", opt_text(c, FORMAT, "rn"), "ln rn rz")],
        .separator = opt_text(c, SEPARATOR, "\t"),
        .start = opt_integer(c, START, "starting line number", INT64_MIN, 1),
        .step = opt_integer(c, STEP, "line number increment", INT64_MIN, 1),
        .blanks_in_one = opt_integer(c, BLANKS, "line number of blank lines", 1, 1),
    };
    s.number = s.start;
    const char *mark = opt_text(c, MARK, "\\:");
    str_printf(&s.mark, "%s%s", mark, strlen(mark) == 1 ? ":" : "");
    for (int i = 0; i < SECTIONS; i++) {
        const char *style = opt_text(c, i, i == BODY ? "t" : "n"), *error;
        if (!*style || !strchr("atnp", s.styles[i] = *style))
            cmd_usage(c, "invalid %.*s numbering style: ‘%s’", i == BODY ? 4 : 6, options[i].name, style);
        if (*style == 'p' && !(s.patterns[i] = regex_new(span_of(style + 1), 0, &error)))
            cmd_fail(c, "%s", error);
    }
    return cmd_each_input(c, 0, nl_file, &s);
}

const command cmd_nl = { "nl", "[OPTION]... [FILE]...", "Number lines.", options, COUNT(options), .run = nl_run };
