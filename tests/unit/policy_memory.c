/* Counts the policy's allocations, and fails each in turn. */
#include "failing_memory.h"
#include "policy_fixture.h"

#include <stdlib.h>
#include <time.h>

static tools *all;

static const char policy[] = "allow call t if c in [\"a\", $customer] and p under \"/x\" and n in $ids\n"
                             "deny call t after call pay.*\n"
                             "limit call * to 9 amount\n"
                             "limit call t to 9 n per c";

static void test_no_failure_grants_or_leaks(const json *args)
{
    const tool *t = tools_find(all, BYTES("t"));
    hutch_options options = fixture_options(policy);
    for (long nth = 0; nth == 0 || allocations >= nth; nth++) {
        allocations = 0;
        failing = nth;
        authority *auth = NULL;
        hutch_status status = authority_new(&options, all, &auth, NULL);
        CHECK(status == HUTCH_OK || status == HUTCH_NO_MEMORY);
        int allowed = 0;
        buf why = { 0 };
        for (int i = 0; auth && i < 6; i++)
            allowed += authority_admit_call(auth, t, args, ADMIT_NEW, &why).verdict == VERDICT_ALLOW;
        CHECK(allowed == (auth ? 3 : 0)); /* a call that is denied for want of memory costs nothing */
        buf_free(&why);
        authority_free(auth);
    }
    CHECK(failing > 20);
    failing = -1;
}

static void check_effects_are_denied(authority *auth, const json *args)
{
    buf why = { 0 };
    fetch_request request = { BYTES("GET"), BYTES("https"), BYTES("a.test"), 443, BYTES("//%61dmin") };
    CHECK(authority_decide_fetch(auth, &request, ADMIT_NEW, &why).verdict == VERDICT_DENY);
    if (authority_note_read(auth, BYTES("/d/a"), false))
        CHECK(authority_decide_file(auth, ACCESS_WRITE, BYTES("/tmp/a"), &why).verdict == VERDICT_DENY);
    if (authority_admit_call(auth, tools_find(all, BYTES("t")), args, ADMIT_NEW, &why).verdict == VERDICT_ALLOW)
        CHECK(authority_decide_file(auth, ACCESS_READ, BYTES("/d/b"), &why).verdict == VERDICT_DENY);
    buf_free(&why);
}

static void test_no_failure_widens_a_token_or_a_child(const json *args)
{
    static const char rules[] =
        "allow call t\nallow read /d/**\nallow fetch https://a.test\ndeny read /d/b after call t";
    hutch_token_terms terms = { sizeof terms, rules, sizeof rules - 1, (uint64_t)time(NULL) + 3600, NULL };
    hutch_options narrower = fixture_options("deny fetch https://*/admin\ndeny write /tmp/* after read /d/*");
    int finished = 0;
    for (long nth = 0; nth == 0 || allocations >= nth; nth++) {
        allocations = 0;
        failing = nth;
        hutch_data *secret = NULL, *key = NULL, *token = NULL;
        authority *parent = NULL, *child = NULL;
        hutch_status status = hutch_token_keygen(&secret, &key, NULL);
        if (status == HUTCH_OK &&
            (status = hutch_token_new(hutch_data_get(secret, NULL), &terms, &token, NULL)) == HUTCH_OK) {
            const char *trusted = hutch_data_get(key, NULL);
            hutch_options options = { .token = hutch_data_get(token, NULL),
                                      .trusted_keys = &trusted,
                                      .trusted_key_count = 1 };
            status = authority_new(&options, all, &parent, NULL);
        }
        if (status == HUTCH_OK && (status = authority_new_child(&narrower, all, parent, &child, NULL)) == HUTCH_OK)
            check_effects_are_denied(child, args);
        CHECK(status == HUTCH_OK || status == HUTCH_NO_MEMORY);
        finished += status == HUTCH_OK;
        authority_free(parent);
        authority_free(child);
        hutch_data_free(secret);
        hutch_data_free(key);
        hutch_data_free(token);
    }
    CHECK(finished > 3);
    failing = -1;
}

static void test_an_allowed_call_allocates_nothing(const char *text, const json *args)
{
    authority *auth = fixture_authority(all, text, NULL);
    buf why = { 0 };
    for (int i = 0; i < 100; i++) {
        if (i == 2)
            allocations = 0;
        CHECK(authority_admit_call(auth, tools_find(all, BYTES("t")), args, ADMIT_NEW, &why).verdict == VERDICT_ALLOW);
    }
    CHECK(allocations == 0);
    authority_free(auth);
}

int main(void)
{
    all = fixture_tools();
    arena a = { 0 };
    json *args = NULL;
    CHECK(json_parse(&a, BYTES("{\"c\": \"a\", \"p\": \"/x\", \"n\": 3, \"amount\": 1}"), 8, &args, NULL) == HUTCH_OK);
    test_no_failure_grants_or_leaks(args);
    test_no_failure_widens_a_token_or_a_child(args);
    test_an_allowed_call_allocates_nothing(NULL, args);
    test_an_allowed_call_allocates_nothing("allow call t if p under \"/x\"\nlimit call t to 1e9 n per c", args);
    arena_free(&a);
    tools_free(all);
    return check_summary();
}
