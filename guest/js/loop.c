#include "js/realm.h"
#include "kernel/host.h"
#include "kernel/imports.h"
#include "kernel/stepped.h"
#include "kernel/sys.h"

bool value_list_add(JSContext *ctx, value_list *list, JSValueConst value)
{
    if (list->count == list->capacity) {
        uint32_t capacity = list->capacity * 2 + 4;
        JSValue *items = js_realloc(ctx, list->items, capacity * sizeof *items);
        if (!items)
            return false;
        *list = (value_list){ items, list->count, capacity };
    }
    list->items[list->count++] = JS_DupValue(ctx, value);
    return true;
}

static void value_list_free(JSContext *ctx, value_list *list)
{
    for (uint32_t i = 0; i < list->count; i++)
        JS_FreeValue(ctx, list->items[i]);
    js_free(ctx, list->items);
    *list = (value_list){ 0 };
}

static JSValue take(JSValue *place)
{
    JSValue value = *place;
    *place = JS_UNDEFINED;
    return value;
}

static void track_rejection(JSContext *ctx, JSValueConst promise, JSValueConst reason, bool is_handled, void *unused)
{
    value_list *list = &realm_of(ctx)->loop.rejected;
    /* Most get their handler straight away, and a loop of those must not pile up. */
    if (list->count && engine_promise_is_handled(list->items[list->count - 1]))
        JS_FreeValue(ctx, list->items[--list->count]);
    if (!is_handled)
        value_list_add(ctx, list, promise);
}

void loop_init(realm *r)
{
    r->loop = (loop){ .main = JS_UNDEFINED,
                      .ticks = JS_UNDEFINED,
                      .turn = JS_UNDEFINED,
                      .poll = JS_UNDEFINED,
                      .at_end = JS_UNDEFINED,
                      .async_context = JS_UNDEFINED,
                      .exported = JS_UNDEFINED };
    JS_SetHostPromiseRejectionTracker(r->rt, track_rejection, NULL);
}

JSValue *embedder_async_context(JSContext *ctx)
{
    return &realm_of(ctx)->loop.async_context;
}

bool embedder_keep_for_run(JSContext *ctx, JSValueConst value)
{
    return value_list_add(ctx, &realm_of(ctx)->loop.kept, value);
}

void loop_start(realm *r)
{
    value_list *list = &r->loop.after_run;
    while (list->count && !task_is_ending()) {
        loop_check_take(r, JS_Call(r->ctx, list->items[list->count - 1], JS_UNDEFINED, 0, NULL));
        if (!task_is_ending())
            JS_FreeValue(r->ctx, list->items[--list->count]);
    }
}

void loop_drop(realm *r)
{
    loop *l = &r->loop;
    JS_FreeValue(r->ctx, take(&l->main));
    JS_FreeValue(r->ctx, take(&l->ticks));
    JS_FreeValue(r->ctx, take(&l->turn));
    JS_FreeValue(r->ctx, take(&l->poll));
    JS_FreeValue(r->ctx, take(&l->at_end));
    JS_FreeValue(r->ctx, take(&l->exported));
    JS_FreeValue(r->ctx, take(&l->async_context));
    JS_FreeValue(r->ctx, JS_GetException(r->ctx));
    value_list_free(r->ctx, &l->rejected);
    value_list_free(r->ctx, &l->kept);
    engine_discard_jobs(r->rt);
    l->exit_code = 0;
}

/* `promise` is undefined unless the error is an unhandled rejection. */
static void report_take(realm *r, JSValue error, JSValueConst promise)
{
    JSValue done = task_is_ending() ? JS_UNDEFINED
                                    : realm_call(r, "script/report", "uncaught", 2, (JSValueConst[]){ error, promise });
    if (JS_IsException(done)) {
        JS_FreeValue(r->ctx, JS_GetException(r->ctx));
        bytes message = BYTES("The script threw an error, and describing that error failed too.");
        if (!task_is_ending() && r->script && r->script->is_command)
            sys_write(2, message.ptr, message.len);
        else if (!task_is_ending())
            host_emit(CHANNEL_ERROR, (uintptr_t)message.ptr, message.len);
        task_finish(1);
    }
    JS_FreeValue(r->ctx, done);
    JS_FreeValue(r->ctx, error);
}

void loop_check_take(realm *r, JSValue result)
{
    if (JS_IsException(result))
        report_take(r, JS_GetException(r->ctx), JS_UNDEFINED);
    JS_FreeValue(r->ctx, result);
}

static void watch_main(realm *r)
{
    loop *l = &r->loop;
    JSPromiseStateEnum state = JS_PromiseState(r->ctx, l->main);
    if (state != JS_PROMISE_FULFILLED && state != JS_PROMISE_REJECTED)
        return;
    JSValue outcome = JS_PromiseResult(r->ctx, l->main);
    JS_FreeValue(r->ctx, take(&l->main));
    if (state == JS_PROMISE_REJECTED) {
        report_take(r, outcome, JS_UNDEFINED);
    } else if (l->main_is_wrapped && JS_IsObject(outcome)) { /* a bare `return` gives no wrapper */
        loop_set_main_take(r, JS_GetPropertyStr(r->ctx, outcome, "value"), false);
        JS_FreeValue(r->ctx, outcome);
    } else {
        l->main = outcome;
    }
}

void loop_set_main_take(realm *r, JSValue promise, bool is_wrapped)
{
    JS_FreeValue(r->ctx, take(&r->loop.main));
    if (JS_IsException(promise)) {
        loop_check_take(r, promise);
        return;
    }
    r->loop.main = promise;
    r->loop.main_is_wrapped = is_wrapped;
    if (JS_IsPromise(promise))
        JS_PromiseMarkAsHandled(r->ctx, promise);
    watch_main(r);
}

static void call_once(realm *r, JSValue *function)
{
    JSValue callee = take(function);
    JS_FreeValue(r->ctx, take(&r->loop.async_context));
    loop_check_take(r, JS_Call(r->ctx, callee, JS_UNDEFINED, 0, NULL));
    JS_FreeValue(r->ctx, callee);
}

static void run_microtasks(realm *r)
{
    while (!task_is_ending()) {
        JSContext *ctx;
        JS_FreeValue(r->ctx, take(&r->loop.async_context));
        int ran = JS_ExecutePendingJob(r->rt, &ctx);
        if (ran == 0)
            return;
        if (ran < 0)
            loop_check_take(r, JS_EXCEPTION);
        watch_main(r);
    }
}

static void report_rejections(realm *r)
{
    value_list list = r->loop.rejected;
    r->loop.rejected = (value_list){ 0 };
    for (uint32_t i = 0; i < list.count && !task_is_ending(); i++)
        if (!engine_promise_is_handled(list.items[i]))
            report_take(r, JS_PromiseResult(r->ctx, list.items[i]), list.items[i]);
    value_list_free(r->ctx, &list);
}

static void drain(realm *r)
{
    loop *l = &r->loop;
    watch_main(r);
    while (!task_is_ending()) {
        if (!JS_IsUndefined(l->ticks))
            call_once(r, &l->ticks);
        run_microtasks(r);
        if (JS_IsUndefined(l->ticks) && l->rejected.count == 0)
            return;
        if (JS_IsUndefined(l->ticks))
            report_rejections(r);
    }
}

static bool ask(realm *r, JSValueConst function, bool told)
{
    if (task_is_ending())
        return false;
    JSValue held = JS_DupValue(r->ctx, function);
    JSValue answer = JS_Call(r->ctx, held, JS_UNDEFINED, 1, (JSValueConst[]){ JS_NewBool(r->ctx, told) });
    bool yes = JS_IsBool(answer) && JS_VALUE_GET_BOOL(answer);
    loop_check_take(r, answer);
    JS_FreeValue(r->ctx, held);
    return yes;
}

static bool may_end(realm *r)
{
    loop *l = &r->loop;
    if (JS_IsUndefined(l->at_end))
        return true;
    bool was_busy = l->was_busy;
    l->was_busy = false;
    if (!ask(r, l->at_end, was_busy)) {
        task_step_again();
        return false;
    }
    run_microtasks(r);
    return !task_is_ending();
}

static bool has_turn(const realm *r)
{
    return !JS_IsUndefined(r->loop.turn) && (!r->loop.turn_is_weak || r->calls.waiting);
}

bool loop_step(realm *r)
{
    loop *l = &r->loop;
    drain(r);
    bool acted = !task_is_ending() && calls_settle_one(r);
    if (!acted && !task_is_ending() && has_turn(r) && (!l->turn_ms || l->turn_ms <= host_steady_ms())) {
        call_once(r, &l->turn);
        acted = true;
    }
    if (acted)
        drain(r);
    l->was_busy |= acted;
    bool is_watching = !JS_IsUndefined(l->poll) && ask(r, l->poll, false), wants_turn = has_turn(r);
    bool only_awaits_calls = r->calls.waiting && !task_has_answer() && !wants_turn && JS_IsUndefined(l->poll);
    if ((acted && !only_awaits_calls) || (wants_turn && !l->turn_ms))
        task_step_again();
    else if (wants_turn)
        task_wake_at(l->turn_ms);
    return !acted && !task_is_ending() && !wants_turn && !is_watching && r->calls.waiting == 0 && may_end(r);
}
