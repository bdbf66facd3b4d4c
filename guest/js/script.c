/* A JavaScript run. Runs share one realm, so what a script declares is there for the next. A `node` command has
 * a realm of its own. */
#include "core/run/result.h"
#include "js/type_arguments.h"
#include "js/values.h"
#include "kernel/imports.h"
#include "kernel/stepped.h"

#include <ctype.h>
#include <dtoa.h>

typedef struct {
    realm *realm;
    unsigned runs;
    const script *command; /* for a `node` command, whose realm its first step makes */
    bool started, tried_calling;
    JSValue declarations;
} session;

static session shared;

static JSValue compile(realm *r, const char *code, size_t len)
{
    return JS_Eval(r->ctx, code, len, realm_script_file(r),
                   JS_EVAL_TYPE_GLOBAL | JS_EVAL_FLAG_ASYNC | JS_EVAL_FLAG_COMPILE_ONLY);
}

/* A script in a markdown fence would compile, as three template strings, and so would a word or two before it. */
static bool starts_with_fence(const char *code)
{
    while (*code &&
           (isalpha((uint8_t)*code) || isspace((uint8_t)*code) || (uint8_t)*code >= 0x80 || strchr(":,.", *code)))
        code++;
    return strncmp(code, "```", 3) == 0;
}

static bool is_named_as_typescript(const char *name)
{
    const char *extension = strrchr(name, '.');
    return extension && (!strcmp(extension, ".ts") || !strcmp(extension, ".mts") || !strcmp(extension, ".cts"));
}

/* Whether it might compile as it is, and yet need what lib/modules/dialects.js does. */
static bool needs_a_closer_look(const script *s)
{
    return starts_with_fence(s->code) || is_named_as_typescript(s->name) || strstr(s->code, "RegExp.") ||
           may_have_type_arguments((bytes){ s->code, s->code_len });
}

static JSValue compile_script(realm *r)
{
    if (!needs_a_closer_look(r->script)) {
        JSValue compiled = compile(r, r->script->code, r->script->code_len);
        if (!JS_IsException(compiled))
            return compiled;
        JS_FreeValue(r->ctx, JS_GetException(r->ctx));
    }
    JSValue rewritten = realm_call(r, "script/prepare", "rewrite", 0, NULL);
    size_t len;
    const char *code = JS_IsException(rewritten) ? NULL : JS_ToCStringLen(r->ctx, &len, rewritten);
    JSValue compiled = code ? compile(r, code, len) : JS_EXCEPTION;
    JS_FreeCString(r->ctx, code);
    JS_FreeValue(r->ctx, rewritten);
    return compiled;
}

static void begin(session *s)
{
    realm *r = s->realm;
    loop_start(r);
    if (r->script->is_program && !task_is_ending()) {
        loop_check_take(r, realm_call(r, r->script->is_command ? "script/command" : "script/program", "run", 0, NULL));
        return;
    }
    if (realm_is_at_prompt(r))
        loop_check_take(r, realm_call(r, "script/prompt", "offerModules", 0, NULL));
    JSValue compiled = task_is_ending() ? js_unwind(r->ctx) : compile_script(r);
    if (JS_IsException(compiled)) {
        loop_check_take(r, compiled);
        return;
    }
    s->declarations = engine_begin_declarations(r->ctx, compiled);
    loop_set_main_take(r, JS_EvalFunction(r->ctx, compiled), true);
}

static JSValue end_declarations(session *s, bool report)
{
    JSValue set = engine_end_declarations(s->realm->ctx, s->declarations, report);
    JS_FreeValue(s->realm->ctx, s->declarations);
    s->declarations = JS_UNDEFINED;
    return set;
}

static bool is_worth_giving(realm *r, JSValueConst value)
{
    if (JS_IsObject(value) && JS_IsStrictEqual(r->ctx, value, r->loop.exported))
        return false;
    if (!JS_IsObject(value) || engine_is_plain(r->ctx, value))
        return !JS_IsUndefined(value);
    JSValue answer = realm_call(r, "values", "isData", 1, &value);
    bool is_data = JS_VALUE_GET_TAG(answer) == JS_TAG_BOOL && JS_VALUE_GET_BOOL(answer);
    loop_check_take(r, answer);
    return is_data;
}

static void give_value(realm *r, JSValueConst value)
{
    JSValue global = JS_GetGlobalObject(r->ctx);
    JS_DefinePropertyValueStr(r->ctx, global, LAST_VALUE_NAME, JS_DupValue(r->ctx, value),
                              JS_PROP_CONFIGURABLE | JS_PROP_WRITABLE);
    JS_FreeValue(r->ctx, global);
    buf text = { 0 };
    if (value_encode(r, value, NULL, &text))
        host_emit(CHANNEL_VALUE, (uintptr_t)text.ptr, text.len);
    else
        loop_check_take(r, JS_EXCEPTION);
    buf_free(&text);
}

static void hint_take(realm *r, const char *which, JSValue detail)
{
    if (JS_IsObject(detail) && !task_is_ending())
        loop_check_take(r, realm_call(r, "script/hints", which, 1, &detail));
    JS_FreeValue(r->ctx, detail);
}

/* Nothing is left to wait for. */
static void finish(session *s)
{
    realm *r = s->realm;
    JSValueConst value = r->loop.main;
    if (JS_IsPromise(value)) {
        loop_check_take(r, realm_call(r, "script/report", "neverSettled", 0, NULL));
        return;
    }
    if (JS_IsFunction(r->ctx, value) && !s->tried_calling && !r->script->is_program && !realm_is_at_prompt(r)) {
        s->tried_calling = true;
        loop_set_main_take(r, realm_call(r, "script/prepare", "callIfAlone", 1, &value), false);
        task_step_again();
        return;
    }
    if (realm_is_at_prompt(r))
        loop_check_take(r, realm_call(r, "script/prompt", "show", 1, &value));
    else if (!r->script->is_program && is_worth_giving(r, value))
        give_value(r, value);
    else if (!r->script->is_program && !r->printed)
        hint_take(r, "noResult", end_declarations(s, true));
    hint_take(r, "unawaited", calls_unawaited(r));
    task_finish(r->loop.exit_code);
}

static void step(void *arg)
{
    session *s = arg;
    realm_enter(s->realm);
    if (!s->started) {
        s->started = true;
        begin(s);
    }
    if (loop_step(s->realm))
        finish(s);
}

static void drop(void *arg)
{
    session *s = arg;
    realm_enter(s->realm);
    end_declarations(s, false);
    calls_drop(s->realm);
    loop_drop(s->realm);
    s->realm->script = NULL;
    task_kill(task_pid(task_self()), SIGNAL_KILL, true); /* the run would wait for children that are left */
}

static void step_command(void *arg)
{
    session *s = arg;
    if (!s->realm) {
        s->realm = realm_new();
        s->realm->script = s->command;
    }
    step(s);
}

static void drop_command(void *arg)
{
    const session *s = arg;
    if (s->realm)
        realm_free(s->realm);
}

const stepper javascript_command = { step_command, drop_command };

void *javascript_command_new(const script *source)
{
    session *s = task_alloc(sizeof *s);
    *s = (session){ .command = source, .declarations = JS_UNDEFINED };
    return s;
}

void javascript_boot(void)
{
    realm *r = shared.realm = realm_new();
    loop_check_take(r, realm_call(r, "boot", "preload", 0, NULL));
    JS_RunGC(r->rt);
    engine_compact_free_space(r->rt);
}

task *javascript_start(const script *source)
{
    static const stepper running = { step, drop };
    realm *r = shared.realm;
    shared = (session){ r, shared.runs + 1, .declarations = JS_UNDEFINED };
    r->script = source;
    r->printed = false;
    char *number = stpcpy(r->file, "script-");
    number[u32toa(number, shared.runs)] = 0;
    return task_spawn_stepped(&running, &shared);
}

void javascript_collect(void)
{
    JS_RunGC(shared.realm->rt);
}
