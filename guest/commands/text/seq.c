#include "commands/text/bignum.h"

#include <math.h>
#include <stdlib.h>

enum { FORMAT, SEPARATOR, EQUAL_WIDTH };
static const cmd_option options[] = {
    [FORMAT] = { 'f', "format", OPT_TEXT, "a printf format with one of %e, %f and %g" },
    [SEPARATOR] = { 's', "separator", OPT_TEXT, "put this between the numbers (default newline)" },
    [EQUAL_WIDTH] = { 'w', "equal-width", OPT_FLAG, "pad with zeros to one width" },
};

typedef struct {
    long double value;
    int whole_width, decimals; /* as it was written; decimals is -1 if that is not known */
} number;

static bool is_negative_zero(number n)
{
    return n.value == 0 && signbit(n.value);
}

static number parse_number(cmd *c, const char *text)
{
    char *end;
    number n = { .value = strtold(text, &end) };
    if (end == text || *end)
        cmd_usage(c, "invalid floating point argument: ‘%s’", text);
    if (isnan(n.value))
        cmd_usage(c, "invalid ‘not-a-number’ argument: ‘%s’", text);
    text += strspn(text, " \t\n+");
    if (isinf(n.value) || strpbrk(text, "xX")) {
        n.decimals = strpbrk(text, ".pP") ? -1 : 0;
        return n;
    }
    int whole = (int)strcspn(text, ".eE"), mantissa = (int)strcspn(text, "eE");
    long written = text[mantissa] ? strtol(text + mantissa + 1, NULL, 10) : 0;
    int exponent = written > 5000 ? 5000 : written < -5000 ? -5000 : (int)written;
    n.decimals = mantissa - whole - (mantissa > whole) - exponent;
    n.decimals = n.decimals < 0 ? 0 : n.decimals;
    n.whole_width = whole + (whole == (*text == '-')) + (exponent > 0 ? exponent : 0);
    return n;
}

/* The user's format, made to take a long double. */
static const char *check_format(cmd *c, const char *format)
{
    str out = { 0 };
    bool found = false;
    for (const char *p = format; *p; p++) {
        if (*p == '%' && p[1] == '%') {
            str_add_char(&out, *p++);
        } else if (*p == '%') {
            if (found)
                cmd_fail(c, "format ‘%s’ has too many %% directives", format);
            const char *start = p++;
            p += strspn(p, "-+#0 '");
            p += strspn(p, "0123456789");
            p += *p == '.' ? 1 + strspn(p + 1, "0123456789") : 0;
            str_printf(&out, "%.*sL", (int)(p - start), start);
            p += *p == 'L';
            if (!*p)
                cmd_fail(c, "format ‘%s’ ends in %%", format);
            if (!strchr("efgaEFGA", *p))
                cmd_fail(c, "format ‘%s’ has unknown %%%c directive", format, *p);
            found = true;
        }
        str_add_char(&out, *p);
    }
    if (!found)
        cmd_fail(c, "format ‘%s’ has no %% directive", format);
    return str_text(&out);
}

typedef struct {
    number first, step, last;
    int decimals, width;
    span separator;
} sequence;

static size_t format_fixed(char *end, int64_t scaled, int decimals, int width)
{
    char *p = end;
    uint64_t left = scaled < 0 ? -(uint64_t)scaled : (uint64_t)scaled;
    for (int digits = 0; left || digits <= decimals || end - p < width - (scaled < 0); left /= 10) {
        *--p = (char)('0' + left % 10);
        if (++digits == decimals)
            *--p = '.';
    }
    if (scaled < 0)
        *--p = '-';
    return (size_t)(end - p);
}

/* Counts in whole units of the last decimal place, which is exact. False if the numbers do not fit. */
static bool count_exactly(writer *out, const sequence *s, const char *format)
{
    if (s->decimals < 0 || s->decimals > 18 || s->width > 40 || is_negative_zero(s->first))
        return false;
    int64_t unit = 1;
    for (int i = 0; i < s->decimals; i++)
        unit *= 10;
    long double first = s->first.value * unit, step = s->step.value * unit, last = s->last.value * unit, most = 4e18L;
    if (fabsl(first) > most || fabsl(step) > most || (fabsl(last) > most && !isinf(last)))
        return false;
    long double slack = s->last.decimals >= 0 && s->last.decimals <= s->decimals ? 0.25L : fabsl(last) * 1e-18L;
    int64_t stop = (int64_t)(isinf(last) ? copysignl(most, last)
                             : step > 0  ? floorl(last + slack)
                                         : ceill(last - slack));
    int64_t start = (int64_t)roundl(first), stride = (int64_t)roundl(step), at = start;
    for (; (stride > 0 ? at <= stop : at >= stop) && !out->error; at += stride) {
        char digits[48];
        size_t len = format_fixed(digits + sizeof digits, at, s->decimals, s->width);
        if (at != start)
            put_span(out, s->separator);
        if (format)
            put_format(out, format, (long double)at / unit);
        else
            put(out, digits + sizeof digits - len, len);
        task_poll();
    }
    put(out, "\n", at != start);
    return true;
}

/* For whole numbers of any size. False if an operand is anything else. */
static bool count_large(cmd *c, const sequence *s)
{
    bignum numbers[] = { big_from_integer(1), big_from_integer(1), { 0 } };
    for (int i = 0; i < c->argc; i++) {
        const char *digits = c->argv[i] + (*c->argv[i] == '-');
        if (digits[strspn(digits, "0123456789")])
            return false;
        bignum n = big_parse(span_of(digits), 10);
        numbers[i + 1 == c->argc ? 2 : i] = digits > c->argv[i] ? big_negate(n) : n;
    }
    str text = { 0 };
    for (bignum at = numbers[0]; big_compare(&at, &numbers[2]) * (s->step.value > 0 ? 1 : -1) <= 0 && !c->out.error;
         task_poll()) {
        if (text.len)
            put_span(&c->out, s->separator);
        text.len = 0;
        big_format(&text, big_copy(&at), 10);
        put(&c->out, text.ptr, at.negative);
        put_repeated(&c->out, '0', (size_t)s->width - smaller((size_t)s->width, text.len));
        put_span(&c->out, span_from(str_span(&text), at.negative));
        at = big_add(at, big_copy(&numbers[1]));
    }
    put(&c->out, "\n", text.len > 0);
    return true;
}

static void count_roughly(writer *out, const sequence *s, const char *format)
{
    uint64_t i = 0;
    for (; !out->error; i++) {
        long double value = i ? s->first.value + i * s->step.value : s->first.value;
        if (s->step.value > 0 ? value > s->last.value : value < s->last.value)
            break;
        if (i)
            put_span(out, s->separator);
        if (format || s->decimals < 0)
            put_format(out, format ? format : "%Lg", value);
        else
            put_format(out, "%0*.*Lf", s->width, s->decimals, value);
        task_poll();
    }
    put(out, "\n", i != 0);
}

static int seq_run(cmd *c)
{
    cmd_expect_operands(c, 1, 3);
    const char *format = opt_flag(c, FORMAT) ? check_format(c, opt_text(c, FORMAT, NULL)) : NULL;
    sequence s = { .separator = span_of(opt_text(c, SEPARATOR, "\n")) };
    s.first = parse_number(c, c->argc > 1 ? c->argv[0] : "1");
    s.step = parse_number(c, c->argc > 2 ? c->argv[1] : "1");
    s.last = parse_number(c, c->argv[c->argc - 1]);
    if (s.step.value == 0)
        cmd_usage(c, "invalid Zero increment value: ‘%s’", c->argv[1]);
    s.decimals = s.first.decimals > s.step.decimals ? s.first.decimals : s.step.decimals;
    if (s.first.decimals < 0 || s.step.decimals < 0)
        s.decimals = -1;
    if (opt_flag(c, EQUAL_WIDTH)) {
        if (format)
            cmd_usage(c, "format string may not be specified when printing equal width strings");
        s.width = s.first.whole_width > s.last.whole_width ? s.first.whole_width : s.last.whole_width;
        s.width += s.decimals > 0 ? s.decimals + 1 : 0;
    }
    if (!count_exactly(&c->out, &s, format) && (format || is_negative_zero(s.first) || !count_large(c, &s)))
        count_roughly(&c->out, &s, format);
    return 0;
}

const command cmd_seq = { "seq",
                          "[OPTION]... [FIRST [STEP]] LAST",
                          "Print a sequence of numbers.",
                          options,
                          COUNT(options),
                          seq_run,
                          .flags = CMD_OPTIONS_FIRST | CMD_NEGATIVE_NUMBERS };
