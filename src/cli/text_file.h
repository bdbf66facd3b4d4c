/* Scripts and policies, however an editor saved them. */
#pragma once

#include "core/base/buf.h"

/* Reads `path`, or standard input if that is NULL, into the empty *out. Drops a byte order mark and turns UTF-16 into
 * UTF-8. If the first line ends in CRLF, every CRLF becomes LF. Stops, and fails, once the text is sure to be longer
 * than `most`. Complains if it fails. */
bool text_file_read(const char *path, uint64_t most, buf *out);

/* The bytes as they are. Complains if it fails. */
bool file_read(const char *path, buf *out);

/* Appends `text` so that a terminal shows all of it and obeys none of it. */
void text_add_escaped(buf *out, bytes text);

/* Complains, with the line, unless `text` is UTF-8. */
bool text_expect_utf8(const char *name, bytes text);
