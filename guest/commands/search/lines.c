#include "commands/search/lines.h"

#include "regex/scan.h"

typedef struct {
    const line_search *how;
    char delimiter;
    line_tally tally;
    span text;            /* whole lines, of which the first may be left from the last buffer, for context */
    uint64_t offset;      /* of the text in the input */
    size_t at;            /* where the search goes on */
    size_t shown_to;      /* no context comes from before this */
    uint64_t next_offset; /* just after the last line that was shown */
    size_t counted_to;
    uint64_t line_number; /* at `counted_to` */
    uint64_t after_left;
} searcher;

static size_t past(const searcher *s, size_t line_end)
{
    return line_end + (line_end < s->text.len);
}

static void count_lines_to(searcher *s, size_t at)
{
    if (s->how->numbered)
        s->line_number += scan_count((span){ s->text.ptr + s->counted_to, at - s->counted_to }, s->delimiter);
    s->counted_to = at;
}

static void show(searcher *s, size_t start, size_t end, bool selected)
{
    count_lines_to(s, start);
    uint64_t offset = s->offset + start;
    found_line line = { s->text, start, end, s->line_number, offset, selected, offset != s->next_offset };
    s->shown_to = past(s, end);
    s->next_offset = s->offset + s->shown_to;
    s->how->show(s->how->printer, &line);
}

static void show_next_as_context(searcher *s)
{
    show(s, s->shown_to, scan_find(s->text, s->shown_to, s->delimiter), false);
}

static void show_after_context(searcher *s, size_t limit)
{
    for (; s->after_left && s->shown_to < limit; s->after_left--)
        show_next_as_context(s);
}

/* Where the context before the line at `at` starts. */
static size_t context_start(const searcher *s, size_t at)
{
    for (uint64_t left = s->how->before; left && at > s->shown_to; left--)
        at = scan_back(s->text.ptr, s->shown_to, at - 1, s->delimiter);
    return at;
}

static bool is_sated(const searcher *s)
{
    return s->tally.selected >= s->how->most || s->tally.selected_unseen;
}

static void select_line(searcher *s, size_t start, size_t end)
{
    s->tally.selected++;
    s->at = past(s, end);
    if (!s->how->show)
        return;
    if (s->tally.nul_offset != NO_OFFSET) {
        s->tally.selected_unseen = true;
        s->after_left = 0;
        return;
    }
    show_after_context(s, start);
    for (s->shown_to = context_start(s, start); s->shown_to < start;)
        show_next_as_context(s);
    show(s, start, end, true);
    s->after_left = s->how->show_all ? UINT64_MAX : s->how->after;
}

/* The lines that the next match covers, and those of any further match that starts in them. */
static bool find_block(const searcher *s, regex_group *block)
{
    bool found = false;
    regex_group match;
    for (size_t from = s->at; matcher_find(s->how->matcher, s->text, from, &match, 1);) {
        size_t start = scan_back(s->text.ptr, s->at, match.start, s->delimiter);
        if (start == s->text.len || (found && start > block->end))
            break;
        block->start = found ? block->start : start;
        block->end = scan_find(s->text, match.end - (match.end > match.start), s->delimiter);
        from = match.end + (match.end == match.start);
        found = true;
    }
    return found;
}

static void search_text(searcher *s)
{
    const line_search *how = s->how;
    while (s->at < s->text.len && !is_sated(s)) {
        regex_group line;
        bool found = how->across_lines ? find_block(s, &line) : matcher_find_line(how->matcher, s->text, s->at, &line);
        if (found && !how->invert) {
            select_line(s, line.start, line.end);
            continue;
        }
        while (how->invert && s->at < (found ? line.start : s->text.len) && !is_sated(s))
            select_line(s, s->at, scan_find(s->text, s->at, s->delimiter));
        if (!is_sated(s))
            s->at = found ? past(s, line.end) : s->text.len;
    }
    if (s->tally.nul_offset == NO_OFFSET)
        show_after_context(s, s->text.len);
}

/* Looks for NUL in the bytes that have just come. Returns false if the input is to end. */
static bool check_for_nul(searcher *s, reader *in, size_t from)
{
    span held = { in->buffer + in->start, in->end - in->start };
    for (size_t at = from; s->how->on_nul != NUL_IS_TEXT && (at = scan_find(held, at, '\0')) < held.len;) {
        if (s->tally.nul_offset == NO_OFFSET)
            s->tally.nul_offset = s->offset + at;
        if (s->how->on_nul == NUL_ENDS_INPUT)
            return false;
        in->buffer[in->start + at] = s->delimiter;
    }
    return true;
}

/* Reads until the text has a whole line after `at`. */
static bool read_more(searcher *s, reader *in)
{
    size_t whole = 0;
    while (whole <= s->at) {
        size_t held = in->end - in->start;
        if (!reader_fill(in)) {
            whole = held;
            break;
        }
        if (!check_for_nul(s, in, held))
            return false;
        size_t after_last = scan_back(in->buffer + in->start, held, in->end - in->start, s->delimiter);
        whole = after_last > held && !s->how->across_lines ? after_last : 0;
    }
    if (whole > s->at)
        s->text = (span){ in->buffer + in->start, whole };
    return whole > s->at;
}

static void drop_text(searcher *s, reader *in, size_t len)
{
    count_lines_to(s, len);
    in->start += len;
    s->offset += len;
    s->at = s->text.len - len;
    s->shown_to = s->counted_to = 0;
}

line_tally search_lines(const line_search *how, reader *in)
{
    searcher s = { .how = how, .delimiter = how->matcher->delimiter, .next_offset = NO_OFFSET, .line_number = 1 };
    s.tally.nul_offset = NO_OFFSET;
    s.after_left = how->show && how->show_all ? UINT64_MAX : 0;
    while (read_more(&s, in)) {
        search_text(&s);
        if (is_sated(&s) && (!s.after_left || s.tally.nul_offset != NO_OFFSET)) {
            in->start += s.at;
            break;
        }
        drop_text(&s, in, how->show ? context_start(&s, s.text.len) : s.text.len);
    }
    if (!is_sated(&s) && in->at_end)
        in->start = in->end;
    s.tally.bytes = s.offset + s.at;
    return s.tally;
}
