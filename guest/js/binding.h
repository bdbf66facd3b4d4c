/* A binding is C that lib/ reaches as binding('NAME'). It is one descriptor, `const binding binding_NAME`, at the start
 * of a line in a file under bindings/. The build finds them all. Scripts cannot reach a binding. */
#pragma once

#include "core/base/bytes.h"
#include "js/engine/engine.h"

typedef struct {
    const char *name;
    const JSCFunctionListEntry *functions;
    size_t count;
} binding;

extern const binding *const all_bindings[];
extern const size_t all_bindings_count;

/* The bytes of a typed array or an ArrayBuffer, or else the value as UTF-8 text, with U+FFFD for a
 * lone surrogate. Run no JavaScript while you hold them: it could detach the buffer. */
typedef struct {
    bytes data;
    const char *engine_text;
    char *repaired;
} js_bytes;

/* False, with an exception, on failure. Otherwise call js_bytes_release(). */
bool js_bytes_get(JSContext *ctx, JSValueConst value, js_bytes *out);
void js_bytes_release(JSContext *ctx, js_bytes *held);

/* In text from JS_ToCStringLen(): the first lone surrogate, or NULL. */
const char *find_lone_surrogate(bytes text);

/* Throws what no script can catch. For a binding that finds task_is_ending(). */
JSValue js_unwind(JSContext *ctx);
