/* A word of the query counts for more the fewer tools have it, and the nearer to the name a tool has it. Among tools
 * that match alike, the one whose name and summary say least besides comes first. */
#include "core/tools/search.h"

#include "core/base/mem.h"
#include "core/base/wire.h"
#include "core/tools/words.h"

#include <stdlib.h>

/* Where a tool has a word. */
enum { IN_NAME = 1, IN_SUMMARY = 2, IN_FIELD = 4, IN_PROSE = 8, PLACES = 4 };

/* In hundredths. */
static const uint32_t place_weights[PLACES] = { 100, 75, 30, 25 };
enum { SAME = 100, SYNONYM = 70, SAME_START = 55, NAME_BONUS = 40, SUMMARY_BONUS = 30, READING_BONUS = 4 };

enum { MOST_MENTIONS = 256, LONGEST_PROSE = 2000, DEEPEST_FIELD = 8, MOST_TERMS = 48, MOST_SYNONYMS = 12 };

/* Words that tools' authors use for the same thing. */
static const char *const synonyms[] = {
    "create add new make open insert register",
    "delete remove destroy drop erase purge clear empty",
    "get fetch retrieve read show view describe download",
    "list show browse enumerate describe",
    "update edit modify change set put patch rename",
    "search find query lookup",
    "send post publish",
    "start run launch execute invoke call trigger begin",
    "stop cancel abort terminate halt kill",
    "upload put",
    "restart reboot",
    "folder directory",
    "mail email",
    "image picture photo",
};

/* A stem: its first bytes from the top down, and a hash of the rest. */
typedef struct {
    uint64_t head;
    uint16_t tail;
    uint8_t len, places;
    uint32_t position; /* of the tool */
} mention;

typedef struct {
    uint16_t name, summary; /* how many words it has there */
    bool only_reads;        /* by its name. One who gives no verb mostly wants such a tool */
} profile;

static mention mention_of(word w)
{
    word_stem(&w);
    mention m = { .len = (uint8_t)w.len };
    for (size_t i = 0; i < sizeof m.head; i++)
        m.head = m.head << 8 | (i < w.len ? (uint8_t)w.text[i] : 0);
    if (w.len > sizeof m.head)
        m.tail = (uint16_t)wire_hash(0, bytes_from(word_bytes(&w), sizeof m.head));
    return m;
}

static bool is_same(const mention *a, const mention *b)
{
    return a->head == b->head && a->tail == b->tail && a->len == b->len;
}

/* The distinct words of one tool, or of a query. */
typedef struct {
    mention at[MOST_MENTIONS];
    size_t count;
} bag;

/* Returns whether the word is new in that place. */
static bool add_word(bag *b, bytes text, unsigned place)
{
    word w = word_of(text);
    if (word_is_filler(&w))
        return false;
    mention m = mention_of(w);
    size_t i = 0;
    while (i < b->count && !is_same(&b->at[i], &m))
        i++;
    if (i == MOST_MENTIONS)
        return false;
    if (i == b->count)
        b->at[b->count++] = m;
    bool is_new = !(b->at[i].places & place);
    b->at[i].places |= (uint8_t)place;
    return is_new;
}

/* "GitHub" gives "git", "hub" and "github". Returns the count of new words, where that is two in a name and else one.
 */
static uint16_t add_text(bag *b, bytes text, unsigned place)
{
    uint16_t count = 0;
    text.len = text.len < LONGEST_PROSE ? text.len : LONGEST_PROSE;
    for (bytes run; b->count < MOST_MENTIONS && words_next_run(&text, &run);) {
        unsigned parts = 0, added = 0;
        for (bytes left = run, part; words_next_in_run(&left, &part); parts++)
            added += add_word(b, part, place);
        if (parts > 1)
            add_word(b, run, parts == 2 ? place : IN_PROSE);
        count += (uint16_t)(place == IN_NAME ? added : added > 0);
    }
    return count;
}

/* The names of fields if `place` is IN_FIELD, and otherwise their descriptions and choices. */
static void add_schema(bag *b, const json *s, unsigned place, unsigned depth)
{
    JSON_EACH (member, s) {
        bool is_prose = bytes_is(member->key, "description") || bytes_is(s->key, "enum");
        if (place == IN_FIELD && bytes_is(s->key, "properties"))
            add_text(b, member->key, place);
        else if (place == IN_PROSE && is_prose && member->type == JSON_STRING)
            add_text(b, member->text, place);
        if (depth < DEEPEST_FIELD)
            add_schema(b, member, place, depth + 1);
    }
}

static profile add_tool(buf *mentions, const tool *t, uint32_t position)
{
    bag b;
    b.count = 0;
    profile own = { .name = add_text(&b, t->name, IN_NAME) };
    const mention get = mention_of(word_of(BYTES("get"))), list = mention_of(word_of(BYTES("list")));
    for (size_t i = 0; i < b.count; i++)
        own.only_reads |= is_same(&b.at[i], &get) || is_same(&b.at[i], &list);
    if (tool_read_into(t, mentions)) {
        own.summary = add_text(&b, tool_first_sentence(t), IN_SUMMARY);
        if (t->input_schema)
            add_schema(&b, t->input_schema, IN_FIELD, 0);
        add_text(&b, t->description, IN_PROSE);
        if (t->input_schema)
            add_schema(&b, t->input_schema, IN_PROSE, 0);
    }
    for (size_t i = 0; i < b.count; i++)
        b.at[i].position = position;
    buf_add(mentions, (bytes){ (const char *)b.at, b.count * sizeof *b.at });
    return own;
}

static bool build(search_index *index, const catalogue *c)
{
    for (size_t i = 0; i < tools_count(c->all) && !index->mentions.failed; i++) {
        const tool *t = tools_at(c->all, i);
        profile own = { 0 };
        if (authority_might_allow(c->auth, t))
            own = add_tool(&index->mentions, t, (uint32_t)i);
        buf_add(&index->profiles, (bytes){ (const char *)&own, sizeof own });
    }
    index->is_built = !index->mentions.failed && !index->profiles.failed;
    if (!index->is_built)
        search_index_free(index);
    return index->is_built;
}

void search_index_free(search_index *index)
{
    buf_free(&index->mentions);
    buf_free(&index->profiles);
    *index = (search_index){ 0 };
}

/* Ranking */

typedef struct {
    mention stem;
    mention others[MOST_SYNONYMS];
    size_t other_count;
} term;

static term term_of(mention stem)
{
    term t = { stem };
    for (size_t i = 0; i < COUNT(synonyms); i++) {
        size_t before = t.other_count;
        bool is_among = false;
        for (bytes rest = bytes_of(synonyms[i]), run; words_next_run(&rest, &run);) {
            mention other = mention_of(word_of(run));
            if (is_same(&other, &stem))
                is_among = true;
            else if (t.other_count < MOST_SYNONYMS)
                t.others[t.other_count++] = other;
        }
        t.other_count = is_among ? t.other_count : before;
    }
    return t;
}

/* As "repo" and "repository" do, or "subscribe" and "subscription". */
static bool start_alike(const mention *a, const mention *b)
{
    enum { SHORTEST = 3, ENOUGH = 6 };
    unsigned shared = a->len < b->len ? a->len : b->len;
    shared = shared < ENOUGH ? shared : ENOUGH;
    return shared >= SHORTEST && (a->head ^ b->head) >> (64 - 8 * shared) == 0;
}

static uint32_t closeness(const term *t, const mention *m)
{
    if (is_same(&t->stem, m))
        return SAME;
    for (size_t i = 0; i < t->other_count; i++)
        if (is_same(&t->others[i], m))
            return SYNONYM;
    return start_alike(&t->stem, m) ? SAME_START : 0;
}

/* The best place counts in full, and each other for a quarter. */
static uint32_t weight_of(unsigned places)
{
    uint32_t weight = 0;
    for (unsigned i = 0; i < PLACES; i++)
        if (places >> i & 1)
            weight += weight ? place_weights[i] / 4 : place_weights[i];
    return weight;
}

/* In 256ths, and straight between the powers of two. */
static uint32_t logarithm(uint64_t number)
{
    uint32_t whole = 0;
    while (number >> (whole + 1))
        whole++;
    return whole * 256 + (uint32_t)((number << 8 >> whole) - 256);
}

typedef struct {
    uint64_t score;
    uint32_t position;
    uint32_t in_name, in_summary; /* the sums of the closeness of the terms that it has there */
    uint32_t strength, closest_in_name, closest_in_summary; /* of the term at hand */
} standing;

static void raise_to(uint32_t *value, uint32_t least)
{
    *value = *value > least ? *value : least;
}

static void weigh_term(const search_index *index, const term *t, standing *standings, size_t count)
{
    const mention *mentions = (const mention *)(const void *)index->mentions.ptr;
    for (size_t i = 0; i < index->mentions.len / sizeof *mentions; i++) {
        const mention *m = &mentions[i];
        uint32_t close = closeness(t, m);
        if (!close)
            continue;
        standing *s = &standings[m->position];
        raise_to(&s->strength, close * weight_of(m->places) / 100);
        raise_to(&s->closest_in_name, m->places & IN_NAME ? close : 0);
        raise_to(&s->closest_in_summary, m->places & IN_SUMMARY ? close : 0);
    }
    const profile *profiles = (const profile *)(const void *)index->profiles.ptr;
    uint64_t spread = 100, whole = 200;
    for (size_t i = 0; i < count; i++) {
        spread += standings[i].strength < 100 ? standings[i].strength : 100;
        whole += profiles[i].name || profiles[i].summary ? 100 : 0;
    }
    uint64_t rarity = 256 + logarithm(whole + spread) - logarithm(spread);
    for (standing *s = standings; s < standings + count; s++)
        *s = (standing){ s->score + rarity * s->strength, (uint32_t)(s - standings), s->in_name + s->closest_in_name,
                         s->in_summary + s->closest_in_summary };
}

static uint32_t share(uint32_t closeness_sum, uint32_t words)
{
    return !words ? 0 : closeness_sum < words * SAME ? closeness_sum / words : SAME;
}

static int best_first(const void *left, const void *right)
{
    const standing *a = left, *b = right;
    return a->score != b->score ? (a->score < b->score ? 1 : -1)
                                : (a->position > b->position) - (a->position < b->position);
}

/* Moves the tools that match to the front, in order, and returns their count. */
static size_t rank(const search_index *index, standing *standings, size_t count)
{
    const profile *profiles = (const profile *)(const void *)index->profiles.ptr;
    size_t matches = 0;
    for (size_t i = 0; i < count; i++) {
        standing s = standings[i];
        s.score *= 100 * SAME + NAME_BONUS * share(s.in_name, profiles[i].name) +
                   SUMMARY_BONUS * share(s.in_summary, profiles[i].summary) +
                   (profiles[i].only_reads ? READING_BONUS * SAME : 0);
        if (s.score)
            standings[matches++] = s;
    }
    qsort(standings, matches, sizeof *standings, best_first);
    return matches;
}

void search_tools(search_index *index, const catalogue *c, bytes query, size_t most, buf *out)
{
    size_t count = tools_count(c->all);
    standing *standings = index->is_built || build(index, c) ? mem_zalloc((count + 1) * sizeof *standings) : NULL;
    if (!standings) {
        out->failed = true;
        return;
    }
    bag asked;
    asked.count = 0;
    add_text(&asked, query, IN_NAME);
    for (size_t i = 0; i < asked.count && i < MOST_TERMS; i++) {
        term t = term_of(asked.at[i]);
        weigh_term(index, &t, standings, count);
    }
    const tool *named = most ? catalogue_find(c, query) : NULL;
    if (named)
        catalogue_write_line(named, out);
    size_t matches = rank(index, standings, count);
    for (size_t i = 0, written = named != NULL; i < matches && written < most; i++) {
        const tool *t = tools_at(c->all, standings[i].position);
        if (t != named)
            catalogue_write_line(t, out);
        written += t != named;
    }
    mem_free(standings);
}
