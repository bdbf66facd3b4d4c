/* Stepped tasks have no stack of their own: the scheduler calls a function of theirs, on the main stack, each time they
 * are woken. JavaScript runs this way, since QuickJS cannot be suspended in mid-call.
 * They may still use calls that wait. Those run the other tasks, nested, until they can go on. */
#pragma once

#include "core/abi.h"
#include "kernel/task.h"

typedef struct {
    /* Before it returns, it says what should wake it, or calls task_finish(). An answer or a child's end always does.
     */
    void (*step)(void *arg);
    /* Called once when the task ends, however it does. It must not wait. */
    void (*drop)(void *arg);
} stepper;

/* As task_spawn(). */
task *task_spawn_stepped(const stepper *how, void *arg);

/* The current task gives up its stack, and goes on as a stepped one. It keeps its pid, heap and descriptors. */
_Noreturn void task_continue_stepped(const stepper *how, void *arg);

/* For a child that JavaScript waits for in mid-call. No answer could reach it or its descendants, so their calls fail
 * without being made. It applies to the current task. */
void task_refuse_calls(void);

/* Each holds until the task is next woken. */
void task_watch(wait_queue *queue);
void task_wake_at(int64_t ms);
void task_step_again(void);

/* The task ends when the present step returns. */
void task_finish(int status);

/* True once the task must unwind: it was finished or killed, or the run is over. */
bool task_is_ending(void);

/* The same, having asked the core whether the run is stopped. Now and then this lets other tasks have a turn. */
bool task_poll_stepped(void);

/* task_fail_run() for a stepped task, to which it returns. */
void task_end_run(const char *message);

typedef struct task_answer {
    struct task_answer *next;
    uint32_t tag;
    guest_message kind;
    char *data; /* four NULs follow it */
    size_t len;
} task_answer;

/* Calls a tool without waiting. Its answer will carry `tag`. */
void task_start_call(uint32_t tag, const char *name, size_t name_len, const char *json, size_t json_len);

bool task_has_answer(void);

/* The oldest answer, or NULL. Release it with task_answer_free(). */
task_answer *task_take_answer(void);
void task_answer_free(task_answer *answer);
