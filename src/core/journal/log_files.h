/* File operations in a sandbox's log. */
#pragma once

#include "core/journal/journal.h"

/* Journals hold these numbers. */
typedef enum {
    FILE_READ,
    FILE_WRITE,
    FILE_LIST,
    FILE_STAT,
    FILE_MKDIR,
    FILE_REMOVE,
    FILE_RENAME,
    FILE_LINK,
    FILE_CHMOD,
    FILE_TOUCH,
} file_operation;

enum { FILE_WAS_ANSWERED = 1, FILE_WAS_CHANGED = 2, FILE_ALSO_READS = 4 };

const char *file_operation_name(uint64_t operation);

/* Appends the object for an ENTRY_FILE_EFFECT, without its closing brace. `after` is the position that follows it. */
void file_log_write(const journal *j, const journal_entry *effect, size_t after, buf *out);
