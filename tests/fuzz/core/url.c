/* Sections: a URL or an address; a reference to resolve against it; two patterns of `fetch` rules; a request as JSON;
 * the headers and the body of its response. */
#include "targets.h"

#include "core/net/ip.h"
#include "core/net/response.h"

static void check_address(bytes text)
{
    ip_address address, again;
    if (!ip_parse(text, &address))
        return;
    buf written = { 0 };
    ip_write(&written, &address);
    size_t bracket = written.ptr[0] == '[';
    HOLDS(ip_parse((bytes){ written.ptr + bracket, written.len - 2 * bracket }, &again));
    HOLDS(memcmp(&address, &again, sizeof address) == 0 && ip_scope_of(&address) <= IP_RESERVED);
    buf_free(&written);
}

/* It has one spelling, and nothing in it could split a request line. */
static void check_url(arena *a, const url *u)
{
    url again;
    for (size_t i = 0; i < u->text.len; i++)
        HOLDS(u->text.ptr[i] > ' ' && u->text.ptr[i] < 0x7F && u->text.ptr[i] != '#');
    HOLDS(url_parse(a, u->text, &again, NULL) == HUTCH_OK);
    SAME(u->text, again.text);
    SAME(u->host, again.host);
    SAME(u->loose_path, again.loose_path);
    HOLDS(u->port == again.port && u->host_is_address == again.host_is_address);
    HOLDS(!memmem(u->loose_path.ptr, u->loose_path.len, "/../", 4));
}

static void check_patterns(arena *a, const url *u, bytes wide_text, bytes narrow_text)
{
    url_pattern wide, narrow;
    const char *problem;
    fetch_request asked = request_for_policy(&(request){ BYTES("GET"), *u });
    if (url_pattern_parse(a, wide_text, &wide, &problem) != HUTCH_OK ||
        url_pattern_parse(a, narrow_text, &narrow, &problem) != HUTCH_OK)
        return;
    truth by_wide = url_pattern_match(&wide, &asked), by_narrow = url_pattern_match(&narrow, &asked);
    HOLDS(!(url_pattern_covers(&wide, &narrow) && by_narrow == TRUTH_YES && by_wide == TRUTH_NO));
}

/* What the journal holds of a request reads back as the same request. */
static void check_request(arena *a, const request *r)
{
    buf written = { 0 }, rewritten = { 0 };
    request again;
    for (size_t i = 0; i < r->header_count; i++)
        HOLDS(header_name_is_sound(r->headers[i].name) &&
              strcspn(as_text(r->headers[i].value), "\r\n") == r->headers[i].value.len);
    request_write(&written, r);
    const json *value = json_or_null(a, buf_bytes(&written));
    HOLDS(value && request_read(a, value, &again, NULL) == HUTCH_OK);
    request_write(&rewritten, &again);
    SAME(buf_bytes(&written), buf_bytes(&rewritten));
    buf_free(&written);
    buf_free(&rewritten);
}

static void check_response(arena *a, request *r, bytes headers, bytes body)
{
    static const uint32_t statuses[] = { 200, 302, 303, 307 };
    static secrets all;
    const hutch_secret_header key = { sizeof key, "https://*.example.com", "authorization", "Bearer 0123456789" };
    HOLDS(all.count ||
          secrets_read(&(hutch_options){ .secret_headers = &key, .secret_header_count = 1 }, &all, NULL) == HUTCH_OK);
    hutch_response given = {
        sizeof given, statuses[body.len % COUNT(statuses)], 0, "", headers.ptr, headers.len, body.ptr, body.len
    };
    reception got = { 0 };
    response_receive(a, r, &given, &all, 1 << 16, &got);
    if (got.next.len) {
        request next;
        const json *value = json_or_null(a, buf_bytes(&got.next));
        HOLDS(value);
        if (request_read(a, value, &next, NULL) == HUTCH_OK)
            check_request(a, &next);
    }
    buf_free(&got.answer);
    buf_free(&got.next);
}

void fuzz_url(bytes input)
{
    arena a = { 0 };
    bytes text = next_section(&input), reference = next_section(&input);
    bytes wide = next_section(&input), narrow = next_section(&input);
    url base, resolved;
    hutch_error err;
    check_address(text);
    if (url_parse(&a, text, &base, &err) == HUTCH_OK) {
        check_url(&a, &base);
        check_patterns(&a, &base, wide, narrow);
        if (url_resolve(&a, &base, reference, &resolved, &err) == HUTCH_OK)
            check_url(&a, &resolved);
    }
    request r;
    const json *value = json_or_null(&a, next_section(&input));
    if (value && value->type == JSON_OBJECT) {
        response_read(&a, value, &(hutch_response){ 0 }, &err);
        if (request_read(&a, value, &r, &err) == HUTCH_OK) {
            check_request(&a, &r);
            bytes headers = next_section(&input);
            check_response(&a, &r, headers, next_section(&input));
        }
    }
    arena_free(&a);
}
