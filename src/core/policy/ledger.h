/* What has been spent, by tool and field. It knows nothing of rules, so it can outlive a policy and serve several.
 *
 * For every tool, whatever the policy, it keeps the number of calls, whether one succeeded, and the sum of each number
 * at the top of the arguments. Any other measure is kept from the moment that it is first watched, and then for good.
 * It never reports less than was spent: what went by before a `per` was watched counts against every key, and a sum
 * that nobody kept is unknown. */
#pragma once

#include "core/policy/measure.h"
#include "core/policy/path_pattern.h"
#include "core/policy/truth.h"

/* With the tools and the policies, which the application chooses, these bound a ledger's memory. */
enum {
    LEDGER_MOST_KEYS = 100000, /* of one tool and measure */
    LEDGER_MOST_UNASKED = 32,  /* sums of one tool that nobody watched */
};

typedef struct ledger ledger;
typedef struct ledger_account ledger_account; /* one tool's; lasts as long as the ledger */

/* Any thread. Each of the first two gives a reference, which ledger_release() ends. It accepts NULL. */
ledger *ledger_new(void);
ledger *ledger_share(ledger *l);
void ledger_release(ledger *l);

bool ledger_was_shared(const ledger *l);

/* Into a new ledger, before anything is watched. */
hutch_status ledger_load(ledger *l, bytes data, hutch_error *err);

/* Everything below needs the lock. It spins, so hold it briefly. */
void ledger_lock(ledger *l);
void ledger_unlock(ledger *l);

void ledger_save(const ledger *l, buf *out);

/* NULL when memory runs out. */
ledger_account *ledger_open(ledger *l, bytes tool_name);

/* False when memory runs out. */
bool ledger_watch(ledger *l, ledger_account *account, measure m);

/* Records a call in every measure of its tool; or, when memory runs out, in none, and returns false. */
bool ledger_charge(ledger *l, ledger_account *account, const json *args);
void ledger_note_success(ledger_account *account);

/* Whether a call with this key would get a counter of its own. */
bool ledger_has_room(const ledger_account *account, measure m, bytes key);

/* The accounts whose tools match a glob, including tools that only another user of the ledger has.
 * Zero it and set `glob`; release it with ledger_group_free(), which needs no lock. */
typedef struct {
    bytes glob;
    buf members;
    const ledger_account *last_seen;
} ledger_group;

/* Call this before reading a group, under the same lock. False when memory runs out. */
bool ledger_group_update(const ledger *l, ledger_group *group);
void ledger_group_free(ledger_group *group);

/* The name of a tool of the group that was called, or that succeeded. No bytes if there is none. */
bytes ledger_group_called(const ledger_group *group, bool with_success);

/* Adds what the group has spent, under `key` if the measure has a `per`. Returns whether some of that is counted only
 * because its key is not known. */
bool ledger_group_add_spent(const ledger_group *group, measure m, bytes key, total *to);

/* Reads. A watch knows exactly what was read since it began. Of the time before, the ledger has the first few paths
 * and a folder that holds the rest. Where that leaves doubt, the watch is undecided. */

typedef struct read_watch read_watch; /* lasts as long as the ledger */

/* NULL when memory runs out. */
const read_watch *ledger_watch_reads(ledger *l, const path_pattern *pattern);
truth read_watch_seen(const read_watch *w);

/* `with_contents` is for a folder, any of whose files may have been read. False when memory runs out. */
bool ledger_note_read(ledger *l, bytes path, bool with_contents);
bool ledger_has_reads(const ledger *l);
