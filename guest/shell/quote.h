/* Quoting text so that the shell reads it back, and decoding backslash escapes. */
#pragma once

#include "shell/pool.h"

/* All but QUOTE_SINGLE use $'...' for text that cannot be printed. */
typedef enum {
    QUOTE_SINGLE,    /* alias, trap */
    QUOTE_ALWAYS,    /* ${x@Q} */
    QUOTE_IF_NEEDED, /* set, set -x */
    QUOTE_DOUBLE,    /* declare -p */
    QUOTE_KEY,       /* double quotes, if needed */
    QUOTE_BACKSLASH, /* printf %q */
} quote_style;

void sh_quote(draft *out, const char *text, quote_style style);
char *sh_quoted(pool *p, const char *text, quote_style style);

typedef enum {
    ESCAPES_ANSI,     /* $'...' */
    ESCAPES_FORMAT,   /* printf's format */
    ESCAPES_ECHO,     /* echo -e */
    ESCAPES_ARGUMENT, /* printf %b */
} escape_style;

/* Decodes the escape after the backslash at `at`. Returns the place after it, or NULL for a \c that ends the output. */
const char *sh_decode_escape(draft *out, const char *at, escape_style style);

/* False if a \c ended it. */
bool sh_decode(draft *out, const char *text, escape_style style);

/* The inside of $'...', which ends at a NUL. */
void sh_decode_ansi(draft *out, const char *text);

/* 0 to 35, or 99. */
unsigned sh_digit_value(char c);
