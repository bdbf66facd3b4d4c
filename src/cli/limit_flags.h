/* The limits by the names that errors and the SDKs give them. */
#pragma once

#include "core/base/bytes.h"
#include "hutch.h"

/* `value` is a figure, such as "30", "500ms" or "1G". Complains if it fails. */
bool limit_set(hutch_limits *limits, bytes name, const char *value);

void limits_write_help(void);
