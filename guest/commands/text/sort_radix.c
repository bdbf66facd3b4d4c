/* Most-significant-first radix sort. Each item caches seven bytes of its string, and in an eighth how many are left. */
#include "commands/text/sort.h"

enum { PREFIX_BYTES = 7, GOES_ON = 8, FEW = 32, BUCKETS = 256 };

typedef struct {
    sort_item *items;
    size_t count, depth;
} pile;

typedef struct {
    pile *piles;
    size_t count;
    sort_item *spare;
} agenda;

static void load_prefixes(pile p)
{
    for (sort_item *item = p.items; item < p.items + p.count; item++) {
        const char *from = item->bytes.ptr + p.depth;
        size_t left = item->bytes.len - p.depth;
        uint64_t word = 0;
        if (left >= GOES_ON) {
            memcpy(&word, from, sizeof word);
            word = (__builtin_bswap64(word) & ~(uint64_t)0xff) | GOES_ON;
        } else {
            for (size_t i = 0; i < left; i++)
                word |= (uint64_t)(unsigned char)from[i] << (56 - 8 * i);
            word |= left;
        }
        item->prefix = word;
    }
}

/* For items whose prefixes are all equal. */
static void go_deeper(agenda *a, pile p)
{
    if (p.count > 1 && (p.items->prefix & 0xff) == GOES_ON) {
        p.depth += PREFIX_BYTES;
        load_prefixes(p);
        a->piles[a->count++] = p;
    }
}

static void insert_each(agenda *a, pile p)
{
    for (size_t i = 1; i < p.count; i++) {
        sort_item moving = p.items[i];
        size_t at = i;
        for (; at && p.items[at - 1].prefix > moving.prefix; at--)
            p.items[at] = p.items[at - 1];
        p.items[at] = moving;
    }
    for (size_t first = 0, i = 1; i <= p.count; i++) {
        if (i == p.count || p.items[i].prefix != p.items[first].prefix) {
            go_deeper(a, (pile){ p.items + first, i - first, p.depth });
            first = i;
        }
    }
}

/* Deals by the highest eight bits in which the prefixes differ. */
static void deal(agenda *a, pile p)
{
    uint64_t differing = 0;
    for (size_t i = 1; i < p.count; i++)
        differing |= p.items[i].prefix ^ p.items->prefix;
    if (!differing) {
        go_deeper(a, p);
        return;
    }
    int shift = 56 - __builtin_clzll(differing | 0xff);
    uint32_t next[BUCKETS] = { 0 }, start = 0;
    for (size_t i = 0; i < p.count; i++)
        next[p.items[i].prefix >> shift & 0xff]++;
    for (size_t bucket = 0; bucket < BUCKETS; bucket++) {
        uint32_t size = next[bucket];
        if (size > 1)
            a->piles[a->count++] = (pile){ p.items + start, size, p.depth };
        next[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < p.count; i++)
        a->spare[next[p.items[i].prefix >> shift & 0xff]++] = p.items[i];
    memcpy(p.items, a->spare, p.count * sizeof *p.items);
}

/* Out of line, so that it stays free of the code that lets its caller wait. Adds at most BUCKETS piles. */
__attribute__((noinline)) static void refine(agenda *a)
{
    pile p = a->piles[--a->count];
    if (p.count <= FEW)
        insert_each(a, p);
    else
        deal(a, p);
}

void sort_items(sort_item *items, sort_item *spare, size_t count)
{
    if (count < 2)
        return;
    size_t capacity = smaller(count, 4 * BUCKETS);
    agenda a = { task_resize_array(NULL, capacity, sizeof(pile)), 1, spare };
    a.piles[0] = (pile){ items, count, 0 };
    load_prefixes(a.piles[0]);
    for (unsigned turn = 1; a.count; turn++) {
        if (capacity < count && capacity - a.count < BUCKETS)
            a.piles = task_resize_array(a.piles, capacity *= 2, sizeof(pile));
        refine(&a);
        if (turn % 64 == 0)
            task_poll();
    }
    task_free(a.piles);
}
