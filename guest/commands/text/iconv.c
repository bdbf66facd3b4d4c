/* Unicode's encodings are built in. The other character sets, and //TRANSLIT, come from guest/assets/iconv.mjs. */
#include "commands/lib/utf8.h"
#include "commands/text/dump.h"
#include "kernel/host.h"

enum { FROM, TO, DROP, LIST, OUTPUT, SILENT };
static const cmd_option options[] = {
    [FROM] = { 'f', "from-code", OPT_TEXT, "the input's encoding (default UTF-8)" },
    [TO] = { 't', "to-code", OPT_TEXT, "the output's, then //TRANSLIT to respell what it lacks, or //IGNORE" },
    [DROP] = { 'c', NULL, OPT_FLAG, "drop what cannot be converted" },
    [LIST] = { 'l', "list", OPT_FLAG, "list the encodings" },
    [OUTPUT] = { 'o', "output", OPT_TEXT, "write to this file" },
    [SILENT] = { 's', "silent", OPT_FLAG, "no effect" },
};

enum { UNMAPPED = 0xfffd, BYTE_ORDER_MARK = 0xfeff, LAST_CHAR = 0x10ffff, INVALID = CHAR_RAW };

typedef struct {
    const char *names;
    size_t unit;   /* bytes; 0 for UTF-8 */
    uint32_t last; /* the highest character that stands for itself */
    bool big_endian, marked;
    const uint32_t *upper_half;
} charset;

static const charset built_in[] = {
    { "UTF-8", 0, .last = LAST_CHAR },
    { "ASCII US-ASCII ANSI_X3.4-1968", 1, .last = 0x7f },
    { "ISO-8859-1 LATIN1 L1 CP819", 1, .last = 0xff },
    { "UTF-16", 2, LAST_CHAR, .marked = true },
    { "UTF-16LE", 2, .last = LAST_CHAR },
    { "UTF-16BE", 2, LAST_CHAR, .big_endian = true },
    { "UNICODE", 2, 0xffff, .marked = true },
    { "UCS-2 UCS-2LE", 2, .last = 0xffff },
    { "UCS-2BE", 2, 0xffff, .big_endian = true },
    { "UTF-32", 4, LAST_CHAR, .marked = true },
    { "UTF-32LE UCS-4LE WCHAR_T", 4, .last = LAST_CHAR },
    { "UTF-32BE UCS-4 UCS-4BE", 4, LAST_CHAR, .big_endian = true },
};

typedef struct {
    charset from, to;
    bool drop, complain, respell, stopped;
    span *spellings; /* each is a character and its spelling, in order */
    size_t spelling_count;
} converter;

static span load_asset(cmd *c, const char *name)
{
    span text;
    if (!(text.ptr = host_asset(name, &text.len)))
        cmd_fail(c, "the table %s is missing", name);
    return text;
}

/* Neither case nor punctuation counts. */
static bool has_name(span names, span wanted)
{
    for (span name; take_line(&names, ' ', &name);) {
        for (size_t i = 0, k = 0;; i++, k++) {
            while (i < name.len && strchr("-_", name.ptr[i]))
                i++;
            while (k < wanted.len && strchr("-_", wanted.ptr[k]))
                k++;
            if (i == name.len && k == wanted.len)
                return true;
            if (i == name.len || k == wanted.len || name.ptr[i] != ascii_upper(wanted.ptr[k]))
                break;
        }
    }
    return false;
}

static charset find_charset(cmd *c, const char *spec)
{
    span wanted = { spec, strcspn(spec, "/") }, line, names;
    if (!wanted.len)
        return built_in[locale_is_bytes()];
    for (size_t i = 0; i < COUNT(built_in); i++)
        if (has_name(span_of(built_in[i].names), wanted))
            return built_in[i];
    for (span rest = load_asset(c, "iconv/charsets"); take_line(&rest, '\n', &line);) {
        if (!take_line(&line, '\t', &names) || !has_name(names, wanted))
            continue;
        uint32_t *half = task_alloc(128 * sizeof *half);
        for (size_t i = 0; i < 128; i++)
            line = span_from(line, utf8_decode(line.ptr, line.len, &half[i]));
        return (charset){ .unit = 1, .last = 0x7f, .upper_half = half };
    }
    cmd_unsupported(
        c, "there is no encoding %.*s here; `iconv -l` lists them, and TextDecoder in node reads the East Asian ones",
        (int)wanted.len, spec);
}

static bool is_surrogate(uint32_t c)
{
    return c >= 0xd800 && c <= 0xdfff;
}

/* Returns the length of the first character, or 0 if it is not all there. */
static size_t decode(const charset *set, span text, uint32_t *out)
{
    const unsigned char *bytes = (const unsigned char *)text.ptr;
    if (!set->unit)
        return text.len < 4 && utf8_unfinished(text) == text.len ? 0 : utf8_decode(text.ptr, text.len, out);
    if (text.len < set->unit)
        return 0;
    uint32_t c = (uint32_t)load_word(bytes, set->unit, set->big_endian);
    if (set->unit == 2 && set->last > 0xffff && c >> 10 == 0xd800 >> 10) {
        if (text.len < 4)
            return 0;
        uint32_t low = (uint32_t)load_word(bytes + 2, 2, set->big_endian);
        *out = 0x10000 + ((c & 0x3ff) << 10 | (low & 0x3ff));
        if (low >> 10 == 0xdc00 >> 10)
            return 4;
    }
    if (set->upper_half && c > set->last)
        *out = set->upper_half[c - 128] == UNMAPPED ? INVALID : set->upper_half[c - 128];
    else
        *out = c > set->last || is_surrogate(c) ? INVALID : c;
    return set->unit;
}

static void put_unit(writer *out, const charset *set, uint32_t unit)
{
    for (size_t i = 0; i < set->unit; i++)
        put_char(out, (char)(unit >> 8 * (set->big_endian ? set->unit - 1 - i : i)));
}

/* False if the set lacks the character. */
static bool encode(writer *out, charset *set, uint32_t c)
{
    if (c > set->last) {
        for (size_t i = 0; set->upper_half && c != UNMAPPED && i < 128; i++) {
            if (set->upper_half[i] == c) {
                put_char(out, (char)(128 + i));
                return true;
            }
        }
        return false;
    }
    if (set->marked)
        put_unit(out, set, BYTE_ORDER_MARK);
    set->marked = false;
    char bytes[4];
    if (!set->unit)
        put(out, bytes, utf8_encode(c, bytes));
    else if (set->unit == 2 && c > 0xffff)
        put_unit(out, set, 0xd800 + ((c - 0x10000) >> 10));
    put_unit(out, set, set->unit == 2 && c > 0xffff ? 0xdc00 + (c & 0x3ff) : c);
    return true;
}

static span spelling_of(const converter *s, uint32_t c)
{
    for (size_t low = 0, high = s->spelling_count; low < high;) {
        size_t middle = (low + high) / 2;
        span line = s->spellings[middle];
        uint32_t spelled;
        size_t len = utf8_decode(line.ptr, line.len, &spelled);
        if (spelled == c)
            return (span){ line.ptr + len, line.len - len - 1 };
        if (spelled < c)
            low = middle + 1;
        else
            high = middle;
    }
    return span_of("?");
}

static bool convert_char(writer *out, converter *s, uint32_t c)
{
    if (c >= INVALID || encode(out, &s->to, c))
        return c < INVALID;
    span spelling = s->respell ? spelling_of(s, c) : span_of("");
    for (size_t i = 0; i < spelling.len; i++)
        encode(out, &s->to, (unsigned char)spelling.ptr[i]);
    return s->respell;
}

__attribute__((noinline)) static size_t ascii_length(span text)
{
    size_t len = 0;
    while (len < text.len && (unsigned char)text.ptr[len] < 0x80)
        len++;
    return len;
}

/* Copies a run of ASCII as it is, where both sets spell it alike. Returns its length. */
static size_t pass_ascii(writer *out, const converter *s, reader *in)
{
    size_t start = in->start;
    if (s->from.unit > 1 || s->to.unit > 1)
        return 0;
    in->start += ascii_length((span){ in->buffer + start, in->end - start });
    put(out, in->buffer + start, in->start - start);
    return in->start - start;
}

static void convert(cmd *c, reader *in, const char *path, void *state)
{
    (void)path;
    converter *s = state;
    charset from = s->from;
    unsigned long long position = 0;
    bool dropped = false;
    while (!s->stopped && reader_fill(in)) {
        uint32_t ch;
        for (size_t len; !s->stopped && in->start < in->end &&
                         (len = decode(&from, (span){ in->buffer + in->start, in->end - in->start }, &ch));) {
            uint64_t swapped = from.marked ? load_word((unsigned char *)in->buffer + in->start, from.unit, true) : 0;
            from.big_endian |= swapped == BYTE_ORDER_MARK;
            if (!(from.marked && (ch == BYTE_ORDER_MARK || from.big_endian)) && !convert_char(&c->out, s, ch)) {
                dropped = true;
                s->stopped = !s->drop;
            }
            from.marked = false;
            in->start += len;
            position += s->stopped ? 0 : len + pass_ascii(&c->out, s, in);
        }
    }
    if (s->stopped ? dropped : dropped && s->complain)
        cmd_error(c, "illegal input sequence at position %llu", position);
    else if (!s->stopped && in->start < in->end)
        cmd_error(c, "incomplete character or shift sequence at end of buffer");
}

static void list_charsets(cmd *c)
{
    str all = { 0 };
    span line, names;
    for (size_t i = 0; i < COUNT(built_in); i++)
        str_printf(&all, "%s ", built_in[i].names);
    for (span rest = load_asset(c, "iconv/charsets"); take_line(&rest, '\n', &line) && take_line(&line, '\t', &names);)
        str_printf(&all, "%.*s ", (int)names.len, names.ptr);
    for (span rest = str_span(&all); take_line(&rest, ' ', &line);)
        put_format(&c->out, "%.*s//\n", (int)line.len, line.ptr);
}

static int iconv_run(cmd *c)
{
    if (opt_flag(c, LIST)) {
        list_charsets(c);
        return 0;
    }
    char *to = task_strdup(opt_text(c, TO, ""));
    converter s = { find_charset(c, opt_text(c, FROM, "")), .to = find_charset(c, to) };
    for (char *p = to; *p; p++)
        *p = ascii_upper(*p);
    s.respell = strstr(to, "TRANSLIT");
    s.drop = opt_flag(c, DROP) || strstr(to, "IGNORE");
    s.complain = !opt_flag(c, DROP);
    if (s.respell)
        s.spellings = split_lines(load_asset(c, "iconv/spellings"), '\n', &s.spelling_count);
    const char *output = opt_text(c, OUTPUT, "-");
    for (int i = 0; i < c->argc && !same_text(output, "-"); i++) {
        span text;
        if (!same_text(c->argv[i], output))
            continue;
        /* The output will empty this input, so read a copy. */
        if (!load_input(c, output, &text))
            return c->status;
        str copy = { 0 };
        str_printf(&copy, "/dev/fd/%d", sys_open_bytes(text.ptr, text.len));
        c->argv[i] = str_text(&copy);
    }
    if (!same_text(output, "-"))
        c->out = need_output(c, output);
    return cmd_each_input(c, 0, convert, &s);
}

const command cmd_iconv = { "iconv", "[OPTION]... [FILE]...", "Convert text from one encoding to another.",
                            options, COUNT(options),          .run = iconv_run };
