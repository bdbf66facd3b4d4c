#include "core/base/mem.h"
#include "core/platform.h"
#include "core/policy/accounts.h"
#include "core/policy/glob.h"

enum { LONGEST_UNASKED_NAME = 100 };

ledger *ledger_new(void)
{
    ledger *l = mem_zalloc(sizeof *l);
    if (l) {
        atomic_init(&l->references, 1);
        atomic_init(&l->locked, false);
    }
    return l;
}

ledger *ledger_share(ledger *l)
{
    atomic_fetch_add(&l->references, 1);
    atomic_store(&l->was_shared, true);
    return l;
}

void ledger_release(ledger *l)
{
    if (!l || atomic_fetch_sub(&l->references, 1) > 1)
        return;
    for (ledger_account *account = l->first; account; account = account->next) {
        for (meter *m = account->meters; m; m = m->next) {
            for (counter *c = m->newest; c; c = c->older)
                buf_free(&c->amount);
            buf_free(&m->unkeyed);
            buf_free(&m->pending.amount);
        }
    }
    buf_free(&l->reads.paths);
    buf_free(&l->reads.others);
    arena_free(&l->arena);
    mem_free(l);
}

void ledger_lock(ledger *l)
{
    enum { SPINS_BEFORE_NAP = 4096 }; /* by then the holder is probably waiting for a core */
    while (atomic_exchange_explicit(&l->locked, true, memory_order_acquire))
        for (unsigned spins = 1; atomic_load_explicit(&l->locked, memory_order_relaxed); spins++)
            if (spins % SPINS_BEFORE_NAP == 0)
                platform_nap(0);
}

void ledger_unlock(ledger *l)
{
    atomic_store_explicit(&l->locked, false, memory_order_release);
}

/* Makes a zeroed entry of `size` bytes and puts it in the map, under a copy of `key`. */
static void *add_entry(ledger *l, map *into, bytes key, size_t size)
{
    map_node *node = arena_alloc(&l->arena, size);
    const char *copy = node ? arena_copy(&l->arena, key) : NULL;
    if (!copy)
        return NULL;
    node->key = (bytes){ copy, key.len };
    map_insert(into, node);
    return node;
}

ledger_account *ledger_open(ledger *l, bytes tool_name)
{
    ledger_account *account = map_find(&l->accounts, tool_name);
    if (account)
        return account;
    account = add_entry(l, &l->accounts, tool_name, sizeof *account);
    if (account) {
        *(l->last ? &l->last->next : &l->first) = account;
        l->last = account;
    }
    return account;
}

static meter *find_meter(const ledger_account *account, measure wanted)
{
    meter *m = account->meters;
    while (m && !(field_equal(m->measure.sum, wanted.sum) && field_equal(m->measure.per, wanted.per)))
        m = m->next;
    return m;
}

static void add_unkeyed(const meter *m, total *to)
{
    total_add_text(to, buf_bytes(&m->unkeyed));
    to->unknown |= m->unknown;
}

/* Adds what one tool has spent of `sum`, or its calls, over all keys. */
static void add_whole(const ledger_account *account, const field *sum, total *to)
{
    const meter *m = sum ? find_meter(account, (measure){ .sum = sum }) : NULL;
    if (!sum)
        total_add_count(to, account->calls);
    else if (m)
        add_unkeyed(m, to);
    else if (account->calls && (sum->count > 1 || account->missed_a_number))
        to->unknown = true;
}

static bool ensure_meter(ledger *l, ledger_account *account, measure wanted)
{
    if (find_meter(account, wanted))
        return true;
    meter *m = arena_alloc(&l->arena, sizeof *m);
    if (!m)
        return false;
    m->measure.sum = wanted.sum ? field_copy(&l->arena, wanted.sum) : NULL;
    m->measure.per = wanted.per ? field_copy(&l->arena, wanted.per) : NULL;
    if (!m->measure.sum != !wanted.sum || !m->measure.per != !wanted.per)
        return false;
    total before;
    total_start(&before);
    add_whole(account, wanted.sum, &before);
    m->unknown = before.unknown;
    if (!before.unknown && before.value.count)
        buf_add(&m->unkeyed, before.text);
    if (m->unkeyed.failed)
        return false;
    m->next = account->meters;
    account->meters = m;
    return true;
}

meter *ledger_meter(ledger *l, ledger_account *account, measure wanted)
{
    return ensure_meter(l, account, wanted) ? find_meter(account, wanted) : NULL;
}

/* Also keeps the measures that a small edit of the limit would ask for: without the `per`, and calls for the sum. */
bool ledger_watch(ledger *l, ledger_account *account, measure m)
{
    return (!m.sum || ensure_meter(l, account, (measure){ .sum = m.sum })) &&
           (!m.per || (ensure_meter(l, account, (measure){ .per = m.per }) && ensure_meter(l, account, m)));
}

static bool watch_top_numbers(ledger *l, ledger_account *account, const json *args)
{
    JSON_EACH (value, args) {
        if (value->type != JSON_NUMBER || account->missed_a_number)
            continue;
        measure m = { .sum = &(field){ .steps = &value->key, .count = 1 } };
        if (find_meter(account, m))
            continue;
        if (account->unasked == LEDGER_MOST_UNASKED || value->key.len > LONGEST_UNASKED_NAME)
            account->missed_a_number = true;
        else if (ensure_meter(l, account, m))
            account->unasked++;
        else
            return false;
    }
    return true;
}

buf *ledger_amount(ledger *l, meter *m, bytes key)
{
    counter *c = map_find(&m->counters, key);
    if (c)
        return &c->amount;
    if (m->counters.count == LEDGER_MOST_KEYS)
        return &m->unkeyed;
    c = add_entry(l, &m->counters, key, sizeof *c);
    if (!c)
        return NULL;
    c->older = m->newest;
    m->newest = c;
    return &c->amount;
}

static bool prepare_charge(ledger *l, meter *m, const json *args)
{
    measure_key key;
    field_spot spot;
    m->pending.replaces = NULL;
    if (m->measure.per && !measure_key_of(m->measure, args, &key, &spot))
        return true;
    buf *amount = m->measure.per ? ledger_amount(l, m, key.text) : &m->unkeyed;
    if (!amount)
        return false;
    total after;
    total_start(&after);
    total_add_text(&after, buf_bytes(amount));
    measure_add(m->measure, args, &after, &spot);
    m->pending.replaces = amount;
    m->pending.unknown = after.unknown;
    buf_reset(&m->pending.amount);
    if (after.value.count)
        buf_add(&m->pending.amount, after.text);
    return !m->pending.amount.failed;
}

static void commit_charge(meter *m)
{
    if (!m->pending.replaces)
        return;
    m->unknown |= m->pending.unknown;
    buf spare = *m->pending.replaces;
    *m->pending.replaces = m->pending.amount;
    m->pending.amount = spare;
}

bool ledger_charge(ledger *l, ledger_account *account, const json *args)
{
    if (!watch_top_numbers(l, account, args))
        return false;
    for (meter *m = account->meters; m; m = m->next)
        if (!prepare_charge(l, m, args))
            return false;
    for (meter *m = account->meters; m; m = m->next)
        commit_charge(m);
    account->calls++;
    return true;
}

void ledger_note_success(ledger_account *account)
{
    account->succeeded = true;
}

bool ledger_has_room(const ledger_account *account, measure m, bytes key)
{
    const meter *found = find_meter(account, m);
    return found && (found->counters.count < LEDGER_MOST_KEYS || map_find(&found->counters, key));
}

typedef struct {
    const ledger_account *account;
} member;

bool ledger_group_update(const ledger *l, ledger_group *group)
{
    for (const ledger_account *a = group->last_seen ? group->last_seen->next : l->first; a; a = a->next) {
        if (glob_matches_name(group->glob, a->node.key))
            buf_add(&group->members, (bytes){ (const char *)&(member){ a }, sizeof(member) });
        if (group->members.failed) {
            ledger_group_free(group);
            return false;
        }
        group->last_seen = a;
    }
    return true;
}

void ledger_group_free(ledger_group *group)
{
    buf_free(&group->members);
    group->last_seen = NULL;
}

/* NULL past the last. */
static const ledger_account *member_at(const ledger_group *group, size_t index)
{
    member found = { 0 };
    if (index < group->members.len / sizeof found)
        memcpy(&found, group->members.ptr + index * sizeof found, sizeof found);
    return found.account;
}

bytes ledger_group_called(const ledger_group *group, bool with_success)
{
    const ledger_account *account;
    for (size_t i = 0; (account = member_at(group, i)); i++)
        if (with_success ? account->succeeded : account->calls > 0)
            return account->node.key;
    return (bytes){ 0 };
}

/* The same as ledger_group_add_spent(), for one tool. */
static bool add_spent(const ledger_account *account, measure wanted, bytes key, total *to)
{
    const meter *m = wanted.per ? find_meter(account, wanted) : NULL;
    if (!m) {
        add_whole(account, wanted.sum, to);
        return wanted.per != NULL;
    }
    const counter *c = map_find(&m->counters, key);
    if (c)
        total_add_text(to, buf_bytes(&c->amount));
    add_unkeyed(m, to);
    return m->unkeyed.len > 0;
}

bool ledger_group_add_spent(const ledger_group *group, measure m, bytes key, total *to)
{
    uint64_t calls = 0;
    bool has_unkeyed = false;
    const ledger_account *account;
    for (size_t i = 0; (account = member_at(group, i)); i++) {
        if (!m.sum && !m.per)
            calls += account->calls;
        else if (account->calls)
            has_unkeyed |= add_spent(account, m, key, to);
    }
    total_add_count(to, calls);
    return has_unkeyed;
}
