/* hutch token */
#include "core/policy/token.h"
#include "cli/cli.h"
#include "cli/credentials.h"
#include "cli/log_entry.h"
#include "cli/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static bool print_line(const char *text)
{
    return (puts(text) >= 0 && fflush(stdout) == 0) || complain("cannot write to standard output");
}

static bool write_secret(const char *path, const char *secret)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return complain("cannot make %s: %s", path, strerror(errno));
    bool written = dprintf(fd, "%s\n", secret) > 0 && fsync(fd) == 0;
    if (close(fd) == 0 && written)
        return true;
    complain("cannot write %s: %s", path, strerror(errno));
    unlink(path);
    return false;
}

static bool make_keys(const char *path)
{
    hutch_data *secret = NULL, *public_key = NULL;
    hutch_error err;
    bool made = (hutch_token_keygen(&secret, &public_key, &err) == HUTCH_OK || complain("%s", err.message)) &&
                write_secret(path, hutch_data_get(secret, NULL)) && print_line(hutch_data_get(public_key, NULL));
    hutch_data_free(secret);
    hutch_data_free(public_key);
    return made;
}

static bool read_expiry(const char *text, uint64_t *out)
{
    static const struct {
        const char *suffix;
        uint64_t seconds;
    } units[] = { { "s", 1 }, { "m", 60 }, { "min", 60 }, { "h", 3600 }, { "d", 86400 } };
    size_t digits = strspn(text, "0123456789");
    uint64_t count = digits < 10 ? strtoull(text, NULL, 10) : 0;
    for (size_t i = 0; i < COUNT(units) && digits && count; i++) {
        if (strcmp(text + digits, units[i].suffix) == 0) {
            *out = (uint64_t)time(NULL) + count * units[i].seconds;
            return true;
        }
    }
    return complain("--expires takes a time from now, such as 90s, 15m, 1h or 30d, but got \"%s\"", text);
}

/* `make` takes a secret key or a token, which `word` gives. */
static bool add_block(const settings *given, const char *word, const char *prefix,
                      hutch_status (*make)(const char *, const hutch_token_terms *, hutch_data **, hutch_error *))
{
    hutch_token_terms terms = { .size = sizeof terms, .audience = given->audience };
    buf rules = { 0 }, source = { 0 };
    hutch_data *made = NULL;
    hutch_error err;
    bool ok = (!given->expires || read_expiry(given->expires, &terms.expires)) &&
              (!given->policy_path || text_file_read(given->policy_path, TOKEN_LONGEST, &rules)) &&
              credential_read(word, prefix, &source);
    if (ok && given->policy_path && strspn(buf_bytes(&rules).ptr, " \t\r\n") == rules.len && make == hutch_token_narrow)
        ok = complain("%s is empty, so it would narrow nothing", given->policy_path);
    terms.policy = buf_bytes(&rules).ptr;
    terms.policy_len = rules.len;
    if (ok && make(buf_bytes(&source).ptr, &terms, &made, &err) != HUTCH_OK)
        ok = err.status == HUTCH_BAD_POLICY ? complain("%s: %s", given->policy_path, err.message)
                                            : complain("%s", err.message);
    ok = ok && print_line(hutch_data_get(made, NULL));
    hutch_data_free(made);
    buf_free(&rules);
    buf_free(&source);
    return ok;
}

static void add_expiry(buf *out, const char *label, const json *holder)
{
    int64_t seconds = entry_time(holder, "expires");
    if (!seconds)
        return;
    buf_add_text(out, label);
    entry_add_time(out, seconds * 1000);
    buf_truncate(out, out->failed ? 0 : out->len - strlen(".000"));
    buf_add_text(out, token_has_expired((uint64_t)seconds) ? " UTC (expired)\n" : " UTC\n");
}

static void add_lines(buf *out, const char *label, bytes text)
{
    for (size_t from = 0, at = 0; at <= text.len; at++) {
        if (at < text.len && text.ptr[at] != '\n' && text.ptr[at] != '\r')
            continue;
        if (at > from) {
            buf_add_text(out, label);
            text_add_escaped(out, (bytes){ text.ptr + from, at - from });
            buf_add_char(out, '\n');
        }
        from = at + 1;
    }
}

static void add_summary(buf *out, const json *facts)
{
    buf_printf(out, "issuer   %.*s\n", BYTES_ARG(entry_text(facts, "issuer")));
    add_expiry(out, "expires  ", facts);
    size_t number = 1;
    JSON_EACH (block, json_get(facts, "blocks")) {
        buf_printf(out, "\nblock %zu, id %.*s\n", number++, BYTES_ARG(entry_text(block, "id")));
        add_expiry(out, "  expires  ", block);
        add_lines(out, "  audience ", entry_text(block, "audience"));
        add_lines(out, "  | ", entry_text(block, "policy"));
    }
    buf_add_text(out, "\nThe signatures are sound. Compare the issuer with a key that you trust.");
}

static bool inspect(const char *word, bool as_json)
{
    buf text = { 0 }, summary = { 0 };
    arena scratch = { 0 };
    hutch_data *data = NULL;
    hutch_error err;
    json *facts = NULL;
    bool ok = credential_read(word, TOKEN_PREFIX, &text) &&
              ((hutch_token_inspect(buf_bytes(&text).ptr, &data, &err) == HUTCH_OK &&
                json_parse(&scratch, bytes_of(hutch_data_get(data, NULL)), JSON_DEEPEST, &facts, &err) == HUTCH_OK) ||
               complain("%s", err.message));
    if (ok && facts)
        (as_json ? json_write : add_summary)(&summary, facts);
    ok = ok && (!summary.failed || complain("out of memory")) && print_line(buf_bytes(&summary).ptr);
    hutch_data_free(data);
    arena_free(&scratch);
    buf_free(&text);
    buf_free(&summary);
    return ok;
}

static bool perform(const settings *given)
{
    bytes verb = bytes_of(given->operands[0]);
    const char *operand = verb.ptr ? given->operands[1] : NULL;
    bool has_one = operand && !given->operands[2], has_terms = given->policy_path || given->expires || given->audience;
    if (bytes_is(verb, "keygen"))
        return has_one && !has_terms && !given->signing_key
                   ? make_keys(operand)
                   : complain("write `hutch token keygen FILE`, where FILE is to hold the secret key");
    if (bytes_is(verb, "new"))
        return !operand && given->signing_key && given->policy_path && given->expires
                   ? add_block(given, given->signing_key, TOKEN_SECRET_PREFIX, hutch_token_new)
                   : complain("write `hutch token new --key FILE --policy FILE --expires TIME`");
    if (bytes_is(verb, "narrow"))
        return has_one && has_terms && !given->signing_key
                   ? add_block(given, operand, TOKEN_PREFIX, hutch_token_narrow)
                   : complain("write `hutch token narrow TOKEN`, with --policy, --expires or --audience, and no key");
    if (bytes_is(verb, "inspect"))
        return has_one && !has_terms && !given->signing_key ? inspect(operand, given->json)
                                                            : complain("write `hutch token inspect TOKEN [--json]`");
    return complain("`hutch token` needs keygen, new, narrow or inspect. See `hutch token --help`");
}

static int run_token(const settings *given)
{
    return perform(given) ? 0 : STATUS_TROUBLE;
}

const subcommand token_subcommand = {
    "token",
    "make keys; issue, narrow and inspect tokens",
    "Usage: hutch token keygen FILE       write a secret key to FILE, and print its public key\n"
    "       hutch token new --key FILE --policy FILE --expires TIME [--audience NAME]\n"
    "       hutch token narrow TOKEN [--policy FILE] [--expires TIME] [--audience NAME]\n"
    "       hutch token inspect TOKEN [--json]\n\n"
    "TOKEN is a token, or a file that holds one.\n",
    FLAGS_TOKEN | FLAGS_REPORT,
    run_token,
};
