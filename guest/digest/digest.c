#include "digest/digest.h"

#include <mbedtls/md5.h>
#include <mbedtls/ripemd160.h>
#include <mbedtls/sha1.h>
#include <mbedtls/sha256.h>
#include <mbedtls/sha3.h>
#include <mbedtls/sha512.h>

typedef union {
    mbedtls_md5_context md5;
    mbedtls_sha1_context sha1;
    mbedtls_sha256_context sha256;
    mbedtls_sha512_context sha512;
    mbedtls_sha3_context sha3;
    mbedtls_ripemd160_context ripemd160;
} context;
_Static_assert(sizeof(context) <= sizeof((digest){ 0 }.state), "a digest must hold any of the library's contexts");

typedef enum { MD5, SHA1, SHA256, SHA512, SHA3, RIPEMD160 } family;

static const struct {
    family family;
    uint8_t variant; /* the argument of the family's `starts` function */
    uint8_t size, block_size;
} kinds[DIGEST_KINDS] = {
    [DIGEST_MD5] = { MD5, 0, 16, 64 },
    [DIGEST_SHA1] = { SHA1, 0, 20, 64 },
    [DIGEST_SHA224] = { SHA256, 1, 28, 64 },
    [DIGEST_SHA256] = { SHA256, 0, 32, 64 },
    [DIGEST_SHA384] = { SHA512, 1, 48, 128 },
    [DIGEST_SHA512] = { SHA512, 0, 64, 128 },
    [DIGEST_SHA3_224] = { SHA3, MBEDTLS_SHA3_224, 28, 144 },
    [DIGEST_SHA3_256] = { SHA3, MBEDTLS_SHA3_256, 32, 136 },
    [DIGEST_SHA3_384] = { SHA3, MBEDTLS_SHA3_384, 48, 104 },
    [DIGEST_SHA3_512] = { SHA3, MBEDTLS_SHA3_512, 64, 72 },
    [DIGEST_RIPEMD160] = { RIPEMD160, 0, 20, 64 },
};

void digest_start(digest *d, digest_kind kind)
{
    *d = (digest){ .kind = kind };
    context *c = (context *)d->state;
    switch (kinds[kind].family) {
    case MD5:
        mbedtls_md5_starts(&c->md5);
        break;
    case SHA1:
        mbedtls_sha1_starts(&c->sha1);
        break;
    case SHA256:
        mbedtls_sha256_starts(&c->sha256, kinds[kind].variant);
        break;
    case SHA512:
        mbedtls_sha512_starts(&c->sha512, kinds[kind].variant);
        break;
    case SHA3:
        mbedtls_sha3_starts(&c->sha3, (mbedtls_sha3_id)kinds[kind].variant);
        break;
    case RIPEMD160:
        mbedtls_ripemd160_starts(&c->ripemd160);
        break;
    }
}

void digest_add(digest *d, const void *data, size_t len)
{
    context *c = (context *)d->state;
    switch (kinds[d->kind].family) {
    case MD5:
        mbedtls_md5_update(&c->md5, data, len);
        break;
    case SHA1:
        mbedtls_sha1_update(&c->sha1, data, len);
        break;
    case SHA256:
        mbedtls_sha256_update(&c->sha256, data, len);
        break;
    case SHA512:
        mbedtls_sha512_update(&c->sha512, data, len);
        break;
    case SHA3:
        mbedtls_sha3_update(&c->sha3, data, len);
        break;
    case RIPEMD160:
        mbedtls_ripemd160_update(&c->ripemd160, data, len);
        break;
    }
}

size_t digest_finish(digest *d, uint8_t out[DIGEST_MOST_BYTES])
{
    context *c = (context *)d->state;
    size_t size = kinds[d->kind].size;
    switch (kinds[d->kind].family) {
    case MD5:
        mbedtls_md5_finish(&c->md5, out);
        break;
    case SHA1:
        mbedtls_sha1_finish(&c->sha1, out);
        break;
    case SHA256:
        mbedtls_sha256_finish(&c->sha256, out);
        break;
    case SHA512:
        mbedtls_sha512_finish(&c->sha512, out);
        break;
    case SHA3:
        mbedtls_sha3_finish(&c->sha3, out, size);
        break;
    case RIPEMD160:
        mbedtls_ripemd160_finish(&c->ripemd160, out);
        break;
    }
    return size;
}

size_t digest_size(digest_kind kind)
{
    return kinds[kind].size;
}

size_t digest_block_size(digest_kind kind)
{
    return kinds[kind].block_size;
}
