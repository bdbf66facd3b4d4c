#include "shell/formula.h"
#include "shell/quote.h"

enum { DEEPEST_FORMULA = 1000, POWER_RANK = 11 };

typedef struct {
    pool *pool;
    const char *at;
    const char *token;      /* the last one that was read */
    const char *assignable; /* an assignment may start here */
    const char *problem;
    int depth;
} reading;

typedef struct {
    int code, len, rank;
} binary_operator;

static const formula *read_sequence(reading *r);
static const formula *read_choice(reading *r);
static const formula *read_power(reading *r);

static char upcoming(reading *r)
{
    while (*r->at == ' ' || *r->at == '\t' || *r->at == '\n')
        r->at++;
    if (*r->at)
        r->token = r->at;
    return *r->at;
}

/* The text then seems to end, so no caller must check. */
static const formula *complain(reading *r, const char *problem)
{
    r->problem = r->problem ? r->problem : problem;
    r->at = "";
    return NULL;
}

static formula *combine(reading *r, int kind, int op, const formula *first, const formula *second)
{
    formula *f = pool_take(r->pool, sizeof *f);
    f->kind = kind;
    f->op = op;
    f->first = first;
    f->second = second;
    f->token = r->token;
    return f;
}

static const formula *constant(reading *r, int64_t number)
{
    formula *f = combine(r, FORMULA_NUMBER, 0, NULL, NULL);
    f->number = number;
    return f;
}

static const formula *read_literal(reading *r)
{
    const char *at = r->at;
    uint64_t base = 10, value = 0;
    bool has_base = *at == '0' && (is_name_char(at[1]) || at[1] == '#');
    if (has_base) {
        base = (at[1] | 32) == 'x' ? 16 : 8;
        at += base == 16 ? 2 : 1;
    }
    for (; is_name_char(*at) || *at == '@' || *at == '#'; at++) {
        if (*at == '#') {
            if (has_base || value < 2 || value > 64)
                return complain(r, has_base ? "invalid number" : "invalid arithmetic base");
            if (!is_name_char(at[1]) && at[1] != '@')
                return complain(r, "invalid integer constant");
            base = value;
            value = 0;
            has_base = true;
            continue;
        }
        unsigned digit = *at == '@' ? 62 : *at == '_' ? 63 : sh_digit_value(*at);
        digit += base > 36 && *at >= 'A' && *at <= 'Z' ? 26 : 0;
        if (digit >= base)
            return complain(r, "value too great for base");
        value = value * base + digit;
    }
    r->at = at;
    return constant(r, (int64_t)value);
}

/* The rank is 0 if there is none. */
static binary_operator operator_at(const char *at)
{
    int code = (unsigned char)*at;
    bool doubled = code && at[1] == *at;
    switch (code) {
    case '|':
        return doubled ? (binary_operator){ code | DOUBLED, 2, 1 } : (binary_operator){ code, 1, 3 };
    case '&':
        return doubled ? (binary_operator){ code | DOUBLED, 2, 2 } : (binary_operator){ code, 1, 5 };
    case '^':
        return (binary_operator){ code, 1, 4 };
    case '=':
    case '!':
        return (binary_operator){ code | (code == '=' ? DOUBLED : OR_EQUAL), 2, at[1] == '=' ? 6 : 0 };
    case '<':
    case '>':
        if (doubled)
            return (binary_operator){ code | DOUBLED, 2, 8 };
        return at[1] == '=' ? (binary_operator){ code | OR_EQUAL, 2, 7 } : (binary_operator){ code, 1, 7 };
    case '+':
    case '-':
        return (binary_operator){ code, 1, 9 };
    case '*':
    case '/':
    case '%':
        return doubled && code == '*' ? (binary_operator){ code | DOUBLED, 2, POWER_RANK }
                                      : (binary_operator){ code, 1, 10 };
    default:
        return (binary_operator){ 0 };
    }
}

/* The length of the assignment operator at `at`, or 0. */
static int assignment_length(const char *at)
{
    if (*at == '=')
        return at[1] != '=';
    if (*at == '<' || *at == '>')
        return at[1] == *at && at[2] == '=' ? 3 : 0;
    return *at && at[1] == '=' && one_of(*at, "+-*/%&^|") ? 2 : 0;
}

/* In WebAssembly a frame may take none of the stack that sh_check_stack() watches, so the depth is counted too. */
static const formula *read_nested(reading *r, const formula *(*read)(reading *r))
{
    if (++r->depth > DEEPEST_FORMULA)
        sh_too_deep();
    sh_check_stack();
    const formula *f = read(r);
    r->depth--;
    return f;
}

static const formula *read_variable(reading *r)
{
    size_t len = sh_name_length(r->at);
    formula *f = combine(r, FORMULA_VARIABLE, 0, NULL, NULL);
    f->name = sh_identifier(pool_copy(r->pool, r->at, len));
    f->subscript = NULL;
    r->at += len;
    if (*r->at != '[')
        return f;
    const char *close = sh_closing_bracket(r->at), *problem, *token;
    if (!close || close == r->at + 1)
        return complain(r, "bad array subscript");
    f->subscript = pool_copy(r->pool, r->at + 1, (size_t)(close - r->at - 1));
    sh_check_stack();
    f->first = sh_parse_formula(r->pool, f->subscript, &problem, &token);
    r->at = close + 1;
    return f;
}

/* A variable, with an assignment or a step that follows it. */
static const formula *read_named(reading *r)
{
    bool is_assignable = r->at == r->assignable;
    const formula *target = read_variable(r);
    char next = upcoming(r);
    int len = is_assignable ? assignment_length(r->at) : 0;
    if (len) {
        r->at += len;
        return combine(r, FORMULA_ASSIGN, len == 3 ? next | DOUBLED : next, target, read_nested(r, read_choice));
    }
    if ((next != '+' && next != '-') || r->at[1] != next)
        return target;
    r->at += 2;
    return combine(r, FORMULA_POSTFIX, next, target, constant(r, 1));
}

static const formula *read_unary(reading *r)
{
    char first = upcoming(r);
    if (is_decimal(first))
        return read_literal(r);
    if (is_name_char(first))
        return read_named(r);
    if (!one_of(first, "(+-!~"))
        return complain(r, "syntax error: operand expected");
    r->at++;
    if (first == '(') {
        const formula *inner = read_nested(r, read_sequence);
        if (upcoming(r) != ')')
            return complain(r, "missing `)'");
        r->at++;
        return inner;
    }
    if (*r->at == first && one_of(first, "+-") && sh_name_length(r->at + 1 + strspn(r->at + 1, " \t\n"))) {
        r->at++;
        upcoming(r);
        const formula *target = read_variable(r);
        return combine(r, FORMULA_ASSIGN, first, target, constant(r, 1));
    }
    return combine(r, FORMULA_UNARY, first, read_nested(r, read_unary), NULL);
}

static const formula *read_binary(reading *r, int least_rank)
{
    const formula *left = read_unary(r);
    while (upcoming(r)) {
        binary_operator op = operator_at(r->at);
        if (op.rank < least_rank || assignment_length(r->at))
            break;
        r->at += op.len;
        upcoming(r);
        formula *joined = combine(r, FORMULA_BINARY, op.code, left, NULL);
        joined->second = op.rank == POWER_RANK ? read_nested(r, read_power) : read_binary(r, op.rank + 1);
        left = joined;
    }
    return left;
}

static const formula *read_power(reading *r)
{
    return read_binary(r, POWER_RANK);
}

static const formula *read_choice(reading *r)
{
    upcoming(r);
    r->assignable = r->at;
    const formula *condition = read_binary(r, 1);
    if (*r->at != '?')
        return assignment_length(r->at) ? complain(r, "attempted assignment to non-variable") : condition;
    r->at++;
    formula *choice = combine(r, FORMULA_CHOICE, 0, condition, read_nested(r, read_sequence));
    if (upcoming(r) != ':')
        return complain(r, "`:' expected for conditional expression");
    r->at++;
    choice->third = read_nested(r, read_choice);
    return choice;
}

static const formula *read_sequence(reading *r)
{
    const formula *all = read_choice(r);
    while (upcoming(r) == ',') {
        r->at++;
        all = combine(r, FORMULA_BINARY, ',', all, read_choice(r));
    }
    return all;
}

const formula *sh_parse_formula(pool *p, const char *text, const char **problem, const char **token)
{
    reading r = { p, text, text, NULL, NULL, 0 };
    const formula *f = upcoming(&r) ? read_sequence(&r) : constant(&r, 0);
    if (*r.at)
        complain(&r, is_name_char(*r.at) || one_of(*r.at, "():!~") ? "syntax error in expression"
                                                                   : "syntax error: invalid arithmetic operator");
    *problem = r.problem;
    *token = r.token;
    return r.problem ? NULL : f;
}
