#include "core/policy/moment.h"

static bool take_one_of(bytes *rest, const char *choices)
{
    bool found = rest->len && rest->ptr[0] && strchr(choices, rest->ptr[0]);
    *rest = bytes_from(*rest, found);
    return found;
}

static bool take_number(bytes *rest, int digits, int least, int most, int *out)
{
    for (*out = 0; digits--;) {
        const char *digit = rest->ptr;
        if (!take_one_of(rest, "0123456789"))
            return false;
        *out = *out * 10 + (*digit - '0');
    }
    return *out >= least && *out <= most;
}

static bool take_date(bytes *rest, moment *out)
{
    static const int days_before[] = { 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365 };
    int year, month, day;
    if (!take_number(rest, 4, 1, 9999, &year) || !take_one_of(rest, "-") || !take_number(rest, 2, 1, 12, &month))
        return false;
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    int length = days_before[month] - days_before[month - 1] + (is_leap && month == 2);
    if (!take_one_of(rest, "-") || !take_number(rest, 2, 1, length, &day))
        return false;
    int past = year - 1;
    int days = past * 365 + past / 4 - past / 100 + past / 400 + days_before[month - 1] + (is_leap && month > 2) + day;
    out->seconds = (int64_t)days * 86400;
    return true;
}

static bool take_time(bytes *rest, moment *out)
{
    int hour, minute, second = 0;
    if (!take_number(rest, 2, 0, 23, &hour) || !take_one_of(rest, ":") || !take_number(rest, 2, 0, 59, &minute))
        return false;
    bool has_seconds = take_one_of(rest, ":");
    if (has_seconds && !take_number(rest, 2, 0, 60, &second))
        return false;
    out->seconds += hour * 3600 + minute * 60 + second;
    if (!has_seconds || !take_one_of(rest, ".,"))
        return true;
    out->fraction.ptr = rest->ptr;
    while (take_one_of(rest, "0123456789"))
        if (rest->ptr[-1] != '0')
            out->fraction.len = (size_t)(rest->ptr - out->fraction.ptr);
    return rest->ptr > out->fraction.ptr;
}

static bool take_zone(bytes *rest, moment *out)
{
    out->has_zone = rest->len > 0;
    if (!out->has_zone || take_one_of(rest, "Zz"))
        return true;
    int sign = rest->ptr[0] == '-' ? -1 : 1, hours, minutes = 0;
    if (!take_one_of(rest, "+-") || !take_number(rest, 2, 0, 23, &hours) ||
        ((take_one_of(rest, ":") || rest->len) && !take_number(rest, 2, 0, 59, &minutes)))
        return false;
    out->offset = sign * (hours * 3600 + minutes * 60);
    return true;
}

bool moment_parse(bytes text, moment *out)
{
    *out = (moment){ .fraction = BYTES("") };
    return take_date(&text, out) && (!take_one_of(&text, "Tt ") || (take_time(&text, out) && take_zone(&text, out))) &&
           text.len == 0;
}

static int order_of(int64_t difference, const moment *a, const moment *b)
{
    if (difference == 0)
        difference = bytes_compare(a->fraction, b->fraction);
    return (difference > 0) - (difference < 0);
}

bool moment_compare(const moment *a, const moment *b, int *order)
{
    int64_t as_written = a->seconds - b->seconds;
    *order = order_of(as_written - a->offset + b->offset, a, b);
    return (a->has_zone && b->has_zone) || *order == order_of(as_written, a, b);
}
