/* A build tool: the engine alone, which tools/lib/bytecode.mjs uses to turn JavaScript into bytecode. */
#include "engine.h"

#include <stdlib.h>
#include <string.h>

#define EXPORT(name) __attribute__((export_name(#name)))

typedef struct {
    const void *data; /* bytecode, or the text of the error */
    size_t len;
    size_t failed;
} compiled;

/* Of the embedder's functions, compiling calls only this one. */
void embedder_reword(JSContext *ctx, char *message, size_t size)
{
}

EXPORT(allocate) void *allocate(size_t size)
{
    return malloc(size);
}

/* `source` is a script whose value is the function that the loader calls. Nothing is freed: the tool is short-lived. */
EXPORT(compile) const compiled *compile(const char *source, size_t len, const char *name)
{
    static compiled result;
    JSRuntime *rt = JS_NewRuntime();
    JS_SetMaxStackSize(rt, 4 << 20);
    JSContext *ctx = JS_NewContext(rt);
    JSValue code = JS_Eval(ctx, source, len, name, JS_EVAL_TYPE_GLOBAL | JS_EVAL_FLAG_COMPILE_ONLY);
    result.failed = JS_IsException(code);
    if (result.failed)
        result.data = JS_ToCStringLen(ctx, &result.len, JS_GetException(ctx));
    else
        result.data = JS_WriteObject(ctx, &result.len, code,
                                     JS_WRITE_OBJ_BYTECODE | JS_WRITE_OBJ_STRIP_SOURCE | JS_WRITE_OBJ_STRIP_DEBUG);
    return &result;
}
