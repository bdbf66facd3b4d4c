#include "commands/lib/varint.h"
#include "js/collation/collation.h"
#include "kernel/host.h"

#include <stdio.h>

enum { PAGE_BITS = 8, LISTED_PAGES = 0x200 };

struct collation_table {
    const collation_table *next;
    char name[48];
    size_t count;
    collation_entry entries[];
};

/* Tables never change once they are loaded, so all realms share them. */
static struct {
    heap *heap;
    const collation_table *all;
    const collation_table *pages[LISTED_PAGES];
} loaded;

static void read_entries(collation_table *table, const char *at, uint32_t *characters, collation_element *elements)
{
    int64_t first = 0, primary = 0;
    for (collation_entry *e = table->entries; e < table->entries + table->count; e++) {
        *e = (collation_entry){ (uint32_t)(first += take_varint(&at)), .rest = characters, .elements = elements };
        e->rest_count = (uint16_t)take_varint(&at);
        for (size_t i = 0; i < e->rest_count; i++)
            *characters++ = (uint32_t)take_varint(&at);
        e->element_count = (uint16_t)take_varint(&at);
        for (size_t i = 0; i < e->element_count; i++, elements++) {
            elements->primary = (uint32_t)(primary += take_varint(&at));
            elements->secondary = (uint16_t)take_varint(&at);
            elements->tertiary = (uint16_t)take_varint(&at);
        }
    }
}

/* A table that has no asset is empty. */
static const collation_table *load_table(const char *name)
{
    char *asset = host_asset(name, NULL);
    const char *at = asset ? asset : "\0\0";
    size_t count = (size_t)take_varint(&at), characters = (size_t)take_varint(&at), elements = (size_t)take_varint(&at);
    if (!loaded.heap)
        loaded.heap = heap_new();
    heap *before = heap_use(loaded.heap);
    collation_table *table = task_alloc(sizeof *table + count * sizeof(collation_entry));
    *table = (collation_table){ loaded.all, .count = count };
    snprintf(table->name, sizeof table->name, "%s", name);
    read_entries(table, at, task_resize_array(NULL, characters, sizeof(uint32_t)),
                 task_resize_array(NULL, elements, sizeof(collation_element)));
    heap_use(before);
    task_free(asset);
    return loaded.all = table;
}

const collation_table *collation_table_named(const char *name)
{
    const collation_table *table = loaded.all;
    while (table && strcmp(table->name, name) != 0)
        table = table->next;
    table = table ? table : load_table(name);
    return table->count ? table : NULL;
}

static const collation_table *root_page(uint32_t page)
{
    enum { TAGS_PAGE = 0xE00, SELECTORS_PAGE = 0xE01 };
    if (page < LISTED_PAGES && loaded.pages[page])
        return loaded.pages[page];
    if (page >= LISTED_PAGES && page != TAGS_PAGE && page != SELECTORS_PAGE)
        return NULL;
    char name[32];
    snprintf(name, sizeof name, "collation/root/%u", (unsigned)page);
    return page < LISTED_PAGES ? loaded.pages[page] = load_table(name) : collation_table_named(name);
}

static const collation_entry *find_entries(const collation_table *table, uint32_t c)
{
    if (!table)
        return NULL;
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (table->entries[middle].first < c)
            low = middle + 1;
        else
            high = middle;
    }
    return low < table->count && table->entries[low].first == c ? &table->entries[low] : NULL;
}

const collation_entry *collation_entries_for(const collation_table *changes, uint32_t c)
{
    const collation_entry *changed = find_entries(changes, c);
    return changed ? changed : find_entries(root_page(c >> PAGE_BITS), c);
}

/* The common ideographs, then the rare ones, then all else. As implicit() in guest/assets/collation.mjs. */
collation_element collation_implicit_element(uint32_t c)
{
    bool is_han = (c >= 0x3400 && c <= 0x9FFF) || (c >= 0xF900 && c <= 0xFAFF) || (c >= 0x20000 && c <= 0x3FFFF);
    uint32_t base = !is_han ? 0xA000000 : c >= 0x4E00 && c <= 0x9FFF ? 0x9000000 : 0x9010000;
    return (collation_element){ base + c, 0x20 * 128, 2 * 128 };
}
