/* The application's answers to calls. */
#include "core/base/utf8.h"
#include "core/run/fetch.h"
#include "core/run/stop.h"
#include "core/run/verdict.h"

enum { LONGEST_MESSAGE = 16 << 10 };

hutch_status broker_log_late_take(hutch_sandbox *box, call *c, guest_message kind, bytes data, hutch_error *err)
{
    journal_entry entry = { ENTRY_LATE, .time = platform_wall_ms(), .id = c->id, .number = kind };
    entry.check = c->http_status;
    entry.data = utf8_clip(data, LONGEST_MESSAGE);
    call_free(c);
    if (!journal_add(&box->journal, &entry))
        return fail_memory(err);
    audit_flush(box, NULL);
    return state_flush(box, FLUSH_ANSWER, err);
}

void broker_flush_answer(hutch_sandbox *box)
{
    if (state_flush(box, FLUSH_ANSWER, NULL) != HUTCH_OK)
        stop_run(box, STOP_UNRECORDED);
}

static void answer_take(hutch_sandbox *box, call *c, guest_message kind, bytes data, int64_t now_ms)
{
    if (kind != MESSAGE_VALUE) {
        utf8_add_repaired(&c->data, data.len ? utf8_clip(data, LONGEST_MESSAGE) : BYTES("The tool failed."));
    } else if (data.len > box->limits.value_bytes) {
        kind = MESSAGE_TOO_BIG;
        explain_too_big(&c->data, "The call was made, but the result is too large from",
                        c->tool ? c->tool->name : BYTES("the tool"), data.len, &box->limits);
        buf_add_text(&c->data, " Ask for less at a time.");
    } else {
        buf_add(&c->data, data);
    }
    broker_answer_take(box, c, kind, now_ms);
}

void broker_settle_take(hutch_sandbox *box, call *c, bytes value, int64_t now_ms)
{
    if (call_is_request(c)) {
        fetch_settle_take(box, c, value, now_ms);
    } else {
        buf_reset(&c->data);
        answer_take(box, c, MESSAGE_VALUE, value, now_ms);
    }
}

static hutch_status reply(hutch_sandbox *box, uint64_t id, guest_message kind, bytes data, hutch_error *err)
{
    if (id > REVIEW_IDS)
        return review_reply(box, id, kind != MESSAGE_VALUE, data, err);
    call *c;
    hutch_status status = broker_find_owed(box, id, &c, err);
    if (status != HUTCH_OK)
        return status;
    if (c->tool == &fetch_tool)
        return fail(err, HUTCH_INVALID, "%llu is a request: answer it with hutch_reply_fetch()",
                    (unsigned long long)id);
    if (kind == MESSAGE_VALUE)
        authority_call_succeeded(box->authority, c->tool->name);
    if (!broker_claim(box, c))
        return broker_log_late_take(box, c, kind, data, err);
    answer_take(box, c, kind, data, clock_now_ms(&box->run.clock));
    broker_flush_answer(box);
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
