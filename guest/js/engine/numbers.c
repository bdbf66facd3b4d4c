/* QuickJS's conversions of numbers, with short cuts for the everyday sizes. */

/* What the patch calls. Each returns 0 if the general way is needed. */
static int read_everyday(const char *text, int flags, double *number);
static int format_everyday(char *text, double number, int places, int flags);

#include <dtoa.c> // NOLINT(bugprone-suspicious-include)

enum { EXACT_DIGITS = 15 };

static const double tens[] = { 1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15 };

static int read_everyday(const char *text, int flags, double *number)
{
    const char *point = NULL, *at = text + (*text == '-');
    uint64_t digits = 0;
    int count = 0;
    for (; *at; at++) {
        if (*at == '.' && count && !point && !(flags & JS_ATOD_INT_ONLY))
            point = at;
        else if (*at >= '0' && *at <= '9' && count++ < EXACT_DIGITS)
            digits = digits * 10 + (uint64_t)(*at - '0');
        else
            return 0;
    }
    double size = (double)digits / tens[point ? at - point - 1 : 0]; /* both are exact, so it is rounded once */
    *number = *text == '-' ? -size : size;
    return count;
}

static int write_decimal(char *text, bool is_negative, uint64_t digits, int places)
{
    int count = places + 1;
    while (count <= EXACT_DIGITS && (double)digits >= tens[count])
        count++;
    int len = is_negative + count + (places > 0);
    char *at = text + len;
    *at = 0;
    for (int i = 0; i < count; i++, digits /= 10) {
        if (i && i == places)
            *--at = '.';
        *--at = (char)('0' + digits % 10);
    }
    if (is_negative)
        *text = '-';
    return len;
}

static int format_everyday(char *text, double number, int places, int flags)
{
    double size = fabs(number);
    if (flags == JS_DTOA_FORMAT_FRAC && places <= EXACT_DIGITS && size > 0) {
        /* Below 1e12 the product is off by less than 0.001, which can only matter next to a half. */
        double scaled = size * tens[places], whole = rint(scaled);
        bool is_clear = scaled < 1e12 && fabs(scaled - whole) < 0.499;
        return is_clear ? write_decimal(text, number < 0, (uint64_t)whole, places) : 0;
    }
    if (flags != JS_DTOA_FORMAT_FREE || !(size >= 1e-5 && size < 1e15))
        return 0;
    /* No two decimals of 15 digits give the same double, so one that reads back as this number is the shortest. */
    for (places = 0; places <= EXACT_DIGITS && size * tens[places] < 1e15; places++) {
        double whole = rint(size * tens[places]);
        if (whole / tens[places] == size)
            return write_decimal(text, number < 0, (uint64_t)whole, places);
    }
    return 0;
}
