/* Cutting text into fields. */
#include "commands/awk/awk.h"
#include "commands/lib/scan.h"
#include "commands/lib/utf8.h"

splitter awk_splitter_for(awk *a, value *separator)
{
    bool is_regex = separator->type == VALUE_PATTERN || separator->type == VALUE_REGEX;
    span text = separator->type == VALUE_PATTERN ? string_span(separator->pattern->source) : text_of(a, separator);
    if (!text.len)
        return (splitter){ .kind = SPLIT_CHARS };
    if (text.len > 1 || is_regex)
        return (splitter){ .kind = SPLIT_REGEX, .pattern = awk_pattern_for(a, separator) };
    return (splitter){ .kind = text.ptr[0] == ' ' ? SPLIT_BLANKS : SPLIT_BYTE, text.ptr[0], text.ptr[0] };
}

static inline bool is_blank(char c)
{
    return (uint8_t)c <= ' ' && (c == ' ' || c == '\t' || c == '\n');
}

/* Bit i is set if the byte at `at` + i is one of the three, for up to sixteen bytes. The text is a string's, whose
 * capacity is a multiple of 16, and so is `at`. */
static inline unsigned separators_at(span text, size_t at, char x, char y, char z)
{
    return block_matches(text.ptr + at, x) | block_matches(text.ptr + at, y) | block_matches(text.ptr + at, z);
}

/* This and the next stop at `limit` fields, and make no calls, which keeps them quick. */
__attribute__((noinline)) static void split_at_blanks(span text, field_bounds *b, size_t limit)
{
    size_t count = b->count, at = b->at;
    for (; count < limit; count++) {
        while (is_blank(text.ptr[at]))
            at++;
        if (at == text.len)
            break;
        size_t start = at, block = at & ~(size_t)15;
        unsigned bits = separators_at(text, block, ' ', '\t', '\n') >> (at - block) << (at - block);
        while (!bits && block + 16 < text.len)
            bits = separators_at(text, block += 16, ' ', '\t', '\n');
        at = block + (size_t)__builtin_ctz(bits | 1U << 16);
        at = at < text.len ? at : text.len;
        b->items[count] = (regex_group){ start, at };
    }
    b->is_complete = at == text.len;
    b->count = count;
    b->at = at;
}

__attribute__((noinline)) static void split_at_byte(const splitter *how, span text, field_bounds *b, size_t limit)
{
    size_t count = b->count, at = b->at, block = at & ~(size_t)15;
    char x = how->byte, y = how->other_byte;
    unsigned bits = separators_at(text, block, x, y, y) >> (at - block) << (at - block);
    for (; count < limit && at <= text.len; bits &= bits - 1) {
        while (!bits && block + 16 < text.len)
            bits = separators_at(text, block += 16, x, y, y);
        size_t end = block + (size_t)__builtin_ctz(bits | 1U << 16);
        end = end < text.len ? end : text.len;
        b->items[count++] = (regex_group){ at, end };
        at = end + 1;
    }
    b->is_complete = at > text.len;
    b->count = count;
    b->at = at;
}

static size_t after_chars(const awk *a, span text, size_t at, size_t count)
{
    span rest = { text.ptr + at, text.len - at };
    return at + (!a->by_bytes ? utf8_offset(rest, count) : count < rest.len ? count : rest.len);
}

static void add_field(field_bounds *b, size_t start, size_t end, size_t next, bool is_last)
{
    b->items[b->count++] = (regex_group){ start, end };
    b->at = next;
    b->is_complete = is_last;
}

static void split_at_regex(awk *a, regex *re, span text, field_bounds *b)
{
    regex_group match;
    for (size_t from = b->at; from < text.len && regex_find(re, text, from, &match, 1);) {
        if (match.end > match.start) {
            add_field(b, b->at, match.start, match.end, false);
            return;
        }
        from = after_chars(a, text, match.end, 1);
    }
    add_field(b, b->at, text.len, text.len, true);
}

/* An empty match right after a field is no field. */
static void split_by_content(awk *a, regex *re, span text, field_bounds *b)
{
    regex_group match;
    bool found = regex_find(re, text, b->at, &match, 1);
    if (found && b->count && match.end == b->at)
        found = b->at < text.len && regex_find(re, text, after_chars(a, text, b->at, 1), &match, 1);
    if (found)
        add_field(b, match.start, match.end, match.end, false);
    b->is_complete = !found;
}

static void split_by_width(const awk *a, const splitter *how, span text, field_bounds *b)
{
    if (b->count == how->width_count || b->at == text.len) {
        b->is_complete = true;
        return;
    }
    size_t start = after_chars(a, text, b->at, how->widths[b->count].skip);
    size_t end = after_chars(a, text, start, how->widths[b->count].width);
    add_field(b, start, end, end, false);
}

/* A quoted field's bounds take in its quotes. */
static void split_csv(span text, field_bounds *b)
{
    const char *end = text.ptr + text.len, *at = text.ptr + b->at;
    if (*at == '"') {
        for (at++; (at = scan_to(at, end, '"')) < end && ++at < end && *at != ',';)
            at += *at == '"';
    } else {
        at = scan_to(at, end, ',');
    }
    add_field(b, b->at, (size_t)(at - text.ptr), (size_t)(at - text.ptr) + 1, at == end);
}

static void split_one(awk *a, const splitter *how, span text, field_bounds *b)
{
    value held = how->pattern;
    if (how->kind == SPLIT_CSV) {
        split_csv(text, b);
    } else if (how->kind == SPLIT_REGEX) {
        split_at_regex(a, awk_regex_of(a, &held), text, b);
    } else if (how->kind == SPLIT_CONTENT) {
        split_by_content(a, awk_regex_of(a, &held), text, b);
    } else if (how->kind == SPLIT_WIDTHS) {
        split_by_width(a, how, text, b);
    } else {
        size_t end = after_chars(a, text, b->at, 1);
        add_field(b, b->at, end, end, end == text.len);
    }
}

void awk_split(awk *a, const splitter *how, span text, field_bounds *b, size_t wanted)
{
    b->is_complete |= !text.len;
    while (!b->is_complete && b->count < wanted) {
        if (b->count == b->capacity) {
            b->capacity = 2 * b->capacity + 32;
            b->items = task_resize_array(b->items, b->capacity, sizeof *b->items);
        }
        size_t limit = wanted < b->capacity ? wanted : b->capacity;
        if (how->kind == SPLIT_BLANKS)
            split_at_blanks(text, b, limit);
        else if (how->kind == SPLIT_BYTE)
            split_at_byte(how, text, b, limit);
        else
            split_one(a, how, text, b);
    }
}

value awk_field_value(awk *a, const splitter *how, span text, regex_group bounds)
{
    span field = { text.ptr + bounds.start, bounds.end - bounds.start };
    string *s = awk_string_of(a, field);
    if (how->kind == SPLIT_CSV && s->data[0] == '"') {
        s->len = 0;
        for (size_t at = 1; at < field.len; at++) {
            if (field.ptr[at] == '"' && at + 1 == field.len)
                break;
            s->data[s->len++] = field.ptr[at];
            at += field.ptr[at] == '"' && field.ptr[at + 1] == '"';
        }
        s->data[s->len] = 0;
    }
    return text_value_take(s, VALUE_INPUT);
}
