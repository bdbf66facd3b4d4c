/* The parts of a format that stat and find -printf share. */
#pragma once

#include "commands/lib/stream.h"

/* What stands between a percent sign and its letter. */
typedef struct {
    bool left, zeros, alternate;
    size_t width;
    int precision; /* -1 if there is none, and PRECISION_BARE for a point with no digits */
} directive;

enum { PRECISION_BARE = -2 };

/* *text is just after the percent sign, and is left at the letter. */
directive directive_take(const char **text);

void directive_add_text(str *out, directive d, span text);

/* `base` is 8, 10 or 16. */
void directive_add_number(str *out, directive d, uint64_t number, int base);

/* *text is just after a backslash. Adds the character that it stands for and moves on, or returns false. */
bool escape_take(str *out, const char **text);
