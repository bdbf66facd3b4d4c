/* What the files of curl share. */
#pragma once

#include "commands/lib/command.h"

/* Positions in the descriptor's options. Those from DATA to JSON make the body. */
enum {
    REQUEST,
    HEADER,
    DATA,
    DATA_ASCII,
    DATA_RAW,
    DATA_BINARY,
    DATA_URLENCODE,
    JSON,
    FORM,
    FORM_STRING,
    UPLOAD,
    GET,
    URL,
    URL_QUERY,
    USER,
    BEARER,
    AGENT,
    REFERER,
    COOKIE,
    RANGE,
    COMPRESSED,
    HEAD,
    LOCATION,
    MAX_REDIRS,
    OUTPUT,
    REMOTE_NAME,
    OUTPUT_DIR,
    CREATE_DIRS,
    INCLUDE,
    DUMP_HEADER,
    WRITE_OUT,
    SILENT,
    SHOW_ERROR,
    VERBOSE,
    FAIL,
    FAIL_WITH_BODY,
    MAX_TIME,
    RETRY,
    RETRY_DELAY,
    RETRY_MAX_TIME,
    RETRY_REFUSED,
    RETRY_ALL,
    GLOB_OFF,
};

enum {
    CURL_PROTOCOL = 1,
    CURL_USAGE = 2,
    CURL_BAD_URL = 3,
    CURL_NO_NAME = 6,
    CURL_NO_CONNECTION = 7,
    CURL_HTTP_ERROR = 22,
    CURL_CANNOT_WRITE = 23,
    CURL_CANNOT_READ = 26,
    CURL_TIMED_OUT = 28,
    CURL_TLS = 35,
    CURL_REDIRECTS = 47,
    CURL_BROKE = 56,
    CURL_CERTIFICATE = 60,
    CURL_ENCODING = 61,
    CURL_TOO_BIG = 63,
};

/* What the options say to send, to whichever URL. */
typedef struct {
    const char *method;
    str body, query, type;
    bool has_body;
} payload;

/* One URL's request, and what came of it. */
typedef struct {
    const payload *sent;
    const char *given_url, *path; /* of the output; NULL for standard output */
    int exit_code;
    bool is_refused; /* by the sandbox, so trying again is no use */
    str error;
    char *answer; /* which the rest points into */
    unsigned status, redirects;
    const char *url, *location;
    span heads, head, body; /* `heads` ends in `head` */
    int64_t elapsed_ms;
} transfer;

/* body.c. These end the task on a file that cannot be read. */
void payload_read(cmd *c, payload *out);
void curl_read_file(cmd *c, const char *path, str *into);

/* request.c: the JSON for the core. */
void transfer_json(cmd *c, const transfer *t, str *out);

/* write_out.c. With a NULL `t` it only checks the format. */
void write_out(cmd *c, const char *format, const transfer *t);

/* The value of the response's header with this name. Its ptr is NULL if there is none. */
span transfer_header(const transfer *t, span name);
