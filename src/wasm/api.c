/* The functions of hutch.h that take or give structs, in a form that JavaScript can call. It calls the rest as they
 * are. Options come as the JSON that js/src/protocol.ts describes, whose types the package has checked. */
#include "core/base/json.h"
#include "core/base/mem.h"
#include "wasm/js.h"

#include <stdlib.h>

enum { OPTIONS_DEPTH = 8 };

typedef struct {
    arena memory;
    bool failed;
} reader;

static const char *text_at(const json *object, const char *key)
{
    const json *member = json_get(object, key);
    return member ? member->text.ptr : NULL;
}

static uint64_t number_at(const json *object, const char *key)
{
    return json_get(object, key) ? strtoull(text_at(object, key), NULL, 10) : 0;
}

static bool is_set(const json *object, const char *key)
{
    return json_get(object, key) && json_get(object, key)->type == JSON_TRUE;
}

static void *address_at(const json *object, const char *key)
{
    return (void *)(uintptr_t)number_at(object, key); // NOLINT(performance-no-int-to-ptr)
}

/* An array with an item of `size` bytes for each of `list`. NULL if there is no list. */
static void *read_list(reader *r, const json *list, size_t size, void (*read)(const json *, void *), size_t *count)
{
    char *items = list ? arena_alloc(&r->memory, (list->count + 1) * size) : NULL;
    r->failed |= list && !items;
    *count = 0;
    if (items)
        JSON_EACH (item, list)
            read(item, items + size * (*count)++);
    return items;
}

static void read_word(const json *item, void *into)
{
    *(const char **)into = item->text.ptr;
}

static const char *const *read_words(reader *r, const json *object, const char *key, size_t *count)
{
    return (const char *const *)read_list(r, json_get(object, key), sizeof(char *), read_word, count);
}

static void read_tool(const json *item, void *into)
{
    *(hutch_tool *)into = (hutch_tool){
        .size = sizeof(hutch_tool),
        .timeout_ms = number_at(item, "timeout"),
        .name = text_at(item, "name"),
        .description = text_at(item, "description"),
        .input_schema = text_at(item, "input"),
        .output_schema = text_at(item, "output"),
    };
}

static void read_mount(const json *item, void *into)
{
    *(hutch_mount *)into =
        (hutch_mount){ sizeof(hutch_mount), number_at(item, "mode"), text_at(item, "hostPath"), text_at(item, "path") };
}

static void read_secret(const json *item, void *into)
{
    *(hutch_secret_header *)into = (hutch_secret_header){ sizeof(hutch_secret_header), text_at(item, "url"),
                                                          text_at(item, "name"), text_at(item, "value") };
}

static hutch_limits read_limits(const json *list)
{
    uint64_t figures[sizeof(hutch_limits) / sizeof(uint64_t)] = { sizeof(hutch_limits) };
    size_t count = 1;
    for (const json *item = list ? list->first : NULL; item && count < COUNT(figures); item = item->next)
        figures[count++] = strtoull(item->text.ptr, NULL, 10);
    hutch_limits limits;
    memcpy(&limits, figures, sizeof limits);
    return limits;
}

static void read_settings(reader *r, const json *settings, hutch_options *o)
{
    o->tools = read_list(r, json_get(settings, "tools"), sizeof *o->tools, read_tool, &o->tool_count);
    o->policy = text_at(settings, "policy");
    o->policy_len = o->policy ? json_get(settings, "policy")->text.len : 0;
    o->context = text_at(settings, "context");
    o->known_tools = read_words(r, settings, "knownTools", &o->known_tool_count);
    o->env = read_words(r, settings, "env", &o->env_count);
    o->timezone = text_at(settings, "timezone");
    o->mounts = read_list(r, json_get(settings, "mounts"), sizeof *o->mounts, read_mount, &o->mount_count);
    o->token = text_at(settings, "token");
    o->trusted_keys = read_words(r, settings, "trustedKeys", &o->trusted_key_count);
    o->audience = text_at(settings, "audience");
    o->revoked = read_words(r, settings, "revoked", &o->revoked_count);
    o->secret_headers = read_list(r, json_get(settings, "secretHeaders"), sizeof *o->secret_headers, read_secret,
                                  &o->secret_header_count);
    o->flags |= is_set(settings, "intercepts") ? HUTCH_INTERCEPT : 0;
}

static int32_t append_state(void *user, const char *data, size_t len, uint32_t durable)
{
    return js_write(durable ? WRITING_APPEND_DURABLY : WRITING_APPEND, data, len);
}

static int32_t replace_state(void *user, const char *data, size_t len)
{
    return js_write(WRITING_REPLACE, data, len);
}

static int32_t write_audit_line(void *user, const char *line, size_t len)
{
    return js_write(WRITING_AUDIT_LINE, line, len);
}

static hutch_status open_audit(reader *r, const json *given, hutch_audit **out, hutch_error *err)
{
    hutch_audit_options options = { sizeof options, text_at(given, "path"), .after = text_at(given, "after") };
    options.write = is_set(given, "writes") ? write_audit_line : NULL;
    options.redact = read_words(r, given, "redact", &options.redact_count);
    return r->failed ? fail_memory(err) : hutch_audit_new(&options, out, err);
}

static hutch_status open_with(reader *r, const json *given, hutch_options *options, bytes stored, hutch_sandbox **out,
                              hutch_error *err)
{
    const json *settings = json_get(given, "settings"), *origin = json_get(given, "origin");
    hutch_limits limits = read_limits(json_get(settings, "limits"));
    hutch_store store = { sizeof store, stored.ptr, stored.len, append_state };
    store.replace = is_set(json_get(origin, "store"), "canReplace") ? replace_state : NULL;
    options->limits = &limits;
    options->store = json_get(origin, "store") ? &store : NULL;
    options->flags = is_set(origin, "withoutVariables") ? HUTCH_WITHOUT_VARIABLES : 0;
    options->fork_of = address_at(origin, "forkOf");
    options->parent = address_at(origin, "parent");
    read_settings(r, settings, options);
    hutch_status status = r->failed ? fail_memory(err) : HUTCH_OK;
    if (status == HUTCH_OK && json_get(origin, "audit"))
        status = open_audit(r, json_get(origin, "audit"), &options->audit, err);
    if (status == HUTCH_OK)
        status = hutch_sandbox_new(options, out, err);
    hutch_audit_free(options->audit);
    options->limits = NULL;
    options->store = NULL;
    return status;
}

hutch_status FOR_JS(api_open)(const char *text, size_t text_len, const char *key, size_t key_len, const char *saved,
                              size_t saved_len, const char *stored, size_t stored_len, hutch_sandbox **out,
                              hutch_error *err)
{
    reader r = { 0 };
    json *given;
    hutch_options options = { sizeof options, .key = key, .key_len = key_len, .saved = saved, .saved_len = saved_len };
    hutch_status status = json_parse(&r.memory, (bytes){ text, text_len }, OPTIONS_DEPTH, &given, err);
    if (status == HUTCH_OK)
        status = open_with(&r, given, &options, (bytes){ stored, stored_len }, out, err);
    arena_free(&r.memory);
    return status;
}

hutch_status FOR_JS(api_replay)(const char *saved, size_t saved_len, const char *key, size_t key_len,
                                const char *figures, double until, hutch_sandbox **out, hutch_error *err)
{
    arena memory = { 0 };
    json *list = NULL;
    hutch_status status = json_parse(&memory, bytes_of(figures), OPTIONS_DEPTH, &list, err);
    hutch_limits limits = read_limits(list);
    arena_free(&memory);
    hutch_replay_options options = {
        sizeof options, saved, saved_len, key, key_len, &limits, (uint64_t)until, js_on_result,
    };
    return status == HUTCH_OK ? hutch_replay(&options, out, err) : status;
}

/* Without `code`, resumes. */
hutch_status FOR_JS(api_begin)(hutch_sandbox *box, const char *code, size_t code_len, uint32_t lang, const char *input,
                               size_t input_len, const char *name, bool streams, hutch_error *err)
{
    hutch_run given = { sizeof given, lang, name ? HUTCH_RUN_PROGRAM : 0, code, code_len, name };
    given.input = input;
    given.input_len = input_len;
    given.on_output = streams ? js_on_output : NULL;
    return code ? hutch_start(box, &given, err) : hutch_resume(box, &given, err);
}

static hutch_status tell_of_call(hutch_sandbox *box, const hutch_event *e)
{
    static const char problem[] = "The call was not made: the host ran out of memory or entropy.";
    hutch_data *key;
    size_t key_len;
    if (hutch_idempotency_key(box, e->id, &key, NULL) != HUTCH_OK)
        return hutch_reply_error(box, e->id, problem, strlen(problem), NULL);
    js_on_call(e->id, e->tool_index, e->args, e->args_len, hutch_data_get(key, &key_len));
    hutch_data_free(key);
    return HUTCH_OK;
}

/* Steps until the run is done or has to wait. */
hutch_status FOR_JS(api_drive)(hutch_sandbox *box, hutch_error *err)
{
    for (const hutch_event *e;;) {
        hutch_status status = hutch_step(box, &e, err);
        if (status != HUTCH_OK)
            return status;
        const hutch_request *q = e->request;
        switch (e->kind) {
        case HUTCH_EVENT_CALL:
            if (tell_of_call(box, e) != HUTCH_OK)
                return fail_memory(err);
            break;
        case HUTCH_EVENT_EFFECT:
            js_on_effect(e->id, e->tool, e->args, e->args_len);
            break;
        case HUTCH_EVENT_FETCH:
            js_on_fetch(e->id, q->method, q->url, q->host, q->port, q->is_https, q->target, q->headers, q->header_count,
                        q->body, q->body_len, (double)q->most_bytes);
            break;
        case HUTCH_EVENT_ABANDON:
            js_on_abandon(e->id);
            break;
        case HUTCH_EVENT_WAIT:
            js_on_wait((double)e->wait_ms);
            return HUTCH_OK;
        default:
            js_on_result(NULL, e->result);
            return HUTCH_OK;
        }
    }
}

hutch_status FOR_JS(api_reply_fetch)(hutch_sandbox *box, uint64_t id, uint32_t status, uint32_t failure,
                                     const char *reason, const char *headers, size_t headers_len, const char *body,
                                     size_t body_len, hutch_error *err)
{
    hutch_response response = { sizeof response, status, failure, reason, headers, headers_len, body, body_len };
    return hutch_reply_fetch(box, id, &response, err);
}

hutch_status FOR_JS(api_add_block)(bool is_first, const char *key_or_token, const char *policy, size_t policy_len,
                                   double expires, const char *audience, hutch_data **out, hutch_error *err)
{
    hutch_token_terms terms = { sizeof terms, policy, policy_len, (uint64_t)expires, audience };
    return (is_first ? hutch_token_new : hutch_token_narrow)(key_or_token, &terms, out, err);
}
