#include "core/run/fetch.h"

#include "core/base/utf8.h"
#include "core/net/ip.h"
#include "core/net/response.h"
#include "core/run/stop.h"

const tool fetch_tool = { .name = { REQUEST_NAME, sizeof REQUEST_NAME - 1 }, .index = UINT32_MAX };

static hutch_status read_request(arena *a, bytes text, request *out, hutch_error *err)
{
    json *value;
    hutch_status status = json_parse(a, text, JSON_DEEPEST, &value, err);
    return status == HUTCH_OK ? request_read(a, value, out, err) : status;
}

/* Addresses */

static bool allows_address(hutch_sandbox *box, const request *r, const ip_address *address)
{
    ip_scope scope = ip_scope_of(address);
    if (scope == IP_PUBLIC)
        return true;
    buf host = { 0 };
    ip_write(&host, address);
    fetch_request target = request_for_policy(r);
    bool is_allowed =
        !host.failed && authority_allows_address(box->authority, &target, buf_bytes(&host), scope == IP_LOOPBACK);
    buf_free(&host);
    return is_allowed;
}

/* A host that is an address needs no resolver to be refused. */
static bool allows_host(hutch_sandbox *box, const request *r)
{
    bytes host = r->url.host;
    if (host.ptr[0] == '[')
        host = (bytes){ host.ptr + 1, host.len - 2 };
    ip_address address;
    return !r->url.host_is_address || (ip_parse(host, &address) && allows_address(box, r, &address));
}

static hutch_status find_request(hutch_sandbox *box, uint64_t id, call **out, hutch_error *err)
{
    hutch_status status = broker_find_owed(box, id, out, err);
    if (status == HUTCH_OK && (*out)->tool != &fetch_tool)
        return fail(err, HUTCH_INVALID, "%llu is a tool call, and not a request", (unsigned long long)id);
    return status;
}

hutch_status hutch_check_address(hutch_sandbox *box, uint64_t id, const char *text, hutch_error *err)
{
    call *c;
    hutch_status status = find_request(box, id, &c, err);
    if (status != HUTCH_OK)
        return status;
    if (!c->awaited)
        return fail(err, HUTCH_BAD_STATE, "request %llu was abandoned", (unsigned long long)id);
    ip_address address;
    if (!ip_parse(bytes_of(text), &address))
        return fail(err, HUTCH_INVALID, "\"%.60s\" is not an IP address", text ? text : "");
    if (ip_scope_of(&address) == IP_PUBLIC)
        return HUTCH_OK;
    arena scratch = { 0 };
    request r;
    status = read_request(&scratch, call_args(c), &r, err);
    if (status == HUTCH_OK && !allows_address(box, &r, &address))
        status = fail(err, HUTCH_INVALID, "%s is not a public address, and no rule names it", text);
    arena_free(&scratch);
    return status;
}

/* Deciding */

static void write_label(buf *out, bytes method, bytes address)
{
    buf_reset(out);
    buf_add_char(out, REQUEST_NAME[0]);
    if (header_name_is_sound(method))
        buf_add(out, utf8_clip(method, 32));
    buf_add_char(out, ' ');
    buf_add(out, utf8_clip(address, URL_LONGEST));
}

static bytes text_of(const json *value)
{
    return value && value->type == JSON_STRING ? value->text : BYTES("");
}

static call_verdict judge(hutch_sandbox *box, const request *r, admission how, bytes *rule, buf *why)
{
    fetch_request target = request_for_policy(r);
    decision decided = authority_decide_fetch(box->authority, &target, how, why);
    if (decided.verdict != VERDICT_DENY && !allows_host(box, r)) {
        decided = (decision){ .verdict = VERDICT_DENY };
        buf_printf(why, "%s %.*s is denied: that is not a public address, and no `allow fetch` rule names it.",
                   r->method.ptr, BYTES_ARG(r->url.origin));
    }
    if (decided.verdict == VERDICT_DENY && r->redirects)
        buf_add_text(why, " (A redirect led there.)");
    *rule = decided.rule;
    return call_verdict_of(decided.verdict);
}

call_verdict fetch_weigh(hutch_sandbox *box, call *c, bytes text, admission how, bytes *rule, buf *why)
{
    broker *b = &box->broker;
    c->tool = &fetch_tool;
    json *value = NULL;
    request r;
    hutch_error err;
    hutch_status status =
        text.len > box->limits.value_bytes
            ? fail(&err, HUTCH_INVALID, "it is past the limit on the size of a value (value_mb = %g); send less",
                   (double)box->limits.value_bytes / (1 << 20))
            : json_parse(&b->scratch, text, JSON_DEEPEST, &value, &err);
    if (status == HUTCH_OK)
        status = request_read(&b->scratch, value, &r, &err);
    if (status != HUTCH_OK) {
        write_label(&b->label, text_of(json_get(value, "method")), text_of(json_get(value, "url")));
        buf_printf(why, "The request was not made: %s.", err.message);
        c->answer = text.len > box->limits.value_bytes ? MESSAGE_TOO_BIG : MESSAGE_BAD_CALL;
        return CALL_INVALID;
    }
    write_label(&b->label, r.method, r.url.text);
    request_write(&b->args, &r);
    b->args.failed |= b->label.failed;
    c->answer = MESSAGE_DENIED;
    return judge(box, &r, how, rule, why);
}

/* Sending */

typedef struct {
    arena *arena;
    const char **lines;
    size_t count;
    bool failed;
} header_lines;

/* The first header with a name is the one that is sent. */
static void add_line(header_lines *to, header h)
{
    for (size_t i = 0; i < to->count; i++)
        if (bytes_starts(bytes_of(to->lines[i]), h.name) && to->lines[i][h.name.len] == ':')
            return;
    char *line = arena_alloc(to->arena, h.name.len + strlen(": ") + h.value.len + 1);
    to->failed |= !line;
    if (!line)
        return;
    memcpy(line, h.name.ptr, h.name.len);
    line[h.name.len] = ':';
    line[h.name.len + 1] = ' ';
    memcpy(line + h.name.len + 2, h.value.ptr, h.value.len);
    to->lines[to->count++] = line;
}

static bool list_headers(const secrets *all, const request *r, arena *a, hutch_request *out)
{
    header_lines list = { a, (const char **)arena_alloc(a, (all->count + r->header_count + 1) * sizeof(char *)) };
    if (!list.lines)
        return false;
    for (size_t i = 0; i < all->count; i++)
        if (secret_applies(&all->at[i], r))
            add_line(&list, all->at[i].header);
    /* An echoed secret could not be found in a body that stays packed. */
    if (r->decompress || list.count)
        add_line(&list,
                 (header){ BYTES("accept-encoding"), r->decompress ? BYTES("gzip, deflate") : BYTES("identity") });
    for (size_t i = 0; i < r->header_count; i++)
        add_line(&list, r->headers[i]);
    out->headers = list.lines;
    out->header_count = list.count;
    return !list.failed;
}

bool fetch_make_event(hutch_sandbox *box, const call *c)
{
    arena *a = &box->broker.outgoing;
    arena_free(a);
    request r;
    hutch_request *out = arena_alloc(a, sizeof *out);
    if (!out || read_request(a, call_args(c), &r, NULL) != HUTCH_OK)
        return false;
    bool is_bracketed = r.url.host.ptr[0] == '[';
    *out = (hutch_request){
        .timeout_ms = box->limits.tool_ms,
        .most_bytes = box->limits.value_bytes,
        .port = r.url.port,
        .is_https = bytes_is(r.url.scheme, "https"),
        .method = r.method.ptr,
        .url = r.url.text.ptr,
        .host = arena_copy(a, is_bracketed ? (bytes){ r.url.host.ptr + 1, r.url.host.len - 2 } : r.url.host),
        .target = r.url.path.ptr,
        .body = r.body.ptr,
        .body_len = r.body.len,
    };
    box->event = (hutch_event){ .kind = HUTCH_EVENT_FETCH, .id = c->id, .request = out };
    return out->host && list_headers(&box->secrets, &r, a, out);
}

/* Answering */

void fetch_answer_take(hutch_sandbox *box, call *c, const hutch_response *response, int64_t now_ms)
{
    arena scratch = { 0 };
    request r;
    reception got = { 0 };
    if (read_request(&scratch, call_args(c), &r, NULL) == HUTCH_OK)
        response_receive(&scratch, &r, response, &box->secrets, box->limits.value_bytes, &got);
    else
        got.answer.failed = true;
    arena_free(&scratch);
    buf_free(&c->data);
    c->data = got.answer;
    c->data.failed |= got.next.failed;
    c->http_status = got.status;
    if (got.next.len && !c->data.failed) {
        journal_entry entry = { ENTRY_ANSWER, .time = now_ms, .id = c->id, .number = MESSAGE_VALUE };
        entry.check = got.status;
        entry.note = buf_bytes(&got.next);
        if (sandbox_record(box, &entry))
            broker_redirect(box, c, entry.note);
        call_free(c);
    } else {
        broker_answer_take(box, c, got.kind, now_ms);
    }
    buf_free(&got.next);
}

static hutch_status read_settlement(arena *a, bytes text, hutch_response *out, hutch_error *err)
{
    json *value;
    hutch_status status = json_parse(a, text, JSON_DEEPEST, &value, err);
    return status == HUTCH_OK ? response_read(a, value, out, err) : status;
}

hutch_status fetch_check_settlement(bytes value, hutch_error *err)
{
    arena scratch = { 0 };
    hutch_response unused;
    hutch_status status = read_settlement(&scratch, value, &unused, err);
    arena_free(&scratch);
    return status;
}

void fetch_settle_take(hutch_sandbox *box, call *c, bytes value, int64_t now_ms)
{
    arena scratch = { 0 };
    hutch_error err;
    hutch_response response = { .failure = HUTCH_FETCH_BROKE, .reason = err.message };
    read_settlement(&scratch, value, &response, &err);
    fetch_answer_take(box, c, &response, now_ms);
    arena_free(&scratch);
}

hutch_status hutch_reply_fetch(hutch_sandbox *box, uint64_t id, const hutch_response *given, hutch_error *err)
{
    call *c;
    hutch_response response;
    hutch_status status = read_sized(&response, sizeof response, given, "hutch_response", err);
    if (status != HUTCH_OK || (status = find_request(box, id, &c, err)) != HUTCH_OK)
        return status;
    if ((!response.headers && response.headers_len) || (!response.body && response.body_len))
        return fail(err, HUTCH_INVALID, "`headers` or `body` is NULL, but its length is not 0");
    c->http_status = response.failure ? 0 : response.status;
    if (!broker_claim(box, c))
        return broker_log_late_take(box, c, response.failure ? MESSAGE_TOOL_FAILED : MESSAGE_VALUE, (bytes){ 0 }, err);
    fetch_answer_take(box, c, &response, clock_now_ms(&box->run.clock));
    broker_flush_answer(box);
    return HUTCH_OK;
}

void fetch_describe(const hutch_sandbox *box, buf *out)
{
    if (!authority_might_fetch(box->authority))
        return;
    buf_printf(out,
               "`fetch` and `curl` reach only the URLs that the `fetch` rules allow, redirects included. A request "
               "counts as a call, may take %g s, and its response is a value.\n",
               (double)box->limits.tool_ms / 1000);
    for (size_t i = 0; i < box->secrets.count; i++)
        buf_printf(out, "The header `%.*s` is added for you on %s.\n", BYTES_ARG(box->secrets.at[i].header.name),
                   box->secrets.at[i].pattern_text.ptr);
}
