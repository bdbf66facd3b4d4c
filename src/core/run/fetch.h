/* What the broker does differently for a call that is an HTTP request. */
#pragma once

#include "core/run/sandbox.h"

/* Stands where a call has its tool. */
extern const tool fetch_tool;

/* Checks and decides the request in `text`. Leaves it in broker.args, and its name for the journal in broker.label. */
call_verdict fetch_weigh(hutch_sandbox *box, call *c, bytes text, admission how, bytes *rule, buf *why);

/* Fills box->event for a request that has been allowed. False when memory runs out. */
bool fetch_make_event(hutch_sandbox *box, const call *c);

/* Each takes `c`, which is in no queue. The second is for a response given as JSON. */
void fetch_answer_take(hutch_sandbox *box, call *c, const hutch_response *response, int64_t now_ms);
void fetch_settle_take(hutch_sandbox *box, call *c, bytes value, int64_t now_ms);

/* Whether fetch_settle_take() would accept `value`. */
hutch_status fetch_check_settlement(bytes value, hutch_error *err);

/* Tells the model of the network, if a rule allows any of it. */
void fetch_describe(const hutch_sandbox *box, buf *out);
