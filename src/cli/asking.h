/* Putting pending calls to a person. */
#pragma once

#include "cli/session.h"

/* In a terminal, asks about each. Elsewhere rejects them, unless a state keeps them for later. Returns whether the run
 * should go on. */
bool ask_about_pending(session *s);

/* Writes to stderr what waits, and how to go on. `pending` is JSON. */
void tell_of_pending(bytes pending);
