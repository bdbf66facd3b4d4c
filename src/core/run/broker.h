/* The life of a tool call or a request: asked for by the guest, decided, handed to the application, answered,
 * delivered. */
#pragma once

#include "core/abi.h"
#include "core/base/arena.h"
#include "core/base/buf.h"
#include "core/base/map.h"
#include "core/journal/journal.h"
#include "core/policy/authority.h"
#include "core/run/review.h"

typedef struct call {
    map_node node; /* keyed by `id`, while the application owes a reply */
    struct call *next, *previous;
    uint64_t id;       /* given when it is decided */
    uint64_t guest_id; /* means nothing to the core */
    const tool *tool;
    uint64_t fingerprint; /* of the request, as the guest made it */
    int64_t deadline_ms;
    bool awaited;         /* the guest still wants the answer */
    guest_message answer; /* once there is one */
    bool in_doubt;        /* it was in flight at a crash */
    bool is_reviewed;     /* the application changed it, and then it had to wait for a ruling */
    uint32_t http_status;
    size_t name_len, args_len;
    buf data; /* the name, the arguments and, while it is pending, its rule; later the answer */
} call;

static inline bytes call_name(const call *c)
{
    return (bytes){ buf_bytes(&c->data).ptr, c->name_len };
}

static inline bytes call_args(const call *c)
{
    return (bytes){ buf_bytes(&c->data).ptr + c->name_len, c->args_len };
}

static inline bytes call_rule(const call *c)
{
    return bytes_from(buf_bytes(&c->data), c->name_len + c->args_len);
}

/* No tool's name starts as a request's does. Not for a call whose data is already its answer. */
static inline bool call_is_request(const call *c)
{
    return c->name_len && c->data.len && c->data.ptr[0] == REQUEST_NAME[0];
}

static inline call_verdict call_verdict_of(verdict decided)
{
    return decided == VERDICT_ALLOW ? CALL_ALLOWED : decided == VERDICT_ASK ? CALL_WAITING : CALL_DENIED;
}

/* Replaces the arguments with those that were checked. False when memory runs out. */
bool call_keep_request(call *c, bytes args, bytes rule);

typedef struct {
    call *first, *last;
    size_t count, bytes;
} call_queue;

/* A call is in one queue at a time. call_dequeue() returns `c`, and accepts NULL. */
void call_enqueue(call_queue *queue, call *c);
call *call_dequeue(call_queue *queue, call *c);

/* Zero is an idle broker. */
typedef struct {
    call_queue asked, in_flight, answered;
    call_queue waiting, approved; /* for a ruling; for their turn after one */
    call_queue abandoned;         /* and not yet replied to. Only the latest are kept */
    map owed;                     /* in flight or abandoned */
    buf to_abandon;               /* ids that the application is yet to hear are abandoned */
    uint64_t last_id;
    uint64_t asked_this_run;
    buf args;       /* of the last event */
    buf label;      /* what the journal calls the last request */
    arena outgoing; /* holds the last event's request */
    review review;
    arena scratch;
    uint8_t nonce[12];
    bool has_nonce;
} broker;

/* Queues the guest's request, or stops the run at a limit. */
void broker_ask(hutch_sandbox *box, uint64_t guest_id, bytes name, bytes args);

/* Decides queued calls in order. Returns true, with box->event filled, at the first that is allowed. */
bool broker_hand_out(hutch_sandbox *box, int64_t now_ms);

/* Returns true, with box->event filled, if the application is yet to hear of an abandoned call. */
bool broker_report_abandoned(hutch_sandbox *box);

/* Takes `c`, which is in no queue and whose data is now the answer. */
void broker_answer_take(hutch_sandbox *box, call *c, guest_message kind, int64_t now_ms);

/* The same, with JSON that the application gives in place of making the call. */
void broker_settle_take(hutch_sandbox *box, call *c, bytes value, int64_t now_ms);

/* Queues the request that a redirect of `from` leads to. The guest gets its answer in place of that of `from`. */
void broker_redirect(hutch_sandbox *box, const call *from, bytes next);

/* The steps of a reply. Find the call and claim it. Then answer it and flush, or if that gave false, log it as late. */
hutch_status broker_find_owed(hutch_sandbox *box, uint64_t id, call **out, hutch_error *err);
bool broker_claim(hutch_sandbox *box, call *c);
void broker_flush_answer(hutch_sandbox *box);
hutch_status broker_log_late_take(hutch_sandbox *box, call *c, guest_message kind, bytes data, hutch_error *err);

/* Draws the nonce of idempotency keys, unless there is one. */
hutch_status broker_ensure_nonce(hutch_sandbox *box, hutch_error *err);

/* Journals it again, if there is one. */
bool broker_record_nonce(hutch_sandbox *box);

/* The oldest answer, or NULL. Release it with call_free(). */
call *broker_take_answer(broker *b);
void call_free(call *c);

/* Answers the calls that are overdue, and returns the earliest deadline of the rest, or INT64_MAX. */
int64_t broker_expire(hutch_sandbox *box, int64_t now_ms);

/* Drops what is queued, and abandons what is in flight. */
void broker_end_run(hutch_sandbox *box, int64_t now_ms);
void broker_free(broker *b);
