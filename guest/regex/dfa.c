/* DFAs whose states are made as the text calls for them, and forgotten when they take too much room.
 *
 * A state is a list of the program's threads. A move follows them through the steps that read nothing, which needs the
 * characters on both sides, and then over one character. So a move tells whether a match ended before its character.
 * For DFA_LONGEST the list is in groups by where each thread began, and a match drops the groups that began later. */
#include "regex/engine.h"

enum { MOST_CELLS = 1 << 20, WIDE_CACHE_LEN = 2048, BYTES_BETWEEN_POLLS = 1 << 14 };

/* A move is a state and these flags. */
#define MOVE_MATCHED 0x40000000U
#define MOVE_DEAD 0x80000000U
#define MOVE_UNKNOWN 0xFFFFFFFFU

/* A state's key is its threads, then a header: a side, and whether new threads still begin. */
#define GROUP_END 0xFFFFFFFFU
enum { HEADER_SIDE = 3, HEADER_SEEKING = 4 };

/* After the key come its length and the next state in the same bucket, then the row. */
enum { CELL_KEY_LEN = 2, CELL_CHAIN = 1 };

/* The first classes hold no character. CLASS_EDGE is the end of the text. */
enum { CLASS_UNDECODED, CLASS_EDGE, CLASS_FIRST };

static void push(id_list *list, uint32_t id)
{
    if (list->count == list->capacity)
        list->items = regex_grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    list->items[list->count++] = id;
}

/* ---- Classes of characters ---- */

static void split_classes(regex *re, const bool *inside)
{
    uint16_t renamed[2][256 + CLASS_FIRST] = { 0 };
    re->narrow_class_count = CLASS_FIRST;
    for (uint32_t c = 0; c < re->narrow_limit; c++) {
        uint16_t *name = &renamed[inside[c]][re->class_of_byte[c]];
        if (!*name)
            *name = (uint16_t)re->narrow_class_count++;
        re->class_of_byte[c] = *name;
    }
}

static void make_narrow_classes(regex *re)
{
    bool inside[256], named[256] = { 0 };
    for (uint32_t c = 0; c < re->narrow_limit; c++)
        inside[c] = regex_side(re, c) == SIDE_WORD;
    split_classes(re, inside);
    for (size_t i = 0; i < re->set_count; i++)
        split_classes(re, re->sets[i].has);
    named[(uint8_t)re->delimiter] = true;
    for (size_t i = 0; i < re->step_count; i++)
        if (re->steps[i].kind == STEP_CHAR && re->steps[i].value < re->narrow_limit)
            named[re->steps[i].value] = true;
    for (size_t i = 0; i < re->narrow_class_count; i++)
        push(&re->class_chars, BAD_CHAR);
    for (uint32_t c = 0; c < re->narrow_limit; c++) {
        if (named[regex_fold(re, c)]) {
            re->class_of_byte[c] = (uint16_t)re->narrow_class_count++;
            push(&re->class_chars, c);
        }
        re->class_chars.items[re->class_of_byte[c]] = c;
    }
}

static bool program_names(const regex *re, uint32_t c)
{
    uint32_t folded = regex_fold(re, c);
    for (size_t i = 0; re->has_wide_chars && i < re->step_count; i++)
        if (re->steps[i].kind == STEP_CHAR && re->steps[i].value == folded)
            return true;
    return false;
}

static bool sets_agree(const regex *re, uint32_t a, uint32_t b)
{
    for (size_t i = 0; i < re->set_count; i++)
        if (set_has(re, &re->sets[i], a) != set_has(re, &re->sets[i], b))
            return false;
    return regex_side(re, a) == regex_side(re, b);
}

/* Marks the character of a class that no STEP_CHAR names. */
#define UNNAMED 0x80000000U

static uint32_t find_wide_class(regex *re, uint32_t c)
{
    bool named = program_names(re, c);
    size_t column = re->narrow_class_count;
    for (; column < re->class_chars.count; column++) {
        uint32_t other = re->class_chars.items[column];
        if (named ? other == c : other & UNNAMED && sets_agree(re, c, other & ~UNNAMED))
            return (uint32_t)column;
    }
    push(&re->class_chars, named ? c : c | UNNAMED);
    return (uint32_t)column;
}

static uint32_t class_of(regex *re, uint32_t c)
{
    if (c < re->narrow_limit)
        return re->class_of_byte[c];
    while (re->wide_classes.count < 2 * WIDE_CACHE_LEN)
        push(&re->wide_classes, 0);
    uint32_t *entry = re->wide_classes.items + 2 * (size_t)(c % WIDE_CACHE_LEN);
    if (entry[0] != c) {
        entry[1] = find_wide_class(re, c);
        entry[0] = c;
    }
    return entry[1];
}

/* ---- States ---- */

static uint32_t *bucket_of(const regex_dfa *d, const uint32_t *key, size_t len)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < len; i++)
        hash = (hash ^ key[i]) * 0x9E3779B1U + (hash >> 15);
    return &d->buckets[(hash ^ hash >> 16) & (d->bucket_count - 1)];
}

static const uint32_t *key_of(const regex_dfa *d, uint32_t state, size_t *len)
{
    *len = d->cells[state - CELL_KEY_LEN];
    return d->cells + state - CELL_KEY_LEN - *len;
}

static uint32_t state_for(regex_dfa *d, const id_list *key)
{
    uint32_t *bucket = bucket_of(d, key->items, key->count);
    for (uint32_t state = *bucket; state; state = d->cells[state - CELL_CHAIN]) {
        size_t len;
        const uint32_t *other = key_of(d, state, &len);
        if (len == key->count && memcmp(other, key->items, len * sizeof *other) == 0)
            return state;
    }
    size_t state = d->cell_count + key->count + CELL_KEY_LEN;
    d->cells = regex_grow(d->cells, &d->cell_capacity, state + d->row_len, sizeof *d->cells);
    memcpy(d->cells + d->cell_count, key->items, key->count * sizeof *d->cells);
    d->cells[state - CELL_KEY_LEN] = (uint32_t)key->count;
    d->cells[state - CELL_CHAIN] = *bucket;
    memset(d->cells + state, 0xFF, d->row_len * sizeof *d->cells);
    d->cell_count = state + d->row_len;
    d->state_count++;
    return *bucket = (uint32_t)state;
}

/* Starts again, with room for more states and classes if that was what ran out. */
static void forget_states(const regex *re, regex_dfa *d)
{
    size_t classes = re->class_chars.count, buckets = d->bucket_count ? d->bucket_count : 32;
    buckets *= d->state_count > 2 * buckets ? 16 : 1;
    d->buckets = task_resize_array(d->buckets, buckets, sizeof *d->buckets);
    memset(d->buckets, 0, buckets * sizeof *d->buckets);
    memset(d->starts, 0, sizeof d->starts);
    d->bucket_count = buckets;
    d->row_len = (uint32_t)(2 * classes - re->narrow_class_count);
    d->cell_count = d->state_count = 0;
}

static uint32_t make_start(regex *re, dfa_kind kind, side behind)
{
    regex_dfa *d = &re->dfas[kind];
    if (!d->bucket_count)
        forget_states(re, d);
    re->threads.count = 0;
    if (kind == DFA_BACKWARD || re->anchored) {
        push(&re->threads, kind == DFA_BACKWARD ? re->backward_start : re->forward_start);
        push(&re->threads, GROUP_END);
        push(&re->threads, behind);
    } else {
        push(&re->threads, behind | HEADER_SEEKING);
    }
    return d->starts[behind] = state_for(d, &re->threads);
}

/* ---- Moves ---- */

typedef struct {
    uint32_t c, folded;
    side before, after;
    bool readable;
} move_input;

static void add_thread(regex *re, uint32_t step)
{
    uint32_t *added = &re->visits.items[re->step_count + step];
    if (*added != re->visit)
        push(&re->threads, step);
    *added = re->visit;
}

/* Takes the pending threads over the input's character, into re->threads. Returns whether one matched before it. */
static bool advance_pending(regex *re, const move_input *in)
{
    bool matched = false;
    while (re->pending.count) {
        for (uint32_t at = re->pending.items[--re->pending.count]; re->visits.items[at] != re->visit;) {
            const regex_step *s = &re->steps[at];
            re->visits.items[at] = re->visit;
            if (s->kind == STEP_CHAR || s->kind == STEP_SET) {
                if (s->kind == STEP_CHAR ? s->value == in->folded : set_has(re, &re->sets[s->value], in->c))
                    add_thread(re, s->next);
                break;
            }
            matched |= s->kind == STEP_MATCH;
            if (s->kind == STEP_ASSERT && !assertion_holds(s->value, in->before, in->after))
                break;
            if (s->kind == STEP_FORK || s->kind == STEP_STAR)
                push(&re->pending, s->value);
            if (s->kind == STEP_BACKREF && in->readable)
                add_thread(re, at);
            at = s->kind == STEP_MATCH ? at : s->next;
        }
    }
    return matched;
}

/* Sorts a group, so that states with the same threads are one. A Shell sort, since a group is mostly small. */
static void sort_ids(uint32_t *ids, size_t count)
{
    for (size_t gap = count / 3 + 1; gap; gap = gap == 2 ? 1 : gap / 3 + (gap > 2)) {
        for (size_t i = gap; i < count; i++) {
            uint32_t id = ids[i];
            size_t at = i;
            for (; at >= gap && ids[at - gap] > id; at -= gap)
                ids[at] = ids[at - gap];
            ids[at] = id;
        }
    }
}

static bool advance_group(regex *re, const move_input *in)
{
    size_t start = re->threads.count;
    bool matched = advance_pending(re, in);
    if (re->threads.count > start) {
        sort_ids(re->threads.items + start, re->threads.count - start);
        push(&re->threads, GROUP_END);
    }
    return matched;
}

static void begin_visit(regex *re)
{
    if (++re->visit == 0) {
        memset(re->visits.items, 0, re->visits.count * sizeof *re->visits.items);
        re->visit = 1;
    }
    re->threads.count = 0;
}

static uint32_t compute_move(regex *re, dfa_kind kind, uint32_t state, uint32_t column)
{
    regex_dfa *d = &re->dfas[kind];
    size_t len;
    const uint32_t *key = key_of(d, state, &len);
    uint32_t c = re->class_chars.items[column] & ~UNNAMED;
    side behind = key[len - 1] & HEADER_SIDE, ahead = column == CLASS_EDGE ? SIDE_EDGE : regex_side(re, c);
    move_input in = { c, regex_fold(re, c), kind == DFA_BACKWARD ? ahead : behind,
                      kind == DFA_BACKWARD ? behind : ahead, !(re->flags & REGEX_GREP && ahead == SIDE_LINE) };
    bool seeking = key[len - 1] & HEADER_SEEKING, matched = false;
    begin_visit(re);
    for (size_t i = 0; i < len - 1 && !matched; i++) {
        if (key[i] != GROUP_END)
            push(&re->pending, key[i]);
        else if (kind != DFA_ANY)
            matched = advance_group(re, &in);
    }
    if (seeking && !matched)
        push(&re->pending, re->forward_start);
    matched |= advance_group(re, &in);
    seeking &= !matched;
    uint32_t flags = matched ? MOVE_MATCHED : 0;
    if (column == CLASS_EDGE || (!seeking && !re->threads.count) || (matched && kind == DFA_ANY))
        return MOVE_DEAD | flags;
    push(&re->threads, (re->has_assertions ? ahead : SIDE_OTHER) | (seeking ? HEADER_SEEKING : 0));
    return state_for(d, &re->threads) | flags;
}

static uint32_t learn_move(regex *re, dfa_kind kind, uint32_t state, uint32_t column)
{
    regex_dfa *d = &re->dfas[kind];
    task_poll();
    if (column >= d->row_len || d->cell_count > MOST_CELLS || d->state_count > 2 * d->bucket_count) {
        size_t len;
        const uint32_t *key = key_of(d, state, &len);
        re->threads.count = 0;
        for (size_t i = 0; i < len; i++)
            push(&re->threads, key[i]);
        forget_states(re, d);
        state = state_for(d, &re->threads);
    }
    uint32_t move = compute_move(re, kind, state, column);
    return d->cells[state + column] = move;
}

/* ---- Running ---- */

typedef struct {
    size_t at, match;
    uint32_t state; /* MOVE_DEAD at the end */
} cursor;

/* The hot loop. Follows known moves, one byte each, in `direction` (1 or -1) until `limit`. */
static inline void follow(const regex *re, const regex_dfa *d, const char *text, size_t limit, int direction, cursor *c)
{
    const uint32_t *cells = d->cells;
    const uint16_t *classes = re->class_of_byte;
    size_t at = c->at, match = c->match;
    uint32_t state = c->state;
    for (; at != limit; at += (size_t)direction) {
        uint32_t move = (cells + classes[(uint8_t)text[direction < 0 ? at - 1 : at]])[state];
        if (__builtin_expect(move >= MOVE_MATCHED, 0)) {
            if (move == MOVE_UNKNOWN)
                break;
            match = move & MOVE_MATCHED ? at : match;
            move &= ~MOVE_MATCHED;
            if (move & MOVE_DEAD) {
                state = move;
                break;
            }
        }
        state = move;
    }
    *c = (cursor){ at, match, state };
}

__attribute__((noinline)) static void follow_forward(const regex *re, dfa_kind kind, span text, cursor *c)
{
    const regex_dfa *d = &re->dfas[kind];
    follow(re, d, text.ptr, text.len - c->at > BYTES_BETWEEN_POLLS ? c->at + BYTES_BETWEEN_POLLS : text.len, 1, c);
    if (c->at == text.len && c->state != MOVE_DEAD && d->cells[c->state + CLASS_EDGE] != MOVE_UNKNOWN) {
        c->match = d->cells[c->state + CLASS_EDGE] & MOVE_MATCHED ? c->at : c->match;
        c->state = MOVE_DEAD;
    }
}

__attribute__((noinline)) static void follow_backward(const regex *re, span text, size_t floor, cursor *c)
{
    follow(re, &re->dfas[DFA_BACKWARD], text.ptr, floor, -1, c);
}

/* Makes one move that the hot loop could not. */
static void move_slowly(regex *re, dfa_kind kind, span text, cursor *c)
{
    const regex_dfa *d = &re->dfas[kind];
    bool backward = kind == DFA_BACKWARD;
    size_t len = 0;
    uint32_t column = CLASS_EDGE;
    if (c->at != (backward ? 0 : text.len))
        column =
            class_of(re, backward ? regex_decode_before(re, text, c->at, &len) : regex_decode(re, text, c->at, &len));
    uint32_t move = column < d->row_len ? d->cells[c->state + column] : MOVE_UNKNOWN;
    if (move == MOVE_UNKNOWN)
        move = learn_move(re, kind, c->state, column);
    if (move & MOVE_MATCHED)
        c->match = c->at;
    c->at = backward ? c->at - len : c->at + len;
    c->state = move & ~MOVE_MATCHED;
}

static uint32_t start_state(regex *re, dfa_kind kind, side behind)
{
    uint32_t state = re->dfas[kind].starts[behind];
    return state ? state : make_start(re, kind, behind);
}

__attribute__((noinline)) static size_t skip_to_start(const regex *re, span text, size_t at)
{
    while (at < text.len && !re->can_start[(uint8_t)text.ptr[at]])
        at++;
    return at;
}

size_t dfa_find_end(regex *re, dfa_kind kind, span text, size_t from)
{
    if (!re->anchored)
        from = skip_to_start(re, text, from);
    side behind = re->has_assertions ? regex_side_before(re, text, from) : SIDE_OTHER;
    cursor c = { from, REGEX_UNSET, start_state(re, kind, behind) };
    for (size_t polled_at = from;;) {
        follow_forward(re, kind, text, &c);
        if (c.at - polled_at >= BYTES_BETWEEN_POLLS) {
            polled_at = c.at;
            task_poll();
        }
        if (c.state != MOVE_DEAD)
            move_slowly(re, kind, text, &c);
        if (c.state == MOVE_DEAD)
            return c.match;
    }
}

size_t dfa_find_start(regex *re, span text, size_t from, size_t end)
{
    side behind = re->has_assertions ? regex_side_after(re, text, end) : SIDE_OTHER;
    cursor c = { end, end, start_state(re, DFA_BACKWARD, behind) };
    for (;;) {
        follow_backward(re, text, from, &c);
        bool at_floor = c.at <= from;
        if (c.state != MOVE_DEAD)
            move_slowly(re, DFA_BACKWARD, text, &c);
        if (c.state == MOVE_DEAD || at_floor)
            return c.match < from ? from : c.match;
    }
}

/* Marks the bytes at which a match could start, taking each assertion to hold. */
static void find_first_bytes(regex *re)
{
    bool starts[256] = { 0 }, anywhere = false;
    begin_visit(re);
    for (push(&re->pending, re->forward_start); re->pending.count;) {
        uint32_t at = re->pending.items[--re->pending.count];
        const regex_step *s = &re->steps[at];
        if (re->visits.items[at] == re->visit)
            continue;
        re->visits.items[at] = re->visit;
        anywhere |= s->kind == STEP_MATCH;
        if (s->kind == STEP_CHAR && s->value < re->narrow_limit)
            starts[s->value] = true;
        for (uint32_t c = 0; s->kind == STEP_SET && c < re->narrow_limit; c++)
            starts[c] |= re->sets[s->value].has[c];
        if (s->kind == STEP_FORK || s->kind == STEP_STAR)
            push(&re->pending, s->value);
        if (s->kind != STEP_CHAR && s->kind != STEP_SET)
            push(&re->pending, s->next);
    }
    for (uint32_t c = 0; c < 256; c++)
        re->can_start[c] = anywhere || c >= re->narrow_limit || starts[c] || starts[regex_fold(re, c)];
}

/* Each block that a search may grow is begun here, which keeps it in the regex's heap. */
void dfa_prepare(regex *re)
{
    for (dfa_kind kind = 0; kind < DFA_KINDS; kind++) {
        re->dfas[kind].cells = task_alloc(1);
        re->dfas[kind].buckets = task_alloc(1);
    }
    re->threads.items = task_alloc(1);
    re->wide_classes.items = task_alloc(1);
    re->visits.count = 2 * re->step_count;
    re->visits.items = task_zalloc(re->visits.count * sizeof *re->visits.items);
    make_narrow_classes(re);
    find_first_bytes(re);
}
