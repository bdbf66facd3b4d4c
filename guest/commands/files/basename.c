#include "commands/files/names.h"

enum { MULTIPLE, SUFFIX, ZERO };
static const cmd_option options[] = {
    [MULTIPLE] = { 'a', "multiple", OPT_FLAG, "treat every operand as a name" },
    [SUFFIX] = { 's', "suffix", OPT_TEXT, "remove this suffix; implies -a" },
    [ZERO] = { 'z', "zero", OPT_FLAG, "end each line with NUL" },
};

static int run(cmd *c)
{
    bool multiple = opt_flag(c, MULTIPLE) || opt_flag(c, SUFFIX);
    cmd_expect_operands(c, 1, multiple ? c->argc : 2);
    span suffix = span_of(opt_text(c, SUFFIX, !multiple && c->argc == 2 ? c->argv[1] : ""));
    for (int i = 0; i < (multiple ? c->argc : 1); i++) {
        span base = path_base(c->argv[i]);
        if (base.len > suffix.len && span_equal((span){ base.ptr + base.len - suffix.len, suffix.len }, suffix))
            base.len -= suffix.len;
        put_span(&c->out, base);
        put_char(&c->out, opt_flag(c, ZERO) ? '\0' : '\n');
    }
    return 0;
}

const command cmd_basename = {
    "basename", "NAME [SUFFIX] | OPTION... NAME...", "Print a path without its folders.", options, COUNT(options),
    run,        .flags = CMD_OPTIONS_FIRST,
};
