/* Tasks: the guest's processes. They share one address space and take turns, so code that they run keeps no mutable
 * globals. A function that "waits" lets other tasks run, and must not be called beneath libc (a qsort comparator) or
 * any other library (jq, Oniguruma, zlib). Failures are negative errno values. */
#pragma once

#include "kernel/heap.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct task task;

enum { TASK_STACK_DEFAULT = 128 << 10 };

/* Linux's numbers. A task that a signal ends has the status 128 + signal. */
enum { SIGNAL_HUP = 1, SIGNAL_INT = 2, SIGNAL_KILL = 9, SIGNAL_PIPE = 13, SIGNAL_TERM = 15, SIGNAL_CHLD = 17 };

/* Makes a child that will run `body` on a stack of its own (0 for the default size), with a copy of the current task's
 * descriptors, folder, umask, environment and ignored signals. It first runs once the current task waits, so set it
 * up before then. `body` returns its exit status. With too many tasks, the run ends at a limit.
 * A child may outlive its parent: give it its own copy of what it needs, through task_enter(). */
task *task_spawn(int (*body)(void *arg), void *arg, size_t stack_size);

/* Makes `t` the current task for allocations, descriptors, folder and environment, and returns the one before.
 * This is how a parent prepares a child. Enter the one before again, before anything that waits. */
task *task_enter(task *t);

/* Replaces the `arg` of a child that has not yet run. */
void task_set_arg(task *t, void *arg);

/* Makes the current task start again in `body`, on a new stack, as exec() does. It keeps the heap that it is using, so
 * call heap_use(heap_new()) first and put `arg` there. Its old heap is freed, and it catches no signals any more. */
_Noreturn void task_exec(int (*body)(void *arg), void *arg, size_t stack_size);

/* `hook` is called once, when the current task ends or starts again, while its memory is there. It must not wait. */
void task_on_end(void (*hook)(void *arg), void *arg);

/* How many tasks are alive. */
unsigned task_count(void);

task *task_self(void);
int task_pid(const task *t);

/* Of the current task. 1 if it has no parent. */
int task_parent_pid(void);

/* Waits for the child `pid`, or any child if it is -1, and forgets it. Returns its pid, or -ECHILD, or -EINTR if a
 * caught signal came. With `block` false, returns 0 if none has ended yet. */
int task_wait(int pid, int *status, bool block);

/* Ends the current task from any depth. Its memory and descriptors are released. */
_Noreturn void task_exit(int status);

/* Returns 0 or -ESRCH. Signal 0 only tests. With `family`, the task's descendants get the signal too. */
int task_kill(int pid, int signal, bool family);

typedef enum { SIGNAL_DEFAULT, SIGNAL_IGNORE, SIGNAL_CATCH } signal_action;
void task_on_signal(int signal, signal_action action);

/* Returns the lowest caught signal that has come, and forgets it. 0 if there is none. */
int task_take_signal(void);

/* Waits. Returns 0, or -EINTR if a caught signal came. */
int task_sleep(uint64_t ms);

/* Call this in every loop that a script can make endless. It is cheap. Now and then it waits, so that others get a
 * turn. If the run is stopped it never returns, so state that outlives a run must be whole at each call. */
void task_poll(void);

/* True when less than 32 KB of the stack is left. Stacks have no guard page, so every recursion on input must check
 * this or count its depth. */
bool task_stack_low(void);

/* Calls `body`, which must not wait, with megabytes of stack: `room` says how much. For a library that recurses deeply.
 * Going far past it traps, and harms no other memory. task_stack_low() means nothing meanwhile. */
void task_call_on_deep_stack(void (*body)(void *arg, size_t room), void *arg);

/* Ends the whole run with the status "limit". `message` names the bound and the way out. */
_Noreturn void task_fail_run(const char *message);

/* The environment: "NAME=value" strings, then NULL. A change invalidates what these returned before. */
char *const *env_all(void);
const char *env_get(const char *name);
void env_set(const char *name, const char *value);
void env_unset(const char *name);
void env_clear(void);

/* Tasks waiting for one thing. Zero is an empty queue. */
typedef struct {
    struct waiter *first;
} wait_queue;

/* Waits until the queue is woken, or sooner: check the condition again in a loop. Returns 0. JavaScript cannot yield to
 * the host in mid-call, so there it returns -EDEADLK if only a tool's answer could end the wait. */
int task_block(wait_queue *queue);

/* As task_block(), but no longer than until the time `ms` of host_now_ms(). */
int task_block_until(wait_queue *queue, int64_t ms);
void task_wake_all(wait_queue *queue);

/* Woken when a child of the current task ends. */
wait_queue *task_child_ends(void);
