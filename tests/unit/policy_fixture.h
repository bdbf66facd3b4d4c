/* An authority over a few tools, for the tests of the policy engine. */
#pragma once

#include "core/policy/authority.h"

#include "check.h"

#define FIXTURE_CONTEXT \
    "{\"customer\": \"c_secret\", \"most\": 777, \"role\": \"clerk\", \"nobody\": null, \"home\": \"/home/ann/\"," \
    " \"ids\": [3, \"x\", null, 1.0], \"none\": [], \"user\": {\"domain\": \"example.com\"}}"

static inline tools *fixture_tools(void)
{
    static const char refund[] =
        "{\"type\": \"object\", \"additionalProperties\": false, \"properties\": {"
        " \"amount\": {\"type\": \"number\"}, \"currency\": {\"type\": \"string\"},"
        " \"charge\": {\"type\": \"string\"}, \"customer\": {\"type\": \"object\","
        " \"additionalProperties\": false, \"properties\": {\"country\": {\"type\": \"string\"}}}}}";
    static const hutch_tool list[] = {
        { .size = sizeof(hutch_tool), .name = "t" },
        { .size = sizeof(hutch_tool), .name = "stripe.refund", .input_schema = refund },
        { .size = sizeof(hutch_tool), .name = "stripe.list_charges" },
        { .size = sizeof(hutch_tool), .name = "pay.out" },
        { .size = sizeof(hutch_tool), .name = "pay.wire.abroad" },
        { .size = sizeof(hutch_tool), .name = "crm.export" },
        { .size = sizeof(hutch_tool), .name = "mail.send" },
    };
    tools *all = NULL;
    CHECK(tools_new(list, COUNT(list), &all, NULL) == HUTCH_OK);
    return all;
}

static inline hutch_options fixture_options(const char *policy)
{
    return (hutch_options){
        .size = sizeof(hutch_options), .policy = policy, .policy_len = bytes_of(policy).len, .context = FIXTURE_CONTEXT
    };
}

/* `other` may be NULL. */
static inline authority *fixture_authority(const tools *all, const char *policy, const authority *other)
{
    hutch_options options = fixture_options(policy);
    hutch_error err;
    authority *auth = NULL;
    if (!CHECK(authority_new_sharing(&options, all, other, &auth, &err) == HUTCH_OK))
        fprintf(stderr, "%s\n", err.message);
    return auth;
}

/* `call` is a tool's name, a space and its arguments. Replaces the content of *why. */
static inline decision fixture_call(authority *auth, const tools *all, const char *call, buf *why)
{
    bytes name = { call, strcspn(call, " ") };
    arena a = { 0 };
    json *args = NULL;
    decision d = { 0 };
    buf_reset(why);
    if (CHECK(json_parse(&a, bytes_of(call + name.len), 64, &args, NULL) == HUTCH_OK) && auth)
        d = authority_admit_call(auth, tools_find(all, name), args, ADMIT_NEW, why);
    arena_free(&a);
    return d;
}

/* Each step is "+ CALL" (allowed), "- CALL" (denied), "? CALL" (asked), "ok TOOL" (it succeeded), "= TEXT" (the last
 * message, whole), "~ TEXT" (part of it), or "policy TEXT" (go on under that policy, with the same ledger).
 * NULL ends them. */
static inline void fixture_play(const tools *all, const char *policy, const char *const *steps)
{
    authority *auth = fixture_authority(all, policy, NULL);
    buf why = { 0 };
    for (; auth && *steps; steps++) {
        const char *rest = strchr(*steps, ' ') + 1;
        char kind = (*steps)[0];
        if (kind == 'o') {
            authority_call_succeeded(auth, bytes_of(rest));
        } else if (kind == '=' || kind == '~') {
            check_text_at(buf_bytes(&why), rest, kind == '=', __FILE__, __LINE__);
        } else if (kind == 'p') {
            authority *next = fixture_authority(all, rest, auth);
            authority_free(auth);
            auth = next;
        } else {
            verdict want = kind == '+' ? VERDICT_ALLOW : kind == '?' ? VERDICT_ASK : VERDICT_DENY;
            if (!CHECK(fixture_call(auth, all, rest, &why).verdict == want && (why.len == 0) == (kind == '+')))
                fprintf(stderr, "  policy: %s\n  step: %s\n  why: %s\n", policy ? policy : "none", *steps,
                        buf_bytes(&why).ptr);
        }
    }
    buf_free(&why);
    authority_free(auth);
}

#define PLAY(all, policy, ...) fixture_play(all, policy, (const char *const[]){ __VA_ARGS__, NULL })
