#include "commands/files/ordering.h"

#include "commands/text/sort.h"

#include <stdlib.h>

static int compare(const ordered *a, const ordered *b)
{
    if (a->figure != b->figure)
        return a->figure < b->figure ? -1 : 1;
    size_t shared = a->key.len < b->key.len ? a->key.len : b->key.len;
    int order = shared ? memcmp(a->key.ptr, b->key.ptr, shared) : 0;
    if (!order)
        order = (a->key.len > b->key.len) - (a->key.len < b->key.len);
    return order ? order : strcmp(a->name, b->name);
}

static int forwards(const void *left, const void *right)
{
    const ordered *a = left, *b = right;
    return a->group != b->group ? a->group - b->group : compare(a, b);
}

static int backwards(const void *left, const void *right)
{
    const ordered *a = left, *b = right;
    return a->group != b->group ? a->group - b->group : compare(b, a);
}

void order_items(void *items, size_t count, size_t size, ordering by, bool reverse)
{
    if (by == BY_NOTHING || count < 2)
        return;
    sort_keys versions = { &(sort_key){ .flags = KEY_VERSION }, 1, .separator = -1 };
    bool is_sorted = true;
    for (size_t i = 0; i < count; i++) {
        ordered *item = (void *)((char *)items + i * size);
        if (by != BY_FIGURE)
            item->figure = 0;
        if (by == BY_VERSION)
            sort_encode(&versions, span_of(item->name), &item->key);
        else if (by == BY_EXTENSION && strchr(item->name, '.'))
            str_add_text(&item->key, strrchr(item->name, '.'));
        is_sorted = is_sorted && (!i || (reverse ? backwards : forwards)((char *)item - size, item) <= 0);
    }
    if (!is_sorted)
        qsort(items, count, size, reverse ? backwards : forwards);
    for (size_t i = 0; i < count; i++)
        str_free(&((ordered *)(void *)((char *)items + i * size))->key);
    str_free(&versions.filtered);
}
