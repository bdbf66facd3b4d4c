#include "commands/text/dump.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RADIX, ENDIAN, SKIP, LIMIT, STRINGS, TYPE, ALL, WIDTH, FIRST_SHORTHAND };
static const cmd_option options[] = {
    [RADIX] = { 'A', "address-radix", OPT_TEXT, "print offsets as d, o or x, or n for none" },
    [ENDIAN] = { 0, "endian", OPT_TEXT, "big or little" },
    [SKIP] = { 'j', "skip-bytes", OPT_TEXT, "skip this many bytes" },
    [LIMIT] = { 'N', "read-bytes", OPT_TEXT, "read at most this many bytes" },
    [STRINGS] = { 'S', "strings", OPT_TEXT, "print only NUL-terminated strings of at least this length" },
    [TYPE] = { 't', "format", OPT_TEXT, "a or c; or d, o, u, x or f and a size; then z to add the text" },
    [ALL] = { 'v', "output-duplicates", OPT_FLAG, "print repeated lines, not *" },
    [WIDTH] = { 'w', "width", OPT_OPTIONAL, "bytes on a line (default 16, or 32 with no value)" },
    [FIRST_SHORTHAND] = { 'a', NULL, OPT_FLAG, "-t a" },
    { 'b', NULL, OPT_FLAG, "-t o1" },
    { 'c', NULL, OPT_FLAG, "-t c" },
    { 'd', NULL, OPT_FLAG, "-t u2" },
    { 'f', NULL, OPT_FLAG, "-t f4" },
    { 'h', NULL, OPT_FLAG, "-t x2" },
    { 'i', NULL, OPT_FLAG, "-t d4" },
    { 'l', NULL, OPT_FLAG, "-t d8" },
    { 'o', NULL, OPT_FLAG, "-t o2" },
    { 's', NULL, OPT_FLAG, "-t d2" },
    { 'x', NULL, OPT_FLAG, "-t x2" },
    { 'D', NULL, OPT_FLAG, "-t u4" },
    { 'F', NULL, OPT_FLAG, "-t f8" },
    { 'O', NULL, OPT_FLAG, "-t o4" },
    { 'X', NULL, OPT_FLAG, "-t x4" },
};

typedef struct {
    char letter;
    size_t size, width;
    bool with_text;
} row_type;

typedef struct {
    row_type *types;
    size_t count, line_bytes, line_width;
    unsigned radix;
    size_t address_width;
    bool big_endian;
} od;

static size_t field_width(char letter, size_t size)
{
    static const uint8_t widths[][4] = {
        { 4, 6, 11, 20 }, { 3, 6, 11, 22 }, { 3, 5, 10, 20 }, { 2, 4, 8, 16 }, { 0, 0, 15, 24 }, { 3 }, { 3 }
    };
    static const char letters[] = "douxfac";
    return size && size <= 8 && !(size & (size - 1)) ? widths[strchr(letters, letter) - letters][__builtin_ctzll(size)]
                                                     : 0;
}

static void add_types(cmd *c, od *s, const char *spec)
{
    for (const char *p = spec; *p;) {
        row_type type = { .letter = *p++, .size = 1 };
        if (!strchr("acdfoux", type.letter))
            cmd_fail(c, "invalid character '%c' in type string ‘%s’", type.letter, spec);
        const char *names = type.letter == 'f' ? "..FDL" : "CSIL";
        uint64_t size;
        if (type.letter == 'a' || type.letter == 'c')
            type.size = 1;
        else if (*p && strchr(names, *p))
            type.size = 1U << (strchr(names, *p++) - names);
        else
            type.size = take_number(&p, &size) ? smaller(99, size) : type.letter == 'f' ? 8 : 4;
        if (!(type.width = field_width(type.letter, type.size)))
            cmd_unsupported(c, "invalid type string ‘%s’; integers have 1, 2, 4 or 8 bytes here, and floats 4 or 8",
                            spec);
        p += type.with_text = *p == 'z';
        s->types = task_resize_array(s->types, s->count + 1, sizeof type);
        s->types[s->count++] = type;
    }
}

static od parse(cmd *c)
{
    od s = { .big_endian = cmd_choose(c, "--endian", opt_text(c, ENDIAN, "little"), "little big") };
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++)
        if (given->index == TYPE || given->index >= FIRST_SHORTHAND)
            add_types(c, &s, given->value ? given->value : options[given->index].help + strlen("-t "));
    if (!s.count)
        add_types(c, &s, "o2");
    char radix = *opt_text(c, RADIX, "o");
    if (!radix || !strchr("doxn", radix))
        cmd_fail(c, "invalid output address radix '%c'; it must be one character from [doxn]", radix);
    s.radix = radix == 'd' ? 10 : radix == 'x' ? 16 : 8;
    s.address_width = radix == 'n' ? 0 : radix == 'x' ? 6 : 7;
    size_t largest = 1;
    for (size_t i = 0; i < s.count; i++)
        largest = larger(largest, s.types[i].size);
    s.line_bytes = opt_flag(c, WIDTH) ? smaller(INT32_MAX / 32 + 1, opt_offset(c, WIDTH, "-w argument", 32)) : 16;
    if (!s.line_bytes || s.line_bytes % largest) {
        cmd_warn(c, "warning: invalid width %zu; using %zu instead", s.line_bytes, largest);
        s.line_bytes = largest;
    }
    for (size_t i = 0; i < s.count; i++)
        s.line_width = larger(s.line_width, (s.types[i].width + 1) * (s.line_bytes / s.types[i].size));
    return s;
}

/* With the fewest digits that read back as the same number. */
static void format_float(char text[32], uint64_t word, bool single)
{
    union {
        uint32_t bits;
        float value;
    } narrow = { (uint32_t)word };
    union {
        uint64_t bits;
        double value;
    } wide = { word };
    double value = single ? narrow.value : wide.value;
    int digits = fabs(value) < (single ? FLT_MIN : DBL_MIN) ? 1 : single ? FLT_DIG : DBL_DIG;
    do
        snprintf(text, 32, "%.*g", digits, value);
    while (digits++ < 17 && (single ? strtof(text, NULL) : strtod(text, NULL)) != value);
}

static void put_field(writer *out, const row_type *type, uint64_t word, size_t width)
{
    char text[32];
    unsigned char ascii = word & 0x7f;
    switch (type->letter) {
    case 'o':
    case 'x':
        put_in_base(out, word, type->letter == 'o' ? 8 : 16, type->width, width);
        return;
    case 'u':
        put_number(out, word, width);
        return;
    case 'd':
        snprintf(text, sizeof text, "%lld", (long long)extend_sign(word, type->size));
        break;
    case 'f':
        format_float(text, word, type->size == 4);
        break;
    case 'c':
        name_as_in_c((unsigned char)word, text);
        break;
    default:
        if (ascii < ' ' && ascii != '\n')
            name_control(ascii, text);
        else
            snprintf(text, sizeof text,
                     ascii == '\n'   ? "nl"
                     : ascii == ' '  ? "sp"
                     : ascii == 0x7f ? "del"
                                     : "%c",
                     ascii);
    }
    put_repeated(out, ' ', width - smaller(width, strlen(text)));
    put_text(out, text);
}

/* The room that a narrow type has to spare is spread over its fields, so that the rows line up. */
static void put_row(writer *out, const od *s, const row_type *type, const unsigned char *bytes, size_t len)
{
    uint64_t fields = s->line_bytes / type->size, spare = s->line_width - type->width * fields, shown = 0;
    for (; shown * type->size < len; shown++)
        put_field(out, type, load_word(bytes + shown * type->size, type->size, s->big_endian),
                  (size_t)(type->width + spare * (fields - shown) / fields - spare * (fields - shown - 1) / fields));
    if (type->with_text) {
        uint64_t blank = (s->line_bytes - len) / type->size;
        put_repeated(out, ' ', (size_t)(blank * type->width + spare * blank / fields));
        put_text(out, "  >");
        for (size_t i = 0; i < len; i++)
            put_char(out, (char)(is_printable(bytes[i]) ? bytes[i] : '.'));
        put_char(out, '<');
    }
    put_char(out, '\n');
}

static void put_address(writer *out, const od *s, uint64_t address, const char *after)
{
    if (s->address_width) {
        put_in_base(out, address, s->radix, s->address_width, 0);
        put_text(out, after);
    }
}

static void dump(cmd *c, const od *s, joined_input *input, uint64_t address)
{
    unsigned char *line = task_alloc(2 * s->line_bytes), *before = line + s->line_bytes;
    bool squeeze = !opt_flag(c, ALL), first = true, starred = false;
    for (size_t len; (len = joined_read(input, line, s->line_bytes)); address += len, first = false) {
        memset(line + len, 0, s->line_bytes - len);
        bool repeats = squeeze && !first && len == s->line_bytes && memcmp(line, before, len) == 0;
        if (repeats && !starred)
            put_text(&c->out, "*\n");
        starred = repeats;
        for (size_t i = 0; i < s->count && !repeats; i++) {
            if (i)
                put_repeated(&c->out, ' ', s->address_width);
            else
                put_address(&c->out, s, address, "");
            put_row(&c->out, s, &s->types[i], line, len);
        }
        memcpy(before, line, len);
    }
    put_address(&c->out, s, address, "\n");
}

static void dump_strings(cmd *c, const od *s, joined_input *input, uint64_t address)
{
    uint64_t least = opt_offset(c, STRINGS, "-S argument", 3);
    str run = { 0 };
    for (char byte; joined_read(input, &byte, 1); address++) {
        if (!byte && run.len >= least) {
            put_address(&c->out, s, address - run.len, " ");
            put_line(&c->out, str_span(&run), '\n');
        }
        if (is_printable(byte))
            str_add_char(&run, byte);
        else
            run.len = 0;
    }
}

/* POSIX's last operand [+]OFFSET[.][b]: octal, or decimal with the point, and in blocks of 512 with the b. */
static uint64_t take_offset_operand(cmd *c)
{
    const char *word = c->argc ? c->argv[c->argc - 1] : "";
    if (c->argc > 2 || opt_latest(c, RADIX, WIDTH, -1) >= 0 || !(*word == '+' || (c->argc == 2 && is_digit(*word))))
        return 0;
    char *end;
    uint64_t offset = strtoull(word, &end, strchr(word, '.') ? 10 : strpbrk(word, "xX") ? 16 : 8);
    const char *unit = end + (*end == '.');
    if (end == word || (*unit && !same_text(unit, "b")))
        return 0;
    c->argc--;
    return *unit ? offset * 512 : offset;
}

static int od_run(cmd *c)
{
    od s = parse(c);
    uint64_t skipped = opt_offset(c, SKIP, "-j argument", take_offset_operand(c));
    joined_input input = { .c = c, .left = opt_offset(c, LIMIT, "-N argument", UINT64_MAX) };
    bool short_input = joined_skip(&input, skipped) < skipped;
    if (!input.opened_any)
        return c->status;
    if (short_input)
        cmd_fail(c, "cannot skip past end of combined input");
    (opt_flag(c, STRINGS) ? dump_strings : dump)(c, &s, &input, skipped);
    joined_close(&input);
    return c->status;
}

const command cmd_od = { "od",    "[OPTION]... [FILE]...", "Print bytes as numbers or characters.",
                         options, COUNT(options),          .run = od_run };
