#include "core/audit/chain.h"

#include <sodium/crypto_hash_sha256.h>
#include <sodium/utils.h>

#define OPENING ",\"hash\":\""
#define CLOSING "\"}\n"

chain_hash chain_start(void)
{
    chain_hash zeros = { 0 };
    memset(zeros.digits, '0', CHAIN_DIGITS);
    return zeros;
}

bool chain_hash_read(bytes text, chain_hash *out)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    if (text.len != CHAIN_DIGITS || sodium_hex2bin(digest, sizeof digest, text.ptr, text.len, NULL, NULL, NULL) != 0)
        return false;
    sodium_bin2hex(out->digits, sizeof out->digits, digest, sizeof digest);
    return true;
}

chain_hash chain_next(const chain_hash *previous, bytes body)
{
    crypto_hash_sha256_state state;
    uint8_t digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256_init(&state);
    crypto_hash_sha256_update(&state, (const uint8_t *)previous->digits, CHAIN_DIGITS);
    crypto_hash_sha256_update(&state, (const uint8_t *)body.ptr, body.len);
    crypto_hash_sha256_final(&state, digest);
    chain_hash next;
    sodium_bin2hex(next.digits, sizeof next.digits, digest, sizeof digest);
    return next;
}

void chain_add_ending(buf *line, const chain_hash *hash)
{
    buf_add(line, BYTES(OPENING));
    buf_add(line, (bytes){ hash->digits, CHAIN_DIGITS });
    buf_add(line, BYTES(CLOSING));
}

bool chain_read_ending(bytes text, chain_hash *out)
{
    if (text.len < CHAIN_ENDING)
        return false;
    bytes ending = bytes_from(text, text.len - CHAIN_ENDING);
    bytes digits = { ending.ptr + strlen(OPENING), CHAIN_DIGITS };
    chain_hash claimed;
    if (!bytes_starts(ending, BYTES(OPENING)) ||
        !bytes_starts(bytes_from(ending, CHAIN_ENDING - strlen(CLOSING)), BYTES(CLOSING)) ||
        !chain_hash_read(digits, &claimed) || !bytes_is(digits, claimed.digits))
        return false;
    *out = claimed;
    return true;
}
