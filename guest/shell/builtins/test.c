/* test and [. Up to four operands are read by their count, as POSIX says, and more by precedence. */
#include "shell/builtins/builtins.h"

enum { DEEPEST_TEST = 1000 };

typedef struct {
    shell *sh;
    char **at, **end;
    bool failed;
    int depth;
} tester;

static bool either(tester *t);

static bool refuse(tester *t, const char *subject, const char *problem)
{
    if (!t->failed)
        sh_error(t->sh, "%s%s%s", subject ? subject : "", subject ? ": " : "", problem);
    t->failed = true;
    t->at = t->end;
    return false;
}

static bool is_unary(const char *text)
{
    return text[0] == '-' && one_of(text[1], UNARY_TESTS) && !text[2];
}

static bool is_binary(const char *op)
{
    if (*op != '-')
        return op[0] && (op[1] ? one_of(op[0], "=!") && op[1] == '=' && !op[2] : one_of(op[0], "=<>"));
    if (!op[1] || !op[2] || op[3])
        return false;
    return one_of(op[2], op[1] == 'e' ? "qf" : op[1] == 'o' ? "t" : one_of(op[1], "lgn") ? "te" : "");
}

static bool take(tester *t, const char *text)
{
    bool found = t->at < t->end && same(*t->at, text);
    t->at += found;
    return found;
}

static bool unary_test(tester *t)
{
    t->at += 2;
    return sh_test_unary(t->sh, t->at[-2][1], t->at[-1]);
}

static bool binary_test(tester *t)
{
    const char *left = t->at[0], *op = t->at[1], *right = t->at[2];
    t->at += 3;
    if (*op != '-') {
        int order = strcmp(left, right);
        return *op == '=' ? order == 0 : *op == '!' ? order != 0 : *op == '<' ? order < 0 : order > 0;
    }
    if (op[2] == 'f' || (op[2] == 't' && one_of(op[1], "no")))
        return sh_test_files(left, op, right);
    int64_t a, b;
    if (!sh_parse_number(left, &a))
        return refuse(t, left, "integer expression expected");
    return sh_parse_number(right, &b) ? sh_test_numbers(a, op, b) : refuse(t, right, "integer expression expected");
}

static bool term(tester *t)
{
    if (t->at == t->end)
        return refuse(t, NULL, "argument expected");
    if (take(t, "(")) {
        if (++t->depth > DEEPEST_TEST)
            sh_too_deep();
        sh_check_stack();
        bool value = either(t);
        t->depth--;
        return take(t, ")") ? value : refuse(t, NULL, "`)' expected");
    }
    if (t->end - t->at >= 3 && is_binary(t->at[1]))
        return binary_test(t);
    return t->end - t->at >= 2 && is_unary(*t->at) ? unary_test(t) : **t->at++ != 0;
}

static bool negated_term(tester *t)
{
    bool negates = false;
    while (take(t, "!"))
        negates = !negates;
    return term(t) != negates;
}

static bool both(tester *t)
{
    bool value = negated_term(t);
    while (take(t, "-a"))
        value &= negated_term(t);
    return value;
}

static bool either(tester *t)
{
    bool value = both(t);
    while (take(t, "-o"))
        value |= both(t);
    return value;
}

static bool by_count(tester *t, size_t count)
{
    char **arg = t->at;
    if (count < 2) {
        t->at += count;
        return count && **arg;
    }
    if (count == 3 && is_binary(arg[1]))
        return binary_test(t);
    if (count == 3 && (same(arg[1], "-a") || same(arg[1], "-o"))) {
        t->at += 3;
        return arg[1][1] == 'a' ? *arg[0] && *arg[2] : *arg[0] || *arg[2];
    }
    if (count <= 4 && take(t, "!"))
        return !by_count(t, count - 1);
    if (count == 2)
        return is_unary(*arg) ? unary_test(t) : refuse(t, *arg, "unary operator expected");
    if (count <= 4 && same(arg[count - 1], ")") && take(t, "(")) {
        bool value = by_count(t, count - 2);
        take(t, ")");
        return value;
    }
    return count == 3 ? refuse(t, arg[1], "binary operator expected") : either(t);
}

int builtin_test(shell *sh, call *c)
{
    tester t = { sh, c->argv, c->argv + c->argc, false };
    bool value = by_count(&t, c->argc);
    if (t.at < t.end)
        refuse(&t, NULL, "too many arguments");
    return t.failed ? 2 : !value;
}

int builtin_bracket(shell *sh, call *c)
{
    if (!c->argc || !same(c->argv[--c->argc], "]"))
        return 1 + sh_error(sh, "missing `]'");
    return builtin_test(sh, c);
}
