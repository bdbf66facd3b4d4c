/* Writing a sandbox as records. */
#pragma once

#include "core/run/sandbox.h"

/* The sandbox is idle or paused, except for save_ledger(). Those that write an image return its size. */
uint64_t save_records(hutch_sandbox *box, seal *s, buf *out);
uint64_t save_image(hutch_sandbox *box, seal *s, buf *out);
void save_files(const hutch_sandbox *box, int64_t since_ns, seal *s, buf *out);
void save_ledger(const hutch_sandbox *box, seal *s, buf *out);

/* Readies an idle or paused sandbox for being copied. `verb` is for the error. */
hutch_status save_prepare(hutch_sandbox *box, const char *verb, hutch_error *err);
