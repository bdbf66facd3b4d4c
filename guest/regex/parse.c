/* From a pattern to a tree. Where POSIX leaves a form open, each dialect does what its GNU tool does. */
#include "regex/engine.h"

#include <stdlib.h>

enum { MOST_REPEATS = 32767, MOST_SHARED_PREFIXES = 12 };

/* Assertions, by the sides that satisfy them. */
enum {
    AFTER_EDGE = 0x000F,
    AFTER_LINE = 0x00F0,
    AFTER_WORD = 0x0F00,
    BEFORE_EDGE = 0x1111,
    BEFORE_LINE = 0x2222,
    BEFORE_WORD = 0x4444,
    ALWAYS = 0xFFFF,
};

typedef struct {
    regex *re;
    regex_tree *tree;
    span text;
    size_t at;
    bool extended;
    int depth;
    size_t groups_before;   /* those of earlier patterns in a list */
    uint32_t closed_groups; /* a bit for each group that a back-reference may name here */
    const char *error;
} parser;

static uint32_t fail(parser *p, const char *error)
{
    if (!p->error)
        p->error = error;
    p->at = p->text.len;
    return 0;
}

static bool dialect(const parser *p, unsigned flags)
{
    return p->re->flags & flags;
}

static bool sees(const parser *p, const char *word)
{
    size_t len = strlen(word);
    return len <= p->text.len - p->at && memcmp(p->text.ptr + p->at, word, len) == 0;
}

static bool takes(parser *p, const char *word)
{
    bool seen = sees(p, word);
    p->at += seen ? strlen(word) : 0;
    return seen;
}

/* `basic` is an operator with its backslash, which the extended syntax leaves out. */
static bool sees_operator(const parser *p, const char *basic)
{
    return sees(p, basic + p->extended);
}

static bool takes_operator(parser *p, const char *basic)
{
    return takes(p, basic + p->extended);
}

static uint32_t take_char(parser *p)
{
    size_t len;
    uint32_t c = regex_decode(p->re, p->text, p->at, &len);
    p->at += len;
    return c;
}

static uint32_t new_node(parser *p, node_kind kind, uint32_t value)
{
    regex_tree *t = p->tree;
    t->nodes = regex_grow(t->nodes, &t->capacity, t->count + 1, sizeof *t->nodes);
    t->nodes[t->count] = (regex_node){ .kind = kind, .value = value };
    return (uint32_t)t->count++;
}

static uint32_t add_child(parser *p, uint32_t parent, uint32_t child)
{
    regex_node *nodes = p->tree->nodes;
    if (!child)
        return parent;
    nodes[child].previous = nodes[parent].last;
    *(nodes[parent].last ? &nodes[nodes[parent].last].next : &nodes[parent].first) = child;
    nodes[parent].last = child;
    return parent;
}

/* A choice of one is that one. */
static uint32_t simplify_choice(const parser *p, uint32_t choice)
{
    const regex_node *n = &p->tree->nodes[choice];
    return n->first && n->first == n->last ? n->first : choice;
}

static uint32_t parse_literal(parser *p)
{
    uint32_t c = take_char(p);
    p->re->has_wide_chars |= c >= p->re->narrow_limit;
    if (dialect(p, REGEX_GREP) && c == (uint8_t)p->re->delimiter)
        return new_node(p, NODE_CHOICE, 0);
    return new_node(p, NODE_CHAR, regex_fold(p->re, c));
}

static uint32_t new_assertion(parser *p, uint32_t mask)
{
    p->re->has_assertions = true;
    for (side other = SIDE_EDGE; other <= SIDE_OTHER; other++)
        p->re->has_word_assertions |=
            assertion_holds(mask, SIDE_WORD, other) != assertion_holds(mask, SIDE_OTHER, other) ||
            assertion_holds(mask, other, SIDE_WORD) != assertion_holds(mask, other, SIDE_OTHER);
    return new_node(p, NODE_ASSERT, mask);
}

static uint32_t new_line_start(parser *p, unsigned per_line)
{
    return new_assertion(p, AFTER_EDGE | (dialect(p, per_line) ? AFTER_LINE : 0));
}

static uint32_t new_line_end(parser *p, unsigned per_line)
{
    return new_assertion(p, BEFORE_EDGE | (dialect(p, per_line) ? BEFORE_LINE : 0));
}

static uint32_t new_class(parser *p, uint32_t classes, bool negated)
{
    bool in_line = dialect(p, REGEX_GREP) || (!classes && dialect(p, REGEX_MULTILINE));
    return new_node(p, NODE_SET, set_finish(p->re, p->re->range_count, classes, negated, in_line));
}

/* ---- Brackets ---- */

static const char unmatched_bracket[] = "Unmatched [, [^, [:, [., or [=";

/* Reads a character, or adds a class to *classes and returns BAD_CHAR. */
static uint32_t parse_bracket_item(parser *p, uint32_t *classes)
{
    if (!sees(p, "[:") && !sees(p, "[.") && !sees(p, "[=")) {
        if (dialect(p, REGEX_AWK) && p->at + 1 < p->text.len)
            takes(p, "\\");
        return take_char(p);
    }
    const char closer[] = { p->text.ptr[p->at + 1], ']', 0 };
    size_t start = p->at += 2;
    while (p->at < p->text.len && !sees(p, closer))
        p->at++;
    span name = { p->text.ptr + start, p->at - start };
    if (!takes(p, closer))
        return fail(p, unmatched_bracket);
    if (closer[0] == ':') {
        *classes |= class_named(name);
        return class_named(name) ? BAD_CHAR : fail(p, "Invalid character class name");
    }
    size_t len = 0;
    uint32_t c = name.len ? regex_decode(p->re, name, 0, &len) : 0;
    return len && len == name.len ? c : fail(p, "Invalid collation character");
}

static bool sees_range_dash(const parser *p)
{
    return sees(p, "-") && !sees(p, "-]") && p->at + 1 < p->text.len;
}

static bool is_bare_class(span inside)
{
    if (inside.len < 3 || inside.ptr[0] != ':' || inside.ptr[inside.len - 1] != ':')
        return false;
    return !memchr(inside.ptr, '-', inside.len) && !memchr(inside.ptr, '[', inside.len) && inside.ptr[1] != ':';
}

static uint32_t parse_bracket(parser *p)
{
    bool negated = takes(p, "^");
    if (p->at == p->text.len)
        return fail(p, "Invalid regular expression");
    size_t start = p->at, first_range = p->re->range_count;
    uint32_t classes = 0;
    while (p->at == start || !takes(p, "]")) {
        if (p->at == p->text.len)
            return fail(p, unmatched_bracket);
        uint32_t first = parse_bracket_item(p, &classes), last = first;
        if (sees_range_dash(p)) {
            p->at++;
            last = parse_bracket_item(p, &classes);
            if (last == BAD_CHAR || last < first || sees_range_dash(p))
                return fail(p, "Invalid range end");
        }
        if (first != BAD_CHAR)
            set_add_range(p->re, first, last);
    }
    if (dialect(p, REGEX_GREP | REGEX_SED) && is_bare_class((span){ p->text.ptr + start, p->at - start - 1 }))
        return fail(p, "character class syntax is [[:space:]], not [:space:]");
    bool in_line = dialect(p, REGEX_GREP) || (negated && dialect(p, REGEX_MULTILINE));
    return new_node(p, NODE_SET, set_finish(p->re, first_range, classes, negated, in_line));
}

/* ---- Atoms ---- */

static uint32_t parse_choice(parser *p);

static uint32_t parse_group(parser *p)
{
    if (task_stack_low())
        return fail(p, "Regular expression too big");
    size_t number = ++p->re->group_count;
    p->depth++;
    uint32_t inside = parse_choice(p);
    p->depth--;
    if (!takes_operator(p, "\\)"))
        return fail(p, "Unmatched ( or \\(");
    if (number - p->groups_before <= 9)
        p->closed_groups |= 1U << (number - p->groups_before);
    return add_child(p, new_node(p, NODE_GROUP, (uint32_t)number), inside);
}

static uint32_t parse_escape(parser *p)
{
    if (p->at == p->text.len)
        return fail(p, "Trailing backslash");
    char c = p->text.ptr[p->at++];
    if (c >= '1' && c <= '9' && !dialect(p, REGEX_AWK)) {
        if (!(p->closed_groups >> (c - '0') & 1))
            return fail(p, "Invalid back reference");
        p->re->has_backrefs = true;
        return new_node(p, NODE_BACKREF, (uint32_t)p->groups_before + (uint32_t)(c - '0'));
    }
    switch (c == 'y' && dialect(p, REGEX_AWK) ? 'b' : c) {
    case 'w':
    case 'W':
        return new_class(p, 1U << CLASS_WORD, c == 'W');
    case 's':
    case 'S':
        return new_class(p, 1U << CLASS_SPACE, c == 'S');
    case 'b':
        return new_assertion(p, AFTER_WORD ^ BEFORE_WORD);
    case 'B':
        return new_assertion(p, ALWAYS ^ AFTER_WORD ^ BEFORE_WORD);
    case '<':
        return new_assertion(p, BEFORE_WORD & ~AFTER_WORD);
    case '>':
        return new_assertion(p, AFTER_WORD & ~BEFORE_WORD);
    case '`':
        return new_line_start(p, REGEX_GREP);
    case '\'':
        return new_line_end(p, REGEX_GREP);
    default:
        p->at--;
        return parse_literal(p);
    }
}

static bool sees_branch_end(const parser *p)
{
    return p->at == p->text.len || sees_operator(p, "\\|") || (p->depth && sees_operator(p, "\\)"));
}

static uint32_t parse_atom(parser *p, bool starts_branch)
{
    if (takes_operator(p, "\\("))
        return parse_group(p);
    if (sees_operator(p, "\\)") && (!p->extended || dialect(p, REGEX_SED)))
        return fail(p, "Unmatched ) or \\)");
    if (takes(p, "\\"))
        return parse_escape(p);
    if (takes(p, "["))
        return parse_bracket(p);
    if (takes(p, "."))
        return new_class(p, 0, true);
    if ((p->extended || starts_branch) && takes(p, "^"))
        return new_line_start(p, REGEX_MULTILINE);
    if (takes(p, "$")) {
        if (p->extended || sees_branch_end(p))
            return new_line_end(p, REGEX_MULTILINE);
        p->at--;
    }
    return parse_literal(p);
}

/* ---- Repetition ---- */

/* -1 if there are no digits. */
static int take_count(parser *p)
{
    int count = -1;
    for (; p->at < p->text.len && p->text.ptr[p->at] >= '0' && p->text.ptr[p->at] <= '9'; p->at++)
        if (count <= MOST_REPEATS)
            count = (count < 0 ? 0 : count * 10) + p->text.ptr[p->at] - '0';
    return count;
}

static bool takes_interval(parser *p, int *min, int *max)
{
    size_t start = p->at;
    if (!takes_operator(p, "\\{"))
        return false;
    *min = *max = take_count(p);
    bool has_comma = takes(p, ",");
    if (has_comma)
        *max = take_count(p);
    if (!takes_operator(p, "\\}")) {
        if (p->extended && dialect(p, REGEX_GREP | REGEX_AWK) && !sees(p, ",")) {
            p->at = start;
            return false;
        }
        bool closes = memchr(p->text.ptr + p->at, '}', p->text.len - p->at);
        return fail(p, closes ? "Invalid content of \\{\\}" : "Unmatched \\{");
    }
    if ((*min < 0 && !has_comma) || (*max >= 0 && *min > *max))
        return fail(p, "Invalid content of \\{\\}");
    if (*min > MOST_REPEATS || *max > MOST_REPEATS)
        return fail(p, "Regular expression too big");
    *min = *min < 0 ? 0 : *min;
    *max = *max < 0 ? UNBOUNDED : *max;
    return true;
}

static bool takes_repeat(parser *p, int *min, int *max)
{
    *min = sees_operator(p, "\\+");
    *max = sees_operator(p, "\\?") ? 1 : UNBOUNDED;
    return takes(p, "*") || takes_operator(p, "\\+") || takes_operator(p, "\\?") || takes_interval(p, min, max);
}

static const char nothing_to_repeat[] = "Invalid preceding regular expression";

/* A repeat with nothing before it is dropped by grep -E, and is elsewhere a fault or a plain character. */
static void check_leading_repeat(parser *p)
{
    int min, max;
    if (p->extended && dialect(p, REGEX_GREP)) {
        while (takes_repeat(p, &min, &max))
            continue;
    } else if (!dialect(p, REGEX_GREP | REGEX_AWK)) {
        if (sees_operator(p, "\\{") || (p->extended && takes_repeat(p, &min, &max)))
            fail(p, nothing_to_repeat);
    }
}

static uint32_t parse_repeats(parser *p, uint32_t atom)
{
    if (p->tree->nodes[atom].kind == NODE_ASSERT && !(p->extended && dialect(p, REGEX_GREP))) {
        check_leading_repeat(p);
        return atom;
    }
    for (int min, max; takes_repeat(p, &min, &max);) {
        if (p->tree->nodes[atom].kind == NODE_CHAR && max == UNBOUNDED) {
            uint32_t c = p->tree->nodes[atom].value;
            set_add_range(p->re, c, c);
            atom = new_node(p, NODE_SET, set_finish(p->re, p->re->range_count - 1, 0, false, false));
        }
        atom = add_child(p, new_node(p, NODE_REPEAT, 0), atom);
        p->tree->nodes[atom].min = (uint16_t)min;
        p->tree->nodes[atom].max = (uint16_t)max;
        if (!p->extended && !dialect(p, REGEX_GREP) && (sees(p, "*") || sees(p, "\\{")))
            return fail(p, nothing_to_repeat);
    }
    return atom;
}

static uint32_t parse_choice(parser *p)
{
    uint32_t choice = new_node(p, NODE_CHOICE, 0), closed_before = p->closed_groups, closed_in_any = 0;
    do {
        uint32_t branch = new_node(p, NODE_SEQUENCE, 0);
        p->closed_groups = closed_before;
        check_leading_repeat(p);
        for (bool first = true; !sees_branch_end(p); first = false)
            add_child(p, branch, parse_repeats(p, parse_atom(p, first)));
        closed_in_any |= p->closed_groups;
        add_child(p, choice, branch);
    } while (takes_operator(p, "\\|"));
    p->closed_groups = closed_in_any;
    return simplify_choice(p, choice);
}

/* ---- Lists of patterns ---- */

static bool is_plain(const parser *p, span pattern)
{
    for (size_t at = 0; !dialect(p, REGEX_LITERAL) && at < pattern.len; at++)
        if (strchr(p->extended ? "\\.[*^$(){|+?" : "\\.[*^$", pattern.ptr[at]))
            return false;
    return true;
}

static int compare_spans(const void *left, const void *right)
{
    const span *a = left, *b = right;
    int order = memcmp(a->ptr, b->ptr, a->len < b->len ? a->len : b->len);
    return order ? order : (a->len > b->len) - (a->len < b->len);
}

/* How far two words agree, in whole characters. They are known to up to `at`. */
static size_t shared_prefix(const parser *p, span a, span b, size_t at)
{
    for (size_t len; at < a.len && at < b.len; at += len)
        if (regex_decode(p->re, a, at, &len) != regex_decode(p->re, b, at, &len))
            break;
    return at;
}

/* Adds sorted words, from offset `at` on, to `choice`. Words that start alike share their start, so that a list of
 * thousands leaves the DFA only a few threads to follow. */
static void add_words(parser *p, uint32_t choice, const span *words, size_t count, size_t at, int shares_left)
{
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; shares_left && end < count && shared_prefix(p, words[first], words[end], at) > at;)
            end++;
        uint32_t branch = new_node(p, NODE_SEQUENCE, 0);
        size_t shared = shared_prefix(p, words[first], words[end - 1], at);
        p->text = words[first];
        for (p->at = at; p->at < shared;)
            add_child(p, branch, parse_literal(p));
        if (shared < words[end - 1].len) {
            uint32_t endings = new_node(p, NODE_CHOICE, 0);
            add_words(p, endings, words + first, end - first, shared, shares_left - 1);
            add_child(p, branch, endings);
        }
        add_child(p, choice, branch);
    }
}

static uint32_t parse_list(parser *p, span list)
{
    uint32_t choice = new_node(p, NODE_CHOICE, 0);
    span *words = NULL;
    size_t word_count = 0, word_capacity = 0;
    for (size_t at = 0, end; at <= list.len && !p->error; at = end + 1) {
        end = dialect(p, REGEX_GREP) ? scan_find(list, at, '\n') : list.len;
        p->text = (span){ list.ptr + at, end - at };
        p->at = 0;
        p->groups_before = p->re->group_count;
        p->closed_groups = 0;
        if (is_plain(p, p->text)) {
            words = regex_grow(words, &word_capacity, word_count + 1, sizeof *words);
            words[word_count++] = p->text;
        } else {
            add_child(p, choice, parse_choice(p));
        }
    }
    if (word_count > 1)
        qsort(words, word_count, sizeof *words, compare_spans);
    add_words(p, choice, words, word_count, 0, word_count > MOST_NEEDLES ? MOST_SHARED_PREFIXES : 0);
    task_free(words);
    return simplify_choice(p, choice);
}

const char *regex_parse(regex *re, span pattern, regex_tree *tree)
{
    parser p = { .re = re, .tree = tree, .extended = re->flags & REGEX_EXTENDED };
    new_node(&p, NODE_SEQUENCE, 0); /* takes the index that means none */
    tree->root = parse_list(&p, pattern);
    if (dialect(&p, REGEX_WHOLE | REGEX_WORDS)) {
        bool whole = dialect(&p, REGEX_WHOLE);
        uint32_t all = new_node(&p, NODE_SEQUENCE, 0);
        add_child(&p, all, whole ? new_line_start(&p, REGEX_MULTILINE) : new_assertion(&p, ALWAYS ^ AFTER_WORD));
        add_child(&p, all, tree->root);
        add_child(&p, all, whole ? new_line_end(&p, REGEX_MULTILINE) : new_assertion(&p, ALWAYS ^ BEFORE_WORD));
        tree->root = all;
    }
    return p.error;
}
