/* Words, part by part, and the splitting of fields as they form. */
#include "shell/expand.h"

#include "commands/lib/pattern.h"
#include "commands/lib/utf8.h"
#include "kernel/host.h"
#include "shell/run.h"
#include "shell/variables.h"

#define PATTERN_SPECIALS "\\*?[]()|!@+^-"

static void add_escaped(draft *out, span text, const char *specials)
{
    for (size_t i = 0; i < text.len; i++) {
        if (!is_name_char(text.ptr[i]) && one_of(text.ptr[i], specials))
            draft_char(out, '\\');
        draft_char(out, text.ptr[i]);
    }
}

static void add_all_escaped(draft *out, span text)
{
    for (size_t i = 0; i < text.len; i++) {
        if ((unsigned char)text.ptr[i] < 0x80)
            draft_char(out, '\\');
        draft_char(out, text.ptr[i]);
    }
}

static bool has_any(span text, const char *set)
{
    for (size_t i = 0; i < text.len; i++)
        if (!is_name_char(text.ptr[i]) && one_of(text.ptr[i], set))
            return true;
    return false;
}

static bool add_matches(expansion *e, const char *field)
{
    shell *sh = e->sh;
    const char *pattern = e->pattern.ptr ? draft_done(&e->pattern) : field;
    if (sh->flow || !pattern_has_magic(span_of(pattern), sh_pattern_flags(sh, false)))
        return false;
    if (sh_glob(sh, pattern, e->fields))
        return true;
    if (sh->kept.shopt[SHOPT_FAILGLOB])
        sh_abandon(sh, "no match: %s", field);
    return sh->kept.shopt[SHOPT_NULLGLOB];
}

static void end_field(expansion *e)
{
    const char *field = draft_done(&e->field);
    if (!e->globs || !add_matches(e, field))
        strings_add(&e->sh->scratch, e->fields, field);
    e->field = e->pattern = (draft){ .pool = e->field.pool };
    e->started = e->globs = e->after_blank = false;
}

static void add_to_field(expansion *e, span text, bool quoted)
{
    if (e->may_glob) {
        e->globs = e->globs || (!quoted && has_any(text, "*?[("));
        if (quoted && !e->pattern.ptr && has_any(text, PATTERN_SPECIALS)) {
            draft_add(&e->pattern, e->field.ptr, e->field.len);
            draft_done(&e->pattern);
        }
        if (e->pattern.ptr)
            add_escaped(&e->pattern, text, quoted ? PATTERN_SPECIALS : "");
    }
    draft_add(&e->field, text.ptr, text.len);
    e->started |= quoted || text.len;
}

size_t sh_separator_at(const char *separators, const char *text)
{
    if ((unsigned char)*text < 0x80)
        return one_of(*text, separators);
    uint32_t wanted, each;
    size_t len = utf8_decode(text, strnlen(text, 4), &wanted);
    while (*separators) {
        separators += utf8_decode(separators, strnlen(separators, 4), &each);
        if (each == wanted)
            return len;
    }
    return 0;
}

static void separate(expansion *e, char separator)
{
    bool blank = separator == ' ' || separator == '\t' || separator == '\n';
    if (e->started || (!blank && !e->after_blank)) {
        end_field(e);
        e->after_blank = blank;
    } else {
        e->after_blank &= blank;
    }
}

/* A NUL follows the text. */
static void add_split(expansion *e, span text)
{
    const char *separators = sh_separators(e->sh), *start = text.ptr, *end = start + text.len;
    for (const char *at = start; at < end;) {
        size_t len = sh_separator_at(separators, at);
        if (len) {
            add_to_field(e, (span){ start, (size_t)(at - start) }, false);
            separate(e, *at);
            start = at + len;
        }
        at += len ? len : 1;
    }
    add_to_field(e, (span){ start, (size_t)(end - start) }, false);
}

/* Inside a regex's brackets a backslash is itself, so nothing is escaped there. */
static bool in_regex_brackets(const draft *regex)
{
    size_t opened = SIZE_MAX;
    for (size_t i = 0; i < regex->len; i++) {
        char c = regex->ptr[i];
        if (opened == SIZE_MAX) {
            i += c == '\\';
            opened = c == '[' ? i + 1 + (i + 1 < regex->len && regex->ptr[i + 1] == '^') : opened;
        } else if (c == ']' && i > opened &&
                   !(regex->ptr[i - 1] == ':' && i > opened + 2 && is_letter(regex->ptr[i - 2]))) {
            opened = SIZE_MAX;
        }
    }
    return opened != SIZE_MAX;
}

void sh_emit(expansion *e, span text, bool quoted)
{
    if (e->mode == AS_FIELDS && quoted)
        add_to_field(e, text, true);
    else if (e->mode == AS_FIELDS)
        add_split(e, text);
    else if (e->mode == AS_ARITHMETIC && e->brackets > 0)
        add_escaped(&e->field, text, "[]$`\\\"'@*");
    else if (quoted && e->mode == AS_PATTERN && e->sh->option[SET_XTRACE])
        add_all_escaped(&e->field, text); /* as bash shows it */
    else if (quoted && e->mode == AS_PATTERN)
        add_escaped(&e->field, text, PATTERN_SPECIALS);
    else if (quoted && e->mode == AS_REGEX && !in_regex_brackets(&e->field))
        add_escaped(&e->field, text, "\\.*?+[](){}|^$");
    else if (quoted && e->mode == AS_REPLACEMENT)
        add_escaped(&e->field, text, "\\&");
    else
        draft_add(&e->field, text.ptr, text.len);
}

span sh_joiner(shell *sh)
{
    span separators = span_of(sh_separators(sh));
    return (span){ separators.ptr, separators.len ? sh_char_length(sh, separators) : 0 };
}

void sh_emit_items(expansion *e, const strings *items, bool star, bool quoted)
{
    bool joined = e->mode != AS_FIELDS || (star && quoted);
    span joiner = star || !(joined || quoted) ? sh_joiner(e->sh) : span_of(" ");
    e->saw_no_items |= !joined && !items->count;
    for (size_t i = 0; i < items->count; i++) {
        if (i && joined)
            sh_emit(e, joiner, quoted);
        else if (i && quoted)
            end_field(e);
        else if (i)
            separate(e, joiner.len ? *joiner.ptr : ' ');
        sh_emit(e, span_of(items->items[i]), quoted);
    }
}

static const char *home_of(shell *sh, const char *name)
{
    if (!*name || same(name, "+") || same(name, "-"))
        return !*name && !sh_get(sh, "HOME") ? "/workspace"
                                             : sh_get(sh, !*name         ? "HOME"
                                                          : *name == '+' ? "PWD"
                                                                         : "OLDPWD");
    int64_t number;
    strings stack = sh_folder_stack(sh);
    if (!sh_parse_number(name + one_of(*name, "+-"), &number) || (uint64_t)number >= stack.count)
        return same(name, "root") ? "/root" : NULL;
    return stack.items[*name == '-' ? stack.count - 1 - (size_t)number : (size_t)number];
}

static void emit_literal(expansion *e, span text, bool quoted)
{
    if (e->mode == AS_FIELDS) {
        add_to_field(e, text, quoted);
    } else if (e->mode == AS_ARITHMETIC && !quoted) {
        for (size_t i = 0; i < text.len; i++)
            e->brackets += (text.ptr[i] == '[') - (text.ptr[i] == ']');
        draft_add(&e->field, text.ptr, text.len);
    } else {
        sh_emit(e, text, quoted);
    }
}

static void emit_parts(expansion *e, const word *w, bool quoted, bool splits_text);

static void emit_double_quotes(expansion *e, const word *inner)
{
    bool outer = e->saw_no_items, started = e->started;
    size_t count = e->fields ? e->fields->count : 0;
    e->saw_no_items = false;
    emit_parts(e, inner, e->mode != AS_ARITHMETIC, false);
    /* "$@" without items is no field, even with empty text beside it. */
    e->started = started || !e->saw_no_items || e->field.len || e->fields->count != count;
    e->saw_no_items = outer;
}

static void emit_substitution(expansion *e, const part *each, bool quoted)
{
    shell *sh = e->sh;
    const char *text = NULL;
    if (each->kind == PART_ARITHMETIC) {
        text = pool_number(&sh->scratch, sh_calculate_word(sh, each->inner));
    } else if (each->kind == PART_COMMAND || each->kind == PART_BACKQUOTES) {
        text = sh_substitute(sh, each->command, each->text);
    } else if (each->kind == PART_BAD) {
        if (one_of(each->text[2], " \t\n|"))
            host_note("${ command; } is from bash 5.3, and this shell follows 5.2. Use $(command).");
        sh_abandon(sh, "%s: bad substitution", each->text);
    } else if (each->kind == PART_TILDE) {
        text = home_of(sh, each->text);
        text = text ? text : pool_format(&sh->scratch, "~%s", each->text);
        quoted = true;
    } else {
        text = sh_substitute_process(sh, each->command, each->kind == PART_WRITE_PROCESS);
        quoted = true;
    }
    if (text)
        sh_emit(e, span_of(text), quoted);
}

static void emit_parts(expansion *e, const word *w, bool quoted, bool splits_text)
{
    sh_check_stack();
    for (const part *each = w->parts; each && !e->sh->flow; each = each->next) {
        if (each->kind == PART_TEXT && splits_text)
            sh_emit(e, (span){ each->text, each->len }, quoted);
        else if (each->kind <= PART_QUOTED_TEXT)
            emit_literal(e, (span){ each->text, each->len }, quoted || each->kind == PART_QUOTED_TEXT);
        else if (each->kind == PART_DOUBLE_QUOTES)
            emit_double_quotes(e, each->inner);
        else if (each->kind == PART_PARAMETER)
            sh_emit_parameter(e, each->parameter, quoted);
        else
            emit_substitution(e, each, quoted);
    }
}

void sh_emit_operand(expansion *e, const word *w, bool quoted)
{
    bool outer = e->saw_no_items;
    emit_parts(e, w, quoted, true);
    e->saw_no_items = outer;
}

/* The value of a word that is only "$name", or only $name if `is_quoted` allows that. Otherwise NULL. */
static const char *lone_value(shell *sh, const word *w, bool is_quoted)
{
    const part *only = w->parts;
    if (only && !only->next && only->kind == PART_DOUBLE_QUOTES)
        only = only->inner->parts;
    else if (!is_quoted)
        return NULL;
    if (!only || only->next)
        return NULL;
    if (only->kind == PART_ARITHMETIC)
        return pool_number(&sh->scratch, sh_calculate_word(sh, only->inner));
    span text = only->kind == PART_PARAMETER ? sh_plain_value(sh, only->parameter) : (span){ 0 };
    return text.ptr ? pool_copy(&sh->scratch, text.ptr, text.len) : NULL;
}

const char *sh_expand(shell *sh, const word *w, expansion_mode mode)
{
    if (w->literal && (mode == AS_STRING || !w->parts || (!w->parts->next && w->parts->kind == PART_TEXT)))
        return w->literal;
    const char *value = (mode == AS_STRING || mode == AS_ARITHMETIC) && !sh->flow ? lone_value(sh, w, true) : NULL;
    if (value)
        return value;
    expansion e = { .sh = sh, .mode = mode, .field.pool = &sh->scratch };
    emit_parts(&e, w, false, false);
    return draft_done(&e.field);
}

static void expand_one(shell *sh, const word *w, strings *out)
{
    const char *value = lone_value(sh, w, false);
    if (value) {
        strings_add(&sh->scratch, out, value);
        return;
    }
    expansion e = { .sh = sh, .fields = out, .field.pool = &sh->scratch, .pattern.pool = &sh->scratch };
    e.may_glob = w->may_glob && !sh->option[SET_NOGLOB];
    emit_parts(&e, w, false, false);
    if (e.started)
        end_field(&e);
}

parser sh_start_parser(shell *sh, const char *text)
{
    return (parser){
        .code = text, .line = sh->line, .extglob = sh->kept.shopt[SHOPT_EXTGLOB], .pool = &sh_new_unit(sh, NULL)->pool
    };
}

/* Holds a unit, which the caller must drop. NULL after an error. */
static const word *parse_text(shell *sh, const char *text, quoting how)
{
    parser p = sh_start_parser(sh, text);
    const word *w = sh_parse_word(&p, how, "");
    if (p.error)
        sh_abandon(sh, "%s", p.error);
    return p.error ? NULL : w;
}

const char *sh_expand_text(shell *sh, const char *text, quoting how)
{
    if (!strpbrk(text, how == QUOTING_HERE ? "$`\\" : "$`\\\"'~"))
        return text;
    expansion e = { .sh = sh, .mode = AS_STRING, .field.pool = &sh->scratch };
    const word *w = parse_text(sh, text, how);
    if (w)
        emit_parts(&e, w, false, false);
    sh_drop_unit(sh);
    return draft_done(&e.field);
}

void sh_expand_text_fields(shell *sh, const char *text, quoting how, strings *out)
{
    const word *w = parse_text(sh, text, how);
    if (w)
        expand_one(sh, w, out);
    sh_drop_unit(sh);
}

const char *sh_expand_subscript(shell *sh, const char *text, bool associative)
{
    if (!strpbrk(text, "$`\\\"'"))
        return text;
    parser p = sh_start_parser(sh, text);
    const word *w = sh_parse_word(&p, QUOTING_SUBSCRIPT, "");
    if (!p.error)
        text = pool_text(&sh->scratch, sh_expand(sh, w, associative ? AS_STRING : AS_ARITHMETIC));
    sh_drop_unit(sh);
    return text;
}

void sh_expand_fields(shell *sh, const word *w, strings *out)
{
    if (w->has_braces && sh->option[SET_BRACEEXPAND]) {
        strings words = sh_expand_braces(sh, w->raw);
        for (size_t i = 0; i < words.count && !sh->flow; i++) {
            const char *text = words.items[i];
            if (w->is_assignment)
                strings_add(&sh->scratch, out, sh_expand_text(sh, text, QUOTING_WORD));
            else if (has_any(span_of(text), "$`\\\"'~*?[("))
                sh_expand_text_fields(sh, text, QUOTING_OPERAND, out);
            else if (*text)
                strings_add(&sh->scratch, out, text);
        }
    } else if (w->literal && (w->is_assignment || !w->may_glob)) {
        strings_add(&sh->scratch, out, w->literal);
    } else if (w->is_assignment) {
        strings_add(&sh->scratch, out, sh_expand(sh, w, AS_STRING));
    } else {
        expand_one(sh, w, out);
    }
}
