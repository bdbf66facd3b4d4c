/* An audit stream through the C API. */
#include "drive.h"

#include "core/base/buf.h"

#include <errno.h>

typedef struct {
    buf text;
    const char *refuses;
} memory;

static int32_t write_line(void *user, const char *line, size_t len)
{
    memory *log = user;
    if (log->refuses && memmem(line, len, log->refuses, strlen(log->refuses)))
        return ENOSPC;
    buf_add(&log->text, (bytes){ line, len });
    return 0;
}

int main(void)
{
    memory log = { 0 };
    hutch_audit *audit = NULL;
    CHECK(hutch_audit_new(NULL, &audit, NULL) == HUTCH_INVALID);
    hutch_audit_options where = { sizeof where, .write = write_line, .user = &log, .redact = (const char *[]){ "pin" },
                                  .redact_count = 1 };
    CHECK(hutch_audit_new(&where, &audit, NULL) == HUTCH_OK);
    hutch_options options = { sizeof options, .tools = &(hutch_tool){ sizeof(hutch_tool), .name = "f" },
                              .tool_count = 1, .audit = audit };
    hutch_sandbox *box = NULL, *twin = NULL;
    CHECK(hutch_sandbox_new(&options, &box, NULL) == HUTCH_OK);

    start(box, "await tools.f({a: [{pin: 1}, [], {}]})");
    uint64_t id = expect(box, HUTCH_EVENT_CALL).id;
    CHECK_HAS(buf_bytes(&log.text), "\"args\":{\"a\":[{\"pin\":\"[redacted]\"},[],{}]},\"verdict\":\"allow\"");
    CHECK(reply(box, id, "7") == HUTCH_OK);
    expect_end(box, HUTCH_RESULT_VALUE, "7");
    char hash[HUTCH_HASH_SIZE];
    hutch_audit_last_hash(audit, hash);
    CHECK_HAS(bytes_from(buf_bytes(&log.text), log.text.len - 70), hash);

    /* A fork that names no stream has its source's, which outlives the application's hold on it. */
    hutch_audit_free(audit);
    options.audit = NULL;
    options.fork_of = box;
    CHECK(hutch_sandbox_new(&options, &twin, NULL) == HUTCH_OK);
    hutch_sandbox_free(box);
    log.refuses = "\"call\"";
    start(twin, "await tools.f()");
    expect_end(twin, HUTCH_RESULT_ERROR, "the audit log could not be written");

    log.refuses = NULL;
    start(twin, "await tools.f()");
    expect(twin, HUTCH_EVENT_CALL);
    hutch_sandbox_free(twin);
    CHECK_HAS(buf_bytes(&log.text), "\"outcome\":\"withheld\"");
    CHECK_HAS(buf_bytes(&log.text), "{\"kind\":\"drop\"");
    buf_free(&log.text);
    return check_summary();
}
