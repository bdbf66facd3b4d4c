/* Who runs next. Every choice here depends only on what the journal holds, so a replay makes the same ones. */
#include "kernel/alloc.h"
#include "kernel/host.h"
#include "kernel/imports.h"
#include "kernel/process.h"

#include <errno.h>
#include <string.h>

enum {
    POLLS_PER_TURN = 2000,
    TURNS_PER_ROUND = 64, /* between looks at the clock, the stop flag and the calls */
    STEPPED_POLLS_PER_TURN = 64,
    NESTING_NEEDS_STACK = 256 << 10,
};

/* Joins one task to one queue. */
typedef struct waiter {
    task *task;
    struct waiter *next_of_task, *next, **link;
} waiter;

static unsigned polls, turns;

void task_watch(wait_queue *queue)
{
    task *t = kernel.running;
    waiter *w = must_resize(NULL, sizeof *w);
    *w = (waiter){ t, t->waiters, queue->first, &queue->first };
    if (w->next)
        w->next->link = &w->next;
    t->waiters = queue->first = w;
}

static void stop_waiting(task *t)
{
    for (waiter *w = t->waiters, *next; w; w = next) {
        next = w->next_of_task;
        *w->link = w->next;
        if (w->next)
            w->next->link = w->link;
        free(w);
    }
    t->waiters = NULL;
    t->wake_ms = 0;
}

void scheduler_wake(task *t)
{
    stop_waiting(t);
    t->woken = true;
    if (t->state != TASK_WAITING)
        return;
    t->state = TASK_READY;
    t->next_ready = NULL;
    *(kernel.first_ready ? &kernel.last_ready->next_ready : &kernel.first_ready) = t;
    kernel.last_ready = t;
}

void scheduler_forget(task *t)
{
    stop_waiting(t);
    if (t->state != TASK_READY)
        return;
    task **link = &kernel.first_ready, *before = NULL;
    for (; *link != t; link = &before->next_ready)
        before = *link;
    *link = t->next_ready;
    if (kernel.last_ready == t)
        kernel.last_ready = before;
}

void task_wake_all(wait_queue *queue)
{
    while (queue->first) {
        const waiter *oldest = queue->first;
        while (oldest->next)
            oldest = oldest->next;
        scheduler_wake(oldest->task);
    }
}

void task_wake_at(int64_t ms)
{
    task *t = kernel.running;
    if (!t->wake_ms || ms < t->wake_ms)
        t->wake_ms = ms > 0 ? ms : 1;
}

void task_step_again(void)
{
    kernel.running->woken = true;
}

static task *earliest_sleeper(void)
{
    task *earliest = NULL;
    for (task *t = kernel.tasks; t; t = t->next)
        if (t->wake_ms && (!earliest || t->wake_ms < earliest->wake_ms))
            earliest = t;
    return earliest;
}

/* Wakes the task that has been due longest: one at a time, so that what it starts comes before the next. Returns the
 * time of the earliest if that is still to come, and otherwise 0. */
static int64_t wake_a_sleeper(void)
{
    task *t = earliest_sleeper();
    if (t && t->wake_ms > host_steady_ms())
        return t->wake_ms;
    if (t)
        scheduler_wake(t);
    return 0;
}

static bool calls_are_out(void)
{
    for (const task *t = kernel.tasks; t; t = t->next)
        if (t->calls_out && t->state != TASK_ENDED)
            return true;
    return false;
}

static void run_next_task(void)
{
    task *t = kernel.first_ready, *outer = kernel.running, *outer_current = kernel.current;
    kernel.first_ready = t->next_ready;
    kernel.running = kernel.current = t;
    t->state = TASK_RUNNING;
    t->woken = false;
    if (t->fiber && !t->doomed)
        fiber_resume(t->fiber);
    else if (!t->doomed)
        t->stepper->step(t->arg);
    while (t->next_stack_size) {
        task_restart(t);
        fiber_resume(t->fiber);
    }
    if (t->fiber && t->stepper) {
        fiber_free(t->fiber);
        t->fiber = NULL;
    }
    if (t->doomed) {
        task_destroy(t);
    } else {
        t->state = TASK_WAITING;
        if (t->woken)
            scheduler_wake(t);
    }
    kernel.running = outer;
    kernel.current = outer_current;
}

/* Runs one ready task. Returns true at the end of a round. */
static bool take_turn(void)
{
    run_next_task();
    if (++turns < TURNS_PER_ROUND)
        return false;
    turns = 0;
    kernel.ending |= host_poll() != 0;
    wake_a_sleeper();
    return true;
}

static guest_state end_run(void)
{
    while (kernel.tasks) {
        task *oldest = kernel.tasks; /* never an ended one: those go with their parent, which is older */
        kernel.running = oldest;
        task_destroy(oldest);
    }
    kernel.running = NULL;
    kernel.ending = false;
    polls = turns = 0;
    return GUEST_DONE;
}

guest_state scheduler_run(void)
{
    while (!kernel.ending && kernel.living) {
        if (kernel.first_ready) {
            if (take_turn() && kernel.first_ready && !kernel.ending && calls_are_out())
                return GUEST_BUSY;
            continue;
        }
        int64_t wake_ms = wake_a_sleeper();
        if (wake_ms)
            host_wake_at((uint64_t)wake_ms);
        if (kernel.first_ready)
            continue;
        if (wake_ms || calls_are_out())
            return GUEST_WAITING;
        const char *stuck = "The script can never finish: each of its processes is waiting for another.";
        host_emit(CHANNEL_ERROR, (uintptr_t)stuck, strlen(stuck));
        break;
    }
    return end_run();
}

bool task_is_ending(void)
{
    return kernel.ending || !kernel.running || kernel.running->doomed;
}

/* A stepped task cannot go back to the scheduler, so it becomes one until it is woken. */
static int wait_nested(task *t)
{
    int error = 0;
    while (!t->woken && !error) {
        int64_t wake_ms = kernel.first_ready ? 0 : wake_a_sleeper();
        if (task_is_ending())
            error = -EINTR;
        else if (kernel.first_ready && main_stack_left() > NESTING_NEEDS_STACK)
            take_turn();
        else if (wake_ms)
            kernel.ending |=
                host_nap((uint32_t)(wake_ms - host_steady_ms() > 1000 ? 1000 : wake_ms - host_steady_ms())) != 0;
        else if (!t->woken)
            error = -EDEADLK;
    }
    stop_waiting(t);
    t->woken = true; /* what woke it may have been meant for its own next step */
    return task_is_ending() ? -EINTR : error;
}

int scheduler_wait(void)
{
    task *t = kernel.running;
    t->woken = false;
    if (!t->fiber)
        return wait_nested(t);
    fiber_suspend(t->fiber);
    return 0;
}

void scheduler_leave(void)
{
    if (kernel.running->fiber)
        fiber_suspend(kernel.running->fiber);
}

int task_block(wait_queue *queue)
{
    task_watch(queue);
    return scheduler_wait();
}

int task_block_until(wait_queue *queue, int64_t ms)
{
    task_wake_at(ms);
    return task_block(queue);
}

void task_poll(void)
{
    if (++polls < POLLS_PER_TURN)
        return;
    polls = 0;
    task *t = kernel.running;
    kernel.ending |= host_poll() != 0;
    if (t->fiber && t == kernel.current && (kernel.ending || kernel.living > 1)) {
        turns = TURNS_PER_ROUND;
        t->woken = true;
        fiber_suspend(t->fiber);
    }
}

bool task_poll_stepped(void)
{
    kernel.ending |= host_poll() != 0;
    /* Without this, `timeout` could never end a busy script. */
    if (kernel.living > 1 && !task_is_ending() && ++polls % STEPPED_POLLS_PER_TURN == 0 &&
        main_stack_left() > NESTING_NEEDS_STACK) {
        wake_a_sleeper();
        for (unsigned n = kernel.living; n && kernel.first_ready && !task_is_ending(); n--)
            take_turn();
    }
    return task_is_ending();
}
