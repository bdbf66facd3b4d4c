/* md5sum, the SHA sums, cksum and sum. */
#include "commands/text/text.h"
#include "digest/digest.h"

enum { CHECK, ZERO, IGNORE_MISSING, QUIET, STATUS, WARN, STRICT, BINARY, TEXT, TAG, UNTAGGED, ALGORITHM };
static const cmd_option options[] = {
    [CHECK] = { 'c', "check", OPT_FLAG, "read sums from the files, and check them" },
    [ZERO] = { 'z', "zero", OPT_FLAG, "end lines in NUL, and escape no names" },
    [IGNORE_MISSING] = { 0, "ignore-missing", OPT_FLAG, "with -c, skip files that do not exist" },
    [QUIET] = { 0, "quiet", OPT_FLAG, "with -c, print only failures" },
    [STATUS] = { 0, "status", OPT_FLAG, "with -c, print nothing" },
    [WARN] = { 'w', "warn", OPT_FLAG, "with -c, name each malformed line" },
    [STRICT] = { 0, "strict", OPT_FLAG, "with -c, fail on a malformed line" },
    [BINARY] = { 'b', "binary", OPT_FLAG, "put * before each name" },
    [TEXT] = { 't', "text", OPT_FLAG, "put a space before each name (the default)" },
    [TAG] = { 0, "tag", OPT_FLAG, "print ALGORITHM (NAME) = SUM" },
    [UNTAGGED] = { 0, "untagged", OPT_FLAG, "print SUM  NAME" },
    [ALGORITHM] = { 'a', "algorithm", OPT_TEXT,
                    "for cksum: crc, bsd, sysv, md5, sha1, sha256 and so on; for shasum: 1, 256 and so on" },
};

static const char *const tags[] = { "MD5", "SHA1", "SHA224", "SHA256", "SHA384", "SHA512" };
enum { SUM_CRC = COUNT(tags), SUM_BSD, SUM_SYSV, ANY_SHA };
enum { HEX_BYTES = 2 * DIGEST_MOST_BYTES + 1 };

static bool digest_input(reader *in, digest_kind kind, char hex[HEX_BYTES])
{
    digest d;
    digest_start(&d, kind);
    for (span chunk; read_chunk(in, &chunk);)
        digest_add(&d, chunk.ptr, chunk.len);
    uint8_t bytes[DIGEST_MOST_BYTES];
    size_t len = digest_finish(&d, bytes);
    for (size_t i = 0; i < 2 * len; i++)
        hex[i] = "0123456789abcdef"[i % 2 ? bytes[i / 2] & 15 : bytes[i / 2] >> 4];
    hex[2 * len] = 0;
    return !in->error;
}

static void put_name(writer *out, const char *name, bool escape)
{
    for (; *name; name++)
        if (escape && strchr("\\\n\r", *name))
            put_text(out, *name == '\n' ? "\\n" : *name == '\r' ? "\\r" : "\\\\");
        else
            put_char(out, *name);
}

static void print_digest(cmd *c, reader *in, const char *path, void *state)
{
    int kind = *(int *)state;
    char hex[HEX_BYTES];
    if (!digest_input(in, (digest_kind)kind, hex))
        return;
    bool escape = !opt_flag(c, ZERO) && strpbrk(path, "\\\n\r");
    bool tagged = opt_latest(c, TAG, UNTAGGED, same_text(c->self->name, "cksum") ? TAG : UNTAGGED) == TAG;
    put(&c->out, "\\", escape);
    if (tagged)
        put_format(&c->out, "%s (", tags[kind]);
    else
        put_format(&c->out, "%s %c", hex, opt_latest(c, BINARY, TEXT, TEXT) == BINARY ? '*' : ' ');
    put_name(&c->out, path, escape);
    if (tagged)
        put_format(&c->out, ") = %s", hex);
    put_char(&c->out, opt_delimiter(c, ZERO));
}

__attribute__((noinline)) static uint32_t add_to_sum(int kind, const uint32_t *crc_table, uint32_t sum, span bytes)
{
    for (size_t i = 0; i < bytes.len; i++) {
        uint32_t byte = (unsigned char)bytes.ptr[i];
        sum = kind == SUM_CRC   ? sum << 8 ^ crc_table[sum >> 24 ^ byte]
              : kind == SUM_BSD ? ((sum >> 1 | sum << 15) + byte) & 0xffff
                                : sum + byte;
    }
    return sum;
}

static void print_sum(cmd *c, reader *in, const char *path, void *state)
{
    int kind = *(int *)state;
    uint32_t crc_table[256], sum = 0;
    for (uint32_t i = 0; i < 256; i++) {
        crc_table[i] = i << 24;
        for (int bit = 0; bit < 8; bit++)
            crc_table[i] = crc_table[i] << 1 ^ (crc_table[i] >> 31 ? 0x04c11db7 : 0);
    }
    unsigned long long size = 0;
    for (span chunk; read_chunk(in, &chunk); size += chunk.len)
        sum = add_to_sum(kind, crc_table, sum, chunk);
    if (in->error)
        return;
    if (kind == SUM_CRC) {
        for (uint64_t left = size; left; left >>= 8)
            sum = add_to_sum(kind, crc_table, sum, (span){ &(char){ (char)left }, 1 });
        put_format(&c->out, "%u %llu", ~sum, size);
    } else if (kind == SUM_BSD) {
        put_format(&c->out, "%05u %5llu", sum, (size + 1023) / 1024);
    } else {
        sum = (sum & 0xffff) + (sum >> 16);
        put_format(&c->out, "%u %llu", (sum & 0xffff) + (sum >> 16), (size + 511) / 512);
    }
    if (c->argc)
        put_format(&c->out, " %s", path);
    put_char(&c->out, same_text(c->self->name, "sum") ? '\n' : opt_delimiter(c, ZERO));
}

/* A line of a list of sums. */
typedef struct {
    int kind; /* SUM_CRC until a tag names it, or ANY_SHA until the length does */
    span hex, name;
} claim;

static span skip_blanks(span s)
{
    while (s.len && is_gap(*s.ptr))
        s = span_from(s, 1);
    return s;
}

static bool read_tagged(span line, claim *out)
{
    for (int kind = 0; kind < SUM_CRC; kind++) {
        if (!span_starts(line, tags[kind]) || (out->kind < SUM_CRC && out->kind != kind))
            continue;
        span rest = skip_blanks(span_from(line, strlen(tags[kind])));
        size_t end = rest.len;
        while (end && rest.ptr[end - 1] != ')')
            end--;
        span after = skip_blanks(span_from(rest, end));
        if (!end || *rest.ptr != '(' || !span_starts(after, "="))
            return false;
        *out = (claim){ kind, skip_blanks(span_from(after, 1)), { rest.ptr + 1, end - 2 } };
        return true;
    }
    return false;
}

static bool read_claim(span line, claim *out, str *name)
{
    line = skip_blanks(line);
    bool escaped = span_starts(line, "\\");
    line = span_from(line, escaped);
    if (!read_tagged(line, out)) {
        for (int kind = DIGEST_SHA1; kind < SUM_CRC && out->kind == ANY_SHA; kind++)
            if (strcspn(line.ptr, " \t") == 2 * digest_size((digest_kind)kind))
                out->kind = kind;
        size_t len = out->kind >= SUM_CRC ? line.len : 2 * digest_size((digest_kind)out->kind);
        if (line.len < len + 2 || !is_gap(line.ptr[len]))
            return false;
        out->hex = (span){ line.ptr, len };
        out->name = span_from(line, len + 1 + (line.len > len + 2 && strchr(" *", line.ptr[len + 1])));
    }
    for (size_t i = 0; i < out->hex.len; i++)
        if (hex_value(out->hex.ptr[i]) == 16)
            return false;
    name->len = 0;
    for (size_t i = 0; i < out->name.len; i++) {
        char c = out->name.ptr[i];
        if (escaped && c == '\\' && ++i < out->name.len)
            c = (char)(out->name.ptr[i] == 'n' ? '\n' : out->name.ptr[i] == 'r' ? '\r' : out->name.ptr[i]);
        str_add_char(name, c);
    }
    return out->hex.len == 2 * digest_size((digest_kind)out->kind);
}

enum { MALFORMED, UNREADABLE, MISMATCHED, MATCHED, MISSING, OUTCOMES };

static int check_claim(cmd *c, const claim *claimed, const char *path)
{
    file_info info;
    if (opt_flag(c, IGNORE_MISSING) && !same_text(path, "-") && sys_stat(path, &info) == -ENOENT)
        return MISSING;
    reader in;
    char hex[HEX_BYTES];
    int outcome = UNREADABLE, manner = opt_latest(c, QUIET, WARN, WARN);
    if (cmd_open(c, path, &in)) {
        if (digest_input(&in, (digest_kind)claimed->kind, hex))
            outcome = span_order(span_of(hex), claimed->hex, true) ? MISMATCHED : MATCHED;
        cmd_close(c, path, &in);
    }
    if (manner == WARN || (manner == QUIET && outcome != MATCHED)) {
        bool escape = strchr(path, '\n');
        put(&c->out, "\\", escape);
        put_name(&c->out, path, escape);
        put_text(&c->out, outcome == MATCHED      ? ": OK\n"
                          : outcome == MISMATCHED ? ": FAILED\n"
                                                  : ": FAILED open or read\n");
    }
    return outcome;
}

static void check_list(cmd *c, reader *in, const char *path, void *state)
{
    static const char *const warnings[][2] = { { "line is improperly formatted", "lines are improperly formatted" },
                                               { "listed file could not be read", "listed files could not be read" },
                                               { "computed checksum did NOT match",
                                                 "computed checksums did NOT match" } };
    size_t counts[OUTCOMES] = { 0 }, number = 0;
    int kind = *(int *)state, manner = opt_latest(c, QUIET, WARN, 0);
    const char *list = same_text(path, "-") ? "'standard input'" : path;
    str name = { 0 };
    for (span line; read_line(in, '\n', &line);) {
        claim claimed = { .kind = kind };
        number++;
        line.len -= line.len && line.ptr[line.len - 1] == '\r';
        if (!line.len || *line.ptr == '#')
            continue;
        int outcome = read_claim(line, &claimed, &name) ? check_claim(c, &claimed, str_text(&name)) : MALFORMED;
        counts[outcome]++;
        if (outcome == MALFORMED && manner == WARN)
            cmd_warn(c, "%s: %zu: improperly formatted %s checksum line", list, number,
                     kind < SUM_CRC    ? tags[kind]
                     : kind == ANY_SHA ? "SHA"
                                       : "CRC");
    }
    if (!(counts[UNREADABLE] + counts[MISMATCHED] + counts[MATCHED] + counts[MISSING])) {
        cmd_error(c, "%s: no properly formatted checksum lines found", list);
        return;
    }
    for (int i = 0; i < MATCHED && manner != STATUS; i++)
        if (counts[i])
            cmd_warn(c, "WARNING: %zu %s", counts[i], warnings[i][counts[i] > 1]);
    if (opt_flag(c, IGNORE_MISSING) && !counts[MATCHED] && manner != STATUS)
        cmd_warn(c, "%s: no file was verified", list);
    if (counts[MISMATCHED] || !counts[MATCHED] || (counts[MALFORMED] && opt_flag(c, STRICT)))
        c->status = 1;
}

static int run_as(cmd *c, int kind)
{
    bool checking = opt_flag(c, CHECK);
    int misplaced = checking ? opt_latest(c, ZERO, ZERO, opt_latest(c, BINARY, TAG, -1))
                             : opt_latest(c, IGNORE_MISSING, STRICT, -1);
    if (misplaced >= 0)
        cmd_usage(c, "the --%s option is %s when verifying checksums", options[misplaced].name,
                  checking ? "meaningless" : "meaningful only");
    if (checking && kind >= SUM_CRC && opt_flag(c, ALGORITHM))
        cmd_fail(c, "--check is not supported with --algorithm={bsd,sysv,crc}");
    return cmd_each_input(c, 0, checking ? check_list : kind < SUM_CRC ? print_digest : print_sum, &kind);
}

static int digest_run(cmd *c)
{
    int kind = 0;
    while (span_order(span_of(tags[kind]), (span){ c->self->name, strlen(c->self->name) - strlen("sum") }, true))
        kind++;
    return run_as(c, kind);
}

static int cksum_run(cmd *c)
{
    const char *name = opt_text(c, ALGORITHM, "crc");
    if (same_text(name, "blake2b") || same_text(name, "sm3"))
        cmd_unsupported(c, "there is no %s here; use sha256 or sha512", name);
    return run_as(c, cmd_choose(c, "--algorithm", name, "md5 sha1 sha224 sha256 sha384 sha512 crc bsd sysv"));
}

static int shasum_run(cmd *c)
{
    if (opt_flag(c, CHECK) && !opt_flag(c, ALGORITHM))
        return run_as(c, ANY_SHA);
    return run_as(c, DIGEST_SHA1 + cmd_choose(c, "--algorithm", opt_text(c, ALGORITHM, "1"), "1 224 256 384 512"));
}

static const cmd_option sum_options[] = {
    { 'r', NULL, OPT_FLAG, "BSD's sum, with blocks of 1024 bytes (the default)" },
    { 's', "sysv", OPT_FLAG, "System V's sum, with blocks of 512 bytes" },
};

static int sum_run(cmd *c)
{
    return cmd_each_input(c, 0, print_sum, &(int){ SUM_BSD + opt_latest(c, 0, 1, 0) });
}

#define USAGE "[OPTION]... [FILE]..."
#define DIGEST(title) USAGE, "Print or check " title " sums.", options, UNTAGGED, .run = digest_run

const command cmd_md5sum = { "md5sum", DIGEST("MD5") };
const command cmd_sha1sum = { "sha1sum", DIGEST("SHA-1") };
const command cmd_sha224sum = { "sha224sum", DIGEST("SHA-224") };
const command cmd_sha256sum = { "sha256sum", DIGEST("SHA-256") };
const command cmd_sha384sum = { "sha384sum", DIGEST("SHA-384") };
const command cmd_sha512sum = { "sha512sum", DIGEST("SHA-512") };
const command cmd_shasum = { "shasum", USAGE, "Print or check SHA sums.", options, COUNT(options), .run = shasum_run };
const command cmd_cksum = { "cksum", USAGE,          "Print a CRC and a size, or another sum.",
                            options, COUNT(options), .run = cksum_run };
const command cmd_sum = {
    "sum", USAGE, "Print a 16-bit sum and a count of blocks.", sum_options, COUNT(sum_options), .run = sum_run
};
