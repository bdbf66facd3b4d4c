#include "core/policy/authority.h"

#include "core/base/mem.h"
#include "core/policy/gate.h"
#include "core/policy/mistakes.h"

struct authority {
    arena arena;
    policy policy;
    gate *gate; /* NULL without a policy */
    ledger *ledger;
    ledger_account *accounts[]; /* by tool; each is opened at the first call */
};

static hutch_status parse_context(arena *a, const char *text, json **out, hutch_error *err)
{
    hutch_status status = json_parse(a, bytes_of(text ? text : "{}"), JSON_DEEPEST, out, err);
    if (status == HUTCH_INVALID)
        return fail(err, HUTCH_INVALID, "the context cannot be read: %s", err ? err->message : "");
    if (status == HUTCH_OK && (*out)->type != JSON_OBJECT)
        return fail(err, HUTCH_INVALID, "the context must be an object, whose keys are the policy's $names");
    return status;
}

static hutch_status read_policy(authority *auth, const hutch_options *options, const tools *all, hutch_error *err)
{
    if (!options->policy && options->policy_len)
        return fail(err, HUTCH_INVALID, "policy_len is set, but policy is NULL");
    json *context = NULL;
    hutch_status status = HUTCH_OK;
    if (options->policy || options->context)
        status = parse_context(&auth->arena, options->context, &context, err);
    if (status != HUTCH_OK || !options->policy)
        return status;
    status = policy_parse(&auth->arena, (bytes){ options->policy, options->policy_len }, context, &auth->policy, err);
    if (status == HUTCH_OK)
        status = mistakes_find(&auth->policy, all, options, err);
    if (status != HUTCH_OK)
        return status;
    auth->gate = gate_new(&auth->arena, &auth->policy, all, auth->ledger);
    return auth->gate ? HUTCH_OK : fail_memory(err);
}

hutch_status authority_new_sharing(const hutch_options *options, const tools *all, const authority *other,
                                   authority **out, hutch_error *err)
{
    authority *auth = mem_zalloc(sizeof *auth + tools_count(all) * sizeof(ledger_account *));
    if (!auth)
        return fail_memory(err);
    auth->ledger = other ? ledger_share(other->ledger) : ledger_new();
    hutch_status status = auth->ledger ? HUTCH_OK : fail_memory(err);
    if (status == HUTCH_OK && options)
        status = read_policy(auth, options, all, err);
    if (status == HUTCH_OK)
        *out = auth;
    else
        authority_free(auth);
    return status;
}

hutch_status authority_new(const hutch_options *options, const tools *all, authority **out, hutch_error *err)
{
    return authority_new_sharing(options, all, NULL, out, err);
}

void authority_free(authority *auth)
{
    if (!auth)
        return;
    gate_free(auth->gate);
    ledger_release(auth->ledger);
    arena_free(&auth->arena);
    mem_free(auth);
}

/* Needs the ledger's lock. */
static decision decide_and_charge(authority *auth, const tool *t, const json *args, buf *why)
{
    ledger_account **account = &auth->accounts[t->index];
    if (!*account)
        *account = ledger_open(auth->ledger, t->name);
    if (!*account)
        return gate_out_of_memory(t, why);
    decision d = auth->gate ? gate_decide(auth->gate, *account, why) : (decision){ .verdict = VERDICT_ALLOW };
    if (d.verdict == VERDICT_ALLOW && !ledger_charge(auth->ledger, *account, args))
        return gate_out_of_memory(t, why);
    return d;
}

decision authority_admit_call(authority *auth, const tool *t, const json *args, buf *why)
{
    if (!args || args->type != JSON_OBJECT) {
        buf_printf(why, "%s is denied, as its argument is not an object", t->name.ptr);
        return (decision){ .verdict = VERDICT_DENY };
    }
    if (auth->gate)
        gate_weigh(auth->gate, t, args);
    ledger_lock(auth->ledger);
    decision d = decide_and_charge(auth, t, args, why);
    ledger_unlock(auth->ledger);
    return d;
}

void authority_call_succeeded(authority *auth, const tool *t)
{
    ledger_lock(auth->ledger);
    if (auth->accounts[t->index])
        ledger_note_success(auth->accounts[t->index]);
    ledger_unlock(auth->ledger);
}

bool authority_might_allow(const authority *auth, const tool *t)
{
    return !auth->gate || gate_might_allow(auth->gate, t);
}

void authority_describe(const authority *auth, buf *out)
{
    for (const rule *r = auth->policy.first; r; r = r->next) {
        buf_add(out, r->text);
        buf_add_char(out, '\n');
    }
}
