#include "core/base/mem.h"
#include "core/base/utf8.h"
#include "core/base/wire.h"
#include "core/run/stop.h"

enum {
    LONGEST_NAME = 512,
    LONGEST_MESSAGE = 16 << 10,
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

void broker_answer_take(hutch_sandbox *box, call *c, guest_message kind, int64_t now_ms)
{
    c->answer = kind;
    journal_entry entry = { ENTRY_ANSWER, .time = now_ms, .id = c->id, .number = kind, .data = buf_bytes(&c->data) };
    if (c->data.failed)
        stop_run(box, STOP_HOST_FAILED);
    if (!c->data.failed && sandbox_record(box, &entry))
        call_enqueue(&box->broker.answered, c);
    else
        call_free(c);
}

static void explain_too_big(buf *why, const char *what, bytes name, size_t len, const hutch_limits *limits)
{
    buf_printf(why, "%s %.*s: %zu bytes is past the limit on the size of a value (value_mb = %g).", what,
               BYTES_ARG(name), len, (double)limits->value_bytes / (1 << 20));
}

/* Returns MESSAGE_VALUE if the call is fit for the policy to decide. Leaves *args NULL if they cannot be read. */
static guest_message check_call(hutch_sandbox *box, call *c, json **args, buf *why)
{
    arena *scratch = &box->broker.scratch;
    bytes name = call_name(c), text = call_args(c);
    if (text.len > box->limits.value_bytes) {
        explain_too_big(why, "The arguments are too large for", name, text.len, &box->limits);
        buf_add_text(why, " Send the data in pieces.");
        return MESSAGE_TOO_BIG;
    }
    hutch_error err;
    hutch_status parsed = json_parse(scratch, text, (size_t)box->limits.value_depth, args, &err);
    c->tool = tools_find(box->tools, name);
    if (!c->tool)
        tools_explain_unknown(box->tools, name, why);
    else if (parsed != HUTCH_OK)
        buf_printf(why, "Bad arguments for %.*s: %s", BYTES_ARG(name), err.message);
    else if ((*args)->type != JSON_OBJECT)
        buf_printf(why, "%.*s takes one object of named arguments, or nothing.", BYTES_ARG(name));
    else if (tool_check_args(c->tool, *args, scratch, &err) != HUTCH_OK)
        buf_add_text(why, err.message);
    else
        return MESSAGE_VALUE;
    return MESSAGE_BAD_CALL;
}

/* Leaves the checked arguments in b->args. `why` is for a call that is invalid or denied. */
static call_verdict weigh(hutch_sandbox *box, call *c, bytes *rule, buf *why)
{
    broker *b = &box->broker;
    json *args = NULL;
    c->answer = check_call(box, c, &args, why);
    buf_reset(&b->args);
    if (args)
        json_write(&b->args, args);
    if (c->answer != MESSAGE_VALUE || b->args.failed)
        return CALL_INVALID;
    c->answer = MESSAGE_DENIED;
    if (c->id && !bytes_equal(buf_bytes(&b->args), call_args(c))) {
        buf_printf(why, "%s was not called: its defaults changed after it was approved. Call it again.",
                   c->tool->name.ptr);
        return CALL_DENIED;
    }
    admission how = c->in_doubt ? ADMIT_AGAIN : c->id ? ADMIT_APPROVED : ADMIT_NEW;
    decision decided = authority_admit_call(box->authority, c->tool, args, how, why);
    *rule = decided.rule;
    return decided.verdict == VERDICT_ALLOW ? CALL_ALLOWED
           : decided.verdict == VERDICT_ASK ? CALL_WAITING
                                            : CALL_DENIED;
}

/* Decides a new or an approved call, and journals that. A new one gets its id. The run may be stopped afterwards. */
static call_verdict decide(hutch_sandbox *box, call *c, int64_t now_ms, buf *why)
{
    broker *b = &box->broker;
    journal_entry entry = { c->id ? ENTRY_RELEASE : ENTRY_CALL, .time = now_ms, .id = c->id ? c->id : b->last_id + 1 };
    call_verdict decided = entry.number = weigh(box, c, &entry.note, why);
    arena_free(&b->scratch);
    if (entry.kind == ENTRY_CALL) {
        entry.check = (uint32_t)c->fingerprint;
        entry.name = call_name(c);
        entry.data = buf_bytes(&b->args);
    }
    if (b->args.failed)
        stop_run(box, STOP_HOST_FAILED);
    else if (sandbox_record(box, &entry) && entry.kind == ENTRY_CALL)
        c->id = ++b->last_id;
    if (decided == CALL_WAITING && !call_keep_request(c, buf_bytes(&b->args), entry.note))
        stop_run(box, STOP_HOST_FAILED);
    if (decided == CALL_ALLOWED && sandbox_before_effect(box) && state_flush(box, FLUSH_EFFECT, NULL) != HUTCH_OK)
        stop_run(box, STOP_UNRECORDED);
    return decided;
}

static uint64_t timeout_of(const hutch_sandbox *box, const tool *t)
{
    enum { LONGEST_SHIFT = 50 };
    uint64_t ms = t->timeout_ms ? t->timeout_ms : box->limits.tool_ms, longest = (uint64_t)1 << LONGEST_SHIFT;
    return ms < longest ? ms : longest;
}

static void send_out(hutch_sandbox *box, call *c, int64_t now_ms)
{
    broker *b = &box->broker;
    buf_reset(&c->data);
    c->deadline_ms = now_ms + (int64_t)timeout_of(box, c->tool);
    c->awaited = true;
    c->node.key = key_of(&c->id);
    map_insert(&b->owed, &c->node);
    call_enqueue(&b->in_flight, c);
    box->event = (hutch_event){
        .kind = HUTCH_EVENT_CALL,
        .id = c->id,
        .tool_index = c->tool->index,
        .tool = c->tool->name.ptr,
        .args = b->args.ptr,
        .args_len = b->args.len,
    };
}

bool broker_hand_out(hutch_sandbox *box, int64_t now_ms)
{
    broker *b = &box->broker;
    while ((b->approved.first || b->asked.first) && b->in_flight.count < box->limits.concurrent_calls &&
           b->answered.bytes < ANSWERS_WORTH_DELIVERING && !box->run.stop) {
        call_queue *queue = b->approved.first ? &b->approved : &b->asked;
        call *c = call_dequeue(queue, queue->first);
        buf why = { 0 };
        call_verdict decided = decide(box, c, now_ms, &why);
        if (box->run.stop) {
            call_free(c);
        } else if (decided == CALL_ALLOWED) {
            buf_free(&why);
            send_out(box, c, now_ms);
            return true;
        } else if (decided == CALL_WAITING) {
            call_enqueue(&b->waiting, c);
        } else {
            buf_free(&c->data);
            c->data = why;
            why = (buf){ 0 };
            broker_answer_take(box, c, c->answer, now_ms);
        }
        buf_free(&why);
    }
    return false;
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
    buf_add(&b->to_abandon, key_of(&c->id));
}

bool broker_report_abandoned(hutch_sandbox *box)
{
    buf *ids = &box->broker.to_abandon;
    while (ids->len) {
        uint64_t id;
        memcpy(&id, ids->ptr + ids->len - sizeof id, sizeof id);
        buf_truncate(ids, ids->len - sizeof id);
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
               c->tool->name.ptr, (double)timeout_of(box, c->tool) / 1000,
               c->tool->timeout_ms ? "" : " (tool_seconds)");
    broker_answer_take(box, notice, MESSAGE_TIMED_OUT, now_ms);
}

int64_t broker_expire(hutch_sandbox *box, int64_t now_ms)
{
    int64_t earliest = INT64_MAX;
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
            journal_add(&box->journal, &(journal_entry){ ENTRY_ABANDON, .time = now_ms, .id = c->id });
    drop_unsent(b);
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
}

static hutch_status find_owed(hutch_sandbox *box, uint64_t id, call **out, hutch_error *err)
{
    if (box->stepping)
        return fail(err, HUTCH_BAD_STATE, "a callback may not use its own sandbox; wait until hutch_step() returns");
    *out = map_find(&box->broker.owed, key_of(&id));
    if (!*out)
        return fail(err, HUTCH_INVALID, "call %llu was never handed out, or has been answered", (unsigned long long)id);
    return HUTCH_OK;
}

static hutch_status reply(hutch_sandbox *box, uint64_t id, guest_message kind, bytes data, hutch_error *err)
{
    call *c;
    hutch_status status = find_owed(box, id, &c, err);
    if (status != HUTCH_OK)
        return status;
    map_remove(&box->broker.owed, key_of(&id));
    if (kind == MESSAGE_VALUE)
        authority_call_succeeded(box->authority, c->tool->name);
    if (!c->awaited) {
        call_free(c);
        journal_entry entry = { ENTRY_LATE, .time = platform_wall_ms(), .id = id, .number = kind };
        entry.data = utf8_clip(data, LONGEST_MESSAGE);
        if (!journal_add(&box->journal, &entry))
            return fail_memory(err);
        audit_flush(box, NULL);
        return state_flush(box, FLUSH_ANSWER, err);
    }
    call_dequeue(&box->broker.in_flight, c);
    if (kind != MESSAGE_VALUE) {
        utf8_add_repaired(&c->data, data.len ? utf8_clip(data, LONGEST_MESSAGE) : BYTES("The tool failed."));
    } else if (data.len > box->limits.value_bytes) {
        kind = MESSAGE_TOO_BIG;
        explain_too_big(&c->data, "The call was made, but the result is too large from", c->tool->name, data.len,
                        &box->limits);
        buf_add_text(&c->data, " Ask for less at a time.");
    } else {
        buf_add(&c->data, data);
    }
    broker_answer_take(box, c, kind, clock_now_ms(&box->run.clock));
    if (state_flush(box, FLUSH_ANSWER, NULL) != HUTCH_OK)
        stop_run(box, STOP_UNRECORDED);
    return HUTCH_OK;
}

hutch_status hutch_reply(hutch_sandbox *box, uint64_t id, const char *value, size_t len, hutch_error *err)
{
    return reply(box, id, MESSAGE_VALUE, (bytes){ value, len }, err);
}

hutch_status hutch_reply_error(hutch_sandbox *box, uint64_t id, const char *message, size_t len, hutch_error *err)
{
    return reply(box, id, MESSAGE_TOOL_FAILED, (bytes){ message, len }, err);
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
    hutch_status status = find_owed(box, id, &c, err);
    if (status != HUTCH_OK || (status = broker_ensure_nonce(box, err)) != HUTCH_OK)
        return status;
    buf key = { 0 };
    for (size_t i = 0; i < sizeof b->nonce; i++)
        buf_printf(&key, "%02x", b->nonce[i]);
    buf_printf(&key, "-%llu-%016llx", (unsigned long long)id, (unsigned long long)c->fingerprint);
    return data_from_buf_take(&key, out, err);
}
