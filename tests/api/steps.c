/* The step and reply loop, with the real guest. */
#include "drive.h"

static hutch_sandbox *sandbox(hutch_limits limits)
{
    static const hutch_tool tools[] = { { sizeof(hutch_tool), .name = "t" } };
    limits.size = sizeof limits;
    hutch_sandbox *box = NULL;
    CHECK(hutch_sandbox_new(&(hutch_options){ sizeof(hutch_options), &limits, tools, 1 }, &box, NULL) == HUTCH_OK);
    return box;
}

static void replies_come_in_any_order(void)
{
    hutch_sandbox *box = sandbox((hutch_limits){ .concurrent_calls = 2 });
    start(box, "const seen = []; await Promise.all([1, 2, 3].map(async n => seen.push(await t({n})))); seen");
    uint64_t first = expect(box, HUTCH_EVENT_CALL).id, second = expect(box, HUTCH_EVENT_CALL).id;
    expect(box, HUTCH_EVENT_WAIT);
    CHECK(reply(box, second, "\"b\"") == HUTCH_OK);
    CHECK(reply(box, second, "\"again\"") == HUTCH_INVALID);
    hutch_event third = expect(box, HUTCH_EVENT_CALL);
    CHECK_TEXT(((bytes){ third.args, third.args_len }), "{\"n\":3}");
    CHECK(reply(box, third.id, "\"c\"") == HUTCH_OK && reply(box, first, "\"a\"") == HUTCH_OK);
    expect_end(box, HUTCH_RESULT_VALUE, "[\"b\",\"c\",\"a\"]");
    hutch_sandbox_free(box);
}

static void a_malformed_reply_is_an_error_in_the_script(void)
{
    static const char *const malformed[] = {
        "",    "{",   "[1,]",    "01",       "1.",        "-",        "1e",   "\"\\x\"", "\"\xFF\"",
        "1 2", "nul", "{\"a\"}", "{\"a\":}", "\"\\u12\"", "\"a\nb\"", "\"\\", "{1:2}",   "{\"\xC0\":1}",
    };
    hutch_sandbox *box = sandbox((hutch_limits){ 0 });
    for (size_t i = 0; i < COUNT(malformed); i++) {
        start(box, "await t()");
        reply(box, expect(box, HUTCH_EVENT_CALL).id, malformed[i]);
        expect_end(box, HUTCH_RESULT_ERROR, "not valid JSON");
    }
    start(box, "await t()");
    reply(box, expect(box, HUTCH_EVENT_CALL).id,
          " [ {\"a\":1,\"a\":2}, {\"a\":3,\"a\":4}, \"\\ud83d\\ude00\\u00e9\\/\", -0.5E1, 9007199254740993 ] ");
    expect_end(box, HUTCH_RESULT_VALUE, "[{\"a\":2},{\"a\":4},\"😀é/\",-5,9007199254740993]");
    hutch_sandbox_free(box);
}

static void a_stop_abandons_calls(void)
{
    hutch_sandbox *box = sandbox((hutch_limits){ 0 });
    const hutch_event *event;
    CHECK(hutch_step(box, &event, NULL) == HUTCH_BAD_STATE);
    start(box, "var got = 'nothing'; got = await t()");
    uint64_t id = expect(box, HUTCH_EVENT_CALL).id;
    CHECK(hutch_start(box, &(hutch_run){ .size = sizeof(hutch_run) }, NULL) == HUTCH_BAD_STATE);
    hutch_interrupt(box);
    CHECK(expect(box, HUTCH_EVENT_ABANDON).id == id);
    expect_end(box, HUTCH_RESULT_ERROR, "interrupted");
    CHECK(reply(box, id, "1") == HUTCH_OK);
    start(box, "got");
    expect_end(box, HUTCH_RESULT_VALUE, "nothing");
    start(box, "await t()");
    expect(box, HUTCH_EVENT_CALL);
    hutch_sandbox_free(box);
}

/* The engine checks only its stack in linear memory, so the machine's must be the larger. */
static void deep_recursion_is_an_error_that_a_script_can_catch(void)
{
    static const char *const deep[] = {
        "JSON.parse('['.repeat(1e6))",
        "eval('('.repeat(1e6))",
        "{ let a = []; for (let i = 0; i < 1e6; i++) a = [a]; a.flat(Infinity) }",
        "{ let p = {}; for (let i = 0; i < 2e5; i++) p = new Proxy(p, {}); p.x }",
        "{ const f = () => [1].map(f); f() }",
        "new RegExp('('.repeat(1e6))",
    };
    hutch_sandbox *box = sandbox((hutch_limits){ 0 });
    for (size_t i = 0; i < COUNT(deep); i++) {
        char code[200];
        snprintf(code, sizeof code, "try { %s } catch { 'caught' }", deep[i]);
        start(box, code);
        expect_end(box, HUTCH_RESULT_TEXT, "caught");
    }
    start(box, "var n = 0; try { (function f() { n++; f() })() } catch {} n > 9000 && n < 40000");
    expect_end(box, HUTCH_RESULT_VALUE, "true");
    hutch_sandbox_free(box);
}

/* Its machine code is the program's own pages, not a copy. */
static void the_guest_runs_where_it_lies(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    int executable = 0;
    for (char line[512]; maps && fgets(line, sizeof line, maps);) {
        if (strstr(line, "xp ")) {
            executable++;
            CHECK(strchr(line, '/') || strchr(line, '['));
        }
    }
    CHECK(maps && fclose(maps) == 0 && executable > 0);
}

int main(void)
{
    replies_come_in_any_order();
    a_malformed_reply_is_an_error_in_the_script();
    a_stop_abandons_calls();
    deep_recursion_is_an_error_that_a_script_can_catch();
    the_guest_runs_where_it_lies();
    return check_summary();
}
