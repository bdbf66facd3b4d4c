/* JSON straight into the engine's values, in one pass. Objects with the same keys share one layout, so a key is looked
 * up once for all the records of a list. */
#include "core/base/decimal.h"
#include "core/base/json.h"
#include "core/base/utf8.h"
#include "js/values.h"
#include "kernel/heap.h"

#include <dtoa.h>
#include <math.h>
#include <stdio.h>

enum { LAYOUTS = 32, WIDEST_LAYOUT = 128, EXACT_DIGITS = 15, PARSE_DEPTH = 100 };

#define MOST_SAFE_INTEGER ((UINT64_C(1) << 53) - 1)

typedef struct {
    JSValue model;
    bytes *keys; /* NULL while the layout is unused */
    size_t count;
} layout;

typedef struct {
    realm *r; /* NULL for JSON.parse, which knows no tags, and makes a double of every number */
    JSContext *ctx;
    const char *start, *at, *end;
    decode_problem *problem;
    /* Members and items whose container is still open. A key is as written, without its quotes. */
    JSValue *values;
    bytes *keys;
    size_t count, capacity;
    buf scratch;
    layout *layouts; /* made for the first object */
} decoder;

static JSValue malformed(decoder *d)
{
    snprintf(d->problem->message, sizeof d->problem->message,
             "The call was made, but its result is not valid JSON at byte %zu.", (size_t)(d->at - d->start));
    return JS_EXCEPTION;
}

static char peek(decoder *d)
{
    while (*d->at == ' ' || *d->at == '\n' || *d->at == '\r' || *d->at == '\t')
        d->at++;
    return *d->at;
}

static bool accept(decoder *d, char wanted)
{
    bool found = peek(d) == wanted;
    d->at += found;
    return found;
}

/* After the opening quote. Sets *is_plain if the text is ASCII with no escape. */
static bool scan_string(decoder *d, bytes *out, bool *is_plain)
{
    const char *at = d->at;
    *is_plain = true;
    for (;; at++) {
        int8_t c = (int8_t)*at;
        if (c >= ' ' && c != '"' && c != '\\')
            continue;
        if (c == '"')
            break;
        if (c >= 0 && (c != '\\' || !*++at))
            return false;
        *is_plain = false;
    }
    *out = (bytes){ d->at, (size_t)(at - d->at) };
    d->at = at + 1;
    return true;
}

static int32_t read_hex(const char *at)
{
    int32_t unit = 0;
    for (int i = 0; i < 4; i++) {
        char c = at[i], lower = (char)(c | 0x20);
        if ((c < '0' || c > '9') && (lower < 'a' || lower > 'f'))
            return -1;
        unit = unit * 16 + (c <= '9' ? c - '0' : lower - 'a' + 10);
    }
    return unit;
}

/* At the letter after a backslash. Returns the last byte used, or NULL. The engine reads a surrogate written as three
 * bytes as that code unit, so pairs need no joining. */
static const char *unescape(const char *at, buf *out)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *known = strchr(letters, *at);
    int32_t unit = known ? meanings[known - letters] : *at == 'u' ? read_hex(at + 1) : -1;
    if (unit < 0)
        return NULL;
    if (unit >= 0x800)
        buf_add_char(out, (char)(0xE0 | unit >> 12));
    if (unit >= 0x80)
        buf_add_char(out, (char)(unit >= 0x800 ? 0x80 | (unit >> 6 & 0x3F) : 0xC0 | unit >> 6));
    buf_add_char(out, (char)(unit >= 0x80 ? 0x80 | (unit & 0x3F) : unit));
    return known ? at : at + 4;
}

static JSValue make_string(decoder *d, bytes written)
{
    if (!utf8_valid(written))
        return malformed(d);
    const char *at = written.ptr, *end = at + written.len, *escape = memchr(at, '\\', written.len);
    if (!escape)
        return JS_NewStringLen(d->ctx, written.ptr, written.len);
    buf_truncate(&d->scratch, 0);
    for (; escape; escape = memchr(at, '\\', (size_t)(end - at))) {
        buf_add(&d->scratch, (bytes){ at, (size_t)(escape - at) });
        if (!(at = unescape(escape + 1, &d->scratch)))
            return malformed(d);
        at++;
    }
    buf_add(&d->scratch, (bytes){ at, (size_t)(end - at) });
    return d->scratch.failed ? JS_ThrowOutOfMemory(d->ctx) : JS_NewStringLen(d->ctx, d->scratch.ptr, d->scratch.len);
}

static JSValue read_string(decoder *d)
{
    bytes written;
    bool is_plain;
    if (!scan_string(d, &written, &is_plain))
        return malformed(d);
    return is_plain ? engine_ascii_string(d->ctx, written.ptr, written.len) : make_string(d, written);
}

static JSValue revive_take(decoder *d, const char *how, JSValue text)
{
    JSValue value = JS_IsException(text) ? text : realm_call(d->r, "values", how, 1, &text);
    JS_FreeValue(d->ctx, text);
    return value;
}

/* A number with more digits than a double is sure to keep, or with an exponent. */
static JSValue make_long_number(decoder *d, bytes text, bool is_integer)
{
    decimal written, kept;
    if (!decimal_parse(text, &written))
        return malformed(d);
    JSATODTempMem reading;
    double number = js_atod(text.ptr, NULL, 10, 0, &reading);
    if (!d->r)
        return JS_NewNumber(d->ctx, number);
    if (is_integer && fabs(number) > (double)MOST_SAFE_INTEGER)
        return engine_bigint_take(d->ctx, JS_NewStringLen(d->ctx, text.ptr, text.len));
    char shortest[32];
    JSDTOATempMem writing;
    bytes digits = { shortest, (size_t)js_dtoa(shortest, number, 10, 0, JS_DTOA_FORMAT_FREE, &writing) };
    if (decimal_parse(digits, &kept) && decimal_compare(&written, &kept) == 0)
        return JS_NewNumber(d->ctx, number);
    return revive_take(d, "exactNumber", JS_NewStringLen(d->ctx, text.ptr, text.len));
}

static size_t read_digits(const char **at, uint64_t *total)
{
    const char *first = *at;
    for (; **at >= '0' && **at <= '9'; ++*at)
        *total = *total * 10 + (uint64_t)(**at - '0');
    return (size_t)(*at - first);
}

static JSValue read_number(decoder *d)
{
    static const double powers[] = { 1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14 };
    const char *first = d->at, *digits = first + (*first == '-'), *at = digits;
    uint64_t total = 0;
    size_t whole = read_digits(&at, &total), places = 0;
    bool has_point = *at == '.';
    if (has_point) {
        at++;
        places = read_digits(&at, &total);
    }
    if (whole == 0 || (whole > 1 && *digits == '0') || (has_point && places == 0))
        return malformed(d);
    bool has_exponent = *at == 'e' || *at == 'E';
    if (has_exponent) {
        at += at[1] == '+' || at[1] == '-' ? 2 : 1;
        read_digits(&at, &total);
    }
    d->at = at;
    if (has_exponent || whole + places > EXACT_DIGITS)
        return make_long_number(d, (bytes){ first, (size_t)(at - first) }, !has_point && !has_exponent);
    double size = (double)total / powers[places]; /* both are exact, so the quotient is rounded once */
    return JS_NewNumber(d->ctx, first == digits ? size : -size);
}

static JSValue read_word(decoder *d, bytes word, JSValue meaning)
{
    if (!bytes_starts((bytes){ d->at, (size_t)(d->end - d->at) }, word))
        return malformed(d);
    d->at += word.len;
    return meaning;
}

static bool push_take(decoder *d, bytes key, JSValue value)
{
    if (JS_IsException(value))
        return false;
    if (d->count == d->capacity) {
        d->capacity = d->capacity * 2 + 16;
        d->values = task_resize_array(d->values, d->capacity, sizeof *d->values);
        d->keys = task_resize_array(d->keys, d->capacity, sizeof *d->keys);
    }
    d->keys[d->count] = key;
    d->values[d->count++] = value;
    return true;
}

static JSValue read_value(decoder *d, unsigned depth);

static JSValue read_array(decoder *d, unsigned depth)
{
    size_t base = d->count;
    if (accept(d, ']'))
        return JS_NewArray(d->ctx);
    do {
        if (!push_take(d, (bytes){ 0 }, read_value(d, depth)))
            return JS_EXCEPTION;
    } while (accept(d, ','));
    if (!accept(d, ']'))
        return malformed(d);
    int count = (int)(d->count - base);
    d->count = base;
    return JS_NewArrayFrom(d->ctx, count, d->values + base);
}

static layout *layout_for(decoder *d, const bytes *keys, size_t count, bool *matches)
{
    size_t hash = count;
    for (size_t i = 0; i < count; i++)
        hash = hash * 33 + keys[i].len + (uint8_t)keys[i].ptr[0];
    if (!d->layouts)
        d->layouts = task_zalloc(LAYOUTS * sizeof *d->layouts);
    layout *found = &d->layouts[hash % LAYOUTS];
    *matches = found->keys && found->count == count;
    for (size_t i = 0; *matches && i < count; i++) {
        *matches = keys[i].len == found->keys[i].len;
        for (size_t at = 0; *matches && at < keys[i].len; at++)
            *matches = keys[i].ptr[at] == found->keys[i].ptr[at];
    }
    return found;
}

static void forget_layout(decoder *d, layout *l)
{
    if (l->keys)
        JS_FreeValue(d->ctx, l->model);
    task_free(l->keys);
}

static JSValue build_object(decoder *d, size_t base)
{
    JSValue object = JS_NewObject(d->ctx);
    for (size_t i = base; i < d->count && !JS_IsException(object); i++) {
        JSValue key = make_string(d, d->keys[i]);
        JSAtom atom = JS_IsException(key) ? JS_ATOM_NULL : JS_ValueToAtom(d->ctx, key);
        if (atom == JS_ATOM_NULL ||
            JS_DefinePropertyValue(d->ctx, object, atom, JS_DupValue(d->ctx, d->values[i]), JS_PROP_C_W_E) < 0) {
            JS_FreeValue(d->ctx, object);
            object = JS_EXCEPTION;
        }
        JS_FreeAtom(d->ctx, atom);
        JS_FreeValue(d->ctx, key);
    }
    while (d->count > base)
        JS_FreeValue(d->ctx, d->values[--d->count]);
    return object;
}

static JSValue close_object(decoder *d, size_t base, unsigned depth)
{
    size_t count = d->count - base;
    const bytes *keys = d->keys + base;
    if (d->r && count == 1 && bytes_starts(keys[0], BYTES(JSON_TAG_PREFIX)))
        return revive_take(d, "untag", build_object(d, base));
    if (count > WIDEST_LAYOUT || depth == 1) /* the outermost object has no siblings */
        return build_object(d, base);
    bool matches;
    layout *l = layout_for(d, keys, count, &matches);
    if (matches) {
        d->count = base;
        return engine_object_like(d->ctx, l->model, d->values + base);
    }
    JSValue object = build_object(d, base);
    if (engine_layout_size(object) == (int)count) { /* not so if a key came twice */
        forget_layout(d, l);
        *l = (layout){ JS_DupValue(d->ctx, object), (bytes *)(void *)task_memdup(keys, count * sizeof *keys), count };
    }
    return object;
}

static JSValue read_object(decoder *d, unsigned depth)
{
    size_t base = d->count;
    if (accept(d, '}'))
        return JS_NewObject(d->ctx);
    do {
        bytes key;
        bool is_plain;
        if (!accept(d, '"') || !scan_string(d, &key, &is_plain) || !accept(d, ':'))
            return malformed(d);
        if (!push_take(d, key, read_value(d, depth)))
            return JS_EXCEPTION;
    } while (accept(d, ','));
    return accept(d, '}') ? close_object(d, base, depth) : malformed(d);
}

static JSValue read_container(decoder *d, unsigned depth)
{
    unsigned most = d->r ? d->r->script->value_depth : PARSE_DEPTH;
    if (depth < most ||
        (depth == most && bytes_starts((bytes){ d->at, (size_t)(d->end - d->at) }, BYTES("{\"" JSON_TAG_PREFIX))))
        return *d->at++ == '[' ? read_array(d, depth + 1) : read_object(d, depth + 1);
    snprintf(d->problem->message, sizeof d->problem->message,
             "The call was made, but its result is past the limit on nesting (value_depth = %u).", most);
    d->problem->is_limit = true;
    return JS_EXCEPTION;
}

static JSValue read_value(decoder *d, unsigned depth)
{
    switch (peek(d)) {
    case '"':
        d->at++;
        return read_string(d);
    case '[':
    case '{':
        return read_container(d, depth);
    case 't':
        return read_word(d, BYTES("true"), JS_TRUE);
    case 'f':
        return read_word(d, BYTES("false"), JS_FALSE);
    case 'n':
        return read_word(d, BYTES("null"), JS_NULL);
    default:
        return read_number(d);
    }
}

static JSValue decode(JSContext *ctx, realm *r, bytes text, decode_problem *problem)
{
    decoder d = { r, ctx, text.ptr, text.ptr, text.ptr + text.len, problem };
    JSValue value = read_value(&d, 0);
    peek(&d);
    if (!JS_IsException(value) && d.at != d.end) {
        JS_FreeValue(d.ctx, value);
        value = malformed(&d);
    }
    while (d.count)
        JS_FreeValue(d.ctx, d.values[--d.count]);
    for (size_t i = 0; d.layouts && i < LAYOUTS; i++)
        forget_layout(&d, &d.layouts[i]);
    task_free(d.layouts);
    task_free(d.values);
    task_free(d.keys);
    buf_free(&d.scratch);
    return problem->message[0] ? JS_UNDEFINED : value;
}

JSValue value_decode(realm *r, bytes text, decode_problem *problem)
{
    return decode(r->ctx, r, text, problem);
}

JSValue embedder_parse_json(JSContext *ctx, const char *text, size_t len)
{
    decode_problem problem = { 0 };
    return decode(ctx, NULL, (bytes){ text, len }, &problem);
}
