/* Reading the entries of hutch_log(), for the two ways of showing them. */
#pragma once

#include "core/base/json.h"

/* Empty unless the member is a string or a number. */
bytes entry_text(const json *entry, const char *key);
int64_t entry_time(const json *entry, const char *key);

/* Appends "2026-01-02 03:04:05.678", in UTC. */
void entry_add_time(buf *out, int64_t ms);

/* For an effect: its name and arguments. The text is not escaped. */
void entry_add_subject(buf *out, const json *entry);

/* What became of it: "allow, ok", "deny", "allow, approved by ann, error". */
void entry_add_fate(buf *out, const json *entry);

/* Each line of `text`, indented, after `label`, and escaped. */
void entry_add_detail(buf *out, const char *label, bytes text);
