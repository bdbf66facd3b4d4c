#pragma once

#include "core/base/buf.h"

/* The length of the well-formed character that `text` starts with, or 0. */
size_t utf8_char_len(bytes text);

bool utf8_valid(bytes text);

/* Counts code points. Each byte of a malformed sequence is one. */
size_t utf8_count(bytes text);

/* The longest start of `text` within `max_bytes` that splits no character. */
bytes utf8_clip(bytes text, size_t max_bytes);

/* Appends `text` with U+FFFD in place of each malformed byte. */
void utf8_add_repaired(buf *out, bytes text);
