#include "commands/tool/flags.h"

enum { MOST_NESTING = 32 };

/* One key of the arguments. It has values or, if flags such as --a.b reach into it, members. */
typedef struct member {
    const char *key;
    const char *flag; /* as it was first written */
    shape shape;
    const char **values;
    size_t value_count;
    struct member *first_member, *next;
} member;

static const char DIGITS[] = "0123456789";

static void add_string(str *json, const char *text)
{
    str_add_char(json, '"');
    for (; *text; text++) {
        if ((unsigned char)*text < ' ') {
            str_printf(json, "\\u%04x", *text);
            continue;
        }
        if (*text == '"' || *text == '\\')
            str_add_char(json, '\\');
        str_add_char(json, *text);
    }
    str_add_char(json, '"');
}

static bool is_truth(const char *text)
{
    return strcmp(text, "true") == 0 || strcmp(text, "false") == 0;
}

/* Adds `text` if it is a number, digit for digit. Where a string would do, only a plain decimal counts, so 02134 and
 * 12e345 do not. Elsewhere so do +5, 007, 1e3 and bc's .5. */
static bool add_number(str *json, const char *text, bool only_plain)
{
    const char *whole = text + (*text == '-' || (*text == '+' && !only_plain));
    size_t whole_len = strspn(whole, DIGITS);
    const char *fraction = whole + whole_len;
    size_t places = *fraction == '.' ? strspn(fraction + 1, DIGITS) : 0;
    const char *end = fraction + (places ? 1 + places : 0);
    if (!only_plain && (*end == 'e' || *end == 'E')) {
        const char *exponent = end + 1 + (end[1] == '-' || end[1] == '+');
        end = strspn(exponent, DIGITS) ? exponent + strspn(exponent, DIGITS) : end;
    }
    if (*end || !(whole_len || places) || (only_plain && (!whole_len || (*whole == '0' && whole_len > 1))))
        return false;
    whole += strspn(whole, "0");
    str_printf(json, "%s%s%s", *text == '-' ? "-" : "", whole == fraction ? "0" : "", whole);
    return true;
}

/* What is not of the type that the schema wants is sent as a string, for the core to refuse in its own words. */
static void add_value(cmd *c, str *json, const char *flag, const char *text, unsigned kinds)
{
    char first = text[strspn(text, " \t\r\n")];
    if ((first == '[' && kinds & MAY_BE_ARRAY) || (first == '{' && kinds & MAY_BE_OBJECT)) {
        size_t error_at;
        if (tree_read(span_of(text), &error_at)) {
            str_add_text(json, text);
            return;
        }
        if (!(kinds & MAY_BE_STRING))
            cmd_fail(c, "the value of %s starts like JSON, but is malformed at byte %zu", flag, error_at);
    }
    bool may_be_null = kinds == MAY_BE_ANYTHING || (kinds & (MAY_BE_NULL | MAY_BE_STRING)) == MAY_BE_NULL;
    if ((kinds & MAY_BE_BOOLEAN && is_truth(text)) || (may_be_null && strcmp(text, "null") == 0))
        str_add_text(json, text);
    else if (!(kinds & (MAY_BE_INTEGER | MAY_BE_NUMBER)) || !add_number(json, text, kinds & MAY_BE_STRING))
        add_string(json, text);
}

/* Whether the member's values are the items of an array, rather than the whole of it. */
static bool values_are_items(const member *m, unsigned kinds)
{
    const char *text = m->values[0];
    if (m->value_count > 1)
        return true;
    return (kinds & ~(unsigned)MAY_BE_NULL) == MAY_BE_ARRAY && text[strspn(text, " \t\r\n")] != '[' &&
           !(kinds & MAY_BE_NULL && strcmp(text, "null") == 0);
}

static void add_values(cmd *c, str *json, const member *m)
{
    unsigned kinds = shape_kinds(&m->shape);
    if (!values_are_items(m, kinds)) {
        add_value(c, json, m->flag, m->values[0], kinds);
        return;
    }
    if (!(kinds & MAY_BE_ARRAY))
        cmd_fail(c, "%s is given more than once, but takes one value", m->flag);
    for (size_t i = 0; i < m->value_count; i++) {
        shape item = shape_of_item(&m->shape, i);
        str_add_char(json, i ? ',' : '[');
        add_value(c, json, m->flag, m->values[i], shape_kinds(&item));
    }
    str_add_char(json, ']');
}

/* All but the opening brace. */
static void add_members(cmd *c, str *json, const member *object)
{
    for (const member *m = object->first_member; m; m = m->next) {
        if (m->first_member && m->value_count)
            cmd_fail(c, "\"%s\" is given both as a whole and in parts; choose one way", m->key);
        add_string(json, m->key);
        str_add_text(json, m->first_member ? ":{" : ":");
        (m->first_member ? add_members : add_values)(c, json, m);
        str_add_text(json, m->next ? "," : "");
    }
    str_add_char(json, '}');
}

static member *member_of(member *object, const char *key, const char *flag)
{
    member **link = &object->first_member;
    while (*link && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = task_alloc(sizeof **link);
        **link = (member){ key, flag, shape_of_member(&object->shape, key) };
    }
    return *link;
}

/* The boolean key that `name` turns off, as no-cache does cache. Or NULL. */
static const char *key_negated_by(const shape *object, const char *name)
{
    const char *key = strncmp(name, "no-", 3) == 0 ? shape_key_for(object, span_of(name + 3)) : NULL;
    if (!key)
        return NULL;
    shape value = shape_of_member(object, key);
    return shape_kinds(&value) & MAY_BE_BOOLEAN ? key : NULL;
}

/* A dot leads into an object, unless the schema has a key with that dot in it. */
static member *member_for_flag(cmd *c, member *at, const char *flag, bool *negated)
{
    const char *name = flag + 2;
    for (int depth = 0; depth < MOST_NESTING; depth++) {
        const char *key = shape_key_for(&at->shape, span_of(name));
        *negated = !key && (key = key_negated_by(&at->shape, name)) != NULL;
        span step = { name, key ? strlen(name) : strcspn(name, ".") };
        if (!step.len)
            cmd_fail(c, "%s does not name an argument", flag);
        key = key ? key : shape_key_for(&at->shape, step);
        at = member_of(at, key ? key : task_memdup(step.ptr, step.len), flag);
        if (!name[step.len])
            return at;
        name += step.len + 1;
    }
    cmd_fail(c, "a flag has too many dots; use --json");
}

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] == '-';
}

/* `value` is what followed an equals sign, or NULL. Returns how many more words it took. */
static int take_flag(cmd *c, member *root, const char *flag, const char *value, const char *next)
{
    bool negated;
    member *m = member_for_flag(c, root, flag, &negated);
    int taken = !value && !negated && next && !is_flag(next);
    if (negated && value)
        cmd_fail(c, "%s takes no value", flag);
    if (!value && !taken && !(shape_kinds(&m->shape) & MAY_BE_BOOLEAN))
        cmd_fail(c, "%s needs a value; for one that starts with --, write %s=VALUE", flag, flag);
    m->values = (const char **)task_resize_array((void *)m->values, m->value_count + 1, sizeof *m->values);
    m->values[m->value_count++] = value ? value : taken ? next : negated ? "false" : "true";
    return taken;
}

static span read_whole(cmd *c, const char *value)
{
    if (!value)
        cmd_fail(c, "--json needs an object, or - for standard input");
    span text = span_of(value);
    reader in = { .fd = 0 };
    if (strcmp(value, "-") == 0 && !read_rest(&in, &text))
        cmd_fail(c, "standard input: %s", sys_strerror(in.error));
    return text;
}

/* Starts `json` with the object in `whole`, left open for more members. */
static void open_object(cmd *c, str *json, span whole, const member *root)
{
    size_t error_at;
    const node *object = tree_read(whole, &error_at);
    if (!object)
        cmd_fail(c, "--json needs one JSON object, but its text is malformed at byte %zu", error_at);
    if (object->kind != NODE_OBJECT)
        cmd_fail(c, "--json needs one JSON object, with the arguments as its keys");
    for (const member *m = root->first_member; m; m = m->next)
        if (tree_member(object, m->key))
            cmd_fail(c, "\"%s\" is given both in --json and as %s", m->key, m->flag);
    while (whole.ptr[--whole.len] != '}')
        continue;
    str_add(json, whole.ptr, whole.len);
    str_add_text(json, object->first ? "," : "");
}

span flags_to_json(cmd *c, const shape *arguments, char **words)
{
    member root = { .shape = *arguments };
    span whole = { 0 };
    for (; *words; words++) {
        if (!is_flag(*words))
            cmd_fail(
                c,
                "unexpected ‘%s’: write --NAME VALUE, with the flag again for each item of an array, or --json '{...}'",
                *words);
        const char *equals = strchr(*words, '='), *value = equals ? equals + 1 : NULL;
        const char *flag = equals ? task_memdup(*words, (size_t)(equals - *words)) : *words;
        if (strcmp(flag, "--json") != 0)
            words += take_flag(c, &root, flag, value, words[1]);
        else if (whole.ptr)
            cmd_fail(c, "--json is given more than once");
        else
            whole = read_whole(c, value ? value : *++words);
    }
    if (whole.ptr && !root.first_member && whole.ptr[strspn(whole.ptr, " \t\r\n")] == '{')
        return whole; /* it may be large, and the core checks it */
    str json = { 0 };
    if (whole.ptr)
        open_object(c, &json, whole, &root);
    else
        str_add_char(&json, '{');
    add_members(c, &json, &root);
    return str_span(&json);
}
