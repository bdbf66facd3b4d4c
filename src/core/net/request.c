#include "core/net/request.h"

#include "core/base/utf8.h"
#include "core/net/ascii.h"

#include <sodium/utils.h>

enum { LONGEST_METHOD = 32, MOST_HEADERS = 200, LONGEST_HEADER = 64 << 10, MOST_REDIRECTS = 50, USUAL_REDIRECTS = 20 };

static const char *const redirect_names[] = { "manual", "follow", "error" };

/* `words` has a space after each. */
static bool is_among(bytes word, const char *words)
{
    for (size_t len; *words; words += len + 1) {
        len = strcspn(words, " ");
        if (bytes_equal(word, (bytes){ words, len }))
            return true;
    }
    return false;
}

/* Headers */

bool header_name_is_sound(bytes name)
{
    for (size_t i = 0; i < name.len; i++)
        if (!ascii_is_alnum(name.ptr[i]) && !ascii_is_among(name.ptr[i], "!#$%&'*+-.^_`|~"))
            return false;
    return name.len > 0;
}

bytes header_trim(bytes value)
{
    while (value.len && ascii_is_among(value.ptr[0], " \t"))
        value = bytes_from(value, 1);
    while (value.len && ascii_is_among(value.ptr[value.len - 1], " \t\r"))
        value.len--;
    return value;
}

/* Servers that put headers in variables read "_" as "-". */
static bool steers_request(bytes name)
{
    char plain[32];
    for (size_t i = 0; i < name.len && i < sizeof plain; i++)
        plain[i] = (char)(name.ptr[i] == '_' ? '-' : name.ptr[i]);
    return name.len <= sizeof plain &&
           is_among((bytes){ plain, name.len },
                    "host forwarded x-forwarded-host x-host x-original-url x-rewrite-url x-http-method "
                    "x-http-method-override x-method-override transfer-encoding upgrade proxy proxy-authorization ");
}

hutch_status header_check(arena *a, bytes name, bytes value, const url *target, header *out, hutch_error *err)
{
    if (!header_name_is_sound(name) || name.len + value.len > LONGEST_HEADER)
        return fail(err, HUTCH_INVALID, "a header's name must be one word of ASCII, and a header at most 64 KB");
    for (size_t i = 0; i < value.len; i++)
        if (((uint8_t)value.ptr[i] < ' ' && value.ptr[i] != '\t') || value.ptr[i] == '\x7f')
            return fail(err, HUTCH_INVALID, "the header %.*s holds a line break or another control character",
                        BYTES_ARG(utf8_clip(name, 100)));
    char *lower = arena_copy(a, name);
    if (!lower)
        return fail_memory(err);
    for (size_t i = 0; i < name.len; i++)
        lower[i] = ascii_lower(lower[i]);
    *out = (header){ { lower, name.len }, header_trim(value) };
    bool is_own_host = target && bytes_is(out->name, "host") &&
                       ascii_equal_folded(out->value, bytes_from(target->origin, target->scheme.len + strlen("://")));
    if (is_own_host || is_among(out->name, "content-length connection proxy-connection keep-alive expect te trailer "))
        out->name.len = 0;
    else if (steers_request(out->name))
        return fail(err, HUTCH_INVALID,
                    "the header %s may not be set, as it could make a server act on another request than the one "
                    "that was checked; leave it out",
                    lower);
    return HUTCH_OK;
}

bool header_text_read(arena *a, const json *value, bytes *out)
{
    char *text = value->type == JSON_STRING ? arena_copy(a, value->text) : NULL;
    if (!text)
        return false;
    size_t len = 0;
    for (size_t i = 0; i < value->text.len; i++) {
        uint8_t lead = (uint8_t)text[i];
        if (lead > 0xc3)
            return false;
        text[len++] = (char)(lead < 0x80 ? lead : lead << 6 | (text[++i] & 0x3f));
    }
    *out = (bytes){ text, len };
    return true;
}

static void write_header_text(buf *out, bytes text)
{
    buf_add_char(out, '"');
    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = (uint8_t)text.ptr[i];
        if (c < ' ' || c > '~')
            buf_printf(out, "\\u%04x", c);
        else
            buf_add(out, c == '"' ? BYTES("\\\"") : c == '\\' ? BYTES("\\\\") : (bytes){ text.ptr + i, 1 });
    }
    buf_add_char(out, '"');
}

/* A later header takes the place of one with the same name. */
static hutch_status read_headers(arena *a, const json *given, request *r, hutch_error *err)
{
    if (!given)
        return HUTCH_OK;
    if (given->type != JSON_OBJECT || given->count > MOST_HEADERS)
        return fail(err, HUTCH_INVALID, "the headers must be an object with at most %d names", MOST_HEADERS);
    if (!(r->headers = arena_alloc(a, (given->count + 1) * sizeof *r->headers)))
        return fail_memory(err);
    JSON_EACH (member, given) {
        bytes value;
        header checked;
        if (!header_text_read(a, member, &value))
            return fail(err, HUTCH_INVALID, "a header's value must be text with no character above U+00FF");
        hutch_status status = header_check(a, member->key, value, &r->url, &checked, err);
        if (status != HUTCH_OK)
            return status;
        size_t at = 0;
        while (at < r->header_count && !bytes_equal(r->headers[at].name, checked.name))
            at++;
        r->headers[at] = checked;
        r->header_count += at == r->header_count && checked.name.len;
    }
    return HUTCH_OK;
}

static void drop_headers(request *r, const char *names)
{
    size_t kept = 0;
    for (size_t i = 0; i < r->header_count; i++)
        if (!is_among(r->headers[i].name, names))
            r->headers[kept++] = r->headers[i];
    r->header_count = kept;
}

/* Bodies */

bool body_read(arena *a, const json *value, bytes *out)
{
    if (value->type == JSON_STRING) {
        *out = value->text;
        return true;
    }
    const json *coded = json_tagged(value, JSON_TAG_BYTES);
    size_t room = coded ? coded->text.len / 4 * 3 + 1 : 0, len;
    char *content = coded ? arena_alloc(a, room) : NULL;
    if (!content || sodium_base642bin((uint8_t *)content, room, coded->text.ptr, coded->text.len, NULL, &len, NULL,
                                      sodium_base64_VARIANT_ORIGINAL) != 0)
        return false;
    *out = (bytes){ content, len };
    return true;
}

static void write_body(buf *out, bytes body)
{
    if (utf8_valid(body)) {
        json_write_string(out, body);
        return;
    }
    buf_add_text(out, "{\"" JSON_TAG_BYTES "\":\"");
    size_t size = sodium_base64_encoded_len(body.len, sodium_base64_VARIANT_ORIGINAL);
    char *to = buf_extend(out, size);
    if (to) {
        sodium_bin2base64(to, size, (const uint8_t *)body.ptr, body.len, sodium_base64_VARIANT_ORIGINAL);
        to[size - 1] = '"';
    }
    buf_add_char(out, '}');
}

/* Requests */

static bytes text_of(const json *object, const char *key)
{
    const json *value = json_get(object, key);
    return value && value->type == JSON_STRING ? value->text : BYTES("");
}

static bool flag_of(const json *object, const char *key)
{
    const json *value = json_get(object, key);
    return value && value->type == JSON_TRUE;
}

static uint32_t count_of(const json *object, const char *key, uint32_t otherwise)
{
    const json *value = json_get(object, key);
    if (!value || value->type != JSON_NUMBER)
        return otherwise;
    uint32_t count = 0;
    for (size_t i = 0; i < value->text.len && count <= MOST_REDIRECTS && ascii_is_digit(value->text.ptr[i]); i++)
        count = count * 10 + (uint32_t)(value->text.ptr[i] - '0');
    return count < MOST_REDIRECTS ? count : MOST_REDIRECTS;
}

static hutch_status read_method(arena *a, bytes given, request *r, hutch_error *err)
{
    char *method = arena_copy(a, utf8_clip(given, LONGEST_METHOD));
    if (!method)
        return fail_memory(err);
    bool is_word = given.len && given.len <= LONGEST_METHOD;
    for (size_t i = 0; is_word && i < given.len; i++) {
        method[i] = (char)(method[i] >= 'a' && method[i] <= 'z' ? method[i] - 'a' + 'A' : method[i]);
        is_word = (method[i] >= 'A' && method[i] <= 'Z') || method[i] == '-';
    }
    r->method = (bytes){ method, given.len };
    if (!is_word || is_among(r->method, "CONNECT TRACE TRACK "))
        return fail(err, HUTCH_INVALID, "the method must be a word such as GET or POST, and not CONNECT or TRACE");
    return HUTCH_OK;
}

hutch_status request_read(arena *a, const json *value, request *out, hutch_error *err)
{
    request r = {
        .redirects = count_of(value, "redirects", 0),
        .most_redirects = count_of(value, "most_redirects", USUAL_REDIRECTS),
        .decompress = flag_of(value, "decompress"),
        .keeps_method = flag_of(value, "keeps_method"),
        .left_origin = flag_of(value, "left_origin"),
    };
    for (redirect_mode mode = 0; mode < COUNT(redirect_names); mode++)
        r.redirect = bytes_is(text_of(value, "redirect"), redirect_names[mode]) ? mode : r.redirect;
    hutch_status status = read_method(a, text_of(value, "method"), &r, err);
    if (status == HUTCH_OK)
        status = url_parse(a, text_of(value, "url"), &r.url, err);
    if (status == HUTCH_OK)
        status = read_headers(a, json_get(value, "headers"), &r, err);
    if (status != HUTCH_OK)
        return status;
    const json *body = json_get(value, "body"), *heads = json_get(value, "heads");
    if ((body && body->type != JSON_NULL && !body_read(a, body, &r.body)) ||
        (heads && !header_text_read(a, heads, &r.heads)))
        return fail(err, HUTCH_INVALID, "the body must be text or bytes");
    if (r.body.ptr && bytes_is(r.method, "HEAD"))
        return fail(err, HUTCH_INVALID, "a HEAD request cannot have a body");
    *out = r;
    return HUTCH_OK;
}

void request_write(buf *out, const request *r)
{
    buf_printf(out, "{\"method\":\"%s\",\"url\":", r->method.ptr);
    json_write_string(out, r->url.text);
    buf_add_text(out, ",\"headers\":{");
    for (size_t i = 0; i < r->header_count; i++) {
        buf_printf(out, "%s\"%.*s\":", i ? "," : "", BYTES_ARG(r->headers[i].name));
        write_header_text(out, r->headers[i].value);
    }
    buf_add_text(out, "},\"body\":");
    if (r->body.ptr)
        write_body(out, r->body);
    else
        buf_add_text(out, "null");
    buf_printf(out, ",\"redirect\":\"%s\",\"redirects\":%u,\"most_redirects\":%u%s%s%s", redirect_names[r->redirect],
               r->redirects, r->most_redirects, r->decompress ? ",\"decompress\":true" : "",
               r->keeps_method ? ",\"keeps_method\":true" : "", r->left_origin ? ",\"left_origin\":true" : "");
    if (r->heads.ptr) {
        buf_add_text(out, ",\"heads\":");
        write_header_text(out, r->heads);
    }
    buf_add_char(out, '}');
}

void request_redirect(request *r, uint32_t status, const url *target)
{
    bool becomes_get = status == 303 ? !bytes_is(r->method, "HEAD") : status <= 302 && bytes_is(r->method, "POST");
    if (becomes_get) {
        r->method = r->keeps_method ? r->method : BYTES("GET");
        r->body = (bytes){ 0 };
        drop_headers(r, "content-type content-encoding content-language content-location ");
    }
    if (!bytes_equal(r->url.origin, target->origin)) {
        r->left_origin = true;
        drop_headers(r, "authorization cookie ");
    }
    r->url = *target;
    r->redirects++;
}

fetch_request request_for_policy(const request *r)
{
    return (fetch_request){ r->method, r->url.scheme, r->url.host, r->url.port, r->url.path };
}
