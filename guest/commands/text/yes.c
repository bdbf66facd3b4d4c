#include "commands/text/text.h"

static int yes_run(cmd *c)
{
    str block = { 0 };
    while (block.len < 4096) {
        for (int i = 0; i == 0 || i < c->argc; i++) {
            str_add_text(&block, c->argc ? c->argv[i] : "y");
            str_add_char(&block, i + 1 < c->argc ? ' ' : '\n');
        }
    }
    while (!c->out.error) {
        put_span(&c->out, str_span(&block));
        task_poll();
    }
    return 1;
}

const command cmd_yes = { "yes", "[TEXT]...", "Print a line, or y, without end.", .run = yes_run };
