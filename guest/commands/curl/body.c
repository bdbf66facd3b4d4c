/* The body and query that -d, -F, -T and their kin describe. */
#include "commands/curl/curl.h"
#include "kernel/heap.h"
#include "kernel/host.h"

#include <ctype.h>
#include <strings.h>

void curl_read_file(cmd *c, const char *path, str *into)
{
    reader in;
    span content;
    if (!cmd_open(c, path, &in))
        cmd_exit(c, CURL_CANNOT_READ);
    bool is_read = read_rest(&in, &content);
    if (is_read)
        str_add(into, content.ptr, content.len);
    cmd_close(c, path, &in);
    if (!is_read)
        cmd_exit(c, CURL_CANNOT_READ);
}

/* CONTENT, =CONTENT, NAME=CONTENT, @FILE or NAME@FILE. */
static void add_encoded(cmd *c, str *to, const char *value)
{
    const char *mark = strchr(value, '=') ? strchr(value, '=') : strchr(value, '@');
    str content = { 0 };
    if (mark && *mark == '@')
        curl_read_file(c, mark + 1, &content);
    else
        str_add_text(&content, mark ? mark + 1 : value);
    if (mark && mark > value)
        str_printf(to, "%.*s=", (int)(mark - value), value);
    for (size_t i = 0; i < content.len; i++) {
        unsigned char byte = (unsigned char)content.ptr[i];
        if (isalnum(byte) || (byte && strchr("-._~ ", byte)))
            str_add_char(to, (char)(byte == ' ' ? '+' : byte));
        else
            str_printf(to, "%%%02X", byte);
    }
    str_free(&content);
}

static void add_data(cmd *c, str *to, const cmd_given *option)
{
    if (to->len && option->index != JSON)
        str_add_char(to, '&');
    size_t start = to->len;
    if (option->index == DATA_URLENCODE || (option->index == URL_QUERY && option->value[0] != '+'))
        add_encoded(c, to, option->value);
    else if (option->value[0] != '@' || option->index == DATA_RAW)
        str_add_text(to, option->value + (option->index == URL_QUERY));
    else
        curl_read_file(c, option->value + 1, to);
    if (option->value[0] != '@' || option->index > DATA_ASCII)
        return;
    size_t end = to->len;
    for (size_t i = to->len = start; i < end; i++)
        if (to->ptr[i] != '\r' && to->ptr[i] != '\n')
            to->ptr[to->len++] = to->ptr[i];
}

/* Forms */

static const char *type_by_name(const char *path)
{
    static const char *const types[][2] = {
        { ".gif", "image/gif" },       { ".jpg", "image/jpeg" },    { ".jpeg", "image/jpeg" },
        { ".png", "image/png" },       { ".svg", "image/svg+xml" }, { ".txt", "text/plain" },
        { ".htm", "text/html" },       { ".html", "text/html" },    { ".pdf", "application/pdf" },
        { ".xml", "application/xml" },
    };
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < COUNT(types); i++)
        if (strcasecmp(suffix, types[i][0]) == 0)
            return types[i][1];
    return "application/octet-stream";
}

static void add_parameter(str *to, const char *key, const char *value)
{
    str_printf(to, "; %s=\"", key);
    for (; *value; value++)
        str_printf(to, strchr("\"\r\n", *value) ? "%%%02X" : "%c", *value);
    str_add_char(to, '"');
}

/* Ends a word, which may be in double quotes, at its semicolon. Returns what follows that, or NULL. */
static char *cut_word(char *word)
{
    char *from = word, *to = word;
    if (*from == '"' && strchr(from + 1, '"'))
        for (from++; *from && *from != '"'; *to++ = *from++)
            from += from[0] == '\\' && (from[1] == '"' || from[1] == '\\');
    char *end = strchr(from, ';');
    if (from != word)
        *to = 0;
    if (end)
        *end++ = 0;
    return end ? end + strspn(end, " ") : NULL;
}

static void add_part(cmd *c, str *to, const cmd_given *option)
{
    char *name = task_strdup(option->value), *value = strchr(name, '=');
    if (!value)
        cmd_usage(c, "option -F: is badly used here; write NAME=VALUE or NAME=@FILE");
    *value++ = 0;
    char source = option->index == FORM && (*value == '@' || *value == '<') ? *value++ : 0;
    const char *type = NULL, *file_name = NULL;
    for (char *word = option->index == FORM ? cut_word(value) : NULL, *next; word; word = next) {
        if (strncmp(word, "filename=", 9) == 0) {
            file_name = word + 9;
            next = cut_word(word + 9);
        } else if (strncmp(word, "type=", 5) == 0) {
            type = word + 5;
            if ((next = strstr(word, ";filename=")) || (next = strstr(word, "; filename=")))
                next = cut_word(next);
        } else {
            cmd_unsupported(c, "-F takes only ;type= and ;filename=, not ';%s'. For plain text use --form-string",
                            word);
        }
    }
    if (source == '@' && !file_name)
        file_name = strrchr(value, '/') ? strrchr(value, '/') + 1 : value;
    str_add_text(to, "Content-Disposition: form-data");
    add_parameter(to, "name", name);
    if (file_name)
        add_parameter(to, "filename", file_name);
    if (type || source == '@')
        str_printf(to, "\r\nContent-Type: %s", type ? type : type_by_name(file_name));
    str_add_text(to, "\r\n\r\n");
    if (source)
        curl_read_file(c, value, to);
    else
        str_add_text(to, value);
}

static void read_form(cmd *c, payload *out)
{
    unsigned long long boundary = host_random();
    for (const cmd_given *option = c->given; option < c->given + c->given_count; option++) {
        if (option->index == FORM || option->index == FORM_STRING) {
            str_printf(&out->body, "--------------------------%016llx\r\n", boundary);
            add_part(c, &out->body, option);
            str_add_text(&out->body, "\r\n");
        }
    }
    str_printf(&out->body, "--------------------------%016llx--\r\n", boundary);
    str_printf(&out->type, "multipart/form-data; boundary=------------------------%016llx", boundary);
}

void payload_read(cmd *c, payload *out)
{
    bool has_data = opt_latest(c, DATA, JSON, -1) >= 0, has_form = opt_latest(c, FORM, FORM_STRING, -1) >= 0;
    bool posts = has_data && !opt_flag(c, GET), uploads = opt_flag(c, UPLOAD), is_head = opt_flag(c, HEAD);
    if (posts + has_form + uploads + is_head > 1)
        cmd_usage(c, "You can only select one HTTP request method: use one of -d, -F, -T and -I");
    int upload_count = 0;
    for (const cmd_given *option = c->given; option < c->given + c->given_count; option++) {
        if ((option->index >= DATA && option->index <= JSON) || option->index == URL_QUERY)
            add_data(c, posts && option->index != URL_QUERY ? &out->body : &out->query, option);
        if (option->index == UPLOAD && upload_count++)
            cmd_unsupported(c, "-T can be given only once; run curl for each file");
    }
    if (has_form)
        read_form(c, out);
    else if (uploads)
        curl_read_file(c, opt_text(c, UPLOAD, NULL), &out->body);
    else if (posts)
        str_add_text(&out->type, opt_flag(c, JSON) ? "application/json" : "application/x-www-form-urlencoded");
    out->has_body = posts || has_form || uploads;
    out->method = opt_text(c, REQUEST, is_head ? "HEAD" : uploads ? "PUT" : out->has_body ? "POST" : "GET");
}
