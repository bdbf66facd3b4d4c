/* The sandbox and its run in progress, as the files of this folder share them. */
#pragma once

#include "core/files/files.h"
#include "core/journal/journal.h"
#include "core/platform.h"
#include "core/policy/authority.h"
#include "core/run/broker.h"
#include "core/run/result.h"

#include <stdatomic.h>

/* Journals hold these numbers, so they never change. */
typedef enum {
    STOP_NONE,
    STOP_CPU,
    STOP_WALL,
    STOP_MEMORY,
    STOP_OUTPUT,
    STOP_CALLS,
    STOP_VALUE,
    STOP_SCRIPT,
    STOP_STACK,
    STOP_INTERRUPT,
    STOP_CRASH,
    STOP_HOST_FAILED, /* the host ran out of memory or entropy */
} stop_reason;

typedef enum {
    PHASE_IDLE,
    PHASE_STARTING, /* the guest has not seen the script yet */
    PHASE_RUNNING,
    PHASE_ENDING, /* the guest is done; the application still has events to take */
} run_phase;

typedef struct {
    int64_t start_wall_ms;
    uint64_t start_ns;
    uint64_t cpu_ns;        /* used before the present slice */
    uint64_t slice_from_ns; /* the thread's CPU clock when the guest last took over */
    uint64_t checked_ns, ticked_ns;
    int64_t guest_ms; /* what the guest last read */
} run_clock;

typedef struct {
    run_phase phase;
    hutch_run request; /* only its callbacks, `lang` and `flags` outlast hutch_start() */
    hutch_result *result;
    size_t journal_start;
    run_clock clock;
    buf start_message;
    buf input;
    size_t input_used;

    /* Once set, the core refuses the rest of the run, whatever the guest does. */
    stop_reason stop;
    uint64_t cut_off_ns; /* the CPU time at which a guest that has not stopped is cut off */

    uint64_t step;
    bytes offered; /* what take() copies */
    guest_state guest_state;
    int64_t wake_ms; /* 0 for never */
    bool hit_guest_limit;
    size_t note_count;
} run;

struct hutch_sandbox {
    hutch_limits limits;
    tools *tools;
    authority *authority;
    buf env; /* as QUERY_ENV gives it */
    buf timezone;
    journal journal;
    files files;
    broker broker;
    guest *guest; /* made for the first run, and again after a hard stop */
    run run;
    hutch_event event;
    buf answer; /* to the last query */
    bool stepping;
    atomic_bool interrupted;
};

/* Copies a struct that starts with its size. A shorter one gets zeros; a longer one must have zeros in the rest. */
hutch_status read_sized(void *to, size_t size, const void *from, const char *what, hutch_error *err);

/* Adds to the journal, or stops the run and returns false. */
bool sandbox_record(hutch_sandbox *box, const journal_entry *entry);

/* Lets go of the run in progress, if there is one. */
void run_discard(hutch_sandbox *box);
