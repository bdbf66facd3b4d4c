/* Tools that are read on first need, and the search, under the sanitizers. */
#include "drive.h"

#include <stdio.h>

enum { TOOL_COUNT = 120, BROKEN = 7, SLOW = 8 };

typedef struct {
    char names[TOOL_COUNT][16], schema[80];
    hutch_tool list[TOOL_COUNT];
    unsigned asked[TOOL_COUNT];
} fixture;

static hutch_status on_tool_needed(void *user, uint32_t index, hutch_tool *tool, hutch_error *err)
{
    fixture *f = user;
    CHECK(strcmp(tool->name, f->names[index]) == 0);
    if (f->asked[index]++ == 0 && index == SLOW)
        return HUTCH_SYSTEM;
    snprintf(err->message, sizeof err->message, "it is lost");
    tool->description = index == 1 ? "Bakes \xC3 br\xC3\x96"
                                     "ad\t\xE5\xA4."
                                   : NULL;
    tool->input_schema = f->schema;
    return index == BROKEN ? HUTCH_INVALID : HUTCH_OK;
}

static hutch_sandbox *new_box(fixture *f, bool calls_back)
{
    *f = (fixture){ .schema = "{\"properties\":{\"flour\":{\"type\":\"integer\",\"default\":5}}}" };
    for (size_t i = 0; i < TOOL_COUNT; i++) {
        snprintf(f->names[i], sizeof f->names[i], "g%zu.t%zu", i % 3, i);
        f->list[i] =
            (hutch_tool){ sizeof(hutch_tool), .name = f->names[i], .input_schema = calls_back ? NULL : f->schema };
    }
    const hutch_options options = { sizeof options, .tools = f->list, .tool_count = TOOL_COUNT,
                                    .on_tool_needed = calls_back ? on_tool_needed : NULL, .tool_user = f };
    hutch_sandbox *box = NULL;
    CHECK(hutch_sandbox_new(&options, &box, NULL) == HUTCH_OK);
    return box;
}

static void check_call_gets_default(hutch_sandbox *box)
{
    start(box, "await tools.g1.t1()");
    hutch_event call = expect(box, HUTCH_EVENT_CALL);
    CHECK_TEXT(((bytes){ call.args, call.args_len }), "{\"flour\":5}");
    CHECK(reply(box, call.id, "1") == HUTCH_OK);
    expect_end(box, HUTCH_RESULT_VALUE, "1");
}

static void test_given_text_is_copied(void)
{
    fixture f;
    hutch_sandbox *box = new_box(&f, false);
    memset(&f, 0, sizeof f);
    check_call_gets_default(box);
    hutch_sandbox_free(box);
}

static void test_the_callback(void)
{
    fixture f;
    hutch_sandbox *box = new_box(&f, true);
    hutch_data *prompt = NULL;
    CHECK(hutch_describe(box, &prompt, NULL) == HUTCH_OK);
    hutch_data_free(prompt);
    check_call_gets_default(box);
    CHECK(f.asked[0] == 0 && f.asked[1] == 1);

    start(box, "await tools.g2.t8()");
    expect_end(box, HUTCH_RESULT_ERROR, "ToolError");
    start(box, "await tools.g1.t7()");
    expect_end(box, HUTCH_RESULT_ERROR, "g1.t7 cannot be used, as the application declared it wrongly: it is lost");
    start(box, "tools.$search('baking flour \\ud800', 1)[0].name + require('fs').readdirSync('/tools')");
    expect_end(box, HUTCH_RESULT_VALUE, "g1.t1g0,g1,g2");
    for (size_t i = 0; i < TOOL_COUNT; i++)
        CHECK(f.asked[i] == (i == SLOW ? 2 : 1));
    hutch_sandbox_free(box);
}

int main(void)
{
    test_given_text_is_copied();
    test_the_callback();
    return check_summary();
}
