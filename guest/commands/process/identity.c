/* Who and where a script is. These are the same in every sandbox, so they tell nothing about the host. */
#include "commands/lib/command.h"

static int print_line(cmd *c, const char *text)
{
    cmd_expect_operands(c, 0, 0);
    put_format(&c->out, "%s\n", text);
    return 0;
}

static int whoami_run(cmd *c)
{
    return print_line(c, "user");
}

const command cmd_whoami = { "whoami", "", "Print the user's name.", .run = whoami_run };
const command cmd_groups = { "groups", "", "Print the user's groups.", .run = whoami_run };

enum { USER, GROUP, GROUPS, NAME, REAL };

static const cmd_option id_options[] = {
    [USER] = { 'u', "user", OPT_FLAG, "only the user" },
    [GROUP] = { 'g', "group", OPT_FLAG, "only the group" },
    [GROUPS] = { 'G', "groups", OPT_FLAG, "all groups" },
    [NAME] = { 'n', "name", OPT_FLAG, "a name, not a number" },
    [REAL] = { 'r', "real", OPT_FLAG, "the real one, which is the same" },
};

static int id_run(cmd *c)
{
    for (; c->argc; c->argc--, c->argv++)
        if (strcmp(*c->argv, "user") != 0 && strcmp(*c->argv, "1000") != 0)
            cmd_fail(c, "‘%s’: no such user", *c->argv);
    if (opt_latest(c, USER, GROUPS, -1) >= 0)
        return print_line(c, opt_flag(c, NAME) ? "user" : "1000");
    if (c->given_count)
        cmd_fail(c, "cannot print only names or real IDs in default format");
    return print_line(c, "uid=1000(user) gid=1000(user) groups=1000(user)");
}

const command cmd_id = {
    "id", "[OPTION]... [USER]", "Print the user and groups.", id_options, COUNT(id_options), id_run
};

enum { KERNEL, NODE, RELEASE, VERSION, MACHINE, PROCESSOR, PLATFORM, SYSTEM, EVERYTHING };

static const cmd_option uname_options[] = {
    [KERNEL] = { 's', "kernel-name", OPT_FLAG, "the kernel's name (the default)" },
    [NODE] = { 'n', "nodename", OPT_FLAG, "the host name" },
    [RELEASE] = { 'r', "kernel-release", OPT_FLAG, "the kernel's release" },
    [VERSION] = { 'v', "kernel-version", OPT_FLAG, "the kernel's version" },
    [MACHINE] = { 'm', "machine", OPT_FLAG, "the machine" },
    [PROCESSOR] = { 'p', "processor", OPT_FLAG, "the processor" },
    [PLATFORM] = { 'i', "hardware-platform", OPT_FLAG, "the platform" },
    [SYSTEM] = { 'o', "operating-system", OPT_FLAG, "the operating system" },
    [EVERYTHING] = { 'a', "all", OPT_FLAG, "all that is known" },
};

static int uname_run(cmd *c)
{
    static const char *const facts[] = { "Linux",  "sandbox", "6.0.0-hutch", "#1",
                                         "wasm32", "unknown", "unknown",     "GNU/Linux" };
    str line = { 0 };
    for (int i = KERNEL; i < EVERYTHING; i++)
        if (opt_flag(c, i) || (opt_flag(c, EVERYTHING) && i != PROCESSOR && i != PLATFORM))
            str_printf(&line, "%s%s", line.len ? " " : "", facts[i]);
    return print_line(c, line.len ? str_text(&line) : facts[KERNEL]);
}

const command cmd_uname = { "uname",       "[OPTION]...",        "Print facts about the system.",
                            uname_options, COUNT(uname_options), uname_run };

static const cmd_option hostname_options[] = {
    { 's', "short", OPT_FLAG, "the short name, which is the same" },
    { 'f', "fqdn", OPT_FLAG, "the full name, which is the same" },
};

static int hostname_run(cmd *c)
{
    return print_line(c, "sandbox");
}

const command cmd_hostname = { "hostname",       "[OPTION]...",           "Print the host name.",
                               hostname_options, COUNT(hostname_options), hostname_run };

static const cmd_option nproc_options[] = {
    { 0, "all", OPT_FLAG, "count all processors" },
    { 0, "ignore", OPT_COUNT, "leave out this many, if possible" },
};

static int nproc_run(cmd *c)
{
    return print_line(c, "1");
}

const command cmd_nproc = { "nproc",       "[OPTION]...",        "Print the number of processors.",
                            nproc_options, COUNT(nproc_options), nproc_run };

static const cmd_option tty_options[] = { { 's', "silent", OPT_FLAG, "only set the exit status" } };

static int tty_run(cmd *c)
{
    if (!opt_flag(c, 0))
        print_line(c, "not a tty");
    return 1;
}

const command cmd_tty = {
    "tty", "[OPTION]...", "Say that there is no terminal.", tty_options, COUNT(tty_options), tty_run, 0, 2
};
