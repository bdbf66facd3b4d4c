/* find's expression, which find_parse.c builds and find.c evaluates. */
#pragma once

#include "commands/files/times.h"
#include "commands/files/walk.h"
#include "regex/regex.h"

typedef enum {
    FIND_AND,
    FIND_OR,
    FIND_LIST,
    FIND_NOT, /* these have children */
    FIND_TRUE,
    FIND_FALSE,
    FIND_NAME,
    FIND_PATH,
    FIND_LINK_NAME,
    FIND_REGEX,
    FIND_TYPE,
    FIND_OTHER_TYPE,
    FIND_EMPTY,
    FIND_SAME_FILE,
    FIND_SIZE,
    FIND_LINKS,
    FIND_INODE,
    FIND_OWNER,
    FIND_TIME, /* true for a figure from `least` to `most` */
    FIND_MODE_IS,
    FIND_MODE_ALL,
    FIND_MODE_ANY,
    FIND_ACCESS,
    FIND_PRUNE,
    FIND_QUIT,
    FIND_DELETE,
    FIND_PRINT,
    FIND_PRINTF,
    FIND_LS,
    FIND_EXEC,
} find_kind;

typedef struct {
    char **words; /* the command; for a batch, then the names so far */
    size_t fixed_count, count, capacity, chars;
    bool is_batch, in_folder, asks;
    char *folder; /* of the names so far, for -execdir */
} find_command;

typedef struct find_node {
    find_kind kind;
    struct find_node *first, *next; /* child and sibling */
    const char *text;               /* a pattern, format or set of type letters */
    char letter;                    /* which time: a, c or m. Or what -print ends a name with */
    unsigned flags;
    int64_t least, most, unit;
    uint32_t modes[2]; /* for a file and for a folder */
    file_info file;
    regex *regex;
    writer *out;
    const char *out_path;
    find_command command;
    struct find_node *next_output; /* among those that hold a batch or a file */
} find_node;

typedef struct {
    cmd *c;
    char **starts;
    size_t start_count;
    find_node *expression, *outputs;
    link_policy follow;
    uint64_t least_depth, most_depth;
    bool depth_first;
    int64_t now;
    clock_face face;
    const char *start; /* of the walk in progress */
    bool pruned, has_quit;
} finder;

/* Fills in the rest of `f` from f->c's words, or fails the command. */
void find_parse(finder *f);

/* Fails the command on a format that cannot be printed, and warns of a doubtful one. */
void find_check_format(finder *f, const char *format);
void find_printf(finder *f, const walk *w, const char *format, writer *out);
void find_list(finder *f, const walk *w, writer *out);

static inline char find_type_letter(file_type type)
{
    return "fdlcp"[type];
}

static inline int64_t find_time(const file_info *info, char letter)
{
    return letter == 'a' ? info->accessed_ns : letter == 'c' ? info->changed_ns : info->modified_ns;
}
