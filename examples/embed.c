/* Runs a script that calls one tool, under a policy.
 *
 *     cc embed.c $(pkg-config --cflags --libs hutch) -o embed */
#include <hutch.h>

#include <stdio.h>
#include <string.h>
#include <threads.h>

static const char policy[] = "allow call stock.count if item in [\"bolt\", \"nut\"]\n";

static const char script[] = "const bolts = await tools.stock.count({ item: 'bolt' });\n"
                             "const gold = await tools.stock.count({ item: 'gold' }).catch(() => 'denied');\n"
                             "return { bolts, gold };\n";

static const hutch_tool tools[] = {
    {
        .size = sizeof(hutch_tool),
        .name = "stock.count",
        .description = "How many of an item are in stock.",
        .input_schema = "{\"type\":\"object\",\"properties\":{\"item\":{\"type\":\"string\"}},\"required\":[\"item\"]}",
    },
};

/* A real application would parse `call->args`, and could answer later and in any order. */
static hutch_status perform(hutch_sandbox *box, const hutch_event *call, hutch_error *err)
{
    printf("%s %.*s\n", call->tool, (int)call->args_len, call->args);
    return hutch_reply(box, call->id, "42", 2, err);
}

static void sleep_ms(uint64_t ms)
{
    thrd_sleep(&(struct timespec){ .tv_sec = (time_t)(ms / 1000), .tv_nsec = (long)(ms % 1000) * 1000000 }, NULL);
}

static hutch_status run_script(hutch_sandbox *box, hutch_result **out, hutch_error *err)
{
    hutch_run run = { .size = sizeof run, .lang = HUTCH_LANG_JS, .code = script, .code_len = strlen(script) };
    hutch_status status = hutch_start(box, &run, err);
    const hutch_event *event;
    while (status == HUTCH_OK && (status = hutch_step(box, &event, err)) == HUTCH_OK) {
        if (event->kind == HUTCH_EVENT_DONE) {
            *out = event->result;
            break;
        }
        if (event->kind == HUTCH_EVENT_CALL)
            status = perform(box, event, err);
        else if (event->kind == HUTCH_EVENT_WAIT)
            sleep_ms(event->wait_ms);
    }
    return status;
}

int main(void)
{
    hutch_options options = {
        .size = sizeof options, .tools = tools, .tool_count = 1, .policy = policy, .policy_len = strlen(policy)
    };
    hutch_sandbox *box = NULL;
    hutch_result *result = NULL;
    hutch_error err;
    if (hutch_sandbox_new(&options, &box, &err) != HUTCH_OK || run_script(box, &result, &err) != HUTCH_OK) {
        fprintf(stderr, "embed: %s\n", err.message);
        hutch_sandbox_free(box);
        return 1;
    }
    size_t len;
    const char *text = hutch_result_get(result, HUTCH_RESULT_TEXT, &len);
    if (text)
        printf("%.*s\n", (int)len, text);
    int exit_code = hutch_result_exit_code(result);
    hutch_result_free(result);
    hutch_sandbox_free(box);
    return exit_code;
}
