#include "commands/text/text.h"
#include "kernel/host.h"

enum { ECHO, RANGE, HEAD_COUNT, OUTPUT, RANDOM_SOURCE, REPEAT, ZERO };
static const cmd_option options[] = {
    [ECHO] = { 'e', "echo", OPT_FLAG, "the operands are the lines" },
    [RANGE] = { 'i', "input-range", OPT_TEXT, "the numbers LOW-HIGH are the lines" },
    [HEAD_COUNT] = { 'n', "head-count", OPT_COUNT, "print at most N lines" },
    [OUTPUT] = { 'o', "output", OPT_TEXT, "write to this file" },
    [RANDOM_SOURCE] = { 0, "random-source", OPT_TEXT, "seed the order from this file" },
    [REPEAT] = { 'r', "repeat", OPT_FLAG, "lines may come again" },
    [ZERO] = ZERO_OPTION,
};

/* The list 0, 1, 2, ... with some places changed. Only those are stored, so a huge range costs nothing. */
typedef struct {
    struct change {
        uint64_t place, value;
    } *changes;
    size_t slots;
} deck;

/* Place 0 marks a free slot: it is dealt first, so a change to it is never read. */
static struct change *deck_at(deck *d, uint64_t place)
{
    size_t slot = (size_t)(place % d->slots);
    while (d->changes[slot].place && d->changes[slot].place != place)
        slot = (slot + 1) % d->slots;
    return &d->changes[slot];
}

static uint64_t deal(deck *d, uint64_t first, uint64_t chosen)
{
    struct change *top = deck_at(d, first), *picked = deck_at(d, chosen);
    uint64_t value = picked->place ? picked->value : chosen;
    *picked = (struct change){ chosen, top->place ? top->value : first };
    return value;
}

/* SplitMix64, with the uneven remainder thrown away. */
static uint64_t random_below(uint64_t *state, uint64_t bound)
{
    for (;;) {
        uint64_t x = *state += 0x9e3779b97f4a7c15;
        x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
        x = (x ^ x >> 27) * 0x94d049bb133111eb;
        x ^= x >> 31;
        if (x >= -bound % bound)
            return x % bound;
    }
}

static span *load_lines(cmd *c, char delimiter, size_t *count)
{
    span text, *lines;
    if (opt_flag(c, ECHO)) {
        lines = task_resize_array(NULL, (*count = (size_t)c->argc) + 1, sizeof *lines);
        for (int i = 0; i < c->argc; i++)
            lines[i] = span_of(c->argv[i]);
        return lines;
    }
    cmd_expect_operands(c, 0, 1);
    if (!load_input(c, operand_or_stdin(c, 0), &text))
        cmd_exit(c, 1);
    lines = split_lines(text, delimiter, count);
    for (size_t i = 0; i < *count; i++)
        lines[i].len -= lines[i].ptr[lines[i].len - 1] == delimiter;
    return lines;
}

static uint64_t parse_range(cmd *c, uint64_t *low)
{
    const char *range = opt_text(c, RANGE, NULL), *p = range;
    uint64_t high;
    if (opt_flag(c, ECHO))
        cmd_usage(c, "cannot combine -e and -i options");
    cmd_expect_operands(c, 0, 0);
    if (!take_number(&p, low) || *p++ != '-' || !take_number(&p, &high) || *p || high + 1 < *low || high == UINT64_MAX)
        cmd_fail(c, "invalid input range: ‘%s’", range);
    return high + 1 - *low;
}

static int shuf_run(cmd *c)
{
    char delimiter = opt_delimiter(c, ZERO);
    size_t line_count = 0;
    uint64_t low = 0, wanted = opt_count(c, HEAD_COUNT, UINT64_MAX);
    span *lines = opt_flag(c, RANGE) ? NULL : load_lines(c, delimiter, &line_count);
    uint64_t total = lines ? line_count : parse_range(c, &low);
    uint64_t state = opt_flag(c, RANDOM_SOURCE) ? seed_from_file(c, opt_text(c, RANDOM_SOURCE, NULL)) : host_random();
    bool repeat = opt_flag(c, REPEAT);
    deck d = { 0 };
    if (repeat && wanted && !total)
        cmd_fail(c, "no lines to repeat");
    if (!repeat) {
        wanted = wanted < total ? wanted : total;
        d.slots = smaller(smaller(SIZE_MAX / 64, wanted) * 2, total) + 1;
        d.changes = task_zalloc(d.slots * sizeof *d.changes);
    }
    if (opt_flag(c, OUTPUT))
        c->out = need_output(c, opt_text(c, OUTPUT, NULL));
    for (uint64_t i = 0; i < wanted && !c->out.error; i++) {
        uint64_t chosen = repeat ? random_below(&state, total) : deal(&d, i, i + random_below(&state, total - i));
        if (lines)
            put_span(&c->out, lines[chosen]);
        else
            put_number(&c->out, low + chosen, 0);
        put_char(&c->out, delimiter);
        task_poll();
    }
    return c->status;
}

const command cmd_shuf = { "shuf",  "[OPTION]... [FILE]", "Print lines in a random order.",
                           options, COUNT(options),       .run = shuf_run };
