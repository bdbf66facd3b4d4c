#include "core/run/result.h"

#include "core/base/mem.h"
#include "core/base/wire.h"
#include "core/journal/log.h"

/* Few applications read the calls of a run that went well, and copying entries is quicker than writing them out. */
void result_keep_calls(hutch_result *result, const journal *j, size_t from)
{
    enum { WORTH_COPYING = 256 << 10 };
    if (journal_end(j) - from <= WORTH_COPYING)
        buf_add(&result->entries.content, bytes_from(buf_bytes(&j->content), from));
    if (journal_end(&result->entries) == 0)
        log_write(j, from, false, &result->calls);
}

static void write_calls(hutch_result *result)
{
    if (journal_end(&result->entries) == 0)
        return;
    buf_free(&result->calls);
    log_write(&result->entries, 0, false, &result->calls);
    if (!result->calls.failed)
        journal_free(&result->entries);
}

uint64_t result_hash(const hutch_result *result)
{
    uint64_t hash = wire_hash(wire_hash(0, buf_bytes(&result->value)), buf_bytes(&result->out));
    return (uint32_t)wire_hash(hash, buf_bytes(&result->err));
}

uint32_t hutch_result_status(const hutch_result *result)
{
    return result->status;
}

int32_t hutch_result_exit_code(const hutch_result *result)
{
    return result->exit_code;
}

static const buf *text_of(hutch_result *result)
{
    if (result->text.failed)
        buf_free(&result->text);
    if (result->text.len == 0)
        result_render(result, &result->text);
    return &result->text;
}

const char *hutch_result_get(hutch_result *result, uint32_t part, size_t *len)
{
    const buf *parts[] = {
        [HUTCH_RESULT_VALUE] = &result->value,     [HUTCH_RESULT_STDOUT] = &result->out,
        [HUTCH_RESULT_STDERR] = &result->err,      [HUTCH_RESULT_ERROR] = &result->error,
        [HUTCH_RESULT_NOTES] = &result->notes,     [HUTCH_RESULT_CALLS] = &result->calls,
        [HUTCH_RESULT_PENDING] = &result->pending,
    };
    if (part == HUTCH_RESULT_CALLS || part == HUTCH_RESULT_TEXT)
        write_calls(result);
    const buf *found = part == HUTCH_RESULT_TEXT ? text_of(result) : part < COUNT(parts) ? parts[part] : NULL;
    if (!found || found->failed)
        return NULL;
    bool is_list = part == HUTCH_RESULT_NOTES || part == HUTCH_RESULT_CALLS || part == HUTCH_RESULT_PENDING;
    bytes content = is_list && found->len == 0 ? BYTES("[]") : buf_bytes(found);
    if (len)
        *len = content.len;
    return content.ptr;
}

void hutch_result_free(hutch_result *result)
{
    if (!result)
        return;
    buf *parts[] = {
        &result->value, &result->out,   &result->err,  &result->error,
        &result->notes, &result->calls, &result->text, &result->pending,
    };
    for (size_t i = 0; i < COUNT(parts); i++)
        buf_free(parts[i]);
    journal_free(&result->entries);
    mem_free(result);
}
