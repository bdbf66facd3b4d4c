/* The patterns of grep and rg. POSIX ones go to our engine. Perl's and Rust's go to Oniguruma, behind our engine
 * wherever that can pick the lines. */
#pragma once

#include "commands/lib/command.h"
#include "regex/regex.h"

typedef struct perl_regex perl_regex;

/* What a filter finds: each line that matches and some others; just those lines; or the very matches. */
typedef enum { FINDS_CANDIDATES, FINDS_LINES, FINDS_MATCHES } fidelity;

typedef struct {
    regex *filter; /* may be NULL */
    fidelity fidelity;
    perl_regex *perl; /* or NULL */
    char delimiter;
} matcher;

/* With REGEX_LITERAL, REGEX_IGNORE_CASE, REGEX_BYTES, REGEX_NUL_LINES, REGEX_WORDS and REGEX_WHOLE. */
enum {
    PERL_UNICODE = 1 << 16, /* \w and \b know all scripts */
    PERL_RUST = 1 << 17,    /* no look-around or back-references */
    PERL_ACROSS_LINES = 1 << 18,
    PERL_DOT_ALL = 1 << 19,
    PERL_CRLF = 1 << 20, /* $ also matches before a carriage return that ends the line */
};

/* `patterns` has one pattern on each line. These fail the command if one is bad. */
matcher matcher_for_posix(cmd *c, span patterns, unsigned flags);
matcher matcher_for_perl(cmd *c, span patterns, unsigned flags);
matcher matcher_for_nothing(cmd *c, unsigned flags);
void matcher_free(matcher *m);

/* As regex_find_line() and regex_find(). The first search of each text must be from 0. */
bool matcher_find_line(matcher *m, span text, size_t from, regex_group *line);
bool matcher_find(matcher *m, span text, size_t from, regex_group *groups, size_t count);

/* These are for Perl's syntax. The number of a named group is -1 if there is none. */
size_t matcher_group_count(const matcher *m);
int matcher_group_named(const matcher *m, span name);

/* Writes an extended regular expression that matches in every line where a Perl pattern does, and adds to *flags what
 * it needs. Lowers *finds to what it is good for. False if the pattern is beyond this. */
bool perl_to_posix(span pattern, unsigned *flags, str *out, fidelity *finds);

/* Appends the patterns of the -e and -f options, or else takes the first operand. False if -f gave none. */
bool gather_patterns(cmd *c, int pattern_option, int file_option, str *patterns);
