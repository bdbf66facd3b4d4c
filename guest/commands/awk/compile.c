/* From awk's syntax tree to instructions. */
#include "commands/awk/syntax.h"

/* Jumps that do not know their target yet, chained through their `arg`. Zero is none. */
typedef uint32_t jump_list;

typedef struct {
    parser *p;
    awk *a;
    size_t code_len, code_capacity, constant_count, constant_capacity;
    jump_list *breaks, *continues; /* NULL where they are not allowed */
    bool may_next, may_next_file;
} compiler;

static void emit_value(compiler *c, node *n);
static void emit_statement(compiler *c, node *n);

static uint32_t emit(compiler *c, const node *from, instruction i)
{
    awk *a = c->a;
    if (c->code_len == c->code_capacity) {
        c->code_capacity = 2 * c->code_capacity + 32;
        a->code = task_resize_array(a->code, c->code_capacity, sizeof *a->code);
        a->origins = task_resize_array(a->origins, c->code_capacity, sizeof *a->origins);
    }
    const node *named = from;
    while (named && named->kind == NODE_ELEMENT)
        named = named->first;
    a->origins[c->code_len] =
        (origin){ from ? from->offset : 0, named && is_variable(named) ? named->constant.text : NULL };
    a->code[c->code_len] = i;
    return (uint32_t)c->code_len++;
}

static void emit_constant(compiler *c, const node *from, value constant)
{
    if (c->constant_count == c->constant_capacity) {
        c->constant_capacity = 2 * c->constant_capacity + 16;
        c->a->constants = task_resize_array(c->a->constants, c->constant_capacity, sizeof constant);
    }
    c->a->constants[c->constant_count] = retained(&constant);
    emit(c, from, (instruction){ OP_CONSTANT, .arg = (uint32_t)c->constant_count++ });
}

static void emit_jump(compiler *c, const node *from, opcode op, unsigned mode, jump_list *list)
{
    *list = emit(c, from, (instruction){ op, (uint8_t)mode, .arg = *list });
}

/* Makes the jumps go to the next instruction. */
static void land(compiler *c, jump_list list)
{
    for (jump_list next; list; list = next) {
        next = c->a->code[list].arg;
        c->a->code[list].arg = (uint32_t)c->code_len;
    }
}

/* ---- Variables and places ---- */

static void check_not_function(const compiler *c, node *n)
{
    if (n->kind == NODE_GLOBAL && n->constant.type && awk_array_find(c->a, c->p->functions_by_name, &n->constant))
        awk_syntax_error(c->p, n->offset, "error: function `%s' is used as a variable, or has a space before its `('",
                         n->constant.text->data);
}

static void emit_wanted(compiler *c, node *n, expectation want)
{
    check_depth(c->p, n->offset);
    if (n->kind == NODE_ELEMENT) {
        emit_wanted(c, n->first, WANT_ARRAY);
        emit_value(c, n->second);
        emit(c, n, (instruction){ OP_ELEMENT, .count = want });
    } else if (n->kind == NODE_GLOBAL && n->slot == VAR_NF && want != WANT_ARRAY) {
        emit(c, n, (instruction){ OP_FIELD_COUNT });
    } else if (is_variable(n)) {
        check_not_function(c, n);
        emit(c, n, (instruction){ n->kind == NODE_GLOBAL ? OP_GLOBAL : OP_LOCAL, .count = want, .arg = n->slot });
    } else if (want == WANT_ARRAY) {
        awk_syntax_error(c->p, n->offset, "error: this argument must be an array");
    } else {
        emit_value(c, n);
    }
}

/* Emits the operands of `place`, and then `change` to work on it. */
static void emit_change(compiler *c, node *place, instruction change)
{
    change.arg = place->slot;
    check_not_function(c, place);
    if (place->kind == NODE_ELEMENT) {
        emit_wanted(c, place->first, WANT_ARRAY);
        emit_value(c, place->second);
        change.mode = PLACE_ELEMENT;
    } else if (is_variable(place)) {
        change.mode = place->kind == NODE_LOCAL     ? PLACE_LOCAL
                      : place->slot <= LAST_SPECIAL ? PLACE_SPECIAL
                                                    : PLACE_GLOBAL;
    } else {
        emit_value(c, place->kind == NODE_FIELD ? place->first : place);
        change.mode = place->kind == NODE_FIELD ? PLACE_FIELD : PLACE_TEMPORARY;
    }
    emit(c, place, change);
}

static uint32_t emit_list(compiler *c, node *list)
{
    uint32_t count = 0;
    for (; list; list = list->next, count++)
        emit_value(c, list);
    return count;
}

/* Whether evaluating the list certainly changes no variable. */
static bool is_harmless(const compiler *c, const node *list)
{
    for (const node *n = list; n; n = n->next) {
        const awk_builtin *builtin = n->kind == NODE_CALL ? awk_builtin_named(string_span(n->constant.text)) : NULL;
        bool is_pure_call = builtin && builtin->is_reserved && !strpbrk(builtin->arguments, "ar");
        if (task_stack_low() || (n->kind >= NODE_ASSIGN && !is_pure_call) || !is_harmless(c, n->first) ||
            !is_harmless(c, n->second) || !is_harmless(c, n->third))
            return false;
    }
    return true;
}

static bool is_same_place(const node *x, const node *y)
{
    if (x->kind != y->kind || task_stack_low())
        return false;
    if (x->kind == NODE_ELEMENT)
        return is_same_place(x->first, y->first) && is_same_place(x->second, y->second);
    if (x->kind == NODE_FIELD)
        return is_same_place(x->first, y->first);
    if (x->kind == NODE_CONSTANT)
        return x->constant.type == VALUE_NUMBER && y->constant.type == VALUE_NUMBER &&
               x->constant.number == y->constant.number;
    return is_variable(x) && x->slot == y->slot;
}

/* `s = s more` appends in place, which keeps building a long string linear. */
static bool is_append(const compiler *c, const node *n)
{
    const node *joined = n->second;
    return n->op == OP_STORE && joined->kind == NODE_JOIN && n->first->kind != NODE_FIELD &&
           is_same_place(n->first, joined->first) && is_harmless(c, joined->first);
}

static void emit_assignment(compiler *c, node *n, bool keeps)
{
    if (n->kind == NODE_POSTFIX) {
        emit_change(c, n->first, (instruction){ (uint8_t)n->op, .keeps = keeps });
    } else if (is_append(c, n)) {
        /* An element must exist before the rest is evaluated, as it would if it were read. */
        if (n->first->kind == NODE_ELEMENT) {
            emit_value(c, n->first);
            emit(c, n, (instruction){ OP_POP });
        }
        uint32_t count = emit_list(c, n->second->first->next);
        if (count > 1)
            emit(c, n, (instruction){ OP_CONCATENATE, .arg = count });
        emit_change(c, n->first, (instruction){ OP_APPEND, .keeps = keeps });
    } else {
        emit_value(c, n->second);
        emit_change(c, n->first, (instruction){ n->op == OP_STORE ? OP_STORE : OP_UPDATE, 0, (uint8_t)n->op, keeps });
    }
}

/* ---- Calls ---- */

static void emit_pattern(compiler *c, node *n)
{
    if (n->kind == NODE_REGEX)
        emit_constant(c, n, n->constant);
    else
        emit_value(c, n);
}

static function *function_called(const parser *p, node *call)
{
    value *entry = awk_array_find(p->a, p->functions_by_name, &call->constant);
    return entry ? entry->pointer : NULL;
}

/* The letter for a builtin's argument, or 0 if it takes no such argument. */
static char argument_kind(const awk_builtin *builtin, size_t position)
{
    for (const char *at = builtin->arguments; *at; at++)
        if (*at == '*' || (*at != '|' && !position--))
            return *at == '*' ? 's' : *at;
    return 0;
}

static uint8_t count_arguments(const compiler *c, const node *call)
{
    size_t count = 0;
    for (const node *argument = call->first; argument; argument = argument->next)
        count++;
    if (count > UINT8_MAX)
        awk_syntax_error(c->p, call->offset, "error: a call can have at most %d arguments", UINT8_MAX);
    return (uint8_t)count;
}

static void emit_builtin(compiler *c, node *n, const awk_builtin *builtin)
{
    uint8_t count = count_arguments(c, n);
    if (count < strcspn(builtin->arguments, "|") || (count && !argument_kind(builtin, count - 1U)))
        awk_syntax_error(c->p, n->offset, "%d is invalid as number of arguments for %s", count, builtin->name);
    node *argument = n->first;
    for (size_t i = 0; argument && (builtin->run || i < 2); argument = argument->next, i++) {
        char kind = argument_kind(builtin, i);
        if (kind == 'r')
            emit_pattern(c, argument);
        else
            emit_wanted(c, argument, kind == 'a' ? WANT_ARRAY : kind == 'x' ? WANT_ANY : WANT_SCALAR);
    }
    if (builtin->run) {
        emit(c, n, (instruction){ OP_BUILTIN, .count = count, .arg = (uint32_t)(builtin - awk_builtins) });
        return;
    }
    argument = argument ? argument : awk_node(c->p, NODE_FIELD, 0, awk_constant(c->p, 0), NULL);
    argument->offset = n->offset;
    emit_change(c, argument, (instruction){ OP_SUBSTITUTE, .count = (uint8_t)builtin->variant, .keeps = true });
}

static void emit_call(compiler *c, node *n)
{
    const function *f = n->kind == NODE_CALL ? function_called(c->p, n) : NULL;
    const awk_builtin *builtin = n->kind == NODE_CALL && !f ? awk_builtin_named(string_span(n->constant.text)) : NULL;
    if (builtin) {
        emit_builtin(c, n, builtin);
        return;
    }
    uint8_t count = count_arguments(c, n);
    if (f && count > f->parameter_count)
        cmd_warn(c->a->c, "%s: warning: function `%s' called with more arguments than declared",
                 awk_describe_offset(c->a, n->offset), n->constant.text->data);
    uint32_t i = 0;
    for (node *argument = n->first; argument; argument = argument->next, i++) {
        const parameter *to = f && i < f->parameter_count ? &f->parameters[i] : NULL;
        bool makes_array = to && to->is_indexed && !(to->is_tested && argument->kind == NODE_ELEMENT);
        emit_wanted(c, argument, makes_array ? WANT_ARRAY_IF_UNSET : WANT_ANY);
    }
    /* As in gawk, calling a function that is not defined is an error only once the call is reached. */
    if (n->kind == NODE_CALL_NAMED)
        emit_value(c, n->second);
    else if (!f)
        emit_constant(c, n, n->constant);
    emit(c, n, (instruction){ f ? OP_CALL : OP_CALL_NAMED, .count = count, .arg = f ? f->number : 0 });
}

/* Marks the parameters that one call passes on as arrays. Returns whether that told anything new. */
static bool learn_from_call(const parser *p, node *call)
{
    const function *f = function_called(p, call);
    const awk_builtin *builtin = f ? NULL : awk_builtin_named(string_span(call->constant.text));
    bool learned = false;
    uint32_t i = 0;
    for (const node *argument = call->first; argument; argument = argument->next, i++) {
        if (argument->kind != NODE_LOCAL)
            continue;
        parameter *own = &call->caller->parameters[argument->slot];
        bool indexes =
            f ? i < f->parameter_count && f->parameters[i].is_indexed : builtin && argument_kind(builtin, i) == 'a';
        learned |= indexes && !own->is_indexed;
        own->is_indexed |= indexes;
        own->is_tested |= builtin && !builtin->is_reserved && argument_kind(builtin, i) == 'x';
    }
    return learned;
}

/* ---- Expressions ---- */

/* Jumps if the truth of `n` is `when`. */
static void emit_branch(compiler *c, node *n, bool when, jump_list *target)
{
    check_depth(c->p, n->offset);
    if (n->kind == NODE_NOT) {
        emit_branch(c, n->first, !when, target);
    } else if (n->kind == NODE_AND || n->kind == NODE_OR) {
        bool decisive = n->kind == NODE_OR;
        jump_list past = 0;
        emit_branch(c, n->first, decisive, decisive == when ? target : &past);
        emit_branch(c, n->second, when, target);
        land(c, past);
    } else if (n->kind == NODE_COMPARE) {
        emit_value(c, n->first);
        emit_value(c, n->second);
        emit_jump(c, n, OP_JUMP_COMPARED, (unsigned)(when ? n->op : n->op ^ IS_ANYTHING), target);
    } else {
        emit_value(c, n);
        emit_jump(c, n, OP_JUMP_IF, when, target);
    }
}

static void emit_choice(compiler *c, node *test, node *yes, node *no, void (*emit_arm)(compiler *, node *))
{
    jump_list otherwise = 0, past = 0;
    emit_branch(c, test, false, &otherwise);
    emit_arm(c, yes);
    if (no)
        emit_jump(c, test, OP_JUMP, 0, &past);
    land(c, otherwise);
    if (no)
        emit_arm(c, no);
    land(c, past);
}

static void emit_field(compiler *c, node *n)
{
    const value *index = &n->first->constant;
    if (n->first->kind == NODE_CONSTANT && index->type == VALUE_NUMBER && index->number >= 0 &&
        index->number < INT32_MAX) {
        emit(c, n, (instruction){ OP_FIELD_AT, .arg = (uint32_t)index->number });
    } else {
        emit_value(c, n->first);
        emit(c, n, (instruction){ OP_FIELD });
    }
}

static void emit_operator(compiler *c, node *n)
{
    if (n->kind == NODE_REGEX)
        emit(c, n, (instruction){ OP_FIELD_AT });
    else
        emit_value(c, n->first);
    if (n->kind == NODE_IN)
        emit_wanted(c, n->second, WANT_ARRAY);
    else if (n->kind == NODE_ARITHMETIC)
        emit_value(c, n->second);
    else
        emit_pattern(c, n->kind == NODE_REGEX ? n : n->second);
    emit(c, n, (instruction){ n->kind == NODE_ARITHMETIC ? (uint8_t)n->op : n->kind == NODE_IN ? OP_IN : OP_MATCH });
}

static void emit_value(compiler *c, node *n)
{
    check_depth(c->p, n->offset);
    switch (n->kind) {
    case NODE_CONSTANT:
        emit_constant(c, n, n->constant);
        break;
    case NODE_GLOBAL:
    case NODE_LOCAL:
    case NODE_ELEMENT:
        emit_wanted(c, n, WANT_SCALAR);
        break;
    case NODE_FIELD:
        emit_field(c, n);
        break;
    case NODE_JOIN:
        emit(c, n, (instruction){ OP_CONCATENATE, (uint8_t)n->op, .arg = emit_list(c, n->first) });
        break;
    case NODE_REGEX:
    case NODE_MATCH:
    case NODE_IN:
    case NODE_ARITHMETIC:
        emit_operator(c, n);
        break;
    case NODE_COMPARE:
    case NODE_NOT:
    case NODE_AND:
    case NODE_OR:
        emit_choice(c, n, awk_constant(c->p, 1), awk_constant(c->p, 0), emit_value);
        break;
    case NODE_CHOOSE:
        emit_choice(c, n->first, n->second, n->third, emit_value);
        break;
    case NODE_ASSIGN:
    case NODE_POSTFIX:
        emit_assignment(c, n, true);
        break;
    case NODE_GETLINE:
        if (n->second)
            emit_value(c, n->second);
        emit_change(c, n->first, (instruction){ OP_GETLINE, .count = (uint8_t)n->op, .keeps = true });
        break;
    case NODE_CALL:
    case NODE_CALL_NAMED:
        emit_call(c, n);
        break;
    default:
        awk_syntax_error(c->p, n->offset, "syntax error; a list in parentheses needs `in' after it");
    }
}

/* ---- Statements ---- */

static void emit_loop(compiler *c, node *n)
{
    jump_list breaks = 0, continues = 0, *outer_breaks = c->breaks, *outer_continues = c->continues;
    bool over_keys = n->kind == NODE_FOR_IN;
    if (over_keys) {
        emit_wanted(c, n->second, WANT_ARRAY);
        emit(c, n, (instruction){ OP_KEYS });
    }
    uint32_t top = (uint32_t)c->code_len;
    if (over_keys) {
        emit_jump(c, n, OP_NEXT_KEY, 0, &breaks);
        emit_change(c, n->first, (instruction){ OP_STORE });
    } else if (n->first && !n->op) {
        emit_branch(c, n->first, false, &breaks);
    }
    c->breaks = &breaks;
    c->continues = &continues;
    emit_statement(c, over_keys ? n->third : n->second);
    c->breaks = outer_breaks;
    c->continues = outer_continues;
    land(c, continues);
    if (!over_keys && n->third)
        emit_statement(c, n->third);
    if (n->op)
        emit_branch(c, n->first, false, &breaks);
    emit(c, n, (instruction){ OP_LOOP, .arg = top });
    land(c, breaks);
    if (over_keys)
        emit(c, n, (instruction){ OP_POP });
}

static void emit_switch(compiler *c, node *n)
{
    jump_list breaks = 0, *outer_breaks = c->breaks, *otherwise = &breaks;
    emit_statement(c, n->first);
    for (node *branch = n->second; branch; branch = branch->next) {
        if (branch->first)
            emit_branch(c, branch->first, true, &branch->slot);
        else
            otherwise = &branch->slot;
    }
    emit_jump(c, n, OP_JUMP, 0, otherwise);
    c->breaks = &breaks;
    for (node *branch = n->second; branch; branch = branch->next) {
        land(c, branch->slot);
        emit_statement(c, branch->second);
    }
    c->breaks = outer_breaks;
    land(c, breaks);
}

static void emit_leaving(compiler *c, node *n)
{
    if (n->op == TOKEN_BREAK || n->op == TOKEN_CONTINUE) {
        jump_list *list = n->op == TOKEN_BREAK ? c->breaks : c->continues;
        if (!list)
            awk_syntax_error(c->p, n->offset, "error: this is not allowed outside a loop");
        emit_jump(c, n, OP_JUMP, 0, list);
    } else if (n->op == TOKEN_NEXT || n->op == TOKEN_NEXTFILE) {
        if (n->op == TOKEN_NEXT ? !c->may_next : !c->may_next_file)
            awk_syntax_error(c->p, n->offset, "error: this is not allowed in a BEGIN or END action");
        emit(c, n, (instruction){ OP_END, n->op == TOKEN_NEXT ? OUTCOME_NEXT : OUTCOME_NEXT_FILE });
    } else {
        if (n->first)
            emit_value(c, n->first);
        else
            emit_constant(c, n, (value){ 0 });
        emit(c, n, (instruction){ n->op == TOKEN_EXIT ? OP_EXIT : OP_RETURN, .count = n->first != NULL });
    }
}

static void emit_print(compiler *c, node *n)
{
    uint32_t count = emit_list(c, n->first);
    if (n->second)
        emit_value(c, n->second);
    emit(c, n, (instruction){ OP_PRINT, (uint8_t)n->op, (uint8_t)n->slot, .arg = count });
}

static void emit_delete(compiler *c, node *target)
{
    bool one = target->kind == NODE_ELEMENT;
    emit_wanted(c, one ? target->first : target, WANT_ARRAY);
    if (one)
        emit_value(c, target->second);
    emit(c, target, (instruction){ one ? OP_DELETE : OP_CLEAR });
}

static void emit_statement(compiler *c, node *n)
{
    check_depth(c->p, n->offset);
    if (n->kind == NODE_BLOCK) {
        for (node *inner = n->first; inner; inner = inner->next)
            emit_statement(c, inner);
    } else if (n->kind == NODE_IF) {
        emit_choice(c, n->first, n->second, n->third, emit_statement);
    } else if (n->kind == NODE_LOOP || n->kind == NODE_FOR_IN) {
        emit_loop(c, n);
    } else if (n->kind == NODE_SWITCH) {
        emit_switch(c, n);
    } else if (n->kind == NODE_PRINT) {
        emit_print(c, n);
    } else if (n->kind == NODE_DELETE) {
        emit_delete(c, n->first);
    } else if (n->kind == NODE_JUMP) {
        emit_leaving(c, n);
    } else if (n->kind == NODE_ASSIGN || n->kind == NODE_POSTFIX) {
        emit_assignment(c, n, false);
    } else {
        emit_value(c, n);
        emit(c, n, (instruction){ OP_POP });
    }
}

static routine emit_routine(compiler *c, node *statements, const function *f)
{
    uint32_t start = (uint32_t)c->code_len;
    for (node *n = statements; n; n = n->next)
        emit_statement(c, n);
    if (f)
        emit_constant(c, NULL, (value){ 0 });
    emit(c, NULL, (instruction){ f ? OP_RETURN : OP_END });
    return (routine){ start, statements ? (uint32_t)c->code_len - start : 0, f ? f->parameter_count : 0 };
}

void awk_compile(parser *p)
{
    for (bool learned = true; learned;) {
        learned = false;
        for (node *call = p->last_call; call; call = call->earlier_call)
            learned |= learn_from_call(p, call);
        task_poll();
    }
    awk *a = p->a;
    compiler c = { .p = p, .a = a };
    emit(&c, NULL, (instruction){ OP_END }); /* a function that is called from C returns to this */
    for (rule_kind kind = 0; kind < RULE_KINDS; kind++) {
        c.may_next = kind == RULES_MAIN;
        c.may_next_file = kind == RULES_MAIN || kind == RULES_BEGINFILE;
        a->rules[kind] = emit_routine(&c, p->rules[kind], NULL);
    }
    c.may_next = c.may_next_file = true;
    a->functions = task_resize_array(NULL, p->function_count, sizeof *a->functions);
    for (const function *f = p->functions; f; f = f->next)
        a->functions[f->number] = emit_routine(&c, f->body, f);
}
