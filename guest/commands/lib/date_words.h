/* The numbers and words of a `date -d` phrase. */
#pragma once

#include "commands/lib/calendar.h"

typedef enum { UNIT_YEAR, UNIT_MONTH, UNIT_DAY, UNIT_SECOND } date_unit;

/* Punctuation, and the T of ISO 8601, are their own kinds. */
enum {
    WORD_END = 0,
    WORD_UNKNOWN = 256,
    WORD_NUMBER,
    WORD_SIGNED,
    WORD_DECIMAL,
    WORD_MONTH,
    WORD_WEEKDAY,
    WORD_MERIDIAN,    /* hours to add */
    WORD_ZONE,        /* minutes east */
    WORD_SUMMER_ZONE, /* likewise */
    WORD_LOCAL_ZONE,  /* whether it is summer time, or -1 */
    WORD_DST,
    WORD_ORDINAL,
    WORD_UNIT, /* how many of `unit` */
    WORD_DAY_SHIFT,
    WORD_AGO,
};

typedef struct {
    int kind;
    int64_t value;
    date_unit unit;
    int digits;
    int32_t nanoseconds;
    bool has_sign, is_negative;
} date_word;

/* Reads one word and moves *at past it. The abbreviations that `z` uses around `now` mean that zone. */
date_word date_word_take(const char **at, const zone *z, int64_t now);
