/* From a tree to two programs: one that reads forward, and one that reads backward to find where a match starts. */
#include "regex/engine.h"

/* How much counted repeats may add to a program. */
enum { MOST_EXPANSION = 1 << 19 };

typedef struct {
    regex *re;
    const regex_node *nodes;
    bool backward;
    size_t work_left; /* 0 once the program is too big */
} compiler;

static uint32_t add_step(compiler *c, step_kind kind, uint32_t value, uint32_t next)
{
    regex *re = c->re;
    re->steps = regex_grow(re->steps, &re->step_capacity, re->step_count + 1, sizeof *re->steps);
    re->steps[re->step_count] = (regex_step){ kind, value, next };
    return (uint32_t)re->step_count++;
}

/* Each emitter returns the step that matches its node and then goes on to `next`. */
static uint32_t emit(compiler *c, uint32_t node, uint32_t next);

static uint32_t emit_loop(compiler *c, uint32_t body, uint32_t next)
{
    regex *re = c->re;
    bool simple = c->nodes[body].kind == NODE_SET;
    uint32_t fork = add_step(c, simple ? STEP_STAR : STEP_FORK, 0, next);
    if (simple || c->backward) {
        uint32_t turn = emit(c, body, fork);
        re->steps[fork].value = turn;
        return fork;
    }
    /* Two registers, for where the turn and the loop began, keep a body that matches nothing from going on for ever. */
    uint32_t turn_start = (uint32_t)re->register_count;
    re->register_count += 2;
    uint32_t turn = add_step(c, STEP_SAVE, turn_start, emit(c, body, add_step(c, STEP_ADVANCE, turn_start, fork)));
    re->steps[fork].value = turn;
    return fork;
}

static uint32_t emit_repeat(compiler *c, const regex_node *n, uint32_t next)
{
    uint32_t entry = next;
    if (n->max == UNBOUNDED) {
        uint32_t turn_start = (uint32_t)c->re->register_count;
        entry = emit_loop(c, n->first, next);
        if (!n->min && turn_start != c->re->register_count)
            entry = add_step(c, STEP_SAVE, turn_start + 1, entry);
    }
    for (unsigned count = n->min; n->max != UNBOUNDED && count < n->max && c->work_left; count++)
        entry = add_step(c, STEP_FORK, emit(c, n->first, entry), next);
    for (unsigned count = 0; count < n->min && c->work_left; count++)
        entry = emit(c, n->first, entry);
    return entry;
}

static uint32_t emit_choice(compiler *c, const regex_node *n, uint32_t next)
{
    if (!n->last)
        return add_step(c, STEP_ASSERT, 0, next);
    uint32_t entry = emit(c, n->last, next);
    for (uint32_t child = c->nodes[n->last].previous; child; child = c->nodes[child].previous)
        entry = add_step(c, STEP_FORK, emit(c, child, next), entry);
    return entry;
}

static uint32_t emit(compiler *c, uint32_t node, uint32_t next)
{
    const regex_node *n = &c->nodes[node];
    if (!c->work_left || (n->first && task_stack_low())) {
        c->work_left = 0;
        return next;
    }
    c->work_left--;
    switch (n->kind) {
    case NODE_CHAR:
        return add_step(c, STEP_CHAR, n->value, next);
    case NODE_SET:
        return add_step(c, STEP_SET, n->value, next);
    case NODE_ASSERT:
        return add_step(c, STEP_ASSERT, n->value, next);
    case NODE_BACKREF:
        return add_step(c, STEP_BACKREF, n->value, next);
    case NODE_GROUP:
        if (c->backward)
            return emit(c, n->first, next);
        return add_step(c, STEP_SAVE, 2 * n->value, emit(c, n->first, add_step(c, STEP_SAVE, 2 * n->value + 1, next)));
    case NODE_CHOICE:
        return emit_choice(c, n, next);
    case NODE_REPEAT:
        return emit_repeat(c, n, next);
    case NODE_SEQUENCE:
        break;
    }
    for (uint32_t child = c->backward ? n->first : n->last; child;) {
        next = emit(c, child, next);
        child = c->backward ? c->nodes[child].next : c->nodes[child].previous;
    }
    return next;
}

static bool is_anchored(const compiler *c, uint32_t node, int depth_left)
{
    const regex_node *n = &c->nodes[node];
    if (n->kind == NODE_ASSERT)
        return n->value >> 4 * (c->re->flags & REGEX_GREP ? SIDE_WORD : SIDE_LINE) == 0;
    if (!n->first || !depth_left || (n->kind == NODE_REPEAT && !n->min))
        return false;
    for (uint32_t child = n->first; child; child = n->kind == NODE_CHOICE ? c->nodes[child].next : 0)
        if (!is_anchored(c, child, depth_left - 1))
            return false;
    return true;
}

const char *regex_compile(regex *re, const regex_tree *tree)
{
    compiler c = { .re = re, .nodes = tree->nodes, .work_left = 2 * tree->count + MOST_EXPANSION };
    re->register_count = 2 * (re->group_count + 1);
    re->anchored = is_anchored(&c, tree->root, 8);
    uint32_t match = add_step(&c, STEP_MATCH, 0, 0);
    re->forward_start = emit(&c, tree->root, match);
    c.backward = true;
    if (!re->anchored && !re->has_backrefs)
        re->backward_start = emit(&c, tree->root, match);
    return c.work_left ? NULL : "Regular expression too big";
}
