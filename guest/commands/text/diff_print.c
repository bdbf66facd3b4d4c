/* The styles of diff that patch or an editor can read: normal, context, unified, ed and RCS. */
#include "commands/text/diff.h"

static const char *const side_colors[] = { "31", "32" };

void diff_paint(const diff_job *job, const char *code)
{
    if (job->how->color)
        put_format(job->out, "\033[%sm", code);
}

void diff_put_name(writer *out, const char *name)
{
    bool plain = true;
    for (const char *p = name; *p; p++)
        plain &= (unsigned char)*p < 0x80 && *p > ' ' && *p != '"' && *p != '\\';
    if (plain) {
        put_text(out, name);
        return;
    }
    put_char(out, '"');
    for (; *name; name++) {
        unsigned char c = (unsigned char)*name;
        if (c >= '\a' && c <= '\r')
            put_format(out, "\\%c", "abtnvfr"[c - '\a']);
        else if (c < ' ' || c >= 0x80)
            put_format(out, "\\%03o", c);
        else
            put_format(out, "%s%c", c == '"' || c == '\\' ? "\\" : "", c);
    }
    put_char(out, '"');
}

void diff_put_text(const diff_job *job, span line)
{
    if (!job->how->expand_tabs) {
        put_span(job->out, line);
        return;
    }
    for (size_t i = 0, column = 0; i < line.len; i++) {
        char c = line.ptr[i];
        size_t width = c == '\t' ? job->how->tab_size - column % job->how->tab_size : is_printable(c);
        if (c == '\t')
            put_repeated(job->out, ' ', width);
        else if (c != '\b' || column)
            put_char(job->out, c);
        column = c == '\r' ? 0 : c == '\b' ? column - (column > 0) : column + width;
    }
}

static void put_marked(const diff_job *job, char mark, const char *color, span line)
{
    const diff_settings *how = job->how;
    bool bare = how->bare_empty_lines && *line.ptr == '\n';
    if (color)
        diff_paint(job, color);
    if (mark != ' ' || !(bare || (how->style == DIFF_UNIFIED && how->initial_tab)))
        put_char(job->out, mark);
    if (!bare && (how->initial_tab || how->style != DIFF_UNIFIED))
        put_char(job->out, how->initial_tab ? '\t' : ' ');
    diff_put_text(job, without_newline(line));
    if (color)
        diff_paint(job, "0");
    put_char(job->out, '\n');
    if (!ends_line(line))
        put_text(job->out, "\\ No newline at end of file\n");
}

static void put_side(const diff_job *job, const diff_change *change, int f, char mark)
{
    for (size_t i = change->start[f]; i < change->end[f]; i++)
        put_marked(job, mark, side_colors[f], job->files[f].lines[i]);
}

static bool touches(const diff_change *change, int f)
{
    return change->end[f] > change->start[f];
}

static char change_letter(const diff_change *change)
{
    return (char)(!touches(change, DIFF_OLD) ? 'a' : touches(change, DIFF_NEW) ? 'c' : 'd');
}

/* An empty range is named by the line before it. */
static void put_range(writer *out, const diff_change *range, int f)
{
    if (range->end[f] > range->start[f] + 1) {
        put_number(out, range->start[f] + 1, 0);
        put_char(out, ',');
    }
    put_number(out, range->end[f], 0);
}

static void print_normal(const diff_job *job, const diff_change *change)
{
    diff_paint(job, "36");
    put_range(job->out, change, DIFF_OLD);
    put_char(job->out, change_letter(change));
    put_range(job->out, change, DIFF_NEW);
    diff_paint(job, "0");
    put_char(job->out, '\n');
    put_side(job, change, DIFF_OLD, '<');
    if (change_letter(change) == 'c')
        put_text(job->out, "---\n");
    put_side(job, change, DIFF_NEW, '>');
}

/* A lone dot would end ed's input, so it goes in as two and is then mended. */
static void print_ed(const diff_job *job, const diff_change *change)
{
    put_range(job->out, change, DIFF_OLD);
    put_format(job->out, "%c\n", change_letter(change));
    bool inserting = touches(change, DIFF_NEW);
    for (size_t i = change->start[DIFF_NEW]; i < change->end[DIFF_NEW]; i++) {
        span line = without_newline(job->files[DIFF_NEW].lines[i]);
        if (!inserting)
            put_text(job->out, "a\n");
        inserting = !span_equal(line, span_of("."));
        diff_put_text(job, line);
        put_text(job->out, inserting ? "\n" : ".\n.\ns/.//\n");
    }
    if (inserting)
        put_text(job->out, ".\n");
}

static void print_rcs(const diff_job *job, const diff_change *change)
{
    if (touches(change, DIFF_OLD))
        put_format(job->out, "d%zu %zu\n", change->start[DIFF_OLD] + 1,
                   change->end[DIFF_OLD] - change->start[DIFF_OLD]);
    if (touches(change, DIFF_NEW))
        put_format(job->out, "a%zu %zu\n", change->end[DIFF_OLD], change->end[DIFF_NEW] - change->start[DIFF_NEW]);
    for (size_t i = change->start[DIFF_NEW]; i < change->end[DIFF_NEW]; i++)
        diff_put_text(job, job->files[DIFF_NEW].lines[i]);
}

/* Changes that are printed together, with the lines around them. */
typedef struct {
    const diff_change *first, *end;
    diff_change range;
    span heading;
    size_t searched; /* no later heading lies before this line */
} hunk;

static void find_heading(const diff_job *job, hunk *h)
{
    for (size_t i = h->range.start[DIFF_OLD]; job->how->headings && i-- > h->searched;) {
        span line = without_newline(job->files[DIFF_OLD].lines[i]);
        if (!regex_test(job->how->headings, line))
            continue;
        while (line.len && is_space(*line.ptr))
            line = span_from(line, 1);
        for (line.len = smaller(line.len, 40); line.len && is_space(line.ptr[line.len - 1]);)
            line.len--;
        h->heading = line;
        break;
    }
    h->searched = h->range.start[DIFF_OLD];
}

static void end_with_heading(const diff_job *job, const hunk *h)
{
    if (h->heading.ptr) {
        put_char(job->out, ' ');
        put_span(job->out, h->heading);
    }
    put_char(job->out, '\n');
}

static void print_unified(const diff_job *job, const hunk *h)
{
    diff_paint(job, "36");
    put_text(job->out, "@@");
    for (int f = 0; f < 2; f++) {
        size_t count = h->range.end[f] - h->range.start[f];
        put_format(job->out, " %c%zu", "-+"[f], h->range.start[f] + (count > 0));
        if (count != 1)
            put_format(job->out, ",%zu", count);
    }
    put_text(job->out, " @@");
    diff_paint(job, "0");
    end_with_heading(job, h);
    size_t at = h->range.start[DIFF_OLD];
    for (const diff_change *change = h->first;; at = change++->end[DIFF_OLD]) {
        while (at < (change < h->end ? change->start[DIFF_OLD] : h->range.end[DIFF_OLD]))
            put_marked(job, ' ', NULL, job->files[DIFF_OLD].lines[at++]);
        if (change == h->end)
            return;
        put_side(job, change, DIFF_OLD, '-');
        put_side(job, change, DIFF_NEW, '+');
    }
}

static void print_context(const diff_job *job, const hunk *h)
{
    put_text(job->out, "***************");
    end_with_heading(job, h);
    for (int f = 0; f < 2; f++) {
        diff_paint(job, "36");
        put_text(job->out, f ? "--- " : "*** ");
        put_range(job->out, &h->range, f);
        put_text(job->out, f ? " ----" : " ****");
        diff_paint(job, "0");
        put_char(job->out, '\n');
        bool touched = false;
        for (const diff_change *change = h->first; change < h->end; change++)
            touched |= touches(change, f);
        const diff_change *next = h->first;
        for (size_t i = h->range.start[f]; touched && i < h->range.end[f]; i++) {
            while (next < h->end && next->end[f] <= i)
                next++;
            char mark = (char)(next == h->end || i < next->start[f] ? ' ' : touches(next, !f) ? '!' : "-+"[f]);
            put_marked(job, mark, side_colors[f], job->files[f].lines[i]);
        }
    }
}

static void print_headers(const diff_job *job)
{
    bool unified = job->how->style == DIFF_UNIFIED;
    for (int f = 0; f < 2; f++) {
        const diff_file *file = &job->files[f];
        diff_paint(job, "1");
        put_repeated(job->out, "*-+"[f + unified], 3);
        put_char(job->out, ' ');
        if (file->label) {
            put_text(job->out, file->label);
        } else {
            str time = { 0 };
            time_add(&job->how->face, &time, unified || !locale_is_bytes() ? FULL_TIME_FORMAT : "%a %b %e %H:%M:%S %Y",
                     file->modified_ns);
            diff_put_name(job->out, file->name);
            put_format(job->out, "\t%s", str_text(&time));
        }
        diff_paint(job, "0");
        put_char(job->out, '\n');
    }
}

static void print_hunks(const diff_job *job)
{
    size_t context = job->how->context;
    const diff_change *end = job->changes + job->count;
    print_headers(job);
    for (hunk h = { .first = job->changes }; h.first < end; h.first = h.end) {
        bool ignorable = h.first->ignorable;
        for (h.end = h.first + 1; h.end < end; ignorable &= h.end++->ignorable)
            if (h.end->start[DIFF_OLD] - h.end[-1].end[DIFF_OLD] >= (h.end->ignorable ? context : 2 * context + 1))
                break;
        if (ignorable)
            continue;
        for (int f = 0; f < 2; f++) {
            h.range.start[f] = h.first->start[f] - smaller(h.first->start[f], context);
            h.range.end[f] = smaller(h.end[-1].end[f] + context, job->files[f].count);
        }
        find_heading(job, &h);
        (job->how->style == DIFF_UNIFIED ? print_unified : print_context)(job, &h);
    }
}

void diff_print(diff_job *job)
{
    diff_style style = job->how->style;
    if (style == DIFF_CONTEXT || style == DIFF_UNIFIED) {
        print_hunks(job);
        return;
    }
    for (size_t i = 0; i < job->count; i++) {
        const diff_change *change = &job->changes[style == DIFF_ED ? job->count - 1 - i : i];
        if (!change->ignorable)
            (style == DIFF_ED ? print_ed : style == DIFF_RCS ? print_rcs : print_normal)(job, change);
    }
}
