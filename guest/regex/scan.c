#include "regex/scan.h"

#include "commands/lib/utf8.h"

enum { LANES = 16 };
typedef uint8_t lanes __attribute__((vector_size(LANES)));

static inline lanes load(const char *at)
{
    lanes v;
    memcpy(&v, at, sizeof v);
    return v;
}

static inline lanes equal(lanes v, char byte)
{
    return (lanes)(v == (uint8_t)byte);
}

/* The top bit of each lane. */
static inline unsigned lane_bits(lanes v)
{
#if defined(__wasm_simd128__)
    typedef signed char signed_lanes __attribute__((vector_size(LANES)));
    return (unsigned)__builtin_wasm_bitmask_i8x16((signed_lanes)v);
#else
    const uint64_t high_bits = 0x8080808080808080U, gather = 0x0002040810204081U;
    uint64_t halves[2];
    memcpy(halves, &v, sizeof halves);
    return (unsigned)((halves[0] & high_bits) * gather >> 56 | (halves[1] & high_bits) * gather >> 56 << 8);
#endif
}

size_t scan_find(span text, size_t from, char byte)
{
    for (; from + LANES <= text.len; from += LANES) {
        unsigned bits = lane_bits(equal(load(text.ptr + from), byte));
        if (bits)
            return from + (size_t)__builtin_ctz(bits);
    }
    while (from < text.len && text.ptr[from] != byte)
        from++;
    return from;
}

size_t scan_back(const char *text, size_t floor, size_t at, char byte)
{
    for (; at >= floor + LANES; at -= LANES) {
        unsigned bits = lane_bits(equal(load(text + at - LANES), byte));
        if (bits)
            return at + LANES - (size_t)__builtin_clz(bits);
    }
    while (at > floor && text[at - 1] != byte)
        at--;
    return at;
}

size_t scan_count(span text, char byte)
{
    size_t count = 0, at = 0;
    for (; at + LANES <= text.len; at += LANES)
        count += (size_t)__builtin_popcount(lane_bits(equal(load(text.ptr + at), byte)));
    for (; at < text.len; at++)
        count += text.ptr[at] == byte;
    return count;
}

size_t scan_ascii(span text, size_t from)
{
    for (; from + LANES <= text.len; from += LANES) {
        unsigned bits = lane_bits(load(text.ptr + from));
        if (bits)
            return from + (size_t)__builtin_ctz(bits);
    }
    while (from < text.len && (uint8_t)text.ptr[from] < 0x80)
        from++;
    return from;
}

size_t scan_utf8(span text, size_t from)
{
    for (uint32_t c; (from = scan_ascii(text, from)) < text.len;) {
        size_t len = utf8_decode_wide(text.ptr + from, text.len - from, &c);
        if (c >= CHAR_RAW)
            break;
        from += len;
    }
    return from;
}

/* Higher for the bytes that prose, code and logs have more of. */
static size_t commonness(char byte)
{
    static const char rare_to_common[] = "zqjxkwvyb_=,\"fg9876543:/-.hmpucdl210rsnioate ";
    const char *found = memchr(rare_to_common, byte, sizeof rare_to_common - 1);
    if (found)
        return (size_t)(found - rare_to_common) + 1;
    return (uint8_t)byte >= 0xC0 ? sizeof rare_to_common : 0;
}

needle needle_make(span text, bool any_case)
{
    needle n = { .text = text, .any_case = any_case };
    for (size_t at = 1; at < text.len; at++) {
        size_t rank = commonness(text.ptr[at]);
        if (rank < commonness(text.ptr[n.rare[0]])) {
            n.rare[1] = n.rare[0];
            n.rare[0] = at;
        } else if (n.rare[0] == n.rare[1] || rank < commonness(text.ptr[n.rare[1]])) {
            n.rare[1] = at;
        }
    }
    return n;
}

static inline bool starts_needle(span text, size_t at, const needle *needles, size_t count)
{
    for (const needle *n = needles; n < needles + count; n++) {
        if (n->text.len > text.len - at)
            continue;
        size_t same = 0;
        for (; same < n->text.len; same++) {
            char c = text.ptr[at + same];
            if (n->text.ptr[same] != (n->any_case && c >= 'A' && c <= 'Z' ? c | ' ' : c))
                break;
        }
        if (same == n->text.len)
            return true;
    }
    return false;
}

/* A needle's two rare bytes, ready to be compared. Setting `case_bit` in the text makes both cases equal. */
typedef struct {
    lanes first, second, case_bit;
    const char *first_at, *second_at;
} probe;

static inline probe probe_make(const needle *n, const char *text)
{
    lanes case_bit = (lanes){ 0 } + (uint8_t)(n->any_case ? ' ' : 0);
    return (probe){ case_bit | (uint8_t)n->text.ptr[n->rare[0]], case_bit | (uint8_t)n->text.ptr[n->rare[1]], case_bit,
                    text + n->rare[0], text + n->rare[1] };
}

static inline lanes probe_at(const probe *p, size_t at)
{
    return (lanes)(((load(p->first_at + at) | p->case_bit) == p->first) &
                   ((load(p->second_at + at) | p->case_bit) == p->second));
}

size_t scan_for_needles(span text, size_t from, size_t limit, const needle *needles, size_t count)
{
    size_t reach = 0;
    for (size_t i = 0; i < count; i++)
        reach = needles[i].text.len > reach ? needles[i].text.len : reach;
    reach += LANES - 1;
    if (text.len - from >= reach) {
        probe probes[MOST_NEEDLES];
        const probe first = probe_make(needles, text.ptr);
        for (size_t i = 1; i < count; i++)
            probes[i] = probe_make(&needles[i], text.ptr);
        /* The last block overlaps the one before, so that few bytes are left to try one by one. */
        const size_t last = text.len - reach;
        for (; from < limit && from < last + LANES; from += LANES) {
            from = from > last ? last : from;
            lanes hits = probe_at(&first, from);
            for (size_t i = 1; i < count; i++)
                hits |= probe_at(&probes[i], from);
            for (unsigned bits = lane_bits(hits); bits; bits &= bits - 1) {
                size_t at = from + (size_t)__builtin_ctz(bits);
                if (starts_needle(text, at, needles, count))
                    return at < limit ? at : SIZE_MAX;
            }
        }
        if (count == 1)
            return SIZE_MAX;
    }
    for (; from < limit; from++)
        if (starts_needle(text, from, needles, count))
            return from;
    return SIZE_MAX;
}
