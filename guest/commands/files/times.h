/* File times as text, in the task's time zone. Times are nanoseconds since 1970. */
#pragma once

#include "commands/lib/command.h"

#define NS_PER_SECOND INT64_C(1000000000)
#define FULL_TIME_FORMAT "%Y-%m-%d %H:%M:%S.%N %z"

/* No file that was changed before this call has a later time. */
int64_t time_now(void);

/* For "1 hour ago", so that a later time_now() finds more than an hour gone by. */
int64_t time_base(void);

/* Rounded down. */
int64_t time_seconds(int64_t ns);

/* The nearest time that a file can have. */
int64_t time_from_seconds(int64_t seconds);

/* Whether a listing shows the time of day, and not the year. */
bool time_is_recent(int64_t ns, int64_t now);

/* Make one as (clock_face){ 0 }. It loads the zone when first used. */
typedef struct {
    struct zone *zone;
} clock_face;

/* Ends the task if TZ names no zone. */
const struct zone *face_zone(clock_face *face);

/* As date's formats. */
void time_add(clock_face *face, str *out, const char *format, int64_t ns);

/* As `date -d`, where relative phrases count from `base`. False too for a time that a file cannot have. */
bool time_parse(clock_face *face, const char *text, int64_t base, int64_t *out);
