#include "commands/text/dump.h"

enum { ALL, NAMES, LENGTH, RADIX, OCTAL, WHITESPACE, ENCODING, SEPARATOR };
static const cmd_option options[] = {
    [ALL] = { 'a', "all", OPT_FLAG, "scan the whole file (the default)" },
    [NAMES] = { 'f', "print-file-name", OPT_FLAG, "put the file's name before each string" },
    [LENGTH] = { 'n', "bytes", OPT_TEXT, "the least length of a string (default 4); also -N" },
    [RADIX] = { 't', "radix", OPT_TEXT, "print each string's offset as o, d or x" },
    [OCTAL] = { 'o', NULL, OPT_FLAG, "the same as -t o" },
    [WHITESPACE] = { 'w', "include-all-whitespace", OPT_FLAG, "let strings hold newlines" },
    [ENCODING] = { 'e', "encoding", OPT_TEXT, "characters have 7 bits (s), 8 (S), 16 (b, l) or 32 (B, L)" },
    [SEPARATOR] = { 's', "output-separator", OPT_TEXT, "end each string with this" },
};

typedef struct {
    uint64_t least;
    unsigned radix;
    size_t size;
    bool big_endian, eight_bits, whitespace;
} strings;

static void print_strings(cmd *c, reader *in, const char *path, void *state)
{
    const strings *s = state;
    str run = { 0 };
    uint64_t offset = 0;
    for (bool more = true; more;) {
        span bytes;
        more = read_bytes(in, s->size, &bytes) && bytes.len == s->size;
        uint64_t ch = more ? load_word((const unsigned char *)bytes.ptr, s->size, s->big_endian) : 0;
        if (ch < 0x80 ? is_printable((int)ch) || ch == '\t' || (s->whitespace && is_space((int)ch)) : s->eight_bits) {
            str_add_char(&run, (char)ch);
            continue;
        }
        if (run.len >= s->least) {
            if (opt_flag(c, NAMES))
                put_format(&c->out, "%s: ", same_text(path, "-") ? "{standard input}" : path);
            if (s->radix)
                put_in_base(&c->out, offset, s->radix, 1, 7);
            put(&c->out, " ", s->radix > 0);
            put_span(&c->out, str_span(&run));
            put_text(&c->out, opt_text(c, SEPARATOR, "\n"));
        }
        in->start -= more ? s->size - 1 : 0; /* a wide string may start at any byte */
        offset += run.len * s->size + 1;
        run.len = 0;
    }
    str_free(&run);
}

static int strings_run(cmd *c)
{
    int encoding = cmd_choose(c, "--encoding", opt_text(c, ENCODING, "s"), "s S l b L B");
    strings s = { opt_offset(c, LENGTH, "minimum string length", opt_count(c, OPTION_DIGITS, 4)),
                  .size = 1U << encoding / 2, .big_endian = encoding % 2, .eight_bits = encoding == 1,
                  .whitespace = opt_flag(c, WHITESPACE) };
    if (opt_latest(c, RADIX, OCTAL, 0))
        s.radix = (unsigned[]){ 8, 10, 16 }[cmd_choose(c, "--radix", opt_text(c, RADIX, "o"), "o d x")];
    if (!s.least)
        cmd_fail(c, "invalid minimum string length 0");
    return cmd_each_input(c, 0, print_strings, &s);
}

const command cmd_strings = {
    "strings",   "[OPTION]... [FILE]...", "Print the runs of printable characters in files.", options, COUNT(options),
    strings_run, .flags = CMD_DIGITS
};
