#include "core/run/verdict.h"

#include "core/run/fetch.h"
#include "core/run/stop.h"

enum { QUICK_TO_DECIDE = 4096 }; /* bytes of arguments */

typedef struct {
    hutch_sandbox *box;
    call *call;
    const char *unread; /* why the application could not say what the tool is */
    bool charges;
    weighing *found;
    buf *why;
} inquiry;

void explain_too_big(buf *why, const char *what, bytes name, size_t len, const hutch_limits *limits)
{
    buf_printf(why, "%s %.*s: %zu bytes is past the limit on the size of a value (value_mb = %g).", what,
               BYTES_ARG(name), len, (double)limits->value_bytes / (1 << 20));
}

static call_verdict refuse_items(hutch_sandbox *box, call *c, buf *why)
{
    buf_printf(why,
               "The arguments are too large for %.*s: they have more than %zu items in all, which is past the limit on "
               "the size of a value (value_mb = %g). Send the data in pieces.",
               BYTES_ARG(call_name(c)), limits_most_items(&box->limits), (double)box->limits.value_bytes / (1 << 20));
    buf_reset(&box->broker.label);
    buf_add_text(&box->broker.label, "@ ");
    c->answer = MESSAGE_TOO_BIG;
    return CALL_INVALID;
}

/* Room for the largest tree that a script may send, with as much again for the schema's defaults. */
static size_t room_for_checking(const hutch_limits *limits)
{
    uint64_t room = 2 * (limits->value_bytes + (uint64_t)limits_most_items(limits) * sizeof(json));
    return room < SIZE_MAX ? (size_t)room : SIZE_MAX;
}

/* Returns MESSAGE_VALUE if the call is fit for the policy to decide. Leaves *args NULL if they cannot be read. */
static guest_message check_call(const inquiry *q, bytes text, json **args)
{
    hutch_sandbox *box = q->box;
    const call *c = q->call;
    buf *why = q->why;
    arena *scratch = &box->broker.scratch;
    bytes name = call_name(c);
    if (text.len > box->limits.value_bytes) {
        explain_too_big(why, "The arguments are too large for", name, text.len, &box->limits);
        buf_add_text(why, " Send the data in pieces.");
        return MESSAGE_TOO_BIG;
    }
    hutch_error err;
    hutch_status parsed = json_parse(scratch, text, (size_t)box->limits.value_depth, args, &err);
    if (!c->tool)
        tools_explain_unknown(box->tools, name, why);
    else if (parsed != HUTCH_OK)
        buf_printf(why, "Bad arguments for %.*s: %s", BYTES_ARG(name), err.message);
    else if ((*args)->type != JSON_OBJECT)
        buf_printf(why, "%.*s takes one object of named arguments, or nothing.", BYTES_ARG(name));
    else if (q->unread || tool_check_args(c->tool, *args, scratch, &err) != HUTCH_OK)
        buf_add_text(why, q->unread ? q->unread : err.message);
    else
        return MESSAGE_VALUE;
    return MESSAGE_BAD_CALL;
}

static admission admission_of(const call *c)
{
    return c->in_doubt ? ADMIT_AGAIN : c->id ? ADMIT_APPROVED : ADMIT_NEW;
}

static call_verdict weigh_call(const inquiry *q, bytes text)
{
    hutch_sandbox *box = q->box;
    call *c = q->call;
    buf *why = q->why;
    broker *b = &box->broker;
    json *args = NULL;
    c->answer = check_call(q, text, &args);
    if (args)
        json_write(&b->args, args);
    if (c->answer != MESSAGE_VALUE || b->args.failed)
        return CALL_INVALID;
    c->answer = MESSAGE_DENIED;
    if (c->id && b->review.ruling != REVIEW_CHANGED && !bytes_equal(buf_bytes(&b->args), text)) {
        buf_printf(why, "%s was not called: its defaults changed after it was approved. Call it again.",
                   c->tool->name.ptr);
        return CALL_DENIED;
    }
    decision decided = q->charges ? authority_admit_call(box->authority, c->tool, args, admission_of(c), why)
                                  : authority_decide_call(box->authority, c->tool, args, admission_of(c), why);
    q->found->rule = decided.rule;
    return call_verdict_of(decided.verdict);
}

static void explain_review(const review *r, const call *c, weighing *found, buf *why)
{
    if (r->ruling == REVIEW_DENIED) {
        *found = (weighing){ CALL_DENIED };
        buf_reset(why);
        bytes name = call_is_request(c) ? BYTES("The request") : call_name(c);
        buf_printf(why, "%.*s was denied by the application%s", BYTES_ARG(name), r->data.len ? ": " : ".");
        buf_add(why, buf_bytes(&r->data));
    } else if (r->ruling == REVIEW_CHANGED && why->len) {
        buf_add_text(why, " (That is as the application changed it.)");
    }
}

/* A recursive schema takes up to half a megabyte of stack, and the script chooses how much. */
static void weigh(void *arg)
{
    const inquiry *q = arg;
    hutch_sandbox *box = q->box;
    call *c = q->call;
    const review *r = &box->broker.review;
    bytes text = r->ruling == REVIEW_CHANGED ? buf_bytes(&r->data) : call_args(c);
    bool is_large = text.len > QUICK_TO_DECIDE;
    authority_set_deadline(box->authority, is_large ? stop_cpu_deadline(box) : 0);
    if (is_large && json_has_more_items(text, limits_most_items(&box->limits)))
        q->found->verdict = refuse_items(box, c, q->why);
    else if (call_is_request(c))
        q->found->verdict = fetch_weigh(box, c, text, admission_of(c), &q->found->rule, q->why);
    else
        q->found->verdict = weigh_call(q, text);
}

bool verdict_find(hutch_sandbox *box, call *c, weighing *out, buf *why)
{
    broker *b = &box->broker;
    const review *r = &b->review;
    bool needs_review = r->is_on && r->state == REVIEW_NONE && !c->is_reviewed && !c->in_doubt;
    inquiry q = { box, c, .charges = !needs_review && r->ruling != REVIEW_DENIED, out, why };
    hutch_error err;
    c->tool = tools_find(box->tools, call_name(c));
    if (c->tool && !c->tool->is_read && tool_read(c->tool, &err) != HUTCH_OK && !c->tool->mistake)
        q.unread = err.message; /* read here, as that may call the application */
    *out = (weighing){ CALL_INVALID };
    buf_reset(&b->args);
    b->scratch.cap = room_for_checking(&box->limits);
    clock_enter_guest(&box->run.clock);
    if (!platform_call_with_stack(weigh, &q))
        b->args.failed = true;
    arena_free(&b->scratch);
    clock_leave_guest(&box->run.clock);
    if (r->ruling)
        explain_review(r, c, out, why);
    return !needs_review || out->verdict != CALL_ALLOWED || b->args.failed;
}

static void record_review(hutch_sandbox *box, call *c)
{
    journal_entry entry = { ENTRY_REVIEW, .id = c->id, .number = box->broker.review.ruling };
    c->is_reviewed = entry.number == REVIEW_CHANGED;
    if (c->is_reviewed)
        entry.data = call_args(c);
    sandbox_record(box, &entry);
}

void verdict_record(hutch_sandbox *box, call *c, const weighing *found, int64_t now_ms)
{
    broker *b = &box->broker;
    bool is_request = call_is_request(c);
    journal_entry entry = { c->id ? ENTRY_RELEASE : ENTRY_CALL, .time = now_ms, .id = c->id ? c->id : b->last_id + 1 };
    entry.number = found->verdict;
    entry.note = found->rule;
    if (entry.kind == ENTRY_CALL)
        entry.check = (uint32_t)c->fingerprint;
    if (entry.kind == ENTRY_CALL || b->review.ruling == REVIEW_CHANGED) {
        entry.name = is_request ? buf_bytes(&b->label) : call_name(c);
        entry.data = buf_bytes(&b->args);
    }
    if (b->args.failed)
        stop_run(box, STOP_HOST_FAILED);
    else if (sandbox_record(box, &entry) && entry.kind == ENTRY_CALL)
        c->id = ++b->last_id;
    if (b->review.ruling && !box->run.stop)
        record_review(box, c);
    if ((found->verdict == CALL_WAITING || is_request) && !call_keep_request(c, buf_bytes(&b->args), entry.note))
        stop_run(box, STOP_HOST_FAILED);
    if (found->verdict == CALL_ALLOWED && sandbox_before_effect(box) &&
        state_flush(box, FLUSH_EFFECT, NULL) != HUTCH_OK)
        stop_run(box, STOP_UNRECORDED);
}
