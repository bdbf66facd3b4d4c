/* Variables, functions, aliases and traps, by name. Shells share a table, and each entry in it, until one of them
 * changes it, so a subshell starts at no cost. All of this is kept memory. */
#pragma once

#include "shell/array.h"
#include "shell/syntax.h"

/* The bits follow ATTRIBUTE_LETTERS. */
enum {
    VAR_INDEXED = 1 << 0,
    VAR_ASSOCIATIVE = 1 << 1,
    VAR_INTEGER = 1 << 2,
    VAR_NAMEREF = 1 << 3,
    VAR_READONLY = 1 << 4,
    VAR_TRACE = 1 << 5,
    VAR_EXPORT = 1 << 6,
    VAR_CAPITALIZE = 1 << 7,
    VAR_LOWER = 1 << 8,
    VAR_UPPER = 1 << 9,
    VAR_TEMPORARY = 1 << 10, /* from name=value before a command */
    VAR_ARRAY = VAR_INDEXED | VAR_ASSOCIATIVE,
    VAR_CASE = VAR_CAPITALIZE | VAR_LOWER | VAR_UPPER,
};

#define ATTRIBUTE_LETTERS "aAinrtxclu"

typedef struct variable {
    int users;
    uint32_t hash;
    uint16_t flags;
    uint8_t special; /* which of the shell's own variables this is, or 0 */
    bool is_ascii;   /* known to be, so characters need no counting */
    int level;       /* of its scope; 0 is global */
    int tally;       /* 0 after each write: the uses of a hashed command, or how far getopts is into $OPTIND's word */
    struct variable *outer; /* the variable of the same name that this one hides */
    char *value;            /* NULL while it is unset, and for an array */
    size_t len, capacity;
    array *items;     /* NULL while an array is only declared */
    const node *body; /* of a function, in `code` */
    unit *code;
    char name[];
} variable;

/* NULL is an empty table. */
const variable *table_find(const table *t, identifier name);

/* The innermost entry if nothing shares it, so that it may be changed as it is. Otherwise NULL. */
variable *table_owned(table *t, identifier name);

/* The innermost entry at `level` or below, ready to be changed. With `exact`, only one at that very level counts.
 * If there is none, one is made: at `level` with `exact`, else at level 0. */
variable *table_edit(table **t, identifier name, int level, bool exact);

/* Removes the innermost entry at `level` or below, so that the one that it hid shows again. */
void table_remove(table **t, identifier name, int level);

table *table_share(table *t);
void table_release(table *t);

/* Start with *position at 0. */
const variable *table_next(const table *t, size_t *position);

/* Sorted copies. */
strings table_names(const table *t, pool *p);

/* For tables of plain strings. A NULL value removes the entry. */
const char *table_get(const table *t, const char *name);
void table_put(table **t, const char *name, const char *value);

/* `data` must not point into the variable's own value. */
void variable_write(variable *v, const char *data, size_t len, bool append);
void variable_clear(variable *v);

/* Makes a scalar the first element of an array of this kind, unless it is an array already. */
array *variable_array(variable *v, unsigned kind);

enum { ANY_LEVEL = INT32_MAX };
