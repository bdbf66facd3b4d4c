/* http and https URLs, read strictly and put in one spelling, so that what is checked is what is sent. */
#pragma once

#include "core/base/arena.h"
#include "core/base/error.h"

enum { URL_LONGEST = 32 << 10 };

/* All parts are printable ASCII. */
typedef struct {
    bytes text;   /* the whole, without a fragment or a default port. A NUL follows */
    bytes origin; /* its start, up to the path */
    bytes scheme; /* "http" or "https" */
    bytes host;   /* in lower case, with no final dot. An address is as ip_write() gives it, so IPv6 has brackets */
    bytes path;   /* starts with "/". Letters, digits and -._~ are never escaped, and other escapes are in capitals */
    bytes query;  /* with its "?", or empty */
    /* The path as a lenient server may read it: escapes decoded (but those of bytes that must be escaped), "\" as "/",
     * no ";parameters", no empty segments. A rule that forbids must be tried on this too. */
    bytes loose_path;
    uint16_t port; /* 80 or 443 if none was written */
    bool host_is_address;
} url;

/* The parts live in `a`. Refuses, with HUTCH_INVALID and a message for the model: another scheme, userinfo, a host that
 * is not ASCII, a number as a host unless it is a plain IPv4 address, control characters, a backslash before the query,
 * and a path with a "." or ".." segment once %2e, %2f and %5c are decoded. A "*" is refused in the host, and kept in
 * the path. */
hutch_status url_parse(arena *a, bytes text, url *out, hutch_error *err);

/* The same for a reference such as a Location header, which may be relative to `base` and have plain dot segments. */
hutch_status url_resolve(arena *a, const url *base, bytes reference, url *out, hutch_error *err);
