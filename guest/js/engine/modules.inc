/* What Node's module system needs of the engine's own. Part of engine.c; patches/quickjs-modules.patch calls it. */

static bool is_in_async_script(const JSParseState *s)
{
    const JSFunctionDef *function = s->cur_func;
    while (function->parent)
        function = function->parent;
    return function->eval_type == JS_EVAL_TYPE_GLOBAL && function->func_kind == JS_FUNC_ASYNC;
}

static JSValue import_meta_take(JSContext *ctx, JSAtom file)
{
    JSValue name = JS_AtomToString(ctx, file);
    JSValue meta = JS_IsException(name) ? name : embedder_call(ctx, "modules/es", "metaOf", 1, vc(&name));
    JS_FreeValue(ctx, name);
    JS_FreeAtom(ctx, file);
    return meta;
}

JSValue engine_compile_wrapped(JSContext *ctx, const char *code, size_t len, const char *file)
{
    return JS_EvalInternal(ctx, ctx->global_obj, code, len, file, 0, JS_EVAL_FLAG_COMPILE_ONLY, -1);
}

/* Set for the time of one parse. */
static struct {
    const uint8_t *code, *rest;
    JSValue pieces;
    uint32_t count;
} splitting;

static bool is_sought_statement(JSParseState *s)
{
    if (s->buf_start != splitting.code || !s->cur_func->is_eval)
        return false;
    return s->token.val == TOK_EXPORT ||
           (s->token.val == TOK_IMPORT && peek_token(s, false) != '(' && peek_token(s, false) != '.');
}

static int cut_at(JSContext *ctx, const uint8_t *end)
{
    JSValue piece = JS_NewStringLen(ctx, (const char *)splitting.rest, (size_t)(end - splitting.rest));
    splitting.rest = end;
    if (JS_IsException(piece))
        return -1;
    return JS_DefinePropertyValueUint32(ctx, splitting.pieces, splitting.count++, piece, JS_PROP_C_W_E) < 0 ? -1 : 0;
}

/* Over `{ a, b as c }` or `{ type: "json" }`. */
static int skip_braces(JSParseState *s)
{
    if (js_parse_expect(s, '{'))
        return -1;
    while (token_is_ident(s->token.val) || s->token.val == TOK_STRING || s->token.val == ',' || s->token.val == ':')
        if (next_token(s))
            return -1;
    return js_parse_expect(s, '}');
}

/* Up to the end of the module's name, and its attributes. */
static int skip_to_source(JSParseState *s)
{
    while (s->token.val != TOK_STRING) {
        bool is_word = token_is_ident(s->token.val) || s->token.val == '*' || s->token.val == ',';
        if (is_word ? next_token(s) : skip_braces(s))
            return -1;
    }
    if (next_token(s) || (s->token.val == TOK_WITH && (next_token(s) || skip_braces(s))))
        return -1;
    return js_parse_expect_semi(s);
}

static int skip_default(JSParseState *s)
{
    bool is_function = s->token.val == TOK_FUNCTION ||
                       (token_is_pseudo_keyword(s, JS_ATOM_async) && peek_token(s, true) == TOK_FUNCTION);
    int failed = s->token.val == TOK_CLASS ? js_parse_class(s, true, JS_PARSE_EXPORT_NONE)
                 : is_function ? js_parse_function_decl(s, JS_PARSE_FUNC_EXPR, JS_FUNC_NORMAL, JS_ATOM_NULL,
                                                        s->token.ptr, s->token.line_num, s->token.col_num)
                               : js_parse_assign_expr(s) || js_parse_expect_semi(s);
    emit_op(s, OP_drop);
    return failed;
}

static int skip_export(JSParseState *s)
{
    if (s->token.val == TOK_DEFAULT)
        return next_token(s) || skip_default(s);
    if (s->token.val != '{')
        return s->token.val == '*' ? skip_to_source(s) : 0;
    return skip_braces(s) || (token_is_pseudo_keyword(s, JS_ATOM_from) ? skip_to_source(s) : js_parse_expect_semi(s));
}

static int record_statement(JSParseState *s)
{
    bool is_import = s->token.val == TOK_IMPORT;
    if (cut_at(s->ctx, s->token.ptr) || next_token(s) || (is_import ? skip_to_source(s) : skip_export(s)))
        return -1;
    return cut_at(s->ctx, s->last_ptr);
}

JSValue engine_split_module_syntax(JSContext *ctx, const char *code, size_t len, const char *file)
{
    JSValue pieces = JS_NewArray(ctx);
    if (JS_IsException(pieces))
        return pieces;
    __auto_type outer = splitting; /* Error.prepareStackTrace runs in mid-parse */
    splitting = (__typeof__(splitting)){ (const uint8_t *)code, (const uint8_t *)code, pieces, 0 };
    JSValue compiled = JS_Eval(ctx, code, len, file, JS_EVAL_FLAG_ASYNC | JS_EVAL_FLAG_COMPILE_ONLY);
    bool failed = JS_IsException(compiled) || cut_at(ctx, splitting.code + len);
    splitting = outer;
    JS_FreeValue(ctx, compiled);
    if (!failed)
        return pieces;
    JS_FreeValue(ctx, pieces);
    return JS_EXCEPTION;
}

static void add_name(JSContext *ctx, JSValueConst names, uint32_t *count, JSAtom name)
{
    JS_DefinePropertyValueUint32(ctx, names, (*count)++, JS_AtomToString(ctx, name), JS_PROP_C_W_E);
}

JSValue engine_imported_names(JSContext *ctx, const char *importer, const char *request)
{
    JSAtom name = JS_NewAtom(ctx, importer), source = JS_NewAtom(ctx, request);
    const JSModuleDef *m = js_find_loaded_module_by_name(ctx, name);
    JSValue names = JS_NewArray(ctx);
    uint32_t count = 0;
    if (m && !JS_IsException(names)) {
        const JSReqModuleEntry *requests = m->req_module_entries;
        for (int i = 0; i < m->import_entries_count; i++) {
            const JSImportEntry *entry = &m->import_entries[i];
            if (requests[entry->req_module_idx].module_name == source && entry->import_name != JS_ATOM__star_)
                add_name(ctx, names, &count, entry->import_name);
        }
        for (int i = 0; i < m->export_entries_count; i++) {
            const JSExportEntry *entry = &m->export_entries[i];
            if (entry->export_type == JS_EXPORT_TYPE_INDIRECT && entry->local_name != JS_ATOM__star_ &&
                requests[entry->u.req_module_idx].module_name == source)
                add_name(ctx, names, &count, entry->local_name);
        }
        for (int i = 0; i < m->star_export_entries_count; i++)
            if (requests[m->star_export_entries[i].req_module_idx].module_name == source)
                add_name(ctx, names, &count, JS_ATOM__star_);
    }
    JS_FreeAtom(ctx, name);
    JS_FreeAtom(ctx, source);
    return names;
}

static int evaluate_foreign_module(JSContext *ctx, JSModuleDef *m)
{
    JSValue filled = JS_Call(ctx, m->private_value, JS_UNDEFINED, 0, NULL);
    if (JS_IsException(filled))
        return -1;
    JS_FreeValue(ctx, filled);
    for (int i = 0; i < m->export_entries_count; i++) {
        JSValue value = JS_GetProperty(ctx, m->module_ns, m->export_entries[i].export_name);
        if (JS_IsException(value))
            return -1;
        set_value(ctx, m->export_entries[i].u.local.var_ref->pvalue, value);
    }
    return 0;
}

JSModuleDef *engine_foreign_module(JSContext *ctx, const char *name, JSValueConst names, JSValueConst space,
                                   JSValueConst fill)
{
    int64_t count;
    JSModuleDef *m = js_get_length64(ctx, &count, names) ? NULL : JS_NewCModule(ctx, name, evaluate_foreign_module);
    if (!m)
        return NULL;
    m->module_ns = js_dup(space);
    m->private_value = js_dup(fill);
    for (int64_t i = 0; i < count; i++) {
        JSValue item = JS_GetPropertyInt64(ctx, names, i);
        const char *text = JS_ToCString(ctx, item);
        bool failed = !text || JS_AddModuleExport(ctx, m, text) < 0;
        JS_FreeCString(ctx, text);
        JS_FreeValue(ctx, item);
        if (failed)
            return NULL;
    }
    return m;
}

/* The engine expects no module to be running while it links, but here one may have called require(). A running module
 * passes for an evaluated one meanwhile: the place of its evaluation's result, unused as yet, marks it. */
static int link_beneath_running_modules(JSContext *ctx, JSModuleDef *m)
{
    struct list_head *at;
    list_for_each(at, &ctx->loaded_modules) {
        JSModuleDef *each = list_entry(at, JSModuleDef, link);
        if (each->status == JS_MODULE_STATUS_EVALUATING) {
            each->status = JS_MODULE_STATUS_EVALUATED;
            each->eval_exception = JS_UNINITIALIZED;
        }
    }
    int failed = js_create_module_function(ctx, m) < 0 || js_link_module(ctx, m) < 0;
    list_for_each(at, &ctx->loaded_modules) {
        JSModuleDef *each = list_entry(at, JSModuleDef, link);
        if (JS_IsUninitialized(each->eval_exception)) {
            each->status = JS_MODULE_STATUS_EVALUATING;
            each->eval_exception = JS_UNDEFINED;
        }
    }
    return failed;
}

JSValue engine_evaluate_module(JSContext *ctx, const char *name)
{
    JSModuleDef *m = js_host_resolve_imported_module(ctx, "", name, JS_UNDEFINED);
    if (m && m->status == JS_MODULE_STATUS_EVALUATING)
        return JS_UNDEFINED;
    if (!m || js_resolve_module(ctx, m) < 0 || link_beneath_running_modules(ctx, m))
        return JS_EXCEPTION;
    JSValue promise = js_evaluate_module(ctx, m);
    JSValue space = JS_IsException(promise) ? JS_EXCEPTION : JS_GetModuleNamespace(ctx, m);
    if (!JS_IsException(space))
        return JS_NewArrayFrom(ctx, 2, (JSValue[]){ promise, space });
    JS_FreeValue(ctx, promise);
    return JS_EXCEPTION;
}

/* A module that still awaits, or whose namespace another exports, is pointed to from objects that a script may hold. */
static bool modules_can_be_freed(JSContext *ctx)
{
    struct list_head *at;
    list_for_each(at, &ctx->loaded_modules) {
        const JSModuleDef *m = list_entry(at, JSModuleDef, link);
        if (m->async_evaluation && m->status != JS_MODULE_STATUS_EVALUATED)
            return false;
        if (m->has_tla && m->eval_has_exception)
            return false;
        for (int i = 0; i < m->export_entries_count; i++)
            if (m->export_entries[i].local_name == JS_ATOM__star_)
                return false;
    }
    return true;
}

void engine_forget_modules(JSContext *ctx)
{
    if (modules_can_be_freed(ctx))
        js_free_modules(ctx, JS_FREE_MODULE_ALL);
    struct list_head *at;
    list_for_each(at, &ctx->loaded_modules) {
        JSModuleDef *m = list_entry(at, JSModuleDef, link);
        JS_FreeAtom(ctx, m->module_name);
        m->module_name = JS_ATOM_empty_string;
    }
}
