/* The log as one web page, which loads nothing and runs nothing. */
#pragma once

#include "cli/saved_file.h"
#include "core/base/json.h"

/* A log holds no output, so this replays `file` to get it. */
void log_page_write(const saved_file *file, const json *entries, buf *out);
