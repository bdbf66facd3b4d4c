/* All that decides an effect for one sandbox: its policy, its token, those of its ancestors, and what has been spent.
 */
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

/* Reads the policy, token, context, known_tools and env of `options`, and refuses a policy's mistakes with
 * HUTCH_BAD_POLICY. `all` must outlive the authority. */
hutch_status authority_new(const hutch_options *options, const tools *all, authority **out, hutch_error *err);
void authority_free(authority *auth);

/* The same, but it spends from the ledgers of `other`, and has its ancestors. Policy and tools may differ. Each of the
 * two may then be used on its own thread, and freed first. */
hutch_status authority_new_sharing(const hutch_options *options, const tools *all, const authority *other,
                                   authority **out, hutch_error *err);

/* The same, but every effect must pass `parent` too, and is charged to it. What `parent` has spent does not count
 * against the child's own rules. */
hutch_status authority_new_child(const hutch_options *options, const tools *all, const authority *parent,
                                 authority **out, hutch_error *err);

/* The same as the first, with what authority_save() wrote as already spent. */
hutch_status authority_new_loading(const hutch_options *options, const tools *all, bytes spent, authority **out,
                                   hutch_error *err);
void authority_save(const authority *auth, buf *out);

/* Charges a call of a journal, whose tool need not be here. */
hutch_status authority_charge_past_call(authority *auth, bytes tool_name, bytes args, hutch_error *err);

/* Whether the ledger may hold more than this sandbox's journal shows. */
bool authority_spends_unseen(const authority *auth);

/* Whether there is a policy or a token, here or in an ancestor. */
bool authority_is_guarded(const authority *auth);

typedef enum {
    ADMIT_NEW,
    ADMIT_APPROVED, /* no `ask` holds it back */
    ADMIT_AGAIN,    /* nor any `limit`: it was charged before a crash, and is not charged twice */
} admission;

/* For the calls decided from now on: past this platform_cpu_ns(), each condition is undecided. 0 is never. */
void authority_set_deadline(authority *auth, uint64_t cpu_ns);

/* Decides a call whose arguments have passed the schema, and charges the ledger if and only if it is allowed.
 * Otherwise appends to `why` what the model should read. If it cannot finish, the verdict is to deny. */
decision authority_admit_call(authority *auth, const tool *t, const json *args, admission how, buf *why);

/* The same, but it charges nothing. */
decision authority_decide_call(authority *auth, const tool *t, const json *args, admission how, buf *why);

/* Records that an admitted call was answered with a value. */
void authority_call_succeeded(authority *auth, bytes tool_name);

/* False if no arguments and no history could get a call to this tool allowed. */
bool authority_might_allow(const authority *auth, const tool *t);

/* Appends the rules for the model to read, one a line, with $names as written. Nothing if there is no policy. */
void authority_describe(const authority *auth, buf *out);

/* Appends the rules on calls of this tool as `//` comments, without the `allow` rules if one has no condition. */
void authority_describe_tool(const authority *auth, const tool *t, buf *out);

/* Files. A path is the sandbox's, absolute and resolved: no link, `.`, `..` or repeated or final slash.
 * Ask about every path, mounted or not: /workspace and /tmp need no `allow`, but a `deny` or `after read` may name
 * them. A mount's mode is the caller's to enforce. In all that follows `why` may be NULL, and a denial is appended to
 * it. */

typedef enum { ACCESS_READ, ACCESS_WRITE } file_access; /* neither implies the other */

/* Call at construction for each mount, which then needs rules even in /workspace or /tmp. HUTCH_BAD_POLICY if the
 * sandbox's own policy allows nothing in it. */
hutch_status authority_add_mount(authority *auth, bytes path, hutch_error *err);

/* Whether /tools is the core's own folder, which needs no `allow`, and not one of the application's. */
void authority_exempt_tools_folder(authority *auth, bool is_exempt);

/* False if this path is surely allowed for good and no rule watches it, so that it needs no decision or record. */
bool authority_governs_path(const authority *auth, bytes path);

/* Records nothing. Making, changing or removing a name is a write of that name. */
decision authority_decide_file(authority *auth, file_access access, bytes path, buf *why);

/* A rename. Both places must be writable, and nothing may become readable that was not; for a folder, that
 * must hold for every path that could be in it. If it goes ahead, it counts as a read of `from`. */
decision authority_decide_move(authority *auth, bytes from, bytes to, bool is_folder, buf *why);

/* The same for a hard link. Both names last, so a `deny` counts even before its `after` holds. */
decision authority_decide_link(authority *auth, bytes from, bytes to, buf *why);

/* Whether this folder, or something that could be in it, has that access. With either access a folder may be entered
 * and looked up. With ACCESS_READ it may be listed, showing only the folders that also lead to a read and the files
 * that may be read. */
bool authority_leads_to(authority *auth, file_access access, bytes folder_path);

/* For `after read`: call just before a file is opened for reading, or a file or folder is moved. `with_contents` is for
 * a moved folder. False when memory runs out; the effect must then not happen. The ledger keeps the fact. */
bool authority_note_read(authority *auth, bytes path, bool with_contents);

/* The network */

/* As the URL parser gives them: the method in upper case; scheme (no colon) and host in lower case, an IPv6 address in
 * brackets; the port even if it is the default; the path as it will be sent, from its `/`, without the query. */
typedef struct {
    bytes method, scheme, host;
    uint16_t port;
    bytes path;
} fetch_request;

/* False if no request could ever be allowed. */
bool authority_might_fetch(const authority *auth);

/* Charges nothing, and denies when there is no policy. */
decision authority_decide_fetch(authority *auth, const fetch_request *request, admission how, buf *why);

/* Whether the request may connect to `address`, which is loopback, private or link-local, and is written as a URL's
 * host. Every layer needs an `allow` for the same method, scheme, port and path that names that very address, or
 * `localhost` if `is_loopback`; and no `deny` may name it. */
bool authority_allows_address(authority *auth, const fetch_request *request, bytes address, bool is_loopback);

/* The environment */

decision authority_decide_variable(authority *auth, bytes name, buf *why);

/* Grows whenever a right to write may have been lost: by an `after`, or by a token's expiry. */
uint32_t authority_count_withdrawals(authority *auth);

/* Finds a `deny` of the sandbox's own policy that names a folder, and so nothing that is in it. */
typedef bool folder_test(void *user, bytes path);
hutch_status authority_check_folders(const authority *auth, folder_test *is_folder, void *user, hutch_error *err);

/* Whether another sandbox has drawn, or may draw, on the same budgets. */
bool authority_is_shared(const authority *auth);
