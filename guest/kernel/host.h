/* What a task can ask of the core, apart from files. */
#pragma once

#include "core/abi.h"

#include <stdbool.h>
#include <stddef.h>

/* Milliseconds since 1970. Never goes back during a run. */
int64_t host_now_ms(void);

/* The same, less the time that the run has spent paused. For timers, and for task_wake_at(). */
int64_t host_steady_ms(void);

/* Fit for keys. */
void host_entropy(void *into, size_t len);

/* Quick, and different in every sandbox. Not for keys. */
uint64_t host_random(void);

/* Adds a line to result.notes, where a script cannot hide it. Repeats are dropped. */
void host_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Says why the run fails, for result.error. Only the first counts. */
void host_error(const char *message);

/* The core's answer, in the current task's heap with a NUL after it. NULL if there is none. `len` may be NULL. */
char *host_ask(guest_query kind, const char *key, size_t *len);

/* As host_ask(), for the asset with this name, inflated. Assets are built from guest/assets/. */
char *host_asset(const char *name, size_t *len);

/* Calls a tool and waits. Returns MESSAGE_VALUE with JSON in *answer, or another answer of src/core/abi.h with its
 * message. *answer is in the current task's heap, with a NUL after it. */
guest_message host_call_tool(const char *name, const char *json, size_t json_len, char **answer, size_t *answer_len);
