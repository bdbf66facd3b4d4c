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
    ENTRY_FILE_WRITE = 15,  /* by the application. time. name: absolute path. data: content */
    ENTRY_FILE_REMOVE = 16, /* by the application. time. name: absolute path */
    ENTRY_QUERY = 17,       /* in a slice, once after each ENTRY_OPTIONS. name: guest_query as a byte, and key. data */
    ENTRY_RULING = 18,      /* on a pending call. time, id. number: ruling. name: who made it */
    ENTRY_RELEASE = 19,     /* an approved call is decided again. time, id. number: call_verdict. note: deciding rule */
    ENTRY_GO_ON = 20,       /* after a pause. time. number: the milliseconds that the run has spent paused */
    ENTRY_OUTPUT = 21,      /* of a stopped run. number: guest_channel; notes are a JSON array. data */
    ENTRY_FILES = 22,       /* what a stopped run changed. data: a snapshot */
    ENTRY_FULL = 23,        /* from here the history is incomplete: data is clipped, and slices have no entries */
    ENTRY_BASE = 24,        /* what precedes is kept only for the log. id: the last call's. number: entries dropped */
    ENTRY_KINDS,
} entry_kind;

enum { OPTIONS_GUARDED = 1 };            /* there was a policy or a token */
enum { START_INPUT_IS_OPEN = 1 << 16 };  /* beside the HUTCH_RUN_ flags: more standard input could be asked for */
enum { START_LOST_VARIABLES = 1 << 17 }; /* the run says that a load lost some */
enum { INPUT_ENDS_EARLY = 1 };           /* the `number` of an end that came of a pause */

typedef enum { CALL_ALLOWED, CALL_DENIED, CALL_INVALID, CALL_WAITING } call_verdict;
typedef enum { RULING_APPROVED, RULING_REJECTED, RULING_SETTLED, RULING_IN_DOUBT } ruling;

typedef struct {
    entry_kind kind;
    bool clipped; /* `data` is only the start of what came */
    int64_t time;
    uint64_t id, number, check;
    bytes name, data, note;
} journal_entry;

/* Zero is an empty journal with no limit. */
typedef struct {
    buf content;
    size_t full_at; /* the size at which it stops keeping all; 0 for never */
    bool is_full;
    bool is_replaying; /* its entries are being acted out, so adding does nothing */
} journal;

static inline bool entry_is_in_slice(entry_kind kind)
{
    return kind == ENTRY_CLOCK || kind == ENTRY_ENTROPY || kind == ENTRY_INPUT || kind == ENTRY_QUERY;
}

/* False if memory ran out; the journal is then as it was, and what the entry describes must not happen. */
bool journal_add(journal *j, const journal_entry *entry);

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
