#include "js/realm.h"

#include "js/modules.h"
#include "kernel/alloc.h"
#include "kernel/fiber.h"
#include "kernel/host.h"
#include "kernel/stepped.h"

#include <stdio.h>

enum {
    STACK_RESERVE = 96 << 10,     /* for C that the engine calls once its own check has passed */
    LEAST_GC_THRESHOLD = 8 << 20, /* a collection writes to every object, so it unshares the whole image */
};

static void *resize_in_heap(void *h, void *block, size_t size)
{
    return heap_try_resize(h, block, size);
}

static void *allocate_in_heap(void *h, size_t size)
{
    return heap_try_resize(h, NULL, size);
}

static void *zeroed_in_heap(void *h, size_t count, size_t size)
{
    size_t total;
    void *block = __builtin_mul_overflow(count, size, &total) ? NULL : allocate_in_heap(h, total);
    return block ? memset(block, 0, total) : NULL;
}

static void free_in_heap(void *h, void *block)
{
    task_free(block);
}

/* This seeds the engine's hash tables. A script that makes them collide slows only itself. */
static int fixed_seed(void *unused, uint8_t *into, size_t len)
{
    for (size_t i = 0; i < len; i++)
        into[i] = (uint8_t)(i * 167 + 13);
    return 0;
}

/* A promise's executor swallows even an uncatchable error, so once the task is ending every poll must throw. */
static int poll(JSContext *ctx, void *unused)
{
    JSRuntime *rt = JS_GetRuntime(ctx);
    if (JS_GetGCThreshold(rt) < LEAST_GC_THRESHOLD)
        JS_SetGCThreshold(rt, LEAST_GC_THRESHOLD);
    if (!task_poll_stepped())
        return 0;
    engine_poll_after(ctx, 1);
    return 1;
}

static JSValue compile_module(JSContext *ctx, const char *name)
{
    char path[256];
    snprintf(path, sizeof path, "js/%s", name);
    size_t len;
    char *bytecode = host_asset(path, &len);
    if (!bytecode)
        return JS_ThrowReferenceError(ctx, "hutch's library has no module %s", name);
    JSValue code = JS_ReadObject(ctx, (const uint8_t *)bytecode, len, JS_READ_OBJ_BYTECODE);
    task_free(bytecode);
    return JS_IsException(code) ? code : JS_EvalFunction(ctx, code);
}

static JSValue load_module(realm *r, const char *name)
{
    JSContext *ctx = r->ctx;
    JSValue body = compile_module(ctx, name);
    if (JS_IsException(body))
        return body;
    JSValue module = JS_NewObject(ctx), exports = JS_NewObject(ctx), done = JS_EXCEPTION;
    if (!JS_IsException(module) && !JS_IsException(exports) &&
        JS_DefinePropertyValueStr(ctx, module, "exports", JS_DupValue(ctx, exports), JS_PROP_C_W_E) >= 0 &&
        JS_SetPropertyStr(ctx, r->modules, name, JS_DupValue(ctx, module)) >= 0)
        done = JS_Call(ctx, body, exports, 5, (JSValueConst[]){ exports, r->require, module, r->binding, r->builtins });
    JS_FreeValue(ctx, body);
    JS_FreeValue(ctx, exports);
    JS_FreeValue(ctx, done);
    if (!JS_IsException(done))
        return module;
    JS_SetPropertyStr(ctx, r->modules, name,
                      JS_UNDEFINED); /* a stop can cut a module short; load it afresh next time */
    JS_FreeValue(ctx, module);
    return JS_EXCEPTION;
}

static JSValue exports_of(realm *r, const char *name)
{
    JSValue module = JS_GetPropertyStr(r->ctx, r->modules, name);
    if (JS_IsUndefined(module))
        module = load_module(r, name);
    JSValue exports = JS_IsException(module) ? JS_EXCEPTION : JS_GetPropertyStr(r->ctx, module, "exports");
    JS_FreeValue(r->ctx, module);
    return exports;
}

static JSValue require_module(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    const char *name = JS_ToCString(ctx, argv[0]);
    JSValue exports = name ? exports_of(realm_of(ctx), name) : JS_EXCEPTION;
    JS_FreeCString(ctx, name);
    return exports;
}

static JSValue make_binding(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    const char *name = JS_ToCString(ctx, argv[0]);
    if (!name)
        return JS_EXCEPTION;
    size_t i = 0;
    while (i < all_bindings_count && strcmp(all_bindings[i]->name, name) != 0)
        i++;
    JSValue made = i < all_bindings_count ? JS_NewObjectProto(ctx, JS_NULL)
                                          : JS_ThrowReferenceError(ctx, "hutch's library has no binding %s", name);
    JS_FreeCString(ctx, name);
    if (!JS_IsException(made) &&
        JS_SetPropertyFunctionList(ctx, made, all_bindings[i]->functions, (int)all_bindings[i]->count) < 0) {
        JS_FreeValue(ctx, made);
        return JS_EXCEPTION;
    }
    return made;
}

JSValue realm_call(realm *r, const char *module, const char *function, int argc, JSValueConst *argv)
{
    JSValue exports = exports_of(r, module);
    JSValue callee = JS_IsException(exports) ? JS_EXCEPTION : JS_GetPropertyStr(r->ctx, exports, function);
    JSValue result = JS_IsException(callee) ? JS_EXCEPTION : JS_Call(r->ctx, callee, exports, argc, argv);
    JS_FreeValue(r->ctx, callee);
    JS_FreeValue(r->ctx, exports);
    return result;
}

JSValue embedder_call(JSContext *ctx, const char *module, const char *function, int argc, JSValueConst *argv)
{
    return realm_call(realm_of(ctx), module, function, argc, argv);
}

void realm_enter(realm *r)
{
    size_t left = main_stack_left();
    JS_UpdateStackTop(r->rt);
    JS_SetMaxStackSize(r->rt, left > STACK_RESERVE ? left - STACK_RESERVE : 1);
}

static JSValue copy_globals(JSContext *ctx)
{
    JSValue global = JS_GetGlobalObject(ctx), copy = JS_NewObjectProto(ctx, JS_NULL);
    JSPropertyEnum *names;
    uint32_t count;
    if (JS_IsException(copy) || JS_GetOwnPropertyNames(ctx, &names, &count, global, JS_GPN_STRING_MASK) < 0)
        __builtin_trap();
    for (uint32_t i = 0; i < count; i++)
        JS_SetProperty(ctx, copy, names[i].atom, JS_GetProperty(ctx, global, names[i].atom));
    JS_FreePropertyEnum(ctx, names, count);
    JS_FreeValue(ctx, global);
    return copy;
}

realm *realm_new(void)
{
    static const JSMallocFunctions allocator = {
        zeroed_in_heap, allocate_in_heap, free_in_heap, resize_in_heap, heap_block_size,
    };
    heap *h = heap_new();
    realm *r = must_have(zeroed_in_heap(h, 1, sizeof *r));
    r->heap = h;
    r->rt =
        must_have(JS_NewRuntime3(&(JSRuntimeOptions){ JS_RUNTIME_OPTIONS_VERSION, &allocator, h, fixed_seed, NULL }));
    JS_SetGCThreshold(r->rt, LEAST_GC_THRESHOLD);
    realm_enter(r);
    JSContext *ctx = r->ctx = must_have(JS_NewContext(r->rt));
    JS_SetContextOpaque(ctx, r);
    r->modules = JS_NewObjectProto(ctx, JS_NULL);
    r->require = JS_NewCFunction(ctx, require_module, "require", 1);
    r->binding = JS_NewCFunction(ctx, make_binding, "binding", 1);
    r->builtins = copy_globals(ctx);
    loop_init(r);
    modules_init(r->rt);
    JSValue booted = exports_of(r, "boot");
    if (JS_IsException(booted)) {
        host_note("JavaScript cannot start: %s", JS_ToCString(ctx, JS_GetException(ctx)));
        __builtin_trap();
    }
    JS_FreeValue(ctx, booted);
    JS_SetInterruptHandler(r->rt, poll, NULL);
    return r;
}

void realm_free(realm *r)
{
    heap_free(r->heap);
}

bool realm_is_at_prompt(const realm *r)
{
    return strcmp(r->script->name, PROMPT_SCRIPT_NAME) == 0;
}

const char *realm_script_file(const realm *r)
{
    return r->script->name[0] && !realm_is_at_prompt(r) ? r->script->name : r->file;
}
