/* A task, as the files of the kernel share it. */
#pragma once

#include "core/abi.h"
#include "kernel/descriptors.h"
#include "kernel/fiber.h"
#include "kernel/stepped.h"

typedef enum { TASK_READY, TASK_RUNNING, TASK_WAITING, TASK_ENDED } task_state;

typedef struct environment environment;

struct task {
    int pid;
    task_state state;
    int status;
    bool doomed; /* it is to end as soon as it is off the stack */
    task *parent;
    task *next;       /* of all tasks, oldest first */
    task *next_ready; /* of the queue that it is in */

    fiber *fiber; /* with `body`; otherwise the task is stepped */
    int (*body)(void *arg);
    const stepper *stepper;
    void *arg;
    size_t next_stack_size; /* after task_exec() */
    void (*end_hook)(void *arg);
    void *end_arg;

    heap *own_heap, *heap;
    descriptors *descriptors; /* made on first use */
    environment *environment; /* the same */

    struct waiter *waiters;
    int64_t wake_ms; /* 0 for never */
    bool woken;      /* while running, so its next wait must not happen */
    wait_queue family_news;
    task_answer *first_answer, *last_answer;
    unsigned calls_out;
    bool calls_refused;

    uint64_t ignored_signals, caught_signals, pending_signals;
};

typedef struct {
    task *tasks;
    task *running; /* the innermost one on the stack */
    task *current; /* whose resources are in use: `running`, but for task_enter() */
    task *first_ready, *last_ready;
    task *leader; /* the run's first task, until it ends */
    int last_pid;
    unsigned living;
    bool ending; /* the run is over, and no task goes on */
} kernel_state;

extern kernel_state kernel;

/* task.c */
void task_destroy(task *t);
void task_restart(task *t);
task *task_by_pid(int pid);

/* scheduler.c */
void scheduler_wake(task *t);
void scheduler_forget(task *t);

/* Waits until the running task is woken. Returns 0, or for a stepped task -EDEADLK or -EINTR. */
int scheduler_wait(void);

/* Leaves the running task for good if it is a fiber. A stepped task comes back, and must unwind by itself. */
void scheduler_leave(void);

/* Runs tasks until the host is needed. */
guest_state scheduler_run(void);

/* environment.c */
environment *environment_share(environment *e);
void environment_release(environment *e);

/* host.c. Each run draws its own seed, so copies of a sandbox share no random stream. */
void host_forget_seed(void);

/* Takes `data`, which came from malloc(). */
void host_deliver(uint64_t id, guest_message kind, char *data, size_t len);
