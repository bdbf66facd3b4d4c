/* Acting a journal out. The guest runs as it did, and every input comes from the entries. */
#pragma once

#include "core/run/sandbox.h"

/* The sandbox is as it was when its journal had `from` bytes. Leaves it
 * idle, or paused if the journal ends inside a run, with each call that was in flight pending and in doubt. */
hutch_status replay_journal(hutch_sandbox *box, size_t from, const hutch_replay_options *how, hutch_error *err);

/* For imports, while box->replay is set. Each kind of entry in a slice is a stream of its own. */

/* The next entry of that kind in this slice, without moving past it. */
bool replay_peek(hutch_sandbox *box, entry_kind kind, journal_entry *out);

/* Moves past it too. If there is none, the replay has diverged, and the run is stopped. */
bool replay_next(hutch_sandbox *box, entry_kind kind, journal_entry *out);

/* The stop from outside that this step of the slice was the first to see, if any. */
stop_reason replay_stop_at(const hutch_sandbox *box, uint64_t step);

/* Before each import: stops the run if this is where it was stopped. */
void replay_step(hutch_sandbox *box);

/* `why` is static. */
void replay_diverge(hutch_sandbox *box, const char *why);
