#pragma once

#include "core/run/sandbox.h"

/* Answers one of the guest's questions. The answer lasts until the next. False if there is none. */
bool query_answer(hutch_sandbox *box, guest_query kind, bytes key, bytes *out);

/* Keeps the answer of an ENTRY_QUERY. False when memory runs out. */
bool query_remember(hutch_sandbox *box, bytes question, bytes answer);
void query_forget(hutch_sandbox *box);
