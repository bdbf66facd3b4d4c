/* Fixed bounds on what the application passes in, checked before any work is done on it. docs/limits.md lists them. */
#pragma once

#include "core/base/error.h"

hutch_status inputs_check_options(const hutch_options *options, hutch_error *err);
hutch_status inputs_check_run(const hutch_run *run, hutch_error *err);

/* An array of strings, which the application knows as `name`. */
hutch_status inputs_check_list(const char *name, const char *const *list, size_t count, size_t most, hutch_error *err);
