/* Which fields a tool's arguments can have, so that a policy which names another is refused. */
#include "core/base/map.h"
#include "core/tools/schema.h"
#include "core/tools/tools.h"

/* Past these the answer is yes, which only lets a rule stand. */
enum { MOST_WORK = 100000, LONGEST_PATH = 16 };

/* Of two schemas that both apply, the later answer here holds. */
typedef enum { FIELD_UNSAID, FIELD_UNLISTED, FIELD_POSSIBLE, FIELD_IMPOSSIBLE } answer;

typedef struct {
    const bytes *path;
    size_t steps;
    int work;
    size_t failing_step; /* the furthest at which the field was not found */
    arena scratch;
    map known; /* the keys at that step */
} search;

static answer look(search *q, const schema *s, size_t step);

static answer not_found(search *q, const schema *s, size_t step, answer result)
{
    if (step > q->failing_step) {
        q->failing_step = step;
        q->known = (map){ 0 };
    }
    for (uint32_t i = 0; step == q->failing_step && i < s->property_count; i++) {
        map_node *node = map_find(&q->known, s->properties[i].key) ? NULL : arena_alloc(&q->scratch, sizeof *node);
        if (node) {
            node->key = s->properties[i].key;
            map_insert(&q->known, node);
        }
    }
    return result;
}

/* The answer for a value that may pass either of two schemas. */
static answer either(answer a, answer b)
{
    return a == FIELD_POSSIBLE || b == FIELD_POSSIBLE ? FIELD_POSSIBLE : a < b ? a : b;
}

static answer look_inside(search *q, const schema *inner, size_t step)
{
    answer found = inner ? look(q, inner, step + 1) : FIELD_UNSAID;
    return found == FIELD_UNSAID ? FIELD_POSSIBLE : found;
}

static answer look_at_own(search *q, const schema *s, size_t step)
{
    bytes key = q->path[step];
    if (!(s->kinds & (key.ptr ? KIND_OBJECT : KIND_ARRAY)))
        return not_found(q, s, step, FIELD_IMPOSSIBLE);
    if (!key.ptr) {
        bool only_prefix = s->limits && s->limits->most[SIZE_OF_ARRAY] <= s->prefix.count;
        answer found = only_prefix ? FIELD_IMPOSSIBLE : s->items ? look_inside(q, s->items, step) : FIELD_UNSAID;
        for (uint32_t i = 0; i < s->prefix.count; i++)
            found = either(found, look_inside(q, s->prefix.at[i], step));
        return found;
    }
    const property *p = schema_property(s, key);
    if (p && p->value)
        return look_inside(q, p->value, step);
    if (s->others == KEYS_FORBIDDEN)
        return not_found(q, s, step, FIELD_IMPOSSIBLE);
    if (s->others == KEYS_OPEN || (p && step + 1 == q->steps))
        return look_inside(q, s->other_values, step);
    return s->others == KEYS_LISTED && !p ? not_found(q, s, step, FIELD_UNLISTED) : FIELD_UNSAID;
}

static answer look(search *q, const schema *s, size_t step)
{
    if (step == q->steps)
        return schema_kinds(s) ? FIELD_POSSIBLE : FIELD_IMPOSSIBLE;
    if (step == LONGEST_PATH || --q->work < 0)
        return FIELD_POSSIBLE;
    answer found = s->branches.count ? FIELD_IMPOSSIBLE : FIELD_UNSAID;
    for (uint32_t i = 0; i < s->branches.count; i++)
        found = either(found, look(q, s->branches.at[i], step));
    for (uint32_t i = 0; i <= s->parts.count; i++) {
        answer also = i < s->parts.count ? look(q, s->parts.at[i], step) : look_at_own(q, s, step);
        found = also > found ? also : found;
    }
    return found;
}

bool tool_has_field(const tool *t, const bytes *path, size_t steps, buf *known)
{
    if (!t->input)
        return steps == 0 || path[0].ptr;
    search q = { .path = path, .steps = steps, .work = MOST_WORK };
    answer found = look(&q, t->input, 0);
    bool has = found == FIELD_UNSAID || found == FIELD_POSSIBLE;
    for (const map_node *node = has ? NULL : map_first(&q.known); node;) {
        buf_add(known, node->key);
        node = map_after(&q.known, node->key);
        buf_add_text(known, node ? ", " : "");
    }
    arena_free(&q.scratch);
    return has;
}
