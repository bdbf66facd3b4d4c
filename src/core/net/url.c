#include "core/net/url.h"

#include "core/net/ascii.h"
#include "core/net/ip.h"

enum { LONGEST_HOST = 253, HTTP_PORT = 80, HTTPS_PORT = 443 };

/* Takes from *rest all that precedes the first of `stops`. */
static bytes take_until(bytes *rest, const char *stops)
{
    size_t len = 0;
    while (len < rest->len && !ascii_is_among(rest->ptr[len], stops))
        len++;
    bytes taken = { rest->ptr, len };
    *rest = bytes_from(*rest, len);
    return taken;
}

static bool skip(bytes *rest, bytes prefix)
{
    bool is_there = bytes_starts(*rest, prefix);
    *rest = bytes_from(*rest, is_there ? prefix.len : 0);
    return is_there;
}

/* These return what is wrong, or NULL. */

static const char *write_name(buf *out, bytes name)
{
    if (name.len == 0 || name.len > LONGEST_HOST)
        return "its host is missing or too long";
    size_t label = 0;
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        if (c == '.' ? i == label || i + 1 == name.len : !ascii_is_alnum(c) && c != '-' && c != '_')
            return "its host may hold only ASCII letters, digits, \"-\" and \"_\", between single dots";
        label = c == '.' ? i + 1 : label;
        buf_add_char(out, ascii_lower(c));
    }
    /* A resolver would read these as addresses: 2130706433, 0x7f.1, 0177.0.0.1. */
    bytes last = bytes_from(name, label);
    bool is_hex = skip(&last, BYTES("0x")) || skip(&last, BYTES("0X"));
    for (size_t i = 0; i < last.len; i++)
        if (is_hex ? ascii_hex(last.ptr[i]) < 0 : !ascii_is_digit(last.ptr[i]))
            return NULL;
    return "an IPv4 address must be four decimal numbers, without leading zeros";
}

static const char *write_host(buf *out, bytes *rest, url *parts)
{
    bool is_bracketed = skip(rest, BYTES("["));
    bytes host = take_until(rest, is_bracketed ? "]" : ":");
    if (!is_bracketed && host.len && host.ptr[host.len - 1] == '.')
        host.len--;
    ip_address address;
    parts->host_is_address = ip_parse(host, &address);
    if (is_bracketed && !(parts->host_is_address && memchr(host.ptr, ':', host.len) && skip(rest, BYTES("]"))))
        return "its host is not an IPv6 address";
    if (!parts->host_is_address)
        return write_name(out, host);
    ip_write(out, &address);
    return NULL;
}

static const char *write_port(buf *out, bytes rest, url *parts)
{
    if (rest.len == 0 || bytes_is(rest, ":"))
        return NULL;
    bool is_sound = skip(&rest, BYTES(":"));
    uint32_t port = 0;
    for (size_t i = 0; is_sound && i < rest.len; i++) {
        port = port * 10 + (uint32_t)(rest.ptr[i] - '0');
        is_sound = ascii_is_digit(rest.ptr[i]) && port <= UINT16_MAX;
    }
    if (!is_sound || port == 0)
        return "its port must be a number from 1 to 65535";
    if (port != parts->port)
        buf_printf(out, ":%u", (unsigned)port);
    parts->port = (uint16_t)port;
    return NULL;
}

/* The byte that an escape at `at` stands for, or -1. */
static int escape_at(bytes text, size_t at)
{
    if (text.ptr[at] != '%' || text.len - at < 3 || ascii_hex(text.ptr[at + 1]) < 0 || ascii_hex(text.ptr[at + 2]) < 0)
        return -1;
    return ascii_hex(text.ptr[at + 1]) * 16 + ascii_hex(text.ptr[at + 2]);
}

static bool must_escape(char c, const char *also)
{
    return (uint8_t)c <= ' ' || (uint8_t)c > '~' || ascii_is_among(c, also);
}

#define NOT_IN_PATH "\"#%<>?`{}"

static void write_path(buf *out, bytes path)
{
    if (path.len == 0)
        buf_add_char(out, '/');
    for (size_t i = 0; i < path.len; i++) {
        int escaped = escape_at(path, i);
        char c = (char)(escaped < 0 ? path.ptr[i] : escaped);
        i += escaped < 0 ? 0 : 2;
        if (escaped < 0 ? must_escape(c, NOT_IN_PATH) : !ascii_is_alnum(c) && !ascii_is_among(c, "-._~"))
            buf_printf(out, "%%%02X", (uint8_t)c);
        else
            buf_add_char(out, c);
    }
}

static void write_query(buf *out, bytes query)
{
    for (size_t i = 0; i < query.len; i++)
        if (must_escape(query.ptr[i], "\"<>"))
            buf_printf(out, "%%%02X", (uint8_t)query.ptr[i]);
        else
            buf_add_char(out, query.ptr[i]);
}

static void write_loose_path(buf *out, bytes path)
{
    bool in_parameters = false;
    char last = 0;
    for (size_t i = 0; i < path.len; i++) {
        int escaped = escape_at(path, i);
        bool decodes = escaped >= 0 && !must_escape((char)escaped, NOT_IN_PATH);
        char c = (char)(!decodes ? path.ptr[i] : escaped == '\\' ? '/' : escaped);
        i += decodes ? 2 : 0;
        in_parameters = c == ';' || (in_parameters && c != '/');
        if (!in_parameters && !(c == '/' && last == '/'))
            buf_add_char(out, last = c);
    }
}

static bool has_dot_segment(bytes path)
{
    while (skip(&path, BYTES("/"))) {
        bytes segment = take_until(&path, "/");
        if (bytes_is(segment, ".") || bytes_is(segment, ".."))
            return true;
    }
    return false;
}

/* Sets the lengths of the parts. */
static const char *normalise(bytes rest, buf *text, buf *loose, url *parts)
{
    if (rest.len > URL_LONGEST)
        return "it is longer than 32 KB; send the data in the body";
    for (size_t i = 0; i < rest.len; i++)
        if ((uint8_t)rest.ptr[i] < ' ' || rest.ptr[i] == '\x7f')
            return "it holds a control character";
    bytes scheme = take_until(&rest, ":");
    bool is_https = ascii_equal_folded(scheme, BYTES("https"));
    if (!(is_https || ascii_equal_folded(scheme, BYTES("http"))) || !skip(&rest, BYTES("://")))
        return "it must start with http:// or https://";
    bytes authority = take_until(&rest, "/?#"), path = take_until(&rest, "?#"), query = take_until(&rest, "#");
    if (memchr(authority.ptr, '@', authority.len))
        return "it holds a user name or password; send an Authorization header instead";
    if (memchr(path.ptr, '\\', path.len))
        return "its path holds a backslash; write / or %5C";
    *parts = (url){ .scheme = is_https ? BYTES("https") : BYTES("http"), .port = is_https ? HTTPS_PORT : HTTP_PORT };
    buf_printf(text, "%s://", parts->scheme.ptr);
    size_t host_at = text->len;
    const char *problem = write_host(text, &authority, parts);
    parts->host.len = text->len - host_at;
    if (problem || (problem = write_port(text, authority, parts)))
        return problem;
    parts->origin.len = text->len;
    write_path(text, path);
    parts->path.len = text->len - parts->origin.len;
    write_loose_path(loose, bytes_from(buf_bytes(text), parts->origin.len));
    write_query(text, query);
    if (text->len > URL_LONGEST)
        return "it is longer than 32 KB; send the data in the body";
    return has_dot_segment(buf_bytes(loose)) ? "its path has a \".\" or \"..\" segment, perhaps in escapes" : NULL;
}

hutch_status url_parse(arena *a, bytes given, url *out, hutch_error *err)
{
    buf text = { 0 }, loose = { 0 };
    url parts = { 0 };
    const char *problem = normalise(given.len ? given : BYTES(""), &text, &loose, &parts);
    if (!problem && !text.failed && !loose.failed) {
        parts.text = (bytes){ arena_copy(a, buf_bytes(&text)), text.len };
        parts.loose_path = (bytes){ arena_copy(a, buf_bytes(&loose)), loose.len };
    }
    buf_free(&text);
    buf_free(&loose);
    if (problem)
        return fail(err, HUTCH_INVALID, "the URL is refused: %s", problem);
    if (!parts.text.ptr || !parts.loose_path.ptr)
        return fail_memory(err);
    parts.origin.ptr = parts.text.ptr;
    parts.host.ptr = parts.text.ptr + parts.scheme.len + strlen("://");
    parts.path.ptr = parts.text.ptr + parts.origin.len;
    parts.query = bytes_from(parts.text, parts.origin.len + parts.path.len);
    *out = parts;
    return HUTCH_OK;
}

/* References */

/* Drops the last segment of the path that begins at `root`, with its slash. */
static void drop_segment(buf *out, size_t root)
{
    size_t len = out->len;
    while (len > root && out->ptr[--len] != '/')
        ;
    buf_truncate(out, len);
}

static void add_segments(buf *out, size_t root, bytes path)
{
    for (bool more = true; more;) {
        bytes segment = take_until(&path, "/");
        more = skip(&path, BYTES("/"));
        bool is_dots = bytes_is(segment, ".") || bytes_is(segment, "..");
        if (is_dots && segment.len == 2)
            drop_segment(out, root);
        if (!is_dots || !more)
            buf_printf(out, "/%.*s", is_dots ? 0 : (int)segment.len, segment.ptr);
    }
}

hutch_status url_resolve(arena *a, const url *base, bytes reference, url *out, hutch_error *err)
{
    if (reference.len == 0 || reference.len > URL_LONGEST || memchr(reference.ptr, 0, reference.len))
        return url_parse(a, reference.len ? reference : base->text, out, err);
    bytes rest = reference, scheme = take_until(&rest, ":/?#");
    if (!skip(&rest, BYTES(":"))) {
        rest = reference;
        scheme = base->scheme;
    } else if (!bytes_starts(rest, BYTES("//"))) {
        return url_parse(a, reference, out, err);
    }
    buf text = { 0 };
    bool has_host = skip(&rest, BYTES("//"));
    bytes authority = has_host ? take_until(&rest, "/?#") : bytes_from(base->origin, base->scheme.len + strlen("://"));
    buf_printf(&text, "%.*s://%.*s", BYTES_ARG(scheme), BYTES_ARG(authority));
    size_t root = text.len;
    bytes path = take_until(&rest, "?#");
    if (skip(&path, BYTES("/")) || has_host) {
        add_segments(&text, root, path);
    } else if (path.len) {
        buf_add(&text, base->path);
        drop_segment(&text, root);
        add_segments(&text, root, path);
    } else {
        buf_add(&text, base->path);
        rest = bytes_starts(rest, BYTES("?")) ? rest : base->query;
    }
    buf_add(&text, rest);
    hutch_status status = text.failed ? fail_memory(err) : url_parse(a, buf_bytes(&text), out, err);
    buf_free(&text);
    return status;
}
