/* The run itself: its script, output, clock, event loop and end. */
#include "js/realm.h"
#include "kernel/host.h"
#include "kernel/imports.h"
#include "kernel/stepped.h"
#include "kernel/sys.h"

static bool shows_a_promise(bytes text)
{
    enum { SEARCHED = 4096 };
    const char *end = text.ptr + (text.len < SEARCHED ? text.len : SEARCHED);
    for (const char *at = text.ptr; (at = memchr(at, 'P', (size_t)(end - at))); at++) {
        bytes rest = bytes_from(text, (size_t)(at - text.ptr));
        if (bytes_starts(rest, BYTES("Promise { <pending> }")) || bytes_starts(rest, BYTES("Promise]")))
            return true;
    }
    return false;
}

/* write(fd, text or bytes): 0, or a negative error number. */
static JSValue write_all(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    realm *r = realm_of(ctx);
    int32_t fd;
    js_bytes held;
    if (JS_ToInt32(ctx, &fd, argv[0]) < 0 || !js_bytes_get(ctx, argv[1], &held))
        return JS_EXCEPTION;
    if (!r->script->is_program && shows_a_promise(held.data))
        host_note("The script printed a promise, not its result. Put `await` before the call that made it.");
    int error = task_is_ending() ? 0 : sys_write(fd, held.data.ptr, held.data.len);
    js_bytes_release(ctx, &held);
    r->printed = true;
    return task_is_ending() || (error && task_poll_stepped()) ? js_unwind(ctx) : JS_NewInt32(ctx, error);
}

/* note(text), fail(text), failAtLimit(text). */
static JSValue emit(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int channel)
{
    js_bytes held;
    if (!js_bytes_get(ctx, argv[0], &held))
        return JS_EXCEPTION;
    host_emit((uint32_t)channel, (uintptr_t)held.data.ptr, held.data.len);
    js_bytes_release(ctx, &held);
    return JS_UNDEFINED;
}

/* exit(status) never returns. */
static JSValue exit_now(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    int32_t status;
    if (JS_ToInt32(ctx, &status, argv[0]) < 0)
        return JS_EXCEPTION;
    task_finish(status);
    return js_unwind(ctx);
}

/* now(): the steady clock. */
static JSValue now(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_NewFloat64(ctx, (double)host_steady_ms());
}

static JSValue random_fraction(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_NewFloat64(ctx, (double)(host_random() >> 11) * 0x1p-53);
}

/* script(): { code, file, args, isProgram, isCommand, atPrompt }. */
static JSValue describe_script(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    const realm *r = realm_of(ctx);
    JSValue about = JS_NewObject(ctx), args = JS_NewArray(ctx);
    for (uint32_t i = 0; i < r->script->arg_count; i++)
        JS_SetPropertyUint32(ctx, args, i, JS_NewString(ctx, r->script->args[i]));
    JS_DefinePropertyValueStr(ctx, about, "code", JS_NewStringLen(ctx, r->script->code, r->script->code_len), 0);
    JS_DefinePropertyValueStr(ctx, about, "file", JS_NewString(ctx, realm_script_file(r)), 0);
    JS_DefinePropertyValueStr(ctx, about, "args", args, 0);
    JS_DefinePropertyValueStr(ctx, about, "isProgram", JS_NewBool(ctx, r->script->is_program), 0);
    JS_DefinePropertyValueStr(ctx, about, "isCommand", JS_NewBool(ctx, r->script->is_command), 0);
    JS_DefinePropertyValueStr(ctx, about, "atPrompt", JS_NewBool(ctx, realm_is_at_prompt(r)), 0);
    if (!JS_HasException(ctx))
        return about;
    JS_FreeValue(ctx, about);
    return JS_EXCEPTION;
}

static void replace(JSContext *ctx, JSValue *place, JSValueConst value)
{
    JSValue before = *place;
    *place = JS_DupValue(ctx, value);
    JS_FreeValue(ctx, before);
}

/* wantTicks(function), wantPoll(function), wantEnd(function), setContext(value) and setExported(value) each set a field
 * of js/loop.h. */
static JSValue set_field(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int offset)
{
    replace(ctx, (JSValue *)((char *)&realm_of(ctx)->loop + offset), argv[0]);
    return JS_UNDEFINED;
}

static JSValue get_context(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_DupValue(ctx, realm_of(ctx)->loop.async_context);
}

/* setExitCode(status): for when the run comes to its end. */
static JSValue set_exit_code(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    return JS_ToInt32(ctx, &realm_of(ctx)->loop.exit_code, argv[0]) < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

/* setMain(promise): the run fails if it is rejected, or never settles. */
static JSValue set_main(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    loop_set_main_take(realm_of(ctx), JS_DupValue(ctx, argv[0]), false);
    return task_is_ending() ? js_unwind(ctx) : JS_UNDEFINED;
}

/* wantTurn(function, time, isWeak): calls it once, at that time or later. It replaces an earlier wish; undefined ends
 * that. A weak one does not keep the run alive. */
static JSValue want_turn(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    loop *l = &realm_of(ctx)->loop;
    replace(ctx, &l->turn, argv[0]);
    l->turn_is_weak = JS_ToBool(ctx, argv[2]) > 0;
    return JS_ToInt64(ctx, &l->turn_ms, argv[1]) < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

/* afterRun(function): calls it once, before the next run starts. A stop may cut it short, and it is then called again.
 */
static JSValue after_run(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv)
{
    return value_list_add(ctx, &realm_of(ctx)->loop.after_run, argv[0]) ? JS_UNDEFINED : JS_EXCEPTION;
}

static const JSCFunctionListEntry functions[] = {
    JS_CFUNC_DEF("write", 2, write_all),
    JS_CFUNC_MAGIC_DEF("note", 1, emit, CHANNEL_NOTE),
    JS_CFUNC_MAGIC_DEF("fail", 1, emit, CHANNEL_ERROR),
    JS_CFUNC_MAGIC_DEF("failAtLimit", 1, emit, CHANNEL_LIMIT),
    JS_CFUNC_DEF("exit", 1, exit_now),
    JS_CFUNC_DEF("now", 0, now),
    JS_CFUNC_DEF("random", 0, random_fraction),
    JS_CFUNC_DEF("script", 0, describe_script),
    JS_CFUNC_MAGIC_DEF("wantTicks", 1, set_field, offsetof(loop, ticks)),
    JS_CFUNC_MAGIC_DEF("wantPoll", 1, set_field, offsetof(loop, poll)),
    JS_CFUNC_MAGIC_DEF("wantEnd", 1, set_field, offsetof(loop, at_end)),
    JS_CFUNC_MAGIC_DEF("setContext", 1, set_field, offsetof(loop, async_context)),
    JS_CFUNC_MAGIC_DEF("setExported", 1, set_field, offsetof(loop, exported)),
    JS_CFUNC_DEF("context", 0, get_context),
    JS_CFUNC_DEF("setExitCode", 1, set_exit_code),
    JS_CFUNC_DEF("setMain", 1, set_main),
    JS_CFUNC_DEF("wantTurn", 3, want_turn),
    JS_CFUNC_DEF("afterRun", 1, after_run),
};
const binding binding_core = { "core", functions, COUNT(functions) };
