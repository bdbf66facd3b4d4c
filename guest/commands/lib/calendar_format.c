/* strftime(), with GNU date's flags, widths and extra conversions. */
#include "commands/lib/calendar.h"

#include <ctype.h>
#include <stdio.h>

enum { WIDEST = 1 << 16, NO_WIDTH = -1 };

typedef struct {
    str *out;
    const civil_time *t;
    char pad; /* one of "-_0+", or 0 */
    bool upper, swap_case;
    int width, colons;
} directive;

static const char *const weekdays[] = { "Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday" };
static const char *const months[] = { "January", "February", "March",     "April",   "May",      "June",
                                      "July",    "August",   "September", "October", "November", "December" };

static void add_repeated(str *out, char c, int count)
{
    for (; count > 0; count--)
        str_add_char(out, c);
}

static void add_text(const directive *d, span text, bool lower)
{
    if (d->pad != '-')
        add_repeated(d->out, d->pad == '0' || d->pad == '+' ? '0' : ' ', d->width - (int)text.len);
    for (size_t i = 0; i < text.len; i++) {
        int c = (unsigned char)text.ptr[i];
        str_add_char(d->out, (char)(lower ? tolower(c) : d->upper ? toupper(c) : c));
    }
}

static void add_name(directive *d, const char *name, bool is_short)
{
    d->upper |= d->swap_case;
    add_text(d, (span){ name, is_short ? 3 : strlen(name) }, false);
}

static void add_signed(const directive *d, char sign, const char *digits, int usual_width, char usual_pad)
{
    int pad = d->pad ? d->pad : usual_pad;
    int missing = (d->width == NO_WIDTH ? usual_width : d->width) - (int)strlen(digits) - (sign != 0);
    if (pad == '_')
        add_repeated(d->out, ' ', missing);
    if (sign)
        str_add_char(d->out, sign);
    if (pad == '0' || pad == '+')
        add_repeated(d->out, '0', missing);
    str_add_text(d->out, digits);
}

static void add_number_with_sign(const directive *d, char sign, int64_t number, int width, char pad)
{
    char digits[24], *at = digits + sizeof digits;
    *--at = 0;
    for (int64_t rest = number < 0 ? -number : number; rest || !*at; rest /= 10)
        *--at = (char)('0' + rest % 10);
    add_signed(d, sign, at, width, pad);
}

static void add_number(const directive *d, int64_t number, int width, char pad)
{
    add_number_with_sign(d, number < 0 ? '-' : 0, number, width, pad);
}

static void add_year(const directive *d, int64_t number, bool is_negative, int width)
{
    bool wants_plus = d->pad == '+' && (number > (width == 2 ? 99 : 9999) || d->width > width);
    add_number_with_sign(d, is_negative ? '-' : wants_plus ? '+' : 0, number, width, '0');
}

static void add_composed(const directive *d, const char *format)
{
    str text = { 0 };
    civil_format(&text, span_of(format), d->t);
    add_text(d, str_span(&text), false);
    str_free(&text);
}

static void add_iso_date(directive *d)
{
    bool is_plain = !d->pad && d->width == NO_WIDTH;
    d->width = is_plain ? 4 : d->width > 6 ? d->width - 6 : 0;
    d->pad = is_plain ? '+' : d->pad;
    add_year(d, d->t->year, d->t->year < 0, 4);
    civil_format(d->out, span_of("-%m-%d"), d->t);
}

static void add_fraction(const directive *d)
{
    char digits[16];
    snprintf(digits, sizeof digits, "%09d", (int)d->t->at.nanoseconds);
    int width = d->width > 0 ? d->width : 9, len = width < 9 ? width : 9;
    while (len > 1 && digits[len - 1] == '0')
        len--;
    str_add(d->out, digits, (size_t)len);
    if (d->pad != '-' || d->width == NO_WIDTH)
        add_repeated(d->out, d->pad == '_' ? ' ' : '0', width - len);
}

static void add_offset(const directive *d)
{
    static const int widths[] = { 5, 6, 9, 3 };
    int offset = d->t->period.offset, size = offset < 0 ? -offset : offset;
    int hours = size / 3600, minutes = size / 60 % 60, seconds = size % 60;
    int colons = d->colons < 3 ? d->colons : seconds ? 2 : minutes ? 1 : 3;
    char digits[32];
    int len = snprintf(digits, sizeof digits, "%d", colons ? hours : hours * 100 + minutes);
    if (colons == 1 || colons == 2)
        len += snprintf(digits + len, sizeof digits - (size_t)len, ":%02d", minutes);
    if (colons == 2)
        snprintf(digits + len, sizeof digits - (size_t)len, ":%02d", seconds);
    bool is_negative = offset < 0 || (offset == 0 && d->t->period.abbreviation[0] == '-');
    add_signed(d, is_negative ? '-' : '+', digits, widths[colons], '0');
}

/* An ISO week belongs to the year that its Thursday is in. */
static civil_time thursday_of(const civil_time *t)
{
    int64_t day = days_from_civil(t->year, t->month, t->day) + 3 - (t->weekday + 6) % 7;
    return civil_from_instant(NULL, (instant){ day * SECONDS_PER_DAY, 0 });
}

static bool add_numeric(const directive *d, char letter)
{
    const civil_time *t = d->t;
    int hour12 = (t->hour + 11) % 12 + 1, from_monday = (t->weekday + 6) % 7;
    const struct {
        char letter, width, pad;
        int64_t number;
    } fields[] = {
        { 'd', 2, '0', t->day },
        { 'm', 2, '0', t->month },
        { 'H', 2, '0', t->hour },
        { 'M', 2, '0', t->minute },
        { 'S', 2, '0', t->second },
        { 's', 1, '0', t->at.seconds },
        { 'e', 2, '_', t->day },
        { 'k', 2, '_', t->hour },
        { 'I', 2, '0', hour12 },
        { 'l', 2, '_', hour12 },
        { 'j', 3, '0', t->year_day + 1 },
        { 'q', 1, '0', (t->month + 2) / 3 },
        { 'u', 1, '0', from_monday + 1 },
        { 'w', 1, '0', t->weekday },
        { 'U', 2, '0', (t->year_day - t->weekday + 7) / 7 },
        { 'W', 2, '0', (t->year_day - from_monday + 7) / 7 },
    };
    for (size_t i = 0; i < COUNT(fields); i++) {
        if (fields[i].letter == letter) {
            add_number(d, fields[i].number, fields[i].width, fields[i].pad);
            return true;
        }
    }
    return false;
}

static bool add_of_year(const directive *d, char letter)
{
    if (!letter || !strchr("YyCGgV", letter))
        return false;
    civil_time t = strchr("GgV", letter) ? thursday_of(d->t) : *d->t;
    if (letter == 'V')
        add_number(d, t.year_day / 7 + 1, 2, '0');
    else if (letter == 'C')
        add_year(d, t.year / 100, t.year < 0, 2);
    else if (letter == 'y' || letter == 'g')
        add_year(d, t.year % 100, false, 2);
    else
        add_year(d, t.year, t.year < 0, 4);
    return true;
}

static const char *composed_format(const directive *d, char letter)
{
    switch (letter) {
    case 'c':
        return "%a %b %e %H:%M:%S %-Y";
    case 'D':
        return d->pad == '-' ? "%m/%d/%-y" : d->pad == '_' ? "%m/%d/%_y" : "%m/%d/%y";
    case 'x':
        return "%m/%d/%y";
    case 'r':
        return "%I:%M:%S %p";
    case 'R':
        return "%H:%M";
    case 'T':
    case 'X':
        return "%H:%M:%S";
    case 'n':
        return "\n";
    case 't':
        return "\t";
    default:
        return NULL;
    }
}

static bool add_conversion(directive *d, char letter)
{
    const civil_time *t = d->t;
    if (d->colons && (letter != 'z' || d->colons > 3))
        return false;
    if (letter == 'a' || letter == 'A')
        add_name(d, weekdays[t->weekday], letter == 'a');
    else if (letter == 'b' || letter == 'h' || letter == 'B')
        add_name(d, months[t->month - 1], letter != 'B');
    else if (letter == 'p' || letter == 'P')
        add_text(d, span_of(t->hour < 12 ? "AM" : "PM"), letter == 'P' || d->swap_case);
    else if (letter == 'Z')
        add_text(d, span_of(t->period.abbreviation), d->swap_case);
    else if (letter == 'z')
        add_offset(d);
    else if (letter == 'F')
        add_iso_date(d);
    else if (letter == 'N')
        add_fraction(d);
    else if (composed_format(d, letter))
        add_composed(d, composed_format(d, letter));
    else
        return add_numeric(d, letter) || add_of_year(d, letter);
    return true;
}

/* `at` is just after the %. Returns the place of the conversion's letter. */
static const char *read_flags(directive *d, const char *at, const char *end)
{
    for (; at < end && *at && strchr("-_0+^#", *at); at++) {
        if (*at == '^')
            d->upper = true;
        else if (*at == '#')
            d->swap_case = true;
        else
            d->pad = *at;
    }
    for (; at < end && isdigit((unsigned char)*at); at++) {
        int width = (d->width == NO_WIDTH ? 0 : d->width) * 10 + (*at - '0');
        d->width = width < WIDEST ? width : WIDEST;
    }
    at += at < end && (*at == 'E' || *at == 'O');
    for (; at < end && *at == ':'; at++)
        d->colons++;
    return at;
}

void civil_format(str *out, span format, const civil_time *t)
{
    for (const char *at = format.ptr, *end = at + format.len; at < end; at++) {
        if (*at != '%' || at + 1 == end || at[1] == '%') {
            str_add_char(out, *at);
            at += *at == '%' && at + 1 < end;
            continue;
        }
        directive d = { out, t, .width = NO_WIDTH };
        const char *start = at;
        at = read_flags(&d, at + 1, end);
        if (at < end && add_conversion(&d, *at))
            continue;
        at -= at == end || *at == '%';
        add_text(&d, (span){ start, (size_t)(at + 1 - start) }, false);
    }
}
