#include "core/run/output.h"

#include "core/base/utf8.h"
#include "core/run/stop.h"

enum { MOST_GUEST_NOTES = 20, LONGEST_NOTE = 2000, LONGEST_ERROR = 64 << 10 };

typedef struct {
    const hutch_run *request;
    uint32_t stream;
    bytes data;
} streamed;

static void stream_out(void *arg)
{
    const streamed *piece = arg;
    piece->request->on_output(piece->request->user, piece->stream, piece->data.ptr, piece->data.len);
}

static void add_output(hutch_sandbox *box, guest_channel stream, bytes data)
{
    run *r = &box->run;
    uint64_t used = r->result->out.len + r->result->err.len; /* may be past the limit of a later load */
    uint64_t room = used < box->limits.output_bytes ? box->limits.output_bytes - used : 0;
    bytes kept = data.len > room ? utf8_clip(data, (size_t)room) : data;
    buf *to = stream == CHANNEL_STDOUT ? &r->result->out : &r->result->err;
    buf_add(to, kept);
    if (r->request.on_output && kept.len && !to->failed)
        sandbox_call_out(box, stream_out,
                         &(streamed){ &r->request, stream, bytes_from(buf_bytes(to), to->len - kept.len) });
    if (to->failed || kept.len < data.len)
        stop_run(box, to->failed ? STOP_HOST_FAILED : STOP_OUTPUT);
}

void output_note(hutch_sandbox *box, bytes text)
{
    buf *notes = &box->run.result->notes;
    buf quoted = { 0 };
    json_write_string(&quoted, utf8_clip(text, LONGEST_NOTE));
    if (!quoted.failed && !(notes->len && strstr(notes->ptr, quoted.ptr))) {
        if (notes->len)
            buf_truncate(notes, notes->len - 1);
        buf_add_char(notes, notes->len ? ',' : '[');
        buf_add(notes, buf_bytes(&quoted));
        buf_add_char(notes, ']');
        box->run.note_count++;
    }
    notes->failed |= quoted.failed;
    buf_free(&quoted);
}

/* The application parses the value, so a guest that was taken over must not be able to make it malformed. */
static void set_value(hutch_sandbox *box, bytes text)
{
    if (text.len > box->limits.value_bytes || json_has_more_items(text, limits_most_items(&box->limits))) {
        stop_run(box, STOP_VALUE);
        return;
    }
    hutch_status status = json_validate(text, (size_t)box->limits.value_depth + 1); /* a tag adds a level */
    if (status != HUTCH_OK) {
        stop_run(box, status == HUTCH_NO_MEMORY ? STOP_HOST_FAILED : STOP_CRASH);
        return;
    }
    buf_reset(&box->run.result->value);
    buf_add(&box->run.result->value, text);
}

bool output_accept(hutch_sandbox *box, guest_channel channel, bytes data)
{
    run *r = &box->run;
    if (r->stop)
        return false;
    if (channel == CHANNEL_STDOUT || channel == CHANNEL_STDERR) {
        add_output(box, channel, data);
    } else if (channel == CHANNEL_NOTE) {
        if (r->note_count < MOST_GUEST_NOTES)
            output_note(box, data);
        else
            output_note(box, BYTES("There were more notes than these."));
    } else if (channel == CHANNEL_VALUE) {
        set_value(box, data);
    } else if (channel == CHANNEL_ERROR || channel == CHANNEL_LIMIT) {
        if (r->result->error.len == 0) {
            utf8_add_repaired(&r->result->error, utf8_clip(data, LONGEST_ERROR));
            r->hit_guest_limit = channel == CHANNEL_LIMIT;
        }
    } else {
        return false;
    }
    return !r->stop;
}
