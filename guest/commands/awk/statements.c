/* Parses awk's statements, rules and functions. */
#include "commands/awk/syntax.h"

static node *parse_statement(parser *p);

static bool sees_statement_end(const parser *p)
{
    int kind = p->token.kind;
    return kind == ';' || kind == '\n' || kind == '}' || kind == TOKEN_END_OF_TEXT;
}

static void end_statement(parser *p)
{
    if (!sees_statement_end(p))
        awk_unexpected(p, "`;', a newline or `}'");
    takes(p, ';');
    skip_newlines(p);
}

static void skip_separators(parser *p)
{
    while (takes(p, ';') || takes(p, '\n'))
        continue;
}

static node *parse_statements(parser *p)
{
    node *block = awk_node(p, NODE_BLOCK, 0, NULL, NULL), **end = &block->first;
    for (int kind; skip_separators(p), (kind = p->token.kind) != '}'; end = &(*end)->next) {
        if (kind == TOKEN_CASE || kind == TOKEN_DEFAULT || kind == TOKEN_END_OF_TEXT)
            break;
        *end = parse_statement(p);
    }
    return block;
}

static node *parse_block(parser *p)
{
    expect(p, '{');
    node *block = parse_statements(p);
    expect(p, '}');
    return block;
}

static node *parse_condition(parser *p)
{
    expect(p, '(');
    node *n = awk_parse_expression(p);
    expect(p, ')');
    return n;
}

static node *parse_body(parser *p)
{
    skip_newlines(p);
    node *body = parse_statement(p);
    skip_newlines(p);
    return body;
}

static node *parse_print(parser *p)
{
    node *n = awk_node(p, NODE_PRINT, REDIRECT_NONE, NULL, NULL);
    n->slot = p->token.kind == TOKEN_PRINTF;
    awk_advance(p);
    p->in_print = true;
    int kind = p->token.kind;
    if (!sees_statement_end(p) && kind != '>' && kind != '|' && kind != TOKEN_APPEND && kind != TOKEN_COPROCESS &&
        kind != ')')
        n->first = awk_parse_list(p);
    else if (n->slot)
        awk_unexpected(p, "a format");
    else
        n->first = awk_node(p, NODE_FIELD, 0, awk_constant(p, 0), NULL);
    if (n->first->kind == NODE_LIST && !n->first->next)
        n->first = n->first->first;
    n->op = takes(p, '>')               ? REDIRECT_WRITE
            : takes(p, TOKEN_APPEND)    ? REDIRECT_APPEND
            : takes(p, '|')             ? REDIRECT_TO_COMMAND
            : takes(p, TOKEN_COPROCESS) ? REDIRECT_COPROCESS
                                        : REDIRECT_NONE;
    n->second = n->op ? awk_parse_print_target(p) : NULL;
    p->in_print = false;
    return n;
}

static node *parse_simple_statement(parser *p)
{
    if (p->token.kind == TOKEN_PRINT || p->token.kind == TOKEN_PRINTF)
        return parse_print(p);
    if (!takes(p, TOKEN_DELETE))
        return awk_parse_expression(p);
    node *target = awk_parse_expression(p);
    return awk_node(p, NODE_DELETE, 0, awk_as_array(p, target), NULL);
}

static node *parse_if(parser *p)
{
    node *n = awk_node(p, NODE_IF, 0, parse_condition(p), NULL);
    n->second = parse_body(p);
    if (n->second->kind == NODE_BLOCK && takes(p, ';'))
        skip_newlines(p);
    n->third = takes(p, TOKEN_ELSE) ? parse_body(p) : NULL;
    return n;
}

static node *parse_do(parser *p)
{
    node *n = awk_node(p, NODE_LOOP, 1, NULL, parse_body(p));
    skip_separators(p);
    if (!takes(p, TOKEN_WHILE))
        awk_unexpected(p, "`while'");
    n->first = parse_condition(p);
    end_statement(p);
    return n;
}

static node *parse_for(parser *p)
{
    expect(p, '(');
    node *start = p->token.kind == ';' ? NULL : parse_simple_statement(p);
    if (start && start->kind == NODE_IN && is_variable(start->first) && takes(p, ')')) {
        start->kind = NODE_FOR_IN;
        start->third = parse_body(p);
        return start;
    }
    node *loop = awk_node(p, NODE_LOOP, 0, NULL, NULL);
    expect(p, ';');
    skip_newlines(p);
    loop->first = p->token.kind == ';' ? NULL : awk_parse_expression(p);
    expect(p, ';');
    skip_newlines(p);
    loop->third = p->token.kind == ')' ? NULL : parse_simple_statement(p);
    expect(p, ')');
    loop->second = parse_body(p);
    if (!start)
        return loop;
    start->next = loop;
    return awk_node(p, NODE_BLOCK, 0, start, NULL);
}

/* The subject goes into a hidden variable, and each case becomes a test of that. */
static node *parse_switch(parser *p)
{
    node *subject = awk_hidden_variable(p),
         *assignment = awk_node(p, NODE_ASSIGN, OP_STORE, subject, parse_condition(p));
    node *n = awk_node(p, NODE_SWITCH, 0, assignment, NULL), **end = &n->second;
    skip_newlines(p);
    expect(p, '{');
    for (skip_newlines(p); !takes(p, '}'); end = &(*end)->next) {
        node *test = NULL;
        if (takes(p, TOKEN_CASE)) {
            node *label = awk_parse_print_target(p);
            if (label->kind != NODE_CONSTANT && label->kind != NODE_REGEX)
                awk_syntax_error(p, label->offset, "syntax error; a case must be a constant");
            bool is_regex = label->kind == NODE_REGEX || label->constant.type == VALUE_REGEX;
            test = awk_node(p, is_regex ? NODE_MATCH : NODE_COMPARE, IS_EQUAL, subject, label);
        } else if (!takes(p, TOKEN_DEFAULT)) {
            awk_unexpected(p, "`case', `default' or `}'");
        }
        expect(p, ':');
        *end = awk_node(p, NODE_CASE, 0, test, parse_statements(p));
    }
    return n;
}

static node *parse_jump(parser *p)
{
    node *n = awk_node(p, NODE_JUMP, p->token.kind, NULL, NULL);
    if (n->op == TOKEN_RETURN && !p->current)
        awk_syntax_error(p, n->offset, "`return' used outside function context");
    awk_advance(p);
    if (n->op >= TOKEN_EXIT && !sees_statement_end(p))
        n->first = awk_parse_expression(p);
    return n;
}

static node *parse_statement(parser *p)
{
    check_depth(p, p->token.start);
    if (p->token.kind == '{')
        return parse_block(p);
    if (takes(p, ';'))
        return awk_node(p, NODE_BLOCK, 0, NULL, NULL);
    if (takes(p, TOKEN_IF))
        return parse_if(p);
    if (takes(p, TOKEN_DO))
        return parse_do(p);
    if (takes(p, TOKEN_FOR))
        return parse_for(p);
    if (takes(p, TOKEN_SWITCH))
        return parse_switch(p);
    if (takes(p, TOKEN_WHILE)) {
        node *condition = parse_condition(p);
        return awk_node(p, NODE_LOOP, 0, condition, parse_body(p));
    }
    bool jumps = p->token.kind >= TOKEN_BREAK && p->token.kind <= TOKEN_RETURN;
    node *n = jumps ? parse_jump(p) : parse_simple_statement(p);
    end_statement(p);
    return n;
}

/* ---- Functions and rules ---- */

static void check_own_name(const parser *p, const char *what)
{
    if (p->token.kind != TOKEN_NAME && p->token.kind != TOKEN_CALL)
        awk_unexpected(p, what);
    value name = p->token.constant, *slot = awk_array_find(p->a, p->a->global_slots, &name);
    const awk_builtin *builtin = awk_builtin_named(string_span(name.text));
    if ((builtin && builtin->is_reserved) || (slot && slot->number < BUILT_IN_VARIABLES))
        awk_syntax_error(p, p->token.start, "`%s' is built in, so it cannot be %s", name.text->data, what);
}

static void parse_parameter(parser *p, function *f, const string *function_name)
{
    check_own_name(p, "the name of a parameter");
    string *name = p->token.constant.text;
    bool repeated = span_equal(string_span(name), string_span(function_name));
    for (uint32_t i = 0; i < f->parameter_count; i++)
        repeated |= span_equal(string_span(name), string_span(f->parameters[i].name));
    if (repeated)
        awk_syntax_error(p, p->token.start, "error: function `%s': the name `%s' is already in use",
                         function_name->data, name->data);
    f->parameters = task_resize_array(f->parameters, f->parameter_count + 1, sizeof *f->parameters);
    f->parameters[f->parameter_count++] = (parameter){ .name = name };
    awk_advance(p);
}

static void parse_function(parser *p)
{
    check_own_name(p, "the name of a function");
    value name = p->token.constant, *entry = awk_array_element(p->a, p->functions_by_name, &name);
    if (entry->type)
        awk_syntax_error(p, p->token.start, "error: function name `%s' previously defined", name.text->data);
    function *f = task_alloc(sizeof *f);
    *f = (function){ .next = p->functions, .number = p->function_count++ };
    *entry = (value){ .pointer = f, .type = VALUE_POINTER };
    *awk_array_element(p->a, p->a->function_numbers, &name) = number_value(f->number);
    awk_advance(p);
    expect(p, '(');
    for (bool more = p->token.kind != ')'; more; skip_newlines(p)) {
        parse_parameter(p, f, name.text);
        more = takes(p, ',');
    }
    expect(p, ')');
    skip_newlines(p);
    p->functions = p->current = f;
    f->body = parse_block(p);
    p->current = NULL;
}

/* `from, to` is `(inside || from) ? (inside = !to) || 1 : 0`. */
static node *parse_range(parser *p, node *from)
{
    skip_newlines(p);
    node *inside = awk_hidden_variable(p), *goes_on = awk_node(p, NODE_NOT, 0, awk_parse_expression(p), NULL);
    node *update = awk_node(p, NODE_ASSIGN, OP_STORE, inside, goes_on);
    return awk_node(p, NODE_AND, 0, awk_node(p, NODE_OR, 0, inside, from),
                    awk_node(p, NODE_OR, 0, update, awk_constant(p, 1)));
}

static node *parse_main_rule(parser *p)
{
    if (p->token.kind == '{')
        return parse_block(p);
    node *test = awk_parse_expression(p);
    test = takes(p, ',') ? parse_range(p, test) : test;
    if (p->token.kind == '{')
        return awk_node(p, NODE_IF, 0, test, parse_block(p));
    if (!sees_statement_end(p) || p->token.kind == '}')
        awk_unexpected(p, "`{', `;' or a newline");
    node *record = awk_node(p, NODE_FIELD, 0, awk_constant(p, 0), NULL);
    return awk_node(p, NODE_IF, 0, test, awk_node(p, NODE_PRINT, REDIRECT_NONE, record, NULL));
}

static void parse_rule(parser *p)
{
    rule_kind kind = RULES_MAIN;
    if (p->token.kind >= TOKEN_BEGIN && p->token.kind <= TOKEN_ENDFILE) {
        kind = RULES_BEGIN + (rule_kind)(p->token.kind - TOKEN_BEGIN);
        awk_advance(p);
    }
    node *rule = kind == RULES_MAIN ? parse_main_rule(p) : parse_block(p);
    *p->rule_ends[kind] = rule;
    p->rule_ends[kind] = &rule->next;
}

static void parse_source(parser *p, size_t start);

/* Handles @include and its kin. False if the @ begins something else. */
static bool takes_directive(parser *p)
{
    const char *word = p->a->source.ptr + p->at;
    if (p->token.kind != '@')
        return false;
    if (strncmp(word, "load", 4) == 0 || strncmp(word, "namespace", 9) == 0)
        cmd_unsupported(p->a->c, "@%s is not supported; do without it", *word == 'l' ? "load" : "namespace");
    if (strncmp(word, "include", 7) != 0)
        return false;
    awk_advance(p);
    awk_advance(p);
    if (p->token.kind != TOKEN_STRING)
        awk_unexpected(p, "the name of a file, in quotes");
    size_t at = p->at, end = p->end, start = p->a->source.len;
    check_depth(p, at);
    if (awk_include(p->a, p->token.constant.text->data))
        parse_source(p, start);
    p->at = at;
    p->end = end;
    awk_advance(p);
    return true;
}

static void parse_source(parser *p, size_t start)
{
    p->at = start;
    p->end = p->a->source.len;
    str_text(&p->a->source);
    for (awk_advance(p); skip_separators(p), p->token.kind != TOKEN_END_OF_TEXT;) {
        if (takes(p, TOKEN_FUNCTION) || takes(p, TOKEN_FUNC))
            parse_function(p);
        else if (!takes_directive(p))
            parse_rule(p);
    }
}

void awk_load_program(awk *a)
{
    parser p = { .a = a, .functions_by_name = awk_array_new() };
    for (rule_kind kind = 0; kind < RULE_KINDS; kind++)
        p.rule_ends[kind] = &p.rules[kind];
    parse_source(&p, 0);
    awk_compile(&p);
}
