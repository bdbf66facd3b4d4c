#include "core/tools/catalogue.h"

#include "core/base/utf8.h"
#include "core/tools/describe.h"

enum { LONGEST_SUMMARY = 200, MOST_DECLARED = 30 };

#define EXTENSION ".d.ts"

const tool *catalogue_next(const catalogue *c, tool_span *left)
{
    while (left->first < left->end) {
        const tool *t = tools_at(c->all, left->first++);
        if (authority_might_allow(c->auth, t))
            return t;
    }
    return NULL;
}

size_t catalogue_count(const catalogue *c, tool_span span)
{
    size_t count = 0;
    while (catalogue_next(c, &span))
        count++;
    return count;
}

const tool *catalogue_find(const catalogue *c, bytes name)
{
    const tool *t = tools_find(c->all, name);
    return t && authority_might_allow(c->auth, t) ? t : NULL;
}

void catalogue_write_line(const tool *t, buf *out)
{
    bytes summary = tool_read_into(t, out) ? tool_summary(t) : BYTES("(cannot be used)");
    bytes shown = utf8_clip(summary, LONGEST_SUMMARY);
    buf_printf(out, "%s\t", t->name.ptr);
    size_t start = out->len;
    utf8_add_repaired(out, shown);
    for (size_t at = start; at < out->len; at++)
        out->ptr[at] = (char)((uint8_t)out->ptr[at] < ' ' ? ' ' : out->ptr[at]);
    buf_add_text(out, shown.len < summary.len ? "...\n" : "\n");
}

void catalogue_declare(const catalogue *c, const tool *t, buf *out)
{
    describe_tool(t, out);
    authority_describe_tool(c->auth, t, out);
}

bool catalogue_declare_named(const catalogue *c, bytes name, buf *out)
{
    const tool *itself = catalogue_find(c, name);
    tool_span group = tools_in_group(c->all, name);
    size_t count = catalogue_count(c, group);
    if (itself)
        catalogue_declare(c, itself, out);
    if (count > MOST_DECLARED)
        buf_printf(out, "// These are too many to declare at once. Ask for those that you need, by name.\n");
    for (const tool *t; (t = catalogue_next(c, &group));) {
        buf_add_text(out, count > MOST_DECLARED ? "// " : "");
        if (count > MOST_DECLARED)
            catalogue_write_line(t, out);
        else
            catalogue_declare(c, t, out);
    }
    return itself || count;
}

/* Files */

/* The name of a tool or group, in `text`. Its `ptr` is NULL if the path can be that of neither. */
static bytes name_of_path(bytes path, char text[LONGEST_TOOL_NAME])
{
    if (path.len > LONGEST_TOOL_NAME || (path.len && memchr(path.ptr, '.', path.len)))
        return (bytes){ 0 };
    for (size_t i = 0; i < path.len; i++)
        text[i] = (char)(path.ptr[i] == '/' ? '.' : path.ptr[i]);
    return (bytes){ text, path.len };
}

bool catalogue_read_path(const catalogue *c, bytes path, buf *out)
{
    const bytes extension = BYTES(EXTENSION);
    bool is_file = path.len > extension.len && bytes_equal(bytes_from(path, path.len - extension.len), extension);
    char text[LONGEST_TOOL_NAME];
    bytes name = name_of_path((bytes){ path.ptr, path.len - (is_file ? extension.len : 0) }, text);
    if (!name.ptr)
        return false;
    tool_span group = tools_in_group(c->all, name);
    const tool *t = is_file ? catalogue_find(c, name) : catalogue_next(c, &group);
    buf_add_char(out, is_file ? CATALOGUE_FILE : CATALOGUE_FOLDER);
    if (t && is_file)
        catalogue_declare(c, t, out);
    return t != NULL;
}

bool catalogue_list_path(const catalogue *c, bytes path, buf *out)
{
    char text[LONGEST_TOOL_NAME];
    bytes name = name_of_path(path, text);
    tool_span left = name.ptr ? tools_in_group(c->all, name) : (tool_span){ 0 };
    size_t start = name.len ? name.len + 1 : 0;
    bool has_any = false;
    for (const tool *t; (t = catalogue_next(c, &left)); has_any = true) {
        bytes through_part = { t->name.ptr, start + strcspn(t->name.ptr + start, ".") };
        bool is_folder = through_part.len < t->name.len;
        buf_add_char(out, is_folder ? CATALOGUE_FOLDER : CATALOGUE_FILE);
        buf_add(out, bytes_from(through_part, start));
        buf_add_text(out, is_folder ? "" : EXTENSION);
        buf_add_char(out, 0);
        if (is_folder)
            left.first = tools_in_group(c->all, through_part).end;
    }
    return has_any;
}
