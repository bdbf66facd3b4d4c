/* awk's arrays. A key that is the text of a small integer is kept as that integer. */
#include "commands/awk/awk.h"

enum { FIRST_CAPACITY = 4, KEPT_CAPACITY = 64 };

typedef struct {
    string *name;
    uint32_t hash;
} array_key;

array *awk_array_new(void)
{
    array *table = task_alloc(sizeof *table);
    *table = (array){ .refs = 1 };
    return table;
}

static uint32_t hash_text(const string *s)
{
    const uint64_t multiplier = 0x9E3779B97F4A7C15U;
    uint64_t hash = s->len, word = 0;
    size_t at = 0;
    for (; at + sizeof word <= s->len; at += sizeof word) {
        memcpy(&word, s->data + at, sizeof word);
        hash = (hash ^ word) * multiplier;
        hash ^= hash >> 32;
    }
    /* A string's capacity is a multiple of 16, so a whole word can be read here. */
    memcpy(&word, s->data + at, sizeof word);
    hash = (hash ^ (word & ((UINT64_C(1) << 8 * (s->len - at)) - 1))) * multiplier;
    return (uint32_t)((hash ^ hash >> 32) * multiplier >> 32);
}

static array_key key_for_text(string *s)
{
    const char *start = s->data + (s->data[0] == '-'), *at = start, *end = s->data + s->len;
    int64_t number = 0;
    for (; *at >= '0' && *at <= '9' && at - start < 10; at++)
        number = number * 10 + (*at - '0');
    if (at == end && at > start && number <= INT32_MAX && (*start != '0' || s->len == 1))
        return (array_key){ NULL, (uint32_t)(start > s->data ? -number : number) };
    return (array_key){ s, hash_text(s) };
}

static inline array_key key_for(awk *a, value *key)
{
    if (key->type == VALUE_NUMBER && __builtin_fabs(key->number) <= INT32_MAX && (int32_t)key->number == key->number)
        return (array_key){ NULL, (uint32_t)(int32_t)key->number };
    return key_for_text(string_of(a, key));
}

/* Neighbouring integers stay neighbours, which is kind to the cache. */
static uint32_t *bucket_of(const array *table, uint32_t hash)
{
    return &table->buckets[(hash + ((hash >> 6) * 0x9E3779B1U >> 7)) & (table->capacity - 1)];
}

static inline bool has_key(const array_entry *entry, array_key key)
{
    if (entry->hash != key.hash || !entry->name != !key.name)
        return false;
    return entry->name == key.name || span_equal(string_span(entry->name), string_span(key.name));
}

static inline array_entry *find_entry(const array *table, array_key key)
{
    if (!table->count)
        return NULL;
    for (uint32_t at = *bucket_of(table, key.hash); at; at = table->entries[at - 1].next)
        if (has_key(&table->entries[at - 1], key))
            return &table->entries[at - 1];
    return NULL;
}

static void link_entry(array *table, const array_entry *entry)
{
    uint32_t *bucket = bucket_of(table, entry->hash);
    table->entries[table->used] = *entry;
    table->entries[table->used].next = *bucket;
    *bucket = ++table->used;
}

/* Closes the gaps that deleting left, and grows if they were few. The buckets follow the entries in one block. */
static void make_room(array *table)
{
    if (table->count >= table->capacity / 2) {
        table->capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
        table->entries = task_resize_array(table->entries, table->capacity, sizeof(array_entry) + sizeof(uint32_t));
        table->buckets = (uint32_t *)(table->entries + table->capacity);
    }
    memset(table->buckets, 0, table->capacity * sizeof *table->buckets);
    const array_entry *end = table->entries + table->used;
    table->used = 0;
    for (const array_entry *entry = table->entries; entry < end; entry++)
        if (!entry->deleted)
            link_entry(table, entry);
}

static value *add_entry(array *table, array_key key, bool from_input)
{
    if (table->used == table->capacity)
        make_room(table);
    if (!table->count) {
        table->began_with_number = !key.name;
        table->most = 0;
    }
    if (key.name)
        key.name->refs++;
    link_entry(table, &(array_entry){ .name = key.name, .hash = key.hash, .from_input = from_input });
    table->most += ++table->count > table->most;
    return &table->entries[table->used - 1].value;
}

value *awk_array_find(awk *a, array *table, value *key)
{
    array_entry *entry = find_entry(table, key_for(a, key));
    return entry ? &entry->value : NULL;
}

value *awk_array_element(awk *a, array *table, value *key)
{
    array_key sought = key_for(a, key);
    array_entry *entry = find_entry(table, sought);
    return entry ? &entry->value : add_entry(table, sought, key->type <= VALUE_INPUT);
}

value *awk_array_at(awk *a, array *table, size_t index)
{
    array_key sought = { NULL, (uint32_t)index };
    array_entry *entry = find_entry(table, sought);
    return entry ? &entry->value : add_entry(table, sought, false);
}

value *awk_array_named(awk *a, array *table, span name)
{
    value key = text_value(a, name, VALUE_STRING), *element = awk_array_element(a, table, &key);
    release(a, &key);
    return element;
}

static void release_name(awk *a, const array_entry *entry)
{
    value name = text_value_take(entry->name, entry->name ? VALUE_STRING : VALUE_UNSET);
    release(a, &name);
}

void awk_array_delete(awk *a, array *table, value *key)
{
    array_entry *entry = find_entry(table, key_for(a, key));
    if (!entry)
        return;
    uint32_t *bucket = bucket_of(table, entry->hash);
    array_entry *before = &table->entries[*bucket - 1];
    if (before == entry) {
        *bucket = entry->next;
    } else {
        while (&table->entries[before->next - 1] != entry)
            before = &table->entries[before->next - 1];
        before->next = entry->next;
    }
    entry->deleted = true;
    table->count--;
    while (table->used && table->entries[table->used - 1].deleted)
        table->used--;
    release_name(a, entry);
    release(a, &entry->value);
}

/* Arrays that lose their last reference go on the list *doomed, since they may be nested to any depth. */
static void release_entries(awk *a, array *table, array **doomed)
{
    for (uint32_t i = 0; i < table->used; i++) {
        array_entry *entry = &table->entries[i];
        if (entry->deleted)
            continue;
        *bucket_of(table, entry->hash) = 0;
        release_name(a, entry);
        if (entry->value.type == VALUE_ARRAY && entry->value.array->refs == 1) {
            entry->value.array->next_to_free = *doomed;
            *doomed = entry->value.array;
        } else {
            release(a, &entry->value);
        }
    }
}

void awk_array_clear(awk *a, array *table)
{
    array *doomed = NULL;
    release_entries(a, table, &doomed);
    table->count = table->used = 0;
    if (table->capacity > KEPT_CAPACITY) {
        task_free(table->entries);
        *table = (array){ .refs = table->refs };
    }
    while (doomed) {
        array *inner = doomed;
        doomed = inner->next_to_free;
        release_entries(a, inner, &doomed);
        task_free(inner->entries);
        task_free(inner);
    }
}
