/* util-linux's hexdump. Every display, the built-in ones too, is a program in the language of -e. */
#include "commands/text/dump.h"

enum { OCTAL_BYTES, CHARACTERS, CANONICAL, DECIMAL, OCTAL, HEX, FORMAT, FORMAT_FILE, LIMIT, SKIP, ALL };
static const cmd_option options[] = {
    [OCTAL_BYTES] = { 'b', "one-byte-octal", OPT_FLAG, "bytes in octal" },
    [CHARACTERS] = { 'c', "one-byte-char", OPT_FLAG, "bytes as characters" },
    [CANONICAL] = { 'C', "canonical", OPT_FLAG, "bytes in hexadecimal, then as text" },
    [DECIMAL] = { 'd', "two-bytes-decimal", OPT_FLAG, "pairs of bytes in decimal" },
    [OCTAL] = { 'o', "two-bytes-octal", OPT_FLAG, "pairs of bytes in octal" },
    [HEX] = { 'x', "two-bytes-hex", OPT_FLAG, "pairs of bytes in hexadecimal" },
    [FORMAT] = { 'e', "format", OPT_TEXT, "units such as TIMES/BYTES \"%02x\"; also %_ax, %_Ax, %_c, %_p and %_u" },
    [FORMAT_FILE] = { 'f', "format-file", OPT_TEXT, "read formats from this file" },
    [LIMIT] = { 'n', "length", OPT_TEXT, "read at most this many bytes" },
    [SKIP] = { 's', "skip", OPT_TEXT, "skip this many bytes" },
    [ALL] = { 'v', "no-squeezing", OPT_FLAG, "print repeated lines, not *" },
};

#define WITH_OFFSETS(unit) "\"%07.7_Ax\\n\"\n\"%07.7_ax \" " unit " \"\\n\""
static const char *const built_in[] = {
    [OCTAL_BYTES] = WITH_OFFSETS("16/1 \"%03o \""),
    [CHARACTERS] = WITH_OFFSETS("16/1 \"%3_c \""),
    [CANONICAL] = "\"%08.8_Ax\\n\"\n\"%08.8_ax  \" 8/1 \"%02x \" \"  \" 8/1 \"%02x \"\n\"  |\" 16/1 \"%_p\" \"|\\n\"",
    [DECIMAL] = WITH_OFFSETS("8/2 \"  %05u \""),
    [OCTAL] = WITH_OFFSETS("8/2 \" %06o \""),
    [HEX] = WITH_OFFSETS("8/2 \"   %04x \""),
};

/* Text, and the conversion after it. */
typedef struct {
    span text;
    char kind;        /* printf's letter; a, A, C, p or U for %_a, %_A, %_c, %_p and %_u; or 0 for none */
    const char *spec; /* for printf */
    size_t size, width;
} piece;

typedef struct {
    size_t times, size;
    bool counted, at_end, starts_format;
    piece *pieces;
    size_t count;
} unit;

typedef struct {
    unit *units;
    size_t count, block;
} program;

static size_t conversion_size(cmd *c, char kind, size_t given, const char *precision)
{
    bool integer = strchr("diouxX", kind), real = strchr("eEfgG", kind);
    uint64_t size = given ? given : integer ? 4 : real ? 8 : 1;
    if (kind == 's' && !given && !(precision && take_number(&precision, &size)))
        cmd_fail(c, "%%s requires a precision or a byte count");
    if (kind != 's' && (integer || real ? size > 8 || size & (size - 1) || (real && size < 4) : size != 1))
        cmd_fail(c, "bad byte count for conversion character %c", kind);
    return smaller(1 << 20, size);
}

/* `p` is after the %. Returns the conversion's end. */
static const char *parse_conversion(cmd *c, const char *p, size_t size, piece *out)
{
    const char *flags = p, *digits = p + strspn(p, "#-+ 0");
    uint64_t width = 0;
    take_number(&digits, &width);
    const char *precision = *digits == '.' ? digits + 1 : NULL;
    p = precision ? precision + strspn(precision, "0123456789") : digits;
    span modifiers = span_between(flags, p);
    char letter = out->kind = *p++;
    bool is_address = letter == '_' && (*p == 'a' || *p == 'A') && p[1] && strchr("dox", p[1]);
    if (is_address) {
        out->kind = *p++;
        letter = *p++;
    } else if (letter == '_' && *p && strchr("cpu", *p)) {
        out->kind = (char)(*p == 'p' ? 'p' : ascii_upper(*p));
        letter = *p++ == 'p' ? 'c' : 's';
    } else if (!letter || !strchr("diouxXeEfgGcs", letter)) {
        cmd_fail(c, "bad conversion character %%%.1s", p - 1);
    }
    str spec = { 0 };
    str_printf(&spec, "%%%.*s%s%c", (int)modifiers.len, modifiers.ptr, strchr("diouxX", letter) ? "ll" : "", letter);
    out->spec = str_text(&spec);
    out->width = smaller(1 << 20, width);
    out->size = is_address ? 0 : conversion_size(c, out->kind, size, precision);
    return p;
}

static void parse_pieces(cmd *c, const char *p, unit *u)
{
    size_t given = u->size;
    for (u->size = 0; *p;) {
        piece next = { .text = { p, strcspn(p, "%") } };
        p += next.text.len;
        if (*p)
            p = parse_conversion(c, p + 1, given, &next);
        if (given && u->size && next.size)
            cmd_fail(c, "byte count with multiple conversion characters");
        u->size += next.size;
        u->at_end |= next.kind == 'A';
        u->pieces = task_resize_array(u->pieces, u->count + 1, sizeof next);
        u->pieces[u->count++] = next;
    }
}

static const char *skip_space(const char *p)
{
    return p + strspn(p, " \t\r\n");
}

static void add_format(cmd *c, program *s, const char *format)
{
    static const char escapes[] = "abtnvfr";
    size_t first = s->count;
    for (const char *p = skip_space(format); *p; p = skip_space(p + 1)) {
        uint64_t times = 1, size = 0;
        unit u = { .counted = take_number(&p, &times), .starts_format = s->count == first };
        if (*(p = skip_space(p)) == '/') {
            p = skip_space(p + 1);
            take_number(&p, &size);
        }
        if (*(p = skip_space(p)) != '"' || !strchr(p + 1, '"') || times > 1 << 20 || size > 1 << 10)
            cmd_fail(c, "bad format {%s}", format);
        str text = { 0 };
        while (*++p != '"') {
            bool escaped = *p == '\\' && p[1] != '"';
            p += escaped;
            str_add_char(&text, (char)(escaped && strchr(escapes, *p) ? '\a' + (strchr(escapes, *p) - escapes) : *p));
        }
        u.times = (size_t)times;
        u.size = (size_t)size;
        parse_pieces(c, str_text(&text), &u);
        s->units = task_resize_array(s->units, s->count + 1, sizeof u);
        s->units[s->count++] = u;
    }
}

static void add_formats(cmd *c, program *s, span lines)
{
    for (span line; take_line(&lines, '\n', &line);) {
        const char *format = skip_space(task_memdup(line.ptr, line.len));
        if (*format != '#')
            add_format(c, s, format);
    }
}

/* A block is what the hungriest format takes. A format that takes less repeats its last unit, if that has no count. */
static void size_block(cmd *c, program *s)
{
    for (int pass = 0; pass < 2; pass++) {
        uint64_t taken = 0;
        for (unit *u = s->units; u && u < s->units + s->count; u++) {
            taken = (u->starts_format ? 0 : taken) + (uint64_t)u->times * u->size;
            if (taken > INT32_MAX / 4)
                cmd_fail(c, "the format takes too many bytes at once");
            s->block = larger(s->block, (size_t)taken);
            if (pass && (u + 1 == s->units + s->count || u[1].starts_format) && !u->counted && u->size)
                u->times += (s->block - (size_t)taken) / u->size;
        }
    }
}

static void put_conversion(writer *out, const piece *p, const unsigned char *bytes, uint64_t address)
{
    uint64_t word = p->kind == 's' ? 0 : load_word(bytes, p->size, false);
    char name[4] = { (char)word };
    if (p->kind == 'a' || p->kind == 'A') {
        put_format(out, p->spec, (long long)address);
    } else if (p->kind == 'p' || p->kind == 'c') {
        put_format(out, p->spec, p->kind == 'c' || is_printable((int)word) ? (int)word : '.');
    } else if (p->kind == 's') {
        char *text = task_memdup(bytes, p->size);
        put_format(out, p->spec, text);
        task_free(text);
    } else if (p->kind == 'C' || p->kind == 'U') {
        if (p->kind == 'C')
            name_as_in_c(*bytes, name);
        else if (word < ' ')
            name_control(*bytes, name);
        else if (word > 0x7f)
            memcpy(name, (char[4]){ "0123456789abcdef"[word >> 4], "0123456789abcdef"[word & 15] }, 4);
        put_format(out, p->spec, p->kind == 'U' && word == 0x7f ? "del" : name);
    } else if (strchr("eEfgG", p->kind)) {
        union {
            uint32_t bits;
            float value;
        } narrow = { (uint32_t)word };
        union {
            uint64_t bits;
            double value;
        } wide = { word };
        put_format(out, p->spec, p->size == 4 ? narrow.value : wide.value);
    } else {
        put_format(out, p->spec,
                   p->kind == 'd' || p->kind == 'i' ? (long long)extend_sign(word, p->size) : (long long)word);
    }
}

/* Conversions past the end of the input leave blanks. A repeated unit drops its last space the last time. */
static void put_block(writer *out, const program *s, const unsigned char *bytes, size_t len, uint64_t address)
{
    size_t at = 0;
    bool ended = false;
    for (const unit *u = s->units; u < s->units + s->count; u++) {
        at = u->starts_format ? 0 : at;
        ended = u->at_end || (ended && !u->starts_format);
        for (size_t turn = 1; turn <= u->times && !ended; turn++) {
            for (const piece *p = u->pieces; p && p < u->pieces + u->count; at += p++->size) {
                bool trim = !p->kind && turn > 1 && turn == u->times && is_space(p->text.ptr[p->text.len - 1]);
                put(out, p->text.ptr, p->text.len - trim);
                if (p->kind && at >= len && len < s->block)
                    put_repeated(out, ' ', p->width);
                else if (p->kind)
                    put_conversion(out, p, bytes + at, address + at);
            }
            task_poll();
        }
    }
}

static void put_ending(writer *out, const program *s, uint64_t address)
{
    size_t last = s->count;
    while (last && !s->units[last - 1].at_end)
        last--;
    for (size_t i = 0; last && i < s->units[last - 1].count; i++) {
        const piece *p = &s->units[last - 1].pieces[i];
        put_span(out, p->text);
        if (p->kind == 'A')
            put_conversion(out, p, NULL, address);
    }
}

static program parse(cmd *c)
{
    program s = { 0 };
    if (same_text(c->self->name, "hd"))
        add_formats(c, &s, span_of(built_in[CANONICAL]));
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        span text;
        if (given->index < FORMAT)
            add_formats(c, &s, span_of(built_in[given->index]));
        else if (given->index == FORMAT)
            add_format(c, &s, given->value);
        else if (given->index == FORMAT_FILE && load_input(c, given->value, &text))
            add_formats(c, &s, text);
    }
    if (c->status)
        cmd_exit(c, c->status);
    if (!s.count)
        add_formats(c, &s, span_of(WITH_OFFSETS("8/2 \"%04x \"")));
    size_block(c, &s);
    return s;
}

static int hexdump_run(cmd *c)
{
    program s = parse(c);
    joined_input input = { .c = c, .left = opt_offset(c, LIMIT, "length", UINT64_MAX) };
    uint64_t address = input.left ? joined_skip(&input, opt_offset(c, SKIP, "offset", 0)) : 0;
    unsigned char *block = task_alloc(2 * s.block), *before = block + s.block;
    bool squeeze = !opt_flag(c, ALL), first = true, starred = false;
    for (size_t len; (len = joined_read(&input, block, s.block)); address += len, first = false) {
        memset(block + len, 0, s.block - len);
        bool repeats = squeeze && !first && len == s.block && memcmp(block, before, len) == 0;
        if (!repeats)
            put_block(&c->out, &s, block, len, address);
        else if (!starred)
            put_text(&c->out, "*\n");
        starred = repeats;
        memcpy(before, block, len);
    }
    if (address)
        put_ending(&c->out, &s, address);
    joined_close(&input);
    return c->status;
}

const command cmd_hexdump = { "hexdump", "[OPTION]... [FILE]...", "Print bytes by a format.",
                              options,   COUNT(options),          .run = hexdump_run };
const command cmd_hd = { "hd",    "[OPTION]... [FILE]...", "The same as hexdump -C.",
                         options, COUNT(options),          .run = hexdump_run };
