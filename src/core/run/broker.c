#include "core/base/mem.h"
#include "core/base/utf8.h"
#include "core/run/stop.h"

enum {
    LONGEST_NAME = 512,
    LONGEST_MESSAGE = 16 << 10,
    ANSWERS_WORTH_DELIVERING = 8 << 20, /* past this many bytes of answers, no more calls go out first */
};

static void enqueue(call_queue *queue, call *c)
{
    c->next = NULL;
    c->previous = queue->last;
    *(queue->last ? &queue->last->next : &queue->first) = c;
    queue->last = c;
    queue->count++;
    queue->bytes += c->data.len;
}

static call *dequeue(call_queue *queue, call *c)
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
    if (b->asked.bytes + args.len > box->limits.memory_bytes) {
        stop_run(box, STOP_MEMORY);
        return;
    }
    call *c = mem_alloc(sizeof *c);
    if (c) {
        name = utf8_clip(name, LONGEST_NAME);
        *c = (call){ .guest_id = guest_id, .name_len = name.len };
        buf_add(&c->data, name);
        buf_add(&c->data, args);
    }
    if (c && !c->data.failed) {
        enqueue(&b->asked, c);
    } else {
        call_free(c);
        stop_run(box, STOP_HOST_FAILED);
    }
}

/* Takes `c`, which is in no queue and whose data is now the answer. */
static void answer_take(hutch_sandbox *box, call *c, guest_message kind, int64_t now_ms)
{
    c->answer = kind;
    journal_entry entry = { ENTRY_ANSWER, .time = now_ms, .id = c->id, .number = kind, .data = buf_bytes(&c->data) };
    if (c->data.failed)
        stop_run(box, STOP_HOST_FAILED);
    if (!c->data.failed && sandbox_record(box, &entry))
        enqueue(&box->broker.answered, c);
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
    bytes name = { c->data.ptr, c->name_len }, text = bytes_from(buf_bytes(&c->data), c->name_len);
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

/* Gives the call its id, and journals it. Returns MESSAGE_VALUE if it is allowed, with its arguments in b->args. */
static guest_message decide(hutch_sandbox *box, call *c, int64_t now_ms, buf *why)
{
    broker *b = &box->broker;
    json *args = NULL;
    guest_message kind = check_call(box, c, &args, why);
    buf_reset(&b->args);
    if (args)
        json_write(&b->args, args);
    journal_entry entry = { ENTRY_CALL, .time = now_ms, .id = b->last_id + 1, .number = CALL_INVALID };
    entry.name = (bytes){ c->data.ptr, c->name_len };
    entry.data = buf_bytes(&b->args);
    if (kind == MESSAGE_VALUE && !b->args.failed) {
        decision decided = authority_admit_call(box->authority, c->tool, args, why);
        if (decided.verdict == VERDICT_ASK)
            buf_add_text(why, " Nobody can be asked here, so the call is denied.");
        kind = decided.verdict == VERDICT_ALLOW ? MESSAGE_VALUE : MESSAGE_DENIED;
        entry.number = decided.verdict == VERDICT_ALLOW ? CALL_ALLOWED : CALL_DENIED;
        entry.note = decided.rule;
    }
    arena_free(&b->scratch);
    if (b->args.failed)
        stop_run(box, STOP_HOST_FAILED);
    else if (sandbox_record(box, &entry))
        c->id = ++b->last_id;
    return kind;
}

/* FNV-1a. It only tells apart the calls that two copies of one sandbox make under the same id. */
static uint64_t fingerprint(bytes name, bytes args)
{
    uint64_t hash = 0xCBF29CE484222325U;
    for (size_t i = 0; i < name.len + args.len; i++)
        hash = (hash ^ (uint8_t)(i < name.len ? name.ptr[i] : args.ptr[i - name.len])) * 0x100000001B3U;
    return hash;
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
    c->fingerprint = fingerprint(c->tool->name, buf_bytes(&b->args));
    c->deadline_ms = now_ms + (int64_t)timeout_of(box, c->tool);
    c->awaited = true;
    c->node.key = key_of(&c->id);
    map_insert(&b->owed, &c->node);
    enqueue(&b->in_flight, c);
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
    while (b->asked.first && b->in_flight.count < box->limits.concurrent_calls &&
           b->answered.bytes < ANSWERS_WORTH_DELIVERING && !box->run.stop) {
        call *c = dequeue(&b->asked, b->asked.first);
        buf why = { 0 };
        guest_message kind = decide(box, c, now_ms, &why);
        if (c->id && kind == MESSAGE_VALUE) {
            buf_free(&why);
            send_out(box, c, now_ms);
            return true;
        }
        buf_free(&c->data);
        c->data = why;
        if (c->id)
            answer_take(box, c, kind, now_ms);
        else
            call_free(c);
    }
    return false;
}

call *broker_take_answer(broker *b)
{
    return dequeue(&b->answered, b->answered.first);
}

/* The call stays in `owed`, so that a late reply can still be logged. */
static void abandon(broker *b, call *c)
{
    dequeue(&b->in_flight, c);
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
    answer_take(box, notice, MESSAGE_TIMED_OUT, now_ms);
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

void broker_end_run(hutch_sandbox *box, int64_t now_ms)
{
    broker *b = &box->broker;
    drop_all(&b->asked);
    drop_all(&b->answered);
    while (b->in_flight.first) {
        journal_add(&box->journal, &(journal_entry){ ENTRY_ABANDON, .time = now_ms, .id = b->in_flight.first->id });
        abandon(b, b->in_flight.first);
    }
    b->asked_this_run = 0;
}

void broker_free(broker *b)
{
    drop_all(&b->asked);
    drop_all(&b->answered);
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
        authority_call_succeeded(box->authority, c->tool);
    if (!c->awaited) {
        call_free(c);
        journal_entry entry = { ENTRY_LATE, .time = platform_wall_ms(), .id = id, .number = kind };
        entry.data = utf8_clip(data, LONGEST_MESSAGE);
        return journal_add(&box->journal, &entry) ? HUTCH_OK : fail_memory(err);
    }
    dequeue(&box->broker.in_flight, c);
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
    answer_take(box, c, kind, clock_now_ms(&box->run.clock));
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

hutch_status hutch_idempotency_key(hutch_sandbox *box, uint64_t id, hutch_data **out, hutch_error *err)
{
    broker *b = &box->broker;
    call *c;
    hutch_status status = find_owed(box, id, &c, err);
    if (status != HUTCH_OK)
        return status;
    if (!b->has_nonce) {
        if (!platform_entropy(b->nonce, sizeof b->nonce))
            return fail(err, HUTCH_SYSTEM, "the system gave no random bytes");
        if (!journal_add(&box->journal, &(journal_entry){ ENTRY_NONCE, .data = { (char *)b->nonce, sizeof b->nonce } }))
            return fail_memory(err);
        b->has_nonce = true;
    }
    buf key = { 0 };
    for (size_t i = 0; i < sizeof b->nonce; i++)
        buf_printf(&key, "%02x", b->nonce[i]);
    buf_printf(&key, "-%llu-%016llx", (unsigned long long)id, (unsigned long long)c->fingerprint);
    return data_from_buf_take(&key, out, err);
}
