/* Working with file names as text. What these return is in the current task's heap, unless it is a span. */
#pragma once

#include "commands/lib/command.h"

/* In the order of QUOTING_STYLES. */
typedef enum {
    QUOTE_LITERAL,
    QUOTE_SHELL,
    QUOTE_SHELL_ALWAYS,
    QUOTE_SHELL_ESCAPE,
    QUOTE_SHELL_ESCAPE_ALWAYS,
    QUOTE_C,
    QUOTE_ESCAPE,
    QUOTE_BACKSLASHES, /* as QUOTE_ESCAPE, but a space stands as it is */
} quoting;

#define QUOTING_STYLES "literal shell shell-always shell-escape shell-escape-always c escape"

void name_add_quoted(str *out, const char *name, quoting style);

/* For messages: as 'name', and with quotes only where the shell would need them. */
char *quoted(const char *name);
char *quoted_if_needed(const char *name);

/* Reports "NAME: WHAT 'path': reason" and returns false. */
bool file_error(cmd *c, const char *what, const char *path, int error);

/* As basename and dirname give them. */
span path_base(const char *path);
span path_folder(const char *path);

char *path_join(const char *folder, span name);
char *path_without_last_slashes(const char *path);

/* Whether `path` is `folder` or lies below it. Both are canonical. */
bool name_is_within(const char *path, const char *folder);

/* The way from `folder` to `path`. Both are canonical. */
char *path_relative(const char *path, const char *folder);

typedef enum { MUST_EXIST_ALL, MUST_EXIST_BUT_LAST, MUST_EXIST_NONE } must_exist;

/* The absolute path without dots, and without links if `follow`. Returns 0 or a negative errno value. */
int path_canonical(const char *path, must_exist need, bool follow, char **out);

bool is_folder(const char *path);
bool is_empty_folder(const char *path);

/* `text` with `replacement` in place of every `marker`. */
char *text_replaced(const char *text, const char *marker, const char *replacement);

static inline bool same_file(const file_info *a, const file_info *b)
{
    return a->device == b->device && a->inode == b->inode;
}

/* Prints the question on standard error, and reads one line of standard input. */
bool user_agrees(cmd *c, const char *format, ...) PRINTF_LIKE(2);

/* The records of a file, or of standard input for "-", then NULL. Fails the command if it cannot be read. */
char **read_names(cmd *c, const char *path, char delimiter);

/* Shell patterns. Zero is an empty list. */
typedef struct {
    const char **patterns;
    size_t count;
} pattern_list;

void pattern_list_add(pattern_list *list, const char *pattern);

/* Adds each line of a file. */
void pattern_list_read(cmd *c, pattern_list *list, const char *path);

/* Whether a pattern matches the path, or what follows one of its slashes. `flags` are pattern_match()'s. */
bool pattern_list_covers(const pattern_list *list, const char *path, unsigned flags);
