/* jq's command line. */
#pragma once

#include "commands/lib/command.h"
#include "vendor/jq/engine.h"

enum { JQ_EXIT_TROUBLE = 2, JQ_EXIT_BAD_PROGRAM = 3 };
enum { JQ_OPTION_COUNT = 34 };

extern const cmd_option jq_options[JQ_OPTION_COUNT];

typedef struct {
    const char *program, *program_folder;
    const char **files; /* at least one; "-" is standard input */
    int file_count;
    bool null_input, exit_status, unbuffered;
} jq_request;

/* Gives the engine its settings and arguments. Ends the task on bad usage, and after --help and its like. */
void jq_read_arguments(cmd *c, jq_engine *engine, jq_request *out);
