/* Picks the selected lines of one input, and their context, searching a whole buffer at a time. */
#pragma once

#include "commands/search/matcher.h"

#define NO_OFFSET UINT64_MAX

/* A line, or all the lines that one match covers. */
typedef struct {
    span text;         /* the buffer that it lies in */
    size_t start, end; /* without the last delimiter */
    uint64_t number, offset;
    bool selected;  /* otherwise context */
    bool after_gap; /* it does not follow on from the one before, or is the input's first */
} found_line;

typedef enum {
    NUL_IS_TEXT,
    NUL_ENDS_LINE,  /* and from then on the first selected line ends the search, unseen, if lines are being shown */
    NUL_ENDS_INPUT, /* with the buffer that it came in */
} nul_policy;

typedef struct {
    matcher *matcher;
    bool invert, numbered, across_lines;
    bool show_all; /* every line that is not selected is context */
    uint64_t before, after, most;
    nul_policy on_nul;
    void (*show)(void *printer, const found_line *line); /* NULL to count only */
    void *printer;
} line_search;

typedef struct {
    uint64_t selected, bytes;
    uint64_t nul_offset; /* or NO_OFFSET */
    bool selected_unseen;
} line_tally;

/* Leaves `in` after the last line that it used. */
line_tally search_lines(const line_search *how, reader *in);
