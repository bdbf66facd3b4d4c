/* From words to strings. Results are in the scratch pool or in the running code, and must not be changed.
 * After an error they are still valid strings, and sh->flow is set. */
#pragma once

#include "shell/shell.h"

typedef enum {
    AS_FIELDS,
    AS_STRING,
    AS_PATTERN, /* what was quoted has a backslash before each special character; so too in the next two */
    AS_REGEX,
    AS_REPLACEMENT,
    AS_ARITHMETIC, /* what was substituted inside a subscript has backslashes, since that is expanded again */
} expansion_mode;

const char *sh_expand(shell *sh, const word *w, expansion_mode mode);

/* Expands braces too, splits, and matches against files. */
void sh_expand_fields(shell *sh, const word *w, strings *out);

/* Parses `text`, then expands it. sh_expand_text() gives one string. */
const char *sh_expand_text(shell *sh, const char *text, quoting how);
void sh_expand_text_fields(shell *sh, const char *text, quoting how, strings *out);

/* Text that does not parse stays as it is. */
const char *sh_expand_subscript(shell *sh, const char *text, bool associative);
const char *sh_expand_prompt(shell *sh, const char *text);

/* A parser for `text`, on a new unit that the caller must drop. */
parser sh_start_parser(shell *sh, const char *text);

/* The length of the separator that `text` starts with, or 0. */
size_t sh_separator_at(const char *separators, const char *text);

/* Between expand.c and parameter.c. */
typedef struct {
    shell *sh;
    expansion_mode mode;
    strings *fields;
    draft field;
    draft pattern; /* the field with what was quoted escaped, once that differs */
    bool may_glob, globs;
    bool started;     /* there is a field, even if it is empty */
    bool after_blank; /* a blank ended the last field, so one other separator may follow for free */
    bool saw_no_items;
    int brackets;
} expansion;

void sh_emit(expansion *e, span text, bool quoted);
void sh_emit_items(expansion *e, const strings *items, bool star, bool quoted);
void sh_emit_operand(expansion *e, const word *w, bool quoted);
void sh_emit_parameter(expansion *e, const parameter *p, bool quoted);

/* The value of $name or $1 where that is just a string that is set. Otherwise the pointer is NULL. */
span sh_plain_value(shell *sh, const parameter *p);

/* The first character of $IFS. */
span sh_joiner(shell *sh);

/* braces.c: the words, still unparsed, that the braces of `raw` stand for. */
strings sh_expand_braces(shell *sh, const char *raw);

/* glob.c: adds the matching paths in order, and returns how many. */
size_t sh_glob(shell *sh, const char *pattern, strings *out);

/* match.c */

/* Flags for pattern_match(). */
unsigned sh_pattern_flags(const shell *sh, bool may_fold_case);
/* Those for matching `text` in case, [[ ]] or a parameter, where the locale counts. */
unsigned sh_text_flags(shell *sh, const char *text, bool may_fold_case);
char *sh_unescape(shell *sh, span pattern);

/* `op` and `detail` are as in a parameter. */
const char *sh_trim(shell *sh, const char *text, const char *pattern, char op, bool longest);
const char *sh_replace(shell *sh, const char *text, const char *pattern, const char *replacement, char detail);
const char *sh_change_case(shell *sh, const char *text, char op, bool all, const char *pattern);
