#include "commands/files/times.h"

#include "commands/lib/calendar.h"
#include "kernel/host.h"

enum { NS_PER_MS = 1000000 };

/* The core orders the changes within one millisecond by counting nanoseconds. */
int64_t time_now(void)
{
    return time_base() + NS_PER_MS - 1;
}

int64_t time_base(void)
{
    return host_now_ms() * NS_PER_MS;
}

int64_t time_seconds(int64_t ns)
{
    return divide_down(ns, NS_PER_SECOND);
}

int64_t time_from_seconds(int64_t seconds)
{
    const int64_t most = INT64_MAX / NS_PER_SECOND - 1;
    return (seconds > most ? most : seconds < -most ? -most : seconds) * NS_PER_SECOND;
}

const zone *face_zone(clock_face *face)
{
    const char *error = NULL;
    if (face->zone || (face->zone = zone_local(&error)))
        return face->zone;
    writer complaint = { .fd = 2 };
    put_format(&complaint, "%s\n", error);
    writer_finish(&complaint);
    task_exit(1);
}

void time_add(clock_face *face, str *out, const char *format, int64_t ns)
{
    civil_time t = civil_from_instant(face_zone(face), instant_from_nanoseconds(ns));
    civil_format(out, span_of(format), &t);
}

bool time_is_recent(int64_t ns, int64_t now)
{
    const int64_t half_a_year = 31556952 / 2 * NS_PER_SECOND;
    return ns > now - half_a_year && ns <= now;
}

bool time_parse(clock_face *face, const char *text, int64_t base, int64_t *out)
{
    instant at;
    if (!instant_parse(face_zone(face), text, instant_from_nanoseconds(base), &at) ||
        time_from_seconds(at.seconds) / NS_PER_SECOND != at.seconds)
        return false;
    *out = at.seconds * NS_PER_SECOND + at.nanoseconds;
    return true;
}
