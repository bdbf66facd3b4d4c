/* Integer expressions, evaluated straight from their text. Numbers have 64 bits and wrap around. */
#include "shell/quote.h"
#include "shell/variables.h"

enum { DEEPEST_VARIABLES = 1024 };

typedef struct {
    shell *sh;
    const char *text, *at;
    const char *token;      /* the last one that was read, for messages */
    const char *assignable; /* an assignment may start here */
    int depth;
    int skipping; /* inside the side of && || or ?: that does not count */
    bool failed;
} calculator;

/* An operator is its character, plus one of these if it has two. */
enum { DOUBLED = 0x100, OR_EQUAL = 0x200 };

typedef struct {
    int code, len, rank;
} binary_operator;

static int64_t sequence(calculator *c);
static int64_t choice(calculator *c);
static bool evaluate(shell *sh, const char *text, int depth, int64_t *out);

static char upcoming(calculator *c)
{
    while (*c->at == ' ' || *c->at == '\t' || *c->at == '\n')
        c->at++;
    if (*c->at)
        c->token = c->at;
    return *c->at;
}

static int64_t give_up(calculator *c)
{
    c->failed = true;
    c->at = "";
    return 0;
}

static int64_t complain(calculator *c, const char *problem)
{
    if (!c->failed)
        sh_error(c->sh, "%s: %s (error token is \"%s\")", c->text + strspn(c->text, " \t\n"), problem, c->token);
    return give_up(c);
}

static int64_t literal(calculator *c)
{
    const char *at = c->at;
    uint64_t base = 10, value = 0;
    bool has_base = *at == '0' && (is_name_char(at[1]) || at[1] == '#');
    if (has_base) {
        base = (at[1] | 32) == 'x' ? 16 : 8;
        at += base == 16 ? 2 : 1;
    }
    for (; is_name_char(*at) || *at == '@' || *at == '#'; at++) {
        if (*at == '#') {
            if (has_base || value < 2 || value > 64)
                return complain(c, has_base ? "invalid number" : "invalid arithmetic base");
            if (!is_name_char(at[1]) && at[1] != '@')
                return complain(c, "invalid integer constant");
            base = value;
            value = 0;
            has_base = true;
            continue;
        }
        unsigned digit = *at == '@' ? 62 : *at == '_' ? 63 : sh_digit_value(*at);
        digit += base > 36 && *at >= 'A' && *at <= 'Z' ? 26 : 0;
        if (digit >= base)
            return complain(c, "value too great for base");
        value = value * base + digit;
    }
    c->at = at;
    return (int64_t)value;
}

static int64_t power(uint64_t base, uint64_t exponent)
{
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        result *= exponent & 1 ? base : 1;
    return (int64_t)result;
}

static int64_t apply(calculator *c, int code, int64_t a, int64_t b)
{
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    switch (code) {
    case '+':
        return (int64_t)(x + y);
    case '-':
        return (int64_t)(x - y);
    case '*':
        return (int64_t)(x * y);
    case '/':
    case '%':
        if (b == 0)
            return c->skipping ? 0 : complain(c, "division by 0");
        if (b == -1)
            return code == '/' ? (int64_t)(0 - x) : 0;
        return code == '/' ? a / b : a % b;
    case '*' | DOUBLED:
        return b < 0 ? complain(c, "exponent less than 0") : power(x, y);
    case '<' | DOUBLED:
        return (int64_t)(x << (y & 63));
    case '>' | DOUBLED:
        return a >> (y & 63);
    case '<':
        return a < b;
    case '>':
        return a > b;
    case '<' | OR_EQUAL:
        return a <= b;
    case '>' | OR_EQUAL:
        return a >= b;
    case '=' | DOUBLED:
        return a == b;
    case '!' | OR_EQUAL:
        return a != b;
    case '&':
        return a & b;
    case '^':
        return a ^ b;
    case '|':
        return a | b;
    case '&' | DOUBLED:
        return a && b;
    case '|' | DOUBLED:
        return a || b;
    default:
        return b;
    }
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
        return doubled && code == '*' ? (binary_operator){ code | DOUBLED, 2, 11 } : (binary_operator){ code, 1, 10 };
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

static int64_t value_at(calculator *c, const place *at)
{
    if (c->skipping || c->failed)
        return 0;
    const char *text = sh_fetch(c->sh, at);
    if (!text && c->sh->option[SET_NOUNSET] && !(at->is_element && sh_variable(c->sh, at)))
        sh_fatal(c->sh, "%s: unbound variable", at->name.text);
    int64_t value = 0;
    if (!text || (((*text > '0' && *text <= '9') || (*text == '0' && !text[1])) && sh_parse_number(text, &value)))
        return value;
    if (c->depth == DEEPEST_VARIABLES)
        return complain(c, "expression recursion level exceeded");
    task_poll();
    return evaluate(c->sh, pool_text(&c->sh->scratch, sh_fetch(c->sh, at)), c->depth + 1, &value) ? value : give_up(c);
}

static int64_t store_at(calculator *c, const place *at, int64_t value)
{
    char room[NUMBER_ROOM];
    return c->skipping || c->failed || sh_store(c->sh, at, sh_number_text(room, value), false) ? value : give_up(c);
}

/* A variable, with what may follow it. `step` is 1 or -1 after ++ or --. */
static int64_t named(calculator *c, int step)
{
    const char *start = c->at, *end = start + sh_name_length(start);
    bool has_subscript = *end == '[';
    if (has_subscript && (!(end = sh_closing_bracket(end)) || end++ [-1] == '['))
        return complain(c, "bad array subscript");
    c->at = end;
    place at = { 0 };
    if (!c->skipping) {
        const char *text = pool_copy(&c->sh->scratch, start, (size_t)(end - start));
        if (!(has_subscript ? sh_locate_text(c->sh, text, &at) : sh_locate(c->sh, sh_identifier(text), NULL, &at)))
            return give_up(c);
    }
    if (step)
        return store_at(c, &at, apply(c, '+', value_at(c, &at), step));
    char next = upcoming(c);
    int len = start == c->assignable ? assignment_length(c->at) : 0;
    if (len) {
        int code = len == 3 ? next | DOUBLED : next;
        c->at += len;
        int64_t old = len > 1 ? value_at(c, &at) : 0;
        return store_at(c, &at, apply(c, code, old, choice(c)));
    }
    int64_t value = value_at(c, &at);
    if ((next == '+' || next == '-') && *c->at && c->at[1] == next) {
        c->at += 2;
        store_at(c, &at, apply(c, next, value, 1));
    }
    return value;
}

static int64_t unary(calculator *c)
{
    char first = upcoming(c);
    if (is_decimal(first))
        return literal(c);
    sh_check_stack("an arithmetic expression");
    if (is_name_char(first))
        return named(c, 0);
    if (!one_of(first, "(+-!~"))
        return complain(c, "syntax error: operand expected");
    c->at++;
    if (first == '(') {
        int64_t value = sequence(c);
        if (upcoming(c) != ')')
            return complain(c, "missing `)'");
        c->at++;
        return value;
    }
    if (*c->at == first && one_of(first, "+-") && sh_name_length(c->at + 1 + strspn(c->at + 1, " \t\n"))) {
        c->at++;
        upcoming(c);
        return named(c, first == '+' ? 1 : -1);
    }
    int64_t value = unary(c);
    return first == '!' ? !value : first == '~' ? ~value : apply(c, first, 0, value);
}

static int64_t binary(calculator *c, int least_rank)
{
    int64_t left = unary(c);
    while (upcoming(c)) {
        binary_operator op = operator_at(c->at);
        if (op.rank < least_rank || assignment_length(c->at))
            break;
        c->at += op.len;
        bool skips = op.rank <= 2 && (op.rank == 1) == (left != 0);
        c->skipping += skips;
        sh_check_stack("an arithmetic expression");
        int64_t right = binary(c, op.code == ('*' | DOUBLED) ? op.rank : op.rank + 1);
        c->skipping -= skips;
        left = apply(c, op.code, left, right);
    }
    return left;
}

static int64_t choice(calculator *c)
{
    upcoming(c);
    c->assignable = c->at;
    int64_t condition = binary(c, 1);
    if (*c->at != '?')
        return assignment_length(c->at) ? complain(c, "attempted assignment to non-variable") : condition;
    c->at++;
    sh_check_stack("an arithmetic expression");
    c->skipping += !condition;
    int64_t yes = sequence(c);
    c->skipping -= !condition;
    if (upcoming(c) != ':')
        return complain(c, "`:' expected for conditional expression");
    c->at++;
    c->skipping += !!condition;
    int64_t no = choice(c);
    c->skipping -= !!condition;
    return condition ? yes : no;
}

static int64_t sequence(calculator *c)
{
    int64_t value = choice(c);
    while (upcoming(c) == ',') {
        c->at++;
        value = choice(c);
    }
    return value;
}

static bool evaluate(shell *sh, const char *text, int depth, int64_t *out)
{
    calculator c = { .sh = sh, .text = text, .at = text, .token = text, .depth = depth };
    *out = upcoming(&c) ? sequence(&c) : 0;
    if (*c.at)
        complain(&c, is_name_char(*c.at) || one_of(*c.at, "():!~") ? "syntax error in expression"
                                                                   : "syntax error: invalid arithmetic operator");
    return !c.failed;
}

bool sh_arithmetic(shell *sh, const char *text, int64_t *out)
{
    *out = 0;
    return !sh->flow && evaluate(sh, text, 0, out) && !sh->flow;
}

int64_t sh_calculate(shell *sh, const char *text)
{
    int64_t value;
    if (sh_arithmetic(sh, text, &value))
        return value;
    sh_discard(sh);
    return 0;
}
