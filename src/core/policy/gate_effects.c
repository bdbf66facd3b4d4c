/* A gate's decisions on files, requests and variables. */
#include "core/base/utf8.h"
#include "core/policy/gate_parts.h"
#include "core/policy/glob.h"

enum { SHOWN_NAME = 300 };

#define SHOWN(name) BYTES_ARG(utf8_clip(name, SHOWN_NAME))

/* One effect, as the rules see it. */
typedef struct {
    rule_effect effect;
    bytes name;         /* a path or a variable */
    bool with_contents; /* of a folder */
    bool is_free;
    const fetch_request *request;
    bool for_good;
} question;

static bool lists_method(bytes methods, bytes method)
{
    for (size_t at = 0, end = 0; end <= methods.len; end++) {
        if (end < methods.len && methods.ptr[end] != ',')
            continue;
        if (bytes_equal((bytes){ methods.ptr + at, end - at }, method))
            return true;
        at = end + 1;
    }
    return false;
}

/* Doubt goes against the effect: an `allow` must surely name it, and another rule need only possibly do so. */
static bool names(const rule *r, const question *q)
{
    bool grants = r->kind == RULE_ALLOW;
    if (r->path)
        return path_pattern_reaches(r->path, q->name,
                                    !q->with_contents ? REACH_ITSELF
                                    : grants          ? REACH_ALL
                                                      : REACH_SOME);
    if (!q->request)
        return glob_matches_name(r->target, q->name);
    truth matched = url_pattern_match(r->url, q->request);
    return (grants ? matched == TRUTH_YES : matched != TRUTH_NO) &&
           (r->methods.len == 0 || lists_method(r->methods, q->request->method));
}

/* So does running out of memory. */
static bool is_in_force(gate *g, live_rule *live)
{
    if (live->rule->after.len && !live->read && !ledger_group_update(g->ledger, &live->after))
        return live->rule->kind != RULE_ALLOW;
    return live_rule_is_in_force(live);
}

static live_rule *first_from(gate *g, live_rule *live, const question *q)
{
    while (live && !(names(live->rule, q) && (is_in_force(g, live) || (q->for_good && live->rule->kind == RULE_DENY))))
        live = live->next;
    return live;
}

static live_rule *first_of(gate *g, rule_kind kind, const question *q)
{
    return first_from(g, g->by_effect[q->effect][kind], q);
}

static void write_effect(const question *q, buf *why)
{
    const fetch_request *f = q->request;
    if (f) {
        buf_printf(why, "%.*s %.*s://%.*s", SHOWN(f->method), SHOWN(f->scheme), SHOWN(f->host));
        if (f->port != (bytes_is(f->scheme, "http") ? 80 : 443))
            buf_printf(why, ":%u", (unsigned)f->port);
        buf_add(why, utf8_clip(f->path, SHOWN_NAME));
        return;
    }
    buf_add_text(why, q->effect == ON_READ ? "reading " : q->effect == ON_WRITE ? "writing " : "the variable ");
    buf_printf(why, "%s%.*s", q->with_contents ? "all that may be in " : "", SHOWN(q->name));
}

static decision stop(const live_rule *live, const question *q, buf *why)
{
    const rule *r = live->rule;
    if (why) {
        write_effect(q, why);
        buf_add_text(why, r->kind == RULE_ASK ? " needs approval under " : " is denied by ");
        quote_rule(r, why);
        if (r->after.len && q->for_good) {
            buf_add_text(why, ", which a hard link would get around");
        } else if (r->after.len) {
            buf_add_text(why, ": ");
            live_rule_explain_after(live, why);
        }
    }
    return (decision){ r->kind == RULE_ASK ? VERDICT_ASK : VERDICT_DENY, r->text };
}

static void explain_unallowed(const gate *g, const question *q, buf *why)
{
    write_effect(q, why);
    const live_rule *first = g->by_effect[q->effect][RULE_ALLOW], *live = first;
    while (live && !names(live->rule, q))
        live = live->next;
    if (live) {
        buf_add_text(why, " is denied, as it does not meet ");
        quote_rule(live->rule, why);
        buf_add_text(why, ": ");
        live_rule_explain_after(live, why);
        return;
    }
    buf_add_text(why, " is denied, as no rule of the policy allows it");
    size_t count = 0;
    for (live = first; live; live = live->next) {
        if (count++ >= MOST_ALLOWS_EXPLAINED)
            continue;
        buf_add_text(why, live == first ? "; see " : ", ");
        quote_rule(live->rule, why);
    }
    if (count > MOST_ALLOWS_EXPLAINED)
        buf_printf(why, " and %zu more", count - MOST_ALLOWS_EXPLAINED);
}

static decision decide(gate *g, const question *q, buf *why)
{
    const live_rule *deny = first_of(g, RULE_DENY, q);
    if (deny)
        return stop(deny, q, why);
    const live_rule *allow = first_of(g, RULE_ALLOW, q);
    if (allow || q->is_free || g->only_restricts)
        return (decision){ VERDICT_ALLOW, allow ? allow->rule->text : BYTES("") };
    if (why)
        explain_unallowed(g, q, why);
    return (decision){ .verdict = VERDICT_DENY };
}

/* Files */

static rule_effect effect_of(file_access access)
{
    return access == ACCESS_READ ? ON_READ : ON_WRITE;
}

static question about(rule_effect effect, file_place at, bool with_contents)
{
    return (question){ effect, at.path, with_contents, with_contents ? at.is_all_free : at.is_free, NULL, at.for_good };
}

decision gate_decide_file(gate *g, file_access access, file_place at, buf *why)
{
    question q = about(effect_of(access), at, false);
    return decide(g, &q, why);
}

/* Whether anything that is put there could be read, now or later. */
static bool might_be_read(const gate *g, file_place at, bool is_folder)
{
    for (const live_rule *live = g->by_effect[ON_READ][RULE_DENY]; live; live = live->next)
        if (!live->rule->after.len &&
            path_pattern_reaches(live->rule->path, at.path, is_folder ? REACH_ALL : REACH_ITSELF))
            return false;
    for (const live_rule *live = g->by_effect[ON_READ][RULE_ALLOW]; live; live = live->next)
        if (path_pattern_reaches(live->rule->path, at.path, is_folder ? REACH_SOME : REACH_ITSELF))
            return true;
    return at.is_free || g->only_restricts;
}

/* A `deny` that names the same files in their new place loses nothing by the move. */
static decision decide_exposure(gate *g, file_place from, file_place to, bool is_folder, buf *why)
{
    question q = about(ON_READ, from, is_folder);
    for (live_rule *deny = first_of(g, RULE_DENY, &q); deny; deny = first_from(g, deny->next, &q))
        if (!path_pattern_follows(deny->rule->path, from.path, to.path))
            return stop(deny, &q, why);
    if (q.is_free || g->only_restricts || first_of(g, RULE_ALLOW, &q))
        return (decision){ .verdict = VERDICT_ALLOW };
    if (why)
        explain_unallowed(g, &q, why);
    return (decision){ .verdict = VERDICT_DENY };
}

decision gate_decide_move(gate *g, file_place from, file_place to, bool is_folder, buf *why)
{
    question source = about(ON_WRITE, from, is_folder), target = about(ON_WRITE, to, is_folder);
    decision d = decide(g, &source, why);
    if (d.verdict == VERDICT_ALLOW)
        d = decide(g, &target, why);
    if (d.verdict != VERDICT_ALLOW || !might_be_read(g, to, is_folder))
        return d;
    decision exposure = decide_exposure(g, from, to, is_folder, why);
    if (exposure.verdict == VERDICT_ALLOW)
        return d;
    if (why)
        buf_printf(why, ". It could be read at %.*s, so it cannot be moved or linked there", SHOWN(to.path));
    return exposure;
}

static bool any_reaches(gate *g, live_rule *live, bytes path, reach how)
{
    while (live && !(path_pattern_reaches(live->rule->path, path, how) && is_in_force(g, live)))
        live = live->next;
    return live != NULL;
}

bool gate_leads_to(gate *g, file_access access, bytes folder_path, bool leads_to_free)
{
    live_rule **of_kind = g->by_effect[effect_of(access)];
    return !any_reaches(g, of_kind[RULE_DENY], folder_path, REACH_ALL) &&
           (leads_to_free || g->only_restricts || any_reaches(g, of_kind[RULE_ALLOW], folder_path, REACH_SOME));
}

uint32_t gate_count_late_write_denials(gate *g)
{
    uint32_t count = 0;
    for (live_rule *live = g->by_effect[ON_WRITE][RULE_DENY]; live; live = live->next)
        count += live->rule->after.len && is_in_force(g, live);
    return count;
}

bool gate_minds_path(const gate *g, bytes path)
{
    for (rule_effect effect = ON_READ; effect <= ON_WRITE; effect++)
        for (const live_rule *live = g->by_effect[effect][RULE_DENY]; live; live = live->next)
            if (path_pattern_reaches(live->rule->path, path, REACH_SOME))
                return true;
    for (size_t i = 0; g->watches_reads && i < g->count; i++)
        if (g->rules[i].read && path_pattern_reaches(g->rules[i].rule->after_read, path, REACH_SOME))
            return true;
    return false;
}

/* The network */

/* Whether a rule of this kind that is in force names the request, and spells out its host. */
static bool spells_out(gate *g, rule_kind kind, const fetch_request *request)
{
    question q = { ON_FETCH, .request = request };
    live_rule *live = first_of(g, kind, &q);
    while (live && !url_pattern_names_host(live->rule->url))
        live = first_from(g, live->next, &q);
    return live != NULL;
}

decision gate_decide_fetch(gate *g, const fetch_request *request, admission how, buf *why)
{
    question q = { ON_FETCH, .request = request };
    decision d = decide(g, &q, why);
    if (d.verdict != VERDICT_ALLOW)
        return d;
    const live_rule *ask = how == ADMIT_NEW ? first_of(g, RULE_ASK, &q) : NULL;
    return ask ? stop(ask, &q, why) : d;
}

bool gate_allows_address(gate *g, const fetch_request *request, bytes address, bool is_loopback)
{
    fetch_request direct = *request, local = *request;
    direct.host = address;
    local.host = BYTES("localhost");
    if (spells_out(g, RULE_DENY, &direct) || (is_loopback && spells_out(g, RULE_DENY, &local)))
        return false;
    return g->only_restricts || spells_out(g, RULE_ALLOW, &direct) ||
           (is_loopback && spells_out(g, RULE_ALLOW, &local));
}

bool gate_might_fetch(const gate *g)
{
    return g->only_restricts || g->by_effect[ON_FETCH][RULE_ALLOW];
}

decision gate_decide_variable(gate *g, bytes name, buf *why)
{
    return decide(g, &(question){ ON_ENV, .name = name }, why);
}
