#include "core/tools/typescript.h"

#include "core/base/utf8.h"
#include "core/tools/values.h"

#include <inttypes.h>

enum {
    LONGEST_DEFAULT = 100,
    LONGEST_PATTERN = 200,
    DEEPEST_TYPE = 64,
    DEEPEST_COMPARISON = 64,
    COMPARISON_WORK = 5000
};

struct type_alias {
    map_node node; /* in by_name */
    const schema *schema;
    bool is_output;
    type_alias *next;
};

typedef struct {
    map_node node; /* in by_schema, keyed by the address in `schema` */
    const schema *schema;
    const type_alias *alias;
} alias_use;

/* How tightly the text of a type binds, and so whether it needs brackets. */
typedef enum { UNION, INTERSECTION, TIGHT } binding;

static binding write_type(type_writer *w, const schema *s);

static bool is_word_char(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '$';
}

bool typescript_is_identifier(bytes name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!is_word_char(name.ptr[i]))
            return false;
    return name.len && (name.ptr[0] < '0' || name.ptr[0] > '9');
}

void typescript_write_key(buf *out, bytes key)
{
    /* Unquoted, a method named new would declare a constructor. */
    if (typescript_is_identifier(key) && !bytes_is(key, "new"))
        buf_add(out, key);
    else
        json_write_string(out, key);
}

void typescript_new_line(type_writer *w)
{
    buf_printf(w->out, "\n%*s", (int)w->indent * 2, "");
}

/* Comments */

static bytes trimmed(bytes text)
{
    while (text.len && (uint8_t)text.ptr[0] <= ' ')
        text = bytes_from(text, 1);
    while (text.len && (uint8_t)text.ptr[text.len - 1] <= ' ')
        text.len--;
    return text;
}

/* Every line starts with a star, and a backslash breaks up what would end the comment or a Markdown fence. */
void typescript_write_comment(type_writer *w, bytes text)
{
    text = trimmed(text);
    if (text.len == 0)
        return;
    buf_add_text(w->out, "/** ");
    for (size_t at = 0, len; at < text.len; at += len ? len : 1) {
        bytes rest = bytes_from(text, at);
        len = utf8_char_len(rest);
        char c = rest.ptr[0], before = at ? rest.ptr[-1] : ' ';
        if (c == '\n' || bytes_starts(rest, BYTES("\u2028")) || bytes_starts(rest, BYTES("\u2029"))) {
            typescript_new_line(w);
            buf_add_text(w->out, bytes_starts(bytes_from(rest, len), BYTES("\n")) ? " *" : " * ");
        } else if ((uint8_t)c < ' ' || c == 0x7F) {
            buf_add_text(w->out, bytes_starts(rest, BYTES("\r\n")) ? "" : " ");
        } else {
            bool closes = (c == '/' && before == '*') || (before == '`' && bytes_starts(rest, BYTES("``")));
            buf_add_text(w->out, closes ? "\\" : "");
            utf8_add_repaired(w->out, (bytes){ rest.ptr, len ? len : 1 });
        }
    }
    buf_add_text(w->out, " */");
    typescript_new_line(w);
}

static bytes text_under(const schema *s, const char *keyword)
{
    const json *found = json_get(s->source, keyword);
    return found && found->type == JSON_STRING ? trimmed(found->text) : (bytes){ 0 };
}

static void begin_fact(buf *facts, const char *words)
{
    buf_printf(facts, "%s%s", facts->len ? ", " : "", words);
}

static void add_limit_facts(buf *facts, const schema_limits *limits)
{
    static const char *const relations[BOUND_COUNT] = { ">= ", "> ", "<= ", "< ", "multiple of " };
    static const char *const sizes[SIZE_COUNT] = { "length", "items", "keys" };
    for (size_t i = 0; i < BOUND_COUNT; i++) {
        /* zod bounds every integer by the largest safe one, which tells the model nothing. */
        const json *limit = limits->bounds[i];
        if (limit && !bytes_is(bytes_from(limit->text, limit->text.ptr[0] == '-'), "9007199254740991")) {
            begin_fact(facts, relations[i]);
            json_write(facts, limit);
        }
    }
    for (size_t i = 0; i < SIZE_COUNT; i++) {
        if (limits->least[i]) {
            begin_fact(facts, sizes[i]);
            buf_printf(facts, " %s %" PRIu64, limits->least[i] == limits->most[i] ? "=" : ">=", limits->least[i]);
        }
        if (limits->most[i] != UINT64_MAX && (limits->most[i] != limits->least[i] || limits->most[i] == 0)) {
            begin_fact(facts, sizes[i]);
            buf_printf(facts, " <= %" PRIu64, limits->most[i]);
        }
    }
    if (limits->unique)
        begin_fact(facts, "unique items");
}

/* The one branch that is more than null, as in an optional value; or the one part that has no name of its own. */
static const schema *wrapped_by(const schema *s)
{
    if (s->branches.count == 2 && (s->branches.at[0]->kinds == KIND_NULL || s->branches.at[1]->kinds == KIND_NULL))
        return s->branches.at[s->branches.at[0]->kinds == KIND_NULL];
    return s->parts.count == 1 && !s->parts.at[0]->referenced ? s->parts.at[0] : NULL;
}

/* What the type cannot say. */
static void add_facts(const type_writer *w, buf *facts, const schema *s)
{
    bytes format = text_under(s, "format"), pattern = text_under(s, "pattern");
    bool listed = s->constant || s->choices;
    if (!w->is_output && !listed && (s->kinds & KIND_NUMBER) == KIND_INTEGER)
        begin_fact(facts, "integer");
    if (format.len && !(s->kinds & KIND_BYTES)) {
        begin_fact(facts, "");
        buf_add(facts, format);
    }
    if (!w->is_output && pattern.len && (pattern.len <= LONGEST_PATTERN || !format.len)) {
        begin_fact(facts, "pattern ");
        buf_add(facts, pattern);
    }
    if (!w->is_output && s->limits)
        add_limit_facts(facts, s->limits);
}

static void add_remarks(const type_writer *w, buf *text, const schema *s)
{
    buf facts = { 0 };
    bytes description = { 0 };
    for (const schema *at = s; at; at = wrapped_by(at)) {
        description = description.len ? description : text_under(at, "description");
        add_facts(w, &facts, at);
    }
    const json *fallback = w->is_output ? NULL : schema_default(s);
    if (fallback && fallback->type != JSON_NULL) {
        begin_fact(&facts, "default ");
        json_write_brief(&facts, fallback, LONGEST_DEFAULT);
    }
    buf_add(text, description);
    buf_add_text(text, facts.len && description.len ? " (" : "");
    buf_add(text, buf_bytes(&facts));
    buf_add_text(text, facts.len && description.len ? ")" : "");
    text->failed |= facts.failed;
    buf_free(&facts);
}

static bool has_remarks(const type_writer *w, const schema *s)
{
    buf text = { 0 };
    add_remarks(w, &text, s);
    bool some = text.len > 0;
    buf_free(&text);
    return some;
}

static void write_remarks(type_writer *w, const schema *s)
{
    buf text = { 0 };
    add_remarks(w, &text, s);
    typescript_write_comment(w, buf_bytes(&text));
    w->out->failed |= text.failed;
    buf_free(&text);
}

/* Names */

typedef struct comparison {
    const struct comparison *up;
    const schema *a, *b;
    unsigned depth;
} comparison;

/* Whether the same text means the same in two tools, where a $ref may lead to different things. */
static bool same_targets(const comparison *up, const schema *a, const schema *b, int64_t *work)
{
    if (!a || !b)
        return a == b;
    for (const comparison *open = up; open; open = open->up)
        if (open->a == a && open->b == b)
            return true;
    const comparison here = { up, a, b, up ? up->depth + 1 : 0 };
    if (--*work < 0 || here.depth > DEEPEST_COMPARISON || a->property_count != b->property_count ||
        (a->referenced && !values_equal(a->source, b->source, work)))
        return false;
    const schema_list as[] = { a->parts, a->branches, a->prefix }, bs[] = { b->parts, b->branches, b->prefix };
    bool same =
        same_targets(&here, a->items, b->items, work) && same_targets(&here, a->other_values, b->other_values, work);
    for (size_t list = 0; list < COUNT(as); list++) {
        same = same && as[list].count == bs[list].count;
        for (uint32_t i = 0; same && i < as[list].count; i++)
            same = same_targets(&here, as[list].at[i], bs[list].at[i], work);
    }
    for (uint32_t i = 0; same && i < a->property_count; i++)
        same = same_targets(&here, a->properties[i].value, b->properties[i].value, work);
    return same;
}

/* A capital keeps the name clear of TypeScript's own words. */
static void write_base_name(buf *name, bytes given)
{
    static const char *const taken[] = { "Promise", "Record", "Uint8Array" };
    char first = given.len ? given.ptr[0] : '_';
    bool lower = first >= 'a' && first <= 'z';
    buf_add_text(name, lower || (first >= 'A' && first <= 'Z') ? "" : "Type");
    for (size_t i = 0; i < given.len; i++)
        buf_add_char(name, (char)(i == 0 && lower ? first - 32 : is_word_char(given.ptr[i]) ? given.ptr[i] : '_'));
    for (size_t i = 0; i < COUNT(taken); i++)
        buf_add_text(name, bytes_is(buf_bytes(name), taken[i]) ? "_" : "");
}

/* Tools that define the same type under the same name share it. */
static const type_alias *find_or_add_alias(type_writer *w, const schema *s)
{
    buf name = { 0 };
    write_base_name(&name, s->name);
    size_t base_len = name.len;
    type_alias *alias;
    for (unsigned number = 2; (alias = name.failed ? NULL : map_find(&w->by_name, buf_bytes(&name))); number++) {
        int64_t work = COMPARISON_WORK;
        if (same_targets(NULL, alias->schema, s, &work))
            break;
        buf_truncate(&name, base_len);
        buf_add_uint(&name, number < 8 ? number : w->by_name.count + number);
    }
    const char *key = alias || name.failed ? NULL : arena_copy(&w->arena, buf_bytes(&name));
    if (key && (alias = arena_alloc(&w->arena, sizeof *alias))) {
        *alias = (type_alias){ .node.key = { key, name.len }, .schema = s, .is_output = true };
        map_insert(&w->by_name, &alias->node);
        *(w->unwritten ? &w->newest->next : &w->unwritten) = alias;
        w->newest = alias;
    }
    if (alias)
        alias->is_output &= w->is_output;
    buf_free(&name);
    return alias;
}

static void write_name(type_writer *w, const schema *s)
{
    alias_use *use = map_find(&w->by_schema, (bytes){ (const char *)&s, sizeof(schema *) });
    if (!use && (use = arena_alloc(&w->arena, sizeof *use))) {
        *use = (alias_use){ { .key = { (const char *)&use->schema, sizeof(schema *) } }, s, find_or_add_alias(w, s) };
        map_insert(&w->by_schema, &use->node);
    }
    if (use && use->alias)
        buf_add(w->out, use->alias->node.key);
    else
        w->out->failed = true;
}

/* Types */

static void bracket_from(buf *out, size_t start)
{
    size_t len = out->len - start;
    if (buf_extend(out, 2)) {
        memmove(out->ptr + start + 1, out->ptr + start, len);
        out->ptr[start] = '(';
        out->ptr[out->len - 1] = ')';
    }
}

static void write_operand(type_writer *w, const schema *s, binding needed)
{
    size_t start = w->out->len;
    if (write_type(w, s) < needed)
        bracket_from(w->out, start);
}

static void write_members(type_writer *w, const schema *s)
{
    bool tall = false;
    for (uint32_t i = 0; !tall && i < s->property_count; i++)
        tall = s->properties[i].value && has_remarks(w, s->properties[i].value);
    w->indent += tall;
    buf_add_char(w->out, '{');
    for (uint32_t i = 0; i < s->property_count + (s->others == KEYS_OPEN); i++) {
        const property *p = i < s->property_count ? &s->properties[i] : NULL;
        buf_add_text(w->out, tall ? "" : i ? "; " : " ");
        if (tall)
            typescript_new_line(w);
        if (p && p->value)
            write_remarks(w, p->value);
        if (p)
            typescript_write_key(w->out, p->key);
        buf_add_text(w->out, !p ? "[key: string]: " : p->required ? ": " : "?: ");
        write_type(w, p ? p->value : NULL);
        buf_add_text(w->out, tall ? ";" : "");
    }
    w->indent -= tall;
    if (tall)
        typescript_new_line(w);
    buf_add_text(w->out, tall ? "}" : " }");
}

static void write_object(type_writer *w, const schema *s)
{
    if (s->property_count) {
        write_members(w, s);
    } else if (s->others == KEYS_LISTED || s->others == KEYS_FORBIDDEN) {
        buf_add_text(w->out, "{}");
    } else {
        /* Record<string, T> cannot be used in the definition of T. */
        buf_add_text(w->out, "{ [key: string]: ");
        write_type(w, s->other_values);
        buf_add_text(w->out, " }");
    }
}

static void write_array(type_writer *w, const schema *s)
{
    uint64_t least = s->limits ? s->limits->least[SIZE_OF_ARRAY] : 0;
    uint64_t most = s->limits ? s->limits->most[SIZE_OF_ARRAY] : UINT64_MAX;
    bool tuple = s->prefix.count > 0;
    buf_add_text(w->out, tuple ? "[" : "");
    for (uint32_t i = 0; i < s->prefix.count; i++) {
        bool optional = least && i >= least;
        buf_add_text(w->out, i ? ", " : "");
        write_operand(w, s->prefix.at[i], optional ? TIGHT : UNION);
        buf_add_text(w->out, optional ? "?" : "");
    }
    if (!tuple || (most > s->prefix.count && s->items && s->items->kinds)) {
        buf_add_text(w->out, tuple ? ", ..." : "");
        write_operand(w, s->items, TIGHT);
        buf_add_text(w->out, "[]");
    }
    buf_add_text(w->out, tuple ? "]" : "");
}

/* The kinds that `s` is about. Without "type", its other keywords tell. */
static unsigned kinds_meant(const schema *s)
{
    if ((s->kinds & KIND_JSON) != KIND_JSON)
        return s->kinds;
    unsigned kinds = s->property_count || s->other_values || s->others == KEYS_LISTED ? KIND_OBJECT : 0;
    kinds |= s->items || s->prefix.count ? KIND_ARRAY : 0;
    return kinds ? kinds : KIND_ANY;
}

/* The type that `s` gives apart from its parts and branches. */
static binding write_own_type(type_writer *w, const schema *s, unsigned kinds)
{
    static const struct {
        unsigned kinds;
        const char *word;
    } types[] = { { KIND_BYTES, "Uint8Array" }, { KIND_STRING, "string" }, { KIND_NUMBER, "number" },
                  { KIND_BOOLEAN, "boolean" },  { KIND_ARRAY, NULL },      { KIND_OBJECT, NULL },
                  { KIND_NULL, "null" } };
    unsigned count = 0;
    if (s->constant || s->choices) {
        for (const json *v = s->constant ? s->constant : s->choices->first; v; v = s->constant ? NULL : v->next) {
            buf_add_text(w->out, count++ ? " | " : "");
            json_write(w->out, v);
        }
        kinds = 0;
    }
    if (kinds & KIND_BYTES)
        kinds &= ~(unsigned)KIND_STRING;
    for (size_t i = 0; i < COUNT(types); i++) {
        if (!(kinds & types[i].kinds))
            continue;
        buf_add_text(w->out, count++ ? " | " : "");
        if (types[i].word)
            buf_add_text(w->out, types[i].word);
        else
            (types[i].kinds == KIND_ARRAY ? write_array : write_object)(w, s);
    }
    buf_add_text(w->out, count ? "" : "never");
    return count > 1 ? UNION : TIGHT;
}

static binding write_branches(type_writer *w, const schema *s)
{
    binding last = TIGHT;
    for (uint32_t i = 0; i < s->branches.count; i++) {
        buf_add_text(w->out, i ? " | " : "");
        last = write_type(w, s->branches.at[i]);
    }
    return s->branches.count > 1 ? UNION : last;
}

/* Whether `s` adds to what its parts and branches say. */
static bool has_own_type(const schema *s, unsigned kinds)
{
    if (kinds == KIND_ANY)
        return false;
    if (s->property_count || s->other_values || s->items || s->prefix.count || s->constant || s->choices)
        return true;
    return schema_kinds(&(schema){ .kinds = KIND_ANY, .parts = s->parts, .branches = s->branches }) & ~kinds;
}

static binding write_definition(type_writer *w, const schema *s)
{
    unsigned kinds = kinds_meant(s);
    bool own = has_own_type(s, kinds);
    uint32_t terms = own + s->parts.count + (s->branches.count > 0);
    binding last = TIGHT;
    for (uint32_t i = 0; i < terms; i++) {
        buf_add_text(w->out, i ? " & " : "");
        size_t start = w->out->len;
        if (own && i == 0)
            last = write_own_type(w, s, kinds);
        else
            last = i - own < s->parts.count ? write_type(w, s->parts.at[i - own]) : write_branches(w, s);
        if (terms > 1 && last == UNION)
            bracket_from(w->out, start);
    }
    if (terms == 0) {
        buf_add_text(w->out, "any");
    } else if (s->nullable) {
        buf_add_text(w->out, " | null");
        return UNION;
    }
    return terms > 1 ? INTERSECTION : last;
}

/* NULL accepts any value. */
static binding write_type(type_writer *w, const schema *s)
{
    binding result = TIGHT;
    w->depth++;
    if (!s || w->depth > DEEPEST_TYPE)
        buf_add_text(w->out, "any");
    else if (s->referenced)
        write_name(w, s);
    else
        result = write_definition(w, s);
    w->depth--;
    return result;
}

void typescript_write_type(type_writer *w, const schema *s)
{
    write_type(w, s);
}

void typescript_finish(type_writer *w)
{
    w->indent = 0;
    for (; w->unwritten; w->unwritten = w->unwritten->next) {
        const type_alias *alias = w->unwritten;
        w->is_output = alias->is_output;
        write_remarks(w, alias->schema);
        buf_printf(w->out, "type %s = ", alias->node.key.ptr);
        write_definition(w, alias->schema);
        buf_add_text(w->out, ";\n");
    }
    arena_free(&w->arena);
}
