/* What lib/tools.js needs to offer the application's tools. */
#include "js/realm.h"
#include "kernel/heap.h"
#include "kernel/host.h"

/* kind(name), parts(group), explainUnknown(name), search(key), declare(name): the core's answer, or undefined. */
static JSValue ask(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int query)
{
    size_t len;
    const char *key = JS_ToCStringLen(ctx, &len, argv[0]);
    if (!key)
        return JS_EXCEPTION;
    char *answer = strlen(key) == len ? host_ask((guest_query)query, key, &len) : NULL;
    JSValue text = answer ? JS_NewStringLen(ctx, answer, len) : JS_UNDEFINED;
    task_free(answer);
    JS_FreeCString(ctx, key);
    return text;
}

static JSValue call_tool(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int magic, JSValueConst *name)
{
    return calls_start(realm_of(ctx), *name, argc, argv);
}

/* caller(name): the function that calls that tool. */
static JSValue make_caller(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    const char *name = JS_ToCString(ctx, argv[0]);
    JSValue caller = name ? JS_NewCFunctionData2(ctx, call_tool, name, 1, 0, 1, argv) : JS_EXCEPTION;
    JS_FreeCString(ctx, name);
    return caller;
}

/* abandon(promise), for one that a caller gave. */
static JSValue abandon(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    calls_abandon(realm_of(ctx), argv[0]);
    return JS_UNDEFINED;
}

static JSValue unawaited(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    return calls_unawaited(realm_of(ctx));
}

/* A Proxy would not do here: with one among its prototypes, an unknown global is undefined and not an error. */
static int find_bare_name(JSContext *ctx, JSPropertyDescriptor *out, JSValueConst self, JSAtom atom)
{
    JSValue name = JS_AtomToValue(ctx, atom), found = JS_UNDEFINED;
    JSValue kind = JS_IsString(name) ? ask(ctx, self, 1, &name, QUERY_TOOL_KIND) : JS_UNDEFINED;
    if (JS_IsString(kind))
        found = realm_call(realm_of(ctx), "tools", "bare", 1, &name);
    JS_FreeValue(ctx, kind);
    JS_FreeValue(ctx, name);
    if (JS_IsException(kind) || JS_IsException(found))
        return -1;
    if (JS_IsObject(found)) /* so that the next use does not come here */
        JS_DefineProperty(ctx, self, atom, found, JS_UNDEFINED, JS_UNDEFINED,
                          JS_PROP_HAS_VALUE | JS_PROP_HAS_WRITABLE | JS_PROP_WRITABLE | JS_PROP_HAS_CONFIGURABLE |
                              JS_PROP_CONFIGURABLE | JS_PROP_NO_EXOTIC);
    if (out && JS_IsObject(found))
        *out = (JSPropertyDescriptor){ JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE, found, JS_UNDEFINED, JS_UNDEFINED };
    else
        JS_FreeValue(ctx, found);
    return JS_IsObject(found);
}

/* bareNames(prototype): an object that has a property for each tool or group, to be the global object's prototype. */
static JSValue bare_names(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    static JSClassExoticMethods methods = { .get_own_property = find_bare_name };
    JSClassID id = 0;
    JS_NewClassID(JS_GetRuntime(ctx), &id);
    if (JS_NewClass(JS_GetRuntime(ctx), id, &(JSClassDef){ "Object", .exotic = &methods }) < 0)
        return JS_ThrowOutOfMemory(ctx);
    return JS_NewObjectProtoClass(ctx, argv[0], id);
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_MAGIC_DEF("kind", 1, ask, QUERY_TOOL_KIND),
    JS_CFUNC_MAGIC_DEF("parts", 1, ask, QUERY_TOOL_PARTS),
    JS_CFUNC_MAGIC_DEF("explainUnknown", 1, ask, QUERY_TOOL_UNKNOWN),
    JS_CFUNC_MAGIC_DEF("search", 1, ask, QUERY_TOOL_SEARCH),
    JS_CFUNC_MAGIC_DEF("declare", 1, ask, QUERY_TOOL_DECLARE),
    JS_CFUNC_DEF("caller", 1, make_caller),
    JS_CFUNC_DEF("abandon", 1, abandon),
    JS_CFUNC_DEF("unawaited", 0, unawaited),
    JS_CFUNC_DEF("bareNames", 1, bare_names),
};
const binding binding_tools = { "tools", functions, COUNT(functions) };
