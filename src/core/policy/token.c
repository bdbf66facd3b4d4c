/* Reading and checking tokens. */
#include "core/policy/token.h"

#include "core/platform.h"

#include <sodium/crypto_hash_sha256.h>
#include <sodium/crypto_sign_ed25519.h>
#include <sodium/utils.h>

static hutch_status damaged(hutch_error *err, const char *problem)
{
    return fail(err, HUTCH_BAD_TOKEN, "the token is not valid: %s", problem);
}

/* As it is when read from a file. */
static bytes trimmed(bytes text)
{
    text = bytes_from(text, bytes_starts(text, BYTES("\xEF\xBB\xBF")) ? 3 : 0);
    while (text.len && strchr(" \t\r\n", text.ptr[0]))
        text = bytes_from(text, 1);
    while (text.len && strchr(" \t\r\n", text.ptr[text.len - 1]))
        text.len--;
    return text;
}

/* Refuses padding and spare bits, so that bytes have one spelling. */
static bool decode(bytes text, uint8_t *to, size_t room, size_t *len)
{
    for (size_t i = 0; i < text.len; i++)
        if ((uint8_t)text.ptr[i] >= 0x80)
            return false;
    return sodium_base642bin(to, room, text.ptr, text.len, NULL, len, NULL, sodium_base64_VARIANT_URLSAFE_NO_PADDING) ==
           0;
}

static bool decode_key(bytes text, uint8_t key[TOKEN_KEY_BYTES])
{
    size_t len = 0;
    return decode(text, key, TOKEN_KEY_BYTES, &len) && len == TOKEN_KEY_BYTES;
}

hutch_status token_read_key(const char *text, const char *prefix, uint8_t key[TOKEN_KEY_BYTES], hutch_error *err)
{
    bytes given = trimmed(bytes_of(text));
    if (bytes_starts(given, bytes_of(prefix)) && decode_key(bytes_from(given, strlen(prefix)), key))
        return HUTCH_OK;
    bool wants_public = strcmp(prefix, TOKEN_PUBLIC_PREFIX) == 0;
    if (bytes_starts(given, bytes_of(wants_public ? TOKEN_SECRET_PREFIX : TOKEN_PUBLIC_PREFIX)))
        return fail(err, HUTCH_INVALID, "this is the %s key, where the one that starts with %s is needed",
                    wants_public ? "secret" : "public", prefix);
    return fail(err, HUTCH_INVALID, "a %s key is %s and 43 more characters; make a pair with `hutch token keygen`",
                wants_public ? "trusted" : "signing", prefix);
}

void token_public_key(const uint8_t seed[TOKEN_KEY_BYTES], uint8_t public_key[TOKEN_KEY_BYTES])
{
    uint8_t secret[crypto_sign_ed25519_SECRETKEYBYTES];
    crypto_sign_ed25519_seed_keypair(public_key, secret, seed);
    sodium_memzero(secret, sizeof secret);
}

void token_write_signed(buf *out, const uint8_t *previous, const uint8_t *next_key, bytes payload)
{
    buf_add(out, BYTES("hutch token 1\n"));
    buf_add(out, (bytes){ (const char *)previous, TOKEN_SIGNATURE_BYTES });
    buf_add(out, (bytes){ (const char *)next_key, TOKEN_KEY_BYTES });
    buf_add(out, payload);
}

static bool read_time(const json *value, uint64_t *out)
{
    *out = 0;
    for (size_t i = 0; i < value->text.len && *out <= TOKEN_LATEST; i++) {
        if (value->text.ptr[i] < '0' || value->text.ptr[i] > '9')
            return false;
        *out = *out * 10 + (uint64_t)(value->text.ptr[i] - '0');
    }
    return value->type == JSON_NUMBER && *out > 0 && *out <= TOKEN_LATEST;
}

/* A field that this version does not know may be a restriction, so it is refused. */
static hutch_status read_payload(arena *a, bytes payload, token_block *out, hutch_error *err)
{
    json *object;
    hutch_status status = json_parse(a, payload, 2, &object, NULL);
    if (status == HUTCH_NO_MEMORY)
        return fail_memory(err);
    if (status != HUTCH_OK || !json_get(object, "policy"))
        return damaged(err, "a block is not a JSON object with a policy");
    JSON_EACH (field, object) {
        if (bytes_is(field->key, "policy") && field->type == JSON_STRING)
            out->policy = field->text;
        else if (bytes_is(field->key, "audience") && field->type == JSON_STRING && field->text.len)
            out->audience = field->text;
        else if (!bytes_is(field->key, "expires") || !read_time(field, &out->expires))
            return damaged(err, "a block has a field that is malformed, or that this version of hutch does not know");
    }
    return HUTCH_OK;
}

/* `key` is the one that must have signed this block. It becomes the one for the next. */
static hutch_status read_block(arena *a, bytes text, uint8_t key[TOKEN_KEY_BYTES], token *t, hutch_error *err)
{
    enum { HEAD = TOKEN_KEY_BYTES + TOKEN_SIGNATURE_BYTES };
    if (t->count == TOKEN_MOST_BLOCKS)
        return damaged(err, "it has more than 32 blocks");
    size_t len = 0;
    uint8_t *block = arena_alloc(a, text.len + 1);
    if (!block)
        return fail_memory(err);
    if (!decode(text, block, text.len, &len) || len <= HEAD)
        return damaged(err, "a block is cut short or garbled");
    const uint8_t *signature = block + TOKEN_KEY_BYTES;
    bytes payload = { (const char *)block + HEAD, len - HEAD };
    buf message = { 0 };
    token_write_signed(&message, t->last_signature, block, payload);
    const uint8_t *signed_bytes = (const uint8_t *)buf_bytes(&message).ptr;
    bool failed = message.failed;
    bool is_signed = crypto_sign_ed25519_verify_detached(signature, signed_bytes, message.len, key) == 0;
    uint8_t hash[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(hash, signed_bytes, message.len);
    buf_free(&message);
    if (failed || !is_signed)
        return failed ? fail_memory(err) : damaged(err, "a signature is wrong, so it was changed after it was made");
    memcpy(key, block, TOKEN_KEY_BYTES);
    memcpy(t->last_signature, signature, TOKEN_SIGNATURE_BYTES);
    token_block *out = &t->blocks[t->count++];
    sodium_bin2hex(out->id, sizeof out->id, hash, TOKEN_ID_CHARS / 2);
    return read_payload(a, payload, out, err);
}

/* Takes what precedes the next dot, and the dot. */
static bool next_part(bytes *rest, bytes *part)
{
    const char *dot = rest->len ? memchr(rest->ptr, '.', rest->len) : NULL;
    if (!dot)
        return false;
    *part = (bytes){ rest->ptr, (size_t)(dot - rest->ptr) };
    *rest = bytes_from(*rest, part->len + 1);
    return true;
}

hutch_status token_read(arena *a, bytes text, token *out, hutch_error *err)
{
    *out = (token){ 0 };
    text = trimmed(text);
    if (!bytes_starts(text, BYTES(TOKEN_PREFIX)) || text.len > TOKEN_LONGEST)
        return damaged(err, "a token starts with \"" TOKEN_PREFIX "\", and is at most 64 KB long");
    bytes rest = bytes_from(text, strlen(TOKEN_PREFIX)), part;
    if (!next_part(&rest, &part) || !decode_key(part, out->issuer))
        return damaged(err, "it is cut short or garbled");
    uint8_t key[TOKEN_KEY_BYTES], proven[TOKEN_KEY_BYTES];
    memcpy(key, out->issuer, sizeof key);
    while (next_part(&rest, &part)) {
        hutch_status status = read_block(a, part, key, out, err);
        if (status != HUTCH_OK)
            return status;
    }
    if (out->count == 0 || !decode_key(rest, out->proof))
        return damaged(err, "it is cut short or garbled");
    token_public_key(out->proof, proven);
    if (memcmp(proven, key, sizeof key) != 0)
        return damaged(err, "its end does not fit its last block, so a block was removed or it was changed");
    out->chain = (bytes){ text.ptr, text.len - rest.len };
    out->expires = out->blocks[0].expires;
    for (size_t i = 1; i < out->count; i++)
        if (out->blocks[i].expires && out->blocks[i].expires < out->expires)
            out->expires = out->blocks[i].expires;
    return out->expires ? HUTCH_OK : damaged(err, "its first block has no expiry");
}

bool token_has_expired(uint64_t expires)
{
    return platform_wall_ms() / 1000 >= (int64_t)expires;
}

static hutch_status check_issuer(const token *t, const hutch_options *options, hutch_error *err)
{
    if (options->trusted_key_count == 0 || !options->trusted_keys)
        return fail(err, HUTCH_INVALID, "a token needs trusted keys: the public keys of those who may issue one");
    bool is_trusted = false;
    for (size_t i = 0; i < options->trusted_key_count; i++) {
        uint8_t key[TOKEN_KEY_BYTES];
        hutch_status status = token_read_key(options->trusted_keys[i], TOKEN_PUBLIC_PREFIX, key, err);
        if (status != HUTCH_OK)
            return status;
        is_trusted |= memcmp(key, t->issuer, sizeof key) == 0;
    }
    return is_trusted ? HUTCH_OK : fail(err, HUTCH_BAD_TOKEN, "the token was not issued by any of the trusted keys");
}

static hutch_status check_not_revoked(const token *t, const hutch_options *options, hutch_error *err)
{
    for (size_t i = 0; i < options->revoked_count; i++) {
        bytes text = trimmed(bytes_of(options->revoked ? options->revoked[i] : NULL));
        uint8_t id[TOKEN_ID_CHARS / 2];
        if (text.len != TOKEN_ID_CHARS || sodium_hex2bin(id, sizeof id, text.ptr, text.len, NULL, NULL, NULL) != 0)
            return fail(err, HUTCH_INVALID, "a revoked id is 32 hexadecimal digits, as inspecting a token shows");
        char spelled[TOKEN_ID_CHARS + 1];
        sodium_bin2hex(spelled, sizeof spelled, id, sizeof id);
        for (size_t block = 0; block < t->count; block++)
            if (strcmp(spelled, t->blocks[block].id) == 0)
                return fail(err, HUTCH_BAD_TOKEN, "the token is revoked, by the id %s", spelled);
    }
    return HUTCH_OK;
}

static hutch_status check_audience(const token *t, const char *audience, hutch_error *err)
{
    for (size_t i = 0; i < t->count; i++)
        if (t->blocks[i].audience.len && !bytes_is(t->blocks[i].audience, audience))
            return fail(err, HUTCH_BAD_TOKEN, "the token is for %s",
                        audience ? "another audience" : "one audience, and this sandbox was given none");
    return HUTCH_OK;
}

hutch_status token_accept(arena *a, const hutch_options *options, token *out, hutch_error *err)
{
    hutch_status status = token_read(a, bytes_of(options->token), out, err);
    if (status == HUTCH_OK)
        status = check_issuer(out, options, err);
    if (status == HUTCH_OK)
        status = check_not_revoked(out, options, err);
    if (status == HUTCH_OK)
        status = check_audience(out, options->audience, err);
    if (status == HUTCH_OK && token_has_expired(out->expires))
        return fail(err, HUTCH_BAD_TOKEN, "the token has expired; ask its issuer for a new one");
    return status;
}
