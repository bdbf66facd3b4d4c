/* How the kernel starts a run in each language. */
#pragma once

#include "kernel/stepped.h"

#include <stdbool.h>
#include <stddef.h>

/* Lasts until the run ends. */
typedef struct {
    const char *code; /* a NUL follows */
    size_t code_len;
    const char *name; /* empty if the application gave none */
    char **args;
    size_t arg_count;
    bool is_program; /* HUTCH_RUN_PROGRAM */
    unsigned value_depth;
    bool is_command; /* one `node` command within a run; `args` are its words */
} script;

/* The script that the run started with. */
const script *run_script(void);

enum { SHELL_STACK_SIZE = 1 << 20 };

/* The body of a shell run's first task, which starts in /workspace with the application's variables as its environment.
 * Returns the exit status. The run lasts until every task has ended. A stop ends the task inside any call that waits;
 * the shell's variables, functions and folder must still be there for the next run. */
int shell_run(const script *s);

/* At build time, from a task: makes the realm that JavaScript runs share. */
void javascript_boot(void);

/* Makes a JavaScript run's first task. */
struct task *javascript_start(const script *s);

/* For task_continue_stepped(): runs `s` in a new realm. The second makes its argument, in the current task's heap. */
extern const stepper javascript_command;
void *javascript_command_new(const script *s);

/* After a run that filled memory: collects garbage. */
void javascript_collect(void);
