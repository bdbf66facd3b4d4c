/* What a run says: its output, notes, value and error. */
#pragma once

#include "core/run/sandbox.h"

/* Takes what the guest emitted. False if it was refused. */
bool output_accept(hutch_sandbox *box, guest_channel channel, bytes data);

/* Adds a line to result.notes. Repeats are dropped. */
void output_note(hutch_sandbox *box, bytes text);
