/* A script's HTTP request: checked, and in the one JSON form that the journal, `ask` and interception all see. */
#pragma once

#include "core/base/json.h"
#include "core/net/url.h"
#include "core/policy/authority.h"

typedef struct {
    bytes name; /* in lower case */
    bytes value;
} header;

typedef enum { REDIRECT_MANUAL, REDIRECT_FOLLOW, REDIRECT_ERROR } redirect_mode;

typedef struct {
    bytes method; /* in upper case. A NUL follows */
    url url;
    header *headers;
    size_t header_count;
    bytes body; /* its ptr is NULL if there is none */
    redirect_mode redirect;
    uint32_t redirects, most_redirects;
    bool decompress;
    bool keeps_method; /* over any redirect, as `curl -X` does */
    bool left_origin;  /* some redirect that led here went to another origin */
    bytes heads;       /* of the redirects that led here; its ptr is NULL unless the script wants them */
} request;

/* *out lives in `a` and in `value`. HUTCH_INVALID comes with a message for the model. */
hutch_status request_read(arena *a, const json *value, request *out, hutch_error *err);
void request_write(buf *out, const request *r);

/* Makes *r the request that follows a redirect with this status to `target`. */
void request_redirect(request *r, uint32_t status, const url *target);

fetch_request request_for_policy(const request *r);

/* Checks a header that is to be sent, and puts it in its one form. Leaves out->name empty for one that the HTTP stack
 * writes by itself. `target` may be NULL. The message never holds the value. */
hutch_status header_check(arena *a, bytes name, bytes value, const url *target, header *out, hutch_error *err);
bool header_name_is_sound(bytes name);
bytes header_trim(bytes value);

/* In JSON, a header's bytes are the characters up to U+00FF. False on any other, and when memory runs out. */
bool header_text_read(arena *a, const json *value, bytes *out);

/* The content of a string or of tagged bytes. */
bool body_read(arena *a, const json *value, bytes *out);
