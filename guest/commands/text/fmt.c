/* fmt chooses a paragraph's line breaks together, for the least total cost. The weights give GNU's breaks. */
#include "commands/text/text.h"

enum { CROWN, PREFIX, SPLIT_ONLY, TAGGED, UNIFORM, WIDTH, GOAL };
static const cmd_option options[] = {
    [CROWN] = { 'c', "crown-margin", OPT_FLAG, "keep the indents of the first two lines" },
    [PREFIX] = { 'p', "prefix", OPT_TEXT, "fill only lines that start with this" },
    [SPLIT_ONLY] = { 's', "split-only", OPT_FLAG, "split long lines, and join none" },
    [TAGGED] = { 't', "tagged-paragraph", OPT_FLAG, "the first line's indent differs from the rest" },
    [UNIFORM] = { 'u', "uniform-spacing", OPT_FLAG, "one space between words, two after a sentence" },
    [WIDTH] = { 'w', "width", OPT_TEXT, "the most columns (default 75)" },
    [GOAL] = { 'g', "goal", OPT_TEXT, "the columns to aim for (default 93% of the width)" },
};

typedef struct {
    span text;
    size_t gap; /* the columns after it */
    bool has_stop, ends_sentence;
    /* For the best layout with a line that starts here: */
    int64_t cost;
    size_t next, line_width;
} word;

typedef struct {
    span whole, body;      /* the body follows the prefix and the indent */
    size_t margin, indent; /* the columns of the prefix and of the body */
    size_t prefix_seen;
    bool fillable;
} text_line;

typedef struct {
    writer *out;
    bool crown, split_only, tagged, uniform, tabs;
    size_t width, goal, prefix_lead, prefix_width;
    span prefix;
    size_t margin, first_indent, other_indent, column;
    word *words;
    size_t count, capacity;
} fmt;

static size_t skip_blanks(fmt *f, span *text, size_t column)
{
    for (; text->len && is_gap(*text->ptr); *text = span_from(*text, 1)) {
        f->tabs |= *text->ptr == '\t';
        column += *text->ptr == '\t' ? 8 - column % 8 : 1;
    }
    return column;
}

static bool next_line(fmt *f, span *rest, text_line *line)
{
    *line = (text_line){ 0 };
    if (!take_line(rest, '\n', &line->whole))
        return false;
    line->body = line->whole;
    line->margin = line->indent = skip_blanks(f, &line->body, 0);
    if (!f->prefix.len)
        line->margin = smaller(line->margin, f->prefix_lead);
    for (; line->prefix_seen < f->prefix.len && line->body.len && *line->body.ptr == f->prefix.ptr[line->prefix_seen];
         line->prefix_seen++)
        line->body = span_from(line->body, 1);
    line->indent += line->prefix_seen;
    if (line->prefix_seen == f->prefix.len)
        line->indent = skip_blanks(f, &line->body, line->indent);
    line->fillable =
        line->body.len && line->prefix_seen == f->prefix.len && line->indent >= line->margin + f->prefix_width;
    return true;
}

static void add_words(fmt *f, const text_line *line)
{
    size_t column = line->indent;
    for (span rest = line->body; rest.len;) {
        word w = { .text = { rest.ptr, 1 } };
        while (w.text.len < rest.len && !is_space(rest.ptr[w.text.len]))
            w.text.len++;
        rest = span_from(rest, w.text.len);
        column += w.text.len;
        w.gap = skip_blanks(f, &rest, column) - column;
        column += w.gap;
        const char *last = w.text.ptr + w.text.len - 1;
        while (last > w.text.ptr && strchr(")]'\"", *last))
            last--;
        w.has_stop = strchr(".?!", *last);
        w.ends_sentence = w.has_stop && (!rest.len || w.gap > 1);
        if (!rest.len || f->uniform)
            w.gap = 1 + (size_t)w.ends_sentence;
        if (f->count + 2 > f->capacity)
            f->words = task_resize_array(f->words, f->capacity = f->capacity * 2 + 64, sizeof *f->words);
        f->words[f->count++] = w;
    }
}

/* What it costs to start a line with this word. */
static int64_t break_cost(const fmt *f, size_t at)
{
    const word *w = &f->words[at];
    int64_t cost = 4900;
    char before = at ? w[-1].text.ptr[w[-1].text.len - 1] : 0;
    if (at && w[-1].has_stop)
        cost += w[-1].ends_sentence ? -2500 : 360000;
    else if (before > ' ' && is_printable(before) && !is_letter(before) && !is_digit(before))
        cost -= 1600;
    else if (at > 1 && w[-2].ends_sentence)
        cost += (int64_t)(40000 / (w[-1].text.len + 2));
    if (strchr("(['`\"", *w->text.ptr))
        cost -= 1600;
    else if (w->ends_sentence)
        cost += (int64_t)(22500 / (w->text.len + 2));
    return cost;
}

static int64_t squared_gap(size_t a, size_t b)
{
    return ((int64_t)a - (int64_t)b) * ((int64_t)a - (int64_t)b);
}

static void choose_breaks(fmt *f)
{
    f->words[f->count - 1].has_stop = f->words[f->count - 1].ends_sentence = true;
    for (size_t start = f->count; start--;) {
        word *w = &f->words[start];
        size_t width = (start ? f->other_indent : f->first_indent) + w->text.len;
        w->cost = INT64_MAX;
        for (size_t next = start + 1; next == start + 1 || width < f->width; next++) {
            const word *after = &f->words[next];
            int64_t cost = next == f->count ? 0 : after->cost + 100 * squared_gap(width, f->goal);
            if (next < f->count && after->next < f->count)
                cost += 50 * squared_gap(width, after->line_width);
            if (cost < w->cost) {
                w->cost = cost;
                w->next = next;
                w->line_width = width;
            }
            if (next == f->count)
                break;
            width += after[-1].gap + after->text.len;
        }
        w->cost += break_cost(f, start);
    }
}

static void move_to(fmt *f, size_t column)
{
    if (f->tabs && f->column + 1 < column / 8 * 8) {
        put_repeated(f->out, '\t', column / 8 - f->column / 8);
        f->column = column / 8 * 8;
    }
    for (; f->column < column; f->column++)
        put_char(f->out, ' ');
}

static void put_piece(fmt *f, size_t column, span text)
{
    move_to(f, column);
    put_span(f->out, text);
    f->column += text.len;
}

static void end_line(fmt *f)
{
    put_char(f->out, '\n');
    f->column = 0;
}

static void print_paragraph(fmt *f)
{
    choose_breaks(f);
    for (size_t start = 0; start < f->count; start = f->words[start].next) {
        put_piece(f, f->margin, f->prefix);
        put_piece(f, start ? f->other_indent : f->first_indent, f->words[start].text);
        for (size_t i = start + 1; i < f->words[start].next; i++)
            put_piece(f, f->column + f->words[i - 1].gap, f->words[i].text);
        end_line(f);
    }
    f->count = 0;
}

static bool same_margin(const fmt *f, const text_line *line)
{
    return line->fillable && line->margin == f->margin;
}

/* Fills the paragraph that starts with *line, and leaves there the line after it. */
static bool fill_paragraph(fmt *f, span *rest, text_line *line)
{
    f->margin = line->margin;
    f->first_indent = line->indent;
    add_words(f, line);
    bool more = next_line(f, rest, line);
    bool joins = !f->split_only && same_margin(f, line);
    if (f->split_only || !(f->crown || f->tagged))
        f->other_indent = f->first_indent;
    else if (joins && (f->crown || line->indent != f->first_indent))
        f->other_indent = line->indent;
    else if (f->crown)
        f->other_indent = f->first_indent;
    else if (f->other_indent == f->first_indent)
        f->other_indent = f->first_indent ? 0 : 3;
    for (; joins && same_margin(f, line) && line->indent == f->other_indent; more = next_line(f, rest, line))
        add_words(f, line);
    print_paragraph(f);
    return more;
}

static void fmt_file(cmd *c, reader *in, const char *path, void *state)
{
    (void)c, (void)path;
    fmt *f = state;
    span rest;
    text_line line;
    read_rest(in, &rest);
    f->tabs = false;
    f->other_indent = 0;
    for (bool more = next_line(f, &rest, &line); more; task_poll()) {
        if (line.fillable && line.margin >= f->prefix_lead) {
            more = fill_paragraph(f, &rest, &line);
            continue;
        }
        if (line.body.len || line.indent > line.margin)
            put_piece(f, line.margin, (span){ f->prefix.ptr, line.prefix_seen });
        if (line.body.len)
            put_piece(f, line.indent, line.body);
        if (line.whole.ptr + line.whole.len < rest.ptr ||
            (!line.body.len && line.indent >= line.margin + f->prefix.len && line.indent > line.margin))
            end_line(f);
        more = next_line(f, &rest, &line);
    }
}

static int fmt_run(cmd *c)
{
    fmt f = { &c->out, opt_flag(c, CROWN), opt_flag(c, SPLIT_ONLY), opt_flag(c, TAGGED),
              .uniform = opt_flag(c, UNIFORM) };
    int64_t goal = opt_integer(c, GOAL, "width", 0, -1);
    int64_t width =
        opt_integer(c, opt_flag(c, WIDTH) ? WIDTH : OPTION_DIGITS, "width", 0, goal < 0 || goal > 75 ? 75 : goal + 10);
    if (width > 2500 || goal > width)
        cmd_fail(c, "invalid width: ‘%lld’: Numerical result out of range", (long long)(goal > width ? goal : width));
    f.width = (size_t)width;
    f.goal = goal < 0 ? f.width * 187 / 200 : (size_t)goal;
    const char *prefix = opt_text(c, PREFIX, "");
    f.prefix_lead = strspn(prefix, " ");
    f.prefix = span_of(prefix + f.prefix_lead);
    f.prefix_width = f.prefix.len;
    while (f.prefix.len && f.prefix.ptr[f.prefix.len - 1] == ' ')
        f.prefix.len--;
    return cmd_each_input(c, 0, fmt_file, &f);
}

const command cmd_fmt = { "fmt",   "[OPTION]... [FILE]...", "Fill paragraphs.", options, COUNT(options),
                          fmt_run, .flags = CMD_DIGITS };
