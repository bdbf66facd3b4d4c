#include "commands/text/ranges.h"

#include <math.h>
#include <stdlib.h>

enum {
    DELIMITER,
    FIELD,
    FORMAT,
    FROM,
    FROM_UNIT,
    GROUPING,
    HEADER,
    INVALID,
    PADDING,
    ROUND,
    SUFFIX,
    TO,
    TO_UNIT,
    ZERO
};
static const cmd_option options[] = {
    [DELIMITER] = { 'd', "delimiter", OPT_TEXT, "fields end at this byte, not at blanks" },
    [FIELD] = { 0, "field", OPT_TEXT, "convert these fields, as in 2,4-6 (default 1)" },
    [FORMAT] = { 0, "format", OPT_TEXT, "print by a format with one %f, as in %-10.2f" },
    [FROM] = { 0, "from", OPT_TEXT, "read units: none, si (1K is 1000), iec (1024), iec-i (1Ki) or auto" },
    [FROM_UNIT] = { 0, "from-unit", OPT_TEXT, "multiply the input by this" },
    [GROUPING] = { 0, "grouping", OPT_FLAG, "no effect, as in the C locale" },
    [HEADER] = { 0, "header", OPT_OPTIONAL, "pass this many lines through (default 1)" },
    [INVALID] = { 0, "invalid", OPT_TEXT, "on a bad number: abort, fail, warn or ignore" },
    [PADDING] = { 0, "padding", OPT_TEXT, "pad to this width; on the right if it is negative" },
    [ROUND] = { 0, "round", OPT_TEXT, "up, down, from-zero (the default), towards-zero or nearest" },
    [SUFFIX] = { 0, "suffix", OPT_TEXT, "add this to the output, and allow it in the input" },
    [TO] = { 0, "to", OPT_TEXT, "print units: none, si, iec or iec-i" },
    [TO_UNIT] = { 0, "to-unit", OPT_TEXT, "divide the output by this" },
    [ZERO] = ZERO_OPTION,
};

enum { UNITS_NONE, UNITS_SI, UNITS_IEC, UNITS_IEC_I, UNITS_AUTO };
enum { ROUND_UP, ROUND_DOWN, ROUND_FROM_ZERO, ROUND_TO_ZERO, ROUND_NEAREST };
enum { ABORT, FAIL, WARN, IGNORE };
static const char unit_letters[] = "KMGTPEZY";

typedef struct {
    cmd *c;
    int from, to, rounding, on_invalid;
    uint64_t from_unit, to_unit;
    int64_t padding;
    int zero_padding, precision; /* the precision is -1 unless the format gives one */
    str before;
    const char *after, *suffix, *delimiter;
    list_range *fields;
} numfmt;

/* GNU computes with x86's 64-bit significands, and rounding away from zero shows every last bit. */
static long double narrow(long double x)
{
    int exponent;
    long double fraction = frexpl(x, &exponent);
    return ldexpl(rintl(ldexpl(fraction, 64)), exponent - 64);
}

static long double power_of(long double base, int exponent)
{
    long double result = 1;
    while (exponent-- > 0)
        result = narrow(result * base);
    return result;
}

static long double round_to(const numfmt *s, long double x, int decimals)
{
    long double scale = power_of(10, decimals), size = fabsl(narrow(x * scale));
    bool away = s->rounding == ROUND_FROM_ZERO || s->rounding == (x < 0 ? ROUND_DOWN : ROUND_UP);
    size = s->rounding == ROUND_NEAREST ? floorl(narrow(size + 0.5L)) : away ? ceill(size) : floorl(size);
    return narrow((x < 0 && size > 0 ? -size : size) / scale);
}

static long double take_digits(const char **p, int *count)
{
    long double number = 0;
    for (*count = 0; is_digit(**p); ++*count)
        number = narrow(narrow(number * 10) + (*(*p)++ - '0'));
    return number;
}

/* Returns NULL, or a format for the fault. */
static const char *parse_number(const numfmt *s, const char *p, long double *out, int *decimals)
{
    bool negative = *p == '-';
    int digits;
    p += negative;
    long double number = take_digits(&p, &digits);
    *decimals = 0;
    if (*p == '.') {
        p++;
        long double fraction = take_digits(&p, decimals);
        number = narrow(number + narrow(fraction / power_of(10, *decimals)));
        digits = *decimals > 0 ? digits + 1 : 0;
    }
    if (!digits)
        return "invalid number: ‘%s’";
    if (number >= 1e27L || *decimals > 27)
        return "value too large to be converted: ‘%s’";
    p += strspn(p, " \t");
    if (*p) {
        const char *letter = strchr(unit_letters, *p++);
        if (!letter)
            return "invalid suffix in input: ‘%s’";
        if (s->from == UNITS_NONE)
            return "rejecting suffix in input: ‘%s’ (consider using --from)";
        bool binary = s->from >= UNITS_IEC_I && *p == 'i';
        if (s->from == UNITS_IEC_I && !binary)
            return "missing 'i' suffix in input: ‘%s’ (e.g Ki/Mi/Gi)";
        if (p[binary])
            return "invalid suffix in input ‘%s’";
        number =
            narrow(number * power_of(binary || s->from == UNITS_IEC ? 1024 : 1000, (int)(letter - unit_letters) + 1));
        *decimals = 0;
    }
    *out = narrow(narrow((negative ? -number : number) * s->from_unit) / s->to_unit);
    return NULL;
}

static const char *format_number(const numfmt *s, long double number, int decimals, str *out)
{
    int power = 0;
    if (s->to == UNITS_NONE) {
        decimals = s->precision < 0 ? decimals : s->precision;
        if (decimals > 18 || fabsl(number) >= power_of(10, 19 - decimals))
            return "value/precision too large to be printed: ‘%s’ (consider using --to)";
        number = round_to(s, number, decimals);
    } else {
        long double base = s->to == UNITS_SI ? 1000 : 1024;
        if (fabsl(number) >= 1e27L)
            return "value too large to be printed: ‘%s’ (cannot handle values > 999Y)";
        for (; fabsl(number) >= base; power++)
            number = narrow(number / base);
        number = round_to(s, number,
                          s->precision < 0           ? fabsl(number) < 10
                          : s->precision < 3 * power ? s->precision
                                                     : 3 * power);
        if (fabsl(number) >= base) {
            number = narrow(number / base);
            power++;
        }
        decimals = s->precision < 0 ? fabsl(number) < 10 && power : s->precision;
    }
    str_printf(out, "%0*.*Lf", s->zero_padding, decimals, number);
    if (power)
        str_printf(out, "%c%s", unit_letters[power - 1], s->to == UNITS_IEC_I ? "i" : "");
    str_add_text(out, s->suffix);
    return NULL;
}

static void convert_field(const numfmt *s, span field, bool first)
{
    cmd *c = s->c;
    char *copy = task_memdup(field.ptr, field.len), *text = copy + strspn(copy, " \t");
    size_t len = field.len, suffix_len = strlen(s->suffix);
    if (len > suffix_len && same_text(copy + len - suffix_len, s->suffix))
        copy[len -= suffix_len] = 0;
    long double number;
    int decimals;
    str result = { 0 };
    const char *fault = parse_number(s, text, &number, &decimals);
    if (fault || (fault = format_number(s, number, decimals, &result))) {
        if (s->on_invalid != IGNORE)
            cmd_warn(c, fault, text);
        if (s->on_invalid == ABORT)
            cmd_exit(c, 2);
        c->status = s->on_invalid == FAIL ? 2 : c->status;
        put(&c->out, copy, len);
    } else {
        bool keeps_width = !s->padding && !s->delimiter && (text > copy || !first);
        size_t width = keeps_width ? len : smaller(INT32_MAX, (uint64_t)llabs(s->padding)),
               spare = width - smaller(width, result.len);
        put_span(&c->out, str_span(&s->before));
        put_repeated(&c->out, ' ', s->padding < 0 ? 0 : spare);
        put_span(&c->out, str_span(&result));
        put_repeated(&c->out, ' ', s->padding < 0 ? spare : 0);
        put_text(&c->out, s->after);
    }
    str_free(&result);
    task_free(copy);
}

static void convert_line(const numfmt *s, span line)
{
    const list_range *range = s->fields;
    for (size_t number = 1;; number++) {
        size_t len = 0;
        while (!s->delimiter && len < line.len && is_gap(line.ptr[len]))
            len++;
        while (len < line.len && (s->delimiter ? line.ptr[len] != *s->delimiter : !is_gap(line.ptr[len])))
            len++;
        range += number > range->last;
        if (number >= range->first)
            convert_field(s, (span){ line.ptr, len }, number == 1);
        else
            put(&s->c->out, line.ptr, len);
        if (len == line.len)
            return;
        put_char(&s->c->out, (char)(s->delimiter ? *s->delimiter : ' '));
        line = span_from(line, len + 1);
    }
}

static void parse_format(cmd *c, numfmt *s, const char *format)
{
    const char *p = format;
    for (; *p != '%' || p[1] == '%'; p += 1 + (*p == '%')) {
        if (!*p)
            cmd_fail(c, "format ‘%s’ has no %% directive", format);
        str_add_char(&s->before, *p);
    }
    size_t flags = strspn(++p, " '0");
    bool zeros = memchr(p, '0', flags);
    char *end;
    long long width = strtoll(p + flags, &end, 10);
    uint64_t precision = 0;
    p = end + (*end == '.');
    if (*end == '.' && (take_number(&p, &precision) || !precision))
        s->precision = (int)smaller(100, precision);
    if (*p != 'f' || width > 1 << 20 || width < -(1 << 20))
        cmd_fail(c, "invalid format ‘%s’, directive must be %%[0]['][-][N][.][N]f", format);
    if (zeros && width > 0)
        s->zero_padding = (int)width;
    else if (width)
        s->padding = width;
    for (s->after = ++p; (p = strchr(p, '%')); p += 2)
        if (p[1] != '%')
            cmd_fail(c, "format ‘%s’ has too many %% directives", format);
}

/* K is 1000 here, and Ki is 1024. */
static uint64_t unit_size(cmd *c, int index)
{
    const char *given = opt_text(c, index, "1");
    str text = { 0 };
    str_printf(&text, "%s%s%s", is_digit(*given) ? "" : "1", given,
               *given && is_digit(given[strlen(given) - 1]) ? "" : "B");
    uint64_t size;
    if (!parse_count(str_text(&text), &size) || !size)
        cmd_fail(c, "invalid unit size: ‘%s’", given);
    return size;
}

static int numfmt_run(cmd *c)
{
    numfmt s = {
        .c = c,
        .from = cmd_choose(c, "--from", opt_text(c, FROM, "none"), "none si iec iec-i auto"),
        .to = cmd_choose(c, "--to", opt_text(c, TO, "none"), "none si iec iec-i"),
        .rounding = cmd_choose(c, "--round", opt_text(c, ROUND, "from-zero"), "up down from-zero towards-zero nearest"),
        .on_invalid = cmd_choose(c, "--invalid", opt_text(c, INVALID, "abort"), "abort fail warn ignore"),
        .from_unit = unit_size(c, FROM_UNIT),
        .to_unit = unit_size(c, TO_UNIT),
        .padding = opt_integer(c, PADDING, "padding value", -INT32_MAX, 0),
        .precision = -1,
        .suffix = opt_text(c, SUFFIX, ""),
        .delimiter = opt_text(c, DELIMITER, NULL),
        .fields =
            parse_ranges(c, same_text(opt_text(c, FIELD, "1"), "-") ? "1-" : opt_text(c, FIELD, "1"), true, false),
    };
    parse_format(c, &s, opt_text(c, FORMAT, "%f"));
    if (s.delimiter && strlen(s.delimiter) > 1)
        cmd_fail(c, "the delimiter must be a single character");
    if (opt_flag(c, GROUPING) || strchr(opt_text(c, FORMAT, ""), '\''))
        note_missing_locale(c, "LC_NUMERIC", "does not group digits");
    char ending = opt_delimiter(c, ZERO);
    for (int i = 0; i < c->argc; i++) {
        convert_line(&s, span_of(c->argv[i]));
        put_char(&c->out, ending);
    }
    if (c->argc)
        return c->status;
    reader in = need_input(c, "-");
    pass_lines(&in, &c->out, opt_flag(c, HEADER) ? (uint64_t)opt_integer(c, HEADER, "header value", 1, 1) : 0, ending);
    for (span line; read_line(&in, ending, &line); put(&c->out, &ending, in.terminated))
        convert_line(&s, line);
    cmd_close(c, "-", &in);
    return c->status;
}

const command cmd_numfmt = {
    "numfmt",       "[OPTION]... [NUMBER]...", "Convert numbers to and from forms such as 1.5K.", options,
    COUNT(options), .run = numfmt_run
};
