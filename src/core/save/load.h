/* Bringing a sandbox back. */
#pragma once

#include "core/save/saved.h"

/* Before the sandbox has an authority: reads whichever of a save, a state or a fork's source `options` has, and takes
 * over the store. Leaves *out empty if there is none. */
hutch_status load_read(hutch_sandbox *box, const hutch_options *options, saved *out, hutch_error *err);

/* Gives the sandbox the saved journal, budgets, files and guest. */
hutch_status load_restore(hutch_sandbox *box, const hutch_options *options, saved *s, hutch_error *err);

/* Takes the journal of `s`, and acts it out from its base. */
hutch_status load_for_replay(hutch_sandbox *box, saved *s, const hutch_replay_options *how, hutch_error *err);
