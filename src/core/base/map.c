/* An AVL tree. Its height, and so each recursion here, stays under 1.45 log2(count). */
#include "core/base/map.h"

static int height(const map_node *node)
{
    return node ? node->height : 0;
}

static map_node *measured(map_node *node)
{
    int left = height(node->child[0]), right = height(node->child[1]);
    node->height = 1 + (left > right ? left : right);
    return node;
}

/* Lifts the child on `side` above `node`. */
static map_node *lift(map_node *node, int side)
{
    map_node *top = node->child[side];
    node->child[side] = top->child[!side];
    top->child[!side] = measured(node);
    return measured(top);
}

static map_node *balanced(map_node *node)
{
    int lean = height(node->child[1]) - height(node->child[0]);
    int side = lean > 0;
    map_node *tall = node->child[side];
    if (!tall || (lean >= -1 && lean <= 1))
        return measured(node);
    if (tall->child[!side] && height(tall->child[!side]) > height(tall->child[side]))
        node->child[side] = lift(tall, !side);
    return lift(node, side);
}

void *map_find(const map *m, bytes key)
{
    map_node *node = m->root;
    while (node) {
        int order = bytes_compare(key, node->key);
        if (order == 0)
            break;
        node = node->child[order > 0];
    }
    return node;
}

static map_node *insert(map_node *at, map_node *node, bool *added)
{
    if (!at) {
        node->child[0] = node->child[1] = NULL;
        *added = true;
        return measured(node);
    }
    int order = bytes_compare(node->key, at->key);
    if (order == 0)
        return at;
    at->child[order > 0] = insert(at->child[order > 0], node, added);
    return balanced(at);
}

bool map_insert(map *m, map_node *node)
{
    bool added = false;
    m->root = insert(m->root, node, &added);
    m->count += added;
    return added;
}

static map_node *detach_least(map_node *at, map_node **least)
{
    if (!at->child[0]) {
        *least = at;
        return at->child[1];
    }
    at->child[0] = detach_least(at->child[0], least);
    return balanced(at);
}

static map_node *detach(map_node *at, bytes key, map_node **found)
{
    if (!at)
        return NULL;
    int order = bytes_compare(key, at->key);
    if (order != 0) {
        at->child[order > 0] = detach(at->child[order > 0], key, found);
        return balanced(at);
    }
    *found = at;
    if (!at->child[1])
        return at->child[0];
    map_node *heir;
    map_node *right = detach_least(at->child[1], &heir);
    heir->child[0] = at->child[0];
    heir->child[1] = right;
    return balanced(heir);
}

void *map_remove(map *m, bytes key)
{
    map_node *found = NULL;
    m->root = detach(m->root, key, &found);
    m->count -= found != NULL;
    return found;
}

void *map_first(const map *m)
{
    map_node *node = m->root;
    while (node && node->child[0])
        node = node->child[0];
    return node;
}

void *map_after(const map *m, bytes key)
{
    map_node *best = NULL;
    for (map_node *node = m->root; node;) {
        bool above = bytes_compare(node->key, key) > 0;
        if (above)
            best = node;
        node = node->child[!above];
    }
    return best;
}
