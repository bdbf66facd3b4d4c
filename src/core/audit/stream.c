#include "core/audit/chain.h"
#include "core/audit/destination.h"
#include "core/audit/lines.h"
#include "core/run/stop.h"

void audit_attach(hutch_sandbox *box, hutch_audit *given, const hutch_sandbox *parent)
{
    hutch_audit *destination = given || !parent ? given : parent->audit.destination;
    if (!destination)
        return;
    box->audit.destination = destination_share(destination);
    box->journal.listener = (journal_listener){ lines_add_entry, box };
}

hutch_status audit_begin(hutch_sandbox *box, const hutch_sandbox *parent, hutch_error *err)
{
    audit_stream *stream = &box->audit;
    if (!stream->destination)
        return HUTCH_OK;
    hutch_status status = broker_ensure_nonce(box, err);
    if (status != HUTCH_OK)
        return status;
    /* The nonce lasts through saves and differs in a fork, as the name should. Idempotency keys hold it, so hash it. */
    chain_hash start = chain_start();
    chain_hash hash = chain_next(&start, (bytes){ (const char *)box->broker.nonce, sizeof box->broker.nonce });
    memcpy(stream->name, hash.digits, SANDBOX_NAME_DIGITS);
    stream->has_met_secret = parent && parent->audit.destination == stream->destination
                                 ? parent->audit.has_met_secret
                                 : box->is_loaded && destination_redaction(stream->destination)->count;
    if (parent)
        lines_add_birth(box, parent);
    return audit_flush(box, err);
}

hutch_status audit_flush(hutch_sandbox *box, hutch_error *err)
{
    audit_stream *stream = &box->audit;
    buf *lines = &stream->unwritten;
    if (lines->failed)
        return fail(err, HUTCH_NO_MEMORY, "the audit log lost a line when memory ran out; close this sandbox");
    if (lines->len == 0)
        return HUTCH_OK;
    char tag[] = ",\"sandbox\":\"0123456789abcdef\"";
    memcpy(tag + sizeof tag - 2 - SANDBOX_NAME_DIGITS, stream->name, SANDBOX_NAME_DIGITS);
    size_t taken;
    bool was_stepping = box->stepping;
    box->stepping = true; /* which makes the sandbox refuse a callback that uses it */
    hutch_status status = destination_write(stream->destination, buf_bytes(lines), bytes_of(tag), &taken, err);
    box->stepping = was_stepping;
    memmove(lines->ptr, lines->ptr + taken, lines->len - taken);
    buf_truncate(lines, lines->len - taken);
    if (status == HUTCH_OK)
        buf_reset(lines);
    return status;
}

static void flush_in_run(void *sandbox)
{
    if (audit_flush(sandbox, NULL) != HUTCH_OK)
        stop_run(sandbox, STOP_UNAUDITED);
}

void audit_keep_up(hutch_sandbox *box, bool is_in_guest)
{
    if ((box->audit.unwritten.len == 0 && !box->audit.unwritten.failed) || box->run.stop)
        return;
    if (is_in_guest)
        sandbox_call_out(box, flush_in_run, box);
    else
        flush_in_run(box);
}

bool sandbox_before_effect(hutch_sandbox *box)
{
    if (box->audit.destination) {
        audit_keep_up(box, box->run.in_import);
        if (box->run.stop)
            lines_add_withheld(box);
        box->audit.allowed_call = 0;
    }
    return !box->run.stop;
}

void audit_close(hutch_sandbox *box)
{
    audit_stream *stream = &box->audit;
    if (!stream->destination)
        return;
    if (!box->run.paused && (box->run.phase == PHASE_STARTING || box->run.phase == PHASE_RUNNING))
        lines_add_mark(box, "drop");
    if (stream->name[0])
        audit_flush(box, NULL);
    hutch_audit_free(stream->destination);
    buf_free(&stream->unwritten);
}
