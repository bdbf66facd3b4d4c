#include "core/audit/line.h"

#include "core/audit/destination.h"
#include "core/base/utf8.h"

#include <sodium/utils.h>

line line_begin(hutch_sandbox *box, const char *kind, int64_t time_ms)
{
    line l = { box, destination_redaction(box->audit.destination) };
    buf_printf(&l.text, "{\"kind\":\"%s\",\"time\":%lld", kind, (long long)time_ms);
    return l;
}

/* The length of the character at the start of `text`, if JSON allows it but it ends a line for some readers or
 * commands a terminal. Otherwise 0. */
static size_t troublesome(bytes text, unsigned *code)
{
    const uint8_t *at = (const uint8_t *)text.ptr;
    size_t len = at[0] == 0x7F                                                              ? 1
                 : at[0] == 0xC2 && text.len > 1 && at[1] < 0xA0                            ? 2
                 : at[0] == 0xE2 && text.len > 2 && at[1] == 0x80 && (at[2] & 0xFE) == 0xA8 ? 3
                                                                                            : 0;
    if (len)
        *code = len == 3 ? 0x2000 | (at[2] & 0x3FU) : at[len - 1];
    return len;
}

void line_finish(line *l)
{
    buf *out = &l->box->audit.unwritten;
    bytes text = buf_bytes(&l->text);
    size_t from = 0;
    for (size_t at = 0; at < text.len; at++) {
        unsigned code;
        size_t len = troublesome(bytes_from(text, at), &code);
        if (len) {
            buf_add(out, (bytes){ text.ptr + from, at - from });
            buf_printf(out, "\\u%04x", code);
            from = at + len;
        }
    }
    buf_add(out, bytes_from(text, from));
    buf_add_char(out, '\n');
    out->failed |= l->text.failed;
    buf_free(&l->text);
}

static void add_key(line *l, const char *key)
{
    buf_add(&l->text, BYTES(",\""));
    buf_add_text(&l->text, key);
    buf_add(&l->text, BYTES("\":"));
}

void line_number(line *l, const char *key, uint64_t number)
{
    add_key(l, key);
    buf_add_uint(&l->text, number);
}

void line_plain(line *l, const char *key, bytes text)
{
    add_key(l, key);
    if (text.len)
        json_write_string(&l->text, text);
    else
        buf_add(&l->text, BYTES("null"));
}

void line_word(line *l, const char *key, const char *const *words, size_t count, uint64_t index)
{
    line_plain(l, key, bytes_of(index < count ? words[index] : NULL));
}

static void add_redacted(line *l, const char *key)
{
    line_plain(l, key, BYTES(REDACTED));
    l->box->audit.has_met_secret = true;
}

void line_text(line *l, const char *key, bytes text)
{
    if (text.len && redaction_names(l->redaction, bytes_of(key))) {
        add_redacted(l, key);
    } else if (text.len) {
        add_key(l, key);
        l->box->audit.has_met_secret |= redact_string(l->redaction, text, &l->text);
    } else {
        line_plain(l, key, text);
    }
}

void line_prose(line *l, const char *key, bytes text, bool is_suspect)
{
    if (text.len &&
        (is_suspect || redaction_names(l->redaction, bytes_of(key)) || redaction_is_mentioned(l->redaction, text)))
        add_redacted(l, key);
    else
        line_plain(l, key, text);
}

void line_error(line *l, bytes message)
{
    line_prose(l, "error", message, l->box->audit.has_met_secret);
}

void line_json(line *l, const char *key, bytes text)
{
    arena scratch = { 0 };
    json *args;
    if (text.len == 0) {
        line_plain(l, key, text);
        l->box->audit.has_met_secret |= l->redaction->count > 0; /* the error may quote what could not be read */
    } else if (l->redaction->count == 0) {
        add_key(l, key);
        buf_add(&l->text, text);
    } else if (redaction_names(l->redaction, bytes_of(key)) ||
               json_parse(&scratch, text, JSON_DEEPEST, &args, NULL) != HUTCH_OK) {
        add_redacted(l, key);
    } else {
        add_key(l, key);
        l->box->audit.has_met_secret |= redact_value(l->redaction, args, &l->text);
    }
    arena_free(&scratch);
}

/* A script sends even text as bytes. Returns `body` itself unless that is so. */
static const json *as_text(arena *scratch, const json *body)
{
    const json *encoded = json_tagged(body, JSON_TAG_BYTES);
    json *text = encoded ? arena_alloc(scratch, sizeof *text + encoded->text.len) : NULL;
    if (!text)
        return body;
    *text = (json){ JSON_STRING, .text.ptr = (const char *)(text + 1) };
    bool is_decoded = sodium_base642bin((uint8_t *)(text + 1), encoded->text.len, encoded->text.ptr, encoded->text.len,
                                        NULL, &text->text.len, NULL, sodium_base64_VARIANT_ORIGINAL) == 0;
    return is_decoded && utf8_valid(text->text) ? text : body;
}

/* A body in JSON keeps all but the fields. In any other form, such as multipart, a value may be anywhere. */
static void add_body(line *l, arena *scratch, const json *body)
{
    json *value;
    buf kept = { 0 };
    if (!body || body->type == JSON_NULL) {
        line_plain(l, "body", BYTES(""));
    } else if (l->redaction->count == 0) {
        add_key(l, "body");
        json_write(&l->text, body);
    } else if (body->type != JSON_STRING || redaction_names(l->redaction, BYTES("body")) ||
               json_has_more_items(body->text, limits_most_items(&l->box->limits))) {
        add_redacted(l, "body");
    } else if (json_parse(scratch, body->text, JSON_DEEPEST, &value, NULL) != HUTCH_OK) {
        line_prose(l, "body", body->text, false);
    } else {
        bool left_out = redact_value(l->redaction, value, &kept);
        line_plain(l, "body", left_out ? buf_bytes(&kept) : body->text);
        l->box->audit.has_met_secret |= left_out;
        l->text.failed |= kept.failed;
    }
    buf_free(&kept);
}

static bytes text_of(const json *object, const char *key)
{
    const json *value = json_get(object, key);
    return value && value->type == JSON_STRING ? value->text : BYTES("");
}

void line_request(line *l, bytes request, bool with_target)
{
    arena scratch = { 0 };
    json *whole = NULL;
    buf headers = { 0 };
    l->text.failed |= request.len && json_parse(&scratch, request, JSON_DEEPEST, &whole, NULL) == HUTCH_NO_MEMORY;
    if (with_target) {
        line_plain(l, "method", text_of(whole, "method"));
        line_text(l, "url", text_of(whole, "url"));
    }
    if (json_get(whole, "headers"))
        json_write(&headers, json_get(whole, "headers"));
    l->text.failed |= headers.failed;
    line_json(l, "headers", buf_bytes(&headers));
    add_body(l, &scratch, as_text(&scratch, json_get(whole, "body")));
    buf_free(&headers);
    arena_free(&scratch);
}
