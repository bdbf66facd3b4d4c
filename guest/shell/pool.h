/* The shell's memory. What a command needs while it runs goes in a pool that is wound back afterwards, so no path has
 * to free anything. What shells share, or what outlives a run, is "kept" and counted. */
#pragma once

#include "commands/lib/scan.h"
#include "commands/lib/stream.h"

/* Zeroed, and owned by no task. Resize and free with task_resize() and task_free(). */
void *keep_alloc(size_t size);
void *keep_bytes(size_t size); /* not zeroed */
char *keep_text(const char *text);

typedef struct pool_chunk pool_chunk;

/* Zero is an empty pool in the current task's heap. */
typedef struct {
    pool_chunk *newest, *spare;
    char *next, *end;
    bool kept;
} pool;

typedef struct {
    pool_chunk *chunk;
    char *next;
} pool_mark;

void *pool_take(pool *p, size_t size);
void *pool_zeroed(pool *p, size_t size);
char *pool_copy(pool *p, const char *data, size_t len);
char *pool_text(pool *p, const char *text);
char *pool_number(pool *p, int64_t number);
char *pool_format(pool *p, const char *format, ...) PRINTF_LIKE(2);
char *pool_vformat(pool *p, const char *format, va_list args);

static inline pool_mark pool_save(const pool *p)
{
    return (pool_mark){ p->newest, p->next };
}

void pool_drop_chunks(pool *p, pool_mark mark);

/* A draft or list from before the mark must not have grown since. */
static inline void pool_restore(pool *p, pool_mark mark)
{
    if (p->newest != mark.chunk)
        pool_drop_chunks(p, mark);
    p->next = mark.next;
}
void pool_free(pool *p);

/* A string that is being built. Make one as (draft){ .pool = p }. */
typedef struct {
    pool *pool;
    char *ptr;
    size_t len, capacity;
} draft;

/* Makes room for `extra` bytes and a NUL, and returns the place after the content. */
char *draft_room(draft *d, size_t extra);
void draft_add(draft *d, const char *data, size_t len);
void draft_text(draft *d, const char *text);
void draft_char(draft *d, char c);
void draft_repeat(draft *d, char c, size_t count);
void draft_format(draft *d, const char *format, ...) PRINTF_LIKE(2);

/* Puts a NUL after the content and returns it. */
char *draft_done(draft *d);

/* Strings, with NULL after the last. Zero is an empty list. */
typedef struct {
    char **items;
    size_t count, capacity;
} strings;

void strings_add(pool *p, strings *list, const char *item);
char *strings_join(pool *p, char *const *items, size_t count, span separator);
void strings_sort(char **items, size_t count);

enum { NUMBER_ROOM = 24 };

/* Writes at the end of `room`, and returns the start. */
char *sh_number_text(char room[NUMBER_ROOM], int64_t number);

/* A decimal number, with optional blanks around it. */
bool sh_parse_number(const char *text, int64_t *out);

static inline bool same(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

/* strlen(), without a call for the short strings that most are. */
static inline size_t text_length(const char *text)
{
    for (size_t len = 0; len < 8; len++)
        if (!text[len])
            return len;
    return strlen(text);
}

static inline bool one_of(char c, const char *set)
{
    for (; *set; set++)
        if (*set == c)
            return true;
    return false;
}

static inline bool is_decimal(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
    return (c | 32) >= 'a' && (c | 32) <= 'z';
}

static inline bool is_name_char(char c)
{
    return is_letter(c) || is_decimal(c) || c == '_';
}

/* The position of `word` among the words of `set`, which has a space after each, or -1. */
int sh_word_index(const char *set, const char *word);

/* The word at this position of such a set. Empty past the end. */
span sh_word_at(const char *set, int index);
