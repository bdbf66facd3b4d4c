#include "js/realm.h"
#include "js/values.h"
#include "kernel/stepped.h"

static void free_origin(JSContext *ctx, const call_origin *origin)
{
    JS_FreeValue(ctx, origin->promise);
    JS_FreeValue(ctx, origin->name);
    JS_FreeValue(ctx, origin->site.function);
}

static pending_call *claim_slot(realm *r)
{
    calls *c = &r->calls;
    if (c->first_free == c->capacity) {
        uint32_t capacity = c->capacity * 2 + 4;
        pending_call *slots = js_realloc(r->ctx, c->slots, capacity * sizeof *slots);
        if (!slots)
            return NULL;
        for (uint32_t i = c->capacity; i < capacity; i++)
            slots[i] = (pending_call){ .next_free = i + 1 };
        c->slots = slots;
        c->capacity = capacity;
    }
    pending_call *slot = &c->slots[c->first_free];
    c->first_free = slot->next_free;
    c->waiting++;
    return slot;
}

static void settle_take(JSContext *ctx, JSValueConst promise, bool failed, JSValue outcome)
{
    if (JS_IsException(outcome)) {
        failed = true;
        outcome = JS_GetException(ctx);
    }
    if (!task_is_ending())
        engine_promise_settle(ctx, promise, failed, outcome);
    JS_FreeValue(ctx, outcome);
}

static bool encode_arguments(realm *r, const char *name, int argc, JSValueConst *argv, buf *out)
{
    while (argc && JS_IsUndefined(argv[argc - 1]))
        argc--;
    if (argc > 1) {
        JS_ThrowTypeError(r->ctx, "%s takes one object of named arguments, but was given %d arguments.", name, argc);
        return false;
    }
    if (argc == 1)
        return value_encode(r, argv[0], name, out);
    buf_add_text(out, "{}");
    return true;
}

JSValue calls_start(realm *r, JSValueConst name, int argc, JSValueConst *argv)
{
    JSContext *ctx = r->ctx;
    JSValue promise = engine_promise_new(ctx);
    if (JS_IsException(promise))
        return promise;
    buf args = { 0 };
    const char *text = JS_ToCString(ctx, name);
    pending_call *slot = text && encode_arguments(r, text, argc, argv, &args) ? claim_slot(r) : NULL;
    if (slot) {
        call_origin origin = { JS_DupValue(ctx, promise), JS_DupValue(ctx, name), engine_call_site(ctx) };
        *slot = (pending_call){ origin, .in_use = true, .is_request = strcmp(text, REQUEST_NAME) == 0 };
        task_start_call((uint32_t)(slot - r->calls.slots), text, strlen(text), buf_bytes(&args).ptr, args.len);
    } else {
        settle_take(ctx, promise, true, JS_EXCEPTION);
    }
    JS_FreeCString(ctx, text);
    buf_free(&args);
    if (!task_is_ending())
        return promise;
    JS_FreeValue(ctx, promise);
    return js_unwind(ctx);
}

void calls_abandon(realm *r, JSValueConst promise)
{
    calls *c = &r->calls;
    for (pending_call *slot = c->slots; slot < c->slots + c->capacity; slot++) {
        if (slot->in_use && !slot->is_abandoned && JS_IsStrictEqual(r->ctx, slot->origin.promise, promise)) {
            slot->is_abandoned = true;
            c->waiting--;
        }
    }
}

static void remember_unawaited_take(realm *r, const call_origin *origin)
{
    calls *c = &r->calls;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < c->unawaited_count; i++) {
        if (engine_promise_is_handled(c->unawaited[i].promise))
            free_origin(r->ctx, &c->unawaited[i]);
        else
            c->unawaited[kept++] = c->unawaited[i];
    }
    if (kept < MOST_UNAWAITED)
        c->unawaited[kept++] = *origin;
    else
        free_origin(r->ctx, origin);
    c->unawaited_count = kept;
}

static JSValue failure_take(realm *r, guest_message kind, const call_origin *origin, JSValue message)
{
    JSValue args[] = { JS_NewInt32(r->ctx, (int)kind - MESSAGE_TOOL_FAILED), origin->name, message,
                       engine_describe_site(r->ctx, origin->site) };
    JSValue error = JS_IsException(message) || JS_IsException(args[3])
                        ? JS_EXCEPTION
                        : realm_call(r, "tools", "failure", COUNT(args), args);
    JS_FreeValue(r->ctx, args[2]);
    JS_FreeValue(r->ctx, args[3]);
    return error;
}

bool calls_settle_one(realm *r)
{
    task_answer *answer = task_take_answer();
    if (!answer)
        return false;
    calls *c = &r->calls;
    pending_call call = c->slots[answer->tag];
    c->slots[answer->tag] = (pending_call){ .next_free = c->first_free };
    c->first_free = answer->tag;
    c->waiting -= !call.is_abandoned;

    guest_message kind = answer->kind;
    decode_problem problem = { 0 };
    JSValue outcome = kind != MESSAGE_VALUE ? JS_NewStringLen(r->ctx, answer->data, answer->len)
                      : call.is_request     ? JS_NewUint8ArrayCopy(r->ctx, (const uint8_t *)answer->data, answer->len)
                                            : value_decode(r, (bytes){ answer->data, answer->len }, &problem);
    task_answer_free(answer);
    if (problem.message[0]) {
        kind = problem.is_limit ? MESSAGE_TOO_BIG : MESSAGE_TOOL_FAILED;
        outcome = JS_NewString(r->ctx, problem.message);
    }
    if (kind != MESSAGE_VALUE)
        outcome = failure_take(r, kind, &call.origin, outcome);
    settle_take(r->ctx, call.origin.promise, kind != MESSAGE_VALUE, outcome);
    if (engine_promise_is_handled(call.origin.promise))
        free_origin(r->ctx, &call.origin);
    else
        remember_unawaited_take(r, &call.origin);
    return true;
}

JSValue calls_unawaited(realm *r)
{
    const calls *c = &r->calls;
    JSValue found[MOST_UNAWAITED];
    int count = 0;
    for (uint32_t i = 0; i < c->unawaited_count + c->capacity && count < MOST_UNAWAITED; i++) {
        const pending_call *slot = i < c->unawaited_count ? NULL : &c->slots[i - c->unawaited_count];
        const call_origin *origin = slot ? &slot->origin : &c->unawaited[i];
        if ((slot && !slot->in_use) || engine_promise_is_handled(origin->promise))
            continue;
        JSValue pair[] = { JS_DupValue(r->ctx, origin->name), engine_describe_site(r->ctx, origin->site) };
        found[count] = JS_NewArrayFrom(r->ctx, COUNT(pair), pair);
        count += !JS_IsException(found[count]);
    }
    return count ? JS_NewArrayFrom(r->ctx, count, found) : JS_UNDEFINED;
}

void calls_drop(realm *r)
{
    calls *c = &r->calls;
    for (uint32_t i = 0; i < c->capacity; i++) {
        if (c->slots[i].in_use)
            free_origin(r->ctx, &c->slots[i].origin);
    }
    for (uint32_t i = 0; i < c->unawaited_count; i++)
        free_origin(r->ctx, &c->unawaited[i]);
    js_free(r->ctx, c->slots);
    *c = (calls){ 0 };
}
