/* The life of a tool call: asked for by the guest, decided, handed to the application, answered, delivered. */
#pragma once

#include "core/abi.h"
#include "core/base/arena.h"
#include "core/base/buf.h"
#include "core/base/map.h"
#include "core/tools/tools.h"

typedef struct call {
    map_node node; /* keyed by `id`, while the application owes a reply */
    struct call *next, *previous;
    uint64_t id;       /* given when it is decided */
    uint64_t guest_id; /* means nothing to the core */
    const tool *tool;
    uint64_t fingerprint; /* of the tool and arguments */
    int64_t deadline_ms;
    bool awaited;         /* the guest still wants the answer */
    guest_message answer; /* once there is one */
    size_t name_len;
    buf data; /* the name and arguments as asked for; later the answer */
} call;

typedef struct {
    call *first, *last;
    size_t count, bytes;
} call_queue;

/* Zero is an idle broker. */
typedef struct {
    call_queue asked, in_flight, answered;
    map owed;       /* in flight, or abandoned and not yet replied to */
    buf to_abandon; /* ids that the application is yet to hear are abandoned */
    uint64_t last_id;
    uint64_t asked_this_run;
    buf args; /* of the last event */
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

/* The oldest answer, or NULL. Release it with call_free(). */
call *broker_take_answer(broker *b);
void call_free(call *c);

/* Answers the calls that are overdue, and returns the earliest deadline of the rest, or INT64_MAX. */
int64_t broker_expire(hutch_sandbox *box, int64_t now_ms);

/* Drops what is queued, and abandons what is in flight. */
void broker_end_run(hutch_sandbox *box, int64_t now_ms);
void broker_free(broker *b);
