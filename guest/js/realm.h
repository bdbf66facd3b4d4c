/* One world of JavaScript: an engine, its globals, and our library loaded into it on demand.
 *
 * A file lib/PATH.js is a strict CommonJS module that others load as require('PATH'). Its free names for built-in
 * globals are rewritten by the build to read a copy, `builtins`, so a script that declares its own `Map` cannot disturb
 * it. */
#pragma once

#include "js/binding.h"
#include "js/calls.h"
#include "js/loop.h"
#include "kernel/language.h"

typedef struct realm {
    struct heap *heap;
    JSRuntime *rt;
    JSContext *ctx;
    JSValue modules, require, binding, builtins;

    const script *script; /* NULL between runs */
    char file[24];        /* what stacks call a script that has no name */
    bool printed;
    loop loop;
    calls calls;
} realm;

/* From a stepped task. */
realm *realm_new(void);

/* Runs no finalizer: all that the realm holds is in its heap. */
void realm_free(realm *r);

static inline realm *realm_of(JSContext *ctx)
{
    return JS_GetContextOpaque(ctx);
}

/* Call at the start of each step, since a nested step starts deeper in the stack. */
void realm_enter(realm *r);

/* Calls a function that a module of lib/ exports. The arguments are borrowed. */
JSValue realm_call(realm *r, const char *module, const char *function, int argc, JSValueConst *argv);

bool realm_is_at_prompt(const realm *r);

/* The name of the present script, as stacks give it. */
const char *realm_script_file(const realm *r);
