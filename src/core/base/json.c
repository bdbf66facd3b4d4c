#include "core/base/json.h"

#include "core/base/mem.h"
#include "core/base/utf8.h"

#include <stdlib.h>
#include <yyjson.h>

static void *yy_alloc(void *context, size_t size)
{
    return mem_alloc(size);
}

static void *yy_resize(void *context, void *block, size_t old_size, size_t size)
{
    return mem_resize(block, size);
}

static void yy_free(void *context, void *block)
{
    mem_free(block);
}

static const yyjson_alc allocator = { yy_alloc, yy_resize, yy_free, NULL };

static int compare_keys(const void *a, const void *b)
{
    return bytes_compare(*(const bytes *)a, *(const bytes *)b);
}

/* Inlined, its array would be in every frame of a recursion. */
__attribute__((noinline)) static hutch_status refuse_duplicate_keys(const json *object, hutch_error *err)
{
    bytes few[16];
    bytes *keys = object->count <= COUNT(few) ? few : mem_alloc(object->count * sizeof *keys);
    if (!keys)
        return fail_memory(err);
    size_t count = 0;
    JSON_EACH (member, object)
        keys[count++] = member->key;
    qsort(keys, count, sizeof *keys, compare_keys);
    hutch_status status = HUTCH_OK;
    for (size_t i = 1; i < count && status == HUTCH_OK; i++)
        if (bytes_equal(keys[i - 1], keys[i]))
            status = fail(err, HUTCH_INVALID, "the key \"%.*s\" appears twice in one object",
                          BYTES_ARG(utf8_clip(keys[i], 100)));
    if (keys != few)
        mem_free(keys);
    return status;
}

static bool copy_text(arena *a, yyjson_val *from, bytes *to)
{
    to->len = unsafe_yyjson_get_len(from);
    to->ptr = arena_copy(a, (bytes){ unsafe_yyjson_get_str(from), to->len });
    return to->ptr != NULL;
}

static hutch_status convert(arena *a, yyjson_val *from, json *to, hutch_error *err)
{
    if (yyjson_is_null(from) || yyjson_is_bool(from)) {
        to->type = yyjson_is_null(from) ? JSON_NULL : yyjson_is_true(from) ? JSON_TRUE : JSON_FALSE;
        return HUTCH_OK;
    }
    if (!yyjson_is_ctn(from)) {
        to->type = yyjson_is_str(from) ? JSON_STRING : JSON_NUMBER;
        return copy_text(a, from, &to->text) ? HUTCH_OK : fail_memory(err);
    }
    to->type = yyjson_is_obj(from) ? JSON_OBJECT : JSON_ARRAY;
    to->count = (uint32_t)unsafe_yyjson_get_len(from);
    if (to->count == 0)
        return HUTCH_OK;
    uint64_t size = (uint64_t)to->count * sizeof *to;
    to->first = size <= SIZE_MAX / 2 ? arena_alloc(a, (size_t)size) : NULL;
    if (!to->first)
        return fail_memory(err);
    yyjson_val *child = unsafe_yyjson_get_first(from);
    for (uint32_t i = 0; i < to->count; i++, child = unsafe_yyjson_get_next(child)) {
        json *item = &to->first[i];
        item->next = i + 1 < to->count ? item + 1 : NULL;
        if (to->type == JSON_OBJECT && !copy_text(a, child++, &item->key))
            return fail_memory(err);
        hutch_status status = convert(a, child, item, err);
        if (status != HUTCH_OK)
            return status;
    }
    return to->type == JSON_OBJECT && to->count > 1 ? refuse_duplicate_keys(to, err) : HUTCH_OK;
}

/* `at` is just past an opening quote. Returns the place of the closing one, or the end. */
static size_t string_end(bytes text, size_t at)
{
    for (;; at++) {
        const char *quote = at < text.len ? memchr(text.ptr + at, '"', text.len - at) : NULL;
        if (!quote)
            return text.len;
        at = (size_t)(quote - text.ptr);
        size_t backslashes = 0;
        while (text.ptr[at - 1 - backslashes] == '\\')
            backslashes++;
        if (backslashes % 2 == 0)
            return at;
    }
}

size_t json_depth(bytes text)
{
    size_t depth = 0, deepest = 0;
    for (size_t at = 0; at < text.len; at++) {
        char c = text.ptr[at];
        if (c == '"')
            at = string_end(text, at + 1);
        else if ((c == '[' || c == '{') && ++depth > deepest)
            deepest = depth;
        else if ((c == ']' || c == '}') && depth > 0)
            depth--;
    }
    return deepest;
}

bool json_has_more_items(bytes text, size_t most)
{
    if (text.len / 2 <= most)
        return false;
    size_t items = 0;
    for (size_t at = 0; at + 1 < text.len && items <= most; at++) {
        char c = text.ptr[at], next = text.ptr[at + 1];
        if (c == '"')
            at = string_end(text, at + 1);
        else
            items += c == ',' || (c == '[' && next != ']') || (c == '{' && next != '}');
    }
    return items > most;
}

static hutch_status read_document(bytes text, size_t max_depth, yyjson_doc **out, hutch_error *err)
{
    if (text.len > max_depth && json_depth(text) > max_depth)
        return fail(err, HUTCH_INVALID, "the value is nested more than %zu levels deep", max_depth);
    yyjson_read_err problem;
    *out = yyjson_read_opts((char *)text.ptr, text.len, YYJSON_READ_NUMBER_AS_RAW, &allocator, &problem);
    if (*out)
        return HUTCH_OK;
    if (problem.code == YYJSON_READ_ERROR_MEMORY_ALLOCATION)
        return fail_memory(err);
    return fail(err, HUTCH_INVALID, "not valid JSON: %s at byte %zu", text.len ? problem.msg : "no text", problem.pos);
}

hutch_status json_validate(bytes text, size_t max_depth)
{
    yyjson_doc *doc = NULL;
    hutch_status status = read_document(text, max_depth, &doc, NULL);
    yyjson_doc_free(doc);
    return status;
}

hutch_status json_parse(arena *a, bytes text, size_t max_depth, json **out, hutch_error *err)
{
    yyjson_doc *doc;
    hutch_status status = read_document(text, max_depth < JSON_DEEPEST ? max_depth : JSON_DEEPEST, &doc, err);
    if (status != HUTCH_OK)
        return status;
    json *root = arena_alloc(a, sizeof *root);
    status = root ? convert(a, yyjson_doc_get_root(doc), root, err) : fail_memory(err);
    yyjson_doc_free(doc);
    if (status == HUTCH_OK)
        *out = root;
    return status;
}

json *json_member(const json *object, bytes key)
{
    if (!object || object->type != JSON_OBJECT)
        return NULL;
    JSON_EACH (member, object)
        if (bytes_equal(member->key, key))
            return member;
    return NULL;
}

json *json_get(const json *object, const char *key)
{
    return json_member(object, bytes_of(key));
}

const json *json_tagged(const json *value, const char *tag)
{
    const json *content = value && value->count == 1 ? json_get(value, tag) : NULL;
    return content && content->type == JSON_STRING ? content : NULL;
}

static void write_escape(buf *out, uint8_t c)
{
    static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *found = c ? strchr(special, c) : NULL;
    if (found)
        buf_add(out, (bytes){ (char[]){ '\\', letters[found - special] }, 2 });
    else
        buf_printf(out, "\\u%04x", c);
}

void json_write_string(buf *out, bytes text)
{
    buf_add_char(out, '"');
    while (text.len) {
        size_t plain = 0;
        while (plain < text.len && (uint8_t)text.ptr[plain] >= ' ' && text.ptr[plain] != '"' && text.ptr[plain] != '\\')
            plain++;
        utf8_add_repaired(out, (bytes){ text.ptr, plain });
        if (plain == text.len)
            break;
        write_escape(out, (uint8_t)text.ptr[plain]);
        text = bytes_from(text, plain + 1);
    }
    buf_add_char(out, '"');
}

/* Stops early once `out` is longer than `enough`. */
static void write_value(buf *out, const json *value, size_t enough)
{
    static const char *const words[] = { [JSON_NULL] = "null", [JSON_FALSE] = "false", [JSON_TRUE] = "true" };
    if (value->type <= JSON_TRUE) {
        buf_add_text(out, words[value->type]);
    } else if (value->type == JSON_NUMBER) {
        buf_add(out, utf8_clip(value->text, enough));
    } else if (value->type == JSON_STRING) {
        json_write_string(out, utf8_clip(value->text, enough));
    } else {
        buf_add_char(out, value->type == JSON_ARRAY ? '[' : '{');
        for (const json *item = value->first; item && out->len <= enough; item = item->next) {
            if (item != value->first)
                buf_add_char(out, ',');
            if (value->type == JSON_OBJECT) {
                json_write_string(out, utf8_clip(item->key, enough));
                buf_add_char(out, ':');
            }
            write_value(out, item, enough);
        }
        buf_add_char(out, value->type == JSON_ARRAY ? ']' : '}');
    }
}

void json_write(buf *out, const json *value)
{
    write_value(out, value, SIZE_MAX);
}

void json_write_brief(buf *out, const json *value, size_t max_bytes)
{
    size_t end = out->len + max_bytes;
    write_value(out, value, end + 4);
    if (out->len > end) {
        buf_truncate(out, utf8_clip(buf_bytes(out), end).len);
        buf_add_text(out, "...");
    }
}
