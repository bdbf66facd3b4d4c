#include "core/base/mem.h"
#include "core/base/utf8.h"
#include "core/base/wire.h"
#include "core/run/fetch.h"
#include "core/run/stop.h"
#include "core/run/verdict.h"

enum {
    LONGEST_NAME = 512,
    MOST_ABANDONED = 10000,
    ANSWERS_WORTH_DELIVERING = 8 << 20, /* past this many bytes of answers, no more calls go out first */
};

void call_enqueue(call_queue *queue, call *c)
{
    c->next = NULL;
    c->previous = queue->last;
    *(queue->last ? &queue->last->next : &queue->first) = c;
    queue->last = c;
    queue->count++;
    queue->bytes += c->data.len;
}

call *call_dequeue(call_queue *queue, call *c)
{
    if (!c)
        return NULL;
    *(c == queue->first ? &queue->first : &c->previous->next) = c->next;
    *(c->next ? &c->next->previous : &queue->last) = c->previous;
    queue->count--;
    queue->bytes -= c->data.len;
    return c;
}

void call_free(call *c)
{
    if (c)
        buf_free(&c->data);
    mem_free(c);
}

bool call_keep_request(call *c, bytes args, bytes rule)
{
    buf_truncate(&c->data, c->name_len);
    buf_add(&c->data, args);
    buf_add(&c->data, rule);
    c->args_len = c->data.failed ? 0 : args.len;
    return !c->data.failed;
}

static void drop_all(call_queue *queue)
{
    for (call *c = queue->first, *next; c; c = next) {
        next = c->next;
        call_free(c);
    }
    *queue = (call_queue){ 0 };
}

static bytes key_of(const uint64_t *id)
{
    return (bytes){ (const char *)id, sizeof *id };
}

void broker_ask(hutch_sandbox *box, uint64_t guest_id, bytes name, bytes args)
{
    broker *b = &box->broker;
    if (++b->asked_this_run > box->limits.calls) {
        stop_run(box, STOP_CALLS);
        return;
    }
    if (b->asked.bytes + b->waiting.bytes + args.len > box->limits.memory_bytes) {
        stop_run(box, STOP_MEMORY);
        return;
    }
    call *c = mem_alloc(sizeof *c);
    if (c) {
        name = utf8_clip(name, LONGEST_NAME);
        *c = (call){ .guest_id = guest_id, .name_len = name.len, .args_len = args.len };
        c->fingerprint = wire_hash(wire_hash(0, name), args);
        buf_add(&c->data, name);
        buf_add(&c->data, args);
    }
    if (c && !c->data.failed) {
        call_enqueue(&b->asked, c);
    } else {
        call_free(c);
        stop_run(box, STOP_HOST_FAILED);
    }
}

void broker_redirect(hutch_sandbox *box, const call *from, bytes next)
{
    broker_ask(box, from->guest_id, BYTES(REQUEST_NAME), next);
}

void broker_answer_take(hutch_sandbox *box, call *c, guest_message kind, int64_t now_ms)
{
    c->answer = kind;
    journal_entry entry = { ENTRY_ANSWER, .time = now_ms, .id = c->id, .number = kind, .data = buf_bytes(&c->data) };
    entry.check = c->http_status;
    if (c->data.failed)
        stop_run(box, STOP_HOST_FAILED);
    if (!c->data.failed && sandbox_record(box, &entry))
        call_enqueue(&box->broker.answered, c);
    else
        call_free(c);
}

static uint64_t timeout_of(const hutch_sandbox *box, const tool *t)
{
    enum { LONGEST_SHIFT = 50 };
    uint64_t ms = t->timeout_ms ? t->timeout_ms : box->limits.tool_ms, longest = (uint64_t)1 << LONGEST_SHIFT;
    return ms < longest ? ms : longest;
}

/* A request keeps its data, which a redirect and the address check need. */
static bool send_out(hutch_sandbox *box, call *c, int64_t now_ms)
{
    broker *b = &box->broker;
    if (c->tool != &fetch_tool) {
        buf_reset(&c->data);
        box->event = (hutch_event){
            .kind = HUTCH_EVENT_CALL,
            .id = c->id,
            .tool_index = c->tool->index,
            .tool = c->tool->name.ptr,
            .args = b->args.ptr,
            .args_len = b->args.len,
        };
    } else if (!fetch_make_event(box, c)) {
        stop_run(box, STOP_HOST_FAILED);
        call_free(c);
        return false;
    }
    c->deadline_ms = now_ms + (int64_t)timeout_of(box, c->tool);
    c->awaited = true;
    c->node.key = key_of(&c->id);
    map_insert(&b->owed, &c->node);
    call_enqueue(&b->in_flight, c);
    return true;
}

/* Returns whether that filled box->event. */
static bool carry_out_take(hutch_sandbox *box, call *c, call_verdict decided, buf *why, int64_t now_ms)
{
    broker *b = &box->broker;
    if (box->run.stop) {
        call_free(c);
    } else if (decided == CALL_ALLOWED && b->review.ruling == REVIEW_ANSWERED) {
        if (c->tool != &fetch_tool)
            authority_call_succeeded(box->authority, c->tool->name);
        broker_settle_take(box, c, buf_bytes(&b->review.data), now_ms);
    } else if (decided == CALL_ALLOWED) {
        return send_out(box, c, now_ms);
    } else if (decided == CALL_WAITING) {
        call_enqueue(&b->waiting, c);
    } else {
        buf_free(&c->data);
        c->data = *why;
        *why = (buf){ 0 };
        broker_answer_take(box, c, c->answer, now_ms);
    }
    return false;
}

bool broker_hand_out(hutch_sandbox *box, int64_t now_ms)
{
    broker *b = &box->broker;
    if (b->review.state && review_is_awaited(box, now_ms))
        return false;
    bool has_event = false;
    while (!has_event && (b->approved.first || b->asked.first) && b->in_flight.count < box->limits.concurrent_calls &&
           b->answered.bytes < ANSWERS_WORTH_DELIVERING && !box->run.stop) {
        call_queue *queue = b->approved.first ? &b->approved : &b->asked;
        call *c = queue->first;
        buf why = { 0 };
        weighing found;
        if (verdict_find(box, c, &found, &why)) {
            verdict_record(box, call_dequeue(queue, c), &found, now_ms);
            has_event = carry_out_take(box, c, found.verdict, &why, now_ms);
            if (b->review.state)
                review_close(box);
        } else {
            review_open(box, c->tool->name.ptr, c->tool->index, now_ms);
            has_event = true;
        }
        buf_free(&why);
        if (!has_event)
            stop_if_due(box, clock_now_ms(&box->run.clock));
    }
    return has_event;
}

call *broker_take_answer(broker *b)
{
    return call_dequeue(&b->answered, b->answered.first);
}

/* The call stays in `owed`, so that a late reply can still be logged. */
static void abandon(broker *b, call *c)
{
    call_dequeue(&b->in_flight, c);
    c->awaited = false;
    buf_reset(&c->data);
    call_enqueue(&b->abandoned, c);
    buf_add(&b->to_abandon, key_of(&c->id));
}

bool broker_report_abandoned(hutch_sandbox *box)
{
    buf *ids = &box->broker.to_abandon;
    while (ids->len) {
        uint64_t id;
        memcpy(&id, ids->ptr + ids->len - sizeof id, sizeof id);
        buf_truncate(ids, ids->len - sizeof id);
        if (id > REVIEW_IDS) {
            box->event = (hutch_event){ .kind = HUTCH_EVENT_ABANDON, .id = id, .tool = "" };
            return true;
        }
        const call *c = map_find(&box->broker.owed, key_of(&id));
        if (c) {
            box->event = (hutch_event){
                .kind = HUTCH_EVENT_ABANDON, .id = id, .tool_index = c->tool->index, .tool = c->tool->name.ptr
            };
            return true;
        }
    }
    ids->failed = false;
    return false;
}

static void time_out(hutch_sandbox *box, call *c, int64_t now_ms)
{
    abandon(&box->broker, c);
    call *notice = mem_alloc(sizeof *notice);
    if (!notice) {
        stop_run(box, STOP_HOST_FAILED);
        return;
    }
    *notice = (call){ .id = c->id, .guest_id = c->guest_id };
    buf_printf(&notice->data,
               "%s timed out: no answer within its timeout of %g s%s. It may still take effect, so check before you "
               "call it again.",
               c->tool == &fetch_tool ? "The request" : c->tool->name.ptr, (double)timeout_of(box, c->tool) / 1000,
               c->tool->timeout_ms ? "" : " (tool_seconds)");
    broker_answer_take(box, notice, MESSAGE_TIMED_OUT, now_ms);
}

int64_t broker_expire(hutch_sandbox *box, int64_t now_ms)
{
    int64_t earliest = box->broker.review.state == REVIEW_OPEN ? box->broker.review.deadline_ms : INT64_MAX;
    for (call *c = box->broker.in_flight.first, *next; c; c = next) {
        next = c->next;
        if (c->deadline_ms <= now_ms)
            time_out(box, c, now_ms);
        else if (c->deadline_ms < earliest)
            earliest = c->deadline_ms;
    }
    return earliest;
}

/* The calls that the application does not have. During replay, those "in flight" are among them. */
static void drop_unsent(broker *b)
{
    drop_all(&b->asked);
    drop_all(&b->waiting);
    drop_all(&b->approved);
    drop_all(&b->answered);
    if (b->in_flight.first && !b->in_flight.first->awaited)
        drop_all(&b->in_flight);
}

void broker_end_run(hutch_sandbox *box, int64_t now_ms)
{
    broker *b = &box->broker;
    const call_queue *unanswered[] = { &b->in_flight, &b->waiting, &b->approved };
    for (size_t i = 0; i < COUNT(unanswered); i++)
        for (const call *c = unanswered[i]->first; c; c = c->next)
            journal_add_past(&box->journal, &(journal_entry){ ENTRY_ABANDON, .time = now_ms, .id = c->id });
    drop_unsent(b);
    review_close(box);
    arena_free(&b->outgoing);
    while (b->abandoned.count > MOST_ABANDONED) {
        call *oldest = b->abandoned.first;
        broker_claim(box, oldest);
        call_free(oldest);
    }
    while (b->in_flight.first)
        abandon(b, b->in_flight.first);
    b->asked_this_run = 0;
}

void broker_free(broker *b)
{
    drop_unsent(b);
    while (b->owed.root)
        call_free(map_remove(&b->owed, b->owed.root->key));
    buf_free(&b->to_abandon);
    buf_free(&b->args);
    buf_free(&b->label);
    buf_free(&b->review.data);
    arena_free(&b->outgoing);
}

hutch_status broker_find_owed(hutch_sandbox *box, uint64_t id, call **out, hutch_error *err)
{
    if (box->stepping)
        return fail(err, HUTCH_BAD_STATE, "a callback may not use its own sandbox; wait until hutch_step() returns");
    *out = map_find(&box->broker.owed, key_of(&id));
    if (!*out)
        return fail(err, HUTCH_INVALID, "call %llu was never handed out, has been answered, or was abandoned long ago",
                    (unsigned long long)id);
    return HUTCH_OK;
}

bool broker_claim(hutch_sandbox *box, call *c)
{
    map_remove(&box->broker.owed, key_of(&c->id));
    call_dequeue(c->awaited ? &box->broker.in_flight : &box->broker.abandoned, c);
    return c->awaited;
}

bool broker_record_nonce(hutch_sandbox *box)
{
    const broker *b = &box->broker;
    return !b->has_nonce ||
           journal_add(&box->journal,
                       &(journal_entry){ ENTRY_NONCE, .data = { (const char *)b->nonce, sizeof b->nonce } });
}

hutch_status broker_ensure_nonce(hutch_sandbox *box, hutch_error *err)
{
    broker *b = &box->broker;
    if (b->has_nonce)
        return HUTCH_OK;
    if (!platform_entropy(b->nonce, sizeof b->nonce))
        return fail(err, HUTCH_SYSTEM, "the system gave no random bytes");
    b->has_nonce = true;
    b->has_nonce = broker_record_nonce(box);
    return b->has_nonce ? HUTCH_OK : fail_memory(err);
}

hutch_status hutch_idempotency_key(hutch_sandbox *box, uint64_t id, hutch_data **out, hutch_error *err)
{
    broker *b = &box->broker;
    call *c;
    hutch_status status = broker_find_owed(box, id, &c, err);
    if (status != HUTCH_OK || (status = broker_ensure_nonce(box, err)) != HUTCH_OK)
        return status;
    buf key = { 0 };
    for (size_t i = 0; i < sizeof b->nonce; i++)
        buf_printf(&key, "%02x", b->nonce[i]);
    buf_printf(&key, "-%llu-%016llx", (unsigned long long)id, (unsigned long long)c->fingerprint);
    return data_from_buf_take(&key, out, err);
}
