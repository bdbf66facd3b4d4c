/* What util.inspect and util.types must know about a value and cannot learn in JavaScript. */
#include "js/binding.h"

#include <list.h>

/* These mirror JSMapRecord, JSMapState and JSMapIteratorData of quickjs.c, which has no way to look ahead in an
 * iterator without moving it. */
typedef struct {
    uint32_t references : 31;
    uint32_t deleted : 1;
    uint32_t hash;
    void *map;
    struct list_head link;
    void *next_in_bucket;
    JSValue key, value;
} map_record;

typedef struct {
    bool is_weak;
    struct list_head records;
} map_state;

typedef struct {
    JSValue collection;
    enum { GIVES_KEYS, GIVES_VALUES, GIVES_PAIRS } gives;
    map_record *last;
} map_iterator;

/* The engine writes an array index as an atom with this bit set. */
static const JSAtom INDEX_ATOM = 1U << 31;

/* classOf(object): "Map", "Date", "Uint8Array", "AsyncFunction", "Proxy", "Object" and so on, whatever its prototype.
 */
static JSValue class_of(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    if (!JS_IsObject(argv[0]))
        return JS_UNDEFINED;
    if (JS_IsProxy(argv[0]))
        return JS_NewString(ctx, "Proxy");
    JSAtom name = JS_GetClassName(JS_GetRuntime(ctx), JS_GetClassID(argv[0]));
    JSValue text = JS_AtomToString(ctx, name);
    JS_FreeAtom(ctx, name);
    return text;
}

/* namedKeys(array, hiddenToo): its own keys, without the indices. */
static JSValue named_keys(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    int flags = JS_GPN_STRING_MASK | JS_GPN_SYMBOL_MASK | (JS_ToBool(ctx, argv[1]) ? 0 : JS_GPN_ENUM_ONLY);
    JSPropertyEnum *all;
    uint32_t count, kept = 0;
    if (JS_GetOwnPropertyNames(ctx, &all, &count, argv[0], flags) < 0)
        return JS_EXCEPTION;
    JSValue keys = JS_NewArray(ctx);
    for (uint32_t i = 0; i < count && !JS_IsException(keys); i++)
        if (!(all[i].atom & INDEX_ATOM))
            JS_DefinePropertyValueUint32(ctx, keys, kept++, JS_AtomToValue(ctx, all[i].atom), JS_PROP_C_W_E);
    JS_FreePropertyEnum(ctx, all, count);
    return keys;
}

static JSValue pair_take(JSContext *ctx, JSValue first, JSValue second)
{
    return JS_NewArrayFrom(ctx, 2, (JSValue[]){ first, second });
}

/* promiseState(promise): ["pending" | "fulfilled" | "rejected", its value or reason]. */
static JSValue promise_state(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    if (!JS_IsPromise(argv[0]))
        return JS_ThrowTypeError(ctx, "not a promise");
    JSPromiseStateEnum state = JS_PromiseState(ctx, argv[0]);
    const char *name = state == JS_PROMISE_PENDING     ? "pending"
                       : state == JS_PROMISE_FULFILLED ? "fulfilled"
                                                       : "rejected";
    return pair_take(ctx, JS_NewString(ctx, name), JS_PromiseResult(ctx, argv[0]));
}

/* proxyParts(proxy): [target, handler], or null once it is revoked. */
static JSValue proxy_parts(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    JSValue target = JS_GetProxyTarget(ctx, argv[0]);
    if (JS_IsException(target)) {
        JS_FreeValue(ctx, JS_GetException(ctx));
        return JS_NULL;
    }
    return pair_take(ctx, target, JS_GetProxyHandler(ctx, argv[0]));
}

static JSValue items_ahead(JSContext *ctx, const map_iterator *iterator)
{
    JSValue items = JS_NewArray(ctx);
    if (JS_IsException(items) || JS_IsUndefined(iterator->collection))
        return items;
    JSClassID class_id;
    map_state *map = JS_GetAnyOpaque(iterator->collection, &class_id);
    uint32_t count = 0;
    for (struct list_head *at = iterator->last ? iterator->last->link.next : map->records.next; at != &map->records;
         at = at->next) {
        const map_record *record = (const map_record *)((const char *)at - offsetof(map_record, link));
        if (record->deleted)
            continue;
        JSValueConst value = JS_IsSet(iterator->collection) ? record->key : record->value;
        JSValue item = iterator->gives == GIVES_PAIRS
                           ? pair_take(ctx, JS_DupValue(ctx, record->key), JS_DupValue(ctx, value))
                           : JS_DupValue(ctx, iterator->gives == GIVES_KEYS ? record->key : value);
        if (JS_IsException(item) || JS_DefinePropertyValueUint32(ctx, items, count++, item, JS_PROP_C_W_E) < 0) {
            JS_FreeValue(ctx, items);
            return JS_EXCEPTION;
        }
    }
    return items;
}

static bool is_of_class(JSContext *ctx, JSValueConst value, const char *name)
{
    JSAtom actual = JS_GetClassName(JS_GetRuntime(ctx), JS_GetClassID(value)), wanted = JS_NewAtom(ctx, name);
    JS_FreeAtom(ctx, actual);
    JS_FreeAtom(ctx, wanted);
    return actual != JS_ATOM_NULL && actual == wanted;
}

/* peekIterator(iterator): [whether it gives pairs, what it has yet to give], for an iterator of a Map or Set. */
static JSValue peek_iterator(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    if (!is_of_class(ctx, argv[0], "Map Iterator") && !is_of_class(ctx, argv[0], "Set Iterator"))
        return JS_ThrowTypeError(ctx, "not an iterator of a Map or Set");
    JSClassID class_id;
    const map_iterator *iterator = JS_GetAnyOpaque(argv[0], &class_id);
    JSValue items = items_ahead(ctx, iterator);
    return JS_IsException(items) ? items : pair_take(ctx, JS_NewBool(ctx, iterator->gives == GIVES_PAIRS), items);
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("classOf", 1, class_of),           JS_CFUNC_DEF("namedKeys", 2, named_keys),
    JS_CFUNC_DEF("promiseState", 1, promise_state), JS_CFUNC_DEF("proxyParts", 1, proxy_parts),
    JS_CFUNC_DEF("peekIterator", 1, peek_iterator),
};
const binding binding_inspect = { "inspect", functions, COUNT(functions) };
