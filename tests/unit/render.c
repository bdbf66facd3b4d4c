#include "check.h"
#include "core/base/json.h"
#include "core/base/utf8.h"
#include "core/run/result.h"

static void repeat(buf *b, const char *text, size_t times)
{
    while (times--)
        buf_add_text(b, text);
}

/* The text lasts until the next call, or clear(). */
static bytes shown(hutch_result *r, size_t budget)
{
    r->budget = budget;
    buf_reset(&r->text);
    result_render(r, &r->text);
    bytes text = buf_bytes(&r->text);
    CHECK(utf8_valid(text) && utf8_count(text) <= budget);
    return text;
}

static void clear(hutch_result *r)
{
    buf *parts[] = { &r->value, &r->out, &r->err, &r->error, &r->notes, &r->calls, &r->text };
    for (size_t i = 0; i < COUNT(parts); i++)
        buf_free(parts[i]);
    *r = (hutch_result){ 0 };
}

static void add_call(hutch_result *r, const char *tool, int n, const char *verdict, const char *outcome)
{
    buf_truncate(&r->calls, r->calls.len ? r->calls.len - 1 : 0);
    buf_printf(&r->calls,
               "%c{\"kind\":\"call\",\"id\":%d,\"time\":0,\"tool\":\"%s\",\"args\":{\"n\":%d},\"verdict\":\"%s\","
               "\"rule\":null,\"outcome\":%s,\"error\":\"no stock\"}]",
               r->calls.len ? ',' : '[', n, tool, n, verdict, outcome);
}

static void test_small_results(void)
{
    hutch_result r = { 0 };
    CHECK_TEXT(shown(&r, 200), "(no output)");
    buf_add_text(&r.out, "hi\n");
    add_call(&r, "a.b", 1, "allow", "\"ok\"");
    CHECK_TEXT(shown(&r, 200), "hi\n");
    buf_add_text(&r.value, "[1]");
    CHECK_TEXT(shown(&r, 200), "stdout:\nhi\nvalue: [1]");
    r.status = HUTCH_RAN_ERROR;
    r.exit_code = 1;
    buf_add_text(&r.error, "Error: no");
    buf_add_text(&r.notes, "[\"say \\\"await\\\"\"]");
    add_call(&r, "a.b", 2, "allow", "\"error\"");
    add_call(&r, "c", 3, "deny", "null");
    CHECK_TEXT(shown(&r, 1000), "stdout:\nhi\nvalue: [1]\nerror: Error: no\nnote: say \"await\"\n"
                                "calls so far (not undone):\n  a.b({\"n\":1}) ok\n  a.b({\"n\":2}) failed: no stock\n"
                                "  c({\"n\":3}) denied (not made)");
    clear(&r);

    r = (hutch_result){ .status = HUTCH_RAN_ERROR, .exit_code = 3, .lang = HUTCH_LANG_SH };
    CHECK_TEXT(shown(&r, 200), "exit status: 3");
    clear(&r);

    buf_add_text(&r.value, "[{\"$hutch:bytes\":\"AP8Q6w==\"},{\"$hutch:date\":\"2024-02-29T10:00:00.000Z\"},"
                           "{\"$hutch:number\":\"NaN\"}]");
    CHECK_TEXT(shown(&r, 200), "[\"<4 bytes: 00 ff 10 eb>\",\"2024-02-29T10:00:00.000Z\",\"<NaN>\"]");
    clear(&r);
}

static void test_large_parts(void)
{
    hutch_result r = { 0 };
    buf_add_text(&r.value, "{\"rows\":[");
    repeat(&r.value, "{\"id\":1,\"name\":\"é\"},", 19999);
    buf_add_text(&r.value, "{}],\"total\":5}");
    CHECK_HAS(shown(&r, 200),
              "{\"id\":1,\"name\":\"é\"},\"... 19994 more items; the whole value is in $last\"],\"total\":5}");
    CHECK(utf8_count(shown(&r, 16000)) > 15950);
    clear(&r);

    for (int i = 1; i <= 1000; i++)
        buf_printf(&r.out, "%03d\n", i % 1000);
    CHECK_HAS(shown(&r, 200), "020\n[... 3840 characters left out ...]\n981\n");

    r.status = HUTCH_RAN_LIMIT;
    repeat(&r.error, "e", 600);
    for (int i = 1; i <= 5000; i++)
        add_call(&r, i % 2 ? "odd" : "even", i, i == 7 ? "deny" : "allow", i == 5000 ? "null" : "\"ok\"");
    CHECK_HAS(shown(&r, 1000), r.error.ptr);
    CHECK_HAS(shown(&r, 16000), "\n  odd: 2499 ok, 1 denied (not made)\n  even: 2499 ok, 1 unanswered");
    CHECK_HAS(shown(&r, 16000), "the last 10:\n  odd({\"n\":4991}) ok\n");
    clear(&r);
}

static void add_random_text(buf *b, uint64_t *seed, const char *const *alphabet, size_t letters)
{
    for (uint64_t left = check_random(seed, 1U << check_random(seed, 11)); left; left--)
        buf_add_text(b, alphabet[check_random(seed, letters)]);
}

static void add_random_value(buf *b, uint64_t *seed, int depth)
{
    static const char *const letters[] = {
        "a", "é", "😀", "\\\"", "\\\\", "\\n", "\\u0001", "\\ud83d\\ude00", "]", ","
    };
    uint64_t kind = check_random(seed, depth < 6 && b->len < 20000 ? 6 : 3);
    if (kind == 0) {
        buf_add_text(b, "-1");
        add_random_text(b, seed, (const char *[]){ "7" }, 1);
    } else if (kind <= 2) {
        buf_add_text(b, kind == 1 ? "\"" : "{\"$hutch:bytes\":\"");
        add_random_text(b, seed, kind == 1 ? letters : (const char *[]){ "AP8Q" }, kind == 1 ? COUNT(letters) : 1);
        buf_add_text(b, kind == 1 ? "\"" : "\"}");
    } else {
        buf_add_char(b, kind == 3 ? '{' : '[');
        for (uint64_t i = 0, count = check_random(seed, 12); i < count; i++) {
            buf_add_text(b, i ? ", " : "");
            if (kind == 3) {
                buf_printf(b, "\"%d", (int)i);
                add_random_text(b, seed, letters, COUNT(letters));
                buf_add_text(b, "\": ");
            }
            add_random_value(b, seed, depth + 1);
        }
        buf_add_char(b, kind == 3 ? '}' : ']');
    }
}

static void test_random_results(void)
{
    static const char *const noise[] = { "a",  "\n", "é", "😀", "\xff", "\xf0\x9f", "\x80",
                                         "\"", "[",  "{", "\\", ":",    "]" };
    uint64_t seed = 1;
    for (int round = 0; round < 300; round++) {
        hutch_result r = { 0 };
        size_t budget = 200 + check_random(&seed, 1U << check_random(&seed, 13));
        add_random_value(&r.value, &seed, 0);
        arena a = { 0 };
        json *parsed;
        if (!CHECK(json_parse(&a, shown(&r, budget), JSON_DEEPEST, &parsed, NULL) == HUTCH_OK))
            fprintf(stderr, "  %s\n", r.text.ptr);
        arena_free(&a);
        if (!strstr(r.value.ptr, "$hutch") && utf8_count(buf_bytes(&r.value)) > 2 * budget)
            CHECK_HAS(buf_bytes(&r.text), LAST_VALUE_NAME);

        r.status = HUTCH_RAN_ERROR;
        add_random_text(&r.out, &seed, noise, COUNT(noise));
        add_random_text(&r.err, &seed, noise, COUNT(noise));
        buf_add_text(&r.error, "Oops");
        add_random_text(&r.error, &seed, noise, COUNT(noise));
        buf_add_text(&r.notes, "[\"Hint");
        add_random_text(&r.notes, &seed, noise, 1);
        buf_add_text(&r.notes, "\"]");
        for (int i = (int)check_random(&seed, 40); i > 0; i--)
            add_call(&r, "a.b", i, "allow", "\"ok\"");
        CHECK_HAS(shown(&r, budget), "error: Oops");
        CHECK_HAS(buf_bytes(&r.text), "note: Hint");

        /* A guest that has been taken over may give any bytes as its value. */
        buf_reset(&r.value);
        add_random_text(&r.value, &seed, noise, COUNT(noise));
        shown(&r, budget);
        clear(&r);
    }
}

int main(void)
{
    test_small_results();
    test_large_parts();
    test_random_results();
    return check_summary();
}
