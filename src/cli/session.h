/* A sandbox joined to this process: its standard streams, its signals and its --tool programs. */
#pragma once

#include "cli/flags.h"
#include "cli/programs.h"
#include "cli/requests.h"

/* Why hutch itself stopped a run. */
typedef enum {
    STOP_NONE,
    STOP_SIGNAL,
    STOP_READER_GONE, /* nobody reads the output any more */
    STOP_TROUBLE,     /* a standard stream failed, and hutch has said so */
    STOP_WALL_TIME,   /* it ran out during a wait for input, when the sandbox cannot act */
} stop_cause;

typedef struct {
    const settings *given;
    hutch_limits limits; /* with the defaults filled in */
    hutch_sandbox *box;
    hutch_audit *audit;
    programs programs;
    requests requests;
    uint64_t deadline_ms;
    stop_cause stop;
    int signal_number; /* for STOP_SIGNAL */
    bool mid_line;     /* the last byte written was not a newline */
    bool input_cut;    /* a stop made the input look ended, so what the script then writes would mislead */
    int pending_fd;
    buf pending; /* output that is not yet written */
} session;

/* A process has one session. Complains if it fails. Call session_close() either way. */
bool session_open(const settings *given, session *out);
void session_close(session *s);

/* Runs a script to its end, and streams its output unless --json was given. Sets the size and the callbacks of `run`.
 * Returns NULL, after complaining, if the sandbox failed. */
hutch_result *session_run(session *s, hutch_run *run, bool reads_stdin);

/* The same for the run that is paused. */
hutch_result *session_resume(session *s);

/* Output, in order with the script's. A failure sets s->stop. */
void session_write(session *s, int fd, bytes data);
void session_flush(session *s);
