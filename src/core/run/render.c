/* A result as text for the model, within a budget. */
#include "core/run/render.h"

#include "core/base/json.h"
#include "core/base/utf8.h"
#include "core/run/result.h"

#include <stdio.h>

/* The largest keeps sums and products of sizes within 32 bits. */
enum { LEAST_BUDGET = 200, LARGEST_BUDGET = 1 << 27 };

typedef enum { STDOUT, STDERR, VALUE, ERROR, NOTES, CALLS, SECTION_COUNT } section_kind;

typedef struct {
    const char *label;
    bytes source;
    size_t need, room; /* in code points, with the label and a newline */
} section;

/* Plain text */

static bytes first_chars(bytes text, size_t count)
{
    size_t at = 0;
    for (; count && at < text.len; count--) {
        size_t len = utf8_char_len(bytes_from(text, at));
        at += len ? len : 1;
    }
    return (bytes){ text.ptr, at };
}

static bytes last_chars(bytes text, size_t count)
{
    size_t at = text.len;
    for (; count && at; count--) {
        size_t len = 1;
        while (len < 4 && len < at && (text.ptr[at - len] & 0xC0) == 0x80)
            len++;
        at -= utf8_char_len(bytes_from(text, at - len)) == len ? len : 1;
    }
    return bytes_from(text, at);
}

/* These two give up a part of a line, if that costs less than a quarter. */
static bytes end_at_line(bytes head)
{
    for (size_t len = head.len; len > head.len - head.len / 4; len--)
        if (head.ptr[len - 1] == '\n')
            return (bytes){ head.ptr, len };
    return head;
}

static bytes start_at_line(bytes tail)
{
    const char *newline = memchr(tail.ptr, '\n', tail.len / 4);
    return newline ? bytes_from(tail, (size_t)(newline - tail.ptr) + 1) : tail;
}

/* Keeps the head and the tail. room >= 3. */
static void render_text(bytes text, size_t room, buf *out)
{
    if (first_chars(text, room).len == text.len) {
        utf8_add_repaired(out, text);
        return;
    }
    static const char format[] = "%s[... %zu characters left out ...]\n";
    size_t total = utf8_count(text);
    size_t marker_len = (size_t)snprintf(NULL, 0, format, "\n", total);
    bool is_cramped = room < 2 * marker_len;
    size_t kept = room - (is_cramped ? 3 : marker_len);
    bytes head = end_at_line(first_chars(text, kept - kept / 2)), tail = start_at_line(last_chars(text, kept / 2));
    utf8_add_repaired(out, head);
    if (is_cramped)
        buf_add_text(out, "...");
    else
        buf_printf(out, format, head.ptr[head.len - 1] == '\n' ? "" : "\n",
                   total - utf8_count(head) - utf8_count(tail));
    utf8_add_repaired(out, tail);
}

/* Sections */

static void render_section(section_kind kind, const section *s, size_t room, buf *out)
{
    buf_add_text(out, s->label);
    room -= strlen(s->label);
    if (kind == VALUE)
        render_value(s->source, room, LAST_VALUE_NAME, out);
    else if (kind == CALLS)
        render_calls(s->source, room, out);
    else
        render_text(s->source, room, out);
}

static size_t measure(section_kind kind, const section *s, size_t budget)
{
    if (s->source.len == 0)
        return 0;
    if (kind != CALLS && s->source.len / 4 > budget)
        return budget;
    buf text = { 0 };
    render_section(kind, s, 2 * budget, &text);
    size_t need = text.failed ? budget : utf8_count(buf_bytes(&text)) + 1;
    buf_free(&text);
    return need;
}

/* Shares `room` evenly among the sections in the bit set `among`, but gives none more than it needs. Returns what was
 * given out. */
static size_t share(section *sections, unsigned among, size_t room)
{
    size_t left = room;
    while (among) {
        size_t least = SECTION_COUNT, count = 0;
        for (size_t i = 0; i < SECTION_COUNT; i++)
            if (among >> i & 1 && (count++ == 0 || sections[i].need < sections[least].need))
                least = i;
        sections[least].room = sections[least].need < left / count ? sections[least].need : left / count;
        left -= sections[least].room;
        among &= ~(1U << least);
    }
    return room - left;
}

/* The error and the notes come first. Each of the others is sure of a tenth, which is enough to say that it was cut. */
static void divide(section *sections, size_t budget)
{
    const unsigned first = 1 << ERROR | 1 << NOTES, others = (1 << SECTION_COUNT) - 1 - first;
    size_t reserved = 0;
    for (section_kind kind = 0; kind < SECTION_COUNT; kind++) {
        sections[kind].need = measure(kind, &sections[kind], budget);
        if (others >> kind & 1)
            reserved += sections[kind].need < budget / 10 ? sections[kind].need : budget / 10;
    }
    share(sections, others, budget - share(sections, first, budget - reserved));
}

static void write_error(const hutch_result *result, buf *out)
{
    if (result->status == HUTCH_RAN_PAUSED) {
        buf_add_text(
            out,
            "paused: the script waits for a person to decide on a call, and will then go on. Do not run it again.");
    } else if (result->error.len) {
        buf_add_text(out, "error: ");
        buf_add(out, buf_bytes(&result->error));
    } else if (result->exit_code != 0 || result->status != HUTCH_RAN_OK) {
        buf_printf(out, "exit status: %d", (int)result->exit_code);
    }
}

static void write_notes(bytes notes, buf *out)
{
    arena scratch = { 0 };
    json *list = NULL;
    if (notes.len > 2 && json_parse(&scratch, notes, 1, &list, NULL) == HUTCH_NO_MEMORY)
        out->failed = true;
    for (const json *note = list ? list->first : NULL; note; note = note->next) {
        buf_add_text(out, out->len ? "\nnote: " : "note: ");
        buf_add(out, note->text);
    }
    arena_free(&scratch);
}

static void render_sections(section *sections, size_t budget, buf *out)
{
    for (section_kind kind = 0; kind < SECTION_COUNT; kind++) {
        bytes *source = &sections[kind].source;
        source->len -= source->len > 1 && source->ptr[source->len - 1] == '\n';
    }
    divide(sections, budget + 1);
    const char *separator = "";
    for (section_kind kind = 0; kind < SECTION_COUNT; kind++) {
        if (sections[kind].room) {
            buf_add_text(out, separator);
            render_section(kind, &sections[kind], sections[kind].room - 1, out);
            separator = "\n";
        }
    }
}

void result_render(const hutch_result *result, buf *out)
{
    size_t budget = result->budget < LEAST_BUDGET     ? LEAST_BUDGET
                    : result->budget > LARGEST_BUDGET ? LARGEST_BUDGET
                                                      : (size_t)result->budget;
    buf error = { 0 }, notes = { 0 };
    write_error(result, &error);
    write_notes(buf_bytes(&result->notes), &notes);
    bool shows_calls = result->status != HUTCH_RAN_OK && result->calls.len > 2;
    section sections[SECTION_COUNT] = {
        [STDOUT] = { .label = "stdout:\n", .source = buf_bytes(&result->out) },
        [STDERR] = { .label = "stderr:\n", .source = buf_bytes(&result->err) },
        [VALUE] = { .label = "value: ", .source = buf_bytes(&result->value) },
        [ERROR] = { .label = "", .source = buf_bytes(&error) },
        [NOTES] = { .label = "", .source = buf_bytes(&notes) },
        [CALLS] = { .label = "", .source = shows_calls ? buf_bytes(&result->calls) : BYTES("") },
    };
    unsigned present = 0;
    for (section_kind kind = 0; kind < SECTION_COUNT; kind++)
        present |= (unsigned)(sections[kind].source.len > 0) << kind;
    if (present == 0)
        buf_add_text(out, "(no output)");
    else if (present == 1 << STDOUT)
        render_text(sections[STDOUT].source, budget, out);
    else if (present == 1 << VALUE)
        render_value(sections[VALUE].source, budget, LAST_VALUE_NAME, out);
    else
        render_sections(sections, budget, out);
    out->failed |= error.failed || notes.failed;
    buf_free(&error);
    buf_free(&notes);
}
