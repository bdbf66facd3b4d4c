/* Follows the program's paths one at a time, the preferred branch first, as glibc does to place groups. */
#include "regex/engine.h"

#define RESTORE 0x80000000U

enum { WORK_BETWEEN_POLLS = 1 << 10, WORK_PER_BYTE = 32 };

typedef enum { WALK_PAUSED, WALK_DONE } walk_status;

typedef struct {
    regex *re;
    span text;
    size_t start, limit;
    bool to_limit; /* the match must end at `limit`; otherwise the longest wins */
    size_t choice_count;
    size_t work;
    uint8_t *tried; /* if not NULL, a bit for each fork and position, so that none is tried twice */
    uint32_t *fork_numbers;
    regex_group *groups;
    size_t group_count;
    bool found;
} walk;

/* The length of the character at `at` if the step reads it, or 0. */
static size_t read_slowly(const walk *w, const regex_step *s, size_t at)
{
    size_t len;
    uint32_t c = regex_decode(w->re, w->text, at, &len);
    bool fits = s->kind == STEP_CHAR ? regex_fold(w->re, c) == s->value : set_has(w->re, &w->re->sets[s->value], c);
    return fits ? len : 0;
}

static size_t read_star(const walk *w, const regex_step *s, size_t at)
{
    const bool *has = w->re->sets[s->value].has;
    const uint8_t *text = (const uint8_t *)w->text.ptr;
    for (size_t len = 1, limit = w->limit; len; at += len) {
        while (at < limit && has[text[at]])
            at++;
        len = at < limit && text[at] >= w->re->narrow_limit ? read_slowly(w, s, at) : 0;
    }
    return at;
}

static bool read_backref(const walk *w, uint32_t group, size_t *at)
{
    const regex *re = w->re;
    size_t from = re->registers[2 * (size_t)group], end = re->registers[2 * (size_t)group + 1];
    if (end == REGEX_UNSET)
        return false;
    for (size_t len, other_len; from < end; from += len, *at += other_len)
        if (*at >= w->limit || regex_fold(re, regex_decode(re, w->text, from, &len)) !=
                                   regex_fold(re, regex_decode(re, w->text, *at, &other_len)))
            return false;
    return true;
}

static bool first_try(const walk *w, uint32_t step, size_t at)
{
    uint64_t bit = (uint64_t)w->fork_numbers[step] * (w->limit - w->start + 1) + (at - w->start);
    bool fresh = !(w->tried[bit / 8] >> bit % 8 & 1);
    w->tried[bit / 8] |= (uint8_t)(1 << bit % 8);
    return fresh;
}

static void record_match(walk *w, size_t end)
{
    if (w->to_limit ? end != w->limit : w->found && end <= w->groups[0].end)
        return;
    w->found = true;
    w->groups[0] = (regex_group){ w->start, end };
    for (size_t i = 1; i < w->group_count && i <= w->re->group_count; i++)
        w->groups[i] = (regex_group){ w->re->registers[2 * i], w->re->registers[2 * i + 1] };
    if (end == w->limit)
        w->choice_count = 0;
}

/* Takes one step. Returns false if the path ends here. Adds at most one choice point. */
static inline bool take_step(walk *w, uint32_t *step, size_t *at)
{
    regex *re = w->re;
    const regex_step *s = &re->steps[*step];
    uint32_t here = *step;
    *step = s->next;
    switch (s->kind) {
    case STEP_CHAR:
    case STEP_SET: {
        if (*at >= w->limit)
            return false;
        uint8_t c = (uint8_t)w->text.ptr[*at];
        size_t len = s->kind == STEP_SET ? re->sets[s->value].has[c] : c == s->value && c < 0x80;
        if (!len && (c >= 0x80 || re->flags & REGEX_IGNORE_CASE))
            len = read_slowly(w, s, *at);
        *at += len;
        return len;
    }
    case STEP_ASSERT:
        return assertion_holds(s->value, regex_side_before(re, w->text, *at), regex_side_after(re, w->text, *at));
    case STEP_BACKREF:
        return read_backref(w, s->value, at);
    case STEP_STAR:
        if (!w->tried) {
            size_t least = *at;
            *at = read_star(w, &re->steps[s->value], least);
            w->work += *at - least;
            re->choices[w->choice_count] = (choice_point){ s->next, *at, least };
            w->choice_count += *at > least;
            return true;
        }
        __attribute__((fallthrough));
    case STEP_FORK:
        if (w->tried && !first_try(w, here, *at))
            return false;
        re->choices[w->choice_count++] = (choice_point){ s->next, *at, *at };
        *step = s->value;
        return true;
    case STEP_SAVE:
        re->choices[w->choice_count++] = (choice_point){ s->value | RESTORE, re->registers[s->value], 0 };
        re->registers[s->value] = *at;
        return true;
    case STEP_ADVANCE:
        if (*at > re->registers[s->value])
            return true;
        /* Only a loop's first turn may be empty, and then it is the last. */
        *step = re->steps[s->next].next;
        return *at == re->registers[s->value + 1];
    case STEP_MATCH:
        record_match(w, *at);
        break;
    }
    return false;
}

/* Makes a star give back characters, up to the next place where the step after it could succeed. */
static size_t give_back(const walk *w, const choice_point *c)
{
    const regex *re = w->re;
    const regex_step *s = &re->steps[c->step];
    while (s->kind == STEP_SAVE)
        s = &re->steps[s->next];
    if (s->kind == STEP_CHAR && s->value < 0x80 && !(re->flags & REGEX_IGNORE_CASE)) {
        size_t after = scan_back(w->text.ptr, c->least_at, c->at, (char)s->value);
        return after > c->least_at ? after - 1 : after;
    }
    size_t len;
    regex_decode_before(re, w->text, c->at, &len);
    return c->at - c->least_at > len ? c->at - len : c->least_at;
}

/* Pauses when it has worked up to `until`, or has no room for choice points. */
__attribute__((noinline)) static walk_status walk_paths(walk *w, size_t until)
{
    regex *re = w->re;
    while (w->choice_count) {
        choice_point *c = &re->choices[--w->choice_count];
        if (c->step & RESTORE) {
            re->registers[c->step & ~RESTORE] = c->at;
            continue;
        }
        if (c->at > c->least_at) {
            c->at = give_back(w, c);
            w->choice_count += c->at > c->least_at;
        }
        uint32_t step = c->step;
        size_t at = c->at;
        do {
            if (++w->work > until || w->choice_count + 2 > re->choice_capacity) {
                re->choices[w->choice_count++] = (choice_point){ step, at, at };
                return WALK_PAUSED;
            }
        } while (take_step(w, &step, &at));
    }
    return WALK_DONE;
}

static void begin_walk(walk *w)
{
    regex *re = w->re;
    for (size_t i = 0; i < re->register_count; i++)
        re->registers[i] = REGEX_UNSET;
    re->choices[0] = (choice_point){ re->forward_start, w->start, w->start };
    w->choice_count = 1;
}

static void begin_remembering(walk *w)
{
    const regex *re = w->re;
    uint32_t forks = 0;
    w->fork_numbers = task_resize_array(NULL, re->step_count, sizeof *w->fork_numbers);
    for (size_t i = 0; i < re->step_count; i++) {
        w->fork_numbers[i] = forks;
        forks += re->steps[i].kind == STEP_FORK || re->steps[i].kind == STEP_STAR;
    }
    size_t row = (w->limit - w->start) / 8 + 1;
    w->tried = task_resize_array(NULL, forks + 1, row);
    memset(w->tried, 0, (forks + 1) * row);
    begin_walk(w);
}

bool backtrack(regex *re, span text, size_t start, size_t end, regex_group *groups, size_t count)
{
    walk w = { .re = re, .text = text, .start = start, .groups = groups, .group_count = count };
    w.to_limit = end != REGEX_UNSET;
    w.limit = w.to_limit ? end : text.len;
    begin_walk(&w);
    for (uint64_t work = 0; walk_paths(&w, WORK_BETWEEN_POLLS) == WALK_PAUSED; w.work = 0) {
        re->choices = regex_grow(re->choices, &re->choice_capacity, w.choice_count + 2, sizeof *re->choices);
        task_poll();
        /* Most matches need little going back. For the others, remembering what failed keeps the time linear. */
        work += w.work;
        if (!w.tried && !re->has_backrefs && work / WORK_PER_BYTE > w.limit - start + re->step_count)
            begin_remembering(&w);
    }
    if (w.tried) {
        task_free(w.tried);
        task_free(w.fork_numbers);
    }
    return w.found;
}
