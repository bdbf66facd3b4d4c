/* Tool calls as promises. */
#pragma once

#include "js/engine/engine.h"

struct realm;

typedef struct {
    JSValue promise, name;
    engine_site site;
} call_origin;

typedef struct {
    call_origin origin;
    bool in_use;
    bool is_request;   /* its value is bytes, and not JSON */
    bool is_abandoned; /* the run need not wait for it */
    uint32_t next_free;
} pending_call;

enum { MOST_UNAWAITED = 8 };

/* Zero is no calls. */
typedef struct {
    pending_call *slots; /* by tag */
    uint32_t capacity, first_free, waiting;
    call_origin unawaited[MOST_UNAWAITED]; /* answered before anything asked for the answer */
    uint32_t unawaited_count;
} calls;

/* Returns the call's promise. */
JSValue calls_start(struct realm *r, JSValueConst name, int argc, JSValueConst *argv);

/* Lets the run end without the answer to the call that has this promise. */
void calls_abandon(struct realm *r, JSValueConst promise);

/* Settles the promise of the oldest answer. False if there is none. */
bool calls_settle_one(struct realm *r);

/* An array of [name, place] for the calls whose results nothing has asked for, or undefined if there are none. */
JSValue calls_unawaited(struct realm *r);

void calls_drop(struct realm *r);
