/* Making and removing whole paths, for the commands that share this. */
#pragma once

#include "commands/lib/command.h"

/* Makes the missing folders above `path`, and prints "PREFIX 'folder'" for each if `prefix` is not NULL.
 * Returns 0, or a negative errno value with the folder at fault in *failed, which may be NULL. */
int make_parents(cmd *c, const char *path, const char *prefix, char **failed);

typedef struct {
    bool recursive, empty_folders, ignore_missing, ask, verbose;
} removal;

/* What rm does to one operand. Reports each failure, and returns false if there was one. */
bool remove_path(cmd *c, const char *path, removal how);
