/* A policy as it was written: its rules, with their $names filled in. Immutable once parsed. */
#pragma once

#include "core/policy/condition.h"
#include "core/policy/measure.h"

typedef enum { RULE_DENY, RULE_ALLOW, RULE_LIMIT, RULE_ASK, RULE_KINDS } rule_kind;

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
    policy_line line;
    bytes text;                 /* without its comment */
    bytes target;               /* a glob of tools */
    bytes after;                /* a glob of tools; empty without `after` */
    const condition *condition; /* may be NULL */
    const budget *budget;       /* of a limit */
    struct rule *next;
} rule;

typedef struct {
    const rule *first;
    size_t count;
} policy;

/* `context` is an object. The policy lives in `a`, and points into `context` but not into `text`. */
hutch_status policy_parse(arena *a, bytes text, const json *context, policy *out, hutch_error *err);

/* Fills *err with HUTCH_BAD_POLICY, the message, and the line with a mark under `at`, which points into it. */
void policy_mistake(hutch_error *err, policy_line line, const char *at, const char *format, ...) PRINTF_LIKE(4);
void policy_vmistake(hutch_error *err, policy_line line, const char *at, const char *format, va_list args);
