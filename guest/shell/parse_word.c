/* Words: quotes, substitutions and assignments. */
#include "shell/formula.h"
#include "shell/lex.h"
#include "shell/quote.h"

typedef struct {
    parser *p;
    word *w;
    part **tail;
    draft text; /* not yet made a part */
    bool has_text, text_quoted;
    quoting how;
    size_t nested;     /* open parentheses or brackets */
    size_t questions;  /* ?: operators that still lack their colon */
    size_t value_at;   /* where the value starts, if the word is an assignment; else SIZE_MAX */
    bool bracket_open; /* a ] would make a glob */
} word_parser;

static bool in_double_quotes(quoting how)
{
    return how >= QUOTING_DOUBLE;
}

static part *link_part(word_parser *b, part_kind kind)
{
    part *added = *b->tail = LEX_NEW(b->p, part);
    added->kind = kind;
    b->tail = &added->next;
    return added;
}

static void finish_text(word_parser *b)
{
    if (!b->has_text)
        return;
    const char *text = draft_done(&b->text);
    part *added = link_part(b, b->text_quoted ? PART_QUOTED_TEXT : PART_TEXT);
    added->text = text;
    added->len = b->text.len;
    b->text = (draft){ .pool = b->p->pool };
    b->has_text = false;
}

static part *add_part(word_parser *b, part_kind kind)
{
    finish_text(b);
    b->w->may_glob |= kind != PART_DOUBLE_QUOTES && kind != PART_TILDE;
    return link_part(b, kind);
}

static draft *text_for(word_parser *b, bool quoted)
{
    if (b->text_quoted != quoted)
        finish_text(b);
    b->has_text = true;
    b->text_quoted = quoted;
    return &b->text;
}

static void close_with(parser *p, char closer, size_t start)
{
    if (lex_peek(p) == closer)
        p->at++;
    else
        lex_unclosed(p, closer, start);
}

static void read_single_quotes(word_parser *b, bool escapes)
{
    parser *p = b->p;
    size_t start = ++p->at;
    for (char c; (c = lex_raw(p)) && c != '\''; p->at++)
        p->at += escapes && c == '\\' && p->code[p->at + 1];
    if (escapes)
        sh_decode_ansi(text_for(b, true), lex_since(p, start));
    else
        draft_add(text_for(b, true), p->code + start, p->at - start);
    close_with(p, '\'', start);
}

static void read_double_quotes(word_parser *b)
{
    size_t start = ++b->p->at;
    word *inner = sh_parse_word(b->p, QUOTING_DOUBLE, "\"");
    close_with(b->p, '"', start);
    if (inner->literal)
        draft_text(text_for(b, true), inner->literal);
    else
        add_part(b, PART_DOUBLE_QUOTES)->inner = inner;
}

static void read_backquotes(word_parser *b)
{
    parser *p = b->p;
    size_t start = ++p->at;
    draft code = { .pool = p->pool };
    for (char c; (c = lex_peek(p)) && c != '`'; p->at++) {
        char next = p->code[p->at + 1];
        if (c == '\\' && (one_of(next, "$`\\") || (next == '"' && b->how == QUOTING_DOUBLE)))
            c = p->code[++p->at];
        draft_char(&code, c);
    }
    const char *text = draft_done(&code);
    add_part(b, PART_BACKQUOTES)->text = text;
    close_with(p, '`', start);
}

static void read_backslash(word_parser *b)
{
    parser *p = b->p;
    char next = p->code[++p->at];
    bool escapes =
        next && (!in_double_quotes(b->how) || one_of(next, "$`\\") || (next == '"' && b->how != QUOTING_HERE) ||
                 (next == '}' && b->how == QUOTING_DOUBLE_OPERAND));
    if (!escapes)
        draft_char(text_for(b, true), '\\');
    if (escapes || (next == '\'' && b->how == QUOTING_DOUBLE_OPERAND))
        draft_char(text_for(b, true), p->code[p->at++]);
}

static bool is_special_parameter(char c)
{
    return one_of(c, "@*#?-$!");
}

static bool read_parameter_name(parser *p, parameter *out, bool braced)
{
    draft name = { .pool = p->pool };
    char c = lex_peek(p);
    if (is_special_parameter(c) || (is_decimal(c) && !braced)) {
        draft_char(&name, p->code[p->at++]);
    } else {
        for (bool number = is_decimal(c); number ? is_decimal(c) : is_name_char(c); c = lex_peek(p))
            draft_char(&name, p->code[p->at++]);
    }
    out->name = sh_identifier(draft_done(&name));
    return name.len > 0;
}

static word *read_subscript(parser *p)
{
    size_t start = ++p->at;
    word *subscript = sh_parse_word(p, QUOTING_SUBSCRIPT, "]");
    close_with(p, ']', start);
    return subscript;
}

static void read_replacement(parser *p, parameter *out)
{
    if (one_of(lex_peek(p), "/#%"))
        out->detail = p->code[p->at++];
    bool slash = out->detail == '/' && lex_take(p, "/");
    out->first = sh_parse_word(p, QUOTING_OPERAND, "/}");
    if (slash) {
        part *first = LEX_NEW(p, part);
        *first = (part){ .kind = PART_TEXT, .next = out->first->parts, .text = "/", .len = 1 };
        out->first->parts = first;
        out->first->literal = NULL;
    }
    if (lex_take(p, "/"))
        out->second = sh_parse_word(p, QUOTING_OPERAND, "}");
}

static bool read_operator(parser *p, parameter *out, bool quoted)
{
    char c = lex_peek(p);
    if (!one_of(c, ":-=?+#%/^,~@"))
        return c == '}';
    p->at++;
    if (c == ':' && one_of(lex_peek(p), "-=?+")) {
        out->detail = ':';
        c = p->code[p->at++];
    }
    out->op = c;
    if (one_of(c, "-=?+")) {
        out->first = sh_parse_word(p, quoted ? QUOTING_DOUBLE_OPERAND : QUOTING_OPERAND, "}");
    } else if (c == ':') {
        out->first = sh_parse_word(p, QUOTING_ARITHMETIC, ":}");
        if (lex_take(p, ":"))
            out->second = sh_parse_word(p, QUOTING_ARITHMETIC, "}");
        return *out->first->raw || out->second;
    } else if (c == '/') {
        read_replacement(p, out);
    } else if (c == '@') {
        if (!one_of(lex_peek(p), "QEPAaKkUuL"))
            return false;
        out->detail = p->code[p->at++];
    } else {
        if (lex_peek(p) == c)
            out->detail = p->code[p->at++];
        out->first = sh_parse_word(p, QUOTING_OPERAND, "}");
    }
    return true;
}

static bool read_braced_parameter(parser *p, parameter *out, bool quoted)
{
    char c = lex_peek(p), next = c ? p->code[p->at + 1] : 0;
    bool length = c == '#' && (is_name_char(next) || (is_special_parameter(next) && p->code[p->at + 2] == '}'));
    out->indirect = c == '!' && (is_name_char(next) || one_of(next, "@*#?"));
    p->at += length || out->indirect;
    if (!read_parameter_name(p, out, true))
        return false;
    bool named = sh_name_length(out->name.text) > 0;
    if (named && lex_peek(p) == '[' && lex_closing(p, p->at)) {
        out->subscript = read_subscript(p);
        if (!*out->subscript->raw)
            return false;
    }
    c = lex_peek(p);
    if (length) {
        out->op = OP_LENGTH;
    } else if (out->indirect && named && !out->subscript && one_of(c, "@*") && p->code[p->at + 1] == '}') {
        out->op = OP_NAMES;
        out->detail = p->code[p->at++];
    } else if (out->indirect && out->subscript && c == '}' && sh_word_index("@ * ", out->subscript->raw) >= 0) {
        out->op = OP_KEYS;
    } else if (!read_operator(p, out, quoted)) {
        return false;
    }
    return lex_peek(p) == '}';
}

word *sh_parse_arithmetic(parser *p)
{
    size_t start = p->at, end = lex_closing(p, start + 1);
    if (end && p->code[end + 1] != ')')
        return NULL;
    p->at += 2;
    word *expression = sh_parse_word(p, QUOTING_ARITHMETIC, ")");
    close_with(p, ')', start);
    close_with(p, ')', start);
    return expression;
}

static void read_dollar(word_parser *b)
{
    parser *p = b->p;
    size_t start = p->at++;
    char c = lex_peek(p);
    bool quotes_count = b->how != QUOTING_DOUBLE && b->how != QUOTING_HERE;
    word *expression = c == '(' && p->code[p->at + 1] == '(' ? sh_parse_arithmetic(p) : NULL;
    if (c == '[') {
        p->at++;
        expression = sh_parse_word(p, QUOTING_ARITHMETIC, "]");
        close_with(p, ']', start);
    }
    if (expression) {
        add_part(b, PART_ARITHMETIC)->inner = expression;
    } else if (lex_take(p, "(")) {
        add_part(b, PART_COMMAND)->command = sh_parse_substitution(p);
    } else if (c == '\'' && quotes_count) {
        read_single_quotes(b, true);
    } else if (c == '"' && quotes_count) {
        read_double_quotes(b);
    } else if (c == '{' || is_name_char(c) || is_special_parameter(c)) {
        part *added = add_part(b, PART_PARAMETER);
        added->parameter = LEX_NEW(p, parameter);
        if (!lex_take(p, "{")) {
            read_parameter_name(p, added->parameter, false);
            return;
        }
        if (!read_braced_parameter(p, added->parameter, in_double_quotes(b->how))) {
            added->kind = PART_BAD;
            sh_parse_word(p, QUOTING_OPERAND, "}");
        }
        close_with(p, '}', start);
        added->text = lex_since(p, start);
    } else {
        draft_char(text_for(b, false), '$');
    }
}

static bool read_tilde(word_parser *b, size_t word_start, const char *stops)
{
    parser *p = b->p;
    bool after_colon = p->at > b->value_at && b->has_text && !b->text_quoted && p->code[p->at - 1] == ':';
    if (p->at != word_start && p->at != b->value_at && !after_colon)
        return false;
    const char *name = p->code + p->at + 1;
    size_t len = 0;
    while (!ends_word(name[len]) && !one_of(name[len], "/:") && !one_of(name[len], stops))
        if (one_of(name[len++], "\\'\"$`*?[{"))
            return false;
    part *added = add_part(b, PART_TILDE);
    added->text = pool_copy(p->pool, name, len);
    p->at += len + 1;
    return true;
}

/* Whether this unquoted character ends the word. Counts brackets on the way. */
static bool ends_here(word_parser *b, char c, const char *stops)
{
    if (b->how <= QUOTING_REGEX) {
        bool opens_group = c == '(' && (b->nested || b->how == QUOTING_REGEX ||
                                        ((b->p->extglob || b->how == QUOTING_PATTERN) && b->has_text &&
                                         !b->text_quoted && one_of(b->text.ptr[b->text.len - 1], "?*+@!")));
        if (!opens_group && !b->nested)
            return ends_word(c) && !(c == '|' && b->how == QUOTING_REGEX);
        b->nested += opens_group;
        b->nested -= c == ')';
        return false;
    }
    if (b->how == QUOTING_ARITHMETIC && (c == '?' || (c == ':' && b->questions))) {
        b->questions = c == '?' ? b->questions + 1 : b->questions - 1;
        return false;
    }
    if (one_of(c, stops) && (!b->nested || (c == '}' && b->how != QUOTING_DOUBLE_OPERAND)))
        return true;
    if (b->how == QUOTING_DOUBLE_OPERAND && c == '\'')
        b->nested = !b->nested;
    char opener = *stops == ']' ? '[' : '(', closer = *stops == ']' ? ']' : ')';
    if (b->how == QUOTING_ARITHMETIC || b->how == QUOTING_SUBSCRIPT)
        b->nested = b->nested + (c == opener) - (c == closer && b->nested);
    return false;
}

static void read_plain(word_parser *b, char c)
{
    b->bracket_open |= c == '[';
    b->w->may_glob |= c == '*' || c == '?' || c == '(' || (c == ']' && b->bracket_open);
    b->w->has_braces |= c == '{';
    size_t len = 1;
    while (is_name_char(b->p->code[b->p->at + len]))
        len++;
    draft_add(text_for(b, false), b->p->code + b->p->at, len);
    b->p->at += len;
}

static void finish_word(word_parser *b, size_t start)
{
    word *w = b->w;
    finish_text(b);
    w->raw = lex_since(b->p, start);
    w->has_braces = w->has_braces && b->how == QUOTING_WORD && (strchr(w->raw, ',') || strstr(w->raw, ".."));
    for (const part *each = w->parts; each; each = each->next)
        if (each->kind > PART_QUOTED_TEXT)
            return;
    draft all = { .pool = b->p->pool };
    for (const part *each = w->parts; each && w->parts->next; each = each->next)
        draft_add(&all, each->text, each->len);
    w->literal = !w->parts ? "" : w->parts->next ? draft_done(&all) : w->parts->text;
    const char *problem, *token;
    if ((b->how == QUOTING_ARITHMETIC || b->how == QUOTING_SUBSCRIPT) && same(w->literal, w->raw))
        w->formula = sh_parse_formula(b->p->pool, w->literal, &problem, &token);
}

static word *read_word(parser *p, quoting how, const char *stops, size_t value_at)
{
    lex_enter(p);
    word_parser b = { .p = p, .w = LEX_NEW(p, word), .text.pool = p->pool, .how = how, .value_at = value_at };
    b.tail = &b.w->parts;
    size_t start = p->at;
    bool unquoted = !in_double_quotes(how);
    for (char c; (c = lex_peek(p));) {
        if ((c == '<' || c == '>') && p->code[p->at + 1] == '(' && (how <= QUOTING_PATTERN || how == QUOTING_OPERAND)) {
            p->at += 2;
            add_part(&b, c == '<' ? PART_READ_PROCESS : PART_WRITE_PROCESS)->command = sh_parse_substitution(p);
        } else if (ends_here(&b, c, stops)) {
            break;
        } else if (c == '\\') {
            read_backslash(&b);
        } else if (c == '$') {
            read_dollar(&b);
        } else if (c == '`') {
            read_backquotes(&b);
        } else if (c == '"' && how != QUOTING_HERE && how != QUOTING_DOUBLE) {
            read_double_quotes(&b);
        } else if (c == '\'' && unquoted) {
            read_single_quotes(&b, false);
        } else if (c != '~' || !unquoted || how == QUOTING_SUBSCRIPT || !read_tilde(&b, start, stops)) {
            read_plain(&b, c);
        }
    }
    if (b.nested && how <= QUOTING_REGEX)
        lex_unclosed(p, ')', start);
    finish_word(&b, start);
    p->depth--;
    return b.w;
}

/* The offset after the = of an assignment that starts here, or SIZE_MAX. */
static size_t find_value(parser *p, bool named, bool may_hold_blanks)
{
    size_t at = p->at + sh_name_length(p->code + p->at);
    if (named ? at == p->at : p->code[p->at] != '[')
        return SIZE_MAX;
    if (p->code[at] == '[') {
        const char *end = sh_closing_bracket(p->code + at);
        if (!end)
            return SIZE_MAX;
        for (const char *each = p->code + at; each < end && !may_hold_blanks; each = sh_skip_quoted(each))
            if (ends_word(*each))
                return SIZE_MAX;
        at = (size_t)(end - p->code) + 1;
    }
    at += p->code[at] == '+';
    return p->code[at] == '=' ? at + 1 : SIZE_MAX;
}

word *sh_parse_word(parser *p, quoting how, const char *stops)
{
    size_t value_at = how == QUOTING_WORD ? find_value(p, true, false) : SIZE_MAX;
    word *w = read_word(p, how, stops, value_at);
    w->is_assignment = value_at != SIZE_MAX;
    return w;
}

word *sh_parse_operand(parser *p, quoting how)
{
    if (!lex_sees_word(p))
        lex_unexpected(p);
    return sh_parse_word(p, how, "");
}

static assignment *read_assignment(parser *p, size_t value_at)
{
    assignment *a = LEX_NEW(p, assignment);
    size_t start = p->at;
    p->at += sh_name_length(p->code + start);
    a->name = sh_identifier(lex_since(p, start));
    if (p->code[p->at] == '[')
        a->subscript = read_subscript(p);
    a->append = p->code[value_at - 2] == '+';
    p->at = p->error || p->at > value_at ? p->at : value_at;
    if (*a->name.text && lex_peek(p) == '(')
        a->elements = sh_parse_elements(p);
    else
        a->value = read_word(p, QUOTING_WORD, "", p->at);
    a->raw = lex_since(p, start);
    return a;
}

assignment *sh_parse_elements(parser *p)
{
    assignment *first = NULL, **tail = &first;
    size_t start = p->at++;
    for (char c; (c = lex_lines(p)) && c != ')'; tail = &(*tail)->next) {
        size_t value_at = find_value(p, false, true);
        if (value_at != SIZE_MAX) {
            *tail = read_assignment(p, value_at);
        } else {
            *tail = LEX_NEW(p, assignment);
            (*tail)->value = sh_parse_operand(p, QUOTING_WORD);
            (*tail)->value->is_assignment = false;
            (*tail)->raw = (*tail)->value->raw;
        }
    }
    close_with(p, ')', start);
    return first;
}

assignment *sh_parse_assignment(parser *p, bool lists_only)
{
    size_t start = p->at, value_at = find_value(p, true, true);
    if (value_at == SIZE_MAX || (lists_only && p->code[value_at] != '('))
        return NULL;
    assignment *a = read_assignment(p, value_at);
    if (!a->value && !ends_word(lex_peek(p))) {
        /* In name=(a)b the parentheses are only text. */
        sh_parse_word(p, QUOTING_WORD, "");
        size_t end = p->at;
        parser rest = { .code = lex_since(p, value_at), .pool = p->pool, .line = lex_line(p), .depth = p->depth };
        a->value = sh_parse_word(&rest, QUOTING_OPERAND, "");
        a->raw = pool_copy(p->pool, p->code + start, end - start);
    }
    return a;
}
