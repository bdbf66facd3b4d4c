/* Prints the seconds that the journal's three entries for one tool call take. A sandbox cannot run without its journal,
 * so its share of a round trip is measured apart. */
#include "core/journal/journal.h"

#include <stdio.h>
#include <time.h>

enum { CALLS = 200000, ROUNDS = 9 };

static double now(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

int main(void)
{
    double best = 1;
    for (int round = 0; round < ROUNDS; round++) {
        journal j = { 0 };
        int64_t ms = (int64_t)time(NULL) * 1000;
        double start = now();
        for (uint64_t id = 1; id <= CALLS; id++) {
            journal_entry asked = { ENTRY_CALL, .time = ms, .id = id, .check = UINT32_MAX };
            asked.name = BYTES("increment");
            asked.data = BYTES("{\"n\":250}");
            if (!journal_add(&j, &asked) ||
                !journal_add(
                    &j, &(journal_entry){ ENTRY_ANSWER, .time = ms, .id = id, .number = 4, .data = BYTES("251") }) ||
                !journal_add(&j, &(journal_entry){ ENTRY_RESUME, .id = id, .number = 4 }))
                return 1;
        }
        double each = (now() - start) / CALLS;
        best = each < best ? each : best;
        journal_free(&j);
    }
    printf("%g\n", best);
    return 0;
}
