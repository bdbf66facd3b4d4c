/* An arithmetic expression as a tree. One that is written out in the script is parsed only once. */
#pragma once

#include "shell/syntax.h"

/* An operator is its character, plus one of these if it has two. */
enum { DOUBLED = 0x100, OR_EQUAL = 0x200 };

struct formula {
    enum {
        FORMULA_NUMBER,
        FORMULA_VARIABLE, /* name, subscript; first is the subscript's formula, if it is one as it stands */
        FORMULA_UNARY,    /* op, first */
        FORMULA_BINARY,   /* first, op, second */
        FORMULA_CHOICE,   /* first ? second : third */
        FORMULA_ASSIGN,   /* first op= second, where op is '=' for a plain assignment */
        FORMULA_POSTFIX,  /* as FORMULA_ASSIGN, but its value is the old one */
    } kind;
    int op;
    int64_t number;
    identifier name;
    const char *subscript;
    const formula *first, *second, *third;
    const char *token; /* the text from here on, for messages */
};

/* The tree points into `text`. NULL if that is no expression, and then *problem and *token say why and where. */
const formula *sh_parse_formula(pool *p, const char *text, const char **problem, const char **token);
