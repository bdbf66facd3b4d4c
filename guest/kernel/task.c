/* The birth and death of tasks, and signals. */
#include "kernel/alloc.h"
#include "kernel/host.h"
#include "kernel/imports.h"
#include "kernel/process.h"

#include <errno.h>
#include <string.h>

enum { MOST_TASKS = 256, MOST_UNCLAIMED = 1024, LAST_SIGNAL = 64, FIRST_PID = 100, STACK_RESERVE = 32 << 10 };
enum { SIGNAL_CONT = 18, SIGNAL_URG = 23, SIGNAL_WINCH = 28 };

kernel_state kernel = { .last_pid = FIRST_PID };

static uint64_t signal_bit(int signal)
{
    return signal >= 1 && signal <= LAST_SIGNAL ? (uint64_t)1 << (signal - 1) : 0;
}

static void forget(task *t)
{
    task **link = &kernel.tasks;
    while (*link != t)
        link = &(*link)->next;
    *link = t->next;
    free(t);
}

/* Children that nobody waits for would pile up, so the oldest statuses are dropped. */
static void enlist(task *t)
{
    unsigned ended = 0;
    task **link = &kernel.tasks, *oldest_ended = NULL;
    for (; *link; link = &(*link)->next)
        if ((*link)->state == TASK_ENDED && ended++ == 0)
            oldest_ended = *link;
    *link = t;
    if (ended > MOST_UNCLAIMED)
        forget(oldest_ended);
}

static task *task_new(void *arg)
{
    if (kernel.living >= MOST_TASKS) {
        task_end_run("The script was stopped at the limit of 256 processes at once. Look for a function or script that "
                     "starts itself, or wait for background jobs before starting more.");
        scheduler_leave();
    }
    task *t = must_zalloc(sizeof *t), *parent = kernel.current;
    kernel.last_pid = kernel.last_pid == INT32_MAX ? FIRST_PID : kernel.last_pid + 1;
    *t = (task){ kernel.last_pid, TASK_WAITING, .parent = parent, .arg = arg };
    t->heap = t->own_heap = heap_new();
    if (parent) {
        t->descriptors = must_have(descriptors_copy(task_descriptors()));
        t->environment = environment_share(parent->environment);
        t->ignored_signals = parent->ignored_signals;
        t->calls_refused = parent->calls_refused;
    }
    enlist(t);
    kernel.living++;
    scheduler_wake(t);
    return t;
}

static void run_body(void)
{
    task *t = kernel.running;
    task_exit(t->body(t->arg));
}

task *task_spawn(int (*body)(void *arg), void *arg, size_t stack_size)
{
    task *t = task_new(arg);
    t->body = body;
    t->fiber = fiber_new(run_body, stack_size ? stack_size : TASK_STACK_DEFAULT);
    return t;
}

task *task_spawn_stepped(const stepper *how, void *arg)
{
    task *t = task_new(arg);
    t->stepper = how;
    return t;
}

_Noreturn void task_continue_stepped(const stepper *how, void *arg)
{
    task *t = kernel.running;
    t->stepper = how;
    t->arg = arg;
    t->woken = true;
    scheduler_leave();
    __builtin_trap();
}

void task_on_end(void (*hook)(void *arg), void *arg)
{
    kernel.current->end_hook = hook;
    kernel.current->end_arg = arg;
}

static void call_end_hook(task *t)
{
    void (*hook)(void *arg) = t->end_hook;
    t->end_hook = NULL;
    if (hook)
        hook(t->end_arg);
}

_Noreturn void task_exec(int (*body)(void *arg), void *arg, size_t stack_size)
{
    task *t = kernel.running;
    t->body = body;
    t->arg = arg;
    t->next_stack_size = stack_size ? stack_size : TASK_STACK_DEFAULT;
    scheduler_leave();
    __builtin_trap();
}

void task_restart(task *t)
{
    call_end_hook(t);
    if (t->heap != t->own_heap)
        heap_free(t->own_heap);
    t->own_heap = t->heap;
    fiber_free(t->fiber);
    t->fiber = fiber_new(run_body, t->next_stack_size);
    t->next_stack_size = 0;
    t->caught_signals = t->pending_signals = 0;
}

unsigned task_count(void)
{
    return kernel.living;
}

static void release_children(const task *t)
{
    for (task *child = kernel.tasks, *next; child; child = next) {
        next = child->next;
        if (child->parent == t && child->state == TASK_ENDED)
            forget(child);
        else if (child->parent == t)
            child->parent = NULL;
    }
}

void task_destroy(task *t)
{
    task *before = task_enter(t);
    t->doomed = true;
    if (t->stepper)
        t->stepper->drop(t->arg);
    call_end_hook(t);
    for (task_answer *answer; (answer = task_take_answer());)
        task_answer_free(answer);
    task_enter(before);
    scheduler_forget(t);
    t->state = TASK_ENDED;
    kernel.living--;
    descriptors_free(t->descriptors);
    environment_release(t->environment);
    fiber_free(t->fiber);
    heap_free(t->own_heap);
    release_children(t);
    if (t == kernel.leader) {
        kernel.leader = NULL;
        host_set_exit_code((uint32_t)t->status);
    }
    if (!t->parent)
        forget(t);
    else if (t->parent->stepper)
        scheduler_wake(t->parent);
    else
        task_wake_all(&t->parent->family_news);
}

task *task_enter(task *t)
{
    task *before = kernel.current;
    kernel.current = t;
    return before;
}

void task_set_arg(task *t, void *arg)
{
    t->arg = arg;
}

task *task_self(void)
{
    return kernel.current;
}

int task_pid(const task *t)
{
    return t->pid;
}

int task_parent_pid(void)
{
    return kernel.current->parent ? kernel.current->parent->pid : 1;
}

task *task_by_pid(int pid)
{
    task *t = kernel.tasks;
    while (t && t->pid != pid)
        t = t->next;
    return t;
}

descriptors *task_descriptors(void)
{
    task *t = kernel.current;
    return t->descriptors ? t->descriptors : (t->descriptors = must_have(descriptors_new()));
}

int task_wait(int pid, int *status, bool block)
{
    for (task *self = kernel.running;;) {
        bool has_child = false;
        for (task *t = kernel.tasks; t; t = t->next) {
            if (t->parent != self || (pid != -1 && t->pid != pid))
                continue;
            has_child = true;
            if (t->state == TASK_ENDED) {
                pid = t->pid;
                if (status)
                    *status = t->status;
                forget(t);
                return pid;
            }
        }
        if (!has_child || !block)
            return has_child ? 0 : -ECHILD;
        int error = self->pending_signals ? -EINTR : task_block(&self->family_news);
        if (error)
            return error;
    }
}

wait_queue *task_child_ends(void)
{
    return &kernel.current->family_news;
}

int task_sleep(uint64_t ms)
{
    const uint64_t forever = (uint64_t)1 << 50;
    int64_t until = host_steady_ms() + (int64_t)(ms < forever ? ms : forever);
    do {
        task_wake_at(until);
        int error = kernel.running->pending_signals ? -EINTR : scheduler_wait();
        if (error) {
            kernel.running->wake_ms = 0;
            return error;
        }
    } while (host_steady_ms() < until);
    return 0;
}

void task_finish(int status)
{
    task *t = kernel.running;
    if (!t->doomed)
        t->status = status & 0xFF;
    t->doomed = true;
}

_Noreturn void task_exit(int status)
{
    task_finish(status);
    scheduler_leave();
    __builtin_trap();
}

void task_end_run(const char *message)
{
    host_emit(CHANNEL_LIMIT, (uintptr_t)message, strlen(message));
    kernel.ending = true;
}

_Noreturn void task_fail_run(const char *message)
{
    task_end_run(message);
    scheduler_leave();
    __builtin_trap();
}

/* A doomed task is destroyed by the scheduler, so the list of tasks holds still meanwhile. */
static void deliver_signal(task *t, int signal)
{
    uint64_t bit = signal == SIGNAL_KILL ? 0 : signal_bit(signal);
    uint64_t harmless =
        signal_bit(SIGNAL_CHLD) | signal_bit(SIGNAL_CONT) | signal_bit(SIGNAL_URG) | signal_bit(SIGNAL_WINCH);
    if (t->state == TASK_ENDED || t->doomed || signal == 0)
        return;
    if (t->caught_signals & bit) {
        t->pending_signals |= bit;
    } else if ((t->ignored_signals | harmless) & bit) {
        return;
    } else {
        t->doomed = true;
        t->status = 128 + signal;
    }
    scheduler_wake(t);
}

static bool descends_from(const task *t, const task *ancestor)
{
    while (t && t != ancestor)
        t = t->parent;
    return t != NULL;
}

int task_kill(int pid, int signal, bool family)
{
    const task *target = task_by_pid(pid);
    if (!target || target->state == TASK_ENDED || (target->doomed && target != kernel.running && !family))
        return -ESRCH;
    for (task *t = kernel.tasks; t; t = t->next)
        if (family ? descends_from(t, target) : t == target)
            deliver_signal(t, signal);
    if (kernel.running->doomed)
        scheduler_leave();
    return 0;
}

void task_on_signal(int signal, signal_action action)
{
    task *t = kernel.current;
    uint64_t bit = signal_bit(signal);
    t->ignored_signals = (t->ignored_signals & ~bit) | (action == SIGNAL_IGNORE ? bit : 0);
    t->caught_signals = (t->caught_signals & ~bit) | (action == SIGNAL_CATCH ? bit : 0);
}

int task_take_signal(void)
{
    task *t = kernel.running;
    if (!t->pending_signals)
        return 0;
    int signal = __builtin_ctzll(t->pending_signals) + 1;
    t->pending_signals &= t->pending_signals - 1;
    return signal;
}

void task_call_on_deep_stack(void (*body)(void *arg, size_t room), void *arg)
{
    const fiber *f = kernel.running->fiber;
    if (f)
        fiber_call_on_main_stack(f, body, arg);
    else
        body(arg, main_stack_left());
}

bool task_stack_low(void)
{
    const fiber *f = kernel.running->fiber;
    return (f ? fiber_stack_left(f) : main_stack_left()) < STACK_RESERVE;
}
