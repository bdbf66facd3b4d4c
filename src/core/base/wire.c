#include "core/base/wire.h"

void wire_put(buf *out, uint64_t number)
{
    char text[WIRE_LONGEST_NUMBER];
    buf_add(out, (bytes){ text, (size_t)(wire_write_number(text, number) - text) });
}

void wire_put_bytes(buf *out, bytes data)
{
    wire_put(out, data.len);
    buf_add(out, data);
}

bool wire_expect(wire *w, bool sound)
{
    if (!sound)
        *w = (wire){ BYTES(""), true };
    return !w->failed;
}

uint64_t wire_number(wire *w)
{
    uint64_t number = 0;
    for (size_t i = 0; i < w->rest.len && i < WIRE_LONGEST_NUMBER; i++) {
        number |= (uint64_t)(w->rest.ptr[i] & 0x7F) << (7 * i);
        if (!(w->rest.ptr[i] & 0x80)) {
            w->rest = bytes_from(w->rest, i + 1);
            return number;
        }
    }
    return wire_expect(w, false);
}

uint64_t wire_number_to(wire *w, uint64_t most)
{
    uint64_t number = wire_number(w);
    return wire_expect(w, number <= most) ? number : 0;
}

bytes wire_exactly(wire *w, uint64_t len)
{
    if (!wire_expect(w, len <= w->rest.len))
        return BYTES("");
    bytes taken = { w->rest.ptr ? w->rest.ptr : "", (size_t)len };
    w->rest = bytes_from(w->rest, taken.len);
    return taken;
}

bytes wire_bytes(wire *w)
{
    return wire_exactly(w, wire_number(w));
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 29;
}

uint64_t wire_hash(uint64_t seed, bytes data)
{
    uint64_t hash = mix(seed, data.len), word;
    size_t at = 0;
    for (; data.len - at >= sizeof word; at += sizeof word) {
        memcpy(&word, data.ptr + at, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; at < data.len; at++)
        word = word << 8 | (uint8_t)data.ptr[at];
    return mix(mix(hash, word), 0);
}
