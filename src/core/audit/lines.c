#include "core/audit/lines.h"

#include "core/audit/destination.h"
#include "core/journal/log_files.h"
#include "core/run/stop.h"

typedef struct {
    hutch_sandbox *box;
    const redaction *redaction;
    buf text;
} line;

static line begin(hutch_sandbox *box, const char *kind, int64_t time_ms)
{
    line l = { box, destination_redaction(box->audit.destination) };
    buf_printf(&l.text, "{\"kind\":\"%s\",\"time\":%lld", kind, (long long)time_ms);
    return l;
}

/* The length of the character at the start of `text`, if JSON allows it but it ends a line for some readers or
 * commands a terminal. Otherwise 0. */
static size_t troublesome(bytes text, unsigned *code)
{
    const uint8_t *at = (const uint8_t *)text.ptr;
    size_t len = at[0] == 0x7F                                                              ? 1
                 : at[0] == 0xC2 && text.len > 1 && at[1] < 0xA0                            ? 2
                 : at[0] == 0xE2 && text.len > 2 && at[1] == 0x80 && (at[2] & 0xFE) == 0xA8 ? 3
                                                                                            : 0;
    if (len)
        *code = len == 3 ? 0x2000 | (at[2] & 0x3FU) : at[len - 1];
    return len;
}

static void finish(line *l)
{
    buf *out = &l->box->audit.unwritten;
    bytes text = buf_bytes(&l->text);
    size_t from = 0;
    for (size_t at = 0; at < text.len; at++) {
        unsigned code;
        size_t len = troublesome(bytes_from(text, at), &code);
        if (len) {
            buf_add(out, (bytes){ text.ptr + from, at - from });
            buf_printf(out, "\\u%04x", code);
            from = at + len;
        }
    }
    buf_add(out, bytes_from(text, from));
    buf_add_char(out, '\n');
    out->failed |= l->text.failed;
    buf_free(&l->text);
}

/* Members */

static void add_key(line *l, const char *key)
{
    buf_add(&l->text, BYTES(",\""));
    buf_add_text(&l->text, key);
    buf_add(&l->text, BYTES("\":"));
}

static void add_number(line *l, const char *key, uint64_t number)
{
    add_key(l, key);
    buf_add_uint(&l->text, number);
}

/* Text of hutch's or the application's own. Empty is null. */
static void add_plain(line *l, const char *key, bytes text)
{
    add_key(l, key);
    if (text.len)
        json_write_string(&l->text, text);
    else
        buf_add(&l->text, BYTES("null"));
}

static void add_word(line *l, const char *key, const char *const *words, size_t count, uint64_t index)
{
    add_plain(l, key, bytes_of(index < count ? words[index] : NULL));
}

static void add_redacted(line *l, const char *key)
{
    add_plain(l, key, BYTES(REDACTED));
    l->box->audit.has_met_secret = true;
}

static void add_text(line *l, const char *key, bytes text)
{
    if (text.len && redaction_names(l->redaction, bytes_of(key))) {
        add_redacted(l, key);
    } else if (text.len) {
        add_key(l, key);
        l->box->audit.has_met_secret |= redact_string(l->redaction, text, &l->text);
    } else {
        add_plain(l, key, text);
    }
}

/* Nobody can tell which part of a script or a message is a field's value, so all of it goes or none. */
static void add_prose(line *l, const char *key, bytes text, bool is_suspect)
{
    if (text.len &&
        (is_suspect || redaction_names(l->redaction, bytes_of(key)) || redaction_is_mentioned(l->redaction, text)))
        add_redacted(l, key);
    else
        add_plain(l, key, text);
}

static void add_error(line *l, bytes message)
{
    add_prose(l, "error", message, l->box->audit.has_met_secret);
}

/* `text` is JSON that the core wrote, or empty. */
static void add_arguments(line *l, bytes text)
{
    arena scratch = { 0 };
    json *args;
    if (text.len == 0) {
        add_plain(l, "args", text);
        l->box->audit.has_met_secret |= l->redaction->count > 0; /* the error may quote what could not be read */
    } else if (l->redaction->count == 0) {
        add_key(l, "args");
        buf_add(&l->text, text);
    } else if (redaction_names(l->redaction, BYTES("args")) ||
               json_parse(&scratch, text, JSON_DEEPEST, &args, NULL) != HUTCH_OK) {
        add_redacted(l, "args");
    } else {
        add_key(l, "args");
        l->box->audit.has_met_secret |= redact_value(l->redaction, args, &l->text);
    }
    arena_free(&scratch);
}

/* Lines */

static void add_script(hutch_sandbox *box, const journal_entry *entry)
{
    line l = begin(box, "script", entry->time);
    add_plain(&l, "lang", entry->number == HUTCH_LANG_SH ? BYTES("sh") : BYTES("js"));
    add_prose(&l, "code", entry->data, false);
    finish(&l);
}

static void add_end(hutch_sandbox *box, const journal_entry *entry)
{
    static const char *const statuses[] = { "ok", "error", "limit" };
    line l = begin(box, "end", entry->time);
    add_word(&l, "status", statuses, COUNT(statuses), entry->number);
    add_number(&l, "exit_code", entry->id);
    /* A stop's message is hutch's own, and a run that was dropped in loading has no other kind. */
    if (box->run.stop || !box->audit.name[0])
        add_plain(&l, "error", entry->data);
    else
        add_error(&l, entry->data);
    finish(&l);
}

static void add_call(hutch_sandbox *box, const journal_entry *entry)
{
    static const char *const verdicts[] = { "allow", "deny", "invalid", "ask" };
    line l = begin(box, "call", entry->time);
    add_number(&l, "id", entry->id);
    add_plain(&l, "tool", entry->name);
    add_arguments(&l, entry->data);
    add_word(&l, "verdict", verdicts, COUNT(verdicts), entry->number);
    add_plain(&l, "rule", entry->note);
    finish(&l);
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
    line l = begin(box, "outcome", entry->time);
    add_number(&l, "id", entry->id);
    add_plain(&l, "outcome", bytes_of(outcome_of(entry)));
    add_error(&l, entry->number == MESSAGE_VALUE ? BYTES("") : entry->data);
    finish(&l);
}

static void add_ruling(hutch_sandbox *box, const journal_entry *entry)
{
    static const char *const rulings[] = { "approved", "rejected", "settled", "in doubt" };
    line l = begin(box, "ruling", entry->time);
    add_number(&l, "id", entry->id);
    add_word(&l, "ruling", rulings, COUNT(rulings), entry->number);
    add_text(&l, "by", entry->name);
    finish(&l);
}

static void add_file(hutch_sandbox *box, const journal_entry *entry)
{
    bool is_allowed = entry->number == CALL_ALLOWED;
    line l = begin(box, "file", entry->time);
    add_plain(&l, "op", bytes_of(file_operation_name(entry->id)));
    add_text(&l, "path", entry->name);
    if (entry->data.len)
        add_text(&l, "to", entry->data);
    add_plain(&l, "verdict", is_allowed ? BYTES("allow") : BYTES("deny"));
    add_plain(&l, "rule", entry->note);
    buf_add_text(&l.text, entry->check & FILE_ALSO_READS ? ",\"reads\":true" : "");
    buf_add_text(&l.text, entry->check & FILE_WAS_CHANGED ? ",\"changed\":true" : "");
    buf_add_text(&l.text, entry->check & FILE_WAS_ANSWERED ? ",\"answered\":true" : "");
    finish(&l);
    box->audit.file_outcome = is_allowed ? ALLOWED_FILE_DUE : DENIED_FILE_DUE;
}

static void add_file_outcome(hutch_sandbox *box, const journal_entry *entry)
{
    if (box->audit.file_outcome == NO_FILE_DUE)
        return;
    line l = begin(box, "outcome", clock_now_ms(&box->run.clock));
    add_plain(&l, "outcome",
              bytes_of(box->audit.file_outcome == DENIED_FILE_DUE ? "refused"
                       : entry->id                                ? "error"
                                                                  : "ok"));
    if (entry->id)
        add_plain(&l, "error", bytes_of(wasi_error_words(entry->id)));
    else
        add_error(&l, entry->data);
    finish(&l);
    box->audit.file_outcome = NO_FILE_DUE;
}

static void add_resume(hutch_sandbox *box, const journal_entry *entry)
{
    line l = begin(box, "resume", entry->time);
    finish(&l);
}

void lines_add_entry(void *sandbox, const journal_entry *entry)
{
    static void (*const writers[ENTRY_KINDS])(hutch_sandbox *, const journal_entry *) = {
        [ENTRY_START] = add_script,
        [ENTRY_END] = add_end,
        [ENTRY_CALL] = add_call,
        [ENTRY_RELEASE] = add_release,
        [ENTRY_ANSWER] = add_outcome,
        [ENTRY_LATE] = add_outcome,
        [ENTRY_ABANDON] = add_outcome,
        [ENTRY_RULING] = add_ruling,
        [ENTRY_GO_ON] = add_resume,
        [ENTRY_FILE_EFFECT] = add_file,
        [ENTRY_FILE_OUTCOME] = add_file_outcome,
    };
    if (writers[entry->kind])
        writers[entry->kind](sandbox, entry);
}

void lines_add_mark(hutch_sandbox *box, const char *kind)
{
    if (!box->audit.destination)
        return;
    line l = begin(box, kind, clock_now_ms(&box->run.clock));
    finish(&l);
}

void lines_add_birth(hutch_sandbox *box, const hutch_sandbox *parent)
{
    line l = begin(box, box->is_loaded ? "fork" : "child", platform_wall_ms());
    add_plain(&l, "parent", bytes_of(parent->audit.name));
    finish(&l);
}

void lines_add_withheld(hutch_sandbox *box)
{
    audit_stream *stream = &box->audit;
    if (!stream->allowed_call && !stream->file_outcome)
        return;
    line l = begin(box, "outcome", clock_now_ms(&box->run.clock));
    if (stream->allowed_call)
        add_number(&l, "id", stream->allowed_call);
    stream->file_outcome = NO_FILE_DUE;
    add_plain(&l, "outcome", BYTES("withheld"));
    add_error(&l, BYTES(""));
    finish(&l);
}
