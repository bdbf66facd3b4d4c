#include "commands/lib/utf8.h"
#include "commands/text/text.h"

/* The first five are in the order of the columns. */
enum { LINES, WORDS, CHARS, BYTES, WIDEST, COLUMNS, FILES_FROM = COLUMNS, TOTAL };
static const cmd_option options[] = {
    [LINES] = { 'l', "lines", OPT_FLAG, "count newlines" },
    [WORDS] = { 'w', "words", OPT_FLAG, "count words" },
    [CHARS] = { 'm', "chars", OPT_FLAG, "count characters" },
    [BYTES] = { 'c', "bytes", OPT_FLAG, "count bytes" },
    [WIDEST] = { 'L', "max-line-length", OPT_FLAG, "print the width of the widest line" },
    [FILES_FROM] = { 0, "files0-from", OPT_TEXT, "read NUL-terminated file names from this file" },
    [TOTAL] = { 0, "total", OPT_TEXT, "when to print the total: auto, always, only or never" },
};
enum { TOTAL_AUTO, TOTAL_ALWAYS, TOTAL_ONLY };

typedef struct {
    uint64_t counts[COLUMNS], column;
    bool in_word;
} tally;

typedef struct {
    bool shown[COLUMNS], bytes_only;
    size_t width;
    int total_mode;
    uint64_t total[COLUMNS];
} wc;

/* Counts the words in the printable ASCII and newlines that `text` starts with, and returns their length. */
static size_t count_plain(tally *t, span text)
{
    size_t at = 0, words = 0;
    bool in_word = t->in_word;
    for (; at < text.len; at++) {
        unsigned char c = (unsigned char)text.ptr[at];
        if (!(is_printable(c) | (c == '\n')))
            break;
        words += (c > ' ') & !in_word;
        in_word = c > ' ';
    }
    t->in_word = in_word;
    t->counts[WORDS] += words;
    t->counts[CHARS] += at;
    return at;
}

static void count_character(tally *t, uint32_t c)
{
    int width = char_width(c);
    t->counts[CHARS]++;
    if (c == '\n' || c == '\r' || c == '\f')
        t->column = 0;
    else if (c == '\t')
        t->column += 8 - t->column % 8;
    else if (width > 0)
        t->column += (uint64_t)width;
    if (t->column > t->counts[WIDEST])
        t->counts[WIDEST] = t->column;
    if (c < 0x80 ? is_space((int)c)
                 : char_is(c, CLASS_BLANK) || c == 0xa0 || c == 0x2007 || c == 0x202f || c == 0x2060) {
        t->in_word = false;
    } else if (c && width >= 0) {
        t->counts[WORDS] += !t->in_word;
        t->in_word = true;
    }
}

static void count_text(const wc *s, tally *t, span text)
{
    for (size_t at = 0; at < text.len;) {
        if (!s->shown[WIDEST] && (at += count_plain(t, span_from(text, at))) == text.len)
            break;
        uint32_t c;
        at += utf8_decode(text.ptr + at, s->bytes_only ? 1 : text.len - at, &c);
        if (c < CHAR_RAW)
            count_character(t, c);
        else
            t->counts[CHARS] += s->bytes_only;
    }
}

static void print_counts(cmd *c, const wc *s, const uint64_t *counts, const char *name)
{
    const char *gap = "";
    for (int i = 0; i < COLUMNS; i++) {
        if (s->shown[i]) {
            put_text(&c->out, gap);
            put_number(&c->out, counts[i], s->width);
            gap = " ";
        }
    }
    put_format(&c->out, "%s%s\n", name ? " " : "", name ? name : "");
}

static void wc_file(cmd *c, reader *in, const char *path, void *state)
{
    wc *s = state;
    tally t = { 0 };
    for (bool more = true; more;) {
        more = reader_fill(in);
        span text = { in->buffer + in->start, in->end - in->start };
        text.len -= more ? utf8_unfinished(text) : 0;
        in->start += text.len;
        t.counts[BYTES] += text.len;
        if (s->shown[LINES])
            t.counts[LINES] += count_byte(text, '\n');
        if (s->shown[WORDS] || s->shown[CHARS] || s->shown[WIDEST])
            count_text(s, &t, text);
    }
    if (in->error)
        cmd_error(c, "%s: %s", path, sys_strerror(in->error));
    in->error = 0;
    for (int i = 0; i < WIDEST; i++)
        s->total[i] += t.counts[i];
    if (t.counts[WIDEST] > s->total[WIDEST])
        s->total[WIDEST] = t.counts[WIDEST];
    if (s->total_mode != TOTAL_ONLY)
        print_counts(c, s, t.counts, c->argc ? path : NULL);
}

/* Room for the sum of the sizes, and seven digits if a size cannot be known. */
static size_t column_width(const cmd *c)
{
    size_t least = 1, width = 1;
    int64_t sum = 0;
    for (int i = 0; i == 0 || i < c->argc; i++) {
        const char *path = operand_or_stdin(c, i);
        file_info info;
        if (same_text(path, "-") ? sys_fstat(0, &info) : sys_stat(path, &info))
            continue;
        if (info.type == FILE_REGULAR)
            sum += info.size;
        else
            least = 7;
    }
    for (; sum > 9; sum /= 10)
        width++;
    return larger(width, least);
}

static int wc_run(cmd *c)
{
    wc s = { .bytes_only = locale_is_bytes(), .width = 1 };
    s.total_mode = cmd_choose(c, "--total", opt_text(c, TOTAL, "auto"), "auto always only never");
    operands_from_file(c, FILES_FROM);
    int columns = 0;
    for (int i = 0; i < COLUMNS; i++)
        columns += s.shown[i] = opt_flag(c, i);
    if (!columns)
        s.shown[LINES] = s.shown[WORDS] = s.shown[BYTES] = true;
    if ((columns != 1 || c->argc > 1) && s.total_mode != TOTAL_ONLY && !same_text(opt_text(c, FILES_FROM, ""), "-"))
        s.width = column_width(c);
    cmd_each_input(c, 0, wc_file, &s);
    if (s.total_mode == TOTAL_AUTO ? c->argc > 1 : s.total_mode <= TOTAL_ONLY)
        print_counts(c, &s, s.total, s.total_mode == TOTAL_ONLY ? NULL : "total");
    return c->status;
}

const command cmd_wc = { "wc",    "[OPTION]... [FILE]...", "Count lines, words and bytes.",
                         options, COUNT(options),          .run = wc_run };
