#include "commands/lib/scan.h"
#include "commands/text/text.h"

enum { FIELD_1, FIELD_2, FIELD_BOTH, ALSO, ONLY, FILLER, FOLD, FORMAT, SEPARATOR, CHECK, NO_CHECK, HEADER, ZERO };
static const cmd_option options[] = {
    [FIELD_1] = { '1', NULL, OPT_TEXT, "join on this field of FILE1" },
    [FIELD_2] = { '2', NULL, OPT_TEXT, "join on this field of FILE2" },
    [FIELD_BOTH] = { 'j', NULL, OPT_TEXT, "join on this field of both" },
    [ALSO] = { 'a', NULL, OPT_TEXT, "also print the unpaired lines of file 1 or 2" },
    [ONLY] = { 'v', NULL, OPT_TEXT, "print only the unpaired lines of file 1 or 2" },
    [FILLER] = { 'e', NULL, OPT_TEXT, "print this for an empty or missing field" },
    [FOLD] = { 'i', "ignore-case", OPT_FLAG, "treat a-z as A-Z" },
    [FORMAT] = { 'o', NULL, OPT_TEXT, "print these fields: 0,1.2,2.3 or auto" },
    [SEPARATOR] = { 't', NULL, OPT_TEXT, "fields end at this byte, not at blanks" },
    [CHECK] = { 0, "check-order", OPT_FLAG, "fail at once on input that is not sorted" },
    [NO_CHECK] = { 0, "nocheck-order", OPT_FLAG, "do not check that the input is sorted" },
    [HEADER] = { 0, "header", OPT_FLAG, "join the first lines as they are" },
    [ZERO] = ZERO_OPTION,
};

/* One block, with the fields and then the text. */
typedef struct row {
    struct row *next;
    span key;
    size_t count;
    span fields[];
} row;

typedef struct {
    reader in;
    const char *path;
    size_t key_field, auto_count, line_number;
    row *row;
    bool show_unpaired, warned;
} side;

typedef struct {
    int file; /* 0 for the key */
    size_t field;
} column;

typedef struct {
    cmd *c;
    side sides[2];
    column *columns;
    size_t column_count;
    const char *filler;
    int separator, checking;
    char delimiter;
    bool fold, automatic, show_pairs, seen_unpaired;
} join;

/* Returns the number of fields, and stores them unless `fields` is NULL. */
static size_t split(const join *j, span line, span *fields)
{
    const char *p = line.ptr, *end = p + line.len;
    while (j->separator < 0 && p < end && is_gap(*p))
        p++;
    if (p == end)
        return 0;
    for (size_t count = 0;; count++) {
        const char *stop = j->separator < 0 ? p : j->separator == '\n' ? end : scan_to(p, end, (char)j->separator);
        while (j->separator < 0 && stop < end && !is_gap(*stop))
            stop++;
        if (fields)
            fields[count] = span_between(p, stop);
        if (stop == end)
            return count + 1;
        for (p = stop + 1; j->separator < 0 && p < end && is_gap(*p);)
            p++;
    }
}

static span field_of(const row *r, size_t field)
{
    return r && field < r->count ? r->fields[field] : span_of("");
}

/* Moves on, and returns the row before for the caller to free. */
static row *advance(join *j, side *s, bool check)
{
    row *before = s->row;
    span line;
    s->row = NULL;
    if (!read_line(&s->in, j->delimiter, &line))
        return before;
    size_t count = split(j, line, NULL);
    row *r = s->row = task_alloc(sizeof(row) + count * sizeof(span) + line.len);
    line.ptr = memcpy(r->fields + count, line.ptr, line.len);
    r->next = NULL;
    r->count = split(j, line, r->fields);
    r->key = field_of(r, s->key_field);
    s->line_number++;
    check &= !s->warned && (j->checking ? j->checking == CHECK : j->seen_unpaired);
    if (check && before && span_order(before->key, r->key, j->fold) > 0) {
        cmd_error(j->c, "%s:%zu: is not sorted: %.*s", s->path, s->line_number, (int)line.len, line.ptr);
        s->warned = true;
        if (j->checking)
            cmd_exit(j->c, 1);
    }
    return before;
}

static void put_field(const join *j, span field, bool first)
{
    if (!first)
        put_char(&j->c->out, (char)(j->separator < 0 ? ' ' : j->separator));
    put_span(&j->c->out, field.len ? field : span_of(j->filler));
}

static void print(const join *j, const row *first, const row *second)
{
    const row *rows[] = { first, second };
    span key = (first ? first : second)->key;
    for (size_t i = 0; i < j->column_count; i++)
        put_field(j, j->columns[i].file ? field_of(rows[j->columns[i].file - 1], j->columns[i].field) : key, !i);
    if (!j->column_count)
        put_field(j, key, true);
    for (int i = 0; i < 2 && !j->column_count; i++) {
        size_t count = j->automatic ? j->sides[i].auto_count : rows[i] ? rows[i]->count : 0;
        for (size_t field = 0; field < count; field++)
            if (field != j->sides[i].key_field)
                put_field(j, field_of(rows[i], field), false);
    }
    put_char(&j->c->out, j->delimiter);
}

/* The list of the rows that have the present key. */
static row *take_group(join *j, side *s)
{
    row *first = advance(j, s, true);
    for (row *last = first; s->row && !span_order(first->key, s->row->key, j->fold);)
        last = last->next = advance(j, s, true);
    return first;
}

static void join_groups(join *j)
{
    row *left = take_group(j, &j->sides[0]), *right = take_group(j, &j->sides[1]), *next;
    for (; left; left = next) {
        for (const row *r = right; r && j->show_pairs; r = r->next)
            print(j, left, r);
        next = left->next;
        task_free(left);
        task_poll();
    }
    for (; right; right = next) {
        next = right->next;
        task_free(right);
    }
}

static void add_columns(join *j, const char *list)
{
    j->columns = task_resize_array(j->columns, j->column_count + strlen(list) + 1, sizeof *j->columns);
    do {
        char *spec = task_memdup(list, strcspn(list, ", \t"));
        list += strlen(spec);
        if (*spec < '0' || *spec > '2')
            cmd_fail(j->c, "invalid file number in field spec: ‘%s’", spec);
        if (spec[1] != (*spec == '0' ? 0 : '.'))
            cmd_fail(j->c, "invalid field specifier: ‘%s’", spec);
        int64_t field = spec[1] ? need_integer(j->c, spec + 2, "field number", 1) : 1;
        j->columns[j->column_count++] = (column){ *spec - '0', smaller(SIZE_MAX, (uint64_t)field - 1) };
    } while (*list++);
}

static void parse(cmd *c, join *j)
{
    for (const cmd_given *given = c->given; given < c->given + c->given_count; given++) {
        for (int i = 0; i < 2; i++)
            if (given->index == FIELD_BOTH || given->index == FIELD_1 + i)
                j->sides[i].key_field =
                    smaller(SIZE_MAX, (uint64_t)need_integer(c, given->value, "field number", 1) - 1);
        if (given->index == ALSO || given->index == ONLY) {
            if (!same_text(given->value, "1") && !same_text(given->value, "2"))
                cmd_fail(c, "invalid field number: ‘%s’", given->value);
            j->sides[*given->value - '1'].show_unpaired = true;
        } else if (given->index == FORMAT && same_text(given->value, "auto")) {
            j->automatic = true;
        } else if (given->index == FORMAT) {
            add_columns(j, given->value);
        }
    }
    /* The old form of -o gives each field a word of its own. */
    const cmd_given *format = opt_last(c, FORMAT);
    for (int at = format ? format->operands_before : c->argc; c->argc > 2 && at < c->argc; c->argc--) {
        add_columns(j, c->argv[at]);
        memmove(c->argv + at, c->argv + at + 1, (size_t)(c->argc - at) * sizeof *c->argv);
    }
    const char *separator = opt_text(c, SEPARATOR, NULL);
    if (separator && strlen(separator) > 1 && !same_text(separator, "\\0"))
        cmd_fail(c, "multi-character tab ‘%s’", separator);
    j->separator = !separator ? -1 : !*separator ? '\n' : separator[1] ? 0 : (unsigned char)*separator;
    cmd_expect_operands(c, 2, 2);
    if (same_text(c->argv[0], "-") && same_text(c->argv[1], "-"))
        cmd_fail(c, "both files cannot be standard input");
}

static int join_run(cmd *c)
{
    join j = {
        .c = c,
        .filler = opt_text(c, FILLER, ""),
        .checking = opt_latest(c, CHECK, NO_CHECK, 0),
        .delimiter = opt_delimiter(c, ZERO),
        .fold = opt_flag(c, FOLD),
        .show_pairs = !opt_flag(c, ONLY),
    };
    parse(c, &j);
    side *left = &j.sides[0], *right = &j.sides[1];
    for (side *s = left; s <= right; s++) {
        s->in = need_input(c, s->path = c->argv[s - left]);
        advance(&j, s, false);
        s->auto_count = s->row ? s->row->count : 0;
    }
    if (opt_flag(c, HEADER) && (left->row || right->row))
        print(&j, advance(&j, left, false), advance(&j, right, false));
    while (left->row || right->row) {
        bool both = left->row && right->row;
        int order = both ? span_order(left->row->key, right->row->key, j.fold) : left->row ? -1 : 1;
        if (!order) {
            join_groups(&j);
            continue;
        }
        if (j.sides[order > 0].show_unpaired)
            print(&j, order < 0 ? left->row : NULL, order > 0 ? right->row : NULL);
        task_free(advance(&j, &j.sides[order > 0], true));
        j.seen_unpaired |= both;
    }
    if (c->status)
        cmd_error(c, "input is not in sorted order");
    for (side *s = left; s <= right; s++)
        cmd_close(c, s->path, &s->in);
    return c->status;
}

const command cmd_join = { "join",
                           "[OPTION]... FILE1 FILE2",
                           "Join the lines of two sorted files on a field.",
                           options,
                           COUNT(options),
                           .run = join_run };
