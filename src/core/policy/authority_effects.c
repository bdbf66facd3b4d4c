/* An authority's decisions on files, requests and variables. */
#include "core/policy/layers.h"
#include "core/policy/mistakes.h"

static const decision denied = { .verdict = VERDICT_DENY };

/* Files */

void authority_exempt_tools_folder(authority *auth, bool is_exempt)
{
    auth->exempts_tools_folder = is_exempt;
}

static bool is_own_ground(const authority *auth, bytes path)
{
    return path_is_within(path, BYTES("/workspace")) || path_is_within(path, BYTES("/tmp")) ||
           (auth->exempts_tools_folder && path_is_within(path, BYTES("/tools")));
}

static file_place place_of(const authority *auth, bytes path)
{
    file_place at = { path, is_own_ground(auth, path), true, false };
    for (const mount_point *m = auth->mounts; m && at.is_free; m = m->next) {
        at.is_free = !path_is_within(path, m->path);
        at.is_all_free &= !path_is_within(m->path, path);
    }
    at.is_all_free &= at.is_free;
    return at;
}

bool authority_governs_path(const authority *auth, bytes path)
{
    if (!auth->first)
        return false;
    if (!place_of(auth, path).is_all_free)
        return true;
    for (const layer *l = auth->first; l; l = l->next)
        if (gate_minds_path(l->gate, path))
            return true;
    return false;
}

decision authority_decide_file(authority *auth, file_access access, bytes path, buf *why)
{
    file_place at = place_of(auth, path);
    if (!at.is_free && authority_has_expired(auth, why))
        return denied;
    tally verdicts = tally_start(why);
    authority_lock(auth);
    for (const layer *l = auth->first; l && tally_add(&verdicts, l, gate_decide_file(l->gate, access, at, why));)
        l = l->next;
    authority_unlock(auth);
    return verdicts.decision;
}

/* Each layer judges by itself. If they judged together, a child that cannot read the target could put there, for its
 * parent, what neither may read. */
static decision decide_move(authority *auth, file_place source, file_place target, bool is_folder, buf *why)
{
    if (!(source.is_all_free && target.is_all_free) && authority_has_expired(auth, why))
        return denied;
    tally verdicts = tally_start(why);
    authority_lock(auth);
    for (const layer *l = auth->first;
         l && tally_add(&verdicts, l, gate_decide_move(l->gate, source, target, is_folder, why));)
        l = l->next;
    authority_unlock(auth);
    return verdicts.decision;
}

decision authority_decide_move(authority *auth, bytes from, bytes to, bool is_folder, buf *why)
{
    return decide_move(auth, place_of(auth, from), place_of(auth, to), is_folder, why);
}

decision authority_decide_link(authority *auth, bytes from, bytes to, buf *why)
{
    file_place source = place_of(auth, from), target = place_of(auth, to);
    source.for_good = target.for_good = true;
    return decide_move(auth, source, target, false, why);
}

bool authority_leads_to(authority *auth, file_access access, bytes folder_path)
{
    bool leads_to_free = bytes_is(folder_path, "/") || place_of(auth, folder_path).is_free;
    if (!leads_to_free && authority_has_expired(auth, NULL))
        return false;
    authority_lock(auth);
    const layer *l = auth->first;
    while (l && gate_leads_to(l->gate, access, folder_path, leads_to_free))
        l = l->next;
    authority_unlock(auth);
    return l == NULL;
}

uint32_t authority_count_withdrawals(authority *auth)
{
    if (!auth->first)
        return 0;
    uint32_t count = authority_has_expired(auth, NULL);
    authority_lock(auth);
    for (const layer *l = auth->first; l; l = l->next)
        count += gate_count_late_write_denials(l->gate);
    authority_unlock(auth);
    return count;
}

hutch_status authority_check_folders(const authority *auth, folder_test *is_folder, void *user, hutch_error *err)
{
    const layer *l = auth->last;
    bool is_own =
        l && l->generation + 1 == auth->generation_count && (l->kind == LAYER_POLICY || l->kind == LAYER_CHILD);
    return is_own ? mistakes_check_folders(&l->policy, is_folder, user, err) : HUTCH_OK;
}

bool authority_note_read(authority *auth, bytes path, bool with_contents)
{
    bool noted = true;
    authority_lock(auth);
    for (size_t i = 0; i < auth->generation_count && noted; i++)
        noted = ledger_note_read(auth->generations[i].ledger, path, with_contents);
    authority_unlock(auth);
    return noted;
}

/* The network */

bool authority_might_fetch(const authority *auth)
{
    const layer *l = auth->first;
    while (l && gate_might_fetch(l->gate))
        l = l->next;
    return l == NULL && !auth->lacks_network;
}

decision authority_decide_fetch(authority *auth, const fetch_request *request, admission how, buf *why)
{
    if (auth->lacks_network && why)
        buf_add_text(why, "the network is denied, as no rule allows it; it needs a policy with an `allow fetch` rule");
    if (auth->lacks_network || authority_has_expired(auth, why))
        return denied;
    tally verdicts = tally_start(why);
    authority_lock(auth);
    for (const layer *l = auth->first; l && tally_add(&verdicts, l, gate_decide_fetch(l->gate, request, how, why));)
        l = l->next;
    authority_unlock(auth);
    return verdicts.decision;
}

bool authority_allows_address(authority *auth, const fetch_request *request, bytes address, bool is_loopback)
{
    if (auth->lacks_network || authority_has_expired(auth, NULL))
        return false;
    authority_lock(auth);
    const layer *l = auth->first;
    while (l && gate_allows_address(l->gate, request, address, is_loopback))
        l = l->next;
    authority_unlock(auth);
    return l == NULL;
}

/* The environment */

decision authority_decide_variable(authority *auth, bytes name, buf *why)
{
    if (authority_has_expired(auth, why))
        return denied;
    tally verdicts = tally_start(why);
    authority_lock(auth);
    for (const layer *l = auth->first; l && tally_add(&verdicts, l, gate_decide_variable(l->gate, name, why));)
        l = l->next;
    authority_unlock(auth);
    return verdicts.decision;
}
