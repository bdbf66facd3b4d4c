#include "commands/text/text.h"
#include "regex/regex.h"

enum { BEFORE, REGEX, SEPARATOR };
static const cmd_option options[] = {
    [BEFORE] = { 'b', "before", OPT_FLAG, "the separator starts a record" },
    [REGEX] = { 'r', "regex", OPT_FLAG, "the separator is a regular expression" },
    [SEPARATOR] = { 's', "separator", OPT_TEXT, "this ends a record (default newline)" },
};

typedef struct {
    span separator;
    regex *pattern;
    bool before;
} tac;

/* Finds the separator that starts last, and ends within `text`. */
static bool find_last(const tac *s, span text, regex_group *found)
{
    if (!s->pattern) {
        for (size_t end = text.len; end >= s->separator.len; end--) {
            *found = (regex_group){ end - s->separator.len, end };
            if (text.ptr[found->start] == *s->separator.ptr &&
                !memcmp(text.ptr + found->start, s->separator.ptr, s->separator.len))
                return true;
        }
        return false;
    }
    for (size_t from = text.len, window = 1; from; window *= 2) {
        bool any = false;
        regex_group next;
        from -= smaller(from, window);
        for (size_t at = from; at < text.len && regex_find(s->pattern, text, at, &next, 1) && next.start < text.len;
             any = true) {
            *found = next;
            at = next.start + 1;
        }
        if (any)
            return true;
    }
    return false;
}

static void tac_file(cmd *c, reader *in, const char *path, void *state)
{
    (void)path;
    const tac *s = state;
    span text;
    read_rest(in, &text);
    size_t end = text.len;
    for (regex_group found; find_last(s, text, &found); text.len = found.start) {
        size_t start = s->before ? found.start : found.end;
        put(&c->out, text.ptr + start, end - start);
        end = start;
    }
    put(&c->out, text.ptr, end);
}

/* tac's expressions have + and ? as operators, and need a backslash for groups and alternatives. */
static span as_basic_regex(const char *pattern)
{
    str out = { 0 };
    for (const char *p = pattern; *p; p++) {
        size_t len = 1;
        if (*p == '[' && p[1] && p[2] && strchr(p + 2 + (p[1] == '^'), ']'))
            len = (size_t)(strchr(p + 2 + (p[1] == '^'), ']') - p) + 1;
        else if (*p == '+' || *p == '?')
            str_add_char(&out, '\\');
        else if (*p == '\\' && p[1] && strchr("+?{}", p[1]))
            p++;
        else if (*p == '\\' && p[1])
            len = 2;
        str_add(&out, p, len);
        p += len - 1;
    }
    return str_span(&out);
}

static int tac_run(cmd *c)
{
    tac s = { span_of(opt_text(c, SEPARATOR, "\n")), NULL, opt_flag(c, BEFORE) };
    const char *error = "separator cannot be empty";
    if (opt_flag(c, REGEX) &&
        (!s.separator.len || !(s.pattern = regex_new(as_basic_regex(s.separator.ptr), REGEX_BYTES, &error))))
        cmd_fail(c, "%s", error);
    s.separator.len += !s.separator.len;
    return cmd_each_input(c, 0, tac_file, &s);
}

const command cmd_tac = { "tac",   "[OPTION]... [FILE]...", "Print each file with its last line first.",
                          options, COUNT(options),          .run = tac_run };
