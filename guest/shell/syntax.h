/* Parsed shell code. It never changes once it is made, so shells share it. */
#pragma once

#include "shell/pool.h"

typedef struct node node;
typedef struct word word;
typedef struct table table;
typedef struct formula formula;

/* A NUL follows the text. */
typedef struct {
    const char *text;
    uint32_t hash;
} identifier;

identifier sh_identifier(const char *text);

/* The length of the variable name that `text` starts with, or 0. */
size_t sh_name_length(const char *text);
bool sh_is_name(const char *text);

/* ${...}, and $name. */
typedef struct {
    identifier name;
    word *subscript;
    char op;     /* 0, one of - = ? + # % / : ^ , ~ @, or an OP_ below */
    char detail; /* ':' before - = ? +; the second character of ## %% // /# /% ^^ ,, ~~; the letter after @ */
    bool indirect;
    word *first, *second;
} parameter;

enum { OP_LENGTH = 'n', OP_NAMES = 'p', OP_KEYS = 'k' };

typedef enum {
    PART_TEXT,
    PART_QUOTED_TEXT,
    PART_DOUBLE_QUOTES, /* inner */
    PART_TILDE,         /* text, without the tilde */
    PART_PARAMETER,
    PART_ARITHMETIC, /* inner */
    PART_COMMAND,
    PART_BACKQUOTES, /* text, which is parsed when it runs */
    PART_READ_PROCESS,
    PART_WRITE_PROCESS,
    PART_BAD, /* text: a substitution that is an error only once it is expanded */
} part_kind;

typedef struct part {
    part_kind kind;
    struct part *next;
    const char *text;
    size_t len;
    union {
        parameter *parameter;
        word *inner;
        node *command;
    };
} part;

/* name=value, or one element of name=(...), which has no name. */
typedef struct assignment {
    struct assignment *next;
    identifier name;
    word *subscript;
    word *value; /* NULL for a list of elements */
    struct assignment *elements;
    const char *raw;
    bool append;
} assignment;

struct word {
    word *next;
    part *parts;
    const char *raw;        /* as it was written */
    const char *literal;    /* the value, if nothing in the word expands */
    const formula *formula; /* of an arithmetic expression or a subscript, if `literal` is one */
    assignment *list;       /* for the operand name=(...) of declare and its kin */
    bool has_braces, may_glob;
    bool is_assignment; /* an operand of declare and its kin that is neither split nor matched against files */
};

typedef enum {
    REDIRECT_HERE_STRING,
    REDIRECT_HERE_TABS,
    REDIRECT_HERE,
    REDIRECT_COPY_INPUT,
    REDIRECT_READ_WRITE,
    REDIRECT_READ,
    REDIRECT_APPEND,
    REDIRECT_COPY_OUTPUT,
    REDIRECT_CLOBBER,
    REDIRECT_WRITE,
    REDIRECT_APPEND_BOTH,
    REDIRECT_WRITE_BOTH,
} redirection_kind;

/* In the order of redirection_kind. */
#define REDIRECTION_OPERATORS "<<< <<- << <& <> < >> >& >| > &>> &> "

typedef struct redirection {
    struct redirection *next;
    redirection_kind kind;
    int fd;
    const char *fd_variable; /* of {name}>file */
    word *target;
    const char *body, *delimiter; /* of a here-document */
    bool body_expands;
    struct redirection *next_unread;
} redirection;

typedef enum {
    NODE_SIMPLE,     /* assignments, words */
    NODE_LIST,       /* the chain from first; joiner is '&' after a background command */
    NODE_AND_OR,     /* the chain from first; joiner is '&' or '|', and comes before */
    NODE_PIPELINE,   /* the chain from first */
    NODE_NOT,        /* first */
    NODE_TIME,       /* first; text is "-p" or NULL */
    NODE_GROUP,      /* first */
    NODE_SUBSHELL,   /* first */
    NODE_IF,         /* first, then second, else third */
    NODE_WHILE,      /* first, second */
    NODE_UNTIL,      /* first, second */
    NODE_FOR,        /* text in words, second */
    NODE_SELECT,     /* as NODE_FOR */
    NODE_COUNTING,   /* three words, second */
    NODE_CASE,       /* one word, the chain of NODE_CLAUSE from first */
    NODE_CLAUSE,     /* words, first; joiner is ';' for ;; '&' for ;& and '|' for ;;& */
    NODE_ARITHMETIC, /* one word */
    NODE_CONDITION,  /* first: NODE_AND_OR, NODE_NOT, NODE_GROUP or NODE_TEST */
    NODE_TEST,       /* the operator in text, one or two words */
    NODE_FUNCTION,   /* text, first */
    NODE_COPROC,     /* text, first */
} node_kind;

struct node {
    node_kind kind;
    int line;
    char joiner;
    bool ends_line;
    node *next, *first, *second, *third;
    const char *text;
    word *words;
    assignment *assignments;
    redirection *redirections;
};

/* The memory of one complete command. Each function that it defines, and each shell that is running it, counts. */
typedef struct {
    int users;
    pool pool;
    const char *source; /* the file's name, for BASH_SOURCE */
} unit;

void sh_unit_release(unit *u);

enum { MOST_NESTED_ALIASES = 32 };

/* Set the first group of fields, and zero the rest. Free `owned` at the end. */
typedef struct {
    const char *code; /* has a NUL at its end and nowhere else */
    int line;         /* at `counted` */
    bool reads_input; /* more code comes from standard input, a line at a time */
    bool extglob;
    const table *aliases; /* NULL if they are off */
    pool *pool;

    size_t at, counted;
    str owned;
    const char *error, *error_code; /* the message; the line that holds the fault, or NULL */
    int error_line;
    bool unfinished; /* the error is that the code ended too soon */
    const char *warning;
    redirection *unread; /* here-documents whose bodies follow the line */
    int depth, substitutions;
    struct {
        const char *name;
        size_t end;
    } expanding[MOST_NESTED_ALIASES];
    int expanding_count;
    size_t alias_follows; /* the next word from here on may be an alias too; 0 if not */
} parser;

/* The commands of the next line, with all that they span. NULL at the end. Check p->error. */
node *sh_parse_next(parser *p);

/* Whether only blanks are known to be left. */
bool sh_parse_finished(const parser *p);

typedef enum {
    QUOTING_WORD,
    QUOTING_PATTERN, /* a word in which extended globs always count */
    QUOTING_REGEX,
    QUOTING_OPERAND, /* as a word, but blanks and operators are text */
    QUOTING_SUBSCRIPT,
    QUOTING_DOUBLE,
    QUOTING_DOUBLE_OPERAND,
    QUOTING_HERE,
    QUOTING_ARITHMETIC,
} quoting;

/* Parses up to one of the characters in `stops`, or to the end of the word or the code. */
word *sh_parse_word(parser *p, quoting how, const char *stops);

/* Parses the (...) of an array's assignment. */
assignment *sh_parse_elements(parser *p);

/* Steps over one character, or over the quotes, escape or substitution that starts there. Never passes the NUL. */
const char *sh_skip_quoted(const char *at);

/* The bracket that closes the one at `open`, or NULL. */
const char *sh_closing_bracket(const char *open);

#define SHELL_KEYWORDS \
    "if then else elif fi case esac for select while until do done in function time { } ! [[ ]] coproc "
#define UNARY_TESTS "abcdefghknoprstuvwxzGLNORS"
#define BINARY_TESTS "= == != < > -eq -ne -lt -le -gt -ge -nt -ot -ef "

/* As bash shows them. */
void sh_print_command(draft *out, const node *n);
void sh_print_function(draft *out, const char *name, const node *body);

/* Ends the run, at the limit on nesting. */
_Noreturn void sh_too_deep(void);

static inline void sh_check_stack(void)
{
    if (task_stack_low())
        sh_too_deep();
}
