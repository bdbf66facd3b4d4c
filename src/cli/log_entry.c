#include "cli/log_entry.h"

#include "cli/text_file.h"

#include <time.h>

bytes entry_text(const json *entry, const char *key)
{
    const json *value = json_get(entry, key);
    return value && (value->type == JSON_STRING || value->type == JSON_NUMBER) ? value->text : BYTES("");
}

int64_t entry_time(const json *entry, const char *key)
{
    bytes digits = entry_text(entry, key);
    int64_t ms = 0;
    for (size_t i = 0; i < digits.len && i < 16 && digits.ptr[i] >= '0' && digits.ptr[i] <= '9'; i++)
        ms = ms * 10 + digits.ptr[i] - '0';
    return ms;
}

void entry_add_time(buf *out, int64_t ms)
{
    struct tm parts = { 0 };
    char text[64];
    gmtime_r(&(time_t){ ms / 1000 }, &parts);
    buf_add(out, (bytes){ text, strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", &parts) });
    buf_printf(out, ".%03d", (int)(ms % 1000));
}

void entry_add_subject(buf *out, const json *entry)
{
    static const char *const naming[] = { "tool", "op", "method", "url", "path", "to" };
    size_t start = out->len;
    for (size_t i = 0; i < COUNT(naming); i++) {
        bytes word = entry_text(entry, naming[i]);
        buf_add_text(out, word.len && out->len > start ? " " : "");
        buf_add(out, word);
    }
    if (json_get(entry, "args")) {
        buf_add_char(out, ' ');
        json_write(out, json_get(entry, "args"));
    }
}

void entry_add_fate(buf *out, const json *entry)
{
    static const struct {
        const char *key, *joint;
    } parts[] = { { "verdict", "" }, { "ruling", ", " }, { "by", " by " }, { "outcome", ", " } };
    for (size_t i = 0; i < COUNT(parts); i++) {
        bytes word = entry_text(entry, parts[i].key);
        buf_add_text(out, word.len ? parts[i].joint : "");
        buf_add(out, word);
    }
}

void entry_add_detail(buf *out, const char *label, bytes text)
{
    for (const char *end; text.len; text = bytes_from(text, (size_t)(end - text.ptr) + (end < text.ptr + text.len))) {
        end = memchr(text.ptr, '\n', text.len);
        end = end ? end : text.ptr + text.len;
        buf_printf(out, "        %s", label);
        text_add_escaped(out, (bytes){ text.ptr, (size_t)(end - text.ptr) });
        buf_add_char(out, '\n');
    }
}
