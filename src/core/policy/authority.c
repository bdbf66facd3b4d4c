/* An authority's ledgers, and its decisions on calls. */
#include "core/policy/layers.h"
#include "core/policy/token.h"

void authority_lock(const authority *auth)
{
    for (size_t i = 0; i < auth->generation_count; i++)
        ledger_lock(auth->generations[i].ledger);
}

void authority_unlock(const authority *auth)
{
    for (size_t i = auth->generation_count; i-- > 0;)
        ledger_unlock(auth->generations[i].ledger);
}

bool authority_has_expired(const authority *auth, buf *why)
{
    if (!auth->expires || !token_has_expired(auth->expires))
        return false;
    if (why)
        buf_add_text(why, "this is denied, as the sandbox's token has expired; trying again will not help");
    return true;
}

tally tally_start(buf *why)
{
    size_t len = why ? why->len : 0;
    return (tally){ { .verdict = VERDICT_ALLOW }, why, len, len };
}

/* The first denial decides; failing that, the first `ask`; failing that, the last `allow`. */
bool tally_add(tally *t, const layer *from, decision d)
{
    bool decides =
        d.verdict == VERDICT_DENY || (t->decision.verdict == VERDICT_ALLOW && (d.verdict == VERDICT_ASK || d.rule.len));
    if (decides)
        t->decision = d;
    if (t->why && t->why->len > t->end) {
        size_t len = t->why->len - t->end;
        if (decides)
            memmove(t->why->ptr + t->start, t->why->ptr + t->end, len);
        buf_truncate(t->why, decides ? t->start + len : t->end);
        if (decides && (from->kind == LAYER_FIRST_BLOCK || from->kind == LAYER_LATER_BLOCK))
            buf_add_text(t->why, " (in the token)");
        t->end = t->why->len;
    }
    return d.verdict != VERDICT_DENY;
}

/* The oldest ledger has all that the younger ones have, so nothing that was spent is lost with a child's save. */
void authority_save(const authority *auth, buf *out)
{
    ledger *oldest = auth->generations[0].ledger;
    ledger_lock(oldest);
    ledger_save(oldest, out);
    ledger_unlock(oldest);
}

hutch_status authority_charge_past_call(authority *auth, bytes tool_name, bytes args, hutch_error *err)
{
    arena scratch = { 0 };
    json *parsed;
    hutch_status status = json_parse(&scratch, args, JSON_DEEPEST, &parsed, NULL);
    authority_lock(auth);
    for (size_t i = 0; i < auth->generation_count && status == HUTCH_OK; i++) {
        ledger *l = auth->generations[i].ledger;
        ledger_account *account = ledger_open(l, tool_name);
        status = account && ledger_charge(l, account, parsed) ? HUTCH_OK : HUTCH_NO_MEMORY;
    }
    authority_unlock(auth);
    arena_free(&scratch);
    if (status == HUTCH_INVALID)
        return fail(err, HUTCH_BAD_SAVE, "the save is damaged, in the arguments of a call");
    return status == HUTCH_OK ? HUTCH_OK : fail_memory(err);
}

bool authority_is_shared(const authority *auth)
{
    return ledger_was_shared(auth->generations[0].ledger);
}

bool authority_spends_unseen(const authority *auth)
{
    return authority_is_shared(auth) || ledger_has_reads(auth->generations[0].ledger);
}

bool authority_is_guarded(const authority *auth)
{
    return auth->first != NULL;
}

/* Needs the locks. */
static decision decide_call(authority *auth, const tool *t, admission how, buf *why)
{
    for (size_t i = 0; i < auth->generation_count; i++) {
        generation *g = &auth->generations[i];
        if (!g->accounts[t->index] && !(g->accounts[t->index] = ledger_open(g->ledger, t->name)))
            return gate_out_of_memory(t, why);
    }
    tally verdicts = tally_start(why);
    for (const layer *l = auth->first; l; l = l->next)
        if (!tally_add(&verdicts, l,
                       gate_decide(l->gate, auth->generations[l->generation].accounts[t->index], how, why)))
            break;
    return verdicts.decision;
}

/* If memory runs out partway, the older ledgers stay charged, which can only deny more. */
static bool charge(authority *auth, const tool *t, const json *args)
{
    for (size_t i = 0; i < auth->generation_count; i++)
        if (!ledger_charge(auth->generations[i].ledger, auth->generations[i].accounts[t->index], args))
            return false;
    return true;
}

static decision weigh_call(authority *auth, const tool *t, const json *args, admission how, bool charges, buf *why)
{
    if (!args || args->type != JSON_OBJECT) {
        buf_printf(why, "%s is denied, as its argument is not an object", t->name.ptr);
        return (decision){ .verdict = VERDICT_DENY };
    }
    if (authority_has_expired(auth, why))
        return (decision){ .verdict = VERDICT_DENY };
    for (const layer *l = auth->first; l; l = l->next)
        gate_weigh(l->gate, t, args, auth->deadline_ns);
    authority_lock(auth);
    decision d = decide_call(auth, t, how, why);
    if (d.verdict == VERDICT_ALLOW && charges && !charge(auth, t, args))
        d = gate_out_of_memory(t, why);
    authority_unlock(auth);
    return d;
}

void authority_set_deadline(authority *auth, uint64_t cpu_ns)
{
    auth->deadline_ns = cpu_ns;
}

decision authority_admit_call(authority *auth, const tool *t, const json *args, admission how, buf *why)
{
    return weigh_call(auth, t, args, how, how != ADMIT_AGAIN, why);
}

decision authority_decide_call(authority *auth, const tool *t, const json *args, admission how, buf *why)
{
    return weigh_call(auth, t, args, how, false, why);
}

void authority_call_succeeded(authority *auth, bytes tool_name)
{
    authority_lock(auth);
    for (size_t i = 0; i < auth->generation_count; i++) {
        ledger_account *account = ledger_open(auth->generations[i].ledger, tool_name);
        if (account)
            ledger_note_success(account);
    }
    authority_unlock(auth);
}

bool authority_might_allow(const authority *auth, const tool *t)
{
    for (const layer *l = auth->first; l; l = l->next)
        if (!gate_might_allow(l->gate, t))
            return false;
    return true;
}

static void write_heading(const layer *l, buf *out)
{
    static const char *const names[] = {
        [LAYER_POLICY] = "The policy",
        [LAYER_CHILD] = "A sub-agent's policy",
        [LAYER_FIRST_BLOCK] = "The token",
        [LAYER_LATER_BLOCK] = "Added to the token",
    };
    bool may_restrict = l->kind == LAYER_CHILD || l->kind == LAYER_LATER_BLOCK;
    buf_printf(out, "# %s%s\n", names[l->kind],
               l->policy.has_allow ? ""
               : may_restrict      ? " (it needs no `allow`, and only restricts)"
                                   : " (it allows nothing)");
}

void authority_describe(const authority *auth, buf *out)
{
    bool has_headings = auth->first && (auth->first->next || auth->first->kind == LAYER_CHILD);
    if (has_headings && auth->first->next)
        buf_add_text(out, "# An effect must pass each of these sets of rules.\n");
    for (const layer *l = auth->first; l; l = l->next) {
        if (has_headings)
            write_heading(l, out);
        for (const rule *r = l->policy.first; r; r = r->next) {
            buf_add(out, r->text);
            buf_add_char(out, '\n');
        }
    }
}

void authority_describe_tool(const authority *auth, const tool *t, buf *out)
{
    bool has_layers = auth->first && auth->first->next;
    for (const layer *l = auth->first; l; l = l->next) {
        size_t start = out->len;
        if (has_layers) {
            buf_add_text(out, "// ");
            write_heading(l, out);
        }
        size_t before_rules = out->len;
        gate_describe_tool(l->gate, t, out);
        if (out->len == before_rules)
            buf_truncate(out, start);
    }
}
