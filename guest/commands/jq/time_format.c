#include "commands/jq/time_format.h"

#include "commands/lib/calendar.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

typedef enum {
    CENTURY,
    YEAR,
    SHORT_YEAR,
    MONTH,
    DAY,
    YEAR_DAY,
    WEEKDAY,
    SUNDAY_WEEK,
    MONDAY_WEEK,
    HOUR,
    CLOCK_HOUR,
    AFTERNOON,
    MINUTE,
    SECOND,
    IGNORED,
    FIELD_COUNT,
} field;

typedef struct {
    const char *at;
    int values[FIELD_COUNT];
    bool given[FIELD_COUNT];
} reading;

static const struct {
    char letter;
    field into;
    int least, most, digits;
} NUMBERS[] = {
    { 'C', CENTURY, 0, 99, 2 },     { 'Y', YEAR, 0, 9999, 4 },      { 'y', SHORT_YEAR, 0, 99, 2 },
    { 'm', MONTH, 1, 12, 2 },       { 'd', DAY, 1, 31, 2 },         { 'e', DAY, 1, 31, 2 },
    { 'j', YEAR_DAY, 1, 366, 3 },   { 'u', WEEKDAY, 1, 7, 1 },      { 'w', WEEKDAY, 0, 6, 1 },
    { 'U', SUNDAY_WEEK, 0, 53, 2 }, { 'W', MONDAY_WEEK, 0, 53, 2 }, { 'H', HOUR, 0, 23, 2 },
    { 'k', HOUR, 0, 23, 2 },        { 'I', CLOCK_HOUR, 1, 12, 2 },  { 'l', CLOCK_HOUR, 1, 12, 2 },
    { 'M', MINUTE, 0, 59, 2 },      { 'S', SECOND, 0, 61, 2 },      { 'V', IGNORED, 0, 53, 2 },
    { 'g', IGNORED, 0, 99, 2 },     { 'G', IGNORED, 0, 9999, 4 },
};

static const struct {
    char letter;
    const char *format;
} SHORTHANDS[] = {
    { 'c', "%a %b %e %H:%M:%S %Y" },
    { 'D', "%m/%d/%y" },
    { 'x', "%m/%d/%y" },
    { 'F', "%Y-%m-%d" },
    { 'r', "%I:%M:%S %p" },
    { 'R', "%H:%M" },
    { 'T', "%H:%M:%S" },
    { 'X', "%H:%M:%S" },
    { 'n', " " },
    { 't', " " },
};

static const char *const WEEKDAYS[] = { "Sunday",   "Monday", "Tuesday",  "Wednesday",
                                        "Thursday", "Friday", "Saturday", NULL };
static const char *const MONTHS[] = { "January", "February",  "March",   "April",    "May",      "June", "July",
                                      "August",  "September", "October", "November", "December", NULL };
static const char *const HALVES[] = { "AM", "PM", NULL };

static bool read_format(reading *r, const char *format);

static bool set(reading *r, field which, int value)
{
    r->values[which] = value;
    return r->given[which] = true;
}

static void skip_space(reading *r)
{
    while (isspace((unsigned char)*r->at))
        r->at++;
}

/* Stops before a digit that is sure to make it too large. -1 if there is none. */
static int read_number(reading *r, int most, int digits)
{
    if (!isdigit((unsigned char)*r->at))
        return -1;
    int number = 0;
    for (; digits && number * 10 <= most && isdigit((unsigned char)*r->at); digits--)
        number = number * 10 + *r->at++ - '0';
    return number;
}

/* In full, or its first three letters. */
static bool read_name(reading *r, const char *const *names, field into, int first)
{
    for (int i = 0; names[i]; i++) {
        size_t len = strlen(names[i]);
        if (strncasecmp(r->at, names[i], len) == 0 || (len > 3 && strncasecmp(r->at, names[i], len = 3) == 0)) {
            r->at += len;
            return set(r, into, first + i);
        }
    }
    return false;
}

/* jq has no place for the offset. */
static bool skip_offset(reading *r)
{
    skip_space(r);
    if (*r->at != '+' && *r->at != '-')
        return *r->at++ == 'Z';
    const char *hours = ++r->at;
    if (read_number(r, 99, 2) < 0 || r->at != hours + 2)
        return false;
    const char *minutes = r->at + (*r->at == ':');
    if (!isdigit((unsigned char)*minutes))
        return true;
    r->at = minutes;
    return read_number(r, 99, 2) < 60 && r->at == minutes + 2;
}

static bool read_seconds_since_1970(reading *r)
{
    char *end;
    long long seconds = strtoll(r->at, &end, 10);
    if (!isdigit((unsigned char)*r->at) || seconds > CALENDAR_MOST_SECONDS)
        return false;
    r->at = end;
    civil_time t = civil_from_instant(NULL, (instant){ seconds });
    return set(r, YEAR, (int)t.year) && set(r, MONTH, t.month) && set(r, DAY, t.day) && set(r, HOUR, t.hour) &&
           set(r, MINUTE, t.minute) && set(r, SECOND, t.second);
}

static bool read_directive(reading *r, char letter)
{
    for (size_t i = 0; i < COUNT(NUMBERS); i++) {
        if (NUMBERS[i].letter == letter) {
            skip_space(r);
            int number = read_number(r, NUMBERS[i].most, NUMBERS[i].digits);
            return number >= NUMBERS[i].least && number <= NUMBERS[i].most && set(r, NUMBERS[i].into, number);
        }
    }
    for (size_t i = 0; i < COUNT(SHORTHANDS); i++)
        if (SHORTHANDS[i].letter == letter)
            return read_format(r, SHORTHANDS[i].format);
    switch (letter) {
    case 'a':
    case 'A':
        return read_name(r, WEEKDAYS, WEEKDAY, 0);
    case 'b':
    case 'B':
    case 'h':
        return read_name(r, MONTHS, MONTH, 1);
    case 'p':
        return read_name(r, HALVES, AFTERNOON, 0);
    case 's':
        return read_seconds_since_1970(r);
    case 'z':
        return skip_offset(r);
    case 'Z':
        skip_space(r);
        r->at += strcspn(r->at, " \t\n\v\f\r");
        return true;
    default:
        return letter == '%' && *r->at++ == '%';
    }
}

static bool read_format(reading *r, const char *format)
{
    for (; *format; format++) {
        if (isspace((unsigned char)*format)) {
            skip_space(r);
        } else if (*format == '%') {
            format += 1 + strspn(format + 1, "_-^#0123456789");
            format += *format == 'E' || *format == 'O';
            if (!read_directive(r, *format))
                return false;
        } else if (*r->at++ != *format) {
            return false;
        }
    }
    return true;
}

static int year_of(const reading *r)
{
    const int *v = r->values;
    if (r->given[CENTURY])
        return v[CENTURY] * 100 + v[SHORT_YEAR];
    if (r->given[SHORT_YEAR])
        return v[SHORT_YEAR] + (v[SHORT_YEAR] < 69 ? 2000 : 1900);
    return r->given[YEAR] ? v[YEAR] : 1900;
}

static int weekday_of(int64_t days_since_1970)
{
    return (int)remainder_down(days_since_1970 + 4, 7);
}

/* Works out what the format left out, from what it gave. */
static void complete_date(reading *r, struct tm *out)
{
    int year = year_of(r);
    int64_t new_year = days_from_civil(year, 1, 1);
    int *v = r->values;
    if (!r->given[YEAR_DAY] && r->given[WEEKDAY] && (r->given[SUNDAY_WEEK] || r->given[MONDAY_WEEK])) {
        int starts = !r->given[SUNDAY_WEEK], week = v[starts ? MONDAY_WEEK : SUNDAY_WEEK];
        set(r, YEAR_DAY, 1 + (7 + starts - weekday_of(new_year)) % 7 + (week - 1) * 7 + (7 + v[WEEKDAY] - starts) % 7);
    }
    bool dated = r->given[YEAR] || r->given[SHORT_YEAR] || r->given[CENTURY] || r->given[MONTH] || r->given[DAY];
    if (dated && r->given[YEAR_DAY]) {
        civil_time t = civil_from_instant(NULL, (instant){ (new_year + v[YEAR_DAY] - 1) * SECONDS_PER_DAY });
        year = (int)t.year;
        set(r, MONTH, r->given[MONTH] ? v[MONTH] : t.month);
        set(r, DAY, r->given[DAY] ? v[DAY] : t.day);
    }
    out->tm_year = year - 1900;
    out->tm_mon = r->given[MONTH] ? v[MONTH] - 1 : 0;
    out->tm_mday = v[DAY];
    int64_t days = days_from_civil(year, out->tm_mon + 1, out->tm_mday);
    if (dated || r->given[WEEKDAY])
        out->tm_wday = r->given[WEEKDAY] ? v[WEEKDAY] % 7 : weekday_of(days);
    if (dated || r->given[YEAR_DAY])
        out->tm_yday = r->given[YEAR_DAY] ? v[YEAR_DAY] - 1 : (int)(days - new_year);
}

const char *time_from_format(const char *text, const char *format, struct tm *out)
{
    reading r = { text };
    if (!read_format(&r, format))
        return NULL;
    complete_date(&r, out);
    out->tm_hour = r.given[CLOCK_HOUR] ? r.values[CLOCK_HOUR] % 12 + 12 * r.values[AFTERNOON] : r.values[HOUR];
    out->tm_min = r.values[MINUTE];
    out->tm_sec = r.values[SECOND];
    return r.at;
}
