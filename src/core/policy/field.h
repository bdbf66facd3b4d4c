/* Fields, such as items[*].price, and the values that they lead to. */
#pragma once

#include "core/base/decimal.h"
#include "core/base/json.h"

enum { FIELD_MOST_STEPS = 32 };

typedef struct {
    const bytes *steps; /* keys; a NULL ptr stands for [*] */
    size_t count;
    bool many; /* some step is [*] */
} field;

/* Either may be NULL. */
bool field_equal(const field *a, const field *b);

/* A copy that lives in `a`, or NULL. */
const field *field_copy(arena *a, const field *from);

typedef enum {
    SCALAR_ABSENT, /* missing or null */
    SCALAR_OTHER,  /* wrongly typed for every comparison: a list, an object, bytes */
    SCALAR_BOOLEAN,
    SCALAR_NUMBER,
    SCALAR_TEXT,
} scalar_kind;

typedef struct {
    scalar_kind kind;
    uint64_t rank; /* settles most comparisons at once: among one kind, a lower rank is a lower value */
    bytes text;    /* "true" or "false" for a boolean */
    decimal number;
} scalar;

/* `value` may be NULL. A date is its text. A number that a host would read as another (see decimal_as_read) is
 * SCALAR_OTHER. */
scalar scalar_of(const json *value);

/* Orders by kind, then by value. */
static inline int scalar_compare(const scalar *a, const scalar *b)
{
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->kind == SCALAR_NUMBER ? decimal_compare(&a->number, &b->number) : bytes_compare(a->text, b->text);
}

/* One of the places that a field leads to. */
typedef struct {
    const json *value;                /* NULL if it is missing */
    size_t steps;                     /* how many were taken: fewer than all if `value` has no way on */
    uint32_t items[FIELD_MOST_STEPS]; /* which item each [*] took, by step */
} field_spot;

typedef bool field_visitor(const scalar *value, void *user);

/* Visits each value that the field leads to, and none under an empty list. A way that ends early is one visit, of
 * SCALAR_ABSENT or SCALAR_OTHER. Returns false, with the place in *spot, as soon as a visit does. */
bool field_every(const field *f, const json *root, field_visitor *visit, void *user, field_spot *spot);

/* What a field without [*] leads to. */
scalar field_value(const field *f, const json *root, field_spot *spot);

/* For messages: `items[2].price is 500`, or `customer is missing`. */
void field_describe(buf *out, const field *f, const field_spot *spot);
