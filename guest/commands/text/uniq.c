#include "commands/text/text.h"

enum { COUNTS, REPEATED, ALL, ALL_HOW, SKIP_FIELDS, GROUP, FOLD, SKIP_CHARS, UNIQUE, CHECK_CHARS, ZERO };
static const cmd_option options[] = {
    [COUNTS] = { 'c', "count", OPT_FLAG, "start each line with how often it came" },
    [REPEATED] = { 'd', "repeated", OPT_FLAG, "print only repeated lines, once each" },
    [ALL] = { 'D', NULL, OPT_FLAG, "print every copy of the repeated lines" },
    [ALL_HOW] = { 0, "all-repeated", OPT_OPTIONAL, "as -D, with empty lines: none, prepend or separate" },
    [SKIP_FIELDS] = { 'f', "skip-fields", OPT_COUNT, "do not compare the first N fields" },
    [GROUP] = { 0, "group", OPT_OPTIONAL, "print all, with empty lines: separate, prepend, append or both" },
    [FOLD] = { 'i', "ignore-case", OPT_FLAG, "treat a-z as A-Z" },
    [SKIP_CHARS] = { 's', "skip-chars", OPT_COUNT, "do not compare the first N bytes" },
    [UNIQUE] = { 'u', "unique", OPT_FLAG, "print only lines that are not repeated" },
    [CHECK_CHARS] = { 'w', "check-chars", OPT_COUNT, "compare at most N bytes" },
    [ZERO] = ZERO_OPTION,
};
enum { GAP_NONE, GAP_PREPEND, GAP_SEPARATE, GAP_APPEND, GAP_BOTH };

typedef struct {
    size_t skip_fields, skip_chars, check_chars;
    bool fold, counts, singles, repeats, every_copy;
    bool at_once; /* a group's first line can be printed before its size is known */
    int gaps;
    char delimiter;
    span line, key;   /* of the present group */
    uint64_t size;    /* of the present group */
    uint64_t printed; /* groups */
} uniq;

static span compared_part(const uniq *s, span line)
{
    size_t at = 0;
    for (size_t field = 0; field < s->skip_fields && at < line.len; field++) {
        while (at < line.len && is_gap(line.ptr[at]))
            at++;
        while (at < line.len && !is_gap(line.ptr[at]))
            at++;
    }
    at += smaller(line.len - at, s->skip_chars);
    return (span){ line.ptr + at, smaller(line.len - at, s->check_chars) };
}

static void open_group(uniq *s, writer *out)
{
    if (s->gaps == GAP_PREPEND || s->gaps == GAP_BOTH || (s->gaps && s->printed))
        put_char(out, s->delimiter);
    s->printed++;
}

static void close_group(uniq *s, writer *out)
{
    if (!s->size || !(s->size == 1 ? s->singles : s->repeats))
        return;
    if (s->size == 1)
        open_group(s, out);
    if (s->counts) {
        put_number(out, s->size, 7);
        put_char(out, ' ');
    }
    put_line(out, s->line, s->delimiter);
}

static void uniq_lines(uniq *s, writer *out, span rest)
{
    for (span line; take_line(&rest, s->delimiter, &line); s->size++) {
        span key = compared_part(s, line);
        if (!s->size || key.len != s->key.len || span_order(key, s->key, s->fold)) {
            if (s->at_once)
                put_line(out, line, s->delimiter);
            else
                close_group(s, out);
            s->size = 0;
        } else if (s->every_copy) {
            if (s->size == 1)
                open_group(s, out);
            put_line(out, s->line, s->delimiter);
        } else {
            continue;
        }
        s->line = line;
        s->key = key;
    }
}

static uniq parse(cmd *c)
{
    bool all = opt_flag(c, ALL) || opt_flag(c, ALL_HOW), group = opt_flag(c, GROUP);
    uniq s = {
        .skip_fields = smaller(SIZE_MAX, opt_count(c, SKIP_FIELDS, opt_count(c, OPTION_DIGITS, 0))),
        .skip_chars = smaller(SIZE_MAX, opt_count(c, SKIP_CHARS, 0)),
        .check_chars = smaller(SIZE_MAX, opt_count(c, CHECK_CHARS, SIZE_MAX)),
        .fold = opt_flag(c, FOLD),
        .counts = opt_flag(c, COUNTS),
        .singles = !all && !opt_flag(c, REPEATED),
        .repeats = !opt_flag(c, UNIQUE),
        .every_copy = all || group,
        .gaps = cmd_choose(c, "--all-repeated", opt_text(c, ALL_HOW, "none"), "none prepend separate"),
        .delimiter = opt_delimiter(c, ZERO),
    };
    s.at_once = !s.counts && s.singles && s.repeats && !s.every_copy;
    cmd_expect_operands(c, 0, 2);
    if (group && (s.counts || !s.singles || !s.repeats))
        cmd_usage(c, "--group is mutually exclusive with -c/-d/-D/-u");
    if (all && s.counts)
        cmd_usage(c, "printing all duplicated lines and repeat counts is meaningless");
    if (group)
        s.gaps = GAP_PREPEND + cmd_choose(c, "--group", opt_text(c, GROUP, "separate"), "prepend separate append both");
    return s;
}

static int uniq_run(cmd *c)
{
    uniq s = parse(c);
    const char *path = operand_or_stdin(c, 0);
    reader in = need_input(c, path);
    if (!same_text(operand_or_stdin(c, 1), "-"))
        c->out = need_output(c, c->argv[1]);
    str kept = { 0 };
    for (span lines; read_lines(&in, s.delimiter, &lines);) {
        uniq_lines(&s, &c->out, lines);
        if (s.line.ptr != kept.ptr) {
            kept.len = 0;
            str_add(&kept, s.line.ptr, s.line.len);
            s.line = str_span(&kept);
            s.key = compared_part(&s, s.line);
        }
    }
    if (!s.at_once)
        close_group(&s, &c->out);
    if (s.gaps >= GAP_APPEND && s.printed)
        put_char(&c->out, s.delimiter);
    cmd_close(c, path, &in);
    return c->status;
}

const command cmd_uniq = { "uniq",
                           "[OPTION]... [INPUT [OUTPUT]]",
                           "Merge or report adjacent equal lines.",
                           options,
                           COUNT(options),
                           uniq_run,
                           .flags = CMD_DIGITS };
