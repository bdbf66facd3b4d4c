#include "core/base/utf8.h"
#include "core/run/sandbox.h"

enum { LONGEST_REASON = 4096 };

void review_open(hutch_sandbox *box, const char *name, uint32_t tool_index, int64_t now_ms)
{
    broker *b = &box->broker;
    b->review.state = REVIEW_OPEN;
    b->review.deadline_ms = now_ms + (int64_t)box->limits.tool_ms;
    box->event = (hutch_event){
        .kind = HUTCH_EVENT_EFFECT,
        .id = REVIEW_IDS + ++b->review.count,
        .tool_index = tool_index,
        .tool = name,
        .args = b->args.ptr,
        .args_len = b->args.len,
    };
}

static void deny(review *r, bytes reason)
{
    r->state = REVIEW_RULED;
    r->ruling = REVIEW_DENIED;
    buf_reset(&r->data);
    utf8_add_repaired(&r->data, utf8_clip(reason, LONGEST_REASON));
}

static void abandon_if_open(broker *b)
{
    uint64_t id = REVIEW_IDS + b->review.count;
    if (b->review.state == REVIEW_OPEN)
        buf_add(&b->to_abandon, (bytes){ (const char *)&id, sizeof id });
}

bool review_is_awaited(hutch_sandbox *box, int64_t now_ms)
{
    review *r = &box->broker.review;
    if (r->state == REVIEW_OPEN && now_ms >= r->deadline_ms) {
        abandon_if_open(&box->broker);
        deny(r, BYTES("it did not decide in time (tool_seconds)"));
    }
    return r->state == REVIEW_OPEN;
}

void review_close(hutch_sandbox *box)
{
    review *r = &box->broker.review;
    abandon_if_open(&box->broker);
    r->state = REVIEW_NONE;
    r->ruling = REVIEW_PASSED;
    buf_free(&r->data);
}

static void take_ruling(review *r, const json *value)
{
    const json *only = value && value->type == JSON_OBJECT && value->count == 1 ? value->first : NULL;
    r->state = REVIEW_RULED;
    if (value && value->type == JSON_NULL) {
        r->ruling = REVIEW_PASSED;
    } else if (only && bytes_is(only->key, "deny") && only->type == JSON_STRING) {
        deny(r, only->text);
    } else if (only && (bytes_is(only->key, "change") || bytes_is(only->key, "answer"))) {
        r->ruling = bytes_is(only->key, "change") ? REVIEW_CHANGED : REVIEW_ANSWERED;
        json_write(&r->data, only);
        if (r->data.failed)
            deny(r, BYTES("it ran out of memory"));
    } else {
        deny(r, BYTES("its ruling was not null, {\"deny\": reason}, {\"change\": args} or {\"answer\": value}"));
    }
}

hutch_status review_reply(hutch_sandbox *box, uint64_t id, bool failed, bytes data, hutch_error *err)
{
    review *r = &box->broker.review;
    if (box->stepping)
        return fail(err, HUTCH_BAD_STATE, "a callback may not use its own sandbox; wait until hutch_step() returns");
    if (id - REVIEW_IDS > r->count)
        return fail(err, HUTCH_INVALID, "effect %llu was never handed out", (unsigned long long)id);
    if (id - REVIEW_IDS < r->count || r->state != REVIEW_OPEN)
        return HUTCH_OK;
    arena scratch = { 0 };
    json *value;
    if (failed)
        deny(r, data);
    else
        take_ruling(r, json_parse(&scratch, data, JSON_DEEPEST, &value, NULL) == HUTCH_OK ? value : NULL);
    arena_free(&scratch);
    return HUTCH_OK;
}
