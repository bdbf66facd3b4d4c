/* A run's clocks, and stopping it. */
#pragma once

#include "core/run/sandbox.h"

enum { NS_PER_MS = 1000000 };

void clock_start(run_clock *clock, int64_t wall_ms);
void clock_pause(run_clock *clock);
void clock_go_on(run_clock *clock);

/* Milliseconds since 1970, which never go back during a run. */
int64_t clock_now_ms(const run_clock *clock);

/* The CPU clock runs between these two: while the guest computes, and while the core checks its calls. */
void clock_enter_guest(run_clock *clock);
void clock_leave_guest(run_clock *clock);

/* The time as the guest sees it. Each change goes into the journal. */
int64_t sandbox_read_clock(hutch_sandbox *box);

/* Runs the application's code from inside an import, with the CPU clock stopped. */
void sandbox_call_out(hutch_sandbox *box, void (*function)(void *), void *arg);

/* The first reason stands. */
void stop_run(hutch_sandbox *box, stop_reason reason);

/* While the CPU clock runs: the platform_cpu_ns() at which the run's time is up. */
uint64_t stop_cpu_deadline(const hutch_sandbox *box);

/* Whether its cause is something other than what the guest did. */
bool stop_is_from_outside(stop_reason reason);

/* Between two slices of the guest: stops the run if it is interrupted or out of time. */
void stop_if_due(hutch_sandbox *box, int64_t now_ms);

/* The same from inside an import. Cheap enough to call at each poll. */
void stop_poll(hutch_sandbox *box);

/* Lets a stopped guest use some more CPU time to tidy up. */
void stop_allow_tidying(hutch_sandbox *box);

/* Puts the status, exit code and error of a stopped run in its result. */
void stop_explain(hutch_sandbox *box);
