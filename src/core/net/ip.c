#include "core/net/ip.h"

#include "core/net/ascii.h"

enum { GROUPS = 8, V4_AT = 12 };

static const uint8_t mapped_prefix[V4_AT] = { [10] = 0xff, 0xff };

static bool parse_v4(bytes text, uint8_t *out)
{
    size_t at = 0;
    for (int part = 0; part < 4; part++) {
        if (part && (at == text.len || text.ptr[at++] != '.'))
            return false;
        size_t start = at;
        unsigned value = 0;
        for (; at < text.len && at - start < 3 && ascii_is_digit(text.ptr[at]); at++)
            value = value * 10 + (unsigned)(text.ptr[at] - '0');
        if (at == start || value > UINT8_MAX || (text.ptr[start] == '0' && at - start > 1))
            return false;
        out[part] = (uint8_t)value;
    }
    return at == text.len;
}

static bool parse_v6(bytes text, uint8_t out[16])
{
    size_t at = 0, filled = 0, gap = SIZE_MAX;
    if (bytes_starts(text, BYTES("::"))) {
        gap = 0;
        at = 2;
    }
    while (at < text.len) {
        if (filled <= V4_AT && parse_v4(bytes_from(text, at), out + filled)) {
            filled += 4;
            break;
        }
        size_t start = at;
        unsigned value = 0;
        for (; at < text.len && at - start < 4 && ascii_hex(text.ptr[at]) >= 0; at++)
            value = value * 16 + (unsigned)ascii_hex(text.ptr[at]);
        if (at == start || filled == 16)
            return false;
        out[filled++] = (uint8_t)(value >> 8);
        out[filled++] = (uint8_t)value;
        if (at < text.len && (text.ptr[at++] != ':' || at == text.len))
            return false;
        if (at < text.len && text.ptr[at] == ':' && gap == SIZE_MAX) {
            gap = filled;
            at++;
        }
    }
    if (gap == SIZE_MAX)
        return filled == 16;
    memmove(out + 16 - (filled - gap), out + gap, filled - gap);
    memset(out + gap, 0, 16 - filled);
    return filled < 16;
}

bool ip_parse(bytes text, ip_address *out)
{
    ip_address found = { 0 };
    if (parse_v4(text, found.octets + V4_AT))
        memcpy(found.octets, mapped_prefix, V4_AT);
    else if (!parse_v6(text, found.octets))
        return false;
    *out = found;
    return true;
}

static unsigned group_at(const ip_address *address, size_t index)
{
    return (unsigned)address->octets[2 * index] << 8 | address->octets[2 * index + 1];
}

void ip_write(buf *out, const ip_address *address)
{
    const uint8_t *v4 = address->octets + V4_AT;
    if (memcmp(address->octets, mapped_prefix, V4_AT) == 0) {
        buf_printf(out, "%u.%u.%u.%u", v4[0], v4[1], v4[2], v4[3]);
        return;
    }
    size_t gap = GROUPS, gap_len = 1;
    for (size_t i = 0, zeros = 0; i < GROUPS; i++) {
        zeros = group_at(address, i) ? 0 : zeros + 1;
        if (zeros > gap_len) {
            gap = i + 1 - zeros;
            gap_len = zeros;
        }
    }
    buf_add_char(out, '[');
    for (size_t i = 0; i < GROUPS; i++) {
        if (i == gap)
            buf_add_text(out, i ? ":" : "::");
        else if (i < gap || i >= gap + gap_len)
            buf_printf(out, "%x%s", group_at(address, i), i + 1 < GROUPS ? ":" : "");
    }
    buf_add_char(out, ']');
}

typedef struct {
    uint8_t prefix[16];
    uint8_t bits;
    ip_scope scope;
} range;

static bool has_prefix(const uint8_t *octets, const uint8_t *prefix, unsigned bits)
{
    return memcmp(octets, prefix, bits / 8) == 0 &&
           (bits % 8 == 0 || (octets[bits / 8] ^ prefix[bits / 8]) >> (8 - bits % 8) == 0);
}

/* The first range that holds the address decides, and the last of a list holds all. */
static ip_scope scope_in(const range *ranges, const uint8_t *octets)
{
    while (!has_prefix(octets, ranges->prefix, ranges->bits))
        ranges++;
    return ranges->scope;
}

ip_scope ip_scope_of(const ip_address *address)
{
    static const range v4[] = {
        { { 127 }, 8, IP_LOOPBACK },
        { { 169, 254 }, 16, IP_LINK_LOCAL },
        { { 10 }, 8, IP_PRIVATE },
        { { 172, 16 }, 12, IP_PRIVATE },
        { { 192, 168 }, 16, IP_PRIVATE },
        { { 100, 64 }, 10, IP_PRIVATE },
        { { 168, 63, 129, 16 }, 32, IP_PRIVATE }, /* Azure's host agent */
        { { 0 }, 8, IP_RESERVED },
        { { 192, 0, 0 }, 24, IP_RESERVED },
        { { 192, 0, 2 }, 24, IP_RESERVED },
        { { 192, 88, 99 }, 24, IP_RESERVED },
        { { 198, 18 }, 15, IP_RESERVED },
        { { 198, 51, 100 }, 24, IP_RESERVED },
        { { 203, 0, 113 }, 24, IP_RESERVED },
        { { 224 }, 3, IP_RESERVED },
        { { 0 }, 0, IP_PUBLIC },
    };
    static const range v6[] = {
        { { [15] = 1 }, 128, IP_LOOPBACK },
        { { 0xfe, 0x80 }, 10, IP_LINK_LOCAL },
        { { 0xfe, 0xc0 }, 10, IP_PRIVATE },
        { { 0xfc }, 7, IP_PRIVATE },
        { { 0x20, 0x01 }, 23, IP_RESERVED }, /* Teredo is among these */
        { { 0x20, 0x01, 0x0d, 0xb8 }, 32, IP_RESERVED },
        { { 0x3f, 0xff }, 20, IP_RESERVED },
        { { 0x20 }, 3, IP_PUBLIC },
        { { 0 }, 0, IP_RESERVED },
    };
    static const uint8_t nat64[V4_AT] = { 0, 0x64, 0xff, 0x9b }, six_to_four[] = { 0x20, 0x02 };
    const uint8_t *octets = address->octets;
    if (memcmp(octets, mapped_prefix, V4_AT) == 0)
        return scope_in(v4, octets + V4_AT);
    const uint8_t *carried = memcmp(octets, nat64, V4_AT) == 0     ? octets + V4_AT
                             : memcmp(octets, six_to_four, 2) == 0 ? octets + 2
                                                                   : NULL;
    if (!carried)
        return scope_in(v6, octets);
    ip_scope scope = scope_in(v4, carried);
    return scope == IP_LOOPBACK ? IP_RESERVED : scope; /* that would be a gateway's loopback, and not ours */
}
