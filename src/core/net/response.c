#include "core/net/response.h"

#include "core/base/mem.h"
#include "core/base/utf8.h"
#include "core/net/ascii.h"

#include <zlib.h>

enum { LONGEST_HEAD = 256 << 10, LONGEST_DETAIL = 400, PIECE = 64 << 10 };

/* Failures */

static void start_failure(reception *out, guest_message kind, const char *code, const request *r)
{
    out->kind = kind;
    buf_reset(&out->answer);
    buf_printf(&out->answer, "%s: %s %.*s ", code, r->method.ptr, BYTES_ARG(utf8_clip(r->url.text, LONGEST_DETAIL)));
}

static void fail_with(reception *out, const char *code, const request *r, const char *what, bytes detail)
{
    start_failure(out, MESSAGE_TOOL_FAILED, code, r);
    buf_printf(&out->answer, "%s%s", what, detail.len ? ": " : "");
    utf8_add_repaired(&out->answer, utf8_clip(detail, LONGEST_DETAIL));
}

static void fail_too_big(reception *out, const request *r, uint64_t most_bytes)
{
    start_failure(out, MESSAGE_TOO_BIG, "EFBIG", r);
    buf_printf(&out->answer,
               "was made, but its response is past the limit on the size of a value (value_mb = %g). Ask for less, "
               "as with a Range header.",
               (double)most_bytes / (1 << 20));
}

static void explain_failure(const request *r, uint32_t failure, bytes detail, uint64_t most_bytes, reception *out)
{
    static const struct {
        const char *code, *what;
    } failures[] = {
        [HUTCH_FETCH_BROKE] = { "ECONNRESET", "failed" },
        [HUTCH_FETCH_NO_NAME] = { "ENOTFOUND", "could not resolve its host" },
        [HUTCH_FETCH_NO_CONNECTION] = { "ECONNREFUSED", "could not connect" },
        [HUTCH_FETCH_TLS] = { "EPROTO", "could not set up TLS" },
        [HUTCH_FETCH_CERTIFICATE] = { "ECERT", "met a certificate that is not trusted" },
        [HUTCH_FETCH_TIMED_OUT] = { "ETIMEDOUT", "timed out, and may still take effect" },
    };
    if (failure == HUTCH_FETCH_TOO_BIG) {
        fail_too_big(out, r, most_bytes);
    } else if (failure == HUTCH_FETCH_ADDRESS) {
        out->kind = MESSAGE_DENIED;
        buf_printf(&out->answer,
                   "%s %.*s is denied: its host resolves to a loopback, private or link-local address, and no `allow "
                   "fetch` rule names that address.",
                   r->method.ptr, BYTES_ARG(utf8_clip(r->url.text, LONGEST_DETAIL)));
    } else {
        failure = failure < COUNT(failures) && failures[failure].code ? failure : HUTCH_FETCH_BROKE;
        fail_with(out, failures[failure].code, r, failures[failure].what, detail);
    }
}

/* The head */

/* Passes over lines that are not headers. */
static bool next_header(bytes *rest, header *out)
{
    while (rest->len) {
        const char *end = memchr(rest->ptr, '\n', rest->len);
        bytes line = { rest->ptr, end ? (size_t)(end - rest->ptr) : rest->len };
        *rest = bytes_from(*rest, line.len + (end != NULL));
        const char *colon = memchr(line.ptr, ':', line.len);
        out->name = (bytes){ line.ptr, colon ? (size_t)(colon - line.ptr) : 0 };
        if (header_name_is_sound(out->name)) {
            out->value = header_trim(bytes_from(line, out->name.len + 1));
            return true;
        }
    }
    return false;
}

static bytes find_header(bytes head, const char *name)
{
    for (header h; next_header(&head, &h);)
        if (ascii_equal_folded(h.name, bytes_of(name)))
            return h.value;
    return (bytes){ 0 };
}

static void add_line_end(buf *out, bytes text)
{
    for (size_t i = 0; i < text.len; i++)
        buf_add_char(out, (char)(text.ptr[i] == 0 || ascii_is_among(text.ptr[i], "\r\n") ? ' ' : text.ptr[i]));
    buf_add_text(out, "\r\n");
}

static void write_head(buf *out, const hutch_response *given)
{
    buf_printf(out, "HTTP/1.1 %u ", given->status);
    add_line_end(out, utf8_clip(bytes_of(given->reason), LONGEST_DETAIL));
    bytes rest = { given->headers, given->headers_len };
    for (header h; next_header(&rest, &h);) {
        buf_printf(out, "%.*s: ", BYTES_ARG(h.name));
        add_line_end(out, h.value);
    }
    buf_add_text(out, "\r\n");
}

/* The body */

static void *zlib_alloc(void *unused, unsigned count, unsigned size)
{
    return mem_alloc((size_t)count * size);
}

static void zlib_free(void *unused, void *block)
{
    mem_free(block);
}

/* Stops soon after `most_bytes`. False if the data is damaged or cut short. */
static bool inflate_all(bytes packed, bool is_gzip, uint64_t most_bytes, buf *out)
{
    enum { GZIP_BITS = MAX_WBITS + 16, GZIP_MAGIC = 0x1f };
    const uint8_t *in = (const uint8_t *)packed.ptr;
    bool is_wrapped = packed.len > 1 && (in[0] & 0xf) == Z_DEFLATED && (in[0] << 8 | in[1]) % 31 == 0;
    z_stream stream = { (Bytef *)in, (uInt)packed.len, .zalloc = zlib_alloc, .zfree = zlib_free };
    if (inflateInit2(&stream, is_gzip ? GZIP_BITS : is_wrapped ? MAX_WBITS : -MAX_WBITS) != Z_OK)
        return false;
    int state = Z_OK;
    while (state == Z_OK && out->len <= most_bytes && (stream.next_out = (Bytef *)buf_extend(out, PIECE))) {
        stream.avail_out = PIECE;
        state = inflate(&stream, Z_NO_FLUSH);
        buf_truncate(out, out->len - stream.avail_out);
        if (state == Z_STREAM_END && is_gzip && stream.avail_in && *stream.next_in == GZIP_MAGIC)
            state = inflateReset(&stream);
    }
    inflateEnd(&stream);
    return state == Z_STREAM_END;
}

static bool unpack(const request *r, bytes head, bytes packed, uint64_t most_bytes, buf *body, reception *out)
{
    bytes coding = r->decompress && packed.len ? find_header(head, "content-encoding") : (bytes){ 0 };
    bool is_gzip = ascii_equal_folded(coding, BYTES("gzip")) || ascii_equal_folded(coding, BYTES("x-gzip"));
    bool is_whole = true;
    if (is_gzip || ascii_equal_folded(coding, BYTES("deflate")))
        is_whole = inflate_all(packed, is_gzip, most_bytes, body);
    else if (ascii_equal_folded(coding, BYTES("br")) || ascii_equal_folded(coding, BYTES("zstd")) ||
             (coding.len && memchr(coding.ptr, ',', coding.len)))
        is_whole = false;
    else
        buf_add(body, packed);
    if (body->len > most_bytes)
        fail_too_big(out, r, most_bytes);
    else if (!is_whole)
        fail_with(out, "EBADMSG", r, "got a body that cannot be unpacked; its Content-Encoding is", coding);
    return is_whole && body->len <= most_bytes;
}

/* Redirects */

static bool is_redirect(uint32_t status)
{
    return (status >= 301 && status <= 303) || status == 307 || status == 308;
}

static void follow(arena *a, request *r, bytes location, bytes heads, reception *out)
{
    url target;
    hutch_error err;
    if (r->redirect == REDIRECT_ERROR) {
        fail_with(out, "ELOOP", r, "got an unexpected redirect", location);
    } else if (r->redirects >= r->most_redirects) {
        start_failure(out, MESSAGE_TOOL_FAILED, "ELOOP", r);
        buf_printf(&out->answer, "was redirected again after the most redirects allowed (%u)", r->most_redirects);
    } else if (url_resolve(a, &r->url, location, &target, &err) != HUTCH_OK) {
        fail_with(out, "EINVAL", r, "was redirected, but not followed", bytes_of(err.message));
    } else {
        r->heads = r->heads.ptr ? heads : r->heads;
        request_redirect(r, out->status, &target);
        request_write(&out->next, r);
    }
}

static void receive(arena *a, request *r, const hutch_response *given, const secrets *all, uint64_t most_bytes,
                    reception *out)
{
    buf heads = { 0 }, body = { 0 };
    buf_add(&heads, r->heads);
    write_head(&heads, given);
    secrets_mask(all, r, &heads);
    bytes head = heads.failed ? BYTES("") : bytes_from(buf_bytes(&heads), r->heads.len);
    bytes location = is_redirect(given->status) ? find_header(head, "location") : (bytes){ 0 };
    if (location.ptr && r->redirect != REDIRECT_MANUAL) {
        follow(a, r, location, buf_bytes(&heads), out);
    } else if (unpack(r, head, (bytes){ given->body, given->body_len }, most_bytes, &body, out)) {
        url target = { .text = BYTES("") };
        if (location.ptr)
            url_resolve(a, &r->url, location, &target, NULL);
        secrets_mask(all, r, &body);
        buf_printf(&out->answer, "%u %u %zu %zu %s %s\n", given->status, r->redirects, r->heads.len, head.len,
                   r->url.text.ptr, target.text.ptr);
        buf_add(&out->answer, buf_bytes(&heads));
        buf_add(&out->answer, buf_bytes(&body));
    }
    out->answer.failed |= heads.failed || body.failed;
    buf_free(&heads);
    buf_free(&body);
}

void response_receive(arena *a, request *r, const hutch_response *given, const secrets *all, uint64_t most_bytes,
                      reception *out)
{
    out->kind = MESSAGE_VALUE;
    if (given->failure) {
        buf detail = { 0 };
        buf_add(&detail, bytes_of(given->reason));
        secrets_mask(all, r, &detail);
        explain_failure(r, given->failure, buf_bytes(&detail), most_bytes, out);
        buf_free(&detail);
    } else if (given->status < 200 || given->status > 999 || given->headers_len > LONGEST_HEAD) {
        fail_with(out, "ECONNRESET", r, "got a status that is not HTTP's, or over 256 KB of headers", (bytes){ 0 });
    } else if (given->body_len > most_bytes) {
        fail_too_big(out, r, most_bytes);
    } else {
        out->status = given->status;
        receive(a, r, given, all, most_bytes, out);
    }
}

static bool read_headers(arena *a, const json *given, hutch_response *out)
{
    buf lines = { 0 };
    bool is_sound = given->type == JSON_OBJECT;
    for (const json *member = given->first; is_sound && member; member = member->next) {
        bytes value = { 0 };
        is_sound = header_name_is_sound(member->key) && header_text_read(a, member, &value);
        buf_printf(&lines, "%s: ", member->key.ptr);
        add_line_end(&lines, value);
    }
    out->headers = is_sound && !lines.failed ? arena_copy(a, buf_bytes(&lines)) : NULL;
    out->headers_len = lines.len;
    buf_free(&lines);
    return out->headers != NULL;
}

hutch_status response_read(arena *a, const json *value, hutch_response *out, hutch_error *err)
{
    const json *status = json_get(value, "status"), *headers = json_get(value, "headers");
    const json *body = json_get(value, "body");
    hutch_response found = { sizeof found, .status = status ? 0 : 200 };
    for (size_t i = 0; status && status->type == JSON_NUMBER && status->text.len == 3 && i < 3; i++)
        found.status =
            ascii_is_digit(status->text.ptr[i]) ? found.status * 10 + (uint32_t)(status->text.ptr[i] - '0') : 0;
    bytes content = { 0 };
    if (value->type != JSON_OBJECT || value->count != (uint32_t)(!!status + !!headers + !!body) || found.status < 200 ||
        (headers && !read_headers(a, headers, &found)) || (body && !body_read(a, body, &content)))
        return fail(err, HUTCH_INVALID,
                    "a response is an object with only `status` (from 200), `headers` (an object of texts) and `body` "
                    "(text or bytes)");
    found.body = content.ptr;
    found.body_len = content.len;
    *out = found;
    return HUTCH_OK;
}
