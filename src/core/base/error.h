#pragma once

#include "core/base/buf.h"
#include "hutch.h"

/* Fills *err, if there is one. A message too long for it is cut at a character. */
void error_set(hutch_error *err, hutch_status status, const char *format, ...) PRINTF_LIKE(3);

/* A macro, so that the analyser sees which status comes back. */
#define fail(err, status, ...) (error_set(err, status, __VA_ARGS__), (hutch_status)(status))

static inline hutch_status fail_memory(hutch_error *err)
{
    return fail(err, HUTCH_NO_MEMORY, "the host is out of memory");
}

/* Turns `b` into a hutch_data, and leaves it empty whatever happens. */
hutch_status data_from_buf_take(buf *b, hutch_data **out, hutch_error *err);
