/* Compiling a script's own code, and the engine's side of ES modules. lib/modules/ decides what a name means. */
#include "js/modules.h"

#include "js/realm.h"
#include "js/type_arguments.h"
#include "kernel/imports.h"

#include <stdio.h>

static JSValue call_with_texts(JSContext *ctx, const char *function, const char *first, const char *second)
{
    JSValue texts[] = { JS_NewString(ctx, first), JS_NewString(ctx, second) };
    JSValue result = JS_IsException(texts[0]) || JS_IsException(texts[1])
                         ? JS_EXCEPTION
                         : realm_call(realm_of(ctx), "modules/es", function, 2, texts);
    JS_FreeValue(ctx, texts[0]);
    JS_FreeValue(ctx, texts[1]);
    return result;
}

/* With no importer, `request` is a name that lib/ has resolved already. */
static char *resolve_name(JSContext *ctx, const char *importer, const char *request, void *unused)
{
    if (!importer[0])
        return js_strdup(ctx, request);
    JSValue name = call_with_texts(ctx, "resolveStatic", request, importer);
    const char *text = JS_IsException(name) ? NULL : JS_ToCString(ctx, name);
    char *copy = text ? js_strdup(ctx, text) : NULL;
    JS_FreeCString(ctx, text);
    JS_FreeValue(ctx, name);
    return copy;
}

static JSModuleDef *compile_module(JSContext *ctx, const char *name, JSValueConst source)
{
    size_t len;
    const char *code = JS_ToCStringLen(ctx, &len, source);
    JSValue module =
        code ? JS_Eval(ctx, code, len, name, JS_EVAL_TYPE_MODULE | JS_EVAL_FLAG_COMPILE_ONLY) : JS_EXCEPTION;
    JSModuleDef *compiled = JS_IsException(module) ? NULL : JS_VALUE_GET_PTR(module);
    JS_FreeCString(ctx, code);
    JS_FreeValue(ctx, module); /* the context holds it too */
    return compiled;
}

/* lib/ gives its source, or else [names, namespace, fill]. */
static JSModuleDef *load(JSContext *ctx, const char *name, void *unused)
{
    JSValue found = call_with_texts(ctx, "definitionOf", name, "");
    JSModuleDef *module = JS_IsString(found) ? compile_module(ctx, name, found) : NULL;
    if (JS_IsObject(found)) {
        JSValue parts[3];
        for (uint32_t i = 0; i < COUNT(parts); i++)
            parts[i] = JS_GetPropertyUint32(ctx, found, i);
        module = engine_foreign_module(ctx, name, parts[0], parts[1], parts[2]);
        for (uint32_t i = 0; i < COUNT(parts); i++)
            JS_FreeValue(ctx, parts[i]);
    }
    JS_FreeValue(ctx, found);
    return module;
}

/* `settle_take` has the promise's `resolve` and `reject`. */
static void import_dynamically(JSContext *ctx, const char *importer, const char *request, JSValue settle_take,
                               JSValueConst attributes, void *unused)
{
    JSValue args[] = { JS_NewString(ctx, request), JS_NewString(ctx, importer), attributes, settle_take };
    loop_check_take(realm_of(ctx), JS_IsException(args[0]) || JS_IsException(args[1])
                                       ? JS_EXCEPTION
                                       : realm_call(realm_of(ctx), "modules/es", "importDynamically", 4, args));
    JS_FreeValue(ctx, args[0]);
    JS_FreeValue(ctx, args[1]);
    JS_FreeValue(ctx, settle_take);
}

void modules_init(JSRuntime *rt)
{
    JS_SetModuleLoaderFunc(rt, resolve_name, load, NULL);
    JS_SetDynamicImportFunc(rt, import_dynamically, NULL);
}

enum { WRAPPED, SCRIPT, SPLIT, IMPORTED_NAMES, EVALUATE };

static JSValue act(JSContext *ctx, int action, const char *text, size_t len, const char *file)
{
    JSValue compiled;
    switch (action) {
    case WRAPPED:
        compiled = engine_compile_wrapped(ctx, text, len, file);
        return JS_IsException(compiled) ? compiled : JS_EvalFunction(ctx, compiled);
    case SCRIPT:
        return JS_Eval(ctx, text, len, file, JS_EVAL_TYPE_GLOBAL | JS_EVAL_FLAG_ASYNC);
    case SPLIT:
        return engine_split_module_syntax(ctx, text, len, file);
    case IMPORTED_NAMES:
        return engine_imported_names(ctx, file, text);
    default:
        return engine_evaluate_module(ctx, text);
    }
}

/* evaluateWrapped(code, file), runScript(code, file), split(code, file), importedNames(request, importer) and
 * evaluate(name). js/engine/engine.h describes them. runScript gives a promise of { value }. */
static JSValue on_text(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int action)
{
    size_t len;
    const char *text = JS_ToCStringLen(ctx, &len, argv[0]), *file = text ? JS_ToCString(ctx, argv[1]) : NULL;
    JSValue result = file ? act(ctx, action, text, len, file) : JS_EXCEPTION;
    JS_FreeCString(ctx, text);
    JS_FreeCString(ctx, file);
    return result;
}

static JSValue forget(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    engine_forget_modules(ctx);
    return JS_UNDEFINED;
}

/* has(path): whether lib/ has that module. */
static JSValue has(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    const char *name = JS_ToCString(ctx, argv[0]);
    if (!name)
        return JS_EXCEPTION;
    char asset[128];
    snprintf(asset, sizeof asset, "js/%s", name);
    JS_FreeCString(ctx, name);
    return JS_NewBool(ctx, host_query(QUERY_ASSET, (uintptr_t)asset, strlen(asset)) >= 0);
}

/* mayHaveTypeArguments(source) */
static JSValue look_for_type_arguments(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    js_bytes source;
    if (!js_bytes_get(ctx, argv[0], &source))
        return JS_EXCEPTION;
    bool found = may_have_type_arguments(source.data);
    js_bytes_release(ctx, &source);
    return JS_NewBool(ctx, found);
}

static JSValue call_by_caller(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int magic,
                              JSValueConst *data)
{
    engine_site site = engine_call_site(ctx);
    JSValue place = engine_describe_site(ctx, site);
    bool is_diverted = JS_IsString(place);
    JS_FreeValue(ctx, site.function);
    JS_FreeValue(ctx, place);
    return JS_IsException(place) ? JS_EXCEPTION : JS_Call(ctx, data[is_diverted], self, argc, argv);
}

/* divert(original, other) gives a function that is `other` to scripts and `original` to our library. */
static JSValue divert(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_NewCFunctionData(ctx, call_by_caller, 1, 0, 2, argv);
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("divert", 2, divert),
    JS_CFUNC_DEF("mayHaveTypeArguments", 1, look_for_type_arguments),
    JS_CFUNC_MAGIC_DEF("evaluateWrapped", 2, on_text, WRAPPED),
    JS_CFUNC_MAGIC_DEF("runScript", 2, on_text, SCRIPT),
    JS_CFUNC_MAGIC_DEF("split", 2, on_text, SPLIT),
    JS_CFUNC_MAGIC_DEF("importedNames", 2, on_text, IMPORTED_NAMES),
    JS_CFUNC_MAGIC_DEF("evaluate", 2, on_text, EVALUATE),
    JS_CFUNC_DEF("forget", 0, forget),
    JS_CFUNC_DEF("has", 1, has),
};
const binding binding_modules = { "modules", functions, COUNT(functions) };
