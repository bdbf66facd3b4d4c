/* The builtins that change what runs next. */
#include "commands/lib/program.h"
#include "shell/builtins/builtins.h"

/* The one optional operand. False, after a message, if it is no number. More operands abandon the line. */
static bool take_number(shell *sh, call *c, int64_t *number)
{
    sh_skip_dashes(c);
    if (c->argc && !sh_parse_number(c->argv[0], number))
        return !sh_error(sh, "%s: numeric argument required", c->argv[0]);
    if (c->argc > 1 && sh->started_with == 'c')
        sh_exit(sh, sh_error(sh, "too many arguments"));
    if (c->argc > 1)
        sh_abandon(sh, "too many arguments");
    return true;
}

static int leave_loops(shell *sh, call *c, flow how)
{
    if (!sh->loops)
        return !sh_error(sh, "only meaningful in a `for', `while', or `until' loop");
    int64_t count = 1;
    if (!take_number(sh, c, &count))
        sh_exit(sh, sh->status | 128);
    if (sh->flow)
        return 1;
    int status = count <= 0 && sh_error(sh, "%s: loop count out of range", c->argv[0]);
    sh->flow = status ? FLOW_BREAK : how;
    sh->flow_loops = status || count > sh->loops ? sh->loops : (int)count;
    return status;
}

int builtin_break(shell *sh, call *c)
{
    return leave_loops(sh, c, FLOW_BREAK);
}

int builtin_continue(shell *sh, call *c)
{
    return leave_loops(sh, c, FLOW_CONTINUE);
}

int builtin_return(shell *sh, call *c)
{
    int64_t status = sh->status;
    if (!take_number(sh, c, &status))
        status = 2;
    if (!sh->calls)
        return 1 + sh_error(sh, "can only `return' from a function or sourced script");
    if (!sh->flow)
        sh->flow = FLOW_RETURN;
    return (int)(status & 255);
}

int builtin_exit(shell *sh, call *c)
{
    int64_t status = sh->trap_running[TRAP_EXIT] ? sh->status_before_trap : sh->status;
    if (!take_number(sh, c, &status))
        status = 2;
    if (!sh->flow)
        sh_exit(sh, (int)(status & 255));
    return 1;
}

int builtin_shift(shell *sh, call *c)
{
    int64_t count = 1;
    if (!take_number(sh, c, &count) || sh->flow)
        return 1;
    if (count < 0 || (uint64_t)count > sh->arguments.count)
        return (count >= 0 && !sh->kept.shopt[SHOPT_SHIFT_VERBOSE]) ||
               sh_error(sh, "%lld: shift count out of range", (long long)count);
    sh->arguments.items += count;
    sh->arguments.count -= (size_t)count;
    return 0;
}

int builtin_eval(shell *sh, call *c)
{
    code_source from = { strings_join(&sh->scratch, c->argv, c->argc, span_of(" ")), NULL, "eval", sh->line };
    sh->trace_depth++;
    int status = sh_run_code(sh, &from);
    sh->trace_depth--;
    return status;
}

static const char *find_source(shell *sh, const char *name)
{
    const char *search = strchr(name, '/') || !sh->kept.shopt[SHOPT_SOURCEPATH] ? NULL : sh_get(sh, "PATH");
    for (char *found; search && (found = program_search(name, &search, true));) {
        file_info info;
        const char *path = pool_text(&sh->scratch, found);
        task_free(found);
        if (sys_stat(path, &info) == 0)
            return path;
    }
    return name;
}

static int run_file(shell *sh, const char *path, const char *code)
{
    frame reading = { sh->frame, "source", path, sh->line, NULL };
    bool debugs = sh->trap_live[TRAP_DEBUG];
    sh->trap_live[TRAP_DEBUG] &= sh->option[SET_FUNCTRACE];
    sh->frame = &reading;
    sh->calls++;
    sh->trace_depth++;
    sh->status = sh_run_code(sh, &(code_source){ code, path, NULL, 1 });
    sh->trace_depth--;
    sh->calls--;
    sh->frame = reading.caller;
    sh->line = reading.call_line;
    if (sh->flow == FLOW_RETURN)
        sh->flow = FLOW_ON;
    sh_run_trap(sh, TRAP_RETURN);
    sh->trap_live[TRAP_DEBUG] |= debugs && sh_trap_code(sh, TRAP_DEBUG);
    return sh->status;
}

int builtin_source(shell *sh, call *c)
{
    if (!c->argc)
        return 1 + sh_error(sh, "source: filename argument required");
    char *code;
    const char *path = find_source(sh, c->argv[0]);
    int error = sh_read_script(path, &code);
    if (error)
        return sh_special_failure(sh, sh_error(sh, "%s: %s", path, sys_strerror(error)));
    strings arguments = sh->arguments;
    void *owned_arguments = sh->owned_arguments;
    if (c->argc > 1) {
        sh->arguments = (strings){ c->argv + 1, c->argc - 1, 0 };
        sh->owned_arguments = NULL;
        sh->arguments_were_set = false;
    }
    int status = run_file(sh, path, code);
    if (c->argc > 1 && sh->arguments_were_set && !sh->function_level) {
        task_free(owned_arguments);
    } else if (c->argc > 1) {
        task_free(sh->owned_arguments);
        sh->owned_arguments = owned_arguments;
        sh->arguments = arguments;
    }
    task_free(code);
    return status;
}

int builtin_exec(shell *sh, call *c)
{
    sh_keep_fds(sh, sh->saved_before);
    if (!c->argc)
        return 0;
    const char *path = sh_find_program(sh, c->argv[0], NULL, false);
    if (!path) {
        sh_error(sh, "%s: not found", c->argv[0]);
        program_note_missing(c->argv[0]);
        if (!sh->kept.shopt[SHOPT_EXECFAIL])
            sh_exit(sh, 127);
        return 127;
    }
    c->argv[0] =
        pool_format(&sh->scratch, "%s%s", given(c, 'l') ? "-" : "", given(c, 'a') ? option_value(c, 'a') : c->argv[0]);
    sh_export_all(sh);
    if (given(c, 'c'))
        env_clear();
    sh_become_program(sh, path, c->argv);
}

int builtin_builtin(shell *sh, call *c)
{
    const builtin *b = c->argc ? sh_enabled_builtin(sh, c->argv[0]) : NULL;
    sh_check_stack();
    if (b)
        return sh_run_builtin(sh, b, c->argv, c->argc);
    return c->argc && sh_error(sh, "builtin: %s: not a shell builtin", c->argv[0]);
}

int builtin_let(shell *sh, call *c)
{
    sh_skip_dashes(c);
    if (!c->argc)
        return sh_error(sh, "expression expected");
    int64_t value = 0;
    for (char **each = c->argv; *each; each++)
        if (!sh_arithmetic(sh, *each, NULL, &value))
            return 1;
    return value == 0;
}

int builtin_caller(shell *sh, call *c)
{
    int64_t depth = 0;
    if (c->argc && !sh_parse_number(c->argv[0], &depth)) {
        sh_error(sh, "%s: invalid number", c->argv[0]);
        return sh_usage(sh);
    }
    const frame *f = depth < 0 ? NULL : sh->frame;
    for (; f && depth; depth--)
        f = f->caller;
    if (!f || (c->argc && !f->caller))
        return 1;
    if (c->argc)
        put_format(&sh->out, "%d %s %s\n", f->call_line, f->caller->name, f->caller->source);
    else
        put_format(&sh->out, "%d %s\n", f->call_line, f->caller ? f->caller->source : "NULL");
    return 0;
}
