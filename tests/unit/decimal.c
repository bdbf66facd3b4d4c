#include "core/base/decimal.h"

#include "check.h"

static decimal number(const char *text)
{
    decimal d = { 0 };
    CHECK(decimal_parse(bytes_of(text), &d));
    return d;
}

static void test_refuses_what_json_does(void)
{
    static const char *const bad[] = { "",   "-",  "+1",   "01",  "1.",  ".5",  "1e",   "1e+",
                                       "1 ", " 1", "0x10", "1,0", "NaN", "--1", "1.e3", "1e1000000000000000" };
    decimal d;
    for (size_t i = 0; i < COUNT(bad); i++)
        CHECK(!decimal_parse(bytes_of(bad[i]), &d));
}

static void test_order(void)
{
    static const char *const rising[] = {
        "-1e999999999",
        "-10.5",
        "-10",
        "-0.001",
        "0",
        "1e-999999999",
        "0.1",
        "0.10000000000000001",
        "1",
        "9.99",
        "10",
        "9007199254740992",
        "9007199254740993",
        "1e999999999",
    };
    for (size_t i = 0; i < COUNT(rising); i++)
        for (size_t j = 0; j < COUNT(rising); j++) {
            decimal a = number(rising[i]), b = number(rising[j]);
            CHECK(decimal_compare(&a, &b) == (i > j) - (i < j));
            CHECK(i > j || decimal_rank(&a) <= decimal_rank(&b));
        }
}

static void test_canonical_text(void)
{
    static const struct {
        const char *text, *canonical;
        bool integer;
    } cases[] = {
        { "1.0", "1", true },
        { "10e-1", "1", true },
        { "-0.0", "0", true },
        { "0e999", "0", true },
        { "1.50E+3", "1500", true },
        { "-0.00120", "-0.0012", false },
        { "100.01", "100.01", false },
        { "12.5e999", "1.25e1000", true },
        { "-10e-999", "-1e-998", false },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        decimal d = number(cases[i].text), same = number(cases[i].canonical);
        buf out = { 0 };
        decimal_write(&out, &d);
        CHECK_TEXT(buf_bytes(&out), cases[i].canonical);
        CHECK(decimal_compare(&d, &same) == 0);
        CHECK(decimal_is_integer(&d) == cases[i].integer);
        buf_free(&out);
    }
}

static void test_sums(void)
{
    static const char *const cases[][3] = {
        { "0.1", "0.2", "0.3" },    { "999.99", "0.01", "1000" }, { "0", "0", "0" },
        { "0", "1e-3", "0.001" },   { "5", "-5", "0" },           { "1", "-1.5", "-0.5" },
        { "-1e2", "-1", "-101" },   { "1e3", "0", "1000" },       { "9007199254740992", "1", "9007199254740993" },
        { "1e999999999", "1", "" }, { "1", "1e-401", "" },        { "9e399", "1e399", "" },
    };
    char out[DECIMAL_TEXT];
    for (size_t i = 0; i < COUNT(cases); i++) {
        decimal a = number(cases[i][0]), b = number(cases[i][1]);
        CHECK_TEXT(decimal_add(&a, &b, out), cases[i][2]);
        CHECK_TEXT(decimal_add(&b, &a, out), cases[i][2]);
    }
    decimal widest = number("-9e399"), finest = number("1e-400");
    CHECK(decimal_subtract(&widest, &finest, out).len == 2 * DECIMAL_PLACES + 2);
}

static void test_agrees_with_integers(void)
{
    uint64_t seed = 1;
    for (int i = 0; i < 5000; i++) {
        long long x = (long long)check_random(&seed, 40001) - 20000, y = (long long)check_random(&seed, 401) - 200;
        int power = (int)check_random(&seed, 13) - 8;
        char texts[3][40], out[DECIMAL_TEXT];
        snprintf(texts[0], sizeof texts[0], "%llde%d", x, power);
        snprintf(texts[1], sizeof texts[1], "%lld.0e%d", y, power);
        snprintf(texts[2], sizeof texts[2], "%llde%d", x - y, power);
        decimal a = number(texts[0]), b = number(texts[1]), want = number(texts[2]), got;
        CHECK(decimal_parse(decimal_subtract(&a, &b, out), &got) && decimal_compare(&got, &want) == 0);
        CHECK(decimal_compare(&a, &b) == (x > y) - (x < y));
        CHECK((decimal_rank(&a) < decimal_rank(&b)) == (x < y));
        CHECK(decimal_is_multiple(&a, &b) == (y != 0 && x % y == 0));
    }
}

static void test_multiples(void)
{
    static const struct {
        const char *value, *divisor;
        bool multiple;
    } cases[] = {
        { "19.99", "0.01", true },
        { "0.075", "0.01", false },
        { "0", "1e5", true },
        { "1e999999999", "576460752303423488", true },
        { "1e999999999", "3", false },
        { "1e-999999999", "1", false },
        { "1234567890123456789", "1234567890123456789", false },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        decimal value = number(cases[i].value), divisor = number(cases[i].divisor);
        CHECK(decimal_is_multiple(&value, &divisor) == cases[i].multiple);
    }
}

static void test_as_read(void)
{
    static const char *const cases[][2] = {
        { "0.1", "0.1" },
        { "0.30000000000000004", "0.30000000000000004" },
        { "5.684341886080802e-14", "5.684341886080802e-14" },
        { "5e-324", "5e-324" },
        { "-9007199254740993", "-9007199254740993" },
        { "9007199254740993.0", "9007199254740992.0" },
        { "0.10000000000000001", "0.1" },
        { "-9999.99999999999999999", "-10000.0" },
        { "1e-999999999", "0.0" },
        { "1e309", "" },
        { "x", "" },
    };
    char out[DECIMAL_DOUBLE_TEXT];
    for (size_t i = 0; i < COUNT(cases); i++)
        CHECK_TEXT(decimal_as_read(bytes_of(cases[i][0]), out), cases[i][1]);
}

static void test_a_million_digits(void)
{
    buf text = { 0 };
    buf_add_text(&text, "9007199254740993.");
    for (int i = 0; i < 1000000; i++)
        buf_add_char(&text, '0');
    buf_add_char(&text, '1');
    decimal d = number(text.ptr), whole = number("9007199254740993");
    char out[DECIMAL_TEXT];
    CHECK(decimal_compare(&d, &whole) > 0);
    CHECK(decimal_add(&d, &whole, out).len == 0);
    CHECK_TEXT(decimal_as_read(buf_bytes(&text), out), "9007199254740994.0");
    buf_free(&text);
}

int main(void)
{
    test_refuses_what_json_does();
    test_order();
    test_canonical_text();
    test_sums();
    test_agrees_with_integers();
    test_multiples();
    test_as_read();
    test_a_million_digits();
    return check_summary();
}
