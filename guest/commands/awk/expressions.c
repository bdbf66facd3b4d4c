/* Parses awk's expressions, from the tightest binding to the loosest. */
#include "commands/awk/syntax.h"

static node *parse_primary(parser *p);
static node *parse_unary(parser *p);
static node *parse_sum(parser *p);

node *awk_node(parser *p, node_kind kind, int op, node *first, node *second)
{
    node *n = task_alloc(sizeof *n);
    *n = (node){ .kind = kind, .op = op, .first = first, .second = second };
    n->offset = first ? first->offset : p->token.start;
    return n;
}

node *awk_constant(parser *p, double number)
{
    node *n = awk_node(p, NODE_CONSTANT, 0, NULL, NULL);
    n->constant = number_value(number);
    return n;
}

node *awk_hidden_variable(parser *p)
{
    node *n = awk_node(p, NODE_GLOBAL, 0, NULL, NULL);
    n->slot = awk_global_slot(p->a, NULL);
    return n;
}

node *awk_as_array(parser *p, node *n)
{
    if (!is_variable(n) && n->kind != NODE_ELEMENT)
        awk_syntax_error(p, n->offset, "syntax error; expected the name of an array");
    if (n->kind == NODE_LOCAL)
        p->current->parameters[n->slot].is_indexed = true;
    return n;
}

/* Takes the present token, with its constant. */
static node *take_node(parser *p, node_kind kind)
{
    node *n = awk_node(p, kind, 0, NULL, NULL);
    n->constant = p->token.constant;
    awk_advance(p);
    return n;
}

node *awk_parse_list(parser *p)
{
    node *first = awk_parse_expression(p);
    for (node *last = first; takes(p, ','); last = last->next) {
        skip_newlines(p);
        last->next = awk_parse_expression(p);
    }
    return first;
}

/* The list, perhaps empty, between the present token and `closer`. */
static node *parse_enclosed(parser *p, char closer)
{
    bool was_in_print = p->in_print;
    p->in_print = false;
    awk_advance(p);
    node *list = p->token.kind == closer ? NULL : awk_parse_list(p);
    expect(p, closer);
    p->in_print = was_in_print;
    return list;
}

static node *as_key(parser *p, node *list)
{
    if (!list)
        awk_syntax_error(p, p->token.start, "syntax error; the subscript is missing");
    return list->next ? awk_node(p, NODE_JOIN, 1, list, NULL) : list;
}

static node *resolve_variable(parser *p, node *n)
{
    span name = string_span(n->constant.text);
    for (n->slot = 0; p->current && n->slot < p->current->parameter_count; n->slot++) {
        if (span_equal(name, string_span(p->current->parameters[n->slot].name))) {
            n->kind = NODE_LOCAL;
            return n;
        }
    }
    if (span_equal(name, span_of("SYMTAB")) || span_equal(name, span_of("FUNCTAB")))
        cmd_unsupported(p->a->c, "%s is not supported; keep the values in an array of your own", name.ptr);
    n->kind = NODE_GLOBAL;
    n->slot = awk_global_slot(p->a, n->constant.text);
    return n;
}

static node *parse_name(parser *p)
{
    bool is_call = p->token.kind == TOKEN_CALL;
    node *n = take_node(p, NODE_CALL);
    const awk_builtin *builtin = awk_builtin_named(string_span(n->constant.text));
    bool is_variable_name = builtin && !builtin->is_reserved && awk_array_find(p->a, p->a->global_slots, &n->constant);
    if (is_call || (builtin && !is_variable_name && p->token.kind == '(')) {
        n->first = parse_enclosed(p, ')');
    } else if (!builtin || !builtin->is_reserved) {
        n = resolve_variable(p, n);
        while (p->token.kind == '[')
            n = awk_node(p, NODE_ELEMENT, 0, awk_as_array(p, n), as_key(p, parse_enclosed(p, ']')));
        return n;
    } else if (strcmp(builtin->name, "length") != 0) {
        awk_syntax_error(p, n->offset, "syntax error; `%s' is a built-in function, not a variable", builtin->name);
    }
    n->caller = p->current;
    n->earlier_call = p->last_call;
    return p->last_call = n;
}

static node *parse_regex(parser *p)
{
    node *n = awk_node(p, NODE_REGEX, 0, NULL, NULL);
    const char *error;
    n->constant = (value){ .pattern = awk_pattern_new(p->a, awk_scan_regex(p), &error), .type = VALUE_PATTERN };
    if (!n->constant.pattern)
        awk_syntax_error(p, n->offset, "error: %s", error);
    return n;
}

static bool sees_regex(const parser *p)
{
    return p->token.kind == '/' || (p->token.kind == TOKEN_UPDATE && p->token.op == OP_DIVIDE);
}

/* After @: a regular expression as a value, or a call to the function that a variable names. */
static node *parse_after_at(parser *p)
{
    if (sees_regex(p)) {
        node *n = parse_regex(p);
        n->kind = NODE_CONSTANT;
        n->constant = text_value_take(n->constant.pattern->source, VALUE_REGEX);
        return n;
    }
    if (p->token.kind != TOKEN_CALL)
        awk_unexpected(p, "a call or a regular expression after `@'");
    node *name = resolve_variable(p, take_node(p, NODE_GLOBAL));
    return awk_node(p, NODE_CALL_NAMED, 0, parse_enclosed(p, ')'), name);
}

static node *parse_parentheses(parser *p)
{
    node *list = parse_enclosed(p, ')');
    if (!list)
        awk_syntax_error(p, p->token.start, "syntax error; the parentheses are empty");
    if (list->next)
        return awk_node(p, NODE_LIST, 0, list, NULL);
    list->in_parentheses = true;
    return list;
}

static node *parse_place(parser *p)
{
    node *n = parse_primary(p);
    if (!is_place(n))
        awk_syntax_error(p, n->offset, "syntax error; expected a variable, an element or a field");
    return n;
}

/* After getline. `command` is what is piped into it, or NULL. */
static node *parse_getline(parser *p, redirection kind, node *command_line)
{
    node *n = awk_node(p, NODE_GETLINE, (int)kind, NULL, command_line);
    const awk_builtin *builtin = NULL;
    if (p->token.kind == TOKEN_NAME)
        builtin = awk_builtin_named(string_span(p->token.constant.text));
    if ((p->token.kind == TOKEN_NAME && !(builtin && builtin->is_reserved)) || p->token.kind == '$')
        n->first = parse_place(p);
    else
        n->first = awk_node(p, NODE_FIELD, 0, awk_constant(p, 0), NULL);
    if (!command_line && takes(p, '<')) {
        n->op = REDIRECT_READ;
        n->second = parse_sum(p);
    }
    return n;
}

static bool sees_sign(const parser *p)
{
    return p->token.kind == '-' || p->token.kind == '+' || p->token.kind == '!';
}

static node *parse_signed(parser *p, node *(*parse_operand)(parser *))
{
    int sign = p->token.kind;
    awk_advance(p);
    node *operand = parse_operand(p);
    if (sign == '!')
        return awk_node(p, NODE_NOT, 0, operand, NULL);
    if (operand->kind == NODE_CONSTANT && operand->constant.type == VALUE_NUMBER)
        return awk_constant(p, sign == '-' ? -operand->constant.number : operand->constant.number);
    return awk_node(p, NODE_ARITHMETIC, OP_MULTIPLY, operand, awk_constant(p, sign == '-' ? -1 : 1));
}

static node *parse_primary(parser *p)
{
    check_depth(p, p->token.start);
    int kind = p->token.kind, op = p->token.op;
    if (kind == TOKEN_NUMBER || kind == TOKEN_STRING)
        return take_node(p, NODE_CONSTANT);
    if (kind == TOKEN_NAME || kind == TOKEN_CALL)
        return parse_name(p);
    if (kind == '(')
        return parse_parentheses(p);
    if (sees_regex(p))
        return parse_regex(p);
    if (sees_sign(p))
        return parse_signed(p, parse_primary);
    if (takes(p, '$'))
        return awk_node(p, NODE_FIELD, 0, parse_primary(p), NULL);
    if (takes(p, '@'))
        return parse_after_at(p);
    if (takes(p, TOKEN_GETLINE))
        return parse_getline(p, REDIRECT_NONE, NULL);
    if (!takes(p, TOKEN_INCREMENT) && !takes(p, TOKEN_DECREMENT))
        awk_unexpected(p, "an expression");
    node *place = parse_place(p);
    return awk_node(p, NODE_ASSIGN, op, place, awk_constant(p, 1));
}

/* An assignment is taken wherever a place has = after it, as in `a && b = 1`. */
static node *parse_postfix(parser *p)
{
    node *n = parse_primary(p);
    int op = p->token.kind == '=' ? OP_STORE : p->token.op;
    if (!is_place(n) || n->in_parentheses)
        return n;
    if (takes(p, TOKEN_INCREMENT) || takes(p, TOKEN_DECREMENT))
        return awk_node(p, NODE_POSTFIX, op == OP_ADD ? OP_INCREMENT : OP_DECREMENT, n, NULL);
    if (takes(p, '=') || takes(p, TOKEN_UPDATE))
        return awk_node(p, NODE_ASSIGN, op, n, awk_parse_expression(p));
    return n;
}

static node *parse_unary(parser *p)
{
    check_depth(p, p->token.start);
    if (sees_sign(p))
        return parse_signed(p, parse_unary);
    node *base = parse_postfix(p);
    return takes(p, '^') ? awk_node(p, NODE_ARITHMETIC, OP_POWER, base, parse_unary(p)) : base;
}

static node *parse_product(parser *p)
{
    node *n = parse_unary(p);
    for (int kind; kind = p->token.kind, takes(p, '*') || takes(p, '/') || takes(p, '%');)
        n = awk_node(p, NODE_ARITHMETIC,
                     kind == '*'   ? OP_MULTIPLY
                     : kind == '/' ? OP_DIVIDE
                                   : OP_REMAINDER,
                     n, parse_unary(p));
    return n;
}

static node *parse_sum(parser *p)
{
    node *n = parse_product(p);
    for (int kind; kind = p->token.kind, takes(p, '+') || takes(p, '-');)
        n = awk_node(p, NODE_ARITHMETIC, kind == '+' ? OP_ADD : OP_SUBTRACT, n, parse_product(p));
    return n;
}

static bool sees_operand(const parser *p)
{
    int kind = p->token.kind;
    return (kind >= TOKEN_NUMBER && kind <= TOKEN_CALL) || kind == '$' || kind == '(' || kind == '!' || kind == '@' ||
           kind == TOKEN_INCREMENT || kind == TOKEN_DECREMENT || kind == TOKEN_GETLINE;
}

static node *parse_concatenation(parser *p, node *first)
{
    if (!sees_operand(p))
        return first;
    for (node *last = first; sees_operand(p); last = last->next)
        last->next = parse_sum(p);
    return awk_node(p, NODE_JOIN, 0, first, NULL);
}

node *awk_parse_print_target(parser *p)
{
    return parse_concatenation(p, parse_sum(p));
}

static node *parse_pipe(parser *p)
{
    node *n = parse_concatenation(p, parse_sum(p));
    for (int kind; kind = p->token.kind, !p->in_print && (takes(p, '|') || takes(p, TOKEN_COPROCESS));) {
        if (!takes(p, TOKEN_GETLINE))
            awk_unexpected(p, "getline after `|'");
        n = parse_concatenation(p, parse_getline(p, kind == '|' ? REDIRECT_FROM_COMMAND : REDIRECT_COPROCESS, n));
    }
    return n;
}

static node *parse_comparison(parser *p, node *left)
{
    int op = p->token.op;
    if (takes(p, TOKEN_RELATION) || takes(p, '<') || (!p->in_print && takes(p, '>')))
        return awk_node(p, NODE_COMPARE, op, left, parse_pipe(p));
    return left;
}

static node *parse_membership(parser *p)
{
    for (node *n = parse_comparison(p, parse_pipe(p));;) {
        int kind = p->token.kind;
        if (takes(p, '~') || takes(p, TOKEN_NO_MATCH)) {
            n = awk_node(p, NODE_MATCH, 0, n, parse_comparison(p, parse_pipe(p)));
            n = kind == '~' ? n : awk_node(p, NODE_NOT, 0, n, NULL);
        } else if (takes(p, TOKEN_IN)) {
            node *key = n->kind == NODE_LIST ? as_key(p, n->first) : n;
            n = parse_comparison(p, awk_node(p, NODE_IN, 0, key, awk_as_array(p, parse_primary(p))));
        } else {
            return n;
        }
    }
}

static node *parse_conjunction(parser *p)
{
    node *n = parse_membership(p);
    while (takes(p, TOKEN_AND)) {
        skip_newlines(p);
        n = awk_node(p, NODE_AND, 0, n, parse_membership(p));
    }
    return n;
}

node *awk_parse_expression(parser *p)
{
    node *n = parse_conjunction(p);
    while (takes(p, TOKEN_OR)) {
        skip_newlines(p);
        n = awk_node(p, NODE_OR, 0, n, parse_conjunction(p));
    }
    if (!takes(p, '?'))
        return n;
    skip_newlines(p);
    n = awk_node(p, NODE_CHOOSE, 0, n, awk_parse_expression(p));
    skip_newlines(p);
    expect(p, ':');
    skip_newlines(p);
    n->third = awk_parse_expression(p);
    return n;
}
