/* The commands that run inside the shell. list.c lists them. */
#pragma once

#include "shell/run.h"
#include "shell/variables.h"

enum { MOST_VALUED_OPTIONS = 10 };

/* A builtin's options, and its operands with NULL after them. */
typedef struct {
    char **argv;
    size_t argc;
    uint64_t minus, plus; /* a bit for each letter */
    char letters[MOST_VALUED_OPTIONS];
    const char *values[MOST_VALUED_OPTIONS];
} call;

static inline uint64_t letter_bit(char letter)
{
    return (uint64_t)1 << (letter - 'A');
}

static inline bool given(const call *c, char letter)
{
    return c->minus & letter_bit(letter);
}

/* NULL if the option was not given. */
const char *option_value(const call *c, char letter);

enum {
    BUILTIN_SPECIAL = 1,   /* in POSIX's sense */
    BUILTIN_RUNS_CODE = 2, /* so its name must not be in that code's messages */
    BUILTIN_PLUS = 4,      /* +x is an option too */
};

typedef struct {
    const char *name;
    int (*run)(shell *sh, call *c);
    const char *options; /* as for getopts; NULL where every word is an operand */
    const char *usage;
    unsigned flags;
} builtin;

/* These give NULL if there is none. sh_builtin_at() goes in order of name. */
const builtin *sh_builtin_named(const char *name);
const builtin *sh_enabled_builtin(shell *sh, const char *name);
const builtin *sh_builtin_at(size_t position);

/* argv[0] is its name. */
int sh_run_builtin(shell *sh, const builtin *b, char **argv, size_t argc);

/* Prints the running builtin's usage, and returns 2. */
int sh_usage(shell *sh);

/* Drops a first operand "--". */
void sh_skip_dashes(call *c);

/* What `set` alone prints. */
int sh_list_variables(shell *sh);
void sh_show_function(shell *sh, const variable *f);

/* strftime() in the zone of $TZ. */
const char *sh_format_time(shell *sh, const char *format, int64_t seconds);

typedef int builtin_function(shell *sh, call *c);

builtin_function builtin_alias, builtin_bracket, builtin_break, builtin_builtin, builtin_caller, builtin_cd,
    builtin_command, builtin_compgen, builtin_continue, builtin_declare, builtin_dirs, builtin_disown, builtin_echo,
    builtin_enable, builtin_eval, builtin_exec, builtin_exit, builtin_export, builtin_getopts, builtin_hash,
    builtin_jobs, builtin_kill, builtin_let, builtin_local, builtin_mapfile, builtin_popd, builtin_printf,
    builtin_pushd, builtin_pwd, builtin_read, builtin_readonly, builtin_return, builtin_set, builtin_shift,
    builtin_shopt, builtin_source, builtin_test, builtin_times, builtin_trap, builtin_type, builtin_ulimit,
    builtin_umask, builtin_unalias, builtin_unset, builtin_wait;
