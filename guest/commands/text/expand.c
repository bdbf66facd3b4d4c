/* expand and unexpand. */
#include "commands/text/text.h"

enum { TABS, INITIAL, ALL };
#define TABS_OPTION { 't', "tabs", OPT_TEXT, "a tab stop every N columns, or a list, which may end in /N or +N" }
static const cmd_option expand_options[] = {
    [TABS] = TABS_OPTION,
    [INITIAL] = { 'i', "initial", OPT_FLAG, "change only the start of each line" },
};
static const cmd_option unexpand_options[] = {
    [TABS] = TABS_OPTION,
    [INITIAL] = { 0, "first-only", OPT_FLAG, "change only the start of each line" },
    [ALL] = { 'a', "all", OPT_FLAG, "change blanks anywhere in a line" },
};

typedef struct {
    size_t *stops, count;
    size_t every, origin; /* after the listed stops */
    bool whole_line;
    size_t column;
    bool past_start, after_blank;
    str blanks;      /* not printed yet */
    bool lone_space; /* the first of them ended just at a stop, and becomes a tab only if more follow */
} tabs;

static void add_stops(cmd *c, tabs *t, const char *list)
{
    t->stops = task_resize_array(t->stops, t->count + strlen(list) + 1, sizeof *t->stops);
    for (const char *p = list; *(p += strspn(p, ", \t"));) {
        char kind = *p == '/' || *p == '+' ? *p++ : 0;
        uint64_t stop;
        if (!take_number(&p, &stop) || stop > INT32_MAX)
            cmd_fail(c, "tab size contains invalid character(s): ‘%s’", p);
        if (t->every)
            cmd_fail(c, "'/' and '+' are only allowed with the last value");
        size_t last = t->count ? t->stops[t->count - 1] : 0;
        if (!kind && stop <= last)
            cmd_fail(c, stop ? "tab sizes must be ascending" : "tab size cannot be 0");
        if (kind)
            t->every = (size_t)stop;
        else
            t->stops[t->count++] = (size_t)stop;
        t->origin = kind == '+' ? last : 0;
    }
}

/* 0 if there is none. */
static size_t next_stop(const tabs *t)
{
    for (size_t i = 0; i < t->count; i++)
        if (t->stops[i] > t->column)
            return t->stops[i];
    return t->every ? t->column + t->every - (t->column - t->origin) % t->every : 0;
}

static void pass_byte(tabs *t, writer *out, char c)
{
    put_char(out, c);
    t->column = c == '\n' ? 0 : c == '\b' ? t->column - (t->column > 0) : t->column + 1;
    t->past_start = c != '\n' && (t->past_start || (!t->whole_line && !is_gap(c)));
    t->after_blank = is_gap(c);
}

static void expand_byte(tabs *t, writer *out, char c)
{
    if (c != '\t' || t->past_start) {
        pass_byte(t, out, c);
        return;
    }
    size_t stop = larger(next_stop(t), t->column + 1);
    put_repeated(out, ' ', stop - t->column);
    t->column = stop;
}

static void flush_blanks(tabs *t, writer *out)
{
    if (t->blanks.len > 1 && t->lone_space)
        *t->blanks.ptr = '\t';
    put_span(out, str_span(&t->blanks));
    t->blanks.len = 0;
    t->lone_space = false;
}

static void unexpand_byte(tabs *t, writer *out, char c)
{
    size_t stop = (c == ' ' || c == '\t') && !t->past_start ? next_stop(t) : 0;
    if (!stop) {
        flush_blanks(t, out);
        t->past_start |= is_gap(c);
        pass_byte(t, out, c);
        return;
    }
    t->column = c == '\t' ? stop : t->column + 1;
    if (c == '\t' || (t->column == stop && t->after_blank)) {
        if (t->lone_space)
            put_char(out, '\t');
        t->blanks.len = 0;
        t->lone_space = false;
        put_char(out, '\t');
    } else {
        t->lone_space |= t->column == stop;
        str_add_char(&t->blanks, ' ');
    }
    t->after_blank = true;
}

static void convert_file(cmd *c, reader *in, const char *path, void *state)
{
    (void)path;
    bool expanding = c->self->options == expand_options;
    for (span chunk; read_chunk(in, &chunk);) {
        for (size_t i = 0; i < chunk.len; i++) {
            if (expanding)
                expand_byte(state, &c->out, chunk.ptr[i]);
            else
                unexpand_byte(state, &c->out, chunk.ptr[i]);
        }
    }
}

static int tabs_run(cmd *c)
{
    tabs t = { .after_blank = true };
    for (int i = 0; i < c->given_count; i++)
        if (c->given[i].value)
            add_stops(c, &t, c->given[i].value);
    if (!t.every && t.count < 2)
        t.every = t.count ? t.stops[0] : 8;
    t.whole_line =
        !opt_flag(c, INITIAL) && (c->self->options == expand_options || opt_flag(c, ALL) || opt_flag(c, TABS));
    cmd_each_input(c, 0, convert_file, &t);
    flush_blanks(&t, &c->out);
    return c->status;
}

const command cmd_expand = { "expand",           "[OPTION]... [FILE]...", "Turn tabs into spaces.",
                             expand_options,     COUNT(expand_options),   tabs_run,
                             .flags = CMD_DIGITS };
const command cmd_unexpand = { "unexpand",         "[OPTION]... [FILE]...", "Turn spaces into tabs.",
                               unexpand_options,   COUNT(unexpand_options), tabs_run,
                               .flags = CMD_DIGITS };
