/* Tasks share an environment until one of them changes it. */
#include "kernel/alloc.h"
#include "kernel/host.h"
#include "kernel/process.h"

#include <string.h>

struct environment {
    unsigned users;
    size_t count;
    char **items; /* then NULL */
};

static environment *environment_new(void)
{
    environment *e = must_zalloc(sizeof *e);
    *e = (environment){ 1, 0, must_zalloc(sizeof *e->items) };
    return e;
}

static void append_take(environment *e, char *item)
{
    if ((e->count & (e->count - 1)) == 0)
        e->items = must_resize(e->items, (e->count * 2 + 2) * sizeof *e->items);
    e->items[e->count++] = item;
    e->items[e->count] = NULL;
}

static void append(environment *e, const char *item)
{
    size_t size = strlen(item) + 1;
    append_take(e, memcpy(must_resize(NULL, size), item, size));
}

environment *environment_share(environment *e)
{
    if (e)
        e->users++;
    return e;
}

void environment_release(environment *e)
{
    if (!e || --e->users)
        return;
    for (size_t i = 0; i < e->count; i++)
        free(e->items[i]);
    free(e->items);
    free(e);
}

static environment *for_reading(void)
{
    task *t = kernel.current;
    if (!t->environment) {
        t->environment = environment_new();
        size_t len = 0;
        char *given = host_ask(QUERY_ENV, "", &len);
        for (size_t at = 0; at < len; at += strlen(given + at) + 1)
            append(t->environment, given + at);
        task_free(given);
    }
    return t->environment;
}

static environment *for_writing(void)
{
    environment *shared = for_reading();
    if (shared->users == 1)
        return shared;
    environment *own = environment_new();
    for (size_t i = 0; i < shared->count; i++)
        append(own, shared->items[i]);
    shared->users--;
    return kernel.current->environment = own;
}

/* The place of the variable, or of the NULL at the end. */
static char **find(const environment *e, const char *name)
{
    size_t len = strlen(name);
    char **item = e->items;
    while (*item && (strncmp(*item, name, len) != 0 || (*item)[len] != '='))
        item++;
    return item;
}

char *const *env_all(void)
{
    return for_reading()->items;
}

const char *env_get(const char *name)
{
    const char *item = *find(for_reading(), name);
    return item ? item + strlen(name) + 1 : NULL;
}

void env_set(const char *name, const char *value)
{
    size_t name_len = strlen(name), value_size = strlen(value) + 1;
    char *item = must_resize(NULL, name_len + 1 + value_size);
    memcpy(item, name, name_len + 1);
    item[name_len] = '=';
    memcpy(item + name_len + 1, value, value_size);
    environment *e = for_writing();
    char **place = find(e, name);
    if (*place) {
        free(*place);
        *place = item;
    } else {
        append_take(e, item);
    }
}

void env_unset(const char *name)
{
    environment *e = for_writing();
    char **place = find(e, name);
    if (!*place)
        return;
    free(*place);
    memmove(place, place + 1, (size_t)(e->items + e->count-- - place) * sizeof *place);
}

void env_clear(void)
{
    environment_release(kernel.current->environment);
    kernel.current->environment = environment_new();
}
