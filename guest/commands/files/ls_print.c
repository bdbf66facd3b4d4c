#include "commands/files/ls.h"
#include "commands/lib/utf8.h"

typedef struct {
    size_t inode, blocks, links, size;
    bool pads_names; /* some name starts with a quote, so the others start with a space */
} widths;

static size_t most(size_t a, size_t b)
{
    return a > b ? a : b;
}

static void add_name(const ls_style *s, str *out, const char *name)
{
    size_t start = out->len;
    name_add_quoted(out, name, s->quoting);
    if (!s->hides_controls)
        return;
    size_t to = start;
    for (size_t from = start, len; from < out->len; from += len) {
        uint32_t c;
        len = utf8_decode(out->ptr + from, out->len - from, &c);
        bool printable = c < CHAR_RAW && char_is(c, CLASS_PRINT);
        memmove(out->ptr + to, printable ? out->ptr + from : "?", printable ? len : 1);
        to += printable ? len : 1;
    }
    out->len = to;
}

static bool gets_quotes(const ls_style *s, const char *name)
{
    str text = { 0 };
    name_add_quoted(&text, name, s->quoting);
    bool changed = text.len != strlen(name);
    str_free(&text);
    return changed;
}

static const char *color_of(const file_info *info)
{
    static const char *const by_type[] = { NULL, "01;34", "01;36", "01;33", "33" };
    if (info->type == FILE_FOLDER && (info->mode & 01002))
        return !(info->mode & 02) ? "37;44" : info->mode & 01000 ? "30;42" : "34;42";
    if (info->type == FILE_REGULAR && (info->mode & 06111))
        return info->mode & 04000 ? "37;41" : info->mode & 02000 ? "30;43" : "01;32";
    return by_type[info->type];
}

static void add_mark(const ls_style *s, str *out, const file_info *info)
{
    if (info->type == FILE_FOLDER && s->marks != MARK_NONE)
        str_add_char(out, '/');
    else if ((info->type == FILE_SYMLINK || info->type == FILE_PIPE) && s->marks >= MARK_TYPE)
        str_add_char(out, info->type == FILE_PIPE ? '|' : '@');
    else if (info->type == FILE_REGULAR && (info->mode & 0111) && s->marks == MARK_ALL)
        str_add_char(out, '*');
}

static short_text figure(const ls_file *f, uint64_t number, size_unit unit)
{
    return f->is_unknown ? (short_text){ "?" } : size_text(number, unit);
}

#define PLAIN ((size_unit){ .bytes = 1 })

static void add_figures(const ls_style *s, str *out, const ls_file *f, const widths *w)
{
    if (s->shows_inode)
        str_printf(out, "%*s ", (int)w->inode, figure(f, f->info.inode, PLAIN).text);
    if (s->shows_blocks)
        str_printf(out, "%*s ", (int)w->blocks, figure(f, file_blocks(&f->info) * 512, s->block_unit).text);
}

static void add_file_name(ls_style *s, str *out, const ls_file *f, const widths *w, bool colors)
{
    const char *color = colors ? color_of(&f->info) : NULL;
    if (w->pads_names && !gets_quotes(s, f->as.name))
        str_add_char(out, ' ');
    if (color)
        str_printf(out, "%s\033[%sm", s->has_colored ? "" : "\033[0m", color);
    s->has_colored |= color != NULL;
    add_name(s, out, f->as.name);
    str_add_text(out, color ? "\033[0m" : "");
    if (!f->target)
        add_mark(s, out, &f->info);
}

static void add_time(ls_style *s, str *out, const ls_file *f)
{
    int64_t time = ls_time(s, &f->info);
    size_t start = out->len;
    time_add(&s->face, out, time_is_recent(time, s->now) ? s->recent_format : s->old_format, time);
    if (f->is_unknown || s->which_time == 'b') {
        size_t width = utf8_width((span){ str_text(out) + start, out->len - start });
        out->len = start;
        str_printf(out, "%*s", (int)width, "?");
    }
}

static void add_long(ls_style *s, str *out, const ls_file *f, const widths *w)
{
    short_text mode = mode_text(f->info.type, f->info.mode);
    if (f->is_unknown)
        memset(mode.text + 1, '?', 9);
    str_printf(out, "%s %*s ", mode.text, (int)w->links, figure(f, f->info.links, PLAIN).text);
    for (int i = 0; i < s->shows_owner + s->shows_group + s->shows_author; i++)
        str_add_text(out, f->is_unknown ? "?    " : s->shows_numbers ? "1000 " : OWNER_NAME " ");
    str_printf(out, "%s%*s ", s->shows_context ? "? " : "", (int)w->size,
               figure(f, (uint64_t)f->info.size, s->size_unit).text);
    add_time(s, out, f);
    str_add_char(out, ' ');
    add_file_name(s, out, f, w, s->colors);
    if (!f->target)
        return;
    str_add_text(out, " -> ");
    add_name(s, out, f->target);
    if (f->leads_somewhere && s->marks != MARK_SLASH)
        add_mark(s, out, &f->target_info);
}

static void set_cell(ls_style *s, str *out, const ls_file *f, const widths *w, bool colors)
{
    out->len = 0;
    add_figures(s, out, f, w);
    if (s->layout == LS_LONG) {
        add_long(s, out, f, w);
        return;
    }
    str_add_text(out, s->shows_context ? "? " : "");
    add_file_name(s, out, f, w, colors);
}

static widths measure(const ls_style *s, const ls_file *files, size_t count)
{
    widths w = { 0 };
    bool aligns = s->layout == LS_LONG || ((s->layout == LS_COLUMNS || s->layout == LS_ACROSS) && s->width);
    bool may_quote = aligns && (s->quoting == QUOTE_SHELL || s->quoting == QUOTE_SHELL_ESCAPE);
    for (const ls_file *f = files; f < files + count && s->layout != LS_COMMAS; f++) {
        if (s->shows_inode)
            w.inode = most(w.inode, strlen(figure(f, f->info.inode, PLAIN).text));
        if (s->shows_blocks)
            w.blocks = most(w.blocks, strlen(figure(f, file_blocks(&f->info) * 512, s->block_unit).text));
        if (s->layout == LS_LONG) {
            w.links = most(w.links, strlen(figure(f, f->info.links, PLAIN).text));
            w.size = most(w.size, strlen(figure(f, (uint64_t)f->info.size, s->size_unit).text));
        }
        w.pads_names |= may_quote && gets_quotes(s, f->as.name);
    }
    return w;
}

enum { GAP = 2, NARROWEST_COLUMN = 3 };

/* Whether the cells fit in this many columns, whose widths go in `room`. */
static bool columns_fit(const ls_style *s, const size_t *cells, size_t count, size_t columns, size_t *room)
{
    size_t rows = (count + columns - 1) / columns;
    size_t total = columns * NARROWEST_COLUMN;
    bool grew = false;
    for (size_t i = 0; i < columns; i++)
        room[i] = NARROWEST_COLUMN;
    for (size_t i = 0; i < count && (columns == 1 || !grew || total < s->width); i++) {
        size_t column = s->layout == LS_COLUMNS ? i / rows : i % columns;
        size_t needed = cells[i] + (column + 1 < columns ? GAP : 0);
        if (needed > room[column]) {
            total += needed - room[column];
            room[column] = needed;
            grew = true;
        }
    }
    return columns == 1 || !grew || total < s->width;
}

static void indent(ls_style *s, size_t from, size_t to)
{
    while (from < to) {
        bool tab = s->tab_size && to / s->tab_size > (from + 1) / s->tab_size;
        put_char(&s->c->out, tab ? '\t' : ' ');
        from += tab ? s->tab_size - from % s->tab_size : 1;
    }
}

static void print_grid(ls_style *s, const ls_file *files, size_t count, const widths *w, const size_t *cells, str *cell)
{
    size_t columns = s->width / NARROWEST_COLUMN + (s->width % NARROWEST_COLUMN != 0);
    columns = columns < count ? columns : count;
    size_t *room = task_resize_array(NULL, columns, sizeof *room);
    for (; !columns_fit(s, cells, count, columns, room); columns--)
        task_poll();
    size_t rows = (count + columns - 1) / columns;
    for (size_t row = 0; row < rows; row++) {
        size_t start = 0, end = 0;
        for (size_t column = 0; column < columns; start += room[column++]) {
            size_t i = s->layout == LS_COLUMNS ? column * rows + row : row * columns + column;
            if (i >= count)
                break;
            indent(s, end, start);
            set_cell(s, cell, &files[i], w, s->colors);
            put_span(&s->c->out, str_span(cell));
            end = start + cells[i];
        }
        put_char(&s->c->out, s->line_end);
    }
    task_free(room);
}

static void print_flowing(ls_style *s, const ls_file *files, size_t count, const widths *w, const size_t *cells,
                          str *cell)
{
    for (size_t i = 0, at = 0; i < count; at += cells[i++]) {
        bool fits = !s->width || at + cells[i] + GAP < s->width;
        if (i) {
            put_char(&s->c->out, s->layout == LS_COMMAS ? ',' : ' ');
            put_char(&s->c->out, (char)(fits ? ' ' : s->line_end));
            at = fits ? at + GAP : 0;
        }
        set_cell(s, cell, &files[i], w, s->colors);
        put_span(&s->c->out, str_span(cell));
    }
    put_char(&s->c->out, s->line_end);
}

void ls_print(ls_style *s, const ls_file *files, size_t count, size_t others)
{
    widths w = measure(s, files, count + others);
    str cell = { 0 };
    bool one_a_line = s->layout == LS_LINES || s->layout == LS_LONG;
    size_t *cells = one_a_line ? NULL : task_resize_array(NULL, count + 1, sizeof *cells);
    for (size_t i = 0; i < count; i++, task_poll()) {
        set_cell(s, &cell, &files[i], &w, one_a_line && s->colors);
        if (cells) {
            cells[i] = utf8_width(str_span(&cell));
        } else {
            put_span(&s->c->out, str_span(&cell));
            put_char(&s->c->out, s->line_end);
        }
    }
    if (cells && count)
        (s->layout == LS_COMMAS || !s->width ? print_flowing : print_grid)(s, files, count, &w, cells, &cell);
    task_free(cells);
    str_free(&cell);
}

void ls_print_heading(ls_style *s, const char *path)
{
    str text = { 0 };
    add_name(s, &text, path);
    put_format(&s->c->out, "%s:\n", str_text(&text));
    str_free(&text);
}
