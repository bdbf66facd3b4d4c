#include "core/journal/log.h"

#include "core/abi.h"
#include "core/base/json.h"

/* What became of a script or a call, which later entries tell. */
typedef struct {
    const char *word; /* as JSON; NULL while nothing has */
    bytes error;
} ending;

typedef struct {
    buf scripts, calls; /* arrays of endings; ids of calls count up from `first_call` */
    uint64_t first_call;
} endings;

static ending *ending_at(const buf *list, uint64_t index)
{
    return index < list->len / sizeof(ending) ? (ending *)(void *)list->ptr + index : NULL;
}

static void add_ending(buf *list)
{
    buf_add(list, (bytes){ (const char *)&(ending){ 0 }, sizeof(ending) });
}

static void note_answer(ending *call, const journal_entry *entry)
{
    if (entry->kind == ENTRY_ABANDON) {
        call->word = "\"abandoned\"";
        return;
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
            add_ending(&found->scripts);
        } else if (entry.kind == ENTRY_END) {
            ending *script = ending_at(&found->scripts, found->scripts.len / sizeof(ending) - 1);
            if (script && entry.number < COUNT(statuses))
                *script = (ending){ statuses[entry.number], entry.data };
        } else if (entry.kind == ENTRY_CALL) {
            found->first_call = found->first_call ? found->first_call : entry.id;
            add_ending(&found->calls);
        } else if (entry.kind == ENTRY_ANSWER || entry.kind == ENTRY_LATE || entry.kind == ENTRY_ABANDON) {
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

static void write_ending(buf *out, const journal_entry *entry, const char *word, bytes error)
{
    buf_add_text(out, word ? word : "null");
    buf_add(out, BYTES(",\"error\":"));
    write_text_or_null(out, error);
    buf_add_text(out, entry->clipped ? ",\"clipped\":true}" : "}");
}

static void write_script(buf *out, const journal_entry *entry, const ending *end)
{
    buf_add(out, BYTES("{\"kind\":\"script\",\"time\":"));
    buf_add_uint(out, (uint64_t)entry->time);
    buf_add_text(out, entry->number == START_LANG_SH ? ",\"lang\":\"sh\",\"code\":" : ",\"lang\":\"js\",\"code\":");
    json_write_string(out, entry->data);
    buf_add(out, BYTES(",\"status\":"));
    write_ending(out, entry, end->word, end->error);
}

static void write_call(buf *out, const journal_entry *entry, const ending *end)
{
    buf_add(out, BYTES("{\"kind\":\"call\",\"id\":"));
    buf_add_uint(out, entry->id);
    buf_add(out, BYTES(",\"time\":"));
    buf_add_uint(out, (uint64_t)entry->time);
    buf_add(out, BYTES(",\"tool\":"));
    json_write_string(out, entry->name);
    buf_add(out, BYTES(",\"args\":"));
    if (entry->clipped || entry->data.len == 0)
        write_text_or_null(out, entry->data);
    else
        buf_add(out, entry->data);
    buf_add_text(out, entry->number == CALL_ALLOWED  ? ",\"verdict\":\"allow\",\"rule\":"
                      : entry->number == CALL_DENIED ? ",\"verdict\":\"deny\",\"rule\":"
                                                     : ",\"verdict\":\"invalid\",\"rule\":");
    write_text_or_null(out, entry->note);
    buf_add(out, BYTES(",\"outcome\":"));
    write_ending(out, entry, entry->number == CALL_ALLOWED ? end->word : NULL, end->error);
}

void log_write(const journal *j, size_t from, bool with_scripts, buf *out)
{
    endings found = { 0 };
    find_endings(j, from, &found);
    out->failed |= found.scripts.failed || found.calls.failed;
    buf_add_char(out, '[');
    size_t scripts = 0, calls = 0;
    for (journal_entry entry; !out->failed && journal_read(j, &from, &entry);) {
        bool is_script = entry.kind == ENTRY_START && with_scripts;
        if (!is_script && entry.kind != ENTRY_CALL)
            continue;
        if (scripts + calls)
            buf_add_char(out, ',');
        const ending *end = is_script ? ending_at(&found.scripts, scripts++) : ending_at(&found.calls, calls++);
        if (end)
            (is_script ? write_script : write_call)(out, &entry, end);
    }
    buf_add_char(out, ']');
    buf_free(&found.scripts);
    buf_free(&found.calls);
}
