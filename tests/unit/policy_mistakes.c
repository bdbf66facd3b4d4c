#include "policy_fixture.h"

#define IF "allow call t if "

static tools *all;

static hutch_error error_of(const hutch_options *options)
{
    hutch_error err = { 0 };
    authority *auth = NULL;
    hutch_status status = authority_new(options, all, &auth, &err);
    CHECK(status == err.status && (status == HUTCH_OK) == (auth != NULL));
    authority_free(auth);
    return err;
}

static hutch_error error_in(const char *policy)
{
    hutch_options options = fixture_options(policy);
    return error_of(&options);
}

static void test_each_mistake(void)
{
    static const struct {
        const char *policy;
        uint32_t line, column;
        const char *advice;
    } cases[] = {
        { "# fine\r\n\r\n\talow call t", 3, 2, "did you mean `allow`?" },
        { "\xEF\xBB\xBFPermit t", 1, 1, "expected `allow`, `deny`, `ask` or `limit`" },
        { "ALLOW call t", 1, 1, "did you mean `allow`?" },
        { "// note", 1, 1, "a comment starts with `#`" },
        { "allow t", 1, 7, "expected `call`" },
        { "allow call", 1, 11, "but the line ends" },
        { "allow call \"t\"", 1, 12, "without quotes" },
        { "allow call t, pay.out", 1, 13, "write a rule for each" },
        { "allow call t\u00A0if n > 1", 1, 13, "no-break space" },
        { "allow call t\u200B", 1, 13, "U+200B" },
        { "allow call t when n > 1", 1, 14, "write `if`" },
        { "allow read data/**", 1, 12, "starts with `/`" },
        { "allow read /data/", 1, 12, "write `/**`" },
        { "deny read /data/../etc", 1, 11, "resolved paths" },
        { "deny read /data/**.key", 1, 11, "stand alone" },
        { "deny read /data/$customer/**", 1, 17, "whole pattern" },
        { "deny read $home/x", 1, 16, "whole pattern" },
        { "deny read $most", 1, 11, "must be a string" },
        { "deny read /a#b", 1, 13, "double quotes" },
        { "deny read /a, /b", 1, 13, "a rule for each" },
        { "allow write /a if size < 5", 1, 19, "only $names" },
        { "allow read /a/**\nallow read /a/b/* after call t", 2, 1, "restricts nothing" },
        { "allow fetch https://a.test\nallow fetch GET https://a.test/b after call t", 2, 1, "restricts nothing" },
        { "ask write /a", 1, 5, "only for `call` and `fetch`" },
        { "limit fetch https://a.test to 5 calls", 1, 7, "only for `call`" },
        { "deny call t after write /x", 1, 19, "or `read` and a path" },
        { "deny env KEY after call t", 1, 14, "from the start" },
        { "allow env KEY=1", 1, 11, "only the variable's name" },
        { "allow fetch get https://a.test", 1, 13, "capitals" },
        { "allow fetch GET, POST https://a.test", 1, 13, "only commas" },
        { "allow fetch a.test", 1, 13, "starts with `https://`" },
        { "allow fetch https://*a.test", 1, 13, "a `*` can be" },
        { "allow fetch https://u@a.test", 1, 13, "user" },
        { "allow fetch https://a.test:0", 1, 13, "the port" },
        { "deny fetch http://0x7f.1", 1, 12, "IPv4" },
        { "deny fetch https://a.test/x?y=1", 1, 12, "any query" },
        { "deny fetch https://a.test/x/%2e%2e/y", 1, 12, "`..`" },
        { "deny call t after t", 1, 19, "expected `call`" },
        { "deny call t after call t after call t", 1, 26, "only one `after`" },
        { IF "n > 1\n  and n < 5", 2, 3, "a rule must be on one line" },
        { IF "n > 1 and after call t", 1, 27, "`after` is not part of a condition" },
        { IF "n = 1", 1, 19, "write `==`" },
        { IF "n === 1", 1, 19, "write `==`" },
        { IF "n ≤ 1", 1, 19, "write `<=`" },
        { IF "n == \"é€\" && n > 1", 1, 27, "write `and`" },
        { IF "n > 1 AND n < 5", 1, 23, "did you mean `and`?" },
        { IF "!(n > 1)", 1, 17, "write `not`" },
        { IF "n > 1;", 1, 22, "one rule a line" },
        { IF "n <= 10,000", 1, 22, "without separators" },
        { IF "n <= 10_000", 1, 22, "without separators" },
        { IF "n in [10,000]", 1, 26, "`000` is not a number" },
        { IF "n <= 5k", 1, 22, "`5k` is not a number" },
        { IF "n <= $100", 1, 23, "a number has no `$`" },
        { IF "n <= 1e999", 1, 22, "too large" },
        { IF "n >= 2025-01-01", 1, 22, "dates go in double quotes" },
        { IF "n == “USD”", 1, 22, "straight double quotes" },
        { IF "n == 'USD'", 1, 22, "straight double quotes" },
        { IF "n == \"USD”", 1, 22, "never closed" },
        { IF "n == \"a\\", 1, 22, "never closed" },
        { IF "n == \"C:\\x\"", 1, 22, "for a backslash" },
        { IF "n == USD", 1, 22, "write text in double quotes" },
        { IF "n == True", 1, 22, "write `true`" },
        { IF "n != null", 1, 22, "`FIELD exists`" },
        { IF "n == [1]", 1, 22, "write `in`" },
        { IF "n == $user", 1, 22, "can be compared" },
        { IF "n < true", 1, 21, "has an order" },
        { IF "n in (1, 2)", 1, 22, "square brackets" },
        { IF "n in $most", 1, 22, "`in` needs a list" },
        { IF "n in [$ids]", 1, 23, "write `in $ids`" },
        { IF "n in [1 2]", 1, 25, "expected `,` or `]`" },
        { IF "dry_run", 1, 17, "`dry_run == true`" },
        { IF "1 < n", 1, 17, "expected a field" },
        { IF "(n > 1", 1, 23, "`)`" },
        { IF "a[0] > 1", 1, 19, "`items[*]`" },
        { IF "n matchs \"a\"", 1, 19, "did you mean `matches`?" },
        { IF "n matches \"[a\"", 1, 27, "has no `]`" },
        { IF "to matches \"*@example.com\"", 1, 28, "write `at \"example.com\"`" },
        { IF "to at \"@example.com\"", 1, 23, "one whole domain" },
        { IF "p under \"/data/**\"", 1, 25, "not a glob" },
        { IF "p under \"https://example.com/\"", 1, 25, "misread a URL" },
        { IF "p under \"\"", 1, 25, "needs a folder" },
        { IF "n == $custmer", 1, 22, "did you mean `$customer`?" },
        { IF "$zzz == 1", 1, 17, "the context has no `$zzz`" },
        { "limit call t 5 calls", 1, 14, "expected `to`" },
        { "limit call t to -1 calls", 1, 17, "not negative" },
        { "limit call t to $nobody calls", 1, 17, "must be a number" },
        { "limit call t to 1.5 calls", 1, 17, "must be whole" },
        { "limit call t to 5", 1, 18, "`calls`, or a field" },
        { "limit call t to 5 per k", 1, 19, "`calls`, or a field" },
        { "limit call t to 5 calls per k[*]", 1, 29, "without `[*]`" },
        { "limit call t to 5 calls if n > 1", 1, 25, "has no `if`" },
        { "# caf\xE9", 1, 6, "save it as UTF-8" },
        { "# note\u2028deny call t", 1, 7, "unusual line break" },
        { "deny call stripe.refnud", 1, 11, "did you mean `stripe.refund`?" },
        { "deny call stripe", 1, 11, "did you mean `stripe.*`?" },
        { "deny call t after call github.*", 1, 24, "known_tools" },
        { "deny call stripe.refund if amuont > 1", 1, 28, "did you mean `amount`?" },
        { "deny call stripe.refund if amount > 1 or customer.zip == 1", 1, 42, "the fields there are country" },
        { "deny call stripe.refund if amount[*] > 1", 1, 28, "`[*]` needs a list" },
        { "limit call stripe.* to 1 total", 1, 26, "every tool that `stripe.*` matches" },
        { "limit call stripe.refund to 1 calls per day", 1, 41, "life of the sandbox" },
        { "allow call pay.out if n < 5\nallow call pay.*", 1, 1, "line 2 (`allow call pay.*`)" },
        { "allow call *\n allow call t after call t", 2, 2, "restricts nothing" },
        { "allow call t after call pay.*\nallow call t if n < 5 after call pay.*", 2, 1, "restricts nothing" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        hutch_error err = error_in(cases[i].policy);
        CHECK_HAS(bytes_of(err.message), cases[i].advice);
        if (!CHECK(err.status == HUTCH_BAD_POLICY && err.line == cases[i].line && err.column == cases[i].column))
            fprintf(stderr, "%s\n", err.message);
    }
}

static void test_the_line_is_shown(void)
{
    hutch_error err = error_in("\nallow\tcall t if é = 1 # note\r\n");
    CHECK_TEXT(bytes_of(err.message),
               "policy line 2, column 19: expected a comparison (== != < <= > >= in exists matches under at), not `=`; "
               "write `==`\n  allow call t if é = 1 # note\n                    ^");
    buf deep = { 0 };
    buf_add_text(&deep, IF);
    for (int i = 0; i < 100000; i++)
        buf_add_text(&deep, "not (");
    err = error_in(deep.ptr);
    CHECK_HAS(bytes_of(err.message), "at most 32 deep\n  ...");
    CHECK(err.column == 181 && err.message[strlen(err.message) - 1] == '^');
    buf_free(&deep);
}

static void test_options(void)
{
    CHECK(error_in("allow call pay.* if n < 5\nallow call pay.out").status == HUTCH_OK);

    hutch_options options = fixture_options("allow call github.* if n < 5\ndeny call t after call github.push");
    options.known_tools = (const char *const[]){ "github.push" };
    options.known_tool_count = 1;
    CHECK(error_of(&options).status == HUTCH_OK);

    options.env = (const char *const[]){ "KEY=secret" };
    options.env_count = 1;
    hutch_error err = error_of(&options);
    CHECK_HAS(bytes_of(err.message), "no rule allows the variable KEY;");
    options.policy = NULL;
    options.policy_len = 0;
    CHECK(error_of(&options).status == HUTCH_OK);

    options.context = "[]";
    CHECK(error_of(&options).status == HUTCH_INVALID);
    options.context = "{";
    CHECK(error_of(&options).status == HUTCH_INVALID);

    options = (hutch_options){ .size = sizeof options, .policy = "a\0l\0", .policy_len = 4 };
    err = error_of(&options);
    CHECK_HAS(bytes_of(err.message), "save it as UTF-8");
}

/* Whatever is cut from a policy or spliced into it, the result is a policy or an error with a place. */
static void test_damaged_policy(const char *whole)
{
    uint64_t seed = 5;
    size_t len = strlen(whole);
    for (int i = 0; i < 5000; i++) {
        char text[256];
        snprintf(text, sizeof text, "%s", whole);
        for (int n = 0; n < 2; n++)
            text[check_random(&seed, len)] = whole[check_random(&seed, len)];
        text[check_random(&seed, len + 1)] = 0;
        hutch_error err = error_in(text);
        CHECK(err.status == HUTCH_OK || (err.status == HUTCH_BAD_POLICY && err.line && err.column));
    }
}

int main(void)
{
    all = fixture_tools();
    test_each_mistake();
    test_the_line_is_shown();
    test_options();
    test_damaged_policy("allow call stripe.* if not (customer.country in [\"é\", $most] or amount>=1.5e3)\n"
                        "limit call t to $most a[*][\"b\"] per c after call t\nask call t if p under $home #x");
    test_damaged_policy("allow fetch GET,PUT https://*.a.test:*/%2a;b/**\nallow read \"/é d/[a-z]*\" after read /**\n"
                        "allow fetch http://[::1]:8/ if $role == \"x\"\ndeny env A_*");
    tools_free(all);
    return check_summary();
}
