/* Regular expressions as values, and the functions that use them. */
#include "commands/awk/awk.h"
#include "commands/lib/utf8.h"

enum { MOST_CACHED_PATTERNS = 1000, GENSUB_GROUPS = 10 };

static regex *compile(const awk *a, const string *source, const char **error)
{
    unsigned flags = REGEX_EXTENDED | REGEX_AWK | (a->by_bytes ? REGEX_BYTES : 0);
    return regex_new(string_span(source), flags | (a->ignores_case ? REGEX_IGNORE_CASE : 0), error);
}

pattern *awk_pattern_new(awk *a, string *source, const char **error)
{
    regex *re = compile(a, source, error);
    if (!re)
        return NULL;
    pattern *p = task_alloc(sizeof *p);
    *p = (pattern){ .refs = 1, .source = source };
    p->compiled[a->ignores_case] = re;
    source->refs++;
    return p;
}

value awk_pattern_for(awk *a, value *v)
{
    if (v->type == VALUE_PATTERN)
        return retained(v);
    string *source = string_of(a, v);
    value *known = awk_array_find(a, a->patterns, v);
    if (known)
        return retained(known);
    const char *error;
    value made = { .pattern = awk_pattern_new(a, source, &error), .type = VALUE_PATTERN };
    if (!made.pattern)
        awk_fail(a, "invalid regexp: %s: /%s/", error, source->data);
    if (a->patterns->count >= MOST_CACHED_PATTERNS)
        awk_array_clear(a, a->patterns);
    *awk_array_element(a, a->patterns, v) = retained(&made);
    return made;
}

regex *awk_regex_of(awk *a, value *v)
{
    if (v->type != VALUE_PATTERN)
        assign_take(a, v, awk_pattern_for(a, v));
    regex **re = &v->pattern->compiled[a->ignores_case];
    const char *error;
    if (!*re && !(*re = compile(a, v->pattern->source, &error)))
        awk_fail(a, "invalid regexp: %s: /%s/", error, v->pattern->source->data);
    return *re;
}

/* ---- Replacing ---- */

typedef struct {
    regex *re;
    span replacement;
    bool has_groups; /* gensub's \1 */
    size_t which;    /* 0 for all */
} replacer;

/* For sub and gsub: \& is a plain &, and \\ is a plain \ before & or another \\. Other backslashes stay. */
static size_t add_sub_escape(str *out, const char *at)
{
    if (at[1] == '\\' && at[2] == '\\' && (at[3] == '&' || at[3] == '\\')) {
        str_add(out, at + 2, 2);
        return 4;
    }
    bool quotes = at[1] == '&' || (at[1] == '\\' && at[2] == '&');
    str_add_char(out, at[quotes]);
    return quotes ? 2 : 1;
}

static void add_replacement(str *out, const replacer *r, span text, const regex_group *groups)
{
    for (const char *at = r->replacement.ptr, *end = at + r->replacement.len; at < end;) {
        bool escapes = *at == '\\' && at + 1 < end;
        if (*at == '&' || (escapes && r->has_groups && at[1] >= '0' && at[1] <= '9')) {
            regex_group group = groups[escapes ? at[1] - '0' : 0];
            if (group.end != REGEX_UNSET)
                str_add(out, text.ptr + group.start, group.end - group.start);
            at += 1 + escapes;
        } else if (escapes && !r->has_groups) {
            at += add_sub_escape(out, at);
        } else {
            str_add_char(out, at[escapes]);
            at += 1 + escapes;
        }
    }
}

static size_t replace(awk *a, const replacer *r, span text, value *result)
{
    regex_group groups[GENSUB_GROUPS];
    size_t wanted = r->has_groups && memchr(r->replacement.ptr, '\\', r->replacement.len) ? GENSUB_GROUPS : 1;
    size_t seen = 0, replaced = 0, copied = 0, last_end = REGEX_UNSET;
    str *out = &a->scratch;
    out->len = 0;
    for (size_t from = 0; regex_find(r->re, text, from, groups, wanted);) {
        regex_group match = groups[0];
        uint32_t c;
        from = match.end;
        if (match.start == match.end)
            from += from < text.len && !a->by_bytes ? utf8_decode(text.ptr + from, text.len - from, &c) : 1;
        if (match.end == last_end)
            continue;
        last_end = match.end;
        if (++seen < r->which)
            continue;
        str_add(out, text.ptr + copied, match.start - copied);
        add_replacement(out, r, text, groups);
        copied = match.end;
        replaced++;
        if (r->which)
            break;
    }
    if (replaced) {
        str_add(out, text.ptr + copied, text.len - copied);
        *result = text_value(a, str_span(out), VALUE_STRING);
    }
    return replaced;
}

size_t awk_substitute(awk *a, value *pattern_and_replacement, value *subject, bool global, value *result)
{
    replacer r = { awk_regex_of(a, pattern_and_replacement), text_of(a, pattern_and_replacement + 1), false, !global };
    return replace(a, &r, text_of(a, subject), result);
}

value awk_gensub(const builtin_call *call)
{
    awk *a = call->a;
    value *how = &call->args[2], result;
    replacer r = { awk_regex_of(a, call->args), text_of(a, &call->args[1]), true, 0 };
    if (!has_text(how) || (how->text->data[0] | ' ') != 'g') {
        double which = number_of(how);
        if (!(which >= 1))
            cmd_warn(a->c, "warning: gensub: third argument `%s' treated as 1", string_of(a, how)->data);
        r.which = which >= INT32_MAX ? INT32_MAX : which >= 1 ? (size_t)which : 1;
    }
    value subject = retained(call->count > 3 ? &call->args[3] : awk_field(a, 0));
    if (!replace(a, &r, text_of(a, &subject), &result))
        return text_value_take(subject.text, VALUE_STRING);
    release(a, &subject);
    return result;
}

/* ---- match, split and patsplit ---- */

size_t awk_chars_before(const awk *a, string *s, size_t bytes)
{
    return awk_string_length(a, s) == s->len ? bytes : utf8_length((span){ s->data, bytes });
}

static void describe_group(awk *a, array *into, size_t number, string *subject, regex_group group)
{
    size_t start = awk_chars_before(a, subject, group.start), end = awk_chars_before(a, subject, group.end);
    value text = text_value(a, (span){ subject->data + group.start, group.end - group.start }, VALUE_INPUT);
    *awk_array_at(a, into, number) = text;
    span between = variable_text(a, VAR_SUBSEP);
    for (int i = 0; i < 2; i++) {
        str *key = &a->scratch;
        span digits = awk_number_text(a, (double)number, VAR_CONVFMT);
        key->len = 0;
        str_add(key, digits.ptr, digits.len);
        str_add(key, between.ptr, between.len);
        str_add_text(key, i ? "length" : "start");
        *awk_array_named(a, into, str_span(key)) = number_value((double)(i ? end - start : start + 1));
    }
}

value awk_match(const builtin_call *call)
{
    awk *a = call->a;
    string *subject = string_of(a, call->args);
    regex *re = awk_regex_of(a, &call->args[1]);
    array *into = call->count > 2 ? call->args[2].array : NULL;
    size_t count = into ? regex_group_count(re) + 1 : 1;
    regex_group whole, *groups = count > 1 ? task_resize_array(NULL, count, sizeof *groups) : &whole;
    bool found = regex_find(re, string_span(subject), 0, groups, count);
    double start = found ? (double)awk_chars_before(a, subject, groups->start) + 1 : 0;
    double length = found ? (double)awk_chars_before(a, subject, groups->end) + 1 - start : -1;
    assign_take(a, &a->globals[VAR_RSTART], number_value(start));
    assign_take(a, &a->globals[VAR_RLENGTH], number_value(length));
    if (into)
        awk_array_clear(a, into);
    for (size_t i = 0; into && found && i < count; i++)
        if (groups[i].end != REGEX_UNSET)
            describe_group(a, into, i, subject, groups[i]);
    if (count > 1)
        task_free(groups);
    return number_value(start);
}

/* Element i is what follows field i. Only blanks and patsplit leave something before the first or after the last. */
static void list_separators(awk *a, array *into, const splitter *how, span text, const field_bounds *b)
{
    awk_array_clear(a, into);
    for (size_t i = 0; i <= b->count && text.len; i++) {
        size_t start = i ? b->items[i - 1].end : 0, end = i < b->count ? b->items[i].start : text.len;
        if (end > start || (i && i < b->count) || how->kind == SPLIT_CONTENT) {
            value separator = text_value(a, (span){ text.ptr + start, end - start }, VALUE_INPUT);
            *awk_array_at(a, into, i) = separator;
        }
    }
}

value awk_split_text(const builtin_call *call)
{
    awk *a = call->a;
    span text = text_of(a, call->args);
    value *separator = call->count > 2 ? &call->args[2] : &a->globals[call->variant ? VAR_FPAT : VAR_FS];
    splitter how = { .kind = SPLIT_CSV };
    if (call->variant)
        how = (splitter){ .kind = SPLIT_CONTENT, .pattern = awk_pattern_for(a, separator) };
    else if (call->count > 2 || !a->csv)
        how = awk_splitter_for(a, separator);
    field_bounds *b = &a->pieces_of_split;
    *b = (field_bounds){ .items = b->items, .capacity = b->capacity };
    awk_split(a, &how, text, b, SIZE_MAX);
    array *into = call->args[1].array;
    if (call->count > 3 && call->args[3].array == into)
        awk_fail(a, "split: cannot use the same array for second and fourth args");
    awk_array_clear(a, into);
    for (size_t i = 0; i < b->count; i++) {
        value field = awk_field_value(a, &how, text, b->items[i]);
        *awk_array_at(a, into, i + 1) = field;
    }
    if (call->count > 3)
        list_separators(a, call->args[3].array, &how, text, b);
    release(a, &how.pattern);
    return number_value((double)b->count);
}
