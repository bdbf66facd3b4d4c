#include "core/policy/mistakes.h"

#include "core/base/mem.h"
#include "core/base/suggest.h"
#include "core/base/utf8.h"
#include "core/policy/glob.h"
#include "core/policy/scanner.h"

enum { SHOWN_FIELDS = 240 };

/* A tool that a rule may name. */
typedef struct {
    bytes name;
    const tool *tool;        /* NULL if it is only known */
    const rule *always_open; /* an `allow` with no `if` or `after` that covers it */
} candidate;

typedef struct {
    const policy *policy;
    const tools *all;
    candidate *candidates; /* those of `all` in its order, then the others */
    size_t count;
    hutch_error *err;
} review;

/* The candidates that a glob matches. Of the tools, only those that start as it does are tried. */
typedef struct {
    bytes glob;
    bool is_plain;
    tool_span near;
} matches;

static matches matches_of(const review *v, bytes glob)
{
    return (matches){ glob, glob_is_plain(glob), tools_starting(v->all, glob_plain_start(glob)) };
}

static candidate *next_match(const review *v, matches *m)
{
    for (;;) {
        if (m->near.first == m->near.end && m->near.end < v->count)
            m->near = (tool_span){ tools_count(v->all), v->count };
        if (m->near.first == m->near.end)
            return NULL;
        candidate *c = &v->candidates[m->near.first++];
        if (m->is_plain ? bytes_equal(m->glob, c->name) : glob_matches_name(m->glob, c->name))
            return c;
    }
}

static hutch_status check_glob(const review *v, const rule *r, bytes glob)
{
    matches found = matches_of(v, glob);
    if (next_match(v, &found))
        return HUTCH_OK;
    suggestion near = { .wanted = glob };
    bool is_group = false;
    for (size_t i = 0; i < v->count; i++) {
        bytes name = v->candidates[i].name;
        suggest_offer(&near, name);
        is_group |= name.len > glob.len && bytes_starts(name, glob) && name.ptr[glob.len] == '.';
    }
    if (is_group || near.best.len)
        policy_mistake(
            v->err, r->line, glob.ptr,
            "`%.*s` matches no tool; did you mean `%.*s%s`? If it is absent on purpose, name it in known_tools",
            SHOWN_ARG(glob), SHOWN_ARG(is_group ? glob : near.best), is_group ? ".*" : "");
    else
        policy_mistake(v->err, r->line, glob.ptr,
                       "`%.*s` matches no tool; if it is absent on purpose, name it in known_tools", SHOWN_ARG(glob));
    return HUTCH_BAD_POLICY;
}

/* `names` are joined by ", ". */
static bytes nearest_field(bytes wanted, bytes names)
{
    suggestion near = { .wanted = wanted };
    while (names.len) {
        const char *comma = memchr(names.ptr, ',', names.len);
        size_t len = comma ? (size_t)(comma - names.ptr) : names.len;
        suggest_offer(&near, (bytes){ names.ptr, len });
        names = bytes_from(names, len + 2 <= names.len ? len + 2 : names.len);
    }
    return near.best;
}

static bool is_period(bytes word)
{
    static const char *const periods[] = { "second", "minute", "hour", "day", "week", "month", "run", "session" };
    for (size_t i = 0; i < COUNT(periods); i++)
        if (bytes_is(word, periods[i]))
            return true;
    return false;
}

/* `step` is the first that the schema lacks, and `known` has the fields that there are in its place. */
static void advise_on_field(const rule *r, bytes text, bytes step, bytes known, buf *out)
{
    bytes near = nearest_field(step, known), shown = utf8_clip(known, SHOWN_FIELDS);
    if (!step.ptr)
        buf_add_text(out, "`[*]` needs a list");
    else if (r->budget && text.ptr == r->budget->per_text.ptr && is_period(text))
        buf_add_text(out, "`per` takes a field, and a limit lasts for the life of the sandbox");
    else if (near.len)
        buf_printf(out, "did you mean `%.*s`?", SHOWN_ARG(near));
    else if (known.len)
        buf_printf(out, "the fields there are %.*s%s", BYTES_ARG(shown), shown.len < known.len ? "..." : "");
    else
        buf_add_text(out, "there are no fields there (the items of a list are `[*]`)");
    if (!glob_is_plain(r->target))
        buf_printf(out, " (every tool that `%.*s` matches must have it)", SHOWN_ARG(r->target));
}

static hutch_status check_field(const review *v, const rule *r, const tool *t, const field *f, bytes text)
{
    buf known = { 0 }, advice = { 0 };
    hutch_status status = f ? tool_read(t, v->err) : HUTCH_OK;
    for (size_t steps = 1; f && steps <= f->count && status == HUTCH_OK; steps++) {
        if (tool_has_field(t, f->steps, steps, &known))
            continue;
        advise_on_field(r, text, f->steps[steps - 1], buf_bytes(&known), &advice);
        policy_mistake(v->err, r->line, text.ptr, "%.*s has no field `%.*s`; %s", SHOWN_ARG(t->name), SHOWN_ARG(text),
                       buf_bytes(&advice).ptr);
        status = known.failed || advice.failed ? fail_memory(v->err) : HUTCH_BAD_POLICY;
    }
    buf_free(&known);
    buf_free(&advice);
    return status;
}

static hutch_status check_condition(const review *v, const rule *r, const tool *t, const condition *c)
{
    if (c->kind == CONDITION_COMPARISON) {
        const subject *s = c->comparison.subject;
        return s->context ? HUTCH_OK : check_field(v, r, t, &s->field, c->comparison.subject_text);
    }
    hutch_status status = HUTCH_OK;
    for (const condition *part = c->first; part && status == HUTCH_OK; part = part->next)
        status = check_condition(v, r, t, part);
    return status;
}

static hutch_status check_fields(const review *v, const rule *r, const tool *t)
{
    if (!r->budget)
        return r->condition ? check_condition(v, r, t, r->condition) : HUTCH_OK;
    hutch_status status = check_field(v, r, t, r->budget->measure.sum, r->budget->sum_text);
    return status == HUTCH_OK ? check_field(v, r, t, r->budget->measure.per, r->budget->per_text) : status;
}

static bool is_open_allow(const rule *r)
{
    return r->kind == RULE_ALLOW && !r->condition && r->after.len == 0;
}

static hutch_status check_rule(const review *v, const rule *r)
{
    hutch_status status = r->effect == ON_CALL ? check_glob(v, r, r->target) : HUTCH_OK;
    if (status == HUTCH_OK && r->after.len && !r->after_read)
        status = check_glob(v, r, r->after);
    if (r->effect != ON_CALL)
        return status;
    matches found = matches_of(v, r->target);
    for (candidate *c; status == HUTCH_OK && (c = next_match(v, &found));) {
        if (c->tool)
            status = check_fields(v, r, c->tool);
        if (is_open_allow(r))
            c->always_open = r;
    }
    return status;
}

/* An `allow` that grants the tool whenever `narrow` does, whatever the arguments. */
static const rule *broader_allow(const review *v, const rule *narrow, const candidate *c)
{
    if (c->always_open || !narrow->condition || narrow->after.len == 0)
        return c->always_open;
    for (const rule *r = v->policy->first; r; r = r->next)
        if (r->kind == RULE_ALLOW && r->effect == ON_CALL && !r->condition && bytes_equal(r->after, narrow->after) &&
            glob_matches_name(r->target, c->name))
            return r;
    return NULL;
}

static const rule *broader_call_allow(const review *v, const rule *narrow)
{
    const rule *broader = NULL;
    matches found = matches_of(v, narrow->target);
    for (candidate *c; (c = next_match(v, &found));) {
        broader = broader_allow(v, narrow, c);
        if (!broader)
            break;
    }
    return broader;
}

/* Whether `wide` surely names all that `narrow` does. */
static bool covers(const rule *wide, const rule *narrow)
{
    if (wide->methods.len && !bytes_equal(wide->methods, narrow->methods))
        return false;
    if (bytes_equal(wide->target, narrow->target))
        return true;
    if (wide->url)
        return url_pattern_covers(wide->url, narrow->url);
    if (wide->path)
        return path_pattern_reaches(wide->path, glob_plain_folder(path_pattern_text(narrow->path)), REACH_ALL);
    return glob_is_plain(narrow->target) && glob_matches_name(wide->target, narrow->target);
}

static const rule *broader_other_allow(const review *v, const rule *narrow)
{
    const rule *r = v->policy->first;
    while (r && !(r->effect == narrow->effect && is_open_allow(r) && covers(r, narrow)))
        r = r->next;
    return r;
}

static hutch_status check_not_void(const review *v, const rule *r)
{
    if (r->kind != RULE_ALLOW || is_open_allow(r))
        return HUTCH_OK;
    const rule *broader = r->effect == ON_CALL ? broader_call_allow(v, r) : broader_other_allow(v, r);
    if (!broader)
        return HUTCH_OK;
    policy_mistake(v->err, r->line, r->text.ptr,
                   "this rule restricts nothing, since line %lu (`%.*s`) allows the same %s without its condition; "
                   "narrow that rule, or write this one as a `deny` of the opposite",
                   (unsigned long)broader->line.number, SHOWN_ARG(broader->text),
                   r->effect == ON_CALL ? "calls" : "effects");
    return HUTCH_BAD_POLICY;
}

hutch_status mistakes_check_variable(const policy *p, bytes name, hutch_error *err)
{
    for (const rule *r = p->first; r; r = r->next)
        if (r->kind == RULE_ALLOW && r->effect == ON_ENV && glob_matches_name(r->target, name))
            return HUTCH_OK;
    return fail(err, HUTCH_BAD_POLICY, "no rule allows the variable %.*s; add `allow env %.*s`, or leave it out",
                SHOWN_ARG(name), SHOWN_ARG(name));
}

hutch_status mistakes_check_mount(const policy *p, bytes path, hutch_error *err)
{
    for (const rule *r = p->first; r; r = r->next)
        if (r->kind == RULE_ALLOW && r->path && path_pattern_reaches(r->path, path, REACH_SOME))
            return HUTCH_OK;
    return fail(
        err, HUTCH_BAD_POLICY,
        "no rule allows anything in the mount %.*s; add `allow read %.*s/**` or `allow write %.*s/**`, or leave "
        "it out",
        SHOWN_ARG(path), SHOWN_ARG(path), SHOWN_ARG(path));
}

static bool denies_within(const policy *p, rule_effect effect, bytes path)
{
    const rule *r = p->first;
    while (r && !(r->kind == RULE_DENY && r->effect == effect && path_pattern_reaches(r->path, path, REACH_ALL)))
        r = r->next;
    return r != NULL;
}

hutch_status mistakes_check_folders(const policy *p, bool (*is_folder)(void *user, bytes path), void *user,
                                    hutch_error *err)
{
    for (const rule *r = p->first; r; r = r->next) {
        bytes path = r->kind == RULE_DENY && r->path ? path_pattern_text(r->path) : BYTES("*");
        if (!glob_is_plain(path) || !is_folder(user, path) || denies_within(p, r->effect, path))
            continue;
        policy_mistake(err, r->line, r->target.ptr,
                       "this is a folder, and the rule denies nothing that is in it; end the path with `/**`");
        return HUTCH_BAD_POLICY;
    }
    return HUTCH_OK;
}

hutch_status mistakes_find(const policy *p, const tools *all, const hutch_options *options, hutch_error *err)
{
    for (size_t i = 0; i < options->known_tool_count; i++)
        if (!options->known_tools || !options->known_tools[i])
            return fail(err, HUTCH_INVALID, "known_tools has no name at index %zu", i);
    size_t present = tools_count(all);
    review v = { .policy = p, .all = all, .count = present + options->known_tool_count, .err = err };
    v.candidates = mem_zalloc(v.count * sizeof *v.candidates);
    if (!v.candidates)
        return fail_memory(err);
    for (size_t i = 0; i < v.count; i++) {
        const tool *t = i < present ? tools_at(all, i) : NULL;
        v.candidates[i] = (candidate){ .name = t ? t->name : bytes_of(options->known_tools[i - present]), .tool = t };
    }
    hutch_status status = HUTCH_OK;
    for (const rule *r = p->first; r && status == HUTCH_OK; r = r->next)
        status = check_rule(&v, r);
    for (const rule *r = p->first; r && status == HUTCH_OK; r = r->next)
        status = check_not_void(&v, r);
    mem_free(v.candidates);
    return status;
}
