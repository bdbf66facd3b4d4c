#pragma once

#include "core/run/sandbox.h"

/* Answers one of the guest's questions. The answer lasts until the next. False if there is none. */
bool query_answer(hutch_sandbox *box, guest_query kind, bytes key, bytes *out);

/* The same for a question about tools or rules, whose answer lies in `room` unless this is a replay. */
bool query_about_tools(hutch_sandbox *box, guest_query kind, bytes key, buf *room, bytes *out);

/* Appends that answer to an empty `out`, and leaves the journal alone. */
bool query_compose(hutch_sandbox *box, guest_query kind, bytes key, buf *out);

/* Keeps the answer of an ENTRY_QUERY. False when memory runs out. */
bool query_remember(hutch_sandbox *box, bytes question, bytes answer);
void query_forget(hutch_sandbox *box);
