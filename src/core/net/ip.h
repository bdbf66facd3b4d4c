/* IP addresses, and which of them belong to the public internet. */
#pragma once

#include "core/base/buf.h"

/* An IPv4 address is held in its mapped form, ::ffff:a.b.c.d. */
typedef struct {
    uint8_t octets[16];
} ip_address;

typedef enum {
    IP_PUBLIC,
    IP_LOOPBACK,
    IP_LINK_LOCAL,
    IP_PRIVATE,
    IP_RESERVED, /* unspecified, multicast, for documentation and so on */
} ip_scope;

/* Four decimal numbers with no leading zeros, or IPv6 without brackets or a zone. */
bool ip_parse(bytes text, ip_address *out);

/* As the host of a URL: IPv6 is in brackets and in its shortest form, and a mapped address is plain IPv4. */
void ip_write(buf *out, const ip_address *address);

/* An IPv6 address that carries an IPv4 one (mapped, NAT64, 6to4) is public only if that is. */
ip_scope ip_scope_of(const ip_address *address);
