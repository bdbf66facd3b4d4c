#include "core/audit/redact.h"

/* The keys that lead to a value, innermost first. */
typedef struct key_path {
    bytes key;
    const struct key_path *outer;
} key_path;

static char folded(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c == '-' ? '_' : c);
}

static bool has_at(bytes text, size_t at, bytes name)
{
    if (name.len > text.len - at)
        return false;
    for (size_t i = 0; i < name.len; i++)
        if (folded(text.ptr[at + i]) != folded(name.ptr[i]))
            return false;
    return true;
}

static bool leads_here(bytes name, const key_path *path)
{
    for (; path && path->key.len <= name.len; path = path->outer) {
        size_t rest = name.len - path->key.len;
        if (!has_at(name, rest, path->key) || (rest && name.ptr[rest - 1] != '.'))
            return false;
        if (rest == 0)
            return true;
        name.len = rest - 1;
    }
    return false;
}

static bool is_named(const redaction *r, const key_path *path)
{
    for (size_t i = 0; i < r->count; i++)
        if (leads_here(r->names[i], path))
            return true;
    return false;
}

bool redaction_names(const redaction *r, bytes key)
{
    return is_named(r, &(key_path){ key });
}

static bytes last_part(bytes name)
{
    size_t start = name.len;
    while (start && name.ptr[start - 1] != '.')
        start--;
    return bytes_from(name, start);
}

static bool is_alphanumeric(bytes text, size_t at)
{
    int c = at < text.len ? folded(text.ptr[at]) : 0;
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
}

/* What comes before a word may be an escape, such as %5B or \n. */
static bool starts_word(bytes text, size_t at)
{
    return at == 0 || !is_alphanumeric(text, at - 1) || (at >= 3 && text.ptr[at - 3] == '%') ||
           (at >= 2 && text.ptr[at - 2] == '\\');
}

/* Where the next occurrence of `word` ends, or 0. */
static size_t find_word(bytes text, size_t from, bytes word)
{
    for (size_t at = from; at < text.len; at++)
        if (has_at(text, at, word) && starts_word(text, at) && !is_alphanumeric(text, at + word.len))
            return at + word.len;
    return 0;
}

bool redaction_is_mentioned(const redaction *r, bytes text)
{
    for (size_t i = 0; i < r->count; i++)
        if (find_word(text, 0, last_part(r->names[i])))
            return true;
    return false;
}

/* The length of the first of `choices` that is at that place, or 0. */
static size_t one_of(bytes text, size_t at, const char *const *choices)
{
    for (; *choices; choices++)
        if (has_at(text, at, bytes_of(*choices)))
            return strlen(*choices);
    return 0;
}

/* Where the first value given to `word` starts, or SIZE_MAX. */
static size_t find_value(bytes text, bytes word)
{
    static const char *const closers[] = {
        "\"", "'", "\\", "[", "]", " ", "\t", "%22", "%27", "%5B", "%5D", "%20", NULL
    };
    static const char *const givers[] = { ":", "=", "%3A", "%3D", NULL };
    for (size_t at = 0; (at = find_word(text, at, word));) {
        for (size_t len; (len = one_of(text, at, closers));)
            at += len;
        size_t len = one_of(text, at, givers);
        if (len)
            return at + len;
    }
    return SIZE_MAX;
}

bool redact_string(const redaction *r, bytes text, buf *out)
{
    size_t cut = SIZE_MAX;
    for (size_t i = 0; i < r->count; i++) {
        size_t found = find_value(text, last_part(r->names[i]));
        cut = found < cut ? found : cut;
    }
    json_write_string(out, (bytes){ text.ptr, cut < text.len ? cut : text.len });
    if (cut >= text.len || out->failed)
        return false;
    buf_truncate(out, out->len - 1);
    buf_add(out, BYTES(REDACTED "\""));
    return true;
}

/* Headers and the entries of a map are often lists of [name, value]. */
static bool is_pair(const json *value)
{
    return value->type == JSON_ARRAY && value->count == 2 && value->first->type == JSON_STRING;
}

static bool write_value(const redaction *r, const json *value, const key_path *path, buf *out)
{
    if (path && is_named(r, path)) {
        buf_add(out, BYTES("\"" REDACTED "\""));
        return true;
    }
    if (value->type == JSON_STRING)
        return redact_string(r, value->text, out);
    if (value->type != JSON_ARRAY && value->type != JSON_OBJECT) {
        json_write(out, value);
        return false;
    }
    bool is_object = value->type == JSON_OBJECT, left_out = false;
    buf_add_char(out, is_object ? '{' : '[');
    JSON_EACH (item, value) {
        buf_add_text(out, item == value->first ? "" : ",");
        key_path inner = { is_object ? item->key : value->first->text, path };
        if (is_object) {
            json_write_string(out, item->key);
            buf_add_char(out, ':');
        }
        bool has_key = is_object || (is_pair(value) && item != value->first && is_named(r, &inner));
        left_out |= write_value(r, item, has_key ? &inner : path, out);
    }
    buf_add_char(out, is_object ? '}' : ']');
    return left_out;
}

bool redact_value(const redaction *r, const json *value, buf *out)
{
    return write_value(r, value, NULL, out);
}
