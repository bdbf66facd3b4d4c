/* Each case gives a condition's truth, which is checked through `allow` and `deny`, plain and under `not`. */
#include "policy_fixture.h"

typedef enum { NO, YES, UNDECIDED } answer;

typedef struct {
    const char *condition, *args;
    answer answer;
} condition_case;

static tools *all;

static void expect(const char *format, const char *condition, const char *args, bool allowed)
{
    buf policy = { 0 }, step = { 0 };
    buf_printf(&policy, "%s (%s)", format, condition);
    buf_printf(&step, "%c t %s", allowed ? '+' : '-', args);
    PLAY(all, policy.ptr, step.ptr);
    buf_free(&policy);
    buf_free(&step);
}

static void check_case(condition_case c)
{
    expect("allow call t if", c.condition, c.args, c.answer == YES);
    expect("allow call t if not", c.condition, c.args, c.answer == NO);
    expect("allow call t\ndeny call t if", c.condition, c.args, c.answer == NO);
    expect("allow call t\ndeny call t if not", c.condition, c.args, c.answer == YES);
}

/* Cases of one condition on the field x, given as JSON. */
static void check_values(const char *condition, answer want, const char *const *values)
{
    for (; *values; values++) {
        buf args = { 0 };
        buf_printf(&args, "{\"x\": %s}", *values);
        check_case((condition_case){ condition, args.ptr, want });
        buf_free(&args);
    }
}

#define VALUES(condition, want, ...) check_values(condition, want, (const char *const[]){ __VA_ARGS__, NULL })

static void test_numbers(void)
{
    VALUES("x <= 10000", YES, "10000", "1e4", "10000.0", "9999.999999999998", "-5", "-0");
    VALUES("x <= 10000", NO, "10000.000000000002", "10001", "1e300", "100000000000000000000000000000");
    VALUES("x <= 10000", UNDECIDED, "\"5\"", "true", "null", "[5]", "{}", "1e999999999", "9999.99999999999999999");
    VALUES("x == 9007199254740993", NO, "9007199254740992");
    VALUES("x == 0.10000000000000001", YES, "0.1");
    VALUES("x != 1", UNDECIDED, "\"1\"", "true");
    VALUES("x > -1.5 and x < 2 and x >= 0", YES, "0", "1.99");
    VALUES("x < $most", NO, "777");
}

static void test_text_and_tags(void)
{
    VALUES("x == \"é\\n\\\"#\"", YES, "\"\\u00e9\\n\\\"#\"");
    VALUES("x == \"USD\"", NO, "\"usd\"", "\"USD \"", "\"USD\\u0000\"", "\"\"");
    VALUES("x == true", NO, "false");
    VALUES("x == true", UNDECIDED, "1", "\"true\"");
    VALUES("x >= \"2025-01-01\"", YES, "\"2025-01-01\"", "{\"$hutch:date\": \"2025-03-01T00:00:00.000Z\"}");
    VALUES("x >= \"2025-01-01\"", NO, "{\"$hutch:date\": \"2024-12-31T23:59:59.999Z\"}");
    VALUES("x == \"QQ==\" or x matches \"*\" or x[\"$hutch:bytes\"] == \"QQ==\"", UNDECIDED,
           "{\"$hutch:bytes\": \"QQ==\"}");
    VALUES("x matches \"ch_*\"", YES, "\"ch_\"", "\"ch_a/b.c\"");
    VALUES("x not matches \"ch_*\"", YES, "\"CH_1\"", "\" ch_1\"");
    VALUES("x matches \"1*\"", UNDECIDED, "12");
}

static void test_lists_and_context(void)
{
    VALUES("x in [\"USD\", \"EUR\",]", YES, "\"EUR\"");
    VALUES("x not in [\"USD\", \"EUR\"]", YES, "\"GBP\"");
    VALUES("x in [\"USD\", \"EUR\"]", UNDECIDED, "1", "[\"USD\"]", "null");
    VALUES("x in $ids", YES, "1", "3.0", "\"x\"");
    VALUES("x in $ids", NO, "2", "\"3\"");
    VALUES("x in $ids", UNDECIDED, "true", "null");
    VALUES("x in $none", NO, "1");
    VALUES("x in [$customer, 10,100]", YES, "\"c_secret\"", "100");
    VALUES("x == $nobody or x in $nobody or x under $nobody or x at $nobody.domain", UNDECIDED, "null", "\"/a\"");
    VALUES("$role == \"clerk\" and $user.domain exists and not $absent exists", YES, "1");
}

static void test_at(void)
{
    VALUES("x at $user.domain", YES, "\"ann@example.com\"", "\"A.o'b+c@EXAMPLE.Com\"");
    VALUES("x at \"example.com\"", NO, "\"a@sub.example.com\"", "\"a@example.com.evil.test\"", "\"a@notexample.com\"");
    VALUES("x at \"example.com\"", UNDECIDED, "\"a@evil.test,b@example.com\"", "\"a@example.com;b@example.com\"",
           "\"Ann <a@example.com>\"", "\"a@evil.test\\nb@example.com\"", "\"a@example.com\\n\"",
           "\"root,b@example.com\"", "\"root b@example.com\"", "\"a@evil.test@example.com\"",
           "\"\\\"a@evil.test\\\"@example.com\"", "\"a%evil.test@example.com\"", "\"evil.test!a@example.com\"",
           "\"=?x?q?a=40b=2c?=@example.com\"", "\"a(b)@example.com\"", "\"-oQ@example.com\"", "\"@example.com\"",
           "\"a@\"", "\"example.com\"", "\"\"", "\"a@example.com.\"", "\"a\\u0000@example.com\"",
           "\"a@ex\\u0430mple.com\"", "[\"a@example.com\"]");
}

static void test_under(void)
{
    VALUES("x under \"/data\"", YES, "\"/data\"", "\"/data/\"", "\"//data//a\"", "\"/./data/a/../b\"", "\"/x/../data\"",
           "\"/../data/a\"", "\"/data/../data/a\"", "\"/data/..a\"");
    VALUES("x under \"/data\"", NO, "\"/data-x\"", "\"/data/..\"", "\"/data/../etc\"", "\"/data/a/../../etc\"", "\"/\"",
           "\"/Data\"", "\"/x/data\"", "\"/data/.//../x/data\"");
    VALUES("x under \"/data\"", UNDECIDED, "\"data/a\"", "\"\"", "\"/data/a\\u0000\"", "\"/data/..\\\\x\"",
           "\"/data/a\\n/etc\"", "5");
    VALUES("x under $home", YES, "\"/home/ann\"");
    VALUES("x under $home", NO, "\"/home/ann/../bob\"", "\"/home/bob/ann\"", "\"/x/ann\"");
    VALUES("x under \"/\"", YES, "\"/..\"");
    VALUES("x under \"./out\"", YES, "\"out/a\"", "\"./a/../out\"");
    VALUES("x under \"out\"", UNDECIDED, "\"../out/a\"", "\"out/../../out\"", "\"/out\"", "\"~/../out\"");
}

static void test_fields_and_logic(void)
{
    static const condition_case cases[] = {
        { "x exists", "{\"x\": false}", YES },
        { "exists x", "{\"x\": []}", YES },
        { "x exists", "{\"x\": null}", NO },
        { "x not exists", "{}", YES },
        { "x.y exists", "{}", NO },
        { "x.y exists", "{\"x\": [{\"y\": 1}]}", UNDECIDED },
        { "x.y == 1", "{\"x.y\": 1}", UNDECIDED },
        { "[\"x.y\"] == 1 and h[\"a b\"].c-d == 2", "{\"x.y\": 1, \"h\": {\"a b\": {\"c-d\": 2}}}", YES },
        { "exists == 1 and after == 2 and in in [3] and größe == 4", "{\"exists\":1,\"after\":2,\"in\":3,\"größe\":4}",
          YES },
        { "a == 1 and b == 1", "{\"a\": 2}", NO },
        { "a == 1 and b == 1", "{\"a\": 1}", UNDECIDED },
        { "b == 1 or a == 1", "{\"a\": 1}", YES },
        { "b == 1 or a == 1", "{\"a\": 2}", UNDECIDED },
        { "a == 1 or a == 2 and a == 3", "{\"a\": 1}", YES },
        { "not a == 1 and a == 2", "{\"a\": 1}", NO },
        { "not not (not (a==1))", "{\"a\": 1}", NO },
        { "a<2 and b<3 and c<4 and d<5 and e<6 and f<7 and g<8 and h<9 and i>8 and a<2",
          "{\"a\":1,\"b\":2,\"c\":3,\"d\":4,\"e\":5,\"f\":6,\"g\":7,\"h\":8,\"i\":9}", YES },
        { "x[*].p < 5", "{\"x\": [{\"p\": 1}, {\"p\": 2}]}", YES },
        { "x[*][*] < 5", "{\"x\": [[7], [], [8]]}", NO },
        { "x[*].p < 5", "{\"x\": {\"p\": 1}}", UNDECIDED },
        { "x[*].p < 5", "{\"x\": [{\"p\": 1}, {}]}", UNDECIDED },
        { "x[*] < 5", "{}", UNDECIDED },
        /* Some items pass and some fail, so neither the comparison nor its opposite holds for every one. */
        { "x[*] < 5", "{\"x\": [1, 9]}", UNDECIDED },
        { "x[*].p exists", "{\"x\": [{\"p\": 1}, {}]}", UNDECIDED },
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        check_case(cases[i]);
    expect("allow call t if", "x[*] < 5", "{\"x\": []}", true);
    expect("allow call t if not", "x[*] < 5", "{\"x\": []}", true);
    expect("allow call t\ndeny call t if", "x[*] < 5", "{\"x\": []}", true);
    expect("allow call t if", "x[*] < 5 or x[*] > 5", "{\"x\": [1, 9]}", false);
}

int main(void)
{
    all = fixture_tools();
    test_numbers();
    test_text_and_tags();
    test_lists_and_context();
    test_at();
    test_under();
    test_fields_and_logic();
    tools_free(all);
    return check_summary();
}
