#include "core/tools/describe.h"
#include "tool_fixture.h"

static void check_declaration(const char *input, const char *output, const char *want)
{
    arena a = { 0 };
    buf got = { 0 };
    tools *all = one_tool(input, output, NULL);
    describe_tool(tools_at(all, 0), &got);
    CHECK_TEXT(buf_bytes(&got), quoted(&a, want));
    tools_free(all);
    buf_free(&got);
    arena_free(&a);
}

static void test_types(void)
{
    check_declaration(NULL, NULL, "tools.t(args?: object): Promise<any>;\n");
    check_declaration("{'properties':{}}", "{'$ref':'elsewhere'}", "tools.t(): Promise<any>;\n");
    check_declaration("{'properties':{'a-b':{'items':{'enum':['x',1]}},'c':{'type':'string','format':'binary'}},"
                      "'required':['c']}",
                      "{'type':'array','prefixItems':[{'type':'integer'},{'type':'string','nullable':true}]}",
                      "tools.t(args: { 'a-b'?: ('x' | 1)[]; c: Uint8Array }): Promise<[number, string | null]>;\n");
    check_declaration("{'properties':{'n':{'description':'Page size.','default':10,"
                      "'anyOf':[{'type':'integer','minimum':1},{'type':'null'}]}}}",
                      "{'additionalProperties':{'type':'integer'}}",
                      "tools.t(args?: {\n  /** Page size. (integer, >= 1, default 10) */\n  n?: number | null;\n"
                      "}): Promise<{ [key: string]: number }>;\n");
    check_declaration("{'$defs':{'node':{'properties':{'kids':{'items':{'$ref':'#/$defs/node'}}}}},"
                      "'allOf':[{'$ref':'#/$defs/node'},{'anyOf':[{'required':['a']},{'required':['b']}]}]}",
                      NULL,
                      "tools.t(args: Node & ({ a: any } | { b: any })): Promise<any>;\n"
                      "type Node = { kids?: Node[] };\n");
}

static void check_prompt(const hutch_tool *list, size_t count, const char *policy, const char *want)
{
    const hutch_limits limits = { .cpu_ms = 30000, .wall_ms = 1500, .memory_bytes = 256 << 20, .output_bytes = 1000 };
    const hutch_options options = { sizeof options, .policy = policy, .policy_len = bytes_of(policy).len };
    tools *all = NULL;
    authority *auth = NULL;
    buf got = { 0 };
    if (CHECK(tools_new(list, count, &all, NULL) == HUTCH_OK) &&
        CHECK(authority_new(&options, all, &auth, NULL) == HUTCH_OK)) {
        describe_sandbox(&(catalogue){ all, auth }, &limits, true, &got);
        CHECK_HAS(buf_bytes(&got), want);
        CHECK_HAS(buf_bytes(&got), "30 s of CPU, 1500 ms in all, 256 MB of memory, 1000 bytes of output");
    }
    authority_free(auth);
    tools_free(all);
    buf_free(&got);
}

static void test_groups(void)
{
    const hutch_tool list[] = { { .name = "a.b" }, { .name = "a-z" }, { .name = "a" }, { .name = "hidden.tool" } };
    check_prompt(list, COUNT(list), "allow call a*",
                 "declare const tools: {\n"
                 "  \"a-z\"(args?: object): Promise<any>;\n"
                 "  a: {\n"
                 "    (args?: object): Promise<any>;\n"
                 "    b(args?: object): Promise<any>;\n"
                 "  };\n"
                 "};\n```\n");
    check_prompt(list, COUNT(list), "allow call a*", "```\nallow call a*\n```\n");
    check_prompt(list, COUNT(list), "", "There are no tools");
}

static void test_descriptions_stay_text(void)
{
    const hutch_tool t = { .name = "t", .description = " a */ b\r\n/c\n````\xff\x1b*" };
    check_prompt(&t, 1, NULL, "  /** a *\\/ b\n   * /c\n   * `\\`\\``\xEF\xBF\xBD * */\n  t(");
}

#define WRAPS(type) \
    "{\"$defs\":{\"Id\":{\"type\":\"" type \
    "\"},\"Row\":{\"items\":{\"$ref\":\"#/$defs/Id\"}}},\"$ref\":\"#/$defs/Row\"}"

static void test_names_are_shared_only_by_equal_types(void)
{
    const hutch_tool list[] = { { .name = "a", .output_schema = WRAPS("string") },
                                { .name = "b", .output_schema = WRAPS("number") },
                                { .name = "c", .output_schema = WRAPS("string") } };
    check_prompt(list, COUNT(list), NULL,
                 "Promise<Row2>;\n  c(args?: object): Promise<Row>;\n};\n"
                 "type Row = Id[];\ntype Row2 = Id2[];\ntype Id = string;\ntype Id2 = number;\n");
}

int main(void)
{
    test_types();
    test_groups();
    test_descriptions_stay_text();
    test_names_are_shared_only_by_equal_types();
    return check_summary();
}
