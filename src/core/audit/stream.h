/* A sandbox's side of an audit stream. Each entry becomes a line as it enters the journal, before any clipping, and
 * waits here until a point where the application's code may run. */
#pragma once

#include "core/base/error.h"
#include "core/journal/journal.h"

enum { SANDBOX_NAME_DIGITS = 16 };

/* Zero is no stream. */
typedef struct {
    hutch_audit *destination;
    char name[SANDBOX_NAME_DIGITS + 1];
    buf unwritten;         /* lines without their sandbox and hash. If it has failed, one is lost for good */
    bool has_met_secret;   /* so any message may quote one */
    bool was_request;      /* the last call */
    uint64_t allowed_call; /* the id of the one that is about to be made, or 0 */
    enum { NO_FILE_DUE, ALLOWED_FILE_DUE, DENIED_FILE_DUE } file_outcome;
} audit_stream;

/* Starts to listen to the journal. `given` and `parent` may be NULL; without the first, the parent's is used. */
void audit_attach(hutch_sandbox *box, hutch_audit *given, const hutch_sandbox *parent);

/* Once the sandbox is loaded: names it, and writes what loading it caused. */
hutch_status audit_begin(hutch_sandbox *box, const hutch_sandbox *parent, hutch_error *err);

/* Not from inside the guest. What cannot be written is kept for the next time. */
hutch_status audit_flush(hutch_sandbox *box, hutch_error *err);

/* The same during a run, which it stops on failure. */
void audit_keep_up(hutch_sandbox *box, bool is_in_guest);

void audit_close(hutch_sandbox *box);
