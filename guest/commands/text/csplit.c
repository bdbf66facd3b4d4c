#include "commands/text/text.h"
#include "regex/regex.h"

enum { FORMAT, PREFIX, KEEP, SUPPRESS, DIGITS, NO_EMPTY, QUIET };
static const cmd_option options[] = {
    [FORMAT] = { 'b', "suffix-format", OPT_TEXT, "a printf format for the number (default %02d)" },
    [PREFIX] = { 'f', "prefix", OPT_TEXT, "start each name with this (default xx)" },
    [KEEP] = { 'k', "keep-files", OPT_FLAG, "keep the files after an error" },
    [SUPPRESS] = { 0, "suppress-matched", OPT_FLAG, "leave out the lines that match" },
    [DIGITS] = { 'n', "digits", OPT_COUNT, "numbers of N digits" },
    [NO_EMPTY] = { 'z', "elide-empty-files", OPT_FLAG, "make no empty files" },
    [QUIET] = { 's', "quiet", OPT_FLAG, "do not print the sizes" },
    { 'q', "silent", OPT_FLAG, NULL },
};

typedef struct {
    const char *text;
    regex *pattern; /* or NULL for a line number */
    int64_t number; /* the line, or the offset from the match */
    uint64_t repeats;
} rule;

typedef struct {
    cmd *c;
    const char *format;
    span *lines;
    size_t count, written, searched;
    unsigned files;
    str path;
} splitter;

static const char *piece_path(splitter *s, unsigned number)
{
    s->path.len = 0;
    str_add_text(&s->path, opt_text(s->c, PREFIX, "xx"));
    str_printf(&s->path, s->format, number);
    return str_text(&s->path);
}

static void write_piece(splitter *s, size_t end)
{
    size_t size = 0;
    if (end <= s->written && opt_flag(s->c, NO_EMPTY))
        return;
    writer out = need_output(s->c, piece_path(s, s->files++));
    for (; s->written < end; size += s->lines[s->written++].len)
        put_span(&out, s->lines[s->written]);
    close_output(s->c, s->path.ptr, &out);
    if (!opt_flag(s->c, QUIET))
        put_format(&s->c->out, "%zu\n", size);
}

static _Noreturn void give_up(splitter *s, const rule *r, const char *why, uint64_t repetition, size_t end)
{
    cmd_warn(s->c, repetition ? "‘%s’: %s on repetition %llu" : "‘%s’: %s", r->text, why,
             (unsigned long long)repetition);
    if (*r->text != '%')
        write_piece(s, end);
    while (s->files && !opt_flag(s->c, KEEP))
        sys_unlink(piece_path(s, --s->files));
    cmd_exit(s->c, 1);
}

static bool line_matches(const rule *r, span line)
{
    line.len -= line.ptr[line.len - 1] == '\n';
    return regex_test(r->pattern, line);
}

static void apply(splitter *s, const rule *r, uint64_t repetition)
{
    bool suppress = opt_flag(s->c, SUPPRESS);
    int64_t end = r->number * (int64_t)(repetition + 1) - 1;
    if (r->pattern) {
        size_t at = larger(s->searched, s->written);
        while (at < s->count && !line_matches(r, s->lines[at]))
            at++;
        if (at == s->count && r->repeats != UINT64_MAX)
            give_up(s, r, "match not found", repetition, s->count);
        if (at == s->count) {
            if (*r->text != '%')
                write_piece(s, s->count);
            cmd_exit(s->c, s->c->status);
        }
        end = (int64_t)at + r->number;
        if (end < (int64_t)s->written || end > (int64_t)s->count)
            give_up(s, r, "line number out of range", 0, r->number < 0 ? 0 : s->count);
        s->searched = larger(at, (size_t)end) + 1;
    } else if (end >= (int64_t)s->count + suppress) {
        give_up(s, r, "line number out of range", repetition, s->count);
    }
    if (*r->text == '%')
        s->written = (size_t)end;
    else
        write_piece(s, (size_t)end);
    s->written += suppress && s->written < s->count;
}

static rule parse_rule(cmd *c, const char *text, int64_t *last_line)
{
    rule r = { .text = text };
    if (*text != '/' && *text != '%') {
        r.number = (int64_t)smaller(INT32_MAX, (uint64_t)need_integer(c, text, "pattern", 1));
        if (r.number < *last_line)
            cmd_fail(c, "line number ‘%s’ is smaller than preceding line number, %lld", text, (long long)*last_line);
        *last_line = r.number;
        return r;
    }
    const char *close = strrchr(text + 1, *text), *error;
    if (!close)
        cmd_fail(c, "%s: closing delimiter '%c' missing", text, *text);
    if (!(r.pattern = regex_new(span_between(text + 1, close), 0, &error)))
        cmd_fail(c, "‘%s’: invalid regular expression: %s", text, error);
    r.number = close[1] ? need_integer(c, close + 1, "offset", INT32_MIN) : 0;
    r.number = r.number > INT32_MAX ? INT32_MAX : r.number;
    return r;
}

static const char *name_format(cmd *c)
{
    str numbered = { 0 };
    str_printf(&numbered, "%%0%zud", smaller(255, opt_count(c, DIGITS, 2)));
    const char *format = opt_text(c, FORMAT, numbered.ptr);
    int conversions = 0;
    for (const char *p = format; (p = strchr(p, '%')); p++) {
        if (*++p == '%')
            continue;
        p += strspn(p, "-'#");
        p += strspn(p, "0123456789");
        p += *p == '.' ? 1 + strspn(p + 1, "0123456789") : 0;
        if (!*p || !strchr("diuoxX", *p))
            cmd_fail(c, "invalid conversion specifier in suffix: %s", format);
        conversions++;
    }
    if (conversions != 1)
        cmd_fail(c, conversions ? "too many %% conversion specifications in suffix"
                                : "missing %% conversion specification in suffix");
    return format;
}

static int csplit_run(cmd *c)
{
    cmd_expect_operands(c, 2, INT32_MAX);
    splitter s = { .c = c, .format = name_format(c) };
    rule *rules = task_resize_array(NULL, (size_t)c->argc, sizeof *rules), *end = rules;
    int64_t last_line = 0;
    for (int i = 1; i < c->argc; i++) {
        const char *word = c->argv[i], *p = word + 1;
        if (*word != '{' || end == rules)
            *end++ = parse_rule(c, word, &last_line);
        else if (same_text(word, "{*}"))
            end[-1].repeats = UINT64_MAX;
        else if (!take_number(&p, &end[-1].repeats) || !same_text(p, "}"))
            cmd_fail(c, "‘%s’: integer required between '{' and '}'", word);
    }
    span text;
    if (!load_input(c, c->argv[0], &text))
        return c->status;
    s.lines = split_lines(text, '\n', &s.count);
    for (const rule *r = rules; r < end; r++)
        for (uint64_t i = 0; i <= r->repeats; i++)
            apply(&s, r, i);
    write_piece(&s, s.count);
    return c->status;
}

const command cmd_csplit = { "csplit",
                             "[OPTION]... FILE {LINE | /REGEX/[OFFSET] | %REGEX%[OFFSET] | {N} | {*}}...",
                             "Split a file at lines, into xx00, xx01 and so on.",
                             options,
                             COUNT(options),
                             .run = csplit_run };
