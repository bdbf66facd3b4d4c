#include "core/tools/mismatch.h"

#include "core/base/suggest.h"
#include "core/base/utf8.h"
#include "core/tools/typescript.h"
#include "core/tools/values.h"

#include <inttypes.h>

/* In bytes, so that all the parts of a message fit in a hutch_error. */
enum { LONGEST_KEY = 60, LONGEST_PATH = 200, LONGEST_VALUE = 80, LONGEST_LIST = 400 };

static void write_key(buf *out, bytes key)
{
    json_write_brief(out, &(json){ .type = JSON_STRING, .text = key }, LONGEST_KEY);
}

static void write_step(buf *path, bytes key)
{
    bool plain = key.len <= LONGEST_KEY && typescript_is_identifier(key);
    buf_add_text(path, !plain ? "[" : path->len ? "." : "");
    if (plain) {
        buf_add(path, key);
    } else {
        write_key(path, key);
        buf_add_char(path, ']');
    }
}

typedef struct trail {
    const struct trail *up;
    const json *parent, *child;
    uint32_t index;
} trail;

static void write_trail(buf *path, const trail *last)
{
    if (!last)
        return;
    write_trail(path, last->up);
    if (last->parent->type == JSON_OBJECT)
        write_step(path, last->child->key);
    else
        buf_printf(path, "[%" PRIu32 "]", last->index);
}

static bool find_path(buf *path, const json *from, const json *wanted, const trail *up)
{
    if (from == wanted) {
        write_trail(path, up);
        return true;
    }
    for (trail step = { up, from, from->first, 0 }; step.child; step.child = step.child->next, step.index++)
        if (find_path(path, step.child, wanted, &step))
            return true;
    return false;
}

/* The place of `value`, or of its member `key` if that has a ptr. */
static void write_path(buf *out, const json *args, const json *value, bytes key)
{
    buf path = { 0 };
    find_path(&path, args, value, NULL);
    if (key.ptr)
        write_step(&path, key);
    bytes whole = path.len ? buf_bytes(&path) : BYTES("the argument");
    buf_add(out, utf8_clip(whole, LONGEST_PATH));
    buf_add_text(out, whole.len > LONGEST_PATH ? "..." : "");
    out->failed |= path.failed;
    buf_free(&path);
}

static void write_got(buf *out, const json *value)
{
    unsigned kind = value_kind(value);
    buf_add_text(out, ", but got ");
    if (kind == KIND_BYTES) {
        buf_printf(out, "%zu bytes", base64_decoded_len(value->first->text));
        return;
    }
    if (kind == KIND_DECIMAL) {
        json_write_brief(out, value->first, LONGEST_VALUE);
        buf_add_text(out, ", a decimal with more digits than a number holds (Number(x) rounds it)");
        return;
    }
    buf_add_text(out, kind == KIND_STRING ? "the string " : kind == KIND_DATE ? "the Date " : "");
    json_write_brief(out, kind == KIND_DATE ? value->first : value, LONGEST_VALUE);
}

/* Distinct phrases, each with a newline before and after it. */
static void add_phrase(buf *list, bytes phrase)
{
    for (size_t at = 1; at + phrase.len < list->len; at++)
        if (list->ptr[at - 1] == '\n' && list->ptr[at + phrase.len] == '\n' &&
            bytes_starts(bytes_from(buf_bytes(list), at), phrase))
            return;
    buf_add_text(list, list->len ? "" : "\n");
    buf_add(list, phrase);
    buf_add_char(list, '\n');
}

static void add_value(buf *list, const json *value)
{
    buf text = { 0 };
    if (list->len <= LONGEST_LIST) {
        json_write_brief(&text, value, LONGEST_KEY);
        add_phrase(list, buf_bytes(&text));
    } else {
        add_phrase(list, BYTES("one of the others in its declaration"));
    }
    list->failed |= text.failed;
    buf_free(&text);
}

static void add_key(buf *list, bytes key)
{
    add_value(list, &(json){ .type = JSON_STRING, .text = key });
}

/* Writes "a, b or c", with `last` in place of " or ". */
static void write_list_take(buf *out, buf *list, const char *last)
{
    for (size_t start = 1, end; start < list->len; start = end + 1) {
        end = start + strcspn(list->ptr + start, "\n");
        buf_add_text(out, start == 1 ? "" : end + 1 < list->len ? ", " : last);
        buf_add(out, (bytes){ list->ptr + start, end - start });
    }
    out->failed |= list->failed;
    buf_free(list);
}

static void add_kinds(buf *list, unsigned kinds)
{
    static const struct {
        unsigned kinds;
        const char *phrase;
    } phrases[] = { { KIND_ANY, "any value" },      { KIND_BYTES | KIND_STRING, "bytes (a Uint8Array)" },
                    { KIND_STRING, "a string" },    { KIND_NUMBER, "a number" },
                    { KIND_INTEGER, "an integer" }, { KIND_BOOLEAN, "a boolean" },
                    { KIND_ARRAY, "an array" },     { KIND_OBJECT, "an object" },
                    { KIND_NULL, "null" } };
    for (size_t i = 0; i < COUNT(phrases); i++) {
        if ((kinds & phrases[i].kinds) == phrases[i].kinds) {
            add_phrase(list, bytes_of(phrases[i].phrase));
            kinds &= ~phrases[i].kinds;
        }
    }
}

/* Whether `s` lists its values, or one of the schemas that it is made of does. */
static bool lists_values(const schema *s)
{
    bool found = s->constant || s->choices;
    for (uint32_t i = 0; !found && i < s->parts.count; i++)
        found = lists_values(s->parts.at[i]);
    for (uint32_t i = 0; !found && i < s->branches.count; i++)
        found = lists_values(s->branches.at[i]);
    return found;
}

static void add_wanted(buf *list, const schema *s, unsigned kinds)
{
    kinds &= schema_kinds(s);
    const schema *listing_part = NULL;
    for (uint32_t i = 0; !listing_part && i < s->parts.count; i++)
        listing_part = lists_values(s->parts.at[i]) ? s->parts.at[i] : NULL;
    if (s->constant) {
        add_value(list, s->constant);
    } else if (s->choices) {
        JSON_EACH (choice, s->choices)
            if (value_kind(choice) & kinds)
                add_value(list, choice);
    } else if (listing_part) {
        add_wanted(list, listing_part, kinds);
    } else if (s->branches.count) {
        for (uint32_t i = 0; i < s->branches.count; i++)
            add_wanted(list, s->branches.at[i], kinds);
    } else {
        add_kinds(list, kinds);
    }
    if (s->nullable && kinds != KIND_ANY)
        add_kinds(list, kinds & KIND_NULL);
}

static void add_wanted_under(buf *list, const schema *s, bytes key)
{
    const property *p = schema_property(s, key);
    if (p && p->value)
        add_wanted(list, p->value, KIND_ANY);
    for (uint32_t i = 0; i < s->parts.count; i++)
        add_wanted_under(list, s->parts.at[i], key);
    for (uint32_t i = 0; i < s->branches.count; i++)
        add_wanted_under(list, s->branches.at[i], key);
}

static void write_wrong_value(buf *out, const mismatch *m)
{
    buf wanted = { 0 };
    const json *got = m->key.ptr ? json_member(m->value, m->key) : m->value;
    if (m->key.ptr)
        add_wanted_under(&wanted, m->schema, m->key);
    else
        add_wanted(&wanted, m->schema, KIND_ANY);
    buf_add_text(out, !got ? " is missing" : wanted.len ? "" : " is not allowed");
    if (wanted.len)
        buf_add_text(out, got ? " must be " : "; it must be ");
    write_list_take(out, &wanted, " or ");
    if (got)
        write_got(out, got);
}

static void write_missing(buf *out, const mismatch *m)
{
    write_wrong_value(out, m);
    buf others = { 0 };
    for (uint32_t i = 0; i < m->schema->property_count && others.len < LONGEST_LIST / 2; i++) {
        const property *p = &m->schema->properties[i];
        if (p->required && !bytes_equal(p->key, m->key) && !json_member(m->value, p->key))
            add_key(&others, p->key);
    }
    buf_add_text(out, others.len ? ". Also missing: " : "");
    write_list_take(out, &others, ", ");
}

static void write_unknown(buf *out, const mismatch *m)
{
    suggestion nearest = { .wanted = m->key };
    buf known = { 0 };
    for (uint32_t i = 0; i < m->listing_count; i++) {
        for (uint32_t j = 0; j < m->listings[i]->property_count; j++) {
            bytes key = m->listings[i]->properties[j].key;
            if (!bytes_equal(key, m->key)) {
                suggest_offer(&nearest, key);
                add_key(&known, key);
            }
        }
    }
    buf_add_text(out, " has the unknown key ");
    write_key(out, m->key);
    if (nearest.best.len) {
        buf_add_text(out, " (did you mean ");
        write_key(out, nearest.best);
        buf_add_text(out, "?)");
    }
    buf_add_text(out, known.len ? ". Known keys: " : ". It takes no keys");
    write_list_take(out, &known, ", ");
}

static void write_wrong_key(buf *out, const mismatch *m)
{
    buf_add_text(out, " cannot have the key ");
    write_key(out, m->key);
    if (lists_values(m->schema)) {
        buf wanted = { 0 };
        add_wanted(&wanted, m->schema, KIND_STRING);
        buf_add_text(out, "; a key must be ");
        write_list_take(out, &wanted, " or ");
    } else {
        buf_add_text(out, "; a key must pass ");
        json_write_brief(out, m->schema->source, LONGEST_LIST);
    }
}

static void write_wrong_size(buf *out, const mismatch *m)
{
    static const char *const units[SIZE_COUNT] = { "character", "item", "key" };
    uint64_t least = m->schema->limits->least[m->detail], most = m->schema->limits->most[m->detail];
    uint64_t wanted = m->size < least ? least : most;
    const char *relation = least == most ? "exactly" : m->size < least ? "at least" : "at most";
    const char *unit = value_kind(m->value) != KIND_BYTES ? units[m->detail]
                       : m->schema->base64                ? "base64 character"
                                                          : "byte";
    buf_printf(out, " must have %s %" PRIu64 " %s%s, but has %" PRIu64, relation, wanted, unit, wanted == 1 ? "" : "s",
               m->size);
}

static void write_bad_tag(buf *out, const json *value)
{
    const json *number = json_tagged(value, JSON_TAG_NUMBER);
    if (number) {
        buf_printf(out, " is %.*s, but a tool takes only finite numbers", BYTES_ARG(utf8_clip(number->text, 9)));
    } else {
        buf_add_text(out, " has a key that starts with \"" JSON_TAG_PREFIX
                          "\", which only well-formed bytes, dates and decimals may: ");
        json_write_brief(out, value, LONGEST_VALUE);
    }
}

static void write_problem(buf *out, const mismatch *m)
{
    static const char *const relations[BOUND_COUNT] = { "at least", "above", "at most", "below", "a multiple of" };
    switch (m->kind) {
    case WRONG_VALUE:
        write_wrong_value(out, m);
        break;
    case OUT_OF_BOUNDS:
        buf_printf(out, " must be %s ", relations[m->detail]);
        json_write_brief(out, m->schema->limits->bounds[m->detail], LONGEST_VALUE);
        write_got(out, m->value);
        break;
    case WRONG_SIZE:
        write_wrong_size(out, m);
        break;
    case REPEATED_ITEM:
        buf_add_text(out, " must differ from the items before it");
        write_got(out, m->value);
        buf_add_text(out, " again");
        break;
    case RULED_OUT:
        buf_add_text(out, " must not match ");
        json_write_brief(out, m->schema->negated->source, LONGEST_LIST);
        write_got(out, m->value);
        break;
    case AMBIGUOUS:
        buf_add_text(out, " must fit exactly one of its forms");
        write_got(out, m->value);
        buf_add_text(out, ", which fits more than one");
        break;
    case MISSING_KEY:
        write_missing(out, m);
        break;
    case UNKNOWN_KEY:
        write_unknown(out, m);
        break;
    case WRONG_KEY:
        write_wrong_key(out, m);
        break;
    case BAD_TAG:
        write_bad_tag(out, m->value);
        break;
    case HUGE_NUMBER:
        buf_add_text(out, " is too large for a floating-point number");
        break;
    case TOO_COMPLEX:
        buf_add_text(out, " takes too much work to check against the tool's schema. Send a smaller or flatter value");
        break;
    }
}

hutch_status mismatch_report(const mismatch *m, const tool *t, const json *args, hutch_error *err)
{
    buf text = { 0 };
    write_path(&text, args, m->value, m->kind == WRONG_VALUE || m->kind == MISSING_KEY ? m->key : (bytes){ 0 });
    write_problem(&text, m);
    if (m->guessed)
        buf_add_text(&text, ". That is for the nearest of several forms; the tool's declaration has the others");
    hutch_status status = text.failed ? fail_memory(err) : fail(err, HUTCH_INVALID, "%s: %s", t->name.ptr, text.ptr);
    buf_free(&text);
    return status;
}
