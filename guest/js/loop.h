/* The event loop of a realm, in Node's order. lib/timers.js keeps the queues, and says when it wants a turn. */
#pragma once

#include "js/engine/engine.h"

struct realm;

typedef struct {
    JSValue *items;
    uint32_t count, capacity;
} value_list;

typedef struct {
    /* The script's own promise, whose rejection ends the run at once. While `main_is_wrapped`, it is of { value }. */
    JSValue main;
    bool main_is_wrapped;
    JSValue ticks; /* to call before the next microtasks, or undefined */
    JSValue turn;  /* to call at `turn_ms`, or undefined */
    int64_t turn_ms;
    bool turn_is_weak; /* it comes only while a call keeps the run alive, as for unreferenced timers */
    JSValue poll;      /* to call after each step, or undefined. It watches descriptors; true keeps the run alive */
    JSValue at_end;    /* to call when nothing is left, or undefined. It is told `was_busy`; true lets the run end */
    bool was_busy;     /* a timer or an answer has come since `at_end` was last called */
    JSValue async_context;
    JSValue exported;     /* the script's module.exports, if it set that */
    value_list rejected;  /* with no handler at the time */
    value_list kept;      /* the targets of this run's WeakRefs */
    value_list after_run; /* functions that clear what the library kept for a run */
    int exit_code;
} loop;

void loop_init(struct realm *r);

/* Before a run's first code. */
void loop_start(struct realm *r);

/* Drops all that is queued. Runs no JavaScript. */
void loop_drop(struct realm *r);

/* Takes `promise`, or an exception, as the script's outcome. */
void loop_set_main_take(struct realm *r, JSValue promise, bool is_wrapped);

/* Runs what is queued, then one answer or timer. Returns true if nothing is left to wait for. Otherwise it has said
 * what should wake the task, or the task is ending. */
bool loop_step(struct realm *r);

/* Frees `result`. If it is an exception, that is uncaught: it is reported, and the task ends. */
void loop_check_take(struct realm *r, JSValue result);

/* False, with an exception, when memory runs out. */
bool value_list_add(JSContext *ctx, value_list *list, JSValueConst value);
