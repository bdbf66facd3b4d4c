/* awk's global variables: the built-in ones, their effects, and assignments on the command line. */
#include "commands/awk/awk.h"
#include "commands/lib/utf8.h"
#include "regex/escapes.h"

/* A NULL text is the number 0. */
static const struct {
    const char *name, *text;
} built_in[BUILT_IN_VARIABLES] = {
    [VAR_NF] = { "NF", NULL },
    [VAR_FS] = { "FS", " " },
    [VAR_FPAT] = { "FPAT", "[^[:space:]]+" },
    [VAR_FIELDWIDTHS] = { "FIELDWIDTHS", "" },
    [VAR_RS] = { "RS", "\n" },
    [VAR_IGNORECASE] = { "IGNORECASE", NULL },
    [VAR_OFS] = { "OFS", " " },
    [VAR_CONVFMT] = { "CONVFMT", "%.6g" },
    [VAR_ORS] = { "ORS", "\n" },
    [VAR_OFMT] = { "OFMT", "%.6g" },
    [VAR_SUBSEP] = { "SUBSEP", "\034" },
    [VAR_NR] = { "NR", NULL },
    [VAR_FNR] = { "FNR", NULL },
    [VAR_FILENAME] = { "FILENAME", "" },
    [VAR_RT] = { "RT", "" },
    [VAR_RSTART] = { "RSTART", NULL },
    [VAR_RLENGTH] = { "RLENGTH", NULL },
    [VAR_ERRNO] = { "ERRNO", "" },
    [VAR_ARGC] = { "ARGC", NULL },
    [VAR_ARGIND] = { "ARGIND", NULL },
    [VAR_ARGV] = { "ARGV", NULL },
    [VAR_ENVIRON] = { "ENVIRON", NULL },
    [VAR_PROCINFO] = { "PROCINFO", NULL },
};

uint32_t awk_global_slot(awk *a, string *name)
{
    value key = text_value_take(name, VALUE_STRING), *slot = name ? awk_array_element(a, a->global_slots, &key) : NULL;
    if (slot && slot->type)
        return (uint32_t)slot->number;
    if (slot)
        *slot = number_value((double)a->global_count);
    if (a->global_count % 64 == 0)
        a->globals = task_resize_array(a->globals, a->global_count + 64, sizeof *a->globals);
    a->globals[a->global_count] = (value){ 0 };
    return (uint32_t)a->global_count++;
}

static void set_process_info(awk *a, const char *name, value v)
{
    assign_take(a, awk_array_named(a, a->globals[VAR_PROCINFO].array, span_of(name)), v);
}

static void fill_arrays(awk *a)
{
    for (char *const *entry = env_all(); *entry; entry++) {
        span name = { *entry, strcspn(*entry, "=") };
        value text = text_value(a, span_of(*entry + name.len + 1), VALUE_INPUT);
        *awk_array_named(a, a->globals[VAR_ENVIRON].array, name) = text;
    }
    set_process_info(a, "pid", number_value(task_pid(task_self())));
    set_process_info(a, "version", text_value(a, span_of("5.3.0"), VALUE_STRING));
    set_process_info(a, "platform", text_value(a, span_of("posix"), VALUE_STRING));
    set_process_info(a, "strftime", text_value(a, span_of("%a %b %e %H:%M:%S %Z %Y"), VALUE_STRING));
    if (a->csv)
        set_process_info(a, "CSV", number_value(1));
}

void awk_make_variables(awk *a)
{
    a->empty = awk_string_new(a, 0);
    a->global_slots = awk_array_new();
    a->function_numbers = awk_array_new();
    a->patterns = awk_array_new();
    for (built_in_variable i = 0; i < BUILT_IN_VARIABLES; i++) {
        awk_global_slot(a, awk_string_of(a, span_of(built_in[i].name)));
        if (i >= VAR_ARGV)
            a->globals[i] = (value){ .array = awk_array_new(), .type = VALUE_ARRAY };
        else
            a->globals[i] = built_in[i].text ? text_value(a, span_of(built_in[i].text), VALUE_STRING) : number_value(0);
    }
    fill_arrays(a);
    a->record.whole = text_value(a, span_of(""), VALUE_STRING);
    a->record.missing = text_value(a, span_of(""), VALUE_STRING);
    awk_special_changed(a, VAR_FS);
    awk_special_changed(a, VAR_RS);
}

void awk_special_will_change(awk *a, built_in_variable which)
{
    if (which == VAR_OFS || which == VAR_CONVFMT)
        awk_field(a, 0);
    else
        assign_take(a, &a->globals[VAR_NF], number_value((double)awk_field_count(a)));
}

static void choose_record_separator(awk *a)
{
    value *rs = &a->globals[VAR_RS];
    span text = text_of(a, rs);
    value source = text.len ? retained(rs) : text_value(a, span_of("\n\n+|\n$"), VALUE_STRING);
    bool is_byte = text.len == 1 && rs->type != VALUE_REGEX;
    assign_take(a, &a->record_separator, is_byte ? number_value(text.ptr[0]) : awk_pattern_for(a, &source));
    release(a, &source);
}

void awk_special_changed(awk *a, built_in_variable which)
{
    if (which == VAR_NF) {
        awk_set_field_count(a, number_of(&a->globals[VAR_NF]));
    } else if (which == VAR_IGNORECASE) {
        a->ignores_case = awk_is_true(&a->globals[which]);
    } else if (which == VAR_RS) {
        choose_record_separator(a);
        awk_choose_splitter(a);
    } else if (which <= VAR_FIELDWIDTHS) {
        a->record.split_by = which;
        set_process_info(a, "FS", text_value(a, span_of(built_in[which].name), VALUE_STRING));
        awk_choose_splitter(a);
    }
}

/* \u and up to eight hexadecimal digits. Returns its length, or 0. */
static size_t add_code_point(str *out, span text)
{
    static const char digits[] = "0123456789abcdef";
    uint32_t c = 0;
    size_t len = 2;
    for (const char *digit;
         len < text.len && len < 10 && text.ptr[len] >= '0' && (digit = strchr(digits, text.ptr[len] | ' ')); len++)
        c = c * 16 + (uint32_t)(digit - digits);
    if (len == 2)
        return 0;
    out->len += utf8_encode(c < CHAR_RAW ? c : '?', str_reserve(out, 4));
    return len;
}

void awk_unescape(str *out, span text)
{
    for (size_t at = 0, len; at < text.len; at += len) {
        span rest = { text.ptr + at, text.len - at };
        bool escapes = rest.ptr[0] == '\\' && rest.len > 1;
        char byte;
        if ((len = escape_decode(rest, ESCAPES_AWK, &byte))) {
            str_add_char(out, byte);
        } else if (!escapes || rest.ptr[1] != 'u' || !(len = add_code_point(out, rest))) {
            len = 1 + escapes + (escapes && rest.len > 2 && rest.ptr[1] == '\r' && rest.ptr[2] == '\n');
            if (!escapes || rest.ptr[len - 1] != '\n')
                str_add_char(out, rest.ptr[escapes]);
        }
    }
}

bool awk_assign_word(awk *a, span word)
{
    size_t len = strncmp(word.ptr, "inplace::", 9) == 0 ? 9 : 0;
    while (len < word.len && word.ptr[len] > 0 && char_is((uint32_t)word.ptr[len], CLASS_WORD))
        len++;
    if (!len || word.ptr[len] != '=' || (word.ptr[0] >= '0' && word.ptr[0] <= '9'))
        return false;
    value name = text_value(a, (span){ word.ptr, len }, VALUE_STRING);
    const awk_builtin *builtin = awk_builtin_named(string_span(name.text));
    if ((builtin && builtin->is_reserved) || awk_function_named(a, &name))
        awk_fail(a, "cannot use function `%s' as variable name", name.text->data);
    uint32_t slot = awk_global_slot(a, name.text);
    if (a->globals[slot].type == VALUE_ARRAY)
        awk_fail(a, "attempt to use array `%s' in a scalar context", name.text->data);
    release(a, &name);
    if (slot <= LAST_SPECIAL)
        awk_special_will_change(a, slot);
    span text = { word.ptr + len + 1, word.len - len - 1 };
    bool is_regex = text.len >= 3 && memcmp(text.ptr, "@/", 2) == 0 && text.ptr[text.len - 1] == '/';
    a->scratch.len = 0;
    awk_unescape(&a->scratch, text);
    text = is_regex ? (span){ text.ptr + 2, text.len - 3 } : str_span(&a->scratch);
    assign_take(a, &a->globals[slot], text_value(a, text, is_regex ? VALUE_REGEX : VALUE_INPUT));
    if (slot <= LAST_SPECIAL)
        awk_special_changed(a, slot);
    return true;
}
