/* Putting an authority together. */
#include "core/base/mem.h"
#include "core/policy/layers.h"
#include "core/policy/mistakes.h"
#include "core/policy/token.h"

enum { MOST_GENERATIONS = 64 };

static hutch_status parse_context(arena *a, const char *text, json **out, hutch_error *err)
{
    hutch_status status = json_parse(a, bytes_of(text ? text : "{}"), JSON_DEEPEST, out, err);
    if (status == HUTCH_INVALID)
        return fail(err, HUTCH_INVALID, "the context cannot be read: %s", err ? err->message : "");
    if (status == HUTCH_OK && (*out)->type != JSON_OBJECT)
        return fail(err, HUTCH_INVALID, "the context must be an object, whose keys are the policy's $names");
    return status;
}

/* A context, as the layers of one generation share it. */
typedef struct {
    const char *text;
    json *parsed;
} context;

static hutch_status read_context(authority *auth, const char *text, context *out, hutch_error *err)
{
    out->text = arena_copy(&auth->arena, bytes_of(text ? text : "{}"));
    return out->text ? parse_context(&auth->arena, out->text, &out->parsed, err) : fail_memory(err);
}

static hutch_status add_layer(authority *auth, layer_kind kind, size_t born, bytes text, context names,
                              hutch_error *err)
{
    layer *l = arena_alloc(&auth->arena, sizeof *l);
    const char *copy = l ? arena_copy(&auth->arena, text) : NULL;
    if (!copy)
        return fail_memory(err);
    *l = (layer){ kind, born, { copy, text.len }, .context = names.text };
    hutch_status status = policy_parse(&auth->arena, text, names.parsed, &l->policy, err);
    if (status != HUTCH_OK)
        return status;
    *(auth->last ? &auth->last->next : &auth->first) = l;
    auth->last = l;
    return HUTCH_OK;
}

/* They are read again, so that this authority owes nothing to the other's memory or tools. */
static hutch_status inherit_layers(authority *auth, const authority *elder, hutch_error *err)
{
    hutch_status status = HUTCH_OK;
    context names = { 0 };
    for (const layer *l = elder->first; l && l->generation + 1 < auth->generation_count && status == HUTCH_OK;
         l = l->next) {
        if (!auth->last || auth->last->generation != l->generation)
            status = read_context(auth, l->context, &names, err);
        if (status == HUTCH_OK)
            status = add_layer(auth, l->kind, l->generation, l->text, names, err);
    }
    return status;
}

static hutch_status add_token(authority *auth, const hutch_options *options, context names, hutch_error *err)
{
    size_t born = auth->generation_count - 1;
    arena scratch = { 0 };
    token t;
    hutch_status status = token_accept(&scratch, options, &t, err);
    for (size_t i = 0; status == HUTCH_OK && i < t.count; i++) {
        auth->generations[born].expires = t.expires;
        status = add_layer(auth, i ? LAYER_LATER_BLOCK : LAYER_FIRST_BLOCK, born, t.blocks[i].policy, names, err);
        if (status == HUTCH_BAD_POLICY)
            status = fail(err, HUTCH_BAD_TOKEN, "block %zu of the token cannot be used here: %s", i + 1,
                          err ? err->message : "");
    }
    arena_free(&scratch);
    return status;
}

static hutch_status add_policy(authority *auth, const hutch_options *options, context names, hutch_error *err)
{
    size_t born = auth->generation_count - 1;
    bytes text = { options->policy, options->policy_len };
    hutch_status status = add_layer(auth, born ? LAYER_CHILD : LAYER_POLICY, born, text, names, err);
    if (status == HUTCH_OK)
        status = mistakes_find(&auth->last->policy, auth->tools, options, err);
    if (status != HUTCH_OK || born)
        return status;
    auth->own = &auth->last->policy;
    for (size_t i = 0; i < options->env_count && status == HUTCH_OK; i++) {
        const char *variable = options->env && options->env[i] ? options->env[i] : "";
        status = mistakes_check_variable(auth->own, (bytes){ variable, strcspn(variable, "=") }, err);
    }
    return status;
}

static hutch_status add_own_layers(authority *auth, const hutch_options *options, hutch_error *err)
{
    if (!options->policy && options->policy_len)
        return fail(err, HUTCH_INVALID, "policy_len is set, but policy is NULL");
    /* Otherwise a request that came without its token would get more rights than one that came with it. */
    if (!options->token && (options->trusted_keys || options->trusted_key_count))
        return fail(err, HUTCH_BAD_TOKEN, "there are trusted keys but no token; give a token, or leave the keys out");
    if (!options->token && (options->audience || options->revoked_count))
        return fail(err, HUTCH_BAD_TOKEN,
                    "there is an audience or a revoked id, but no token; give a token, or leave those out");
    context names = { 0 };
    hutch_status status = HUTCH_OK;
    if (options->policy || options->context || options->token)
        status = read_context(auth, options->context, &names, err);
    if (status == HUTCH_OK && options->token)
        status = add_token(auth, options, names, err);
    return status == HUTCH_OK && options->policy ? add_policy(auth, options, names, err) : status;
}

static hutch_status open_gates(authority *auth, hutch_error *err)
{
    auth->lacks_network = !auth->first || auth->first->generation > 0;
    for (size_t i = 0; i < auth->generation_count; i++) {
        uint64_t expires = auth->generations[i].expires;
        auth->expires = expires && (!auth->expires || expires < auth->expires) ? expires : auth->expires;
    }
    for (layer *l = auth->first; l; l = l->next) {
        bool only_restricts = !l->policy.has_allow && (l->kind == LAYER_CHILD || l->kind == LAYER_LATER_BLOCK);
        l->gate =
            gate_new(&auth->arena, &l->policy, only_restricts, auth->tools, auth->generations[l->generation].ledger);
        if (!l->gate)
            return fail_memory(err);
    }
    return HUTCH_OK;
}

/* A fork shares every ledger of `elder`. A child does too, and has one more. */
static bool open_ledgers(authority *auth, const authority *elder, size_t count)
{
    auth->generations = arena_alloc(&auth->arena, count * sizeof *auth->generations);
    for (size_t i = 0; auth->generations && i < count; i++) {
        generation *g = &auth->generations[auth->generation_count++];
        bool is_shared = elder && i < elder->generation_count;
        g->ledger = is_shared ? ledger_share(elder->generations[i].ledger) : ledger_new();
        g->expires = is_shared && i + 1 < count ? elder->generations[i].expires : 0;
        g->accounts = (ledger_account **)arena_alloc(&auth->arena, (tools_count(auth->tools) + 1) * sizeof(void *));
        if (!g->ledger || !g->accounts)
            return false;
    }
    return auth->generations != NULL;
}

static hutch_status make(const hutch_options *options, const tools *all, const authority *elder, size_t generations,
                         bytes spent, authority **out, hutch_error *err)
{
    authority *auth = mem_zalloc(sizeof *auth);
    if (!auth)
        return fail_memory(err);
    auth->tools = all;
    hutch_status status = open_ledgers(auth, elder, generations)
                              ? ledger_load(auth->generations[generations - 1].ledger, spent, err)
                              : fail_memory(err);
    if (status == HUTCH_OK && elder)
        status = inherit_layers(auth, elder, err);
    if (status == HUTCH_OK && options)
        status = add_own_layers(auth, options, err);
    if (status == HUTCH_OK)
        status = open_gates(auth, err);
    if (status == HUTCH_OK)
        *out = auth;
    else
        authority_free(auth);
    return status;
}

hutch_status authority_new(const hutch_options *options, const tools *all, authority **out, hutch_error *err)
{
    return make(options, all, NULL, 1, (bytes){ 0 }, out, err);
}

hutch_status authority_new_sharing(const hutch_options *options, const tools *all, const authority *other,
                                   authority **out, hutch_error *err)
{
    return make(options, all, other, other ? other->generation_count : 1, (bytes){ 0 }, out, err);
}

hutch_status authority_new_loading(const hutch_options *options, const tools *all, bytes spent, authority **out,
                                   hutch_error *err)
{
    return make(options, all, NULL, 1, spent, out, err);
}

hutch_status authority_new_child(const hutch_options *options, const tools *all, const authority *parent,
                                 authority **out, hutch_error *err)
{
    if (parent->generation_count == MOST_GENERATIONS)
        return fail(err, HUTCH_INVALID, "children may nest at most %d deep", MOST_GENERATIONS - 1);
    for (size_t i = 0; i < tools_count(all); i++)
        if (!tools_find(parent->tools, tools_at(all, i)->name))
            return fail(err, HUTCH_INVALID, "a child cannot have the tool %s, which its parent lacks",
                        tools_at(all, i)->name.ptr);
    return make(options, all, parent, parent->generation_count + 1, (bytes){ 0 }, out, err);
}

hutch_status authority_add_mount(authority *auth, bytes path, hutch_error *err)
{
    hutch_status status = auth->own ? mistakes_check_mount(auth->own, path, err) : HUTCH_OK;
    if (status != HUTCH_OK)
        return status;
    mount_point *m = arena_alloc(&auth->arena, sizeof *m);
    path.ptr = m ? arena_copy(&auth->arena, path) : NULL;
    if (!path.ptr)
        return fail_memory(err);
    *m = (mount_point){ path, auth->mounts };
    auth->mounts = m;
    return HUTCH_OK;
}

void authority_free(authority *auth)
{
    if (!auth)
        return;
    for (layer *l = auth->first; l; l = l->next)
        gate_free(l->gate);
    for (size_t i = 0; i < auth->generation_count; i++)
        ledger_release(auth->generations[i].ledger);
    arena_free(&auth->arena);
    mem_free(auth);
}
