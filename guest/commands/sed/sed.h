/* What the parts of sed share: script.c parses, run.c executes, and sed.c has the options and the files. */
#pragma once

#include "commands/lib/command.h"
#include "regex/regex.h"

typedef enum {
    ADDRESS_NONE,
    ADDRESS_LINE,
    ADDRESS_STEP, /* first~step */
    ADDRESS_LAST,
    ADDRESS_MATCH,
    ADDRESS_MORE,     /* ,+N */
    ADDRESS_MULTIPLE, /* ,~N */
} address_kind;

typedef struct {
    address_kind kind;
    uint64_t line, step;
    regex *pattern; /* NULL for the last one used */
} sed_address;

typedef struct {
    writer *writer;
    bool owes_delimiter; /* the last line went out without one */
} sed_output;

/* A file that the script writes with w or reads with R. */
typedef struct sed_file {
    struct sed_file *next;
    const char *name;
    bool for_writing;
    sed_output output;
    writer own_writer;
    reader reader;
} sed_file;

/* A replacement is a list of these. */
typedef struct {
    char kind; /* 0 for text, & for a group, or one of L U E l u */
    size_t group;
    str text;
} replacement_part;

typedef enum { RANGE_BEFORE, RANGE_INSIDE, RANGE_AFTER } range_state;

typedef struct {
    char name;
    bool negated;
    sed_address first, last;
    range_state range;
    uint64_t range_end;

    str text;       /* of a, i and c; a label, path or command; what y replaces */
    str other_text; /* what y puts there */
    uint8_t *map;   /* for y, if each of its characters is one byte */
    size_t target;  /* where b, t and T go, and { when its address does not fit */
    int64_t number; /* of q, Q and l, or -1; which match s replaces */
    sed_file *file;

    regex *pattern;
    replacement_part *parts;
    size_t part_count, groups_used;
    bool global, prints, executes;
} sed_command;

typedef struct {
    size_t start;     /* in the whole script */
    const char *path; /* NULL for an -e expression */
} script_piece;

/* The pattern space or the hold space. */
typedef struct {
    str text;
    bool terminated;
} sed_space;

typedef struct {
    cmd *c;
    unsigned regex_flags;
    char delimiter;
    bool quiet, separate, posix, sandboxed, unbuffered, follow_links;
    const char *backup; /* NULL unless editing in place */
    uint64_t line_width;

    sed_command *commands;
    size_t command_count;
    sed_file *files;

    int next_operand;
    reader in;
    bool is_open;
    const char *open_name, *line_name;
    char *edited_path; /* and the temporary file that will replace it */
    str temporary_path;
    writer temporary;
    sed_output output;

    uint64_t line_number;
    sed_space pattern, hold;
    str scratch;
    regex *last_regex;
    bool replaced;
    const sed_command **appends;
    size_t append_count, append_capacity;
} sed;

/* script.c: the pieces are joined by newlines. */
void sed_parse(sed *s, span script, const script_piece *pieces, size_t piece_count);

/* run.c: returns the status that q or Q gave, or 0. */
int sed_execute(sed *s);
void sed_reset_ranges(sed *s);

/* sed.c */
bool sed_read_line(sed *s, bool append);
bool sed_at_last_line(sed *s);
sed_file *sed_open_file(sed *s, const char *name, bool for_writing);
void sed_flush(sed *s);

/* Ends the task, leaving a file that is being edited as it was. */
_Noreturn void sed_fail(sed *s, int status, const char *format, ...) PRINTF_LIKE(3);
