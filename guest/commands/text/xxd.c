/* Vim's xxd. Its options are words with one dash, of which only the first letter counts. */
#include "commands/text/dump.h"

enum {
    AUTOSKIP,
    BITS,
    CAPITALS,
    COLUMNS,
    DECIMAL,
    LITTLE_ENDIAN_WORDS,
    GROUP,
    INCLUDE,
    LIMIT,
    NAME,
    OFFSET,
    PLAIN,
    REVERSE,
    SEEK,
    UPPER
};
static const cmd_option options[] = {
    [AUTOSKIP] = { 'a', "autoskip", OPT_FLAG, "print * for a run of lines of zeros" },
    [BITS] = { 'b', "bits", OPT_FLAG, "print bits" },
    [CAPITALS] = { 'C', "capitalize", OPT_FLAG, "with -i, put the names in capitals" },
    [COLUMNS] = { 'c', "cols", OPT_TEXT, "bytes on a line (default 16; -p 30; -i 12; -b 6)" },
    [DECIMAL] = { 'd', NULL, OPT_FLAG, "print offsets in decimal" },
    [LITTLE_ENDIAN_WORDS] = { 'e', NULL, OPT_FLAG, "print groups as little-endian words" },
    [GROUP] = { 'g', "groupsize", OPT_TEXT, "bytes in a group (default 2)" },
    [INCLUDE] = { 'i', "include", OPT_FLAG, "print an array for C" },
    [LIMIT] = { 'l', "len", OPT_TEXT, "read at most this many bytes" },
    [NAME] = { 'n', "name", OPT_TEXT, "with -i, the array's name" },
    [OFFSET] = { 'o', "offset", OPT_TEXT, "add this to the offsets" },
    [PLAIN] = { 'p', "plain", OPT_FLAG, "print only the digits" },
    [REVERSE] = { 'r', "revert", OPT_FLAG, "turn a dump back into bytes" },
    [SEEK] = { 's', "seek", OPT_TEXT, "start here; a negative number counts from the end" },
    [UPPER] = { 'u', NULL, OPT_FLAG, "use capital digits" },
};

enum { MOST_COLUMNS = 256 };

typedef struct {
    size_t columns, group;
    const char *digits;
    bool bits, little_endian, decimal;
} layout;

/* Rewrites "-ps" as "-p", and "-cols" as "-c". */
static void parse_words(cmd *c)
{
    char **words = task_resize_array(NULL, (size_t)c->argc + 1, sizeof *words);
    bool is_value = false;
    for (int i = 0; i < c->argc; i++) {
        const char *word = words[i] = c->argv[i];
        if (is_value || *word != '-' || !word[1] || same_text(word, "--")) {
            is_value = false;
            continue;
        }
        word += 1 + (word[1] == '-');
        for (const cmd_option *option = options; option < options + COUNT(options); option++) {
            bool spelled = option->name && strncmp(option->name, word, strlen(word)) == 0;
            bool whole = option->kind == OPT_FLAG || !word[1] || same_text(word, "skip") || same_text(word, "length");
            if ((spelled && word[1]) || (*word == option->letter && whole)) {
                words[i] = task_memdup((char[]){ '-', option->letter }, 2);
                is_value = option->kind == OPT_TEXT;
            }
        }
    }
    cmd_parse(c, c->argc, words, 0);
}

static int64_t signed_option(cmd *c, int index, int64_t otherwise)
{
    const char *text = opt_text(c, index, NULL);
    if (!text)
        return otherwise;
    text += *text == '+';
    int64_t number = (int64_t)(need_offset(c, text + (*text == '-'), "number") & INT64_MAX);
    return *text == '-' ? -number : number;
}

static void put_hex(writer *out, const layout *l, char byte)
{
    put_char(out, l->digits[(unsigned char)byte >> 4]);
    put_char(out, l->digits[byte & 15]);
}

static void put_dump_line(writer *out, const layout *l, span bytes, uint64_t offset)
{
    size_t byte_width = l->bits ? 8 : 2, group_width = l->group * byte_width + 1;
    size_t text_start = (group_width * l->columns - 1) / l->group + 2;
    char line[MOST_COLUMNS * 18]; /* one group of bits, as much again to spare, and the text */
    memset(line, ' ', text_start + l->columns + group_width);
    for (size_t i = 0; i < bytes.len; i++) {
        unsigned char byte = (unsigned char)bytes.ptr[i];
        char *place = line + group_width * (l->little_endian ? i ^ (l->group - 1) : i) / l->group;
        for (size_t k = 0; k < byte_width; k++)
            place[k] = l->digits[l->bits ? byte >> (7 - k) & 1 : k ? byte & 15 : byte >> 4];
        line[text_start + i] = (char)(is_printable(byte) ? byte : '.');
    }
    put_in_base(out, offset, l->decimal ? 10 : 16, 8, 0);
    put_text(out, ": ");
    put_line(out, (span){ line, text_start + bytes.len }, '\n');
}

/* With -a a run of lines of zeros shows its first, and a star for two or more others. The input's last line shows. */
static void dump(cmd *c, const layout *l, reader *in, uint64_t left, uint64_t offset)
{
    static const char nothing[MOST_COLUMNS];
    span zeros = { nothing, l->columns }, bytes;
    uint64_t run = 0;
    for (bool more = true, skips = opt_flag(c, AUTOSKIP); more; left -= bytes.len, offset += bytes.len) {
        more = read_bytes(in, smaller(l->columns, left), &bytes);
        bool blank = skips && span_equal(bytes, zeros);
        bool shows_last = !more && run > 1;
        if (!blank && run - shows_last > 2)
            put_text(&c->out, "*\n");
        else if (!blank && run - shows_last == 2)
            put_dump_line(&c->out, l, zeros, offset - (1 + shows_last) * l->columns);
        if (shows_last)
            put_dump_line(&c->out, l, zeros, offset - l->columns);
        run = blank ? run + 1 : 0;
        if (more && run < 2)
            put_dump_line(&c->out, l, bytes, offset);
    }
}

static void dump_plain(writer *out, const layout *l, reader *in, uint64_t left)
{

    for (span bytes; read_bytes(in, smaller(l->columns ? l->columns : 4096, left), &bytes); left -= bytes.len) {
        for (size_t i = 0; i < bytes.len; i++)
            put_hex(out, l, bytes.ptr[i]);
        put(out, "\n", l->columns > 0);
    }
    put(out, "\n", !l->columns);
}

static void dump_array(cmd *c, const layout *l, reader *in, uint64_t left)
{
    const char *source = opt_text(c, NAME, same_text(operand_or_stdin(c, 0), "-") ? NULL : c->argv[0]);
    bool capitals = opt_flag(c, CAPITALS);
    str name = { 0 };
    for (const char *p = source; p && *p; p++) {
        str_add(&name, "__", p == source && is_digit(*p) ? 2 : 0);
        str_add_char(&name, (char)(!is_letter(*p) && !is_digit(*p) ? '_' : capitals ? ascii_upper(*p) : *p));
    }
    if (source)
        put_format(&c->out, "unsigned char %s[] = {\n", str_text(&name));
    unsigned long long count = 0;
    for (span byte; count < left && read_bytes(in, 1, &byte); count++) {
        put_text(&c->out, !count ? "  " : count % l->columns ? ", " : ",\n  ");
        put_text(&c->out, opt_flag(c, UPPER) ? "0X" : "0x");
        put_hex(&c->out, l, *byte.ptr);
    }
    put(&c->out, "\n", count > 0);
    if (source)
        put_format(&c->out, "};\nunsigned int %s_%s = %llu;\n", str_text(&name), capitals ? "LEN" : "len", count);
}

typedef struct {
    int64_t written, wanted;
    int high; /* the first digit of a byte, or -1 */
} undump;

static void put_undumped(cmd *c, undump *s, char byte)
{
    if (s->wanted != s->written && !writer_flush(&c->out) &&
        sys_seek(c->out.fd, s->wanted - s->written, SEEK_FROM_HERE) >= 0)
        s->written = s->wanted;
    if (s->wanted < s->written) {
        cmd_warn(c, "Sorry, cannot seek backwards.");
        cmd_exit(c, 5);
    }
    for (; s->written < s->wanted && !c->out.error; s->written++) {
        put_char(&c->out, 0);
        task_poll();
    }
    put_char(&c->out, byte);
    s->wanted = ++s->written;
}

/* The digits of a line end at two characters in a row that are none. A plain dump may hold any white space. */
static void undump_line(cmd *c, undump *s, span line, size_t most, bool plain)
{
    for (size_t i = 0, others = 0; i < line.len && most && (plain || others < 2); i++) {
        unsigned digit = hex_value(line.ptr[i]);
        if (plain && is_space(line.ptr[i]))
            continue;
        others = digit < 16 ? 0 : others + 1;
        if (digit < 16 && s->high >= 0) {
            put_undumped(c, s, (char)(s->high << 4 | (int)digit));
            most--;
        }
        s->high = digit < 16 && s->high < 0 ? (int)digit : -1;
    }
}

static void undump_all(cmd *c, const layout *l, reader *in, int64_t base)
{
    undump s = { .wanted = base, .high = -1 };
    bool plain = opt_flag(c, PLAIN);
    for (span line; read_line(in, '\n', &line);) {
        if (!plain) {
            uint64_t offset = 0;
            while (line.len && hex_value(*line.ptr) == 16)
                line = span_from(line, 1);
            for (; line.len && hex_value(*line.ptr) < 16; line = span_from(line, 1))
                offset = offset << 4 | hex_value(*line.ptr);
            line = span_from(line, line.len > 0);
            s = (undump){ s.written, (int64_t)((offset + (uint64_t)base) << 2) >> 2, -1 };
        }
        undump_line(c, &s, line, plain ? SIZE_MAX : l->columns, plain);
    }
}

static layout parse_layout(cmd *c)
{
    layout l = { .digits = opt_flag(c, UPPER) ? "0123456789ABCDEF" : "0123456789abcdef",
                 .bits = opt_flag(c, BITS),
                 .little_endian = opt_flag(c, LITTLE_ENDIAN_WORDS),
                 .decimal = opt_flag(c, DECIMAL) };
    bool plain = opt_flag(c, PLAIN), array = opt_flag(c, INCLUDE);
    int64_t usual = plain ? 30 : array ? 12 : l.bits ? 6 : 16, columns = signed_option(c, COLUMNS, usual);
    if (columns < 0 || columns > (plain || array ? INT32_MAX : MOST_COLUMNS))
        cmd_fail(c, "invalid number of columns (max. 256).");
    l.columns = (size_t)(columns || plain ? columns : usual);
    int64_t group = signed_option(c, GROUP, l.bits ? 1 : l.little_endian ? 4 : 2);
    l.group = group < 1 ? l.columns : smaller(l.columns, (uint64_t)group);
    if (l.little_endian && l.group & (l.group - 1))
        cmd_fail(c, "number of octets per group must be a power of 2 with -e.");
    if (opt_flag(c, REVERSE) ? l.bits || array || l.little_endian : l.bits + plain + array + l.little_endian > 1)
        cmd_unsupported(c, "-b, -e, -i and -p exclude each other, and only -p goes with -r");
    return l;
}

static int xxd_run(cmd *c)
{
    parse_words(c);
    cmd_expect_operands(c, 0, 2);
    layout l = parse_layout(c);
    bool reverse = opt_flag(c, REVERSE);
    reader in;
    if (!cmd_open(c, operand_or_stdin(c, 0), &in))
        return 2;
    if (!same_text(operand_or_stdin(c, 1), "-"))
        c->out.fd = sys_open(c->argv[1], OPEN_WRITE | OPEN_CREATE | (reverse ? 0 : OPEN_TRUNCATE), 0666);
    if (c->out.fd < 0)
        cmd_fail(c, "%s: %s", c->argv[1], sys_strerror(c->out.fd));
    int64_t start = signed_option(c, SEEK, 0);
    uint64_t limit = (uint64_t)signed_option(c, LIMIT, -1);
    if (!reverse && start < 0 && (start = sys_seek(in.fd, start, SEEK_FROM_END)) < 0) {
        cmd_warn(c, "Sorry, cannot seek.");
        return 4;
    }
    if (!reverse && signed_option(c, SEEK, 0) > 0)
        skip_bytes(&in, (uint64_t)start);
    if (reverse)
        undump_all(c, &l, &in, start);
    else if (opt_flag(c, PLAIN))
        dump_plain(&c->out, &l, &in, limit);
    else if (opt_flag(c, INCLUDE))
        dump_array(c, &l, &in, limit);
    else
        dump(c, &l, &in, limit, (uint64_t)start + (uint64_t)signed_option(c, OFFSET, 0));
    cmd_close(c, operand_or_stdin(c, 0), &in);
    return c->status ? 2 : 0;
}

const command cmd_xxd = { "xxd",
                          "[OPTION]... [INPUT [OUTPUT]]",
                          "Print bytes in hexadecimal, or turn that back into bytes.",
                          options,
                          COUNT(options),
                          xxd_run,
                          .flags = CMD_RAW_ARGS };
