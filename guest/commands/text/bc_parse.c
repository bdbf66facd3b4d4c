#include "commands/text/bc.h"

enum { BAD_TOKEN = 1 };

bc_name *bc_intern(bc_parser *p, const char *text)
{
    for (bc_name *name = p->names; name; name = name->next)
        if (same_text(name->text, text))
            return name;
    bc_name *name = task_alloc(sizeof *name);
    *name = (bc_name){ .next = p->names, .text = task_strdup(text), .array = task_zalloc(sizeof(bc_array)) };
    return p->names = name;
}

void bc_free(bc_node *node)
{
    /* What is left of a tree too deep to walk goes when the task ends. */
    for (bc_node *next; node && !task_stack_low(); node = next) {
        bc_free(node->a);
        bc_free(node->b);
        bc_free(node->c);
        bc_free(node->body);
        next = node->next;
        task_free((char *)node->text.ptr);
        task_free(node);
    }
}

static void complain(bc_parser *p, const char *message)
{
    writer errors = { .fd = 2 };
    writer_flush(&p->c->out);
    if (!p->failed)
        put_format(&errors, "%s %zu: %s\n", p->path, p->line, message);
    writer_finish(&errors);
    p->failed = true;
}

/* The byte `ahead` bytes on, or -1. */
static int peek(bc_parser *p, size_t ahead)
{
    while (p->in->end - p->in->start <= ahead)
        if (!reader_fill(p->in))
            return -1;
    return (unsigned char)p->in->buffer[p->in->start + ahead];
}

static int take(bc_parser *p)
{
    int c = peek(p, 0);
    p->in->start += c >= 0;
    p->line += c == '\n';
    return c;
}

static bool take_pair(bc_parser *p, const char *pair)
{
    if (peek(p, 0) != pair[0] || peek(p, 1) != pair[1])
        return false;
    take(p);
    take(p);
    return true;
}

static void skip_blanks(bc_parser *p)
{
    for (int c; (c = peek(p, 0)) >= 0;) {
        if (c == ' ' || c == '\t') {
            take(p);
        } else if (c == '#') {
            while (peek(p, 0) >= 0 && peek(p, 0) != '\n')
                take(p);
        } else if (take_pair(p, "/*")) {
            while (!take_pair(p, "*/") && take(p) >= 0)
                continue;
        } else if (!take_pair(p, "\\\n")) {
            return;
        }
    }
}

static int scan_word(bc_parser *p)
{
    static const char words[][9] = { "auto",   "break", "continue", "define", "else",   "for",  "halt", "if",
                                     "length", "print", "quit",     "read",   "return", "sqrt", "while" };
    for (int c; (c = peek(p, 0)) == '_' || is_digit(c) || (c >= 'a' && c <= 'z');)
        str_add_char(&p->text, (char)take(p));
    for (size_t i = 0; i < COUNT(words); i++)
        if (same_text(str_text(&p->text), words[i]))
            return BC_AUTO + (int)i;
    return BC_NAME;
}

static int scan_number(bc_parser *p)
{
    bool has_point = false;
    for (int c; is_digit(c = peek(p, 0)) || (c >= 'A' && c <= 'Z') || (c == '.' && !has_point); take_pair(p, "\\\n")) {
        has_point |= c == '.';
        str_add_char(&p->text, (char)take(p));
    }
    if (!has_point || p->text.len > 1)
        return BC_NUMBER;
    p->text.len = 0;
    str_add_text(&p->text, "last");
    return BC_NAME;
}

static int scan(bc_parser *p)
{
    static const char pairs[][3] = { "<=", ">=", "==", "!=", "&&", "||", "++", "--" };
    skip_blanks(p);
    p->text.len = 0;
    int c = peek(p, 0);
    if (c >= 'a' && c <= 'z')
        return scan_word(p);
    if (is_digit(c) || is_letter(c) || c == '.')
        return scan_number(p);
    for (size_t i = 0; i < COUNT(pairs); i++)
        if (take_pair(p, pairs[i]))
            return BC_AT_MOST + (int)i;
    if (take(p) == '"') {
        while ((c = take(p)) >= 0 && c != '"')
            str_add_char(&p->text, (char)c);
        return c < 0 ? BAD_TOKEN : BC_STRING;
    }
    if (c == '=' || (c > 0 && strchr("+-*/%^", c) && peek(p, 0) == '=' && take(p))) {
        str_add_char(&p->text, (char)c);
        return BC_ASSIGN;
    }
    return c < 0 ? BC_END : c == '\n' || is_printable(c) ? c : BAD_TOKEN;
}

static void advance(bc_parser *p)
{
    p->token = scan(p);
}

/* After an error nothing is accepted, so every loop of the parser ends. */
static bool accept(bc_parser *p, int token)
{
    if (p->failed || p->token != token)
        return false;
    advance(p);
    return true;
}

static void expect(bc_parser *p, int token)
{
    if (!accept(p, token))
        complain(p, "syntax error");
}

/* A node of the present token's kind, which is passed over. */
static bc_node *take_node(bc_parser *p)
{
    bc_node *node = task_zalloc(sizeof *node);
    node->kind = p->token;
    if (p->token == BC_NAME)
        node->name = bc_intern(p, str_text(&p->text));
    if (p->token == BC_NUMBER || p->token == BC_STRING)
        node->text = (span){ task_memdup(str_text(&p->text), p->text.len), p->text.len };
    if (p->token == BC_ASSIGN)
        node->sign = *p->text.ptr;
    if (task_stack_low())
        complain(p, "nested too deeply");
    accept(p, p->token);
    return node;
}

static bc_node *wrap(int kind, bc_node *inner)
{
    bc_node *node = task_alloc(sizeof *node);
    *node = (bc_node){ .kind = kind, .a = inner };
    return node;
}

enum { LOWEST = 1, NOT = 3, RELATION, ASSIGNMENT, SUM, PRODUCT, POWER, UNARY };

static bc_node *expression(bc_parser *p, int least);

static bc_node *bracketed(bc_parser *p)
{
    expect(p, '(');
    bc_node *inner = expression(p, LOWEST);
    expect(p, ')');
    return inner;
}

static bc_node *named(bc_parser *p)
{
    if (p->token != BC_NAME)
        complain(p, "syntax error");
    bc_node *node = take_node(p);
    if (accept(p, '[')) {
        node->kind = p->token == ']' ? BC_ARRAY : BC_ELEMENT;
        node->a = node->kind == BC_ELEMENT ? expression(p, LOWEST) : NULL;
        expect(p, ']');
    }
    return node;
}

static void arguments(bc_parser *p, bc_node *call)
{
    call->kind = call->name->kind == NAME_SCALE ? BC_SCALE_OF : BC_CALL;
    bool single = call->kind == BC_SCALE_OF, more = single || p->token != ')';
    for (bc_node **link = &call->a; more; more = !single && accept(p, ',')) {
        *link = expression(p, LOWEST);
        link = &(*link)->next;
    }
    expect(p, ')');
}

static bc_node *step(bc_parser *p, bc_node *target)
{
    bc_node *node = take_node(p);
    node->sign = node->kind == BC_INCREMENT ? '+' : '-';
    node->kind = BC_INCREMENT;
    node->postfix = target;
    node->a = target ? target : named(p);
    return node;
}

static bc_node *after_name(bc_parser *p, bc_node *node)
{
    if (p->failed || node->kind == BC_ARRAY)
        return node;
    if (node->kind == BC_NAME && accept(p, '(')) {
        arguments(p, node);
    } else if (p->token == BC_INCREMENT || p->token == BC_DECREMENT) {
        return step(p, node);
    } else if (p->token == BC_ASSIGN) {
        bc_node *assignment = take_node(p);
        assignment->a = node;
        assignment->b = expression(p, ASSIGNMENT);
        return assignment;
    }
    return node;
}

static bc_node *operand(bc_parser *p)
{
    bc_node *node;
    switch (p->failed ? BAD_TOKEN : p->token) {
    case BC_NUMBER:
        return take_node(p);
    case BC_NAME:
        return after_name(p, named(p));
    case BC_INCREMENT:
    case BC_DECREMENT:
        return step(p, NULL);
    case '(':
    case '-':
    case '!':
        node = take_node(p);
        node->a = expression(p, node->kind == '(' ? LOWEST : node->kind == '!' ? NOT : UNARY);
        if (node->kind == '(')
            expect(p, ')');
        node->kind = node->kind == '-' ? BC_NEGATE : node->kind;
        return node;
    case BC_LENGTH:
    case BC_SQRT:
        node = take_node(p);
        node->a = bracketed(p);
        return node;
    case BC_READ:
        node = take_node(p);
        expect(p, '(');
        expect(p, ')');
        return node;
    default:
        complain(p, "syntax error");
        return wrap(BAD_TOKEN, NULL);
    }
}

static int level_of(int token)
{
    if (token == BC_OR || token == BC_AND)
        return LOWEST + (token == BC_AND);
    if (token == '<' || token == '>' || (token >= BC_AT_MOST && token <= BC_UNEQUAL))
        return RELATION;
    return token == '+' || token == '-'                   ? SUM
           : token == '*' || token == '/' || token == '%' ? PRODUCT
           : token == '^'                                 ? POWER
                                                          : 0;
}

static bc_node *expression(bc_parser *p, int least)
{
    bc_node *left = operand(p);
    for (int level; !p->failed && (level = level_of(p->token)) >= least;) {
        bc_node *node = take_node(p);
        node->a = left;
        node->b = expression(p, level + (level != POWER));
        left = node;
    }
    return left;
}

static bc_node *expression_unless(bc_parser *p, int token)
{
    bc_node *node = p->token == token ? NULL : expression(p, LOWEST);
    expect(p, token);
    return node;
}

static void skip_newlines(bc_parser *p)
{
    while (accept(p, '\n'))
        continue;
}

static bool at_statement_end(const bc_parser *p)
{
    return p->token == ';' || p->token == '\n' || p->token == '}' || p->token == BC_END || p->token == BC_ELSE;
}

static bc_node *statement(bc_parser *p);

/* Statements up to `closer`, which is left as the present token. */
static bc_node *statements(bc_parser *p, int closer)
{
    bc_node *first = NULL, **link = &first;
    while (!p->failed && p->token != closer && p->token != BC_END) {
        if (accept(p, ';') || accept(p, '\n'))
            continue;
        bool is_definition = p->token == BC_DEFINE;
        *link = statement(p);
        link = &(*link)->next;
        if (!is_definition && !at_statement_end(p))
            complain(p, "syntax error");
    }
    return first;
}

static bc_node *name_list(bc_parser *p)
{
    bc_node *first = NULL, **link = &first;
    do {
        bool by_reference = accept(p, '*');
        *link = named(p);
        if ((*link)->kind == BC_ELEMENT || (by_reference && (*link)->kind != BC_ARRAY) ||
            (!p->failed && (*link)->name->kind))
            complain(p, "syntax error");
        if (by_reference)
            (*link)->kind = BC_ARRAY_REFERENCE;
        link = &(*link)->next;
    } while (accept(p, ','));
    return first;
}

static void definition(bc_parser *p)
{
    bool is_void = same_text(str_text(&p->text), "void") && accept(p, BC_NAME);
    bc_name *name = bc_intern(p, str_text(&p->text));
    expect(p, BC_NAME);
    expect(p, '(');
    name->parameters = p->token == ')' ? NULL : name_list(p);
    expect(p, ')');
    skip_newlines(p);
    expect(p, '{');
    skip_newlines(p);
    name->locals = accept(p, BC_AUTO) ? name_list(p) : NULL;
    p->in_function = true;
    bc_node *body = wrap('{', statements(p, '}'));
    p->in_function = false;
    expect(p, '}');
    name->body = p->failed ? NULL : body;
    name->is_void = is_void;
    name->is_library = p->in_library;
}

static void loop(bc_parser *p, bc_node *node)
{
    if (node->kind == BC_FOR) {
        expect(p, '(');
        node->a = expression_unless(p, ';');
        node->b = expression_unless(p, ';');
        node->c = expression_unless(p, ')');
    } else {
        node->b = bracketed(p);
    }
    skip_newlines(p);
    p->loops++;
    node->body = statement(p);
    p->loops--;
}

/* The rest of a statement that starts with a word or a brace. */
static void finish_statement(bc_parser *p, bc_node *node)
{
    switch (node->kind) {
    case '{':
        node->a = statements(p, '}');
        expect(p, '}');
        break;
    case BC_IF:
        node->a = bracketed(p);
        skip_newlines(p);
        node->b = statement(p);
        if (accept(p, BC_ELSE)) {
            skip_newlines(p);
            node->c = statement(p);
        }
        break;
    case BC_FOR:
    case BC_WHILE:
        loop(p, node);
        break;
    case BC_PRINT:
        for (bc_node **link = &node->a; link == &node->a || accept(p, ','); link = &(*link)->next)
            *link = p->token == BC_STRING ? take_node(p) : expression(p, LOWEST);
        break;
    case BC_RETURN:
        if (!p->in_function)
            complain(p, "Return outside of a function.");
        skip_blanks(p);
        if (p->token == '(' && peek(p, 0) == ')' && accept(p, '('))
            expect(p, ')');
        else if (!at_statement_end(p))
            node->a = expression(p, LOWEST);
        break;
    case BC_BREAK:
    case BC_CONTINUE:
        if (!p->loops)
            complain(p, "Break or continue outside a for/while");
        break;
    case BC_DEFINE:
        if (p->in_function || p->loops)
            complain(p, "syntax error");
        definition(p);
        break;
    case BC_QUIT:
        cmd_exit(p->c, 0);
    case BC_AUTO:
    case BC_ELSE:
        complain(p, "syntax error");
        break;
    default:
        break;
    }
}

static bc_node *statement(bc_parser *p)
{
    int token = p->token;
    if (p->failed || token == ';')
        return wrap('{', NULL);
    bool is_word = token >= BC_AUTO && token <= BC_WHILE && token != BC_LENGTH && token != BC_READ && token != BC_SQRT;
    if (!is_word && token != '{' && token != BC_STRING)
        return wrap(BC_SHOW, expression(p, LOWEST));
    bc_node *node = take_node(p);
    finish_statement(p, node);
    return node;
}

bool bc_parse_line(bc_parser *p, bc_node **out)
{
    p->failed = false;
    advance(p);
    if (p->token == BC_END)
        return false;
    *out = statements(p, '\n');
    if (p->failed) {
        bc_free(*out);
        *out = NULL;
    }
    while (p->token != '\n' && p->token != BC_END)
        advance(p);
    return true;
}
