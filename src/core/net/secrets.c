#include "core/net/secret.h"

#include "core/run/sandbox.h"

/* A shorter value would turn up in a response by chance. */
enum { SHORTEST_MASKED = 8 };

static hutch_status read_secret(arena *a, const hutch_secret_header *given, secret *out, hutch_error *err)
{
    if (!given->url || !given->name || !given->value)
        return fail(err, HUTCH_INVALID, "a secret header needs `url`, `name` and `value`");
    out->pattern_text = bytes_of(arena_copy(a, bytes_of(given->url)));
    bytes value = bytes_of(arena_copy(a, bytes_of(given->value)));
    if (!out->pattern_text.ptr || !value.ptr)
        return fail_memory(err);
    const char *problem = "";
    hutch_status status = url_pattern_parse(a, out->pattern_text, &out->pattern, &problem);
    if (status == HUTCH_NO_MEMORY)
        return fail_memory(err);
    if (status != HUTCH_OK || out->pattern.host.len == 0)
        return fail(err, HUTCH_INVALID, "the URL pattern of the secret header %.100s is wrong: %s", given->name,
                    status == HUTCH_OK ? "name the host, or the secret could be sent anywhere" : problem);
    status = header_check(a, bytes_of(given->name), value, NULL, &out->header, err);
    if (status == HUTCH_OK && out->header.name.len == 0)
        return fail(err, HUTCH_INVALID, "%.100s cannot be a secret header: the HTTP stack writes it", given->name);
    return status;
}

hutch_status secrets_read(const hutch_options *options, secrets *out, hutch_error *err)
{
    size_t count = options->secret_header_count;
    if (count == 0)
        return HUTCH_OK;
    if (!options->secret_headers || count > SIZE_MAX / sizeof(secret))
        return fail(err, HUTCH_INVALID, "`secret_headers` must point to `secret_header_count` headers");
    out->at = arena_alloc(&out->arena, count * sizeof(secret));
    hutch_status status = out->at ? HUTCH_OK : fail_memory(err);
    for (size_t i = 0; status == HUTCH_OK && i < count; i++) {
        hutch_secret_header given;
        const char *from = (const char *)options->secret_headers + i * options->secret_headers->size;
        status = read_sized(&given, sizeof given, from, "hutch_secret_header", err);
        if (status == HUTCH_OK)
            status = read_secret(&out->arena, &given, &out->at[i], err);
    }
    out->count = status == HUTCH_OK ? count : 0;
    return status;
}

void secrets_free(secrets *all)
{
    arena_free(&all->arena);
}

bool secret_applies(const secret *s, const request *r)
{
    fetch_request target = request_for_policy(r);
    return !r->left_origin && url_pattern_match(&s->pattern, &target) == TRUTH_YES;
}

static void mask(buf *text, bytes word)
{
    if (word.len < SHORTEST_MASKED || text->len < word.len)
        return;
    const char *last = text->ptr + text->len - word.len;
    for (char *at = text->ptr; at <= last && (at = memchr(at, word.ptr[0], (size_t)(last - at) + 1)); at++)
        if (memcmp(at, word.ptr, word.len) == 0)
            memset(at, '*', word.len);
}

void secrets_mask(const secrets *all, const request *r, buf *text)
{
    for (size_t i = 0; i < all->count; i++) {
        if (!secret_applies(&all->at[i], r))
            continue;
        bytes value = all->at[i].header.value;
        mask(text, value);
        /* The token of "Bearer TOKEN" may come back alone. */
        const char *space = memchr(value.ptr, ' ', value.len);
        if (space)
            mask(text, bytes_from(value, (size_t)(space - value.ptr) + 1));
    }
}
