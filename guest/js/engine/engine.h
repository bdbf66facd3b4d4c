/* QuickJS, and the few things that need its private structures. */
#pragma once

#include <quickjs.h>

void engine_discard_jobs(JSRuntime *rt);

/* For a runtime that is never freed, at the end of the boot: gives up the free blocks that are scattered over its heap,
 * and makes new ones side by side, so that a short run writes to few pages. */
void engine_compact_free_space(JSRuntime *rt);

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

/* The name of the built-in function that is running, or undefined if bytecode is. Both values are borrowed. */
JSValueConst engine_native_call(JSContext *ctx, JSValueConst *first_argument);

/* Compiles a global script whose first line is numbered 0, so that it can hold a wrapper. */
JSValue engine_compile_wrapped(JSContext *ctx, const char *code, size_t len, const char *file);

/* Cuts a script into an array of strings. Those at odd places are its import and export statements, or just the word
 * `export` before a declaration. Throws the script's syntax error, if it has another. */
JSValue engine_split_module_syntax(JSContext *ctx, const char *code, size_t len, const char *file);

/* While `importer` is being resolved: the names that it takes from `request`, with "*" for `export * from`. */
JSValue engine_imported_names(JSContext *ctx, const char *importer, const char *request);

/* A module that exports `names`. Evaluating it calls `fill`, then reads them from `space`, which is its namespace. */
JSModuleDef *engine_foreign_module(JSContext *ctx, const char *name, JSValueConst names, JSValueConst space,
                                   JSValueConst fill);

/* Loads, links and starts a module. Returns [its promise, its namespace], or undefined if it is being evaluated. */
JSValue engine_evaluate_module(JSContext *ctx, const char *name);

/* Makes every module load afresh when it is next imported. Call it only while none is running. */
void engine_forget_modules(JSContext *ctx);

/* Whoever links the engine defines these. */

/* May change the message of an error that the engine is making. */
void embedder_reword(JSContext *ctx, char *message, size_t size);

/* JSON.parse without a reviver. A NUL follows `text`. Undefined leaves the text, and its error, to the engine. */
JSValue embedder_parse_json(JSContext *ctx, const char *text, size_t len);

/* As realm_call(). */
JSValue embedder_call(JSContext *ctx, const char *module, const char *function, int argc, JSValueConst *argv);

/* What AsyncLocalStorage holds just now, or undefined. */
JSValue *embedder_async_context(JSContext *ctx);

/* The embedder's too: holds `value` until the run ends. False, with an exception, when memory runs out. */
bool embedder_keep_for_run(JSContext *ctx, JSValueConst value);
