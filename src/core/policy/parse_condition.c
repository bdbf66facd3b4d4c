#include "core/policy/parse_condition.h"

#include "core/policy/address.h"
#include "core/policy/glob.h"
#include "core/policy/parse_value.h"

#include <stdlib.h>

enum { DEEPEST = 32 };

static bool parse_test(scanner *s, comparison *c)
{
    static const struct {
        const char *text;
        test_kind test;
    } symbols[] = { { "==", TEST_EQUAL },    { "!=", TEST_UNEQUAL }, { "<=", TEST_AT_MOST },
                    { ">=", TEST_AT_LEAST }, { "<", TEST_LESS },     { ">", TEST_MORE } },
      words[] = { { "in", TEST_IN },
                  { "exists", TEST_EXISTS },
                  { "matches", TEST_MATCHES },
                  { "under", TEST_UNDER },
                  { "at", TEST_AT } };
    bytes rest = scan_rest(s);
    bool foreign =
        bytes_starts(rest, BYTES("===")) || bytes_starts(rest, BYTES("!==")) || bytes_starts(rest, BYTES("<>"));
    for (size_t i = 0; i < COUNT(symbols) && !foreign; i++) {
        c->test = symbols[i].test;
        if (scan_symbol(s, symbols[i].text))
            return true;
    }
    c->inverted = scan_keyword(s, "not");
    for (size_t i = 0; i < COUNT(words); i++) {
        c->test = words[i].test;
        if (scan_keyword(s, words[i].text))
            return true;
    }
    bytes next = scan_name_in(rest);
    if (rest.len == 0 || rest.ptr[0] == ')' || bytes_is(next, "and") || bytes_is(next, "or"))
        return scan_fail(s, c->subject_text.ptr,
                         "a field alone is not a condition; write `%.*s == true` or `%.*s exists`",
                         SHOWN_ARG(c->subject_text), SHOWN_ARG(c->subject_text));
    if (bytes_is(c->subject_text, "after") && bytes_is(next, "call"))
        return scan_fail(s, c->subject_text.ptr,
                         "`after` is not part of a condition; write `if CONDITION after call TOOL`");
    return scan_fail_expecting(s,
                               c->inverted ? "`in`, `exists`, `matches`, `under` or `at`"
                                           : "a comparison (== != < <= > >= in exists matches under at)",
                               "in exists matches under at");
}

static int compare_items(const void *a, const void *b)
{
    return scalar_compare(a, b);
}

static bool set_list(scanner *s, comparison *c, const operand *given)
{
    if (!given->is_list)
        return scan_fail(s, given->text.ptr, "`in` needs a list, such as [\"a\", \"b\"]; for one value write `==`");
    qsort(given->items, given->count, sizeof *given->items, compare_items);
    c->list.items = given->items;
    c->list.count = given->count;
    for (size_t i = 0; i < given->count; i++)
        c->list.kinds |= 1U << given->items[i].kind;
    return true;
}

static const char *text_problem(test_kind test, bytes text)
{
    if (test == TEST_UNDER)
        return folder_problem(text);
    if (test == TEST_AT && !address_is_domain(text))
        return "`at` needs one whole domain in ASCII, such as \"example.com\", with no `@` or `*`";
    if (test == TEST_MATCHES && glob_has_star_before(text, '@'))
        return "a list of addresses would pass this glob; write `at \"example.com\"`, which takes exactly one "
               "(or `[@]`, if this is no mail address)";
    return test == TEST_MATCHES ? glob_problem(text) : NULL;
}

static const char *operand_problem(test_kind test, const operand *given)
{
    scalar_kind kind = given->value.kind;
    if (test == TEST_EQUAL || test == TEST_UNEQUAL) {
        if (given->is_list)
            return "a list cannot be compared; write `in` or `not in`";
        return kind == SCALAR_OTHER ? "only a number, text, `true` or `false` can be compared" : NULL;
    }
    if (test == TEST_MATCHES || test == TEST_UNDER || test == TEST_AT)
        return kind == SCALAR_TEXT ? text_problem(test, given->value.text)
                                   : "this comparison needs one text; join several comparisons with `or`";
    return kind == SCALAR_NUMBER || kind == SCALAR_TEXT ? NULL : "only a number or text has an order";
}

static bool parse_right_side(scanner *s, comparison *c)
{
    operand given;
    if (!parse_operand(s, &given))
        return false;
    c->operand = given.value;
    if (given.value.kind == SCALAR_ABSENT)
        return true;
    if (c->test == TEST_IN)
        return set_list(s, c, &given);
    const char *problem = operand_problem(c->test, &given);
    if (problem)
        return scan_fail(s, given.text.ptr, "%s", problem);
    c->by_time = c->test >= TEST_LESS && c->test <= TEST_AT_LEAST && c->operand.kind == SCALAR_TEXT &&
                 moment_parse(c->operand.text, &c->moment);
    return c->test != TEST_UNDER || folder_parse(s->arena, c->operand.text, &c->folder) || scan_fail_memory(s);
}

/* Takes the `exists` of `exists FIELD`, but not a field that has that name. */
static bool take_leading_exists(scanner *s)
{
    const char *start = scan_rest(s).ptr;
    if (!scan_keyword(s, "exists"))
        return false;
    bytes rest = scan_rest(s);
    if (scan_name_in(rest).len || bytes_starts(rest, BYTES("$")))
        return true;
    s->at = start;
    return false;
}

static bool parse_comparison(scanner *s, comparison *c)
{
    const char *start = scan_rest(s).ptr;
    bool exists = take_leading_exists(s);
    c->test = TEST_EXISTS;
    c->subject = parse_subject(s, "a field, as in `amount <= 100`", &c->subject_text);
    if (!c->subject || !(exists || parse_test(s, c)))
        return false;
    if (c->test != TEST_EXISTS) {
        if (c->subject->context && !parse_require_in_context(s, c->subject, c->subject_text))
            return false;
        if (!parse_right_side(s, c))
            return false;
    }
    c->text = scan_since(s, start);
    return true;
}

static condition *parse_joined(scanner *s, condition_kind kind, int depth);

static condition *parse_bracketed(scanner *s, int depth)
{
    if (depth == DEEPEST) {
        scan_fail(s, s->taken - 1, "brackets may nest at most %d deep", DEEPEST);
        return NULL;
    }
    condition *inner = parse_joined(s, CONDITION_OR, depth + 1);
    return inner && (scan_symbol(s, ")") || scan_fail_expecting(s, "`and`, `or` or `)`", "and or")) ? inner : NULL;
}

static condition *parse_leaf(scanner *s)
{
    condition *leaf = scan_alloc(s, sizeof *leaf);
    return leaf && parse_comparison(s, &leaf->comparison) ? leaf : NULL;
}

static condition *parse_negated(scanner *s, int depth)
{
    bool negated = false;
    while (scan_keyword(s, "not"))
        negated = !negated;
    condition *c = scan_symbol(s, "(") ? parse_bracketed(s, depth) : parse_leaf(s);
    if (c)
        c->negated = c->negated != negated;
    return c;
}

static condition *parse_part(scanner *s, condition_kind of, int depth)
{
    return of == CONDITION_OR ? parse_joined(s, CONDITION_AND, depth) : parse_negated(s, depth);
}

static condition *parse_joined(scanner *s, condition_kind kind, int depth)
{
    const char *joiner = kind == CONDITION_OR ? "or" : "and";
    condition *last = parse_part(s, kind, depth);
    if (!last || !scan_keyword(s, joiner))
        return last;
    condition *whole = scan_alloc(s, sizeof *whole);
    if (!whole)
        return NULL;
    *whole = (condition){ .kind = kind, .first = last };
    do
        last = last->next = parse_part(s, kind, depth);
    while (last && scan_keyword(s, joiner));
    return last ? whole : NULL;
}

const condition *parse_condition(scanner *s)
{
    return parse_joined(s, CONDITION_OR, 0);
}
