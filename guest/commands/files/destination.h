/* What cp, mv, ln and install share: where each source goes, and what happens to a file that is there. */
#pragma once

#include "commands/lib/command.h"

/* The options of such a command start with these. */
enum { DEST_FOLDER, DEST_NO_FOLDER, DEST_BACKUP, DEST_BACKUP_AS, DEST_SUFFIX, DEST_VERBOSE, DEST_OPTION_COUNT };

#define DESTINATION_OPTIONS \
    [DEST_FOLDER] = { 't', "target-directory", OPT_TEXT, "put every source in this folder" }, \
    [DEST_NO_FOLDER] = { 'T', "no-target-directory", OPT_FLAG, "the destination is a name, even if it is a folder" }, \
    [DEST_BACKUP] = { 'b', NULL, OPT_FLAG, "keep what is replaced, under another name" }, \
    [DEST_BACKUP_AS] = { 0, "backup", OPT_OPTIONAL, "the same: none, simple, existing or numbered" }, \
    [DEST_SUFFIX] = { 'S', "suffix", OPT_TEXT, "end a backup's name in this (default ~)" }, \
    [DEST_VERBOSE] = { 'v', "verbose", OPT_FLAG, "say what is done" }

typedef struct {
    int source_count; /* the first operands */
    const char *path;
    bool is_folder; /* each source goes inside it */
} destination;

/* Fails the command if the operands do not fit. Without `follow`, a link to a folder is only a name. */
destination destination_parse(cmd *c, bool follow);

/* In the current task's heap. */
char *destination_for(const destination *d, const char *source);

bool backups_wanted(cmd *c);

/* Renames `path` to its backup, whose name goes in *backup. Reports a failure and returns false. */
bool backup_make(cmd *c, const char *path, char **backup);
