/* which, and the commands that only start another. Tasks have no priorities, and output is never held back. */
#include "commands/lib/command.h"
#include "commands/lib/program.h"

enum { ALL, SILENT };

static const cmd_option which_options[] = {
    [ALL] = { 'a', "all", OPT_FLAG, "print every match" },
    [SILENT] = { 's', "silent", OPT_FLAG, "only set the exit status" },
};

static int which_run(cmd *c)
{
    int status = !c->argc;
    for (int i = 0; i < c->argc; i++) {
        const char *name = c->argv[i], *search = strchr(name, '/') ? NULL : env_get("PATH");
        const char *path = search ? program_search(name, &search, false) : program_locate(name);
        status |= !path;
        for (; path && !opt_flag(c, SILENT); path = opt_flag(c, ALL) ? program_search(name, &search, false) : NULL)
            put_format(&c->out, "%s\n", path);
    }
    return status;
}

const command cmd_which = {
    "which", "[OPTION]... NAME...", "Print where commands are.", which_options, COUNT(which_options), which_run, 0, 2
};

static int become_operands(cmd *c)
{
    cmd_expect_operands(c, 1, INT32_MAX);
    program_exec(NULL, c->argv);
}

static int nohup_run(cmd *c)
{
    task_on_signal(SIGNAL_HUP, SIGNAL_IGNORE);
    return become_operands(c);
}

const command cmd_nohup = { "nohup",          "COMMAND [ARG]...", "Run a command that ignores hangups.",
                            .run = nohup_run, CMD_OPTIONS_FIRST,  125 };

static const cmd_option nice_options[] = { { 'n', "adjustment", OPT_TEXT, "has no effect" } };

static int nice_run(cmd *c)
{
    if (c->argc || c->given_count)
        return become_operands(c);
    put_text(&c->out, "0\n");
    return 0;
}

const command cmd_nice = { "nice",
                           "[OPTION]... [COMMAND [ARG]...]",
                           "Run a command. All have the same priority.",
                           nice_options,
                           COUNT(nice_options),
                           nice_run,
                           CMD_OPTIONS_FIRST | CMD_DIGITS,
                           125 };

static const cmd_option stdbuf_options[] = {
    { 'i', "input", OPT_TEXT, "has no effect" },
    { 'o', "output", OPT_TEXT, "has no effect" },
    { 'e', "error", OPT_TEXT, "has no effect" },
};

const command cmd_stdbuf = { "stdbuf",
                             "[OPTION]... COMMAND [ARG]...",
                             "Run a command. Each already flushes its output before it waits.",
                             stdbuf_options,
                             COUNT(stdbuf_options),
                             become_operands,
                             CMD_OPTIONS_FIRST,
                             125 };
