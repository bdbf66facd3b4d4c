#pragma once

#include "core/journal/journal.h"
#include "hutch.h"

/* The global through which a later JavaScript run reaches the whole of the last value. */
#define LAST_VALUE_NAME "$last"

struct hutch_result {
    uint32_t status;
    int32_t exit_code;
    uint32_t lang;
    uint64_t budget; /* hutch_limits.result_chars */
    /* As the HUTCH_RESULT_ parts. An empty `notes`, `calls` or `pending` stands for []. */
    buf value, out, err, error, notes, calls, pending;
    buf text;        /* made on first use */
    journal entries; /* the run's own, until `calls` is made from them */
};

/* Takes the calls from the entries of `j` that start at `from`. */
void result_keep_calls(hutch_result *result, const journal *j, size_t from);

/* Of the value and the output: what a replay must give again. */
uint64_t result_hash(const hutch_result *result);

/* Appends what to show the model: valid UTF-8, of at most result->budget code points. */
void result_render(const hutch_result *result, buf *out);
