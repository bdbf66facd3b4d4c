/* The part of V8's wording that needs the engine's insides: what a TypeError is about, and the top line of a stack.
 * js/wording.c has the rest. Part of engine.c; patches/quickjs-wording.patch calls it. */

#include "operands.inc"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* The operand `down` places below the top of the failed instruction's stack, then `rest`. */
static void put_failed_operand(const trail *t, DynBuf *out, int down, const char *rest)
{
    put_operand(t, out, t->count - 1, t->steps[t->count - 1].depth - down, LONGEST_CHAIN);
    dbuf_putstr(out, rest);
}

static const uint8_t *next_instruction(const uint8_t *in)
{
    return in + short_opcode_info(in[0]).size;
}

/* In `const [a] = source`, the code of the source comes after the pattern's, and jumps back to it. */
static bool put_source_of_pattern(const trail *t, DynBuf *out)
{
    const uint8_t *start = t->code->byte_code_buf, *failed = instruction(t, t->count - 1), *in = failed;
    const uint8_t *end = start + t->code->byte_code_len;
    while (in < end && !(never_goes_on(in[0]) && jump_of(in) < 0 && in + jump_of(in) == failed))
        in = next_instruction(in);
    trail later = { t->ctx, t->code, NULL, 0 };
    bool found = in < end && trail_follow(&later, (int)(in - start) + 1);
    if (found)
        put_failed_operand(&later, out, 1, "");
    free(later.steps);
    return found;
}

static void put_destructuring(const trail *t, DynBuf *out, const uint8_t *in, JSValueConst value)
{
    const uint8_t *end = t->code->byte_code_buf + t->code->byte_code_len;
    for (int i = 0; i < 4 && in < end && in[0] != OP_get_field2 && in[0] != OP_get_field; i++)
        in = next_instruction(in);
    dbuf_putstr(out, "Cannot destructure ");
    if (in < end && (in[0] == OP_get_field2 || in[0] == OP_get_field)) {
        put_atom(t, out, "property '", get_u32(in + 1));
        dbuf_putstr(out, "' of ");
    }
    dbuf_putc(out, '\'');
    const char *nothing = JS_IsNull(value) ? "null" : "undefined";
    if (!put_source_of_pattern(t, out))
        dbuf_putstr(out, nothing);
    dbuf_printf(out, "' as it is %s.", nothing);
}

/* Writes nothing if the instruction has nothing to add to `message`. */
static void put_culprit(const trail *t, DynBuf *out, const char *message, const JSValue *stack_top)
{
    const uint8_t *in = instruction(t, t->count - 1);
    uint8_t op = in[0];
    bool is_method = op == OP_call_method || op == OP_tail_call_method;
    bool is_call = is_method || op == OP_call || op == OP_tail_call || (op >= OP_call0 && op <= OP_call3);
    bool not_iterable = strcmp(message, "value is not iterable") == 0 || strstr(message, "(reading 'Symbol.");
    if (is_call && strcmp(message, "not a function") == 0) {
        put_failed_operand(t, out, popped(in) - is_method, " is not a function");
    } else if (op == OP_call_constructor && starts_with(message, "not a ")) {
        put_failed_operand(t, out, popped(in), " is not a constructor");
    } else if ((op == OP_for_of_start || op == OP_append || op == OP_for_await_of_start) && not_iterable) {
        if (!put_source_of_pattern(t, out))
            put_failed_operand(t, out, 1, "");
        dbuf_putstr(out, op == OP_for_await_of_start ? " is not async iterable" : " is not iterable");
    } else if (op == OP_to_object) {
        put_destructuring(t, out, in, stack_top[-1]);
    } else if ((op == OP_throw_error || op == OP_put_var) && starts_with(message, "Cannot assign to read only")) {
        dbuf_putstr(out, "Assignment to constant variable.");
    } else if (op >= OP_mul && op <= OP_pow && starts_with(message, "Cannot convert a BigInt")) {
        dbuf_putstr(out, "Cannot mix BigInt and other types, use explicit conversions");
    } else if (op == OP_put_field && strcmp(message, "object is not extensible") == 0) {
        put_atom(t, out, "Cannot add property ", get_u32(in + 1));
        dbuf_putstr(out, ", object is not extensible");
    } else if (op == OP_put_field && strcmp(message, "not an object") == 0) {
        put_atom(t, out, "Cannot create property '", get_u32(in + 1));
        dbuf_putstr(out, "' on a primitive value");
    } else if (op == OP_put_field && strcmp(message, "no setter for property") == 0) {
        put_atom(t, out, "Cannot set property ", get_u32(in + 1));
        dbuf_putstr(out, " of #<Object> which has only a getter");
    } else if (op == OP_delete && strcmp(message, "could not delete property") == 0 && JS_IsString(stack_top[-1])) {
        const char *key = JS_ToCString(t->ctx, stack_top[-1]);
        dbuf_printf(out, "Cannot delete property '%s' of #<Object>", key ? key : "");
        JS_FreeCString(t->ctx, key);
    } else if (starts_with(message, "class constructors must")) {
        const char *name = get_func_name(t->ctx, t->ctx->rt->current_stack_frame->cur_func);
        dbuf_printf(out, "Class constructor %s cannot be invoked without 'new'", name ? name : "");
        JS_FreeCString(t->ctx, name);
    }
}

/* Improves the message of a TypeError that the instruction before `pc` has just thrown. */
static void name_the_culprit(JSContext *ctx, const JSFunctionBytecode *code, const uint8_t *pc, const JSValue *stack_top)
{
    JSValueConst error = ctx->rt->current_exception;
    JSProperty *slot;
    if (!can_store_error_stack(error) || pc <= code->byte_code_buf ||
        JS_VALUE_GET_OBJ(error)->shape->proto != JS_VALUE_GET_OBJ(ctx->native_error_proto[JS_TYPE_ERROR]) ||
        !find_own_property(&slot, JS_VALUE_GET_OBJ(error), JS_ATOM_message) || !JS_IsString(slot->u.value))
        return;
    error = js_dup(error); /* running out of memory here would replace the exception */
    const char *message = JS_ToCString(ctx, slot->u.value);
    trail t = { ctx, code, NULL, 0 };
    DynBuf better;
    js_dbuf_init(ctx, &better);
    if (message && trail_follow(&t, (int)(pc - code->byte_code_buf)))
        put_culprit(&t, &better, message, stack_top);
    JSValue text =
        better.size && !dbuf_error(&better) ? JS_NewStringLen(ctx, (char *)better.buf, better.size) : JS_UNDEFINED;
    if (JS_IsString(text))
        set_value(ctx, &slot->u.value, text);
    dbuf_free(&better);
    free(t.steps);
    JS_FreeCString(ctx, message);
    JS_FreeValue(ctx, unsafe_unconst(error));
}

/* The engine notes no place for these, so an error in `return this.a.b` would be given an earlier line. */
static void mark_statement(JSParseState *s)
{
    int first = s->token.val;
    if (first == TOK_RETURN || first == TOK_CONST || first == TOK_VAR || first == TOK_IF || first == TOK_SWITCH ||
        first == TOK_WHILE || first == TOK_LET || token_is_pseudo_keyword(s, JS_ATOM_let))
        emit_source_loc(s);
}

/* Our library is compiled without file names. A built-in function belongs to whoever called it. */
static bool is_library_frame(const JSStackFrame *frame)
{
    while (frame && !JS_GetFunctionBytecode(frame->cur_func))
        frame = frame->prev_frame;
    return !frame || JS_GetFunctionBytecode(frame->cur_func)->filename == JS_ATOM_NULL;
}

/* Puts the error's name and message above `frames`, unless they are there or the script made the stack itself. */
static JSValue with_headline(JSContext *ctx, JSValueConst error, JSValueConst frames)
{
    static const char FRAME[] = "    at ";
    if (JS_IsUndefined(frames)) /* Promise.any() makes its error without a stack */
        return js_error_toString(ctx, error, 0, NULL);
    if (JS_VALUE_GET_TAG(frames) != JS_TAG_STRING)
        return js_dup(frames);
    JSString *text = JS_VALUE_GET_STRING(frames);
    for (int i = 0; text->len && FRAME[i]; i++)
        if (i >= (int)text->len || string_get(text, i) != FRAME[i])
            return js_dup(frames);
    JSValue kept = js_dup(frames), headline = js_error_toString(ctx, error, 0, NULL);
    if (text->len && !JS_IsException(headline))
        headline = JS_ConcatString(ctx, JS_ConcatString3(ctx, "", headline, "\n"),
                                   js_sub_string(ctx, text, 0, (int)text->len - 1));
    JS_FreeValue(ctx, kept);
    return headline;
}

/* As in Node, the top line is written when the stack is first read, so it shows a name that a constructor set. */
static JSValue read_stack(JSContext *ctx, JSValueConst error)
{
    JSValue *stored = &JS_VALUE_GET_OBJ(error)->u.object_data, frames = *stored;
    *stored = JS_NULL; /* a getter for the message may read the stack */
    JSValue stack = with_headline(ctx, error, frames);
    if (JS_IsException(stack) && !JS_IsUncatchableError(ctx->rt->current_exception)) {
        JS_FreeValue(ctx, JS_GetException(ctx));
        stack = js_dup(frames);
    }
    set_value(ctx, stored, js_dup(JS_IsException(stack) ? frames : stack));
    JS_FreeValue(ctx, frames);
    return stack;
}

/* For an error's constructor, and Error.captureStackTrace(). */
static void store_stack(JSContext *ctx, JSValueConst target, JSValue frames_take)
{
    JSObject *object = JS_VALUE_GET_OBJ(target);
    if (object->class_id == JS_CLASS_ERROR && !find_own_property1(object, JS_ATOM_stack)) {
        set_value(ctx, &object->u.object_data, frames_take);
        return;
    }
    JSValue stack = with_headline(ctx, target, frames_take);
    JS_FreeValue(ctx, frames_take);
    if (JS_IsException(stack))
        JS_FreeValue(ctx, JS_GetException(ctx));
    else
        JS_DefinePropertyValue(ctx, target, JS_ATOM_stack, stack, JS_PROP_WRITABLE | JS_PROP_CONFIGURABLE);
}

/* Each of the library's functions throws a better error. If it does not, `plain_take` stands. */
static JSValue throw_explained(JSContext *ctx, JSValue plain_take, const char *function, int argc, JSValueConst *argv)
{
    JSValue returned = embedder_call(ctx, "json-errors", function, argc, argv);
    if (JS_IsException(returned)) {
        JS_FreeValue(ctx, plain_take);
        return returned;
    }
    JS_FreeValue(ctx, returned);
    return JS_Throw(ctx, plain_take);
}

static JSValue explain_bad_json(JSContext *ctx, const char *text, size_t len)
{
    JSValueConst error = ctx->rt->current_exception;
    if (!JS_IsError(error) ||
        JS_VALUE_GET_OBJ(error)->shape->proto != JS_VALUE_GET_OBJ(ctx->native_error_proto[JS_SYNTAX_ERROR]))
        return JS_EXCEPTION;
    JSValue string = JS_NewStringLen(ctx, text, len);
    if (!JS_IsException(string))
        throw_explained(ctx, JS_GetException(ctx), "throwParseError", 1, vc(&string));
    JS_FreeValue(ctx, string);
    return JS_EXCEPTION;
}

static void explain_cycle(JSContext *ctx, JSValueConst path, JSValueConst value)
{
    JS_ThrowTypeError(ctx, "Converting circular structure to JSON");
    throw_explained(ctx, JS_GetException(ctx), "throwCycleError", 2, (JSValueConst[]){ path, value });
}

JSValueConst engine_native_call(JSContext *ctx, JSValueConst *first_argument)
{
    const JSStackFrame *frame = ctx->rt->current_stack_frame;
    if (!frame || JS_GetClassID(frame->cur_func) != JS_CLASS_C_FUNCTION)
        return JS_UNDEFINED;
    *first_argument = frame->arg_count ? frame->arg_buf[0] : JS_UNDEFINED;
    const JSProperty *name;
    const JSShapeProperty *found =
        find_own_property((JSProperty **)&name, JS_VALUE_GET_OBJ(frame->cur_func), JS_ATOM_name);
    return found && !(found->flags & JS_PROP_TMASK) && JS_IsString(name->u.value) ? name->u.value : JS_UNDEFINED;
}
