/* Files as the application sees them. Its functions are the hutch_file_ ones of hutch.h. */
#pragma once

#include "core/files/files.h"
#include "core/journal/journal.h"
#include "hutch.h"

/* Makes the change that an ENTRY_FILE_WRITE or ENTRY_FILE_REMOVE records. */
hutch_status files_apply(files *f, const journal_entry *change, hutch_error *err);

/* Appends, for the model, where files live and the first few that exist. */
void files_describe(files *f, buf *out);
