#include "tool_fixture.h"

static tools *named(const char *const *names, size_t count, hutch_error *err)
{
    hutch_tool list[16];
    for (size_t i = 0; i < count; i++)
        list[i] = (hutch_tool){ sizeof *list, .name = names[i] };
    tools *all = NULL;
    tools_new(list, count, &all, err);
    return all;
}

static void check_answer(void (*ask)(const tools *, bytes, buf *), const tools *all, const char *name, const char *want)
{
    buf got = { 0 };
    ask(all, bytes_of(name), &got);
    CHECK_TEXT(buf_bytes(&got), want);
    buf_free(&got);
}

static void test_names(void)
{
    static const char *const names[] = {
        "stripe.refund", "a.b.d", "a.b-c", "a.b", "a.b.e", "stripe.charges.list", "ab"
    };
    tools *all = named(names, COUNT(names), NULL);
    CHECK(tools_count(all) == COUNT(names));
    for (size_t i = 0; i < COUNT(names); i++)
        CHECK(tools_find(all, bytes_of(names[i]))->index == i);
    CHECK(!tools_find(all, BYTES("stripe")));
    CHECK(tools_have_group(all, BYTES("a.b")) && !tools_have_group(all, BYTES("ab")));
    check_answer(tools_list_parts, all, "", "a\nab\nstripe\n");
    check_answer(tools_list_parts, all, "a", "b\nb-c\n");
    check_answer(tools_list_parts, all, "stripe", "charges\nrefund\n");
    check_answer(tools_list_parts, all, "str", "");
    check_answer(tools_explain_unknown, all, "stripe.refnud",
                 "there is no tool named stripe.refnud. Did you mean stripe.refund?");
    check_answer(tools_explain_unknown, all, "payments.refund",
                 "there is no tool named payments.refund. Did you mean stripe.refund?");
    check_answer(tools_explain_unknown, all, "stripe.zap",
                 "there is no tool named stripe.zap. The tools in stripe are: stripe.charges.list, stripe.refund");
    check_answer(
        tools_explain_unknown, all, "stripe.charges",
        "stripe.charges is a group of tools, not a tool. The tools in stripe.charges are: stripe.charges.list");
    tools_free(all);

    all = named(NULL, 0, NULL);
    check_answer(tools_explain_unknown, all, "x\ny", "there is no tool named \"x\\ny\". This sandbox has no tools");
    tools_free(all);
}

static void test_bad_names(void)
{
    static const char *const bad[] = { NULL, "", ".a", "a.", "a..b", "a b", "-a", "a.-b", "a*" };
    hutch_error err;
    for (size_t i = 0; i < COUNT(bad); i++)
        if (CHECK(!named(&bad[i], 1, &err)))
            CHECK_HAS(bytes_of(err.message), "cannot name a tool");
    CHECK(!named((const char *[]){ "a", "b", "a" }, 3, &err));
    CHECK_TEXT(bytes_of(err.message), "two tools are named a");
}

/* `path` has one letter a step, and * for the items of an array. `known` is NULL if the field can be there. */
static void check_field(const char *schema, const char *path, const char *known)
{
    tools *all = one_tool(schema, NULL, NULL);
    bytes steps[8];
    for (size_t i = 0; path[i]; i++)
        steps[i] = (bytes){ path[i] == '*' ? NULL : path + i, path[i] != '*' };
    buf got = { 0 };
    if (!CHECK(tool_has_field(tools_at(all, 0), steps, strlen(path), &got) == !known))
        fprintf(stderr, "  %s in %s\n", path, schema);
    CHECK_TEXT(buf_bytes(&got), known ? known : "");
    buf_free(&got);
    tools_free(all);
}

static void test_fields(void)
{
    const char *schema = "{'properties':{'s':{'type':'string'},'o':{'type':'object'},'r':{'$ref':'#'},"
                         "'l':{'anyOf':[{'type':'null'},{'type':'array','items':{'properties':{'p':{},'q':{}}}}]}}}";
    check_field(NULL, "a*b", NULL);
    check_field(schema, "s", NULL);
    check_field(schema, "z", "l, o, r, s");
    check_field(schema, "sz", "");
    check_field(schema, "s*", "");
    check_field(schema, "ozz", NULL);
    check_field(schema, "rrl*p", NULL);
    check_field(schema, "l*z", "p, q");
    check_field(schema, "lp", "");
    schema = "{'properties':{'a':{}},'anyOf':[{'properties':{'b':{}}},{'required':['a']}]}";
    check_field(schema, "b", NULL);
    check_field(schema, "c", "a, b");
}

int main(void)
{
    test_names();
    test_bad_names();
    test_fields();
    return check_summary();
}
