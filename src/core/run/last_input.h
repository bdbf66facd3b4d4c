#pragma once

#include "hutch.h"

/* Gives a paused run the rest of its standard input, so that it can go on in another process. */
hutch_status run_keep_last_input(hutch_sandbox *box, const char *input, size_t len, hutch_error *err);
