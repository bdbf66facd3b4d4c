/* Myers' O(ND) comparison in linear space. Many edit scripts are equally short, and scripts expect the one that GNU
 * diff picks, so the lines set aside beforehand, the ties in the search and the sliding afterwards all follow its
 * rules. */
#include "commands/text/diff.h"

/* The lines of one file that lie between the start and the end that both files share. */
typedef struct {
    ptrdiff_t count;
    uint32_t *kinds;   /* equal lines have the same kind */
    bool *changed;     /* may be read one place beyond either end */
    uint32_t *kept;    /* the kinds of the lines that the search sees */
    uint32_t *kept_at; /* and where they are */
    ptrdiff_t kept_count;
} side;

typedef struct {
    span text;
    uint32_t hash;
} line_kind;

typedef struct {
    uint32_t *slots; /* a kind, or 0 */
    size_t mask;
    line_kind *kinds;
    uint32_t count;
} kind_table;

/* Adds what is left of the line once the ignored differences are taken out. */
static void add_canonical(const diff_settings *how, span line, str *out)
{
    span text = without_newline(line);
    while (how->ignored & IGNORE_SOME_SPACE && text.len && is_space(text.ptr[text.len - 1]))
        text.len--;
    for (size_t i = 0, column = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (how->ignored & (IGNORE_AMOUNT | IGNORE_SPACE) && is_space(c)) {
            if (!(how->ignored & IGNORE_SPACE) && !is_space(text.ptr[i + 1]))
                str_add_char(out, ' ');
        } else if (how->ignored & IGNORE_TABS && c == '\t') {
            do
                str_add_char(out, ' ');
            while (++column % how->tab_size);
        } else {
            str_add_char(out, (char)(how->ignored & IGNORE_CASE ? ascii_upper(c) : c));
            column = c == '\r' ? 0 : c == '\b' ? column - (column > 0) : column + 1;
        }
    }
    if (ends_line(line) && !(how->ignored & IGNORE_SOME_SPACE))
        str_add_char(out, '\n');
}

static uint32_t kind_of(kind_table *t, span text, bool copy)
{
    uint32_t hash = span_hash(text);
    size_t at = hash & t->mask;
    for (; t->slots[at]; at = (at + 1) & t->mask)
        if (t->kinds[t->slots[at]].hash == hash && span_equal(t->kinds[t->slots[at]].text, text))
            return t->slots[at];
    if (copy)
        text.ptr = task_memdup(text.ptr, text.len);
    t->kinds[++t->count] = (line_kind){ text, hash };
    return t->slots[at] = t->count;
}

/* Returns the highest kind. */
static uint32_t classify(const diff_job *job, size_t first, side sides[2])
{
    size_t total = (size_t)(sides[0].count + sides[1].count), slots = 16;
    while (slots < total + total / 2)
        slots *= 2;
    kind_table t = { task_zalloc(slots * sizeof *t.slots), slots - 1,
                     task_resize_array(NULL, total + 1, sizeof *t.kinds), 0 };
    str canonical = { 0 };
    for (int f = 0; f < 2; f++) {
        const span *lines = job->files[f].lines + first;
        for (ptrdiff_t i = 0; i < sides[f].count; i++) {
            canonical.len = 0;
            if (job->how->ignored)
                add_canonical(job->how, lines[i], &canonical);
            sides[f].kinds[i] = kind_of(&t, job->how->ignored ? str_span(&canonical) : lines[i], job->how->ignored);
            task_poll();
        }
    }
    for (uint32_t kind = 1; job->how->ignored && kind <= t.count; kind++)
        task_free((void *)t.kinds[kind].text.ptr);
    str_free(&canonical);
    task_free(t.slots);
    task_free(t.kinds);
    return t.count;
}

/* A line that the other file lacks is surely changed. One that is very common there is taken as changed too, but only
 * when it lies scattered deep in a run of the first sort. */
enum { LINE_KEPT, LINE_ABSENT, LINE_COMMON };

/* Roughly the square root, as a power of two. */
static ptrdiff_t rough_root(ptrdiff_t n)
{
    ptrdiff_t root = 1;
    while (n >>= 2)
        root *= 2;
    return root;
}

static void keep_common_at_edge(char *edge, ptrdiff_t length, int step)
{
    for (ptrdiff_t i = 0, absent = 0; i < length && absent < 3; i++, edge += step) {
        if (*edge == LINE_ABSENT && i >= 8)
            return;
        absent = *edge == LINE_ABSENT ? absent + 1 : 0;
        if (*edge == LINE_COMMON)
            *edge = LINE_KEPT;
    }
}

/* The run begins and ends with an absent line. */
static void judge_run(char *run, ptrdiff_t length)
{
    ptrdiff_t common = (ptrdiff_t)count_byte((span){ run, (size_t)length }, LINE_COMMON);
    ptrdiff_t longest = common * 4 > length ? 0 : rough_root(length / 4);
    for (ptrdiff_t start = 0, i = 0; i < length; i++) {
        if (run[i] == LINE_COMMON)
            continue;
        if (i - start > longest)
            memset(run + start, LINE_KEPT, (size_t)(i - start));
        start = i + 1;
    }
    keep_common_at_edge(run, length, 1);
    keep_common_at_edge(run + length - 1, length, -1);
}

static void set_aside(side *s, const side *other, uint32_t kinds, bool minimal)
{
    uint32_t *matches = task_zalloc((kinds + 1) * sizeof *matches), many = 5 * (uint32_t)rough_root(s->count / 64);
    char *marks = task_zalloc((size_t)s->count + 1);
    for (ptrdiff_t i = 0; i < other->count; i++)
        matches[other->kinds[i]]++;
    for (ptrdiff_t i = 0; i < s->count && !minimal; i++)
        marks[i] = (char)(!matches[s->kinds[i]] ? LINE_ABSENT : matches[s->kinds[i]] > many ? LINE_COMMON : LINE_KEPT);
    for (ptrdiff_t i = 0; i < s->count;) {
        if (marks[i] != LINE_ABSENT) {
            marks[i++] = LINE_KEPT;
            continue;
        }
        ptrdiff_t length = (ptrdiff_t)strlen(marks + i);
        while (marks[i + length - 1] == LINE_COMMON)
            length--;
        judge_run(marks + i, length);
        i += length;
    }
    for (ptrdiff_t i = 0; i < s->count; i++) {
        s->changed[i] = marks[i] != LINE_KEPT;
        s->kept[s->kept_count] = s->kinds[i];
        s->kept_at[s->kept_count] = (uint32_t)i;
        s->kept_count += !s->changed[i];
    }
    task_free(matches);
    task_free(marks);
}

/* A part of the edit graph. x counts the old file's lines and y the new one's; diagonal d is where x - y == d. */
typedef struct {
    ptrdiff_t left, right, top, bottom;
    bool exact; /* never settle for a good guess */
} area;

/* How far along each diagonal a search has come. */
typedef struct {
    ptrdiff_t *reach;
    ptrdiff_t low, high;
} frontier;

typedef struct {
    const uint32_t *a, *b;
    frontier forward, backward;
    ptrdiff_t patience;
    ptrdiff_t x, y; /* where to split */
} search;

static void widen(frontier *f, const area *r, ptrdiff_t outside)
{
    if (f->low > r->left - r->bottom)
        f->reach[--f->low - 1] = outside;
    else
        f->low++;
    if (f->high < r->right - r->top)
        f->reach[++f->high + 1] = outside;
    else
        f->high--;
}

/* Each takes one more edit, and returns whether the searches met. */
__attribute__((noinline)) static bool step_forward(search *s, const area *r, bool may_meet)
{
    widen(&s->forward, r, -1);
    ptrdiff_t *reach = s->forward.reach;
    for (ptrdiff_t d = s->forward.high; d >= s->forward.low; d -= 2) {
        ptrdiff_t x = reach[d - 1] < reach[d + 1] ? reach[d + 1] : reach[d - 1] + 1;
        while (x < r->right && x - d < r->bottom && s->a[x] == s->b[x - d])
            x++;
        reach[d] = x;
        if (may_meet && d >= s->backward.low && d <= s->backward.high && s->backward.reach[d] <= x) {
            s->x = x;
            s->y = x - d;
            return true;
        }
    }
    return false;
}

__attribute__((noinline)) static bool step_backward(search *s, const area *r, bool may_meet)
{
    widen(&s->backward, r, PTRDIFF_MAX);
    ptrdiff_t *reach = s->backward.reach;
    for (ptrdiff_t d = s->backward.high; d >= s->backward.low; d -= 2) {
        ptrdiff_t x = reach[d - 1] < reach[d + 1] ? reach[d - 1] : reach[d + 1] - 1;
        while (x > r->left && x - d > r->top && s->a[x - 1] == s->b[x - d - 1])
            x--;
        reach[d] = x;
        if (may_meet && d >= s->forward.low && d <= s->forward.high && x <= s->forward.reach[d]) {
            s->x = x;
            s->y = x - d;
            return true;
        }
    }
    return false;
}

/* Splits where either search has come furthest, and returns whether that was the forward one. */
static bool guess_split(search *s, const area *r)
{
    ptrdiff_t best = -1;
    bool forward = false;
    for (int pass = 0; pass < 2; pass++) {
        const frontier *f = pass ? &s->forward : &s->backward;
        for (ptrdiff_t d = f->high; d >= f->low; d -= 2) {
            ptrdiff_t x = f->reach[d] < r->left ? r->left : f->reach[d] > r->right ? r->right : f->reach[d];
            ptrdiff_t y = x - d < r->top ? r->top : x - d > r->bottom ? r->bottom : x - d;
            ptrdiff_t gone = pass ? y + d + y - r->left - r->top : r->right + r->bottom - (y + d + y);
            if (gone > best) {
                best = gone;
                forward = pass;
                s->x = y + d;
                s->y = y;
            }
        }
    }
    return forward;
}

static void split(search *s, area r, area halves[2])
{
    ptrdiff_t first = r.left - r.top, last = r.right - r.bottom;
    s->forward.low = s->forward.high = first;
    s->backward.low = s->backward.high = last;
    s->forward.reach[first] = r.left;
    s->backward.reach[last] = r.right;
    bool odd = (first - last) & 1, exact[] = { true, true };
    for (ptrdiff_t cost = 1; !step_forward(s, &r, odd) && !step_backward(s, &r, !odd); cost++) {
        if (!r.exact && cost >= s->patience) {
            exact[guess_split(s, &r)] = false;
            break;
        }
        task_poll();
    }
    halves[0] = (area){ r.left, s->x, r.top, s->y, exact[0] };
    halves[1] = (area){ s->x, r.right, s->y, r.bottom, exact[1] };
}

static void mark_changes(side sides[2], bool minimal)
{
    ptrdiff_t width = sides[0].kept_count, height = sides[1].kept_count, diagonals = width + height + 3;
    ptrdiff_t *reach = task_resize_array(NULL, (size_t)diagonals, 2 * sizeof *reach);
    search s = { sides[0].kept, sides[1].kept, .forward.reach = reach + height + 1,
                 .backward.reach = reach + diagonals + height + 1,
                 .patience = (ptrdiff_t)larger(4096, 2 * (size_t)rough_root(diagonals)) };
    size_t waiting = 1, capacity = 64;
    area *areas = task_alloc(capacity * sizeof *areas);
    for (areas[0] = (area){ 0, width, 0, height, minimal }; waiting;) {
        area r = areas[--waiting];
        for (; r.left < r.right && r.top < r.bottom && s.a[r.left] == s.b[r.top]; r.top++)
            r.left++;
        for (; r.left < r.right && r.top < r.bottom && s.a[r.right - 1] == s.b[r.bottom - 1]; r.bottom--)
            r.right--;
        if (r.left < r.right && r.top < r.bottom) {
            if (waiting + 2 > capacity)
                areas = task_resize_array(areas, capacity *= 2, sizeof *areas);
            split(&s, r, areas + waiting);
            waiting += 2;
            continue;
        }
        while (r.left < r.right)
            sides[0].changed[sides[0].kept_at[r.left++]] = true;
        while (r.top < r.bottom)
            sides[1].changed[sides[1].kept_at[r.top++]] = true;
    }
    task_free(areas);
    task_free(reach);
}

/* A run of changed lines. `across` is the line of the other file that pairs with the one at `end`. */
typedef struct {
    side *s;
    const bool *other;
    ptrdiff_t start, end, across;
} slider;

static void slide_up(slider *r)
{
    r->s->changed[--r->start] = true;
    r->s->changed[--r->end] = false;
    do
        r->across--;
    while (r->other[r->across]);
}

/* Moves the run to join any runs that it can reach. It comes to rest at the last place where it faces a change in the
 * other file, or else as low as it goes. */
static void settle(slider *r)
{
    side *s = r->s;
    ptrdiff_t length, facing;
    do {
        length = r->end - r->start;
        while (r->start && s->kinds[r->start - 1] == s->kinds[r->end - 1])
            for (slide_up(r); s->changed[r->start - 1];)
                r->start--;
        facing = r->other[r->across - 1] ? r->end : s->count;
        while (r->end < s->count && s->kinds[r->start] == s->kinds[r->end]) {
            s->changed[r->start++] = false;
            for (s->changed[r->end] = true; s->changed[r->end];)
                r->end++;
            while (r->other[++r->across])
                facing = r->end;
        }
        task_poll();
    } while (length != r->end - r->start);
    while (r->end > facing)
        slide_up(r);
}

static void slide_runs(side *s, const side *other)
{
    slider r = { .s = s, .other = other->changed };
    for (; r.end < s->count; r.end++, r.across++) {
        while (r.other[r.across])
            r.across++;
        for (r.start = r.end; s->changed[r.end];)
            r.end++;
        if (r.end > r.start)
            settle(&r);
    }
}

static bool line_is_ignorable(const diff_settings *how, span line)
{
    span text = without_newline(line);
    size_t blanks = 0;
    while (how->ignored & IGNORE_SOME_SPACE && blanks < text.len && is_space(text.ptr[blanks]))
        blanks++;
    return (how->ignore_blank_lines && blanks == text.len) ||
           (how->ignored_lines && regex_test(how->ignored_lines, text));
}

static bool collect_changes(diff_job *job, size_t first, const side sides[2])
{
    bool matters = false;
    size_t capacity = 0;
    for (ptrdiff_t at[] = { 0, 0 }; at[0] <= sides[0].count; at[0]++, at[1]++) {
        if (!sides[0].changed[at[0]] && !sides[1].changed[at[1]])
            continue;
        diff_change change = { .ignorable = true };
        for (int f = 0; f < 2; f++) {
            change.start[f] = first + (size_t)at[f];
            for (; sides[f].changed[at[f]]; at[f]++)
                change.ignorable =
                    change.ignorable && line_is_ignorable(job->how, job->files[f].lines[first + (size_t)at[f]]);
            change.end[f] = first + (size_t)at[f];
        }
        if (job->count == capacity)
            job->changes = task_resize_array(job->changes, capacity = 2 * capacity + 16, sizeof change);
        job->changes[job->count++] = change;
        matters |= !change.ignorable;
    }
    return matters;
}

bool diff_compare(diff_job *job)
{
    const diff_file *a = &job->files[0], *b = &job->files[1];
    size_t shorter = smaller(a->count, b->count), first = 0, last = 0;
    while (first < shorter && span_equal(a->lines[first], b->lines[first]))
        first++;
    first -= smaller(first, job->how->horizon);
    while (first + last < shorter && span_equal(a->lines[a->count - 1 - last], b->lines[b->count - 1 - last]))
        last++;
    last -= smaller(last, job->how->horizon);

    side sides[2];
    for (int f = 0; f < 2; f++) {
        size_t count = job->files[f].count - first - last;
        uint32_t *numbers = task_resize_array(NULL, count + 1, 3 * sizeof *numbers);
        sides[f] = (side){ (ptrdiff_t)count,    numbers, (bool *)task_zalloc(count + 2) + 1, numbers + count,
                           numbers + 2 * count, 0 };
    }
    uint32_t kinds = classify(job, first, sides);
    for (int f = 0; f < 2; f++)
        set_aside(&sides[f], &sides[!f], kinds, job->how->minimal);
    mark_changes(sides, job->how->minimal);
    for (int f = 0; f < 2; f++)
        slide_runs(&sides[f], &sides[!f]);
    bool matters = collect_changes(job, first, sides);
    for (int f = 0; f < 2; f++) {
        task_free(sides[f].kinds);
        task_free(sides[f].changed - 1);
    }
    return matters;
}
