/* The `if` of a rule.
 *
 * A condition can be true, false or undecided, and undecided always goes against the call. So there is one question
 * to ask: is the condition *surely* true (which an `allow` needs), or surely false (which lets a call past a `deny` or
 * `ask`)? Either way, a comparison on [*] must be sure for every item. */
#pragma once

#include "core/policy/field.h"
#include "core/policy/folder.h"
#include "core/policy/moment.h"

typedef enum {
    TEST_EQUAL,
    TEST_UNEQUAL,
    TEST_LESS,
    TEST_AT_MOST,
    TEST_MORE,
    TEST_AT_LEAST,
    TEST_IN,
    TEST_EXISTS,
    TEST_MATCHES,
    TEST_UNDER,
    TEST_AT,
} test_kind;

/* A field as one policy names it. Comparisons that spell it alike share one. */
typedef struct {
    field field;
    const json *context; /* where a $name starts; NULL for a field of the arguments */
    size_t id;
} subject;

typedef struct {
    test_kind test;
    bool inverted; /* as in `not in` */
    bool by_time;  /* the test is of order, and the operand is the date in `moment` */
    const subject *subject;
    scalar operand; /* SCALAR_ABSENT for a $name that is null; SCALAR_OTHER for a list */
    union {
        folder folder;
        moment moment;
        struct {
            const scalar *items; /* in the order of scalar_compare() */
            size_t count;
            unsigned kinds; /* a bit for each scalar_kind among them */
        } list;
    };
    bytes text, subject_text;
} comparison;

typedef enum { CONDITION_COMPARISON, CONDITION_AND, CONDITION_OR } condition_kind;

/* The parser bounds the depth of this tree. */
typedef struct condition {
    condition_kind kind;
    bool negated;
    struct condition *first, *next; /* the parts of an `and` or `or` */
    comparison comparison;
} condition;

/* The arguments of one call, and the values already looked up in them. */
typedef struct {
    const json *args;
    uint64_t deadline_ns; /* past this platform_cpu_ns(), nothing is sure; 0 for never */
    const subject *known[8];
    scalar values[8];
} condition_input;

/* With NULL for `args`, condition_is_sure() says whether some arguments might make it so. */
void condition_input_start(condition_input *input, const json *args);

bool condition_is_sure(const condition *c, bool wanted, condition_input *input);

/* A shortcut past most of the rules that do not apply: the condition is false if this field has a value of this kind
 * whose rank is outside these bounds. */
typedef struct {
    const subject *subject; /* NULL if there is no such field */
    scalar_kind kind;
    uint64_t least, most;
} window;

/* `c` may be NULL. */
window condition_window(const condition *c);

/* It says no until some condition has looked the field up. */
static inline bool window_excludes(const window *w, const condition_input *input)
{
    size_t slot = w->subject ? w->subject->id % COUNT(input->known) : 0;
    const scalar *value = &input->values[slot];
    return w->subject && input->known[slot] == w->subject && value->kind == w->kind &&
           (value->rank < w->least || value->rank > w->most);
}

/* Appends why condition_is_sure() said no: the comparisons and the call's own values, but no value of a $name. */
void condition_explain(const condition *c, bool wanted, condition_input *input, buf *out);
