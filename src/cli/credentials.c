#include "cli/credentials.h"

#include "cli/cli.h"
#include "cli/text_file.h"
#include "core/policy/token.h"

#include <stdlib.h>

enum { LARGEST_FILE = 16 << 20 };

static bool read_text(const char *path, buf *out)
{
    /* A complaint would repeat the secret. */
    if (strstr(path, TOKEN_SECRET_PREFIX) == path || strstr(path, TOKEN_PREFIX) == path)
        return complain("a token or a secret key was given in the place of something else");
    return text_file_read(path, LARGEST_FILE, out) &&
           (strlen(buf_bytes(out).ptr) == out->len || complain("%s is not text", path));
}

bool credential_read(const char *word, const char *prefix, buf *out)
{
    if (!bytes_starts(bytes_of(word), bytes_of(prefix)))
        return read_text(word, out);
    buf_add_text(out, word);
    return !out->failed || complain("out of memory");
}

static size_t add_words(const char *text, buf *to)
{
    static const char spaces[] = " \t\r\n";
    size_t count = 0;
    while (*(text += strspn(text, spaces))) {
        size_t len = strcspn(text, *text == '#' ? "\r\n" : spaces);
        if (*text != '#') {
            buf_add(to, (bytes){ text, len });
            buf_add_char(to, '\0');
            count++;
        }
        text += len;
    }
    return count;
}

static bool is_key(const char *word)
{
    return bytes_starts(bytes_of(word), BYTES(TOKEN_PUBLIC_PREFIX));
}

static bool is_id(const char *word)
{
    return strlen(word) == TOKEN_ID_CHARS && strspn(word, "0123456789abcdefABCDEF") == TOKEN_ID_CHARS;
}

/* Each of `given` is one item, or a file of them. */
static bool gather(const string_list *given, bool (*is_item)(const char *), buf *to, size_t *count)
{
    bool ok = true;
    for (size_t i = 0; i < given->count && ok; i++) {
        buf file = { 0 };
        ok = is_item(given->at[i]) || read_text(given->at[i], &file);
        *count += add_words(is_item(given->at[i]) ? given->at[i] : buf_bytes(&file).ptr, to);
        buf_free(&file);
    }
    return ok;
}

bool credentials_read(const settings *given, credentials *out, hutch_options *options)
{
    *out = (credentials){ 0 };
    size_t keys = 0, ids = 0;
    if ((given->token && !credential_read(given->token, TOKEN_PREFIX, &out->token)) ||
        !gather(&given->trusted_keys, is_key, &out->texts, &keys) || !gather(&given->revoked, is_id, &out->texts, &ids))
        return false;
    out->list = (const char **)calloc(keys + ids + 1, sizeof *out->list);
    if (!out->list || out->texts.failed)
        return complain("out of memory");
    for (size_t i = 0, at = 0; i < keys + ids; at += strlen(out->list[i++]) + 1)
        out->list[i] = out->texts.ptr + at;
    options->token = given->token ? buf_bytes(&out->token).ptr : NULL;
    options->trusted_keys = given->trusted_keys.count ? out->list : NULL;
    options->trusted_key_count = keys;
    options->audience = given->audience;
    options->revoked = out->list + keys;
    options->revoked_count = ids;
    return true;
}

void credentials_free(credentials *c)
{
    buf_free(&c->token);
    buf_free(&c->texts);
    free((void *)c->list);
}
