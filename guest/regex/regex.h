/* POSIX regular expressions with GNU's extensions: leftmost-longest, on UTF-8 that may hold NUL or invalid bytes.
 * A regex lives in the heap that was current when it was made, and learns as it is used, so only one task may search
 * with it at a time. Searching polls for a stop, and so may wait. */
#pragma once

#include "commands/lib/stream.h"

typedef struct regex regex;

/* With no flags the syntax is POSIX's basic one, and a newline is a character like any other. */
enum {
    REGEX_EXTENDED = 1 << 0,
    REGEX_LITERAL = 1 << 1, /* no character is special */
    REGEX_IGNORE_CASE = 1 << 2,
    REGEX_BYTES = 1 << 3,     /* each byte is a character, as in the C locale */
    REGEX_MULTILINE = 1 << 4, /* ^ and $ match at each line's ends, and neither . nor [^a] matches a line's end */
    REGEX_NUL_LINES = 1 << 5, /* lines end in NUL, not in a newline */
    REGEX_WORDS = 1 << 6,     /* a match has no word character on either side */
    REGEX_WHOLE = 1 << 7,     /* a match is a whole line */
    REGEX_GREP = 1 << 8,      /* multiline, no match leaves its line, and a newline separates alternative patterns */
    REGEX_SED = 1 << 9,       /* \n, \t, \x41, \o101, \d065 and \cA are characters */
    REGEX_AWK = 1 << 10,      /* with REGEX_EXTENDED: awk's escapes, in brackets too; \y; no back-references */
};

/* REGEX_BYTES if the environment asks for the C locale, or 0. */
unsigned regex_locale_flags(void);

#define REGEX_UNSET SIZE_MAX

/* Byte offsets into the text. Both are REGEX_UNSET for a group that took no part in the match. */
typedef struct {
    size_t start, end;
} regex_group;

/* NULL for a bad pattern, with glibc's words for the fault in *error, a static string. */
regex *regex_new(span pattern, unsigned flags, const char **error);
void regex_free(regex *re);

/* The number of parenthesized groups. */
size_t regex_group_count(const regex *re);

/* Whether `text` holds a match. The quickest question. */
bool regex_test(regex *re, span text);

/* Finds the first match that starts at or after `from`. What lies before `from` still counts for ^ and \b.
 * Fills `count` groups, at least one: the whole match, then each parenthesis. Ask for no more than you need. */
bool regex_find(regex *re, span text, size_t from, regex_group *groups, size_t count);

/* For REGEX_GREP: finds the first line at or after `from`, a line's start, that holds a match. *line leaves out the
 * delimiter. The last line of `text` need not have one. */
bool regex_find_line(regex *re, span text, size_t from, regex_group *line);
