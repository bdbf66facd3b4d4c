/* hutch policy explain: puts one effect to the authority that a sandbox would have. */
#include "cli/cli.h"
#include "cli/credentials.h"
#include "cli/policy.h"
#include "cli/text_file.h"
#include "core/net/ip.h"
#include "core/net/url.h"

#include <stdio.h>

typedef struct {
    authority *auth;
    tools *tools; /* the one that is called, if any */
    arena arena;
    decision decision;
    buf why;
} trial;

/* By the text alone, since there are no files and so no links. Empty when memory runs out. */
static bytes resolve_path(arena *a, const char *given)
{
    buf path = { 0 };
    buf_add_text(&path, given[0] == '/' ? "" : "/workspace");
    for (size_t len; *given; given += len + (given[len] == '/')) {
        len = strcspn(given, "/");
        bytes name = { given, len };
        if (bytes_is(name, "..") && path.len)
            buf_truncate(&path, (size_t)(strrchr(path.ptr, '/') - path.ptr));
        else if (len && !bytes_is(name, ".") && !bytes_is(name, ".."))
            buf_printf(&path, "/%.*s", BYTES_ARG(name));
    }
    const char *copy = path.failed ? NULL : arena_copy(a, path.len ? buf_bytes(&path) : BYTES("/"));
    buf_free(&path);
    return bytes_of(copy);
}

/* `text` is "call TOOL [JSON]" or "read PATH". */
static bool suppose(trial *t, const char *text)
{
    bytes past = bytes_of(text);
    if (bytes_starts(past, BYTES("read "))) {
        bytes path = resolve_path(&t->arena, text + strlen("read "));
        return (path.len && authority_note_read(t->auth, path, false)) || complain("out of memory");
    }
    if (!bytes_starts(past, BYTES("call ")) || past.len == strlen("call "))
        return complain("--after takes 'call TOOL [JSON]' or 'read PATH', but got \"%s\"", text);
    bytes rest = bytes_from(past, strlen("call ")), name = { rest.ptr, strcspn(rest.ptr, " ") };
    bytes args = name.len < rest.len ? bytes_from(rest, name.len) : BYTES("{}");
    if (authority_charge_past_call(t->auth, name, args, NULL) != HUTCH_OK)
        return complain("the arguments in --after \"%s\" are not JSON", text);
    authority_call_succeeded(t->auth, name);
    return true;
}

static bool try_call(trial *t, const char *args_text)
{
    json *args;
    hutch_error err;
    if (json_parse(&t->arena, bytes_of(args_text ? args_text : "{}"), JSON_DEEPEST, &args, &err) != HUTCH_OK)
        return complain("the arguments are not JSON: %s", err.message);
    t->decision = authority_admit_call(t->auth, tools_at(t->tools, 0), args, ADMIT_NEW, &t->why);
    return true;
}

static bool try_file(trial *t, file_access access, const char *given)
{
    bytes path = resolve_path(&t->arena, given);
    if (!path.len)
        return complain("out of memory");
    t->decision = authority_decide_file(t->auth, access, path, &t->why);
    if (t->decision.verdict == VERDICT_ALLOW && !t->decision.rule.len)
        buf_add_text(&t->why, "/workspace and /tmp need no rule, unless a host folder is mounted there");
    return true;
}

/* No name is looked up. */
static ip_scope scope_of(bytes host)
{
    ip_address address;
    if (bytes_starts(host, BYTES("[")))
        host = (bytes){ host.ptr + 1, host.len - 2 };
    return bytes_is(host, "localhost") ? IP_LOOPBACK : ip_parse(host, &address) ? ip_scope_of(&address) : IP_PUBLIC;
}

static bool try_fetch(trial *t, char *method, const char *text)
{
    url parsed;
    hutch_error err;
    hutch_status status = url_parse(&t->arena, bytes_of(text), &parsed, &err);
    if (status != HUTCH_OK) {
        buf_add_text(&t->why, err.message);
        return status == HUTCH_INVALID || complain("%s", err.message);
    }
    for (char *c = method; *c; c++)
        *c = (char)(*c >= 'a' && *c <= 'z' ? *c - 'a' + 'A' : *c);
    fetch_request request = { bytes_of(method), parsed.scheme, parsed.host, parsed.port, parsed.path };
    t->decision = authority_decide_fetch(t->auth, &request, ADMIT_NEW, &t->why);
    ip_scope kind = scope_of(parsed.host);
    if (t->decision.verdict != VERDICT_DENY && kind != IP_PUBLIC &&
        !authority_allows_address(t->auth, &request, parsed.host, kind == IP_LOOPBACK)) {
        t->decision = (decision){ .verdict = VERDICT_DENY };
        buf_truncate(&t->why, 0);
        buf_printf(&t->why, "%.*s is not a public address, so a rule must name it", BYTES_ARG(parsed.host));
    }
    return true;
}

static bool try_effect(trial *t, char **words)
{
    size_t count = 0;
    while (words[count])
        count++;
    bytes kind = bytes_of(words[0]);
    char get[] = "GET";
    if (bytes_is(kind, "call") && (count == 2 || count == 3))
        return try_call(t, words[2]);
    if (bytes_is(kind, "fetch") && (count == 2 || count == 3))
        return try_fetch(t, count == 3 ? words[1] : get, words[count - 1]);
    if ((bytes_is(kind, "read") || bytes_is(kind, "write")) && count == 2)
        return try_file(t, bytes_is(kind, "read") ? ACCESS_READ : ACCESS_WRITE, words[1]);
    if (!bytes_is(kind, "env") || count != 2)
        return complain("name one effect: call TOOL [JSON], read PATH, write PATH, fetch [METHOD] URL or env NAME");
    t->decision = authority_decide_variable(t->auth, bytes_of(words[1]), &t->why);
    return true;
}

static bool open_trial(const settings *given, const policy_file *file, char **effect, trial *t)
{
    hutch_options options = {
        .policy = buf_bytes(&file->text).ptr,
        .policy_len = file->text.len,
        .context = given->context,
        .known_tools = file->tools,
        .known_tool_count = file->tool_count,
    };
    hutch_tool called = { sizeof called, .name = bytes_is(bytes_of(effect[0]), "call") ? effect[1] : NULL };
    credentials held;
    hutch_error err;
    bool ok = credentials_read(given, &held, &options) &&
              (tools_new(&called, called.name != NULL, &t->tools, &err) == HUTCH_OK || complain("%s", err.message));
    if (ok && authority_new(&options, t->tools, &t->auth, &err) != HUTCH_OK)
        ok = err.status == HUTCH_BAD_POLICY ? complain("%s: %s", file->path, err.message) : complain("%s", err.message);
    credentials_free(&held);
    return ok;
}

static void add_part(buf *out, bool as_json, const char *label, bytes text)
{
    if (as_json) {
        buf_printf(out, ",\"%s\":%s", label, text.len ? "" : "null");
        if (text.len)
            json_write_string(out, text);
    } else if (text.len) {
        buf_printf(out, "\n%s: ", label);
        text_add_escaped(out, text);
    }
}

static bool print(const trial *t, bool as_json)
{
    static const char *const words[] = { [VERDICT_DENY] = "deny", [VERDICT_ALLOW] = "allow", [VERDICT_ASK] = "ask" };
    buf out = { 0 };
    buf_printf(&out, as_json ? "{\"verdict\":\"%s\"" : "%s", words[t->decision.verdict]);
    add_part(&out, as_json, "rule", t->decision.rule);
    add_part(&out, as_json, "reason", buf_bytes(&t->why));
    buf_add_text(&out, as_json ? "}" : "");
    bool printed = !out.failed && puts(buf_bytes(&out).ptr) >= 0 && fflush(stdout) == 0;
    buf_free(&out);
    return printed || complain("cannot write to standard output");
}

int policy_explain(const settings *given, const policy_file *file, char **effect)
{
    trial t = { 0 };
    bool ok = open_trial(given, file, effect, &t);
    for (size_t i = 0; ok && i < given->after.count; i++)
        ok = suppose(&t, given->after.at[i]);
    ok = ok && try_effect(&t, effect) && print(&t, given->json);
    authority_free(t.auth);
    tools_free(t.tools);
    arena_free(&t.arena);
    buf_free(&t.why);
    if (!ok)
        return STATUS_TROUBLE;
    return t.decision.verdict == VERDICT_ALLOW ? 0 : t.decision.verdict == VERDICT_ASK ? STATUS_PAUSED : 1;
}
