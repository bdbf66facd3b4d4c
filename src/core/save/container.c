#include "core/save/container.h"

#include "core/base/mem.h"
#include "core/base/wire.h"
#include "core/platform.h"

#include <sodium/crypto_aead_xchacha20poly1305.h>
#include <sodium/crypto_generichash_blake2b.h>
#include <sodium/crypto_verify_16.h>
#include <sodium/utils.h>
#define ZLIB_CONST
#include <zlib.h>

#define MAGIC "hutch\0\r\n"

enum { VERSION = 1, IS_KEYED = 1, IS_STATE = 2, SALT = 16, NONCE = 24, SHORTEST_KEY = 16 };
enum { IS_DEFLATED = 0x80, WORTH_DEFLATING = 400, LARGEST_RECORD = INT32_MAX };

typedef struct {
    char magic[sizeof MAGIC - 1];
    uint32_t version, flags;
    uint8_t salt[SALT];
} header;

/* The length is there twice, so that a damaged one cannot pass for a record that was cut short. */
typedef struct {
    uint32_t len, inverted;
} frame;

static void hash(uint8_t *out, size_t len, bytes first, bytes second)
{
    crypto_generichash_blake2b_state state;
    crypto_generichash_blake2b_init(&state, NULL, 0, len);
    crypto_generichash_blake2b_update(&state, (const uint8_t *)first.ptr, first.len);
    crypto_generichash_blake2b_update(&state, (const uint8_t *)second.ptr, second.len);
    crypto_generichash_blake2b_final(&state, out, len);
}

static bytes chain_of(const seal *s)
{
    return (bytes){ (const char *)s->chain, SEAL_TAG };
}

static void seal_start(seal *s, const header *h, bytes key)
{
    bytes head = { (const char *)h, sizeof *h };
    s->is_keyed = key.len > 0;
    if (s->is_keyed)
        hash(s->key, SEAL_KEY, head, key);
    hash(s->chain, SEAL_TAG, head, BYTES(""));
}

hutch_status container_check_key(bytes key, hutch_error *err)
{
    if (key.ptr ? key.len >= SHORTEST_KEY : key.len == 0)
        return HUTCH_OK;
    return fail(err, HUTCH_INVALID, "the key must be at least %d random bytes; it is not a password", SHORTEST_KEY);
}

void container_begin(seal *s, bytes key, bool is_state, buf *out)
{
    header h = { .version = VERSION, .flags = (key.len ? IS_KEYED : 0) | (is_state ? IS_STATE : 0) };
    memcpy(h.magic, MAGIC, sizeof h.magic);
    out->failed |= key.len && !platform_entropy(h.salt, SALT);
    seal_start(s, &h, key);
    buf_add(out, (bytes){ (const char *)&h, sizeof h });
}

static void *zlib_alloc(void *unused, unsigned count, unsigned size)
{
    return mem_alloc((size_t)count * size);
}

static void zlib_free(void *unused, void *block)
{
    mem_free(block);
}

/* Appends the content's length and its deflated form, if that is shorter than the content. */
static bool add_deflated(bytes content, buf *out)
{
    enum { MEMORY_LEVEL = 6 };
    size_t start = out->len;
    wire_put(out, content.len);
    size_t room = content.len - WIRE_LONGEST_NUMBER;
    z_stream z = { (const Bytef *)content.ptr, (uInt)content.len,    .next_out = (Bytef *)buf_extend(out, room),
                   .avail_out = (uInt)room,    .zalloc = zlib_alloc, .zfree = zlib_free };
    bool done = z.next_out && deflateInit2(&z, Z_BEST_SPEED, Z_DEFLATED, -MAX_WBITS, MEMORY_LEVEL, 0) == Z_OK;
    if (done) {
        done = deflate(&z, Z_FINISH) == Z_STREAM_END;
        deflateEnd(&z);
    }
    buf_truncate(out, done ? out->len - z.avail_out : start);
    return done;
}

void container_add(seal *s, record_kind kind, bytes content, buf *out)
{
    size_t start = out->len, body = start + sizeof(frame) + (s->is_keyed ? NONCE : 0);
    out->failed |= content.len > LARGEST_RECORD;
    if (out->failed || !buf_extend(out, body - start + 1))
        return;
    bool is_deflated = content.len >= WORTH_DEFLATING && add_deflated(content, out);
    if (!is_deflated)
        buf_add(out, content);
    size_t body_len = out->len - body;
    if (!buf_extend(out, SEAL_TAG))
        return;
    uint8_t *text = (uint8_t *)out->ptr + body, *tag = text + body_len;
    text[0] = (uint8_t)(kind | (is_deflated ? IS_DEFLATED : 0));
    uint32_t len = (uint32_t)(out->len - start - sizeof(frame));
    memcpy(out->ptr + start, &(frame){ len, ~len }, sizeof(frame));
    if (s->is_keyed) {
        out->failed |= !platform_entropy(text - NONCE, NONCE);
        crypto_aead_xchacha20poly1305_ietf_encrypt_detached(text, tag, NULL, text, body_len, s->chain, SEAL_TAG, NULL,
                                                            text - NONCE, s->key);
    } else {
        hash(tag, SEAL_TAG, chain_of(s), (bytes){ (const char *)text, body_len });
    }
    memcpy(s->chain, tag, SEAL_TAG);
}

hutch_status container_open(bytes data, bytes key, container *out, hutch_error *err)
{
    header h;
    if (data.len < sizeof h || !bytes_starts(data, BYTES(MAGIC)))
        return fail(err, HUTCH_BAD_SAVE, "this is not a hutch save, or its start is damaged");
    memcpy(&h, data.ptr, sizeof h);
    if (h.version != VERSION || h.flags > (IS_KEYED | IS_STATE))
        return fail(err, HUTCH_BAD_SAVE, "the save is damaged, or has format %u from a later hutch; this one reads %d",
                    h.version, VERSION);
    if ((h.flags & IS_KEYED) && !key.len)
        return fail(err, HUTCH_BAD_SAVE, "the save is encrypted; give the key that it was saved with");
    if (!(h.flags & IS_KEYED) && key.len)
        return fail(err, HUTCH_BAD_SAVE, "a key was given, but the save was made without one, so it cannot be trusted");
    *out = (container){ .rest = bytes_from(data, sizeof h), .is_state = h.flags & IS_STATE };
    seal_start(&out->seal, &h, key);
    return HUTCH_OK;
}

static void make_mark(const seal *s, uint8_t mark[SEAL_TAG])
{
    hash(mark, SEAL_TAG, chain_of(s), (bytes){ (const char *)s->key, s->is_keyed ? SEAL_KEY : 0 });
}

void container_mend(const seal *s, buf *out)
{
    uint8_t mark[SEAL_TAG];
    make_mark(s, mark);
    buf_add(out, (bytes){ (const char *)mark, SEAL_TAG });
}

/* A store can only append, so a torn record stays, with a mark after it. There may be several of each. */
static bool skip_to_last_mark(container *c)
{
    uint8_t mark[SEAL_TAG];
    make_mark(&c->seal, mark);
    size_t end = c->rest.len;
    while (end >= SEAL_TAG && memcmp(c->rest.ptr + end - SEAL_TAG, mark, SEAL_TAG) != 0)
        end--;
    c->rest = bytes_from(c->rest, end >= SEAL_TAG ? end : 0);
    return end >= SEAL_TAG;
}

/* By chance, a mark may start with the very bytes that its torn record lacks. That record still does not count. */
static bool ends_in_mark(const seal *before, bytes after)
{
    uint8_t mark[SEAL_TAG];
    make_mark(before, mark);
    for (size_t shared = 1; shared < SEAL_TAG; shared++)
        if (after.len >= SEAL_TAG - shared && memcmp(after.ptr - shared, mark, SEAL_TAG) == 0)
            return true;
    return false;
}

typedef enum { READ_SOUND, READ_SHORT, READ_DAMAGED } read_outcome;

static read_outcome unseal(container *c, buf *body)
{
    frame f;
    size_t nonce_len = c->seal.is_keyed ? NONCE : 0;
    if (c->rest.len < sizeof f)
        return READ_SHORT;
    memcpy(&f, c->rest.ptr, sizeof f);
    if (f.len != ~f.inverted || f.len <= nonce_len + SEAL_TAG)
        return READ_DAMAGED;
    if (f.len > c->rest.len - sizeof f)
        return READ_SHORT;
    const uint8_t *nonce = (const uint8_t *)c->rest.ptr + sizeof f, *tag = nonce + f.len - SEAL_TAG;
    bytes text = { (const char *)nonce + nonce_len, f.len - nonce_len - SEAL_TAG };
    buf_truncate(body, 0);
    buf_add(body, text);
    uint8_t wanted[SEAL_TAG];
    if (!c->seal.is_keyed)
        hash(wanted, SEAL_TAG, chain_of(&c->seal), text);
    if (body->failed || (c->seal.is_keyed ? crypto_aead_xchacha20poly1305_ietf_decrypt_detached(
                                                (uint8_t *)body->ptr, NULL, (const uint8_t *)text.ptr, text.len, tag,
                                                c->seal.chain, SEAL_TAG, nonce, c->seal.key)
                                          : crypto_verify_16(wanted, tag)))
        return READ_DAMAGED;
    memcpy(c->seal.chain, tag, SEAL_TAG);
    c->rest = bytes_from(c->rest, sizeof f + f.len);
    return READ_SOUND;
}

static hutch_status unpack(bytes body, uint64_t most_bytes, buf *content, hutch_error *err)
{
    wire w = { bytes_from(body, 1) };
    bool is_deflated = body.ptr[0] & IS_DEFLATED;
    uint64_t len = is_deflated ? wire_number(&w) : w.rest.len;
    if (len > most_bytes || len > LARGEST_RECORD)
        return fail(err, HUTCH_BAD_SAVE,
                    "the save is larger than this sandbox may be; raise the limit memory_mb, files_mb or history_mb");
    char *into = buf_extend(content, (size_t)len);
    if (!into)
        return fail_memory(err);
    if (!is_deflated) {
        memcpy(into, w.rest.ptr, w.rest.len);
        return HUTCH_OK;
    }
    z_stream z = { (const Bytef *)w.rest.ptr, (uInt)w.rest.len,     .next_out = (Bytef *)into,
                   .avail_out = (uInt)len,    .zalloc = zlib_alloc, .zfree = zlib_free };
    int outcome = inflateInit2(&z, -MAX_WBITS);
    if (outcome == Z_OK) {
        outcome = inflate(&z, Z_FINISH);
        inflateEnd(&z);
    }
    if (outcome == Z_STREAM_END && z.avail_out == 0)
        return HUTCH_OK;
    return outcome == Z_MEM_ERROR ? fail_memory(err) : fail(err, HUTCH_BAD_SAVE, "the save is damaged");
}

hutch_status container_next(container *c, uint64_t most_bytes, record_kind *kind, buf *content, hutch_error *err)
{
    *kind = 0;
    buf_reset(content);
    if (c->rest.len == 0)
        return HUTCH_OK;
    buf body = { 0 };
    container before = *c;
    read_outcome outcome = unseal(c, &body);
    if (c->is_state && !body.failed && (outcome != READ_SOUND || ends_in_mark(&before.seal, c->rest))) {
        *c = before;
        outcome = skip_to_last_mark(c) ? unseal(c, &body) : outcome;
    }
    sodium_memzero(&before, sizeof before);
    hutch_status status = HUTCH_OK;
    if (body.failed) {
        status = fail_memory(err);
    } else if (outcome == READ_SOUND) {
        *kind = (record_kind)(body.ptr[0] & (IS_DEFLATED - 1));
        status = *kind ? unpack(buf_bytes(&body), most_bytes, content, err)
                       : fail(err, HUTCH_BAD_SAVE, "the save is damaged");
    } else if (outcome == READ_SHORT && c->is_state) {
        c->is_torn = true;
    } else {
        status = fail(err, HUTCH_BAD_SAVE, "the save is %s",
                      outcome == READ_SHORT ? "cut short"
                      : c->seal.is_keyed    ? "damaged, or the key is wrong"
                                            : "damaged");
    }
    buf_free(&body);
    return status;
}
