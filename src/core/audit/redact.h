/* Keeping named fields out of an audit stream. Case does not count in a name, and `-` is the same as `_`. */
#pragma once

#include "core/base/json.h"

#define REDACTED "[redacted]"

/* A name with dots also stands for a path of keys, which may start at any depth. */
typedef struct {
    const bytes *names;
    size_t count;
} redaction;

bool redaction_names(const redaction *r, bytes key);

/* Whether the last part of a name is a word of `text`. */
bool redaction_is_mentioned(const redaction *r, bytes text);

/* Appends `text` as a JSON string, cut where it gives a value to a name, as in `token=` or `"token":`.
 * Returns whether it was cut. */
bool redact_string(const redaction *r, bytes text, buf *out);

/* Appends `value` as JSON. Returns whether anything was left out. */
bool redact_value(const redaction *r, const json *value, buf *out);
