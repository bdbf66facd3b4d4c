/* The hutch command: what its subcommands have in common. */
#pragma once

#include "cli/flags.h"

/* Exit statuses of hutch's own. Any other is the script's. */
enum {
    STATUS_TROUBLE = 2, /* the command line, a file or the system kept hutch from doing its job */
    STATUS_PAUSED = 75,
    STATUS_LIMIT = 124,
    STATUS_SIGNAL = 128, /* plus the number of the signal */
};

typedef struct {
    const char *name;
    const char *summary;
    const char *usage;  /* the start of its --help */
    unsigned flag_sets; /* the FLAGS_ that it takes */
    int (*run)(const settings *given);
} subcommand;

extern const subcommand run_subcommand, repl_subcommand, shell_subcommand;
extern const subcommand approve_subcommand, reject_subcommand, resume_subcommand, replay_subcommand, log_subcommand;
extern const subcommand policy_subcommand, token_subcommand;

/* Writes "hutch: ", the message and a newline to stderr. Returns false. */
bool complain(const char *format, ...) PRINTF_LIKE(1);
