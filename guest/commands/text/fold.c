#include "commands/text/text.h"

enum { BYTES, SPACES, WIDTH };
static const cmd_option options[] = {
    [BYTES] = { 'b', "bytes", OPT_FLAG, "count a tab, a backspace or a return as one column" },
    [SPACES] = { 's', "spaces", OPT_FLAG, "break after a blank" },
    [WIDTH] = { 'w', "width", OPT_TEXT, "this many columns (default 80)" },
};

typedef struct {
    uint64_t width, column;
    bool bytes, spaces;
    str line;
} fold;

static uint64_t column_after(const fold *s, uint64_t column, char c)
{
    if (s->bytes)
        return column + 1;
    return c == '\b' ? column - (column > 0) : c == '\r' ? 0 : c == '\t' ? column + 8 - column % 8 : column + 1;
}

static void break_line(fold *s, writer *out)
{
    size_t len = s->spaces ? s->line.len : 0;
    while (len && !is_gap(s->line.ptr[len - 1]))
        len--;
    len = len ? len : s->line.len;
    put_line(out, (span){ s->line.ptr, len }, '\n');
    memmove(s->line.ptr, s->line.ptr + len, s->line.len -= len);
    s->column = 0;
    for (size_t i = 0; i < s->line.len; i++)
        s->column = column_after(s, s->column, s->line.ptr[i]);
}

static void fold_file(cmd *c, reader *in, const char *path, void *state)
{
    (void)path;
    fold *s = state;
    for (span chunk; read_chunk(in, &chunk);) {
        for (const char *p = chunk.ptr; p < chunk.ptr + chunk.len; p++) {
            if (*p == '\n') {
                put_line(&c->out, str_span(&s->line), '\n');
                s->column = s->line.len = 0;
                continue;
            }
            while (s->line.len && column_after(s, s->column, *p) > s->width)
                break_line(s, &c->out);
            s->column = column_after(s, s->column, *p);
            str_add_char(&s->line, *p);
        }
    }
    put_span(&c->out, str_span(&s->line));
    s->column = s->line.len = 0;
}

static int fold_run(cmd *c)
{
    fold s = { .bytes = opt_flag(c, BYTES), .spaces = opt_flag(c, SPACES) };
    s.width = (uint64_t)opt_integer(c, opt_flag(c, WIDTH) ? WIDTH : OPTION_DIGITS, "number of columns", 1, 80);
    return cmd_each_input(c, 0, fold_file, &s);
}

const command cmd_fold = { "fold",   "[OPTION]... [FILE]...", "Break long lines.", options, COUNT(options),
                           fold_run, .flags = CMD_DIGITS };
