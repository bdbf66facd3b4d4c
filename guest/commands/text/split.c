#include "commands/lib/program.h"
#include "commands/text/text.h"

enum {
    LINES,
    BYTES,
    LINE_BYTES,
    CHUNKS,
    DECIMAL,
    DECIMAL_FROM,
    HEX,
    HEX_FROM,
    SUFFIX_LENGTH,
    ENDING,
    NO_EMPTY,
    FILTER,
    SEPARATOR,
    UNBUFFERED,
    VERBOSE
};
static const cmd_option options[] = {
    [LINES] = { 'l', "lines", OPT_COUNT, "N lines in each file (default 1000)" },
    [BYTES] = { 'b', "bytes", OPT_COUNT, "N bytes in each file" },
    [LINE_BYTES] = { 'C', "line-bytes", OPT_COUNT, "whole lines, up to N bytes in each file" },
    [CHUNKS] = { 'n', "number", OPT_TEXT, "N files; l/N keeps lines whole, r/N deals them; K/N prints the Kth" },
    [DECIMAL] = { 'd', NULL, OPT_FLAG, "number the files from 0" },
    [DECIMAL_FROM] = { 0, "numeric-suffixes", OPT_OPTIONAL, "number the files from this" },
    [HEX] = { 'x', NULL, OPT_FLAG, "as -d, in hexadecimal" },
    [HEX_FROM] = { 0, "hex-suffixes", OPT_OPTIONAL, "as --numeric-suffixes, in hexadecimal" },
    [SUFFIX_LENGTH] = { 'a', "suffix-length", OPT_COUNT, "suffixes of N characters (default 2)" },
    [ENDING] = { 0, "additional-suffix", OPT_TEXT, "end each name with this" },
    [NO_EMPTY] = { 'e', "elide-empty-files", OPT_FLAG, "make no empty files with -n" },
    [FILTER] = { 0, "filter", OPT_TEXT, "pipe each piece to this command, with its name in $FILE" },
    [SEPARATOR] = { 't', "separator", OPT_TEXT, "lines end in this byte" },
    [UNBUFFERED] = { 'u', "unbuffered", OPT_FLAG, "no effect" },
    [VERBOSE] = { 0, "verbose", OPT_FLAG, "name each file as it is made" },
};

typedef struct {
    cmd *c;
    const char *alphabet;
    str name; /* the prefix, then the suffix */
    size_t suffix_length;
    bool widens, started;
    char delimiter;
    writer out;
    char *path;
    task *filter;
} splitter;

/* When the first place would reach the last letter, that letter joins the prefix and the suffix grows. */
static void next_suffix(splitter *s)
{
    char *suffix = s->name.ptr + s->name.len - s->suffix_length;
    for (size_t at = s->suffix_length; at--; suffix[at] = *s->alphabet) {
        const char *next = strchr(s->alphabet, suffix[at]) + 1;
        if (!*next)
            continue;
        suffix[at] = *next;
        if (!at && !next[1] && s->widens) {
            str_printf(&s->name, "%c%c", *s->alphabet, *s->alphabet);
            s->suffix_length++;
        }
        return;
    }
    cmd_fail(s->c, "output file suffixes exhausted");
}

static void start_filter(splitter *s)
{
    int ends[2], error = sys_pipe(ends);
    if (error)
        cmd_fail(s->c, "failed to create pipe: %s", sys_strerror(error));
    writer_flush(&s->c->out);
    s->filter = program_spawn_shell(opt_text(s->c, FILTER, NULL));
    task *self = task_enter(s->filter);
    task_on_signal(SIGNAL_PIPE, SIGNAL_DEFAULT);
    env_set("FILE", s->path);
    sys_dup2(ends[0], 0);
    sys_close(ends[0]);
    sys_close(ends[1]);
    task_enter(self);
    sys_close(ends[0]);
    task_on_signal(SIGNAL_PIPE, SIGNAL_IGNORE);
    s->out = (writer){ .fd = ends[1] };
}

static writer *open_piece(splitter *s)
{
    if (s->started)
        next_suffix(s);
    s->started = true;
    str path = { 0 };
    str_printf(&path, "%s%s", str_text(&s->name), opt_text(s->c, ENDING, ""));
    s->path = str_text(&path);
    bool filtered = opt_flag(s->c, FILTER);
    if (opt_flag(s->c, VERBOSE))
        put_format(&s->c->out, filtered ? "executing with FILE=%s\n" : "creating file '%s'\n", s->path);
    if (filtered)
        start_filter(s);
    else
        s->out = need_output(s->c, s->path);
    return &s->out;
}

static void close_piece(splitter *s)
{
    if (writer_flush(&s->out) == -EPIPE)
        s->out.error = 0;
    close_output(s->c, s->path, &s->out);
    int status = s->filter ? program_wait(s->filter) : 0;
    if (status && status != 128 + SIGNAL_PIPE) {
        cmd_warn(s->c, "with FILE=%s, exit %d from command: %s", s->path, status, opt_text(s->c, FILTER, NULL));
        cmd_exit(s->c, status);
    }
    if (s->c->status)
        cmd_exit(s->c, s->c->status);
    task_free(s->path);
}

static void split_by_size(splitter *s, reader *in, int unit, uint64_t size)
{
    while (in->start < in->end || reader_fill(in)) {
        writer *out = open_piece(s);
        if (unit == LINE_BYTES) {
            span text;
            read_bytes(in, smaller(SIZE_MAX, size), &text);
            size_t len = text.len;
            while (text.len == size && len && text.ptr[len - 1] != s->delimiter)
                len--;
            len = len ? len : text.len;
            in->start -= text.len - len;
            put(out, text.ptr, len);
        } else if (unit == BYTES) {
            pass_bytes(in, NULL, size - pass_bytes(in, out, size));
        } else {
            pass_lines(in, NULL, size - pass_lines(in, out, size, s->delimiter), s->delimiter);
        }
        close_piece(s);
    }
}

typedef struct {
    char manner; /* 'l', 'r' or 0 */
    uint64_t only, count;
} chunking;

static chunking parse_chunks(cmd *c, const char *text)
{
    chunking k = { .manner = (char)((*text == 'l' || *text == 'r') && text[1] == '/' ? *text : 0) };
    text += k.manner ? 2 : 0;
    const char *slash = strchr(text, '/');
    k.count = (uint64_t)need_integer(c, slash ? slash + 1 : text, "number of chunks", 1);
    if (slash &&
        (k.only = (uint64_t)need_integer(c, task_memdup(text, (size_t)(slash - text)), "chunk number", 1)) > k.count)
        cmd_fail(c, "invalid chunk number: ‘%.*s’", (int)(slash - text), text);
    return k;
}

static void split_in_chunks(splitter *s, reader *in, chunking k)
{
    span text;
    read_rest(in, &text);
    size_t line_count = 0, start = 0, size = larger((size_t)(text.len / k.count), 1);
    span *lines = k.manner == 'r' ? split_lines(text, s->delimiter, &line_count) : NULL;
    for (uint64_t i = 0; i < k.count; i++, task_poll()) {
        size_t end = larger(start, i + 1 == k.count ? text.len : smaller(text.len, (i + 1) * size));
        while (k.manner == 'l' && end > start && end < text.len && text.ptr[end - 1] != s->delimiter)
            end++;
        span piece = { text.ptr + start, lines ? 0 : end - start };
        start = end;
        if (k.only ? k.only != i + 1 : !piece.len && i >= line_count && opt_flag(s->c, NO_EMPTY))
            continue;
        writer *out = k.only ? &s->c->out : open_piece(s);
        put_span(out, piece);
        for (uint64_t line = i; lines && line < line_count; line += k.count)
            put_span(out, lines[line]);
        if (!k.only)
            close_piece(s);
    }
}

static void first_name(splitter *s, uint64_t pieces)
{
    cmd *c = s->c;
    int numbering = opt_latest(c, DECIMAL, HEX_FROM, 0);
    s->alphabet = !numbering ? "abcdefghijklmnopqrstuvwxyz" : numbering < HEX ? "0123456789" : "0123456789abcdef";
    const char *from = opt_text(c, numbering < HEX ? DECIMAL_FROM : HEX_FROM, NULL);
    size_t given = smaller(255, opt_count(c, SUFFIX_LENGTH, 0)), needed = 1;
    for (uint64_t last = pieces ? pieces - 1 : 0; last /= strlen(s->alphabet);)
        needed++;
    if (given && given < needed)
        cmd_fail(c, "the suffix length needs to be at least %zu", needed);
    s->suffix_length = given ? given : larger(needed, 2);
    s->widens = !given && !from && !pieces;
    from = from ? from + strspn(from, "0") : "";
    if (from[strspn(from, s->alphabet)])
        cmd_usage(c, "‘%s’: invalid start value for numerical suffix", from);
    if (strlen(from) > s->suffix_length)
        cmd_usage(c, "numerical suffix start value is too large for the suffix length");
    str_add_text(&s->name, c->argc > 1 ? c->argv[1] : "x");
    for (size_t i = strlen(from); i < s->suffix_length; i++)
        str_add_char(&s->name, *s->alphabet);
    str_add_text(&s->name, from);
}

static int split_run(cmd *c)
{
    cmd_expect_operands(c, 0, 2);
    int unit = opt_latest(c, OPTION_DIGITS, CHUNKS, LINES);
    if (opt_latest(c, OPTION_DIGITS, unit - 1, unit) != unit || opt_latest(c, unit + 1, CHUNKS, unit) != unit)
        cmd_usage(c, "cannot split in more than one way");
    const char *separator = opt_text(c, SEPARATOR, "\n"), *path = operand_or_stdin(c, 0);
    if (strlen(separator) != 1 && !same_text(separator, "\\0"))
        cmd_fail(c, "the separator must be one byte: ‘%s’", separator);
    if (strchr(opt_text(c, ENDING, ""), '/'))
        cmd_usage(c, "invalid suffix ‘%s’, contains directory separator", opt_text(c, ENDING, ""));
    if (unit != CHUNKS && !opt_count(c, unit, 1))
        cmd_fail(c, "invalid number of %s: ‘0’", unit <= LINES ? "lines" : "bytes");
    splitter s = { .c = c, .delimiter = (char)(separator[1] ? 0 : *separator) };
    chunking k = unit == CHUNKS ? parse_chunks(c, opt_text(c, CHUNKS, NULL)) : (chunking){ 0 };
    first_name(&s, k.count);
    reader in = need_input(c, path);
    if (unit == CHUNKS)
        split_in_chunks(&s, &in, k);
    else
        split_by_size(&s, &in, unit, opt_count(c, unit, 1000));
    cmd_close(c, path, &in);
    return c->status;
}

const command cmd_split = { "split",
                            "[OPTION]... [FILE [PREFIX]]",
                            "Split a file into xaa, xab and so on.",
                            options,
                            COUNT(options),
                            split_run,
                            .flags = CMD_DIGITS };
