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

static hutch_status make(const hutch_options *options, const tools *all, const authority *other, bytes spent,
                         authority **out, hutch_error *err)
{
    authority *auth = mem_zalloc(sizeof *auth + tools_count(all) * sizeof(ledger_account *));
    if (!auth)
        return fail_memory(err);
    auth->ledger = other ? ledger_share(other->ledger) : ledger_new();
    hutch_status status = auth->ledger ? ledger_load(auth->ledger, spent, err) : fail_memory(err);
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
    return make(options, all, NULL, (bytes){ 0 }, out, err);
}

hutch_status authority_new_sharing(const hutch_options *options, const tools *all, const authority *other,
                                   authority **out, hutch_error *err)
{
    return make(options, all, other, (bytes){ 0 }, out, err);
}

hutch_status authority_new_loading(const hutch_options *options, const tools *all, bytes spent, authority **out,
                                   hutch_error *err)
{
    return make(options, all, NULL, spent, out, err);
}

void authority_save(const authority *auth, buf *out)
{
    ledger_lock(auth->ledger);
    ledger_save(auth->ledger, out);
    ledger_unlock(auth->ledger);
}

hutch_status authority_charge_past_call(authority *auth, bytes tool_name, bytes args, hutch_error *err)
{
    arena scratch = { 0 };
    json *parsed;
    hutch_status status = json_parse(&scratch, args, JSON_DEEPEST, &parsed, NULL);
    if (status == HUTCH_OK) {
        ledger_lock(auth->ledger);
        ledger_account *account = ledger_open(auth->ledger, tool_name);
        status = account && ledger_charge(auth->ledger, account, parsed) ? HUTCH_OK : HUTCH_NO_MEMORY;
        ledger_unlock(auth->ledger);
    }
    arena_free(&scratch);
    if (status == HUTCH_INVALID)
        return fail(err, HUTCH_BAD_SAVE, "the save is damaged, in the arguments of a call");
    return status == HUTCH_OK ? HUTCH_OK : fail_memory(err);
}

bool authority_spends_unseen(const authority *auth)
{
    return ledger_was_shared(auth->ledger);
}

bool authority_is_guarded(const authority *auth)
{
    return auth->gate != NULL;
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
static decision decide_and_charge(authority *auth, const tool *t, const json *args, admission how, buf *why)
{
    ledger_account **account = &auth->accounts[t->index];
    if (!*account)
        *account = ledger_open(auth->ledger, t->name);
    if (!*account)
        return gate_out_of_memory(t, why);
    decision d = auth->gate ? gate_decide(auth->gate, *account, how, why) : (decision){ .verdict = VERDICT_ALLOW };
    if (d.verdict == VERDICT_ALLOW && how != ADMIT_AGAIN && !ledger_charge(auth->ledger, *account, args))
        return gate_out_of_memory(t, why);
    return d;
}

decision authority_admit_call(authority *auth, const tool *t, const json *args, admission how, buf *why)
{
    if (!args || args->type != JSON_OBJECT) {
        buf_printf(why, "%s is denied, as its argument is not an object", t->name.ptr);
        return (decision){ .verdict = VERDICT_DENY };
    }
    if (auth->gate)
        gate_weigh(auth->gate, t, args);
    ledger_lock(auth->ledger);
    decision d = decide_and_charge(auth, t, args, how, why);
    ledger_unlock(auth->ledger);
    return d;
}

void authority_call_succeeded(authority *auth, bytes tool_name)
{
    ledger_lock(auth->ledger);
    ledger_account *account = ledger_open(auth->ledger, tool_name);
    if (account)
        ledger_note_success(account);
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
