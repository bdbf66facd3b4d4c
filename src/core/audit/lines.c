#include "core/audit/lines.h"

#include "core/audit/line.h"
#include "core/journal/log_files.h"
#include "core/run/stop.h"

static void add_script(hutch_sandbox *box, const journal_entry *entry)
{
    line l = line_begin(box, "script", entry->time);
    line_plain(&l, "lang", entry->number == HUTCH_LANG_SH ? BYTES("sh") : BYTES("js"));
    line_prose(&l, "code", entry->data, false);
    line_finish(&l);
}

static void add_end(hutch_sandbox *box, const journal_entry *entry)
{
    static const char *const statuses[] = { "ok", "error", "limit" };
    line l = line_begin(box, "end", entry->time);
    line_word(&l, "status", statuses, COUNT(statuses), entry->number);
    line_number(&l, "exit_code", entry->id);
    /* A stop's message is hutch's own, and a run that was dropped in loading has no other kind. */
    if (box->run.stop || !box->audit.name[0])
        line_plain(&l, "error", entry->data);
    else
        line_error(&l, entry->data);
    line_finish(&l);
}

/* A request's name is "@METHOD URL". */
static void add_subject(line *l, bytes name, bytes args)
{
    const char *space = bytes_starts(name, BYTES("@")) ? memchr(name.ptr, ' ', name.len) : NULL;
    if (space) {
        line_plain(l, "method", (bytes){ name.ptr + 1, (size_t)(space - name.ptr) - 1 });
        line_text(l, "url", bytes_from(name, (size_t)(space - name.ptr) + 1));
        line_request(l, args, false);
    } else {
        line_plain(l, "tool", name);
        line_json(l, "args", args);
    }
}

static void add_call(hutch_sandbox *box, const journal_entry *entry)
{
    static const char *const verdicts[] = { "allow", "deny", "invalid", "ask" };
    line l = line_begin(box, bytes_starts(entry->name, BYTES("@")) ? "fetch" : "call", entry->time);
    line_number(&l, "id", entry->id);
    add_subject(&l, entry->name, entry->data);
    line_word(&l, "verdict", verdicts, COUNT(verdicts), entry->number);
    line_plain(&l, "rule", entry->note);
    line_finish(&l);
    box->audit.was_request = bytes_starts(entry->name, BYTES("@"));
    box->audit.allowed_call = entry->number == CALL_ALLOWED ? entry->id : 0;
}

/* An approved call is told in full again, since it may have been asked for in another stream. */
static void add_release(hutch_sandbox *box, const journal_entry *release)
{
    journal_entry asked, whole = *release;
    for (size_t at = box->run.journal_start; !whole.name.len && journal_read(&box->journal, &at, &asked);)
        if (asked.kind == ENTRY_CALL && asked.id == release->id)
            whole.name = asked.name;
    whole.data = buf_bytes(&box->broker.args);
    add_call(box, &whole);
}

static void add_review(hutch_sandbox *box, const journal_entry *entry)
{
    static const char *const rulings[] = { "passed", "denied", "changed", "answered" };
    line l = line_begin(box, "review", clock_now_ms(&box->run.clock));
    line_number(&l, "id", entry->id);
    line_word(&l, "intercepted", rulings, COUNT(rulings), entry->number);
    if (entry->number == REVIEW_CHANGED && box->audit.was_request)
        line_request(&l, entry->data, true);
    else if (entry->number == REVIEW_CHANGED)
        line_json(&l, "args", entry->data);
    line_finish(&l);
}

static const char *outcome_of(const journal_entry *entry)
{
    if (entry->kind != ENTRY_ANSWER)
        return entry->kind == ENTRY_LATE ? "late" : "abandoned";
    switch (entry->number) {
    case MESSAGE_VALUE:
        return "ok";
    case MESSAGE_TIMED_OUT:
        return "timeout";
    case MESSAGE_DENIED:
    case MESSAGE_BAD_CALL:
    case MESSAGE_REJECTED:
        return "refused";
    default:
        return "error";
    }
}

static void add_outcome(hutch_sandbox *box, const journal_entry *entry)
{
    line l = line_begin(box, "outcome", entry->time);
    line_number(&l, "id", entry->id);
    line_plain(&l, "outcome", bytes_of(outcome_of(entry)));
    if (entry->check)
        line_number(&l, "status", entry->check);
    line_error(&l, entry->number == MESSAGE_VALUE ? BYTES("") : entry->data);
    line_finish(&l);
}

static void add_ruling(hutch_sandbox *box, const journal_entry *entry)
{
    static const char *const rulings[] = { "approved", "rejected", "settled", "in doubt" };
    line l = line_begin(box, "ruling", entry->time);
    line_number(&l, "id", entry->id);
    line_word(&l, "ruling", rulings, COUNT(rulings), entry->number);
    line_text(&l, "by", entry->name);
    line_finish(&l);
}

static void add_file(hutch_sandbox *box, const journal_entry *entry)
{
    bool is_allowed = entry->number == CALL_ALLOWED;
    line l = line_begin(box, "file", entry->time);
    line_plain(&l, "op", bytes_of(file_operation_name(entry->id)));
    line_text(&l, "path", entry->name);
    if (entry->data.len)
        line_text(&l, "to", entry->data);
    line_plain(&l, "verdict", is_allowed ? BYTES("allow") : BYTES("deny"));
    line_plain(&l, "rule", entry->note);
    buf_add_text(&l.text, entry->check & FILE_ALSO_READS ? ",\"reads\":true" : "");
    buf_add_text(&l.text, entry->check & FILE_WAS_CHANGED ? ",\"changed\":true" : "");
    buf_add_text(&l.text, entry->check & FILE_WAS_ANSWERED ? ",\"answered\":true" : "");
    line_finish(&l);
    box->audit.file_outcome = is_allowed ? ALLOWED_FILE_DUE : DENIED_FILE_DUE;
}

static void add_file_outcome(hutch_sandbox *box, const journal_entry *entry)
{
    if (box->audit.file_outcome == NO_FILE_DUE)
        return;
    line l = line_begin(box, "outcome", clock_now_ms(&box->run.clock));
    line_plain(&l, "outcome",
               bytes_of(box->audit.file_outcome == DENIED_FILE_DUE ? "refused"
                        : entry->id                                ? "error"
                                                                   : "ok"));
    if (entry->id)
        line_plain(&l, "error", bytes_of(wasi_error_words(entry->id)));
    else
        line_error(&l, entry->data);
    line_finish(&l);
    box->audit.file_outcome = NO_FILE_DUE;
}

static void add_resume(hutch_sandbox *box, const journal_entry *entry)
{
    line l = line_begin(box, "resume", entry->time);
    line_finish(&l);
}

void lines_add_entry(void *sandbox, const journal_entry *entry)
{
    static void (*const writers[ENTRY_KINDS])(hutch_sandbox *, const journal_entry *) = {
        [ENTRY_START] = add_script,    [ENTRY_END] = add_end,          [ENTRY_CALL] = add_call,
        [ENTRY_RELEASE] = add_release, [ENTRY_ANSWER] = add_outcome,   [ENTRY_LATE] = add_outcome,
        [ENTRY_ABANDON] = add_outcome, [ENTRY_RULING] = add_ruling,    [ENTRY_GO_ON] = add_resume,
        [ENTRY_REVIEW] = add_review,   [ENTRY_FILE_EFFECT] = add_file, [ENTRY_FILE_OUTCOME] = add_file_outcome,
    };
    if (writers[entry->kind])
        writers[entry->kind](sandbox, entry);
}

void lines_add_mark(hutch_sandbox *box, const char *kind)
{
    if (!box->audit.destination)
        return;
    line l = line_begin(box, kind, clock_now_ms(&box->run.clock));
    line_finish(&l);
}

void lines_add_birth(hutch_sandbox *box, const hutch_sandbox *parent)
{
    line l = line_begin(box, box->is_loaded ? "fork" : "child", platform_wall_ms());
    line_plain(&l, "parent", bytes_of(parent->audit.name));
    line_finish(&l);
}

void lines_add_withheld(hutch_sandbox *box)
{
    audit_stream *stream = &box->audit;
    if (!stream->allowed_call && !stream->file_outcome)
        return;
    line l = line_begin(box, "outcome", clock_now_ms(&box->run.clock));
    if (stream->allowed_call)
        line_number(&l, "id", stream->allowed_call);
    stream->file_outcome = NO_FILE_DUE;
    line_plain(&l, "outcome", BYTES("withheld"));
    line_error(&l, BYTES(""));
    line_finish(&l);
}
