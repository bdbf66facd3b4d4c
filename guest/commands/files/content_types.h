/* Telling what a file holds from its first bytes, in the words of file(1). */
#pragma once

#include "commands/lib/stream.h"

typedef struct {
    str words;
    const char *mime, *charset;
} content_type;

/* Each returns whether it knew the content. `data` has a NUL after it, and `is_whole` says that the file has no more.
 * identify_binary() replaces what identify_text() found, apart from the charset. */
bool identify_text(content_type *t, span data, bool is_whole);
bool identify_binary(content_type *t, span data, bool is_whole);
