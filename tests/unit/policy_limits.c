#include "core/policy/ledger.h"

#include "policy_fixture.h"

#include <pthread.h>

#define OPEN "allow call *\n"

static tools *all;

static void test_sums(void)
{
    PLAY(all, OPEN "limit call t to 0.3 n", "+ t {\"n\": 0.1}", "- t {\"n\": 0.25}",
         "= t is denied by the rule `limit call t to 0.3 n`: n is 0.25, but only 0.2 is left", "+ t {\"n\": 0.2}",
         "- t {\"n\": 5e-324}", "+ t {\"n\": -0.0}");
    PLAY(all, OPEN "limit call t to 10 n", "- t {\"n\": -1}",
         "~ n is -1, but a limit needs a number that is not negative", "- t {}", "~ n is missing", "- t {\"n\": \"1\"}",
         "- t {\"n\": null}", "- t {\"n\": [1]}", "- t {\"n\": true}", "- t {\"n\": 1e999999999}",
         "- t {\"n\": 1e-999999999}", "+ t {\"n\": 10}");
    PLAY(all, OPEN "limit call t to 10 a[*].n", "+ t {\"a\": [{\"n\": 4}, {\"n\": 5}]}", "+ t {\"a\": []}",
         "- t {\"a\": [{\"n\": 2}, {\"n\": -1}]}", "~ a[1].n is -1", "- t {\"a\": [{\"n\": 1}, {\"n\": 1}]}", "- t {}");
    PLAY(all, OPEN "limit call pay.* to 10 n\nlimit call pay.out to 2 calls", "+ pay.out {\"n\": 1}",
         "+ pay.wire.abroad {\"n\": 7}", "- pay.out {\"n\": 3}", "+ pay.out {\"n\": 1}", "- pay.out {\"n\": 1}",
         "~ 0 calls are left (2 made)", "+ pay.wire.abroad {\"n\": 1}", "+ t {}");
    PLAY(all, OPEN "limit call t to 10 n\nlimit call t* to 20 n", "+ t {\"n\": 6}", "+ t {\"n\": 4}");
}

static void test_keys(void)
{
    PLAY(all, OPEN "limit call t to 1 call per k", "+ t {\"k\": 1}", "- t {\"k\": 1.0}",
         "= t is denied by the rule `limit call t to 1 call per k`: k is 1.0, and for that 0 calls are left (1 made)",
         "- t {\"k\": 10e-1}", "- t {\"k\": \"1\"}", "+ t {\"k\": 0}", "- t {\"k\": -0}", "+ t {\"k\": \"\"}",
         "- t {\"k\": \"\"}", "+ t {\"k\": true}", "+ t {\"k\": \"2025\"}", "- t {\"k\": {\"$hutch:date\": \"2025\"}}",
         "- t {}", "~ k is missing, but `per` needs", "- t {\"k\": null}", "- t {\"k\": [2]}", "- t {\"k\": {}}",
         "- t {\"k\": {\"$hutch:bytes\": \"QQ==\"}}");
    PLAY(all, OPEN "limit call pay.* to 5 n per c.id", "+ pay.out {\"n\": 3, \"c\": {\"id\": \"a\"}}",
         "- pay.wire.abroad {\"n\": 3, \"c\": {\"id\": \"a\"}}",
         "~ c.id is \"a\", and for that n is 3, but only 2 is left",
         "+ pay.wire.abroad {\"n\": 5, \"c\": {\"id\": \"b\"}}");
    PLAY(all, OPEN "limit call t to 1 calls per k after call pay.out", "+ t {}", "+ pay.out {}", "+ t {\"k\": 1}");
    char steps[3][600];
    for (int i = 0; i < 3; i++)
        snprintf(steps[i], sizeof steps[i], "%c t {\"k\": \"%0500d\"}", i < 2 ? '+' : '-', i % 2);
    PLAY(all, OPEN "limit call t to 1 calls per k", steps[0], steps[1], steps[2]);
}

static void test_an_edit_refills_nothing(void)
{
    PLAY(all, NULL, "+ pay.out {\"n\": 6}", "+ crm.export {}", "policy " OPEN "limit call pay.* to 10 n",
         "- pay.wire.abroad {\"n\": 5}", "+ pay.wire.abroad {\"n\": 4}", "policy " OPEN "limit call * to 3 calls",
         "- t {}", "policy " OPEN "deny call t after call crm.export", "- t {}",
         "policy " OPEN "limit call pay.out to 5 n", "- pay.out {\"n\": 0}", "~ only 0 is left");
    PLAY(all, OPEN "limit call t to 9 a.n per k", "+ t {\"a\": {\"n\": 3}, \"k\": 1}", "policy " OPEN,
         "+ t {\"a\": {\"n\": 3}, \"k\": 2}", "policy " OPEN "limit call t to 7 a.n", "- t {\"a\": {\"n\": 2}}",
         "policy " OPEN "limit call t to 1 calls per k", "- t {\"k\": 2}", "+ t {\"k\": 3}");
    PLAY(all, OPEN "limit call t to 10 n", "+ t {\"n\": 8, \"k\": 1}", "policy " OPEN "limit call t to 10 n per k",
         "- t {\"n\": 3, \"k\": 1}", "~ earlier calls whose k was not recorded", "+ t {\"n\": 2, \"k\": 1}");
    PLAY(all, OPEN, "+ t {\"a\": {\"n\": 3}}", "policy " OPEN "limit call t to 99 a.n", "- t {\"a\": {\"n\": 1}}",
         "~ the a.n of earlier calls was not recorded");
}

static void test_memory_is_bounded(void)
{
    buf wide = { 0 };
    buf_add_text(&wide, "+ t {");
    for (int i = 0; i < LEDGER_MOST_UNASKED; i++)
        buf_printf(&wide, "\"n%d\": 1, ", i);
    buf_add_text(&wide, "\"last\": 1}");
    PLAY(all, NULL, wide.ptr, "policy " OPEN "limit call t to 2 n0", "+ t {\"n0\": 1}", "- t {\"n0\": 1}",
         "policy " OPEN "limit call t to 9 last", "- t {\"last\": 1}");

    authority *auth = fixture_authority(all, OPEN "limit call t to 2 calls per k", NULL);
    char text[20];
    json key = { .type = JSON_STRING, .key = BYTES("k") }, args = { .type = JSON_OBJECT, .count = 1, .first = &key };
    int allowed = 0;
    buf_reset(&wide);
    for (int i = 0; i <= LEDGER_MOST_KEYS; i++) {
        key.text = (bytes){ text, (size_t)snprintf(text, sizeof text, "%d", i) };
        allowed +=
            authority_admit_call(auth, tools_find(all, BYTES("t")), &args, ADMIT_NEW, &wide).verdict == VERDICT_ALLOW;
    }
    CHECK(allowed == LEDGER_MOST_KEYS);
    CHECK_HAS(buf_bytes(&wide), "at most 100000 different values");
    CHECK(fixture_call(auth, all, "t {\"k\": 7}", &wide).verdict == VERDICT_ALLOW);
    authority_free(auth);
    buf_free(&wide);
}

typedef struct {
    pthread_t thread;
    authority *auth;
    int allowed;
} spender;

static void *spend(void *user)
{
    spender *s = user;
    json amount = { .type = JSON_NUMBER, .key = BYTES("n"), .text = BYTES("0.1") };
    json args = { .type = JSON_OBJECT, .count = 1, .first = &amount };
    buf why = { 0 };
    while (authority_admit_call(s->auth, tools_find(all, BYTES("t")), &args, ADMIT_NEW, &why).verdict == VERDICT_ALLOW)
        s->allowed++;
    buf_free(&why);
    authority_free(s->auth);
    return NULL;
}

static void test_threads_share_one_budget(void)
{
    spender spenders[3] = { 0 };
    for (size_t i = 0; i < COUNT(spenders); i++)
        spenders[i].auth = fixture_authority(all, OPEN "limit call t to 2000 n", spenders[0].auth);
    for (size_t i = 0; i < COUNT(spenders); i++)
        CHECK(pthread_create(&spenders[i].thread, NULL, spend, &spenders[i]) == 0);
    int allowed = 0;
    for (size_t i = 0; i < COUNT(spenders); i++) {
        pthread_join(spenders[i].thread, NULL);
        allowed += spenders[i].allowed;
    }
    CHECK(allowed == 20000);
}

int main(void)
{
    all = fixture_tools();
    test_sums();
    test_keys();
    test_an_edit_refills_nothing();
    test_memory_is_bounded();
    test_threads_share_one_budget();
    tools_free(all);
    return check_summary();
}
