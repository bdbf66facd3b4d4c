#include "commands/lib/scan.h"
#include "commands/lib/utf8.h"
#include "commands/text/text.h"

static const cmd_option options[] = { { '0', "zero", OPT_FLAG, "lines end in NUL, not in a newline" } };

__attribute__((noinline)) static void reverse(span line, char *into)
{
    for (size_t at = 0, size; at < line.len; at += size) {
        uint32_t c;
        size = utf8_decode(line.ptr + at, line.len - at, &c);
        copy_short(into + line.len - at - size, line.ptr + at, size);
    }
}

static void rev_file(cmd *c, reader *in, const char *path, void *state)
{
    (void)path;
    char delimiter = opt_delimiter(c, 0);
    for (span line; read_line(in, delimiter, &line);) {
        char *reversed = str_reserve(state, line.len);
        reverse(line, reversed);
        reversed[line.len] = delimiter;
        put(&c->out, reversed, line.len + in->terminated);
    }
}

static int rev_run(cmd *c)
{
    return cmd_each_input(c, 0, rev_file, &(str){ 0 });
}

const command cmd_rev = { "rev",   "[FILE]...",    "Reverse the characters of each line.",
                          options, COUNT(options), .run = rev_run };
