#include "cli/requests.h"

#include "core/base/buf.h"

#include <netdb.h>
#include <stdlib.h>

struct transfer {
    transfer *next;
    requests *all;
    uint64_t id, most_bytes;
    void *easy, *header_list;
    bool was_refused, was_allowed; /* some address of its host */
    bool is_too_big, is_past_head;
    buf status_line, headers, body;
    char error[CURL_ERROR_TEXT_SIZE];
};

/* Callbacks */

/* libcurl connects this socket to this very address, so no second lookup can change it. */
static int open_socket(void *user, int purpose, curl_address *to)
{
    transfer *t = user;
    char text[NI_MAXHOST];
    if (getnameinfo(&to->address, to->size, text, sizeof text, NULL, 0, NI_NUMERICHOST) != 0 ||
        hutch_check_address(t->all->box, t->id, text, NULL) != HUTCH_OK) {
        t->was_refused = true;
        return -1;
    }
    t->was_allowed = true;
    return socket(to->family, to->type | SOCK_CLOEXEC, to->protocol);
}

static uint32_t status_of(const transfer *t, const char **reason)
{
    const char *space = strchr(buf_bytes(&t->status_line).ptr, ' ');
    char *end = NULL;
    uint32_t status = space ? (uint32_t)strtoul(space, &end, 10) : 0;
    *reason = end ? end + (*end == ' ') : "";
    return status;
}

static size_t take_header(char *data, size_t one, size_t len, void *user)
{
    enum { LONGEST_HEAD = 1 << 20, FIRST_FINAL_STATUS = 200 };
    transfer *t = user;
    bytes line = { data, len };
    while (line.len && (data[line.len - 1] == '\n' || data[line.len - 1] == '\r'))
        line.len--;
    const char *unused;
    if (t->is_past_head)
        return len;
    if (t->status_line.len == 0) {
        buf_add(&t->status_line, line);
    } else if (line.len) {
        buf_add_text(&t->headers, data[0] == ' ' || data[0] == '\t' ? "" : "\n");
        buf_add(&t->headers, line);
    } else if (!(t->is_past_head = status_of(t, &unused) >= FIRST_FINAL_STATUS)) {
        buf_truncate(&t->status_line, 0);
        buf_truncate(&t->headers, 0);
    }
    return t->headers.failed || t->status_line.failed || t->headers.len > LONGEST_HEAD ? 0 : len;
}

static size_t take_body(char *data, size_t one, size_t len, void *user)
{
    transfer *t = user;
    t->is_too_big = t->body.len + len > t->most_bytes;
    if (!t->is_too_big)
        buf_add(&t->body, (bytes){ data, len });
    return t->is_too_big || t->body.failed ? 0 : len;
}

/* Starting */

static bool add_line(transfer *t, const char *line)
{
    void *longer = t->all->curl.slist_append(t->header_list, line);
    t->header_list = longer ? longer : t->header_list;
    return longer != NULL;
}

/* To libcurl, "name;" is an empty header, and "name:" takes away one that it would add. */
static bool list_headers(transfer *t, const hutch_request *r)
{
    bool is_listed = add_line(t, "expect:"), has_accept = false, has_type = false;
    for (size_t i = 0; is_listed && i < r->header_count; i++) {
        bytes line = bytes_of(r->headers[i]);
        has_accept |= bytes_starts(line, BYTES("accept:"));
        has_type |= bytes_starts(line, BYTES("content-type:"));
        size_t name_len = strcspn(line.ptr, ":");
        buf empty = { 0 };
        if (line.len <= name_len + strlen(": "))
            buf_printf(&empty, "%.*s;", (int)name_len, line.ptr);
        is_listed = !empty.failed && add_line(t, empty.len ? empty.ptr : line.ptr);
        buf_free(&empty);
    }
    return is_listed && (has_accept || add_line(t, "accept:")) && (has_type || add_line(t, "content-type:"));
}

static bool set_options(transfer *t, const hutch_request *r)
{
    int (*set)(void *, int, ...) = t->all->curl.easy_setopt;
    void *easy = t->easy;
    bytes method = bytes_of(r->method);
    bool has_body = r->body || bytes_is(method, "POST") || bytes_is(method, "PUT") || bytes_is(method, "PATCH");
    const char *certificates = getenv("SSL_CERT_FILE");
    /* A proxy, or a connection kept from another request, would get around the address check. */
    return !(set(easy, CURL_OPTION_PROXY, "") || set(easy, CURL_OPTION_FRESH_CONNECT, 1L) ||
             set(easy, CURL_OPTION_FORBID_REUSE, 1L) || set(easy, CURL_OPTION_OPEN_SOCKET_FUNCTION, open_socket) ||
             set(easy, CURL_OPTION_OPEN_SOCKET_DATA, t) || set(easy, CURL_OPTION_URL, r->url) ||
             set(easy, CURL_OPTION_PATH_AS_IS, 1L) || set(easy, CURL_OPTION_HTTP_VERSION, (long)CURL_HTTP_1_1) ||
             set(easy, CURL_OPTION_CONTENT_DECODING, 0L) || set(easy, CURL_OPTION_NOSIGNAL, 1L) ||
             set(easy, CURL_OPTION_ERROR_BUFFER, t->error) || set(easy, CURL_OPTION_HEADERS, t->header_list) ||
             set(easy, CURL_OPTION_HEADER_FUNCTION, take_header) || set(easy, CURL_OPTION_HEADER_DATA, t) ||
             set(easy, CURL_OPTION_WRITE_FUNCTION, take_body) || set(easy, CURL_OPTION_WRITE_DATA, t) ||
             set(easy, CURL_OPTION_NOBODY, (long)bytes_is(method, "HEAD")) ||
             set(easy, CURL_OPTION_METHOD, r->method) ||
             (certificates && *certificates && set(easy, CURL_OPTION_CA_FILE, certificates)) ||
             (has_body && (set(easy, CURL_OPTION_BODY_SIZE, (int64_t)r->body_len) ||
                           set(easy, CURL_OPTION_COPY_BODY, r->body ? r->body : ""))));
}

static void drop_at(transfer **link)
{
    transfer *t = *link;
    const libcurl *curl = &t->all->curl;
    *link = t->next;
    if (t->easy) {
        curl->multi_remove_handle(t->all->multi, t->easy);
        curl->easy_cleanup(t->easy);
    }
    curl->slist_free_all(t->header_list);
    buf_free(&t->status_line);
    buf_free(&t->headers);
    buf_free(&t->body);
    free(t);
}

/* Returns what is wrong, or NULL. */
static const char *start(requests *all, const hutch_event *event)
{
    if (!all->multi && !libcurl_load(&all->curl))
        return "the hutch command needs libcurl 7.66 or later for the network, and this system has none. Install it, "
               "as with `apt-get install libcurl4`";
    all->multi = all->multi ? all->multi : all->curl.multi_init();
    transfer *t = all->multi ? malloc(sizeof *t) : NULL;
    if (!t)
        return "out of memory";
    *t = (transfer){ all->running, all, event->id, event->request->most_bytes, all->curl.easy_init() };
    all->running = t;
    if (t->easy && list_headers(t, event->request) && set_options(t, event->request) &&
        all->curl.multi_add_handle(all->multi, t->easy) == 0)
        return NULL;
    drop_at(&all->running);
    return "libcurl could not set it up";
}

void requests_start(requests *all, const hutch_event *event)
{
    hutch_response failed = { sizeof failed, .failure = HUTCH_FETCH_BROKE, .reason = start(all, event) };
    if (failed.reason)
        hutch_reply_fetch(all->box, event->id, &failed, NULL);
    else
        all->curl.multi_perform(all->multi, &(int){ 0 });
}

/* Ending */

static uint32_t failure_of(const transfer *t, int error)
{
    if (t->was_refused && !t->was_allowed)
        return HUTCH_FETCH_ADDRESS;
    switch (error) {
    case CURL_ERROR_NO_NAME:
        return HUTCH_FETCH_NO_NAME;
    case CURL_ERROR_NO_CONNECTION:
        return HUTCH_FETCH_NO_CONNECTION;
    case CURL_ERROR_TIMED_OUT:
        return HUTCH_FETCH_TIMED_OUT;
    case CURL_ERROR_TLS:
        return HUTCH_FETCH_TLS;
    case CURL_ERROR_CERTIFICATE:
        return HUTCH_FETCH_CERTIFICATE;
    default:
        return t->is_too_big ? HUTCH_FETCH_TOO_BIG : HUTCH_FETCH_BROKE;
    }
}

static void answer(const transfer *t, int error)
{
    hutch_response response = { sizeof response };
    if (error) {
        response.failure = failure_of(t, error);
        response.reason = t->error[0] ? t->error : t->all->curl.easy_strerror(error);
    } else {
        response.status = status_of(t, &response.reason);
        response.headers = t->headers.ptr;
        response.headers_len = t->headers.len;
        response.body = t->body.ptr;
        response.body_len = t->body.len;
    }
    hutch_reply_fetch(t->all->box, t->id, &response, NULL);
}

static bool answer_ended(requests *all)
{
    bool answered = false;
    all->curl.multi_perform(all->multi, &(int){ 0 });
    for (const curl_message *ended; (ended = all->curl.multi_info_read(all->multi, &(int){ 0 }));) {
        transfer **link = &all->running;
        while (*link && (*link)->easy != ended->easy)
            link = &(*link)->next;
        if (*link) {
            answer(*link, ended->data.error);
            drop_at(link);
            answered = true;
        }
    }
    return answered;
}

void requests_pump(requests *all, int wait_ms)
{
    if (!all->running || answer_ended(all))
        return;
    all->curl.multi_poll(all->multi, NULL, 0, wait_ms, NULL);
    answer_ended(all);
}

void requests_abandon(requests *all, uint64_t id)
{
    transfer **link = &all->running;
    while (*link && (*link)->id != id)
        link = &(*link)->next;
    if (*link)
        drop_at(link);
}

void requests_stop(requests *all)
{
    while (all->running)
        drop_at(&all->running);
    if (all->multi)
        all->curl.multi_cleanup(all->multi);
    all->multi = NULL;
}
