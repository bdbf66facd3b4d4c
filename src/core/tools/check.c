/* Checks a call's arguments against its schema.
 *
 * A value is checked against all the schemas that apply to it at once: one, its parts, and a branch of each union. Only
 * that whole set can tell which keys are unknown and which defaults are due. The sets of the values being checked lie
 * end to end on a stack. Changes to the arguments wait in a list, so that a branch that fails leaves no trace. */
#include "core/base/decimal.h"
#include "core/base/utf8.h"
#include "core/tools/mismatch.h"
#include "core/tools/values.h"

/* A unit of work is about one schema applied to one value. */
enum { FREE_WORK = 2000000, WORK_PER_VALUE = 64, BYTES_PER_WORK = 64 };
enum { STACK_SIZE = 2048, DEEPEST_CHECK = 4 * JSON_DEEPEST, DEEPEST_DEFAULT = 8 };

typedef struct {
    json *target;
    json *member; /* to add to `target`; NULL to turn that date into its string */
} edit;

typedef struct {
    arena *arena;
    const schema **stack;
    size_t top;
    int64_t work; /* left; below 0 once the check has been given up */
    bool no_memory;
    bool literal; /* keep to the standard: unlisted keys pass, and there are no defaults */
    bool unsure;  /* the match rests on a keyword that is left to the tool */
    uint32_t calls, depth;
    uint32_t filling_count;
    const json *filling[DEEPEST_DEFAULT]; /* the defaults that the value is inside */
    buf edits;
    mismatch why;
} checker;

static bool apply(checker *c, json *value, size_t base, size_t next);

static bool reject(checker *c, mismatch_kind kind, const json *value, const schema *s, bytes key)
{
    c->why = (mismatch){ .kind = kind, .value = value, .schema = s, .key = key, .depth = c->depth };
    return false;
}

static bool reject_value(checker *c, mismatch_kind kind, const json *value, const schema *s)
{
    return reject(c, kind, value, s, (bytes){ 0 });
}

/* Whatever the callers then make of the result, tool_check_args() refuses the call. */
static bool give_up(checker *c)
{
    c->work = -1;
    return false;
}

static bool out_of_memory(checker *c)
{
    c->no_memory = true;
    return give_up(c);
}

static bool push(checker *c, const schema *s)
{
    if (c->top == STACK_SIZE)
        return give_up(c);
    c->stack[c->top] = s;
    c->top += s != NULL;
    return true;
}

static void add_edit(checker *c, json *target, json *member)
{
    buf_add(&c->edits, (bytes){ (const char *)&(edit){ target, member }, sizeof(edit) });
}

/* Refuses what no tool may get, gives numbers the value that the tool will see, and earns the work for the check. */
static bool screen(checker *c, json *value)
{
    if (c->filling_count == 0)
        c->work += WORK_PER_VALUE * (1 + (int64_t)(value->text.len / BYTES_PER_WORK));
    if (value->type == JSON_NUMBER) {
        char space[DECIMAL_DOUBLE_TEXT];
        bytes read = decimal_as_read(value->text, space);
        if (read.len == 0)
            return reject_value(c, HUGE_NUMBER, value, NULL);
        if (read.ptr == value->text.ptr)
            return true;
        read.ptr = arena_copy(c->arena, read);
        value->text = read.ptr ? read : value->text;
        return read.ptr || out_of_memory(c);
    }
    if (value->type == JSON_OBJECT && value_has_tag_key(value))
        return value_is_sound_tag(value) || reject_value(c, BAD_TAG, value, NULL);
    JSON_EACH (item, value)
        if (!screen(c, item))
            return false;
    return true;
}

/* Whether `value` passes `s` alone, read literally. Sets *sure if no keyword that is left to the tool could object. */
static bool passes_alone(checker *c, json *value, const schema *s, bool *sure)
{
    size_t base = c->top, edits = c->edits.len;
    bool literal = c->literal, unsure = c->unsure;
    c->literal = true;
    c->unsure = false;
    bool passes = push(c, s) && apply(c, value, base, base);
    *sure = !c->unsure;
    c->literal = literal;
    c->unsure = unsure;
    c->top = base;
    buf_truncate(&c->edits, edits);
    return passes;
}

/* What one schema says of the value itself */

static bool is_listed(checker *c, const schema *s, const json *value)
{
    if (s->constant && !values_equal(value, s->constant, &c->work))
        return false;
    if (!s->choices)
        return true;
    JSON_EACH (choice, s->choices)
        if (values_equal(value, choice, &c->work))
            return true;
    return false;
}

static bool check_bounds(checker *c, const schema *s, const json *value)
{
    decimal number, limit;
    if (!decimal_parse(value->text, &number))
        return reject_value(c, HUGE_NUMBER, value, s);
    for (bound which = 0; which < BOUND_COUNT; which++) {
        const json *text = s->limits->bounds[which];
        if (!text || !decimal_parse(text->text, &limit))
            continue;
        int order = decimal_compare(&number, &limit);
        const bool holds[] = {
            [AT_LEAST] = order >= 0, [ABOVE] = order > 0, [AT_MOST] = order <= 0, [BELOW] = order < 0
        };
        if (which == MULTIPLE_OF ? !decimal_is_multiple(&number, &limit) : !holds[which]) {
            reject_value(c, OUT_OF_BOUNDS, value, s);
            c->why.detail = which;
            return false;
        }
    }
    return true;
}

static bool check_size(checker *c, const schema *s, const json *value, size_kind which, uint64_t size)
{
    if (size >= s->limits->least[which] && size <= s->limits->most[which])
        return true;
    reject_value(c, WRONG_SIZE, value, s);
    c->why.detail = which;
    c->why.size = size;
    return false;
}

static bool check_unique(checker *c, const schema *s, const json *array)
{
    const json *repeated;
    if (!values_find_repeat(array, &c->work, &repeated))
        return out_of_memory(c);
    return !repeated || reject_value(c, REPEATED_ITEM, repeated, s);
}

static bool check_key_names(checker *c, const schema *names, const json *object)
{
    JSON_EACH (member, object) {
        bool sure;
        if (!passes_alone(c, &(json){ .type = JSON_STRING, .text = member->key }, names, &sure))
            return reject(c, WRONG_KEY, object, names, member->key);
        c->unsure |= !sure;
    }
    return true;
}

static bool check_limits(checker *c, const schema *s, const json *value, unsigned kind)
{
    if (kind & KIND_NUMBER)
        return check_bounds(c, s, value);
    if (kind == KIND_ARRAY)
        return check_size(c, s, value, SIZE_OF_ARRAY, value->count) &&
               (!s->limits->unique || check_unique(c, s, value));
    if (kind == KIND_OBJECT)
        return check_size(c, s, value, SIZE_OF_OBJECT, value->count) &&
               (!s->limits->key_names || check_key_names(c, s->limits->key_names, value));
    if (kind == KIND_STRING)
        return check_size(c, s, value, SIZE_OF_STRING, utf8_count(value->text));
    if (kind & KIND_TAGS) {
        bytes text = value->first->text;
        return check_size(c, s, value, SIZE_OF_STRING,
                          kind == KIND_BYTES && !s->base64 ? base64_decoded_len(text) : text.len);
    }
    return true;
}

static bool check_itself(checker *c, const schema *s, json *value, unsigned kind)
{
    if (!(s->kinds & kind) || !is_listed(c, s, value))
        return reject_value(c, WRONG_VALUE, value, s);
    if (s->limits && !check_limits(c, s, value, kind))
        return false;
    bool sure;
    if (s->negated && passes_alone(c, value, s->negated, &sure)) {
        if (sure)
            return reject_value(c, RULED_OUT, value, s);
        c->unsure = true;
    }
    c->unsure |= (s->unsure & kind) != 0;
    if ((kind & KIND_TEXT_TAGS) && s->kinds != KIND_ANY)
        add_edit(c, value, NULL);
    return true;
}

/* What the set from `base` up says of the items and members */

/* Checks a value inside the current one against the schemas from `base` up, and pops them. */
static bool descend(checker *c, json *inner, size_t base)
{
    c->depth++;
    bool passes = base == c->top || apply(c, inner, base, base);
    c->depth--;
    c->top = base;
    return passes;
}

static bool check_items(checker *c, json *array, size_t base)
{
    size_t top = c->top;
    uint32_t index = 0;
    JSON_EACH (item, array) {
        for (size_t i = base; i < top; i++) {
            const schema *s = c->stack[i];
            if (!push(c, index < s->prefix.count ? s->prefix.at[index] : s->items))
                return false;
        }
        if (c->top == top)
            break;
        if (!descend(c, item, top))
            return false;
        index++;
    }
    return true;
}

static bool reject_key(checker *c, const json *object, bytes key, size_t from, size_t to)
{
    reject(c, UNKNOWN_KEY, object, NULL, key);
    for (size_t i = from; i < to && c->why.listing_count < COUNT(c->why.listings); i++)
        if (c->stack[i]->property_count)
            c->why.listings[c->why.listing_count++] = c->stack[i];
    return false;
}

/* Pushes the schemas that the set from `base` to `top` has for the member `key`. False if the key is unknown. */
static bool push_member(checker *c, const json *object, bytes key, size_t base, size_t top)
{
    bool known = c->literal, expected = false;
    for (size_t i = base; i < top; i++) {
        const schema *s = c->stack[i];
        const property *p = schema_property(s, key);
        const schema *listed = p ? p->value : NULL;
        if (!listed && s->others == KEYS_FORBIDDEN)
            return reject_key(c, object, key, i, i + 1);
        known |= p || s->others == KEYS_OPEN;
        expected |= s->others == KEYS_LISTED;
        if (!push(c, listed ? listed : s->other_values))
            return false;
    }
    c->work -= (int64_t)(top - base);
    return known || !expected || reject_key(c, object, key, base, top);
}

static json *copy_tree(checker *c, const json *value)
{
    json *copy = arena_alloc(c->arena, sizeof *copy);
    if (!copy)
        return NULL;
    c->work--;
    *copy = (json){ .type = value->type, .count = value->count, .key = value->key, .text = value->text };
    json **link = &copy->first;
    JSON_EACH (item, value) {
        *link = copy_tree(c, item);
        if (!*link)
            return NULL;
        link = &(*link)->next;
    }
    return copy;
}

/* A default that does not pass, as in `limit: int = None`, stands for leaving the key out. */
static void fill_default(checker *c, json *object, bytes key, const json *fallback, size_t base)
{
    for (uint32_t i = 0; i < c->filling_count; i++)
        if (c->filling[i] == fallback || i + 1 == DEEPEST_DEFAULT)
            return;
    json *member = copy_tree(c, fallback);
    if (!member) {
        out_of_memory(c);
        return;
    }
    member->key = key;
    size_t top = c->top, edits = c->edits.len;
    bool unsure = c->unsure;
    c->filling[c->filling_count++] = fallback;
    if (screen(c, member) && push_member(c, object, key, base, top) && descend(c, member, top))
        add_edit(c, object, member);
    else
        buf_truncate(&c->edits, edits);
    c->filling_count--;
    c->unsure = unsure;
    c->top = top;
}

static const json *default_in(const schema *s, bytes key)
{
    const property *p = schema_property(s, key);
    return p && p->value ? schema_default(p->value) : NULL;
}

/* Refuses a required key that is missing, and fills in the default of any other. */
static bool check_absent(checker *c, json *object, size_t base)
{
    for (size_t i = base; i < c->top; i++) {
        const schema *s = c->stack[i];
        c->work -= (int64_t)s->property_count * (1 + object->count / 64) / 8;
        for (const property *p = s->properties; p && p < s->properties + s->property_count; p++) {
            const json *fallback = p->value && !c->literal ? schema_default(p->value) : NULL;
            if ((!p->required && !fallback) || json_member(object, p->key))
                continue;
            if (p->required)
                return reject(c, MISSING_KEY, object, s, p->key);
            size_t earlier = base;
            while (earlier < i && !default_in(c->stack[earlier], p->key))
                earlier++;
            if (earlier == i)
                fill_default(c, object, p->key, fallback, base);
        }
    }
    return true;
}

/* Goes deep last, so that the wrong branch of a recursive union fails before it costs much. */
static bool check_members(checker *c, json *object, size_t base)
{
    size_t top = c->top;
    JSON_EACH (member, object) {
        if (!push_member(c, object, member->key, base, top) || (!member->first && !descend(c, member, top)))
            return false;
        c->top = top;
    }
    if (!check_absent(c, object, base))
        return false;
    JSON_EACH (member, object)
        if (member->first && !(push_member(c, object, member->key, base, top) && descend(c, member, top)))
            return false;
    return true;
}

/* Unions */

/* A quick look: whether the type or the listed values of `s` rule `value` out. So may a member that has to be a
 * constant, as in a tagged union; then *tag is set to its key. */
static bool clashes(checker *c, const schema *s, const json *value, unsigned kind, bytes *tag)
{
    if (s->nullable && kind == KIND_NULL)
        return false;
    if (!(s->kinds & kind) || !is_listed(c, s, value))
        return true;
    for (uint32_t i = 0; kind == KIND_OBJECT && i < s->property_count; i++) {
        const property *p = &s->properties[i];
        const schema *inner = p->value;
        if (!inner || inner->nullable || !(inner->constant || (inner->choices && inner->choices->count == 1)))
            continue;
        c->work -= value->count / 64;
        const json *member = json_member(value, p->key);
        if (member ? !is_listed(c, inner, member) : p->required) {
            *tag = p->key;
            return true;
        }
    }
    for (uint32_t i = 0; i < s->parts.count; i++)
        if (clashes(c, s->parts.at[i], value, kind, tag))
            return true;
    for (uint32_t i = 0; i < s->branches.count; i++)
        if (!clashes(c, s->branches.at[i], value, kind, tag))
            return false;
    return s->branches.count > 0;
}

static bool try_branch(checker *c, const schema *branch, json *value, size_t base, size_t next)
{
    size_t top = c->top, edits = c->edits.len;
    bool unsure = c->unsure;
    bool passes = push(c, branch) && apply(c, value, base, next);
    c->top = top;
    if (!passes) {
        buf_truncate(&c->edits, edits);
        c->unsure = unsure;
    }
    return passes;
}

/* For oneOf, once branch `chosen` has passed. Branches that only the tool can tell apart are left to it. */
static bool check_exclusive(checker *c, const schema *s, uint32_t chosen, json *value, size_t base, size_t next)
{
    unsigned kind = value_kind(value);
    for (uint32_t i = chosen + 1; i < s->branches.count; i++) {
        bytes tag;
        bool sure, chosen_is_sure;
        size_t edits = c->edits.len;
        if (clashes(c, s->branches.at[i], value, kind, &tag) || !passes_alone(c, value, s->branches.at[i], &sure) ||
            !try_branch(c, s->branches.at[i], value, base, next))
            continue;
        buf_truncate(&c->edits, edits);
        if (sure && passes_alone(c, value, s->branches.at[chosen], &chosen_is_sure) && chosen_is_sure)
            return reject_value(c, AMBIGUOUS, value, s);
        c->unsure = true;
        chosen = sure ? i : chosen;
    }
    return true;
}

static uint32_t keys_known(const schema *s, const json *object)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < s->property_count; i++)
        count += json_member(object, s->properties[i].key) != NULL;
    for (uint32_t i = 0; i < s->parts.count; i++)
        count += keys_known(s->parts.at[i], object);
    return count;
}

/* When no branch passes, keeps the mismatch of the one that knows most of the value's keys, then got deepest. */
static bool check_branches(checker *c, const schema *s, json *value, size_t base, size_t next)
{
    unsigned kind = value_kind(value);
    mismatch nearest = { .kind = WRONG_VALUE, .value = value, .schema = s, .depth = c->depth };
    int64_t best = -1;
    bytes tag = { 0 };
    for (uint32_t i = 0; i < s->branches.count && c->work >= 0; i++) {
        const schema *branch = s->branches.at[i];
        if (clashes(c, branch, value, kind, &tag))
            continue;
        if (try_branch(c, branch, value, base, next))
            return !s->exclusive || check_exclusive(c, s, i, value, base, next);
        c->work -= value->count / 8;
        int64_t score = (int64_t)keys_known(branch, value) << 16 | c->why.depth;
        if (score > best) {
            nearest = c->why;
            best = score;
        } else if (score == best && (c->why.schema != nearest.schema || c->why.kind != nearest.kind)) {
            nearest.guessed = true;
        }
    }
    c->work -= s->branches.count / 8;
    c->why = nearest;
    if (best < 0)
        c->why.key = tag;
    return false;
}

static bool apply_rest(checker *c, json *value, size_t base, size_t next)
{
    unsigned kind = value_kind(value);
    for (; next < c->top; next++) {
        const schema *s = c->stack[next];
        c->work -= 1 + (int64_t)(value->text.len / BYTES_PER_WORK);
        if (c->work < 0)
            return false;
        if (s->nullable && kind == KIND_NULL)
            continue;
        if (!check_itself(c, s, value, kind))
            return false;
        for (uint32_t i = 0; i < s->parts.count; i++)
            if (!push(c, s->parts.at[i]))
                return false;
        if (s->branches.count)
            return check_branches(c, s, value, base, next + 1);
    }
    return kind == KIND_OBJECT ? check_members(c, value, base) : kind != KIND_ARRAY || check_items(c, value, base);
}

/* Checks `value` against the set from `base` up. Those before `next` have had their say on the value itself. */
static bool apply(checker *c, json *value, size_t base, size_t next)
{
    if (c->calls == DEEPEST_CHECK)
        return give_up(c);
    c->calls++;
    bool passes = apply_rest(c, value, base, next);
    c->calls--;
    return passes;
}

static void make_edits(const buf *edits)
{
    for (size_t at = 0; at < edits->len; at += sizeof(edit)) {
        edit e;
        memcpy(&e, edits->ptr + at, sizeof e);
        json *target = e.target;
        if (e.member) {
            json **end = &target->first;
            while (*end)
                end = &(*end)->next;
            *end = e.member;
            target->count++;
        } else if (target->type == JSON_OBJECT) {
            *target =
                (json){ .type = JSON_STRING, .key = target->key, .text = target->first->text, .next = target->next };
        }
    }
}

hutch_status tool_check_args(const tool *t, json *args, arena *a, hutch_error *err)
{
    static const schema any_object = { .kinds = KIND_OBJECT };
    hutch_status readable = t->is_read ? HUTCH_OK : tool_read(t, err);
    if (readable != HUTCH_OK)
        return t->mistake ? fail(err, readable, "%s " TOOL_IS_BROKEN "%s", t->name.ptr, t->mistake) : readable;
    const schema *stack[STACK_SIZE];
    checker c = { .arena = a, .stack = stack, .work = FREE_WORK };
    bool passes = screen(&c, args) &&
                  (value_kind(args) == KIND_OBJECT || reject_value(&c, WRONG_VALUE, args, &any_object)) &&
                  (!t->input || (push(&c, t->input) && apply(&c, args, 0, 0)));
    if (c.work < 0)
        passes = reject_value(&c, TOO_COMPLEX, args, NULL);
    hutch_status status = HUTCH_OK;
    if (c.no_memory || c.edits.failed)
        status = fail_memory(err);
    else if (passes)
        make_edits(&c.edits);
    else
        status = mismatch_report(&c.why, t, args, err);
    buf_free(&c.edits);
    return status;
}
