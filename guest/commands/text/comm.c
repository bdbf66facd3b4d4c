#include "commands/text/text.h"

enum { HIDE_FIRST, HIDE_SECOND, HIDE_BOTH, CHECK, NO_CHECK, OUTPUT_DELIMITER, TOTAL, ZERO };
static const cmd_option options[] = {
    [HIDE_FIRST] = { '1', NULL, OPT_FLAG, "leave out lines only in FILE1" },
    [HIDE_SECOND] = { '2', NULL, OPT_FLAG, "leave out lines only in FILE2" },
    [HIDE_BOTH] = { '3', NULL, OPT_FLAG, "leave out lines in both" },
    [CHECK] = { 0, "check-order", OPT_FLAG, "fail at once on input that is not sorted" },
    [NO_CHECK] = { 0, "nocheck-order", OPT_FLAG, "do not check that the input is sorted" },
    [OUTPUT_DELIMITER] = { 0, "output-delimiter", OPT_TEXT, "put this between the columns" },
    [TOTAL] = { 0, "total", OPT_FLAG, "end with the counts" },
    [ZERO] = ZERO_OPTION,
};

typedef struct {
    reader in;
    span line;
    str previous;
    bool has_line, descends, warned;
} side;

/* Disorder matters only once a line has been unpaired, so the last two lines are looked at again at the end. */
static void advance(cmd *c, side *s, int number, char delimiter, bool check)
{
    bool had_line = s->has_line;
    s->previous.len = 0;
    str_add(&s->previous, s->line.ptr, s->line.len);
    s->has_line = read_line(&s->in, delimiter, &s->line);
    if (s->has_line)
        s->descends = had_line && span_order(str_span(&s->previous), s->line, false) > 0;
    if (!check || !s->descends || s->warned)
        return;
    cmd_error(c, "file %d is not in sorted order", number);
    s->warned = true;
    if (opt_latest(c, CHECK, NO_CHECK, 0) == CHECK)
        cmd_exit(c, 1);
}

static int comm_run(cmd *c)
{
    cmd_expect_operands(c, 2, 2);
    char delimiter = opt_delimiter(c, ZERO);
    span joint = span_of(opt_text(c, OUTPUT_DELIMITER, "\t"));
    joint.len += !joint.len;
    bool shown[] = { !opt_flag(c, HIDE_FIRST), !opt_flag(c, HIDE_SECOND), !opt_flag(c, HIDE_BOTH) };
    int checking = opt_latest(c, CHECK, NO_CHECK, 0);
    uint64_t counts[3] = { 0 };
    side sides[] = { { .in = need_input(c, c->argv[0]) }, { .in = need_input(c, c->argv[1]) } };
    for (int i = 0; i < 2; i++)
        advance(c, &sides[i], i + 1, delimiter, false);
    while (sides[0].has_line || sides[1].has_line) {
        int order = !sides[0].has_line ? 1 : !sides[1].has_line ? -1 : span_order(sides[0].line, sides[1].line, false);
        int column = order ? order > 0 : 2;
        counts[column]++;
        for (int i = 0; shown[column] && i < column; i++)
            put(&c->out, joint.ptr, shown[i] ? joint.len : 0);
        if (shown[column])
            put_line(&c->out, sides[order > 0].line, delimiter);
        for (int i = 0; i < 2; i++)
            if (column != !i)
                advance(c, &sides[i], i + 1, delimiter, checking ? checking == CHECK : counts[0] || counts[1]);
    }
    for (int i = 0; i < 3 && opt_flag(c, TOTAL); i++) {
        put_number(&c->out, counts[i], 0);
        put_span(&c->out, joint);
        if (i == 2)
            put_line(&c->out, span_of("total"), delimiter);
    }
    if (c->status)
        cmd_error(c, "input is not in sorted order");
    for (int i = 0; i < 2; i++)
        cmd_close(c, c->argv[i], &sides[i].in);
    return c->status;
}

const command cmd_comm = {
    "comm",         "[OPTION]... FILE1 FILE2", "Compare two sorted files line by line.", options, COUNT(options),
    .run = comm_run
};
