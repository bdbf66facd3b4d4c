/* The parts of a run that replay and loading drive too. */
#pragma once

#include "core/run/sandbox.h"

/* Makes an empty run. These two return false when memory runs out; then call run_discard(). */
bool run_open(hutch_sandbox *box, const hutch_run *request);

/* Opens a run of the script in an ENTRY_START. */
bool run_begin(hutch_sandbox *box, const hutch_run *request, const journal_entry *start);

/* Gives the guest one message. `answer` is NULL for MESSAGE_START and MESSAGE_CONTINUE. */
void run_deliver(hutch_sandbox *box, guest_message message, const call *answer);

/* Has the guest drop a stopped run. */
void run_tell_of_stop(hutch_sandbox *box);

/* Completes the result. */
void run_conclude(hutch_sandbox *box, int64_t now_ms);
