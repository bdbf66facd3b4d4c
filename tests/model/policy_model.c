/* Seeded random policies and calls, decided by the engine and by a naive model that shares no code with it.
 * The model follows the manual word for word: three truth values, and a list of every call so far. */
#include "core/policy/authority.h"

#include "../unit/check.h"

#include <fnmatch.h>

enum { POLICIES = 2500, CALLS = 24, MOST_RULES = 8, MOST_NODES = 16, MOST_ITEMS = 3 };

typedef enum { FALSE, UNDECIDED, TRUE } logic; /* in this order `and` is the least, and `or` the greatest */
typedef enum { MISSING, NIL, BOOLEAN, NUMBER, TEXT, OBJECT } type;

/* The values that calls and rules draw on, each with what the model needs to know of it. */
typedef struct {
    const char *json;
    type type;
    int tenths;
    const char *text;          /* also its key under `per` */
    const char *domain, *path; /* if it is one address; if it is an absolute path, normalised and with a slash after */
} value;

enum { NUMBERS = 8, OPERANDS = 14 };
static const value values[] = {
    { "0", NUMBER, 0, "0", NULL, NULL },
    { "0.1", NUMBER, 1, "0.1", NULL, NULL },
    { "2e-1", NUMBER, 2, "0.2", NULL, NULL },
    { "0.30", NUMBER, 3, "0.3", NULL, NULL },
    { "1", NUMBER, 10, "1", NULL, NULL },
    { "1.0", NUMBER, 10, "1", NULL, NULL },
    { "2", NUMBER, 20, "2", NULL, NULL },
    { "-1", NUMBER, -10, "-1", NULL, NULL },
    { "true", BOOLEAN, 0, "true", NULL, NULL },
    { "false", BOOLEAN, 0, "false", NULL, NULL },
    { "\"1\"", TEXT, 0, "1", NULL, NULL },
    { "\"ab\"", TEXT, 0, "ab", NULL, NULL },
    { "\"a@X.test\"", TEXT, 0, "a@X.test", "x.test", NULL },
    { "\"/d/e\"", TEXT, 0, "/d/e", NULL, "/d/e/" },
    { "\"b@y.test\"", TEXT, 0, "b@y.test", "y.test", NULL },
    { "\"b@y.test,a@x.test\"", TEXT, 0, "b@y.test,a@x.test", NULL, NULL },
    { "\"/d/../dd\"", TEXT, 0, "/d/../dd", NULL, "/dd/" },
    { "{\"$hutch:date\":\"ab\"}", TEXT, 0, "ab", NULL, NULL },
    { "{\"$hutch:bytes\":\"ab\"}", OBJECT, 0, NULL, NULL, NULL },
    { "null", NIL, 0, NULL, NULL, NULL },
    { NULL, MISSING, 0, NULL, NULL, NULL },
};

static const char *const tool_names[] = { "a.x", "a.y", "b.x" };
static const char *const tool_globs[] = { "a.x", "a.y", "b.x", "a.*", "*.x", "*" };
static const char *const field_names[] = { "n", "m", "o.k", "l[*].p" };
static const char *const text_globs[] = { "a*", "*.test", "?" };
static const char *const verbs[] = { "allow", "deny", "ask", "limit" };
static const char *const tests[] = { "==", "!=", "<", "<=", ">", ">=", "in", "exists", "matches", "under", "at" };

enum { LIST_FIELD = 3, NO_FIELD = -1 };
enum { ALLOW, DENY, ASK, LIMIT };
enum { EQ, NE, LT, LE, GT, GE, IN, EXISTS, MATCHES, UNDER, AT, NOT, AND, OR };

typedef struct node {
    int op, field;
    const value *operands[2];
    const char *glob;
    bool by_context;
    const struct node *left, *right;
} node;

typedef struct {
    int verb, sum, per, most_tenths;
    const char *tools, *after;
    const node *condition;
    node nodes[MOST_NODES];
    size_t node_count;
} rule;

typedef struct {
    rule rules[MOST_RULES];
    size_t count;
} policy;

typedef struct {
    const char *tool;
    const value *fields[LIST_FIELD + 1][MOST_ITEMS]; /* only the list has other than one */
    size_t counts[LIST_FIELD + 1];
    bool has_list, succeeded;
} call;

typedef struct {
    call calls[CALLS];
    size_t count;
} history;

static uint64_t seed = 20261225;

static int below(size_t bound)
{
    return (int)check_random(&seed, bound);
}

#define PICK(array) ((array)[below(COUNT(array))])

/* The model */

static logic from_bool(bool fact)
{
    return fact ? TRUE : FALSE;
}

static int order(const value *a, const value *b)
{
    return a->type == NUMBER ? a->tenths - b->tenths : strcmp(a->text, b->text);
}

static logic compare_text(const node *n, const value *v)
{
    if (n->op == MATCHES)
        return v->type == TEXT ? from_bool(fnmatch(n->glob, v->text, 0) == 0) : UNDECIDED;
    if (n->op == UNDER)
        return v->path ? from_bool(strncmp(v->path, "/d/", 3) == 0) : UNDECIDED;
    return v->domain ? from_bool(strcmp(v->domain, "x.test") == 0) : UNDECIDED;
}

static logic compare(const node *n, const value *v)
{
    const value *a = n->operands[0], *b = n->operands[1];
    if (n->op == EXISTS)
        return from_bool(v->type != MISSING && v->type != NIL);
    if (n->op >= MATCHES)
        return compare_text(n, v);
    if (v->type != a->type && !(n->op == IN && v->type == b->type))
        return UNDECIDED;
    if (n->op == IN)
        return from_bool((v->type == a->type && order(v, a) == 0) || (v->type == b->type && order(v, b) == 0));
    int o = order(v, a);
    const bool results[] = { [EQ] = o == 0, [NE] = o != 0, [LT] = (o < 0), [LE] = o <= 0, [GT] = o > 0, [GE] = o >= 0 };
    return from_bool(results[n->op]);
}

static logic join(bool conjunction, logic a, logic b)
{
    return (a < b) == conjunction ? a : b;
}

static logic evaluate(const node *n, const call *c, bool negated, bool in_allow)
{
    if (n->op == NOT)
        return evaluate(n->left, c, !negated, in_allow);
    if (n->op == AND || n->op == OR)
        return join((n->op == AND) != negated, evaluate(n->left, c, negated, in_allow),
                    evaluate(n->right, c, negated, in_allow));
    logic result = from_bool(in_allow);
    for (size_t i = 0; i < c->counts[n->field]; i++) {
        logic one = compare(n, c->fields[n->field][i]);
        result = join(in_allow, result, negated ? (logic)(TRUE - one) : one);
    }
    return result;
}

static bool names(const char *glob, const char *tool_name)
{
    return fnmatch(glob, tool_name, 0) == 0;
}

static bool applies(const rule *r, const call *c, const history *past)
{
    bool happened = !r->after;
    for (size_t i = 0; r->after && i < past->count; i++)
        happened |= names(r->after, past->calls[i].tool) && (r->verb != ALLOW || past->calls[i].succeeded);
    logic holds = r->condition ? evaluate(r->condition, c, false, r->verb == ALLOW) : TRUE;
    return names(r->tools, c->tool) && happened && (r->verb == ALLOW ? holds == TRUE : holds != FALSE);
}

static int cost(const rule *r, const call *c, bool *valid)
{
    int tenths = r->sum == NO_FIELD ? 10 : 0;
    for (size_t i = 0; r->sum != NO_FIELD && i < c->counts[r->sum]; i++) {
        const value *v = c->fields[r->sum][i];
        if (v->type == NUMBER && v->tenths >= 0)
            tenths += v->tenths;
        else
            *valid = false;
    }
    return tenths;
}

static const char *key(const rule *r, const call *c)
{
    return r->per == NO_FIELD ? "" : c->fields[r->per][0]->text;
}

static bool fits(const rule *r, const call *c, const history *past)
{
    bool valid = key(r, c) != NULL, ignored;
    int tenths = cost(r, c, &valid);
    for (const call *old = past->calls; valid && old < past->calls + past->count; old++)
        if (names(r->tools, old->tool) && key(r, old) && strcmp(key(r, old), key(r, c)) == 0)
            tenths += cost(r, old, &ignored);
    return valid && tenths <= r->most_tenths;
}

static verdict decide(const policy *p, const call *c, const history *past)
{
    bool any[COUNT(verbs)] = { false };
    for (const rule *r = p->rules; r < p->rules + p->count; r++)
        any[r->verb] |= applies(r, c, past) && (r->verb != LIMIT || !fits(r, c, past));
    return !any[ALLOW] || any[DENY] || any[LIMIT] ? VERDICT_DENY : any[ASK] ? VERDICT_ASK : VERDICT_ALLOW;
}

static bool is_void(const policy *p, const rule *narrow)
{
    bool covered = narrow->verb == ALLOW && (narrow->condition || narrow->after);
    for (size_t t = 0; covered && t < COUNT(tool_names); t++) {
        covered = !names(narrow->tools, tool_names[t]);
        for (const rule *r = p->rules; r < p->rules + p->count; r++)
            covered |= r->verb == ALLOW && !r->condition && names(r->tools, tool_names[t]) &&
                       (!r->after || (narrow->condition && r->after == narrow->after));
    }
    return covered;
}

/* Making policies and calls */

static const value *random_value(size_t among)
{
    return &values[below(3) ? below(NUMBERS) : below(among)];
}

static const node *random_condition(rule *r, int depth)
{
    node *n = &r->nodes[r->node_count++];
    *n = (node){ .op = depth < 3 && below(2) ? NOT + below(3) : below(NOT), .field = below(COUNT(field_names)) };
    n->glob = PICK(text_globs);
    n->by_context = below(4) == 0;
    n->operands[1] = random_value(OPERANDS);
    do
        n->operands[0] = random_value(OPERANDS);
    while (n->operands[0]->type == BOOLEAN && n->op >= LT && n->op <= GE);
    if (n->op >= NOT)
        n->left = random_condition(r, depth + 1);
    if (n->op > NOT)
        n->right = random_condition(r, depth + 1);
    return n;
}

static void random_rule(rule *r, bool first)
{
    *r = (rule){ .verb = first ? ALLOW : below(COUNT(verbs)), .tools = first && below(2) ? "*" : PICK(tool_globs) };
    r->after = !first && below(4) == 0 ? PICK(tool_globs) : NULL;
    if (r->verb == LIMIT) {
        r->sum = below(2) ? below(COUNT(field_names)) : NO_FIELD;
        r->per = below(2) ? below(LIST_FIELD) : NO_FIELD;
        r->most_tenths = r->sum == NO_FIELD ? 10 * below(5) : below(50);
    } else if (below(first ? 2 : 8)) {
        r->condition = random_condition(r, 0);
    }
}

static call random_call(void)
{
    call c = { .tool = PICK(tool_names), .counts = { 1, 1, 1, (size_t)below(MOST_ITEMS + 1) }, .has_list = below(10) };
    for (size_t f = 0; f <= LIST_FIELD; f++)
        for (size_t i = 0; i < MOST_ITEMS; i++)
            c.fields[f][i] = random_value(COUNT(values));
    if (!c.has_list) {
        c.counts[LIST_FIELD] = 1;
        c.fields[LIST_FIELD][0] = &values[COUNT(values) - 1];
    }
    c.succeeded = below(2);
    return c;
}

/* Writing them for the engine */

static void write_operand(buf *out, const node *n, const value *v)
{
    if (n->by_context)
        buf_printf(out, "$v%d", (int)(v - values));
    else
        buf_add_text(out, v->json);
}

static void write_comparison(buf *out, const node *n)
{
    buf_printf(out, "%s %s ", field_names[n->field], tests[n->op]);
    if (n->op == IN) {
        buf_add_char(out, '[');
        write_operand(out, n, n->operands[0]);
        buf_add_text(out, ", ");
        write_operand(out, n, n->operands[1]);
        buf_add_char(out, ']');
    } else if (n->op >= MATCHES) {
        buf_printf(out, "\"%s\"", n->op == MATCHES ? n->glob : n->op == UNDER ? "/d" : "x.test");
    } else if (n->op != EXISTS) {
        write_operand(out, n, n->operands[0]);
    }
}

/* With no more brackets than precedence needs, mostly. */
static void write_condition(buf *out, const node *n, int parent)
{
    bool bracket = n->op > parent || below(8) == 0;
    buf_add_text(out, bracket ? "(" : "");
    if (n->op < NOT) {
        write_comparison(out, n);
    } else {
        if (n->right)
            write_condition(out, n->right, n->op);
        buf_add_text(out, n->op == NOT ? "not " : n->op == AND ? " and " : " or ");
        write_condition(out, n->left, n->op);
    }
    buf_add_text(out, bracket ? ")" : "");
}

static void write_rule(buf *out, const rule *r)
{
    buf_printf(out, "%s call %s", verbs[r->verb], r->tools);
    if (r->verb == LIMIT) {
        buf_printf(out, " to %d.%d %s", r->most_tenths / 10, r->most_tenths % 10,
                   r->sum == NO_FIELD ? "calls" : field_names[r->sum]);
        if (r->per != NO_FIELD)
            buf_printf(out, " per %s", field_names[r->per]);
    }
    if (r->condition) {
        buf_add_text(out, " if ");
        write_condition(out, r->condition, OR);
    }
    if (r->after)
        buf_printf(out, " after call %s", r->after);
    buf_add_char(out, '\n');
}

static void write_shuffled(buf *out, const policy *p)
{
    size_t places[MOST_RULES] = { 0 };
    for (size_t i = 0; i < p->count; i++) {
        int other = below(i + 1);
        places[i] = places[other];
        places[other] = i;
    }
    buf_reset(out);
    for (size_t i = 0; i < p->count; i++)
        write_rule(out, &p->rules[places[i]]);
}

static void write_member(buf *out, const char *name, const value *v)
{
    if (v->json)
        buf_printf(out, "\"%s\":%s,", name, v->json);
}

static void write_args(buf *out, const call *c)
{
    buf_add_char(out, '{');
    write_member(out, "n", c->fields[0][0]);
    write_member(out, "m", c->fields[1][0]);
    buf_add_text(out, c->has_list ? "\"l\":[" : "");
    for (size_t i = 0; c->has_list && i < c->counts[LIST_FIELD]; i++) {
        buf_add_text(out, i ? ",{" : "{");
        write_member(out, "p", c->fields[LIST_FIELD][i]);
        buf_add_text(out, "\"z\":0}");
    }
    buf_add_text(out, c->has_list ? "],\"o\":{" : "\"o\":{");
    write_member(out, "k", c->fields[2][0]);
    buf_add_text(out, "\"z\":0}}");
}

/* The trial */

typedef struct {
    tools *tools;
    buf context, text;
    policy policy;
    authority *auth;
    history past;
    int verdicts[3];
} trial;

/* Puts the policy in force, in a new order and on the same ledger. False if it has a void rule. */
static bool install(trial *t)
{
    bool sound = true;
    for (size_t i = 0; i < t->policy.count; i++)
        sound &= !is_void(&t->policy, &t->policy.rules[i]);
    write_shuffled(&t->text, &t->policy);
    hutch_options options = {
        .size = sizeof options, .policy = t->text.ptr, .policy_len = t->text.len, .context = t->context.ptr
    };
    hutch_error err = { 0 };
    authority *next = NULL;
    authority_new_sharing(&options, t->tools, t->auth, &next, &err);
    if (!CHECK(sound ? next != NULL : strstr(err.message, "restricts nothing") != NULL))
        fprintf(stderr, "%s%s\n", t->text.ptr, err.message);
    if (next) {
        authority_free(t->auth);
        t->auth = next;
    }
    return next != NULL;
}

static void install_random_policy(trial *t)
{
    do {
        t->policy.count = 1 + (size_t)below(MOST_RULES);
        for (size_t i = 0; i < t->policy.count; i++)
            random_rule(&t->policy.rules[i], i == 0);
    } while (!install(t) && !checks_failed);
}

/* After an edit the ledger may lack detail that the model has. Then the engine may deny more, and never less. */
static void try_call(trial *t, bool edited)
{
    call c = random_call();
    buf text = { 0 }, why = { 0 };
    arena a = { 0 };
    json *args = NULL;
    write_args(&text, &c);
    CHECK(json_parse(&a, buf_bytes(&text), 8, &args, NULL) == HUTCH_OK);
    const tool *called = tools_find(t->tools, bytes_of(c.tool));
    verdict want = decide(&t->policy, &c, &t->past),
            got = authority_admit_call(t->auth, called, args, ADMIT_NEW, &why).verdict;
    bool excused = edited && got == VERDICT_DENY && strstr(buf_bytes(&why).ptr, "was not recorded");
    if (!CHECK(got == want || excused))
        fprintf(stderr, "%s%s %s: got %d, want %d\n%s\n", t->text.ptr, c.tool, text.ptr, got, want,
                buf_bytes(&why).ptr);
    CHECK(want == VERDICT_DENY || authority_might_allow(t->auth, called));
    t->verdicts[got]++;
    if (got == VERDICT_ALLOW)
        t->past.calls[t->past.count++] = c;
    if (got == VERDICT_ALLOW && c.succeeded)
        authority_call_succeeded(t->auth, called->name);
    buf_free(&text);
    buf_free(&why);
    arena_free(&a);
}

static void try_policy(trial *t)
{
    t->past.count = 0;
    install_random_policy(t);
    bool edited = false;
    for (int i = 0; i < CALLS && !checks_failed; i++) {
        if (below(16) == 0)
            install(t);
        if (below(48) == 0) {
            install_random_policy(t);
            edited = true;
        }
        try_call(t, edited);
    }
    authority_free(t->auth);
    t->auth = NULL;
}

int main(void)
{
    static trial t;
    hutch_tool list[COUNT(tool_names)];
    for (size_t i = 0; i < COUNT(list); i++)
        list[i] = (hutch_tool){ .size = sizeof list[i], .name = tool_names[i] };
    CHECK(tools_new(list, COUNT(list), &t.tools, NULL) == HUTCH_OK);
    for (int i = 0; i < OPERANDS; i++)
        buf_printf(&t.context, "%c\"v%d\":%s", i ? ',' : '{', i, values[i].json);
    buf_add_char(&t.context, '}');

    for (int i = 0; i < POLICIES && !checks_failed; i++)
        try_policy(&t);
    printf("%d denied, %d allowed, %d asked\n", t.verdicts[VERDICT_DENY], t.verdicts[VERDICT_ALLOW],
           t.verdicts[VERDICT_ASK]);
    for (size_t i = 0; i < COUNT(t.verdicts); i++)
        CHECK(t.verdicts[i] > POLICIES); /* or the trial would show little */

    buf_free(&t.context);
    buf_free(&t.text);
    tools_free(t.tools);
    return check_summary();
}
