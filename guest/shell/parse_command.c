/* Commands, pipelines and lists. */
#include "shell/lex.h"

#include <stdlib.h>

static node *read_command(parser *p);
static node *read_compound(parser *p);
static node *read_list(parser *p, bool one_line);

static void require_keyword(parser *p, const char *keyword)
{
    lex_lines(p);
    if (!lex_keyword(p, keyword))
        lex_unexpected(p);
}

static void require_text(parser *p, const char *text)
{
    lex_blanks(p);
    if (!lex_take(p, text))
        lex_unexpected(p);
}

/* A list that must hold a command, and the keyword after it, if there is one. */
static node *read_block(parser *p, const char *closer)
{
    node *list = read_list(p, false);
    if (!list)
        lex_unexpected(p);
    if (closer)
        require_keyword(p, closer);
    return list;
}

static void await_body(parser *p, redirection *r)
{
    draft delimiter = { .pool = p->pool };
    char quote = 0;
    for (const char *at = r->target->raw; *at; at++) {
        if (!quote && *at == '$' && one_of(at[1], "'\""))
            continue;
        if (quote ? *at == quote : one_of(*at, "'\""))
            quote = quote ? 0 : *at;
        else
            draft_char(&delimiter,
                       *at == '\\' && at[1] && (!quote || (quote == '"' && one_of(at[1], "$`\"\\"))) ? *++at : *at);
    }
    r->delimiter = draft_done(&delimiter);
    r->body_expands = !strpbrk(r->target->raw, "'\"\\");
    r->body = "";
    redirection **tail = &p->unread;
    while (*tail)
        tail = &(*tail)->next_unread;
    *tail = r;
}

static redirection *read_redirection(parser *p)
{
    if (!lex_blanks(p))
        return NULL;
    const char *start = p->code + p->at, *at = start;
    while (is_decimal(*at) && at - start < 9)
        at++;
    if (*start == '{' && sh_name_length(start + 1)) {
        at += 1 + sh_name_length(start + 1);
        const char *end = *at == '[' ? sh_closing_bracket(at) : NULL;
        at = end ? end + 1 : at;
        if (*at++ != '}')
            return NULL;
    }
    if (one_of(*at, "<>") ? at[1] == '(' : at != start || *at != '&' || at[1] != '>')
        return NULL;
    redirection *r = LEX_NEW(p, redirection);
    r->fd = is_decimal(*start) ? (int)strtol(start, NULL, 10) : *at != '<';
    if (*start == '{')
        r->fd_variable = pool_copy(p->pool, start + 1, (size_t)(at - start) - 2);
    span op;
    while (op = sh_word_at(REDIRECTION_OPERATORS, (int)r->kind), strncmp(at, op.ptr, op.len) != 0)
        r->kind++;
    p->at += (size_t)(at - start) + op.len;
    r->target = sh_parse_operand(p, QUOTING_WORD);
    r->target->is_assignment = false;
    if (r->kind == REDIRECT_HERE || r->kind == REDIRECT_HERE_TABS)
        await_body(p, r);
    return r;
}

static void append_redirection(node *n, redirection *r)
{
    redirection **tail = &n->redirections;
    while (*tail)
        tail = &(*tail)->next;
    *tail = r;
}

static node *read_if(parser *p)
{
    node *first = NULL, **tail = &first;
    do {
        node *n = *tail = lex_node(p, NODE_IF);
        n->first = read_block(p, "then");
        n->second = read_block(p, NULL);
        tail = &n->third;
    } while (lex_keyword(p, "elif"));
    if (lex_keyword(p, "else"))
        *tail = read_block(p, NULL);
    require_keyword(p, "fi");
    return first;
}

static node *read_loop_body(parser *p)
{
    lex_blanks(p);
    lex_take(p, ";");
    lex_lines(p);
    if (lex_keyword(p, "{"))
        return read_block(p, "}");
    require_keyword(p, "do");
    return read_block(p, "done");
}

static node *read_for(parser *p, node_kind kind)
{
    node *n = lex_node(p, kind);
    word **tail = &n->words;
    lex_blanks(p);
    if (kind == NODE_FOR && lex_take(p, "((")) {
        n->kind = NODE_COUNTING;
        for (int i = 0; i < 3; i++, tail = &(*tail)->next) {
            lex_lines(p);
            *tail = sh_parse_word(p, QUOTING_ARITHMETIC, ";)");
            if (!lex_take(p, i < 2 ? ";" : "))"))
                lex_fail(p, "syntax error: for (( )) takes three arithmetic expressions, with `;' between them");
        }
    } else {
        n->text = sh_parse_operand(p, QUOTING_WORD)->raw;
        lex_lines(p);
        if (lex_keyword(p, "in")) {
            for (; lex_sees_word(p); tail = &(*tail)->next) {
                *tail = sh_parse_word(p, QUOTING_WORD, "");
                (*tail)->is_assignment = false;
            }
        } else {
            parser all = { .code = "\"$@\"", .pool = p->pool };
            n->words = sh_parse_word(&all, QUOTING_WORD, "");
        }
    }
    n->second = read_loop_body(p);
    return n;
}

static node *read_case(parser *p)
{
    node *n = lex_node(p, NODE_CASE), **tail = &n->first;
    n->words = sh_parse_operand(p, QUOTING_WORD);
    require_keyword(p, "in");
    while (lex_lines(p) && !lex_sees(p, "esac")) {
        node *clause = *tail = lex_node(p, NODE_CLAUSE);
        tail = &clause->next;
        lex_take(p, "(");
        word **pattern = &clause->words;
        do {
            *pattern = sh_parse_operand(p, QUOTING_WORD);
            pattern = &(*pattern)->next;
        } while (lex_blanks(p) == '|' && lex_take(p, "|"));
        require_text(p, ")");
        clause->first = read_list(p, false);
        clause->joiner = lex_take(p, ";;&") ? '|' : lex_take(p, ";&") ? '&' : ';';
        if (clause->joiner == ';' && !lex_take(p, ";;"))
            break;
    }
    require_keyword(p, "esac");
    return n;
}

static node *read_parenthesized(parser *p)
{
    node *n = lex_node(p, NODE_ARITHMETIC);
    if (p->code[p->at + 1] == '(' && (n->words = sh_parse_arithmetic(p)))
        return n;
    p->at++;
    n->kind = NODE_SUBSHELL;
    n->first = read_block(p, NULL);
    require_text(p, ")");
    return n;
}

/* NULL if none starts here. */
static node *read_compound(parser *p)
{
    node *n;
    bool is_while = false;
    if (lex_blanks(p) == '(') {
        n = read_parenthesized(p);
    } else if (lex_keyword(p, "{")) {
        n = lex_node(p, NODE_GROUP);
        n->first = read_block(p, "}");
    } else if (lex_keyword(p, "if")) {
        n = read_if(p);
    } else if ((is_while = lex_keyword(p, "while")) || lex_keyword(p, "until")) {
        n = lex_node(p, is_while ? NODE_WHILE : NODE_UNTIL);
        n->first = read_block(p, "do");
        n->second = read_block(p, "done");
    } else if (lex_keyword(p, "for")) {
        n = read_for(p, NODE_FOR);
    } else if (lex_keyword(p, "select")) {
        n = read_for(p, NODE_SELECT);
    } else if (lex_keyword(p, "case")) {
        n = read_case(p);
    } else if (lex_keyword(p, "[[")) {
        n = sh_parse_condition(p);
    } else {
        return NULL;
    }
    for (redirection *r; (r = read_redirection(p));)
        append_redirection(n, r);
    return n;
}

static node *read_function(parser *p, const char *name)
{
    node *n = lex_node(p, NODE_FUNCTION);
    n->text = name;
    lex_blanks(p);
    size_t start = p->at;
    if (lex_take(p, "(") && !(lex_blanks(p) == ')' && lex_take(p, ")")))
        p->at = start;
    lex_lines(p);
    while (lex_alias(p))
        continue;
    n->first = read_compound(p);
    if (!n->first)
        lex_unexpected(p);
    return n;
}

static node *read_coproc(parser *p)
{
    node *n = lex_node(p, NODE_COPROC);
    n->text = "COPROC";
    if ((n->first = read_compound(p)))
        return n;
    size_t start = p->at;
    p->at += sh_name_length(p->code + start);
    const char *name = lex_since(p, start);
    if (*name && ends_word(lex_peek(p)) && (n->first = read_compound(p))) {
        n->text = name;
    } else {
        p->at = start;
        n->first = read_command(p);
    }
    return n;
}

/* An operand of the command `name`, which is NULL for the name itself. */
static word *read_argument(parser *p, const char *name)
{
    int kind = name ? sh_word_index("declare local export readonly typeset alias eval let ", name) : -1;
    bool declares = kind >= 0 && kind <= 5;
    assignment *list = kind >= 0 ? sh_parse_assignment(p, true) : NULL;
    word *w;
    if (!list) {
        w = sh_parse_word(p, QUOTING_WORD, "");
        w->is_assignment &= declares;
    } else if (declares && !list->value) {
        w = LEX_NEW(p, word);
        w->raw = list->raw;
        w->list = list;
    } else {
        parser again = { .code = list->raw, .pool = p->pool, .line = lex_line(p), .depth = p->depth };
        w = sh_parse_word(&again, QUOTING_OPERAND, "");
        w->is_assignment = true;
    }
    return w;
}

static node *read_simple(parser *p)
{
    node *n = lex_node(p, NODE_SIMPLE);
    word **words = &n->words;
    const char *name = NULL;
    assignment **assignments = &n->assignments;
    for (int count = 0;; count++) {
        redirection *r = read_redirection(p);
        if (r) {
            append_redirection(n, r);
        } else if (!lex_sees_word(p)) {
            if (count == 1 && name && lex_peek(p) == '(') {
                size_t open = p->at++;
                if (lex_blanks(p) != ')')
                    lex_unexpected(p);
                p->at = open;
                return read_function(p, name);
            }
            if (!count)
                lex_unexpected(p);
            return n;
        } else if (!name && (*assignments = sh_parse_assignment(p, false))) {
            assignments = &(*assignments)->next;
        } else {
            bool follows_alias = p->alias_follows && p->at >= p->alias_follows;
            if (follows_alias)
                p->alias_follows = 0;
            if ((follows_alias || !name) && lex_alias(p))
                continue;
            *words = read_argument(p, name);
            name = name ? name : (*words)->raw;
            words = &(*words)->next;
        }
        if (count == 0 || (count == 1 && !n->assignments))
            n->line = lex_line(p);
    }
}

static bool sees_negation(parser *p)
{
    return lex_sees(p, "!") && !(p->extglob && p->code[p->at + 1] == '(');
}

static bool sees_closer(parser *p)
{
    static const char *const closers[] = { "then", "else", "elif", "fi", "do", "done", "esac", "}" };
    char c = lex_peek(p);
    for (size_t i = 0; i < COUNT(closers); i++)
        if (closers[i][0] == c && lex_sees(p, closers[i]))
            return true;
    return false;
}

static node *read_command(parser *p)
{
    lex_enter(p);
    bool aliased = false;
    while (lex_alias(p))
        aliased = true;
    node *n = read_compound(p);
    if (!n && lex_keyword(p, "function")) {
        n = read_function(p, sh_parse_operand(p, QUOTING_WORD)->raw);
    } else if (!n && lex_keyword(p, "coproc")) {
        n = read_coproc(p);
    } else if (!n && aliased && (!lex_peek(p) || one_of(lex_peek(p), ";\n"))) {
        n = lex_node(p, NODE_SIMPLE);
    } else if (!n) {
        if (sees_closer(p) || lex_sees(p, "in") || lex_sees(p, "]]") || sees_negation(p))
            lex_unexpected(p);
        n = read_simple(p);
    }
    p->depth--;
    return n;
}

static node *read_piped(parser *p)
{
    node *first = read_command(p), *last = first;
    while (lex_blanks(p) == '|' && p->code[p->at + 1] != '|') {
        p->at++;
        if (lex_take(p, "&")) {
            parser both = { .code = "2>&1", .pool = p->pool };
            append_redirection(last, read_redirection(&both));
        }
        lex_lines(p);
        last = last->next = read_command(p);
    }
    if (first == last)
        return first;
    node *pipeline = lex_node(p, NODE_PIPELINE);
    pipeline->first = first;
    pipeline->line = last->line;
    return pipeline;
}

static node *read_pipeline(parser *p)
{
    while (lex_alias(p))
        continue;
    lex_blanks(p);
    bool timed = lex_keyword(p, "time");
    if (!timed && sees_negation(p))
        lex_take(p, "!");
    else if (!timed)
        return read_piped(p);
    node *n = lex_node(p, timed ? NODE_TIME : NODE_NOT);
    if (timed && lex_blanks(p) && lex_keyword(p, "-p"))
        n->text = "-p";
    if (timed && lex_blanks(p))
        lex_keyword(p, "--");
    char c = lex_blanks(p);
    lex_enter(p);
    n->first = !c || c == '\n' || c == ';' ? lex_node(p, NODE_SIMPLE) : read_pipeline(p);
    p->depth--;
    return n;
}

static node *read_and_or(parser *p)
{
    node *first = read_pipeline(p), *last = first;
    for (char c; c = lex_blanks(p), lex_take(p, "&&") || lex_take(p, "||"); last->joiner = c) {
        lex_lines(p);
        last = last->next = read_pipeline(p);
    }
    if (first == last)
        return first;
    node *chain = lex_node(p, NODE_AND_OR);
    chain->first = first;
    return chain;
}

/* NULL if it is empty. */
static node *read_list(parser *p, bool one_line)
{
    node *first = NULL, **tail = &first;
    for (bool more = true; more;) {
        char c = one_line ? lex_blanks(p) : lex_lines(p);
        if (lex_alias(p))
            continue;
        if (!c || one_of(c, "\n);") || sees_closer(p))
            break;
        node *n = *tail = read_and_or(p);
        tail = &n->next;
        c = lex_blanks(p);
        if (c == '&' || (c == ';' && !one_of(p->code[p->at + 1], ";&")))
            n->joiner = p->code[p->at++];
        n->ends_line = c == '\n';
        more = n->joiner || n->ends_line;
    }
    if (!first || (!first->next && first->joiner != '&'))
        return first;
    node *list = lex_node(p, NODE_LIST);
    list->first = first;
    return list;
}

node *sh_parse_substitution(parser *p)
{
    size_t start = p->at;
    redirection *unread = p->unread;
    p->unread = NULL;
    p->substitutions++;
    node *list = read_list(p, false);
    if (!lex_blanks(p))
        lex_unclosed(p, ')', start);
    require_text(p, ")");
    p->substitutions--;
    redirection **tail = &p->unread;
    while (*tail)
        tail = &(*tail)->next_unread;
    *tail = unread;
    return list;
}

node *sh_parse_next(parser *p)
{
    p->expanding_count = 0;
    p->alias_follows = 0;
    node *list = NULL;
    while (!list && lex_lines(p)) {
        list = read_list(p, true);
        char c = lex_blanks(p);
        if (c && c != '\n')
            lex_unexpected(p);
        lex_line_end(p);
    }
    return list;
}
