/* What the lines of an audit stream say. Each function adds to box->audit.unwritten. */
#pragma once

#include "core/run/sandbox.h"

/* A journal's listener. Most kinds of entry make no line. */
void lines_add_entry(void *sandbox, const journal_entry *entry);

/* The rest have no entry in the journal. */

/* A point in a run. Without a stream it does nothing. */
void lines_add_mark(hutch_sandbox *box, const char *kind);

void lines_add_birth(hutch_sandbox *box, const hutch_sandbox *parent);

/* The outcome of the effect that was just allowed, and will not happen after all. */
void lines_add_withheld(hutch_sandbox *box);
