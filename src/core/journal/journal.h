/* Everything that came into a sandbox from outside, in order. The guest is a function of these entries, and the audit
 * log is a view of them. */
#pragma once

#include "core/base/buf.h"

/* A `step` counts the guest's calls to imports, from the start of the run. Numbers never change. */
typedef enum {
    ENTRY_OPTIONS = 1,      /* name: time zone. data: environment. note: limits */
    ENTRY_START = 2,        /* time. number: language. data: the code. note: what precedes it in MESSAGE_START */
    ENTRY_RESUME = 3,       /* number: the guest_message delivered. id: its call */
    ENTRY_CALL = 4,         /* time, id. number: call_verdict. name: tool. data: arguments. note: deciding rule */
    ENTRY_ANSWER = 5,       /* time, id. number: guest_message. data: the value or message */
    ENTRY_ABANDON = 6,      /* time, id */
    ENTRY_LATE = 7,         /* as ENTRY_ANSWER, for a call that nobody awaits any more */
    ENTRY_CLOCK = 8,        /* time: the new reading. number: step */
    ENTRY_ENTROPY = 9,      /* data */
    ENTRY_INPUT = 10,       /* data: a piece of standard input */
    ENTRY_STOP = 11,        /* number: step. id: stop_reason */
    ENTRY_RESET = 12,       /* the guest was replaced by a fresh one */
    ENTRY_END = 13,         /* time. number: status. id: exit code. data: error */
    ENTRY_NONCE = 14,       /* data: what makes this sandbox's idempotency keys its own */
    ENTRY_FILE_WRITE = 15,  /* by the application. time. name: absolute path. data: content */
    ENTRY_FILE_REMOVE = 16, /* by the application. time. name: absolute path */
} entry_kind;

typedef enum { CALL_ALLOWED, CALL_DENIED, CALL_INVALID } call_verdict;

typedef struct {
    entry_kind kind;
    bool clipped; /* `data` is only the start of what came, because the journal was full */
    int64_t time; /* milliseconds since 1970 */
    uint64_t id, number;
    bytes name, data, note;
} journal_entry;

/* Zero is an empty journal. */
typedef struct {
    buf content;
} journal;

/* False if memory ran out; the journal is then as it was, and what the entry describes must not happen. */
bool journal_add(journal *j, const journal_entry *entry);

/* Reads the entry at *at and moves past it. False at the end. Its bytes last until the next journal_add(). */
bool journal_read(const journal *j, size_t *at, journal_entry *out);

static inline size_t journal_end(const journal *j)
{
    return j->content.len;
}

void journal_free(journal *j);
