/* A state or a save, named on the command line, to be looked at and never changed. */
#pragma once

#include "cli/flags.h"

typedef struct {
    const settings *given;
    const char *path;
    buf data, key;
} saved_file;

/* These complain if they fail. Call saved_file_free() either way. */
bool saved_file_read(const settings *given, saved_file *out);
void saved_file_free(saved_file *file);

/* The sandbox, with no tools. NULL on failure. */
hutch_sandbox *saved_file_load(const saved_file *file);

/* Does not complain. */
hutch_status saved_file_replay(const saved_file *file, void (*on_result)(void *user, hutch_result *result), void *user,
                               hutch_sandbox **out, hutch_error *err);
