/* diff --side-by-side. */
#include "commands/lib/utf8.h"
#include "commands/text/diff.h"

typedef struct {
    const diff_job *job;
    size_t half_width, second_column;
    size_t at[2]; /* the next line of each file */
} columns;

static size_t move_to(const diff_job *job, size_t from, size_t to)
{
    size_t tab = job->how->tab_size;
    for (; !job->how->expand_tabs && from - from % tab + tab <= to; from += tab - from % tab)
        put_char(job->out, '\t');
    put_repeated(job->out, ' ', to > from ? to - from : 0);
    return to;
}

/* Prints as much of the line as fits, and returns the columns that this took. */
static size_t put_half(const columns *s, span line, size_t indent)
{
    const diff_job *job = s->job;
    size_t wanted = 0, used = 0;
    for (size_t len; line.len; line = span_from(line, len)) {
        uint32_t c;
        len = utf8_decode(line.ptr, line.len, &c);
        if (c == '\t') {
            size_t stop = wanted - wanted % job->how->tab_size + job->how->tab_size;
            if (wanted == used && job->how->expand_tabs)
                used = move_to(job, used, smaller(stop, s->half_width));
            else if (wanted == used && stop < s->half_width)
                used = move_to(job, used, stop);
            wanted = stop;
        } else if (c == '\r') {
            put_char(job->out, '\r');
            move_to(job, 0, indent);
            wanted = used = 0;
        } else if (c == '\b') {
            if (wanted && --wanted < s->half_width) {
                put_repeated(job->out, used > wanted ? '\b' : ' ', used > wanted ? 1 : wanted - used);
                used = wanted;
            }
        } else if (!c || c == '\f' || c == '\v' || c >= CHAR_RAW) {
            put(job->out, line.ptr, wanted < s->half_width);
        } else if ((wanted += char_width(c) > 0 ? (size_t)char_width(c) : 0) <= s->half_width) {
            put(job->out, line.ptr, len);
            used = wanted;
        }
    }
    return used;
}

static void put_row(const columns *s, const span *left, char mark, const span *right)
{
    const diff_job *job = s->job;
    bool colored = mark == '<' || mark == '>';
    if (colored)
        diff_paint(job, mark == '<' ? "31" : "32");
    size_t column = left ? put_half(s, without_newline(*left), 0) : 0;
    if (left && right && mark == '|' && ends_line(*left) != ends_line(*right))
        mark = ends_line(*left) ? '/' : '\\';
    if (mark != ' ') {
        column = move_to(job, column, (s->half_width + s->second_column - 1) / 2) + 1;
        put_char(job->out, mark);
    }
    if (right && *right->ptr != '\n')
        put_half(s, without_newline(*right), move_to(job, column, s->second_column));
    if ((left && ends_line(*left)) || (right && ends_line(*right)))
        put_char(job->out, '\n');
    if (colored)
        diff_paint(job, "0");
}

/* `marks` are for a row with a line on the left, on the right, and on both sides. */
static void put_rows(columns *s, const size_t end[2], const char *marks)
{
    const diff_job *job = s->job;
    bool common = marks[2] == ' ', left_only = common && job->how->left_column;
    while (s->at[0] < end[0] || s->at[1] < end[1]) {
        const span *left = s->at[0] < end[0] ? &job->files[0].lines[s->at[0]++] : NULL;
        const span *right = s->at[1] < end[1] ? &job->files[1].lines[s->at[1]++] : NULL;
        if (left_only)
            right = NULL;
        if ((left || right) && !(common && job->how->hide_common))
            put_row(s, left, marks[!right ? 0 : !left ? 1 : 2], right);
    }
}

void diff_print_columns(diff_job *job)
{
    enum { GUTTER = 3 };
    size_t tab = job->how->expand_tabs ? 1 : job->how->tab_size, width = job->how->width;
    size_t second = (width + tab + GUTTER) / 2 / tab * tab;
    columns s = { .job = job,
                  .half_width = second > GUTTER && width > second ? smaller(second - GUTTER, width - second) : 0 };
    s.second_column = s.half_width ? second : width;
    for (const diff_change *change = job->changes; change < job->changes + job->count; change++) {
        if (!change->ignorable) {
            put_rows(&s, change->start, "() ");
            put_rows(&s, change->end, "<>|");
        }
    }
    put_rows(&s, (size_t[]){ job->files[0].count, job->files[1].count }, "() ");
}
