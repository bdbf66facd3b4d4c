/* Reading a time by a format. Nothing here waits. */
#pragma once

#include <time.h>

/* As glibc's strptime() in the C locale, except that %s gives UTC, which is how jq takes the result. Returns the rest
 * of `text`, or NULL if it does not match. */
const char *time_from_format(const char *text, const char *format, struct tm *out);
