/* The URLs of a `fetch` rule: scheme://host[:port][/path]. The host may be `*` or start with `*.`, the port may be `*`,
 * and the path is a glob. */
#pragma once

#include "core/policy/authority.h"
#include "core/policy/truth.h"

typedef struct {
    bytes scheme;
    bytes host;        /* in lower case, without its wildcard; empty for any host */
    bool is_subdomain; /* it had `*.` */
    uint16_t port;     /* 0 for any */
    bytes paths[2];    /* as a strict and as a lenient server reads it */
    bool omits_port;   /* so that `port` is the scheme's */
} url_pattern;

/* *out lives in `a`. HUTCH_INVALID comes with a static *problem, which gives the remedy. */
hutch_status url_pattern_parse(arena *a, bytes text, url_pattern *out, const char **problem);

/* Whether it spells out one host. */
bool url_pattern_names_host(const url_pattern *p);

/* Ignores the method. Undecided if it depends on how a server reads the path: a grant needs TRUTH_YES. */
truth url_pattern_match(const url_pattern *p, const fetch_request *request);

/* Whether `wide` surely matches all that `narrow` does. */
bool url_pattern_covers(const url_pattern *wide, const url_pattern *narrow);
