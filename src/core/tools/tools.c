#include "core/tools/tools.h"

#include "core/base/mem.h"
#include "core/base/suggest.h"
#include "core/base/utf8.h"
#include "core/tools/schema.h"

#include <stdlib.h>

enum { MOST_NAMES_LISTED = 20, LARGEST_SCHEMA = 4 << 20, LONGEST_DESCRIPTION = 1 << 20 };

struct tools {
    arena arena;
    tool_source source;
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
    return before != '.' && name.len <= LONGEST_TOOL_NAME;
}

static hutch_status refuse_name(bytes name, hutch_error *err)
{
    buf shown = { 0 };
    json_write_string(&shown, utf8_clip(name, LONGEST_TOOL_NAME));
    error_set(err, HUTCH_INVALID,
              "%.*s cannot name a tool. A name is parts joined by dots, such as \"stripe.refund\", of at most %d "
              "characters in all. A part holds ASCII letters, digits, _ and -, and does not start with -",
              BYTES_ARG(buf_bytes(&shown)), LONGEST_TOOL_NAME);
    buf_free(&shown);
    return HUTCH_INVALID;
}

static hutch_status parse_schema(arena *a, const char *text, const json **out, hutch_error *err)
{
    json *parsed = NULL;
    if (text && strnlen(text, LARGEST_SCHEMA + 1) > LARGEST_SCHEMA)
        return fail(err, HUTCH_INVALID, "it is larger than its limit of %d MB", LARGEST_SCHEMA >> 20);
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

static hutch_status read_details(arena *a, hutch_tool given, tool *t, hutch_error *err)
{
    const tool_source *source = &t->owner->source;
    given.size = sizeof given;
    given.name = t->name.ptr;
    hutch_status status = source->complete ? source->complete(source->user, t->index, &given, err) : HUTCH_OK;
    if (status != HUTCH_OK)
        return status;
    t->timeout_ms = given.timeout_ms;
    t->description = bytes_of(given.description);
    if (t->description.len > LONGEST_DESCRIPTION)
        return fail(err, HUTCH_INVALID, "the description of %s is larger than its limit of %d MB", t->name.ptr,
                    LONGEST_DESCRIPTION >> 20);
    if (!(t->description.ptr = arena_copy(a, t->description)))
        return fail_memory(err);
    hutch_error cause;
    const char *which = "input";
    status = read_input_schema(a, given.input_schema, t, &cause);
    if (status == HUTCH_OK) {
        which = "output";
        status = parse_schema(a, given.output_schema, &t->output_schema, &cause);
    }
    if (status != HUTCH_OK)
        return fail(err, status, "the %s schema of %s: %s", which, t->name.ptr, cause.message);
    t->is_read = true;
    return HUTCH_OK;
}

hutch_status tool_read(const tool *t, hutch_error *err)
{
    if (t->is_read)
        return HUTCH_OK;
    if (t->mistake)
        return fail(err, HUTCH_INVALID, "%s", t->mistake);
    tools *all = t->owner;
    tool *place = &all->sorted[t - all->sorted], filled = *t;
    arena_mark mark = arena_save(&all->arena);
    hutch_error cause = { 0 };
    hutch_status status = read_details(&all->arena, t->given ? *t->given : (hutch_tool){ 0 }, &filled, &cause);
    if (status == HUTCH_OK) {
        *place = filled;
        return HUTCH_OK;
    }
    arena_restore(&all->arena, mark);
    if (status == HUTCH_INVALID && !(place->mistake = arena_copy(&all->arena, bytes_of(cause.message))))
        return fail_memory(err);
    return fail(err, status, "%s", cause.message);
}

bool tool_read_into(const tool *t, buf *out)
{
    hutch_status status = tool_read(t, NULL);
    out->failed |= status != HUTCH_OK && status != HUTCH_INVALID;
    return status == HUTCH_OK;
}

bytes tool_summary(const tool *t)
{
    const char *start = t->description.ptr + strspn(t->description.ptr, " \t\r\n");
    return (bytes){ start, strcspn(start, "\r\n") };
}

bytes tool_first_sentence(const tool *t)
{
    bytes line = tool_summary(t);
    for (size_t at = 1; at < line.len; at++)
        if (line.ptr[at] == ' ' && line.ptr[at - 1] == '.')
            return (bytes){ line.ptr, at };
    return line;
}

static bool keep_text(arena *a, const char **text)
{
    return !*text || (*text = arena_copy(a, bytes_of(*text)));
}

static hutch_status keep_for_later(arena *a, const hutch_tool *given, tool *t, hutch_error *err)
{
    if (!given->description && !given->input_schema && !given->output_schema && !given->timeout_ms)
        return HUTCH_OK;
    hutch_tool *kept = arena_alloc(a, sizeof *kept);
    if (!kept)
        return fail_memory(err);
    *kept = *given;
    t->given = kept;
    bool has_all =
        keep_text(a, &kept->description) && keep_text(a, &kept->input_schema) && keep_text(a, &kept->output_schema);
    return has_all ? HUTCH_OK : fail_memory(err);
}

static hutch_status add_tool(tools *all, const hutch_tool *given, uint32_t index, hutch_error *err)
{
    tool *t = &all->sorted[index];
    *t = (tool){ bytes_of(given->name), index, .owner = all };
    if (!is_valid_name(t->name))
        return refuse_name(t->name, err);
    if (!(t->name.ptr = arena_copy(&all->arena, t->name)))
        return fail_memory(err);
    if (all->count <= MOST_READ_AT_ONCE)
        return read_details(&all->arena, *given, t, err);
    return keep_for_later(&all->arena, given, t, err);
}

static int compare_tools(const void *a, const void *b)
{
    return bytes_compare(((const tool *)a)->name, ((const tool *)b)->name);
}

hutch_status tools_new_from(const hutch_tool *list, size_t count, tool_source source, tools **out, hutch_error *err)
{
    tools *all = count <= UINT32_MAX / 2 / sizeof(tool) ? mem_zalloc(sizeof *all + count * sizeof(tool)) : NULL;
    if (!all)
        return fail_memory(err);
    all->count = count;
    all->source = source;
    hutch_status status = HUTCH_OK;
    for (size_t i = 0; i < count && status == HUTCH_OK; i++)
        status = add_tool(all, &list[i], (uint32_t)i, err);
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

/* The names that go on from `start` with a byte from `least` to `most`. */
static tool_span span_after(const tools *all, bytes start, char least, char most)
{
    char edge[LONGEST_TOOL_NAME + 1];
    if (start.len == 0 || start.len >= sizeof edge)
        return (tool_span){ 0, start.len ? 0 : all->count };
    memcpy(edge, start.ptr, start.len);
    edge[start.len] = least;
    size_t first = position_of(all, (bytes){ edge, start.len + (least != 0) });
    edge[start.len] = (char)(most + 1);
    return (tool_span){ first, position_of(all, (bytes){ edge, start.len + 1 }) };
}

tool_span tools_starting(const tools *all, bytes prefix)
{
    return span_after(all, prefix, 0, 'z');
}

tool_span tools_in_group(const tools *all, bytes group)
{
    return span_after(all, group, '.', '.');
}

void tools_list_parts(const tools *all, bytes prefix, buf *out)
{
    size_t start = prefix.len ? prefix.len + 1 : 0;
    for (tool_span left = tools_in_group(all, prefix); left.first < left.end;) {
        bytes name = all->sorted[left.first].name;
        bytes through_part = { name.ptr, start + strcspn(name.ptr + start, ".") };
        bool is_group = through_part.len < name.len;
        if (!is_group || !tools_find(all, through_part)) {
            buf_add(out, bytes_from(through_part, start));
            buf_add_char(out, '\n');
        }
        left.first = is_group ? tools_in_group(all, through_part).end : left.first + 1;
    }
}

bool tools_have_group(const tools *all, bytes prefix)
{
    tool_span group = tools_in_group(all, prefix);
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
    tool_span near = tools_in_group(all, group);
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
    tool_span names = tools_in_group(all, group);
    size_t count = names.end - names.first;
    buf_printf(out, " The tools%s%.*s are: ", group.len ? " in " : "", BYTES_ARG(group));
    for (size_t i = 0; i < count && i < MOST_NAMES_LISTED; i++)
        buf_printf(out, "%s%s", i ? ", " : "", all->sorted[names.first + i].name.ptr);
    if (count > MOST_NAMES_LISTED)
        buf_printf(out, " and %zu more.", count - MOST_NAMES_LISTED);
}

static void explain_name(const tools *all, bytes name, buf *out)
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
        json_write_string(out, utf8_clip(name, LONGEST_TOOL_NAME));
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

void tools_explain_unknown(const tools *all, bytes name, buf *out)
{
    explain_name(all, name, out);
    if (all->count <= MOST_NAMES_LISTED || out->failed)
        return;
    buf_add_text(out, strchr(".?", out->ptr[out->len - 1]) ? "" : ".");
    buf_add_text(out, " To find a tool, use `tools.$search(\"words\")`, or `tool --search words` in the shell.");
}
