/* Sections: a JSON Schema; a call's arguments; two numbers. */
#include "targets.h"

#include "core/base/decimal.h"
#include "core/base/utf8.h"
#include "core/tools/describe.h"

static void check_rewriting(arena *a, const json *value)
{
    buf written = { 0 }, rewritten = { 0 };
    json *again;
    json_write(&written, value);
    HOLDS(json_parse(a, buf_bytes(&written), JSON_DEEPEST, &again, NULL) == HUTCH_OK);
    json_write(&rewritten, again);
    SAME(buf_bytes(&written), buf_bytes(&rewritten));
    buf_free(&written);
    buf_free(&rewritten);
}

static void check_tool(const tool *t, arena *a, json *args)
{
    buf text = { 0 };
    hutch_error err;
    describe_tool(t, &text);
    HOLDS(utf8_valid(buf_bytes(&text)));
    tool_has_field(t, (bytes[]){ BYTES("a"), { 0 }, BYTES("b") }, 3, &text);
    buf_free(&text);
    if (!args || args->type != JSON_OBJECT)
        return;
    if (tool_check_args(t, args, a, &err) == HUTCH_OK)
        check_rewriting(a, args);
    else
        HOLDS(err.message[0] && utf8_valid(bytes_of(err.message)));
}

static void check_numbers(bytes first, bytes second)
{
    decimal a, b, result;
    char room[DECIMAL_TEXT];
    if (!decimal_parse(first, &a) || !decimal_parse(second, &b))
        return;
    buf written = { 0 };
    decimal_write(&written, &a);
    HOLDS(!decimal_parse(buf_bytes(&written), &result) || decimal_compare(&a, &result) == 0);
    buf_free(&written);
    HOLDS(decimal_rank(&a) >= decimal_rank(&b) || decimal_compare(&a, &b) < 0);
    HOLDS(!decimal_is_multiple(&a, &b) || !decimal_is_integer(&b) || decimal_is_integer(&a));
    if (decimal_parse(decimal_add(&a, &b, room), &result))
        HOLDS(decimal_parse(decimal_subtract(&result, &b, room), &result) && decimal_compare(&a, &result) == 0);
    decimal_as_read(first, room);
}

void fuzz_schema(bytes input)
{
    arena a = { 0 };
    const char *source = as_text(next_section(&input));
    json *args = json_or_null(&a, next_section(&input));
    tools *all;
    hutch_tool given = { sizeof given, .name = "t", .input_schema = source, .output_schema = source };
    if (tools_new(&given, 1, &all, &(hutch_error){ 0 }) == HUTCH_OK) {
        check_tool(tools_at(all, 0), &a, args);
        tools_free(all);
    }
    bytes first = next_section(&input);
    check_numbers(first, next_section(&input));
    arena_free(&a);
}
