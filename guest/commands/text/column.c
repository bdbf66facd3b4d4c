/* column, as util-linux has it. */
#include "commands/lib/utf8.h"
#include "commands/text/text.h"

#include <stdlib.h>

enum {
    TABLE,
    SEPARATORS,
    JOINT,
    WIDTH,
    ROWS_FIRST,
    KEEP_EMPTY,
    NAMES,
    NO_NAMES,
    RIGHT,
    HIDE,
    ORDER,
    LIMIT,
    JSON,
    TABLE_NAME,
    REPEAT
};
static const cmd_option options[] = {
    [TABLE] = { 't', "table", OPT_FLAG, "line up the fields of each line" },
    [SEPARATORS] = { 's', "separator", OPT_TEXT, "fields end at any of these characters, not at blanks" },
    [JOINT] = { 'o', "output-separator", OPT_TEXT, "put this between columns (default two spaces)" },
    [WIDTH] = { 'c', "output-width", OPT_TEXT, "fill this many columns (default $COLUMNS, or 80)" },
    [ROWS_FIRST] = { 'x', "fillrows", OPT_FLAG, "fill rows before columns" },
    [KEEP_EMPTY] = { 'L', "keep-empty-lines", OPT_FLAG, "keep empty lines" },
    [NAMES] = { 'N', "table-columns", OPT_TEXT, "the names of the columns, with commas" },
    [NO_NAMES] = { 'd', "table-noheadings", OPT_FLAG, "do not print the names" },
    [RIGHT] = { 'R', "table-right", OPT_TEXT, "align these columns on the right" },
    [HIDE] = { 'H', "table-hide", OPT_TEXT, "leave out these columns" },
    [ORDER] = { 'O', "table-order", OPT_TEXT, "print these columns first" },
    [LIMIT] = { 'l', "table-columns-limit", OPT_COUNT, "column N takes the rest of the line" },
    [JSON] = { 'J', "json", OPT_FLAG, "print the table as JSON; needs -N" },
    [TABLE_NAME] = { 'n', "table-name", OPT_TEXT, "the table's name in JSON" },
    [REPEAT] = { 'e', "table-header-repeat", OPT_FLAG, "no effect" },
};

typedef struct {
    span *items;
    size_t count;
} list;

typedef struct {
    size_t index, width;
    bool right;
} column;

typedef struct {
    list *rows, names;
    size_t row_count, column_count;
    column *columns; /* those that are shown, in order */
} table;

static void list_add(list *l, span item)
{
    if ((l->count & (l->count - 1)) == 0)
        l->items = task_resize_array(l->items, larger(l->count * 2, 8), sizeof *l->items);
    l->items[l->count++] = item;
}

/* Sequences that set a color take no room. */
static size_t shown_width(span text)
{
    size_t width = 0;
    for (span plain; take_line(&text, '\033', &plain);) {
        width += utf8_width(plain);
        const char *end = span_starts(text, "[") ? memchr(text.ptr, 'm', text.len) : NULL;
        if (end)
            text = span_from(text, (size_t)(end + 1 - text.ptr));
    }
    return width;
}

/* Spells each malformed byte as \xNN. */
static span escape_malformed(span text)
{
    str out = { 0 };
    size_t copied = 0;
    for (size_t at = 0; at < text.len;) {
        uint32_t c;
        at += utf8_decode(text.ptr + at, text.len - at, &c);
        if (c < CHAR_RAW)
            continue;
        str_add(&out, text.ptr + copied, at - 1 - copied);
        str_printf(&out, "\\x%02x", c - CHAR_RAW);
        copied = at;
    }
    if (copied)
        str_add(&out, text.ptr + copied, text.len - copied);
    return copied ? str_span(&out) : text;
}

static span cell(list row, size_t index)
{
    return index < row.count ? row.items[index] : span_of("");
}

/* The length of the separator that `text` starts with, or 0. */
static size_t separator_at(span text, const char *separators)
{
    char character[5] = { 0 };
    uint32_t c;
    size_t size = utf8_decode(text.ptr, text.len, &c);
    memcpy(character, text.ptr, size);
    return c && strstr(separators ? separators : " \t", character) ? size : 0;
}

static list split(span line, const char *separators, uint64_t limit)
{
    list fields = { 0 };
    for (size_t start = 0, at = 0, size; line.len && at <= line.len; at += size) {
        size = at < line.len ? separator_at(span_from(line, at), separators) : 1;
        if (!size) {
            size = utf8_offset(span_from(line, at), 1);
            continue;
        }
        if (separators || at > start)
            list_add(&fields, (span){ line.ptr + start, (fields.count + 1 == limit ? line.len : at) - start });
        if (fields.count == limit)
            break;
        start = at + size;
    }
    return fields;
}

static bool names_column(cmd *c, const table *t, span word, size_t index)
{
    const char *text = task_memdup(word.ptr, word.len), *p = text;
    uint64_t first, last;
    if (same_text(text, "-"))
        return index >= t->names.count;
    if (same_text(text, "-1"))
        return index + 1 == t->column_count;
    if (take_number(&p, &first) && !*p)
        return !first || first == index + 1;
    if (p > text && *p++ == '-' && take_number(&p, &last) && !*p)
        return index + 1 >= first && index < last;
    for (size_t i = 0; i < t->names.count; i++)
        if (span_equal(t->names.items[i], word))
            return i == index;
    cmd_fail(c, "undefined column name '%s'", text);
}

/* The position in the option's list of the word that names the column, or SIZE_MAX. */
static size_t listed_at(cmd *c, const table *t, int option, size_t index)
{
    list words = split(span_of(opt_text(c, option, "")), ",", UINT64_MAX);
    for (size_t i = 0; i < words.count; i++)
        if (names_column(c, t, words.items[i], index))
            return i;
    return SIZE_MAX;
}

static void arrange(cmd *c, table *t, bool heading)
{
    size_t shown = 0;
    t->columns = task_resize_array(NULL, t->column_count + 1, sizeof *t->columns);
    for (size_t index = 0; index < t->column_count; index++) {
        if (listed_at(c, t, HIDE, index) != SIZE_MAX)
            continue;
        column added = { index, heading ? shown_width(cell(t->names, index)) : 0,
                         listed_at(c, t, RIGHT, index) != SIZE_MAX };
        for (size_t row = 0; row < t->row_count; row++)
            added.width = larger(added.width, shown_width(cell(t->rows[row], index)));
        size_t at = shown++, rank = listed_at(c, t, ORDER, index);
        for (; at && listed_at(c, t, ORDER, t->columns[at - 1].index) > rank; at--)
            t->columns[at] = t->columns[at - 1];
        t->columns[at] = added;
    }
    t->column_count = shown;
}

static void print_row(cmd *c, const table *t, list row)
{
    for (size_t i = 0; i < t->column_count; i++) {
        const column *col = &t->columns[i];
        span text = cell(row, col->index);
        size_t padding = col->width - shown_width(text);
        bool last = i + 1 == t->column_count;
        put_repeated(&c->out, ' ', col->right && (text.len || !last) ? padding : 0);
        put_span(&c->out, text);
        put_repeated(&c->out, ' ', col->right || last ? 0 : padding);
        put_text(&c->out, last ? "\n" : opt_text(c, JOINT, "  "));
    }
}

static void put_json_string(writer *out, span text, bool lower)
{
    put_char(out, '"');
    for (size_t i = 0; i < text.len; i++) {
        unsigned char c = (unsigned char)text.ptr[i];
        if (c == '"' || c == '\\')
            put_format(out, "\\%c", c);
        else if (c >= '\b' && c <= '\r' && c != '\v')
            put_format(out, "\\%c", "btn fr"[c - '\b']);
        else if (c < ' ')
            put_format(out, "\\u%04x", c);
        else
            put_char(out, (char)(lower && is_letter(c) ? c | 0x20 : c));
    }
    put_char(out, '"');
}

static void print_json(cmd *c, const table *t)
{
    for (size_t i = 0; i < t->column_count; i++)
        if (t->columns[i].index >= t->names.count)
            cmd_fail(c, "for JSON the name of the column %zu is required", t->columns[i].index + 1);
    put_text(&c->out, "{\n   ");
    put_json_string(&c->out, span_of(opt_text(c, TABLE_NAME, "table")), true);
    put_text(&c->out, ": [\n      ");
    for (size_t row = 0; row < t->row_count; row++) {
        put_text(&c->out, row ? ",{" : "{");
        for (size_t i = 0; i < t->column_count; i++) {
            span value = cell(t->rows[row], t->columns[i].index);
            put_format(&c->out, "%s\n%9s", i ? "," : "", "");
            put_json_string(&c->out, t->names.items[t->columns[i].index], true);
            put_text(&c->out, value.len ? ": " : ": null");
            if (value.len)
                put_json_string(&c->out, value, false);
        }
        put_text(&c->out, "\n      }");
    }
    put_text(&c->out, "\n   ]\n}\n");
}

static void print_table(cmd *c, list lines)
{
    table t = { .rows = task_resize_array(NULL, lines.count, sizeof *t.rows), .row_count = lines.count };
    t.names = split(span_of(opt_text(c, NAMES, "")), ",", UINT64_MAX);
    t.column_count = t.names.count;
    for (size_t i = 0; i < lines.count; i++) {
        t.rows[i] = split(lines.items[i], opt_text(c, SEPARATORS, NULL), opt_count(c, LIMIT, UINT64_MAX));
        t.column_count = larger(t.column_count, t.rows[i].count);
    }
    bool heading = t.names.count && !opt_flag(c, NO_NAMES);
    arrange(c, &t, heading);
    if (opt_flag(c, JSON)) {
        print_json(c, &t);
        return;
    }
    if (heading)
        print_row(c, &t, t.names);
    for (size_t i = 0; i < lines.count; i++)
        print_row(c, &t, t.rows[i]);
}

static void print_filled(cmd *c, list lines)
{
    const char *columns = env_get("COLUMNS");
    int64_t terminal = columns ? strtoll(columns, NULL, 10) : 0;
    int64_t width = opt_integer(c, WIDTH, "columns argument", 0, terminal > 0 ? terminal : 80);
    size_t slot = 8;
    for (size_t i = 0; i < lines.count; i++)
        slot = larger(slot, shown_width(lines.items[i]) / 8 * 8 + 8);
    size_t across = larger(smaller(lines.count, (uint64_t)width / slot), 1), down = (lines.count + across - 1) / across;
    bool rows_first = opt_flag(c, ROWS_FIRST);
    for (size_t row = 0; row < down; row++) {
        size_t at = rows_first ? row * across : row, step = rows_first ? 1 : down;
        for (size_t i = 1; at < lines.count && i <= across; i++, at += step) {
            put_span(&c->out, lines.items[at]);
            if (i < across && at + step < lines.count)
                put_repeated(&c->out, '\t', slot / 8 - shown_width(lines.items[at]) / 8);
        }
        put_char(&c->out, '\n');
    }
}

static int column_run(cmd *c)
{
    list lines = { 0 };
    bool as_table = opt_flag(c, TABLE) || opt_flag(c, JSON);
    if (!as_table && (opt_flag(c, NAMES) || opt_latest(c, RIGHT, ORDER, 0)))
        cmd_fail(c, "option --table required for all --table-*");
    for (int i = 0; i == 0 || i < c->argc; i++) {
        span text = { 0 }, line;
        load_input(c, operand_or_stdin(c, i), &text);
        text = escape_malformed(text);
        while (take_line(&text, '\n', &line)) {
            size_t blanks = 0;
            while (blanks < line.len && is_space(line.ptr[blanks]))
                blanks++;
            if (blanks < line.len || opt_flag(c, KEEP_EMPTY))
                list_add(&lines, (span){ line.ptr, blanks < line.len ? line.len : 0 });
        }
    }
    if (lines.count && as_table)
        print_table(c, lines);
    else if (lines.count)
        print_filled(c, lines);
    return c->status;
}

const command cmd_column = { "column", "[OPTION]... [FILE]...", "Set lines out in columns, or as a table.",
                             options,  COUNT(options),          .run = column_run };
