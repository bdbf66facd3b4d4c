/* Seeded random stacks of policies over files, requests and variables, decided by the engine and by a naive model that
 * shares no code with it. Each stack is also built in a second way, as a token, and a layer at a time, to show that
 * narrowing never adds a right. */
#include "core/policy/authority.h"

#include "../unit/check.h"

#include <fnmatch.h>
#include <time.h>

enum { STACKS = 1200, TOKEN_EVERY = 40, EFFECTS = 40, MOST_LAYERS = 3, MOST_RULES = 7, MOST_NAMES = 6 };

typedef enum { READ, WRITE, FETCH, ENV, CALL, MOVE, MOVE_FOLDER } effect;
typedef enum { DENY, ALLOW, ASK } verb; /* as `verdict` */

typedef struct {
    const char *at[MOST_NAMES];
    size_t count;
} path;

typedef struct {
    effect effect;
    path path, to;
    const char *name, *method, *scheme; /* `name` is a host, variable or tool */
    int port;                           /* in a rule, 0 is any */
} subject;

typedef struct {
    verb verb;
    subject what;
    enum { ALWAYS, AFTER_CALL, AFTER_READ } when;
    path read;
} rule;

typedef struct {
    rule rules[MOST_RULES];
    size_t count;
    bool needs_allow;
    buf text;
} layer;

typedef struct {
    path reads[EFFECTS];
    size_t read_count;
    bool called;
} history;

static uint64_t seed = 6;
static size_t verdicts_seen[MOVE_FOLDER + 1][3];

#define PICK(...) \
    ((const char *const[]){ __VA_ARGS__ })[check_random(&seed, COUNT(((const char *const[]){ __VA_ARGS__ })))]

/* The model */

static bool matches_from(const path *glob, size_t g, const path *p, size_t n)
{
    if (g == glob->count)
        return n == p->count;
    if (strcmp(glob->at[g], "**") == 0)
        return matches_from(glob, g + 1, p, n) || (n < p->count && matches_from(glob, g, p, n + 1));
    return n < p->count && fnmatch(glob->at[g], p->at[n], 0) == 0 && matches_from(glob, g + 1, p, n + 1);
}

static bool is_in_force(const rule *r, const history *past)
{
    for (size_t i = 0; r->when == AFTER_READ && i < past->read_count; i++)
        if (matches_from(&r->read, 0, &past->reads[i], 0))
            return true;
    return r->when == ALWAYS || (r->when == AFTER_CALL && past->called);
}

static bool is_named(const subject *glob, const subject *s)
{
    if (glob->effect != s->effect)
        return false;
    if (s->effect == ENV || s->effect == CALL)
        return fnmatch(glob->name, s->name, 0) == 0;
    return matches_from(&glob->path, 0, &s->path, 0) &&
           (s->effect != FETCH ||
            (fnmatch(glob->name, s->name, 0) == 0 && strcmp(glob->scheme, s->scheme) == 0 &&
             (!glob->port || glob->port == s->port) && (!glob->method[0] || strstr(glob->method, s->method))));
}

static verb layer_verdict(const layer *l, const history *past, const subject *s)
{
    bool found[3] = { 0 };
    for (const rule *r = l->rules; r < l->rules + l->count; r++)
        found[r->verb] |= is_named(&r->what, s) && is_in_force(r, past);
    bool is_free = s->effect <= WRITE && s->path.count && strcmp(s->path.at[0], "tmp") == 0;
    return found[DENY] || (!found[ALLOW] && l->needs_allow && !is_free) ? DENY : found[ASK] ? ASK : ALLOW;
}

static verb stack_verdict(const layer *layers, size_t count, const history *past, const subject *s)
{
    verb result = ALLOW;
    for (size_t i = 0; i < count && result != DENY; i++) {
        verb v = layer_verdict(&layers[i], past, s);
        result = v == ALLOW ? result : v;
    }
    return result;
}

/* Random cases */

static path random_path(bool is_glob)
{
    path p = { { is_glob ? PICK("data", "data", "tmp", "*", "**") : PICK("data", "data", "tmp", "out") }, 1 };
    for (size_t more = check_random(&seed, 3); more; more--)
        p.at[p.count++] = is_glob ? PICK("a", "b", "*", "**", "**", "*.key", "[ab]") : PICK("a", "b", "x.key");
    if (is_glob && check_random(&seed, 2))
        p.at[p.count++] = "**";
    return p;
}

static subject random_subject(bool is_glob)
{
    static const effect effects[] = { READ, READ, WRITE, WRITE, FETCH, FETCH, ENV, CALL, MOVE, MOVE_FOLDER };
    subject s = { effects[check_random(&seed, COUNT(effects) - (is_glob ? 2 : 0))] };
    s.path = random_path(is_glob);
    s.to = random_path(false);
    s.name = s.effect == CALL  ? "t"
             : s.effect == ENV ? (is_glob ? PICK("KEY", "APP_*", "*") : PICK("KEY", "APP_A", "key"))
             : is_glob         ? PICK("a.test", "*.a.test", "*", "*")
                               : PICK("a.test", "x.a.test", "y.x.a.test", "xa.test");
    s.method = is_glob ? PICK("", "", "GET", "GET,POST") : PICK("GET", "POST", "PUT");
    s.scheme = PICK("https", "https", "https", "http");
    s.port = check_random(&seed, 2) ? 443 : is_glob ? 0 : 8443;
    return s;
}

static bytes write_path(buf *out, const path *p)
{
    for (size_t i = 0; i < p->count; i++)
        buf_printf(out, "/%s", p->at[i]);
    return buf_bytes(out);
}

static void write_rule(buf *out, const rule *r)
{
    static const char *const verbs[] = { "deny", "allow", "ask" };
    static const char *const effects[] = { "read", "write", "fetch", "env", "call" };
    const subject *s = &r->what;
    buf_printf(out, "%s %s ", verbs[r->verb], effects[s->effect]);
    if (s->effect == FETCH)
        buf_printf(out, "%s %s://%s:%s", s->method, s->scheme, s->name, s->port ? "443" : "*");
    if (s->effect <= FETCH)
        write_path(out, &s->path);
    else
        buf_add_text(out, s->name);
    buf_add_text(out, r->when == AFTER_CALL ? " after call t" : r->when == AFTER_READ ? " after read " : "");
    if (r->when == AFTER_READ)
        write_path(out, &r->read);
    buf_add_char(out, '\n');
}

static void random_layer(layer *l, bool is_first)
{
    bool only_restricts = !is_first && check_random(&seed, 2);
    buf_reset(&l->text);
    l->count = check_random(&seed, MOST_RULES + 1);
    l->needs_allow = is_first;
    for (rule *r = l->rules; r < l->rules + l->count; r++) {
        *r = (rule){ only_restricts || check_random(&seed, 4) == 0 ? DENY : ALLOW, random_subject(true) };
        if ((r->what.effect == FETCH || r->what.effect == CALL) && check_random(&seed, 5) == 0)
            r->verb = ASK;
        if (r->what.effect != ENV && check_random(&seed, 4) == 0)
            r->when = check_random(&seed, 3) ? AFTER_READ : AFTER_CALL;
        r->read = random_path(true);
        l->needs_allow |= r->verb == ALLOW;
        write_rule(&l->text, r);
    }
}

/* The engine */

static verb engine_verdict(authority *auth, const tools *all, const subject *s)
{
    buf from = { 0 }, to = { 0 }, why = { 0 };
    bytes name = bytes_of(s->name), text = write_path(&from, &s->path);
    fetch_request request = { bytes_of(s->method), bytes_of(s->scheme), name, (uint16_t)s->port, text };
    decision d = s->effect <= WRITE   ? authority_decide_file(auth, (file_access)s->effect, text, &why)
                 : s->effect == FETCH ? authority_decide_fetch(auth, &request, ADMIT_NEW, &why)
                 : s->effect == ENV   ? authority_decide_variable(auth, name, &why)
                 : s->effect == CALL
                     ? authority_decide_call(auth, tools_at(all, 0), &(json){ .type = JSON_OBJECT }, ADMIT_NEW, &why)
                     : authority_decide_move(auth, text, write_path(&to, &s->to), s->effect == MOVE_FOLDER, &why);
    CHECK((why.len == 0) == (d.verdict == VERDICT_ALLOW));
    if (s->effect <= WRITE) {
        CHECK(d.verdict == VERDICT_ALLOW || authority_governs_path(auth, text));
        for (size_t end = 1; d.verdict == VERDICT_ALLOW && end < text.len; end++)
            CHECK((end > 1 && text.ptr[end] != '/') ||
                  authority_leads_to(auth, (file_access)s->effect, (bytes){ text.ptr, end }));
    }
    buf_free(&from);
    buf_free(&to);
    buf_free(&why);
    return (verb)d.verdict;
}

static authority *from_token(const layer *layers, size_t count, const tools *all)
{
    hutch_data *secret = NULL, *key = NULL, *token = NULL;
    CHECK(hutch_token_keygen(&secret, &key, NULL) == HUTCH_OK);
    for (size_t i = 0; i < count; i++) {
        hutch_token_terms terms = { sizeof terms, buf_bytes(&layers[i].text).ptr, layers[i].text.len,
                                    (uint64_t)time(NULL) + 3600, NULL };
        hutch_data *source = i ? token : secret;
        CHECK((i ? hutch_token_narrow : hutch_token_new)(hutch_data_get(source, NULL), &terms, &token, NULL) ==
              HUTCH_OK);
        hutch_data_free(source);
    }
    const char *trusted = hutch_data_get(key, NULL);
    hutch_options options = { .token = hutch_data_get(token, NULL), .trusted_keys = &trusted, .trusted_key_count = 1 };
    authority *auth = NULL;
    CHECK(authority_new(&options, all, &auth, NULL) == HUTCH_OK);
    hutch_data_free(key);
    hutch_data_free(token);
    return auth;
}

/* The properties */

/* Whatever a move carries was writable in both places, and is readable afterwards only if it was before. */
static void check_move(const layer *layers, size_t count, const history *past, const subject *move)
{
    static const char *const names[] = { NULL, "a", "b", "x.key" };
    for (size_t i = 0; i < (move->effect == MOVE ? 1 : COUNT(names) * COUNT(names)); i++) {
        subject ends[2] = { { WRITE, move->path }, { WRITE, move->to } };
        for (subject *end = ends; end < ends + 2; end++) {
            for (size_t left = i; left; left /= COUNT(names))
                if (names[left % COUNT(names)])
                    end->path.at[end->path.count++] = names[left % COUNT(names)];
            CHECK(stack_verdict(layers, count, past, end) == ALLOW);
            end->effect = READ;
        }
        for (size_t holders = 1; holders <= count; holders++)
            CHECK(stack_verdict(layers, holders, past, &ends[1]) <= stack_verdict(layers, holders, past, &ends[0]));
    }
}

static int freedom(verb v)
{
    return v == ALLOW ? 2 : v == ASK;
}

static void record(authority *auth, const subject *s)
{
    buf text = { 0 };
    if (s->effect == READ)
        CHECK(authority_note_read(auth, write_path(&text, &s->path), false));
    if (s->effect == CALL && CHECK(authority_charge_past_call(auth, BYTES("t"), BYTES("{}"), NULL) == HUTCH_OK))
        authority_call_succeeded(auth, BYTES("t"));
    buf_free(&text);
}

/* family[i] has the first i + 1 layers. `token` may be NULL. */
static void play(const layer *layers, authority **family, size_t count, authority *token, const tools *all)
{
    history past = { 0 };
    for (size_t n = 0; n < EFFECTS; n++) {
        subject s = random_subject(false);
        verb got = ALLOW;
        for (size_t i = 0; i < count; i++) {
            verb wider = got;
            got = engine_verdict(family[i], all, &s);
            CHECK(freedom(got) <= freedom(wider));
            CHECK(s.effect >= MOVE || got == stack_verdict(layers, i + 1, &past, &s));
        }
        verdicts_seen[s.effect][got]++;
        CHECK(!token || engine_verdict(token, all, &s) == got);
        if (got != ALLOW)
            continue;
        if (s.effect >= MOVE)
            check_move(layers, count, &past, &s);
        record(family[count - 1], &s);
        if (token)
            record(token, &s);
        past.called |= s.effect == CALL;
        if (s.effect == READ)
            past.reads[past.read_count++] = s.path;
    }
}

static void try_stack(const tools *all, bool with_token)
{
    layer layers[MOST_LAYERS] = { 0 };
    authority *family[MOST_LAYERS] = { 0 };
    size_t count = 0;
    int failed_before = checks_failed;
    for (size_t wanted = 1 + check_random(&seed, MOST_LAYERS); count < wanted && checks_failed == failed_before;) {
        random_layer(&layers[count], count == 0);
        hutch_options options = { .policy = buf_bytes(&layers[count].text).ptr, .policy_len = layers[count].text.len };
        hutch_error err;
        hutch_status status = count ? authority_new_child(&options, all, family[count - 1], &family[count], &err)
                                    : authority_new(&options, all, &family[count], &err);
        if (status == HUTCH_OK)
            count++;
        else
            CHECK_HAS(bytes_of(err.message), "restricts nothing");
    }
    authority *token = with_token && count ? from_token(layers, count, all) : NULL;
    if (count)
        play(layers, family, count, token, all);
    authority_free(token);
    for (size_t i = 0; i < MOST_LAYERS; i++) {
        if (checks_failed > failed_before)
            fprintf(stderr, "layer %zu:\n%s", i, buf_bytes(&layers[i].text).ptr);
        authority_free(family[i]);
        buf_free(&layers[i].text);
    }
}

int main(void)
{
    tools *all = NULL;
    CHECK(tools_new(&(hutch_tool){ sizeof(hutch_tool), .name = "t" }, 1, &all, NULL) == HUTCH_OK);
    for (size_t i = 0; i < STACKS && !checks_failed; i++)
        try_stack(all, i % TOKEN_EVERY == 0);
    for (effect e = READ; e <= MOVE_FOLDER; e++)
        CHECK(verdicts_seen[e][ALLOW] > 100 && verdicts_seen[e][DENY] > 100);
    CHECK(verdicts_seen[FETCH][ASK] > 0 && verdicts_seen[CALL][ASK] > 0);
    tools_free(all);
    return check_summary();
}
