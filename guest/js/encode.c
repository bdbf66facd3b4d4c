#include "core/base/json.h"
#include "js/values.h"

#include <dtoa.h>
#include <math.h>

/* The way from the root to a value. */
typedef struct place {
    const struct place *outer;
    JSValueConst holder;
    JSAtom key; /* JS_ATOM_NULL for an item */
    uint32_t index;
    unsigned depth;
} place;

typedef struct {
    realm *r;
    JSContext *ctx;
    const char *tool;
    buf *out;
} encoder;

/* `reason` is a key of the messages in lib/values.js. */
static bool refuse(const encoder *e, const place *at, const char *reason)
{
    JSContext *ctx = e->ctx;
    JSValue path = JS_NewArray(ctx);
    for (; at && !JS_IsException(path); at = at->outer) {
        JSValue step = at->key == JS_ATOM_NULL ? JS_NewUint32(ctx, at->index) : JS_AtomToString(ctx, at->key);
        JS_SetPropertyUint32(ctx, path, at->depth - 1, step);
    }
    JSValue args[] = { path, JS_NewString(ctx, reason), JS_NewString(ctx, e->tool ? e->tool : ""),
                       JS_NewUint32(ctx, e->r->script->value_depth) };
    if (!JS_HasException(ctx))
        JS_FreeValue(ctx, realm_call(e->r, "values", "refuse", COUNT(args), args));
    for (size_t i = 0; i < COUNT(args); i++)
        JS_FreeValue(ctx, args[i]);
    return false;
}

static void write_text(buf *out, bytes text, bool is_latin1)
{
    buf_add_char(out, '"');
    size_t plain_from = 0;
    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = (uint8_t)text.ptr[i];
        if (c >= ' ' && c != '"' && c != '\\' && (c < 0x80 || !is_latin1))
            continue;
        buf_add(out, (bytes){ text.ptr + plain_from, i - plain_from });
        plain_from = i + 1;
        if (c >= 0x80)
            buf_add(out, (bytes){ (char[]){ (char)(0xC0 | c >> 6), (char)(0x80 | (c & 0x3F)) }, 2 });
        else if (c >= ' ' || c == '\n' || c == '\t' || c == '\r')
            buf_add(out, (bytes){ (char[]){ '\\', c == '\n' ? 'n' : c == '\t' ? 't' : c == '\r' ? 'r' : (char)c }, 2 });
        else
            buf_printf(out, "\\u%04x", c);
    }
    buf_add(out, bytes_from(text, plain_from));
    buf_add_char(out, '"');
}

static bool encode_string(const encoder *e, const place *at, JSValueConst string)
{
    size_t len;
    const uint8_t *narrow = engine_latin1(string, &len);
    if (narrow) {
        write_text(e->out, (bytes){ (const char *)narrow, len }, true);
        return true;
    }
    const char *text = JS_ToCStringLen(e->ctx, &len, string);
    if (!text)
        return false;
    bool is_whole = !find_lone_surrogate((bytes){ text, len });
    write_text(e->out, (bytes){ text, len }, false);
    JS_FreeCString(e->ctx, text);
    return is_whole || refuse(e, at, "surrogate");
}

static bool write_as_is_take(const encoder *e, JSValue value)
{
    const char *digits = JS_IsException(value) ? NULL : JS_ToCString(e->ctx, value);
    if (digits)
        buf_add_text(e->out, digits);
    JS_FreeCString(e->ctx, digits);
    JS_FreeValue(e->ctx, value);
    return digits != NULL;
}

static bool encode_number(const encoder *e, const place *at, JSValueConst value)
{
    char text[32];
    if (JS_VALUE_GET_TAG(value) == JS_TAG_INT) {
        buf_add(e->out, (bytes){ text, i32toa(text, JS_VALUE_GET_INT(value)) });
        return true;
    }
    double number = JS_VALUE_GET_FLOAT64(value);
    if (!isfinite(number) && e->tool)
        return refuse(e, at, isnan(number) ? "NaN" : "infinite");
    JSDTOATempMem scratch;
    /* The shortest digits of such a number end in zeros, and would be read as another integer. */
    int format = fabs(number) > 0x1p53 && fabs(number) < 1e21 ? JS_DTOA_FORMAT_FRAC : JS_DTOA_FORMAT_FREE;
    bytes digits = { text, (size_t)js_dtoa(text, number, 10, 0, format, &scratch) };
    if (isfinite(number))
        buf_add(e->out, digits);
    else
        buf_printf(e->out, "{\"" JSON_TAG_NUMBER "\":\"%.*s\"}", BYTES_ARG(digits));
    return true;
}

static bool encode(const encoder *e, const place *at, JSValueConst value);

static bool encode_take(const encoder *e, const place *at, JSValue value)
{
    bool done = !JS_IsException(value) && encode(e, at, value);
    JS_FreeValue(e->ctx, value);
    return done;
}

static bool encode_items(const encoder *e, place *item)
{
    int64_t count;
    if (JS_GetLength(e->ctx, item->holder, &count) < 0)
        return false;
    buf_add_char(e->out, '[');
    for (; item->index < count; item->index++) {
        if (item->index)
            buf_add_char(e->out, ',');
        if (!encode_take(e, item, JS_GetPropertyUint32(e->ctx, item->holder, item->index)))
            return false;
    }
    buf_add_char(e->out, ']');
    return true;
}

static bool encode_key(const encoder *e, const place *member)
{
    size_t start = e->out->len;
    if (!encode_take(e, member, JS_AtomToString(e->ctx, member->key)))
        return false;
    if (bytes_starts(bytes_from(buf_bytes(e->out), start), BYTES("\"" JSON_TAG_PREFIX)))
        return refuse(e, member, "tag");
    buf_add_char(e->out, ':');
    return true;
}

static bool encode_members(const encoder *e, place *member)
{
    JSPropertyEnum *keys;
    uint32_t count;
    if (JS_GetOwnPropertyNames(e->ctx, &keys, &count, member->holder, JS_GPN_STRING_MASK | JS_GPN_ENUM_ONLY) < 0)
        return false;
    buf_add_char(e->out, '{');
    bool done = true, any = false;
    for (uint32_t i = 0; done && i < count; i++) {
        member->key = keys[i].atom;
        JSValue value = JS_GetProperty(e->ctx, member->holder, member->key);
        if (JS_IsUndefined(value))
            continue;
        if (any)
            buf_add_char(e->out, ',');
        any = true;
        done = !JS_IsException(value) && encode_key(e, member) && encode(e, member, value);
        JS_FreeValue(e->ctx, value);
    }
    buf_add_char(e->out, '}');
    JS_FreePropertyEnum(e->ctx, keys, count);
    return done;
}

static bool encode_container(const encoder *e, const place *at, JSValueConst value)
{
    for (const place *outer = at; outer; outer = outer->outer)
        if (JS_VALUE_GET_PTR(outer->holder) == JS_VALUE_GET_PTR(value))
            return refuse(e, at, "cycle");
    place inner = { at, value, JS_ATOM_NULL, 0, at ? at->depth + 1 : 1 };
    if (inner.depth > e->r->script->value_depth)
        return refuse(e, at, "deep");
    return JS_IsArray(value) ? encode_items(e, &inner) : encode_members(e, &inner);
}

/* lib/values.js answers with ["plain", value], ["json", text] or ["refuse", reason]. */
static bool encode_special(const encoder *e, const place *at, JSValueConst value)
{
    JSValue answer =
        realm_call(e->r, "values", "convert", 2, (JSValueConst[]){ value, JS_NewBool(e->ctx, e->tool != NULL) });
    if (JS_IsException(answer))
        return false;
    JSValue verb = JS_GetPropertyUint32(e->ctx, answer, 0), content = JS_GetPropertyUint32(e->ctx, answer, 1);
    size_t len;
    const uint8_t *kind = engine_latin1(verb, &len);
    bool done = false;
    if (kind && kind[0] == 'p') {
        done = JS_IsObject(content) ? encode_container(e, at, content) : encode(e, at, content);
    } else if (kind && kind[0] == 'j') {
        done = write_as_is_take(e, JS_DupValue(e->ctx, content));
    } else {
        const char *reason = JS_ToCString(e->ctx, content);
        done = reason && refuse(e, at, reason);
        JS_FreeCString(e->ctx, reason);
    }
    JS_FreeValue(e->ctx, verb);
    JS_FreeValue(e->ctx, content);
    JS_FreeValue(e->ctx, answer);
    return done;
}

static bool encode(const encoder *e, const place *at, JSValueConst value)
{
    if (e->out->failed) {
        JS_ThrowOutOfMemory(e->ctx);
        return false;
    }
    if (JS_IsNumber(value))
        return encode_number(e, at, value);
    if (JS_IsString(value))
        return encode_string(e, at, value);
    if (JS_IsObject(value))
        return engine_is_plain(e->ctx, value) ? encode_container(e, at, value) : encode_special(e, at, value);
    if (JS_IsBigInt(value))
        return write_as_is_take(e, JS_DupValue(e->ctx, value));
    if (JS_IsSymbol(value))
        return refuse(e, at, "symbol");
    buf_add_text(e->out, !JS_IsBool(value) ? "null" : JS_VALUE_GET_BOOL(value) ? "true" : "false");
    return true;
}

bool value_encode(realm *r, JSValueConst value, const char *tool, buf *out)
{
    if (!encode(&(encoder){ r, r->ctx, tool, out }, NULL, value))
        return false;
    if (out->failed)
        JS_ThrowOutOfMemory(r->ctx);
    return !out->failed;
}
