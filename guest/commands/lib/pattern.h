/* Shell patterns, as fnmatch() and bash match them, on UTF-8. A backslash quotes the next character. */
#pragma once

#include "commands/lib/stream.h"

enum {
    PATTERN_EXTGLOB = 1,  /* ?(a|b) *(a) +(a) @(a) !(a). Only such a group makes a match allocate and poll */
    PATTERN_PATHNAME = 2, /* only a slash matches a slash */
    PATTERN_PERIOD = 4,   /* only a dot matches a dot at the start, or after a slash with PATTERN_PATHNAME */
    PATTERN_FOLD_CASE = 8,
    PATTERN_NO_ESCAPE = 16,   /* a backslash is itself */
    PATTERN_LEADING_DIR = 32, /* the match may also end before a slash */
    PATTERN_BYTES = 64,       /* each byte is a character, as in the C locale */
};

bool pattern_match(span pattern, span text, unsigned flags);

/* The length of the shortest or longest start of `text` that matches, or -1. This is ${x#p}, and one step of ${x/p/r}.
 * It allocates and polls. */
ssize_t pattern_match_start(span pattern, span text, unsigned flags, bool longest);

/* Whether the pattern can match anything but its own text, less the backslashes. */
bool pattern_has_magic(span pattern, unsigned flags);
