/* What hutch says when a run is over. */
#pragma once

#include "cli/session.h"

/* A HUTCH_RESULT_ part. */
bytes report_part(hutch_result *result, uint32_t part);

/* Writes `value` on a line to stdout, unless it is empty, then any error and notes to stderr. */
void report_plainly(session *s, hutch_result *result, bytes value);

void report_as_json(session *s, hutch_result *result);

int report_exit_status(const session *s, const hutch_result *result);
