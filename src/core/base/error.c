#include "core/base/error.h"

#include "core/base/mem.h"
#include "core/base/utf8.h"

#include <stdio.h>

void error_set(hutch_error *err, hutch_status status, const char *format, ...)
{
    if (!err)
        return;
    char text[sizeof err->message + 4]; /* apart, since an argument may be err->message itself */
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    bytes kept = utf8_clip(bytes_of(text), sizeof err->message - 1);
    *err = (hutch_error){ .status = status };
    memcpy(err->message, text, kept.len);
}

struct hutch_data {
    buf content;
};

hutch_status data_from_buf_take(buf *b, hutch_data **out, hutch_error *err)
{
    hutch_data *data = b->failed ? NULL : mem_alloc(sizeof *data);
    if (!data) {
        buf_free(b);
        return fail_memory(err);
    }
    data->content = *b;
    *b = (buf){ 0 };
    *out = data;
    return HUTCH_OK;
}

const char *hutch_data_get(const hutch_data *data, size_t *len)
{
    if (len)
        *len = data->content.len;
    return buf_bytes(&data->content).ptr;
}

void hutch_data_free(hutch_data *data)
{
    if (data)
        buf_free(&data->content);
    mem_free(data);
}
