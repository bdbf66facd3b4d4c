/* Whether a script's file operation may happen: the policy, the mount's mode, the application's on_effect, the log.
 * A replay takes each ruling from the journal. The application's own operations meet only the mount's mode. */
#pragma once

#include "core/files/view.h"
#include "core/journal/log_files.h"

/* Journals hold these numbers. */
typedef enum { GATE_GO, GATE_DENY, GATE_READ_ONLY, GATE_CHANGE, GATE_ANSWER, GATE_UNLOGGED } gate_action;

typedef struct {
    file_operation operation;
    location *where, *to; /* `to` is for a rename or a link */
    last_part last;       /* how `where` was located */
    bool also_reads;      /* a file is opened both ways */
    bool was_changed;     /* by on_effect, so that the locations are others now */
    bool is_answered;     /* by on_effect, so that it must not happen */
    bytes answer;         /* content, or a listing; lasts until gate_leave() */
} file_effect;

/* Unless it fails, the caller acts, and gives the outcome to gate_leave(), which returns it. */
wasi_error gate_enter(const view *v, file_effect *effect);
wasi_error gate_leave(const view *v, wasi_error outcome);

/* Grows whenever a right to write may have been lost. A handle starts with the count from before it was opened. */
uint32_t gate_withdrawals(const view *v);

/* Whether the script may still change a file that it has open. */
wasi_error gate_write_on(const view *v, uint32_t fd);

/* Whether the script may know what is at this place. */
wasi_error gate_look(const view *v, const location *where);

/* Drops from a folder's listing what the script may not see. Returns whether there was any such thing. */
bool gate_filter(const view *v, bytes path, buf *listing);

/* For a handle with these HOST_ flags. Not for a replay. */
bool gate_allows_reopening(const view *v, bytes path, uint32_t flags);

/* Adds to the notes of a script's run, up to a bound. */
void gate_note(const view *v, const char *format, ...) PRINTF_LIKE(2);
