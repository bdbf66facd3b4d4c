/* Between JavaScript's strings and bytes, in the encodings of Node's Buffer. */
#pragma once

#include "js/binding.h"

/* lib/buffer/encodings.js has the same numbers. */
typedef enum { CODEC_UTF8, CODEC_UTF16LE, CODEC_LATIN1, CODEC_ASCII, CODEC_BASE64, CODEC_BASE64URL, CODEC_HEX } codec;

/* A string's UTF-16 code units. One of the two pointers is set. */
typedef struct {
    const uint8_t *narrow;
    const uint16_t *wide;
    size_t len;
    JSValue string;
} js_units;

/* False, with an exception, on failure. Otherwise call js_units_release(). It may run JavaScript. */
bool js_units_get(JSContext *ctx, JSValueConst value, js_units *out);
void js_units_release(JSContext *ctx, js_units *held);

/* Exact, except that hex and base64 with stray characters give less. */
size_t codec_encoded_size(codec kind, const js_units *text);

/* Writes as many whole characters as fit in `room`, and returns the bytes written. For UTF-8, *read is the number of
 * code units taken. A lone surrogate becomes U+FFFD there. */
size_t codec_encode(codec kind, const js_units *text, uint8_t *out, size_t room, size_t *read);

/* Malformed UTF-8 gives U+FFFD as the Encoding Standard says. */
JSValue codec_decode(JSContext *ctx, codec kind, bytes data);

/* For a single-byte encoding: `upper` has the characters of the bytes 128 to 255. */
JSValue codec_decode_by_table(JSContext *ctx, bytes data, const js_units *upper);

size_t ascii_prefix_len(bytes data);
bool is_well_formed_utf8(bytes data);

static inline uint32_t js_unit(const js_units *text, size_t i)
{
    return text->narrow ? text->narrow[i] : text->wide[i];
}
