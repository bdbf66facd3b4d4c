/* The builtins that are programs too, for xargs, find -exec and env. */
#include "commands/lib/command.h"
#include "shell/builtins/builtins.h"

static int run_as_program(cmd *c)
{
    shell *sh = sh_new(NULL);
    sh->is_program = true;
    char **argv = pool_take(&sh->scratch, ((size_t)c->argc + 2) * sizeof *argv);
    argv[0] = (char *)c->self->name;
    memcpy(argv + 1, c->argv, ((size_t)c->argc + 1) * sizeof *argv);
    if (same(argv[0], "printf"))
        sh_start_variables(sh);
    return sh_run_builtin(sh, sh_builtin_named(argv[0]), argv, (size_t)c->argc + 1);
}

#define AS_PROGRAM .run = run_as_program, CMD_RAW_ARGS

const command cmd_bracket = { "[", "EXPRESSION ]", "Test files, text and numbers.", AS_PROGRAM };
const command cmd_echo = { "echo", "[-neE] [TEXT]...", "Print a line.", AS_PROGRAM };
const command cmd_false = { "false", "", "Fail.", AS_PROGRAM };
const command cmd_kill = { "kill", "[-s SIGNAL | -SIGNAL] PID... | -l [SIGNAL]...", "Send a signal.", AS_PROGRAM };
const command cmd_printf = { "printf", "FORMAT [ARGUMENT]...", "Format and print.", AS_PROGRAM };
const command cmd_pwd = { "pwd", "[-LP]", "Print the current folder.", AS_PROGRAM };
const command cmd_test = { "test", "EXPRESSION", "Test files, text and numbers.", AS_PROGRAM };
const command cmd_true = { "true", "", "Succeed.", AS_PROGRAM };
