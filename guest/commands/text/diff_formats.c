/* diff with --line-format, --changed-group-format and their kin, and --ifdef, which is made of them. */
#include "commands/text/diff.h"

/* The number that a letter stands for in a group's format, or -1. */
static int64_t group_number(const diff_change *group, char letter)
{
    int f = letter >= 'A' && letter <= 'Z';
    int64_t start = (int64_t)group->start[f], end = (int64_t)group->end[f];
    switch (ascii_upper(letter)) {
    case 'E':
        return start;
    case 'F':
        return start + 1;
    case 'L':
        return end;
    case 'M':
        return end + 1;
    case 'N':
        return end - start;
    }
    return -1;
}

/* For %c'C' and %c'\OOO'. `p` is after the c. Returns the end, or NULL. */
static const char *put_character(writer *out, const char *p)
{
    if (*p++ != '\'' || !*p || *p == '\'')
        return NULL;
    unsigned value = (unsigned char)*p++;
    if (value == '\\') {
        size_t digits = strspn(p, "01234567");
        if (digits < 1 || digits > 3)
            return NULL;
        for (value = 0; digits--; p++)
            value = value * 8 + (unsigned)(*p - '0');
    }
    if (*p != '\'')
        return NULL;
    if (out)
        put_char(out, (char)value);
    return p + 1;
}

/* For what both kinds of format have after a %: numbers, characters and %%. A line's format has no `group`. Returns
 * where the format goes on. With no `out` it only skips. */
static const char *put_directive(writer *out, const char *spec, const diff_change *group, size_t line_number)
{
    const char *p = spec + strspn(spec, "-'0"), *end = *spec == 'c' ? put_character(out, spec + 1) : NULL;
    if (end)
        return end;
    p += strspn(p, "0123456789");
    if (*p == '.')
        p += 1 + strspn(p + 1, "0123456789");
    int64_t number = -1;
    if (*p && strchr("doxX", *p))
        number = group ? group_number(group, p[1]) : p[1] == 'n' ? (int64_t)line_number : -1;
    if (number < 0) {
        if (out)
            put_char(out, '%');
        return spec + (*spec == '%');
    }
    str format = { 0 };
    str_printf(&format, "%%%.*sll%c", (int)(p - spec), spec, *p);
    if (out)
        put_format(out, str_text(&format), (long long)number);
    str_free(&format);
    return p + 2;
}

static void put_lines(const diff_job *job, const diff_change *group, int kind)
{
    int f = kind == DIFF_NEW;
    for (size_t i = group->start[f]; i < group->end[f]; i++) {
        span line = job->files[f].lines[i];
        for (const char *p = job->how->line_formats[kind]; *p;) {
            if (*p != '%') {
                put_char(job->out, *p++);
            } else if (p[1] == 'l' || p[1] == 'L') {
                diff_put_text(job, p[1] == 'l' ? without_newline(line) : line);
                p += 2;
            } else {
                p = put_directive(job->out, p + 1, NULL, i + 1);
            }
        }
    }
}

/* Reads "A=B?". Returns its end, or NULL. */
static const char *test_condition(const char *p, const diff_change *group, bool *holds)
{
    uint64_t values[2];
    for (int i = 0; i < 2; i++) {
        if (!take_number(&p, &values[i])) {
            if (group_number(group, *p) < 0)
                return NULL;
            values[i] = (uint64_t)group_number(group, *p++);
        }
        if (*p++ != "=?"[i])
            return NULL;
    }
    *holds = values[0] == values[1];
    return p;
}

/* Goes up to `stop`, and returns what follows it. */
static const char *put_group(const diff_job *job, const diff_change *group, const char *p, char stop, bool shown)
{
    static const char kinds[] = "<>=";
    while (*p && *p != stop) {
        bool holds;
        const char *branch;
        if (*p++ != '%') {
            put(job->out, p - 1, shown);
        } else if (*p && strchr(kinds, *p)) {
            if (shown)
                put_lines(job, group, (int)(strchr(kinds, *p) - kinds));
            p++;
        } else if (*p == '(' && !task_stack_low() && (branch = test_condition(p + 1, group, &holds))) {
            p = put_group(job, group, put_group(job, group, branch, ':', shown && holds), ')', shown && !holds);
        } else {
            p = put_directive(shown ? job->out : NULL, p, group, 0);
        }
    }
    return p + (*p != 0);
}

void diff_print_formats(diff_job *job)
{
    const char *const *formats = job->how->group_formats;
    diff_change common = { 0 };
    for (size_t i = 0; i <= job->count; i++) {
        const diff_change *change = i < job->count ? &job->changes[i] : NULL;
        if (change && change->ignorable)
            continue;
        for (int f = 0; f < 2; f++)
            common.end[f] = change ? change->start[f] : job->files[f].count;
        if (common.start[0] < common.end[0] || common.start[1] < common.end[1])
            put_group(job, &common, formats[DIFF_UNCHANGED], 0, true);
        if (!change)
            break;
        bool removes = change->start[0] < change->end[0], adds = change->start[1] < change->end[1];
        put_group(job, change, formats[!adds ? DIFF_OLD : !removes ? DIFF_NEW : DIFF_CHANGED], 0, true);
        memcpy(common.start, change->end, sizeof common.start);
    }
}
