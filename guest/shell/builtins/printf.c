/* echo and printf. */
#include "commands/lib/calendar.h"
#include "commands/lib/utf8.h"
#include "kernel/host.h"
#include "shell/builtins/builtins.h"
#include "shell/quote.h"

#include <math.h>
#include <stdlib.h>

int builtin_echo(shell *sh, call *c)
{
    bool escapes = sh->kept.shopt[SHOPT_XPG_ECHO], newline = true;
    char **arg = c->argv;
    for (; *arg && **arg == '-' && (*arg)[1] && !(*arg)[1 + strspn(*arg + 1, "neE")]; arg++) {
        for (const char *at = *arg + 1; *at; at++) {
            newline &= *at != 'n';
            escapes = *at == 'n' ? escapes : *at == 'e';
        }
    }
    for (; *arg; arg++) {
        draft text = { .pool = &sh->scratch };
        bool goes_on = !escapes || sh_decode(&text, *arg, ESCAPES_ECHO);
        put_span(&sh->out, escapes ? (span){ text.ptr, text.len } : span_of(*arg));
        if (!goes_on)
            return 0;
        if (arg[1])
            put_char(&sh->out, ' ');
    }
    if (newline)
        put_char(&sh->out, '\n');
    return 0;
}

const char *sh_format_time(shell *sh, const char *format, int64_t seconds)
{
    const variable *tz = sh_find(sh, "TZ");
    const char *error;
    zone *z = zone_for_tz(tz && (tz->flags & VAR_EXPORT) ? tz->value : NULL, &error);
    if (!z) {
        sh_abandon(sh, "%s", error);
        return "";
    }
    bool in_range = seconds >= -CALENDAR_MOST_SECONDS && seconds <= CALENDAR_MOST_SECONDS;
    civil_time time = civil_from_instant(z, (instant){ in_range ? seconds : 0, 0 });
    str text = { 0 };
    civil_format(&text, span_of(*format ? format : "%X"), &time);
    const char *result = pool_copy(&sh->scratch, text.ptr, text.len);
    str_free(&text);
    task_free(z);
    return result;
}

typedef struct {
    shell *sh;
    char **operands;
    draft out;
    int status;
    bool stopped;
} formatter;

typedef struct {
    char flags[8];
    int width, precision; /* the precision is negative if there is none */
} directive;

static const char *next_operand(formatter *f)
{
    return *f->operands ? *f->operands++ : "";
}

static void check_number(formatter *f, const char *text, const char *end, bool overflows)
{
    bool is_hex = *text == '0' && text[1] == 'x', is_octal = *text == '0' && is_decimal(text[1]);
    if (*end || (*text && !text[strspn(text, " \t\n+-")]))
        f->status = sh_error(f->sh, "%s: invalid %snumber", text, is_hex ? "hex " : is_octal ? "octal " : "");
    else if (overflows)
        sh_error(f->sh, "warning: %s: Numerical result out of range", text);
}

static uint32_t character_code(shell *sh, const char *text)
{
    uint32_t c = 0;
    if (*text)
        utf8_decode(text, sh_char_length(sh, span_of(text)), &c);
    return c < CHAR_RAW ? c : c - CHAR_RAW;
}

static int64_t next_integer(formatter *f, bool is_signed)
{
    const char *text = next_operand(f);
    if (one_of(*text, "'\""))
        return character_code(f->sh, text + 1);
    const char *at = text + strspn(text, " \t\n");
    bool negative = *at == '-', overflows = false;
    at += one_of(*at, "+-");
    unsigned base = *at != '0' ? 10 : (at[1] | 32) == 'x' && sh_digit_value(at[2]) < 16 ? 16 : 8;
    const char *digits = at += base == 16 ? 2 : 0;
    uint64_t value = 0, most = is_signed ? (uint64_t)INT64_MAX + negative : UINT64_MAX;
    for (; sh_digit_value(*at) < base; at++) {
        overflows |= value > (most - sh_digit_value(*at)) / base;
        value = overflows ? most : value * base + sh_digit_value(*at);
    }
    check_number(f, text, at > digits ? at : text, overflows);
    return (int64_t)(negative && (is_signed || !overflows) ? 0 - value : value);
}

/* bash reads x86's long double, with 64 bits of precision, and that decides which way 2.675 rounds. */
static long double next_real(formatter *f)
{
    const char *text = next_operand(f);
    if (one_of(*text, "'\""))
        return character_code(f->sh, text + 1);
    char *end;
    int exponent;
    errno = 0;
    long double value = strtold(text, &end);
    check_number(f, text, end, errno == ERANGE);
    if (!isfinite(value))
        return value;
    long double mantissa = rintl(ldexpl(frexpl(value, &exponent), 64));
    return ldexpl(mantissa, exponent - 64);
}

static int read_amount(formatter *f, const char **at)
{
    int64_t amount = 0;
    if (**at == '*') {
        amount = next_integer(f, true);
        ++*at;
    } else {
        for (; is_decimal(**at); ++*at)
            amount = amount > INT32_MAX ? amount : amount * 10 + (**at - '0');
    }
    const int most = INT32_MAX / 2;
    return amount > most ? most : amount < -most ? -most : (int)amount;
}

static const char *read_directive(formatter *f, const char *at, directive *d)
{
    *d = (directive){ .precision = -1 };
    for (size_t count = 0; one_of(*at, "-+ #0'"); at++)
        if (*at != '\'' && !one_of(*at, d->flags))
            d->flags[count++] = *at;
    d->width = read_amount(f, &at);
    if (*at == '.') {
        at++;
        d->precision = read_amount(f, &at);
    }
    while (one_of(*at, "hjlLtz"))
        at++;
    return at;
}

static void add_padded(formatter *f, const directive *d, span text)
{
    size_t len = d->precision >= 0 && (size_t)d->precision < text.len ? (size_t)d->precision : text.len;
    size_t width = (size_t)abs(d->width), padding = width > len ? width - len : 0;
    bool is_left = d->width < 0 || one_of('-', d->flags);
    if (padding && !is_left)
        draft_repeat(&f->out, ' ', padding);
    draft_add(&f->out, text.ptr, len);
    if (padding && is_left)
        draft_repeat(&f->out, ' ', padding);
}

static void add_number(formatter *f, const directive *d, char letter)
{
    bool is_integer = one_of(letter, "diouxX"), is_signed = one_of(letter, "di");
    if (is_signed && !*d->flags && d->precision < 0) {
        char room[NUMBER_ROOM];
        add_padded(f, d, span_of(sh_number_text(room, next_integer(f, true))));
        return;
    }
    char format[16] = "%";
    char *end = stpcpy(stpcpy(format + 1, d->flags), is_integer ? "*.*ll" : "*.*L");
    *end = letter;
    if (is_integer)
        draft_format(&f->out, format, d->width, d->precision, (long long)next_integer(f, is_signed));
    else
        draft_format(&f->out, format, d->width, d->precision, next_real(f));
}

/* %(format)T. Returns the place of its last letter. */
static const char *add_time(formatter *f, const directive *d, const char *open)
{
    const char *close = open;
    for (int nested = 0; *close && (nested += (*close == '(') - (*close == ')'));)
        close++;
    if (!*close || close[1] != 'T') {
        f->status = sh_error(f->sh, "`(': invalid time format specification");
        f->stopped = true;
        return open;
    }
    int64_t seconds = *f->operands ? next_integer(f, true) : -1;
    seconds = seconds == -1 ? host_now_ms() / 1000 : seconds == -2 ? f->sh->started_ms / 1000 : seconds;
    const char *format = pool_copy(&f->sh->scratch, open + 1, (size_t)(close - open - 1));
    add_padded(f, d, span_of(sh_format_time(f->sh, format, seconds)));
    return close + 1;
}

static void add_quoted(formatter *f, directive *d, bool cuts_first)
{
    const char *text = next_operand(f);
    if (cuts_first && d->precision >= 0) {
        text = pool_copy(&f->sh->scratch, text, strnlen(text, (size_t)d->precision));
        d->precision = -1;
    }
    add_padded(f, d, span_of(sh_quoted(&f->sh->scratch, text, QUOTE_BACKSLASH)));
}

/* `at` follows the %. Returns the place after the directive. */
static const char *convert(formatter *f, const char *at)
{
    directive d;
    draft text = { .pool = &f->sh->scratch };
    at = read_directive(f, at, &d);
    if (*at == 's') {
        add_padded(f, &d, span_of(next_operand(f)));
    } else if (one_of(*at, "diouxXfFeEgGaA")) {
        add_number(f, &d, *at);
    } else if (*at == 'c') {
        d.precision = -1;
        add_padded(f, &d, (span){ next_operand(f), 1 });
    } else if (*at == 'b') {
        f->stopped = !sh_decode(&text, next_operand(f), ESCAPES_ARGUMENT);
        add_padded(f, &d, (span){ text.ptr, text.len });
    } else if (*at == 'q' || *at == 'Q') {
        add_quoted(f, &d, *at == 'Q');
    } else if (*at == '(') {
        at = add_time(f, &d, at);
    } else if (*at == 'n') {
        f->status |= *f->operands && !sh_set_number(f->sh, next_operand(f), (int64_t)f->out.len);
    } else {
        f->status = *at ? sh_error(f->sh, "`%c': invalid format character", *at)
                        : sh_error(f->sh, "`%%': missing format character");
        f->stopped = true;
    }
    return at + (*at != 0);
}

static void format_once(formatter *f, const char *at)
{
    while (*at && !f->stopped) {
        if (*at == '\\') {
            at = sh_decode_escape(&f->out, at, ESCAPES_FORMAT);
        } else if (*at == '%' && at[1] != '%') {
            at = convert(f, at + 1);
        } else {
            draft_char(&f->out, *at);
            at += 1 + (*at == '%');
        }
    }
}

int builtin_printf(shell *sh, call *c)
{
    const char *target = option_value(c, 'v');
    if (target && !sh_is_reference(target))
        return 1 + sh_error(sh, "`%s': not a valid identifier", target);
    if (!c->argc)
        return sh_usage(sh);
    formatter f = { sh, c->argv + 1, .out.pool = &sh->scratch };
    for (char **before = NULL; !before || (f.operands != before && *f.operands && !f.stopped);) {
        before = f.operands;
        format_once(&f, c->argv[0]);
        if (!target) {
            put(&sh->out, f.out.ptr, f.out.len);
            f.out.len = 0;
        }
    }
    return target && !sh_set(sh, target, draft_done(&f.out)) ? 1 : f.status;
}
