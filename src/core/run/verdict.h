/* How the broker comes to a verdict on a call: the schema, the policy, and the application's review. */
#pragma once

#include "core/run/sandbox.h"

typedef struct {
    call_verdict verdict;
    bytes rule;
} weighing;

/* Weighs a new or an approved call, and charges it if it is allowed. `why` is for one that is invalid or denied.
 * Returns false, with nothing charged, if the application must review it first. Leaves its arguments in broker.args. */
bool verdict_find(hutch_sandbox *box, call *c, weighing *out, buf *why);

/* Journals that, for a call that is in no queue. A new one gets its id. The run may be stopped afterwards. */
void verdict_record(hutch_sandbox *box, call *c, const weighing *found, int64_t now_ms);

void explain_too_big(buf *why, const char *what, bytes name, size_t len, const hutch_limits *limits);
