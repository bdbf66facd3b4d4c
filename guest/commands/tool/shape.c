#include "commands/tool/shape.h"

#include <ctype.h>
#include <stdlib.h>

/* Takes one step of a JSON pointer in a URL's fragment, and returns the place after it. */
static const char *read_step(const char *p, str *step)
{
    for (step->len = 0; *p && *p != '/'; p++) {
        char c = *p;
        if (c == '~' && p[1]) {
            c = *++p == '1' ? '/' : '~';
        } else if (c == '%' && isxdigit((unsigned char)p[1]) && isxdigit((unsigned char)p[2])) {
            c = (char)strtol((char[]){ p[1], p[2], 0 }, NULL, 16);
            p += 2;
        }
        str_add_char(step, c);
    }
    return p;
}

static const node *follow(const node *at, const char *reference)
{
    str step = { 0 };
    for (const char *p = reference + (*reference == '#'); *p == '/';) {
        p = read_step(p + 1, &step);
        const char *name = str_text(&step);
        at = at && at->kind == NODE_ARRAY ? tree_item(at, strtoul(name, NULL, 10)) : tree_member(at, name);
    }
    str_free(&step);
    return at;
}

/* The first item or member of a keyword's value. */
static const node *first_under(const node *schema, const char *keyword)
{
    const node *value = tree_member(schema, keyword);
    return value ? value->first : NULL;
}

static void add(shape *s, const node *schema)
{
    if (!schema)
        return;
    for (size_t i = 0; i < s->count; i++)
        if (s->schemas[i] == schema)
            return;
    s->schemas = (const node **)task_resize_array((void *)s->schemas, s->count + 1, sizeof *s->schemas);
    s->schemas[s->count++] = schema;
}

static shape with_all_parts(shape s)
{
    static const char *const lists[] = { "allOf", "anyOf", "oneOf" };
    for (size_t i = 0; i < s.count; i++) {
        const node *reference = tree_member(s.schemas[i], "$ref");
        if (reference && reference->text)
            add(&s, follow(s.root, reference->text));
        for (size_t list = 0; list < COUNT(lists); list++)
            for (const node *part = first_under(s.schemas[i], lists[list]); part; part = part->next)
                add(&s, part);
    }
    return s;
}

shape shape_of_arguments(const node *schema)
{
    shape s = { schema };
    add(&s, schema);
    return with_all_parts(s);
}

shape shape_of_member(const shape *object, const char *key)
{
    shape s = { object->root };
    for (size_t i = 0; i < object->count; i++) {
        const node *listed = tree_member(tree_member(object->schemas[i], "properties"), key);
        add(&s, listed ? listed : tree_member(object->schemas[i], "additionalProperties"));
    }
    return with_all_parts(s);
}

shape shape_of_item(const shape *array, size_t index)
{
    shape s = { array->root };
    for (size_t i = 0; i < array->count; i++) {
        const node *schema = array->schemas[i], *items = tree_member(schema, "items");
        bool is_draft_7 = items && items->kind == NODE_ARRAY;
        const node *own = tree_item(is_draft_7 ? items : tree_member(schema, "prefixItems"), index);
        add(&s, own ? own : is_draft_7 ? tree_member(schema, "additionalItems") : items);
    }
    return with_all_parts(s);
}

static unsigned kind_named(const node *name)
{
    static const char *const names[] = { "string", "integer", "number", "boolean", "array", "object", "null" };
    for (size_t i = 0; name && name->text && i < COUNT(names); i++)
        if (strcmp(name->text, names[i]) == 0)
            return 1U << i;
    return 0;
}

static unsigned kind_of(const node *value)
{
    static const unsigned kinds[] = {
        [NODE_STRING] = MAY_BE_STRING, [NODE_NUMBER] = MAY_BE_NUMBER, [NODE_TRUE] = MAY_BE_BOOLEAN,
        [NODE_FALSE] = MAY_BE_BOOLEAN, [NODE_NULL] = MAY_BE_NULL,     [NODE_ARRAY] = MAY_BE_ARRAY,
        [NODE_OBJECT] = MAY_BE_OBJECT,
    };
    return value ? kinds[value->kind] : 0;
}

unsigned shape_kinds(const shape *s)
{
    unsigned kinds = 0;
    for (size_t i = 0; i < s->count; i++) {
        const node *schema = s->schemas[i], *nullable = tree_member(schema, "nullable");
        kinds |= kind_named(tree_member(schema, "type")) | kind_of(tree_member(schema, "const"));
        kinds |= nullable && nullable->kind == NODE_TRUE ? MAY_BE_NULL : 0;
        for (const node *type = first_under(schema, "type"); type; type = type->next)
            kinds |= kind_named(type);
        for (const node *choice = first_under(schema, "enum"); choice; choice = choice->next)
            kinds |= kind_of(choice);
    }
    return kinds & ~(unsigned)MAY_BE_NULL ? kinds : MAY_BE_ANYTHING;
}

const char **shape_keys(const shape *object)
{
    const char **keys = (const char **)task_zalloc(sizeof *keys);
    size_t count = 0;
    for (size_t i = 0; i < object->count; i++) {
        for (const node *p = first_under(object->schemas[i], "properties"); p && p->key; p = p->next) {
            size_t at = 0;
            while (at < count && strcmp(keys[at], p->key) != 0)
                at++;
            if (at == count) {
                keys = (const char **)task_resize_array((void *)keys, count + 2, sizeof *keys);
                keys[count++] = p->key;
                keys[count] = NULL;
            }
        }
    }
    return keys;
}

static bool spelt_alike(span name, const char *key)
{
    for (const char *p = name.ptr, *end = p + name.len;; p++, key++) {
        while (p < end && (*p == '-' || *p == '_'))
            p++;
        key += strspn(key, "-_");
        if (p == end || tolower((unsigned char)*p) != tolower((unsigned char)*key))
            return p == end && !*key;
    }
}

const char *shape_key_for(const shape *object, span name)
{
    const char **keys = shape_keys(object), *exact = NULL, *alike = NULL;
    int alike_count = 0;
    for (const char **key = keys; *key; key++) {
        if (span_equal(name, span_of(*key))) {
            exact = *key;
        } else if (spelt_alike(name, *key)) {
            alike = *key;
            alike_count++;
        }
    }
    task_free((void *)keys);
    return exact ? exact : alike_count == 1 ? alike : NULL;
}

bool shape_requires(const shape *object, const char *key)
{
    for (size_t i = 0; i < object->count; i++)
        for (const node *name = first_under(object->schemas[i], "required"); name; name = name->next)
            if (name->text && strcmp(name->text, key) == 0)
                return true;
    return false;
}
