/* QuickJS's regular expressions, with a search that passes over the places where no match can start. */
#include <stdbool.h>
#include <stdint.h>

/* Of the characters below 256. Any other is taken to be a member. */
typedef struct {
    uint8_t bits[32];
} char_set;

/* The end of a compiled expression's header. */
typedef struct {
    uint8_t kind;
    char_set first;
    char_set after_run;
} search_plan;

enum {
    PLAN_NONE,
    PLAN_ANCHORED, /* a match starts at the start of the text */
    PLAN_FIRST,    /* it starts with one of `first` */
    PLAN_RUN,      /* it starts with one or more of `first`, and goes on with one of `after_run` */
};

/* What the patch calls. */
static void plan_search(uint8_t *compiled, const char *source, unsigned long len);
static long search(void *context, uint8_t **captures, const uint8_t *compiled, const uint8_t *at);

#include <libregexp.c> // NOLINT(bugprone-suspicious-include)

enum {
    PLAN_AT = RE_HEADER_LEN - sizeof(search_plan),
    PATTERN_AT = RE_HEADER_LEN + 11, /* after the engine's own loop over places */
    MOST_STEPS = 100,
};

static inline bool set_has(const char_set *set, uint32_t c)
{
    return c > 255 || set->bits[c >> 3] >> (c & 7) & 1;
}

static void set_add(char_set *set, uint32_t low, uint32_t high)
{
    for (uint32_t c = low; c <= high && c < 256; c++)
        set->bits[c >> 3] |= (uint8_t)(1 << (c & 7));
}

static bool ignores_case(int op)
{
    return op == REOP_char_i || op == REOP_range_i || op == REOP_range32_i;
}

/* If the instruction takes one character, adds those that it may take, and returns the next. Otherwise NULL. */
static const uint8_t *add_taken(const uint8_t *pc, bool is_unicode, char_set *into)
{
    int op = *pc++;
    char_set listed = { 0 };
    if (op == REOP_char || op == REOP_char_i) {
        set_add(&listed, get_u16(pc), get_u16(pc));
        pc += 2;
    } else if (op == REOP_range || op == REOP_range_i || op == REOP_range32 || op == REOP_range32_i) {
        int width = op == REOP_range || op == REOP_range_i ? 2 : 4, count = get_u16(pc);
        for (pc += 2; count--; pc += 2 * width)
            set_add(&listed, width == 2 ? get_u16(pc) : get_u32(pc), width == 2 ? get_u16(pc + 2) : get_u32(pc + 4));
    } else if (op == REOP_space || op == REOP_not_space || op == REOP_dot) {
        for (uint32_t c = 0; c < 256; c++) {
            if (op == REOP_dot ? !is_line_terminator(c) : !lre_is_space((int)c) == (op == REOP_not_space))
                set_add(&listed, c, c);
        }
    } else {
        return NULL;
    }
    for (uint32_t c = 0; ignores_case(op) && c < 256; c++) {
        if (set_has(&listed, (uint32_t)lre_canonicalize(c, is_unicode)))
            set_add(into, c, c);
    }
    for (size_t i = 0; !ignores_case(op) && i < sizeof listed.bits; i++)
        into->bits[i] |= listed.bits[i];
    return pc;
}

/* Adds every character that a match from `pc` may take first. False if that is not known, or it may take none. */
static bool add_first(const uint8_t *pc, bool is_unicode, char_set *into, int *steps)
{
    for (; ++*steps < MOST_STEPS; pc += reopcode_info[*pc].size) {
        switch (*pc) {
        case REOP_save_start:
        case REOP_save_end:
        case REOP_save_reset:
        case REOP_set_i32:
        case REOP_line_start:
        case REOP_line_start_m:
        case REOP_word_boundary:
        case REOP_word_boundary_i:
            break;
        case REOP_goto:
            return add_first(pc + 5 + (int32_t)get_u32(pc + 1), is_unicode, into, steps);
        case REOP_split_goto_first:
        case REOP_split_next_first:
            if (!add_first(pc + 5 + (int32_t)get_u32(pc + 1), is_unicode, into, steps))
                return false;
            break;
        default:
            return add_taken(pc, is_unicode, into) != NULL;
        }
    }
    return false;
}

static bool may_refer_back(const char *source, size_t len)
{
    for (size_t i = 0; i + 1 < len; i++) {
        if (source[i] == '\\' && (source[i + 1] == 'k' || (source[i + 1] >= '1' && source[i + 1] <= '9')))
            return true;
    }
    return false;
}

static void plan_search(uint8_t *compiled, const char *source, unsigned long len)
{
    int flags = lre_get_flags(compiled), steps = 0;
    if (flags & LRE_FLAG_STICKY)
        return;
    search_plan *plan = (search_plan *)(compiled + PLAN_AT);
    bool is_unicode = flags & (LRE_FLAG_UNICODE | LRE_FLAG_UNICODE_SETS);
    const uint8_t *start = compiled + PATTERN_AT;
    while (*start == REOP_save_start)
        start += 2;
    if (*start == REOP_line_start)
        plan->kind = PLAN_ANCHORED;
    else if (add_first(start, is_unicode, &plan->first, &steps))
        plan->kind = PLAN_FIRST;
    /* Passing over a run needs its exact characters, and ignoring case gives only a bound on them. */
    const uint8_t *loop = ignores_case(*start) ? NULL : add_taken(start, is_unicode, &plan->first);
    if (!loop || *loop != REOP_split_goto_first || loop + 5 + (int32_t)get_u32(loop + 1) != start ||
        may_refer_back(source, len))
        return;
    plan->kind = PLAN_RUN;
    if (!add_first(loop + 5, is_unicode, &plan->after_run, &steps))
        set_add(&plan->after_run, 0, 255);
}

static inline uint32_t unit_at(const uint8_t *at, int width)
{
    return width == 1 ? *at : *(const uint16_t *)at;
}

static inline const uint8_t *next_start(const search_plan *plan, const uint8_t *at, const uint8_t *end, int width)
{
    for (;;) {
        while (at < end && !set_has(&plan->first, unit_at(at, width)))
            at += width;
        if (at == end || plan->kind != PLAN_RUN || unit_at(at, width) > 255)
            return at;
        const uint8_t *start = at;
        do {
            at += width;
            if (at == end || set_has(&plan->after_run, unit_at(at, width)))
                return start;
        } while (set_has(&plan->first, unit_at(at, width)));
    }
}

static long search(void *context, uint8_t **captures, const uint8_t *compiled, const uint8_t *at)
{
    REExecContext *s = context;
    const search_plan *plan = (const search_plan *)(compiled + PLAN_AT);
    if (plan->kind == PLAN_NONE)
        return lre_exec_backtrack(s, captures, compiled + RE_HEADER_LEN, at);
    if (plan->kind == PLAN_ANCHORED)
        return lre_exec_backtrack(s, captures, compiled + PATTERN_AT, at);
    const uint8_t *end = s->cbuf_end;
    int width = s->cbuf_type ? 2 : 1;
    while ((at = width == 1 ? next_start(plan, at, end, 1) : next_start(plan, at, end, 2)) < end) {
        long found = lre_exec_backtrack(s, captures, compiled + PATTERN_AT, at);
        if (found || (found = lre_poll_timeout(s)))
            return found;
        for (int i = 0; i < s->capture_count * 2; i++)
            captures[i] = NULL;
        uint32_t c;
        GET_CHAR(c, at, end, s->cbuf_type);
        /* From later in the same run, the pattern could only go on from places that have just failed. */
        while (plan->kind == PLAN_RUN && c < 256 && at < end && (c = unit_at(at, width)) < 256 &&
               set_has(&plan->first, c))
            at += width;
    }
    return 0;
}
