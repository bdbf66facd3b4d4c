/* This file takes long to compile, so it holds only what cannot be written against quickjs.h. */
#include "engine.h"

/* What the patches use. */
enum { MOST_ARGUMENTS = 125000 };
struct JSParseState;
struct JSFunctionBytecode;
struct JSStackFrame;
struct ValueSlot;
struct array_sort_context;
static bool is_final_object_literal(struct JSParseState *s, bool stands_alone);
static bool is_in_async_script(const struct JSParseState *s);
static bool is_sought_statement(struct JSParseState *s);
static int record_statement(struct JSParseState *s);
static JSValue import_meta_take(JSContext *ctx, JSAtom file);
static JSValue in_present_context(JSContext *ctx, JSValueConst function);
static void name_the_culprit(JSContext *ctx, const struct JSFunctionBytecode *code, const uint8_t *pc,
                             const JSValue *stack_top);
static bool is_library_frame(const struct JSStackFrame *frame);
static void sort_as_v8(struct ValueSlot *items, size_t count, struct array_sort_context *how);
static void mark_statement(struct JSParseState *s);
static JSValue read_stack(JSContext *ctx, JSValueConst error);
static void store_stack(JSContext *ctx, JSValueConst target, JSValue frames_take);
static JSValue explain_bad_json(JSContext *ctx, const char *text, size_t len);
static void explain_cycle(JSContext *ctx, JSValueConst path, JSValueConst value);
static JSValue stringify_plain(JSContext *ctx, JSValueConst value, JSValueConst gap);
static bool remainder_of_numbers(JSValue *operands);

#include <quickjs.c> // NOLINT(bugprone-suspicious-include)

#include "modules.inc"
#include "sort.inc"
#include "stringify.inc"
#include "wording.inc"

static bool remainder_of_numbers(JSValue *operands)
{
    double dividend, divisor;
    if (!js_arith_to_float64(operands[0], &dividend) || !js_arith_to_float64(operands[1], &divisor))
        return false;
    operands[0] = js_number(fmod(dividend, divisor));
    return true;
}

static JSValue call_in_context(JSContext *ctx, JSValueConst self, int argc, JSValueConst *argv, int magic,
                               JSValueConst *bound)
{
    set_value(ctx, embedder_async_context(ctx), js_dup(bound[1]));
    return JS_Call(ctx, bound[0], self, argc, argv);
}

static JSValue in_present_context(JSContext *ctx, JSValueConst function)
{
    JSValueConst context = *embedder_async_context(ctx);
    if (JS_IsUndefined(context) || JS_IsUndefined(function))
        return js_dup(function);
    JSValue bound = JS_NewCFunctionData(ctx, call_in_context, 0, 0, 2, (JSValueConst[]){ function, context });
    return JS_IsException(bound) ? js_dup(function) : bound;
}

/* At a "{" that starts a statement. `{ a: 1 }`, `{ a, b }` and `{ ...a }` are objects if nothing follows them. */
static bool is_final_object_literal(JSParseState *s, bool stands_alone)
{
    const JSFunctionDef *function = s->cur_func;
    if (!stands_alone || !function->is_eval || s->is_module || function->func_kind != JS_FUNC_ASYNC ||
        function->scope_level != function->body_scope)
        return false;
    const uint8_t *end = s->buf_end;
    int after = js_parse_skip_parens_token(s, NULL, false);
    while (after == ';' && end > s->buf_ptr && end[-1] <= ' ')
        end--;
    if (after != TOK_EOF && !(after == ';' && end[-1] == ';'))
        return false;
    JSParsePos start;
    js_parse_get_pos(s, &start);
    int first = next_token(s) ? TOK_EOF : s->token.val;
    bool is_key = first == TOK_IDENT || first == TOK_STRING;
    int second = !is_key || next_token(s) ? TOK_EOF : s->token.val;
    int third = second != ':' || next_token(s) ? TOK_EOF : s->token.val;
    bool is_label = third == TOK_FOR || third == TOK_WHILE || third == TOK_DO || third == TOK_SWITCH ||
                    third == TOK_IF || third == TOK_TRY;
    bool is_object = first == TOK_ELLIPSIS || (second == ':' && !is_label) ||
                     (first == TOK_IDENT && (second == ',' || second == '}'));
    return !js_parse_seek_token(s, &start) && is_object;
}

void engine_discard_jobs(JSRuntime *rt)
{
    while (!list_empty(&rt->job_list)) {
        JSJobEntry *job = list_entry(rt->job_list.next, JSJobEntry, link);
        list_del(&job->link);
        for (int i = 0; i < job->argc; i++)
            JS_FreeValueRT(rt, job->argv[i]);
        js_free_rt(rt, job);
    }
}

void engine_poll_after(JSContext *ctx, int steps)
{
    ctx->interrupt_counter = steps;
}

bool engine_promise_is_handled(JSValueConst promise)
{
    const JSPromiseData *data = JS_GetOpaque(promise, JS_CLASS_PROMISE);
    return !data || data->is_handled;
}

JSValue engine_promise_new(JSContext *ctx)
{
    JSPromiseData *data = js_mallocz(ctx, sizeof *data);
    JSValue promise = data ? JS_NewObjectClass(ctx, JS_CLASS_PROMISE) : JS_EXCEPTION;
    if (JS_IsException(promise)) {
        js_free(ctx, data);
        return promise;
    }
    data->promise_state = JS_PROMISE_PENDING;
    data->promise_result = JS_UNDEFINED;
    init_list_head(&data->promise_reactions[0]);
    init_list_head(&data->promise_reactions[1]);
    JS_SetOpaqueInternal(promise, data);
    return promise;
}

void engine_promise_settle(JSContext *ctx, JSValueConst promise, bool failed, JSValueConst outcome)
{
    fulfill_or_reject_promise(ctx, promise, outcome, failed);
}

bool engine_is_plain(JSContext *ctx, JSValueConst value)
{
    JSClassID id = JS_GetClassID(value);
    if (id != JS_CLASS_OBJECT && id != JS_CLASS_ARRAY)
        return false;
    JSObject *object = JS_VALUE_GET_OBJ(value), *prototype = object->shape->proto;
    return (!prototype || prototype == JS_VALUE_GET_OBJ(ctx->class_proto[id])) &&
           !find_own_property1(object, JS_ATOM_toJSON);
}

const uint8_t *engine_latin1(JSValueConst string, size_t *len)
{
    JSString *flat = JS_VALUE_GET_TAG(string) == JS_TAG_STRING ? JS_VALUE_GET_STRING(string) : NULL;
    if (!flat || flat->is_wide_char)
        return NULL;
    *len = flat->len;
    return str8(flat);
}

JSValue engine_ascii_string(JSContext *ctx, const char *text, size_t len)
{
    return len ? js_new_string8_len(ctx, text, (int)len) : js_empty_string(ctx->rt);
}

JSValue engine_bigint_take(JSContext *ctx, JSValue digits)
{
    return JS_IsException(digits) ? digits : JS_StringToBigInt(ctx, digits);
}

static JSFunctionBytecode *bytecode_of(JSValueConst function)
{
    return js_class_has_bytecode(JS_GetClassID(function)) ? JS_VALUE_GET_OBJ(function)->u.func.function_bytecode : NULL;
}

engine_site engine_call_site(JSContext *ctx)
{
    for (const JSStackFrame *frame = ctx->rt->current_stack_frame; frame; frame = frame->prev_frame) {
        const JSFunctionBytecode *code = bytecode_of(frame->cur_func);
        if (code && frame->cur_pc)
            return (engine_site){ js_dup(frame->cur_func), (uint32_t)(frame->cur_pc - code->byte_code_buf - 1) };
    }
    return (engine_site){ JS_UNDEFINED, 0 };
}

JSValue engine_describe_site(JSContext *ctx, engine_site site)
{
    JSFunctionBytecode *code = bytecode_of(site.function);
    if (!code || code->filename == JS_ATOM_NULL)
        return JS_UNDEFINED;
    int column = 1, line = find_line_num(ctx, code, site.offset, &column);
    char place[32];
    snprintf(place, sizeof place, ":%d:%d", line, column);
    return JS_ConcatString3(ctx, "", JS_AtomToString(ctx, code->filename), place);
}

int engine_layout_size(JSValueConst model)
{
    const JSShape *shape = JS_GetClassID(model) == JS_CLASS_OBJECT ? JS_VALUE_GET_OBJ(model)->shape : NULL;
    return shape && shape->is_hashed && shape->deleted_prop_count == 0 ? shape->prop_count : -1;
}

JSValue engine_object_like(JSContext *ctx, JSValueConst model, JSValue *values)
{
    JSShape *shape = JS_VALUE_GET_OBJ(model)->shape;
    JSValue object = JS_NewObjectFromShape(ctx, js_dup_shape(shape), JS_CLASS_OBJECT, NULL);
    for (int i = 0; i < shape->prop_count; i++) {
        if (JS_IsException(object))
            JS_FreeValue(ctx, values[i]);
        else
            JS_VALUE_GET_OBJ(object)->prop[i].u.value = values[i];
    }
    return object;
}

/* Declarations are kept as these three items each. */
enum { DECLARED_NAME, EARLIER_KIND, EARLIER_VALUE, DECLARATION_ITEMS };
enum { WAS_NOTHING, WAS_CONST, WAS_LET, WAS_VAR };

/* Removes the earlier declaration of `name`, if it is in the way of this one. */
static int set_aside(JSContext *ctx, JSAtom name, bool is_lexical, JSValue *value)
{
    JSObject *lexicals = JS_VALUE_GET_OBJ(ctx->global_var_obj), *global = JS_VALUE_GET_OBJ(ctx->global_obj);
    JSProperty *slot;
    JSShapeProperty *found = find_own_property(&slot, lexicals, name);
    if (found) {
        int kind = JS_IsUninitialized(slot->u.value) ? WAS_NOTHING
                   : found->flags & JS_PROP_WRITABLE ? WAS_LET
                                                     : WAS_CONST;
        *value = kind == WAS_NOTHING ? JS_UNDEFINED : js_dup(slot->u.value);
        delete_property(ctx, lexicals, name);
        if (!is_lexical)
            JS_DefinePropertyValue(ctx, ctx->global_obj, name, js_dup(*value), JS_PROP_WRITABLE | JS_PROP_ENUMERABLE);
        return kind;
    }
    found = is_lexical ? find_own_property(&slot, global, name) : NULL;
    if (!found || (found->flags & (JS_PROP_TMASK | JS_PROP_C_W_E)) != (JS_PROP_WRITABLE | JS_PROP_ENUMERABLE))
        return WAS_NOTHING;
    *value = js_dup(slot->u.value);
    if (js_update_property_flags(ctx, global, &found, JS_PROP_C_W_E) == 0)
        delete_property(ctx, global, name);
    return WAS_VAR;
}

JSValue engine_begin_declarations(JSContext *ctx, JSValueConst compiled)
{
    const JSFunctionBytecode *code = JS_VALUE_GET_PTR(compiled);
    JSValue list = JS_UNDEFINED;
    uint32_t count = 0;
    for (int at = 0; at < code->byte_code_len; at += short_opcode_info(code->byte_code_buf[at]).size) {
        const uint8_t *instruction = code->byte_code_buf + at;
        if (instruction[0] != OP_check_define_var)
            continue;
        if (count == 0 && JS_IsException(list = JS_NewArray(ctx)))
            return JS_UNDEFINED;
        JSAtom name = get_u32(instruction + 1);
        JSValue items[DECLARATION_ITEMS] = { JS_AtomToString(ctx, name), JS_UNDEFINED, JS_UNDEFINED };
        items[EARLIER_KIND] =
            js_int32(set_aside(ctx, name, instruction[5] & DEFINE_GLOBAL_LEX_VAR, &items[EARLIER_VALUE]));
        for (int i = 0; i < DECLARATION_ITEMS; i++)
            JS_DefinePropertyValueUint32(ctx, list, count++, items[i], JS_PROP_C_W_E);
    }
    return list;
}

static void end_declaration(JSContext *ctx, JSAtom name, const JSValue *items, JSValueConst report)
{
    JSObject *lexicals = JS_VALUE_GET_OBJ(ctx->global_var_obj), *global = JS_VALUE_GET_OBJ(ctx->global_obj);
    JSProperty *slot;
    JSShapeProperty *found = find_own_property(&slot, lexicals, name);
    if (found && JS_IsUninitialized(slot->u.value)) {
        static const int flags[] = { 0, JS_PROP_CONFIGURABLE, JS_PROP_CONFIGURABLE | JS_PROP_WRITABLE,
                                     JS_PROP_WRITABLE };
        int kind = JS_VALUE_GET_INT(items[EARLIER_KIND]);
        delete_property(ctx, lexicals, name);
        if (kind != WAS_NOTHING)
            JS_DefinePropertyValue(ctx, kind == WAS_VAR ? ctx->global_obj : ctx->global_var_obj, name,
                                   js_dup(items[EARLIER_VALUE]), flags[kind] | JS_PROP_ENUMERABLE);
        return;
    }
    found = found ? found : find_own_property(&slot, global, name);
    if (found && !(found->flags & JS_PROP_TMASK) && JS_IsObject(report))
        JS_DefinePropertyValue(ctx, report, name, js_dup(slot->u.value), JS_PROP_C_W_E);
}

JSValue engine_end_declarations(JSContext *ctx, JSValueConst declarations, bool report)
{
    JSValue set = report ? JS_NewObjectProto(ctx, JS_NULL) : JS_UNDEFINED, *items;
    uint32_t count;
    if (!js_get_fast_array(ctx, unsafe_unconst(declarations), &items, &count))
        return set;
    for (uint32_t at = 0; at + DECLARATION_ITEMS <= count; at += DECLARATION_ITEMS) {
        JSAtom name = JS_ValueToAtom(ctx, items[at + DECLARED_NAME]);
        end_declaration(ctx, name, items + at, set);
        JS_FreeAtom(ctx, name);
    }
    return set;
}

void engine_compact_free_space(JSRuntime *rt)
{
    enum { SMALL_ARENA = 512, FEWEST_BLOCKS = 3 };
    JSArenaState *arenas = &rt->arena_state;
    size_t room = 0, counts[JS_ARENA_BLOCK_SIZE_COUNT];
    for (int i = 0; i < JS_ARENA_BLOCK_SIZE_COUNT; i++) {
        while (!list_empty(&arenas->free_arena_list[i]))
            js_arena_malloc(rt, arena_block_sizes[i] - sizeof(JSMallocBlockHeader));
        counts[i] = (size_t)max_int(SMALL_ARENA / arena_block_sizes[i], FEWEST_BLOCKS);
        room += sizeof(JSArena) + counts[i] * arena_block_sizes[i];
    }
    uint8_t *at = JS_ARENA_LARGE_BLOCKS_ONLY ? NULL : rt->mf.js_malloc(rt->malloc_state.opaque, room);
    for (int i = 0; at && i < JS_ARENA_BLOCK_SIZE_COUNT; i++) {
        /* Each counts one block more than it has, as used, so that it is never given back. */
        JSArena *arena = (JSArena *)at;
        *arena = (JSArena){ .block_size_idx = i, .n_blocks = counts[i] + 1, .n_used_blocks = 1 };
        for (size_t block = 0; block < counts[i]; block++)
            *(JSMallocBlockHeader *)arena_get_block(arena, block, arena_block_sizes[i]) =
                (JSMallocBlockHeader){ .u.free_next = block + 1, .block_size_idx = i };
        list_add(&arena->link, &arenas->arena_list[i]);
        list_add(&arena->free_link, &arenas->free_arena_list[i]);
        at += sizeof(JSArena) + counts[i] * arena_block_sizes[i];
    }
}
