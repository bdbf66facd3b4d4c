#include "commands/lib/zone_rule.h"

#include <ctype.h>

static bool take(const char **at, char c)
{
    bool found = **at == c;
    *at += found;
    return found;
}

static bool take_number(const char **at, int least, int most, int *out)
{
    const char *start = *at;
    for (*out = 0; isdigit((unsigned char)**at) && *out <= most; ++*at)
        *out = *out * 10 + (**at - '0');
    return *at > start && *out >= least && *out <= most;
}

static bool take_clock(const char **at, int most_hours, int *seconds)
{
    int sign = take(at, '-') ? -1 : 1, hours, minutes = 0, rest = 0;
    if (sign > 0)
        take(at, '+');
    if (!take_number(at, 0, most_hours, &hours) || (take(at, ':') && !take_number(at, 0, 59, &minutes)) ||
        (take(at, ':') && !take_number(at, 0, 59, &rest)))
        return false;
    *seconds = sign * (hours * 3600 + minutes * 60 + rest);
    return true;
}

static bool take_name(const char **at, zone_period *period)
{
    bool quoted = take(at, '<');
    size_t len = 0;
    for (; isalpha((unsigned char)**at) || (quoted && **at && strchr("+-0123456789", **at)); ++*at) {
        if (len + 1 == sizeof period->abbreviation)
            return false;
        period->abbreviation[len++] = **at;
    }
    return len >= 3 && (!quoted || take(at, '>'));
}

static bool take_offset(const char **at, zone_period *period)
{
    int west = 0;
    bool found = take_clock(at, 24, &west);
    period->offset = -west;
    return found;
}

static bool take_change(const char **at, yearly_change *c)
{
    if (!take(at, ','))
        return false;
    *c = (yearly_change){ take(at, 'M') ? 'M' : take(at, 'J') ? 'J' : 'D', .seconds = 2 * 3600 };
    bool has_day = c->kind != 'M'
                       ? take_number(at, c->kind == 'J', 365, &c->day)
                       : take_number(at, 1, 12, &c->month) && take(at, '.') && take_number(at, 1, 5, &c->week) &&
                             take(at, '.') && take_number(at, 0, 6, &c->day);
    return has_day && (!take(at, '/') || take_clock(at, 167, &c->seconds));
}

bool zone_rule_parse(const char *text, zone_rule *out)
{
    zone_rule rule = { .summer.is_dst = true };
    if (!take_name(&text, &rule.standard) || !take_offset(&text, &rule.standard))
        return false;
    rule.has_summer = *text != 0;
    if (rule.has_summer) {
        rule.summer.offset = rule.standard.offset + 3600;
        if (!take_name(&text, &rule.summer) || (*text && *text != ',' && !take_offset(&text, &rule.summer)))
            return false;
        if (!*text)
            text = ",M3.2.0,M11.1.0";
        if (!take_change(&text, &rule.start) || !take_change(&text, &rule.end) || *text)
            return false;
    }
    *out = rule;
    return true;
}

static int64_t day_of_change(const yearly_change *c, int64_t year)
{
    if (c->kind == 'J')
        return days_from_civil(year, 1, c->day + (c->day >= 60 && is_leap_year(year)));
    if (c->kind == 'D')
        return days_from_civil(year, 1, c->day + 1);
    int64_t first = days_from_civil(year, c->month, 1);
    int64_t day = first + remainder_down(c->day - (first + 4), 7) + (int64_t)7 * (c->week - 1);
    return day < days_from_civil(year, c->month + 1, 1) ? day : day - 7;
}

static int64_t change_in(const zone_rule *rule, int64_t year, bool is_start)
{
    const yearly_change *c = is_start ? &rule->start : &rule->end;
    return day_of_change(c, year) * SECONDS_PER_DAY + c->seconds - (is_start ? rule->standard : rule->summer).offset;
}

static int64_t year_of(int64_t seconds)
{
    return civil_from_instant(NULL, (instant){ seconds, 0 }).year;
}

zone_period zone_rule_period_at(const zone_rule *rule, int64_t seconds)
{
    if (!rule->has_summer)
        return rule->standard;
    int64_t year = year_of(seconds + rule->standard.offset);
    int64_t start = change_in(rule, year, true), end = change_in(rule, year, false);
    bool is_summer = start < end ? seconds >= start && seconds < end : seconds >= start || seconds < end;
    return is_summer ? rule->summer : rule->standard;
}
