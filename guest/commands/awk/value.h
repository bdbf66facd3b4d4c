/* awk's values. Strings, arrays and patterns are counted, and no array can hold itself. */
#pragma once

#include "commands/lib/stream.h"
#include "regex/regex.h"

typedef struct awk awk;

/* It may be changed only while `refs` is 1. */
typedef struct {
    uint32_t refs, len, capacity;
    uint32_t chars; /* 0 until counted */
    char data[];    /* with a NUL after it */
} string;

typedef struct {
    uint32_t refs;
    string *source;
    regex *compiled[2]; /* by IGNORECASE, each made when first needed */
} pattern;

typedef struct array array;
typedef struct key_list key_list;

typedef enum {
    VALUE_UNSET,
    VALUE_NUMBER,
    VALUE_POINTER, /* in the interpreter's own tables */
    VALUE_STRNUM,  /* input that looks like a number, with both its forms */
    VALUE_INPUT,   /* input that has not been looked at */
    VALUE_STRING,
    VALUE_REGEX, /* the text of @/.../ */
    VALUE_PATTERN,
    VALUE_KEYS,
    VALUE_ARRAY,
} value_type;

/* Zero is the unset value. */
typedef struct {
    double number;
    union {
        uint32_t *refs;
        string *text;
        pattern *pattern;
        array *array;
        key_list *keys;
        void *pointer;
    };
    value_type type;
} value;

/* What a for-in loop goes through. */
struct key_list {
    uint32_t refs;
    size_t at, count;
    value items[];
};

/* The results of a comparison are bits, so that an operator is a mask. */
enum { IS_LESS = 1, IS_EQUAL = 2, IS_GREATER = 4, IS_UNORDERED = 8, IS_ANYTHING = 15 };

enum { POOL_STEP = 16, POOL_CLASSES = 17 };

/* Small strings are cut from slabs, and kept in a list for each size once they are free. */
typedef struct {
    void *spare[POOL_CLASSES];
    char *slab;
    size_t slab_left, slab_size;
} string_pool;

/* ---- value.c ---- */

/* The caller fills in `len` bytes. */
string *awk_string_new(awk *a, size_t len);
string *awk_string_of(awk *a, span text);

/* Returns `s`, or a string in its place, with `more` after it. */
string *awk_string_append_take(awk *a, string *s, span more);

/* In characters, or in bytes in the C locale. */
size_t awk_string_length(const awk *a, string *s);

/* Frees a value that has no references left. */
void awk_destroy(awk *a, value *v);

/* The number that `text` starts with. *whole tells whether there is nothing else in it but blanks. */
double awk_parse_number(const char *text, size_t len, bool *whole);

/* Turns VALUE_INPUT into VALUE_STRNUM or VALUE_STRING. */
void awk_examine(value *v);

double awk_number_slowly(value *v);

/* Turns a scalar with no text into a string, in place. */
string *awk_text_slowly(awk *a, value *v);

bool awk_is_true(value *v);

/* May turn either into a string. */
unsigned awk_compare(awk *a, value *left, value *right);
int awk_compare_text(const awk *a, span left, span right);

static inline span string_span(const string *s)
{
    return (span){ s->data, s->len };
}

static inline value number_value(double number)
{
    return (value){ .number = number, .type = VALUE_NUMBER };
}

static inline value text_value_take(string *s, value_type type)
{
    return (value){ .text = s, .type = type };
}

static inline value text_value(awk *a, span text, value_type type)
{
    return text_value_take(awk_string_of(a, text), type);
}

static inline bool has_text(const value *v)
{
    return v->type >= VALUE_STRNUM && v->type <= VALUE_REGEX;
}

static inline value retained(const value *v)
{
    if (v->type >= VALUE_STRNUM)
        ++*v->refs;
    return *v;
}

static inline void release(awk *a, value *v)
{
    if (v->type >= VALUE_STRNUM && !--*v->refs)
        awk_destroy(a, v);
}

static inline void assign_take(awk *a, value *cell, value v)
{
    release(a, cell);
    *cell = v;
}

static inline double number_of(value *v)
{
    return v->type <= VALUE_STRNUM ? v->number : awk_number_slowly(v);
}

/* Only for a value of the caller's own, since a number becomes a string. */
static inline string *string_of(awk *a, value *v)
{
    return has_text(v) ? v->text : awk_text_slowly(a, v);
}

static inline span text_of(awk *a, value *v)
{
    return string_span(string_of(a, v));
}

static inline unsigned compare_numbers(double left, double right)
{
    return left < right ? IS_LESS : left > right ? IS_GREATER : left == right ? IS_EQUAL : IS_UNORDERED;
}

/* ---- array.c ---- */

typedef struct {
    value value;
    string *name;  /* NULL if the key is a small integer */
    uint32_t hash; /* or that integer */
    unsigned next : 30, deleted : 1, from_input : 1;
} array_entry;

/* A hash table whose entries lie in the order of their making. They are numbered from 1 in the chains. */
struct array {
    uint32_t refs;
    uint32_t count, used, capacity;
    uint32_t most;          /* the highest count since it was last empty */
    bool began_with_number; /* as its first key */
    array_entry *entries;
    uint32_t *buckets;
    array *next_to_free;
};

array *awk_array_new(void);
void awk_array_clear(awk *a, array *table);

/* These may turn `key` into a string. An element stays where it is until the array next changes. */
value *awk_array_find(awk *a, array *table, value *key);
value *awk_array_element(awk *a, array *table, value *key);
void awk_array_delete(awk *a, array *table, value *key);

value *awk_array_at(awk *a, array *table, size_t index);
value *awk_array_named(awk *a, array *table, span name);

/* ---- order.c ---- */

/* In the order that PROCINFO["sorted_in"] asks for. */
key_list *awk_array_keys(awk *a, array *table);

/* asort() and asorti(). `how` may be NULL. */
size_t awk_array_sort(awk *a, array *source, array *target, bool by_key, value *how);
