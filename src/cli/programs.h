/* The host programs that answer calls to a --tool. */
#pragma once

#include "core/base/buf.h"
#include "hutch.h"

typedef struct program program;

/* Set `box` and `most_output`, and zero the rest. */
typedef struct {
    hutch_sandbox *box;
    uint64_t most_output;
    program *running;
    buf polled;
    bool prepared;
} programs;

/* Starts `command` in a process group of its own. If that fails, so does the call. */
void programs_start(programs *all, const hutch_event *call, const char *command);

/* Moves the programs' input and output, waiting at most `wait_ms` for something to happen. It never uses the sandbox,
 * so a callback may call it. Returns whether `also_fd` can be read; give -1 for none. */
bool programs_pump(programs *all, int also_fd, int wait_ms);

/* Answers the calls whose programs have ended. Returns whether there were any. */
bool programs_reply(programs *all);

/* Kills the process group of call `id`. */
void programs_abandon(programs *all, uint64_t id);

/* Kills all that still run, and releases what `all` holds. It can be used again. */
void programs_stop(programs *all);
