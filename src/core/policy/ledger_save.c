/* A ledger as data. Saves hold this format, so it never changes. */
#include "core/base/wire.h"
#include "core/policy/accounts.h"

enum { MOST_METERS = 1000 };

/* A count of steps, 0 for no field; then each key's length and one, 0 for [*], and the key. */
static void put_field(buf *out, const field *f)
{
    wire_put(out, f ? f->count : 0);
    for (size_t i = 0; f && i < f->count; i++) {
        wire_put(out, f->steps[i].ptr ? f->steps[i].len + 1 : 0);
        buf_add(out, f->steps[i]);
    }
}

static void put_meter(buf *out, const meter *m)
{
    put_field(out, m->measure.sum);
    put_field(out, m->measure.per);
    wire_put(out, m->unknown);
    wire_put_bytes(out, buf_bytes(&m->unkeyed));
    wire_put(out, m->counters.count);
    for (const counter *c = m->newest; c; c = c->older) {
        wire_put_bytes(out, c->node.key);
        wire_put_bytes(out, buf_bytes(&c->amount));
    }
}

void ledger_save(const ledger *l, buf *out)
{
    for (const ledger_account *account = l->first; account; account = account->next) {
        if (account->calls == 0)
            continue;
        size_t meters = 0;
        for (const meter *m = account->meters; m; m = m->next)
            meters++;
        wire_put_bytes(out, account->node.key);
        const uint64_t fields[] = { account->calls, account->succeeded, account->missed_a_number, account->unasked,
                                    meters };
        for (size_t i = 0; i < COUNT(fields); i++)
            wire_put(out, fields[i]);
        for (const meter *m = account->meters; m; m = m->next)
            put_meter(out, m);
    }
    if (ledger_has_reads(l)) {
        wire_put_bytes(out, BYTES("")); /* where a tool's name would be */
        ledger_save_reads(l, out);
    }
}

bool ledger_was_shared(const ledger *l)
{
    return atomic_load(&l->was_shared);
}

static const field *read_field(wire *w, field *f, bytes steps[FIELD_MOST_STEPS])
{
    *f = (field){ steps, (size_t)wire_number_to(w, FIELD_MOST_STEPS) };
    for (size_t i = 0; i < f->count; i++) {
        uint64_t len_and_one = wire_number(w);
        steps[i] = len_and_one ? wire_exactly(w, len_and_one - 1) : (bytes){ 0 };
        f->many |= !len_and_one;
    }
    return f->count ? f : NULL;
}

static bool read_amount(wire *w, buf *into)
{
    bytes text = wire_bytes(w);
    decimal number;
    wire_expect(w, text.len == 0 || (text.len < DECIMAL_TEXT && decimal_parse(text, &number) && !number.negative));
    buf_reset(into);
    if (text.len && !w->failed)
        buf_add(into, text);
    return !into->failed;
}

static bool read_meter(ledger *l, ledger_account *account, wire *w)
{
    field sum, per;
    bytes steps[2][FIELD_MOST_STEPS];
    measure wanted = { read_field(w, &sum, steps[0]) };
    wanted.per = read_field(w, &per, steps[1]);
    if (!wire_expect(w, (wanted.sum || wanted.per) && !per.many))
        return true;
    meter *m = ledger_meter(l, account, wanted);
    if (!m)
        return false;
    m->unknown = wire_number_to(w, 1);
    bool fits = read_amount(w, &m->unkeyed);
    for (uint64_t left = wire_number_to(w, LEDGER_MOST_KEYS); left && fits && !w->failed; left--) {
        buf *amount = ledger_amount(l, m, wire_bytes(w));
        fits = amount && read_amount(w, amount);
    }
    return fits;
}

hutch_status ledger_load(ledger *l, bytes data, hutch_error *err)
{
    wire w = { data };
    while (w.rest.len) {
        bytes name = wire_bytes(&w);
        if (name.len == 0) {
            if (!ledger_load_reads(l, &w))
                return fail_memory(err);
            continue;
        }
        ledger_account *account = ledger_open(l, name);
        if (!account)
            return fail_memory(err);
        wire_expect(&w, account->calls == 0);
        account->calls = wire_number_to(&w, INT64_MAX);
        account->succeeded = wire_number_to(&w, 1);
        account->missed_a_number = wire_number_to(&w, 1);
        account->unasked = (size_t)wire_number_to(&w, LEDGER_MOST_UNASKED);
        for (uint64_t left = wire_number_to(&w, MOST_METERS); left && !w.failed; left--)
            if (!read_meter(l, account, &w))
                return fail_memory(err);
    }
    return w.failed ? fail(err, HUTCH_BAD_SAVE, "the save is damaged, in its budgets") : HUTCH_OK;
}
