/* awk's tokens and syntax tree, shared by lexer.c, expressions.c, statements.c and compile.c. */
#pragma once

#include "commands/awk/awk.h"

/* A token of one character is that character. */
typedef enum {
    TOKEN_END_OF_TEXT = 256,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_NAME,
    TOKEN_CALL,   /* a name with ( right after it */
    TOKEN_UPDATE, /* += and its kin */
    TOKEN_RELATION,
    TOKEN_NO_MATCH,
    TOKEN_AND,
    TOKEN_OR,
    TOKEN_INCREMENT,
    TOKEN_DECREMENT,
    TOKEN_APPEND,
    TOKEN_COPROCESS,

    TOKEN_BEGIN,
    TOKEN_END,
    TOKEN_BEGINFILE,
    TOKEN_ENDFILE,
    TOKEN_FUNCTION,
    TOKEN_FUNC,
    TOKEN_IF,
    TOKEN_ELSE,
    TOKEN_WHILE,
    TOKEN_DO,
    TOKEN_FOR,
    TOKEN_IN,
    TOKEN_SWITCH,
    TOKEN_CASE,
    TOKEN_DEFAULT,
    TOKEN_BREAK,
    TOKEN_CONTINUE,
    TOKEN_NEXT,
    TOKEN_NEXTFILE,
    TOKEN_EXIT,
    TOKEN_RETURN,
    TOKEN_DELETE,
    TOKEN_PRINT,
    TOKEN_PRINTF,
    TOKEN_GETLINE,
} token_kind;

typedef enum {
    NODE_CONSTANT,
    NODE_REGEX,
    NODE_GLOBAL,
    NODE_LOCAL,
    NODE_ELEMENT, /* array, key */
    NODE_FIELD,   /* index */
    NODE_LIST,    /* in parentheses */
    NODE_JOIN,    /* a list; `op` is 1 for subscripts */
    NODE_ARITHMETIC,
    NODE_COMPARE,
    NODE_MATCH,
    NODE_IN, /* key, array */
    NODE_NOT,
    NODE_AND,
    NODE_OR,
    NODE_CHOOSE,
    NODE_ASSIGN,  /* place, value; `op` is OP_STORE or an arithmetic op */
    NODE_POSTFIX, /* place */
    NODE_GETLINE, /* place, name; `op` is a redirection */
    NODE_CALL,    /* a list */
    NODE_CALL_NAMED,

    NODE_BLOCK, /* a list */
    NODE_IF,
    NODE_LOOP,   /* condition, body, step; `op` is 1 if the body comes first */
    NODE_FOR_IN, /* variable, array, body */
    NODE_SWITCH, /* subject, a list of cases */
    NODE_CASE,   /* constant or NULL, body */
    NODE_PRINT,  /* a list, name; `op` is a redirection and `slot` is 1 for printf */
    NODE_DELETE,
    NODE_JUMP, /* `op` is the token of break, continue, next, nextfile, exit or return; a value or NULL */
} node_kind;

typedef struct node {
    node_kind kind;
    int op;
    uint32_t slot;
    bool in_parentheses;
    size_t offset;
    value constant; /* or the name of a variable or function */
    struct node *first, *second, *third;
    struct node *next; /* in a list */
    struct node *earlier_call;
    struct function *caller;
} node;

typedef struct {
    string *name;
    bool is_indexed; /* here or in a function that it is passed to */
    bool is_tested;  /* by isarray() or typeof() */
} parameter;

typedef struct function {
    struct function *next;
    parameter *parameters;
    uint32_t parameter_count, number;
    node *body;
} function;

typedef struct {
    awk *a;
    size_t at, end; /* in a->source */
    struct {
        int kind, op;
        size_t start;
        value constant;
    } token;
    bool in_print; /* so that > and | redirect */

    node *rules[RULE_KINDS], **rule_ends[RULE_KINDS];
    function *functions, *current;
    uint32_t function_count;
    array *functions_by_name;
    node *last_call;
} parser;

/* lexer.c */
void awk_advance(parser *p);

/* Reads the present token, a slash, again as the start of a regular expression. */
string *awk_scan_regex(parser *p);
_Noreturn void awk_syntax_error(const parser *p, size_t offset, const char *format, ...) PRINTF_LIKE(3);
_Noreturn void awk_unexpected(const parser *p, const char *expected);

/* expressions.c */
node *awk_node(parser *p, node_kind kind, int op, node *first, node *second);
node *awk_constant(parser *p, double number);
node *awk_hidden_variable(parser *p);
node *awk_parse_expression(parser *p);
node *awk_parse_list(parser *p);
node *awk_parse_print_target(parser *p);

/* Notes that an expression is used as an array. */
node *awk_as_array(parser *p, node *n);

/* statements.c: parses a->source and compiles it. */
void awk_load_program(awk *a);

/* compile.c */
void awk_compile(parser *p);

static inline bool takes(parser *p, int kind)
{
    bool seen = p->token.kind == kind;
    if (seen)
        awk_advance(p);
    return seen;
}

static inline void expect(parser *p, char c)
{
    if (!takes(p, c))
        awk_unexpected(p, (char[]){ '`', c, '\'', 0 });
}

static inline void skip_newlines(parser *p)
{
    while (takes(p, '\n'))
        continue;
}

static inline bool is_variable(const node *n)
{
    return n->kind == NODE_GLOBAL || n->kind == NODE_LOCAL;
}

static inline bool is_place(const node *n)
{
    return is_variable(n) || n->kind == NODE_ELEMENT || n->kind == NODE_FIELD;
}

static inline void check_depth(const parser *p, size_t offset)
{
    if (task_stack_low())
        awk_syntax_error(p, offset, "the program is nested too deeply");
}
