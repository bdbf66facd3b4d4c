#include "commands/text/bc.h"

#include <stdlib.h>

enum { MATH, QUIET };
static const cmd_option options[] = {
    [MATH] = { 'l', "mathlib", OPT_FLAG, "set scale=20, and define s, c, a, l, e and j" },
    [QUIET] = { 'q', "quiet", OPT_FLAG, "no effect" },
};

/* Each works with spare digits, shrinks its argument, sums a series, and cuts the result to the caller's scale. */
static const char math_library[] =
    "scale=20\n"
    "define e(x){auto z,h,i,t,v;z=scale;scale=0;if(x>0)h=x/2\n"
    "scale=z+h+25;for(h=0;x*x>.01;h++)x/=2\n"
    "for(t=i=1;t;t=t*x/i++)v+=t\n"
    "while(h--)v*=v;scale=z;return v/1}\n"
    "define l(x){auto z,f,i,t,v;z=scale;if(x<=0)return(1-10^z)/1\n"
    "scale=z+25+scale(x);for(f=2;x>1.1||x<.9;f*=2)x=sqrt(x)\n"
    "t=(x-1)/(x+1);x=t*t;for(i=1;t;i+=2){v+=t/i;t*=x}\n"
    "v*=f;scale=z;return v/1}\n"
    "define a(x){auto z,f,i,t,v;z=scale;scale+=20\n"
    "for(f=1;x*x>.01;f*=2)x/=1+sqrt(1+x*x)\n"
    "t=x;x*=-x;for(i=1;t;i+=2){v+=t/i;t*=x}\n"
    "v*=f;scale=z;return v/1}\n"
    "define s(x){auto z,p,i,t,v;z=scale;scale+=20+length(x)-scale(x)\n"
    "if(x*x>40){p=8*a(1);t=scale;scale=0;x%=p;scale=t}\n"
    "t=x;x*=-x;for(i=2;t;i+=2){v+=t;t=t*x/(i*i+i)}\n"
    "scale=z;return v/1}\n"
    "define c(x){auto z;if(!x)return 1/1;z=scale;scale+=20;x=s(x+2*a(1));scale=z;return x/1}\n"
    "define j(n,x){auto z,i,t,v;z=scale;scale=0;n/=1;i=sqrt(x*x)/1;if(n<0){n=-n;x=-x}\n"
    "scale=z+20+i;x/=2;t=1;for(i=1;i<=n;i++)t=t*x/i\n"
    "x*=-x;for(i=1;t;i++){v+=t;t=t*x/(i*(i+n))}\n"
    "scale=z;return v/1}\n";

enum { MOST_ELEMENTS = 1 << 24, MOST_SCALE = 1 << 28 };

typedef enum { GO_ON, BREAK, CONTINUE, RETURN, FAILED } flow;

typedef struct {
    bc_parser parser;
    bc_name *last, *function;
    size_t scale, column, line_length;
    uint32_t ibase, obase;
    flow flow;
    bignum result;
    reader *input;
} machine;

/* Gives up the rest of the line. The value is a 0 to unwind with. */
static bignum fail(machine *m, const char *format, const char *name)
{
    writer errors = { .fd = 2 };
    writer_flush(&m->parser.c->out);
    if (m->flow != FAILED) {
        put_format(&errors, "Runtime error (func=%s): ", m->function ? m->function->text : "(main)");
        put_format(&errors, format, name);
        put_char(&errors, '\n');
    }
    writer_finish(&errors);
    m->flow = FAILED;
    return (bignum){ 0 };
}

static void print_text(machine *m, span text, bool escapes)
{
    static const char letters[] = "abfnqrt\\", meanings[] = "\a\b\f\n\"\r\t\\";
    writer *out = &m->parser.c->out;
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        if (c == '\\' && escapes) {
            const char *letter = ++i < text.len ? memchr(letters, text.ptr[i], sizeof letters - 1) : NULL;
            if (!letter)
                continue;
            c = meanings[letter - letters];
        }
        m->column = c == '\n' ? 0 : m->column + 1;
        if (m->line_length && m->column == m->line_length - 1) {
            put_text(out, "\\\n");
            m->column = 1;
        }
        put_char(out, c);
    }
    if (out->error)
        cmd_exit(m->parser.c, 1);
}

static void print_number(machine *m, bignum value, const char *ending)
{
    str text = { 0 };
    big_free(m->last->value);
    m->last->value = big_copy(&value);
    big_format(&text, value, m->obase);
    str_add_text(&text, ending);
    if (m->flow != FAILED)
        print_text(m, str_span(&text), false);
    str_free(&text);
}

static int64_t take_integer(bignum n, int64_t least, int64_t most)
{
    int64_t value = big_to_integer(&n);
    big_free(n);
    return value < least ? least : value > most ? most : value;
}

static bignum load(const machine *m, const bc_node *target, size_t index)
{
    const bc_name *name = target->name;
    if (target->kind == BC_ELEMENT)
        return index < name->array->count ? big_copy(&name->array->items[index]) : (bignum){ 0 };
    if (name->kind == NAME_PLAIN)
        return big_copy(&name->value);
    return big_from_integer(name->kind == NAME_SCALE   ? (int64_t)m->scale
                            : name->kind == NAME_IBASE ? m->ibase
                                                       : m->obase);
}

static void store(machine *m, const bc_node *target, size_t index, bignum value)
{
    bc_name *name = target->name;
    bc_array *array = name->array;
    if (target->kind == BC_ELEMENT && index >= array->count) {
        size_t count = index + index / 2 + 8;
        array->items = task_resize_array(array->items, count, sizeof *array->items);
        while (array->count < count)
            array->items[array->count++] = (bignum){ 0 };
    }
    if (target->kind == BC_ELEMENT || name->kind == NAME_PLAIN) {
        bignum *place = target->kind == BC_ELEMENT ? &array->items[index] : &name->value;
        big_free(*place);
        *place = value;
    } else if (name->kind == NAME_SCALE) {
        m->scale = (size_t)take_integer(value, 0, MOST_SCALE);
    } else if (name->kind == NAME_IBASE) {
        m->ibase = (uint32_t)take_integer(value, 2, 36);
    } else {
        m->obase = (uint32_t)take_integer(value, 2, INT32_MAX);
    }
}

static bignum raise(machine *m, bignum base, bignum exponent)
{
    if (exponent.scale)
        cmd_warn(m->parser.c,
                 "warning: non-zero scale in exponent, which is cut to a whole number; use e(y*l(x)) with -l");
    int64_t power = take_integer(exponent, -INT64_MAX, INT64_MAX);
    size_t scale = larger(m->scale, base.scale);
    if (llabs(power) == INT64_MAX || (base.scale && (uint64_t)llabs(power) > MOST_SCALE / base.scale))
        return fail(m, "exponent too large in raise", NULL);
    if (power < 0 && !base.len)
        return fail(m, "Divide by zero", NULL);
    bignum result = big_power(base, (uint64_t)llabs(power));
    return power < 0 ? big_divide(big_from_integer(1), result, m->scale)
                     : big_rescale(result, smaller(result.scale, scale));
}

static bignum calculate(machine *m, int sign, bignum a, bignum b)
{
    if ((sign == '/' || sign == '%') && !b.len)
        return fail(m, sign == '/' ? "Divide by zero" : "Modulo by zero", NULL);
    switch (sign) {
    case '+':
        return big_add(a, b);
    case '-':
        return big_add(a, big_negate(b));
    case '*':
        return big_rescale(big_multiply(a, b), smaller(a.scale + b.scale, larger(m->scale, larger(a.scale, b.scale))));
    case '/':
        return big_divide(a, b, m->scale);
    case '%':
        return big_remainder(a, b, m->scale);
    case '^':
        return raise(m, a, b);
    default:
        a = big_add(a, big_negate(b));
        big_free(a);
        if (a.negative)
            return big_from_integer(sign == '<' || sign == BC_AT_MOST || sign == BC_UNEQUAL);
        return big_from_integer(a.len ? sign == '>' || sign == BC_AT_LEAST || sign == BC_UNEQUAL
                                      : sign >= BC_AT_MOST && sign <= BC_EQUAL);
    }
}

static bignum evaluate(machine *m, const bc_node *node);
static void execute(machine *m, const bc_node *node);

static bool holds(machine *m, const bc_node *node)
{
    bignum value = evaluate(m, node);
    big_free(value);
    return value.len;
}

static size_t index_of(machine *m, const bc_node *target)
{
    int64_t index = target->kind == BC_ELEMENT ? take_integer(evaluate(m, target->a), -1, MOST_ELEMENTS) : 0;
    if (index >= 0 && index < MOST_ELEMENTS)
        return (size_t)index;
    fail(m, "Array %s subscript out of bounds.", target->name->text);
    return 0;
}

static bignum assign(machine *m, const bc_node *node)
{
    size_t index = index_of(m, node->a);
    bignum before = node->sign == '=' ? (bignum){ 0 } : load(m, node->a, index);
    bignum value = node->b ? evaluate(m, node->b) : big_from_integer(1);
    if (node->sign != '=')
        value = calculate(m, node->sign, big_copy(&before), value);
    if (m->flow != FAILED)
        store(m, node->a, index, big_copy(&value));
    big_free(node->postfix ? value : before);
    return node->postfix ? before : value;
}

/* Scope is dynamic: a call swaps these with what the names hold, and swaps them back at its end. */
typedef struct binding {
    struct binding *next;
    const bc_node *declared;
    bignum value;
    bc_array *array;
} binding;

static binding *bind(machine *m, binding *others, const bc_node *declared, const bc_node *argument)
{
    binding *b = task_alloc(sizeof *b);
    *b = (binding){ .next = others, .declared = declared };
    if (declared->kind == BC_NAME) {
        b->value = argument ? evaluate(m, argument) : b->value;
        return b;
    }
    bc_array *given = argument && argument->kind == BC_ARRAY ? argument->name->array : NULL;
    if (argument && !given)
        fail(m, "Parameter type mismatch, parameter %s.", declared->name->text);
    b->array = declared->kind == BC_ARRAY_REFERENCE && given ? given : task_zalloc(sizeof *b->array);
    if (given && given != b->array) {
        b->array->items = task_resize_array(NULL, given->count + 1, sizeof *given->items);
        for (; b->array->count < given->count; b->array->count++)
            b->array->items[b->array->count] = big_copy(&given->items[b->array->count]);
    }
    return b;
}

/* Returns the list reversed, which is the order that undoes it. */
static binding *swap_bindings(binding *b)
{
    binding *reversed = NULL;
    while (b) {
        bc_name *name = b->declared->name;
        binding held = *b;
        if (b->array) {
            b->array = name->array;
            name->array = held.array;
        } else {
            b->value = name->value;
            name->value = held.value;
        }
        b->next = reversed;
        reversed = b;
        b = held.next;
    }
    return reversed;
}

static void free_bindings(binding *b)
{
    for (binding *next; b; b = next) {
        if (b->declared->kind == BC_ARRAY) {
            while (b->array->count)
                big_free(b->array->items[--b->array->count]);
            task_free(b->array->items);
            task_free(b->array);
        }
        big_free(b->value);
        next = b->next;
        task_free(b);
    }
}

static bignum call(machine *m, const bc_node *node)
{
    bc_name *function = node->name, *caller = m->function;
    if (!function->body)
        return fail(m, "Function %s not defined.", function->text);
    binding *bindings = NULL;
    const bc_node *declared = function->parameters, *argument = node->a;
    for (; declared && argument; declared = declared->next, argument = argument->next)
        bindings = bind(m, bindings, declared, argument);
    if (declared || argument)
        fail(m, "Parameter number mismatch", NULL);
    for (declared = function->locals; declared; declared = declared->next)
        bindings = bind(m, bindings, declared, NULL);
    bindings = swap_bindings(bindings);
    m->function = function;
    execute(m, function->body);
    m->function = caller;
    free_bindings(swap_bindings(bindings));
    if (m->flow != RETURN)
        return (bignum){ 0 };
    m->flow = GO_ON;
    return m->result;
}

static bignum read_number(machine *m)
{
    span line = { 0 };
    while (!line.len)
        if (!read_line(m->input, '\n', &line))
            return fail(m, "read() found no number", NULL);
    char *text = task_memdup(line.ptr, line.len), *digits = text + strspn(text, " \t+-");
    bignum value = big_parse((span){ digits, strspn(digits, "0123456789ABCDEF.") }, m->ibase);
    value = digits > text && digits[-1] == '-' ? big_negate(value) : value;
    task_free(text);
    return value;
}

static bignum apply_builtin(machine *m, int kind, bignum n)
{
    if (kind == BC_SQRT && n.negative)
        return fail(m, "Square root of a negative number", NULL);
    if (kind == BC_SQRT) {
        bignum one = big_from_integer(1);
        bool is_one = !big_compare(&n, &one);
        big_free(is_one ? n : one);
        return is_one ? one : big_sqrt(n, larger(m->scale, n.scale));
    }
    size_t count = kind == BC_SCALE_OF ? n.scale : larger(larger(big_digit_count(&n), n.scale), 1);
    big_free(n);
    return big_from_integer((int64_t)count);
}

static bignum evaluate(machine *m, const bc_node *node)
{
    if (m->flow == FAILED || task_stack_low())
        return fail(m, "nested too deeply", NULL);
    switch (node->kind) {
    case BC_NUMBER:
        return big_parse(node->text, m->function && m->function->is_library ? 10 : m->ibase);
    case BC_NAME:
    case BC_ELEMENT:
        return load(m, node, index_of(m, node));
    case BC_ARRAY:
        return fail(m, "%s[] is an array, not a number", node->name->text);
    case BC_ASSIGN:
    case BC_INCREMENT:
        return assign(m, node);
    case BC_CALL:
        return call(m, node);
    case BC_READ:
        return read_number(m);
    case '(':
        return evaluate(m, node->a);
    case BC_NEGATE:
        return big_negate(evaluate(m, node->a));
    case '!':
        return big_from_integer(!holds(m, node->a));
    case BC_AND:
        return big_from_integer(holds(m, node->a) && holds(m, node->b));
    case BC_OR:
        return big_from_integer(holds(m, node->a) || holds(m, node->b));
    default: {
        bignum first = evaluate(m, node->a);
        return node->b ? calculate(m, node->kind, first, evaluate(m, node->b)) : apply_builtin(m, node->kind, first);
    }
    }
}

static void run_loop(machine *m, const bc_node *node)
{
    if (node->a)
        holds(m, node->a);
    while (m->flow == GO_ON && (!node->b || holds(m, node->b))) {
        task_poll();
        execute(m, node->body);
        m->flow = m->flow == CONTINUE ? GO_ON : m->flow;
        if (node->c && m->flow == GO_ON)
            holds(m, node->c);
    }
    m->flow = m->flow == BREAK ? GO_ON : m->flow;
}

static void execute_one(machine *m, const bc_node *node)
{
    switch (node->kind) {
    case BC_SHOW:
        if (node->a->kind == BC_ASSIGN || (node->a->kind == BC_CALL && node->a->name->is_void))
            holds(m, node->a);
        else
            print_number(m, evaluate(m, node->a), "\n");
        break;
    case BC_STRING:
        print_text(m, node->text, false);
        break;
    case BC_PRINT:
        for (const bc_node *item = node->a; item && m->flow == GO_ON; item = item->next) {
            if (item->kind == BC_STRING)
                print_text(m, item->text, true);
            else
                print_number(m, evaluate(m, item), "");
        }
        break;
    case '{':
        execute(m, node->a);
        break;
    case BC_IF:
        execute(m, holds(m, node->a) ? node->b : node->c);
        break;
    case BC_FOR:
    case BC_WHILE:
        run_loop(m, node);
        break;
    case BC_BREAK:
    case BC_CONTINUE:
        m->flow = node->kind == BC_BREAK ? BREAK : CONTINUE;
        break;
    case BC_RETURN:
        m->result = node->a ? evaluate(m, node->a) : (bignum){ 0 };
        m->flow = m->flow == FAILED ? FAILED : RETURN;
        break;
    case BC_HALT:
        cmd_exit(m->parser.c, 0);
    default:
        break;
    }
}

static void execute(machine *m, const bc_node *node)
{
    if (task_stack_low())
        fail(m, "nested too deeply", NULL);
    for (task_poll(); node && m->flow == GO_ON; node = node->next)
        execute_one(m, node);
}

static void run_program(machine *m, reader *in, const char *path)
{
    m->parser.in = in;
    m->parser.path = path;
    m->parser.line = 1;
    for (bc_node *statements; bc_parse_line(&m->parser, &statements); m->flow = GO_ON) {
        execute(m, statements);
        bc_free(statements);
    }
}

static int bc_run(cmd *c)
{
    reader input = need_input(c, "-");
    machine m = { .parser.c = c, .ibase = 10, .obase = 10, .line_length = 70, .input = &input };
    const char *length = env_get("BC_LINE_LENGTH");
    if (length && (strtol(length, NULL, 10) == 0 || strtol(length, NULL, 10) > 2))
        m.line_length = (size_t)strtol(length, NULL, 10);
    bc_intern(&m.parser, "scale")->kind = NAME_SCALE;
    bc_intern(&m.parser, "ibase")->kind = NAME_IBASE;
    bc_intern(&m.parser, "obase")->kind = NAME_OBASE;
    m.last = bc_intern(&m.parser, "last");
    if (opt_flag(c, MATH)) {
        m.parser.in_library = true;
        run_program(&m, &(reader){ .buffer = (char *)math_library, .end = sizeof math_library - 1, .at_end = true },
                    "-l");
        m.parser.in_library = false;
    }
    for (int i = 0; i < c->argc; i++) {
        reader in = need_input(c, c->argv[i]);
        run_program(&m, &in, c->argv[i]);
        cmd_close(c, c->argv[i], &in);
    }
    run_program(&m, &input, "(standard_in)");
    return c->status;
}

const command cmd_bc = { "bc",
                         "[OPTION]... [FILE]...",
                         "Calculate with numbers of any size, from the files and then standard input.",
                         options,
                         COUNT(options),
                         bc_run,
                         .stack_size = 1 << 20 };
