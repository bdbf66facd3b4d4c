/* The calls of a run that failed, so that the model does not repeat what has already happened. */
#include "core/base/utf8.h"
#include "core/run/json_scan.h"
#include "core/run/render.h"

enum { MOST_LISTED = 30, LATEST_LISTED = 10, MOST_TOOLS = 20, ARGS_ROOM = 160, LONGEST_TEXT = 120 };

typedef enum { SUCCEEDED, FAILED, TIMED_OUT, LATE, UNANSWERED, DENIED, INVALID, UNAPPROVED, FATE_COUNT } fate;

static const char *const fate_names[FATE_COUNT] = {
    [SUCCEEDED] = "ok",
    [FAILED] = "failed",
    [TIMED_OUT] = "timed out (may have taken effect)",
    [LATE] = "answered too late (may have taken effect)",
    [UNANSWERED] = "unanswered (may have taken effect)",
    [DENIED] = "denied (not made)",
    [INVALID] = "invalid (not made)",
    [UNAPPROVED] = "needs approval (not made)",
};

/* Pieces of the JSON text. */
typedef struct {
    bytes tool, args, error;
    fate fate;
} call;

typedef struct {
    bytes tool;
    size_t counts[FATE_COUNT];
} tally;

typedef struct {
    size_t count, made;
    call latest[MOST_LISTED]; /* a ring */
    size_t tool_count;
    tally tools[MOST_TOOLS + 1]; /* the last is for all the others */
} history;

static fate fate_of(bytes verdict, bytes outcome)
{
    if (!bytes_is(verdict, "allow"))
        return bytes_is(verdict, "invalid") ? INVALID : bytes_is(verdict, "ask") ? UNAPPROVED : DENIED;
    static const char *const outcomes[] = {
        [SUCCEEDED] = "ok", [FAILED] = "error", [TIMED_OUT] = "timeout", [LATE] = "late"
    };
    for (fate f = 0; f < COUNT(outcomes); f++)
        if (bytes_is(outcome, outcomes[f]))
            return f;
    return UNANSWERED;
}

static call read_call(bytes entry)
{
    bytes tool = { 0 }, args = { 0 }, error = { 0 }, verdict = { 0 }, outcome = { 0 };
    for (json_scan scan = json_scan_start(entry); json_scan_next(&scan);) {
        bytes key = json_scan_unquote(scan.key), text = json_scan_unquote(scan.value);
        tool = bytes_is(key, "tool") || bytes_is(key, "method") ? text : tool;
        args = bytes_is(key, "args") || bytes_is(key, "url") ? scan.value : args;
        error = bytes_is(key, "error") ? text : error;
        verdict = bytes_is(key, "verdict") ? text : verdict;
        outcome = bytes_is(key, "outcome") ? text : outcome;
    }
    return (call){ tool, args, error, fate_of(verdict, outcome) };
}

static void remember(history *h, const call *c)
{
    h->latest[h->count++ % MOST_LISTED] = *c;
    h->made += c->fate < DENIED;
    size_t row = 0;
    while (row < h->tool_count && row < MOST_TOOLS && !bytes_equal(h->tools[row].tool, c->tool))
        row++;
    if (row == h->tool_count)
        h->tools[h->tool_count++].tool = row < MOST_TOOLS ? c->tool : BYTES("other tools");
    h->tools[row].counts[c->fate]++;
}

static void write_clipped(buf *out, bytes text)
{
    utf8_add_repaired(out, utf8_clip(text, LONGEST_TEXT));
    buf_add_text(out, text.len > LONGEST_TEXT ? "..." : "");
}

static void write_call(buf *out, const call *c)
{
    buf_add_text(out, "\n  ");
    write_clipped(out, c->tool);
    buf_add_char(out, '(');
    if (!bytes_is(c->args, "{}") && !bytes_is(c->args, "null"))
        render_value(c->args, ARGS_ROOM, NULL, out);
    buf_printf(out, ") %s", fate_names[c->fate]);
    if (c->fate == FAILED && c->error.len) {
        buf_add_text(out, ": ");
        write_clipped(out, c->error);
    }
}

static void write_tally(buf *out, const tally *row)
{
    buf_add_text(out, "\n  ");
    write_clipped(out, row->tool);
    const char *separator = ": ";
    for (fate f = 0; f < FATE_COUNT; f++) {
        if (row->counts[f]) {
            buf_printf(out, "%s%zu %s", separator, row->counts[f], fate_names[f]);
            separator = ", ";
        }
    }
}

/* Replaces what follows `start` with the last `listed` calls, after totals unless that is all of them. */
static bool attempt(const history *h, size_t listed, size_t start, size_t room, buf *out)
{
    buf_truncate(out, start);
    buf_add_text(out, h->made ? "calls so far (not undone):" : "calls so far:");
    for (size_t i = 0; listed < h->count && i < h->tool_count; i++)
        write_tally(out, &h->tools[i]);
    if (listed && listed < h->count)
        buf_printf(out, "\nthe last %zu:", listed);
    for (size_t i = h->count - listed; i < h->count; i++)
        write_call(out, &h->latest[i % MOST_LISTED]);
    return utf8_count(bytes_from(buf_bytes(out), start)) <= room;
}

void render_calls(bytes calls, size_t room, buf *out)
{
    history h = { 0 };
    for (json_scan scan = json_scan_start(calls); json_scan_next(&scan);) {
        call c = read_call(scan.value);
        remember(&h, &c);
    }
    size_t start = out->len;
    if (h.count == 0 || (h.count <= MOST_LISTED && attempt(&h, h.count, start, room, out)))
        return;
    for (size_t listed = LATEST_LISTED;; listed /= 2) {
        if (listed < h.count && attempt(&h, listed, start, room, out))
            return;
        if (listed == 0)
            break;
    }
    buf_truncate(out, start);
    buf_printf(out, "calls made: %zu", h.made);
    if (out->len - start > room) {
        buf_truncate(out, start);
        buf_add_text(out, "calls were made");
    }
}
