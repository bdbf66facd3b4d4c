/* Reads entries and runs them, one after another, in one sandbox. */
#pragma once

#include "cli/flags.h"

typedef struct {
    uint32_t lang;
    const char *language_name;
    const char *first, *more; /* the prompts for an entry's first line and its others */
    const char *leave;        /* the command that ends the session; a status may follow it */
    const char *script_name;  /* of each entry, or NULL */
} prompt_style;

/* Returns the exit status. */
int prompt_run(const settings *given, const prompt_style *style);
