/* zlib's streams. To lib/zlib/engine.js a stream is an ArrayBuffer, whose release ends it. */
#include "js/binding.h"

#include <zlib.h>

typedef struct {
    z_stream z;
    bool compresses;
} stream;

static void *allocate(void *rt, uInt count, uInt size)
{
    return js_calloc_rt(rt, count, size);
}

static void release(void *rt, void *block)
{
    js_free_rt(rt, block);
}

static void *end_stream(JSRuntime *rt, void *unused, void *block, size_t size)
{
    stream *s = block;
    if (size == 0 && s) {
        (s->compresses ? deflateEnd : inflateEnd)(&s->z);
        js_free_rt(rt, s);
    }
    return NULL;
}

static stream *stream_of(JSContext *ctx, JSValueConst value)
{
    size_t size;
    void *s = JS_GetArrayBuffer(ctx, &size, value);
    if (s && size != sizeof(stream))
        JS_ThrowTypeError(ctx, "not a zlib stream");
    return s && size == sizeof(stream) ? s : NULL;
}

/* open(compresses, windowBits, level, memLevel, strategy), as for deflateInit2(). */
static JSValue open_stream(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    enum { WINDOW_BITS, LEVEL, MEMORY_LEVEL, STRATEGY, SETTINGS };
    int32_t set[SETTINGS];
    for (int i = 0; i < SETTINGS; i++)
        if (JS_ToInt32(ctx, &set[i], argv[1 + i]) < 0)
            return JS_EXCEPTION;
    stream *s = js_malloc(ctx, sizeof *s);
    if (!s)
        return JS_EXCEPTION;
    *s = (stream){ { .zalloc = allocate, .zfree = release, .opaque = JS_GetRuntime(ctx) }, JS_ToBool(ctx, argv[0]) };
    int status = s->compresses
                     ? deflateInit2(&s->z, set[LEVEL], Z_DEFLATED, set[WINDOW_BITS], set[MEMORY_LEVEL], set[STRATEGY])
                     : inflateInit2(&s->z, set[WINDOW_BITS]);
    JSValue handle = status == Z_OK ? JS_NewArrayBuffer(ctx, (uint8_t *)s, sizeof *s, 0, end_stream, NULL, false)
                     : status == Z_MEM_ERROR ? JS_ThrowOutOfMemory(ctx)
                                             : JS_ThrowRangeError(ctx, "zlib does not take these options together");
    if (JS_IsException(handle))
        end_stream(JS_GetRuntime(ctx), NULL, s, 0);
    return handle;
}

/* step(stream, input, output, flush): [status, bytes read, bytes written, zlib's message or undefined]. */
static JSValue step(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    int32_t flush;
    size_t in_len, out_len;
    stream *s = JS_ToInt32(ctx, &flush, argv[3]) < 0 ? NULL : stream_of(ctx, argv[0]);
    if (!s || !(s->z.next_in = JS_GetUint8Array(ctx, &in_len, argv[1])) ||
        !(s->z.next_out = JS_GetUint8Array(ctx, &out_len, argv[2])))
        return JS_EXCEPTION;
    s->z.avail_in = (uInt)in_len;
    s->z.avail_out = (uInt)out_len;
    int status = s->compresses ? deflate(&s->z, flush) : inflate(&s->z, flush);
    if (status == Z_MEM_ERROR)
        return JS_ThrowOutOfMemory(ctx);
    JSValue message = status == Z_DATA_ERROR && s->z.msg ? JS_NewString(ctx, s->z.msg) : JS_UNDEFINED;
    if (JS_IsException(message))
        return message;
    JSValue outcome[] = { JS_NewInt32(ctx, status), JS_NewInt64(ctx, (int64_t)(in_len - s->z.avail_in)),
                          JS_NewInt64(ctx, (int64_t)(out_len - s->z.avail_out)), message };
    return JS_NewArrayFrom(ctx, COUNT(outcome), outcome);
}

/* setDictionary(stream, bytes): whether zlib took it. */
static JSValue set_dictionary(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    size_t len;
    stream *s = stream_of(ctx, argv[0]);
    const uint8_t *words = s ? JS_GetUint8Array(ctx, &len, argv[1]) : NULL;
    if (!words)
        return JS_EXCEPTION;
    return JS_NewBool(ctx,
                      (s->compresses ? deflateSetDictionary : inflateSetDictionary)(&s->z, words, (uInt)len) == Z_OK);
}

/* crc32(text or bytes, the value so far) */
static JSValue checksum(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    uint32_t value;
    js_bytes held;
    if (JS_ToUint32(ctx, &value, argv[1]) < 0 || !js_bytes_get(ctx, argv[0], &held))
        return JS_EXCEPTION;
    value = (uint32_t)crc32(value, (const Bytef *)held.data.ptr, (uInt)held.data.len);
    js_bytes_release(ctx, &held);
    return JS_NewUint32(ctx, value);
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("open", 5, open_stream),
    JS_CFUNC_DEF("step", 4, step),
    JS_CFUNC_DEF("setDictionary", 2, set_dictionary),
    JS_CFUNC_DEF("crc32", 2, checksum),
};
const binding binding_zlib = { "zlib", functions, COUNT(functions) };
