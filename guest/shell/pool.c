#include "shell/pool.h"

#include "kernel/alloc.h"

#include <stdio.h>
#include <stdlib.h>

enum { ALIGNMENT = 8, FIRST_CHUNK = 1000, LARGEST_CHUNK = 64 << 10 };

struct pool_chunk {
    pool_chunk *older;
    size_t size;
    _Alignas(ALIGNMENT) char data[];
};

void *keep_bytes(size_t size)
{
    static heap *kept;
    if (!kept)
        kept = heap_new();
    return must_have(heap_try_resize(kept, NULL, size));
}

void *keep_alloc(size_t size)
{
    return memset(keep_bytes(size), 0, size);
}

char *keep_text(const char *text)
{
    size_t size = text_length(text) + 1;
    return copy_short(keep_bytes(size), text, size) - size;
}

static size_t aligned(size_t size)
{
    return size > SIZE_MAX / 2 ? SIZE_MAX / 2 + 1 : (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

static void grow_pool(pool *p, size_t needed)
{
    pool_chunk *chunk = p->spare;
    if (chunk && chunk->size >= needed) {
        p->spare = NULL;
    } else {
        size_t size = !p->newest                            ? FIRST_CHUNK
                      : p->newest->size < LARGEST_CHUNK / 2 ? p->newest->size * 2
                                                            : LARGEST_CHUNK;
        if (size < needed)
            size = needed;
        chunk = p->kept ? keep_bytes(sizeof *chunk + size) : task_alloc(sizeof *chunk + size);
        chunk->size = size;
    }
    chunk->older = p->newest;
    p->newest = chunk;
    p->next = chunk->data;
    p->end = chunk->data + chunk->size;
}

void *pool_take(pool *p, size_t size)
{
    size = aligned(size);
    if (!p->newest || size > (size_t)(p->end - p->next))
        grow_pool(p, size);
    p->next += size;
    return p->next - size;
}

void *pool_zeroed(pool *p, size_t size)
{
    return memset(pool_take(p, size), 0, size);
}

char *pool_copy(pool *p, const char *data, size_t len)
{
    char *copy = pool_take(p, len + 1);
    *copy_short(copy, data, len) = 0;
    return copy;
}

char *pool_text(pool *p, const char *text)
{
    return pool_copy(p, text, strlen(text));
}

char *pool_number(pool *p, int64_t number)
{
    char room[NUMBER_ROOM];
    const char *start = sh_number_text(room, number);
    return pool_copy(p, start, (size_t)(room + NUMBER_ROOM - 1 - start));
}

static void draft_vformat(draft *d, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    int len = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (len > 0)
        d->len += (size_t)vsnprintf(draft_room(d, (size_t)len), (size_t)len + 1, format, args);
}

char *pool_vformat(pool *p, const char *format, va_list args)
{
    draft d = { .pool = p };
    draft_vformat(&d, format, args);
    return draft_done(&d);
}

char *pool_format(pool *p, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = pool_vformat(p, format, args);
    va_end(args);
    return text;
}

void pool_drop_chunks(pool *p, pool_mark mark)
{
    while (p->newest && p->newest != mark.chunk) {
        pool_chunk *chunk = p->newest;
        p->newest = chunk->older;
        p->end = p->newest ? p->newest->data + p->newest->size : NULL;
        if (chunk->size <= LARGEST_CHUNK) {
            task_free(p->spare);
            p->spare = chunk;
        } else {
            task_free(chunk);
        }
    }
}

void pool_free(pool *p)
{
    pool_restore(p, (pool_mark){ 0 });
    task_free(p->spare);
    p->spare = NULL;
}

/* Returns a block of `size` bytes that starts with the `used` bytes of `block`. */
static void *enlarge(pool *p, void *block, size_t capacity, size_t used, size_t size)
{
    if (block && (char *)block + capacity == p->next && size - capacity <= (size_t)(p->end - p->next)) {
        p->next += size - capacity;
        return block;
    }
    void *larger = pool_take(p, size);
    copy_short(larger, block, used);
    return larger;
}

char *draft_room(draft *d, size_t extra)
{
    if (extra >= d->capacity - d->len) {
        size_t needed = aligned(extra > SIZE_MAX / 2 ? extra : d->len + extra + 1);
        size_t size = needed < d->capacity * 2 ? d->capacity * 2 : needed;
        d->ptr = enlarge(d->pool, d->ptr, d->capacity, d->len, size);
        d->capacity = size;
    }
    return d->ptr + d->len;
}

void draft_add(draft *d, const char *data, size_t len)
{
    if (len)
        copy_short(draft_room(d, len), data, len);
    d->len += len;
}

void draft_text(draft *d, const char *text)
{
    draft_add(d, text, strlen(text));
}

void draft_char(draft *d, char c)
{
    *draft_room(d, 1) = c;
    d->len++;
}

void draft_repeat(draft *d, char c, size_t count)
{
    memset(draft_room(d, count), c, count);
    d->len += count;
}

void draft_format(draft *d, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    draft_vformat(d, format, args);
    va_end(args);
}

char *draft_done(draft *d)
{
    *draft_room(d, 0) = 0;
    return d->ptr;
}

void strings_add(pool *p, strings *list, const char *item)
{
    if (list->count + 1 >= list->capacity) {
        size_t capacity = list->count < 4 ? 8 : (list->count + 1) * 2, size = sizeof(char *);
        list->items = enlarge(p, list->items, list->capacity * size, list->count * size, capacity * size);
        list->capacity = capacity;
    }
    list->items[list->count++] = (char *)item;
    list->items[list->count] = NULL;
}

char *strings_join(pool *p, char *const *items, size_t count, span separator)
{
    draft d = { .pool = p };
    for (size_t i = 0; i < count; i++) {
        if (i)
            draft_add(&d, separator.ptr, separator.len);
        draft_text(&d, items[i]);
    }
    return draft_done(&d);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(char **items, size_t count)
{
    if (count > 1)
        qsort(items, count, sizeof *items, compare_strings);
}

char *sh_number_text(char room[NUMBER_ROOM], int64_t number)
{
    char *at = room + NUMBER_ROOM - 1;
    uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
    *at = 0;
    do {
        *--at = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0)
        *--at = '-';
    return at;
}

bool sh_parse_number(const char *text, int64_t *out)
{
    while (*text == ' ' || (*text >= '\t' && *text <= '\r'))
        text++;
    bool negative = *text == '-';
    text += negative || *text == '+';
    if (!is_decimal(*text))
        return false;
    uint64_t value = 0;
    for (; is_decimal(*text); text++) {
        if (value > UINT64_MAX / 10 - 1)
            return false;
        value = value * 10 + (uint64_t)(*text - '0');
    }
    while (*text == ' ' || *text == '\t')
        text++;
    if (*text || value > (uint64_t)INT64_MAX + negative)
        return false;
    *out = (int64_t)(negative ? 0 - value : value);
    return true;
}

int sh_word_index(const char *set, const char *word)
{
    for (int index = 0; *set; index++, set++) {
        const char *rest = word;
        while (*set != ' ' && *set == *rest)
            set++, rest++;
        if (*set == ' ' && !*rest)
            return index;
        while (*set != ' ')
            set++;
    }
    return -1;
}

span sh_word_at(const char *set, int index)
{
    for (; *set && index > 0; index--)
        set = strchr(set, ' ') + 1;
    return (span){ set, strcspn(set, " ") };
}
