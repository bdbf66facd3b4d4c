/* Recovers from bytecode how an instruction's operand was written, such as "order.items[0].map". Part of engine.c. */

enum { LONGEST_CHAIN = 12 };

typedef struct {
    int offset;
    int depth;      /* of the stack before it; only differences within one expression mean anything */
    int previous;   /* the instruction that leads here, or -1 */
    int first_jump; /* the first instruction that jumps here, or -1 */
} step;

/* A function's instructions, up to and including the one that failed. */
typedef struct {
    JSContext *ctx;
    const JSFunctionBytecode *code;
    step *steps;
    int count;
} trail;

static const uint8_t *instruction(const trail *t, int index)
{
    return t->code->byte_code_buf + t->steps[index].offset;
}

static int popped(const uint8_t *in)
{
    JSOpCode info = short_opcode_info(in[0]);
    if (info.fmt == OP_FMT_npop || info.fmt == OP_FMT_npop_u16)
        return info.n_pop + (int)get_u16(in + 1);
    return info.n_pop + (info.fmt == OP_FMT_npopx ? in[0] - OP_call0 : 0);
}

static int depth_after(const trail *t, int index)
{
    const uint8_t *in = instruction(t, index);
    return t->steps[index].depth - popped(in) + short_opcode_info(in[0]).n_push;
}

/* How far the instruction may jump, from its own start. 0 if it does not. */
static int jump_of(const uint8_t *in)
{
    int format = short_opcode_info(in[0]).fmt;
    if (format == OP_FMT_label8)
        return 1 + (int8_t)in[1];
    if (format == OP_FMT_label16)
        return 1 + (int16_t)get_u16(in + 1);
    return format == OP_FMT_label ? 1 + (int32_t)get_u32(in + 1) : 0;
}

static bool never_goes_on(uint8_t op)
{
    return op == OP_goto || op == OP_goto8 || op == OP_goto16 || op == OP_return || op == OP_return_undef;
}

/* `end` is an offset just after some byte of the failed instruction. Returns false when memory runs out. */
static bool trail_follow(trail *t, int end)
{
    int *jumps = calloc((size_t)end, sizeof *jumps); /* by offset: 1 + the first instruction that jumps there */
    t->steps = malloc((size_t)end * sizeof *t->steps);
    for (int at = 0; jumps && t->steps && at < end; t->count++) {
        const uint8_t *in = t->code->byte_code_buf + at;
        int previous = t->count - 1, jump = jump_of(in);
        if (jumps[at] && never_goes_on(*instruction(t, previous)))
            previous = jumps[at] - 1;
        t->steps[t->count] = (step){ at, previous < 0 ? 0 : depth_after(t, previous), previous, jumps[at] - 1 };
        if (jump > 0 && at + jump < end && !jumps[at + jump])
            jumps[at + jump] = t->count + 1;
        at += short_opcode_info(in[0]).size;
    }
    free(jumps);
    return t->count > 0;
}

static void put_atom(const trail *t, DynBuf *out, const char *before, JSAtom name)
{
    char text[ATOM_GET_STR_BUF_SIZE];
    dbuf_printf(out, "%s%s", before, JS_AtomGetStr(t->ctx, text, sizeof text, name));
}

/* The variable that the instruction leaves in the `nth` place of those that it pushes, or JS_ATOM_NULL. */
static JSAtom variable_of(const JSFunctionBytecode *code, const uint8_t *in, int nth)
{
    int index, first_local = code->arg_count;
    switch (short_opcode_info(in[0]).fmt) {
    case OP_FMT_var_ref:
        return code->closure_var[get_u16(in + 1)].var_name;
    case OP_FMT_none_var_ref:
        return code->closure_var[(in[0] - OP_get_var_ref0) % 4].var_name;
    case OP_FMT_arg:
        index = (int)get_u16(in + 1);
        break;
    case OP_FMT_none_arg:
        index = (in[0] - OP_get_arg0) % 4;
        break;
    case OP_FMT_loc:
        index = first_local + (int)get_u16(in + 1);
        break;
    case OP_FMT_loc8:
        index = first_local + in[1];
        break;
    case OP_FMT_none_loc:
        index = first_local + (in[0] == OP_get_loc0_loc1 ? nth : (in[0] - OP_get_loc0) % 4);
        break;
    default:
        return in[0] == OP_get_var || in[0] == OP_get_var_undef ? get_u32(in + 1) : JS_ATOM_NULL;
    }
    return code->vardefs ? code->vardefs[index].var_name : JS_ATOM_NULL;
}

/* The instruction that last wrote the stack's `slot` before instruction `index`, or -1 if two branches may have. */
static int writer_of(const trail *t, int index, int slot)
{
    for (int at; (at = t->steps[index].previous) >= 0; index = at) {
        const uint8_t *in = instruction(t, at);
        if (t->steps[at].depth - popped(in) > slot)
            continue;
        int jump = t->steps[index].first_jump;
        return jump >= 0 && jump != at && depth_after(t, jump) == slot + 1 ? -1 : at;
    }
    return -1;
}

static void put_operand(const trail *t, DynBuf *out, int index, int slot, int budget);

static void put_key(const trail *t, DynBuf *out, int index, int slot, int budget)
{
    int writer = writer_of(t, index, slot);
    if (writer >= 0 && *instruction(t, writer) == OP_push_atom_value) {
        put_atom(t, out, ".", get_u32(instruction(t, writer) + 1));
        return;
    }
    bool is_private = *instruction(t, index) == OP_get_private_field;
    dbuf_putstr(out, is_private ? "." : "[");
    put_operand(t, out, index, slot, budget);
    dbuf_putstr(out, is_private ? "" : "]");
}

static void put_simple(const trail *t, DynBuf *out, const uint8_t *in, int nth)
{
    JSAtom variable = variable_of(t->code, in, nth);
    if (variable != JS_ATOM_NULL)
        put_atom(t, out, "", variable);
    else if (short_opcode_info(in[0]).fmt == OP_FMT_none_int || in[0] == OP_push_i8)
        dbuf_printf(out, "%d", in[0] == OP_push_i8 ? (int8_t)in[1] : in[0] - OP_push_0);
    else if (in[0] == OP_push_atom_value)
        put_atom(t, out, "\"", get_u32(in + 1)), dbuf_putc(out, '"');
    else if (in[0] == OP_null || in[0] == OP_undefined)
        dbuf_putstr(out, in[0] == OP_null ? "null" : "undefined");
    else
        dbuf_putstr(out, in[0] == OP_push_this ? "this" : "(intermediate value)");
}

static void put_operand(const trail *t, DynBuf *out, int index, int slot, int budget)
{
    static const uint8_t unknown = OP_nop;
    int at = budget > 0 ? writer_of(t, index, slot) : -1;
    const uint8_t *in = at < 0 ? &unknown : instruction(t, at);
    int base = at < 0 ? slot : t->steps[at].depth - popped(in);
    bool keeps_object = in[0] == OP_get_field2 || in[0] == OP_get_array_el2;
    if (in[0] == OP_dup || in[0] == OP_to_object || (keeps_object && slot == base)) {
        put_operand(t, out, at, base, budget - 1);
    } else if (in[0] == OP_get_field || in[0] == OP_get_field2 || in[0] == OP_get_length) {
        put_operand(t, out, at, base, budget - 1);
        put_atom(t, out, ".", in[0] == OP_get_length ? JS_ATOM_length : get_u32(in + 1));
    } else if (in[0] == OP_get_array_el || in[0] == OP_get_array_el2 || in[0] == OP_get_private_field) {
        put_operand(t, out, at, base, budget - 1);
        put_key(t, out, at, base + 1, budget / 2);
    } else if (in[0] == OP_call || in[0] == OP_call_method || (in[0] >= OP_call0 && in[0] <= OP_call3)) {
        put_operand(t, out, at, base + (in[0] == OP_call_method), budget - 1);
        dbuf_putstr(out, "(...)");
    } else {
        put_simple(t, out, in, slot - base);
    }
}
