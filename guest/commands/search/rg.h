/* What the parts of rg share: rg.c reads the options, rg_files.c picks the files and rg_print.c prints. */
#pragma once

#include "commands/search/lines.h"

/* ---- rg_files.c ---- */

/* Globs with the meaning of a .gitignore file's lines. The last that fits decides. */
typedef struct {
    struct glob_rule *items;
    size_t count;
} glob_list;

/* In a list, a glob leaves out what it fits, and one that starts with ! lets it back in. */
void glob_list_add(glob_list *list, span glob, bool any_case);

/* Returns 0 or a negative errno value. */
int glob_list_read(glob_list *list, const char *path);

/* Adds the globs of a type such as "py". False if the table has no such type. */
bool glob_list_add_type(glob_list *list, span name, bool negated);
void list_file_types(writer *out);

typedef struct {
    cmd *c;
    glob_list globs, types; /* these two pick what they fit, and leave out with ! */
    glob_list extra_ignores;
    bool hidden, follow, reversed, silent;
    bool use_git, use_dot, use_parents, require_git;
    uint64_t most_depth, most_bytes;
    bool (*visit)(void *state, const char *path, bool named); /* returns false to end the walk */
    void *state;
} file_picker;

/* Visits a file, or the chosen files under a folder. "" is the current folder. Returns false if the walk was ended. */
bool pick_files(const file_picker *picker, const char *path);
void report_file_error(const file_picker *picker, const char *path, int error);

/* ---- rg_print.c ---- */

typedef struct {
    uint64_t searches, searches_with_match, bytes_searched, bytes_printed, matched_lines, matches;
} rg_stats;

typedef enum { PRINT_LINES, PRINT_JSON, PRINT_NOTHING } print_mode;

typedef struct {
    writer *out;
    matcher *matcher;
    print_mode mode;
    bool names, heading, numbers, columns, offsets, color, nul_after_name;
    bool only_matches, line_per_match, trim, preview, across_lines, inverted;
    bool counts_matches;
    uint64_t most_columns;       /* 0 for no limit */
    const char *replacement;     /* or NULL */
    const char *group_separator; /* or NULL */
    const char *match_mark, *context_mark;

    const char *path;
    bool printed_any, printed_in_file;
    rg_stats file, total;
    str pending, replaced;
    regex_group *groups, *matches;
    size_t match_count, match_capacity;
} rg_printer;

void rg_begin_file(rg_printer *p, const char *path);
void rg_show_line(void *printer, const found_line *line);
void rg_end_file(rg_printer *p, const line_tally *tally);

/* Prints the file's name if `named`, then `count` unless it is NO_OFFSET, as one line. */
void rg_print_summary(rg_printer *p, bool named, uint64_t count);
void rg_print_stats(rg_printer *p);
