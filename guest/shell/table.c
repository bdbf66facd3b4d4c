#include "shell/table.h"

enum { FIRST_SLOTS = 8, WASTE_ALLOWED = 256 };

/* Open addressing. The count of slots is a power of two, and at least half are empty. */
struct table {
    int users;
    size_t count, mask;
    variable *slots[];
};

identifier sh_identifier(const char *text)
{
    return (identifier){ text, array_hash(text) };
}

static inline size_t slot_of(const table *t, identifier name)
{
    size_t at = name.hash & t->mask;
    while (t->slots[at] && (t->slots[at]->hash != name.hash || !same(t->slots[at]->name, name.text)))
        at = (at + 1) & t->mask;
    return at;
}

const variable *table_find(const table *t, identifier name)
{
    return t ? t->slots[slot_of(t, name)] : NULL;
}

variable *table_owned(table *t, identifier name)
{
    variable *v = t && t->users == 1 ? t->slots[slot_of(t, name)] : NULL;
    return v && v->users == 1 ? v : NULL;
}

void variable_clear(variable *v)
{
    task_free(v->value);
    array_free(v->items);
    v->value = NULL;
    v->items = NULL;
    v->len = v->capacity = 0;
}

static void release_variable(variable *v)
{
    while (v && --v->users == 0) {
        variable *outer = v->outer;
        variable_clear(v);
        sh_unit_release(v->code);
        task_free(v);
        v = outer;
    }
}

table *table_share(table *t)
{
    if (t)
        t->users++;
    return t;
}

void table_release(table *t)
{
    if (!t || --t->users)
        return;
    for (size_t i = 0; i <= t->mask; i++)
        release_variable(t->slots[i]);
    task_free(t);
}

/* Leaves *t with one user and room for one more entry. */
static table *own_table(table **t)
{
    table *old = *t;
    bool full = old && old->count * 2 > old->mask;
    if (old && old->users == 1 && !full)
        return old;
    size_t slots = !old ? FIRST_SLOTS : (old->mask + 1) << full;
    table *copy = keep_alloc(sizeof *copy + slots * sizeof(variable *));
    copy->users = 1;
    copy->mask = slots - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        variable *v = old->slots[i];
        if (v) {
            copy->slots[full ? slot_of(copy, (identifier){ v->name, v->hash }) : i] = v;
            copy->count++;
            v->users++;
        }
    }
    table_release(old);
    return *t = copy;
}

static variable *new_variable(identifier name, int level)
{
    size_t len = strlen(name.text);
    variable *v = keep_bytes(sizeof *v + len + 1);
    *v = (variable){ .users = 1, .hash = name.hash, .level = level };
    copy_short(v->name, name.text, len + 1);
    return v;
}

static variable *own_variable(variable **link)
{
    variable *old = *link;
    if (old->users == 1)
        return old;
    array *items = array_copy(old->items);
    variable *v = new_variable((identifier){ old->name, old->hash }, old->level);
    if (old->value)
        variable_write(v, old->value, old->len, false);
    v->items = items;
    v->flags = old->flags;
    v->special = old->special;
    v->tally = old->tally;
    v->body = old->body;
    if ((v->code = old->code))
        v->code->users++;
    if ((v->outer = old->outer))
        v->outer->users++;
    old->users--;
    return *link = v;
}

variable *table_edit(table **t, identifier name, int level, bool exact)
{
    table *owned = own_table(t);
    variable **link = &owned->slots[slot_of(owned, name)];
    bool is_new = !*link;
    while (*link && (*link)->level > level)
        link = &own_variable(link)->outer;
    if (*link && (!exact || (*link)->level == level))
        return own_variable(link);
    variable *v = new_variable(name, exact ? level : 0);
    v->outer = *link;
    owned->count += is_new;
    return *link = v;
}

void table_remove(table **t, identifier name, int level)
{
    if (!table_find(*t, name))
        return;
    table *owned = own_table(t);
    size_t at = slot_of(owned, name);
    variable **link = &owned->slots[at];
    while (*link && (*link)->level > level)
        link = &own_variable(link)->outer;
    variable *v = *link;
    if (v && (*link = v->outer))
        v->outer->users++;
    release_variable(v);
    if (owned->slots[at])
        return;
    owned->count--;
    /* The entries that follow may have been pushed past the slot that is now empty. */
    while ((v = owned->slots[at = (at + 1) & owned->mask])) {
        owned->slots[at] = NULL;
        owned->slots[slot_of(owned, (identifier){ v->name, v->hash })] = v;
    }
}

const variable *table_next(const table *t, size_t *position)
{
    while (t && *position <= t->mask)
        if (t->slots[(*position)++])
            return t->slots[*position - 1];
    return NULL;
}

strings table_names(const table *t, pool *p)
{
    strings names = { 0 };
    size_t position = 0;
    for (const variable *v; (v = table_next(t, &position));)
        strings_add(p, &names, pool_text(p, v->name));
    strings_sort(names.items, names.count);
    return names;
}

const char *table_get(const table *t, const char *name)
{
    const variable *v = table_find(t, sh_identifier(name));
    return v ? v->value : NULL;
}

void table_put(table **t, const char *name, const char *value)
{
    if (value)
        variable_write(table_edit(t, sh_identifier(name), 0, false), value, strlen(value), false);
    else
        table_remove(t, sh_identifier(name), 0);
}

void variable_write(variable *v, const char *data, size_t len, bool append)
{
    size_t start = append ? v->len : 0, needed = start + len + 1;
    if (needed > v->capacity || (!append && v->capacity / 2 > needed + WASTE_ALLOWED)) {
        size_t capacity = append ? needed + needed / 2 : (needed + 15) & ~(size_t)15;
        v->value = v->value ? task_resize(v->value, capacity) : keep_bytes(capacity);
        v->capacity = capacity;
    }
    copy_short(v->value + start, data, len);
    v->len = start + len;
    v->tally = 0;
    v->is_ascii = false;
    v->value[v->len] = 0;
}

array *variable_array(variable *v, unsigned kind)
{
    if (v->items)
        return v->items;
    if (v->flags & VAR_ARRAY)
        kind = v->flags & VAR_ARRAY;
    array *items = array_new(kind == VAR_ASSOCIATIVE);
    if (v->value)
        array_put(items, (array_key){ .text = "0" }, v->value);
    variable_clear(v);
    v->flags |= (uint16_t)kind;
    return v->items = items;
}
