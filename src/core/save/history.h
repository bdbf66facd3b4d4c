/* Keeps the journal within its limit. */
#pragma once

#include "core/run/sandbox.h"

/* Between runs. If the history is past its limit or incomplete, folds it. False when memory runs out. */
bool history_tidy(hutch_sandbox *box);

/* Makes the present state the base that replay starts from. Of the journal, only the latest of the log is kept. */
bool history_fold(hutch_sandbox *box);

/* Lets the journal grow by the limit before it is full. */
void history_make_room(hutch_sandbox *box);

/* The same, but only at twice the limit. For the application's changes, which may come by the thousand with no run. */
bool history_curb(hutch_sandbox *box);
