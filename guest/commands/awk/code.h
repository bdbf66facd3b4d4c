/* The instructions of awk's stack machine. */
#pragma once

#include "commands/awk/value.h"

typedef enum {
    OP_CONSTANT, /* `arg` is its number */
    OP_GLOBAL,   /* these three push what `count`, an `expectation`, asks for */
    OP_LOCAL,
    OP_ELEMENT, /* array key */
    OP_FIELD,   /* index */
    OP_FIELD_AT,
    OP_FIELD_COUNT,
    OP_POP,

    /* These change the place that `mode` and `arg` name, whose operands are on top. They push a result if `keeps`. */
    OP_STORE,  /* value */
    OP_UPDATE, /* value; `count` is an arithmetic op */
    OP_INCREMENT,
    OP_DECREMENT,
    OP_APPEND,     /* value */
    OP_SUBSTITUTE, /* pattern replacement; `count` is 1 for gsub */
    OP_GETLINE,    /* name, unless `count`, a `redirection`, is none */

    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_POWER,
    OP_CONCATENATE, /* `arg` values, with SUBSEP between them if `mode` */
    OP_MATCH,       /* text pattern */
    OP_IN,          /* key array */
    OP_DELETE,      /* array key */
    OP_CLEAR,       /* array */

    /* These go to `arg`. */
    OP_JUMP,
    OP_LOOP,
    OP_JUMP_IF,       /* value; if its truth is `mode` */
    OP_JUMP_COMPARED, /* left right; if the result is in the mask `mode` */
    OP_NEXT_KEY,      /* if the keys on top are used up. Otherwise pushes the next */

    OP_KEYS,    /* array */
    OP_PRINT,   /* `arg` values, then a name unless `mode`, a `redirection`, is none; `count` is 1 for printf */
    OP_BUILTIN, /* `count` values; `arg` is its number */
    OP_CALL,
    OP_CALL_NAMED, /* `count` values and a name */
    OP_RETURN,     /* value */
    OP_EXIT,       /* a status if `count` */
    OP_END,        /* with the `outcome` in `mode` */
} opcode;

typedef enum { WANT_SCALAR, WANT_ARRAY, WANT_ANY, WANT_ARRAY_IF_UNSET } expectation;

typedef enum {
    PLACE_GLOBAL,
    PLACE_LOCAL,
    PLACE_SPECIAL,   /* a global that has effects */
    PLACE_FIELD,     /* index */
    PLACE_TEMPORARY, /* value */
    PLACE_ELEMENT,   /* array key */
} place_kind;

typedef enum {
    REDIRECT_NONE,
    REDIRECT_WRITE,
    REDIRECT_TO_COMMAND,
    REDIRECT_READ,
    REDIRECT_FROM_COMMAND,
    REDIRECT_COPROCESS,
    REDIRECT_APPEND,
} redirection;

typedef enum { OUTCOME_DONE, OUTCOME_NEXT, OUTCOME_NEXT_FILE } outcome;

typedef struct {
    uint8_t op, mode, count;
    bool keeps;
    uint32_t arg;
} instruction;

/* Where an instruction came from, for messages. */
typedef struct {
    size_t offset;
    const string *name; /* of its variable, or NULL */
} origin;

/* A function, or all the rules of one kind. */
typedef struct {
    uint32_t start, len; /* `len` also bounds the stack that it needs, and is 0 if there is no such routine */
    uint32_t parameter_count;
} routine;

typedef enum { RULES_MAIN, RULES_BEGIN, RULES_END, RULES_BEGINFILE, RULES_ENDFILE, RULE_KINDS } rule_kind;

typedef struct {
    awk *a;
    value *args; /* the callee may change them */
    size_t count;
    int variant;
} builtin_call;

/* `arguments` has a letter for each: s a scalar, a an array, r a pattern, x anything. Those after | are optional, and
 * a * repeats the last. */
typedef struct {
    const char *name, *arguments;
    value (*run)(const builtin_call *call);
    int variant;
    bool is_reserved; /* otherwise a program may use the name for its own purposes */
} awk_builtin;

extern const awk_builtin awk_builtins[];

/* NULL if there is none. */
const awk_builtin *awk_builtin_named(span name);
