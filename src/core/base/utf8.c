#include "core/base/utf8.h"

static bool is_continuation(char c)
{
    return (c & 0xC0) == 0x80;
}

size_t utf8_char_len(bytes text)
{
    if (text.len == 0)
        return 0;
    uint8_t lead = (uint8_t)text.ptr[0];
    if (lead < 0x80)
        return 1;
    size_t len = lead < 0xC2 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : lead < 0xF5 ? 4 : 0;
    if (len == 0 || len > text.len)
        return 0;
    for (size_t i = 1; i < len; i++)
        if (!is_continuation(text.ptr[i]))
            return 0;
    uint8_t second = (uint8_t)text.ptr[1];
    bool overlong = (lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90);
    bool out_of_range = (lead == 0xED && second > 0x9F) || (lead == 0xF4 && second > 0x8F);
    return overlong || out_of_range ? 0 : len;
}

static size_t valid_prefix(bytes text)
{
    size_t at = 0;
    while (at < text.len) {
        size_t len = (uint8_t)text.ptr[at] < 0x80 ? 1 : utf8_char_len(bytes_from(text, at));
        if (len == 0)
            break;
        at += len;
    }
    return at;
}

bool utf8_valid(bytes text)
{
    return valid_prefix(text) == text.len;
}

size_t utf8_count(bytes text)
{
    size_t count = 0;
    for (size_t at = 0; at < text.len; count++) {
        size_t len = utf8_char_len(bytes_from(text, at));
        at += len ? len : 1;
    }
    return count;
}

bytes utf8_clip(bytes text, size_t max_bytes)
{
    if (text.len <= max_bytes)
        return text;
    size_t len = max_bytes;
    while (len > 0 && max_bytes - len < 3 && is_continuation(text.ptr[len]))
        len--;
    return (bytes){ text.ptr, len };
}

void utf8_add_repaired(buf *out, bytes text)
{
    while (text.len) {
        size_t good = valid_prefix(text);
        buf_add(out, (bytes){ text.ptr, good });
        if (good == text.len)
            return;
        buf_add_text(out, "\xEF\xBF\xBD");
        text = bytes_from(text, good + 1);
    }
}
