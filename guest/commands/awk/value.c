/* Strings, and the conversions and comparisons between them and numbers. */
#include "commands/awk/awk.h"
#include "commands/lib/scan.h"
#include "commands/lib/utf8.h"
#include "regex/scan.h"

#include <math.h>
#include <stdlib.h>

/* The pool would hide a use after free from the sanitizer. */
#ifdef __SANITIZE_ADDRESS__
enum { LARGEST_POOLED = 0 };
#else
enum { LARGEST_POOLED = POOL_STEP * (POOL_CLASSES - 1) };
#endif

enum { FIRST_SLAB = 2 << 10, LARGEST_SLAB = 64 << 10, LONGEST_STRING = INT32_MAX / 2 };

static void *pool_cut(string_pool *pool, size_t size)
{
    if (pool->slab_left < size) {
        pool->slab_size = pool->slab_size ? pool->slab_size << (pool->slab_size < LARGEST_SLAB) : FIRST_SLAB;
        pool->slab = task_alloc(pool->slab_size);
        pool->slab_left = pool->slab_size;
    }
    pool->slab_left -= size;
    return pool->slab + pool->slab_left;
}

string *awk_string_new(awk *a, size_t len)
{
    if (len > LONGEST_STRING)
        awk_fail(a, "a string would be longer than %d bytes", LONGEST_STRING);
    size_t capacity = (len + POOL_STEP) & ~(size_t)(POOL_STEP - 1);
    string *s;
    if (capacity > LARGEST_POOLED) {
        s = task_alloc(sizeof *s + capacity);
    } else if ((s = a->pool.spare[capacity / POOL_STEP])) {
        memcpy(&a->pool.spare[capacity / POOL_STEP], s, sizeof(void *));
    } else {
        s = pool_cut(&a->pool, sizeof *s + capacity);
    }
    *s = (string){ .refs = 1, .len = (uint32_t)len, .capacity = (uint32_t)capacity };
    s->data[len] = 0;
    return s;
}

static void string_free(awk *a, string *s)
{
    if (s->capacity > LARGEST_POOLED) {
        task_free(s);
        return;
    }
    void **spare = &a->pool.spare[s->capacity / POOL_STEP];
    memcpy(s, spare, sizeof *spare);
    *spare = s;
}

string *awk_string_of(awk *a, span text)
{
    string *s = awk_string_new(a, text.len);
    copy_short(s->data, text.ptr, text.len);
    return s;
}

string *awk_string_append_take(awk *a, string *s, span more)
{
    size_t len = s->len + more.len;
    string *longer = s;
    if (s->refs > 1 || len >= s->capacity) {
        longer = awk_string_new(a, s->refs > 1 || len > LONGEST_STRING / 2 ? len : len + len / 2);
        copy_short(longer->data, s->data, s->len);
    }
    *copy_short(longer->data + s->len, more.ptr, more.len) = 0;
    bool stays_ascii = s->chars == s->len && scan_ascii(more, 0) == more.len;
    longer->len = (uint32_t)len;
    longer->chars = stays_ascii ? (uint32_t)len : 0;
    if (longer != s && !--s->refs)
        string_free(a, s);
    return longer;
}

size_t awk_string_length(const awk *a, string *s)
{
    if (!s->chars) {
        size_t plain = a->by_bytes ? s->len : scan_ascii(string_span(s), 0);
        s->chars = (uint32_t)(plain + (plain < s->len ? utf8_length((span){ s->data + plain, s->len - plain }) : 0));
    }
    return s->chars;
}

__attribute__((noinline)) static void destroy_compound(awk *a, value *v)
{
    if (v->type == VALUE_ARRAY) {
        awk_array_clear(a, v->array);
        task_free(v->array->entries);
    } else if (v->type == VALUE_KEYS) {
        for (size_t i = v->keys->at; i < v->keys->count; i++)
            release(a, &v->keys->items[i]);
    } else {
        regex_free(v->pattern->compiled[0]);
        regex_free(v->pattern->compiled[1]);
        if (!--v->pattern->source->refs)
            string_free(a, v->pattern->source);
    }
    task_free(v->pointer);
}

void awk_destroy(awk *a, value *v)
{
    if (has_text(v))
        string_free(a, v->text);
    else
        destroy_compound(a, v);
}

/* ---- Numbers ---- */

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static const char *skip_spaces(const char *at)
{
    while (*at == ' ' || (*at >= '\t' && *at <= '\r'))
        at++;
    return at;
}

static bool starts_with_word(const char *at, const char *word)
{
    return (at[0] | ' ') == word[0] && (at[1] | ' ') == word[1] && (at[2] | ' ') == word[2];
}

/* Reads digits with a point and an exponent, and returns where they end: `start` if there are none. */
static const char *parse_decimal(const char *start, double *out)
{
    static const double powers[] = { 1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15 };
    const char *at = start, *point = NULL;
    uint64_t digits = 0;
    for (; is_digit(*at) || (*at == '.' && !point); at++) {
        if (*at == '.')
            point = at;
        else
            digits = digits * 10 + (uint64_t)(*at - '0');
    }
    size_t count = (size_t)(at - start) - (point != NULL);
    if (!count)
        return start;
    bool has_exponent = (*at | ' ') == 'e' && is_digit(at[1 + (at[1] == '+' || at[1] == '-')]);
    if (has_exponent || count >= COUNT(powers)) {
        char *end;
        *out = strtod(start, &end);
        return end;
    }
    /* Both are exact, so the quotient is correctly rounded. */
    *out = point ? (double)(int64_t)digits / powers[at - point - 1] : (double)(int64_t)digits;
    return at;
}

double awk_parse_number(const char *text, size_t len, bool *whole)
{
    const char *sign = skip_spaces(text), *start = sign + (*sign == '-' || *sign == '+');
    double number = 0;
    const char *end = parse_decimal(start, &number);
    if (end == start && start > sign && (starts_with_word(start, "inf") || starts_with_word(start, "nan")) &&
        skip_spaces(start + 3) == text + len) {
        number = (*start | ' ') == 'i' ? INFINITY : NAN;
        end += 3;
    }
    *whole = end > start && skip_spaces(end) == text + len;
    return *sign == '-' && end > start ? -number : number;
}

void awk_examine(value *v)
{
    bool whole = false;
    if (v->type != VALUE_INPUT)
        return;
    if (v->text->data[0] <= '9')
        v->number = awk_parse_number(v->text->data, v->text->len, &whole);
    v->type = whole ? VALUE_STRNUM : VALUE_STRING;
}

double awk_number_slowly(value *v)
{
    bool whole;
    return has_text(v) ? awk_parse_number(v->text->data, v->text->len, &whole) : 0;
}

string *awk_text_slowly(awk *a, value *v)
{
    if (v->type == VALUE_ARRAY)
        awk_fail(a, "attempt to use an array in a scalar context");
    string *s = v->type == VALUE_PATTERN ? v->pattern->source : a->empty;
    if (v->type == VALUE_NUMBER)
        s = awk_string_of(a, awk_number_text(a, v->number, VAR_CONVFMT));
    else
        s->refs++;
    assign_take(a, v, text_value_take(s, VALUE_STRING));
    return s;
}

bool awk_is_true(value *v)
{
    awk_examine(v);
    return v->type <= VALUE_STRNUM ? v->number != 0 : v->text->len != 0;
}

/* ---- Comparing ---- */

static int compare_folded(const awk *a, span left, span right)
{
    size_t i = 0, j = 0;
    while (i < left.len && j < right.len) {
        uint32_t c, d;
        i += utf8_decode(left.ptr + i, a->by_bytes ? 1 : left.len - i, &c);
        j += utf8_decode(right.ptr + j, a->by_bytes ? 1 : right.len - j, &d);
        if (char_lower(c) != char_lower(d))
            return char_lower(c) < char_lower(d) ? -1 : 1;
    }
    return (i < left.len) - (j < right.len);
}

int awk_compare_text(const awk *a, span left, span right)
{
    if (a->ignores_case)
        return compare_folded(a, left, right);
    size_t shorter = left.len < right.len ? left.len : right.len, at = 0;
    while (at + 8 <= shorter && memcmp(left.ptr + at, right.ptr + at, 8) == 0)
        at += 8;
    for (; at < shorter; at++)
        if (left.ptr[at] != right.ptr[at])
            return (uint8_t)left.ptr[at] - (uint8_t)right.ptr[at];
    return (left.len > right.len) - (left.len < right.len);
}

unsigned awk_compare(awk *a, value *left, value *right)
{
    if (left->type <= VALUE_INPUT && right->type <= VALUE_INPUT) {
        awk_examine(left);
        awk_examine(right);
        if (left->type <= VALUE_STRNUM && right->type <= VALUE_STRNUM)
            return compare_numbers(left->number, right->number);
    }
    span left_text = text_of(a, left);
    int order = awk_compare_text(a, left_text, text_of(a, right));
    return order < 0 ? IS_LESS : order ? IS_GREATER : IS_EQUAL;
}
