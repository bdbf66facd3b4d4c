/* One policy, set to work on a sandbox's tools and a ledger. It decides, and charges nothing, so a call can be put to
 * several gates before it is charged. One thread at a time. */
#pragma once

#include "core/policy/authority.h"
#include "core/policy/ledger.h"
#include "core/policy/policy.h"

typedef struct gate gate;

/* Has the ledger watch what the limits count. The gate lives in `a`; everything given must outlive it.
 * With `only_restricts`, an effect needs no `allow`. NULL when memory runs out. */
gate *gate_new(arena *a, const policy *p, bool only_restricts, const tools *all, ledger *l);
void gate_free(gate *g);

/* A decision has two halves. The first reads only the arguments, which may be large, and needs no lock. */
void gate_weigh(gate *g, const tool *t, const json *args, uint64_t deadline_ns);

/* The second reads the ledger, under its lock. `account` is the tool's. Unless it allows, it appends to `why`. */
decision gate_decide(gate *g, const ledger_account *account, admission how, buf *why);

bool gate_might_allow(const gate *g, const tool *t);
void gate_describe_tool(const gate *g, const tool *t, buf *out);

/* The denial for a decision that could not be finished. */
decision gate_out_of_memory(const tool *t, buf *why);

/* The other effects, as in authority.h. Those that take a gate that is not const need the ledger's lock. */

/* A path, and whether it is one of those that need no `allow`. */
typedef struct {
    bytes path;
    bool is_free;     /* the path itself */
    bool is_all_free; /* all that could be in it too */
    bool for_good;    /* a `deny` counts even before its `after` holds */
} file_place;

decision gate_decide_file(gate *g, file_access access, file_place at, buf *why);
decision gate_decide_move(gate *g, file_place from, file_place to, bool is_folder, buf *why);

/* With `leads_to_free`, something in the folder needs no `allow`. */
bool gate_leads_to(gate *g, file_access access, bytes folder_path, bool leads_to_free);

/* Whether a `deny` or an `after read` might concern this path, or something in it. */
bool gate_minds_path(const gate *g, bytes path);

decision gate_decide_fetch(gate *g, const fetch_request *request, admission how, buf *why);
bool gate_allows_address(gate *g, const fetch_request *request, bytes address, bool is_loopback);
bool gate_might_fetch(const gate *g);

decision gate_decide_variable(gate *g, bytes name, buf *why);

/* How many `deny write` rules an `after` has put in force. */
uint32_t gate_count_late_write_denials(gate *g);
