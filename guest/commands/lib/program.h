/* Starting programs, as execvp would: a command of ours, or a script by path or on $PATH. */
#pragma once

#include "kernel/task.h"

/* Makes a child that runs argv, which ends in NULL and is copied. As with task_spawn(), the caller may still prepare
 * the child through task_enter(). A program that cannot start says why on its standard error, and ends with 126 or 127.
 */
task *program_spawn(char *const *argv);

/* program_spawn() for `sh -c line`. */
task *program_spawn_shell(const char *line);

/* Waits for the child and returns its status. */
int program_wait(task *child);

/* The path that `which` would print, in the current task's heap, or NULL. */
char *program_locate(const char *name);
