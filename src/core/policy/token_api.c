/* Making keys, and issuing, narrowing and inspecting tokens. */
#include "core/base/sized.h"
#include "core/base/utf8.h"
#include "core/platform.h"
#include "core/policy/policy.h"
#include "core/policy/token.h"

#include <sodium/crypto_sign_ed25519.h>
#include <sodium/utils.h>

static void write_base64(buf *out, const void *data, size_t len)
{
    size_t room = sodium_base64_ENCODED_LEN(len, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
    char *to = buf_extend(out, room);
    if (!to)
        return;
    sodium_bin2base64(to, room, data, len, sodium_base64_VARIANT_URLSAFE_NO_PADDING);
    buf_truncate(out, out->len - 1);
}

static hutch_status make_key(uint8_t seed[TOKEN_KEY_BYTES], uint8_t public_key[TOKEN_KEY_BYTES], hutch_error *err)
{
    if (!platform_entropy(seed, TOKEN_KEY_BYTES))
        return fail(err, HUTCH_SYSTEM, "the system gave no random bytes for a key");
    token_public_key(seed, public_key);
    return HUTCH_OK;
}

static hutch_status key_as_data(const char *prefix, const uint8_t *key, hutch_data **out, hutch_error *err)
{
    buf text = { 0 };
    buf_add_text(&text, prefix);
    write_base64(&text, key, TOKEN_KEY_BYTES);
    return data_from_buf_take(&text, out, err);
}

hutch_status hutch_token_keygen(hutch_data **secret_key, hutch_data **public_key, hutch_error *err)
{
    uint8_t seed[TOKEN_KEY_BYTES], key[TOKEN_KEY_BYTES];
    hutch_data *secret = NULL;
    hutch_status status = make_key(seed, key, err);
    if (status == HUTCH_OK)
        status = key_as_data(TOKEN_SECRET_PREFIX, seed, &secret, err);
    if (status == HUTCH_OK)
        status = key_as_data(TOKEN_PUBLIC_PREFIX, key, public_key, err);
    if (status == HUTCH_OK)
        *secret_key = secret;
    else
        hutch_data_free(secret);
    sodium_memzero(seed, sizeof seed);
    return status;
}

static hutch_status check_terms(const hutch_token_terms *terms, hutch_error *err)
{
    if (!terms->policy && terms->policy_len)
        return fail(err, HUTCH_INVALID, "policy_len is set, but policy is NULL");
    if (terms->expires > TOKEN_LATEST)
        return fail(err, HUTCH_INVALID, "the expiry is after the year 9999; give it in seconds since 1970");
    if (terms->expires && token_has_expired(terms->expires))
        return fail(err, HUTCH_INVALID, "the expiry is in the past");
    if (terms->audience && (!terms->audience[0] || !utf8_valid(bytes_of(terms->audience))))
        return fail(err, HUTCH_INVALID, "an audience must be UTF-8 text that is not empty");
    arena scratch = { 0 };
    policy unused;
    hutch_status status =
        policy_parse(&scratch, (bytes){ terms->policy, terms->policy_len }, &(json){ .type = JSON_NULL }, &unused, err);
    arena_free(&scratch);
    return status;
}

/* Its members, without the braces. */
static void write_terms(buf *out, const token_block *block)
{
    buf_add_text(out, "\"policy\":");
    json_write_string(out, block->policy);
    if (block->expires) {
        buf_add_text(out, ",\"expires\":");
        buf_add_uint(out, block->expires);
    }
    if (block->audience.len) {
        buf_add_text(out, ",\"audience\":");
        json_write_string(out, block->audience);
    }
}

static void sign(const uint8_t seed[TOKEN_KEY_BYTES], bytes message, uint8_t signature[TOKEN_SIGNATURE_BYTES])
{
    uint8_t unused[TOKEN_KEY_BYTES], secret[crypto_sign_ed25519_SECRETKEYBYTES];
    crypto_sign_ed25519_seed_keypair(unused, secret, seed);
    crypto_sign_ed25519_detached(signature, NULL, (const uint8_t *)message.ptr, message.len, secret);
    sodium_memzero(secret, sizeof secret);
}

/* Appends a block that `seed` signs, and the proof that goes with it. */
static hutch_status add_block(buf *text, const uint8_t *seed, const uint8_t *previous, const hutch_token_terms *terms,
                              hutch_error *err)
{
    uint8_t proof[TOKEN_KEY_BYTES], head[TOKEN_KEY_BYTES + TOKEN_SIGNATURE_BYTES];
    hutch_status status = check_terms(terms, err);
    if (status != HUTCH_OK || (status = make_key(proof, head, err)) != HUTCH_OK)
        return status;
    buf payload = { 0 }, part = { 0 };
    buf_add_char(&payload, '{');
    write_terms(&payload,
                &(token_block){ { terms->policy, terms->policy_len }, bytes_of(terms->audience), terms->expires, "" });
    buf_add_char(&payload, '}');
    token_write_signed(&part, previous, head, buf_bytes(&payload));
    sign(seed, buf_bytes(&part), head + TOKEN_KEY_BYTES);
    buf_truncate(&part, 0);
    buf_add(&part, (bytes){ (const char *)head, sizeof head });
    buf_add(&part, buf_bytes(&payload));
    write_base64(text, buf_bytes(&part).ptr, part.len);
    buf_add_char(text, '.');
    write_base64(text, proof, sizeof proof);
    text->failed |= payload.failed || part.failed;
    buf_free(&payload);
    buf_free(&part);
    return text->len <= TOKEN_LONGEST ? HUTCH_OK : fail(err, HUTCH_INVALID, "the token would be longer than 64 KB");
}

static hutch_status finish_take(buf *text, hutch_status status, hutch_data **out, hutch_error *err)
{
    if (status == HUTCH_OK)
        return data_from_buf_take(text, out, err);
    buf_free(text);
    return status;
}

hutch_status hutch_token_new(const char *secret_key, const hutch_token_terms *given, hutch_data **out, hutch_error *err)
{
    hutch_token_terms terms;
    uint8_t seed[TOKEN_KEY_BYTES], issuer[TOKEN_KEY_BYTES];
    buf text = { 0 };
    hutch_status status = read_sized(&terms, sizeof terms, given, "hutch_token_terms", err);
    if (status == HUTCH_OK && (!terms.expires || !terms.policy))
        status = fail(err, HUTCH_INVALID, "a new token needs a policy and an expiry");
    if (status == HUTCH_OK && (status = token_read_key(secret_key, TOKEN_SECRET_PREFIX, seed, err)) == HUTCH_OK) {
        token_public_key(seed, issuer);
        buf_add_text(&text, TOKEN_PREFIX);
        write_base64(&text, issuer, sizeof issuer);
        buf_add_char(&text, '.');
        status = add_block(&text, seed, (const uint8_t[TOKEN_SIGNATURE_BYTES]){ 0 }, &terms, err);
    }
    sodium_memzero(seed, sizeof seed);
    return finish_take(&text, status, out, err);
}

static hutch_status check_narrowing(const token *t, const hutch_token_terms *terms, hutch_error *err)
{
    if (t->count == TOKEN_MOST_BLOCKS)
        return fail(err, HUTCH_INVALID, "the token has 32 blocks, which is the most that it may have");
    for (size_t i = 0; terms->audience && i < t->count; i++)
        if (t->blocks[i].audience.len && !bytes_is(t->blocks[i].audience, terms->audience))
            return fail(err, HUTCH_INVALID, "the token is already for another audience, so nobody could use it");
    return HUTCH_OK;
}

hutch_status hutch_token_narrow(const char *token_text, const hutch_token_terms *given, hutch_data **out,
                                hutch_error *err)
{
    hutch_token_terms terms;
    token t;
    arena scratch = { 0 };
    buf text = { 0 };
    hutch_status status = read_sized(&terms, sizeof terms, given, "hutch_token_terms", err);
    if (status == HUTCH_OK)
        status = token_read(&scratch, bytes_of(token_text), &t, err);
    if (status == HUTCH_OK && (status = check_narrowing(&t, &terms, err)) == HUTCH_OK) {
        buf_add(&text, t.chain);
        status = add_block(&text, t.proof, t.last_signature, &terms, err);
    }
    arena_free(&scratch);
    return finish_take(&text, status, out, err);
}

hutch_status hutch_token_inspect(const char *token_text, hutch_data **out, hutch_error *err)
{
    token t;
    arena scratch = { 0 };
    buf text = { 0 };
    hutch_status status = token_read(&scratch, bytes_of(token_text), &t, err);
    if (status == HUTCH_OK) {
        buf_add_text(&text, "{\"issuer\":\"" TOKEN_PUBLIC_PREFIX);
        write_base64(&text, t.issuer, sizeof t.issuer);
        buf_printf(&text, "\",\"expires\":%llu,\"blocks\":[", (unsigned long long)t.expires);
        for (size_t i = 0; i < t.count; i++) {
            buf_printf(&text, "%s{\"id\":\"%s\",", i ? "," : "", t.blocks[i].id);
            write_terms(&text, &t.blocks[i]);
            buf_add_char(&text, '}');
        }
        buf_add_text(&text, "]}");
    }
    arena_free(&scratch);
    return finish_take(&text, status, out, err);
}
