#include "core/journal/log.h"

#include "core/abi.h"
#include "core/base/json.h"
#include "core/journal/log_files.h"
#include "core/run/json_scan.h"
#include "core/run/review.h"

/* What became of a script or a call, which later entries tell. */
typedef struct {
    const char *word; /* as JSON; NULL while nothing has */
    bytes error;
    int64_t ended_ms;
    /* Of a call */
    call_verdict verdict;
    const char *ruling;
    bytes by;
    int64_t ruled_ms;
    uint64_t http_status;
    bool is_refused;       /* after it was allowed, for the address that it led to */
    journal_entry review;  /* its kind is 0 if there was none */
    journal_entry changed; /* the same, for a release with other arguments */
} ending;

typedef struct {
    buf scripts, calls; /* arrays of endings; ids of calls count up from `first_call` */
    uint64_t first_call;
    uint64_t dropped;
    size_t replayable_from; /* a position in the journal */
} endings;

bool log_lists(entry_kind kind)
{
    return kind == ENTRY_START || kind == ENTRY_CALL || kind == ENTRY_FILE_EFFECT;
}

bool log_uses(entry_kind kind)
{
    return log_lists(kind) || entry_logs_file(kind) || kind == ENTRY_END || kind == ENTRY_ANSWER ||
           kind == ENTRY_LATE || kind == ENTRY_ABANDON || kind == ENTRY_RULING || kind == ENTRY_RELEASE ||
           kind == ENTRY_REVIEW;
}

static ending *ending_at(const buf *list, uint64_t index)
{
    return index < list->len / sizeof(ending) ? (ending *)(void *)list->ptr + index : NULL;
}

static void add_ending(buf *list, call_verdict decided)
{
    buf_add(list, (bytes){ (const char *)&(ending){ .verdict = decided }, sizeof(ending) });
}

static void note_answer(ending *call, const journal_entry *entry)
{
    static const char *const rulings[] = { "approved", "rejected", "settled", "in doubt" };
    if (entry->kind == ENTRY_RELEASE) {
        call->verdict = (call_verdict)entry->number;
        call->changed = entry->name.len ? *entry : call->changed;
        return;
    }
    if (entry->kind == ENTRY_REVIEW) {
        call->review = *entry;
        return;
    }
    if (entry->kind == ENTRY_RULING) {
        call->ruling = entry->number < COUNT(rulings) ? rulings[entry->number] : NULL;
        call->by = entry->name;
        call->ruled_ms = entry->time;
        call->verdict = call->verdict == CALL_WAITING && entry->number == RULING_REJECTED ? CALL_DENIED : call->verdict;
        return;
    }
    call->ended_ms = entry->time;
    if (entry->kind == ENTRY_ABANDON) {
        call->word = "\"abandoned\"";
        return;
    }
    call->http_status = entry->check;
    if (entry->number == MESSAGE_DENIED && call->verdict == CALL_ALLOWED) {
        call->verdict = CALL_DENIED;
        call->is_refused = true;
    }
    if (entry->number != MESSAGE_VALUE)
        call->error = entry->data;
    call->word = entry->kind == ENTRY_LATE            ? "\"late\""
                 : entry->number == MESSAGE_VALUE     ? "\"ok\""
                 : entry->number == MESSAGE_TIMED_OUT ? "\"timeout\""
                                                      : "\"error\"";
}

static void find_endings(const journal *j, size_t at, endings *found)
{
    static const char *const statuses[] = { "\"ok\"", "\"error\"", "\"limit\"" };
    for (journal_entry entry; journal_read(j, &at, &entry);) {
        if (entry.kind == ENTRY_START) {
            add_ending(&found->scripts, CALL_ALLOWED);
        } else if (entry.kind == ENTRY_END) {
            ending *script = ending_at(&found->scripts, found->scripts.len / sizeof(ending) - 1);
            if (script && entry.number < COUNT(statuses))
                *script = (ending){ statuses[entry.number], entry.data, entry.time };
        } else if (entry.kind == ENTRY_CALL) {
            found->first_call = found->first_call ? found->first_call : entry.id;
            add_ending(&found->calls, (call_verdict)entry.number);
        } else if (entry.kind == ENTRY_BASE) {
            found->dropped = entry.number;
            found->replayable_from = at;
        } else if (entry.kind == ENTRY_FULL) {
            found->replayable_from = SIZE_MAX;
        } else if (log_uses(entry.kind) && !entry_logs_file(entry.kind)) {
            ending *call = ending_at(&found->calls, entry.id - found->first_call);
            if (call)
                note_answer(call, &entry);
        }
    }
}

static void write_text_or_null(buf *out, bytes text)
{
    if (text.len)
        json_write_string(out, text);
    else
        buf_add(out, BYTES("null"));
}

static void write_ending(buf *out, const journal_entry *entry, const char *word, const ending *end)
{
    buf_add_text(out, word ? word : "null");
    buf_add(out, BYTES(",\"error\":"));
    write_text_or_null(out, end->error);
    if (end->ended_ms) {
        buf_add(out, BYTES(",\"end_time\":"));
        buf_add_uint(out, (uint64_t)end->ended_ms);
    }
    if (end->ruling) {
        buf_printf(out, ",\"ruling\":\"%s\",\"ruling_time\":%lld,\"by\":", end->ruling, (long long)end->ruled_ms);
        write_text_or_null(out, end->by);
    }
    buf_add_text(out, entry->clipped ? ",\"clipped\":true" : "");
}

static void write_script(buf *out, const journal_entry *entry, const ending *end)
{
    buf_add(out, BYTES("{\"kind\":\"script\",\"time\":"));
    buf_add_uint(out, (uint64_t)entry->time);
    buf_add_text(out, entry->number == START_LANG_SH ? ",\"lang\":\"sh\",\"code\":" : ",\"lang\":\"js\",\"code\":");
    json_write_string(out, entry->data);
    buf_add(out, BYTES(",\"status\":"));
    write_ending(out, entry, end->word, end);
}

static bool holds_json(buf *out, const journal_entry *entry)
{
    hutch_status soundness = entry->clipped ? HUTCH_INVALID : json_validate(entry->data, JSON_DEEPEST);
    out->failed |= soundness == HUTCH_NO_MEMORY;
    return soundness == HUTCH_OK;
}

static void write_args(buf *out, const journal_entry *entry)
{
    if (holds_json(out, entry))
        buf_add(out, entry->data);
    else
        write_text_or_null(out, entry->data);
}

static void write_request(buf *out, const journal_entry *entry, const ending *end)
{
    bytes label = bytes_from(entry->name, entry->name.len > 0), headers = BYTES("null"), body = headers;
    const char *space = memchr(label.ptr, ' ', label.len);
    size_t method_len = space ? (size_t)(space - label.ptr) : 0;
    buf_add(out, BYTES(",\"method\":"));
    json_write_string(out, (bytes){ label.ptr, method_len });
    buf_add(out, BYTES(",\"url\":"));
    json_write_string(out, bytes_from(label, method_len + (space != NULL)));
    bool is_object = bytes_starts(entry->data, BYTES("{")) && holds_json(out, entry);
    for (json_scan scan = json_scan_start(is_object ? entry->data : BYTES("{}")); json_scan_next(&scan);) {
        headers = bytes_is(scan.key, "\"headers\"") ? scan.value : headers;
        body = bytes_is(scan.key, "\"body\"") ? scan.value : body;
    }
    buf_printf(out, ",\"headers\":%.*s,\"body\":", BYTES_ARG(headers));
    buf_add(out, body);
    buf_add(out, BYTES(",\"status\":"));
    if (end->http_status)
        buf_add_uint(out, end->http_status);
    else
        buf_add(out, BYTES("null"));
}

static void write_review(buf *out, const journal_entry *entry)
{
    static const char *const rulings[] = { "passed", "denied", "changed", "answered" };
    if (!entry->kind || entry->number >= COUNT(rulings))
        return;
    buf_printf(out, ",\"intercepted\":\"%s\"", rulings[entry->number]);
    if (entry->number == REVIEW_CHANGED) {
        buf_add(out, BYTES(",\"original\":"));
        write_args(out, entry);
    }
}

static void write_call(buf *out, const journal_entry *entry, const ending *end)
{
    const journal_entry *made = end->changed.kind ? &end->changed : entry;
    buf_add(out, entry_is_request(entry) ? BYTES("{\"kind\":\"fetch\",\"id\":") : BYTES("{\"kind\":\"call\",\"id\":"));
    buf_add_uint(out, entry->id);
    buf_add(out, BYTES(",\"time\":"));
    buf_add_uint(out, (uint64_t)entry->time);
    if (entry_is_request(entry)) {
        write_request(out, made, end);
    } else {
        buf_add(out, BYTES(",\"tool\":"));
        json_write_string(out, entry->name);
        buf_add(out, BYTES(",\"args\":"));
        write_args(out, made);
    }
    write_review(out, &end->review);
    static const char *const verdicts[] = { "allow", "deny", "invalid", "ask" };
    buf_add(out, BYTES(",\"verdict\":\""));
    buf_add_text(out, verdicts[end->verdict < COUNT(verdicts) ? end->verdict : CALL_INVALID]);
    buf_add(out, BYTES("\",\"rule\":"));
    write_text_or_null(out, end->is_refused ? (bytes){ 0 } : entry->note);
    buf_add(out, BYTES(",\"outcome\":"));
    write_ending(out, entry, end->verdict == CALL_ALLOWED || end->verdict == CALL_WAITING ? end->word : NULL, end);
}

void log_write(const journal *j, size_t from, bool with_scripts, buf *out)
{
    endings found = { 0 };
    find_endings(j, from, &found);
    out->failed |= found.scripts.failed || found.calls.failed;
    buf_add_char(out, '[');
    if (found.dropped)
        buf_printf(out, "{\"kind\":\"gap\",\"dropped\":%llu}", (unsigned long long)found.dropped);
    size_t scripts = 0, calls = 0, lines = found.dropped > 0, number = 1;
    for (journal_entry entry; !out->failed && journal_read(j, &from, &entry); number++) {
        bool is_script = entry.kind == ENTRY_START && with_scripts;
        bool is_file = entry.kind == ENTRY_FILE_EFFECT && with_scripts;
        if (!is_script && !is_file && entry.kind != ENTRY_CALL)
            continue;
        if (lines++)
            buf_add_char(out, ',');
        if (is_file)
            file_log_write(j, &entry, from, out);
        const ending *end = is_file     ? NULL
                            : is_script ? ending_at(&found.scripts, scripts++)
                                        : ending_at(&found.calls, calls++);
        if (end)
            (is_script ? write_script : write_call)(out, &entry, end);
        if (is_script && from <= found.replayable_from)
            buf_add_text(out, ",\"replayable\":false");
        if (with_scripts)
            buf_printf(out, ",\"entry\":%zu", number);
        buf_add_char(out, '}');
    }
    buf_add_char(out, ']');
    buf_free(&found.scripts);
    buf_free(&found.calls);
}
