#include "tool_fixture.h"

#define X(schema) "{'properties':{'x':" schema "}}"
#define BYTES_TAG "{'$hutch:bytes':'AAEC'}"
#define DATE "'2024-02-29T10:00:00.000Z'"
#define DATE_TAG "{'$hutch:date':" DATE "}"
#define PETS \
    "{'$defs':{'Cat':{'type':'object','properties':{'lives':{'type':'integer','default':9},'kind':{'const':'cat'}},'required':['kind']}," \
    "'Dog':{'type':'object','properties':{'tricks':{'type':'array','default':[]},'kind':{'const':'dog'}},'required':['kind']}}," \
    "'properties':{'x':{'oneOf':[{'$ref':'#/$defs/Cat'},{'$ref':'#/$defs/Dog'}]}}}"
#define TREE "{'properties':{'n':{'type':'integer','default':0},'kids':{'type':'array','items':{'$ref':'#'}}}}"
#define ONE_KEY "{'properties':{'a':{'format':'email'},'b':{}},'oneOf':[{'required':['a']},{'required':['b']}]}"

/* `want` is the arguments that the tool gets, NULL if they are unchanged, or a part of the message after a "!". */
static const struct {
    const char *schema, *args, *want;
} cases[] = {
    { NULL, "{'any':[1,{'thing':null}]}", NULL },
    { NULL, "[1]", "!t: the argument must be an object, but got [1]" },
    { X("{'type':'integer'}"), "{'x':5.0}", NULL },
    { X("{'type':'integer'}"), "{'x':123456789012345678901234567890}", NULL },
    { X("{'type':'integer'}"), "{'x':5.5}", "!t: x must be an integer, but got 5.5" },
    { X("{'type':'number'}"), "{'x':'5'}", "!t: x must be a number, but got the string '5'" },
    { X("{'type':'number'}"), "{'x':true}", "!x must be a number, but got true" },
    { X("{'type':['string','null']}"), "{'x':null}", NULL },
    { X("{'type':['string','null']}"), "{'x':1}", "!must be a string or null" },
    { X("{'type':'string','nullable':true}"), "{'x':null}", NULL },
    { X("{'type':'string','nullable':true}"), "{'x':1}", "!must be a string or null" },
    { X("false"), "{'x':1}", "!x is not allowed" },
    { X("{'enum':['a','b',1]}"), "{'x':1.0}", NULL },
    { X("{'enum':['a','b',1]}"), "{'x':true}", "!must be 'a', 'b' or 1, but got true" },
    { X("{'const':{'a':1,'b':[2]}}"), "{'x':{'b':[2.0],'a':1}}", NULL },
    { X("{'const':null}"), "{'x':0}", "!must be null" },

    /* Keys */
    { "{'properties':{'amount':{},'id':{}}}", "{'amuont':1}",
      "!the argument has the unknown key 'amuont' (did you mean 'amount'?). Known keys: 'amount', 'id'" },
    { "{'type':'object','properties':{}}", "{'a':1}", "!It takes no keys" },
    { X("{'type':'object','properties':{}}"), "{'x':{'a':1}}", NULL },
    { "{'properties':{'a':{}},'additionalProperties':true}", "{'b':1}", NULL },
    { "{'additionalProperties':{'type':'string'}}", "{'a b':1}", "!['a b'] must be a string" },
    { "{'additionalProperties':false,'properties':{'a':{}},'patternProperties':{'^x':{}}}", "{'x1':1}", NULL },
    { "{'properties':{'a':{'type':'integer'},'b':{}},'required':['a','b']}", "{}",
      "!t: a is missing; it must be an integer. Also missing: 'b'" },
    { "{'required':['a']}", "{'a':1,'b':2}", NULL },
    { "{'properties':null,'required':null}", "{'a':1}", NULL },
    { "{'propertyNames':{'enum':['a','b']}}", "{'c':1}", "!cannot have the key 'c'; a key must be 'a' or 'b'" },
    { "{'allOf':[{'properties':{'a':{}}},{'properties':{'b':{}}}]}", "{'a':1,'b':2}", NULL },
    { "{'allOf':[{'properties':{'a':{}}},{'properties':{'b':{}}}]}", "{'c':1}", "!Known keys: 'a', 'b'" },
    { "{'allOf':[" X("{'properties':{'a':{}}}") "," X("{'properties':{'b':{}}}") "]}", "{'x':{'a':1,'b':2}}", NULL },
    { "{'allOf':[{'properties':{'a':{}},'additionalProperties':false},{'properties':{'b':{}}}]}", "{'b':1}",
      "!unknown" },

    /* Bounds and sizes */
    { X("{'maximum':9007199254740992}"), "{'x':9007199254740993}", "!must be at most 9007199254740992" },
    { X("{'minimum':1}"), "{'x':1}", NULL },
    { X("{'exclusiveMinimum':1}"), "{'x':1}", "!must be above 1, but got 1" },
    { X("{'maximum':1,'exclusiveMaximum':true}"), "{'x':1}", "!must be below 1" },
    { X("{'exclusiveMaximum':10000}"), "{'x':9999.99999999999999999}", "!must be below 10000" },
    { X("{'multipleOf':0.01}"), "{'x':19.99}", NULL },
    { X("{'multipleOf':0.01}"), "{'x':19.995}", "!a multiple of 0.01" },
    { NULL, "{'x':[1e999]}", "!x[0] is too large" },
    { X("{'maxLength':2}"), "{'x':'😀é'}", NULL },
    { X("{'minLength':3.0}"), "{'x':'😀é'}", "!at least 3 characters, but has 2" },
    { X("{'maxItems':1e1,'minItems':10}"), "{'x':[1]}", "!exactly 10 items, but has 1" },
    { "{'minProperties':1}", "{}", "!at least 1 key," },
    { X("{'uniqueItems':true}"), "{'x':[1,'1',true,[1],{'a':1},10,0.1,-1]}", NULL },
    { X("{'uniqueItems':true}"), "{'x':[{'a':1.5,'b':0},3,{'b':-0,'a':15e-1}]}", "!x[2] must differ" },
    { X("{'uniqueItems':true}"), "{'x':[" DATE "," DATE_TAG "]}", "!x[1] must differ" },
    { X("{'prefixItems':[{'type':'string'}],'items':{'type':'integer'}}"), "{'x':['a',1,'b']}",
      "!x[2] must be an int" },
    { X("{'items':[{'type':'string'}],'additionalItems':false}"), "{'x':['a',1]}", "!x[1] is not allowed" },

    /* Unions and defaults */
    { PETS, "{'x':{'kind':'cat'}}", "{'x':{'kind':'cat','lives':9}}" },
    { PETS, "{'x':{'kind':'dog'}}", "{'x':{'kind':'dog','tricks':[]}}" },
    { PETS, "{'x':{'kind':'cow'}}", "!x.kind must be 'cat' or 'dog', but got the string 'cow'" },
    { PETS, "{'x':{}}", "!x.kind is missing; it must be 'cat' or 'dog'" },
    { PETS, "{'x':{'tricks':1,'kind':'dog'}}", "!x.tricks must be an array" },
    { PETS, "{'x':3}", "!x must be an object, but got 3" },
    { X("{'anyOf':[{'type':'integer','minimum':1},{'type':'null'}]}"), "{'x':0}", "!x must be at least 1" },
    { X("{'anyOf':[{'type':'integer'},{'type':'null'}]}"), "{'x':'1'}", "!must be an integer or null" },
    { "{'anyOf':[{'properties':{'a':{'default':1}}},{'properties':{'b':{},'c':{'default':2}}}]}", "{'b':0}",
      "{'b':0,'c':2}" },
    { "{'anyOf':[{'properties':{'a':{'default':1},'l':{'maxItems':0}}},{'properties':{'l':{}}}]}", "{'l':[1]}", NULL },
    { ONE_KEY, "{'b':1}", NULL },
    { ONE_KEY, "{'a':'x','b':1}", "!fits more than one" },
    { ONE_KEY, "{}", "!a is missing. That is for the nearest of several forms" },
    { X("{'oneOf':[{'type':'string','format':'date'},{'type':'string','format':'email'}]}"), "{'x':'a'}", NULL },
    { X("{'anyOf':[{'type':'integer'}],'oneOf':[{'minimum':5},{'maximum':7}]}"), "{'x':6}", "!more than one" },
    { X("{'not':{'const':3}}"), "{'x':3}", "!x must not match {'const':3}" },
    { X("{'not':{'pattern':'^a'}}"), "{'x':'b'}", NULL },
    { "{'not':{'properties':{'a':{'const':1}},'required':['a']}}", "{'a':1,'b':2}", "!must not match" },
    { X("{'type':'integer','default':null}"), "{}", NULL },
    { X("{'type':['integer','null'],'default':null}"), "{}", "{'x':null}" },
    { X("{'default':{},'properties':{'y':{'default':1}}}"), "{}", "{'x':{'y':1}}" },
    { X("{'$ref':'#','default':{}}"), "{}", "{'x':{}}" },
    { "{'allOf':[" X("{'default':1}") "," X("{'default':2}") "]}", "{}", "{'x':1}" },
    { TREE, "{'kids':[{'kids':[{'n':2}]}]}", "{'kids':[{'kids':[{'n':2}],'n':0}],'n':0}" },
    { TREE, "{'kids':[{},{'kids':[{'n':'2'}]}]}", "!kids[1].kids[0].n must be" },
    { "{'d':{'a/b c':[{'type':'null'}]},'properties':{'x':{'$ref':'#/d/a~1b%20c/0'}}}", "{'x':1}", "!must be null" },

    /* Tags */
    { NULL, "{'x':" BYTES_TAG ",'y':[" DATE_TAG "]}", NULL },
    { NULL, BYTES_TAG, "!the argument must be an object, but got 3 bytes" },
    { X("{'description':'any'}"), "{'x':" DATE_TAG "}", NULL },
    { X("{'type':'string','format':'binary','maxLength':3}"), "{'x':" BYTES_TAG "}", NULL },
    { X("{'type':'string','format':'binary','maxLength':2}"), "{'x':" BYTES_TAG "}", "!at most 2 bytes, but has 3" },
    { X("{'anyOf':[{'type':'null'},{'type':'string','contentEncoding':'base64'}]}"), "{'x':" BYTES_TAG "}", NULL },
    { X("{'type':'string'}"), "{'x':" BYTES_TAG "}", "!must be a string, but got 3 bytes" },
    { X("{'type':'object'}"), "{'x':" BYTES_TAG "}", "!must be an object" },
    { X("{'additionalProperties':{'type':'string'}}"), "{'x':" BYTES_TAG "}", "!but got 3 bytes" },
    { X("{'type':'object'}"), "{'x':" DATE_TAG "}", "!but got the Date" },
    { X("{'type':'string','format':'date-time'}"), "{'x':" DATE_TAG "}", "{'x':" DATE "}" },
    { X("{'anyOf':[{'type':'string','maxLength':3},{}]}"), "{'x':" DATE_TAG "}", NULL },
    { X("{'type':'string','not':{'const':" DATE "}}"), "{'x':" DATE_TAG "}", "!must not match" },
    { NULL, "{'x':{'$hutch:number':'NaN'}}", "!x is NaN, but a tool takes only finite numbers" },
    { NULL, "{'x':{'$hutch:bytes':'AAE'}}", "!starts with" },
    { NULL, "{'x':{'$hutch:bytes':'A=AA'}}", "!starts with" },
    { NULL, "{'x':{'$hutch:bytes':'AAEC','y':1}}", "!starts with" },
    { NULL, "{'x':{'$hutch:date':'2023-02-29T10:00:00.000Z'}}", "!starts with" },
    { NULL, "{'$hutch:other':1,'y':2}", "!starts with" },
};

static void check_case(const char *schema, const char *args, const char *want)
{
    hutch_error err = { 0 };
    arena a = { 0 };
    buf got = { 0 };
    json *parsed;
    tools *all = one_tool(schema, NULL, &err);
    bool ok = CHECK(all) && CHECK(json_parse(&a, bytes_of(quoted(&a, args)), JSON_DEEPEST, &parsed, &err) == HUTCH_OK);
    if (ok) {
        bool refused = want && want[0] == '!';
        ok = CHECK(tool_check_args(tools_at(all, 0), parsed, &a, &err) == (refused ? HUTCH_INVALID : HUTCH_OK));
        json_write(&got, parsed);
        ok &= refused ? CHECK_HAS(bytes_of(err.message), quoted(&a, want + 1))
                      : CHECK_TEXT(buf_bytes(&got), quoted(&a, want ? want : args));
    }
    if (!ok)
        fprintf(stderr, "  schema %s\n  args %.200s\n  said %s\n", schema ? schema : "none", args, err.message);
    buf_free(&got);
    arena_free(&a);
    tools_free(all);
}

static void check_nested(const char *schema, const char *open, const char *middle, const char *close, int depth,
                         const char *want)
{
    buf args = { 0 };
    for (int i = 0; i <= 2 * depth; i++)
        buf_add_text(&args, i < depth ? open : i == depth ? middle : close);
    check_case(schema, args.ptr, want);
    buf_free(&args);
}

static void test_work_is_bounded(void)
{
    check_nested(X("{'anyOf':[{'$ref':'#'},{'type':'null'}]}"), "{'x':", "null", "}", 255, NULL);
    check_nested("{'anyOf':[{'properties':{'x':{'$ref':'#'},'op':{'enum':[1,2]}}},"
                 "{'properties':{'x':{'$ref':'#'},'op':{'enum':[3,4]}}}]}",
                 "{'x':", "{}", ",'op':4}", 100, NULL);
    check_nested("{'type':'object','anyOf':[" X("{'$ref':'#'}") "," X("{'$ref':'#'}") "]}", "{'x':", "1", "}", 60,
                 "!too much work");
    /* Giving up inside "not" must not count as passing it. */
    check_nested(
        "{'d':{'type':'object','anyOf':[" X("{'$ref':'#/d'}") "," X("{'$ref':'#/d'}") "]},'not':{'$ref':'#/d'}}",
        "{'x':", "1", "}", 60, "!too much work");

    buf args = { 0 };
    for (int i = 0; i < 50000; i++)
        buf_printf(&args, "%s{'id':%d}", i ? "," : "{'x':[", i);
    buf_add_text(&args, "]}");
    check_case(X("{'uniqueItems':true,'items':{'properties':{'id':{'type':'integer'}}}}"), args.ptr, NULL);
    buf_free(&args);
}

static void test_schemas_that_cannot_be_enforced(void)
{
    static const char *const refused[][2] = {
        { "{", "the input schema of t: not valid JSON" },
        { "{'type':'string'}", "takes one object" },
        { X("{'type':'int'}"), "\"type\" must be one of the types" },
        { X("{'$ref':'other.json'}"), "\"$ref\" must be a place in this same schema" },
        { X("{'$ref':'#/$defs/Gone'}"), "#/$defs/Gone" },
        { "{'anyOf':[{'$ref':'#'}]}", "loop" },
        { X("{'minimum':'1'}"), "must be a number" },
        { X("{'multipleOf':0}"), "above 0" },
        { X("{'minLength':-1}"), "whole number" },
        { X("{'required':true}"), "list of keys" },
        { X("'string'"), "\"x\" must be a schema" },
    };
    for (size_t i = 0; i < COUNT(refused); i++) {
        hutch_error err = { 0 };
        CHECK(!one_tool(refused[i][0], NULL, &err));
        CHECK_HAS(bytes_of(err.message), refused[i][1]);
    }
}

int main(void)
{
    for (size_t i = 0; i < COUNT(cases); i++)
        check_case(cases[i].schema, cases[i].args, cases[i].want);
    test_work_is_bounded();
    test_schemas_that_cannot_be_enforced();
    return check_summary();
}
