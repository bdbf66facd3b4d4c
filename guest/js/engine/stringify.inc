/* JSON.stringify for plain data, read straight from the engine's structures. It runs none of the script's code, so at
 * anything else (a getter, a toJSON, a proxy, a cycle) it can give up unnoticed, and the engine starts again. */

#define always_inlined inline __attribute__((always_inline))

enum { PLAIN_DEPTH = 64 };

typedef struct {
    StringBuffer out;
    JSString *gap;
    int depth;
    const JSObject *open[PLAIN_DEPTH];
} plain_writer;

static always_inlined void put_mark(StringBuffer *out, char mark)
{
    if (likely(out->len < out->size && !out->is_wide_char))
        ((char *)&out->str[1])[out->len++] = mark;
    else
        string_buffer_putc8(out, (uint8_t)mark);
}

static always_inlined bool needs_escape(uint32_t unit)
{
    return unit < ' ' || unit == '"' || unit == '\\' || is_surrogate(unit);
}

static no_inline void put_any_string(StringBuffer *out, JSString *text)
{
    static const char escaped[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    uint32_t from = 0;
    put_mark(out, '"');
    for (int at = 0, next = 0; at < text->len; at = next) {
        uint32_t point = (uint32_t)string_getc(text, &next);
        if (!needs_escape(point))
            continue;
        string_buffer_concat(out, text, from, (uint32_t)at);
        from = (uint32_t)next;
        const char *known = point && point < 0x80 ? strchr(escaped, (int)point) : NULL;
        char escape[8] = { '\\', known ? letters[known - escaped] : 0 };
        string_buffer_write8(out, (uint8_t *)escape, known ? 2 : snprintf(escape, sizeof escape, "\\u%04x", point));
    }
    string_buffer_concat(out, text, from, text->len);
    put_mark(out, '"');
}

static always_inlined void put_string(StringBuffer *out, JSString *text)
{
    int len = text->len, at = 0;
    if (!text->is_wide_char && !out->is_wide_char && len < out->size - out->len - 1) {
        const uint8_t *from = str8(text);
        uint8_t *to = (uint8_t *)&out->str[1] + out->len;
        for (*to++ = '"'; at < len && !needs_escape(from[at]); at++)
            to[at] = from[at];
        if (at == len) {
            to[len] = '"';
            out->len += len + 2;
            return;
        }
    }
    put_any_string(out, text);
}

static no_inline void put_line(plain_writer *w)
{
    put_mark(&w->out, '\n');
    for (int level = 0; level < w->depth; level++)
        string_buffer_concat(&w->out, w->gap, 0, w->gap->len);
}

static bool put_container(plain_writer *w, JSObject *object);

static no_inline void put_scalar(StringBuffer *out, JSValueConst value)
{
    char digits[32];
    JSDTOATempMem scratch;
    int tag = JS_VALUE_GET_NORM_TAG(value);
    size_t len = 0;
    if (tag == JS_TAG_INT)
        len = i32toa(digits, JS_VALUE_GET_INT(value));
    else if (tag == JS_TAG_FLOAT64 && isfinite(JS_VALUE_GET_FLOAT64(value)))
        len = (size_t)js_dtoa(digits, JS_VALUE_GET_FLOAT64(value), 10, 0, JS_DTOA_FORMAT_FREE, &scratch);
    digits[len] = 0;
    const char *text = len ? digits : tag != JS_TAG_BOOL ? "null" : JS_VALUE_GET_BOOL(value) ? "true" : "false";
    while (*text)
        put_mark(out, *text++);
}

static always_inlined bool put_value(plain_writer *w, JSValueConst value)
{
    int tag = JS_VALUE_GET_TAG(value);
    if (tag == JS_TAG_STRING) {
        put_string(&w->out, JS_VALUE_GET_STRING(value));
    } else if (tag == JS_TAG_OBJECT) {
        return put_container(w, JS_VALUE_GET_OBJ(value));
    } else if (tag == JS_TAG_STRING_ROPE) {
        JSValue flat = JS_ToString(w->out.ctx, value);
        if (JS_IsException(flat))
            return !string_buffer_set_error(&w->out);
        put_any_string(&w->out, JS_VALUE_GET_STRING(flat));
        JS_FreeValue(w->out.ctx, flat);
    } else if (JS_IsNumber(value) || tag == JS_TAG_BOOL || tag == JS_TAG_NULL || tag == JS_TAG_UNDEFINED) {
        put_scalar(&w->out, value);
    } else {
        return false;
    }
    return !w->out.error_status;
}

static always_inlined void put_separator(plain_writer *w, int written)
{
    if (written)
        put_mark(&w->out, ',');
    if (w->gap->len)
        put_line(w);
}

/* These two return how many they wrote, or -1. */

static int put_items(plain_writer *w, const JSObject *array)
{
    JSValueConst length = array->prop[0].u.value;
    if (!array->fast_array || JS_VALUE_GET_TAG(length) != JS_TAG_INT || JS_VALUE_GET_INT(length) != array->u.array.count)
        return -1;
    for (int i = 0; i < JS_VALUE_GET_INT(length); i++) {
        put_separator(w, i);
        if (!put_value(w, array->u.array.u.values[i]))
            return -1;
    }
    return JS_VALUE_GET_INT(length);
}

static int put_members(plain_writer *w, const JSObject *object)
{
    JSContext *ctx = w->out.ctx;
    const JSShapeProperty *key = get_shape_prop(object->shape);
    int written = 0;
    for (int i = 0; i < object->shape->prop_count; i++, key++) {
        if (key->atom == JS_ATOM_NULL || !(key->flags & JS_PROP_ENUMERABLE))
            continue;
        if (__JS_AtomIsTaggedInt(key->atom) || key->flags & JS_PROP_TMASK)
            return -1;
        JSString *name = ctx->rt->atom_array[key->atom];
        uint32_t index;
        if (name->atom_type != JS_ATOM_TYPE_STRING || JS_IsUndefined(object->prop[i].u.value))
            continue;
        if (name->len == 10 && JS_AtomIsArrayIndex(ctx, &index, key->atom)) /* these too come first, in order */
            return -1;
        put_separator(w, written++);
        put_string(&w->out, name);
        put_mark(&w->out, ':');
        if (w->gap->len)
            put_mark(&w->out, ' ');
        if (!put_value(w, object->prop[i].u.value))
            return -1;
    }
    return written;
}

static bool put_container(plain_writer *w, JSObject *object)
{
    for (JSObject *holder = object; holder; holder = holder->shape->proto) {
        bool is_ordinary = holder->class_id == JS_CLASS_OBJECT || holder->class_id == JS_CLASS_ARRAY;
        if (!is_ordinary || find_own_property1(holder, JS_ATOM_toJSON))
            return false;
    }
    for (int level = 0; level < w->depth; level++) {
        if (w->open[level] == object)
            return false;
    }
    if (w->depth == PLAIN_DEPTH)
        return false;
    w->open[w->depth++] = object;
    bool is_array = object->class_id == JS_CLASS_ARRAY;
    put_mark(&w->out, is_array ? '[' : '{');
    int written = is_array ? put_items(w, object) : put_members(w, object);
    w->depth--;
    if (written > 0 && w->gap->len)
        put_line(w);
    put_mark(&w->out, is_array ? ']' : '}');
    return written >= 0 && !w->out.error_status;
}

static JSValue stringify_plain(JSContext *ctx, JSValueConst value, JSValueConst gap)
{
    plain_writer w;
    w.gap = JS_VALUE_GET_STRING(gap);
    w.depth = 0;
    if (JS_IsUndefined(value))
        return JS_UNDEFINED;
    if ((string_buffer_init(ctx, &w.out, 200) == 0 && put_value(&w, value)) || w.out.error_status)
        return string_buffer_end(&w.out);
    string_buffer_free(&w.out);
    return JS_UNDEFINED;
}
