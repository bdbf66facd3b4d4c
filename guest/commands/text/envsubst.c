#include "commands/text/text.h"

enum { VARIABLES };
static const cmd_option options[] = {
    [VARIABLES] = { 'v', "variables", OPT_FLAG, "only list the variables that VARIABLES mentions" },
};

/* Takes text up to and including the next $NAME or ${NAME} off `rest`. False, with all of it in `before`, if none. */
static bool take_reference(span *rest, span *before, span *name)
{
    const char *end = rest->ptr + rest->len;
    for (const char *dollar = rest->ptr; (dollar = memchr(dollar, '$', (size_t)(end - dollar))); dollar++) {
        bool braced = dollar + 1 < end && dollar[1] == '{';
        const char *start = dollar + 1 + braced, *p = start;
        while (p < end && (is_letter(*p) || *p == '_' || (is_digit(*p) && p > start)))
            p++;
        if (p == start || (braced && (p == end || *p != '}')))
            continue;
        *before = span_between(rest->ptr, dollar);
        *name = span_between(start, p);
        *rest = span_between(p + braced, end);
        return true;
    }
    *before = *rest;
    return false;
}

static bool mentions(span list, span wanted)
{
    for (span before, name; take_reference(&list, &before, &name);)
        if (span_equal(name, wanted))
            return true;
    return false;
}

static void substitute(cmd *c, span text)
{
    span before, name;
    while (take_reference(&text, &before, &name)) {
        if (c->argc && !mentions(span_of(c->argv[0]), name)) {
            put_span(&c->out, span_between(before.ptr, text.ptr));
            continue;
        }
        char *key = task_memdup(name.ptr, name.len);
        put_span(&c->out, before);
        put_text(&c->out, env_get(key) ? env_get(key) : "");
        task_free(key);
    }
    put_span(&c->out, before);
}

static int envsubst_run(cmd *c)
{
    cmd_expect_operands(c, opt_flag(c, VARIABLES), 1);
    if (opt_flag(c, VARIABLES)) {
        for (span rest = span_of(c->argv[0]), before, name; take_reference(&rest, &before, &name);)
            put_line(&c->out, name, '\n');
        return 0;
    }
    reader in = need_input(c, "-");
    for (span lines; read_lines(&in, '\n', &lines);)
        substitute(c, lines);
    cmd_close(c, "-", &in);
    return c->status;
}

const command cmd_envsubst = {
    "envsubst", "[OPTION] [VARIABLES]", "Replace $NAME and ${NAME} in the input by exported variables.",
    options,    COUNT(options),         .run = envsubst_run
};
