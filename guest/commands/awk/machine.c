/* Runs awk's instructions. Calls between awk's functions do not use the C stack. */
#include "commands/awk/awk.h"
#include "commands/lib/scan.h"

#include <math.h>

enum { DEEPEST_CALLS = 200000, MOST_FIELDS = INT32_MAX / 64 };

#define OUT_OF_LINE __attribute__((noinline)) static

typedef struct {
    const instruction *resume;
    size_t locals; /* the caller's, as an offset in the stack */
} call_frame;

/* Each run that begins from C has a machine of its own, so a stack never moves beneath a builtin. */
typedef struct machine {
    struct machine *next_idle;
    value *stack, *top, *locals;
    size_t capacity;
    call_frame *frames;
    size_t depth, frame_capacity;
} machine;

static const char *name_at_hand(const awk *a)
{
    const string *name = a->origins[a->at - a->code].name;
    return name ? name->data : "";
}

static _Noreturn void fail_on_type(awk *a, const value *cell)
{
    const char *subscript = a->at->op == OP_ELEMENT || a->at->mode == PLACE_ELEMENT ? "[...]" : "";
    if (cell->type == VALUE_ARRAY)
        awk_fail(a, "attempt to use array `%s%s' in a scalar context", name_at_hand(a), subscript);
    awk_fail(a, "attempt to use scalar `%s%s' as an array", name_at_hand(a), subscript);
}

/* Releases from `first` to `end`, and returns `first`. */
static inline value *drop(awk *a, value *first, value *end)
{
    while (end > first)
        release(a, --end);
    return first;
}

/* ---- Reading ---- */

OUT_OF_LINE void prepare_cell(awk *a, value *cell, expectation want)
{
    if (cell->type == VALUE_UNSET && (want == WANT_ARRAY || want == WANT_ARRAY_IF_UNSET))
        *cell = (value){ .array = awk_array_new(), .type = VALUE_ARRAY };
    if (want <= WANT_ARRAY && (want == WANT_ARRAY) != (cell->type == VALUE_ARRAY))
        fail_on_type(a, cell);
    awk_examine(cell);
}

/* Field by field, since a wide load would have to wait for the narrow stores that made the value. */
static inline void copy_value(value *to, const value *from)
{
    value_type type = from->type;
    to->number = from->number;
    to->refs = from->refs;
    to->type = type;
    if (type >= VALUE_STRNUM)
        ++*from->refs;
}

static inline void load(awk *a, value *to, value *cell, expectation want)
{
    if (want == WANT_SCALAR ? cell->type == VALUE_ARRAY || cell->type == VALUE_INPUT : cell->type != VALUE_ARRAY)
        prepare_cell(a, cell, want);
    copy_value(to, cell);
}

static inline void load_element(awk *a, value *operands, expectation want)
{
    value table = operands[0];
    load(a, operands, awk_array_element(a, table.array, &operands[1]), want);
    release(a, &operands[1]);
    release(a, &table);
}

static size_t field_index(awk *a, value *v)
{
    double index = number_of(v);
    if (!(index > -1))
        awk_fail(a, "attempt to access field %.0f", trunc(index));
    return index < MOST_FIELDS ? (size_t)index : MOST_FIELDS;
}

static inline void set_number(awk *a, value *cell, double number)
{
    release(a, cell);
    cell->number = number;
    cell->type = VALUE_NUMBER;
}

/* ---- Arithmetic and text ---- */

static bool is_exact_integer(double x)
{
    return fabs(x) < 0x1p53 && x == trunc(x);
}

static double power(double base, double exponent)
{
    if (!is_exact_integer(exponent))
        return pow(base, exponent);
    double result = 1;
    for (uint64_t left = (uint64_t)fabs(exponent); left; left >>= 1, base *= base)
        result *= left & 1 ? base : 1;
    return exponent < 0 ? 1 / result : result;
}

OUT_OF_LINE double calculate_slowly(awk *a, opcode op, double x, double y)
{
    if (op == OP_POWER)
        return power(x, y);
    if (y == 0)
        awk_fail(a, "division by zero attempted%s", op == OP_REMAINDER ? " in `%'" : "");
    if (op == OP_DIVIDE)
        return x / y;
    return is_exact_integer(x) && is_exact_integer(y) ? copysign((double)((int64_t)x % (int64_t)y), x) : fmod(x, y);
}

static inline double calculate(awk *a, opcode op, double x, double y)
{
    return op == OP_ADD ? x + y : op == OP_SUBTRACT ? x - y : op == OP_MULTIPLY ? x * y : calculate_slowly(a, op, x, y);
}

static inline value *do_arithmetic(awk *a, opcode op, value *top)
{
    double result = calculate(a, op, number_of(&top[-2]), number_of(&top[-1]));
    release(a, &top[-1]);
    set_number(a, &top[-2], result);
    return top - 1;
}

OUT_OF_LINE value *concatenate(awk *a, value *top, size_t count, bool as_subscripts)
{
    value *first = top - count;
    span between = as_subscripts ? variable_text(a, VAR_SUBSEP) : (span){ "", 0 };
    uint64_t len = (uint64_t)between.len * (count - 1);
    for (value *v = first; v < top; v++)
        len += string_of(a, v)->len;
    string *joined = awk_string_new(a, len < INT32_MAX ? (size_t)len : INT32_MAX);
    char *at = joined->data;
    for (value *v = first; v < top; v++) {
        if (v > first)
            at = copy_short(at, between.ptr, between.len);
        at = copy_short(at, v->text->data, v->text->len);
        release(a, v);
    }
    *first = text_value_take(joined, VALUE_STRING);
    return first + 1;
}

/* Puts a number in place of the two values on top. */
static inline value *answer_pair(awk *a, value *top, bool answer)
{
    release(a, &top[-1]);
    set_number(a, &top[-2], answer);
    return top - 1;
}

/* ---- Changing places ---- */

static inline value *open_place(awk *a, const instruction *i, value *locals, value *operands)
{
    value *cell = operands;
    if (i->mode == PLACE_SPECIAL)
        awk_special_will_change(a, i->arg);
    if (i->mode <= PLACE_SPECIAL)
        cell = (i->mode == PLACE_LOCAL ? locals : a->globals) + i->arg;
    else if (i->mode == PLACE_ELEMENT)
        cell = awk_array_element(a, operands[0].array, &operands[1]);
    else if (i->mode == PLACE_FIELD)
        cell = awk_field_to_change(a, field_index(a, operands));
    if (cell->type == VALUE_ARRAY)
        fail_on_type(a, cell);
    return cell;
}

static inline void close_place(awk *a, const instruction *i, value *operands)
{
    if (i->mode == PLACE_SPECIAL)
        awk_special_changed(a, i->arg);
    else if (i->mode == PLACE_FIELD)
        awk_field_changed(a, field_index(a, operands));
}

static inline value *place_operands(const instruction *i, value *top)
{
    return top - (i->mode == PLACE_ELEMENT ? 2 : i->mode >= PLACE_FIELD);
}

OUT_OF_LINE value *change(awk *a, const instruction *i, value *locals, value *top)
{
    bool steps = i->op == OP_INCREMENT || i->op == OP_DECREMENT;
    value *operands = place_operands(i, top), *given = operands - !steps;
    value *cell = open_place(a, i, locals, operands), result = { 0 };
    if (steps) {
        result = number_value(number_of(cell));
        set_number(a, cell, result.number + (i->op == OP_INCREMENT ? 1 : -1));
    } else if (i->op == OP_UPDATE) {
        set_number(a, cell, calculate(a, i->count, number_of(cell), number_of(given)));
    } else if (i->op == OP_APPEND) {
        span more = text_of(a, given);
        *cell = text_value_take(awk_string_append_take(a, string_of(a, cell), more), VALUE_STRING);
    } else {
        assign_take(a, cell, retained(given));
    }
    if (i->keeps && !steps)
        result = retained(cell);
    close_place(a, i, operands);
    top = drop(a, given, top);
    if (i->keeps)
        *top++ = result;
    return top;
}

/* The variable that a statement changes, if it is a plain one that holds a number. Otherwise NULL. */
static inline value *plain_number(awk *a, const instruction *i, value *locals)
{
    if (i->mode > PLACE_LOCAL || i->keeps)
        return NULL;
    value *cell = (i->mode == PLACE_LOCAL ? locals : a->globals) + i->arg;
    return cell->type == VALUE_NUMBER ? cell : NULL;
}

static void store_take(awk *a, const instruction *i, value *locals, value *operands, value v)
{
    assign_take(a, open_place(a, i, locals, operands), v);
    close_place(a, i, operands);
}

OUT_OF_LINE value *substitute(awk *a, const instruction *i, value *locals, value *top)
{
    value *operands = place_operands(i, top), result;
    value subject =
        retained(i->mode == PLACE_FIELD ? awk_field(a, field_index(a, operands)) : open_place(a, i, locals, operands));
    size_t count = awk_substitute(a, operands - 2, &subject, i->count, &result);
    release(a, &subject);
    if (count)
        store_take(a, i, locals, operands, result);
    top = drop(a, operands - 2, top);
    *top = number_value((double)count);
    return top + 1;
}

/* ---- Input and output ---- */

OUT_OF_LINE value *get_line(awk *a, const instruction *i, value *locals, value *top)
{
    value *operands = place_operands(i, top), *first = operands - (i->count != REDIRECT_NONE);
    span text;
    int status;
    if (i->count == REDIRECT_NONE) {
        if (a->phase >= RULES_BEGINFILE)
            awk_fail(a, "non-redirected `getline' is invalid inside a BEGINFILE or ENDFILE rule");
        status = awk_read_main(a, &text);
    } else {
        reader *in = awk_input(a, i->count, first);
        status = !in ? -1 : awk_read_record(a, in, &text) ? 1 : in->error ? -1 : 0;
        if (in && in->error)
            awk_set_errno(a, in->error);
    }
    if (status > 0)
        store_take(a, i, locals, operands, text_value(a, text, VALUE_INPUT));
    top = drop(a, first, top);
    *top = number_value(status);
    return top + 1;
}

OUT_OF_LINE value *print(awk *a, const instruction *i, value *top)
{
    value *name = i->mode ? top - 1 : NULL, *end = top - (i->mode != REDIRECT_NONE), *first = end - i->arg;
    writer *out = i->mode ? awk_output(a, i->mode, name) : a->out;
    if (i->count) {
        a->scratch.len = 0;
        awk_format(a, &a->scratch, text_of(a, first), first + 1, i->arg - 1);
        put(out, a->scratch.ptr, a->scratch.len);
    }
    for (value *v = first; v < end && !i->count; v++) {
        put_span(out, v->type == VALUE_NUMBER ? awk_number_text(a, v->number, VAR_OFMT) : text_of(a, v));
        span after = variable_text(a, v + 1 < end ? VAR_OFS : VAR_ORS);
        if (after.len == 1)
            put_char(out, after.ptr[0]);
        else
            put_span(out, after);
    }
    if (out->fd == 2)
        writer_flush(out);
    if (out->error)
        awk_check_output(a, out, name);
    return drop(a, first, top);
}

/* ---- Calls ---- */

static void reserve_stack(machine *m, size_t more)
{
    size_t used = m->stack ? (size_t)(m->top - m->stack) : 0, locals = m->stack ? (size_t)(m->locals - m->stack) : 0;
    if (used + more <= m->capacity)
        return;
    m->capacity = 2 * used + more;
    m->stack = task_resize_array(m->stack, m->capacity, sizeof *m->stack);
    m->top = m->stack + used;
    m->locals = m->stack + locals;
}

/* Makes the `count` values on top the first locals of `f`, and returns its first instruction. */
OUT_OF_LINE const instruction *enter(awk *a, machine *m, const routine *f, size_t count, const instruction *resume)
{
    task_poll();
    if (m->depth == m->frame_capacity) {
        if (m->depth >= DEEPEST_CALLS)
            awk_fail(a, "function calls are nested more than %d deep; check for endless recursion", DEEPEST_CALLS);
        m->frame_capacity = 2 * m->depth + 16 < DEEPEST_CALLS ? 2 * m->depth + 16 : DEEPEST_CALLS;
        m->frames = task_resize_array(m->frames, m->frame_capacity, sizeof *m->frames);
    }
    reserve_stack(m, f->parameter_count + f->len);
    m->frames[m->depth++] = (call_frame){ resume, (size_t)(m->locals - m->stack) };
    m->locals = m->top - count;
    while (m->top < m->locals + f->parameter_count)
        *m->top++ = (value){ 0 };
    return a->code + f->start;
}

const routine *awk_function_named(awk *a, value *name)
{
    value *number = awk_array_find(a, a->function_numbers, name);
    return number ? &a->functions[(size_t)number->number] : NULL;
}

OUT_OF_LINE const routine *function_named_take(awk *a, value *name)
{
    const routine *f = awk_function_named(a, name);
    if (!f && awk_builtin_named(text_of(a, name)))
        cmd_unsupported(a->c, "@ cannot call the built-in %s; wrap it in a function", name->text->data);
    if (!f)
        awk_fail(a, "function `%s' not defined", string_of(a, name)->data);
    release(a, name);
    return f;
}

OUT_OF_LINE value *call_builtin(awk *a, const instruction *i, value *top)
{
    const awk_builtin *builtin = &awk_builtins[i->arg];
    value result = builtin->run(&(builtin_call){ a, top - i->count, i->count, builtin->variant });
    top = drop(a, top - i->count, top);
    *top = result;
    return top + 1;
}

OUT_OF_LINE value *do_rarer(awk *a, const instruction *i, value *top)
{
    switch (i->op) {
    case OP_DELETE:
        awk_array_delete(a, top[-2].array, &top[-1]);
        return drop(a, top - 2, top);
    case OP_CLEAR:
        awk_array_clear(a, top[-1].array);
        return drop(a, top - 1, top);
    case OP_KEYS:
        assign_take(a, &top[-1], (value){ .keys = awk_array_keys(a, top[-1].array), .type = VALUE_KEYS });
        return top;
    default:
        if (i->count)
            a->status = is_exact_integer(trunc(number_of(&top[-1]))) ? (int)((int64_t)number_of(&top[-1]) & 0xFF) : 1;
        awk_exit(a);
    }
}

/* ---- The loop ---- */

/* Leaves what is still on the stack below m->top. */
static outcome run(awk *a, machine *m, const instruction *next)
{
    value *top = m->top, *locals = m->locals, *cell;
    for (;;) {
        const instruction *i = a->at = next++;
        switch ((opcode)i->op) {
        case OP_CONSTANT:
            copy_value(top++, &a->constants[i->arg]);
            break;
        case OP_GLOBAL:
            load(a, top++, &a->globals[i->arg], i->count);
            break;
        case OP_LOCAL:
            load(a, top++, &locals[i->arg], i->count);
            break;
        case OP_ELEMENT:
            load_element(a, --top - 1, i->count);
            break;
        case OP_FIELD:
            cell = awk_field(a, field_index(a, &top[-1]));
            release(a, &top[-1]);
            copy_value(&top[-1], cell);
            break;
        case OP_FIELD_AT:
            copy_value(top++, awk_field(a, i->arg));
            break;
        case OP_FIELD_COUNT:
            *top++ = number_value((double)awk_field_count(a));
            break;
        case OP_POP:
            release(a, --top);
            break;
        case OP_STORE:
            if ((cell = plain_number(a, i, locals)) && top[-1].type == VALUE_NUMBER)
                cell->number = (--top)->number;
            else
                top = change(a, i, locals, top);
            break;
        case OP_UPDATE:
            if ((cell = plain_number(a, i, locals)) && top[-1].type == VALUE_NUMBER)
                cell->number = calculate(a, i->count, cell->number, (--top)->number);
            else
                top = change(a, i, locals, top);
            break;
        case OP_INCREMENT:
        case OP_DECREMENT:
            if ((cell = plain_number(a, i, locals)))
                cell->number += i->op == OP_INCREMENT ? 1 : -1;
            else
                top = change(a, i, locals, top);
            break;
        case OP_APPEND:
            top = change(a, i, locals, top);
            break;
        case OP_SUBSTITUTE:
            top = substitute(a, i, locals, top);
            break;
        case OP_GETLINE:
            top = get_line(a, i, locals, top);
            break;
        case OP_ADD:
        case OP_SUBTRACT:
        case OP_MULTIPLY:
        case OP_DIVIDE:
        case OP_REMAINDER:
        case OP_POWER:
            top = do_arithmetic(a, i->op, top);
            break;
        case OP_CONCATENATE:
            top = concatenate(a, top, i->arg, i->mode);
            break;
        case OP_MATCH:
            top = answer_pair(a, top, regex_test(awk_regex_of(a, &top[-1]), text_of(a, &top[-2])));
            break;
        case OP_IN:
            top = answer_pair(a, top, awk_array_find(a, top[-1].array, &top[-2]) != NULL);
            break;
        case OP_LOOP:
            task_poll();
            next = a->code + i->arg;
            break;
        case OP_JUMP:
            next = a->code + i->arg;
            break;
        case OP_JUMP_IF:
            top--;
            if ((top->type == VALUE_NUMBER ? top->number != 0 : awk_is_true(top)) == i->mode)
                next = a->code + i->arg;
            release(a, top);
            break;
        case OP_JUMP_COMPARED:
            top -= 2;
            if (top[0].type == VALUE_NUMBER && top[1].type == VALUE_NUMBER) {
                next = compare_numbers(top[0].number, top[1].number) & i->mode ? a->code + i->arg : next;
            } else {
                next = awk_compare(a, &top[0], &top[1]) & i->mode ? a->code + i->arg : next;
                drop(a, top, top + 2);
            }
            break;
        case OP_NEXT_KEY:
            if (top[-1].keys->at == top[-1].keys->count) {
                next = a->code + i->arg;
            } else {
                *top = top[-1].keys->items[top[-1].keys->at++];
                top++;
            }
            break;
        case OP_PRINT:
            top = print(a, i, top);
            break;
        case OP_BUILTIN:
            top = call_builtin(a, i, top);
            break;
        case OP_CALL:
        case OP_CALL_NAMED: {
            const routine *f = i->op == OP_CALL ? &a->functions[i->arg] : function_named_take(a, --top);
            m->top = top;
            next = enter(a, m, f, i->count, next);
            top = m->top;
            locals = m->locals;
            break;
        }
        case OP_RETURN:
            drop(a, locals, --top);
            *locals = *top;
            top = locals + 1;
            next = m->frames[--m->depth].resume;
            locals = m->locals = m->stack + m->frames[m->depth].locals;
            break;
        case OP_END:
            m->top = top;
            return i->mode;
        case OP_DELETE:
        case OP_CLEAR:
        case OP_KEYS:
        case OP_EXIT:
            top = do_rarer(a, i, top);
            break;
        }
    }
}

static machine *take_machine(awk *a, size_t room)
{
    if (a->at && task_stack_low())
        awk_fail(a, "sorts are nested too deeply");
    machine *m = a->idle_machines ? a->idle_machines : task_zalloc(sizeof *m);
    a->idle_machines = m->next_idle;
    reserve_stack(m, room);
    return m;
}

static void return_machine(awk *a, machine *m)
{
    m->top = m->locals = drop(a, m->stack, m->top);
    m->depth = 0;
    m->next_idle = a->idle_machines;
    a->idle_machines = m;
}

outcome awk_run_rules(awk *a, rule_kind kind)
{
    if (!a->rules[kind].len)
        return OUTCOME_DONE;
    const instruction *outer_at = a->at;
    rule_kind outer_phase = a->phase;
    machine *m = take_machine(a, a->rules[kind].len);
    a->phase = kind;
    outcome result = run(a, m, a->code + a->rules[kind].start);
    if (result != OUTCOME_DONE && kind != RULES_MAIN && (kind != RULES_BEGINFILE || result == OUTCOME_NEXT))
        awk_fail(a, "`%s' cannot be called from a BEGIN or END rule", result == OUTCOME_NEXT ? "next" : "nextfile");
    return_machine(a, m);
    a->at = outer_at;
    a->phase = outer_phase;
    return result;
}

value awk_call(awk *a, const routine *function, const value *args, size_t count)
{
    const instruction *outer_at = a->at;
    machine *m = take_machine(a, count);
    for (size_t i = 0; i < count; i++)
        *m->top++ = retained(&args[i]);
    if (run(a, m, enter(a, m, function, count, a->code)) != OUTCOME_DONE)
        awk_fail(a, "`next' and `nextfile' cannot be called from a comparison function");
    value result = *--m->top;
    return_machine(a, m);
    a->at = outer_at;
    return result;
}
