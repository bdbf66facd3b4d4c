/* Time zones and the Gregorian calendar. Nothing here waits, so it may be called beneath a library. */
#pragma once

#include "commands/lib/stream.h"

enum { SECONDS_PER_DAY = 86400, NANOSECONDS_PER_SECOND = 1000000000 };

/* About 2.1 billion years. Every time given to this module must be within this many seconds of 1970. */
#define CALENDAR_MOST_SECONDS INT64_C(67767976233532799)

/* Since 1970. `nanoseconds` is never negative. */
typedef struct {
    int64_t seconds;
    int32_t nanoseconds;
} instant;

instant instant_now(void);
instant instant_from_nanoseconds(int64_t nanoseconds);

/* One block of the current task's heap: release it with task_free(). */
typedef struct zone zone;

/* The zone that this value of TZ stands for: an IANA name in any case, or a POSIX rule such as EST5EDT,M3.2.0,M11.1.0.
 * NULL, for a variable that is not set, is the sandbox's own zone. Returns NULL if there is no such zone; the reason
 * then goes to result.notes, and to *error if `error` is not NULL. Fail with it: never go on in UTC. */
zone *zone_for_tz(const char *tz, const char **error);

/* zone_for_tz() for the current task's TZ. */
zone *zone_local(const char **error);

/* An IANA name in any case. NULL, and no note, if there is none. */
zone *zone_named(const char *name);

/* Spelled as IANA does. Empty for a POSIX rule. */
const char *zone_name(const zone *z);

/* A zone holds no pointer, so a copy of this many bytes is one too. */
size_t zone_size(const zone *z);

typedef struct {
    int32_t offset; /* seconds east of Greenwich */
    bool is_dst;
    char abbreviation[11];
} zone_period;

/* Here and below, a NULL zone is UTC. */
zone_period zone_period_at(const zone *z, int64_t seconds);

/* The instant at which the zone's clocks show `wall`, which counts as if they were in UTC. As in JavaScript, a time
 * that comes twice is the first, and one that is skipped moves forward by the length of the gap. */
int64_t zone_instant_of(const zone *z, int64_t wall);

typedef struct {
    int64_t year;
    int month, day; /* from 1 */
    int hour, minute, second;
    int weekday;  /* Sunday is 0 */
    int year_day; /* from 0 */
    zone_period period;
    instant at;
} civil_time;

civil_time civil_from_instant(const zone *z, instant at);

/* mktime(): reads from `year` to `second`, which may be out of their ranges, and then fills in all of *t. `is_dst` is
 * 0, 1, or -1 to let the zone decide. False if the time is too far away. */
bool civil_resolve(const zone *z, civil_time *t, int is_dst);

/* Days since 1970. `month` and `day` may be out of their ranges. */
int64_t days_from_civil(int64_t year, int64_t month, int64_t day);

/* Appends what GNU date's +FORMAT gives in the C locale. */
void civil_format(str *out, span format, const civil_time *t);

/* What GNU `date -d` takes. Relative phrases count from `now`. */
bool instant_parse(const zone *z, const char *text, instant now, instant *out);

/* Rounded down. `by` is positive. */
static inline int64_t divide_down(int64_t number, int64_t by)
{
    return number / by - (number % by < 0);
}

static inline int64_t remainder_down(int64_t number, int64_t by)
{
    return number % by + (number % by < 0 ? by : 0);
}

static inline bool is_leap_year(int64_t year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}
