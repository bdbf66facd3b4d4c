/* The inside of [[ ]]. */
#include "shell/lex.h"

static node *read_either(parser *p, char joiner);

static word *read_test_operand(parser *p, quoting how, const char *kind)
{
    char c = lex_blanks(p);
    if (lex_sees(p, "]]") || !(lex_sees_word(p) || (how == QUOTING_REGEX && (c == '(' || c == '|'))))
        lex_fail(p, "syntax error in conditional expression: %s", kind);
    return sh_parse_word(p, how, "");
}

static node *read_test(parser *p)
{
    node *n = lex_node(p, NODE_TEST);
    word *first = n->words = read_test_operand(p, QUOTING_PATTERN, "an operand is missing");
    if (first->raw[0] == '-' && one_of(first->raw[1], UNARY_TESTS) && !first->raw[2]) {
        n->text = first->raw;
        n->words = read_test_operand(p, QUOTING_PATTERN, "the unary operator has no operand");
        return n;
    }
    char c = lex_blanks(p);
    if (lex_sees(p, "]]") || one_of(c, "&|)")) {
        n->text = "-n";
        return n;
    }
    size_t start = p->at;
    if (c == '<' || c == '>')
        p->at++;
    else
        sh_parse_word(p, QUOTING_WORD, "");
    n->text = lex_since(p, start);
    bool is_regex = same(n->text, "=~");
    if (!is_regex && sh_word_index(BINARY_TESTS, n->text) < 0)
        lex_fail(p, "conditional binary operator expected");
    first->next =
        read_test_operand(p, is_regex ? QUOTING_REGEX : QUOTING_PATTERN, "the operator has no second operand");
    return n;
}

static node *read_term(parser *p)
{
    lex_enter(p);
    lex_lines(p);
    node *n;
    if (lex_keyword(p, "!")) {
        n = lex_node(p, NODE_NOT);
        n->first = read_term(p);
    } else if (lex_take(p, "(")) {
        n = lex_node(p, NODE_GROUP);
        n->first = read_either(p, '|');
        if (!lex_take(p, ")"))
            lex_fail(p, "syntax error in conditional expression: expected `)'");
    } else {
        n = read_test(p);
    }
    lex_lines(p);
    p->depth--;
    return n;
}

static node *read_either(parser *p, char joiner)
{
    node *chain = lex_node(p, NODE_AND_OR), **tail = &chain->first;
    do {
        *tail = joiner == '|' ? read_either(p, '&') : read_term(p);
        (*tail)->joiner = joiner;
        tail = &(*tail)->next;
    } while (lex_take(p, joiner == '|' ? "||" : "&&"));
    return chain->first->next ? chain : chain->first;
}

node *sh_parse_condition(parser *p)
{
    node *n = lex_node(p, NODE_CONDITION);
    n->first = read_either(p, '|');
    if (!lex_keyword(p, "]]"))
        lex_fail(p, "syntax error in conditional expression: expected `]]'");
    return n;
}
