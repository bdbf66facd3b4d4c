/* What a gate is made of, for gate.c, which decides calls, and gate_effects.c, which decides the rest. */
#pragma once

#include "core/policy/gate.h"

enum { MOST_ALLOWS_EXPLAINED = 3 };

/* A rule, with the parts of the ledger that it reads. */
typedef struct live_rule {
    const rule *rule;
    struct live_rule *next; /* of the same kind and effect, if that is not a call */
    const read_watch *read;
    ledger_group after, counted;
} live_rule;

/* A rule that names one tool. */
typedef struct binding {
    const condition *condition; /* the rule's, kept at hand */
    window window;
    live_rule *live;
    struct binding *next;     /* of the same tool and kind */
    struct binding *next_met; /* whose condition the call in hand also meets */
} binding;

typedef struct {
    binding *of_kind[RULE_KINDS]; /* in the policy's order */
} tool_rules;

struct gate {
    ledger *ledger;
    bool only_restricts, watches_reads;
    live_rule *rules;
    size_t count;
    tool_rules *by_tool;
    live_rule *by_effect[ON_KINDS][RULE_KINDS];

    /* The call in hand. */
    const tool *tool;
    condition_input input;
    binding *met[RULE_KINDS];
};

/* Whether its `after` holds. Needs the ledger's lock, and `after` up to date. */
bool live_rule_is_in_force(const live_rule *live);

/* Says why the `after` of an `allow` does not hold, or why that of another rule does. */
void live_rule_explain_after(const live_rule *live, buf *why);

void quote_rule(const rule *r, buf *why);
