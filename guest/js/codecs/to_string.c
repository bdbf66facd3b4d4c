#include "js/codecs/codecs.h"

enum { LONGEST_INPUT = (1 << 29) - 24 }; /* as in Node. Twice this is still a length that the engine allows */

size_t ascii_prefix_len(bytes data)
{
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= data.len; at += sizeof word) {
        memcpy(&word, data.ptr + at, sizeof word);
        if (word & 0x8080808080808080)
            break;
    }
    while (at < data.len && (uint8_t)data.ptr[at] < 0x80)
        at++;
    return at;
}

/* The length of the character at `p`. If it is malformed: minus the number of bytes that one U+FFFD stands for. */
static inline int utf8_step(const uint8_t *p, size_t left)
{
    if (p[0] < 0x80)
        return 1;
    if (p[0] < 0xC2 || p[0] > 0xF4)
        return -1;
    int width = p[0] < 0xE0 ? 2 : p[0] < 0xF0 ? 3 : 4;
    uint8_t low = p[0] == 0xE0 ? 0xA0 : p[0] == 0xF0 ? 0x90 : 0x80;
    uint8_t high = p[0] == 0xED ? 0x9F : p[0] == 0xF4 ? 0x8F : 0xBF;
    for (int i = 1; i < width; i++, low = 0x80, high = 0xBF)
        if ((size_t)i >= left || p[i] < low || p[i] > high)
            return -i;
    return width;
}

bool is_well_formed_utf8(bytes data)
{
    for (size_t at = ascii_prefix_len(data); at < data.len;) {
        int step = utf8_step((const uint8_t *)data.ptr + at, data.len - at);
        if (step < 0)
            return false;
        at += (size_t)step;
    }
    return true;
}

/* Makes the more compact kind of string if `all_bits`, the units ORed together, allows. */
static JSValue string_of_units_take(JSContext *ctx, uint16_t *units, size_t count, uint32_t all_bits)
{
    char *narrow = (char *)units;
    for (size_t i = 0; all_bits <= 0xFF && i < count; i++)
        narrow[i] = (char)units[i];
    JSValue string = all_bits <= 0xFF ? engine_ascii_string(ctx, narrow, count) : JS_NewStringUTF16(ctx, units, count);
    js_free(ctx, units);
    return string;
}

static JSValue read_utf8(JSContext *ctx, bytes data)
{
    if (ascii_prefix_len(data) == data.len)
        return engine_ascii_string(ctx, data.ptr, data.len);
    uint16_t *units = js_malloc(ctx, data.len * 2);
    if (!units)
        return JS_EXCEPTION;
    size_t count = 0;
    uint32_t all_bits = 0;
    for (const uint8_t *p = (const uint8_t *)data.ptr, *end = p + data.len; p < end;) {
        int step = utf8_step(p, (size_t)(end - p));
        uint32_t point = step < 0 ? 0xFFFD : step == 1 ? p[0] : p[0] & (0x7FU >> step);
        for (int i = 1; i < step; i++)
            point = point << 6 | (p[i] & 63);
        p += step < 0 ? -step : step;
        all_bits |= point;
        if (point > 0xFFFF) {
            units[count++] = (uint16_t)(0xD800 + ((point - 0x10000) >> 10));
            point = 0xDC00 + (point & 0x3FF);
        }
        units[count++] = (uint16_t)point;
    }
    return string_of_units_take(ctx, units, count, all_bits);
}

static JSValue read_utf16(JSContext *ctx, bytes data)
{
    size_t count = data.len / 2;
    uint16_t *units = js_malloc(ctx, data.len + 1);
    if (!units)
        return JS_EXCEPTION;
    memcpy(units, data.ptr, count * 2);
    uint32_t all_bits = 0;
    for (size_t i = 0; i < count; i++)
        all_bits |= units[i];
    return string_of_units_take(ctx, units, count, all_bits);
}

static size_t spell_base64(char *out, const uint8_t *in, size_t len, bool for_url)
{
    char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (for_url) {
        digits[62] = '-';
        digits[63] = '_';
    }
    size_t at = 0;
    for (size_t i = 0; i < len; i += 3) {
        uint32_t bits = (uint32_t)(in[i] << 16 | (i + 1 < len ? in[i + 1] << 8 : 0) | (i + 2 < len ? in[i + 2] : 0));
        for (int shift = 18; shift >= 0; shift -= 6)
            out[at++] = digits[bits >> shift & 63];
    }
    size_t padding = (3 - len % 3) % 3;
    memset(out + at - padding, '=', padding);
    return for_url ? at - padding : at;
}

static size_t spell_hex(char *out, const uint8_t *in, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        out[2 * i] = "0123456789abcdef"[in[i] >> 4];
        out[2 * i + 1] = "0123456789abcdef"[in[i] & 15];
    }
    return 2 * len;
}

static size_t spell_ascii(char *out, const uint8_t *in, size_t len)
{
    for (size_t i = 0; i < len; i++)
        out[i] = (char)(in[i] & 127);
    return len;
}

static JSValue spell(JSContext *ctx, codec kind, bytes data)
{
    const uint8_t *in = (const uint8_t *)data.ptr;
    char *out = js_malloc(ctx, (kind == CODEC_HEX ? data.len * 2 : data.len + data.len / 3) + 4);
    if (!out)
        return JS_EXCEPTION;
    size_t len = kind == CODEC_HEX     ? spell_hex(out, in, data.len)
                 : kind == CODEC_ASCII ? spell_ascii(out, in, data.len)
                                       : spell_base64(out, in, data.len, kind == CODEC_BASE64URL);
    JSValue string = engine_ascii_string(ctx, out, len);
    js_free(ctx, out);
    return string;
}

static JSValue too_long(JSContext *ctx)
{
    return JS_ThrowRangeError(ctx, "Cannot make a string of more than %d bytes; take them in parts", LONGEST_INPUT);
}

JSValue codec_decode(JSContext *ctx, codec kind, bytes data)
{
    if (data.len > LONGEST_INPUT)
        return too_long(ctx);
    switch (kind) {
    case CODEC_UTF8:
        return read_utf8(ctx, data);
    case CODEC_UTF16LE:
        return read_utf16(ctx, data);
    case CODEC_LATIN1:
        return engine_ascii_string(ctx, data.ptr, data.len);
    default:
        return spell(ctx, kind, data);
    }
}

JSValue codec_decode_by_table(JSContext *ctx, bytes data, const js_units *upper)
{
    if (data.len > LONGEST_INPUT)
        return too_long(ctx);
    uint16_t *units = js_malloc(ctx, data.len * 2 + 1);
    if (!units)
        return JS_EXCEPTION;
    uint32_t all_bits = 0;
    for (size_t i = 0; i < data.len; i++) {
        uint8_t byte = (uint8_t)data.ptr[i];
        units[i] = byte < 128 ? byte : (uint16_t)js_unit(upper, byte - 128U);
        all_bits |= units[i];
    }
    return string_of_units_take(ctx, units, data.len, all_bits);
}
