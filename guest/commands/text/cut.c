#include "commands/lib/scan.h"
#include "commands/text/ranges.h"

enum { BYTES, CHARS, FIELDS, DELIMITER, WHOLE_CHARS, COMPLEMENT, ONLY_DELIMITED, OUTPUT_DELIMITER, ZERO };
static const cmd_option options[] = {
    [BYTES] = { 'b', "bytes", OPT_TEXT, "print these bytes: 1,3-5,7-" },
    [CHARS] = { 'c', "characters", OPT_TEXT, "the same as -b" },
    [FIELDS] = { 'f', "fields", OPT_TEXT, "print these fields, and lines with no delimiter" },
    [DELIMITER] = { 'd', "delimiter", OPT_TEXT, "fields end at this byte (default tab)" },
    [WHOLE_CHARS] = { 'n', NULL, OPT_FLAG, "no effect" },
    [COMPLEMENT] = { 0, "complement", OPT_FLAG, "print what is not listed" },
    [ONLY_DELIMITED] = { 's', "only-delimited", OPT_FLAG, "leave out lines with no delimiter" },
    [OUTPUT_DELIMITER] = { 0, "output-delimiter", OPT_TEXT, "put this between the parts" },
    [ZERO] = ZERO_OPTION,
};

typedef struct {
    list_range *ranges;
    bool fields, only_delimited;
    char separator, delimiter;
    span joint;
} cutter;

static char *cut_bytes(const cutter *s, span line, char *out)
{
    for (const list_range *range = s->ranges; range->first <= line.len; range++) {
        if (range != s->ranges)
            out = copy_short(out, s->joint.ptr, s->joint.len);
        out = copy_short(out, line.ptr + range->first - 1, smaller(line.len, range->last) - range->first + 1);
    }
    return out;
}

/* NULL if the line is left out. */
static char *cut_fields(const cutter *s, span line, char *out)
{
    const char *p = line.ptr, *end = p + line.len, *stop = scan_to(p, end, s->separator);
    if (stop == end)
        return s->only_delimited ? NULL : copy_short(out, p, line.len);
    const list_range *range = s->ranges;
    for (size_t field = 1;; field++) {
        if (field >= range->first) {
            if (field != s->ranges->first)
                out = copy_short(out, s->joint.ptr, s->joint.len);
            out = copy_short(out, p, (size_t)(stop - p));
            range += field == range->last;
        }
        if (stop == end || range->first == SIZE_MAX)
            return out;
        stop = scan_to(p = stop + 1, end, s->separator);
    }
}

__attribute__((noinline)) static char *cut_lines(const cutter *s, span rest, char *out)
{
    for (span line; take_line(&rest, s->delimiter, &line);) {
        char *end = s->fields ? cut_fields(s, line, out) : cut_bytes(s, line, out);
        if (end) {
            *end = s->delimiter;
            out = end + 1;
        }
    }
    return out;
}

static void cut_file(cmd *c, reader *in, const char *path, void *state)
{
    (void)path;
    cutter s = *(cutter *)state;
    str out = { 0 };
    /* When newlines separate the fields, the whole input is one line. */
    bool one_line = s.fields && s.separator == s.delimiter;
    for (span lines; one_line ? read_rest(in, &lines) && lines.len : read_lines(in, s.delimiter, &lines);) {
        uint64_t joints = s.fields ? count_byte(lines, s.separator) : lines.len;
        char *start = str_reserve(&out, smaller(SIZE_MAX, lines.len + 1 + joints * s.joint.len)), *end;
        if (one_line) {
            lines.len -= lines.ptr[lines.len - 1] == s.delimiter;
            if (!(end = cut_fields(&s, lines, start)))
                break;
            *end++ = s.delimiter;
        } else {
            end = cut_lines(&s, lines, start);
        }
        put_span(&c->out, span_between(start, end));
    }
    str_free(&out);
}

static int cut_run(cmd *c)
{
    int lists = 0, unit = opt_latest(c, BYTES, FIELDS, BYTES);
    for (int i = 0; i < c->given_count; i++)
        lists += c->given[i].index <= FIELDS;
    if (lists != 1)
        cmd_usage(c,
                  lists ? "only one list may be specified" : "you must specify a list of bytes, characters, or fields");
    const char *separator = opt_text(c, DELIMITER, "\t");
    const char *joint = opt_text(c, OUTPUT_DELIMITER, unit == FIELDS ? separator : NULL);
    cutter s = {
        .fields = unit == FIELDS,
        .only_delimited = opt_flag(c, ONLY_DELIMITED),
        .separator = *separator,
        .delimiter = opt_delimiter(c, ZERO),
        .joint = { joint, joint ? larger(strlen(joint), 1) : 0 },
    };
    if (strlen(separator) > 1)
        cmd_usage(c, "the delimiter must be a single character");
    if (!s.fields && opt_flag(c, DELIMITER))
        cmd_usage(c, "an input delimiter may be specified only when operating on fields");
    if (!s.fields && s.only_delimited)
        cmd_usage(c, "suppressing non-delimited lines makes sense\n\tonly when operating on fields");
    s.ranges = parse_ranges(c, opt_text(c, unit, NULL), s.fields, opt_flag(c, COMPLEMENT));
    return cmd_each_input(c, 0, cut_file, &s);
}

const command cmd_cut = { "cut",   "OPTION... [FILE]...", "Print parts of each line.",
                          options, COUNT(options),        .run = cut_run };
