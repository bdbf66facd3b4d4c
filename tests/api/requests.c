/* Requests and interception through the C API. The test plays the HTTP stack, so nothing connects. */
#include "drive.h"

static hutch_sandbox *open_sandbox(uint64_t flags)
{
    static const char policy[] = "allow fetch https://api.test/**\nallow fetch GET https://10.0.0.5/**";
    const hutch_secret_header key = { sizeof key, "https://api.test/v1/**", "X-Key", "0123456789" };
    const hutch_options options = { sizeof options, .policy = policy,       .policy_len = strlen(policy),
                                    .flags = flags, .secret_headers = &key, .secret_header_count = 1 };
    hutch_sandbox *box = NULL;
    CHECK(hutch_sandbox_new(&options, &box, NULL) == HUTCH_OK);
    return box;
}

static hutch_status respond(hutch_sandbox *box, uint64_t id, uint32_t status, const char *headers, const char *body)
{
    const hutch_response response = { sizeof response, status, 0, NULL, headers, strlen(headers), body, strlen(body) };
    return hutch_reply_fetch(box, id, &response, NULL);
}

static void test_a_request_and_its_redirect(void)
{
    hutch_sandbox *box = open_sandbox(0);
    start(box, "(await fetch('https://api.test/v1/a?b')).text()");
    hutch_event event = expect(box, HUTCH_EVENT_FETCH);
    if (event.request) {
        CHECK_TEXT(bytes_of(event.request->target), "/v1/a?b");
        CHECK_TEXT(bytes_of(event.request->headers[0]), "x-key: 0123456789");
        CHECK(event.request->port == 443 && event.request->is_https && !event.request->body);
    }
    static const char *const refused[] = { "127.0.0.1", "::1",     "10.0.0.6", "::ffff:10.0.0.6",
                                           "fe80::1",   "0.0.0.0", "name",     NULL };
    for (size_t i = 0; i < COUNT(refused); i++)
        CHECK(hutch_check_address(box, event.id, refused[i], NULL) == HUTCH_INVALID);
    CHECK(hutch_check_address(box, event.id, "11.0.0.0", NULL) == HUTCH_OK);
    CHECK(hutch_check_address(box, event.id, "::ffff:10.0.0.5", NULL) == HUTCH_OK);
    CHECK(hutch_check_address(box, event.id + 1, "11.0.0.0", NULL) == HUTCH_INVALID);
    CHECK(reply(box, event.id, "1") == HUTCH_INVALID);
    CHECK(respond(box, event.id, 302, "junk\r\nLocation: /v1/c", "") == HUTCH_OK);
    CHECK(respond(box, event.id, 200, "", "") == HUTCH_INVALID);
    CHECK(respond(box, expect(box, HUTCH_EVENT_FETCH).id, 200, "", "is 0123456789") == HUTCH_OK);
    expect_end(box, HUTCH_RESULT_VALUE, "is **********");
    hutch_sandbox_free(box);
}

static void test_rulings(void)
{
    static const char *const cases[][2] = {
        { "{\"answer\":{\"body\":\"mine\"}}", "mine" },
        { "{\"answer\":{\"status\":5}}", "a response is an object" },
        { "{\"deny\":\"no\"}", "denied by the application: no" },
        { "{\"change\":{\"method\":\"GET\",\"url\":\"https://b.test\"}}", "as the application changed it" },
        { "{\"change\":[]}", "was not made" },
        { "true", "its ruling was not null" },
        { "{", "its ruling was not null" },
    };
    hutch_sandbox *box = open_sandbox(HUTCH_INTERCEPT);
    for (size_t i = 0; i < COUNT(cases); i++) {
        start(box, "await fetch('https://api.test/v1/').then((r) => r.text(), (e) => e.message)");
        hutch_event event = expect(box, HUTCH_EVENT_EFFECT);
        CHECK(event.args && !strstr(event.args, "0123456789"));
        expect(box, HUTCH_EVENT_WAIT);
        CHECK(reply(box, event.id + 1, "null") == HUTCH_INVALID);
        CHECK(reply(box, event.id, cases[i][0]) == HUTCH_OK);
        expect_end(box, HUTCH_RESULT_VALUE, cases[i][1]);
    }
    hutch_sandbox_free(box);
}

int main(void)
{
    test_a_request_and_its_redirect();
    test_rulings();
    return check_summary();
}
