/* A policy as it was written: its rules, with their $names filled in. Immutable once parsed. */
#pragma once

#include "core/policy/condition.h"
#include "core/policy/measure.h"
#include "core/policy/path_pattern.h"
#include "core/policy/url_pattern.h"

typedef enum { RULE_DENY, RULE_ALLOW, RULE_LIMIT, RULE_ASK, RULE_KINDS } rule_kind;
typedef enum { ON_CALL, ON_READ, ON_WRITE, ON_FETCH, ON_ENV, ON_KINDS } rule_effect;

typedef struct {
    bytes text;
    uint32_t number;
} policy_line;

typedef struct {
    measure measure;
    bytes sum_text, per_text;
    decimal most;
    bool most_is_private; /* it came from the context */
} budget;

/* Every `bytes` of source text here, and in the condition, points into line.text. */
typedef struct rule {
    rule_kind kind;
    rule_effect effect;
    policy_line line;
    bytes text;               /* without its comment */
    bytes target;             /* a glob of tools or variables; otherwise the pattern as written */
    const path_pattern *path; /* of a `read` or `write` */
    const url_pattern *url;   /* of a `fetch` */
    bytes methods;            /* of a `fetch`, joined by commas; empty for any */
    bytes after;              /* a glob of tools, or `after_read` as written; empty without `after` */
    const path_pattern *after_read;
    const condition *condition; /* may be NULL */
    const budget *budget;       /* of a limit */
    struct rule *next;
} rule;

typedef struct {
    const rule *first;
    size_t count;
    bool has_allow;
} policy;

/* `context` is an object; or JSON's null, to check a policy whose $names are not known yet, and never to enforce it.
 * The policy lives in `a`, and points into `context` but not into `text`. */
hutch_status policy_parse(arena *a, bytes text, const json *context, policy *out, hutch_error *err);

/* Fills *err with HUTCH_BAD_POLICY, the message, and the line with a mark under `at`, which points into it. */
void policy_mistake(hutch_error *err, policy_line line, const char *at, const char *format, ...) PRINTF_LIKE(4);
void policy_vmistake(hutch_error *err, policy_line line, const char *at, const char *format, va_list args);
