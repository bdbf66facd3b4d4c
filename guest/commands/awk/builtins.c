/* The table of awk's built-in functions, and those for text, numbers and time. */
#include "commands/awk/awk.h"
#include "commands/lib/calendar.h"
#include "commands/lib/utf8.h"
#include "regex/scan.h"

#include <math.h>
#include <stdlib.h>

static double number_at(const builtin_call *call, size_t position)
{
    return number_of(&call->args[position]);
}

/* ---- Text ---- */

static value run_length(const builtin_call *call)
{
    value *v = call->count ? call->args : awk_field(call->a, 0);
    return number_value(v->type == VALUE_ARRAY ? v->array->count
                                               : (double)awk_string_length(call->a, string_of(call->a, v)));
}

static size_t byte_offset(awk *a, const value *text, size_t chars)
{
    if (a->last_position.text.text != text->text || a->last_position.chars > chars) {
        assign_take(a, &a->last_position.text, retained(text));
        a->last_position.chars = a->last_position.bytes = 0;
    }
    span rest = { text->text->data + a->last_position.bytes, text->text->len - a->last_position.bytes };
    a->last_position.bytes += utf8_offset(rest, chars - a->last_position.chars);
    a->last_position.chars = chars;
    return a->last_position.bytes;
}

static size_t clamp(double x, size_t most)
{
    return x >= (double)most ? most : x >= 1 ? (size_t)x : 0;
}

static value run_substr(const builtin_call *call)
{
    string *s = string_of(call->a, call->args);
    size_t length = awk_string_length(call->a, s), skipped = clamp(number_at(call, 1) - 1, length);
    size_t chars = call->count > 2 ? clamp(number_at(call, 2), length - skipped) : length - skipped;
    span part = { s->data + skipped, chars };
    if (length != s->len) {
        size_t start = byte_offset(call->a, call->args, skipped);
        part = (span){ s->data + start, utf8_offset((span){ s->data + start, s->len - start }, chars) };
    }
    value result = text_value(call->a, part, VALUE_STRING);
    result.text->chars = (uint32_t)chars;
    return result;
}

static string *change_case(awk *a, string *s, bool to_upper)
{
    if (a->by_bytes || scan_ascii(string_span(s), 0) == s->len) {
        string *changed = awk_string_new(a, s->len);
        for (size_t at = 0; at < s->len; at++)
            changed->data[at] = (char)(s->data[at] ^ ((uint8_t)(s->data[at] - (to_upper ? 'a' : 'A')) < 26 ? ' ' : 0));
        return changed;
    }
    str *out = &a->scratch;
    out->len = 0;
    for (size_t at = 0; at < s->len;) {
        uint32_t c;
        at += utf8_decode(s->data + at, s->len - at, &c);
        out->len += utf8_encode(to_upper ? char_upper(c) : char_lower(c), str_reserve(out, 4));
    }
    return awk_string_of(a, str_span(out));
}

static value run_change_case(const builtin_call *call)
{
    return text_value_take(change_case(call->a, string_of(call->a, call->args), call->variant), VALUE_STRING);
}

static value run_index(const builtin_call *call)
{
    awk *a = call->a;
    for (value *v = call->args; v < call->args + 2 && a->ignores_case; v++)
        assign_take(a, v, text_value_take(change_case(a, string_of(a, v), false), VALUE_STRING));
    span text = text_of(a, call->args), sought = text_of(a, &call->args[1]);
    const char *found = memmem(text.ptr, text.len, sought.ptr, sought.len);
    return number_value(found ? (double)awk_chars_before(a, call->args->text, (size_t)(found - text.ptr)) + 1 : 0);
}

static value run_sprintf(const builtin_call *call)
{
    str *out = &call->a->scratch;
    out->len = 0;
    awk_format(call->a, out, text_of(call->a, call->args), call->args + 1, call->count - 1);
    return text_value(call->a, str_span(out), VALUE_STRING);
}

/* ---- Numbers ---- */

enum { MATH_INT, MATH_SQRT, MATH_EXP, MATH_LOG, MATH_SIN, MATH_COS, MATH_ATAN2 };

static value run_math(const builtin_call *call)
{
    static double (*const functions[])(double) = { trunc, sqrt, exp, log, sin, cos };
    double x = number_at(call, 0);
    if (x < 0 && (call->variant == MATH_SQRT || call->variant == MATH_LOG)) {
        cmd_warn(call->a->c, "warning: %s: received negative argument %g", call->variant == MATH_LOG ? "log" : "sqrt",
                 x);
        return number_value(-NAN);
    }
    return number_value(call->variant == MATH_ATAN2 ? atan2(x, number_at(call, 1)) : functions[call->variant](x));
}

/* SplitMix64. */
static value run_rand(const builtin_call *call)
{
    uint64_t bits = call->a->random_state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return number_value((double)((bits ^ bits >> 31) >> 11) * 0x1p-53);
}

static value run_srand(const builtin_call *call)
{
    awk *a = call->a;
    double before = a->seed;
    a->seed = call->count ? trunc(number_at(call, 0)) : (double)instant_now().seconds;
    a->random_state = fabs(a->seed) < 0x1p63 ? (uint64_t)(int64_t)a->seed : 0;
    return number_value(before);
}

static value run_strtonum(const builtin_call *call)
{
    if (!has_text(call->args))
        return number_value(number_at(call, 0));
    const char *text = call->args->text->data + strspn(call->args->text->data, " \t\n");
    if (text[0] == '0' && (text[1] | ' ') == 'x')
        return number_value(strtod(text, NULL));
    size_t len = strspn(text, "01234567");
    bool is_octal = text[0] == '0' && !(text[len] && strchr("89.eE", text[len]));
    return number_value(is_octal ? (double)strtoull(text, NULL, 8) : awk_number_slowly(call->args));
}

static uint64_t bits_at(const builtin_call *call, size_t position)
{
    double x = number_at(call, position);
    if (!(x >= 0))
        awk_fail(call->a, "argument %zu of a bitwise function is negative (%g), which is not allowed", position + 1, x);
    return x < 0x1p64 ? (uint64_t)x : UINT64_MAX;
}

static value run_bits(const builtin_call *call)
{
    uint64_t bits = call->variant == '~' ? ~bits_at(call, 0) : bits_at(call, 0);
    for (size_t i = 1; i < call->count; i++) {
        uint64_t other = bits_at(call, i);
        if (call->variant == '<' || call->variant == '>')
            bits = other > 63 ? 0 : call->variant == '<' ? bits << other : bits >> other;
        else
            bits = call->variant == '&' ? bits & other : call->variant == '|' ? bits | other : bits ^ other;
    }
    /* High bits that a double could not hold along with the low ones are dropped. */
    int zeros = bits ? __builtin_ctzll(bits) : 0;
    return number_value((double)((bits >> zeros & ((UINT64_C(1) << 53) - 1)) << zeros));
}

/* ---- Types and arrays ---- */

static value run_isarray(const builtin_call *call)
{
    return number_value(call->args->type == VALUE_ARRAY);
}

static value run_mkbool(const builtin_call *call)
{
    return number_value(awk_is_true(call->args));
}

static value run_typeof(const builtin_call *call)
{
    static const char *const names[] = { [VALUE_UNSET] = "untyped", [VALUE_NUMBER] = "number",
                                         [VALUE_STRNUM] = "strnum", [VALUE_STRING] = "string",
                                         [VALUE_REGEX] = "regexp",  [VALUE_ARRAY] = "array" };
    awk_examine(call->args);
    bool is_missing = has_text(call->args) && call->args->text == call->a->record.missing.text;
    return text_value(call->a, span_of(is_missing ? "unassigned" : names[call->args->type]), VALUE_STRING);
}

static value run_sort(const builtin_call *call)
{
    value *args = call->args;
    array *target = args[call->count > 1].array;
    return number_value(
        (double)awk_array_sort(call->a, args->array, target, call->variant, call->count > 2 ? &args[2] : NULL));
}

/* ---- Time ---- */

/* The zone of ENVIRON["TZ"], or NULL for UTC if the argument at `utc_position` is true. */
static const zone *zone_for_call(const builtin_call *call, size_t utc_position)
{
    awk *a = call->a;
    if (call->count > utc_position && awk_is_true(&call->args[utc_position]))
        return NULL;
    value name = text_value(a, span_of("TZ"), VALUE_STRING),
          *tz = awk_array_find(a, a->globals[VAR_ENVIRON].array, &name);
    release(a, &name);
    const string *wish = tz ? string_of(a, tz) : NULL;
    if (a->zone && a->zone_name.text == wish)
        return a->zone;
    const char *error;
    task_free(a->zone);
    a->zone = zone_for_tz(wish ? wish->data : NULL, &error);
    if (!a->zone)
        awk_fail(a, "%s", error);
    assign_take(a, &a->zone_name, tz ? retained(tz) : (value){ 0 });
    return a->zone;
}

static value run_systime(const builtin_call *call)
{
    return number_value((double)instant_now().seconds);
}

static value run_strftime(const builtin_call *call)
{
    awk *a = call->a;
    double seconds = call->count > 1 ? trunc(number_at(call, 1)) : (double)instant_now().seconds;
    if (!(fabs(seconds) < 1e16))
        awk_fail(a, "strftime: second argument out of range for a time");
    civil_time time = civil_from_instant(zone_for_call(call, 2), (instant){ .seconds = (int64_t)seconds });
    span format =
        text_of(a, call->count ? call->args : awk_array_named(a, a->globals[VAR_PROCINFO].array, span_of("strftime")));
    a->scratch.len = 0;
    civil_format(&a->scratch, format, &time);
    return text_value(a, str_span(&a->scratch), VALUE_STRING);
}

static value run_mktime(const builtin_call *call)
{
    int parts[7] = { [6] = -1 };
    size_t count = 0;
    char *end;
    for (const char *at = string_of(call->a, call->args)->data; count < COUNT(parts); at = end) {
        long long part = strtoll(at, &end, 10);
        if (end == at || part < INT32_MIN || part > INT32_MAX)
            break;
        parts[count++] = (int)part;
    }
    civil_time time = { parts[0], parts[1], parts[2], parts[3], parts[4], parts[5] };
    bool is_valid = count >= 6 && civil_resolve(zone_for_call(call, 1), &time, parts[6] < 0 ? -1 : parts[6] > 0);
    return number_value(is_valid ? (double)time.at.seconds : -1);
}

/* sub and gsub have no function, since they change a place. */
const awk_builtin awk_builtins[] = {
    { "length", "|x", run_length, 0, true },
    { "substr", "ss|s", run_substr, 0, true },
    { "index", "ss", run_index, 0, true },
    { "split", "sa|ra", awk_split_text, 0, true },
    { "sub", "rs|s", NULL, 0, true },
    { "gsub", "rs|s", NULL, 1, true },
    { "match", "sr|a", awk_match, 0, true },
    { "sprintf", "s|*", run_sprintf, 0, true },
    { "tolower", "s", run_change_case, 0, true },
    { "toupper", "s", run_change_case, 1, true },
    { "int", "s", run_math, MATH_INT, true },
    { "sqrt", "s", run_math, MATH_SQRT, true },
    { "exp", "s", run_math, MATH_EXP, true },
    { "log", "s", run_math, MATH_LOG, true },
    { "sin", "s", run_math, MATH_SIN, true },
    { "cos", "s", run_math, MATH_COS, true },
    { "atan2", "ss", run_math, MATH_ATAN2, true },
    { "rand", "", run_rand, 0, true },
    { "srand", "|s", run_srand, 0, true },
    { "close", "s|s", awk_close, 0, true },
    { "fflush", "|s", awk_fflush, 0, true },
    { "system", "s", awk_system, 0, true },
    { "gensub", "rss|s", awk_gensub, 0, false },
    { "patsplit", "sa|ra", awk_split_text, 1, false },
    { "asort", "a|as", run_sort, 0, false },
    { "asorti", "a|as", run_sort, 1, false },
    { "isarray", "x", run_isarray, 0, false },
    { "typeof", "x", run_typeof, 0, false },
    { "mkbool", "s", run_mkbool, 0, false },
    { "strtonum", "s", run_strtonum, 0, false },
    { "and", "ss|*", run_bits, '&', false },
    { "or", "ss|*", run_bits, '|', false },
    { "xor", "ss|*", run_bits, '^', false },
    { "lshift", "ss", run_bits, '<', false },
    { "rshift", "ss", run_bits, '>', false },
    { "compl", "s", run_bits, '~', false },
    { "systime", "", run_systime, 0, false },
    { "strftime", "|sss", run_strftime, 0, false },
    { "mktime", "s|s", run_mktime, 0, false },
};

const awk_builtin *awk_builtin_named(span name)
{
    for (const awk_builtin *builtin = awk_builtins; builtin < awk_builtins + COUNT(awk_builtins); builtin++)
        if (name.len && builtin->name[0] == name.ptr[0] && span_equal(name, span_of(builtin->name)))
            return builtin;
    return NULL;
}
