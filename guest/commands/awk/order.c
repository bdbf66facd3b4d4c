/* The order of an array's elements: in for-in, by PROCINFO["sorted_in"], and for asort() and asorti(). */
#include "commands/awk/awk.h"

typedef enum { BY_KEY_TEXT, BY_KEY_NUMBER, BY_TYPE, BY_TEXT, BY_NUMBER, BY_FUNCTION, BY_RANK } criterion;

typedef struct {
    value key, value;
    uint64_t rank; /* for BY_RANK; otherwise what comes first: unset values, scalars or arrays */
    double number; /* of the key or the value */
    value text;    /* likewise, and made when first needed */
} item;

typedef struct {
    awk *a;
    criterion by;
    bool descending;
    const routine *function;
} ordering;

/* ---- Comparing ---- */

static span text_once(awk *a, value *text, const value *source)
{
    if (!text->type && source->type != VALUE_ARRAY)
        *text = retained(source);
    return text_of(a, text);
}

static int compare_keys(awk *a, const item *x, const item *y)
{
    value left = retained(&x->key), right = retained(&y->key);
    span left_text = text_of(a, &left);
    int order = awk_compare_text(a, left_text, text_of(a, &right));
    release(a, &left);
    release(a, &right);
    return order;
}

static int compare_by_function(const ordering *o, const item *x, const item *y)
{
    value result = awk_call(o->a, o->function, (value[]){ x->key, x->value, y->key, y->value }, 4);
    double order = number_of(&result);
    release(o->a, &result);
    return (order > 0) - (order < 0);
}

static int compare_items(const ordering *o, item *x, item *y)
{
    if (o->by == BY_FUNCTION)
        return compare_by_function(o, x, y);
    if (x->rank != y->rank)
        return x->rank < y->rank ? -1 : 1;
    if (x->number < y->number || x->number > y->number)
        return x->number < y->number ? -1 : 1;
    bool by_key = o->by <= BY_KEY_NUMBER;
    int order = 0;
    if (o->by != BY_TYPE || x->value.type > VALUE_STRNUM) {
        span left = text_once(o->a, &x->text, by_key ? &x->key : &x->value);
        order = awk_compare_text(o->a, left, text_once(o->a, &y->text, by_key ? &y->key : &y->value));
    }
    return order || by_key ? order : compare_keys(o->a, x, y);
}

static inline bool goes_after(const ordering *o, item *x, item *y)
{
    if (o->by == BY_RANK)
        return x->rank > y->rank;
    int order = compare_items(o, x, y);
    return o->descending ? order < 0 : order > 0;
}

/* A merge sort, which stays within its bounds whatever a script's function answers. */
static void sort_items(const ordering *o, item **items, item **spare, size_t count)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    sort_items(o, items, spare, half);
    sort_items(o, items + half, spare, count - half);
    task_poll();
    if (!goes_after(o, items[half - 1], items[half]))
        return;
    for (size_t i = 0; i < half; i++)
        spare[i] = items[i];
    for (size_t to = 0, left = 0, right = half; left < half; to++)
        items[to] = right < count && goes_after(o, spare[left], items[right]) ? items[right++] : spare[left++];
}

/* ---- The order that nobody asked for ---- */

static uint32_t gawk_hash(span key)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < key.len; i++)
        hash = hash * 65599 + (uint32_t)(signed char)key.ptr[i];
    return hash;
}

static bool is_ranked_as_number(const array *table, const value *key)
{
    return table->began_with_number && key->type == VALUE_NUMBER;
}

/* Scripts lean on gawk's order, so this is the same: integers ascend, after the other keys, and those go by their
 * buckets in a chained table that grows through these sizes, where each growth turns a chain around. */
static void rank_as_gawk(awk *a, const array *table, item **items, item **spare)
{
    static const uint32_t sizes[] = { 13, 127, 1021, 8191, 16381, 32749, 65497, 131101, 262147, 524309, 1048583 };
    const ordering by_rank = { a, BY_RANK };
    size_t hashed = 0, numbers = 0;
    for (size_t i = 0; i < table->count; i++) {
        item *it = items[i];
        if (is_ranked_as_number(table, &it->key)) {
            it->rank = (uint64_t)(it->key.number - INT32_MIN);
            spare[numbers++] = it;
        } else {
            it->number = gawk_hash(text_once(a, &it->text, &it->key));
            items[hashed++] = it;
        }
    }
    memcpy(items + hashed, spare, numbers * sizeof(item *));
    sort_items(&by_rank, items + hashed, spare, numbers);
    size_t most = table->most - numbers;
    for (size_t step = 0; hashed; step++) {
        bool is_last = step + 1 == COUNT(sizes) || most < 3 * (size_t)sizes[step];
        size_t held = is_last || hashed < 3 * (size_t)sizes[step] ? hashed : 3 * (size_t)sizes[step] - 1;
        for (size_t i = 0; i < held; i++)
            items[i]->rank = (uint64_t)((uint32_t)items[i]->number % sizes[step]) << 32 | (held - i);
        sort_items(&by_rank, items, spare, held);
        if (is_last)
            break;
    }
}

/* ---- Sorting ---- */

static ordering ordering_named(awk *a, value *how)
{
    static const char *const names[] = { "@ind_str_", "@ind_num_", "@val_type_", "@val_str_", "@val_num_" };
    const char *name = string_of(a, how)->data;
    if (!*name || strcmp(name, "@unsorted") == 0)
        return (ordering){ a, BY_RANK };
    for (criterion by = 0; by < COUNT(names); by++) {
        const char *rest = strncmp(name, names[by], strlen(names[by])) == 0 ? name + strlen(names[by]) : "";
        if (strcmp(rest, "asc") == 0 || strcmp(rest, "desc") == 0)
            return (ordering){ a, by, *rest == 'd' };
    }
    const routine *function = awk_function_named(a, how);
    if (!function)
        awk_fail(a,
                 "sort comparison function `%s' is not defined; the built-in orders are @ind_str_asc, @ind_num_asc, "
                 "@val_type_asc, @val_str_asc, @val_num_asc, and each with _desc",
                 name);
    return (ordering){ a, BY_FUNCTION, .function = function };
}

static item item_for(const ordering *o, const array *table, const array_entry *entry)
{
    item it = { .key = number_value((int32_t)entry->hash), .value = retained(&entry->value) };
    if (entry->name) {
        entry->name->refs++;
        it.key = text_value_take(entry->name, entry->from_input ? VALUE_INPUT : VALUE_STRING);
    } else if (!table->began_with_number) {
        string_of(o->a, &it.key);
    }
    if (o->by == BY_KEY_NUMBER)
        it.number = number_of(&it.key);
    if (o->by < BY_TYPE || o->by > BY_NUMBER)
        return it;
    awk_examine(&it.value);
    if (o->by == BY_NUMBER || (o->by == BY_TYPE && it.value.type <= VALUE_STRNUM))
        it.number = number_of(&it.value);
    if (o->by == BY_TYPE)
        it.rank = (it.value.type != VALUE_UNSET) + (it.value.type > VALUE_STRNUM);
    it.rank += it.value.type == VALUE_ARRAY ? 2 : 0;
    return it;
}

/* Moves each key or each value to the list, in order. */
static key_list *list_in_order(const ordering *o, const array *table, bool keys)
{
    size_t count = table->count, made = 0;
    item *items = task_resize_array(NULL, count, sizeof(item) + 2 * sizeof(item *));
    item **order = (item **)(items + count), **spare = order + count;
    for (uint32_t i = 0; i < table->used; i++) {
        if (!table->entries[i].deleted) {
            items[made] = item_for(o, table, &table->entries[i]);
            order[made] = &items[made];
            made++;
        }
    }
    if (o->by == BY_RANK)
        rank_as_gawk(o->a, table, order, spare);
    else
        sort_items(o, order, spare, count);
    key_list *list = task_alloc(sizeof *list + count * sizeof(value));
    *list = (key_list){ .refs = 1, .count = count };
    for (size_t i = 0; i < count; i++) {
        list->items[i] = keys ? order[i]->key : order[i]->value;
        release(o->a, keys ? &order[i]->value : &order[i]->key);
        release(o->a, &order[i]->text);
    }
    task_free(items);
    return list;
}

key_list *awk_array_keys(awk *a, array *table)
{
    value name = text_value(a, span_of("sorted_in"), VALUE_STRING);
    value *how = awk_array_find(a, a->globals[VAR_PROCINFO].array, &name);
    release(a, &name);
    ordering o = how ? ordering_named(a, how) : (ordering){ a, BY_RANK };
    return list_in_order(&o, table, true);
}

/* Copying keeps an array from becoming its own element, and two arrays from sharing one. */
static value deep_copy(awk *a, const value *v)
{
    if (v->type != VALUE_ARRAY)
        return retained(v);
    if (task_stack_low())
        awk_fail(a, "the arrays are nested too deeply to copy");
    const ordering as_made = { a, BY_RANK };
    array *copy = awk_array_new();
    for (uint32_t i = 0; i < v->array->used; i++) {
        if (v->array->entries[i].deleted)
            continue;
        item it = item_for(&as_made, v->array, &v->array->entries[i]);
        value inner = deep_copy(a, &it.value);
        *awk_array_element(a, copy, &it.key) = inner;
        release(a, &it.key);
        release(a, &it.value);
    }
    return (value){ .array = copy, .type = VALUE_ARRAY };
}

size_t awk_array_sort(awk *a, array *source, array *target, bool by_key, value *how)
{
    ordering o = { a, by_key ? BY_KEY_TEXT : BY_TYPE };
    if (how && string_of(a, how)->len)
        o = ordering_named(a, how);
    value sorted = { .keys = list_in_order(&o, source, by_key), .type = VALUE_KEYS };
    size_t count = sorted.keys->count;
    for (value *v = sorted.keys->items; v < sorted.keys->items + count; v++) {
        if (by_key)
            string_of(a, v);
        else
            assign_take(a, v, deep_copy(a, v));
    }
    awk_array_clear(a, target);
    for (size_t i = 0; i < count; i++)
        *awk_array_at(a, target, i + 1) = sorted.keys->items[sorted.keys->at++];
    release(a, &sorted);
    return count;
}
