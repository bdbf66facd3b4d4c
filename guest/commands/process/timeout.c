/* sleep, timeout and time. */
#include "commands/lib/command.h"
#include "commands/lib/program.h"
#include "commands/lib/signals.h"
#include "kernel/host.h"

#include <math.h>
#include <stdlib.h>

enum { STATUS_TIMED_OUT = 124 };

/* In milliseconds, rounded up. */
static int64_t parse_duration(cmd *c, const char *text)
{
    static const char units[] = "smhd";
    static const double seconds_in[] = { 1, 60, 3600, 86400, 1 }, longest = 1e14;
    char *end;
    double amount = strtod(text, &end);
    const char *unit = strchr(units, *end);
    if (end == text || !unit || (*end && end[1]) || !(amount >= 0))
        cmd_usage(c, "invalid time interval ‘%s’", text);
    return (int64_t)ceil(fmin(amount * seconds_in[unit - units] * 1000, longest));
}

static int sleep_run(cmd *c)
{
    cmd_expect_operands(c, 1, 10000);
    int64_t ms = 0;
    for (int i = 0; i < c->argc; i++)
        ms += parse_duration(c, c->argv[i]);
    task_sleep((uint64_t)ms);
    return 0;
}

const command cmd_sleep = { "sleep", "NUMBER[smhd]...", "Wait for the sum of these times.", .run = sleep_run };

enum { KILL_AFTER, SIGNAL, PRESERVE, FOREGROUND, VERBOSE };

static const cmd_option timeout_options[] = {
    [KILL_AFTER] = { 'k', "kill-after", OPT_TEXT, "send KILL if it still runs this long after the first signal" },
    [SIGNAL] = { 's', "signal", OPT_TEXT, "send this signal, not TERM" },
    [PRESERVE] = { 0, "preserve-status", OPT_FLAG, "end with the command's status, not 124, on a timeout" },
    [FOREGROUND] = { 0, "foreground", OPT_FLAG, "spare the command's children" },
    [VERBOSE] = { 'v', "verbose", OPT_FLAG, "say when a signal is sent" },
};

/* Whether the child ended within `ms`, where 0 is for ever. Signals that come meanwhile are passed on to it. */
static bool ends_within(int pid, int64_t ms, int *status)
{
    int64_t until = ms ? host_steady_ms() + ms : INT64_MAX;
    while (task_wait(pid, status, false) == 0) {
        if (host_steady_ms() >= until)
            return false;
        for (int signal; (signal = task_take_signal());)
            task_kill(pid, signal, true);
        if (ms)
            task_block_until(task_child_ends(), until);
        else
            task_block(task_child_ends());
    }
    return true;
}

static int timeout_run(cmd *c)
{
    cmd_expect_operands(c, 2, INT32_MAX);
    int signal = signal_number(opt_text(c, SIGNAL, "TERM")), status = 0;
    if (signal < 0)
        cmd_usage(c, "%s: invalid signal", opt_text(c, SIGNAL, ""));
    int64_t ms = parse_duration(c, c->argv[0]), grace = parse_duration(c, opt_text(c, KILL_AFTER, "0"));
    task_on_signal(SIGNAL_HUP, SIGNAL_CATCH);
    task_on_signal(SIGNAL_INT, SIGNAL_CATCH);
    task_on_signal(SIGNAL_TERM, SIGNAL_CATCH);
    int pid = task_pid(program_spawn(c->argv + 1));
    if (ends_within(pid, ms, &status))
        return status;
    do {
        if (opt_flag(c, VERBOSE))
            cmd_warn(c, "sending signal %s to command ‘%s’", signal_name(signal), c->argv[1]);
        task_kill(pid, signal, !opt_flag(c, FOREGROUND));
        signal = SIGNAL_KILL;
    } while (!ends_within(pid, grace, &status));
    return opt_flag(c, PRESERVE) || status == 128 + SIGNAL_KILL ? status : STATUS_TIMED_OUT;
}

const command cmd_timeout = { "timeout",
                              "[OPTION]... DURATION COMMAND [ARG]...",
                              "Run a command, and end it if it takes too long.",
                              timeout_options,
                              COUNT(timeout_options),
                              timeout_run,
                              CMD_OPTIONS_FIRST,
                              125 };

enum { PORTABLE, FORMAT };

static const cmd_option time_options[] = {
    [PORTABLE] = { 'p', "portability", OPT_FLAG, "print real, user and sys lines (the default)" },
    [FORMAT] = { 'f', "format", OPT_TEXT, "print this, with %e for seconds, %E for m:ss and %x for the status" },
};

static void print_times(cmd *c, const char *format, long long ms, int status)
{
    writer out = { .fd = 2 };
    for (const char *at = format; *at; at++) {
        if (*at == '\\' && (at[1] == 'n' || at[1] == 't'))
            put_char(&out, *++at == 'n' ? '\n' : '\t');
        else if (*at != '%' || *++at == '%')
            put_char(&out, *at);
        else if (*at == 'e')
            put_format(&out, "%lld.%02lld", ms / 1000, ms % 1000 / 10);
        else if (*at == 'E')
            put_format(&out, "%lld:%02lld.%02lld", ms / 60000, ms / 1000 % 60, ms % 1000 / 10);
        else if (*at == 'x')
            put_format(&out, "%d", status);
        else
            cmd_unsupported(c, "%%%.1s is not supported: the sandbox measures only elapsed time (%%e, %%E)", at);
    }
    put_char(&out, '\n');
    writer_flush(&out);
}

static int time_run(cmd *c)
{
    cmd_expect_operands(c, 1, INT32_MAX);
    int64_t start = host_steady_ms();
    int status = program_wait(program_spawn(c->argv));
    print_times(c, opt_text(c, FORMAT, "real %e\nuser 0.00\nsys 0.00"), host_steady_ms() - start, status);
    return status;
}

const command cmd_time = { "time",
                           "[OPTION]... COMMAND [ARG]...",
                           "Run a command, and say how long it took.",
                           time_options,
                           COUNT(time_options),
                           time_run,
                           CMD_OPTIONS_FIRST,
                           125 };
