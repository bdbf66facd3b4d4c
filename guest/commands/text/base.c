/* base64, base32 and basenc: the encodings of RFC 4648. */
#include "commands/text/text.h"

enum { DECODE, IGNORE_GARBAGE, WRAP, FIRST_ENCODING };
static const cmd_option options[] = {
    [DECODE] = { 'd', "decode", OPT_FLAG, "decode" },
    [IGNORE_GARBAGE] = { 'i', "ignore-garbage", OPT_FLAG, "when decoding, skip what is not in the alphabet" },
    [WRAP] = { 'w', "wrap", OPT_TEXT, "break lines after this many characters (default 76; 0 for never)" },
    [FIRST_ENCODING] = { 0, "base64", OPT_FLAG, "as base64" },
    { 0, "base32", OPT_FLAG, "as base32" },
    { 0, "base64url", OPT_FLAG, "base64 with - and _" },
    { 0, "base32hex", OPT_FLAG, "base32 with 0-9 and A-V" },
    { 0, "base16", OPT_FLAG, "hexadecimal" },
    { 0, "base2msbf", OPT_FLAG, "bits, the highest first" },
};

typedef struct {
    const char *alphabet;
    unsigned bits, group; /* in a character; characters in a padded group */
} encoding;

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
static const encoding encodings[] = {
    { LETTERS "abcdefghijklmnopqrstuvwxyz0123456789+/", 6, 4 },
    { LETTERS "234567", 5, 8 },
    { LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-_", 6, 4 },
    { "0123456789ABCDEFGHIJKLMNOPQRSTUV", 5, 8 },
    { "0123456789ABCDEF", 4, 2 },
    { "01", 1, 8 },
};

enum { PADDING = 64, SKIPPED, GARBAGE };

typedef struct {
    encoding code;
    uint32_t held, held_bits;
    uint64_t count; /* characters so far */
    bool padding, invalid;
    uint8_t values[256];
} coder;

__attribute__((noinline)) static size_t encode(coder *s, span bytes, char *out)
{
    uint32_t held = s->held, held_bits = s->held_bits, bits = s->code.bits;
    const char *alphabet = s->code.alphabet;
    size_t len = 0;
    for (size_t i = 0; i < bytes.len; i++) {
        held = held << 8 | (unsigned char)bytes.ptr[i];
        for (held_bits += 8; held_bits >= bits;)
            out[len++] = alphabet[held >> (held_bits -= bits) & ((1U << bits) - 1)];
    }
    s->held = held;
    s->held_bits = held_bits;
    return len;
}

static void put_wrapped(writer *out, coder *s, span text, uint64_t width)
{
    for (size_t len; text.len; text = span_from(text, len)) {
        len = width ? smaller(text.len, width - s->count % width) : text.len;
        put(out, text.ptr, len);
        s->count += len;
        if (width && s->count % width == 0)
            put_char(out, '\n');
    }
}

static void encode_all(cmd *c, coder *s, reader *in, uint64_t width)
{
    str text = { 0 };
    for (span chunk; read_chunk(in, &chunk);) {
        char *place = str_reserve(&text, chunk.len * 8 / s->code.bits + 2);
        put_wrapped(&c->out, s, (span){ place, encode(s, chunk, place) }, width);
    }
    if (s->held_bits)
        put_wrapped(
            &c->out, s,
            (span){ &s->code.alphabet[s->held << (s->code.bits - s->held_bits) & ((1U << s->code.bits) - 1)], 1 },
            width);
    while (s->count % s->code.group)
        put_wrapped(&c->out, s, span_of("="), width);
    if (width && s->count % width)
        put_char(&c->out, '\n');
}

/* Stops at what is invalid. Padding may end any group, so that encoded texts can be joined. */
__attribute__((noinline)) static size_t decode(coder *s, span text, char *out)
{
    size_t len = 0;
    for (size_t i = 0; i < text.len && !s->invalid; i++) {
        unsigned value = s->values[(unsigned char)text.ptr[i]];
        if (value < PADDING && !s->padding) {
            s->held = s->held << s->code.bits | value;
            s->count++;
            if ((s->held_bits += s->code.bits) >= 8)
                out[len++] = (char)(s->held >> (s->held_bits -= 8));
        } else if (value == PADDING && s->count % s->code.group && s->held_bits < s->code.bits) {
            s->held_bits = 0;
            s->padding = ++s->count % s->code.group;
        } else {
            s->invalid = value != SKIPPED;
        }
    }
    return len;
}

static void decode_all(cmd *c, coder *s, reader *in)
{
    memset(s->values, opt_flag(c, IGNORE_GARBAGE) ? SKIPPED : GARBAGE, sizeof s->values);
    s->values['\n'] = SKIPPED;
    s->values['='] = PADDING;
    for (uint8_t i = 0; s->code.alphabet[i]; i++)
        s->values[(unsigned char)s->code.alphabet[i]] = i;
    for (span chunk; !s->invalid && read_chunk(in, &chunk);)
        put(&c->out, chunk.ptr, decode(s, chunk, (char *)chunk.ptr));
    if (s->invalid || s->count % s->code.group)
        cmd_error(c, "invalid input");
}

static int base_run(cmd *c)
{
    cmd_expect_operands(c, 0, 1);
    int chosen = same_text(c->self->name, "basenc") ? opt_latest(c, FIRST_ENCODING, COUNT(options), -1)
                                                    : FIRST_ENCODING + same_text(c->self->name, "base32");
    if (chosen < 0)
        cmd_usage(c, "missing encoding type");
    coder s = { .code = encodings[chosen - FIRST_ENCODING] };
    uint64_t width = (uint64_t)opt_integer(c, WRAP, "wrap size", 0, 76);
    reader in = need_input(c, operand_or_stdin(c, 0));
    if (opt_flag(c, DECODE))
        decode_all(c, &s, &in);
    else
        encode_all(c, &s, &in, width);
    cmd_close(c, operand_or_stdin(c, 0), &in);
    return c->status;
}

const command cmd_base64 = { "base64", "[OPTION]... [FILE]", "Encode or decode base64.",
                             options,  FIRST_ENCODING,       .run = base_run };
const command cmd_base32 = { "base32", "[OPTION]... [FILE]", "Encode or decode base32.",
                             options,  FIRST_ENCODING,       .run = base_run };
const command cmd_basenc = { "basenc", "[OPTION]... [FILE]", "Encode or decode in a chosen base.",
                             options,  COUNT(options),       .run = base_run };
