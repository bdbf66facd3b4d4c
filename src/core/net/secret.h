/* One secret header, and the requests that carry it. */
#pragma once

#include "core/net/request.h"
#include "core/net/secrets.h"
#include "core/policy/url_pattern.h"

typedef struct secret {
    bytes pattern_text;
    url_pattern pattern;
    header header;
} secret;

/* None applies once a redirect has left the first origin, so no other site can aim a request that carries one. */
bool secret_applies(const secret *s, const request *r);

/* Writes asterisks over each secret of this request that a server has echoed in `text`. */
void secrets_mask(const secrets *all, const request *r, buf *text);
