#include "core/policy/budget.h"

/* One call against one limit. */
typedef struct {
    measure_key key;
    field_spot key_spot, sum_spot;
    total cost, spent;
    bool has_unkeyed;
} reckoning;

typedef enum { FITS, BAD_KEY, BAD_AMOUNT, NO_ROOM, NOT_RECORDED, TOO_MUCH } outcome;

static outcome reckon(const budget *b, const ledger_group *group, const ledger_account *account, const json *args,
                      reckoning *r)
{
    r->key.text = (bytes){ 0 };
    if (b->measure.per && !measure_key_of(b->measure, args, &r->key, &r->key_spot))
        return BAD_KEY;
    if (b->measure.per && !ledger_has_room(account, b->measure, r->key.text))
        return NO_ROOM;
    total_start(&r->cost);
    if (!measure_add(b->measure, args, &r->cost, &r->sum_spot))
        return BAD_AMOUNT;
    total_start(&r->spent);
    r->has_unkeyed = ledger_group_add_spent(group, b->measure, r->key.text, &r->spent);
    if (r->spent.unknown)
        return NOT_RECORDED;
    char storage[DECIMAL_TEXT];
    decimal after;
    if (r->cost.unknown || !decimal_parse(decimal_add(&r->spent.value, &r->cost.value, storage), &after))
        return TOO_MUCH;
    return decimal_compare(&after, &b->most) <= 0 ? FITS : TOO_MUCH;
}

static void explain_too_much(const budget *b, const reckoning *r, buf *why)
{
    if (b->measure.per) {
        field_describe(why, b->measure.per, &r->key_spot);
        buf_add_text(why, ", and for that ");
    }
    char storage[DECIMAL_TEXT];
    bool overdrawn = decimal_compare(&r->spent.value, &b->most) > 0;
    bytes left = overdrawn ? BYTES("0") : decimal_subtract(&b->most, &r->spent.value, storage);
    bytes cost = r->cost.unknown ? BYTES("too large to add") : r->cost.text;
    if (!b->measure.sum)
        buf_printf(why, "0 calls are left (%.*s made)", BYTES_ARG(r->spent.text));
    else if (b->most_is_private) /* what is left would give the value away */
        buf_printf(why, "%.*s is %.*s, which is more than is left (%.*s spent)", BYTES_ARG(b->sum_text),
                   BYTES_ARG(cost), BYTES_ARG(r->spent.text));
    else
        buf_printf(why, "%.*s is %.*s, but only %.*s is left", BYTES_ARG(b->sum_text), BYTES_ARG(cost),
                   BYTES_ARG(left));
    if (r->has_unkeyed)
        buf_printf(why, "; earlier calls whose %.*s was not recorded count for every value", BYTES_ARG(b->per_text));
}

bool budget_fits(const budget *b, const ledger_group *group, const ledger_account *account, const json *args, buf *why)
{
    reckoning r;
    outcome result = reckon(b, group, account, args, &r);
    if (result == FITS || !why)
        return result == FITS;
    if (result == BAD_KEY) {
        field_describe(why, b->measure.per, &r.key_spot);
        buf_add_text(why, ", but `per` needs a string, a number or a boolean");
    } else if (result == NO_ROOM) {
        field_describe(why, b->measure.per, &r.key_spot);
        buf_printf(why, ", but a sandbox counts at most %d different values of it", LEDGER_MOST_KEYS);
    } else if (result == BAD_AMOUNT) {
        field_describe(why, b->measure.sum, &r.sum_spot);
        buf_add_text(why, ", but a limit needs a number that is not negative");
    } else if (result == NOT_RECORDED) {
        buf_printf(why, "the %.*s of earlier calls was not recorded, so what is left is not known",
                   BYTES_ARG(b->sum_text));
    } else {
        explain_too_much(b, &r, why);
    }
    return false;
}
