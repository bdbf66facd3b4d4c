/* rg's output: lines, matches, replacements, counts and JSON. */
#include "commands/lib/utf8.h"
#include "commands/search/rg.h"
#include "regex/scan.h"

#include <inttypes.h>

#define PAINT_PATH "\33[0m\33[35m"
#define PAINT_NUMBER "\33[0m\33[32m"
#define PAINT_MATCH "\33[0m\33[1m\33[31m"
#define PAINT_PLAIN "\33[0m"

static void send_pending(rg_printer *p)
{
    put(p->out, p->pending.ptr, p->pending.len);
    p->file.bytes_printed += p->pending.len;
    p->pending.len = 0;
}

/* ---- Matches ---- */

static bool is_name_char(char c)
{
    return c > 0 && char_is((uint32_t)c, CLASS_WORD);
}

static void add_group(rg_printer *p, span subject, span name)
{
    size_t number = 0, digits = 0;
    for (; digits < name.len && name.ptr[digits] >= '0' && name.ptr[digits] <= '9' && number < 1 << 20; digits++)
        number = number * 10 + (size_t)(name.ptr[digits] - '0');
    if (digits < name.len)
        number = (size_t)matcher_group_named(p->matcher, name);
    if (number <= matcher_group_count(p->matcher) && p->groups[number].end != REGEX_UNSET)
        str_add(&p->replaced, subject.ptr + p->groups[number].start, p->groups[number].end - p->groups[number].start);
}

static void add_replacement(rg_printer *p, span subject)
{
    for (const char *at = p->replacement; *at;) {
        bool braced = at[0] == '$' && at[1] == '{';
        span name = { at + 1 + braced, 0 };
        while (*at == '$' && is_name_char(name.ptr[name.len]))
            name.len++;
        if (name.len && (!braced || name.ptr[name.len] == '}')) {
            add_group(p, subject, name);
            at = name.ptr + name.len + braced;
        } else {
            str_add_char(&p->replaced, *at);
            at += at[0] == '$' && at[1] == '$' ? 2 : 1;
        }
    }
}

static void add_match(rg_printer *p, size_t start, size_t end)
{
    if (p->match_count == p->match_capacity) {
        p->match_capacity = 2 * p->match_capacity + 8;
        p->matches = task_resize_array(p->matches, p->match_capacity, sizeof *p->matches);
    }
    p->matches[p->match_count++] = (regex_group){ start, end };
}

/* Returns the line's text, after any replacing, with p->matches as offsets into it. */
static span find_matches(rg_printer *p, const found_line *line, span text)
{
    span subject = p->across_lines ? line->text : text;
    size_t base = p->across_lines ? line->start : 0, done = base, limit = base + text.len;
    size_t wanted = p->replacement ? matcher_group_count(p->matcher) + 1 : 1;
    if (!p->groups)
        p->groups = task_resize_array(NULL, wanted, sizeof *p->groups);
    p->replaced.len = 0;
    for (size_t from = base; from <= limit && matcher_find(p->matcher, subject, from, p->groups, wanted);) {
        regex_group match = p->groups[0];
        from = match.end + (match.end == match.start);
        if (match.start > limit || (match.end == done && p->match_count))
            continue;
        match.end = match.end > limit && p->mode != PRINT_JSON ? limit : match.end;
        if (p->replacement) {
            str_add(&p->replaced, subject.ptr + done, match.start - done);
            size_t start = p->replaced.len;
            add_replacement(p, subject);
            add_match(p, start, p->replaced.len);
        } else {
            add_match(p, match.start - base, match.end - base);
        }
        done = match.end;
    }
    if (!p->replacement)
        return text;
    str_add(&p->replaced, subject.ptr + done, limit - done);
    return str_span(&p->replaced);
}

/* ---- Lines ---- */

static void add_painted(rg_printer *p, const char *paint, span text)
{
    if (p->color)
        str_add_text(&p->pending, paint);
    str_add(&p->pending, text.ptr, text.len);
    if (p->color)
        str_add_text(&p->pending, PAINT_PLAIN);
}

static void add_path(rg_printer *p, const char *after)
{
    add_painted(p, PAINT_PATH, span_of(p->path));
    str_add(&p->pending, p->nul_after_name ? "" : after, p->nul_after_name ? 1 : strlen(after));
}

static void add_number(rg_printer *p, const char *paint, uint64_t number, const char *after)
{
    char digits[20];
    size_t at = sizeof digits;
    do
        digits[--at] = (char)('0' + number % 10);
    while (number /= 10);
    add_painted(p, paint, (span){ digits + at, sizeof digits - at });
    str_add_text(&p->pending, after);
}

/* Adds the text from `start` to `end`, which holds no line's end, with its matches painted. */
static void add_content(rg_printer *p, span text, size_t start, size_t end)
{
    while (p->trim && start < end && text.ptr[start] > 0 && char_is((uint32_t)text.ptr[start], CLASS_SPACE))
        start++;
    bool too_long = p->most_columns && end - start > p->most_columns;
    if (too_long)
        end = start + (p->preview ? utf8_offset((span){ text.ptr + start, end - start }, (size_t)p->most_columns) : 0);
    for (size_t i = 0; p->color && i < p->match_count; i++) {
        size_t from = p->matches[i].start > start ? p->matches[i].start : start;
        size_t to = p->matches[i].end < end ? p->matches[i].end : end;
        if (from < to) {
            str_add(&p->pending, text.ptr + start, from - start);
            add_painted(p, PAINT_MATCH, (span){ text.ptr + from, to - from });
            start = to;
        }
    }
    str_add(&p->pending, text.ptr + start, end - start);
    if (too_long)
        str_add_text(&p->pending, p->preview ? " [... omitted end of long line]" : "[Omitted long matching line]");
    str_add_char(&p->pending, p->matcher->delimiter);
}

/* Prints `part` of the text, a line at a time. `match` gives the column, and may be NULL. */
static void print_part(rg_printer *p, const found_line *line, span text, regex_group part, const regex_group *match)
{
    const char *mark = line->selected ? p->match_mark : p->context_mark;
    char delimiter = p->matcher->delimiter;
    uint64_t number = line->number + (p->across_lines ? scan_count((span){ text.ptr, part.start }, delimiter) : 0);
    for (size_t at = part.start, end; at <= part.end; at = end + 1) {
        end = p->across_lines ? scan_find((span){ text.ptr, part.end }, at, delimiter) : part.end;
        if (p->names && !p->heading)
            add_path(p, mark);
        if (p->numbers)
            add_number(p, PAINT_NUMBER, number++, mark);
        if (p->columns && match)
            add_number(p, PAINT_PLAIN, match->start - scan_back(text.ptr, 0, match->start, delimiter) + 1, mark);
        if (p->offsets)
            add_number(p, PAINT_PLAIN, line->offset + at, mark);
        add_content(p, text, at, end);
        send_pending(p);
    }
}

static void print_lines(rg_printer *p, const found_line *line, span text)
{
    bool by_heading = p->heading && p->names && !p->printed_in_file;
    if (p->heading && !p->printed_in_file && p->printed_any)
        str_add_char(&p->pending, '\n');
    else if (p->group_separator && line->after_gap && p->printed_any)
        str_printf(&p->pending, "%s\n", p->group_separator);
    if (by_heading)
        add_path(p, "\n");
    if (!p->match_count || (!p->only_matches && !p->line_per_match)) {
        print_part(p, line, text, (regex_group){ 0, text.len }, p->match_count ? p->matches : NULL);
        return;
    }
    for (const regex_group *match = p->matches; match < p->matches + p->match_count; match++) {
        regex_group around = { scan_back(text.ptr, 0, match->start, p->matcher->delimiter),
                               scan_find(text, match->start, p->matcher->delimiter) };
        print_part(p, line, text, p->only_matches ? *match : around, match);
    }
}

/* ---- JSON ---- */

static void add_base64(str *out, span data)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < data.len; at += 3) {
        uint32_t bits = 0;
        for (size_t i = at; i < at + 3; i++)
            bits = bits << 8 | (i < data.len ? (uint8_t)data.ptr[i] : 0);
        for (size_t i = 0; i < 4; i++)
            str_add_char(out, at + i <= data.len ? digits[bits >> (18 - 6 * i) & 63] : '=');
    }
}

static void add_json_data(str *out, const char *key, span data)
{
    static const char special[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    bool is_text = scan_utf8(data, 0) == data.len;
    str_printf(out, "\"%s\":{\"%s\":\"", key, is_text ? "text" : "bytes");
    if (!is_text)
        add_base64(out, data);
    for (size_t at = 0; is_text && at < data.len; at++) {
        const char *found = memchr(special, data.ptr[at], sizeof special - 1);
        if (found)
            str_printf(out, "\\%c", letters[found - special]);
        else if ((uint8_t)data.ptr[at] < ' ')
            str_printf(out, "\\u%04x", data.ptr[at]);
        else
            str_add_char(out, data.ptr[at]);
    }
    str_add_text(out, "\"}");
}

static void begin_event(rg_printer *p, const char *type)
{
    str_printf(&p->pending, "{\"type\":\"%s\",\"data\":{", type);
    add_json_data(&p->pending, "path", span_of(p->path));
}

static void print_json_line(rg_printer *p, const found_line *line, span text)
{
    str *out = &p->pending;
    if (!p->printed_in_file) {
        begin_event(p, "begin");
        str_add_text(out, "}}\n");
    }
    begin_event(p, line->selected ? "match" : "context");
    str_add_char(out, ',');
    add_json_data(out, "lines", (span){ text.ptr, text.len + (line->end < line->text.len) });
    str_printf(out, ",\"line_number\":%" PRIu64 ",\"absolute_offset\":%" PRIu64 ",\"submatches\":[", line->number,
               line->offset);
    for (const regex_group *match = p->matches; match != p->matches + p->match_count; match++) {
        str_add_text(out, match > p->matches ? ",{" : "{");
        add_json_data(out, "match", (span){ text.ptr + match->start, match->end - match->start });
        str_printf(out, ",\"start\":%zu,\"end\":%zu}", match->start, match->end);
    }
    str_add_text(out, "]}}\n");
    send_pending(p);
}

/* Times are left at zero, so that a replay prints the same. */
#define NO_TIME "{\"secs\":0,\"nanos\":0,\"human\":\"0.000000s\"}"

static void add_json_stats(str *out, const rg_stats *s)
{
    str_printf(out,
               "\"stats\":{\"elapsed\":" NO_TIME ",\"searches\":%" PRIu64 ",\"searches_with_match\":%" PRIu64
               ",\"bytes_searched\":%" PRIu64 ",\"bytes_printed\":%" PRIu64 ",\"matched_lines\":%" PRIu64
               ",\"matches\":%" PRIu64 "}",
               s->searches, s->searches_with_match, s->bytes_searched, s->bytes_printed, s->matched_lines, s->matches);
}

/* ---- Files ---- */

void rg_begin_file(rg_printer *p, const char *path)
{
    p->path = path;
    p->printed_in_file = false;
    p->file = (rg_stats){ .searches = 1 };
}

void rg_show_line(void *printer, const found_line *line)
{
    rg_printer *p = printer;
    span text = { line->text.ptr + line->start, line->end - line->start };
    p->match_count = 0;
    if (line->selected != p->inverted &&
        (p->mode != PRINT_LINES || p->counts_matches || p->color || p->columns || p->only_matches || p->replacement))
        text = find_matches(p, line, text);
    p->file.matches += line->selected ? p->match_count : 0;
    if (p->mode == PRINT_NOTHING)
        return;
    (p->mode == PRINT_JSON ? print_json_line : print_lines)(p, line, text);
    p->printed_any = p->printed_in_file = true;
}

void rg_end_file(rg_printer *p, const line_tally *tally)
{
    rg_stats *file = &p->file, *total = &p->total;
    file->searches_with_match = tally->selected > 0;
    file->matched_lines = tally->selected;
    file->bytes_searched = tally->bytes;
    if (p->mode == PRINT_JSON && p->printed_in_file) {
        begin_event(p, "end");
        str_add_text(&p->pending, ",\"binary_offset\":null,");
        add_json_stats(&p->pending, file);
        str_add_text(&p->pending, "}}\n");
    } else if (p->mode == PRINT_LINES && tally->selected && tally->nul_offset != NO_OFFSET) {
        if (p->names)
            add_path(p, ": ");
        str_printf(&p->pending, "%s (found \"\\0\" byte around offset %" PRIu64 ")\n",
                   tally->selected_unseen ? "binary file matches"
                                          : "WARNING: stopped searching binary file after match",
                   tally->nul_offset);
    }
    total->searches++;
    total->searches_with_match += file->searches_with_match;
    total->bytes_searched += file->bytes_searched;
    total->bytes_printed += file->bytes_printed;
    total->matched_lines += file->matched_lines;
    total->matches += file->matches;
    send_pending(p);
}

void rg_print_summary(rg_printer *p, bool named, uint64_t count)
{
    if (named)
        add_path(p, count == NO_OFFSET ? "\n" : ":");
    if (count != NO_OFFSET)
        str_printf(&p->pending, "%" PRIu64 "\n", count);
    send_pending(p);
}

void rg_print_stats(rg_printer *p)
{
    const rg_stats *s = &p->total;
    if (p->mode == PRINT_JSON) {
        str_add_text(&p->pending, "{\"data\":{\"elapsed_total\":" NO_TIME ",");
        add_json_stats(&p->pending, s);
        str_add_text(&p->pending, "},\"type\":\"summary\"}\n");
    } else {
        str_printf(&p->pending,
                   "\n%" PRIu64 " matches\n%" PRIu64 " matched lines\n%" PRIu64 " files contained matches\n%" PRIu64
                   " files searched\n%" PRIu64 " bytes printed\n%" PRIu64
                   " bytes searched\n0.000000 seconds spent searching\n0.000000 seconds\n",
                   s->matches, s->matched_lines, s->searches_with_match, s->searches, s->bytes_printed,
                   s->bytes_searched);
    }
    send_pending(p);
}
