#include "commands/text/text.h"

enum { ALL, NONBLANK, ENDS_VISIBLE, ENDS, NUMBER, SQUEEZE, TABS_VISIBLE, TABS, UNBUFFERED, VISIBLE };
static const cmd_option options[] = {
    [ALL] = { 'A', "show-all", OPT_FLAG, "the same as -vET" },
    [NONBLANK] = { 'b', "number-nonblank", OPT_FLAG, "number the lines that are not empty" },
    [ENDS_VISIBLE] = { 'e', NULL, OPT_FLAG, "the same as -vE" },
    [ENDS] = { 'E', "show-ends", OPT_FLAG, "put $ at the end of each line" },
    [NUMBER] = { 'n', "number", OPT_FLAG, "number all lines" },
    [SQUEEZE] = { 's', "squeeze-blank", OPT_FLAG, "print one of a run of empty lines" },
    [TABS_VISIBLE] = { 't', NULL, OPT_FLAG, "the same as -vT" },
    [TABS] = { 'T', "show-tabs", OPT_FLAG, "show a tab as ^I" },
    [UNBUFFERED] = { 'u', NULL, OPT_FLAG, "no effect" },
    [VISIBLE] = { 'v', "show-nonprinting", OPT_FLAG, "use ^ and M- for other bytes that cannot be printed" },
};

typedef struct {
    bool number, nonblank, squeeze, ends, tabs, visible;
    bool inside_line, after_empty;
    uint64_t line_number;
} cat;

static void put_decorated(writer *out, const cat *s, span line, bool terminated)
{
    for (size_t i = 0; i < line.len; i++) {
        char c = line.ptr[i];
        if (c == '\t' ? s->tabs : s->visible || (c == '\r' && s->ends && terminated && i + 1 == line.len))
            put_visible(out, (unsigned char)c);
        else
            put_char(out, c);
    }
    if (terminated)
        put_text(out, s->ends ? "$\n" : "\n");
}

static void cat_lines(writer *out, cat *s, span rest)
{
    const char *end = rest.ptr + rest.len;
    for (span line; take_line(&rest, '\n', &line);) {
        bool empty = !line.len && !s->inside_line;
        if (empty && s->after_empty && s->squeeze)
            continue;
        if (!s->inside_line && (s->nonblank ? !empty : s->number)) {
            put_number(out, ++s->line_number, 6);
            put_char(out, '\t');
        }
        s->after_empty = empty;
        s->inside_line = line.ptr + line.len == end;
        put_decorated(out, s, line, !s->inside_line);
    }
}

static bool would_feed_itself(int fd)
{
    file_info in, out;
    return !sys_fstat(1, &out) && out.type == FILE_REGULAR && !sys_fstat(fd, &in) && in.type == FILE_REGULAR &&
           in.device == out.device && in.inode == out.inode && sys_seek(fd, 0, SEEK_FROM_HERE) < in.size;
}

static void cat_file(cmd *c, reader *in, const char *path, void *state)
{
    cat *s = state;
    span chunk;
    if (would_feed_itself(in->fd))
        cmd_error(c, "%s: input file is output file", path);
    else if (!c->given_count)
        pass_bytes(in, &c->out, UINT64_MAX);
    else
        while (s->ends ? read_lines(in, '\n', &chunk) : read_chunk(in, &chunk))
            cat_lines(&c->out, s, chunk);
}

static int cat_run(cmd *c)
{
    bool all = opt_flag(c, ALL), e = all || opt_flag(c, ENDS_VISIBLE), t = all || opt_flag(c, TABS_VISIBLE);
    cat s = {
        .number = opt_flag(c, NUMBER),
        .nonblank = opt_flag(c, NONBLANK),
        .squeeze = opt_flag(c, SQUEEZE),
        .ends = e || opt_flag(c, ENDS),
        .tabs = t || opt_flag(c, TABS),
        .visible = e || t || opt_flag(c, VISIBLE),
    };
    return cmd_each_input(c, 0, cat_file, &s);
}

const command cmd_cat = { "cat",   "[OPTION]... [FILE]...", "Print files one after another.",
                          options, COUNT(options),          .run = cat_run };
