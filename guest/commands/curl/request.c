/* A request, as the core reads it. */
#include "commands/curl/curl.h"
#include "kernel/heap.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
    char *name;
    str value;
    bool is_given, is_removed; /* by -H */
} header;

typedef struct {
    header *at;
    size_t count;
} headers;

static void add_base64(str *to, span data)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const unsigned char *from = (const unsigned char *)data.ptr;
    for (size_t i = 0; i < data.len; i += 3) {
        size_t left = data.len - i;
        uint32_t group = (uint32_t)(from[i] << 16 | (left > 1 ? from[i + 1] << 8 : 0) | (left > 2 ? from[i + 2] : 0));
        for (size_t place = 0; place < 4; place++)
            str_add_char(to, (char)(place > left ? '=' : digits[group >> (18 - 6 * place) & 63]));
    }
}

/* Each byte becomes the character with its number; in a URL, one beyond ASCII becomes an escape. */
static void add_string(str *to, span text, bool is_url)
{
    str_add_char(to, '"');
    for (size_t i = 0; i < text.len; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\')
            str_printf(to, is_url && byte > 0x7f ? "%%%02X" : "\\u%04x", byte);
        else
            str_add_char(to, (char)byte);
    }
    str_add_char(to, '"');
}

/* Headers */

static header *header_named(headers *all, span name)
{
    for (header *h = all->at; h < all->at + all->count; h++)
        if (strlen(h->name) == name.len && strncasecmp(h->name, name.ptr, name.len) == 0)
            return h;
    all->at = task_resize_array(all->at, all->count + 1, sizeof *all->at);
    all->at[all->count] = (header){ task_memdup(name.ptr, name.len) };
    return &all->at[all->count++];
}

static str *set_header(headers *all, const char *name, const char *start)
{
    str *value = &header_named(all, span_of(name))->value;
    value->len = 0;
    str_add_text(value, start);
    return value;
}

/* "Name: value" sets one, "Name:" removes one, and "Name;" sends an empty one. */
static void take_header(cmd *c, headers *all, const char *line)
{
    size_t len = strcspn(line, ":;");
    if (!line[len])
        cmd_usage(c, "the header '%.80s' needs a colon: -H 'Name: value'", line);
    const char *value = line + len + 1 + strspn(line + len + 1, " \t");
    header *h = header_named(all, (span){ line, len });
    if (h->is_given && h->value.len)
        str_add_text(&h->value, strcasecmp(h->name, "cookie") == 0 ? "; " : ", ");
    else
        h->value.len = 0;
    str_add_text(&h->value, value);
    h->is_given = true;
    h->is_removed = line[len] == ':' && !*value;
}

static void take_header_file(cmd *c, headers *all, const char *path)
{
    str lines = { 0 };
    curl_read_file(c, path, &lines);
    for (char *rest, *line = strtok_r(str_text(&lines), "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
        take_header(c, all, line);
}

static void take_option(cmd *c, headers *all, const cmd_given *option)
{
    if (option->index == AGENT || option->index == REFERER) {
        const char *name = option->index == AGENT ? "User-Agent" : "Referer";
        set_header(all, name, option->value);
        header_named(all, span_of(name))->is_removed = !option->value[0];
    } else if (option->index == RANGE) {
        str_add_text(set_header(all, "Range", "bytes="), option->value);
    } else if (option->index == BEARER) {
        str_add_text(set_header(all, "Authorization", "Bearer "), option->value);
    } else if (option->index == USER) {
        if (!strchr(option->value, ':'))
            cmd_usage(c, "there is no terminal to ask for a password; write -u USER:PASSWORD, or -u USER:");
        add_base64(set_header(all, "Authorization", "Basic "), span_of(option->value));
    } else if (option->index == COOKIE) {
        if (!strchr(option->value, '='))
            cmd_unsupported(c, "cookie files are not supported; write -b NAME=VALUE");
        str *value = &header_named(all, span_of("Cookie"))->value;
        str_printf(value, "%s%s", value->len ? "; " : "", option->value);
    }
}

static void write_headers(cmd *c, const payload *sent, span login, str *out)
{
    headers all = { 0 };
    set_header(&all, "User-Agent", "curl/8.5.0");
    set_header(&all, "Accept", opt_flag(c, JSON) ? "application/json" : "*/*");
    if (sent->type.len)
        str_add(set_header(&all, "Content-Type", ""), sent->type.ptr, sent->type.len);
    if (login.len)
        add_base64(set_header(&all, "Authorization", "Basic "), login);
    for (const cmd_given *option = c->given; option < c->given + c->given_count; option++)
        take_option(c, &all, option);
    for (const cmd_given *option = c->given; option < c->given + c->given_count; option++)
        if (option->index == HEADER)
            (option->value[0] == '@' ? take_header_file : take_header)(c, &all,
                                                                       option->value + (option->value[0] == '@'));
    const char *boundary = sent->type.len ? memchr(sent->type.ptr, ';', sent->type.len) : NULL;
    str *type = boundary ? &header_named(&all, span_of("Content-Type"))->value : NULL;
    if (type && !strstr(str_text(type), "boundary="))
        str_add(type, boundary, (size_t)(sent->type.ptr + sent->type.len - boundary));
    for (header *h = all.at; h < all.at + all.count; h++) {
        if (h->is_removed)
            continue;
        str_add_text(out, out->ptr[out->len - 1] == '{' ? "" : ",");
        add_string(out, span_of(h->name), false);
        str_add_char(out, ':');
        add_string(out, str_span(&h->value), false);
    }
}

/* URLs */

static void add_unescaped(str *to, span text)
{
    for (size_t i = 0; i < text.len; i++) {
        const char *at = text.ptr + i;
        bool is_escape =
            *at == '%' && text.len - i > 2 && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        str_add_char(to, is_escape ? (char)strtol((char[]){ at[1], at[2], 0 }, NULL, 16) : *at);
        i += is_escape ? 2 : 0;
    }
}

static void make_url(cmd *c, const transfer *t, str *url, str *login)
{
    const char *rest = t->given_url;
    size_t scheme_len = strcspn(rest, ":/?#");
    bool has_scheme = strncmp(rest + scheme_len, "://", 3) == 0;
    str_printf(url, "%.*s://", has_scheme ? (int)scheme_len : 4, has_scheme ? rest : "http");
    rest += has_scheme ? scheme_len + 3 : 0;
    size_t login_len = strcspn(rest, "@/?#\\");
    if (rest[login_len] == '@') {
        add_unescaped(login, (span){ rest, login_len });
        str_add_text(login, memchr(rest, ':', login_len) ? "" : ":");
        rest += login_len + 1;
    }
    size_t path_end = strcspn(rest, "?#");
    str_add(url, rest, path_end);
    const char *upload = opt_text(c, UPLOAD, "-");
    bool has_path = memchr(rest, '/', path_end);
    if (strcmp(upload, "-") != 0 && (!has_path || rest[path_end - 1] == '/')) {
        str_add_text(url, has_path ? "" : "/");
        for (const char *at = strrchr(upload, '/') ? strrchr(upload, '/') + 1 : upload; *at; at++)
            str_printf(url, strchr("%?#\\", *at) ? "%%%02X" : "%c", *at);
    }
    str_add(url, rest + path_end, strcspn(rest + path_end, "#"));
    if (t->sent->query.len) {
        str_add_text(url, rest[path_end] != '?' ? "?" : url->ptr[url->len - 1] == '?' ? "" : "&");
        str_add(url, t->sent->query.ptr, t->sent->query.len);
    }
}

void transfer_json(cmd *c, const transfer *t, str *out)
{
    enum { USUAL_REDIRECTS = 50 };
    str url = { 0 }, login = { 0 };
    make_url(c, t, &url, &login);
    str_add_text(out, "{\"method\":");
    add_string(out, span_of(t->sent->method), false);
    str_add_text(out, ",\"url\":");
    add_string(out, str_span(&url), true);
    str_add_text(out, ",\"headers\":{");
    write_headers(c, t->sent, str_span(&login), out);
    long most = opt_flag(c, MAX_REDIRS) ? strtol(opt_text(c, MAX_REDIRS, NULL), NULL, 10) : -1;
    str_printf(out, "},\"redirect\":\"%s\",\"most_redirects\":%ld,\"decompress\":%s,\"keeps_method\":%s",
               opt_flag(c, LOCATION) ? "follow" : "manual", most < 0 ? USUAL_REDIRECTS : most,
               opt_flag(c, COMPRESSED) ? "true" : "false", opt_flag(c, REQUEST) ? "true" : "false");
    if (opt_latest(c, INCLUDE, DUMP_HEADER, -1) >= 0 || opt_flag(c, HEAD) || opt_flag(c, VERBOSE))
        str_add_text(out, ",\"heads\":\"\"");
    if (t->sent->has_body) {
        str_add_text(out, ",\"body\":{\"$hutch:bytes\":\"");
        add_base64(out, str_span(&t->sent->body));
        str_add_text(out, "\"}");
    }
    str_add_char(out, '}');
    str_free(&url);
    str_free(&login);
}
