/* The answer to a test of a value that may be unfit for it. */
#pragma once

#include <stdbool.h>

typedef enum { TRUTH_UNDECIDED, TRUTH_NO, TRUTH_YES } truth;

static inline truth truth_of(bool fact)
{
    return fact ? TRUTH_YES : TRUTH_NO;
}
