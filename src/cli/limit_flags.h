/* The limits by their names on the command line. */
#pragma once

#include "core/base/bytes.h"
#include "hutch.h"

/* `value` is a figure with its unit, such as "30s" or "256M". Complains if it fails. */
bool limit_set(hutch_limits *limits, bytes name, const char *value);

void limits_write_help(void);
