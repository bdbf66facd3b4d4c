/* Locale data, time zones and collation, for lib/intl/. */
#include "js/binding.h"
#include "js/collation/collation.h"
#include "js/date/date.h"
#include "kernel/host.h"

/* data(name): the JSON asset, or undefined. */
static JSValue load_data(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    const char *name = JS_ToCString(ctx, argv[0]);
    if (!name)
        return JS_EXCEPTION;
    size_t len;
    char *text = host_asset(name, &len);
    JSValue value = text ? JS_ParseJSON(ctx, text, len, name) : JS_UNDEFINED;
    task_free(text);
    JS_FreeCString(ctx, name);
    return value;
}

static JSValue zone_as_buffer(JSContext *ctx, const zone *z)
{
    return JS_NewArrayBufferCopy(ctx, (const uint8_t *)z, zone_size(z));
}

/* zone(name): an IANA zone, or undefined. With no name, the one that Date uses. */
static JSValue load_zone(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    if (JS_IsUndefined(argv[0])) {
        const zone *local = date_local_zone(ctx);
        return local ? zone_as_buffer(ctx, local) : JS_EXCEPTION;
    }
    size_t len;
    const char *name = JS_ToCStringLen(ctx, &len, argv[0]);
    if (!name)
        return JS_EXCEPTION;
    zone *z = strlen(name) == len ? zone_named(name) : NULL;
    JSValue value = z ? zone_as_buffer(ctx, z) : JS_UNDEFINED;
    task_free(z);
    JS_FreeCString(ctx, name);
    return value;
}

static const void *held_by(JSContext *ctx, JSValueConst buffer)
{
    size_t size;
    return JS_GetArrayBuffer(ctx, &size, buffer);
}

/* zoneName(zone): as IANA spells it, or '' for a POSIX rule. */
static JSValue name_of_zone(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    const zone *z = held_by(ctx, argv[0]);
    return z ? JS_NewString(ctx, zone_name(z)) : JS_EXCEPTION;
}

/* tz(): the task's TZ, or ''. It changes whenever Date's zone does. */
static JSValue tz_variable(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    const char *tz = env_get("TZ");
    return JS_NewString(ctx, !tz ? "" : *tz ? tz : "UTC");
}

/* offset(zone, seconds), isDst(zone, seconds). */
static JSValue ask_zone(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int wants_dst)
{
    int64_t seconds;
    const zone *z = JS_ToInt64(ctx, &seconds, argv[1]) < 0 ? NULL : held_by(ctx, argv[0]);
    if (!z)
        return JS_EXCEPTION;
    zone_period period = zone_period_at(z, seconds);
    return wants_dst ? JS_NewBool(ctx, period.is_dst) : JS_NewInt32(ctx, period.offset);
}

/* collator(asset or '', Uint32Array of settings). lib/intl/collator.js lists them. */
static JSValue make_collator(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    enum { BY_ACCENT, BY_CASE, BY_VARIANT, BACKWARDS, NUMERIC, CASE_ORDER, IGNORED_BELOW, SCRIPTS };
    uint32_t s[SCRIPTS + 2 * COLLATION_MOST_SCRIPTS] = { 0 };
    js_bytes given;
    if (!js_bytes_get(ctx, argv[1], &given))
        return JS_EXCEPTION;
    size_t size = given.data.len < sizeof s ? given.data.len : sizeof s;
    memcpy(s, given.data.ptr, size);
    js_bytes_release(ctx, &given);
    const char *asset = JS_ToCString(ctx, argv[0]);
    if (!asset)
        return JS_EXCEPTION;
    collator c = { *asset ? collation_table_named(asset) : NULL,
                   s[BY_ACCENT],
                   s[BY_CASE],
                   s[BY_VARIANT],
                   s[BACKWARDS],
                   s[NUMERIC],
                   (case_order)s[CASE_ORDER],
                   s[IGNORED_BELOW],
                   (size / sizeof *s - SCRIPTS) / 2 };
    JS_FreeCString(ctx, asset);
    memcpy(c.scripts, s + SCRIPTS, sizeof c.scripts);
    collator_prepare(&c);
    return JS_NewArrayBufferCopy(ctx, (const uint8_t *)&c, sizeof c);
}

/* compare(collator, a, b) */
static JSValue compare_texts(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    span a = { 0 }, b = { 0 };
    a.ptr = JS_ToCStringLen(ctx, &a.len, argv[1]);
    b.ptr = a.ptr ? JS_ToCStringLen(ctx, &b.len, argv[2]) : NULL;
    const collator *c = b.ptr ? held_by(ctx, argv[0]) : NULL;
    JSValue order = c ? JS_NewInt32(ctx, collator_compare(c, a, b)) : JS_EXCEPTION;
    JS_FreeCString(ctx, a.ptr);
    JS_FreeCString(ctx, b.ptr);
    return order;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("data", 1, load_data),
    JS_CFUNC_DEF("zone", 1, load_zone),
    JS_CFUNC_DEF("zoneName", 1, name_of_zone),
    JS_CFUNC_DEF("tz", 0, tz_variable),
    JS_CFUNC_MAGIC_DEF("offset", 2, ask_zone, false),
    JS_CFUNC_MAGIC_DEF("isDst", 2, ask_zone, true),
    JS_CFUNC_DEF("collator", 2, make_collator),
    JS_CFUNC_DEF("compare", 3, compare_texts),
};
const binding binding_intl = { "intl", functions, COUNT(functions) };
