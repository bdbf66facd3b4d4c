#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

static buf copies; /* of pointers */

static char *copy_of(bytes data, size_t size)
{
    char *copy = malloc(size); // NOLINT(clang-analyzer-optin.portability.UnixAPI)
    HOLDS(copy);
    if (data.len)
        memcpy(copy, data.ptr, data.len);
    buf_add(&copies, (bytes){ (const char *)&copy, sizeof copy });
    return copy; // NOLINT(clang-analyzer-unix.Malloc)
}

char *as_text(bytes data)
{
    char *text = copy_of(data, data.len + 1);
    text[data.len] = 0;
    return text;
}

bytes next_section(bytes *rest)
{
    const size_t break_len = strlen(SECTION_BREAK);
    const char *end = rest->len ? memmem(rest->ptr, rest->len, SECTION_BREAK, break_len) : NULL;
    bytes section = { rest->ptr, end ? (size_t)(end - rest->ptr) : rest->len };
    *rest = end ? bytes_from(*rest, section.len + break_len) : (bytes){ 0 };
    return (bytes){ copy_of(section, section.len), section.len };
}

const fuzz_target *chosen_target(void)
{
    static const fuzz_target *chosen;
    for (size_t i = 0; !chosen && i < fuzz_target_count; i++)
        if (bytes_is(bytes_of(getenv("FUZZ_TARGET")), fuzz_targets[i].name))
            chosen = &fuzz_targets[i];
    if (!chosen) {
        fputs("Set FUZZ_TARGET to the name of one of this program's targets.\n", stderr);
        exit(2);
    }
    return chosen;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len)
{
    surroundings_reset();
    chosen_target()->run((bytes){ (const char *)data, len });
    for (size_t i = 0; i < copies.len / sizeof(void *); i++)
        free(((void **)(void *)copies.ptr)[i]);
    buf_free(&copies);
    return 0;
}

void property_failed(const char *file, int line, const char *what)
{
    fprintf(stderr, "%s:%d: property failed: %s\n", file, line, what);
    abort();
}

void same_at(bytes a, bytes b, const char *file, int line)
{
    if (bytes_equal(a, b))
        return;
    fprintf(stderr, "  one:   %.*s\n  other: %.*s\n", BYTES_ARG(a), BYTES_ARG(b));
    property_failed(file, line, "the two are the same");
}

bytes data_bytes(const hutch_data *data)
{
    bytes content;
    content.ptr = hutch_data_get(data, &content.len);
    return content;
}

bytes result_part(hutch_result *result, uint32_t part)
{
    bytes content = { 0 };
    content.ptr = hutch_result_get(result, part, &content.len);
    return content;
}

/* A path of /go/REST is redirected to REST. */
static void answer_request(hutch_sandbox *box, const hutch_event *event)
{
    bytes target = bytes_of(event->request->target);
    bool redirects = bytes_starts(target, BYTES("/go/"));
    buf headers = { 0 };
    buf_printf(&headers, "content-type: text/plain\r\nlocation: %s\r\n", redirects ? target.ptr + strlen("/go/") : "/");
    hutch_response response = { sizeof response, redirects ? 302 : 200, 0, "OK", headers.ptr, headers.len, "hi\n", 3 };
    HOLDS(hutch_reply_fetch(box, event->id, &response, NULL) == HUTCH_OK);
    buf_free(&headers);
}

hutch_result *run_to_result(hutch_sandbox *box, void (*inspect)(const hutch_event *event))
{
    for (;;) {
        const hutch_event *event;
        HOLDS(hutch_step(box, &event, NULL) == HUTCH_OK);
        if (inspect)
            inspect(event);
        if (event->kind == HUTCH_EVENT_DONE)
            return event->result;
        if (event->kind == HUTCH_EVENT_WAIT)
            surroundings_wait(event->wait_ms);
        else if (event->kind == HUTCH_EVENT_FETCH)
            answer_request(box, event);
        else if (event->kind == HUTCH_EVENT_CALL)
            HOLDS(hutch_reply(box, event->id, event->args, event->args_len, NULL) == HUTCH_OK);
    }
}
