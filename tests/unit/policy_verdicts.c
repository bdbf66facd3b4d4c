#include "policy_fixture.h"

static tools *all;

static void test_verdicts(void)
{
    PLAY(all, NULL, "+ t {}", "+ mail.send {\"n\": 1}", "- t []");
    PLAY(all, "", "- t {}", "= t is denied, as no rule of the policy allows this tool");
    PLAY(all, "allow call pay.*", "+ pay.out {}", "+ pay.wire.abroad {}", "- t {}");
    PLAY(all, "allow call *\ndeny call pay.w*  # no wires", "+ pay.out {}", "- pay.wire.abroad {}",
         "= pay.wire.abroad is denied by the rule `deny call pay.w*`");
    PLAY(all, "ask call t", "- t {}");
    PLAY(all, "allow call t if n < 9\nask call t if n > 5\nlimit call t to 7 n", "? t {\"n\": 6}",
         "= t needs approval under the rule `ask call t if n > 5`: n is 6, so `n > 5` is true", "- t {\"n\": 8}",
         "+ t {\"n\": 5}", "- t {\"n\": 6}");
}

static void test_after(void)
{
    PLAY(all, "allow call *\ndeny call mail.send after call crm.*", "+ mail.send {}", "+ crm.export {}",
         "- mail.send {}",
         "= mail.send is denied by the rule `deny call mail.send after call crm.*`: crm.export has been called");
    PLAY(all, "allow call t\nallow call mail.send after call t", "- mail.send {}", "+ t {}", "- mail.send {}",
         "~ no call to t has succeeded yet", "ok t", "+ mail.send {}");
    PLAY(all, "allow call *\ndeny call t if n > 1\nask call t if n > 0\ndeny call mail.send after call t",
         "- t {\"n\": 2}", "? t {\"n\": 1}", "+ mail.send {}");
    PLAY(all, "allow call t\ndeny call t after call t if n > 1", "+ t {\"n\": 2}", "+ t {\"n\": 1}", "- t {\"n\": 2}",
         "~ : t has been called, and n is 2, so `n > 1` is true");
    PLAY(all, "allow call *\nlimit call t to 2 calls per k after call crm.export", "+ t {\"k\": 1}", "+ t {\"k\": 1}",
         "+ t {\"k\": 1}", "+ crm.export {}", "- t {\"k\": 1}", "+ t {\"k\": 2}");
}

static void test_messages(void)
{
    PLAY(all, "allow call t if n >= 1 and n <= 100", "- t {\"n\": 500}",
         "= t is denied, as the call does not meet the rule `allow call t if n >= 1 and n <= 100`: "
         "n is 500, so `n <= 100` "
         "is false",
         "- t {\"n\": \"5\"}", "~ n is \"5\", so `n >= 1` cannot be decided (it needs a number)", "- t {}",
         "~ n is missing, so `n >= 1` cannot be decided");
    PLAY(all, "allow call t if not (a[*].b[*] > 1)", "- t {\"a\": [{\"b\": []}, {\"b\": [0, 1, 2]}]}",
         "~ a[1].b[2] is 2, so `a[*].b[*] > 1` is true", "- t {\"a\": \"x\"}", "~ a is \"x\" (not a list), so");
    PLAY(all, "allow call t if to at \"example.com\"", "- t {\"to\": \"a@b.test\\nc\"}",
         "~ to is \"a@b.test\\nc\", so `to at \"example.com\"` cannot be decided "
         "(it needs exactly one bare mail address)",
         "- t {\"to\": {\"$hutch:bytes\": \"QQ==\"}}", "~ to is bytes, so");
    PLAY(all, "allow call t if n==1\nallow call t if n==2\nallow call t if n==3\nallow call t if n==4",
         "- t {\"n\": 0}", "~ ; nor the rule `allow call t if n==3`: n is 0, so `n==3` is false; nor 1 more");
}

static void test_context_stays_private(void)
{
    PLAY(all, "allow call t if c == $customer or $role == \"boss\"", "- t {\"c\": \"x\"}",
         "= t is denied, as the call does not meet the rule `allow call t if c == $customer or $role == \"boss\"`: "
         "c is \"x\", so `c == $customer` is false, and `$role == \"boss\"` is false");
    PLAY(all, "allow call t\nlimit call t to $most n", "+ t {\"n\": 700}", "- t {\"n\": 78}",
         "= t is denied by the rule `limit call t to $most n`: n is 78, which is more than is left (700 spent)",
         "+ t {\"n\": 77}");
}

static void test_deciding_rule_and_description(void)
{
    authority *auth = fixture_authority(
        all,
        "\xEF\xBB\xBF# a secret\r\n\r\n\tallow\tcall t if c != \"#\" and c != $customer # why\rdeny call pay.*#no\n",
        NULL);
    buf text = { 0 };
    authority_describe(auth, &text);
    CHECK_TEXT(buf_bytes(&text), "allow\tcall t if c != \"#\" and c != $customer\ndeny call pay.*\n");
    CHECK_HAS(fixture_call(auth, all, "t {\"c\": \"x\"}", &text).rule, "allow\tcall t");
    CHECK_TEXT(fixture_call(auth, all, "pay.out {}", &text).rule, "deny call pay.*");
    CHECK_TEXT(fixture_call(auth, all, "t {}", &text).rule, "");
    buf_free(&text);
    authority_free(auth);
}

static void test_might_allow(void)
{
    static const struct {
        const char *policy;
        bool might;
    } cases[] = {
        { NULL, true },
        { "ask call t", false },
        { "allow call t if n > 1 after call mail.send\nask call t", true },
        { "allow call *\ndeny call t", false },
        { "allow call *\ndeny call t after call t\ndeny call t if n > 1", true },
        { "allow call t\nlimit call t to 0 calls", false },
        { "allow call t\nlimit call t to 0 n", true },
        { "allow call t if n > 1 and $role == \"boss\"", false },
        { "allow call t\ndeny call t if n > 1 or $role == \"clerk\"", false },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        authority *auth = fixture_authority(all, cases[i].policy, NULL);
        CHECK(authority_might_allow(auth, tools_find(all, BYTES("t"))) == cases[i].might);
        authority_free(auth);
    }
}

int main(void)
{
    all = fixture_tools();
    test_verdicts();
    test_after();
    test_messages();
    test_context_stays_private();
    test_deciding_rule_and_description();
    test_might_allow();
    tools_free(all);
    return check_summary();
}
