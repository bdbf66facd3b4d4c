#include "commands/text/sort.h"

/* Nodes are numbered from 1 in the order of their names, and edges from 1 as they were given. */
typedef struct {
    span name;
    uint32_t waiting_for, last_edge;
    uint32_t chained; /* the next node on the way round a loop */
    bool printed;
} node;

typedef struct {
    uint32_t target, previous;
} edge;

typedef struct {
    node *nodes;
    edge *edges;
    uint32_t count;
} graph;

static graph build(cmd *c, span text)
{
    /* A word's place in the text gives its number, once they are sorted. */
    size_t count = 0, capacity = 0;
    sort_item *words = NULL;
    for (size_t at = 0, start = 0; at <= text.len; at++) {
        if (at < text.len && !is_gap(text.ptr[at]))
            continue;
        if (count == capacity)
            words = task_resize_array(words, capacity = 2 * capacity + 64, sizeof *words);
        if (at > start)
            words[count++].bytes = (span){ text.ptr + start, at - start };
        start = at + 1;
    }
    if (count % 2)
        cmd_fail(c, "%s: input contains an odd number of tokens", operand_or_stdin(c, 0));
    sort_items(words, task_resize_array(NULL, count, sizeof *words), count);
    graph g = { task_resize_array(NULL, count + 1, sizeof(node)), task_resize_array(NULL, count / 2 + 1, sizeof(edge)),
                0 };
    uint32_t *node_at = task_zalloc((text.len / 2 + 1) * sizeof *node_at), from = 0, edges = 0;
    for (size_t i = 0; i < count; i++) {
        if (!i || !span_equal(words[i].bytes, words[i - 1].bytes))
            g.nodes[++g.count] = (node){ .name = words[i].bytes };
        node_at[(words[i].bytes.ptr - text.ptr) / 2] = g.count;
    }
    for (const uint32_t *to = node_at; to <= node_at + text.len / 2; to++) {
        if (from && *to && *to != from) {
            g.edges[++edges] = (edge){ *to, g.nodes[from].last_edge };
            g.nodes[from].last_edge = edges;
            g.nodes[*to].waiting_for++;
        }
        if (*to)
            from = from ? 0 : *to;
    }
    return g;
}

/* Walks backwards along the edges until it meets its own trail, reports that loop, and takes one edge out of it. */
static void break_loop(cmd *c, graph *g)
{
    cmd_error(c, "%s: input contains a loop:", operand_or_stdin(c, 0));
    for (uint32_t i = 1; i <= g->count; i++)
        g->nodes[i].chained = 0;
    for (uint32_t head = 0, at = 1;; at = at < g->count ? at + 1 : 1) {
        task_poll();
        node *n = &g->nodes[at];
        uint32_t *link = &n->last_edge;
        while (head && *link && g->edges[*link].target != head)
            link = &g->edges[*link].previous;
        if (!n->waiting_for || (head && !*link))
            continue;
        if (!n->chained) {
            n->chained = head;
            head = at;
            continue;
        }
        g->nodes[head].waiting_for--;
        *link = g->edges[*link].previous;
        for (bool last = false; !last; head = g->nodes[head].chained) {
            cmd_warn(c, "%.*s", (int)g->nodes[head].name.len, g->nodes[head].name.ptr);
            last = head == at;
        }
        return;
    }
}

static int tsort_run(cmd *c)
{
    cmd_expect_operands(c, 0, 1);
    span text;
    if (!load_input(c, operand_or_stdin(c, 0), &text))
        return c->status;
    graph g = build(c, text);
    uint32_t *queue = task_resize_array(NULL, g.count, sizeof *queue);
    for (uint32_t done = 0, queued = 0; done < g.count;) {
        for (uint32_t i = 1; i <= g.count; i++)
            if (!g.nodes[i].waiting_for && !g.nodes[i].printed)
                queue[queued++] = i;
        while (done < queued) {
            node *n = &g.nodes[queue[done++]];
            put_line(&c->out, n->name, '\n');
            n->printed = true;
            for (uint32_t e = n->last_edge; e; e = g.edges[e].previous)
                if (!--g.nodes[g.edges[e].target].waiting_for)
                    queue[queued++] = g.edges[e].target;
        }
        if (done < g.count)
            break_loop(c, &g);
    }
    return c->status;
}

const command cmd_tsort = { "tsort", "[FILE]", "Order names so that the first of each pair comes before the second.",
                            .run = tsort_run };
