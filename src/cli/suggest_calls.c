#include "cli/suggest_calls.h"

#include "core/base/utf8.h"
#include "core/policy/policy.h"

/* Past these, a rule is loosened so that a person can still read it. */
enum { MOST_RULES = 20, MOST_FIELDS = 50, MOST_VALUES = 50, LONGEST_VALUE = 200, DEEPEST_FIELD = 8 };

filed *file_take(workshop *w, map *set, buf *text)
{
    filed *item = text->failed ? NULL : map_find(set, buf_bytes(text));
    const char *copy = item || text->failed ? NULL : arena_copy(&w->arena, buf_bytes(text));
    if (copy && (item = arena_alloc(&w->arena, sizeof *item))) {
        item->node.key = (bytes){ copy, text->len };
        map_insert(set, &item->node);
    }
    buf_free(text);
    w->failed |= !item;
    if (item)
        item->count++;
    return item;
}

static bool is_unseen(uint32_t code)
{
    return code < ' ' || (code >= 0x7F && code <= 0xA0) || code == 0x61C || (code >= 0x2000 && code <= 0x200F) ||
           (code >= 0x2028 && code <= 0x202F) || (code >= 0x205F && code <= 0x206F) || code == 0xFEFF;
}

void add_quoted(buf *out, bytes text)
{
    buf_add_char(out, '"');
    for (size_t len; text.len; text = bytes_from(text, len)) {
        len = utf8_char_len(text);
        uint32_t code = (uint8_t)text.ptr[0] & (len > 1 ? 0xFFU >> (len + 1) : 0xFFU);
        for (size_t i = 1; i < len; i++)
            code = code << 6 | ((uint8_t)text.ptr[i] & 0x3F);
        if (len == 0 || is_unseen(code))
            buf_printf(out, "\\u%04x", (unsigned)code);
        else
            buf_printf(out, "%s%.*s", code == '"' || code == '\\' ? "\\" : "", (int)len, text.ptr);
        len += len == 0;
    }
    buf_add_char(out, '"');
}

static void add_step(buf *name, bytes key)
{
    static const char *const keywords[] = { "not", "exists", "and", "or", "if", "after" };
    bool is_plain = key.len && (key.ptr[0] < '0' || key.ptr[0] > '9') &&
                    strspn(key.ptr, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == key.len;
    for (size_t i = 0; i < COUNT(keywords); i++)
        is_plain &= !bytes_is(key, keywords[i]);
    if (is_plain) {
        buf_printf(name, "%s%.*s", name->len ? "." : "", BYTES_ARG(key));
        return;
    }
    buf_add_char(name, '[');
    add_quoted(name, key);
    buf_add_char(name, ']');
}

static void file_value(workshop *w, map *fields, bytes name, const json *value)
{
    buf text = { 0 };
    buf_add(&text, name);
    filed *f = file_take(w, fields, &text);
    scalar seen = scalar_of(value);
    if (!f || seen.kind == SCALAR_ABSENT || (seen.kind == SCALAR_NUMBER && value->type != JSON_NUMBER) ||
        (seen.kind == SCALAR_TEXT && (seen.text.len > LONGEST_VALUE || bytes_is(seen.text, "[redacted]"))))
        return;
    if (seen.kind == SCALAR_TEXT)
        add_quoted(&text, seen.text);
    else
        json_write(&text, value);
    filed *item = file_take(w, &f->inner, &text);
    if (item)
        item->value = value;
}

/* Files each value under its field, both as a policy writes them. */
static void gather(workshop *w, map *fields, buf *name, const json *holder, int depth)
{
    JSON_EACH (value, holder) {
        if (holder->type == JSON_OBJECT && bytes_starts(value->key, BYTES(JSON_TAG_PREFIX)))
            continue;
        size_t len = name->len;
        if (holder->type == JSON_ARRAY)
            buf_add_text(name, "[*]");
        else
            add_step(name, value->key);
        if (scalar_of(value).kind != SCALAR_OTHER)
            file_value(w, fields, buf_bytes(name), value);
        else if (depth < DEEPEST_FIELD)
            gather(w, fields, name, value, depth + 1);
        buf_truncate(name, len);
    }
}

/* The calls that one rule is to allow: `only`, or all if that is NULL. */
typedef struct {
    const map *calls;
    const filed *only;
} group;

static const filed *next_call(group g, const filed *previous)
{
    if (g.only)
        return previous ? NULL : g.only;
    return previous ? map_after(g.calls, previous->node.key) : map_first(g.calls);
}

static map fields_of(workshop *w, group g)
{
    map fields = { 0 };
    buf name = { 0 };
    for (const filed *c = next_call(g, NULL); c; c = next_call(g, c))
        if (c->value->type == JSON_OBJECT)
            gather(w, &fields, &name, c->value, 1);
    w->failed |= name.failed;
    buf_free(&name);
    return fields;
}

/* The engine itself says whether the calls would pass. */
static bool holds_for(group g, bytes test)
{
    arena scratch = { 0 };
    buf text = { 0 };
    buf_add_text(&text, "allow call t if ");
    buf_add(&text, test);
    policy p;
    bool holds =
        !text.failed && policy_parse(&scratch, buf_bytes(&text), &(json){ .type = JSON_OBJECT }, &p, NULL) == HUTCH_OK;
    for (const filed *c = next_call(g, NULL); c && holds; c = next_call(g, c)) {
        condition_input input;
        condition_input_start(&input, c->value);
        holds = c->value->type == JSON_OBJECT && condition_is_sure(p.first->condition, true, &input);
    }
    buf_free(&text);
    arena_free(&scratch);
    return holds;
}

static void add_range(buf *out, bytes name, const map *values)
{
    const filed *ends[2] = { 0 };
    FILED_EACH (item, values) {
        scalar value = scalar_of(item->value);
        for (size_t i = 0; i < 2; i++) {
            scalar end = scalar_of(ends[i] ? ends[i]->value : NULL);
            if (!ends[i] || (scalar_compare(&value, &end) > 0) == i)
                ends[i] = item;
        }
    }
    if (ends[0] && ends[0]->value->type == JSON_NUMBER)
        buf_printf(out, "%.*s >= %.*s and %.*s <= %.*s", BYTES_ARG(name), BYTES_ARG(ends[0]->node.key), BYTES_ARG(name),
                   BYTES_ARG(ends[1]->node.key));
}

static void add_values(buf *out, bytes name, const map *values)
{
    if (values->count > MOST_VALUES) {
        add_range(out, name, values);
        return;
    }
    size_t count = 0;
    buf_printf(out, "%.*s %s", BYTES_ARG(name), values->count == 1 ? "== " : "in [");
    FILED_EACH (item, values)
        buf_printf(out, "%s%.*s", count++ ? ", " : "", BYTES_ARG(item->node.key));
    buf_add_text(out, count == 1 ? "" : "]");
}

/* Adds the narrowest test of one field that the whole group passes, if there is one. `seen` may be NULL. */
static void add_test(buf *out, group g, bytes name, const filed *seen)
{
    buf tests[2] = { 0 };
    if (seen && seen->inner.count) {
        add_values(&tests[0], name, &seen->inner);
        buf_printf(&tests[1], "(not %.*s exists or %.*s)", BYTES_ARG(name), BYTES_ARG(buf_bytes(&tests[0])));
    } else {
        buf_printf(&tests[0], "not %.*s exists", BYTES_ARG(name));
    }
    bool added = false;
    for (size_t i = 0; i < COUNT(tests); i++) {
        if (!added && (added = holds_for(g, buf_bytes(&tests[i]))))
            buf_printf(out, "%s%.*s", out->len ? " and " : " if ", BYTES_ARG(buf_bytes(&tests[i])));
        out->failed |= tests[i].failed;
        buf_free(&tests[i]);
    }
}

static void file_condition(workshop *w, group g, const map *all_fields, map *conditions)
{
    map fields = g.only ? fields_of(w, g) : *all_fields;
    buf text = { 0 };
    size_t count = 0;
    FILED_EACH (f, all_fields)
        if (count++ < MOST_FIELDS)
            add_test(&text, g, f->node.key, map_find(&fields, f->node.key));
    file_take(w, conditions, &text);
}

void suggest_calls(workshop *w, const filed *called, buf *out)
{
    bytes tool_name = called->node.key;
    const map *calls = &called->inner;
    map all_fields = fields_of(w, (group){ calls, NULL }), conditions = { 0 };
    for (const filed *c = map_first(calls); c && calls->count <= MOST_RULES; c = map_after(calls, c->node.key))
        file_condition(w, (group){ calls, c }, &all_fields, &conditions);
    if (calls->count > MOST_RULES)
        file_condition(w, (group){ calls, NULL }, &all_fields, &conditions);
    FILED_EACH (c, &conditions) {
        buf_printf(out, "allow call %.*s%.*s\n", BYTES_ARG(tool_name), BYTES_ARG(c->node.key));
        if (c->node.key.len == 0)
            break; /* it comes first, and would make the others void */
    }
    buf_printf(out, "limit call %.*s to %zu calls\n", BYTES_ARG(tool_name), called->count);
}
