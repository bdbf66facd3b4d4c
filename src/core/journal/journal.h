/* Everything that came into a sandbox from outside, in order. The guest is a function of these entries, and the audit
 * log is a view of them. Saves hold them, so no number or meaning here ever changes. */
#pragma once

#include "core/base/buf.h"

/* A slice is the guest's running after one ENTRY_RESUME. A `step` counts its calls to imports in that slice, from 1.
 * Times are milliseconds since 1970. */
typedef enum {
    /* At creation and at each load. id: the start of the build's id. number: OPTIONS_ flags. name: time zone.
     * data: environment. note: the limits, as numbers in the order of hutch_limits */
    ENTRY_OPTIONS = 1,
    ENTRY_START = 2,  /* time. id: flags. number: language. name: the script's name and arguments. data: the code */
    ENTRY_RESUME = 3, /* number: the guest_message delivered. id: its call */
    /* time, id. number: call_verdict. check: a hash of the request. name: tool. data: arguments. note: deciding rule */
    ENTRY_CALL = 4,
    ENTRY_ANSWER = 5,       /* time, id. number: guest_message. data: the value or message */
    ENTRY_ABANDON = 6,      /* time, id */
    ENTRY_LATE = 7,         /* as ENTRY_ANSWER, for a call that nobody awaits any more */
    ENTRY_CLOCK = 8,        /* in a slice. time: the new reading. number: which of the slice's reads, from 0 */
    ENTRY_ENTROPY = 9,      /* in a slice. data */
    ENTRY_INPUT = 10,       /* data: standard input. In a slice, more of it; none is its end */
    ENTRY_STOP = 11,        /* in or after a slice. id: stop_reason. number: the first step that saw it */
    ENTRY_RESET = 12,       /* the guest was replaced by a fresh one */
    ENTRY_END = 13,         /* time. id: exit code. number: status. check: a hash of value and output. data: error */
    ENTRY_NONCE = 14,       /* data: what makes this sandbox's idempotency keys its own */
    ENTRY_FILE_WRITE = 15,  /* by the application. time. name: absolute path. data: content. id: see files_apply() */
    ENTRY_FILE_REMOVE = 16, /* by the application. time. name: absolute path */
    ENTRY_QUERY = 17,       /* in a slice, once after each ENTRY_OPTIONS. name: guest_query as a byte, and key. data */
    ENTRY_RULING = 18,      /* on a pending call. time, id. number: ruling. name: who made it */
    ENTRY_RELEASE = 19,     /* an approved call is decided again. time, id. number: call_verdict. note: deciding rule */
    ENTRY_GO_ON = 20,       /* after a pause. time. number: the milliseconds that the run has spent paused */
    ENTRY_OUTPUT = 21,      /* of a stopped run. number: guest_channel; notes are a JSON array. data */
    ENTRY_FILES = 22,       /* what a stopped run changed. data: a snapshot */
    ENTRY_FULL = 23, /* from here the history is incomplete: data and notes are clipped, slices have no entries */
    ENTRY_BASE = 24, /* what precedes is kept only for the log. id: the last call's. number: entries dropped */
    /* Follows the ENTRY_CALL or ENTRY_RELEASE that the application intercepted. id. number: review_ruling. data: the
     * arguments before a change. The ENTRY_RELEASE of a changed call has the new ones as its data */
    ENTRY_REVIEW = 25,
    ENTRY_LAST_INPUT = 26, /* during a pause. data: the rest of standard input */
    /* After ENTRY_OPTIONS, if there are any. time. data: for each, its mode as a digit, its path and a NUL */
    ENTRY_MOUNTS = 40,
    ENTRY_HOST_FILE =
        41, /* in a slice, what a host folder answered. id: WASI error. check: a hash of the request. data */
    /* In a slice, unless an operation simply went ahead. number: which of the slice's checks, from 0. id: gate_action.
     * name, note: the changed paths. data: the answer, or a note for the model */
    ENTRY_FILE_RULING = 42,
    /* In a slice, for the log. time. id: file_operation. number: call_verdict. check: HUTCH_EFFECT_ of on_effect.
     * name: path. data: second path. note: deciding rule */
    ENTRY_FILE_EFFECT = 43,
    ENTRY_FILE_OUTCOME = 44, /* in a slice, of the last ENTRY_FILE_EFFECT. id: WASI error. data: why it was denied */
    /* In a slice, on a file that is open. number: which of the slice's writes and resizes, from 0. data: a note */
    ENTRY_WRITE_DENIED = 45,
    ENTRY_KINDS,
} entry_kind;

enum { OPTIONS_GUARDED = 1 };            /* there was a policy or a token */
enum { START_INPUT_IS_OPEN = 1 << 16 };  /* beside the HUTCH_RUN_ flags: more standard input could be asked for */
enum { START_LOST_VARIABLES = 1 << 17 }; /* the run says that a load lost some */

typedef enum { CALL_ALLOWED, CALL_DENIED, CALL_INVALID, CALL_WAITING } call_verdict;
typedef enum { RULING_APPROVED, RULING_REJECTED, RULING_SETTLED, RULING_IN_DOUBT } ruling;

typedef struct {
    entry_kind kind;
    bool clipped; /* `data` is only the start of what came */
    int64_t time;
    uint64_t id, number, check;
    bytes name, data, note;
} journal_entry;

/* Hears of each entry once it is added, whole even if the journal clips it. It may not add another. */
typedef struct {
    void (*hear)(void *user, const journal_entry *entry);
    void *user;
} journal_listener;

/* Zero is an empty journal with no limit. */
typedef struct {
    buf content;
    size_t full_at; /* the size at which it stops keeping all; 0 for never */
    bool is_full;
    bool is_replaying; /* its entries are being acted out, so adding does nothing */
    journal_listener listener;
} journal;

static inline bool entry_logs_file(entry_kind kind)
{
    return kind == ENTRY_FILE_EFFECT || kind == ENTRY_FILE_OUTCOME;
}

static inline bool entry_is_in_slice(entry_kind kind)
{
    return kind == ENTRY_HOST_FILE || kind == ENTRY_FILE_RULING || entry_logs_file(kind) || kind == ENTRY_CLOCK ||
           kind == ENTRY_ENTROPY || kind == ENTRY_INPUT || kind == ENTRY_QUERY || kind == ENTRY_WRITE_DENIED;
}

/* A request's ENTRY_CALL has the name "@METHOD URL". Its ENTRY_ANSWER has the HTTP status as `check` and, in place of
 * data for a redirect that is followed, the next request as `note`. */
static inline bool entry_is_request(const journal_entry *given)
{
    return given->kind == ENTRY_CALL && bytes_starts(given->name, BYTES("@"));
}

/* False if memory ran out; the journal is then as it was, and what the entry describes must not happen. */
bool journal_add(journal *j, const journal_entry *entry);

/* For what has happened already. If memory runs out, the history is incomplete, and the listener still hears. */
void journal_add_past(journal *j, const journal_entry *entry);

/* Reads the entry at *at and moves past it. False at the end, and on what is not an entry. */
bool entry_read(bytes entries, size_t *at, journal_entry *out);

/* The entry's bytes last until the next journal_add(). */
static inline bool journal_read(const journal *j, size_t *at, journal_entry *out)
{
    return entry_read(buf_bytes(&j->content), at, out);
}

static inline size_t journal_end(const journal *j)
{
    return j->content.len;
}

void journal_free(journal *j);
