#include "core/base/utf8.h"
#include "core/policy/budget.h"
#include "core/policy/gate_parts.h"
#include "core/policy/glob.h"

enum { SHOWN_RULE = 300 };

static bool bind(arena *a, gate *g, live_rule *live, const tool *t)
{
    binding *b = arena_alloc(a, sizeof *b), **list = &g->by_tool[t->index].of_kind[live->rule->kind];
    if (!b)
        return false;
    *b = (binding){ .condition = live->rule->condition,
                    .window = condition_window(live->rule->condition),
                    .live = live,
                    .next = *list };
    *list = b;
    const budget *limit = live->rule->budget;
    if (!limit || (!limit->measure.sum && !limit->measure.per))
        return true;
    ledger_lock(g->ledger);
    ledger_account *account = ledger_open(g->ledger, t->name);
    bool watched = account && ledger_watch(g->ledger, account, limit->measure);
    ledger_unlock(g->ledger);
    return watched;
}

static bool bind_to_matches(arena *a, gate *g, live_rule *live, const tools *all)
{
    bytes target = live->rule->target;
    if (glob_is_plain(target)) {
        const tool *t = tools_find(all, target);
        return !t || bind(a, g, live, t);
    }
    tool_span near = tools_starting(all, glob_plain_start(target));
    for (size_t i = near.first; i < near.end; i++)
        if (glob_matches_name(target, tools_at(all, i)->name) && !bind(a, g, live, tools_at(all, i)))
            return false;
    return true;
}

static bool watch_reads(gate *g, live_rule *live)
{
    if (!live->rule->after_read)
        return true;
    ledger_lock(g->ledger);
    live->read = ledger_watch_reads(g->ledger, live->rule->after_read);
    ledger_unlock(g->ledger);
    g->watches_reads = true;
    return live->read != NULL;
}

/* The condition of such a rule has only $names, so it is settled here. */
static void list_by_effect(gate *g, live_rule *live)
{
    const rule *r = live->rule;
    const json no_arguments = { .type = JSON_OBJECT };
    condition_input input;
    condition_input_start(&input, &no_arguments);
    bool grants = r->kind == RULE_ALLOW;
    if (r->condition && condition_is_sure(r->condition, grants, &input) != grants)
        return;
    live->next = g->by_effect[r->effect][r->kind];
    g->by_effect[r->effect][r->kind] = live;
}

gate *gate_new(arena *a, const policy *p, bool only_restricts, const tools *all, ledger *l)
{
    gate *g = arena_alloc(a, sizeof *g);
    if (!g)
        return NULL;
    g->ledger = l;
    g->only_restricts = only_restricts;
    g->rules = arena_alloc(a, p->count * sizeof *g->rules);
    g->by_tool = arena_alloc(a, tools_count(all) * sizeof *g->by_tool);
    if (!g->rules || !g->by_tool)
        return NULL;
    for (const rule *r = p->first; r; r = r->next)
        g->rules[g->count++] = (live_rule){ .rule = r, .after.glob = r->after, .counted.glob = r->target };
    for (size_t i = g->count; i-- > 0;) {
        live_rule *live = &g->rules[i];
        if (!watch_reads(g, live))
            return NULL;
        if (live->rule->effect != ON_CALL)
            list_by_effect(g, live);
        else if (!bind_to_matches(a, g, live, all))
            return NULL;
    }
    return g;
}

void gate_free(gate *g)
{
    for (size_t i = 0; g && i < g->count; i++) {
        ledger_group_free(&g->rules[i].after);
        ledger_group_free(&g->rules[i].counted);
    }
}

/* An `allow` needs its condition to be surely true. Any other rule applies unless it is surely false. */
static bool condition_is_met(const binding *b, rule_kind kind, condition_input *input)
{
    bool grants = kind == RULE_ALLOW;
    return !b->condition || condition_is_sure(b->condition, grants, input) == grants;
}

void gate_weigh(gate *g, const tool *t, const json *args, uint64_t deadline_ns)
{
    g->tool = t;
    condition_input_start(&g->input, args);
    g->input.deadline_ns = deadline_ns;
    for (rule_kind kind = 0; kind < RULE_KINDS; kind++) {
        binding **end = &g->met[kind];
        for (binding *b = g->by_tool[t->index].of_kind[kind]; b; b = b->next) {
            if (window_excludes(&b->window, &g->input) || !condition_is_met(b, kind, &g->input))
                continue;
            *end = b;
            end = &b->next_met;
            if (kind != RULE_LIMIT && b->live->rule->after.len == 0)
                break; /* this one settles its kind */
        }
        *end = NULL;
    }
}

static bool update_groups(gate *g)
{
    for (rule_kind kind = 0; kind < RULE_KINDS; kind++) {
        for (binding *b = g->met[kind]; b; b = b->next_met) {
            if (b->live->rule->after.len && !b->live->read && !ledger_group_update(g->ledger, &b->live->after))
                return false;
            if (kind == RULE_LIMIT && !ledger_group_update(g->ledger, &b->live->counted))
                return false;
        }
    }
    return true;
}

bool live_rule_is_in_force(const live_rule *live)
{
    bool grants = live->rule->kind == RULE_ALLOW;
    if (live->read)
        return grants ? read_watch_seen(live->read) == TRUTH_YES : read_watch_seen(live->read) != TRUTH_NO;
    return live->rule->after.len == 0 || ledger_group_called(&live->after, grants).len;
}

void live_rule_explain_after(const live_rule *live, buf *why)
{
    const rule *r = live->rule;
    if (r->kind == RULE_ALLOW)
        buf_printf(why, live->read ? "nothing in %.*s has been read yet" : "no call to %.*s has succeeded yet",
                   BYTES_ARG(r->after));
    else if (live->read)
        buf_printf(why, "something in %.*s %s been read", BYTES_ARG(r->after),
                   read_watch_seen(live->read) == TRUTH_YES ? "has" : "may have");
    else
        buf_printf(why, "%.*s has been called", BYTES_ARG(ledger_group_called(&live->after, false)));
}

/* The first binding from `b` on whose `after` holds too. */
static const binding *first_in_force(const binding *b)
{
    while (b && !live_rule_is_in_force(b->live))
        b = b->next_met;
    return b;
}

void quote_rule(const rule *r, buf *why)
{
    bytes shown = utf8_clip(r->text, SHOWN_RULE);
    buf_printf(why, "the rule `%.*s%s`", BYTES_ARG(shown), shown.len < r->text.len ? "..." : "");
}

/* The decision of a `deny`, `ask` or `limit` that stops the call. */
static decision stop(gate *g, const live_rule *live, buf *why)
{
    const rule *r = live->rule;
    buf_printf(why, "%s %s ", g->tool->name.ptr, r->kind == RULE_ASK ? "needs approval under" : "is denied by");
    quote_rule(r, why);
    const char *joint = ": ";
    if (r->after.len) {
        buf_add_text(why, joint);
        live_rule_explain_after(live, why);
        joint = ", and ";
    }
    if (r->condition || r->budget)
        buf_add_text(why, joint);
    if (r->condition)
        condition_explain(r->condition, false, &g->input, why);
    return (decision){ r->kind == RULE_ASK ? VERDICT_ASK : VERDICT_DENY, r->text };
}

static decision refuse_unallowed(gate *g, buf *why)
{
    const binding *b = g->by_tool[g->tool->index].of_kind[RULE_ALLOW];
    buf_printf(why, "%s is denied, as %s", g->tool->name.ptr,
               b ? "the call does not meet " : "no rule of the policy allows this tool");
    size_t explained = 0, others = 0;
    for (; b && explained < MOST_ALLOWS_EXPLAINED; b = b->next) {
        const rule *r = b->live->rule;
        buf_add_text(why, explained++ ? "; nor " : "");
        quote_rule(r, why);
        buf_add_text(why, ": ");
        if (condition_is_met(b, RULE_ALLOW, &g->input))
            live_rule_explain_after(b->live, why);
        else
            condition_explain(r->condition, true, &g->input, why);
    }
    for (; b; b = b->next)
        others++;
    if (others)
        buf_printf(why, "; nor %zu more", others);
    return (decision){ .verdict = VERDICT_DENY };
}

decision gate_out_of_memory(const tool *t, buf *why)
{
    buf_printf(why, "%s is denied, as the host ran out of memory while deciding", t->name.ptr);
    return (decision){ .verdict = VERDICT_DENY };
}

decision gate_decide(gate *g, const ledger_account *account, admission how, buf *why)
{
    if (!update_groups(g))
        return gate_out_of_memory(g->tool, why);
    const binding *deny = first_in_force(g->met[RULE_DENY]), *allow = first_in_force(g->met[RULE_ALLOW]);
    if (deny)
        return stop(g, deny->live, why);
    if (!allow && !g->only_restricts)
        return refuse_unallowed(g, why);
    for (const binding *b = first_in_force(g->met[RULE_LIMIT]); b && how != ADMIT_AGAIN;
         b = first_in_force(b->next_met)) {
        const live_rule *limit = b->live;
        if (budget_fits(limit->rule->budget, &limit->counted, account, g->input.args, NULL))
            continue;
        decision denial = stop(g, limit, why);
        budget_fits(limit->rule->budget, &limit->counted, account, g->input.args, why);
        return denial;
    }
    const binding *ask = how == ADMIT_NEW ? first_in_force(g->met[RULE_ASK]) : NULL;
    return ask ? stop(g, ask->live, why) : (decision){ VERDICT_ALLOW, allow ? allow->live->rule->text : BYTES("") };
}

bool gate_might_allow(const gate *g, const tool *t)
{
    binding *const *of_kind = g->by_tool[t->index].of_kind;
    condition_input any;
    condition_input_start(&any, NULL);
    for (const binding *b = of_kind[RULE_DENY]; b; b = b->next)
        if (b->live->rule->after.len == 0 && condition_is_met(b, RULE_DENY, &any))
            return false;
    for (const binding *b = of_kind[RULE_LIMIT]; b; b = b->next) {
        const rule *r = b->live->rule;
        if (r->after.len == 0 && !r->budget->measure.sum && r->budget->most.count == 0)
            return false;
    }
    for (const binding *b = of_kind[RULE_ALLOW]; b; b = b->next)
        if (condition_is_met(b, RULE_ALLOW, &any))
            return true;
    return g->only_restricts;
}

void gate_describe_tool(const gate *g, const tool *t, buf *out)
{
    static const rule_kind order[] = { RULE_ALLOW, RULE_DENY, RULE_ASK, RULE_LIMIT };
    binding *const *of_kind = g->by_tool[t->index].of_kind;
    bool is_open = false;
    for (const binding *b = of_kind[RULE_ALLOW]; b; b = b->next)
        is_open |= !b->condition && !b->live->rule->after.len;
    for (size_t i = is_open; i < COUNT(order); i++)
        for (const binding *b = of_kind[order[i]]; b; b = b->next)
            buf_printf(out, "// %.*s\n", BYTES_ARG(b->live->rule->text));
}
