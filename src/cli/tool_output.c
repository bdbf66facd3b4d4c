#include "cli/tool_output.h"

#include "core/base/json.h"
#include "core/base/utf8.h"

/* JSON that the sandbox will refuse, for its depth or a repeated key, counts too: the script must get that error, and
 * not a string where it expects an object. */
static bool is_json(bytes text)
{
    arena scratch = { 0 };
    json *parsed;
    hutch_error err;
    hutch_status status = json_parse(&scratch, text, JSON_DEEPEST, &parsed, &err);
    arena_free(&scratch);
    if (status == HUTCH_OK)
        return true;
    bool opens = bytes_starts(text, BYTES("[")) || bytes_starts(text, BYTES("{"));
    return opens && !bytes_starts(bytes_of(err.message), BYTES("not valid JSON"));
}

static void write_base64(buf *out, bytes data)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *to = buf_extend(out, (data.len + 2) / 3 * 4);
    for (size_t at = 0; to && at < data.len; at += 3) {
        size_t left = data.len - at;
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (i < left ? (uint8_t)data.ptr[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            *to++ = (char)(i <= left ? alphabet[bits >> (18 - 6 * i) & 63] : '=');
    }
}

bytes tool_output_as_json(bytes output, buf *space)
{
    bytes text = bytes_from(output, bytes_starts(output, BYTES("\xEF\xBB\xBF")) ? 3 : 0);
    if (is_json(text))
        return text;
    if (utf8_valid(text)) {
        bool is_one_line = text.len && memchr(text.ptr, '\n', text.len) == text.ptr + text.len - 1;
        json_write_string(space, (bytes){ text.ptr, text.len - is_one_line });
    } else {
        buf_add_text(space, "{\"" JSON_TAG_BYTES "\":\"");
        write_base64(space, output);
        buf_add_text(space, "\"}");
    }
    return buf_bytes(space);
}
