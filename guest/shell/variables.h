/* Variables as a script sees them: scopes, namerefs, attributes and elements. */
#pragma once

#include "shell/shell.h"

/* Where a value is or would go, once namerefs are followed and the subscript is evaluated. */
typedef struct {
    identifier name;
    int level; /* variables of deeper scopes do not count */
    bool is_element;
    char all; /* '@' or '*' */
    array_key key;
} place;

static inline place place_of(identifier name)
{
    return (place){ .name = name, .level = ANY_LEVEL, .key.text = "0" };
}

/* These return false after an error. */
bool sh_locate(shell *sh, identifier name, const word *subscript, place *out);

/* `text` is a name with an optional subscript, which is not yet expanded. sh_is_reference() checks that. */
bool sh_locate_text(shell *sh, const char *text, place *out);
bool sh_is_reference(const char *text);

/* Evaluates a subscript that is already expanded. */
bool sh_select_element(shell *sh, place *at, const char *subscript);

/* Makes at->key.index the subscript. A negative one counts from the end. */
void sh_select_index(shell *sh, place *at);

/* What these give is valid until a variable changes. NULL if it is unset. */
const variable *sh_variable(shell *sh, const place *at);
const char *sh_fetch(shell *sh, const place *at);
const char *sh_get(shell *sh, const char *name);

/* Without following namerefs. */
const variable *sh_find(shell *sh, const char *name);

/* NULL, after an error message, if it is read-only. */
variable *sh_edit(shell *sh, const place *at);

/* These return false after an error message. `value` must not point into a variable. */
bool sh_store(shell *sh, const place *at, const char *value, bool append);
bool sh_set(shell *sh, const char *reference, const char *value);
bool sh_set_number(shell *sh, const char *reference, int64_t value);
bool sh_set_array(shell *sh, const char *name, char *const *values, size_t count);
bool sh_unset(shell *sh, const place *at);

/* $IFS, or its default. */
const char *sh_separators(shell *sh);

/* sh_close_scope() takes what sh_open_scope() returned, and removes the variables of that scope. */
size_t sh_open_scope(shell *sh);
void sh_close_scope(shell *sh, size_t mark);
variable *sh_make_local(shell *sh, identifier name, int level);

/* assign.c */

/* The expanded elements of name=(...). A key is NULL, or starts with '=' or '+'. */
typedef struct element_list {
    strings keys, values;
    const char *operand; /* the word that stands for it among a builtin's operands */
    struct element_list *next;
} element_list;

/* The one of `lists` that this very word stands for, or NULL. */
const element_list *sh_list_for(const element_list *lists, const char *operand);

element_list *sh_expand_elements(shell *sh, const assignment *first, bool associative);

/* As sh_expand_elements(), from text such as "(a b)". NULL after an error. */
element_list *sh_expand_elements_text(shell *sh, const char *text, bool associative);
bool sh_store_elements(shell *sh, const place *at, const element_list *list, bool append);

/* Performs name=value. An error abandons the line. */
void sh_assign(shell *sh, const assignment *a);

/* As `declare -p` shows them: the letters of the attributes; "(...)" or a quoted scalar; the whole line. */
char *sh_attribute_letters(shell *sh, const variable *v);
char *sh_value_text(shell *sh, const variable *v);
char *sh_declaration(shell *sh, const variable *v);

/* special.c */

/* Sets the shell's own variables, and takes in the task's environment. */
void sh_start_variables(shell *sh);

/* Sets those that must not carry over from the run before. */
void sh_restart_variables(shell *sh);

/* Brings one of the shell's own variables up to date, or acts on a value that was just stored in it. */
const variable *sh_refresh(shell *sh, const variable *v);
void sh_special_stored(shell *sh, const variable *v, const place *at, const char *value);

/* Makes the exported variables and functions the current task's environment. */
void sh_export_all(shell *sh);
