/* Running commands. Each function that runs something leaves its status in sh->status. */
#pragma once

#include "shell/shell.h"

/* run.c */

void sh_run(shell *sh, const node *n);

/* Runs a command whose failure does not count for set -e, and returns whether it succeeded. */
bool sh_try(shell *sh, const node *n);

/* Before a command: sets $LINENO and $BASH_COMMAND, and runs the DEBUG trap. False if it is not to run. */
bool sh_announce(shell *sh, const node *n);

/* After a command: sets $PIPESTATUS, and acts on a failure. sh_check_failure() does only the second. */
void sh_conclude(shell *sh, int status);
void sh_check_failure(shell *sh);

/* loops.c */

void sh_run_loop(shell *sh, const node *n);

/* simple.c */

void sh_run_simple(shell *sh, const node *n);
variable *sh_define_function(shell *sh, const node *n);
const variable *sh_function(shell *sh, const char *name);

/* Runs a builtin or a program, never a function. `search` stands in for $PATH, unless it is NULL. */
int sh_run_plain(shell *sh, char **argv, size_t argc, const char *search);

/* The program that `name` would run, or NULL. `remember` puts it in the table of the hash builtin. */
const char *sh_find_program(shell *sh, const char *name, const char *search, bool remember);

/* The hash builtin's table, which is emptied when $PATH changes. */
table **sh_hashed(shell *sh);
_Noreturn void sh_become_program(shell *sh, const char *path, char **argv);

/* script.c */

typedef struct {
    const char *code;   /* NULL for standard input */
    const char *source; /* the file's name; NULL for that of the running code */
    const char *label;  /* for syntax errors, such as "eval" */
    int line;
    bool is_last;  /* the shell ends after it */
    bool is_entry; /* a run of the application's: a syntax error is the run's error */
} code_source;

/* Returns the status, which is 2 after a syntax error. */
int sh_run_code(shell *sh, const code_source *from);

/* A script's text without its NULs, in the current task's heap. Returns 0 or an error. */
int sh_read_script(const char *path, char **out);

/* subshell.c */

/* What a child shell runs, with which standard input and output, and a descriptor that it must not hold. -1 is none. */
typedef struct {
    const node *command;
    const char *code; /* in the running unit, where there is no command */
    int input, output, unwanted;
    enum { CHILD_PART, CHILD_SUBSHELL, CHILD_SUBSTITUTION, CHILD_BACKGROUND } kind;
} child_plan;

/* For a new shell. */
size_t sh_stack_size(void);

/* Returns its pid. */
int sh_start_child(shell *sh, child_plan plan);

/* The simple command that `n` ends with, if any. */
const node *sh_final_command(const node *n);
void sh_run_pipeline(shell *sh, const node *n);
void sh_run_coproc(shell *sh, const node *n);
const char *sh_substitute(shell *sh, const node *command, const char *code);
const char *sh_substitute_process(shell *sh, const node *command, bool writes);

/* redirect.c */

/* False after an error message. Either way, sh_restore_fds() undoes all since sh->saved had the length `mark`. */
bool sh_redirect(shell *sh, const redirection *first);
void sh_restore_fds(shell *sh, size_t mark);

/* Makes the redirections since `mark` last. */
void sh_keep_fds(shell *sh, size_t mark);
void sh_save_fd(shell *sh, int fd);

/* Closes, in the current task, the copies that `sh` holds for restoring. */
void sh_close_copies(const shell *sh);

/* jobs.c */

typedef struct {
    int pid, status;
    int number; /* 0 for a child that `jobs` does not list */
    bool ended, is_pipeline, is_disowned;
    char *text;
} job;

static inline job *sh_jobs(const shell *sh, size_t *count)
{
    *count = sh->jobs.len / sizeof(job);
    return (job *)(void *)sh->jobs.ptr;
}

/* `command` is NULL for a child that is not listed. Pointers to jobs last until the next is added or removed. */
void sh_add_job(shell *sh, int pid, const node *command);
job *sh_job_of(shell *sh, int pid);
void sh_remove_job(shell *sh, job *j);
void sh_run_background(shell *sh, const node *n);

/* Takes note of the children that have ended. With `block`, waits for one, and returns -EINTR or -ECHILD if none did.
 */
int sh_reap(shell *sh, bool block);

/* Waits for a child in the foreground, and returns its status. */
int sh_wait_child(shell *sh, int pid);

/* traps.c */

/* The name without SIG, or NULL. The number for a name or a number, or -1. */
const char *sh_condition_name(shell *sh, int condition);
int sh_condition_number(shell *sh, const char *text);

/* NULL code resets it, and empty code ignores it. */
void sh_set_trap(shell *sh, int condition, const char *code);
const char *sh_trap_code(shell *sh, int condition);

/* Returns the trap's status, and leaves the shell's as it was. */
int sh_run_trap(shell *sh, int condition);

/* Takes the signals that came, and returns one, or 0. One that is caught only for the EXIT trap ends the shell. */
int sh_take_signals(shell *sh);
void sh_run_signal_traps(shell *sh);
void sh_reset_traps(shell *sh);
_Noreturn void sh_exit(shell *sh, int status);

/* condition.c */

/* These return 0 for true, 1 for false and 2 for an error. */
int sh_test_condition(shell *sh, const node *n);
bool sh_test_unary(shell *sh, char op, const char *operand);
bool sh_test_files(const char *left, const char *op, const char *right);
bool sh_test_numbers(int64_t left, const char *op, int64_t right);

/* prompt.c */

void sh_trace(shell *sh, const char *format, ...) PRINTF_LIKE(2);
void sh_trace_assignment(shell *sh, const assignment *a, const char *value);
void sh_trace_elements(shell *sh, const struct element_list *list);

/* An operand that is one of `lists` shows only its name. */
void sh_trace_words(shell *sh, const strings *words, const struct element_list *lists);
