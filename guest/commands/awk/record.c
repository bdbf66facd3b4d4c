/* $0 and its fields. A record is split only as far as is needed, and joined again only when it is read. */
#include "commands/awk/awk.h"
#include "commands/lib/scan.h"

#include <stdlib.h>

enum { MOST_FIELDS_SET = 1 << 24 };

static void forget_fields(awk *a, size_t kept)
{
    awk_record *r = &a->record;
    for (; r->fields_used > kept; r->fields_used--)
        assign_take(a, &r->fields[r->fields_used - 1], (value){ 0 });
}

static void begin_record(awk *a)
{
    awk_record *r = &a->record;
    forget_fields(a, 0);
    r->bounds.count = r->bounds.at = 0;
    r->bounds.is_complete = r->is_stale = false;
}

void awk_set_record(awk *a, span text)
{
    value *whole = &a->record.whole;
    string *s = whole->text;
    if (s->refs == 1 && text.len < s->capacity) {
        *copy_short(s->data, text.ptr, text.len) = 0;
        s->len = (uint32_t)text.len;
        s->chars = 0;
        whole->type = VALUE_INPUT;
    } else {
        assign_take(a, whole, text_value(a, text, VALUE_INPUT));
    }
    begin_record(a);
}

static void split_record(awk *a, size_t wanted)
{
    awk_record *r = &a->record;
    if (r->bounds.count < wanted && !r->bounds.is_complete)
        awk_split(a, &r->splitter, string_span(r->whole.text), &r->bounds, wanted);
}

size_t awk_field_count(awk *a)
{
    split_record(a, SIZE_MAX);
    return a->record.bounds.count;
}

static bool is_made(const awk_record *r, size_t position)
{
    return position < r->fields_used && r->fields[position].type != VALUE_UNSET;
}

/* The field at `position`, counted from 0, which the record has. */
static value *make_field(awk *a, size_t position)
{
    awk_record *r = &a->record;
    if (position >= r->field_capacity) {
        size_t capacity = position + position / 2 + 16;
        r->fields = task_resize_array(r->fields, capacity, sizeof *r->fields);
        memset(r->fields + r->field_capacity, 0, (capacity - r->field_capacity) * sizeof *r->fields);
        r->field_capacity = capacity;
    }
    if (!is_made(r, position))
        r->fields[position] = awk_field_value(a, &r->splitter, string_span(r->whole.text), r->bounds.items[position]);
    r->fields_used = position < r->fields_used ? r->fields_used : position + 1;
    return &r->fields[position];
}

static void join_fields(awk *a)
{
    awk_record *r = &a->record;
    span between = variable_text(a, VAR_OFS);
    str *joined = &a->scratch;
    joined->len = 0;
    for (size_t i = 0; i < r->bounds.count; i++) {
        regex_group *bounds = &r->bounds.items[i];
        span text = { r->whole.text->data + bounds->start, bounds->end - bounds->start };
        if (is_made(r, i) || r->splitter.kind == SPLIT_CSV) {
            const value *field = make_field(a, i);
            text = has_text(field) ? string_span(field->text) : awk_number_text(a, field->number, VAR_CONVFMT);
        }
        char *at = str_reserve(joined, between.len + text.len);
        at = i ? copy_short(at, between.ptr, between.len) : at;
        bounds->start = (size_t)(at - joined->ptr);
        bounds->end = joined->len = (size_t)(copy_short(at, text.ptr, text.len) - joined->ptr);
    }
    assign_take(a, &r->whole, text_value(a, str_span(joined), VALUE_INPUT));
    r->is_stale = false;
}

value *awk_field(awk *a, size_t index)
{
    awk_record *r = &a->record;
    if (!index) {
        if (r->is_stale)
            join_fields(a);
        return &r->whole;
    }
    split_record(a, index);
    return index <= r->bounds.count ? make_field(a, index - 1) : &r->missing;
}

void awk_set_field_count(awk *a, double wanted)
{
    field_bounds *b = &a->record.bounds;
    if (!(wanted > -1 && wanted <= MOST_FIELDS_SET))
        awk_fail(a, wanted < 0 ? "NF set to negative value" : "a record cannot be given that many fields");
    size_t count = (size_t)wanted;
    split_record(a, SIZE_MAX);
    forget_fields(a, count);
    if (count > b->capacity) {
        b->capacity = count + count / 2;
        b->items = task_resize_array(b->items, b->capacity, sizeof *b->items);
    }
    while (b->count < count)
        b->items[b->count++] = (regex_group){ 0, 0 };
    b->count = count;
    a->record.is_stale = true;
}

value *awk_field_to_change(awk *a, size_t index)
{
    if (index && index > awk_field_count(a))
        awk_set_field_count(a, (double)index);
    return awk_field(a, index);
}

void awk_field_changed(awk *a, size_t index)
{
    awk_record *r = &a->record;
    if (index) {
        if (r->fields[index - 1].type == VALUE_UNSET)
            string_of(a, &r->fields[index - 1]);
        r->is_stale = true;
        return;
    }
    if (!has_text(&r->whole)) {
        string_of(a, &r->whole);
        r->whole.type = VALUE_INPUT;
    }
    begin_record(a);
}

/* FIELDWIDTHS is a list of `width` or `skip:width`, of which the last width may be *. */
static splitter splitter_for_widths(awk *a)
{
    span text = variable_text(a, VAR_FIELDWIDTHS);
    splitter how = { .kind = SPLIT_WIDTHS, .widths = task_resize_array(NULL, text.len / 2 + 1, sizeof(field_width)) };
    for (const char *at = text.ptr; *(at += strspn(at, " \t"));) {
        field_width *w = &how.widths[how.width_count++];
        *w = (field_width){ 0, 0 };
        for (int part = 0; part == 0 || (part == 1 && *at == ':' && at++); part++) {
            size_t len = *at == '*' ? 1 : strspn(at, "0123456789");
            w->skip = w->width;
            w->width = *at == '*' ? SIZE_MAX : len ? strtoul(at, NULL, 10) : 0;
            at += len;
        }
        if (!w->width || (*at && *at != ' ' && *at != '\t'))
            awk_fail(a, "invalid FIELDWIDTHS value, for field %zu, near `%s'", how.width_count, at);
    }
    return how;
}

void awk_choose_splitter(awk *a)
{
    awk_record *r = &a->record;
    splitter how = { .kind = SPLIT_CSV };
    if (!a->csv && r->split_by == VAR_FPAT)
        how = (splitter){ .kind = SPLIT_CONTENT, .pattern = awk_pattern_for(a, &a->globals[VAR_FPAT]) };
    else if (!a->csv)
        how = r->split_by == VAR_FS ? awk_splitter_for(a, &a->globals[VAR_FS]) : splitter_for_widths(a);
    if (how.kind == SPLIT_BYTE && !variable_text(a, VAR_RS).len)
        how.other_byte = '\n';
    release(a, &r->splitter.pattern);
    task_free(r->splitter.widths);
    r->splitter = how;
}
