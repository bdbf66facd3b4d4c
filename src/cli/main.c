#include "cli/cli.h"

#include "core/base/suggest.h"

#include <signal.h>
#include <stdio.h>

static const subcommand *const subcommands[] = { &run_subcommand,     &repl_subcommand,   &shell_subcommand,
                                                 &approve_subcommand, &reject_subcommand, &resume_subcommand,
                                                 &replay_subcommand,  &log_subcommand,    &policy_subcommand,
                                                 &token_subcommand };

bool complain(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fputs("hutch: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    return false;
}

static void write_overview(FILE *to)
{
    fputs("Usage: hutch COMMAND [FLAGS] ...\n\n"
          "Runs scripts in a sandbox, where a policy decides every effect.\n\nCommands:\n",
          to);
    for (size_t i = 0; i < COUNT(subcommands); i++)
        fprintf(to, "  %-8s %s\n", subcommands[i]->name, subcommands[i]->summary);
    fputs("\n`hutch COMMAND --help` lists a command's flags. `hutch --version` prints the version.\n", to);
}

static int start(const subcommand *command, char **args)
{
    settings given;
    int status = 0;
    if (!flags_parse(command->name, command->flag_sets, args, &given)) {
        status = STATUS_TROUBLE;
    } else if (given.help) {
        fputs(command->usage, stdout);
        flags_write_help(command->flag_sets);
    } else {
        status = command->run(&given);
    }
    settings_free(&given);
    return status;
}

int main(int count, char **args)
{
    signal(SIGXFSZ, SIG_IGN); /* under `ulimit -f`, a write then fails, as on a full disk */
    if (count < 2) {
        write_overview(stderr);
        return STATUS_TROUBLE;
    }
    bytes word = bytes_of(args[1]);
    for (size_t i = 0; i < COUNT(subcommands); i++)
        if (bytes_is(word, subcommands[i]->name))
            return start(subcommands[i], args + 2);
    if (bytes_is(word, "--help") || bytes_is(word, "-h") || bytes_is(word, "help")) {
        write_overview(stdout);
        return 0;
    }
    if (bytes_is(word, "--version")) {
        printf("hutch %s\n", hutch_version());
        return 0;
    }
    suggestion nearest = { .wanted = word };
    for (size_t i = 0; i < COUNT(subcommands); i++)
        suggest_offer(&nearest, bytes_of(subcommands[i]->name));
    if (word.ptr[0] == '-' || strchr(word.ptr, '.'))
        complain("a command comes first, as in `hutch run %s`. See `hutch --help`", word.ptr);
    else if (nearest.best.len)
        complain("there is no command \"%s\". Did you mean `hutch %s`?", word.ptr, nearest.best.ptr);
    else
        complain("there is no command \"%s\". See `hutch --help`", word.ptr);
    return STATUS_TROUBLE;
}
