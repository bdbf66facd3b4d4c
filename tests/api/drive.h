/* Drives a real sandbox through the public API. */
#pragma once

#include "hutch.h"

#include "../unit/check.h"

static inline void start(hutch_sandbox *box, const char *code)
{
    CHECK(hutch_start(box, &(hutch_run){ sizeof(hutch_run), .code = code, .code_len = strlen(code) }, NULL) ==
          HUTCH_OK);
}

/* The next event, which must be of that kind. */
static inline hutch_event expect(hutch_sandbox *box, uint32_t kind)
{
    const hutch_event *event = NULL;
    return CHECK(hutch_step(box, &event, NULL) == HUTCH_OK) && CHECK(event->kind == kind) ? *event : (hutch_event){ 0 };
}

static inline bytes part(hutch_result *result, uint32_t which)
{
    bytes found = { 0 };
    found.ptr = result ? hutch_result_get(result, which, &found.len) : NULL;
    return found;
}

static inline void expect_end(hutch_sandbox *box, uint32_t which, const char *text)
{
    hutch_result *result = expect(box, HUTCH_EVENT_DONE).result;
    CHECK_HAS(part(result, which), text);
    hutch_result_free(result);
}

static inline hutch_status reply(hutch_sandbox *box, uint64_t id, const char *value)
{
    return hutch_reply(box, id, value, strlen(value), NULL);
}
