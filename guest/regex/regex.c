/* Making a regex, and choosing the cheapest way to answer each question about it. */
#include "regex/engine.h"
#include "regex/escapes.h"

enum { BYTES_BETWEEN_POLLS = 1 << 16 };

void *regex_grow(void *block, size_t *capacity, size_t count, size_t size)
{
    if (count <= *capacity)
        return block;
    size_t more = count + count / 2 + 8;
    block = task_resize_array(block, more, size);
    *capacity = more;
    return block;
}

unsigned regex_locale_flags(void)
{
    static const char *const names[] = { "LC_ALL", "LC_CTYPE", "LANG" };
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *locale = env_get(names[i]);
        if (locale && *locale)
            return strcmp(locale, "C") == 0 || strcmp(locale, "POSIX") == 0 ? REGEX_BYTES : 0;
    }
    return 0;
}

static void note_only_set(regex *re, const regex_tree *tree)
{
    const regex_node *n = &tree->nodes[tree->root];
    if (n->kind != NODE_SEQUENCE || !n->first || n->first != n->last)
        return;
    n = &tree->nodes[n->first];
    bool repeats = n->kind == NODE_REPEAT && n->min == 1 && n->max == UNBOUNDED;
    n = repeats ? &tree->nodes[n->first] : n;
    re->only_set = n->kind == NODE_SET ? &re->sets[n->value] : NULL;
    re->longest_run = repeats ? SIZE_MAX : 1;
}

regex *regex_new(span pattern, unsigned flags, const char **error)
{
    regex *re = task_zalloc(sizeof *re);
    re->flags = flags & REGEX_GREP ? flags | REGEX_MULTILINE : flags;
    re->delimiter = flags & REGEX_NUL_LINES ? '\0' : '\n';
    str expanded = { 0 };
    if (flags & (REGEX_SED | REGEX_AWK) && !(flags & REGEX_LITERAL)) {
        escapes_expand(&expanded, pattern, flags & REGEX_AWK ? ESCAPES_AWK : ESCAPES_SED);
        pattern = str_span(&expanded);
    }
    /* A pattern that is not UTF-8 is about bytes. */
    re->narrow_limit = flags & REGEX_BYTES || scan_utf8(pattern, 0) < pattern.len ? 0x100 : 0x80;

    regex_tree tree = { 0 };
    const char *fault = regex_parse(re, pattern, &tree);
    if (!fault)
        fault = regex_compile(re, &tree);
    if (!fault) {
        regex_choose_needles(re, &tree);
        note_only_set(re, &tree);
        dfa_prepare(re);
        re->registers = task_resize_array(NULL, re->register_count, sizeof *re->registers);
        re->choices = regex_grow(NULL, &re->choice_capacity, 16, sizeof *re->choices);
    }
    task_free(tree.nodes);
    str_free(&expanded);
    if (!fault)
        return re;
    regex_free(re);
    *error = fault;
    return NULL;
}

void regex_free(regex *re)
{
    if (!re)
        return;
    for (dfa_kind kind = 0; kind < DFA_KINDS; kind++) {
        task_free(re->dfas[kind].cells);
        task_free(re->dfas[kind].buckets);
    }
    void *blocks[] = { re->sets,          re->ranges,        re->steps,           re->class_chars.items,
                       re->pending.items, re->threads.items, re->visits.items,    re->wide_classes.items,
                       re->choices,       re->registers,     re->needle_text.ptr, re };
    for (size_t i = 0; i < COUNT(blocks); i++)
        task_free(blocks[i]);
}

size_t regex_group_count(const regex *re)
{
    return re->group_count;
}

static size_t find_needle(const regex *re, span text, size_t from)
{
    for (;; from += BYTES_BETWEEN_POLLS) {
        size_t limit = text.len - from > BYTES_BETWEEN_POLLS ? from + BYTES_BETWEEN_POLLS : text.len;
        size_t found = scan_for_needles(text, from, limit, re->needles, re->needle_count);
        if (found != SIZE_MAX || limit == text.len)
            return found;
        task_poll();
    }
}

/* Whether the needles prove that there is no match. An anchored DFA tends to say so sooner. */
static bool lacks_needles(const regex *re, span text, size_t from)
{
    return re->needle_count && !re->anchored && find_needle(re, text, from) == SIZE_MAX;
}

/* As dfa_find_end(), but tries an anchored pattern at each line where it may match. Gives that place in *from. */
static size_t find_end(regex *re, dfa_kind kind, span text, size_t *from)
{
    for (;;) {
        size_t end = dfa_find_end(re, kind, text, *from);
        if (end != REGEX_UNSET || !re->anchored || !(re->flags & REGEX_GREP))
            return end;
        *from = scan_find(text, *from, re->delimiter) + 1;
        if (*from > text.len)
            return REGEX_UNSET;
    }
}

static bool find_with_backrefs(regex *re, span text, size_t from, regex_group *groups, size_t count)
{
    if (find_end(re, DFA_ANY, text, &from) == REGEX_UNSET)
        return false;
    for (size_t len = 1; from <= text.len; from += len) {
        if (backtrack(re, text, from, REGEX_UNSET, groups, count))
            return true;
        if (from < text.len)
            regex_decode(re, text, from, &len);
        task_poll();
    }
    return false;
}

/* Gives an empty *match if there is none. Returns false if a character of several bytes leaves that in doubt. */
__attribute__((noinline)) static bool find_run(const regex *re, span text, size_t at, regex_group *match)
{
    const uint8_t *bytes = (const uint8_t *)text.ptr;
    const bool *has = re->only_set->has;
    while (at < text.len && !re->can_start[bytes[at]])
        at++;
    size_t start = at, limit = text.len - at > re->longest_run ? at + re->longest_run : text.len;
    while (at < limit && has[bytes[at]])
        at++;
    *match = (regex_group){ start, at };
    return at == limit || (at > start && bytes[at] < re->narrow_limit);
}

__attribute__((noinline)) static bool find_generally(regex *re, span text, size_t from, regex_group *groups,
                                                     size_t count)
{
    if (re->is_needle) {
        size_t start = find_needle(re, text, from);
        groups[0] = (regex_group){ start, start + re->needles[0].text.len };
        return start != SIZE_MAX;
    }
    if (lacks_needles(re, text, from))
        return false;
    if (re->has_backrefs)
        return find_with_backrefs(re, text, from, groups, count);
    size_t end = find_end(re, DFA_LONGEST, text, &from);
    if (end == REGEX_UNSET)
        return false;
    groups[0] = (regex_group){ re->anchored ? from : dfa_find_start(re, text, from, end), end };
    return count == 1 || !re->group_count || backtrack(re, text, groups[0].start, end, groups, count);
}

bool regex_find(regex *re, span text, size_t from, regex_group *groups, size_t count)
{
    if (from > text.len)
        return false;
    for (size_t i = re->group_count + 1; i < count; i++)
        groups[i] = (regex_group){ REGEX_UNSET, REGEX_UNSET };
    if (re->is_needle && re->needle_text.len == 1 && !re->needles[0].any_case) {
        size_t start = scan_find(text, from, re->needle_text.ptr[0]);
        groups[0] = (regex_group){ start, start + 1 };
        return start < text.len;
    }
    if (re->only_set && find_run(re, text, from, groups))
        return groups->end > groups->start;
    return find_generally(re, text, from, groups, count);
}

static bool test_without_needles(regex *re, span text)
{
    regex_group match;
    size_t from = 0;
    if (re->has_backrefs)
        return find_with_backrefs(re, text, 0, &match, 1);
    return find_end(re, DFA_ANY, text, &from) != REGEX_UNSET;
}

bool regex_test(regex *re, span text)
{
    return !lacks_needles(re, text, 0) && (re->is_needle || test_without_needles(re, text));
}

bool regex_find_line(regex *re, span text, size_t from, regex_group *line)
{
    /* An anchored DFA leaves most lines at once, which beats a needle so short that most lines have it. */
    bool by_needle = re->needle_count && (!re->anchored || re->needles[0].text.len > 2);
    while (from < text.len) {
        size_t hit = by_needle ? find_needle(re, text, from) : find_end(re, DFA_ANY, text, &from);
        if (hit == REGEX_UNSET)
            return false;
        *line = (regex_group){ scan_back(text.ptr, from, hit, re->delimiter), scan_find(text, hit, re->delimiter) };
        if (line->start == text.len)
            return false;
        bool certain = by_needle ? re->is_needle : !re->has_backrefs;
        if (certain || test_without_needles(re, (span){ text.ptr + line->start, line->end - line->start }))
            return true;
        from = line->end + 1;
    }
    return false;
}
