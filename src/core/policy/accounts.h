/* What a ledger is made of, for the files ledger*.c. */
#pragma once

#include "core/base/map.h"
#include "core/base/wire.h"
#include "core/policy/ledger.h"

#include <stdatomic.h>

/* Amounts are kept as the text of a total. An empty one is 0. */
typedef struct counter {
    map_node node;
    buf amount;
    struct counter *older;
} counter;

/* One measure of one tool. */
typedef struct meter {
    measure measure;
    buf unkeyed; /* all of it, without a `per`; otherwise what has no counter */
    map counters;
    counter *newest;
    bool unknown;
    struct {
        buf *replaces; /* NULL if the call has no key, and so counts for none */
        buf amount;
        bool unknown;
    } pending; /* a charge that is worked out and not yet made */
    struct meter *next;
} meter;

struct ledger_account {
    map_node node; /* its key is the tool's name */
    uint64_t calls;
    bool succeeded;
    bool missed_a_number; /* some number at the top of a call's arguments got no meter */
    size_t unasked;
    meter *meters;
    ledger_account *next; /* in order of opening */
};

struct read_watch {
    const path_pattern *pattern;
    truth seen;
    read_watch *next;
};

/* What has been read. */
typedef struct {
    read_watch *watches;
    buf paths;  /* the first few, each with a NUL after it */
    buf others; /* a folder that holds all the rest; empty if there are none */
} read_facts;

struct ledger {
    atomic_size_t references;
    atomic_bool locked, was_shared;
    arena arena;
    map accounts;
    ledger_account *first, *last;
    read_facts reads;
};

/* The meter for a measure, made if it is new. NULL when memory runs out. */
meter *ledger_meter(ledger *l, ledger_account *account, measure wanted);

/* The amount that a call with this key adds to. NULL when memory runs out. */
buf *ledger_amount(ledger *l, meter *m, bytes key);

void ledger_save_reads(const ledger *l, buf *out);

/* False when memory runs out. */
bool ledger_load_reads(ledger *l, wire *w);
