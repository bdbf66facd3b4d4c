/* patch reads a file's header and hunks (patch_parse.c), applies them in memory (patch_apply.c), and saves the result.
 */
#pragma once

#include "commands/text/text.h"

typedef enum { PATCH_NORMAL, PATCH_CONTEXT, PATCH_UNIFIED } patch_style;

typedef struct {
    char mark; /* ' ', '-' or '+' */
    span text; /* with its newline, unless the patch says that it has none */
} patch_line;

typedef struct {
    int64_t start[2]; /* from 1, in the old and the new file. An empty side starts at the line after it */
    int64_t length[2];
    span heading;
    patch_line *lines;
    size_t count;
} patch_hunk;

typedef struct {
    const char *name;   /* as -p leaves it, or NULL */
    const char *stamp;  /* what follows the name */
    bool named, absent; /* absent: the patch says that this side does not exist */
    uint32_t mode;      /* from git, or 0 */
} patch_side;

/* The changes to one file. */
typedef struct {
    patch_style style;
    patch_side sides[2];
    const char *index_name;
    bool renames, copies, binary, has_returns;
    size_t first_line, hunks_line; /* where its header and its hunks begin in the input */
    patch_hunk *hunks;
    size_t count;
} file_patch;

typedef struct {
    cmd *c;
    span *lines;
    size_t count, at;
    int64_t strip;     /* -1 keeps only the last part of a name */
    bool keep_returns; /* even if the header's lines end in CRLF */
    bool has_target;   /* so a normal diff needs no header */
    size_t indent;
    bool drop_returns;
} patch_input;

/* False if only garbage is left. A malformed hunk ends the command. */
bool patch_parse(patch_input *in, file_patch *out);

/* Swaps old and new. */
void patch_reverse(file_patch *patch);

typedef struct {
    span *lines;
    int64_t count;
    int64_t copied;        /* lines that have been dealt with */
    int64_t drift, growth; /* how far off the last hunk was found, and how many lines the hunks so far added */
    bool loose_blanks;
    str result;
} patch_target;

/* The most fuzz that can make a difference. */
int64_t patch_context(const patch_hunk *hunk);

/* The line at which the hunk fits if `fuzz` lines of context at each end are ignored, or 0. */
int64_t patch_locate(patch_target *target, const patch_hunk *hunk, int64_t fuzz);

/* False if the place has been passed already. */
bool patch_apply(patch_target *target, const patch_hunk *hunk, int64_t line);

/* Copies what is left. */
void patch_finish(patch_target *target);

/* Adds the hunk as a reject file shows it, after the file's header if it is the `first`. */
void patch_add_reject(str *out, const file_patch *patch, const patch_hunk *hunk, int64_t growth, bool first);
