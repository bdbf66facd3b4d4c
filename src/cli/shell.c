/* hutch shell */
#include "cli/cli.h"
#include "cli/prompt.h"

static int run_shell(const settings *given)
{
    static const prompt_style style = { HUTCH_LANG_SH, "shell", "hutch$ ", "> ", "exit" };
    return prompt_run(given, &style);
}

const subcommand shell_subcommand = {
    "shell",
    "a shell prompt",
    "Usage: hutch shell [FLAGS]\n\n"
    "Runs each entry as a shell script in one sandbox.\n"
    "Ctrl-C stops a run or drops an entry. Ctrl-D or exit leaves.\n",
    FLAGS_SANDBOX,
    run_shell,
};
