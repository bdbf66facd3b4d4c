/* Steps through JSON text without building a tree, for values that are too large to be worth parsing.
 * Malformed text gives meaningless pieces, but never a read out of bounds. */
#pragma once

#include "core/base/bytes.h"

typedef struct {
    bytes rest;
    bool is_object;
    bytes key, value; /* as written, with any quotes */
} json_scan;

/* `text` is an array or an object. */
json_scan json_scan_start(bytes text);

/* Moves to the next item or member. False at the end. */
bool json_scan_next(json_scan *scan);

/* What is between the quotes of a string, escapes and all. Empty for any other value. */
bytes json_scan_unquote(bytes value);
