#pragma once

#include "core/base/error.h"

/* Copies a struct that starts with its size. A shorter one gets zeros; a longer one must have zeros in the rest. */
hutch_status read_sized(void *to, size_t size, const void *from, const char *what, hutch_error *err);
