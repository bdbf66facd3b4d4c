/* Builds one line of an audit stream. Each kind of member is redacted in its own way. Empty text is null. */
#pragma once

#include "core/audit/redact.h"
#include "core/run/sandbox.h"

typedef struct {
    hutch_sandbox *box;
    const redaction *redaction;
    buf text;
} line;

line line_begin(hutch_sandbox *box, const char *kind, int64_t time_ms);

/* Moves it to box->audit.unwritten. */
void line_finish(line *l);

/* These are hutch's or the application's own, and are never redacted. */
void line_number(line *l, const char *key, uint64_t number);
void line_plain(line *l, const char *key, bytes text);
void line_word(line *l, const char *key, const char *const *words, size_t count, uint64_t index);

/* A name, path or URL. */
void line_text(line *l, const char *key, bytes text);

/* Nobody can tell which part of a script or a message is a field's value, so all of it goes or none. */
void line_prose(line *l, const char *key, bytes text, bool is_suspect);
void line_error(line *l, bytes message);

/* These take JSON that the core wrote. Of a request, the headers and the body are added, and perhaps method and URL. */
void line_json(line *l, const char *key, bytes text);
void line_request(line *l, bytes request, bool with_target);
