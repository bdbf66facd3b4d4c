/* hutch repl */
#include "cli/cli.h"
#include "cli/prompt.h"
#include "core/abi.h"

static int run_repl(const settings *given)
{
    static const prompt_style style = { HUTCH_LANG_JS, "JavaScript", "> ", "... ", ".exit", PROMPT_SCRIPT_NAME };
    return prompt_run(given, &style);
}

const subcommand repl_subcommand = {
    "repl",
    "a JavaScript prompt",
    "Usage: hutch repl [FLAGS]\n\n"
    "Runs each entry as JavaScript in one sandbox, and prints its value.\n"
    "Ctrl-C stops a run or drops an entry. Ctrl-D or .exit leaves.\n",
    FLAGS_SANDBOX,
    run_repl,
};
