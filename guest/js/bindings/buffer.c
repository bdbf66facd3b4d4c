/* What Buffer, TextEncoder and TextDecoder do to bytes. Each function converts its other arguments before it takes a
 * Uint8Array's address, as that may run JavaScript, and clamps positions to the array. */
#include "js/codecs/codecs.h"

#include <math.h>

/* A number's format is its size in bytes with these flags. lib/buffer/numbers.js has the same. */
enum { SIZE_BITS = 15, BIG_END = 16, SIGNED = 32, FLOAT = 64 };

static bool get_bytes(JSContext *ctx, JSValueConst value, bytes *out)
{
    out->ptr = (const char *)JS_GetUint8Array(ctx, &out->len, value);
    return out->ptr != NULL;
}

static size_t clamped(double position, size_t len)
{
    return position >= (double)len ? len : position > 0 ? (size_t)position : 0;
}

/* The library passes only its own small integers where this is used. */
static int own_int(JSValueConst value)
{
    return JS_VALUE_GET_TAG(value) == JS_TAG_INT ? JS_VALUE_GET_INT(value) : 0;
}

/* decode(array, codec, start = 0, end = length) */
static JSValue decode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    double start = 0, end = INFINITY;
    bytes data;
    if ((argc > 2 && (JS_ToFloat64(ctx, &start, argv[2]) < 0 || JS_ToFloat64(ctx, &end, argv[3]) < 0)) ||
        !get_bytes(ctx, argv[0], &data))
        return JS_EXCEPTION;
    data.len = clamped(end, data.len);
    return codec_decode(ctx, (codec)own_int(argv[1]), bytes_from(data, clamped(start, data.len)));
}

/* decodeByTable(array, the 128 characters of the upper half) */
static JSValue decode_by_table(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    js_units upper;
    bytes data;
    if (!js_units_get(ctx, argv[1], &upper))
        return JS_EXCEPTION;
    JSValue string = upper.len != 128                 ? JS_ThrowRangeError(ctx, "a table has 128 characters")
                     : get_bytes(ctx, argv[0], &data) ? codec_decode_by_table(ctx, data, &upper)
                                                      : JS_EXCEPTION;
    js_units_release(ctx, &upper);
    return string;
}

static void *resize_storage(JSRuntime *rt, void *unused, void *block, size_t size)
{
    if (size)
        return js_realloc_rt(rt, block, size);
    js_free_rt(rt, block);
    return NULL;
}

/* encode(string, codec): an ArrayBuffer. */
static JSValue encode(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    js_units text;
    if (!js_units_get(ctx, argv[0], &text))
        return JS_EXCEPTION;
    codec kind = (codec)own_int(argv[1]);
    size_t size = codec_encoded_size(kind, &text), read;
    uint8_t *storage = js_malloc(ctx, size + 1);
    JSValue buffer = JS_EXCEPTION;
    if (storage) {
        size = codec_encode(kind, &text, storage, size, &read);
        buffer = JS_NewArrayBuffer(ctx, storage, size, 0, resize_storage, NULL, false);
    }
    if (JS_IsException(buffer))
        js_free(ctx, storage);
    js_units_release(ctx, &text);
    return buffer;
}

/* encodedSize(string, codec) */
static JSValue encoded_size(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    js_units text;
    if (!js_units_get(ctx, argv[0], &text))
        return JS_EXCEPTION;
    size_t size = codec_encoded_size((codec)own_int(argv[1]), &text);
    js_units_release(ctx, &text);
    return JS_NewInt64(ctx, (int64_t)size);
}

/* encodeInto(string, codec, array, start, end): [code units read, bytes written]. */
static JSValue encode_into(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    double start, end;
    js_units text;
    if (JS_ToFloat64(ctx, &start, argv[3]) < 0 || JS_ToFloat64(ctx, &end, argv[4]) < 0 ||
        !js_units_get(ctx, argv[0], &text))
        return JS_EXCEPTION;
    size_t len, read = 0, written = 0;
    uint8_t *out = JS_GetUint8Array(ctx, &len, argv[2]);
    if (out) {
        size_t to = clamped(end, len), from = clamped(start, to);
        written = codec_encode((codec)own_int(argv[1]), &text, out + from, to - from, &read);
    }
    js_units_release(ctx, &text);
    JSValue counts[] = { JS_NewInt64(ctx, (int64_t)read), JS_NewInt64(ctx, (int64_t)written) };
    return out ? JS_NewArrayFrom(ctx, 2, counts) : JS_EXCEPTION;
}

static JSValue is_utf8(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    bytes data;
    return get_bytes(ctx, argv[0], &data) ? JS_NewBool(ctx, is_well_formed_utf8(data)) : JS_EXCEPTION;
}

static JSValue is_ascii(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    bytes data;
    return get_bytes(ctx, argv[0], &data) ? JS_NewBool(ctx, ascii_prefix_len(data) == data.len) : JS_EXCEPTION;
}

static JSValue compare(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    bytes a, b;
    if (!get_bytes(ctx, argv[0], &a) || !get_bytes(ctx, argv[1], &b))
        return JS_EXCEPTION;
    int order = bytes_compare(a, b);
    return JS_NewInt32(ctx, (order > 0) - (order < 0));
}

/* find(array, needle, from, step): the first match among from, from + step and so on, or -1. */
static JSValue find(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    int64_t from, step = own_int(argv[3]);
    bytes data, needle;
    if (JS_ToInt64(ctx, &from, argv[2]) < 0 || !get_bytes(ctx, argv[0], &data) || !get_bytes(ctx, argv[1], &needle))
        return JS_EXCEPTION;
    int64_t last = (int64_t)data.len - (int64_t)needle.len;
    if (step == 1 && from >= 0 && from <= last) {
        const char *found = memmem(data.ptr + from, data.len - (size_t)from, needle.ptr, needle.len);
        return JS_NewInt64(ctx, found ? found - data.ptr : -1);
    }
    for (int64_t at = from; step && at >= 0 && at <= last; at += step)
        if (memcmp(data.ptr + at, needle.ptr, needle.len) == 0)
            return JS_NewInt64(ctx, at);
    return JS_NewInt32(ctx, -1);
}

/* swap(array, width): reverses each group of that many bytes. */
static JSValue swap(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    size_t len, width = (size_t)own_int(argv[1]);
    uint8_t *data = JS_GetUint8Array(ctx, &len, argv[0]);
    if (!data)
        return JS_EXCEPTION;
    for (size_t at = 0; width && width <= len - at; at += width)
        for (size_t i = at, k = at + width - 1; i < k; i++, k--) {
            uint8_t first = data[i];
            data[i] = data[k];
            data[k] = first;
        }
    return JS_UNDEFINED;
}

/* NULL if `offset` is not a place for `size` bytes, or with an exception if `array` is no Uint8Array. */
static uint8_t *place_of_number(JSContext *ctx, JSValueConst array, JSValueConst offset, size_t size)
{
    size_t len;
    double at;
    uint8_t *data = JS_GetUint8Array(ctx, &len, array);
    if (!data || !JS_IsNumber(offset) || JS_ToFloat64(ctx, &at, offset) < 0)
        return NULL;
    return size - 1 < 8 && at >= 0 && at + (double)size <= (double)len && at == floor(at) ? data + (size_t)at : NULL;
}

typedef union {
    uint64_t bits;
    float as_float;
    double as_double;
} number;

/* readNumber(array, offset, format): undefined for a bad offset. An integer of 8 bytes is a BigInt. */
static JSValue read_number(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    int format = own_int(argv[2]);
    size_t size = (size_t)(format & SIZE_BITS);
    const uint8_t *at = place_of_number(ctx, argv[0], argv[1], size);
    if (!at)
        return JS_HasException(ctx) ? JS_EXCEPTION : JS_UNDEFINED;
    number n = { 0 };
    for (size_t i = 0; i < size; i++)
        n.bits = n.bits << 8 | at[format & BIG_END ? i : size - 1 - i];
    if (format & FLOAT)
        return JS_NewFloat64(ctx, size == 4 ? (double)n.as_float : n.as_double);
    if (size == 8)
        return format & SIGNED ? JS_NewBigInt64(ctx, (int64_t)n.bits) : JS_NewBigUint64(ctx, n.bits);
    uint64_t sign = format & SIGNED ? ((uint64_t)1 << (8 * size)) / 2 : 0;
    return JS_NewInt64(ctx, (int64_t)(n.bits ^ sign) - (int64_t)sign);
}

/* writeNumber(array, offset, format, value): false for a bad offset. */
static JSValue write_number(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    int format = own_int(argv[2]);
    size_t size = (size_t)(format & SIZE_BITS);
    number n = { 0 };
    int status = format & FLOAT ? JS_ToFloat64(ctx, &n.as_double, argv[3])
                 : size == 8    ? JS_ToBigUint64(ctx, &n.bits, argv[3])
                                : JS_ToInt64(ctx, (int64_t *)&n.bits, argv[3]);
    uint8_t *at = status < 0 ? NULL : place_of_number(ctx, argv[0], argv[1], size);
    if (!at)
        return JS_HasException(ctx) ? JS_EXCEPTION : JS_FALSE;
    if (format & FLOAT && size == 4)
        n.as_float = (float)n.as_double;
    for (size_t i = 0; i < size; i++, n.bits >>= 8)
        at[format & BIG_END ? size - 1 - i : i] = (uint8_t)n.bits;
    return JS_TRUE;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("decode", 4, decode),
    JS_CFUNC_DEF("decodeByTable", 2, decode_by_table),
    JS_CFUNC_DEF("encode", 2, encode),
    JS_CFUNC_DEF("encodedSize", 2, encoded_size),
    JS_CFUNC_DEF("encodeInto", 5, encode_into),
    JS_CFUNC_DEF("isUtf8", 1, is_utf8),
    JS_CFUNC_DEF("isAscii", 1, is_ascii),
    JS_CFUNC_DEF("compare", 2, compare),
    JS_CFUNC_DEF("find", 4, find),
    JS_CFUNC_DEF("swap", 2, swap),
    JS_CFUNC_DEF("readNumber", 3, read_number),
    JS_CFUNC_DEF("writeNumber", 4, write_number),
};
const binding binding_buffer = { "buffer", functions, COUNT(functions) };
