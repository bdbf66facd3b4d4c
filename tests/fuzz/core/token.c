/* Each section is the payload of a block, which is signed here. An input that starts as a token does is read as one. */
#include "targets.h"

#include "core/base/wire.h"
#include "core/policy/authority.h"
#include "core/policy/token.h"

#include <sodium/crypto_sign_ed25519.h>
#include <sodium/utils.h>

enum { KEYS = TOKEN_MOST_BLOCKS + 2 };

/* The issuer's is that of tests/vectors/tokens.json. */
#define ISSUER TOKEN_PUBLIC_PREFIX "iojj3XQJ8ZX9UtstPLpdcspnCb8dlBIb83SIAbQPb1w"

static struct {
    uint8_t seed[TOKEN_KEY_BYTES], public[TOKEN_KEY_BYTES], secret[crypto_sign_ed25519_SECRETKEYBYTES];
} keys[KEYS];

static void add_part(buf *text, const void *data, size_t len)
{
    const int variant = sodium_base64_VARIANT_URLSAFE_NO_PADDING;
    size_t room = sodium_base64_ENCODED_LEN(len, variant);
    sodium_bin2base64(buf_extend(text, room), room, data, len, variant);
    text->ptr[text->len - 1] = '.';
}

static void sign_sections(bytes input, buf *text)
{
    for (size_t i = 0; i < KEYS && !keys[i].seed[0]; i++) {
        memset(keys[i].seed, (int)i + 1, TOKEN_KEY_BYTES);
        crypto_sign_ed25519_seed_keypair(keys[i].public, keys[i].secret, keys[i].seed);
    }
    buf_add_text(text, TOKEN_PREFIX);
    add_part(text, keys[0].public, TOKEN_KEY_BYTES);
    uint8_t signature[TOKEN_SIGNATURE_BYTES] = { 0 };
    buf part = { 0 };
    size_t count = 0;
    for (; input.ptr && count + 1 < KEYS; count++) {
        bytes payload = next_section(&input);
        buf_reset(&part);
        token_write_signed(&part, signature, keys[count + 1].public, payload);
        crypto_sign_ed25519_detached(signature, NULL, (const uint8_t *)part.ptr, part.len, keys[count].secret);
        buf_reset(&part);
        buf_add(&part, (bytes){ (const char *)keys[count + 1].public, TOKEN_KEY_BYTES });
        buf_add(&part, (bytes){ (const char *)signature, sizeof signature });
        buf_add(&part, payload);
        add_part(text, part.ptr, part.len);
    }
    add_part(text, keys[count].seed, TOKEN_KEY_BYTES);
    buf_truncate(text, text->len - 1);
    buf_free(&part);
}

/* A bit for each of the tools a, b and c that a sandbox with this token might call. */
static unsigned rights_of(const char *text)
{
    static const hutch_tool list[] = { { sizeof *list, .name = "a" },
                                       { sizeof *list, .name = "b" },
                                       { sizeof *list, .name = "c" } };
    static tools *all;
    HOLDS(all || tools_new(list, COUNT(list), &all, NULL) == HUTCH_OK);
    hutch_options options = { sizeof options, .token = text, .trusted_keys = (const char *[]){ ISSUER },
                              .trusted_key_count = 1, .audience = "shop" };
    authority *auth;
    if (authority_new(&options, all, &auth, NULL) != HUTCH_OK)
        return 0;
    unsigned rights = 0;
    buf why = { 0 };
    for (size_t i = 0; i < COUNT(list); i++)
        if (authority_admit_call(auth, tools_at(all, i), &(json){ JSON_OBJECT }, ADMIT_NEW, &why).verdict ==
            VERDICT_ALLOW)
            rights |= 1U << i;
    buf_free(&why);
    authority_free(auth);
    return rights;
}

static void check_narrowing(const char *text)
{
    static const char policy[] = "allow call a\nallow call b";
    hutch_data *narrowed;
    unsigned rights = rights_of(text);
    if (hutch_token_narrow(text, &(hutch_token_terms){ sizeof(hutch_token_terms), policy, sizeof policy - 1 },
                           &narrowed, NULL) != HUTCH_OK)
        return;
    HOLDS((rights_of(data_bytes(narrowed).ptr) & ~(rights & 3)) == 0);
    hutch_data_free(narrowed);
}

void fuzz_token(bytes input)
{
    buf text = { 0 };
    bool is_signed_here = !bytes_starts(input, BYTES("hutch"));
    if (is_signed_here)
        sign_sections(input, &text);
    else
        buf_add(&text, input);
    hutch_data *shown;
    if (hutch_token_inspect(text.ptr, &shown, NULL) == HUTCH_OK) {
        HOLDS(json_validate(data_bytes(shown), 3) == HUTCH_OK);
        hutch_data_free(shown);
        check_narrowing(text.ptr);
        if (is_signed_here) {
            uint64_t where = wire_hash(0, input);
            text.ptr[where / 8 % text.len] ^= (char)(1 << where % 8);
            HOLDS(hutch_token_inspect(text.ptr, &shown, NULL) == HUTCH_BAD_TOKEN);
        }
    }
    buf_free(&text);
}
