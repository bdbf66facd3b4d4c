#include "js/binding.h"

#include "kernel/heap.h"

const char *find_lone_surrogate(bytes text)
{
    const char *end = text.ptr + text.len;
    for (const char *at = text.ptr; (at = memchr(at, 0xED, (size_t)(end - at))); at++)
        if (end - at >= 3 && (uint8_t)at[1] >= 0xA0)
            return at;
    return NULL;
}

static bool get_buffer(JSContext *ctx, JSValueConst value, bytes *out)
{
    size_t start = 0, len = SIZE_MAX, whole = 0;
    JSValue buffer =
        JS_IsArrayBuffer(value) ? JS_DupValue(ctx, value) : JS_GetTypedArrayBuffer(ctx, value, &start, &len, NULL);
    const uint8_t *data = JS_IsException(buffer) ? NULL : JS_GetArrayBuffer(ctx, &whole, buffer);
    JS_FreeValue(ctx, buffer);
    if (data)
        *out = (bytes){ (const char *)data + start, len < whole - start ? len : whole - start };
    return data != NULL;
}

bool js_bytes_get(JSContext *ctx, JSValueConst value, js_bytes *out)
{
    *out = (js_bytes){ 0 };
    if (JS_IsArrayBuffer(value) || JS_GetTypedArrayType(value) >= 0)
        return get_buffer(ctx, value, &out->data);
    out->data.ptr = out->engine_text = JS_ToCStringLen(ctx, &out->data.len, value);
    if (!out->engine_text || !find_lone_surrogate(out->data))
        return out->engine_text != NULL;
    out->data.ptr = out->repaired = task_memdup(out->data.ptr, out->data.len);
    bytes rest = out->data, replacement = BYTES("\xEF\xBF\xBD");
    for (const char *lone; (lone = find_lone_surrogate(rest)); rest = bytes_from(rest, (size_t)(lone - rest.ptr)))
        memcpy(out->repaired + (lone - out->repaired), replacement.ptr, replacement.len);
    return true;
}

void js_bytes_release(JSContext *ctx, js_bytes *held)
{
    JS_FreeCString(ctx, held->engine_text);
    task_free(held->repaired);
}

JSValue js_unwind(JSContext *ctx)
{
    JSValue error = JS_NewError(ctx);
    if (JS_IsException(error))
        return error;
    JS_SetUncatchableError(ctx, error);
    engine_poll_after(ctx, 1);
    return JS_Throw(ctx, error);
}
