/* bc parses one line's statements at a time into a tree, and runs that. */
#pragma once

#include "commands/text/bignum.h"

/* A token's kind, and that of the node made from it. One-character tokens are their own kind. */
enum {
    BC_END = 0,
    /* In the order of the parser's lists of operators and of words. */
    BC_AT_MOST = 128,
    BC_AT_LEAST,
    BC_EQUAL,
    BC_UNEQUAL,
    BC_AND,
    BC_OR,
    BC_INCREMENT,
    BC_DECREMENT,
    BC_AUTO,
    BC_BREAK,
    BC_CONTINUE,
    BC_DEFINE,
    BC_ELSE,
    BC_FOR,
    BC_HALT,
    BC_IF,
    BC_LENGTH,
    BC_PRINT,
    BC_QUIT,
    BC_READ,
    BC_RETURN,
    BC_SQRT,
    BC_WHILE,
    BC_NAME,
    BC_NUMBER,
    BC_STRING,
    BC_ASSIGN,
    /* Only nodes: */
    BC_NEGATE,
    BC_ELEMENT,
    BC_ARRAY,
    BC_ARRAY_REFERENCE,
    BC_CALL,
    BC_SCALE_OF,
    BC_SHOW,
};

typedef enum { NAME_PLAIN, NAME_SCALE, NAME_IBASE, NAME_OBASE } bc_name_kind;

typedef struct {
    bignum *items;
    size_t count;
} bc_array;

typedef struct bc_node bc_node;

/* One name stands for a variable, an array and a function. */
typedef struct bc_name {
    struct bc_name *next;
    const char *text;
    bc_name_kind kind;
    bignum value;
    bc_array *array;
    bc_node *parameters, *locals, *body;
    bool is_void, is_library;
} bc_name;

struct bc_node {
    int kind;
    char sign;    /* of an assignment, what is done first: + for +=, or = */
    bool postfix; /* an assignment that gives the value before */
    bc_node *a, *b, *c, *body, *next;
    bc_name *name;
    span text;
};

typedef struct {
    cmd *c;
    bc_name *names;
    bool in_library;
    /* The parser's: */
    reader *in;
    const char *path;
    size_t line;
    int token, loops;
    str text;
    bool failed, in_function;
} bc_parser;

bc_name *bc_intern(bc_parser *p, const char *text);

/* The statements up to the end of a line, as a list, which is empty after an error. False at the end of the input. */
bool bc_parse_line(bc_parser *p, bc_node **statements);

/* Frees a list and what is under it. */
void bc_free(bc_node *node);
