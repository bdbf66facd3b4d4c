/* $name and ${...}. */
#include "commands/lib/utf8.h"
#include "shell/expand.h"
#include "shell/quote.h"
#include "shell/variables.h"

/* What a parameter stands for. */
typedef struct {
    shell *sh;
    const char *name; /* for messages */
    bool is_variable;
    place at;
    const char *text; /* of one value; NULL if it is unset */
    strings items;    /* of all values, where at.all is set */
} subject;

static const char *special_value(shell *sh, const char *name)
{
    int64_t number;
    switch (*name) {
    case '#':
        return pool_number(&sh->scratch, (int64_t)sh->arguments.count);
    case '?':
        return pool_number(&sh->scratch, sh->status);
    case '$':
        return pool_number(&sh->scratch, sh->pid);
    case '!':
        return sh->last_background ? pool_number(&sh->scratch, sh->last_background) : NULL;
    case '-':
        return sh_option_letters(sh);
    default:
        if (!sh_parse_number(name, &number) || (uint64_t)number > sh->arguments.count)
            return NULL;
        return number ? sh->arguments.items[number - 1] : sh->name;
    }
}

static void find_special(subject *s, const char *name)
{
    s->at = (place){ .all = *name == '@' || *name == '*' ? *name : 0 };
    if (s->at.all)
        s->items = s->sh->arguments;
    else
        s->text = special_value(s->sh, name);
}

/* Adds at most `most` values or keys, from the index `first` on. */
static void list_elements(subject *s, int64_t first, uint64_t most, bool keys)
{
    pool *p = &s->sh->scratch;
    const variable *v = sh_variable(s->sh, &s->at);
    if (!v)
        return;
    if (v->value && most && first == 0)
        strings_add(p, &s->items, keys ? "0" : v->value);
    for (array_cursor each = array_from(v->items, first); most-- && array_next(v->items, &each);)
        strings_add(p, &s->items, !keys ? each.value : each.key.text ? each.key.text : pool_number(p, each.key.index));
}

static void load(subject *s)
{
    if (s->is_variable && s->at.all)
        list_elements(s, 0, UINT64_MAX, false);
    else if (s->is_variable)
        s->text = sh_fetch(s->sh, &s->at);
}

/* Expanding an operand may change the variable, so what was loaded must be copied first. */
static void detach(subject *s)
{
    pool *p = &s->sh->scratch;
    strings copy = { 0 };
    for (size_t i = 0; i < s->items.count; i++)
        strings_add(p, &copy, pool_text(p, s->items.items[i]));
    s->items = copy;
    s->text = s->text ? pool_text(p, s->text) : NULL;
}

static void follow_indirection(subject *s, const parameter *p)
{
    shell *sh = s->sh;
    const variable *v = s->is_variable && !p->subscript ? sh_find(sh, p->name.text) : NULL;
    if (v && (v->flags & VAR_NAMEREF)) {
        *s = (subject){ .sh = sh, .name = s->name, .text = v->value };
        return;
    }
    bool exists = !s->is_variable || sh_variable(sh, &s->at);
    load(s);
    detach(s);
    const char *target =
        s->items.count ? strings_join(&sh->scratch, s->items.items, s->items.count, span_of(" ")) : s->text;
    *s = (subject){ .sh = sh, .name = pool_format(&sh->scratch, "!%s", s->name) };
    if (!target) {
        if (!exists)
            sh_abandon(sh, "%s: invalid indirect expansion", p->name.text);
    } else if (sh_is_reference(target)) {
        s->is_variable = sh_locate_text(sh, target, &s->at);
    } else if (is_decimal(*target) ? !target[strspn(target, "0123456789")] : one_of(*target, "@*#?-$!") && !target[1]) {
        find_special(s, target);
    } else {
        sh_abandon(sh, "%s: invalid variable name", target);
    }
}

static const char *shown_name(const subject *s, const parameter *p)
{
    if (p->subscript)
        return pool_format(&s->sh->scratch, "%s[%s]", s->name, p->subscript->raw);
    return s->name;
}

static void require_set(const subject *s, const parameter *p)
{
    if (!s->text && !s->at.all && s->sh->option[SET_NOUNSET] && !s->sh->flow)
        sh_fatal(s->sh, "%s%s: unbound variable", s->is_variable || p->indirect || p->op ? "" : "$", shown_name(s, p));
}

static void emit_subject(expansion *e, const subject *s, bool quoted)
{
    if (s->at.all)
        sh_emit_items(e, &s->items, s->at.all == '*', quoted);
    else if (s->text)
        sh_emit(e, span_of(s->text), quoted);
}

/* The subject's text. A loop over a string's characters must not count them all each time round. */
static span measure(const subject *s, bool *by_bytes)
{
    variable *v = s->is_variable ? (variable *)table_find(*sh_table(s->sh, TABLE_VARIABLES), s->at.name) : NULL;
    v = v && v->value == s->text ? v : NULL;
    span text = v ? (span){ v->value, v->len } : span_of(s->text);
    size_t plain = v && v->is_ascii ? text.len : 0;
    while (plain < text.len && (unsigned char)text.ptr[plain] < 0x80)
        plain++;
    if (v)
        v->is_ascii = plain == text.len;
    *by_bytes = plain == text.len || sh_counts_bytes(s->sh);
    return text;
}

static size_t char_count(const subject *s)
{
    bool by_bytes;
    span text = measure(s, &by_bytes);
    return by_bytes ? text.len : utf8_length(text);
}

static void take_length(subject *s, const parameter *p)
{
    size_t count = s->items.count;
    if (s->is_variable && s->at.all) {
        const variable *v = sh_variable(s->sh, &s->at);
        if (s->sh->option[SET_NOUNSET] && (!v || (!v->items && !v->value)))
            sh_abandon(s->sh, "%s: unbound variable", s->name);
        count = !v ? 0 : v->value ? 1 : array_count(v->items);
    } else if (!s->at.all) {
        load(s);
        if (!s->at.is_element || !sh_variable(s->sh, &s->at))
            require_set(s, p);
        count = s->text ? char_count(s) : 0;
    }
    s->at.all = 0;
    s->text = pool_number(&s->sh->scratch, (int64_t)count);
}

static void list_names(subject *s, const parameter *p)
{
    strings names = table_names(*sh_table(s->sh, TABLE_VARIABLES), &s->sh->scratch);
    for (size_t i = 0; i < names.count; i++) {
        if (strncmp(names.items[i], p->name.text, strlen(p->name.text)) != 0)
            continue;
        const variable *v = sh_find(s->sh, names.items[i]);
        if (v->value || v->items)
            strings_add(&s->sh->scratch, &s->items, names.items[i]);
    }
    s->at.all = p->detail;
}

static bool is_empty(const expansion *e, const subject *s, bool quoted)
{
    if (!s->at.all)
        return !*s->text;
    bool adjoin = s->at.all == '*' && (quoted || e->mode != AS_FIELDS) && !sh_joiner(s->sh).len;
    for (size_t i = 0; i < s->items.count; i++)
        if (*s->items.items[i] || (i && !adjoin))
            return false;
    return true;
}

/* ${x-word} and its kin. */
static void emit_conditional(expansion *e, subject *s, const parameter *p, bool quoted)
{
    shell *sh = s->sh;
    load(s);
    bool present = (s->text || s->items.count) && !(p->detail && is_empty(e, s, quoted));
    if (present == (p->op == '+') && one_of(p->op, "+-")) {
        sh_emit_operand(e, p->first, quoted);
    } else if (present || p->op == '+') {
        emit_subject(e, s, quoted);
    } else {
        const char *operand = sh_expand(sh, p->first, AS_STRING);
        const char *usual = p->detail ? "parameter null or not set" : "parameter not set";
        if (sh->flow)
            return;
        if (p->op == '?')
            sh_fatal(sh, "%s: %s", shown_name(s, p), p->first->parts ? operand : usual);
        else if (!s->is_variable)
            sh_abandon(sh, "$%s: cannot assign in this way", s->name);
        else if (!sh_store(sh, &s->at, operand, false))
            sh_discard(sh);
        else if ((operand = sh_fetch(sh, &s->at)))
            sh_emit(e, span_of(operand), quoted);
    }
}

static const char *slice_text(const subject *s, int64_t offset, int64_t length, const word *length_word)
{
    shell *sh = s->sh;
    bool by_bytes;
    span text = measure(s, &by_bytes);
    int64_t count = (int64_t)(by_bytes || (offset >= 0 && length >= 0) ? text.len : utf8_length(text));
    offset += offset < 0 ? count : 0;
    if (offset < 0 || offset > count)
        return "";
    if (length < 0 && (length += count - offset) < 0) {
        sh_abandon(sh, "%s: substring expression < 0", length_word->raw);
        return "";
    }
    size_t start = by_bytes ? (size_t)offset : utf8_offset(text, (size_t)offset);
    size_t most = (size_t)(length < count - offset ? length : count - offset);
    span rest = { text.ptr + start, text.len - start };
    return pool_copy(&sh->scratch, rest.ptr,
                     by_bytes || most >= rest.len ? (most < rest.len ? most : rest.len) : utf8_offset(rest, most));
}

static void take_slice(subject *s, const parameter *p)
{
    shell *sh = s->sh;
    int64_t offset = sh_calculate_word(sh, p->first);
    int64_t length = p->second ? sh_calculate_word(sh, p->second) : INT64_MAX;
    const variable *v = s->is_variable && s->at.all ? sh_variable(sh, &s->at) : NULL;
    if (v && v->value)
        s->at.all = 0;
    if (!s->at.all) {
        load(s);
        require_set(s, p);
        s->text = s->text ? slice_text(s, offset, length, p->second) : NULL;
        return;
    }
    int64_t end = !s->is_variable ? (int64_t)s->items.count + 1 : v ? array_end(v->items) : 0;
    offset += offset < 0 ? end : 0;
    s->items = (strings){ 0 };
    if (offset < 0 || offset > end)
        return;
    if (length < 0 && p->second)
        sh_abandon(sh, "%s: substring expression < 0", p->second->raw);
    else if (s->is_variable)
        list_elements(s, offset - (v && (v->flags & VAR_ASSOCIATIVE) && offset), (uint64_t)length, false);
    for (; !s->is_variable && offset < end && length > 0; offset++, length--)
        strings_add(&sh->scratch, &s->items, offset ? sh->arguments.items[offset - 1] : sh->name);
}

static const char *transformed(const subject *s, const char *text, char letter)
{
    shell *sh = s->sh;
    draft out = { .pool = &sh->scratch };
    const variable *v = s->is_variable ? sh_variable(sh, &s->at) : NULL;
    switch (letter) {
    case 'E':
        sh_decode_ansi(&out, text);
        break;
    case 'P':
        return sh_expand_prompt(sh, text);
    case 'a':
        return sh_attribute_letters(sh, v);
    case 'A':
        if (v && *sh_attribute_letters(sh, v))
            draft_format(&out, "declare -%s ", sh_attribute_letters(sh, v));
        if (v)
            draft_format(&out, "%s%s%s", v->name, text ? "=" : "",
                         text ? sh_quoted(&sh->scratch, text, QUOTE_ALWAYS) : "");
        break;
    case 'U':
    case 'u':
    case 'L':
        return sh_change_case(sh, text, letter == 'L' ? ',' : '^', letter != 'u', NULL);
    default:
        sh_quote(&out, text, QUOTE_ALWAYS);
    }
    return draft_done(&out);
}

/* The transformations that take all values at once. False for any other. */
static bool transform_whole(subject *s, char letter)
{
    pool *p = &s->sh->scratch;
    const variable *v = s->is_variable ? sh_variable(s->sh, &s->at) : NULL;
    draft out = { .pool = p };
    if (!s->is_variable && letter == 'A' && s->items.count) {
        draft_text(&out, "set --");
        for (size_t i = 0; i < s->items.count; i++)
            draft_format(&out, " %s", sh_quoted(p, s->items.items[i], QUOTE_ALWAYS));
    } else if (!v || !(v->flags & VAR_ARRAY) || !one_of(letter, "AKk")) {
        return false;
    }
    s->items = (strings){ 0 };
    if (v && letter == 'A')
        draft_text(&out, sh_declaration(s->sh, v));
    for (array_cursor each = { 0 }; v && letter != 'A' && array_next(v->items, &each);) {
        const char *key = each.key.text ? each.key.text : pool_number(p, each.key.index);
        if (letter == 'k') {
            strings_add(p, &s->items, key);
            strings_add(p, &s->items, each.value);
        } else {
            draft_format(&out, each.key.text ? "%s%s %s " : "%s%s %s", out.len && !each.key.text ? " " : "",
                         sh_quoted(p, key, QUOTE_KEY), sh_quoted(p, each.value, QUOTE_DOUBLE));
        }
    }
    if (out.len)
        strings_add(p, &s->items, draft_done(&out));
    return true;
}

/* The operators that change each value. */
static void edit_values(subject *s, const parameter *p)
{
    shell *sh = s->sh;
    load(s);
    require_set(s, p);
    if (s->at.all || !p->first || !p->first->literal || (p->second && !p->second->literal))
        detach(s);
    if (p->op == '@' && s->at.all && transform_whole(s, p->detail))
        return;
    if (!s->text && !s->items.count && !(p->op == '@' && one_of(p->detail, "aA")))
        return;
    const char *pattern = p->first ? sh_expand(sh, p->first, AS_PATTERN) : "";
    expansion_mode mode = sh->kept.shopt[SHOPT_PATSUB_REPLACEMENT] ? AS_REPLACEMENT : AS_STRING;
    const char *replacement = p->second ? sh_expand(sh, p->second, mode) : "";
    for (size_t i = 0; i < (s->at.all ? s->items.count : 1) && !sh->flow; i++) {
        const char **text = s->at.all ? (const char **)&s->items.items[i] : &s->text;
        if (p->op == '@')
            *text = transformed(s, *text, p->detail);
        else if (p->op == '/')
            *text = sh_replace(sh, *text, pattern, replacement, p->detail);
        else if (p->op == '#' || p->op == '%')
            *text = sh_trim(sh, *text, pattern, p->op, p->detail);
        else
            *text = sh_change_case(sh, *text, p->op, p->detail, *pattern ? pattern : NULL);
    }
}

static void emit_general(expansion *e, const parameter *p, bool quoted)
{
    subject s = { .sh = e->sh, .name = p->name.text };
    if (!is_letter(*s.name) && *s.name != '_')
        find_special(&s, s.name);
    else if (p->op != OP_NAMES)
        s.is_variable = sh_locate(s.sh, p->name, p->subscript, &s.at);
    if (p->indirect && p->op != OP_NAMES && p->op != OP_KEYS)
        follow_indirection(&s, p);
    if (s.sh->flow)
        return;
    if (!p->op) {
        load(&s);
        require_set(&s, p);
    } else if (p->op == OP_LENGTH) {
        take_length(&s, p);
    } else if (p->op == OP_NAMES) {
        list_names(&s, p);
    } else if (p->op == OP_KEYS) {
        list_elements(&s, 0, UINT64_MAX, true);
    } else if (p->op == ':') {
        take_slice(&s, p);
    } else if (one_of(p->op, "-=?+")) {
        emit_conditional(e, &s, p, quoted);
        return;
    } else {
        edit_values(&s, p);
    }
    emit_subject(e, &s, quoted);
}

static const variable *plain_variable(shell *sh, const parameter *p)
{
    const variable *v = p->subscript || p->indirect ? NULL : table_find(*sh_table(sh, TABLE_VARIABLES), p->name);
    return v && v->value && !v->special && !(v->flags & VAR_NAMEREF) && !is_decimal(*v->name) ? v : NULL;
}

span sh_plain_value(shell *sh, const parameter *p)
{
    size_t position = (size_t)(p->name.text[0] - '1');
    if (p->op || p->indirect)
        return (span){ 0 };
    if (position < 9 && !p->name.text[1])
        return position < sh->arguments.count ? span_of(sh->arguments.items[position]) : (span){ 0 };
    const variable *v = plain_variable(sh, p);
    return v ? (span){ v->value, v->len } : (span){ 0 };
}

void sh_emit_parameter(expansion *e, const parameter *p, bool quoted)
{
    span text = sh_plain_value(e->sh, p);
    if (text.ptr)
        sh_emit(e, text, quoted);
    else
        emit_general(e, p, quoted);
}
