/* A command is one descriptor, `const command cmd_NAME`, at the start of a line in a file under guest/commands/ or
 * guest/shell/. The build finds them all. The descriptor drives option parsing and --help. */
#pragma once

#include "commands/lib/stream.h"

typedef enum {
    OPT_FLAG,
    OPT_TEXT,     /* takes a value: -d, -d , --delimiter=, --delimiter , */
    OPT_COUNT,    /* takes a whole number that is not negative, with an optional GNU suffix: 10K */
    OPT_OPTIONAL, /* takes a value only when it is attached: -i.bak --color=auto */
    OPT_PAIR,     /* takes two values: --arg name value */
} option_kind;

typedef struct {
    char letter;      /* or 0 */
    const char *name; /* the long form, or NULL. An unambiguous start of it is accepted too */
    option_kind kind;
    const char *help; /* NULL makes this another spelling of the option before it */
} cmd_option;

/* One option as it was given. */
typedef struct {
    int index;          /* into the descriptor's options; OPTION_DIGITS for -NUM */
    const char *value;  /* NULL for a flag, and for an optional value that was left out */
    const char *second; /* of a pair */
    uint64_t count;     /* for OPT_COUNT and -NUM */
    int operands_before;
} cmd_given;

enum { OPTION_DIGITS = -1 };

enum {
    CMD_RAW_ARGS = 1,         /* no parsing, beyond a lone --help: find, expr, test, echo */
    CMD_OPTIONS_FIRST = 2,    /* the first operand ends the options: xargs, env, timeout, awk */
    CMD_DIGITS = 4,           /* -NUM is an option: head -5 */
    CMD_NEGATIVE_NUMBERS = 8, /* -1 and -.5 are operands: seq */
};

typedef struct cmd cmd;

typedef struct {
    const char *name;
    const char *usage;   /* what follows the name: "[OPTION]... [FILE]..." */
    const char *summary; /* one line */
    const cmd_option *options;
    size_t option_count;
    int (*run)(cmd *c); /* returns the exit status */
    unsigned flags;
    int trouble_status; /* for bad usage and failed output; 0 means 1 */
    size_t stack_size;  /* 0 for the default */
} command;

struct cmd {
    const command *self;
    const char *called_as; /* argv[0] */
    int argc;              /* operands only */
    char **argv;
    cmd_given *given; /* options, in order */
    int given_count;
    writer out; /* standard output, flushed when the command returns or fails */
    int status; /* set to the trouble status by cmd_error(), for the command to return */
};

/* The last time that the option was given, or NULL. */
const cmd_given *opt_last(const cmd *c, int index);
bool opt_flag(const cmd *c, int index);
const char *opt_text(const cmd *c, int index, const char *otherwise);
uint64_t opt_count(const cmd *c, int index, uint64_t otherwise);

/* Which of the options from `first` to `last` was given last, or `otherwise`. */
int opt_latest(const cmd *c, int first, int last, int otherwise);

/* Each flushes the output, then prints "NAME: message" and a newline on standard error. */
void cmd_warn(cmd *c, const char *format, ...) PRINTF_LIKE(2);
void cmd_error(cmd *c, const char *format, ...) PRINTF_LIKE(2);

/* These also end the task, with the trouble status. */
_Noreturn void cmd_fail(cmd *c, const char *format, ...) PRINTF_LIKE(2);

/* As cmd_fail(), with a second line that points to --help. */
_Noreturn void cmd_usage(cmd *c, const char *format, ...) PRINTF_LIKE(2);

/* Fails as GNU does unless there are from `least` to `most` operands. */
void cmd_expect_operands(cmd *c, int least, int most);

/* The position of `value`, or of the one word that starts with it, in `words`, which are separated by spaces. Fails
 * with the list if there is none. `option` is for the message: "--sort". */
int cmd_choose(cmd *c, const char *option, const char *value, const char *words);

/* Parses what OPT_COUNT takes. A number that is too large becomes UINT64_MAX. */
bool parse_count(const char *text, uint64_t *out);

/* For what the real tool has and we lack. The message names it and the way out, and also goes to result.notes. */
_Noreturn void cmd_unsupported(cmd *c, const char *format, ...) PRINTF_LIKE(2);

/* Opens `path`, where "-" is standard input, tied to the command's output. On failure calls cmd_error(). */
bool cmd_open(cmd *c, const char *path, reader *out);

/* Reports a read error, if there was one, and closes. */
void cmd_close(cmd *c, const char *path, reader *r);

/* Calls `each` on every operand from `first` on, or on standard input ("-") if there is none. Returns c->status. */
int cmd_each_input(cmd *c, int first, void (*each)(cmd *c, reader *in, const char *path, void *state), void *state);

/* NULL if there is no such command. command_at() goes in order of name. */
const command *command_find(const char *name);
const command *command_at(size_t position);

/* Fills in c's operands and options from the words after its name. For a CMD_RAW_ARGS command that first
 * rewrites its words, `flags` stand in for the descriptor's. Ends the task on bad usage, --help and --version. */
void cmd_parse(cmd *c, int argc, char **argv, unsigned flags);

/* Flushes the output, reports a failed write, and ends the task. */
_Noreturn void cmd_exit(cmd *c, int status);

/* Parses argv, whose first word is the name, and runs the command. It may end the task, so give it one of its own. */
int command_main(const command *which, int argc, char **argv);
