/* GNU's date phrases: a date, a time, a zone, a weekday and any number of relative items, in any order. */
#include "commands/lib/date_words.h"

#include <ctype.h>

enum { LOOK_AHEAD = 4, NO_MINUTES = -1, ZONE_T_MINUTES = -7 * 60 };

typedef struct {
    const char *rest;
    const zone *zone;
    int64_t now;
    date_word next[LOOK_AHEAD];
    bool failed;

    int dates, times, weekdays, zones, local_zones; /* how many of each were given */
    bool is_relative;
    date_word year;
    int64_t month, day, hour, minute, second, nanoseconds;
    int64_t weekday, weekday_ordinal, zone_minutes;
    int is_dst;
    int64_t shift[UNIT_SECOND + 1], shift_nanoseconds;
} phrase;

static date_word advance(phrase *p)
{
    date_word word = p->next[0];
    memmove(p->next, p->next + 1, sizeof p->next - sizeof word);
    p->next[LOOK_AHEAD - 1] = date_word_take(&p->rest, p->zone, p->now);
    return word;
}

static bool comes(const phrase *p, int position, int kind)
{
    return p->next[position].kind == kind;
}

static bool accept(phrase *p, int kind)
{
    bool found = comes(p, 0, kind);
    if (found)
        advance(p);
    return found;
}

static date_word expect(phrase *p, int kind)
{
    p->failed |= !comes(p, 0, kind);
    return advance(p);
}

static void add_shift(phrase *p, date_unit unit, int64_t count, int64_t size)
{
    int64_t *total = &p->shift[unit], most = unit == UNIT_SECOND ? CALENDAR_MOST_SECONDS : INT32_MAX / 2;
    p->failed |= __builtin_mul_overflow(count, size, &count) || __builtin_add_overflow(*total, count, total) ||
                 *total < -most || *total > most;
    p->is_relative = true;
}

static void read_relative(phrase *p, bool may_be_ago)
{
    date_word count = comes(p, 0, WORD_UNIT) ? (date_word){ .value = 1 } : advance(p), unit = expect(p, WORD_UNIT);
    p->failed |= count.kind == WORD_DECIMAL && (unit.unit != UNIT_SECOND || unit.value != 1);
    int64_t direction = may_be_ago && comes(p, 0, WORD_AGO) ? advance(p).value : 1;
    add_shift(p, unit.unit, count.value, unit.value * direction);
    p->shift_nanoseconds += count.nanoseconds * direction;
}

/* +2, +0230 or +02:30. */
static int64_t read_offset(phrase *p)
{
    date_word first = expect(p, WORD_SIGNED);
    int64_t more = accept(p, ':') ? expect(p, WORD_NUMBER).value : NO_MINUTES;
    p->failed |= first.value < -9999 || first.value > 9999;
    if (p->failed)
        return 0;
    int64_t minutes = more != NO_MINUTES  ? first.value * 60 + (first.is_negative ? -more : more)
                      : first.digits <= 2 ? first.value * 60
                                          : first.value / 100 * 60 + first.value % 100;
    p->failed |= minutes < -1440 || minutes > 1440;
    return minutes;
}

static void read_time(phrase *p, bool is_iso)
{
    p->times++;
    p->hour = expect(p, WORD_NUMBER).value;
    p->minute = p->second = p->nanoseconds = 0;
    bool has_minutes = accept(p, ':');
    if (has_minutes)
        p->minute = expect(p, WORD_NUMBER).value;
    if (has_minutes && accept(p, ':')) {
        date_word seconds = comes(p, 0, WORD_DECIMAL) ? advance(p) : expect(p, WORD_NUMBER);
        p->failed |= seconds.has_sign;
        p->second = seconds.value;
        p->nanoseconds = seconds.nanoseconds;
    }
    if (!is_iso && comes(p, 0, WORD_MERIDIAN)) {
        p->failed |= p->hour < 1 || p->hour > 12;
        p->hour = p->hour % 12 + advance(p).value;
    } else if (comes(p, 0, WORD_SIGNED) || !has_minutes) {
        p->zones++;
        p->zone_minutes = read_offset(p);
    }
}

static void read_zone(phrase *p)
{
    date_word name = advance(p);
    p->zones++;
    p->zone_minutes = name.kind == 'T' ? ZONE_T_MINUTES : name.value;
    if (name.kind != WORD_SUMMER_ZONE && comes(p, 0, WORD_SIGNED) && comes(p, 1, WORD_UNIT))
        read_relative(p, false);
    else if (name.kind == WORD_ZONE && comes(p, 0, WORD_SIGNED))
        p->zone_minutes += read_offset(p);
    else if (name.kind == WORD_ZONE && accept(p, WORD_DST))
        p->zone_minutes += 60;
}

static void read_weekday(phrase *p)
{
    bool has_ordinal = !comes(p, 0, WORD_WEEKDAY);
    p->weekdays++;
    p->weekday_ordinal = has_ordinal ? advance(p).value : 0;
    p->weekday = advance(p).value;
    p->failed |= p->weekday_ordinal > INT32_MAX / 16;
    if (!has_ordinal)
        accept(p, ',');
}

/* The dash of 17-JUN-1992 reads as a minus sign. */
static date_word after_dash(phrase *p)
{
    date_word word = expect(p, WORD_SIGNED);
    word.value = -word.value;
    return word;
}

static void read_iso_date(phrase *p)
{
    p->dates++;
    p->year = advance(p);
    p->month = after_dash(p).value;
    p->day = after_dash(p).value;
    if (accept(p, 'T'))
        read_time(p, true);
}

static void read_slashed_date(phrase *p)
{
    date_word first = advance(p);
    advance(p);
    int64_t second = expect(p, WORD_NUMBER).value;
    p->dates++;
    p->month = first.value;
    p->day = second;
    if (!accept(p, '/'))
        return;
    p->year = expect(p, WORD_NUMBER);
    if (first.digits >= 4) {
        p->month = second;
        p->day = p->year.value;
        p->year = first;
    }
}

static void read_day_then_month(phrase *p)
{
    p->dates++;
    p->day = advance(p).value;
    p->month = advance(p).value;
    if (comes(p, 0, WORD_SIGNED))
        p->year = after_dash(p);
    else if (comes(p, 0, WORD_NUMBER))
        p->year = advance(p);
}

static void read_month_then_day(phrase *p)
{
    p->dates++;
    p->month = advance(p).value;
    if (comes(p, 0, WORD_SIGNED)) {
        p->day = after_dash(p).value;
        p->year = after_dash(p);
        return;
    }
    p->day = expect(p, WORD_NUMBER).value;
    if (accept(p, ','))
        p->year = expect(p, WORD_NUMBER);
}

/* A year, YYYYMMDD or HHMM, by what is still missing. */
static void read_lone_number(phrase *p)
{
    date_word n = advance(p);
    if (p->dates && !p->year.digits && !p->is_relative && (p->times || n.digits > 2)) {
        p->year = n;
    } else if (n.digits > 4) {
        p->dates++;
        p->year = (date_word){ .value = n.value / 10000, .digits = n.digits - 4 };
        p->month = n.value / 100 % 100;
        p->day = n.value % 100;
    } else {
        p->times++;
        p->hour = n.digits <= 2 ? n.value : n.value / 100;
        p->minute = n.digits <= 2 ? 0 : n.value % 100;
        p->second = p->nanoseconds = 0;
    }
}

static void read_after_number(phrase *p)
{
    bool is_signed = comes(p, 1, WORD_SIGNED);
    if (is_signed && comes(p, 2, WORD_SIGNED)) {
        read_iso_date(p);
    } else if (is_signed && comes(p, 2, WORD_UNIT)) {
        read_lone_number(p);
        read_relative(p, false);
    } else if (is_signed || comes(p, 1, ':') || comes(p, 1, WORD_MERIDIAN)) {
        read_time(p, false);
    } else if (comes(p, 1, '/')) {
        read_slashed_date(p);
    } else if (comes(p, 1, WORD_MONTH)) {
        read_day_then_month(p);
    } else {
        read_lone_number(p);
    }
}

static void read_item(phrase *p)
{
    int kind = p->next[0].kind;
    bool is_count = kind == WORD_NUMBER || kind == WORD_ORDINAL;
    if (kind == WORD_UNIT || kind == WORD_SIGNED || kind == WORD_DECIMAL || (is_count && comes(p, 1, WORD_UNIT))) {
        read_relative(p, true);
    } else if (comes(p, is_count, WORD_WEEKDAY)) {
        read_weekday(p);
    } else if (kind == WORD_NUMBER) {
        read_after_number(p);
    } else if (kind == WORD_MONTH) {
        read_month_then_day(p);
    } else if (kind == WORD_ZONE || kind == WORD_SUMMER_ZONE || kind == 'T') {
        read_zone(p);
    } else if (kind == WORD_LOCAL_ZONE) {
        p->local_zones++;
        p->is_dst = (int)advance(p).value;
        p->is_dst = accept(p, WORD_DST) ? 1 : p->is_dst;
    } else {
        add_shift(p, UNIT_DAY, expect(p, WORD_DAY_SHIFT).value, 1);
    }
}

static bool same_reading(const civil_time *a, const civil_time *b)
{
    return a->year == b->year && a->month == b->month && a->day == b->day && a->hour == b->hour &&
           a->minute == b->minute && a->second == b->second;
}

static bool resolve_date(const phrase *p, const zone *z, int is_dst, civil_time *t)
{
    if (p->month < 1 || p->month > 12 || p->day < 1 || p->day > 31 || p->hour > 23 || p->minute > 59 || p->second > 59)
        return false;
    int64_t century = p->year.digits != 2 || p->year.value < 0 ? 0 : p->year.value < 69 ? 2000 : 1900;
    civil_time given = { p->year.value + century, (int)p->month, (int)p->day, (int)p->hour,
                         (int)p->minute,          (int)p->second };
    *t = given;
    if (!civil_resolve(z, t, is_dst) || !same_reading(t, &given))
        return false;
    if (p->weekdays && !p->dates) {
        bool counts_itself = p->weekday_ordinal > 0 && t->weekday != p->weekday;
        t->day += (int)((p->weekday - t->weekday + 7) % 7 + 7 * (p->weekday_ordinal - counts_itself));
        if (!civil_resolve(z, t, -1))
            return false;
    }
    if (!p->shift[UNIT_YEAR] && !p->shift[UNIT_MONTH] && !p->shift[UNIT_DAY])
        return true;
    given.year = t->year + p->shift[UNIT_YEAR];
    given.month = t->month + (int)p->shift[UNIT_MONTH];
    given.day = t->day + (int)p->shift[UNIT_DAY];
    *t = given;
    return civil_resolve(z, t, is_dst);
}

static bool give(int64_t seconds, int64_t nanoseconds, instant *out)
{
    instant sum = instant_from_nanoseconds(nanoseconds);
    sum.seconds += seconds;
    if (sum.seconds < -CALENDAR_MOST_SECONDS || sum.seconds > CALENDAR_MOST_SECONDS)
        return false;
    *out = sum;
    return true;
}

static bool resolve(phrase *p, bool is_dst_now, instant *out)
{
    if (p->failed || p->dates > 1 || p->times > 1 || p->weekdays > 1 || p->zones + p->local_zones > 1)
        return false;
    bool names_a_day = p->dates || p->weekdays;
    if (!p->times && (!p->is_relative || names_a_day))
        p->hour = p->minute = p->second = p->nanoseconds = 0;
    int is_dst = p->local_zones ? p->is_dst : names_a_day || p->times || p->zones ? -1 : is_dst_now;
    civil_time t;
    return resolve_date(p, p->zones ? NULL : p->zone, is_dst, &t) &&
           give(t.at.seconds - p->zone_minutes * 60 + p->shift[UNIT_SECOND], p->nanoseconds + p->shift_nanoseconds,
                out);
}

static bool parse_in_zone(const zone *z, const char *text, instant now, instant *out)
{
    civil_time t = civil_from_instant(z, now);
    phrase p = { text,
                 z,
                 now.seconds,
                 .year.value = t.year,
                 .month = t.month,
                 .day = t.day,
                 .hour = t.hour,
                 .minute = t.minute,
                 .second = t.second,
                 .nanoseconds = now.nanoseconds };
    for (int i = 0; i < LOOK_AHEAD; i++)
        advance(&p);
    if (accept(&p, '@')) {
        date_word n = advance(&p);
        return (n.kind == WORD_NUMBER || n.kind == WORD_SIGNED || n.kind == WORD_DECIMAL) && comes(&p, 0, WORD_END) &&
               give(n.value, n.nanoseconds, out);
    }
    while (!p.failed && !comes(&p, 0, WORD_END))
        read_item(&p);
    return resolve(&p, t.period.is_dst, out);
}

bool instant_parse(const zone *z, const char *text, instant now, instant *out)
{
    static const char opening[] = "TZ=\"";
    while (isspace((unsigned char)*text))
        text++;
    const char *close = strncmp(text, opening, strlen(opening)) == 0 ? strchr(text + strlen(opening), '"') : NULL;
    if (!close)
        return parse_in_zone(z, text, now, out);
    text += strlen(opening);
    char *name = task_memdup(text, (size_t)(close - text));
    zone *named = zone_for_tz(name, NULL);
    bool parsed = named && parse_in_zone(named, close + 1, now, out);
    task_free(named);
    task_free(name);
    return parsed;
}
