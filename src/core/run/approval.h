/* Calls that wait for the application to rule on them, and the pause that they cause. */
#pragma once

#include "core/run/sandbox.h"

/* What a paused run has said so far. NULL when memory runs out. */
hutch_result *approval_paused_result(hutch_sandbox *box);

/* After a crash: nobody knows whether they were made. False when memory runs out. */
bool approval_doubt_calls_in_flight(hutch_sandbox *box);

/* For a message: "pending: " and the first few ids. */
void approval_list_ids(const hutch_sandbox *box, buf *out);
