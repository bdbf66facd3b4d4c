#include "core/base/utf8.h"
#include "core/policy/parse_condition.h"
#include "core/policy/parse_target.h"
#include "core/policy/parse_value.h"

enum { LARGEST_POLICY = 1 << 20 };

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

static bool parse_limit_field(scanner *s, const char *expected, const field **out, bytes *text)
{
    const subject *named = parse_subject(s, expected, text);
    if (!named)
        return false;
    *out = &named->field;
    return !named->context || scan_fail(s, text->ptr, "a limit counts a field of the call, not a $name");
}

static bool parse_measure(scanner *s, budget *b)
{
    static const char counted[] = "`calls`, or a field to add up";
    bytes rest = scan_rest(s), next = scan_name_in(rest);
    if (bytes_is(next, "per"))
        return scan_fail_expecting(s, counted, "");
    if (!scan_keyword(s, "calls") && !scan_keyword(s, "call") &&
        !parse_limit_field(s, counted, &b->measure.sum, &b->sum_text))
        return false;
    if (!scan_keyword(s, "per"))
        return true;
    if (!parse_limit_field(s, "a field", &b->measure.per, &b->per_text))
        return false;
    return !b->measure.per->many ||
           scan_fail(s, b->per_text.ptr, "`per` needs a field with one value, so without `[*]`");
}

/* `to 100 amount per customer`. */
static bool parse_budget(scanner *s, rule *r)
{
    budget *b = scan_alloc(s, sizeof *b);
    if (!b)
        return false;
    if (!scan_keyword(s, "to"))
        return scan_fail_expecting(s, "`to`, as in `to 10 calls` or `to 500 amount`", "to");
    if (scan_name_in(scan_rest(s)).len)
        return scan_fail_expecting(s, "a number or a $name", "");
    operand most;
    if (!parse_operand(s, &most))
        return false;
    if (most.from_context && s->context->type == JSON_NULL)
        most.value = scalar_of(&(json){ .type = JSON_NUMBER, .text = BYTES("1") });
    b->most = most.value.number;
    b->most_is_private = most.from_context;
    if (most.value.kind != SCALAR_NUMBER || b->most.negative || !decimal_is_addable(&b->most))
        return scan_fail(s, most.text.ptr, "a limit must be a number that is not negative, of at most %d digits",
                         DECIMAL_PLACES);
    r->budget = b;
    if (!parse_measure(s, b))
        return false;
    return b->measure.sum || decimal_is_integer(&b->most) ||
           scan_fail(s, most.text.ptr, "a number of calls must be whole");
}

static bool refuse_rest(scanner *s, const rule *r)
{
    if (r->budget)
        return scan_fail_expecting(s, "`per`, `after` or the end of the rule", "per after");
    if (r->condition)
        return scan_fail_expecting(s, "`and`, `or`, `after` or the end of the rule", "and or after");
    return scan_fail_expecting(s, "`if`, `after` or the end of the rule", "if after");
}

static bool refuse_fields(scanner *s, const condition *c)
{
    if (c->kind == CONDITION_COMPARISON)
        return c->comparison.subject->context || scan_fail(s, c->comparison.subject_text.ptr,
                                                           "only a call has fields; here an `if` can test only $names");
    for (const condition *part = c->first; part; part = part->next)
        if (!refuse_fields(s, part))
            return false;
    return true;
}

/* An `if` and an `after`, in either order. */
static bool parse_guards(scanner *s, rule *r)
{
    for (bytes rest; (rest = scan_rest(s)).len;) {
        if (scan_keyword(s, "after")) {
            if (r->after.len)
                return scan_fail(s, rest.ptr, "a rule may have only one `after`; a glob there covers several");
            if (!parse_after(s, r))
                return false;
        } else if (scan_keyword(s, "if")) {
            if (r->budget)
                return scan_fail(s, rest.ptr,
                                 "a limit counts every call, so it has no `if`; `per FIELD` counts them apart");
            if (r->condition)
                return scan_fail(s, rest.ptr, "a rule may have only one `if`; join conditions with `and`");
            r->condition = parse_condition(s);
            if (!r->condition || (r->effect != ON_CALL && !refuse_fields(s, r->condition)))
                return false;
        } else {
            return refuse_rest(s, r);
        }
    }
    return true;
}

static bool parse_rule(scanner *s, rule *r)
{
    static const char *const verbs[RULE_KINDS] = {
        [RULE_DENY] = "deny", [RULE_ALLOW] = "allow", [RULE_LIMIT] = "limit", [RULE_ASK] = "ask"
    };
    const char *start = scan_rest(s).ptr;
    while (r->kind < RULE_KINDS && !scan_keyword(s, verbs[r->kind]))
        r->kind++;
    if (r->kind == RULE_KINDS) {
        if (scan_keyword(s, "and") || scan_keyword(s, "or") || scan_keyword(s, "if") || scan_keyword(s, "after"))
            return scan_fail(s, start, "a rule must be on one line; join this to the line above");
        return scan_fail_expecting(s, "`allow`, `deny`, `ask` or `limit`", "allow deny ask limit");
    }
    if (!parse_target(s, r) || (r->kind == RULE_LIMIT && !parse_budget(s, r)) || !parse_guards(s, r))
        return false;
    r->line = s->line;
    r->text = scan_since(s, start);
    return true;
}

/* Comments too: what an editor shows as a new line could otherwise hide a rule in one. */
static bool check_characters(scanner *s)
{
    for (bytes rest = s->line.text; rest.len;) {
        uint8_t first = (uint8_t)rest.ptr[0];
        size_t len = first < 0x80 ? 1 : utf8_char_len(rest);
        if (len == 0 || first == 0) {
            s->line.text.len -= rest.len;
            return scan_fail(s, rest.ptr, "the policy is not UTF-8 text; save it as UTF-8");
        }
        bool breaks_line = len > 1 && (bytes_starts(rest, BYTES("\xC2\x85")) || bytes_starts(rest, BYTES("\u2028")) ||
                                       bytes_starts(rest, BYTES("\u2029")));
        if (breaks_line || (first < ' ' && first != '\t')) {
            s->line.text.len -= rest.len;
            return scan_fail(s, rest.ptr, "there is a control character or an unusual line break here; remove it");
        }
        rest = bytes_from(rest, len);
    }
    return true;
}

/* Takes a line from *text. It ends at LF, CRLF or CR. Any line may have a byte order mark, as joined files do. */
static void start_line(scanner *s, bytes *text)
{
    if (bytes_starts(*text, BYTES(BYTE_ORDER_MARK)))
        *text = bytes_from(*text, sizeof BYTE_ORDER_MARK - 1);
    size_t len = 0;
    while (len < text->len && text->ptr[len] != '\n' && text->ptr[len] != '\r')
        len++;
    s->line = (policy_line){ { text->ptr, len }, s->line.number + 1 };
    s->at = s->taken = text->ptr;
    *text = bytes_from(*text, len);
    *text = bytes_from(*text, bytes_starts(*text, BYTES("\r\n")) ? 2 : text->len > 0);
}

hutch_status policy_parse(arena *a, bytes text, const json *context, policy *out, hutch_error *err)
{
    if (text.len > LARGEST_POLICY)
        return fail(err, HUTCH_BAD_POLICY, "the policy is larger than 1 MB; put long lists in the context");
    text.ptr = arena_copy(a, text);
    if (!text.ptr)
        return fail_memory(err);
    scanner s = { .arena = a, .context = context, .err = err };
    rule head = { 0 }, *last = &head;
    size_t count = 0;
    bool has_allow = false;
    while (text.len) {
        start_line(&s, &text);
        if (!check_characters(&s))
            return s.status;
        if (scan_rest(&s).len == 0)
            continue;
        last = last->next = scan_alloc(&s, sizeof *last);
        if (!last || !parse_rule(&s, last))
            return s.status;
        count++;
        has_allow |= last->kind == RULE_ALLOW;
    }
    *out = (policy){ head.next, count, has_allow };
    return HUTCH_OK;
}
