/* Digests, what is built from them (HMAC, RFC 2104; PBKDF2, RFC 8018), and entropy. A computation in progress is an
 * ArrayBuffer that holds a `hasher`, so it is copied with slice() and needs no finalizer. */
#include "digest/digest.h"
#include "js/binding.h"
#include "kernel/host.h"
#include "kernel/stepped.h"

enum { ROUNDS_PER_POLL = 1024, BYTES_PER_POLL = 1 << 20 };

typedef struct {
    digest inner, outer; /* `outer` only with a key */
    bool has_key;
} hasher;

static void start_with_pad(digest *d, digest_kind kind, const uint8_t *key, uint8_t pad)
{
    uint8_t block[DIGEST_LARGEST_BLOCK];
    for (size_t i = 0; i < sizeof block; i++)
        block[i] = key[i] ^ pad;
    digest_start(d, kind);
    digest_add(d, block, digest_block_size(kind));
}

static void set_key(hasher *h, bytes key)
{
    digest_kind kind = h->inner.kind;
    uint8_t padded[DIGEST_LARGEST_BLOCK] = { 0 };
    if (key.len > digest_block_size(kind)) {
        digest_add(&h->inner, key.ptr, key.len);
        digest_finish(&h->inner, padded);
    } else {
        memcpy(padded, key.ptr, key.len);
    }
    start_with_pad(&h->inner, kind, padded, 0x36);
    start_with_pad(&h->outer, kind, padded, 0x5C);
    h->has_key = true;
}

/* Adds `data` to a copy of `start`, and finishes that. `out` may be the data. */
static size_t finish_with(const hasher *start, const void *data, size_t len, uint8_t out[DIGEST_MOST_BYTES])
{
    digest d = start->inner;
    digest_add(&d, data, len);
    size_t size = digest_finish(&d, out);
    if (!start->has_key)
        return size;
    d = start->outer;
    digest_add(&d, out, size);
    return digest_finish(&d, out);
}

static hasher *hasher_of(JSContext *ctx, JSValueConst value)
{
    size_t size;
    void *state = JS_GetArrayBuffer(ctx, &size, value);
    if (state && size != sizeof(hasher))
        JS_ThrowTypeError(ctx, "not the state of a digest");
    return state && size == sizeof(hasher) ? state : NULL;
}

/* start(kind, key or undefined) */
static JSValue start(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    uint32_t kind;
    if (JS_ToUint32(ctx, &kind, argv[0]) < 0)
        return JS_EXCEPTION;
    if (kind >= DIGEST_KINDS)
        return JS_ThrowRangeError(ctx, "no such digest");
    hasher h = { 0 };
    digest_start(&h.inner, (digest_kind)kind);
    if (!JS_IsUndefined(argv[1])) {
        js_bytes key;
        if (!js_bytes_get(ctx, argv[1], &key))
            return JS_EXCEPTION;
        set_key(&h, key.data);
        js_bytes_release(ctx, &key);
    }
    return JS_NewArrayBufferCopy(ctx, (const uint8_t *)&h, sizeof h);
}

/* add(state, text or bytes) */
static JSValue add(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    hasher *h = hasher_of(ctx, argv[0]);
    js_bytes held;
    if (!h || !js_bytes_get(ctx, argv[1], &held))
        return JS_EXCEPTION;
    bytes rest = held.data;
    bool is_stopped = false;
    for (; rest.len > BYTES_PER_POLL && !is_stopped; rest = bytes_from(rest, BYTES_PER_POLL)) {
        digest_add(&h->inner, rest.ptr, BYTES_PER_POLL);
        is_stopped = task_poll_stepped();
    }
    if (!is_stopped)
        digest_add(&h->inner, rest.ptr, rest.len);
    js_bytes_release(ctx, &held);
    return is_stopped ? js_unwind(ctx) : JS_UNDEFINED;
}

/* finish(state): the digest so far, as a Uint8Array. The state is unchanged. */
static JSValue finish(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    const hasher *h = hasher_of(ctx, argv[0]);
    uint8_t out[DIGEST_MOST_BYTES];
    return h ? JS_NewUint8ArrayCopy(ctx, out, finish_with(h, "", 0, out)) : JS_EXCEPTION;
}

/* iterate(keyed state, first input, rounds): one block of PBKDF2. */
static JSValue iterate(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    uint32_t rounds;
    const hasher *h = JS_ToUint32(ctx, &rounds, argv[2]) < 0 ? NULL : hasher_of(ctx, argv[0]);
    size_t len;
    const uint8_t *input = h ? JS_GetUint8Array(ctx, &len, argv[1]) : NULL;
    if (!input)
        return JS_EXCEPTION;
    uint8_t link[DIGEST_MOST_BYTES], sum[DIGEST_MOST_BYTES] = { 0 };
    for (uint32_t round = 0; round < rounds; round++, input = link) {
        len = finish_with(h, input, len, link);
        for (size_t i = 0; i < len; i++)
            sum[i] ^= link[i];
        if (round % ROUNDS_PER_POLL == 1 && task_poll_stepped())
            return js_unwind(ctx);
    }
    return JS_NewUint8ArrayCopy(ctx, sum, digest_size(h->inner.kind));
}

/* sameBytes(a, b), in a time that depends only on their lengths. */
static JSValue same_bytes(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    size_t a_len, b_len;
    const uint8_t *a = JS_GetUint8Array(ctx, &a_len, argv[0]), *b = a ? JS_GetUint8Array(ctx, &b_len, argv[1]) : NULL;
    if (!b)
        return JS_EXCEPTION;
    volatile uint8_t difference = a_len != b_len;
    for (size_t i = 0; i < a_len && i < b_len; i++)
        difference |= a[i] ^ b[i];
    return JS_NewBool(ctx, difference == 0);
}

/* fillRandom(array) returns the array. No entropy is kept in hand, since a fork of the sandbox would repeat it. */
static JSValue fill_random(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    size_t len;
    uint8_t *into = JS_GetUint8Array(ctx, &len, argv[0]);
    if (!into)
        return JS_EXCEPTION;
    host_entropy(into, len);
    return JS_DupValue(ctx, argv[0]);
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("start", 2, start),          JS_CFUNC_DEF("add", 2, add),
    JS_CFUNC_DEF("finish", 1, finish),        JS_CFUNC_DEF("iterate", 3, iterate),
    JS_CFUNC_DEF("sameBytes", 2, same_bytes), JS_CFUNC_DEF("fillRandom", 1, fill_random),
};
const binding binding_crypto = { "crypto", functions, COUNT(functions) };
