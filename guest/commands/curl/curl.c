/* curl, for http and https. The core checks each request and follows redirects, and the host makes it.
 * There is no progress meter, URL globbing, cookie jar or proxy, and certificates are always checked. */
#include "commands/curl/curl.h"

#include "kernel/heap.h"
#include "kernel/host.h"
#include "kernel/stepped.h"

#include <ctype.h>
#include <stdlib.h>

static const cmd_option options[] = {
    [REQUEST] = { 'X', "request", OPT_TEXT, "use this method" },
    [HEADER] = { 'H', "header", OPT_TEXT, "send this header, or those in @FILE" },
    [DATA] = { 'd', "data", OPT_TEXT, "POST this text, or @FILE without its line ends" },
    [DATA_ASCII] = { 0, "data-ascii", OPT_TEXT, "the same as -d" },
    [DATA_RAW] = { 0, "data-raw", OPT_TEXT, "POST this text, even if it starts with @" },
    [DATA_BINARY] = { 0, "data-binary", OPT_TEXT, "POST this text, or @FILE as it is" },
    [DATA_URLENCODE] = { 0, "data-urlencode", OPT_TEXT, "POST [NAME=]TEXT or [NAME]@FILE, encoded" },
    [JSON] = { 0, "json", OPT_TEXT, "POST this JSON, or @FILE" },
    [FORM] = { 'F', "form", OPT_TEXT, "POST a multipart field: NAME=TEXT, NAME=@FILE or NAME=<FILE" },
    [FORM_STRING] = { 0, "form-string", OPT_TEXT, "the same, with plain text" },
    [UPLOAD] = { 'T', "upload-file", OPT_TEXT, "PUT this file" },
    [GET] = { 'G', "get", OPT_FLAG, "put the data in the query" },
    [URL] = { 0, "url", OPT_TEXT, "a URL to fetch" },
    [URL_QUERY] = { 0, "url-query", OPT_TEXT, "add this to the query, encoded" },
    [USER] = { 'u', "user", OPT_TEXT, "log in with USER:PASSWORD" },
    [BEARER] = { 0, "oauth2-bearer", OPT_TEXT, "send this bearer token" },
    [AGENT] = { 'A', "user-agent", OPT_TEXT, "send this User-Agent" },
    [REFERER] = { 'e', "referer", OPT_TEXT, "send this Referer" },
    [COOKIE] = { 'b', "cookie", OPT_TEXT, "send NAME=VALUE as a cookie" },
    [RANGE] = { 'r', "range", OPT_TEXT, "ask for the bytes FIRST-LAST" },
    [COMPRESSED] = { 0, "compressed", OPT_FLAG, "ask for gzip, and unpack it" },
    [HEAD] = { 'I', "head", OPT_FLAG, "get only the headers" },
    [LOCATION] = { 'L', "location", OPT_FLAG, "follow redirects" },
    [MAX_REDIRS] = { 0, "max-redirs", OPT_TEXT, "follow at most this many" },
    [OUTPUT] = { 'o', "output", OPT_TEXT, "write to this file" },
    [REMOTE_NAME] = { 'O', "remote-name", OPT_FLAG, "write to a file named as in the URL" },
    [OUTPUT_DIR] = { 0, "output-dir", OPT_TEXT, "put those files in this folder" },
    [CREATE_DIRS] = { 0, "create-dirs", OPT_FLAG, "make the folders that they need" },
    [INCLUDE] = { 'i', "include", OPT_FLAG, "write the response's headers too" },
    [DUMP_HEADER] = { 'D', "dump-header", OPT_TEXT, "write them to this file" },
    [WRITE_OUT] = { 'w', "write-out", OPT_TEXT, "then print this, with %{http_code} and so on" },
    [SILENT] = { 's', "silent", OPT_FLAG, "print no errors" },
    [SHOW_ERROR] = { 'S', "show-error", OPT_FLAG, "print errors even with -s" },
    [VERBOSE] = { 'v', "verbose", OPT_FLAG, "show the request and the response's headers on stderr" },
    [FAIL] = { 'f', "fail", OPT_FLAG, "exit with 22 and no body on a status from 400 up" },
    [FAIL_WITH_BODY] = { 0, "fail-with-body", OPT_FLAG, "the same, with the body" },
    [MAX_TIME] = { 'm', "max-time", OPT_TEXT, "give up after this many seconds" },
    [RETRY] = { 0, "retry", OPT_COUNT, "try this many times more after a timeout, 408, 429 or 5xx" },
    [RETRY_DELAY] = { 0, "retry-delay", OPT_TEXT, "wait this many seconds between tries" },
    [RETRY_MAX_TIME] = { 0, "retry-max-time", OPT_TEXT, "start no try after this many seconds" },
    [RETRY_REFUSED] = { 0, "retry-connrefused", OPT_FLAG, "also when the connection is refused" },
    [RETRY_ALL] = { 0, "retry-all-errors", OPT_FLAG, "also after any other failure" },
    [GLOB_OFF] = { 'g', "globoff", OPT_FLAG, "send {} and [] in a URL as they are" },
    { 0, "connect-timeout", OPT_TEXT, "no effect: use -m" },
    { 'k', "insecure", OPT_FLAG, "no effect: certificates are always checked" },
    { 'N', "no-buffer", OPT_FLAG, "no effect" },
    { '#', "progress-bar", OPT_FLAG, "no effect" },
    { 0, "no-progress-meter", OPT_FLAG, "no effect" },
    { 0, "http1.1", OPT_FLAG, "no effect" },
    { 0, "basic", OPT_FLAG, "no effect" },
    { 'q', "disable", OPT_FLAG, "no effect" },
};

typedef struct {
    cmd *c;
    payload sent;
    const char *format; /* of -w */
    int64_t most_ms, delay_ms, retry_ms;
    uint32_t tag;
    bool has_dumped;
} session;

static int64_t milliseconds(cmd *c, int index)
{
    const char *text = opt_text(c, index, "0");
    char *end;
    double seconds = strtod(text, &end);
    if (*end || end == text || !(seconds >= 0 && seconds < 1e9))
        cmd_usage(c, "option --%s: expected a proper numerical parameter", options[index].name);
    return (int64_t)(seconds * 1000 + 0.999);
}

/* The exchange */

static void take_response(transfer *t, size_t len)
{
    char *at = t->answer;
    t->status = (unsigned)strtoul(at, &at, 10);
    t->redirects = (unsigned)strtoul(at, &at, 10);
    size_t earlier_len = strtoul(at, &at, 10), head_len = strtoul(at, &at, 10);
    t->url = ++at;
    *(at = strchr(at, ' ')) = 0;
    t->location = ++at;
    *(at = strchr(at, '\n')) = 0;
    t->heads = (span){ ++at, earlier_len + head_len };
    t->head = (span){ at + earlier_len, head_len };
    at += t->heads.len;
    t->body = (span){ at, len - (size_t)(at - t->answer) };
}

static void take_failure(transfer *t, guest_message kind)
{
    static const struct {
        char code[15];
        uint8_t exit_code;
    } failures[] = {
        { "ENOTFOUND: ", CURL_NO_NAME }, { "ECONNREFUSED: ", CURL_NO_CONNECTION },
        { "EPROTO: ", CURL_TLS },        { "ECERT: ", CURL_CERTIFICATE },
        { "ELOOP: ", CURL_REDIRECTS },   { "ETIMEDOUT: ", CURL_TIMED_OUT },
        { "EBADMSG: ", CURL_ENCODING },  { "ECONNRESET: ", CURL_BROKE },
        { "EINVAL: ", CURL_BAD_URL },    { "EFBIG: ", CURL_TOO_BIG },
    };
    const char *message = t->answer;
    t->exit_code = kind == MESSAGE_TIMED_OUT         ? CURL_TIMED_OUT
                   : kind == MESSAGE_TOO_BIG         ? CURL_TOO_BIG
                   : kind != MESSAGE_BAD_CALL        ? CURL_NO_CONNECTION
                   : strstr(message, "with http://") ? CURL_PROTOCOL
                   : strstr(message, "the URL")      ? CURL_BAD_URL
                                                     : CURL_USAGE;
    for (size_t i = 0; i < COUNT(failures); i++) {
        if (strncmp(t->answer, failures[i].code, strlen(failures[i].code)) == 0) {
            t->exit_code = failures[i].exit_code;
            message += strlen(failures[i].code);
        }
    }
    str_add_text(&t->error, message);
    t->is_refused = kind != MESSAGE_TOOL_FAILED && kind != MESSAGE_TIMED_OUT;
}

/* The answer to a request that timed out here may still come, with its older tag. */
static void exchange(session *s, span request, transfer *t)
{
    int64_t start_ms = host_steady_ms();
    task_start_call(++s->tag, REQUEST_NAME, strlen(REQUEST_NAME), request.ptr, request.len);
    wait_queue *never = task_zalloc(sizeof *never);
    task_answer *answer;
    while (!(answer = task_take_answer()) || answer->tag != s->tag) {
        if (answer)
            task_answer_free(answer);
        else if (!s->most_ms)
            task_block(never);
        else if (host_steady_ms() < start_ms + s->most_ms)
            task_block_until(never, start_ms + s->most_ms);
        else
            break;
    }
    task_free(never);
    t->elapsed_ms = host_steady_ms() - start_ms;
    if (!answer) {
        t->exit_code = CURL_TIMED_OUT;
        str_printf(&t->error, "Operation timed out after %lld milliseconds", (long long)t->elapsed_ms);
        return;
    }
    t->answer = task_memdup(answer->data, answer->len);
    if (answer->kind == MESSAGE_VALUE)
        take_response(t, answer->len);
    else
        take_failure(t, answer->kind);
    task_answer_free(answer);
    if (t->status >= 400 && opt_latest(s->c, FAIL, FAIL_WITH_BODY, -1) >= 0) {
        t->exit_code = CURL_HTTP_ERROR;
        str_printf(&t->error, "The requested URL returned error: %u", t->status);
    }
}

static bool is_worth_retrying(const cmd *c, const transfer *t)
{
    unsigned status = t->status;
    return !t->is_refused && (status == 408 || status == 429 || (status >= 500 && status <= 504 && status != 501) ||
                              t->exit_code == CURL_TIMED_OUT || t->exit_code == CURL_NO_NAME ||
                              (t->exit_code == CURL_NO_CONNECTION && opt_flag(c, RETRY_REFUSED)) ||
                              (t->exit_code && opt_flag(c, RETRY_ALL)));
}

static void forget(transfer *t)
{
    task_free(t->answer);
    str_free(&t->error);
    *t = (transfer){ t->sent, t->given_url, t->path };
}

static void exchange_with_retries(session *s, span request, transfer *t)
{
    enum { LONGEST_DELAY_MS = 600000 };
    int64_t start_ms = s->retry_ms ? host_steady_ms() : 0, backoff_ms = 1000;
    for (uint64_t left = opt_count(s->c, RETRY, 0);; left--) {
        exchange(s, request, t);
        span after = transfer_header(t, span_of("retry-after"));
        int64_t wait_ms = after.ptr ? strtol(after.ptr, NULL, 10) * (int64_t)1000 : 0;
        wait_ms = wait_ms > 0 ? wait_ms : s->delay_ms ? s->delay_ms : backoff_ms;
        if (!left || !is_worth_retrying(s->c, t) ||
            (s->retry_ms && host_steady_ms() + wait_ms > start_ms + s->retry_ms))
            return;
        if (!opt_flag(s->c, SILENT))
            cmd_warn(s->c, "Problem: %s. Will retry in %lld seconds. %llu retries left.",
                     t->status ? "HTTP error" : str_text(&t->error), (long long)wait_ms / 1000,
                     (unsigned long long)left);
        forget(t);
        task_sleep((uint64_t)wait_ms);
        backoff_ms = backoff_ms < LONGEST_DELAY_MS / 2 ? backoff_ms * 2 : LONGEST_DELAY_MS;
    }
}

/* Output */

static void make_folders(const char *path)
{
    char *copy = task_strdup(path);
    for (char *slash = copy; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        sys_mkdir(copy, 0750);
    }
    task_free(copy);
}

static void save(cmd *c, transfer *t, const char *path, int flags, span data)
{
    if (!path || strcmp(path, "-") == 0) {
        put_span(&c->out, data);
        return;
    }
    writer_flush(&c->out);
    if (opt_flag(c, CREATE_DIRS))
        make_folders(path);
    int fd = sys_open(path, OPEN_WRITE | OPEN_CREATE | flags, 0666);
    int error = fd < 0 ? fd : sys_write(fd, data.ptr, data.len);
    if (fd >= 0)
        sys_close(fd);
    if (error) {
        t->exit_code = CURL_CANNOT_WRITE;
        t->error.len = 0;
        str_printf(&t->error, "Failure writing output to %s: %s", path, sys_strerror(error));
    }
}

static void show_exchange(cmd *c, const transfer *t)
{
    writer_flush(&c->out);
    writer shown = { .fd = 2 };
    put_format(&shown, "> %s %s\n", t->sent->method, t->given_url);
    for (size_t i = 0; i < t->heads.len; i++) {
        put_text(&shown, i == 0 || t->heads.ptr[i - 1] == '\n' ? "< " : "");
        put_char(&shown, t->heads.ptr[i]);
    }
    writer_finish(&shown);
}

static void report(session *s, transfer *t)
{
    cmd *c = s->c;
    if (opt_flag(c, VERBOSE))
        show_exchange(c, t);
    if (t->status && opt_flag(c, DUMP_HEADER)) {
        save(c, t, opt_text(c, DUMP_HEADER, NULL), s->has_dumped ? OPEN_APPEND : OPEN_TRUNCATE, t->heads);
        s->has_dumped = true;
    }
    bool drops_body = t->exit_code && !opt_flag(c, FAIL_WITH_BODY);
    bool has_heads = opt_flag(c, INCLUDE) || opt_flag(c, HEAD);
    t->body.len = drops_body || opt_flag(c, HEAD) ? 0 : t->body.len;
    if (t->status && (has_heads || !drops_body))
        save(c, t, t->path, OPEN_TRUNCATE, has_heads ? (span){ t->heads.ptr, t->heads.len + t->body.len } : t->body);
    bool is_quiet = opt_flag(c, SILENT) && !opt_flag(c, SHOW_ERROR);
    if (t->exit_code && !is_quiet)
        cmd_warn(c, "(%d) %s", t->exit_code, str_text(&t->error));
    else if (t->is_refused)
        host_note("curl: %s", str_text(&t->error));
    if (s->format)
        write_out(c, s->format, t);
}

/* URLs */

static bool has_glob(const char *url)
{
    for (const char *at = url; (at = strchr(at, '[')); at++) {
        size_t digits = strspn(at + 1, "0123456789");
        if (digits ? at[1 + digits] == '-'
                   : isalpha((unsigned char)at[1]) && at[2] == '-' && at[3] && strchr(":]", at[4]))
            return true;
    }
    return strchr(url, '{');
}

/* The nth -o or -O goes with the nth URL. */
static const char *output_path(cmd *c, int position, const char *url)
{
    const cmd_given *option = c->given, *end = c->given + c->given_count;
    while (option < end && !((option->index == OUTPUT || option->index == REMOTE_NAME) && position-- == 0))
        option++;
    if (option == end || (option->value && strcmp(option->value, "-") == 0))
        return NULL;
    str path = { 0 };
    if (opt_flag(c, OUTPUT_DIR))
        str_printf(&path, "%s/", opt_text(c, OUTPUT_DIR, NULL));
    const char *host = strstr(url, "://") ? strstr(url, "://") + 3 : url;
    char *remote = task_memdup(host, strcspn(host, "?#")), *slash = strrchr(remote, '/');
    if (!option->value && !(slash && slash[1])) {
        cmd_warn(c, "(%d) -O needs a URL that ends in a file name; use -o FILE", CURL_CANNOT_WRITE);
        cmd_exit(c, CURL_CANNOT_WRITE);
    }
    str_add_text(&path, option->value ? option->value : slash + 1);
    return str_text(&path);
}

static int fetch_url(session *s, int position, const char *url)
{
    if (!opt_flag(s->c, GLOB_OFF) && has_glob(url))
        cmd_unsupported(s->c, "{} and [] in a URL are not expanded; use a loop, or -g to send them as they are");
    transfer t = { &s->sent, url, output_path(s->c, position, url) };
    str request = { 0 };
    transfer_json(s->c, &t, &request);
    writer_flush(&s->c->out);
    exchange_with_retries(s, str_span(&request), &t);
    str_free(&request);
    report(s, &t);
    int exit_code = t.exit_code;
    forget(&t);
    return exit_code;
}

static int curl_run(cmd *c)
{
    if (c->argc == 0 && !opt_flag(c, URL))
        cmd_usage(c, "no URL specified");
    session s = { c, .format = opt_text(c, WRITE_OUT, NULL), milliseconds(c, MAX_TIME), milliseconds(c, RETRY_DELAY),
                  milliseconds(c, RETRY_MAX_TIME) };
    if (strcmp(opt_text(c, MAX_REDIRS, "-1"), "-1") != 0)
        milliseconds(c, MAX_REDIRS);
    if (s.format && s.format[0] == '@') {
        str format = { 0 };
        curl_read_file(c, s.format + 1, &format);
        s.format = str_text(&format);
    }
    if (s.format)
        write_out(c, s.format, NULL);
    payload_read(c, &s.sent);
    int exit_code = 0, position = 0;
    for (int operand = 0; operand <= c->argc; operand++) {
        for (const cmd_given *option = c->given; option < c->given + c->given_count; option++)
            if (option->index == URL && option->operands_before == operand)
                exit_code = fetch_url(&s, position++, option->value);
        if (operand < c->argc)
            exit_code = fetch_url(&s, position++, c->argv[operand]);
    }
    return exit_code;
}

const command cmd_curl = {
    "curl",   "[OPTION]... URL...",        "Make HTTP requests, where the policy allows them.", options, COUNT(options),
    curl_run, .trouble_status = CURL_USAGE
};
