#include "core/policy/parse_value.h"

#include "core/base/suggest.h"

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* What follows the last thing taken, with no space passed over. */
static bytes adjacent(const scanner *s)
{
    return bytes_from(s->line.text, (size_t)(s->taken - s->line.text.ptr));
}

/* A `"` is next. */
static bool parse_string(scanner *s, bytes *out)
{
    bytes rest = scan_rest(s);
    size_t end = 1;
    while (end < rest.len && rest.ptr[end] != '"')
        end += rest.ptr[end] == '\\' ? 2 : 1;
    if (end >= rest.len)
        return scan_fail(s, rest.ptr, "this text is never closed; end it with a straight double quote");
    json *parsed;
    hutch_status status = json_parse(s->arena, (bytes){ rest.ptr, end + 1 }, 1, &parsed, NULL);
    if (status == HUTCH_NO_MEMORY)
        return scan_fail_memory(s);
    if (status != HUTCH_OK)
        return scan_fail(s, rest.ptr, "text is written as in JSON; write `\\\\` for a backslash and `\\t` for a tab");
    scan_take(s, end + 1);
    *out = parsed->text;
    return true;
}

/* After a `[`: the rest of [*] or ["key"]. */
static bool parse_bracket_step(scanner *s, bool first, bytes *step)
{
    *step = (bytes){ 0 };
    bytes rest = scan_rest(s);
    if (bytes_starts(rest, BYTES("\""))) {
        if (!parse_string(s, step))
            return false;
    } else if (first || !scan_symbol(s, "*")) {
        return scan_fail(s, rest.ptr, "write `items[*]` for the items of a list, or `[\"a key\"]` for an unusual key");
    }
    return scan_symbol(s, "]") || scan_fail_expecting(s, "`]`", "");
}

static bool parse_name_step(scanner *s, const char *expected, bytes *step)
{
    *step = scan_name_in(scan_rest(s));
    if (step->len == 0)
        return scan_fail_expecting(s, expected, "");
    scan_take(s, step->len);
    return true;
}

static bool parse_steps(scanner *s, const char *expected, bytes steps[FIELD_MOST_STEPS], field *out)
{
    *out = (field){ .steps = steps, .count = 1 };
    if (!(scan_symbol(s, "[") ? parse_bracket_step(s, true, steps) : parse_name_step(s, expected, steps)))
        return false;
    for (;;) {
        bool dot = bytes_starts(adjacent(s), BYTES("."));
        if (!dot && !bytes_starts(adjacent(s), BYTES("[")))
            return true;
        if (out->count == FIELD_MOST_STEPS)
            return scan_fail(s, s->taken, "a field may have at most %d parts", FIELD_MOST_STEPS);
        scan_take(s, 1);
        bytes *step = &steps[out->count++];
        if (!(dot ? parse_name_step(s, "a name after the dot", step) : parse_bracket_step(s, false, step)))
            return false;
        out->many |= !step->ptr;
    }
}

typedef struct {
    map_node node;
    subject subject;
} subject_entry;

const subject *parse_subject(scanner *s, const char *expected, bytes *text)
{
    const char *start = scan_rest(s).ptr;
    bool in_context = scan_symbol(s, "$");
    bytes steps[FIELD_MOST_STEPS];
    field parsed;
    if (!parse_steps(s, in_context ? "a name from the context after `$` (a number has no `$`)" : expected, steps,
                     &parsed))
        return NULL;
    *text = scan_since(s, start);
    subject_entry *entry = map_find(&s->subjects, *text);
    if (entry)
        return &entry->subject;
    entry = scan_alloc(s, sizeof *entry + parsed.count * sizeof *steps);
    if (!entry)
        return NULL;
    parsed.steps = memcpy(entry + 1, steps, parsed.count * sizeof *steps);
    entry->subject = (subject){ parsed, in_context ? s->context : NULL, s->subjects.count };
    entry->node.key = *text;
    map_insert(&s->subjects, &entry->node);
    return &entry->subject;
}

bool parse_require_in_context(scanner *s, const subject *name, bytes text)
{
    const json *holder = s->context;
    for (size_t i = 0; i < name->field.count && name->field.steps[i].ptr && holder->type != JSON_NULL; i++) {
        suggestion near = { .wanted = name->field.steps[i] };
        const json *found = json_member(holder, near.wanted);
        if (found) {
            holder = found;
            continue;
        }
        JSON_EACH (member, holder)
            suggest_offer(&near, member->key);
        if (near.best.len)
            return scan_fail(s, text.ptr, "the context has no `%.*s`; did you mean `%s%.*s`?", SHOWN_ARG(text),
                             i ? "" : "$", SHOWN_ARG(near.best));
        return scan_fail(s, text.ptr, "the context has no `%.*s`; give it in the sandbox's `context`", SHOWN_ARG(text));
    }
    return true;
}

/* Like scalar_of(), but a fraction with too many digits becomes the double that it stands for. */
static bool settle(scanner *s, const json *value, const char *at, scalar *out)
{
    *out = scalar_of(value);
    if (out->kind != SCALAR_OTHER || value->type != JSON_NUMBER)
        return true;
    char storage[DECIMAL_DOUBLE_TEXT];
    bytes text = decimal_as_read(value->text, storage);
    if (text.len == 0)
        return scan_fail(s, at, "this number is too large for a double");
    json rounded = { .type = JSON_NUMBER, .text = { arena_copy(s->arena, text), text.len } };
    if (!rounded.text.ptr)
        return scan_fail_memory(s);
    *out = scalar_of(&rounded);
    return true;
}

static bool parse_number(scanner *s, bool in_list, scalar *out)
{
    bytes rest = scan_rest(s), text = { rest.ptr, 0 };
    while (text.len < rest.len && (uint8_t)rest.ptr[text.len] < 0x80 && !strchr(" \t,()[]#;&|", rest.ptr[text.len]))
        text.len++;
    scan_take(s, text.len);
    rest = adjacent(s);
    bool grouped = !in_list && rest.len > 1 && (rest.ptr[0] == ',' || rest.ptr[0] == ' ') && is_digit(rest.ptr[1]);
    if (grouped || memchr(text.ptr, '_', text.len))
        return scan_fail(s, text.ptr,
                         "write a number without separators, and with a point for a fraction: 10000 or 0.5");
    decimal number;
    if (!decimal_parse(text, &number))
        return scan_fail(
            s, text.ptr,
            "`%.*s` is not a number such as 10000 or 0.5, with no unit; text and dates go in double quotes",
            SHOWN_ARG(text));
    return settle(s, &(json){ .type = JSON_NUMBER, .text = text }, text.ptr, out);
}

static bool take_context_list(scanner *s, const json *list, const char *at, operand *out)
{
    out->is_list = true;
    out->items = scan_alloc(s, ((size_t)list->count + 1) * sizeof *out->items);
    if (!out->items)
        return false;
    JSON_EACH (item, list)
        if (!settle(s, item, at, &out->items[out->count++]))
            return false;
    return true;
}

static bool parse_context_value(scanner *s, operand *out)
{
    bytes text;
    const subject *name = parse_subject(s, "", &text);
    if (!name || !parse_require_in_context(s, name, text))
        return false;
    if (name->field.many)
        return scan_fail(s, text.ptr, "`[*]` cannot be used in a value; give the list itself in the context");
    field_spot spot;
    field_value(&name->field, s->context, &spot);
    out->from_context = true;
    if (!settle(s, spot.value, text.ptr, &out->value))
        return false;
    return !spot.value || spot.value->type != JSON_ARRAY || take_context_list(s, spot.value, text.ptr, out);
}

static bool refuse_bare_word(scanner *s, bytes word)
{
    if (bytes_is(word, "null") || bytes_is(word, "None") || bytes_is(word, "undefined"))
        return scan_fail(s, word.ptr,
                         "a comparison with null is never decided; write `FIELD exists` or `not FIELD exists`");
    if (bytes_is(word, "True") || bytes_is(word, "False") || bytes_is(word, "TRUE") || bytes_is(word, "FALSE"))
        return scan_fail(s, word.ptr, "write `%s`, in lower case", word.ptr[0] == 'T' ? "true" : "false");
    return scan_fail(s, word.ptr,
                     "`%.*s` is not a value; write text in double quotes, or `$%.*s` for a value from the context",
                     SHOWN_ARG(word), SHOWN_ARG(word));
}

static bool parse_single(scanner *s, bool in_list, operand *out)
{
    bytes rest = scan_rest(s), word = scan_name_in(rest);
    char first = (char)(rest.len ? rest.ptr[0] : ' ');
    if (first == '$')
        return parse_context_value(s, out);
    if (first == '"') {
        json text = { .type = JSON_STRING };
        return parse_string(s, &text.text) && settle(s, &text, rest.ptr, &out->value);
    }
    if (is_digit(first) || first == '-' || first == '+' || first == '.')
        return parse_number(s, in_list, &out->value);
    if (scan_keyword(s, "true") || scan_keyword(s, "false")) {
        out->value = scalar_of(&(json){ .type = first == 't' ? JSON_TRUE : JSON_FALSE });
        return true;
    }
    if (word.len)
        return refuse_bare_word(s, word);
    if (first == '(' || first == '{')
        return scan_fail(s, rest.ptr, "expected a value; a list goes in square brackets: [\"a\", \"b\"]");
    return scan_fail_expecting(s, "a number, text in double quotes, `true`, `false` or a $name", "");
}

/* After a `[`. */
static bool parse_items(scanner *s, buf *items)
{
    while (!scan_symbol(s, "]")) {
        const char *start = scan_rest(s).ptr;
        operand item = { 0 };
        if (!parse_single(s, true, &item))
            return false;
        if (item.value.kind == SCALAR_OTHER)
            return scan_fail(s, start,
                             "an item of a list must be a single value; for a list in the context write `in %.*s`",
                             SHOWN_ARG(scan_since(s, start)));
        buf_add(items, (bytes){ (const char *)&item.value, sizeof item.value });
        if (!scan_symbol(s, ",") && !bytes_starts(scan_rest(s), BYTES("]")))
            return scan_fail_expecting(s, "`,` or `]`", "");
    }
    return !items->failed || scan_fail_memory(s);
}

static bool parse_list(scanner *s, operand *out)
{
    buf items = { 0 };
    out->items = parse_items(s, &items) ? scan_alloc(s, items.len + 1) : NULL;
    if (out->items)
        memcpy(out->items, buf_bytes(&items).ptr, items.len);
    out->count = items.len / sizeof *out->items;
    out->is_list = true;
    out->value.kind = SCALAR_OTHER;
    buf_free(&items);
    return out->items != NULL;
}

bool parse_operand(scanner *s, operand *out)
{
    const char *start = scan_rest(s).ptr;
    *out = (operand){ 0 };
    if (!(scan_symbol(s, "[") ? parse_list(s, out) : parse_single(s, false, out)))
        return false;
    out->text = scan_since(s, start);
    return true;
}
