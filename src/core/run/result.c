#include "core/run/result.h"

#include "core/base/mem.h"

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
        [HUTCH_RESULT_VALUE] = &result->value, [HUTCH_RESULT_STDOUT] = &result->out,
        [HUTCH_RESULT_STDERR] = &result->err,  [HUTCH_RESULT_ERROR] = &result->error,
        [HUTCH_RESULT_NOTES] = &result->notes, [HUTCH_RESULT_CALLS] = &result->calls,
    };
    const buf *found = part == HUTCH_RESULT_TEXT ? text_of(result) : part < COUNT(parts) ? parts[part] : NULL;
    if (!found || found->failed)
        return NULL;
    bool is_list = part == HUTCH_RESULT_NOTES || part == HUTCH_RESULT_CALLS;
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
        &result->value, &result->out, &result->err, &result->error, &result->notes, &result->calls, &result->text,
    };
    for (size_t i = 0; i < COUNT(parts); i++)
        buf_free(parts[i]);
    mem_free(result);
}
