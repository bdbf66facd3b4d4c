/* date. The clock cannot be set. */
#include "commands/lib/calendar.h"
#include "commands/lib/command.h"

enum { DATE, FROM_FILE, REFERENCE, ISO_8601, RFC_3339, RFC_EMAIL, RFC_822, RFC_2822, UTC, UNIVERSAL, RESOLUTION, SET };
static const cmd_option options[] = {
    [DATE] = { 'd', "date", OPT_TEXT, "show this time, not now: '2024-03-05 14:00', @1700000000, '2 days ago'" },
    [FROM_FILE] = { 'f', "file", OPT_TEXT, "as --date, for each line of this file" },
    [REFERENCE] = { 'r', "reference", OPT_TEXT, "show when this file was last changed" },
    [ISO_8601] = { 'I', "iso-8601", OPT_OPTIONAL, "ISO 8601, down to: date (default), hours, minutes, seconds or ns" },
    [RFC_3339] = { 0, "rfc-3339", OPT_TEXT, "RFC 3339, down to: date, seconds or ns" },
    [RFC_EMAIL] = { 'R', "rfc-email", OPT_FLAG, "as in mail: Tue, 05 Mar 2024 14:00:00 +0000" },
    [RFC_822] = { 0, "rfc-822", OPT_FLAG, NULL },
    [RFC_2822] = { 0, "rfc-2822", OPT_FLAG, NULL },
    [UTC] = { 'u', "utc", OPT_FLAG, "use UTC, not TZ or the sandbox's zone" },
    [UNIVERSAL] = { 0, "universal", OPT_FLAG, NULL },
    [RESOLUTION] = { 0, "resolution", OPT_FLAG, "show the clock's smallest step, in seconds" },
    [SET] = { 's', "set", OPT_TEXT, "set the clock, which the sandbox does not permit" },
};

typedef struct {
    zone *zone;
    const char *format;
    str text;
} clock_view;

static const char *format_of_option(cmd *c, const cmd_given *given)
{
    static const char *const iso[] = { "%Y-%m-%dT%H%:z", "%Y-%m-%dT%H:%M%:z", "%Y-%m-%d", "%Y-%m-%dT%H:%M:%S%:z",
                                       "%Y-%m-%dT%H:%M:%S,%N%:z" };
    static const char *const rfc[] = { "%Y-%m-%d", "%Y-%m-%d %H:%M:%S%:z", "%Y-%m-%d %H:%M:%S.%N%:z" };
    if (given->index == ISO_8601)
        return iso[cmd_choose(c, "--iso-8601", given->value ? given->value : "date", "hours minutes date seconds ns")];
    if (given->index == RFC_3339)
        return rfc[cmd_choose(c, "--rfc-3339", given->value, "date seconds ns")];
    return given->index == RFC_EMAIL ? "%a, %d %b %Y %H:%M:%S %z" : NULL;
}

static const char *choose_format(cmd *c)
{
    const char *chosen = c->argc && c->argv[0][0] == '+' ? c->argv[0] + 1 : NULL;
    for (int i = 0; i < c->given_count; i++) {
        const char *format = format_of_option(c, &c->given[i]);
        if (format && chosen)
            cmd_fail(c, "multiple output formats specified");
        chosen = format ? format : chosen;
    }
    return chosen ? chosen : opt_flag(c, RESOLUTION) ? "%s.%N" : "%a %b %e %H:%M:%S %Z %Y";
}

static void check_usage(cmd *c)
{
    int sources = opt_flag(c, DATE) + opt_flag(c, FROM_FILE) + opt_flag(c, REFERENCE) + opt_flag(c, RESOLUTION);
    if (sources > 1)
        cmd_usage(c, "the options to specify dates for printing are mutually exclusive");
    cmd_expect_operands(c, 0, 1);
    const char *operand = c->argc && c->argv[0][0] != '+' ? c->argv[0] : NULL;
    if (operand && sources)
        cmd_usage(c, "the argument '%s' lacks a leading '+', which a format must begin with", operand);
    if (operand && strspn(operand, "0123456789") < strlen("MMDDhhmm"))
        cmd_fail(c, "invalid date '%s'", operand);
    if (operand || opt_flag(c, SET))
        cmd_fail(c, "cannot set date: Operation not permitted");
}

static void show(cmd *c, clock_view *view, instant at)
{
    civil_time t = civil_from_instant(view->zone, at);
    view->text.len = 0;
    civil_format(&view->text, span_of(view->format), &t);
    put_span(&c->out, str_span(&view->text));
    put_char(&c->out, '\n');
}

static void show_phrase(cmd *c, clock_view *view, const char *text)
{
    instant at;
    if (instant_parse(view->zone, text, instant_now(), &at))
        show(c, view, at);
    else
        cmd_error(c, "invalid date '%s'", text);
}

static void show_lines(cmd *c, clock_view *view, const char *path)
{
    reader in;
    if (!cmd_open(c, path, &in))
        return;
    for (span line; read_line(&in, '\n', &line);) {
        char *text = task_memdup(line.ptr, line.len);
        show_phrase(c, view, text);
        task_free(text);
    }
    cmd_close(c, path, &in);
}

static instant time_of_file(cmd *c, const char *path)
{
    file_info info;
    int error = sys_stat(path, &info);
    if (error)
        cmd_fail(c, "%s: %s", path, sys_strerror(error));
    return instant_from_nanoseconds(info.modified_ns);
}

static int date_run(cmd *c)
{
    check_usage(c);
    clock_view view = { .format = choose_format(c) };
    const char *error;
    if (!opt_flag(c, UTC) && !(view.zone = zone_local(&error)))
        cmd_fail(c, "%s", error);
    if (opt_flag(c, DATE))
        show_phrase(c, &view, opt_text(c, DATE, NULL));
    else if (opt_flag(c, FROM_FILE))
        show_lines(c, &view, opt_text(c, FROM_FILE, NULL));
    else if (opt_flag(c, REFERENCE))
        show(c, &view, time_of_file(c, opt_text(c, REFERENCE, NULL)));
    else
        show(c, &view, opt_flag(c, RESOLUTION) ? (instant){ 0, NANOSECONDS_PER_SECOND / 1000 } : instant_now());
    return c->status;
}

const command cmd_date = { "date",  "[OPTION]... [+FORMAT]", "Print a date and time, in strftime's FORMAT.",
                           options, COUNT(options),          .run = date_run };
