/* All that decides an effect for one sandbox: its policy, and the ledger of what it has spent. */
#pragma once

#include "core/tools/tools.h"

typedef struct authority authority;

typedef enum {
    VERDICT_DENY, /* zero, so that an unfinished decision denies */
    VERDICT_ALLOW,
    VERDICT_ASK,
} verdict;

typedef struct {
    verdict verdict;
    bytes rule; /* the text of the deciding rule, which lasts as long as the authority; empty if no rule decided */
} decision;

/* Reads the policy, context, known_tools and env of `options`, and refuses a policy's mistakes with HUTCH_BAD_POLICY.
 * `all` must outlive the authority. */
hutch_status authority_new(const hutch_options *options, const tools *all, authority **out, hutch_error *err);
void authority_free(authority *auth);

/* The same, but it spends from the ledger of `other`, whose policy and tools may differ. Each of the two may then be
 * used on its own thread, and freed first. */
hutch_status authority_new_sharing(const hutch_options *options, const tools *all, const authority *other,
                                   authority **out, hutch_error *err);

/* The same, with what authority_save() wrote as already spent. */
hutch_status authority_new_loading(const hutch_options *options, const tools *all, bytes spent, authority **out,
                                   hutch_error *err);
void authority_save(const authority *auth, buf *out);

/* Charges a call of a journal, whose tool need not be here. */
hutch_status authority_charge_past_call(authority *auth, bytes tool_name, bytes args, hutch_error *err);

/* Whether the ledger may hold more than this sandbox's journal shows. */
bool authority_spends_unseen(const authority *auth);

/* Whether there is a policy. */
bool authority_is_guarded(const authority *auth);

typedef enum {
    ADMIT_NEW,
    ADMIT_APPROVED, /* no `ask` holds it back */
    ADMIT_AGAIN,    /* nor any `limit`: it was charged before a crash, and is not charged twice */
} admission;

/* Decides a call whose arguments have passed the schema, and charges the ledger if and only if it is allowed.
 * Otherwise appends to `why` what the model should read. If it cannot finish, the verdict is to deny. */
decision authority_admit_call(authority *auth, const tool *t, const json *args, admission how, buf *why);

/* Records that an admitted call was answered with a value. */
void authority_call_succeeded(authority *auth, bytes tool_name);

/* False if no arguments and no history could get a call to this tool allowed. */
bool authority_might_allow(const authority *auth, const tool *t);

/* Appends the rules for the model to read, one a line, with $names as written. Nothing if there is no policy. */
void authority_describe(const authority *auth, buf *out);
