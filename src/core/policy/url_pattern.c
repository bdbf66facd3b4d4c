#include "core/policy/url_pattern.h"

#include "core/net/url.h"
#include "core/policy/glob.h"
#include "core/policy/path_pattern.h"

/* Servers differ on what a path means. A strict one keeps an escaped slash within its segment. A lenient one decodes
 * it, takes a backslash for a slash, and drops `;parameters` and empty segments. */
typedef enum { READ_STRICTLY, READ_LENIENTLY } reading;

static int hex_value(char c)
{
    return c >= '0' && c <= '9' ? c - '0' : (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

/* The byte that an escape at `at` stands for, or -1. */
static int escape_at(bytes path, size_t at)
{
    if (path.ptr[at] != '%' || at + 2 >= path.len || hex_value(path.ptr[at + 1]) < 0 || hex_value(path.ptr[at + 2]) < 0)
        return -1;
    return hex_value(path.ptr[at + 1]) << 4 | hex_value(path.ptr[at + 2]);
}

static bool ends_in_slash(const buf *b)
{
    return b->len && b->ptr[b->len - 1] == '/';
}

/* In a glob, what was escaped stays plain. */
static void read_path(bytes path, reading how, bool is_glob, buf *out)
{
    bool in_parameters = false;
    for (size_t at = 0; at < path.len; at++) {
        int escaped = escape_at(path, at);
        char c = (char)(escaped < 0 ? path.ptr[at] : escaped);
        at += escaped < 0 ? 0 : 2;
        bool is_plain = !is_glob || escaped >= 0;
        if (how == READ_LENIENTLY && (c == '/' || (c == '\\' && is_plain))) {
            in_parameters = false;
            buf_add_text(out, ends_in_slash(out) ? "" : "/");
        } else if (how == READ_LENIENTLY && (in_parameters || c == ';')) {
            in_parameters = true;
        } else if (how == READ_STRICTLY && (escaped == '/' || c == '%')) {
            buf_add_text(out, c == '/' ? "%2F" : "%25");
        } else {
            buf_add_text(out, is_glob && is_plain && !glob_is_plain((bytes){ &c, 1 }) ? "\\" : "");
            buf_add_char(out, c);
        }
    }
    if (how == READ_LENIENTLY && out->len > 1 && ends_in_slash(out))
        buf_truncate(out, out->len - 1);
}

static bool has(bytes text, const char *part)
{
    for (size_t at = 0; at < text.len; at++)
        if (text.ptr[at] == part[0] && bytes_starts(bytes_from(text, at), bytes_of(part)))
            return true;
    return false;
}

static hutch_status refuse(const char **problem, const char *text)
{
    *problem = text;
    return HUTCH_INVALID;
}

static hutch_status parse_path(arena *a, bytes path, url_pattern *out, const char **problem)
{
    if (has(path, "?") || has(path, "#"))
        return refuse(problem, "a rule names a path, and holds for any query or fragment; leave out the `?` or `#`");
    hutch_status status = HUTCH_OK;
    for (reading how = READ_STRICTLY; how <= READ_LENIENTLY && status == HUTCH_OK; how++) {
        buf text = { 0 };
        read_path(path.len ? path : BYTES("/**"), how, true, &text);
        out->paths[how] = (bytes){ text.failed ? NULL : arena_copy(a, buf_bytes(&text)), text.len };
        status = out->paths[how].ptr ? HUTCH_OK : HUTCH_NO_MEMORY;
        buf_free(&text);
    }
    if (status != HUTCH_OK)
        return status;
    const char *wrong = glob_problem(out->paths[READ_STRICTLY]);
    wrong = wrong ? wrong : path_pattern_problem(out->paths[READ_LENIENTLY]);
    return wrong ? refuse(problem, wrong) : HUTCH_OK;
}

/* The parser of requests spells the host, so that the two agree. */
static hutch_status parse_host_and_port(arena *a, bytes scheme, bytes text, url_pattern *out, const char **problem)
{
    bool any_port = text.len >= 2 && bytes_is(bytes_from(text, text.len - 2), ":*");
    text.len -= any_port ? 2 : 0;
    bool any_host = bytes_is(text, "*") || bytes_starts(text, BYTES("*:"));
    out->is_subdomain = bytes_starts(text, BYTES("*."));
    text = bytes_from(text, out->is_subdomain ? 2 : any_host);
    if (has(text, "*"))
        return refuse(problem, "a `*` can be the whole host, the whole port, or the start of `*.example.com`");
    if (has(text, "@"))
        return refuse(problem, "a rule cannot have a user or a password; attach a secret header instead");
    buf whole = { 0 };
    buf_add(&whole, scheme);
    buf_add_text(&whole, any_host ? "://any" : "://");
    buf_add(&whole, text);
    url parsed;
    hutch_status status = whole.failed ? HUTCH_NO_MEMORY : url_parse(a, buf_bytes(&whole), &parsed, NULL);
    buf_free(&whole);
    if (status == HUTCH_NO_MEMORY)
        return status;
    if (status != HUTCH_OK || has(text, "?") || has(text, "#") || parsed.port == 0 ||
        (out->is_subdomain && parsed.host_is_address))
        return refuse(problem,
                      "the host must be a name in ASCII (`xn--` for others), an IPv4 address or an IPv6 one in "
                      "brackets, and the port `*` or from 1 to 65535");
    out->scheme = parsed.scheme;
    out->host = any_host ? BYTES("") : parsed.host;
    out->port = any_port ? 0 : parsed.port;
    out->omits_port = !has(text, ":") || text.ptr[text.len - 1] == ']';
    return HUTCH_OK;
}

hutch_status url_pattern_parse(arena *a, bytes text, url_pattern *out, const char **problem)
{
    bytes scheme = bytes_starts(text, BYTES("https://")) ? BYTES("https") : BYTES("http");
    if (!bytes_starts(text, scheme) || !bytes_starts(bytes_from(text, scheme.len), BYTES("://")))
        return refuse(problem, "a URL starts with `https://` or `http://`; `https://*` is any host");
    text = bytes_from(text, scheme.len + 3);
    const char *slash = text.len ? memchr(text.ptr, '/', text.len) : NULL;
    size_t path_at = slash ? (size_t)(slash - text.ptr) : text.len;
    url_pattern made = { 0 };
    hutch_status status = parse_host_and_port(a, scheme, (bytes){ text.ptr, path_at }, &made, problem);
    if (status == HUTCH_OK)
        status = parse_path(a, bytes_from(text, path_at), &made, problem);
    if (status == HUTCH_OK)
        *out = made;
    return status;
}

bool url_pattern_names_host(const url_pattern *p)
{
    return p->host.len && !p->is_subdomain;
}

static bool matches_host(const url_pattern *p, bytes host)
{
    if (!p->is_subdomain)
        return p->host.len == 0 || bytes_equal(p->host, host);
    return host.len > p->host.len + 1 && host.ptr[host.len - p->host.len - 1] == '.' &&
           bytes_equal(bytes_from(host, host.len - p->host.len), p->host);
}

static bool is_read_alike(bytes path)
{
    for (size_t i = 1; i < path.len; i++) {
        char c = path.ptr[i];
        if (c == '%' || c == ';' || c == '\\' || (c == '/' && (path.ptr[i - 1] == '/' || i + 1 == path.len)))
            return false;
    }
    return true;
}

static truth match_as_read(bytes glob, bytes path, reading how)
{
    if (is_read_alike(path))
        return glob_match(glob, path, GLOB_PATH);
    buf text = { 0 };
    read_path(path, how, false, &text);
    truth matched = text.failed ? TRUTH_UNDECIDED : glob_match(glob, buf_bytes(&text), GLOB_PATH);
    buf_free(&text);
    return matched;
}

truth url_pattern_match(const url_pattern *p, const fetch_request *request)
{
    if ((p->port && p->port != request->port) || !matches_host(p, request->host) ||
        !bytes_equal(p->scheme, request->scheme))
        return TRUTH_NO;
    truth strictly = match_as_read(p->paths[READ_STRICTLY], request->path, READ_STRICTLY);
    return strictly == match_as_read(p->paths[READ_LENIENTLY], request->path, READ_LENIENTLY) ? strictly
                                                                                              : TRUTH_UNDECIDED;
}

bool url_pattern_covers(const url_pattern *wide, const url_pattern *narrow)
{
    bytes path = wide->paths[READ_STRICTLY], start = glob_plain_folder(path);
    bool is_tree = bytes_is(bytes_from(path, start.len > 1 ? start.len : 0), "/**");
    bool same_hosts = wide->is_subdomain == narrow->is_subdomain && bytes_equal(wide->host, narrow->host);
    /* Spelling out a host grants its private addresses too, so a wildcard does not cover that. */
    return bytes_equal(wide->scheme, narrow->scheme) && (!wide->port || wide->port == narrow->port) && same_hosts &&
           is_tree && path_is_within(glob_plain_folder(narrow->paths[READ_STRICTLY]), start);
}
