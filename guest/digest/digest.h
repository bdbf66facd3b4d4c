/* Message digests of a stream of bytes. Nothing here allocates, waits or fails. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef enum {
    DIGEST_MD5,
    DIGEST_SHA1,
    DIGEST_SHA224,
    DIGEST_SHA256,
    DIGEST_SHA384,
    DIGEST_SHA512,
    DIGEST_SHA3_224,
    DIGEST_SHA3_256,
    DIGEST_SHA3_384,
    DIGEST_SHA3_512,
    DIGEST_RIPEMD160,
    DIGEST_KINDS,
} digest_kind;

enum { DIGEST_MOST_BYTES = 64, DIGEST_LARGEST_BLOCK = 144 };

/* Plain data: a copy goes on from the same point, and there is nothing to free. */
typedef struct {
    digest_kind kind;
    uint64_t state[28];
} digest;

void digest_start(digest *d, digest_kind kind);
void digest_add(digest *d, const void *data, size_t len);

/* Writes digest_size() bytes and returns that size. Start again before further use. */
size_t digest_finish(digest *d, uint8_t out[DIGEST_MOST_BYTES]);

size_t digest_size(digest_kind kind);
size_t digest_block_size(digest_kind kind);
