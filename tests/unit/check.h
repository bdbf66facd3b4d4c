/* Each file here is one program: its main() calls the tests, then returns check_summary(). */
#pragma once

#include "core/base/bytes.h"

#include <stdio.h>

static int checks_made, checks_failed;

static inline bool check_at(bool ok, const char *file, int line, const char *what)
{
    checks_made++;
    if (!ok) {
        checks_failed++;
        fprintf(stderr, "%s:%d: failed: %s\n", file, line, what);
    }
    return ok;
}

static inline bool check_text_at(bytes got, const char *want, bool whole, const char *file, int line)
{
    bool ok = bytes_is(got, want);
    for (size_t at = 0; !whole && !ok && at < got.len; at++)
        ok = bytes_starts(bytes_from(got, at), bytes_of(want));
    if (!check_at(ok, file, line, whole ? "texts differ" : "text is missing"))
        fprintf(stderr, "  want: %s\n  got:  %.*s\n", want, BYTES_ARG(got));
    return ok;
}

#define CHECK(condition) check_at(condition, __FILE__, __LINE__, #condition)
#define CHECK_TEXT(got, want) check_text_at(got, want, true, __FILE__, __LINE__)
#define CHECK_HAS(got, part) check_text_at(got, part, false, __FILE__, __LINE__)

/* A seeded stream of numbers below `bound` (SplitMix64). */
static inline uint64_t check_random(uint64_t *state, uint64_t bound)
{
    uint64_t z = *state += 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return (z ^ z >> 31) % bound;
}

static inline int check_summary(void)
{
    printf("%d checks, %d wrong\n", checks_made, checks_failed);
    return checks_failed || !checks_made;
}
