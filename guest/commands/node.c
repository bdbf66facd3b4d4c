/* node. The task goes on as JavaScript, in a realm of its own; js/lib/script/command.js reads the options. */
#include "commands/lib/command.h"
#include "kernel/language.h"
#include "kernel/stepped.h"

static int node_run(cmd *c)
{
    script *s = task_alloc(sizeof *s);
    *s = (script){
        .code = "",
        .name = "node",
        .args = task_resize_array(NULL, (size_t)c->argc, sizeof *s->args),
        .arg_count = (size_t)c->argc,
        .is_program = true,
        .is_command = true,
        .value_depth = run_script()->value_depth,
    };
    for (int i = 0; i < c->argc; i++)
        s->args[i] = task_strdup(c->argv[i]);
    task_continue_stepped(&javascript_command, javascript_command_new(s));
}

const command cmd_node = {
    "node",
    "[OPTION]... [FILE | -e CODE | -p CODE | -] [ARGUMENT]...",
    "Run JavaScript or TypeScript. Also takes -c, -r, -v, --import, --input-type, --env-file and --test",
    .run = node_run,
    .flags = CMD_RAW_ARGS,
};
