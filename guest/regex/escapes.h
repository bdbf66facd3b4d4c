#pragma once

#include "commands/lib/stream.h"

/* Both have \a \f \n \r \t \v and \x41. sed adds \o101, \d065 and \cA; awk adds \b and \101. */
typedef enum { ESCAPES_SED, ESCAPES_AWK } escape_style;

/* If `text` starts with an escape for a byte, gives the byte and returns the escape's length. Otherwise 0. */
size_t escape_decode(span text, escape_style style, char *byte);

/* Appends `text` with each such escape replaced. Other backslashes stay. */
void escapes_expand(str *out, span text, escape_style style);
