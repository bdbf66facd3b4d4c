#include "core/run/approval.h"

#include "core/base/mem.h"
#include "core/base/utf8.h"
#include "core/run/fetch.h"
#include "core/run/stop.h"

#include <stdio.h>

enum { EXIT_PAUSED = 75, ID_SIZE = 32, LONGEST_WORDS = 4096 };

/* The hash keeps an approval from fitting another call, in a copy of the sandbox that went another way. */
static const char *id_of(const call *c, char out[ID_SIZE])
{
    snprintf(out, ID_SIZE, "%llu-%06x", (unsigned long long)c->id, (unsigned)(c->fingerprint >> 40));
    return out;
}

static void write_pending(const broker *b, buf *out)
{
    buf_add_char(out, '[');
    for (const call *c = b->waiting.first; c; c = c->next) {
        char id[ID_SIZE];
        buf_printf(out, "%s{\"id\":\"%s\",\"tool\":", c == b->waiting.first ? "" : ",", id_of(c, id));
        json_write_string(out, call_name(c));
        buf_add_text(out, ",\"args\":");
        hutch_status soundness = json_validate(call_args(c), JSON_DEEPEST);
        out->failed |= soundness == HUTCH_NO_MEMORY; /* nobody may be asked about a call without its arguments */
        buf_add(out, soundness == HUTCH_OK ? call_args(c) : BYTES("null"));
        buf_add_text(out, ",\"rule\":");
        if (call_rule(c).len)
            json_write_string(out, call_rule(c));
        buf_printf(out, "%s,\"in_doubt\":%s}", call_rule(c).len ? "" : "null", c->in_doubt ? "true" : "false");
    }
    buf_add_char(out, ']');
}

hutch_status hutch_pending(hutch_sandbox *box, hutch_data **out, hutch_error *err)
{
    buf text = { 0 };
    write_pending(&box->broker, &text);
    return data_from_buf_take(&text, out, err);
}

hutch_result *approval_paused_result(hutch_sandbox *box)
{
    const hutch_result *so_far = box->run.result;
    hutch_result *result = mem_alloc(sizeof *result);
    if (!result)
        return NULL;
    *result = (hutch_result){ HUTCH_RAN_PAUSED, EXIT_PAUSED, so_far->lang, so_far->budget };
    buf_add(&result->out, buf_bytes(&so_far->out));
    buf_add(&result->err, buf_bytes(&so_far->err));
    buf_add(&result->notes, buf_bytes(&so_far->notes));
    write_pending(&box->broker, &result->pending);
    result_keep_calls(result, &box->journal, box->run.journal_start);
    return result;
}

static bool record_ruling(hutch_sandbox *box, const call *c, ruling what, const char *by)
{
    journal_entry entry = { ENTRY_RULING, .time = platform_wall_ms(), .id = c->id, .number = what };
    entry.name = utf8_clip(bytes_of(by), LONGEST_WORDS);
    return journal_add(&box->journal, &entry);
}

bool approval_doubt_calls_in_flight(hutch_sandbox *box)
{
    broker *b = &box->broker;
    for (call *c; (c = b->in_flight.first);) {
        if (!record_ruling(box, c, RULING_IN_DOUBT, NULL))
            return false;
        c->in_doubt = true;
        call_enqueue(&b->waiting, call_dequeue(&b->in_flight, c));
    }
    return true;
}

static call *find_pending(const broker *b, const char *id)
{
    char own[ID_SIZE];
    call *c = b->waiting.first;
    while (c && (!id || strcmp(id_of(c, own), id) != 0))
        c = c->next;
    return c;
}

/* Takes the call out of the pending ones. */
static hutch_status rule_on(hutch_sandbox *box, const char *id, ruling what, const char *by, call **out,
                            hutch_error *err)
{
    if (box->stepping || !box->run.paused)
        return fail(err, HUTCH_BAD_STATE, "no call is pending: the sandbox is not paused");
    call *c = find_pending(&box->broker, id);
    if (!c) {
        buf ids = { 0 };
        approval_list_ids(box, &ids);
        error_set(err, HUTCH_INVALID, "no pending call has the id \"%.60s\"; %s", id ? id : "", buf_bytes(&ids).ptr);
        buf_free(&ids);
        return HUTCH_INVALID;
    }
    if (!record_ruling(box, c, what, by))
        return fail_memory(err);
    *out = call_dequeue(&box->broker.waiting, c);
    return HUTCH_OK;
}

void approval_list_ids(const hutch_sandbox *box, buf *out)
{
    enum { MOST_LISTED = 10 };
    const call_queue *waiting = &box->broker.waiting;
    buf_add_text(out, waiting->count ? "pending: " : "none is pending");
    size_t listed = 0;
    for (const call *c = waiting->first; c && listed < MOST_LISTED; c = c->next) {
        char id[ID_SIZE];
        buf_printf(out, "%s%s", listed++ ? ", " : "", id_of(c, id));
    }
    if (listed < waiting->count)
        buf_printf(out, " and %zu more", waiting->count - listed);
}

/* The ruling stands even if the audit stream fails: the run cannot resume until that has caught up.
   A full journal clips an answer, so then only an image has all of it. */
static hutch_status keep_ruling(hutch_sandbox *box, hutch_error *err)
{
    audit_flush(box, NULL);
    return state_flush(box, box->journal.is_full ? FLUSH_CHECKPOINT : FLUSH_EFFECT, err);
}

hutch_status hutch_approve(hutch_sandbox *box, const char *id, const char *by, hutch_error *err)
{
    call *c;
    hutch_status status = rule_on(box, id, RULING_APPROVED, by, &c, err);
    if (status != HUTCH_OK)
        return status;
    call_enqueue(&box->broker.approved, c);
    return keep_ruling(box, err);
}

hutch_status hutch_reject(hutch_sandbox *box, const char *id, const char *reason, const char *by, hutch_error *err)
{
    call *c;
    hutch_status status = rule_on(box, id, RULING_REJECTED, by, &c, err);
    if (status != HUTCH_OK)
        return status;
    buf why = { 0 };
    bytes name = call_is_request(c) ? BYTES("The request") : call_name(c);
    buf_printf(&why,
               c->in_doubt ? "%.*s may have taken effect, and the application chose not to make it again"
                           : "%.*s was rejected by the person asked to approve it",
               BYTES_ARG(name));
    buf_add_text(&why, reason && *reason ? ": " : ".");
    utf8_add_repaired(&why, utf8_clip(bytes_of(reason), LONGEST_WORDS));
    buf_free(&c->data);
    c->data = why;
    broker_answer_take(box, c, MESSAGE_REJECTED, platform_wall_ms());
    return keep_ruling(box, err);
}

/* The script gets a result, so the call counts as one that was made. One in doubt was charged before. */
static void count_settled(hutch_sandbox *box, const call *c)
{
    if (!c->in_doubt && authority_charge_past_call(box->authority, call_name(c), call_args(c), NULL) != HUTCH_OK)
        stop_run(box, STOP_HOST_FAILED);
    authority_call_succeeded(box->authority, call_name(c));
}

hutch_status hutch_settle(hutch_sandbox *box, const char *id, const char *value, size_t len, hutch_error *err)
{
    bytes text = { value, len };
    hutch_status status =
        len > box->limits.value_bytes ? HUTCH_INVALID : json_validate(text, (size_t)box->limits.value_depth + 1);
    if (status == HUTCH_NO_MEMORY)
        return fail_memory(err);
    if (status != HUTCH_OK)
        return fail(err, HUTCH_INVALID, "the value must be JSON within the limits value_mb and value_depth");
    call *c = find_pending(&box->broker, id);
    status = c && call_is_request(c) ? fetch_check_settlement(text, err) : HUTCH_OK;
    if (status != HUTCH_OK || (status = rule_on(box, id, RULING_SETTLED, NULL, &c, err)) != HUTCH_OK)
        return status;
    if (!call_is_request(c))
        count_settled(box, c);
    broker_settle_take(box, c, text, platform_wall_ms());
    return keep_ruling(box, err);
}
