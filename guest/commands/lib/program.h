/* Starting programs, as execvp would: a command of ours, or a script by path or on $PATH. */
#pragma once

#include "kernel/sys.h"

/* Our commands seem to be in each of these folders. */
#define PROGRAM_DEFAULT_PATH "/usr/bin:/bin:/usr/local/bin"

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

/* As program_locate(), in the folders from *search on, which then moves past the one that had it, or becomes NULL. With
 * `any_mode`, a file that is not executable counts too. */
char *program_search(const char *name, const char **search, bool any_mode);

/* As program_spawn(), for the program at `path`. If that is NULL, argv[0] is looked for. */
task *program_spawn_at(const char *path, char *const *argv);

/* As program_spawn_at(), but the current task becomes the program. */
_Noreturn void program_exec(const char *path, char *const *argv);

/* As sys_stat(), but our commands count as files. */
int program_stat(const char *path, file_info *out);

/* Tells result.notes that there is no such command, and what to use in its place. */
void program_note_missing(const char *name);
