/* Why arguments were refused. It is recorded cheaply, since branches fail on the way to a match, and worded later. */
#pragma once

#include "core/tools/tools.h"

#include "core/tools/schema.h"

typedef enum {
    WRONG_VALUE, /* its type, const or enum; or no branch fits, and then `key` may name the member that tells them apart
                  */
    OUT_OF_BOUNDS, /* `detail` is the bound */
    WRONG_SIZE,    /* `detail` is the size_kind */
    REPEATED_ITEM,
    RULED_OUT,
    AMBIGUOUS,
    MISSING_KEY,
    UNKNOWN_KEY,
    WRONG_KEY,
    BAD_TAG,
    HUGE_NUMBER,
    TOO_COMPLEX,
} mismatch_kind;

typedef struct {
    mismatch_kind kind;
    unsigned detail;
    const json *value;
    const schema *schema;
    bytes key;
    uint64_t size;
    uint32_t depth; /* of `value` in the arguments */
    bool guessed;   /* it is from one of several branches that fit equally well */
    uint32_t listing_count;
    const schema *listings[8]; /* for UNKNOWN_KEY: where the known keys are */
} mismatch;

/* Returns HUTCH_INVALID, with a message for the model. `args` holds m->value. */
hutch_status mismatch_report(const mismatch *m, const tool *t, const json *args, hutch_error *err);
