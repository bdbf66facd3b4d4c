/* The values of integer expressions. Numbers have 64 bits and wrap around. */
#include "shell/expand.h"
#include "shell/formula.h"
#include "shell/variables.h"

enum { DEEPEST_VARIABLES = 1024, DEEPEST_OPERANDS = 4000, SHALLOW_OPERANDS = 16 };

typedef struct {
    shell *sh;
    const char *text;
    int variables; /* how many hold the expression, one inside another */
    bool failed;
} calculator;

static int64_t value_of(calculator *c, const formula *f, int depth);
static int64_t value_of_text(calculator *c, const char *text, int depth);

static int64_t complain(calculator *c, const char *token, const char *problem)
{
    if (!c->failed)
        sh_error(c->sh, "%s: %s (error token is \"%s\")", c->text + strspn(c->text, " \t\n"), problem, token);
    c->failed = true;
    return 0;
}

static int64_t power(uint64_t base, uint64_t exponent)
{
    uint64_t result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        result *= exponent & 1 ? base : 1;
    return (int64_t)result;
}

static int64_t apply(calculator *c, const formula *f, int64_t a, int64_t b)
{
    int code = f->op;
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
            return complain(c, f->token, "division by 0");
        if (b == -1)
            return code == '/' ? (int64_t)(0 - x) : 0;
        return code == '/' ? a / b : a % b;
    case '*' | DOUBLED:
        return b < 0 ? complain(c, f->token, "exponent less than 0") : power(x, y);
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

/* Whether the text is only a short decimal number, as most variables' values are. */
static bool is_plain_number(const char *text, int64_t *out)
{
    enum { SAFE_DIGITS = 18 };
    const char *digits = text + (*text == '-'), *at = digits;
    int64_t value = 0;
    for (; is_decimal(*at) && at < digits + SAFE_DIGITS; at++)
        value = value * 10 + (*at - '0');
    *out = digits == text ? value : -value;
    return !*at && at > digits && (*digits != '0' || at == digits + 1);
}

static bool locate(calculator *c, const formula *f, int depth, place *at)
{
    shell *sh = c->sh;
    const variable *v = table_find(*sh_table(sh, TABLE_VARIABLES), f->name);
    bool is_direct = !v || !(v->flags & (VAR_NAMEREF | VAR_ASSOCIATIVE));
    *at = place_of(f->name);
    if (is_direct && f->first) {
        at->key = (array_key){ value_of(c, f->first, depth + 1), f->subscript };
        sh_select_index(sh, at);
    } else if (!c->failed && f->subscript) {
        c->failed = !sh_locate_text(sh, pool_format(&sh->scratch, "%s[%s]", f->name.text, f->subscript), at);
    } else if (!c->failed && !is_direct) {
        c->failed = !sh_locate(sh, f->name, NULL, at);
    }
    return !c->failed;
}

static int64_t value_at(calculator *c, const formula *f, const place *at, int depth)
{
    const char *text = sh_fetch(c->sh, at);
    int64_t value = 0;
    if (!text && c->sh->option[SET_NOUNSET] && !(at->is_element && sh_variable(c->sh, at)))
        sh_fatal(c->sh, "%s: unbound variable", at->name.text);
    if (!text || is_plain_number(text, &value))
        return value;
    if (c->variables == DEEPEST_VARIABLES)
        return complain(c, f->token, "expression recursion level exceeded");
    text = pool_text(&c->sh->scratch, text);
    task_poll();
    c->variables++;
    value = value_of_text(c, text, depth + 1);
    c->variables--;
    return value;
}

static int64_t value_of_variable(calculator *c, const formula *f, int depth)
{
    const variable *v = f->subscript ? NULL : table_find(*sh_table(c->sh, TABLE_VARIABLES), f->name);
    int64_t value;
    place at;
    if (v && v->value && !v->special && is_plain_number(v->value, &value))
        return value;
    return locate(c, f, depth, &at) ? value_at(c, f, &at, depth) : 0;
}

static int64_t assign(calculator *c, const formula *f, int depth)
{
    place at;
    if (!locate(c, f->first, depth, &at))
        return 0;
    int64_t old = f->op == '=' ? 0 : value_at(c, f->first, &at, depth);
    int64_t value = apply(c, f, old, value_of(c, f->second, depth + 1));
    char room[NUMBER_ROOM];
    c->failed = c->failed || !sh_store(c->sh, &at, sh_number_text(room, value), false);
    return f->kind == FORMULA_POSTFIX ? old : value;
}

/* A long sum leans to the left, and is worked through in a loop so that it needs no deep recursion. */
static int64_t value_of_chain(calculator *c, const formula *f, int depth)
{
    size_t count = 0;
    const formula *start = f, *few[4];
    for (; start->kind == FORMULA_BINARY; start = start->first)
        count++;
    const formula **steps = count <= COUNT(few) ? few : pool_take(&c->sh->scratch, count * sizeof(formula *));
    for (size_t i = count; i-- > 0; f = f->first)
        steps[i] = f;
    int64_t value = value_of(c, start, depth + 1);
    for (size_t i = 0; i < count; i++) {
        bool is_decided = steps[i]->op == (value ? '|' | DOUBLED : '&' | DOUBLED);
        value = is_decided ? value != 0 : apply(c, steps[i], value, value_of(c, steps[i]->second, depth + 1));
    }
    return value;
}

static int64_t value_of(calculator *c, const formula *f, int depth)
{
    if (f->kind == FORMULA_NUMBER)
        return f->number;
    if (depth >= SHALLOW_OPERANDS && (depth > DEEPEST_OPERANDS || task_stack_low()))
        return complain(c, f->token, "expression recursion level exceeded");
    switch (f->kind) {
    case FORMULA_VARIABLE:
        return value_of_variable(c, f, depth);
    case FORMULA_UNARY: {
        int64_t value = value_of(c, f->first, depth + 1);
        return f->op == '!' ? !value : f->op == '~' ? ~value : apply(c, f, 0, value);
    }
    case FORMULA_BINARY:
        return value_of_chain(c, f, depth);
    case FORMULA_CHOICE:
        return value_of(c, value_of(c, f->first, depth + 1) ? f->second : f->third, depth + 1);
    default:
        return assign(c, f, depth);
    }
}

static int64_t value_of_text(calculator *c, const char *text, int depth)
{
    const char *outer = c->text, *problem, *token;
    const formula *f = sh_parse_formula(&c->sh->scratch, text, &problem, &token);
    c->text = text;
    int64_t value = f ? value_of(c, f, depth) : complain(c, token, problem);
    c->text = outer;
    return value;
}

bool sh_arithmetic(shell *sh, const char *text, const formula *parsed, int64_t *out)
{
    calculator c = { sh, text, 0, sh->flow != FLOW_ON };
    if (parsed)
        *out = value_of(&c, parsed, 0);
    else if (!is_plain_number(text, out))
        *out = value_of_text(&c, text, 0);
    return !c.failed && !sh->flow;
}

static int64_t calculate(shell *sh, const char *text, const formula *parsed)
{
    int64_t value;
    if (sh_arithmetic(sh, text, parsed, &value))
        return value;
    sh_discard(sh);
    return 0;
}

int64_t sh_calculate(shell *sh, const char *text)
{
    return calculate(sh, text, NULL);
}

int64_t sh_calculate_word(shell *sh, const word *w)
{
    return calculate(sh, w->formula ? w->literal : sh_expand(sh, w, AS_ARITHMETIC), w->formula);
}
