#include "js/codecs/codecs.h"

enum { REPLACEMENT = 0xFFFD, NOT_A_DIGIT = 255 };

bool js_units_get(JSContext *ctx, JSValueConst value, js_units *out)
{
    *out = (js_units){ .string = JS_ToString(ctx, value) };
    if (JS_IsException(out->string))
        return false;
    out->narrow = engine_latin1(out->string, &out->len);
    if (out->narrow || (out->wide = JS_ToCStringLenUTF16(ctx, &out->len, out->string)))
        return true;
    JS_FreeValue(ctx, out->string);
    return false;
}

void js_units_release(JSContext *ctx, js_units *held)
{
    if (held->wide)
        JS_FreeCStringUTF16(ctx, held->wide);
    JS_FreeValue(ctx, held->string);
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static size_t leading_ascii(const js_units *text, size_t most)
{
    return text->narrow ? ascii_prefix_len((bytes){ (const char *)text->narrow, least(text->len, most) }) : 0;
}

/* One above U+FFFF takes two units. */
static inline uint32_t code_point_at(const js_units *text, size_t i)
{
    uint32_t unit = js_unit(text, i);
    if (unit >> 11 != 0xD800 >> 11)
        return unit;
    uint32_t next = unit < 0xDC00 && i + 1 < text->len ? js_unit(text, i + 1) : 0;
    return next >> 10 == 0xDC00 >> 10 ? 0x10000 + ((unit - 0xD800) << 10) + (next - 0xDC00) : REPLACEMENT;
}

static inline size_t utf8_width(uint32_t point)
{
    return 1U + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
}

static size_t utf8_size(const js_units *text)
{
    size_t size = leading_ascii(text, SIZE_MAX);
    for (size_t i = size; i < text->len;) {
        size_t width = utf8_width(code_point_at(text, i));
        size += width;
        i += width == 4 ? 2 : 1;
    }
    return size;
}

static size_t write_utf8(const js_units *text, uint8_t *out, size_t room, size_t *read)
{
    static const uint8_t lead[] = { 0, 0, 0xC0, 0xE0, 0xF0 };
    size_t i = leading_ascii(text, room), at = i;
    if (i)
        memcpy(out, text->narrow, i);
    while (i < text->len) {
        uint32_t point = code_point_at(text, i);
        size_t width = utf8_width(point);
        if (width > room - at)
            break;
        for (size_t k = width - 1; k > 0; k--, point >>= 6)
            out[at + k] = (uint8_t)(0x80 | (point & 63));
        out[at] = (uint8_t)(lead[width] | point);
        at += width;
        i += width == 4 ? 2 : 1;
    }
    *read = i;
    return at;
}

static size_t write_utf16(const js_units *text, uint8_t *out, size_t room)
{
    size_t count = least(text->len, room / 2);
    for (size_t i = 0; i < count; i++) {
        out[2 * i] = (uint8_t)js_unit(text, i);
        out[2 * i + 1] = (uint8_t)(js_unit(text, i) >> 8);
    }
    return 2 * count;
}

static size_t write_latin1(const js_units *text, uint8_t *out, size_t room)
{
    size_t count = least(text->len, room);
    for (size_t i = 0; i < count; i++)
        out[i] = (uint8_t)js_unit(text, i);
    return count;
}

static unsigned hex_value(uint8_t c)
{
    unsigned digit = c - (unsigned)'0', letter = (c | 32U) - 'a';
    return digit < 10 ? digit : letter < 6 ? letter + 10 : NOT_A_DIGIT;
}

/* Stops at the first pair that is not hex. */
static size_t write_hex(const js_units *text, uint8_t *out, size_t room)
{
    size_t count = least(text->len / 2, room);
    for (size_t i = 0; i < count; i++) {
        unsigned high = hex_value((uint8_t)js_unit(text, 2 * i)), low = hex_value((uint8_t)js_unit(text, 2 * i + 1));
        if (high == NOT_A_DIGIT || low == NOT_A_DIGIT)
            return i;
        out[i] = (uint8_t)(high << 4 | low);
    }
    return count;
}

/* Takes both alphabets, skips stray characters, and stops at padding. */
static size_t write_base64(const js_units *text, uint8_t *out, size_t room)
{
    uint8_t values[256];
    memset(values, NOT_A_DIGIT, sizeof values);
    for (uint8_t i = 0; i < 62; i++)
        values[i < 26 ? 'A' + i : i < 52 ? 'a' + i - 26 : '0' + i - 52] = i;
    values['+'] = values['-'] = 62;
    values['/'] = values['_'] = 63;

    size_t at = 0;
    uint32_t bits = 0, held = 0;
    for (size_t i = 0; i < text->len && at < room; i++) {
        uint8_t c = (uint8_t)js_unit(text, i);
        if (values[c] == NOT_A_DIGIT) {
            if (c == '=')
                break;
            continue;
        }
        bits = (bits & 0xFF) << 6 | values[c];
        held += 6;
        if (held >= 8) {
            held -= 8;
            out[at++] = (uint8_t)(bits >> held);
        }
    }
    return at;
}

static size_t base64_size(const js_units *text)
{
    size_t len = text->len;
    while (len > 0 && len + 2 > text->len && js_unit(text, len - 1) == '=')
        len--;
    return len * 3 / 4;
}

size_t codec_encoded_size(codec kind, const js_units *text)
{
    switch (kind) {
    case CODEC_UTF8:
        return utf8_size(text);
    case CODEC_UTF16LE:
        return text->len * 2;
    case CODEC_BASE64:
    case CODEC_BASE64URL:
        return base64_size(text);
    case CODEC_HEX:
        return text->len / 2;
    default:
        return text->len;
    }
}

size_t codec_encode(codec kind, const js_units *text, uint8_t *out, size_t room, size_t *read)
{
    *read = 0;
    switch (kind) {
    case CODEC_UTF8:
        return write_utf8(text, out, room, read);
    case CODEC_UTF16LE:
        return write_utf16(text, out, room);
    case CODEC_BASE64:
    case CODEC_BASE64URL:
        return write_base64(text, out, room);
    case CODEC_HEX:
        return write_hex(text, out, room);
    default:
        return write_latin1(text, out, room);
    }
}
