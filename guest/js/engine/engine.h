/* QuickJS, and the few things that need its private structures. */
#pragma once

#include <quickjs.h>

void engine_discard_jobs(JSRuntime *rt);

/* From the interrupt handler: call it again after this many jumps and calls. */
void engine_poll_after(JSContext *ctx, int steps);

bool engine_promise_is_handled(JSValueConst promise);

/* A promise without resolving functions, which cost more than it does. A thenable `outcome` is not followed. */
JSValue engine_promise_new(JSContext *ctx);
void engine_promise_settle(JSContext *ctx, JSValueConst promise, bool failed, JSValueConst outcome);

/* Whether `value` is an array or an ordinary object, with the usual prototype or none, and with no `toJSON`. */
bool engine_is_plain(JSContext *ctx, JSValueConst value);

/* The bytes of a flat string whose characters are all below U+0100, borrowed. Otherwise NULL. */
const uint8_t *engine_latin1(JSValueConst string, size_t *len);

JSValue engine_ascii_string(JSContext *ctx, const char *text, size_t len);
JSValue engine_bigint_take(JSContext *ctx, JSValue digits);

/* The place of the innermost call made from bytecode. Cheap to take. The caller frees `function`. */
typedef struct {
    JSValue function;
    uint32_t offset;
} engine_site;

engine_site engine_call_site(JSContext *ctx);

/* "file:line:column", or undefined. */
JSValue engine_describe_site(JSContext *ctx, engine_site site);

/* How many properties `model` has, if it is an ordinary object that others can share a layout with. Otherwise -1. */
int engine_layout_size(JSValueConst model);

/* An object with the keys of `model`, whose properties must all be plain data. Takes the values. */
JSValue engine_object_like(JSContext *ctx, JSValueConst model, JSValue *values);

/* Lets a compiled global script declare names that earlier scripts declared, by setting those aside. Returns an array
 * to give to engine_end_declarations() when the script is over. */
JSValue engine_begin_declarations(JSContext *ctx, JSValueConst compiled);

/* A `let` or `const` that the script never reached gets its earlier meaning back. Returns an object holding the
 * variables that it did set, or undefined if `report` is false. */
JSValue engine_end_declarations(JSContext *ctx, JSValueConst declarations, bool report);
