/* Files as the application sees them. Its functions are the hutch_file_ ones of hutch.h. */
#pragma once

#include "core/files/files.h"
#include "core/journal/journal.h"
#include "hutch.h"

/* Makes the change that an ENTRY_FILE_WRITE or ENTRY_FILE_REMOVE records. In an overlay, its `id` is the length of the
 * overlay's path and its `check` is the file's mode; removing the overlay's own path drops its changes. */
hutch_status files_apply(files *f, const journal_entry *change, hutch_error *err);

/* Turns the outcome of an operation into a status and a message. */
hutch_status files_report(files *f, const char *verb, bytes path, wasi_error error, hutch_error *err);

/* Records such a change, and makes it. */
hutch_status files_change(hutch_sandbox *box, journal_entry change, hutch_error *err);

/* The application is not bound by modes, which a script sets. Its looking must leave no trace, since that is not in
 * the journal: so a tree that was built only to be looked at goes again. Returns whether that is so. */
bool begin_looking(files *f);
void end_looking(files *f, bool was_unbuilt);

/* Appends, for the model, where files live and the first few that exist. */
void files_describe(hutch_sandbox *box, buf *out);
