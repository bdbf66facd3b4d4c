/* Tokens: a chain of signed blocks, each with a policy. docs/tokens.md specifies the format. */
#pragma once

#include "core/base/json.h"

enum {
    TOKEN_KEY_BYTES = 32,
    TOKEN_SIGNATURE_BYTES = 64,
    TOKEN_ID_CHARS = 32,
    TOKEN_MOST_BLOCKS = 32,
    TOKEN_LONGEST = 64 << 10,
};

#define TOKEN_PREFIX "hutch1."
#define TOKEN_PUBLIC_PREFIX "hutch-public-"
#define TOKEN_SECRET_PREFIX "hutch-secret-"

/* The last second of the year 9999. A time in milliseconds is larger, and so is noticed. */
#define TOKEN_LATEST ((uint64_t)253402300799)

typedef struct {
    bytes policy;
    bytes audience;   /* empty for any */
    uint64_t expires; /* in seconds since 1970; 0 if this block sets no time */
    char id[TOKEN_ID_CHARS + 1];
} token_block;

typedef struct {
    uint8_t issuer[TOKEN_KEY_BYTES];
    token_block blocks[TOKEN_MOST_BLOCKS];
    size_t count;
    uint64_t expires; /* the earliest */
    /* For adding a block */
    bytes chain; /* the text before the proof, with its dot */
    uint8_t last_signature[TOKEN_SIGNATURE_BYTES], proof[TOKEN_KEY_BYTES];
} token;

/* Checks the form and every signature, but not who issued it. *out lives in `a` and points into `text`. */
hutch_status token_read(arena *a, bytes text, token *out, hutch_error *err);

/* Reads the token of `options`, and checks it against their trusted_keys, audience and revoked, and the clock. */
hutch_status token_accept(arena *a, const hutch_options *options, token *out, hutch_error *err);

bool token_has_expired(uint64_t expires);

/* `prefix` is one of the two above. */
hutch_status token_read_key(const char *text, const char *prefix, uint8_t key[TOKEN_KEY_BYTES], hutch_error *err);

/* What a block's signature covers. `previous` is the signature of the block before, or zeros. */
void token_write_signed(buf *out, const uint8_t *previous, const uint8_t *next_key, bytes payload);

void token_public_key(const uint8_t seed[TOKEN_KEY_BYTES], uint8_t public_key[TOKEN_KEY_BYTES]);
