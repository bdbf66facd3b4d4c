#include "core/policy/field.h"

enum { SHOWN_BYTES = 100 };

bool field_equal(const field *a, const field *b)
{
    if (!a || !b || a->count != b->count)
        return a == b;
    for (size_t i = 0; i < a->count; i++)
        if (!a->steps[i].ptr != !b->steps[i].ptr || (a->steps[i].ptr && !bytes_equal(a->steps[i], b->steps[i])))
            return false;
    return true;
}

const field *field_copy(arena *a, const field *from)
{
    field *copy = arena_alloc(a, sizeof *copy);
    bytes *steps = arena_alloc(a, from->count * sizeof *steps);
    if (!copy || !steps)
        return NULL;
    for (size_t i = 0; i < from->count; i++) {
        if (!from->steps[i].ptr)
            continue;
        steps[i] = (bytes){ arena_copy(a, from->steps[i]), from->steps[i].len };
        if (!steps[i].ptr)
            return NULL;
    }
    *copy = (field){ steps, from->count, from->many };
    return copy;
}

/* Its rank is its first eight bytes. */
static scalar scalar_of_text(scalar_kind kind, bytes text)
{
    uint64_t rank = 0;
    for (size_t i = 0; i < sizeof rank && i < text.len; i++)
        rank |= (uint64_t)(uint8_t)text.ptr[i] << (56 - 8 * i);
    return (scalar){ .kind = kind, .rank = rank, .text = text };
}

scalar scalar_of(const json *value)
{
    if (!value || value->type == JSON_NULL)
        return (scalar){ .kind = SCALAR_ABSENT };
    if (value->type == JSON_TRUE || value->type == JSON_FALSE)
        return scalar_of_text(SCALAR_BOOLEAN, value->type == JSON_TRUE ? BYTES("true") : BYTES("false"));
    char other[DECIMAL_DOUBLE_TEXT];
    decimal number;
    if (value->type == JSON_NUMBER && decimal_as_read(value->text, other).ptr == value->text.ptr &&
        decimal_parse(value->text, &number))
        return (scalar){ SCALAR_NUMBER, decimal_rank(&number), value->text, number };
    const json *text = value->type == JSON_STRING ? value : json_tagged(value, JSON_TAG_DATE);
    return text ? scalar_of_text(SCALAR_TEXT, text->text) : (scalar){ .kind = SCALAR_OTHER };
}

static bool has_fields(const json *value)
{
    return value->type == JSON_OBJECT &&
           !(value->count == 1 && bytes_starts(value->first->key, BYTES(JSON_TAG_PREFIX)));
}

/* Takes steps from `step` on, while they are keys and there is an object to look in. */
static void follow_keys(const field *f, size_t step, const json *value, field_spot *spot)
{
    while (step < f->count && f->steps[step].ptr && value && has_fields(value))
        value = json_member(value, f->steps[step++]);
    spot->value = value;
    spot->steps = step;
}

static bool is_blocked(const field *f, const field_spot *spot)
{
    return spot->steps < f->count && spot->value && spot->value->type != JSON_NULL;
}

static scalar scalar_at(const field *f, const field_spot *spot)
{
    return is_blocked(f, spot) ? (scalar){ .kind = SCALAR_OTHER } : scalar_of(spot->value);
}

/* Recurses once for each [*] of the field. */
static bool visit_from(const field *f, size_t step, const json *from, field_visitor *visit, void *user,
                       field_spot *spot)
{
    follow_keys(f, step, from, spot);
    const json *list = spot->value;
    step = spot->steps;
    if (step == f->count || f->steps[step].ptr || !list || list->type != JSON_ARRAY) {
        scalar value = scalar_at(f, spot);
        return visit(&value, user);
    }
    spot->items[step] = 0;
    JSON_EACH (item, list) {
        if (!visit_from(f, step + 1, item, visit, user, spot))
            return false;
        spot->items[step]++;
    }
    return true;
}

bool field_every(const field *f, const json *root, field_visitor *visit, void *user, field_spot *spot)
{
    return visit_from(f, 0, root, visit, user, spot);
}

scalar field_value(const field *f, const json *root, field_spot *spot)
{
    follow_keys(f, 0, root, spot);
    return scalar_at(f, spot);
}

void field_describe(buf *out, const field *f, const field_spot *spot)
{
    if (spot->steps == 0)
        buf_add_text(out, "the argument");
    for (size_t i = 0; i < spot->steps; i++) {
        if (f->steps[i].ptr)
            buf_printf(out, "%s%.*s", i ? "." : "", BYTES_ARG(f->steps[i]));
        else
            buf_printf(out, "[%lu]", (unsigned long)spot->items[i]);
    }
    buf_add_text(out, " is ");
    const json *date = json_tagged(spot->value, JSON_TAG_DATE);
    if (!spot->value || json_tagged(spot->value, JSON_TAG_BYTES))
        buf_add_text(out, spot->value ? "bytes" : "missing");
    else
        json_write_brief(out, date ? date : spot->value, SHOWN_BYTES);
    if (is_blocked(f, spot))
        buf_add_text(out, f->steps[spot->steps].ptr ? " (not an object)" : " (not a list)");
}
