/* Interception: the application's say on a call or request that the policy allows, before it is charged or made.
 * One is under review at a time, and it stays at the front of its queue, so that calls are still decided in order. */
#pragma once

#include "core/base/buf.h"
#include "hutch.h"

/* Reviews have ids above this, apart from those of calls. */
#define REVIEW_IDS ((uint64_t)1 << 52)

/* Journals hold these numbers. */
typedef enum { REVIEW_PASSED, REVIEW_DENIED, REVIEW_CHANGED, REVIEW_ANSWERED } review_ruling;

typedef struct {
    bool is_on;
    enum { REVIEW_NONE, REVIEW_OPEN, REVIEW_RULED } state;
    review_ruling ruling;
    buf data; /* the reason, the new arguments or the answer */
    uint64_t count;
    int64_t deadline_ms;
} review;

/* Fills box->event for the call whose checked arguments are in broker.args. */
void review_open(hutch_sandbox *box, const char *name, uint32_t tool_index, int64_t now_ms);

/* Whether the application is still to rule. Past the deadline, the effect is denied. */
bool review_is_awaited(hutch_sandbox *box, int64_t now_ms);

/* Ends the review, ruled on or not. */
void review_close(hutch_sandbox *box);

/* For hutch_reply() and, with `failed`, hutch_reply_error(). */
hutch_status review_reply(hutch_sandbox *box, uint64_t id, bool failed, bytes data, hutch_error *err);
