/* Finds fixed strings that each match must hold, so that a search can skip the text that has none. */
#include "regex/engine.h"

enum { DEEPEST = 8 };

/* A run of NODE_CHAR siblings. */
typedef struct {
    uint32_t first;
    size_t len;
} char_run;

typedef struct {
    char_run runs[MOST_NEEDLES];
    size_t count, shortest;
} run_choice;

static bool is_fixed(const regex *re, const regex_node *n)
{
    return n->kind == NODE_CHAR && (n->value < 0x80 || !(re->flags & REGEX_IGNORE_CASE));
}

/* Past a few bytes, a longer needle helps less than having fewer to look for. */
static size_t worth(const run_choice *c)
{
    return c->count
               ? (c->shortest < 3 ? c->shortest : 3) * 1000 - c->count * 100 + (c->shortest < 99 ? c->shortest : 99)
               : 0;
}

static run_choice required(const regex *re, const regex_node *nodes, uint32_t node, int depth_left);

static run_choice required_by_all(const regex *re, const regex_node *nodes, uint32_t child, int depth_left)
{
    run_choice all = { .shortest = SIZE_MAX };
    for (; child; child = nodes[child].next) {
        run_choice one = required(re, nodes, child, depth_left);
        if (!one.count || all.count + one.count > MOST_NEEDLES)
            return (run_choice){ 0 };
        memcpy(all.runs + all.count, one.runs, one.count * sizeof *one.runs);
        all.count += one.count;
        all.shortest = one.shortest < all.shortest ? one.shortest : all.shortest;
    }
    return all;
}

static run_choice required(const regex *re, const regex_node *nodes, uint32_t node, int depth_left)
{
    const regex_node *n = &nodes[node];
    run_choice best = { 0 };
    if (!depth_left || (n->kind == NODE_REPEAT && !n->min))
        return best;
    if (n->kind == NODE_CHOICE)
        return required_by_all(re, nodes, n->first, depth_left - 1);
    for (uint32_t child = n->first; child;) {
        run_choice found = { .runs = { { child, 0 } }, .count = 1 };
        for (; child && is_fixed(re, &nodes[child]); child = nodes[child].next)
            found.shortest = ++found.runs[0].len;
        if (!found.shortest) {
            found = required(re, nodes, child, depth_left - 1);
            child = nodes[child].next;
        }
        if (worth(&found) > worth(&best))
            best = found;
    }
    return best;
}

void regex_choose_needles(regex *re, const regex_tree *tree)
{
    run_choice best = required(re, tree->nodes, tree->root, DEEPEST);
    size_t ends[MOST_NEEDLES];
    uint32_t after = 0;
    for (size_t i = 0; i < best.count; i++) {
        after = best.runs[i].first;
        for (size_t left = best.runs[i].len; left; left--, after = tree->nodes[after].next) {
            uint32_t c = tree->nodes[after].value;
            if (c < re->narrow_limit)
                str_add_char(&re->needle_text, (char)c);
            else
                re->needle_text.len += utf8_encode(c, str_reserve(&re->needle_text, 4));
        }
        ends[i] = re->needle_text.len;
    }
    for (size_t i = 0, start = 0; i < best.count; start = ends[i++])
        re->needles[i] =
            needle_make((span){ re->needle_text.ptr + start, ends[i] - start }, re->flags & REGEX_IGNORE_CASE);
    re->needle_count = best.count;
    const regex_node *root = &tree->nodes[tree->root];
    re->is_needle = best.count == 1 && root->kind == NODE_SEQUENCE && best.runs[0].first == root->first && !after;
}
