#include "core/tools/tools.h"

#include "core/base/mem.h"
#include "core/base/suggest.h"
#include "core/base/utf8.h"
#include "core/tools/schema.h"

#include <stdlib.h>

enum { LONGEST_NAME = 200, MOST_NAMES_LISTED = 20 };

struct tools {
    arena arena;
    size_t count;
    tool sorted[];
};

static bool is_valid_name(bytes name)
{
    char before = '.';
    for (size_t i = 0; i < name.len; before = name.ptr[i++]) {
        char c = name.ptr[i];
        bool word = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
        if (!word && (before == '.' || (c != '.' && c != '-')))
            return false;
    }
    return before != '.' && name.len <= LONGEST_NAME;
}

static hutch_status refuse_name(bytes name, hutch_error *err)
{
    buf shown = { 0 };
    json_write_string(&shown, utf8_clip(name, LONGEST_NAME));
    error_set(err, HUTCH_INVALID,
              "%.*s cannot name a tool. A name is parts joined by dots, such as \"stripe.refund\", of at most %d "
              "characters in all. A part holds ASCII letters, digits, _ and -, and does not start with -",
              BYTES_ARG(buf_bytes(&shown)), LONGEST_NAME);
    buf_free(&shown);
    return HUTCH_INVALID;
}

static hutch_status parse_schema(arena *a, const char *text, const json **out, hutch_error *err)
{
    json *parsed = NULL;
    hutch_status status = text ? json_parse(a, bytes_of(text), JSON_DEEPEST, &parsed, err) : HUTCH_OK;
    *out = parsed;
    return status;
}

static hutch_status read_input_schema(arena *a, const char *text, tool *t, hutch_error *err)
{
    hutch_status status = parse_schema(a, text, &t->input_schema, err);
    if (status == HUTCH_OK && t->input_schema)
        status = schema_compile(a, t->input_schema, &t->input, err);
    if (status == HUTCH_OK && t->input && !(schema_kinds(t->input) & KIND_OBJECT))
        return fail(err, HUTCH_INVALID, "a tool takes one object, and this schema accepts none");
    return status;
}

static hutch_status read_tool(arena *a, const hutch_tool *given, tool *t, hutch_error *err)
{
    t->name = bytes_of(given->name);
    t->description = bytes_of(given->description);
    t->timeout_ms = given->timeout_ms;
    if (!is_valid_name(t->name))
        return refuse_name(t->name, err);
    t->name.ptr = arena_copy(a, t->name);
    t->description.ptr = arena_copy(a, t->description);
    if (!t->name.ptr || !t->description.ptr)
        return fail_memory(err);
    hutch_error cause;
    const char *which = "input";
    hutch_status status = read_input_schema(a, given->input_schema, t, &cause);
    if (status == HUTCH_OK) {
        which = "output";
        status = parse_schema(a, given->output_schema, &t->output_schema, &cause);
    }
    if (status != HUTCH_OK)
        return fail(err, status, "the %s schema of %s: %s", which, t->name.ptr, cause.message);
    return HUTCH_OK;
}

static int compare_tools(const void *a, const void *b)
{
    return bytes_compare(((const tool *)a)->name, ((const tool *)b)->name);
}

hutch_status tools_new(const hutch_tool *list, size_t count, tools **out, hutch_error *err)
{
    tools *all = count <= UINT32_MAX / 2 / sizeof(tool) ? mem_zalloc(sizeof *all + count * sizeof(tool)) : NULL;
    if (!all)
        return fail_memory(err);
    all->count = count;
    hutch_status status = HUTCH_OK;
    for (size_t i = 0; i < count && status == HUTCH_OK; i++) {
        all->sorted[i].index = (uint32_t)i;
        status = read_tool(&all->arena, &list[i], &all->sorted[i], err);
    }
    if (status == HUTCH_OK)
        qsort(all->sorted, count, sizeof(tool), compare_tools);
    for (size_t i = 1; i < count && status == HUTCH_OK; i++)
        if (bytes_equal(all->sorted[i - 1].name, all->sorted[i].name))
            status = fail(err, HUTCH_INVALID, "two tools are named %s", all->sorted[i].name.ptr);
    if (status == HUTCH_OK)
        *out = all;
    else
        tools_free(all);
    return status;
}

void tools_free(tools *all)
{
    if (all)
        arena_free(&all->arena);
    mem_free(all);
}

size_t tools_count(const tools *all)
{
    return all->count;
}

const tool *tools_at(const tools *all, size_t position)
{
    return &all->sorted[position];
}

/* The position of the first tool whose name is not below `name`. */
static size_t position_of(const tools *all, bytes name)
{
    size_t low = 0, high = all->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (bytes_compare(all->sorted[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const tool *tools_find(const tools *all, bytes name)
{
    size_t at = position_of(all, name);
    return at < all->count && bytes_equal(all->sorted[at].name, name) ? &all->sorted[at] : NULL;
}

/* The positions of the tools in a group, which lie together. All are in the group with no name. */
typedef struct {
    size_t first, end;
} span;

static span group_span(const tools *all, bytes prefix)
{
    char edge[LONGEST_NAME];
    if (prefix.len == 0 || prefix.len >= sizeof edge)
        return (span){ 0, prefix.len ? 0 : all->count };
    memcpy(edge, prefix.ptr, prefix.len);
    edge[prefix.len] = '.';
    size_t first = position_of(all, (bytes){ edge, prefix.len + 1 });
    edge[prefix.len] = '.' + 1;
    return (span){ first, position_of(all, (bytes){ edge, prefix.len + 1 }) };
}

void tools_list_parts(const tools *all, bytes prefix, buf *out)
{
    size_t start = prefix.len ? prefix.len + 1 : 0;
    for (span left = group_span(all, prefix); left.first < left.end;) {
        bytes name = all->sorted[left.first].name;
        bytes through_part = { name.ptr, start + strcspn(name.ptr + start, ".") };
        bool is_group = through_part.len < name.len;
        if (!is_group || !tools_find(all, through_part)) {
            buf_add(out, bytes_from(through_part, start));
            buf_add_char(out, '\n');
        }
        left.first = is_group ? group_span(all, through_part).end : left.first + 1;
    }
}

bool tools_have_group(const tools *all, bytes prefix)
{
    span group = group_span(all, prefix);
    return prefix.len && group.first < group.end;
}

/* The name up to its last dot; empty if it has none. */
static bytes group_of(bytes name)
{
    while (name.len && name.ptr[--name.len] != '.') {
    }
    return name;
}

static bytes last_part(bytes name)
{
    size_t group_len = group_of(name).len;
    return bytes_from(name, group_len ? group_len + 1 : 0);
}

/* Within the group that was named if there is one, so that a shared prefix does not make every tool look near. */
static bytes nearest_name(const tools *all, bytes name, bytes group)
{
    size_t start = group.len ? group.len + 1 : 0;
    suggestion inside = { .wanted = bytes_from(name, start) }, moved = { .wanted = last_part(name) };
    const tool *best_inside = NULL, *best_moved = NULL;
    span near = group_span(all, group);
    for (size_t i = 0; i < all->count; i++) {
        const tool *t = &all->sorted[i];
        const char *inside_before = inside.best.ptr, *moved_before = moved.best.ptr;
        if (i >= near.first && i < near.end)
            suggest_offer(&inside, bytes_from(t->name, start));
        suggest_offer(&moved, last_part(t->name));
        best_inside = inside.best.ptr != inside_before ? t : best_inside;
        best_moved = moved.best.ptr != moved_before ? t : best_moved;
    }
    const tool *best = best_inside ? best_inside : best_moved;
    return best ? best->name : (bytes){ 0 };
}

static void list_names(const tools *all, bytes group, buf *out)
{
    span names = group_span(all, group);
    size_t count = names.end - names.first;
    buf_printf(out, " The tools%s%.*s are: ", group.len ? " in " : "", BYTES_ARG(group));
    for (size_t i = 0; i < count && i < MOST_NAMES_LISTED; i++)
        buf_printf(out, "%s%s", i ? ", " : "", all->sorted[names.first + i].name.ptr);
    if (count > MOST_NAMES_LISTED)
        buf_printf(out, " and %zu more", count - MOST_NAMES_LISTED);
}

void tools_explain_unknown(const tools *all, bytes name, buf *out)
{
    if (tools_have_group(all, name)) {
        buf_printf(out, "%.*s is a group of tools, not a tool.", BYTES_ARG(name));
        list_names(all, name, out);
        return;
    }
    buf_add_text(out, "there is no tool named ");
    if (is_valid_name(name))
        buf_add(out, name);
    else
        json_write_string(out, utf8_clip(name, LONGEST_NAME));
    if (all->count == 0) {
        buf_add_text(out, ". This sandbox has no tools");
        return;
    }
    bytes group = group_of(name);
    while (group.len && !tools_have_group(all, group))
        group = group_of(group);
    bytes nearest = nearest_name(all, name, group);
    buf_add_char(out, '.');
    if (nearest.len)
        buf_printf(out, " Did you mean %.*s?", BYTES_ARG(nearest));
    else
        list_names(all, group, out);
}
