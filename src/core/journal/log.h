/* A sandbox's log: the journal as JSON. */
#pragma once

#include "core/journal/journal.h"

/* Appends an array of the calls, and if `with_scripts` the scripts and file operations, from the entry at `from` on. */
void log_write(const journal *j, size_t from, bool with_scripts, buf *out);

/* Whether entries of this kind are lines of the log; whether they add to it at all. */
bool log_lists(entry_kind kind);
bool log_uses(entry_kind kind);
