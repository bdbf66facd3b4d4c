/* diff finds the changes between two files (diff_compare.c), and prints them in one of several styles. */
#pragma once

#include "commands/files/times.h"
#include "commands/text/text.h"
#include "regex/regex.h"

typedef enum { DIFF_NORMAL, DIFF_CONTEXT, DIFF_UNIFIED, DIFF_ED, DIFF_RCS, DIFF_COLUMNS, DIFF_FORMATS } diff_style;

/* Indexes of the two files, and of the formats for lines and for groups of lines. */
enum { DIFF_OLD, DIFF_NEW, DIFF_UNCHANGED, DIFF_CHANGED };

enum { IGNORE_CASE = 1, IGNORE_TABS = 2, IGNORE_TRAILING = 4, IGNORE_AMOUNT = 8, IGNORE_SPACE = 16 };
enum { IGNORE_SOME_SPACE = IGNORE_TRAILING | IGNORE_AMOUNT | IGNORE_SPACE };

typedef struct {
    diff_style style;
    unsigned ignored;
    size_t context, horizon, tab_size, width;
    bool minimal, ignore_blank_lines, expand_tabs, initial_tab, bare_empty_lines, left_column, hide_common, color;
    regex *ignored_lines, *headings;
    const char *line_formats[3], *group_formats[4];
    clock_face face;
} diff_settings;

typedef struct {
    const char *name, *label;
    int64_t modified_ns;
    span *lines; /* each with its newline, if it has one */
    size_t count;
} diff_file;

/* Lines from `start` up to `end` of the old file give way to those of the new. Lines count from 0. */
typedef struct {
    size_t start[2], end[2];
    bool ignorable;
} diff_change;

typedef struct {
    diff_settings *how;
    writer *out;
    diff_file files[2];
    diff_change *changes;
    size_t count;
} diff_job;

/* Fills in the changes, and returns whether any of them matters. */
bool diff_compare(diff_job *job);

void diff_print(diff_job *job);
void diff_print_columns(diff_job *job);
void diff_print_formats(diff_job *job);

/* A line as it is, or with its tabs expanded. */
void diff_put_text(const diff_job *job, span line);

/* In C's quotes if it holds a space or anything odd. */
void diff_put_name(writer *out, const char *name);

/* Sets the terminal's color, if colors were asked for. `code` is as in "31", and "0" resets. */
void diff_paint(const diff_job *job, const char *code);

static inline bool ends_line(span line)
{
    return line.len && line.ptr[line.len - 1] == '\n';
}

static inline span without_newline(span line)
{
    return (span){ line.ptr, line.len - ends_line(line) };
}
