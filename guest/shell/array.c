#include "shell/array.h"

/* Scripts see the order of an associative array, so the hash (FNV-1), these sizes and the order within a bucket are
 * those that give bash's. */
enum { FIRST_BUCKETS = 1024, MOST_PER_BUCKET = 2, BUCKET_GROWTH = 4 };

typedef struct array_pair {
    struct array_pair *next;
    char *value;
    uint32_t hash;
    char key[];
} array_pair;

typedef struct {
    int64_t index;
    char *value;
} array_slot;

struct array {
    size_t count;
    array_pair **buckets; /* NULL in an indexed array */
    size_t bucket_count;
    array_slot *room; /* the slots, in order, start at `first`: room at both ends makes queues cheap */
    size_t first, capacity;
};

uint32_t array_hash(const char *text)
{
    uint32_t hash = 2166136261U;
    for (; *text; text++)
        hash = (hash * 16777619U) ^ (uint32_t)(signed char)*text;
    return hash;
}

array *array_new(bool associative)
{
    array *a = keep_alloc(sizeof *a);
    if (associative) {
        a->buckets = keep_alloc(FIRST_BUCKETS * sizeof(array_pair *));
        a->bucket_count = FIRST_BUCKETS;
    }
    return a;
}

static array_pair *new_pair(const char *key, uint32_t hash, const char *value)
{
    size_t len = strlen(key);
    array_pair *pair = keep_alloc(sizeof *pair + len + 1);
    memcpy(pair->key, key, len);
    pair->hash = hash;
    pair->value = keep_text(value);
    return pair;
}

array *array_copy(const array *a)
{
    if (!a)
        return NULL;
    array *copy = array_new(false);
    if (!a->buckets) {
        for (array_cursor each = { 0 }; array_next(a, &each);)
            array_put(copy, each.key, each.value);
        return copy;
    }
    *copy = *a;
    copy->buckets = keep_alloc(a->bucket_count * sizeof(array_pair *));
    for (size_t i = 0; i < a->bucket_count; i++) {
        array_pair **tail = &copy->buckets[i];
        for (const array_pair *pair = a->buckets[i]; pair; pair = pair->next, tail = &(*tail)->next)
            *tail = new_pair(pair->key, pair->hash, pair->value);
    }
    return copy;
}

static void unlink_pair(array_pair **link)
{
    array_pair *pair = *link;
    *link = pair->next;
    task_free(pair->value);
    task_free(pair);
}

void array_free(array *a)
{
    if (!a)
        return;
    for (size_t i = 0; i < a->bucket_count; i++)
        while (a->buckets[i])
            unlink_pair(&a->buckets[i]);
    for (size_t i = 0; !a->buckets && i < a->count; i++)
        task_free(a->room[a->first + i].value);
    task_free(a->buckets);
    task_free(a->room);
    task_free(a);
}

size_t array_count(const array *a)
{
    return a ? a->count : 0;
}

int64_t array_end(const array *a)
{
    if (!a || a->buckets || !a->count)
        return (int64_t)array_count(a);
    return (int64_t)((uint64_t)a->room[a->first + a->count - 1].index + 1);
}

static array_pair **find_pair(const array *a, const char *key, uint32_t hash)
{
    array_pair **link = &a->buckets[hash & (a->bucket_count - 1)];
    while (*link && ((*link)->hash != hash || !same((*link)->key, key)))
        link = &(*link)->next;
    return link;
}

/* The count of elements below `index`. */
static size_t rank_of(const array *a, int64_t index)
{
    if (!a->count)
        return 0;
    const array_slot *slots = a->room + a->first;
    uint64_t if_dense = (uint64_t)index - (uint64_t)slots[0].index;
    if (if_dense < a->count && slots[if_dense].index == index)
        return (size_t)if_dense;
    size_t low = slots[a->count - 1].index < index ? a->count : 0, high = a->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (slots[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static char **find_value_of(const array *a, array_key key)
{
    if (a->buckets) {
        array_pair *pair = *find_pair(a, key.text, array_hash(key.text));
        return pair ? &pair->value : NULL;
    }
    size_t rank = rank_of(a, key.index);
    return rank < a->count && a->room[a->first + rank].index == key.index ? &a->room[a->first + rank].value : NULL;
}

const char *array_get(const array *a, array_key key)
{
    char **value = a ? find_value_of(a, key) : NULL;
    return value ? *value : NULL;
}

static void link_pair(array *a, array_pair *pair)
{
    array_pair **bucket = &a->buckets[pair->hash & (a->bucket_count - 1)];
    pair->next = *bucket;
    *bucket = pair;
}

static void add_pair(array *a, const char *key, const char *value)
{
    if (a->count >= a->bucket_count * MOST_PER_BUCKET) {
        array_pair **old = a->buckets;
        size_t old_count = a->bucket_count;
        a->buckets = keep_alloc(old_count * BUCKET_GROWTH * sizeof(array_pair *));
        a->bucket_count *= BUCKET_GROWTH;
        for (size_t i = 0; i < old_count; i++) {
            for (array_pair *pair = old[i], *next; pair; pair = next) {
                next = pair->next;
                link_pair(a, pair);
            }
        }
        task_free(old);
    }
    link_pair(a, new_pair(key, array_hash(key), value));
}

static void add_slot(array *a, int64_t index, const char *value)
{
    size_t rank = rank_of(a, index);
    bool at_front = rank < a->count / 2;
    if (at_front ? a->first == 0 : a->first + a->count == a->capacity) {
        size_t first = at_front || rank < a->count ? a->count / 2 : 0, capacity = first + a->count + a->count / 2 + 4;
        array_slot *room = keep_alloc(capacity * sizeof *room);
        if (a->count)
            memcpy(room + first, a->room + a->first, a->count * sizeof *room);
        task_free(a->room);
        a->room = room;
        a->first = first;
        a->capacity = capacity;
    }
    char *copy = keep_text(value);
    array_slot *slots = a->room + a->first;
    if (at_front)
        memmove(slots - 1, slots, rank * sizeof *slots);
    else if (rank < a->count)
        memmove(slots + rank + 1, slots + rank, (a->count - rank) * sizeof *slots);
    a->first -= at_front;
    a->room[a->first + rank] = (array_slot){ index, copy };
}

void array_put(array *a, array_key key, const char *value)
{
    char **old = find_value_of(a, key);
    if (old) {
        char *copy = keep_text(value);
        task_free(*old);
        *old = copy;
        return;
    }
    if (a->buckets)
        add_pair(a, key.text, value);
    else
        add_slot(a, key.index, value);
    a->count++;
}

void array_push(array *a, const char *value)
{
    array_put(a, (array_key){ array_end(a), "0" }, value);
}

void array_remove(array *a, array_key key)
{
    if (!array_get(a, key))
        return;
    if (a->buckets) {
        unlink_pair(find_pair(a, key.text, array_hash(key.text)));
    } else {
        size_t rank = rank_of(a, key.index);
        array_slot *slots = a->room + a->first;
        task_free(slots[rank].value);
        if (rank < a->count / 2) {
            memmove(slots + 1, slots, rank * sizeof *slots);
            a->first++;
        } else {
            memmove(slots + rank, slots + rank + 1, (a->count - rank - 1) * sizeof *slots);
        }
    }
    a->count--;
}

bool array_next(const array *a, array_cursor *cursor)
{
    if (!a)
        return false;
    if (!a->buckets) {
        if (cursor->position >= a->count)
            return false;
        const array_slot *slot = &a->room[a->first + cursor->position++];
        cursor->key.index = slot->index;
        cursor->value = slot->value;
        return true;
    }
    const array_pair *pair = cursor->pair ? cursor->pair->next : NULL;
    while (!pair && cursor->position < a->bucket_count)
        pair = a->buckets[cursor->position++];
    cursor->pair = pair;
    if (pair) {
        cursor->key.text = pair->key;
        cursor->value = pair->value;
    }
    return pair != NULL;
}

array_cursor array_from(const array *a, int64_t index)
{
    array_cursor cursor = { .position = a && !a->buckets ? rank_of(a, index) : 0 };
    while (a && a->buckets && index-- > 0 && array_next(a, &cursor))
        continue;
    return cursor;
}
