/* Finding a hunk's place, applying it, and writing it out again when it has none. */
#include "commands/text/patch.h"

void patch_reverse(file_patch *patch)
{
    patch_side first = patch->sides[0];
    patch->sides[0] = patch->sides[1];
    patch->sides[1] = first;
    for (patch_hunk *h = patch->hunks; h && h < patch->hunks + patch->count; h++) {
        *h = (patch_hunk){
            { h->start[1], h->start[0] }, { h->length[1], h->length[0] }, h->heading, h->lines, h->count
        };
        for (patch_line *line = h->lines; line < h->lines + h->count; line++)
            line->mark = (char)(line->mark == '-' ? '+' : line->mark == '+' ? '-' : ' ');
    }
}

static int64_t context_at(const patch_hunk *hunk, bool end)
{
    size_t count = 0;
    while (count < hunk->count && hunk->lines[end ? hunk->count - 1 - count : count].mark == ' ')
        count++;
    return (int64_t)count;
}

int64_t patch_context(const patch_hunk *hunk)
{
    return (int64_t)larger((size_t)context_at(hunk, false), (size_t)context_at(hunk, true));
}

static span skip_gap(span s)
{
    while (s.len && is_gap(*s.ptr))
        s = span_from(s, 1);
    return s;
}

/* Any run of blanks matches any other, and those at the end do not count. */
static bool loosely_equal(span a, span b)
{
    for (;; a = span_from(a, 1), b = span_from(b, 1)) {
        span x = skip_gap(a), y = skip_gap(b);
        if (!x.len || !y.len)
            return x.len == y.len;
        if ((x.len == a.len) != (y.len == b.len) || *x.ptr != *y.ptr)
            return false;
        a = x;
        b = y;
    }
}

static bool fits(const patch_target *t, const patch_hunk *hunk, int64_t line, int64_t skip_first, int64_t skip_last)
{
    task_poll();
    for (size_t i = (size_t)skip_first, at = (size_t)(line - 1) + i; i + (size_t)skip_last < hunk->count; i++) {
        if (hunk->lines[i].mark == '+')
            continue;
        if (at >= (size_t)t->count ||
            !(t->loose_blanks ? loosely_equal : span_equal)(t->lines[at++], hunk->lines[i].text))
            return false;
    }
    return true;
}

/* A hunk with less context at one end than at the other belongs at that end of the file. */
static int64_t search(const patch_target *t, const patch_hunk *hunk, int64_t fuzz)
{
    int64_t guess = hunk->start[0] + t->drift, before = context_at(hunk, false), context = patch_context(hunk);
    int64_t skip_first = fuzz + before - context, skip_last = fuzz + context_at(hunk, true) - context;
    int64_t lowest = t->copied + 1, highest = t->count - hunk->length[0] + 1;
    if (!hunk->length[0])
        return guess;
    if (skip_first < 0 && hunk->start[0] <= 1)
        return t->copied <= before && fits(t, hunk, 1, 0, skip_last);
    skip_first = skip_first < 0 ? 0 : skip_first;
    if (skip_last < 0)
        return highest >= lowest && fits(t, hunk, highest, skip_first, 0) ? highest : 0;
    highest += skip_last;
    for (int64_t away = guess > highest ? guess - highest : 0; guess + away <= highest || guess - away >= lowest;
         away++) {
        if (guess + away > 0 && guess + away <= highest && fits(t, hunk, guess + away, skip_first, skip_last))
            return guess + away;
        if (away && guess - away >= lowest && fits(t, hunk, guess - away, skip_first, skip_last))
            return guess - away;
    }
    return 0;
}

int64_t patch_locate(patch_target *target, const patch_hunk *hunk, int64_t fuzz)
{
    int64_t line = search(target, hunk, fuzz);
    if (line > 0)
        target->drift = line - hunk->start[0];
    return line > 0 ? line : 0;
}

static void add_text(patch_target *t, span text)
{
    if (t->result.len && t->result.ptr[t->result.len - 1] != '\n')
        str_add_char(&t->result, '\n');
    str_add(&t->result, text.ptr, text.len);
}

static void copy_to(patch_target *t, int64_t count)
{
    for (; t->copied < count && t->copied < t->count; t->copied++)
        add_text(t, t->lines[t->copied]);
}

bool patch_apply(patch_target *target, const patch_hunk *hunk, int64_t line)
{
    if (line - 1 + context_at(hunk, false) < target->copied)
        return false;
    for (const patch_line *p = hunk->lines; p < hunk->lines + hunk->count; line += p++->mark != '+') {
        if (p->mark != ' ')
            copy_to(target, line - 1);
        if (p->mark == '+')
            add_text(target, p->text);
        target->copied += p->mark == '-';
    }
    target->growth += hunk->length[1] - hunk->length[0];
    return true;
}

void patch_finish(patch_target *target)
{
    copy_to(target, target->count);
}

static void add_marked(str *out, const char *mark, span text)
{
    str_add_text(out, mark);
    str_add(out, text.ptr, text.len);
    if (!text.len || text.ptr[text.len - 1] != '\n')
        str_add_text(out, "\n\\ No newline at end of file\n");
}

/* The end of the run of changes, or of the one line of context, at `start`. */
static size_t run_end(const patch_hunk *hunk, size_t start, bool *mixed)
{
    size_t end = start + 1;
    for (*mixed = false; hunk->lines[start].mark != ' ' && end < hunk->count && hunk->lines[end].mark != ' '; end++)
        *mixed |= hunk->lines[end].mark != hunk->lines[start].mark;
    return end;
}

static void add_unified(str *out, const patch_hunk *hunk, int64_t growth)
{
    str_add_text(out, "@@");
    for (int f = 0; f < 2; f++) {
        str_printf(out, " %c%lld", "-+"[f], (long long)(hunk->start[f] + growth - !hunk->length[f]));
        if (hunk->length[f] != 1)
            str_printf(out, ",%lld", (long long)hunk->length[f]);
    }
    str_printf(out, " @@%s\n", hunk->heading.ptr);
    bool mixed;
    for (size_t start = 0, end; start < hunk->count; start = end) {
        end = run_end(hunk, start, &mixed);
        for (const char *mark = " -+"; *mark; mark++)
            for (size_t i = start; i < end; i++)
                if (hunk->lines[i].mark == *mark)
                    add_marked(out, (char[]){ *mark, 0 }, hunk->lines[i].text);
    }
}

static void add_context(str *out, const patch_hunk *hunk, int64_t growth, bool normal)
{
    str_printf(out, "***************%s\n", normal ? "" : hunk->heading.ptr);
    for (int f = 0; f < 2; f++) {
        long long first = hunk->start[f] + growth, last = hunk->length[f] ? first + hunk->length[f] - 1 : 0;
        str_add_text(out, f ? "--- " : "*** ");
        if (hunk->length[f] > 1)
            str_printf(out, "%lld,", first);
        str_printf(out, "%lld%s\n", last, f ? normal ? " -----" : " ----" : normal ? "" : " ****");
        bool mixed;
        for (size_t i = 0, end = 0; i < hunk->count; i++) {
            if (i == end)
                end = run_end(hunk, i, &mixed);
            char mark = hunk->lines[i].mark;
            if (mark != "+-"[f])
                add_marked(out, (char[]){ (char)(mixed && !normal ? '!' : mark), ' ', 0 }, hunk->lines[i].text);
        }
    }
}

void patch_add_reject(str *out, const file_patch *patch, const patch_hunk *hunk, int64_t growth, bool first)
{
    static const char *const marks[] = { "***", "---", "+++" };
    bool unified = patch->style == PATCH_UNIFIED;
    for (int f = 0; f < 2 && first; f++) {
        const patch_side *side = &patch->sides[f];
        str_printf(out, "%s %s%s\n", marks[f + unified], side->name ? side->name : "/dev/null",
                   side->name ? side->stamp : "");
    }
    if (unified)
        add_unified(out, hunk, growth);
    else
        add_context(out, hunk, growth, patch->style == PATCH_NORMAL);
}
