/* Copying files and trees, for cp, install, and mv between file systems. */
#pragma once

#include "commands/files/destination.h"
#include "commands/files/walk.h"

typedef enum { COPY_CONTENT, COPY_NO_CONTENT, COPY_AS_HARD_LINK, COPY_AS_SYMLINK } copy_manner;
typedef enum { REPLACE_ALWAYS, REPLACE_IF_AGREED, REPLACE_NEVER } replace_policy;

typedef struct {
    cmd *c;
    copy_manner manner;
    link_policy follow;
    replace_policy replace;
    bool recursive, verbose, backups;
    bool only_newer;
    bool force;        /* remove a destination that cannot be opened */
    bool remove_first; /* remove every destination */
    bool keeps_mode, drops_mode, keeps_times, keeps_links;
    file_set copied;  /* sources with several names, and where each went */
    file_set created; /* the destinations of operands */
} copier;

/* Reports each failure, and returns false if there was one. */
bool copy_path(copier *how, const char *from, const char *to);

typedef enum { PLACE_READY, PLACE_SKIPPED, PLACE_REFUSED } place_outcome;

/* Decides whether `from` may take the place of the existing `to`, and makes the backup, which goes in *backup.
 * Reports a refusal. */
place_outcome clear_place(copier *how, const char *from, const file_info *source, const char *to,
                          const file_info *target, char **backup);

/* Prints "PREFIX'from' -> 'to'" if the command is verbose. */
void announce_copy(const copier *how, const char *prefix, const char *from, const char *to, const char *backup);
