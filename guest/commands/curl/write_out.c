/* The format of -w. */
#include "commands/curl/curl.h"

#include <strings.h>

span transfer_header(const transfer *t, span name)
{
    for (size_t at = 0, len; at < t->head.len; at += len + 2) {
        const char *line = t->head.ptr + at;
        len = strcspn(line, "\r");
        if (len > name.len && line[name.len] == ':' && strncasecmp(line, name.ptr, name.len) == 0)
            return (span){ line + name.len + 2, len - name.len - 2 };
    }
    return (span){ 0 };
}

static bool is(span name, const char *word)
{
    return span_equal(name, span_of(word));
}

static void add_variable(cmd *c, span name, const transfer *t, str *to)
{
    const struct {
        const char *name;
        span text;
        size_t number;
    } variables[] = {
        { "url", span_of(t->given_url) },
        { "url_effective", span_of(t->url ? t->url : t->given_url) },
        { "redirect_url", span_of(t->location ? t->location : "") },
        { "filename_effective", span_of(t->path ? t->path : "") },
        { "errormsg", str_span(&t->error) },
        { "http_version", span_of(t->status ? "1.1" : "0") },
        { "exitcode", .number = (size_t)t->exit_code },
        { "num_redirects", .number = t->redirects },
        { "size_download", .number = t->body.len },
        { "size_header", .number = t->head.len },
        { "size_upload", .number = t->status ? t->sent->body.len : 0 },
    };
    for (size_t i = 0; i < COUNT(variables); i++) {
        if (is(name, variables[i].name)) {
            if (variables[i].text.ptr)
                str_add(to, variables[i].text.ptr, variables[i].text.len);
            else
                str_printf(to, "%zu", variables[i].number);
            return;
        }
    }
    span type = transfer_header(t, span_of("content-type"));
    if (is(name, "http_code") || is(name, "response_code"))
        str_printf(to, "%03u", t->status);
    else if (is(name, "content_type"))
        str_printf(to, "%.*s", (int)type.len, type.ptr ? type.ptr : "");
    else if (is(name, "time_total"))
        str_printf(to, "%d.%03d000", (int)(t->elapsed_ms / 1000), (int)(t->elapsed_ms % 1000));
    else
        cmd_unsupported(c,
                        "-w has no %%{%.*s} here. It has http_code, url, url_effective, redirect_url, num_redirects, "
                        "content_type, size_download, size_upload, size_header, time_total, filename_effective, "
                        "exitcode, errormsg, stdout, stderr and %%header{NAME}",
                        (int)name.len, name.ptr);
}

static void emit(cmd *c, bool to_stderr, str *text, bool is_trial)
{
    span piece = str_span(text);
    if (!is_trial && to_stderr) {
        writer_flush(&c->out);
        sys_write(2, piece.ptr, piece.len);
    } else if (!is_trial) {
        put_span(&c->out, piece);
    }
    text->len = 0;
}

void write_out(cmd *c, const char *at, const transfer *t)
{
    const transfer nothing = { .given_url = "" }, *known = t ? t : &nothing;
    str text = { 0 };
    bool to_stderr = false;
    while (*at) {
        bool is_header = strncmp(at, "%header{", 8) == 0;
        const char *end = is_header || strncmp(at, "%{", 2) == 0 ? strchr(at, '}') : NULL;
        if (end) {
            at = strchr(at, '{') + 1;
            span name = { at, (size_t)(end - at) }, value = transfer_header(known, name);
            if (is_header) {
                str_printf(&text, "%.*s", (int)value.len, value.ptr ? value.ptr : "");
            } else if (is(name, "stdout") || is(name, "stderr")) {
                emit(c, to_stderr, &text, !t);
                to_stderr = is(name, "stderr");
            } else {
                add_variable(c, name, known, &text);
            }
            at = end + 1;
        } else if (at[0] == '\\' && at[1] && strchr("nrt", at[1])) {
            str_add_char(&text, (char)(at[1] == 'n' ? '\n' : at[1] == 'r' ? '\r' : '\t'));
            at += 2;
        } else {
            str_add_char(&text, *at);
            at += at[0] == '%' && at[1] == '%' ? 2 : 1;
        }
    }
    emit(c, to_stderr, &text, !t);
    str_free(&text);
}
