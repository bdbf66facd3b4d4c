/* What came back for a request: unpacked, cleared of secrets, and put as the guest reads it (see REQUEST_NAME). */
#pragma once

#include "core/abi.h"
#include "core/net/secret.h"

typedef struct {
    guest_message kind; /* MESSAGE_VALUE for a response */
    uint32_t status;    /* 0 if none came */
    buf answer;
    buf next; /* the request that a redirect leads to, as JSON. The guest does not get such an answer */
} reception;

/* `out` starts as zero; free its buffers. It may change *r. A failed buffer means that memory ran out. */
void response_receive(arena *a, request *r, const hutch_response *given, const secrets *all, uint64_t most_bytes,
                      reception *out);

/* Reads {status, headers, body}, each optional. *out lives in `a` and in `value`. */
hutch_status response_read(arena *a, const json *value, hutch_response *out, hutch_error *err);
