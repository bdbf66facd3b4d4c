#include "core/run/json_scan.h"

static bool is_separator(char c)
{
    return c == ',' || c == ':' || (uint8_t)c <= ' ';
}

/* `at` is an opening quote. Returns the place after the closing one. */
static size_t skip_string(bytes text, size_t at)
{
    for (at++; at < text.len; at++) {
        if (text.ptr[at] == '"')
            return at + 1;
        at += text.ptr[at] == '\\';
    }
    return text.len;
}

static size_t value_len(bytes text)
{
    size_t at = 0, depth = 0;
    while (at < text.len) {
        char c = text.ptr[at];
        if (c == '"') {
            at = skip_string(text, at);
            continue;
        }
        bool closes = c == ']' || c == '}';
        if (depth == 0 && (closes || is_separator(c)))
            break;
        depth += (size_t)(c == '[' || c == '{') - closes;
        at++;
    }
    return at;
}

static bytes take_value(json_scan *scan)
{
    while (scan->rest.len && is_separator(scan->rest.ptr[0]))
        scan->rest = bytes_from(scan->rest, 1);
    bytes value = { scan->rest.ptr, value_len(scan->rest) };
    scan->rest = bytes_from(scan->rest, value.len);
    return value;
}

json_scan json_scan_start(bytes text)
{
    bool is_object = bytes_starts(text, BYTES("{"));
    bool opens = is_object || bytes_starts(text, BYTES("["));
    return (json_scan){ .rest = opens ? bytes_from(text, 1) : BYTES(""), .is_object = is_object };
}

bool json_scan_next(json_scan *scan)
{
    if (scan->is_object)
        scan->key = take_value(scan);
    scan->value = take_value(scan);
    return scan->value.len > 0;
}

bytes json_scan_unquote(bytes value)
{
    return value.len >= 2 && value.ptr[0] == '"' ? (bytes){ value.ptr + 1, value.len - 2 } : BYTES("");
}
