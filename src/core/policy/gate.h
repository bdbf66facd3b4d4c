/* One policy, set to work on a sandbox's tools and a ledger. It decides, and charges nothing, so a call can be put to
 * several gates before it is charged. One thread at a time. */
#pragma once

#include "core/policy/authority.h"
#include "core/policy/ledger.h"
#include "core/policy/policy.h"

typedef struct gate gate;

/* Has the ledger watch what the limits count. The gate lives in `a`; everything given must outlive it.
 * NULL when memory runs out. */
gate *gate_new(arena *a, const policy *p, const tools *all, ledger *l);
void gate_free(gate *g);

/* A decision has two halves. The first reads only the arguments, which may be large, and needs no lock. */
void gate_weigh(gate *g, const tool *t, const json *args);

/* The second reads the ledger, under its lock. `account` is the tool's. Unless it allows, it appends to `why`. */
decision gate_decide(gate *g, const ledger_account *account, admission how, buf *why);

bool gate_might_allow(const gate *g, const tool *t);

/* The denial for a decision that could not be finished. */
decision gate_out_of_memory(const tool *t, buf *why);
