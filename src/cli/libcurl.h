/* The part of libcurl's stable binary interface that hutch uses. The library is loaded at the first request, so that it
 * costs nothing at start-up and need not be there otherwise. */
#pragma once

#include <stdbool.h>
#include <sys/socket.h>

enum {
    CURL_OPTION_NOBODY = 44,
    CURL_OPTION_FRESH_CONNECT = 74,
    CURL_OPTION_FORBID_REUSE = 75,
    CURL_OPTION_HTTP_VERSION = 84,
    CURL_OPTION_NOSIGNAL = 99,
    CURL_OPTION_CONTENT_DECODING = 158,
    CURL_OPTION_PATH_AS_IS = 234,
    CURL_OPTION_WRITE_DATA = 10001,
    CURL_OPTION_URL = 10002,
    CURL_OPTION_PROXY = 10004,
    CURL_OPTION_ERROR_BUFFER = 10010,
    CURL_OPTION_HEADERS = 10023,
    CURL_OPTION_HEADER_DATA = 10029,
    CURL_OPTION_METHOD = 10036,
    CURL_OPTION_CA_FILE = 10065,
    CURL_OPTION_OPEN_SOCKET_DATA = 10164,
    CURL_OPTION_COPY_BODY = 10165,
    CURL_OPTION_WRITE_FUNCTION = 20011,
    CURL_OPTION_HEADER_FUNCTION = 20079,
    CURL_OPTION_OPEN_SOCKET_FUNCTION = 20163,
    CURL_OPTION_BODY_SIZE = 30120,
};

enum {
    CURL_ERROR_NO_NAME = 6,
    CURL_ERROR_NO_CONNECTION = 7,
    CURL_ERROR_TIMED_OUT = 28,
    CURL_ERROR_TLS = 35,
    CURL_ERROR_CERTIFICATE = 60,
};

enum { CURL_HTTP_1_1 = 2, CURL_ERROR_TEXT_SIZE = 256 };

typedef struct {
    int family, type, protocol;
    unsigned size;
    struct sockaddr address; /* the start of `size` bytes */
} curl_address;

typedef struct {
    int kind;
    void *easy;
    union {
        void *unused;
        int error;
    } data;
} curl_message;

typedef struct {
    void *(*easy_init)(void);
    int (*easy_setopt)(void *easy, int option, ...);
    void (*easy_cleanup)(void *easy);
    const char *(*easy_strerror)(int error);
    void *(*slist_append)(void *list, const char *line);
    void (*slist_free_all)(void *list);
    void *(*multi_init)(void);
    int (*multi_add_handle)(void *multi, void *easy);
    int (*multi_remove_handle)(void *multi, void *easy);
    int (*multi_perform)(void *multi, int *running);
    int (*multi_poll)(void *multi, void *extra, unsigned extra_count, int wait_ms, int *ready);
    curl_message *(*multi_info_read)(void *multi, int *left);
    int (*multi_cleanup)(void *multi);
} libcurl;

/* False if the system has no libcurl, or one older than 7.66. */
bool libcurl_load(libcurl *out);
