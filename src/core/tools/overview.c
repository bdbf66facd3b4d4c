#include "core/tools/overview.h"

#include "core/base/map.h"
#include "core/tools/words.h"

#include <stdlib.h>

/* With less than this for each, families are only named. */
enum { LEAST_FOR_A_LINE = 4 * 14 };

size_t overview_cost(bytes text)
{
    size_t cost = 0, consonants = 0;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        bool is_small = c >= 'a' && c <= 'z';
        consonants = is_small && !strchr("aeiouy", c) ? consonants + 1 : 0;
        cost += (is_small && consonants < 3) || c == ' ' ? 1 : 4;
    }
    return cost;
}

/* Pays for what `out` has gained since `start`, or else takes it back. */
static bool afford(buf *out, size_t start, size_t *budget)
{
    size_t cost = overview_cost(bytes_from(buf_bytes(out), start));
    bool fits = cost <= *budget;
    if (fits)
        *budget -= cost;
    else
        buf_truncate(out, start);
    return fits;
}

/* A family of tools, or a word of their names. */
typedef struct {
    bytes text;
    size_t count;
    tool_span members;
} tally;

static int commonest_first(const void *left, const void *right)
{
    const tally *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : bytes_compare(a->text, b->text);
}

static tally *sort_tallies(buf *list, size_t *count)
{
    *count = list->len / sizeof(tally);
    if (*count)
        qsort(list->ptr, *count, sizeof(tally), commonest_first);
    return (tally *)(void *)list->ptr;
}

/* The start that a tool shares with its family: its first group, or else its first word, with what ends that. */
static bytes family_of(bytes name)
{
    size_t len = strcspn(name.ptr, ".");
    if (len < name.len)
        return (bytes){ name.ptr, len + 1 };
    bytes rest = name, run, first;
    if (!words_next_run(&rest, &run) || !words_next_in_run(&run, &first))
        return name;
    len = (size_t)(first.ptr - name.ptr) + first.len;
    return (bytes){ name.ptr, len + strspn(name.ptr + len, "_-") };
}

static void find_families(const catalogue *c, buf *list)
{
    tally family = { 0 };
    tool_span left = catalogue_all(c);
    for (bool goes_on = true; goes_on;) {
        const tool *t = catalogue_next(c, &left);
        goes_on = t != NULL;
        if (family.count && (!t || !bytes_equal(family_of(t->name), family.text))) {
            if (family.count == 1)
                family.text = tools_at(c->all, family.members.first)->name;
            buf_add(list, (bytes){ (const char *)&family, sizeof family });
            family.count = 0;
        }
        if (t && family.count++ == 0)
            family = (tally){ family_of(t->name), 1, { left.first - 1 } };
        family.members.end = left.first;
    }
}

typedef struct {
    map_node node; /* keyed by `stem` */
    word stem, shown;
    size_t count;
} counted_word;

/* Nearly every family has these, so they do not tell one from another. */
static bool is_common_verb(const word *w)
{
    static const char *const verbs[] = { "add",  "create", "delete", "describe", "get",
                                         "list", "put",    "remove", "set",      "update" };
    for (size_t i = 0; i < COUNT(verbs); i++)
        if (bytes_is(word_bytes(w), verbs[i]))
            return true;
    return false;
}

static bool count_word(map *counts, arena *a, bytes text)
{
    word shown = word_of(text), stem = shown;
    if (shown.len < 2 || text.ptr[0] <= '9' || word_is_filler(&shown) || is_common_verb(&shown))
        return true;
    word_stem(&stem);
    counted_word *known = map_find(counts, word_bytes(&stem));
    if (!known && (known = arena_alloc(a, sizeof *known))) {
        *known = (counted_word){ .node.key = { known->stem.text, stem.len }, .stem = stem, .shown = shown };
        map_insert(counts, &known->node);
    }
    if (known)
        known->count++;
    return known != NULL;
}

static void write_words(const catalogue *c, tally family, size_t *budget, buf *out)
{
    arena a = { 0 };
    map counts = { 0 };
    buf list = { 0 };
    for (const tool *t; (t = catalogue_next(c, &family.members));)
        for (bytes rest = bytes_from(t->name, family.text.len), run, part; words_next_run(&rest, &run);)
            while (words_next_in_run(&run, &part))
                out->failed |= !count_word(&counts, &a, part);
    for (const counted_word *w = map_first(&counts); w; w = map_after(&counts, w->node.key))
        buf_add(&list, (bytes){ (const char *)&(tally){ word_bytes(&w->shown), w->count }, sizeof(tally) });
    size_t count;
    const tally *words = sort_tallies(&list, &count);
    for (size_t i = 0; i < count; i++) {
        size_t start = out->len;
        buf_printf(out, "%s %.*s", i ? "" : " about", BYTES_ARG(words[i].text));
        if (!afford(out, start, budget))
            break;
    }
    out->failed |= list.failed;
    buf_free(&list);
    arena_free(&a);
}

static bool write_names(const catalogue *c, tally family, size_t *budget, buf *out)
{
    size_t start = out->len;
    for (const tool *t; out->len - start <= *budget && (t = catalogue_next(c, &family.members));)
        buf_printf(out, "%s %s", out->len == start ? ":" : ",", t->name.ptr + family.text.len);
    return afford(out, start, budget);
}

/* Returns what it spent, which is 0 if even the family's name is past the budget. */
static size_t write_line(const catalogue *c, tally family, size_t budget, size_t for_details, buf *out)
{
    size_t start = out->len, left = budget;
    buf_printf(out, "\n%.*s", BYTES_ARG(family.text));
    if (family.count > 1)
        buf_printf(out, "* (%zu)", family.count);
    if (!afford(out, start, &left))
        return 0;
    size_t spent = budget - left;
    left = for_details > spent ? for_details - spent : 0;
    if (family.count > 1 && !write_names(c, family, &left, out))
        write_words(c, family, &left, out);
    return overview_cost(bytes_from(buf_bytes(out), start));
}

/* Each has an equal share of what is left. Returns how many it wrote. */
static size_t write_lines(const catalogue *c, const tally *families, size_t count, buf *out)
{
    size_t budget = OVERVIEW_BUDGET, written = 0;
    for (size_t spent; written < count; written++, budget -= spent)
        if (!(spent = write_line(c, families[written], budget, budget / (count - written), out)))
            break;
    return written;
}

static size_t write_list(const tally *families, size_t count, buf *out)
{
    size_t budget = OVERVIEW_BUDGET, written = 0;
    for (; written < count; written++) {
        size_t start = out->len;
        bytes text = families[written].text;
        size_t group_len = strcspn(text.ptr, ".");
        bool is_start = group_len > text.len || (group_len == text.len && families[written].count > 1);
        text.len = group_len < text.len ? group_len : text.len;
        buf_printf(out, "%c%.*s%s", written ? ' ' : '\n', BYTES_ARG(text), is_start ? "*" : "");
        if (!afford(out, start, &budget))
            break;
    }
    return written;
}

void overview_write_tools(const catalogue *c, buf *out)
{
    buf list = { 0 };
    find_families(c, &list);
    size_t count, unlisted = 0;
    const tally *families = sort_tallies(&list, &count);
    bool has_lines = count <= OVERVIEW_BUDGET / LEAST_FOR_A_LINE;
    buf_add_text(out, has_lines ? "Their names:" : "Their groups and names:");
    for (size_t i = has_lines ? write_lines(c, families, count, out) : write_list(families, count, out); i < count; i++)
        unlisted += families[i].count;
    if (unlisted)
        buf_printf(out, "\nand %zu more tools under other names", unlisted);
    buf_add_char(out, '\n');
    out->failed |= list.failed;
    buf_free(&list);
}

/* Rules */

static bool next_line(bytes *rest, bytes *line)
{
    const char *end = rest->len ? memchr(rest->ptr, '\n', rest->len) : NULL;
    if (!end)
        return false;
    *line = (bytes){ rest->ptr, (size_t)(end - rest->ptr) + 1 };
    *rest = bytes_from(*rest, line->len);
    return true;
}

static bool is_on_calls(bytes line)
{
    bytes kind, effect;
    return words_next_run(&line, &kind) && words_next_run(&line, &effect) && bytes_is(effect, "call");
}

/* A heading says which rules belong together, so none follows one that is left out. */
size_t overview_write_rules(bytes rules, buf *out)
{
    size_t for_others = 0, left_out = 0;
    for (bytes rest = rules, line; next_line(&rest, &line);)
        for_others += is_on_calls(line) ? 0 : overview_cost(line);
    for_others = for_others < RULES_BUDGET ? for_others : RULES_BUDGET;
    size_t for_calls = RULES_BUDGET - for_others;
    for (bytes line; next_line(&rules, &line);) {
        size_t start = out->len;
        buf_add(out, line);
        if (afford(out, start, is_on_calls(line) ? &for_calls : &for_others))
            continue;
        if (line.ptr[0] == '#')
            for_calls = for_others = 0;
        else
            left_out++;
    }
    return left_out;
}
