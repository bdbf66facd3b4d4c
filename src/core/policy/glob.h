/* Globs. `*` is any text, `?` one character, `[a-z]` and `[!a-z]` one of a set, and `\` makes the next one plain.
 * A glob matches the whole text, with case. Nothing here allocates or recurses. */
#pragma once

#include "core/base/bytes.h"
#include "core/policy/truth.h"

typedef enum {
    GLOB_TEXT,
    /* No wildcard crosses a slash, except a whole segment of two stars, which is any number of segments, or none.
     * The path must be normalised already. */
    GLOB_PATH,
} glob_mode;

/* What is wrong with a pattern, and the remedy. NULL if nothing is. */
const char *glob_problem(bytes pattern);

/* Undecided if the answer would take more than time in proportion to the text. */
truth glob_match(bytes pattern, bytes text, glob_mode mode);

/* For short names that the application chose: always decides. */
bool glob_matches_name(bytes pattern, bytes name);

/* Whether `pattern` matches only itself. */
bool glob_is_plain(bytes pattern);

/* Whether a `*` comes anywhere before a `c` that is neither escaped nor in a set. */
bool glob_has_star_before(bytes pattern, char c);

/* What every text that `pattern` matches starts with. */
bytes glob_plain_start(bytes pattern);

/* The deepest folder that holds all that a glob of absolute paths can match. */
bytes glob_plain_folder(bytes pattern);
