#include "commands/text/text.h"

enum { PRINT_BYTES, SKIP, LIST, LIMIT, QUIET };
static const cmd_option options[] = {
    [PRINT_BYTES] = { 'b', "print-bytes", OPT_FLAG, "print the bytes that differ" },
    [SKIP] = { 'i', "ignore-initial", OPT_TEXT, "skip N bytes of both files, or N:M of the first and second" },
    [LIST] = { 'l', "verbose", OPT_FLAG, "list every difference" },
    [LIMIT] = { 'n', "bytes", OPT_TEXT, "compare at most this many bytes" },
    [QUIET] = { 's', "quiet", OPT_FLAG, "print nothing" },
    { 0, "silent", OPT_FLAG, NULL },
};

typedef struct {
    const char *paths[2];
    reader in[2];
    uint64_t offset, lines, limit;
    size_t width; /* of the offsets that -l prints */
    bool differs, inside_line;
} comparison;

static void report(cmd *c, const comparison *s, uint64_t offset, unsigned char a, unsigned char b)
{
    bool list = opt_flag(c, LIST), bytes = opt_flag(c, PRINT_BYTES);
    if (list)
        put_number(&c->out, offset, s->width);
    else
        put_format(&c->out, "%s %s differ: %s %llu, line %llu%s", s->paths[0], s->paths[1],
                   bytes || !locale_is_bytes() ? "byte" : "char", (unsigned long long)offset,
                   (unsigned long long)s->lines + 1, bytes ? " is" : "");
    for (int i = 0; i < 2 && (list || bytes); i++) {
        put_format(&c->out, " %3o%s", i ? b : a, bytes ? " " : "");
        if (bytes)
            put_visible(&c->out, i ? b : a);
        if (bytes && list && !i)
            put_repeated(&c->out, ' ', (a < 0x80 ? 2U : 0U) + is_printable(a & 0x7f));
    }
    put_char(&c->out, '\n');
}

static void report_end(cmd *c, const comparison *s, const char *path)
{
    unsigned long long offset = s->offset, line = s->lines + s->inside_line;
    if (!offset)
        cmd_warn(c, "EOF on %s which is empty", path);
    else if (opt_flag(c, LIST))
        cmd_warn(c, "EOF on %s after byte %llu", path, offset);
    else
        cmd_warn(c, "EOF on %s after byte %llu, %sline %llu", path, offset, s->inside_line ? "in " : "", line);
}

/* Compares what both inputs have at hand. Returns whether to go on. */
static bool compare_some(cmd *c, comparison *s)
{
    span a, b;
    read_chunk(&s->in[0], &a);
    read_chunk(&s->in[1], &b);
    size_t len = smaller(smaller(a.len, b.len), s->limit - s->offset);
    s->in[0].start -= a.len - len;
    s->in[1].start -= b.len - len;
    if (!len) {
        s->differs |= a.len != b.len;
        if (a.len != b.len && !opt_flag(c, QUIET) && !s->in[0].error && !s->in[1].error)
            report_end(c, s, s->paths[a.len > 0]);
        return false;
    }
    for (size_t at = 0; (at += shared_start(a.ptr + at, b.ptr + at, len - at)) < len; at++) {
        s->differs = true;
        if (!opt_flag(c, LIST))
            s->lines += count_byte((span){ a.ptr, at }, '\n');
        if (!opt_flag(c, QUIET))
            report(c, s, s->offset + at + 1, (unsigned char)a.ptr[at], (unsigned char)b.ptr[at]);
        if (!opt_flag(c, LIST))
            return false;
    }
    s->lines += count_byte((span){ a.ptr, len }, '\n');
    s->inside_line = a.ptr[len - 1] != '\n';
    s->offset += len;
    return true;
}

static int cmp_run(cmd *c)
{
    cmd_expect_operands(c, 1, 4);
    if (opt_flag(c, LIST) && opt_flag(c, QUIET))
        cmd_usage(c, "options -l and -s are incompatible");
    comparison s = { .limit = opt_offset(c, LIMIT, "--bytes value", INT64_MAX) };
    const char *both = opt_text(c, SKIP, "0"), *colon = strchr(both, ':');
    const char *skips[] = { task_memdup(both, strcspn(both, ":")), colon ? colon + 1 : both };
    uint64_t most = s.limit, skipped[2];
    for (int i = 0; i < 2; i++) {
        file_info info;
        skipped[i] = need_offset(c, i + 2 < c->argc ? c->argv[i + 2] : skips[i], "--ignore-initial value");
        s.paths[i] = operand_or_stdin(c, i);
        if (opt_flag(c, QUIET) && !same_text(s.paths[i], "-") && sys_stat(s.paths[i], &info))
            return 2;
        s.in[i] = need_input(c, s.paths[i]);
        if (i && skipped[0] == skipped[1] && same_text(s.paths[0], s.paths[1]))
            return 0;
        if (!sys_fstat(s.in[i].fd, &info) && info.type == FILE_REGULAR && (uint64_t)info.size - skipped[i] < most)
            most = (uint64_t)info.size - skipped[i];
    }
    for (s.width = 1; most /= 10;)
        s.width++;
    for (int i = 0; i < 2; i++)
        skip_bytes(&s.in[i], skipped[i]);
    while (s.offset < s.limit && compare_some(c, &s))
        continue;
    for (int i = 0; i < 2; i++)
        cmd_close(c, s.paths[i], &s.in[i]);
    return c->status ? c->status : s.differs;
}

const command cmd_cmp = { "cmp",
                          "[OPTION]... FILE1 [FILE2 [SKIP1 [SKIP2]]]",
                          "Compare two files byte by byte.",
                          options,
                          COUNT(options),
                          cmp_run,
                          .trouble_status = 2 };
