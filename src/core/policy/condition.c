#include "core/policy/condition.h"

#include "core/base/utf8.h"
#include "core/platform.h"
#include "core/policy/address.h"
#include "core/policy/glob.h"

#include <stdlib.h>

enum { MOST_EXPLAINED = 4, SHOWN_BYTES = 200 };

static int compare_items(const void *a, const void *b)
{
    return scalar_compare(a, b);
}

static truth test_in(const comparison *c, const scalar *value)
{
    if (c->list.count == 0)
        return TRUTH_NO;
    if (!(c->list.kinds & 1U << value->kind))
        return TRUTH_UNDECIDED;
    return truth_of(bsearch(value, c->list.items, c->list.count, sizeof *value, compare_items) != NULL);
}

/* The tests that are words. */
static truth test_by_word(const comparison *c, const scalar *value)
{
    if (value->kind == SCALAR_ABSENT || value->kind == SCALAR_OTHER || c->operand.kind == SCALAR_ABSENT)
        return TRUTH_UNDECIDED;
    if (c->test == TEST_IN)
        return test_in(c, value);
    if (value->kind != SCALAR_TEXT)
        return TRUTH_UNDECIDED;
    if (c->test == TEST_MATCHES)
        return glob_match(c->operand.text, value->text, GLOB_TEXT);
    return c->test == TEST_UNDER ? folder_holds(&c->folder, value->text) : address_is_at(value->text, c->operand.text);
}

static bool order_in_time(const comparison *c, const scalar *value, int *order)
{
    moment given;
    return moment_parse(value->text, &given) && moment_compare(&given, &c->moment, order);
}

/* Any test but `exists`. */
static inline truth test_value(const comparison *c, const scalar *value)
{
    /* For a value that is below, equal to and above the operand. */
    static const bool holds[TEST_IN][3] = {
        [TEST_EQUAL] = { false, true, false }, [TEST_UNEQUAL] = { true, false, true },
        [TEST_LESS] = { true, false, false },  [TEST_AT_MOST] = { true, true, false },
        [TEST_MORE] = { false, false, true },  [TEST_AT_LEAST] = { false, true, true },
    };
    if (c->test >= TEST_IN)
        return test_by_word(c, value);
    if (value->kind != c->operand.kind || value->kind == SCALAR_ABSENT || value->kind == SCALAR_OTHER)
        return TRUTH_UNDECIDED;
    int order = scalar_compare(value, &c->operand);
    if (c->by_time && !order_in_time(c, value, &order))
        return TRUTH_UNDECIDED;
    return truth_of(holds[c->test][1 + (order > 0) - (order < 0)]);
}

/* One comparison on its way through the values of its field. */
typedef struct {
    const comparison *comparison;
    bool wanted;
    truth last;
    scalar_kind last_kind;
    field_spot spot;
} trial;

static bool try_value(const scalar *value, void *user)
{
    trial *t = user;
    const comparison *c = t->comparison;
    if (c->test != TEST_EXISTS)
        t->last = test_value(c, value);
    else if (value->kind == SCALAR_ABSENT)
        t->last = TRUTH_NO;
    else
        t->last = t->spot.steps == c->subject->field.count ? TRUTH_YES : TRUTH_UNDECIDED;
    t->last_kind = value->kind;
    return t->last == truth_of(t->wanted != c->inverted);
}

static bool run_trial(trial *t, const comparison *c, bool wanted, const json *args)
{
    t->comparison = c;
    t->wanted = wanted;
    return field_every(&c->subject->field, c->subject->context ? c->subject->context : args, try_value, t, &t->spot);
}

/* Keeps the value of a plain field for the comparisons that follow. */
static bool look_up_and_test(const comparison *c, bool wanted, condition_input *input)
{
    const subject *s = c->subject;
    if (!s->context && !input->args)
        return true;
    trial t;
    if (s->context || s->field.many || c->test == TEST_EXISTS)
        return run_trial(&t, c, wanted, input->args);
    size_t slot = s->id % COUNT(input->known);
    input->values[slot] = field_value(&s->field, input->args, &t.spot);
    input->known[slot] = s;
    return test_value(c, &input->values[slot]) == truth_of(wanted != c->inverted);
}

static bool comparison_is_sure(const comparison *c, bool wanted, condition_input *input)
{
    if (input->deadline_ns && platform_cpu_ns() > input->deadline_ns)
        return false;
    size_t slot = c->subject->id % COUNT(input->known);
    if (input->known[slot] != c->subject || c->test == TEST_EXISTS)
        return look_up_and_test(c, wanted, input);
    return test_value(c, &input->values[slot]) == truth_of(wanted != c->inverted);
}

void condition_input_start(condition_input *input, const json *args)
{
    input->args = args;
    input->deadline_ns = 0;
    for (size_t i = 0; i < COUNT(input->known); i++)
        input->known[i] = NULL;
}

bool condition_is_sure(const condition *c, bool wanted, condition_input *input)
{
    wanted = wanted != c->negated;
    if (c->kind == CONDITION_COMPARISON)
        return comparison_is_sure(&c->comparison, wanted, input);
    bool needs_all = (c->kind == CONDITION_AND) == wanted;
    for (const condition *part = c->first; part; part = part->next)
        if (condition_is_sure(part, wanted, input) != needs_all)
            return !needs_all;
    return needs_all;
}

static void narrow_window(window *w, const comparison *c)
{
    const subject *s = c->subject;
    bool is_list = c->test == TEST_IN && c->operand.kind != SCALAR_ABSENT && c->list.count;
    const scalar *low = is_list ? c->list.items : &c->operand, *high = is_list ? low + c->list.count - 1 : low;
    if (c->inverted || c->by_time || s->context || s->field.many || c->test == TEST_UNEQUAL ||
        (c->test >= TEST_IN && !is_list) || low->kind != high->kind || low->kind == SCALAR_ABSENT ||
        low->kind == SCALAR_OTHER)
        return;
    if (!w->subject)
        *w = (window){ s, low->kind, 0, UINT64_MAX };
    if (w->subject != s || w->kind != low->kind)
        return;
    if (c->test != TEST_LESS && c->test != TEST_AT_MOST && low->rank > w->least)
        w->least = low->rank;
    if (c->test != TEST_MORE && c->test != TEST_AT_LEAST && high->rank < w->most)
        w->most = high->rank;
}

/* Only a comparison that is joined to the whole by `and` alone makes it false. */
static void narrow_by_parts(window *w, const condition *c)
{
    if (c->negated || c->kind == CONDITION_OR)
        return;
    if (c->kind == CONDITION_COMPARISON)
        narrow_window(w, &c->comparison);
    for (const condition *part = c->first; part; part = part->next)
        narrow_by_parts(w, part);
}

window condition_window(const condition *c)
{
    window w = { 0 };
    if (c)
        narrow_by_parts(&w, c);
    return w;
}

/* What a comparison that was undecided would have needed, where the value alone does not show it. */
static const char *need_of(const trial *t)
{
    const comparison *c = t->comparison;
    if (t->last_kind == SCALAR_ABSENT || t->spot.steps < c->subject->field.count || c->operand.kind == SCALAR_ABSENT)
        return NULL;
    if (c->by_time)
        return "a date such as 2025-01-31, or a time in UTC such as 2025-01-31T09:30:00Z";
    if (c->test == TEST_AT)
        return "exactly one bare mail address";
    if (c->test == TEST_UNDER)
        return c->folder.absolute ? "a plain absolute path" : "a plain relative path that does not climb out";
    if (c->test == TEST_MATCHES && t->last_kind == SCALAR_TEXT)
        return "a shorter text";
    static const char *const kinds[] = { [SCALAR_OTHER] = "one value, of a type that the list has",
                                         [SCALAR_BOOLEAN] = "true or false",
                                         [SCALAR_NUMBER] = "a number",
                                         [SCALAR_TEXT] = "a string" };
    return kinds[c->operand.kind];
}

static void explain_comparison(const comparison *c, bool wanted, const json *args, buf *out)
{
    trial t;
    if (run_trial(&t, c, wanted, args))
        return;
    if (!c->subject->context) {
        field_describe(out, &c->subject->field, &t.spot);
        buf_add_text(out, ", so ");
    }
    bytes shown = utf8_clip(c->text, SHOWN_BYTES);
    buf_printf(out, "`%.*s%s` ", BYTES_ARG(shown), shown.len < c->text.len ? "..." : "");
    if (t.last != TRUTH_UNDECIDED) {
        buf_add_text(out, wanted ? "is false" : "is true");
        return;
    }
    buf_add_text(out, "cannot be decided");
    const char *need = c->subject->context ? NULL : need_of(&t);
    if (need)
        buf_printf(out, " (it needs %s)", need);
}

static void explain_part(const condition *c, bool wanted, condition_input *input, size_t *explained, buf *out)
{
    if (*explained == MOST_EXPLAINED || condition_is_sure(c, wanted, input))
        return;
    wanted = wanted != c->negated;
    for (const condition *part = c->first; part; part = part->next)
        explain_part(part, wanted, input, explained, out);
    if (c->kind == CONDITION_COMPARISON) {
        if ((*explained)++)
            buf_add_text(out, ", and ");
        explain_comparison(&c->comparison, wanted, input->args, out);
    }
}

void condition_explain(const condition *c, bool wanted, condition_input *input, buf *out)
{
    size_t explained = 0;
    if (input->deadline_ns && platform_cpu_ns() > input->deadline_ns)
        buf_add_text(out, "the run's CPU time ran out before that could be decided");
    else
        explain_part(c, wanted, input, &explained, out);
}
