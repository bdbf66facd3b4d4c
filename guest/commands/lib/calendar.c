/* Between instants and what a clock and a calendar show. */
#include "commands/lib/calendar.h"

#include "kernel/host.h"

enum { DAYS_PER_400_YEARS = 146097, DAYS_FROM_MARCH_OF_YEAR_0 = 719468, THURSDAY = 4 };

instant instant_from_nanoseconds(int64_t nanoseconds)
{
    return (instant){ divide_down(nanoseconds, NANOSECONDS_PER_SECOND),
                      (int32_t)remainder_down(nanoseconds, NANOSECONDS_PER_SECOND) };
}

instant instant_now(void)
{
    int64_t ms = host_now_ms();
    return (instant){ divide_down(ms, 1000), (int32_t)remainder_down(ms, 1000) * 1000000 };
}

/* In a year that starts in March, the leap day is last and every five months have 153 days. */
int64_t days_from_civil(int64_t year, int64_t month, int64_t day)
{
    year += divide_down(month - 3, 12);
    int64_t leap_days = divide_down(year, 4) - divide_down(year, 100) + divide_down(year, 400);
    return year * 365 + leap_days + (153 * remainder_down(month - 3, 12) + 2) / 5 + day - 1 - DAYS_FROM_MARCH_OF_YEAR_0;
}

static void set_date(civil_time *t, int64_t days)
{
    int64_t year = divide_down((days + DAYS_FROM_MARCH_OF_YEAR_0) * 400, DAYS_PER_400_YEARS) + 1;
    while (days_from_civil(year, 3, 1) > days)
        year--;
    int since_march = (int)(days - days_from_civil(year, 3, 1)), months = (5 * since_march + 2) / 153;
    t->year = year + (months >= 10);
    t->month = (months + 2) % 12 + 1;
    t->day = since_march - (153 * months + 2) / 5 + 1;
    t->weekday = (int)remainder_down(days + THURSDAY, 7);
    t->year_day = (int)(days - days_from_civil(t->year, 1, 1));
}

civil_time civil_from_instant(const zone *z, instant at)
{
    civil_time t = { .period = zone_period_at(z, at.seconds), .at = at };
    int64_t wall = at.seconds + t.period.offset;
    int in_day = (int)remainder_down(wall, SECONDS_PER_DAY);
    set_date(&t, divide_down(wall, SECONDS_PER_DAY));
    t.hour = in_day / 3600;
    t.minute = in_day / 60 % 60;
    t.second = in_day % 60;
    return t;
}

/* glibc starts from the offset at `wall` read as UTC, which decides a time that comes twice. */
static int64_t instant_as_glibc(const zone *z, int64_t wall)
{
    int32_t guess = zone_period_at(z, wall).offset;
    return zone_period_at(z, wall - guess).offset == guess ? wall - guess : zone_instant_of(z, wall);
}

/* Takes the offset from the nearest period of the wanted kind. */
static int64_t instant_with_dst(const zone *z, int64_t wall, int64_t near, bool is_dst)
{
    enum { STRIDE = 6 * SECONDS_PER_DAY, FARTHEST = 8 * 365 * SECONDS_PER_DAY };
    for (int64_t distance = 0; distance < FARTHEST; distance += STRIDE) {
        for (int direction = -1; direction <= 1; direction += 2) {
            zone_period period = zone_period_at(z, near + distance * direction);
            if (period.is_dst == is_dst)
                return wall - period.offset;
        }
    }
    return near + (is_dst ? -3600 : 3600);
}

bool civil_resolve(const zone *z, civil_time *t, int is_dst)
{
    if (t->year < INT32_MIN || t->year > INT32_MAX)
        return false;
    int64_t wall = days_from_civil(t->year, t->month, t->day) * SECONDS_PER_DAY + (int64_t)t->hour * 3600 +
                   (int64_t)t->minute * 60 + t->second;
    if (wall < -CALENDAR_MOST_SECONDS || wall > CALENDAR_MOST_SECONDS)
        return false;
    int64_t seconds = instant_as_glibc(z, wall);
    if (is_dst >= 0 && zone_period_at(z, seconds).is_dst != (is_dst > 0))
        seconds = instant_with_dst(z, wall, seconds, is_dst > 0);
    *t = civil_from_instant(z, (instant){ seconds, 0 });
    return true;
}
