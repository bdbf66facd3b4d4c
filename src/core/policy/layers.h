/* What an authority is made of, for the files authority*.c.
 *
 * An effect must pass every layer. A sandbox that is nobody's child is generation 0, and its layers are the blocks of
 * its token and its own policy. A child has those of its parent, and then its own, as the next generation. Each
 * generation has a ledger, which its layers read, and which every later generation is charged to as well. */
#pragma once

#include "core/policy/gate.h"

typedef enum {
    LAYER_POLICY,
    LAYER_CHILD,
    LAYER_FIRST_BLOCK,
    LAYER_LATER_BLOCK,
} layer_kind;

typedef struct layer {
    layer_kind kind;
    size_t generation;
    bytes text;
    const char *context; /* JSON */
    policy policy;
    gate *gate;
    struct layer *next;
} layer;

typedef struct {
    ledger *ledger;
    ledger_account **accounts; /* by tool; each is opened at the first call */
    uint64_t expires;          /* of the token, if it has one */
} generation;

typedef struct mount_point {
    bytes path;
    struct mount_point *next;
} mount_point;

struct authority {
    arena arena;
    const tools *tools;
    layer *first, *last;
    generation *generations; /* the oldest first, which is also the order of locking */
    size_t generation_count;
    const policy *own;  /* of generation 0, in generation 0: what was handed in is checked against it */
    bool lacks_network; /* generation 0 has no layer */
    uint64_t expires;   /* the earliest, or 0 */
    mount_point *mounts;
    bool exempts_tools_folder;
    uint64_t deadline_ns;
};

void authority_lock(const authority *auth);
void authority_unlock(const authority *auth);

/* If a token has expired, says so in `why`, which may be NULL. */
bool authority_has_expired(const authority *auth, buf *why);

/* The verdicts of the layers so far. Start from tally_start(). */
typedef struct {
    decision decision;
    buf *why;          /* may be NULL */
    size_t start, end; /* of what `why` has about that decision */
} tally;

tally tally_start(buf *why);

/* Takes in a layer's decision, which it has just explained. False once the effect is denied. */
bool tally_add(tally *t, const layer *from, decision d);
