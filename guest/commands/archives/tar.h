/* What the parts of tar share. tar.c reads the options. */
#pragma once

#include "commands/archives/tar_format.h"
#include "commands/files/names.h"
#include "commands/files/times.h"

enum {
    CREATE,
    APPEND,
    UPDATE,
    LIST,
    EXTRACT,
    GET,
    COMPARE,
    DELETE,
    GZIP,
    GUNZIP,
    AUTO_COMPRESS,
    COMPRESSOR,
    BZIP2,
    XZ,
    ZSTD,
    KEEP_OLD,
    SKIP_OLD,
    KEEP_NEWER,
    OVERWRITE,
    UNLINK_FIRST,
    SAME_MODES,
    SAME_MODES_TOO,
    MASK_MODES,
    WILDCARDS,
    NO_WILDCARDS,
    ANCHORED,
    NO_ANCHORED,
    MATCH_SLASH,
    NO_MATCH_SLASH,
    RECURSION,
    NO_RECURSION,
    FORMAT,
    POSIX,
    ARCHIVE,
    FOLDER,
    VERBOSE,
    TO_OUTPUT,
    TOUCH,
    STRIP,
    TRANSFORM,
    TRANSFORM_TOO,
    SHOW_TRANSFORMED,
    ABSOLUTE,
    EXCLUDE,
    EXCLUDE_FROM,
    EXCLUDE_VCS,
    IGNORE_CASE,
    FILES_FROM,
    NUL,
    DEREFERENCE,
    HARD_DEREFERENCE,
    REMOVE_FILES,
    IGNORE_FAILED,
    NEWER,
    OWNER,
    GROUP,
    NUMERIC_OWNER,
    MODE,
    MTIME,
    CLAMP_MTIME,
    FULL_TIME,
    UTC,
    BLOCKING,
    SORT,
    WARNING,
    SPARSE_FILES,
    NO_OWNER,
    SAME_OWNER,
    ONE_FS,
    VERBATIM,
    LOCAL,
};

typedef struct {
    const char *name;
    const char *folder; /* absolute: where the -C options before it lead */
    bool is_found;
} tar_operand;

typedef struct {
    cmd *c;
    int action, verbosity;
    const char *archive;
    tar_operand *operands;
    size_t operand_count;
    const char *last_folder;
    pattern_list excluded, told; /* `told` are the starts of names that were said to be removed */
    struct tar_transform *transforms;
    writer *listing;
    size_t owner_width;
    clock_face face;
} tar;

void tar_create(tar *t);

/* For every action that reads the members. */
void tar_read(tar *t);

/* Fails the command if the archive cannot be opened. */
int tar_open(tar *t, int flags);

/* Fails the command if it cannot. */
void tar_enter(tar *t, const char *folder);

/* Reports "path: Cannot WHAT: reason". */
void tar_error(tar *t, const char *path, const char *what, int error);

/* Lists a member under this name, as the verbosity asks. */
void tar_announce(tar *t, const tar_member *m, const char *name);

bool tar_is_excluded(const tar *t, const char *name);

/* The operand that selects this member, which it marks as found, or NULL. */
const tar_operand *tar_select(tar *t, const char *name);

/* Adds each expression of a --transform. */
void tar_add_transforms(tar *t, const char *text);

typedef enum { OF_MEMBER, OF_SYMLINK, OF_HARD_LINK } name_role;

/* The name as it is stored or extracted: without "/" or "../" in front, and transformed. In the current task's heap. */
char *tar_rename(tar *t, const char *name, name_role role);
