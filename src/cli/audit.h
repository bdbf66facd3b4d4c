/* Audit logs: --audit, and what `hutch log` does with one. */
#pragma once

#include "cli/flags.h"

/* Leaves *out NULL without --audit. Complains if it fails. */
bool audit_open(const settings *given, hutch_audit **out);

bool audit_is_stream(bytes content);

/* These return the exit status, which is 1 for a broken chain. */
int audit_print(const settings *given, const char *path, bytes content);
int audit_verify(const settings *given);
