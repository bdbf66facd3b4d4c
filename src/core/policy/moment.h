/* Dates and times in ISO 8601, whose order as text is not their order in time. */
#pragma once

#include "core/base/bytes.h"

#include <stdint.h>

typedef struct {
    int64_t seconds; /* as written, before the offset is taken off */
    int32_t offset;  /* in seconds */
    bool has_zone;
    bytes fraction; /* its digits, without final zeros */
} moment;

/* 2025-01-31, and perhaps T09:30, :15, .250, and Z or an offset. A date alone is its midnight. */
bool moment_parse(bytes text, moment *out);

/* One with no zone may be in UTC or in the other's. False if the order depends on which. */
bool moment_compare(const moment *a, const moment *b, int *order);
