/* The test `under`: whether a path, once normalised, is a folder or lies in it. It goes by the text alone. */
#pragma once

#include "core/base/arena.h"
#include "core/policy/truth.h"

typedef struct {
    const bytes *names;
    size_t count;
    bool absolute;
} folder;

/* Why `text` cannot be the folder of a rule, and the remedy. NULL if it can. */
const char *folder_problem(bytes text);

/* `text` has no problem, and outlives *out. False when memory runs out. */
bool folder_parse(arena *a, bytes text, folder *out);

/* Undecided where the answer depends on who reads the path: if only one of the two is absolute, or `path` is empty,
 * starts with `~`, climbs out of where it starts, or has a backslash or a control character. */
truth folder_holds(const folder *f, bytes path);
