/* The paths of a `read` or `write` rule. Beside matching one path, it can tell about all that could be in a folder.
 * The paths given are absolute and resolved. */
#pragma once

#include "core/base/arena.h"

typedef struct path_pattern path_pattern;

/* Why `text` cannot be a pattern, and the remedy. NULL if it can. */
const char *path_pattern_problem(bytes text);

/* `text` has no problem, and is copied. NULL when memory runs out. */
const path_pattern *path_pattern_new(arena *a, bytes text);
bytes path_pattern_text(const path_pattern *p);

typedef enum {
    REACH_ITSELF, /* it matches the path */
    REACH_SOME,   /* it matches the path, or might match something in it */
    REACH_ALL,    /* it matches the path, and all that could be in it */
} reach;

bool path_pattern_reaches(const path_pattern *p, bytes path, reach how);

/* Whether all that it matches in `from` is still matched once that folder is renamed `to`. It may say no in error. */
bool path_pattern_follows(const path_pattern *p, bytes from, bytes to);

/* Whether `path` is `folder_path` or lies in it. */
bool path_is_within(bytes path, bytes folder_path);
