/* The sandbox and its run in progress, as the files of this folder share them. */
#pragma once

#include "core/audit/stream.h"
#include "core/base/sized.h"
#include "core/files/mounts.h"
#include "core/journal/journal.h"
#include "core/net/secrets.h"
#include "core/platform.h"
#include "core/policy/authority.h"
#include "core/run/broker.h"
#include "core/run/result.h"
#include "core/save/state.h"
#include "core/tools/search.h"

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
    STOP_HOST_FAILED, /* the host ran out of memory, threads or entropy */
    STOP_UNRECORDED,  /* the state could not be written */
    STOP_UNAUDITED,   /* the audit stream could not be written */
    STOP_INPUT_LOST,  /* the script wants standard input that did not outlast a pause */
    STOP_LAST = STOP_INPUT_LOST,
} stop_reason;

typedef enum {
    PHASE_IDLE,
    PHASE_STARTING, /* the guest has not seen the script yet */
    PHASE_RUNNING,
    PHASE_ENDING, /* the guest is done; the application still has events to take */
} run_phase;

typedef struct {
    int64_t start_wall_ms;
    uint64_t start_ns;      /* as if there had been no pause */
    int64_t elapsed_ms;     /* while paused: the wall time used */
    int64_t away_ms;        /* spent paused */
    uint64_t cpu_ns;        /* used before the present slice */
    uint64_t slice_from_ns; /* the thread's CPU clock when the guest last took over */
    uint64_t checked_ns, ticked_ns;
    int64_t guest_ms; /* what the guest last read */
    uint64_t reads;   /* by the guest, in this slice */
} run_clock;

typedef struct {
    run_phase phase;
    bool paused, is_after_pause;
    hutch_run request; /* only its callbacks, `lang` and `flags` outlast hutch_start() */
    hutch_result *result;
    size_t journal_start;
    int64_t files_start_ns;
    run_clock clock;
    buf start_message;
    buf input;
    size_t input_used;
    bool input_is_open; /* there may be more than `input` */

    /* Once set, the core refuses the rest of the run, whatever the guest does. */
    stop_reason stop;
    uint64_t cut_off_ns; /* the CPU time at which a guest that has not stopped is cut off */

    uint64_t step;
    uint64_t file_checks, file_writes; /* in this slice */
    bool in_import;
    bytes offered; /* what take() copies */
    guest_state guest_state;
    int64_t wake_ms; /* 0 for never */
    bool hit_guest_limit;
    size_t note_count;
} run;

typedef struct replay replay;

struct hutch_sandbox {
    hutch_limits limits;
    tools *tools;
    tool_source tool_source; /* the application's */
    search_index search;
    authority *authority;
    buf env; /* as QUERY_ENV gives it */
    buf timezone;
    journal journal;
    buf base;       /* the files and image that the journal starts from, if it has been folded */
    replay *replay; /* while the journal is being acted out */
    durable_state state;
    audit_stream audit;
    map told; /* the answers to queries that the journal already has */
    bool is_loaded, lost_variables;
    files files;
    mounts mounts;
    broker broker;
    secrets secrets;
    guest *guest; /* made for the first run, and again after a hard stop */
    run run;
    hutch_event event;
    buf answer; /* to the last query */
    bool stepping;
    atomic_bool interrupted;
};

/* Adds to the journal, or stops the run and returns false. */
bool sandbox_record(hutch_sandbox *box, const journal_entry *entry);

/* Call this after an effect is journalled and before it happens: it writes out what the audit stream lacks. If that
 * fails, it stops the run and returns false, and the effect must not happen. */
bool sandbox_before_effect(hutch_sandbox *box);

/* The limits, environment and time zone, into the journal and back out of it. */
bool sandbox_record_options(hutch_sandbox *box);
hutch_status sandbox_apply_options(hutch_sandbox *box, const journal_entry *options, hutch_error *err);

/* An item of a few bytes in JSON takes about 70 in a tree, so value_mb also bounds how many a value has. */
size_t limits_most_items(const hutch_limits *limits);

/* The start of the build's id. */
uint64_t sandbox_build_number(void);

/* Lets go of the run in progress, if there is one. */
void run_discard(hutch_sandbox *box);
