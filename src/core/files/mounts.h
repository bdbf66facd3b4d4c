/* A sandbox's table of host folders. */
#pragma once

#include "core/files/files.h"
#include "core/journal/journal.h"
#include "hutch.h"

enum { MOST_MOUNTS = 64, MOST_HOST_FILES = 32, NOT_OPEN = -1 };

typedef struct {
    bytes path; /* a NUL follows */
    uint32_t mode;
    int32_t root; /* NOT_OPEN in a replay, and for an overlay that a save has and the application did not mount */
} mount;

/* Zero is no mounts. */
typedef struct {
    mount *list;
    size_t count;
    int64_t opened_ms;
    buf table;  /* as ENTRY_MOUNTS has it */
    buf answer; /* to the last ask_host() */
    uint32_t (*on_effect)(void *user, hutch_file_effect *effect);
    void *user;
    buf shown_path, shown_to, ruled; /* of the effect at the gate: its paths, and why it is denied or its answer */
    bool effect_is_logged;           /* and its outcome is not yet */
} mounts;

/* Replaces the table with the application's, and makes the folders where they appear. */
hutch_status mounts_open(hutch_sandbox *box, const hutch_options *options, hutch_error *err);

/* The table, into the journal and back out of it. `is_past` means that the files already show its effect. */
bool mounts_record(hutch_sandbox *box);
hutch_status mounts_apply(hutch_sandbox *box, const journal_entry *item, bool is_past, hutch_error *err);

/* Takes the table that the journal ends with. */
hutch_status mounts_recall(hutch_sandbox *box, hutch_error *err);

/* Empties the table. */
void mounts_close(mounts *all);

/* In what follows, paths are absolute and resolved. */

/* The mount that holds this path, or NULL. */
const mount *mounts_find(const mounts *all, bytes path);

/* Whether there is a mount at this path or below it. */
bool mounts_hang_from(const mounts *all, bytes path);

/* The path as the host takes it. */
static inline bytes mount_relative(const mount *m, bytes path)
{
    return bytes_from(path, m->path.len + (path.len > m->path.len));
}

/* Whether /tools is left for the tools' declarations. The application's own files or mount there take its place. */
bool tool_files_have_place(const files *f);
