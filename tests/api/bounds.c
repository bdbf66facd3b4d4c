/* What the core keeps for calls does not grow without end, whatever the script and the application do. */
#include "core/run/sandbox.h"

#include "drive.h"

static hutch_sandbox *open_sandbox(hutch_limits limits)
{
    static const char policy[] = "allow call hang\nallow fetch https://api.test/**";
    const hutch_tool hang = { sizeof hang, .name = "hang" };
    limits.size = sizeof limits;
    hutch_sandbox *box = NULL;
    CHECK(hutch_sandbox_new(&(hutch_options){ sizeof(hutch_options), &limits, &hang, 1, policy, strlen(policy) }, &box,
                            NULL) == HUTCH_OK);
    return box;
}

/* Answers each request with a redirect that keeps its body, and interrupts a wait. Returns the count of events. */
static size_t run_to_end(hutch_sandbox *box, const char *code)
{
    static const char location[] = "Location: /again";
    const hutch_response again = { sizeof again, 307, .headers = location, .headers_len = sizeof location - 1 };
    const hutch_event *event;
    size_t count = 0;
    start(box, code);
    for (; hutch_step(box, &event, NULL) == HUTCH_OK && event->kind != HUTCH_EVENT_DONE; count++)
        if (event->kind == HUTCH_EVENT_FETCH)
            CHECK(hutch_reply_fetch(box, event->id, &again, NULL) == HUTCH_OK);
        else if (event->kind == HUTCH_EVENT_WAIT)
            hutch_interrupt(box);
    hutch_result_free(event->result);
    return count;
}

static void test_redirects_do_not_pass_a_full_journal(void)
{
    enum { HISTORY = 50000, BODY = 30000 };
    hutch_sandbox *box = open_sandbox((hutch_limits){ .history_bytes = HISTORY });
    CHECK(run_to_end(box, "await fetch('https://api.test', {method: 'POST', body: 'x'.repeat(30000)})") > 20);
    CHECK(journal_end(&box->journal) < HISTORY + 2 * BODY);
    hutch_sandbox_free(box);
}

static void test_unanswered_calls_are_forgotten_in_the_end(void)
{
    enum { EACH = 4000, RUNS = 5, KEPT = 10000 };
    hutch_sandbox *box = open_sandbox((hutch_limits){ .concurrent_calls = EACH });
    for (int i = 0; i < RUNS; i++)
        CHECK(run_to_end(box, "await Promise.all(Array.from({length: 4000}, () => hang()))") > (size_t)2 * EACH);
    CHECK(box->broker.owed.count == KEPT + EACH);
    CHECK(reply(box, 1, "1") == HUTCH_INVALID && reply(box, RUNS * EACH - KEPT, "1") == HUTCH_OK);
    hutch_sandbox_free(box);
}

static void test_missing_strings_are_refused(void)
{
    hutch_error err;
    hutch_sandbox *box = NULL;
    const char *const none[] = { NULL };
    CHECK(hutch_sandbox_new(&(hutch_options){ sizeof(hutch_options), .env_count = 1 }, &box, &err) == HUTCH_INVALID);
    CHECK_HAS(bytes_of(err.message), "`env`");
    CHECK(hutch_sandbox_new(&(hutch_options){ sizeof(hutch_options), .tool_count = 100001 }, &box, &err) ==
          HUTCH_INVALID);
    CHECK_HAS(bytes_of(err.message), "the limit is 100000");
    box = open_sandbox((hutch_limits){ 0 });
    CHECK(hutch_start(box, &(hutch_run){ sizeof(hutch_run), .args = none, .arg_count = 1 }, &err) == HUTCH_INVALID);
    CHECK(hutch_start(box, &(hutch_run){ sizeof(hutch_run), .input = "", .input_len = SIZE_MAX }, &err) ==
          HUTCH_INVALID);
    CHECK_HAS(bytes_of(err.message), "`input` is larger than its limit of 1024 MB");
    hutch_sandbox_free(box);
}

int main(void)
{
    test_redirects_do_not_pass_a_full_journal();
    test_unanswered_calls_are_forgotten_in_the_end();
    test_missing_strings_are_refused();
    return check_summary();
}
