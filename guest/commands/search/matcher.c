#include "commands/search/matcher.h"

matcher matcher_for_posix(cmd *c, span patterns, unsigned flags)
{
    const char *error;
    matcher m = { .filter = regex_new(patterns, flags | REGEX_GREP, &error), .exact = true };
    if (!m.filter)
        cmd_fail(c, "%s", error);
    m.delimiter = flags & REGEX_NUL_LINES ? '\0' : '\n';
    return m;
}

matcher matcher_for_nothing(cmd *c, unsigned flags)
{
    return matcher_for_posix(c, span_of("\\b\\B"), flags & REGEX_NUL_LINES);
}

matcher matcher_for_perl(cmd *c, span patterns, unsigned flags)
{
    cmd_unsupported(c, "Perl's syntax is not supported; use -E");
}

void matcher_free(matcher *m)
{
    regex_free(m->filter);
}

bool matcher_find(matcher *m, span text, size_t from, regex_group *groups, size_t count)
{
    return regex_find(m->filter, text, from, groups, count);
}

bool matcher_find_line(matcher *m, span text, size_t from, regex_group *line)
{
    return regex_find_line(m->filter, text, from, line);
}

bool gather_patterns(cmd *c, int pattern_option, int file_option, str *patterns)
{
    if (!opt_flag(c, pattern_option) && !opt_flag(c, file_option)) {
        if (!c->argc)
            cmd_usage(c, "no pattern was given\nUsage: %s %s", c->self->name, c->self->usage);
        str_add_text(patterns, *c->argv++);
        c->argc--;
        return true;
    }
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        reader in;
        if (given->index == pattern_option)
            str_printf(patterns, "%s\n", given->value);
        if (given->index != file_option)
            continue;
        if (cmd_open(c, given->value, &in)) {
            for (span line; read_line(&in, '\n', &line); str_add_char(patterns, '\n'))
                str_add(patterns, line.ptr, line.len);
            cmd_close(c, given->value, &in);
        }
        if (c->status)
            cmd_exit(c, c->status);
    }
    bool any = patterns->len;
    patterns->len -= any;
    return any;
}
