/* Reading one line of a policy. What a word means depends on its place, so there is no list of tokens.
 * Each function that takes something passes over spaces first. */
#pragma once

#include "core/base/map.h"
#include "core/policy/policy.h"

typedef struct {
    arena *arena;
    const json *context;
    map subjects;
    policy_line line;
    const char *at;
    const char *taken; /* the end of the last thing taken */
    hutch_status status;
    hutch_error *err;
} scanner;

/* The two arguments of "%.*s", for a word of the policy in a message. */
#define SHOWN_ARG(word) BYTES_ARG(scan_shown(word))
bytes scan_shown(bytes word);

/* Each sets the status and returns false. */
bool scan_fail(scanner *s, const char *at, const char *format, ...) PRINTF_LIKE(3);
bool scan_fail_memory(scanner *s);

/* Says what was expected here and, if what is here is a common slip or near one of the `words` (which spaces
 * separate), what to write. */
bool scan_fail_expecting(scanner *s, const char *expected, const char *words);

/* Zeroed, or NULL with the status set. */
void *scan_alloc(scanner *s, size_t size);

/* Passes over spaces and returns the rest of the line, or no bytes at a comment. */
bytes scan_rest(scanner *s);
void scan_take(scanner *s, size_t len);

/* From `start` to the end of the last thing taken. */
bytes scan_since(const scanner *s, const char *start);

/* The name that `text` starts with, which may be empty. */
bytes scan_name_in(bytes text);

/* Each takes its text if that is next. A keyword must be a whole name. */
bool scan_keyword(scanner *s, const char *word);
bool scan_symbol(scanner *s, const char *symbol);

/* Takes everything up to a space or a comment. */
bytes scan_word(scanner *s);
