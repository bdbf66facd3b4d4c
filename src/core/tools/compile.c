/* From a JSON Schema's text to a `schema`. */
#include "core/tools/schema.h"

#include "core/base/decimal.h"
#include "core/base/map.h"
#include "core/tools/values.h"

/* How far $ref, allOf, anyOf, oneOf and not may lead without entering the value. */
enum { TALLEST = 48, WIDEST_REACH = 20000, MEASURING = UINT8_MAX };

typedef struct {
    map_node node; /* keyed by the address in `source` */
    const json *source;
    schema *compiled;
} target;

typedef struct {
    arena *arena;
    const json *root;
    map targets;
    schema *last; /* schemas are chained by `next` in the order that they are met, and filled in that order */
    hutch_status status;
    hutch_error *err;
} compiler;

static bool refuse(compiler *c, const json *keyword, const char *wanted)
{
    buf shown = { 0 };
    json_write_brief(&shown, keyword, 120);
    if (c->status == HUTCH_OK && keyword->key.len)
        c->status = fail(c->err, HUTCH_INVALID, "\"%.*s\" must be %s, but is %.*s", BYTES_ARG(keyword->key), wanted,
                         BYTES_ARG(buf_bytes(&shown)));
    else if (c->status == HUTCH_OK)
        c->status = fail(c->err, HUTCH_INVALID, "%.*s is not %s", BYTES_ARG(buf_bytes(&shown)), wanted);
    buf_free(&shown);
    return false;
}

static bool expect(compiler *c, const json *keyword, json_type type, const char *wanted)
{
    return keyword->type == type || refuse(c, keyword, wanted);
}

static bool read_flag(compiler *c, const json *keyword)
{
    return keyword->type != JSON_FALSE && expect(c, keyword, JSON_TRUE, "true or false");
}

static void *allocate(compiler *c, size_t count, size_t size)
{
    void *block = count <= SIZE_MAX / size ? arena_alloc(c->arena, count * size) : NULL;
    if (!block && c->status == HUTCH_OK)
        c->status = fail_memory(c->err);
    return block;
}

/* Makes a schema that will be filled in later, so that compiling needs no recursion. */
static schema *queue(compiler *c, const json *source)
{
    if (source->type != JSON_TRUE && source->type != JSON_FALSE && !expect(c, source, JSON_OBJECT, "a schema"))
        return NULL;
    schema *s = allocate(c, 1, sizeof *s);
    if (!s)
        return NULL;
    s->source = source;
    if (c->last)
        c->last->next = s;
    return c->last = s;
}

/* Adds `count` places to the list, and returns the first. */
static const schema **lengthen(compiler *c, schema_list *list, uint32_t count)
{
    const schema **at = (const schema **)allocate(c, (size_t)list->count + count, sizeof(schema *));
    if (!at)
        return NULL;
    for (uint32_t i = 0; i < list->count; i++)
        at[i] = list->at[i];
    *list = (schema_list){ at, list->count + count };
    return at + list->count - count;
}

static void read_list(compiler *c, const json *keyword, schema_list *list)
{
    const schema **at = expect(c, keyword, JSON_ARRAY, "a list of schemas") ? lengthen(c, list, keyword->count) : NULL;
    for (const json *item = at ? keyword->first : NULL; item; item = item->next)
        *at++ = queue(c, item);
}

static void add_part(compiler *c, schema *s, const schema *part)
{
    const schema **at = part ? lengthen(c, &s->parts, 1) : NULL;
    if (at)
        *at = part;
}

/* References */

static int hex_digit(char c)
{
    return c >= '0' && c <= '9' ? c - '0' : (c | 32) >= 'a' && (c | 32) <= 'f' ? (c | 32) - 'a' + 10 : -1;
}

/* Undoes a URL's %xx, then a JSON Pointer's ~0 and ~1. A NUL or a slash follows `step`. */
static void unescape_step(bytes step, buf *out)
{
    for (size_t i = 0; i < step.len; i++) {
        const char *at = step.ptr + i;
        char c = *at;
        if (c == '%' && hex_digit(at[1]) >= 0 && hex_digit(at[2]) >= 0) {
            c = (char)(hex_digit(at[1]) * 16 + hex_digit(at[2]));
            i += 2;
        } else if (c == '~' && (at[1] == '0' || at[1] == '1')) {
            c = at[1] == '0' ? '~' : '/';
            i++;
        }
        buf_add_char(out, c);
    }
}

static const json *step_into(const json *parent, bytes step)
{
    if (parent->type != JSON_ARRAY)
        return json_member(parent, step);
    size_t index = 0;
    for (size_t i = 0; i < step.len; i++) {
        if (step.ptr[i] < '0' || step.ptr[i] > '9' || index > parent->count)
            return NULL;
        index = index * 10 + (size_t)(step.ptr[i] - '0');
    }
    const json *item = step.len ? parent->first : NULL;
    for (; item && index; index--)
        item = item->next;
    return item;
}

static const json *resolve(compiler *c, bytes pointer)
{
    if (!bytes_is(pointer, "#") && !bytes_starts(pointer, BYTES("#/")))
        return NULL;
    const json *found = c->root;
    buf step = { 0 };
    for (size_t start = 2, end; found && start <= pointer.len; start = end + 1) {
        for (end = start; end < pointer.len && pointer.ptr[end] != '/';)
            end++;
        buf_truncate(&step, 0);
        unescape_step((bytes){ pointer.ptr + start, end - start }, &step);
        found = step_into(found, buf_bytes(&step));
    }
    if (step.failed)
        c->status = fail_memory(c->err);
    buf_free(&step);
    return found;
}

static schema *target_at(compiler *c, const json *source)
{
    target *known = map_find(&c->targets, (bytes){ (const char *)&source, sizeof(json *) });
    if (known)
        return known->compiled;
    target *made = allocate(c, 1, sizeof *made);
    if (!made)
        return NULL;
    made->source = source;
    made->compiled = queue(c, source);
    made->node.key = (bytes){ (const char *)&made->source, sizeof(json *) };
    map_insert(&c->targets, &made->node);
    return made->compiled;
}

static void read_ref(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    const json *source = keyword->type == JSON_STRING ? resolve(c, keyword->text) : NULL;
    schema *part = source ? target_at(c, source) : NULL;
    if (!part) {
        refuse(c, keyword, "a place in this same schema, such as \"#/$defs/Name\"");
        return;
    }
    part->name = source->key;
    part->referenced = true;
    add_part(c, s, part);
}

/* Keywords. Each reader takes the `detail` of its row in the table below. */

static unsigned kinds_named(compiler *c, const json *name)
{
    static const struct {
        const char *name;
        unsigned kinds;
    } types[] = { { "string", KIND_STRING },  { "object", KIND_OBJECT }, { "integer", KIND_INTEGER },
                  { "number", KIND_NUMBER },  { "array", KIND_ARRAY },   { "null", KIND_NULL },
                  { "boolean", KIND_BOOLEAN } };
    for (size_t i = 0; name->type == JSON_STRING && i < COUNT(types); i++)
        if (bytes_is(name->text, types[i].name))
            return types[i].kinds;
    return refuse(c, name, "one of the types string, number, integer, boolean, array, object and null");
}

static void read_type(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    unsigned kinds = keyword->type == JSON_ARRAY ? 0 : kinds_named(c, keyword);
    JSON_EACH (name, keyword)
        kinds |= kinds_named(c, name);
    s->kinds &= kinds;
}

static void read_const(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    s->constant = keyword;
    s->kinds &= value_kind(keyword);
}

static void read_enum(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    expect(c, keyword, JSON_ARRAY, "a list");
    unsigned kinds = 0;
    JSON_EACH (choice, keyword)
        kinds |= value_kind(choice);
    s->choices = keyword;
    s->kinds &= kinds;
}

static void read_default(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    s->fallback = keyword;
}

static const json *sibling(const schema *s, const char *keyword)
{
    const json *found = json_get(s->source, keyword);
    return found && found->type != JSON_NULL ? found : NULL;
}

/* Reads "properties" and "required" together, at whichever comes first. */
static void read_properties(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    const json none = { 0 }, *listed = sibling(s, "properties"), *required = sibling(s, "required");
    if (s->properties || (listed && !expect(c, listed, JSON_OBJECT, "an object")) ||
        (required && !expect(c, required, JSON_ARRAY, "a list of keys")))
        return;
    /* An empty list at the top is a tool without arguments. Further in, generators write one for "any object". */
    if (listed && s->others == KEYS_UNSAID && (listed->count || s->source == c->root))
        s->others = KEYS_LISTED;
    listed = listed ? listed : &none;
    required = required ? required : &none;
    s->properties = allocate(c, (size_t)listed->count + required->count, sizeof(property));
    if (!s->properties)
        return;
    JSON_EACH (member, listed)
        s->properties[s->property_count++] = (property){ .key = member->key, .value = queue(c, member) };
    JSON_EACH (name, required) {
        if (name->type != JSON_STRING)
            refuse(c, required, "a list of keys");
        const property *known = schema_property(s, name->text);
        property *p = &s->properties[known ? (size_t)(known - s->properties) : s->property_count++];
        p->key = name->text;
        p->required = true;
    }
}

static void read_additional(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    /* Which keys are additional depends on patterns, which are left to the tool. */
    if (sibling(s, "patternProperties"))
        return;
    s->others = keyword->type == JSON_FALSE ? KEYS_FORBIDDEN : KEYS_OPEN;
    if (keyword->type != JSON_FALSE && keyword->type != JSON_TRUE)
        s->other_values = queue(c, keyword);
}

/* Before 2020, a list under "items" did the work of "prefixItems", and "additionalItems" that of "items". */
static void read_items(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    const json *rest = keyword;
    if (keyword->type == JSON_ARRAY) {
        read_list(c, keyword, &s->prefix);
        rest = sibling(s, "additionalItems");
    }
    s->items = rest ? queue(c, rest) : NULL;
}

static void read_prefix(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    read_list(c, keyword, &s->prefix);
}

static void read_all_of(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    read_list(c, keyword, &s->parts);
}

static void read_branches(compiler *c, schema *s, const json *keyword, unsigned exclusive)
{
    static const json anything = { .type = JSON_TRUE };
    if (keyword->count == 0) {
        refuse(c, keyword, "a list of at least one schema");
        return;
    }
    schema *holder = s->branches.count ? queue(c, &anything) : s;
    if (!holder)
        return;
    if (holder != s)
        add_part(c, s, holder);
    holder->exclusive = exclusive;
    read_list(c, keyword, &holder->branches);
}

static void read_not(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    s->negated = queue(c, keyword);
}

static void read_nullable(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    s->nullable = read_flag(c, keyword);
}

static schema_limits *limits_of(compiler *c, schema *s)
{
    schema_limits *limits = s->limits ? (schema_limits *)s->limits : allocate(c, 1, sizeof *limits);
    for (size_t i = 0; limits && !s->limits && i < SIZE_COUNT; i++)
        limits->most[i] = UINT64_MAX;
    s->limits = limits;
    return limits;
}

static void read_bound(compiler *c, schema *s, const json *keyword, unsigned which)
{
    /* In draft 4 and OpenAPI 3.0, the exclusive keywords are flags on the plain ones. */
    if ((which == ABOVE || which == BELOW) && (keyword->type == JSON_TRUE || keyword->type == JSON_FALSE))
        keyword = keyword->type == JSON_TRUE ? sibling(s, which == ABOVE ? "minimum" : "maximum") : NULL;
    schema_limits *limits = keyword ? limits_of(c, s) : NULL;
    decimal number;
    if (!limits)
        return;
    if (keyword->type != JSON_NUMBER || !decimal_parse(keyword->text, &number))
        refuse(c, keyword, "a number");
    else if (which == MULTIPLE_OF && (number.negative || number.count == 0 || number.count > DECIMAL_DIVISOR_DIGITS))
        refuse(c, keyword, "a number above 0, of at most 18 significant digits");
    limits->bounds[which] = keyword;
}

static uint64_t read_size(compiler *c, const json *keyword)
{
    decimal number;
    if (value_kind(keyword) != KIND_INTEGER || !decimal_parse(keyword->text, &number) || number.negative)
        return refuse(c, keyword, "a whole number, 0 or more");
    if (number.top > 18)
        return UINT64_MAX;
    uint64_t size = 0;
    for (size_t i = 0; number.count && i <= (size_t)number.top; i++)
        size = size * 10 + (i < number.count ? (uint64_t)(number.digits[i + (i >= number.point)] - '0') : 0);
    return size;
}

static void read_least(compiler *c, schema *s, const json *keyword, unsigned which)
{
    schema_limits *limits = limits_of(c, s);
    if (limits)
        limits->least[which] = read_size(c, keyword);
}

static void read_most(compiler *c, schema *s, const json *keyword, unsigned which)
{
    schema_limits *limits = limits_of(c, s);
    if (limits)
        limits->most[which] = read_size(c, keyword);
}

static void read_unique(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    schema_limits *limits = limits_of(c, s);
    if (limits)
        limits->unique = read_flag(c, keyword);
}

static void read_key_names(compiler *c, schema *s, const json *keyword, unsigned unused)
{
    schema_limits *limits = limits_of(c, s);
    if (limits)
        limits->key_names = queue(c, keyword);
}

static void leave_to_tool(compiler *c, schema *s, const json *keyword, unsigned kinds)
{
    s->unsure |= kinds;
}

/* For a keyword that may bring in keys of its own. */
static void leave_keys_to_tool(compiler *c, schema *s, const json *keyword, unsigned kinds)
{
    s->unsure |= kinds;
    if (keyword->type != JSON_FALSE && s->others != KEYS_FORBIDDEN)
        s->others = KEYS_OPEN;
}

#define KEYWORD(name, ...) { name, sizeof(name) - 1, __VA_ARGS__ }

static const struct {
    const char *name;
    size_t len;
    void (*read)(compiler *c, schema *s, const json *keyword, unsigned detail);
    unsigned detail;
    bool describes_json; /* so that, even without "type", the schema does not accept just any value */
} keywords[] = {
    KEYWORD("type", read_type, 0, true),
    KEYWORD("properties", read_properties, 0, true),
    KEYWORD("required", read_properties, 0, true),
    KEYWORD("additionalProperties", read_additional, 0, true),
    KEYWORD("default", read_default, 0, false),
    KEYWORD("$ref", read_ref, 0, false),
    KEYWORD("enum", read_enum, 0, true),
    KEYWORD("const", read_const, 0, true),
    KEYWORD("items", read_items, 0, true),
    KEYWORD("prefixItems", read_prefix, 0, true),
    KEYWORD("allOf", read_all_of, 0, false),
    KEYWORD("anyOf", read_branches, false, false),
    KEYWORD("oneOf", read_branches, true, false),
    KEYWORD("not", read_not, 0, false),
    KEYWORD("nullable", read_nullable, 0, false),
    KEYWORD("minimum", read_bound, AT_LEAST, true),
    KEYWORD("maximum", read_bound, AT_MOST, true),
    KEYWORD("exclusiveMinimum", read_bound, ABOVE, true),
    KEYWORD("exclusiveMaximum", read_bound, BELOW, true),
    KEYWORD("multipleOf", read_bound, MULTIPLE_OF, true),
    KEYWORD("minLength", read_least, SIZE_OF_STRING, false),
    KEYWORD("maxLength", read_most, SIZE_OF_STRING, false),
    KEYWORD("minItems", read_least, SIZE_OF_ARRAY, true),
    KEYWORD("maxItems", read_most, SIZE_OF_ARRAY, true),
    KEYWORD("minProperties", read_least, SIZE_OF_OBJECT, true),
    KEYWORD("maxProperties", read_most, SIZE_OF_OBJECT, true),
    KEYWORD("uniqueItems", read_unique, 0, true),
    KEYWORD("propertyNames", read_key_names, 0, true),
    KEYWORD("format", leave_to_tool, KIND_STRING | KIND_TEXT_TAGS, false),
    KEYWORD("pattern", leave_to_tool, KIND_STRING | KIND_TEXT_TAGS, false),
    KEYWORD("contains", leave_to_tool, KIND_ARRAY, true),
    KEYWORD("unevaluatedItems", leave_to_tool, KIND_ARRAY, true),
    KEYWORD("dependentRequired", leave_to_tool, KIND_OBJECT, true),
    KEYWORD("patternProperties", leave_keys_to_tool, KIND_OBJECT, true),
    KEYWORD("unevaluatedProperties", leave_keys_to_tool, KIND_OBJECT, true),
    KEYWORD("dependentSchemas", leave_keys_to_tool, KIND_OBJECT, true),
    KEYWORD("dependencies", leave_keys_to_tool, KIND_OBJECT, true),
    KEYWORD("if", leave_keys_to_tool, KIND_ANY, false),
    KEYWORD("$dynamicRef", leave_keys_to_tool, KIND_ANY, false),
    KEYWORD("$recursiveRef", leave_keys_to_tool, KIND_ANY, false),
};

static bool says(const schema *s, const char *keyword, const char *text)
{
    const json *found = json_get(s->source, keyword);
    return found && found->type == JSON_STRING && bytes_is(found->text, text);
}

static void fill(compiler *c, schema *s)
{
    s->kinds = s->source->type == JSON_FALSE ? 0 : KIND_ANY;
    JSON_EACH (keyword, s->source) {
        size_t i = 0;
        while (i < COUNT(keywords) && !bytes_equal(keyword->key, (bytes){ keywords[i].name, keywords[i].len }))
            i++;
        /* Some generators write null for a keyword that is not set. */
        if (i == COUNT(keywords) ||
            (keyword->type == JSON_NULL && keywords[i].read != read_const && keywords[i].read != read_default))
            continue;
        keywords[i].read(c, s, keyword, keywords[i].detail);
        if (keywords[i].describes_json)
            s->kinds &= KIND_JSON;
    }
    if ((s->kinds & KIND_STRING) && (s->kinds & KIND_JSON) != KIND_JSON) {
        bool binary = says(s, "format", "binary");
        s->base64 = !binary && says(s, "contentEncoding", "base64");
        s->kinds |= binary || s->base64 ? KIND_BYTES : KIND_TEXT_TAGS;
    }
}

/* Sets `height` and `reach`. Fails on a loop, or when either is too great. */
static bool measure(schema *s, unsigned depth)
{
    if (s->height)
        return s->height != MEASURING;
    if (depth > TALLEST)
        return false;
    s->height = MEASURING;
    s->reach = 1;
    uint8_t below = 0;
    const schema_list lists[] = { s->parts, s->branches, { &s->negated, s->negated != NULL } };
    for (size_t list = 0; list < COUNT(lists); list++) {
        for (uint32_t i = 0; i < lists[list].count; i++) {
            schema *inner = (schema *)lists[list].at[i];
            if (!measure(inner, depth + 1))
                return false;
            s->reach += inner->reach;
            below = inner->height > below ? inner->height : below;
            if (s->reach > WIDEST_REACH || below >= TALLEST)
                return false;
        }
    }
    s->height = below + 1;
    return true;
}

hutch_status schema_compile(arena *a, const json *source, const schema **out, hutch_error *err)
{
    compiler c = { .arena = a, .root = source, .err = err };
    schema *root = target_at(&c, source);
    for (schema *s = root; s && c.status == HUTCH_OK; s = s->next)
        fill(&c, s);
    for (schema *s = root; s && c.status == HUTCH_OK; s = s->next)
        if (!measure(s, 0))
            c.status = fail(err, HUTCH_INVALID,
                            "its $ref, allOf, anyOf, oneOf and not form a loop, nest more than %d deep or give more "
                            "than %d schemas for one value",
                            TALLEST, WIDEST_REACH);
    if (c.status == HUTCH_OK)
        *out = root;
    return c.status;
}
