/* Lists and compound commands. */
#include "shell/run.h"

#include "commands/lib/pattern.h"
#include "kernel/host.h"
#include "shell/expand.h"
#include "shell/variables.h"

/* A task that waits saves all its frames, and there is only so much room for them. */
enum { DEEPEST_COMMANDS = 12000 };

static void note_command(shell *sh, const node *n)
{
    sh->line = n->line;
    if (sh->running_traps)
        return;
    unit *u = sh_unit(sh);
    if (u != sh->command_unit) {
        u->users++;
        sh_unit_release(sh->command_unit);
        sh->command_unit = u;
    }
    sh->command = n;
}

bool sh_announce(shell *sh, const node *n)
{
    note_command(sh, n);
    bool skips = sh->trap_live[TRAP_DEBUG] && sh_run_trap(sh, TRAP_DEBUG) && sh->kept.shopt[SHOPT_EXTDEBUG];
    return !skips && !sh->flow;
}

void sh_check_failure(shell *sh)
{
    if (!sh->status || sh->tolerant || sh->flow)
        return;
    if (sh->trap_live[TRAP_ERR])
        sh_run_trap(sh, TRAP_ERR);
    if (sh->option[SET_ERREXIT] && !sh->flow)
        sh_exit(sh, sh->status);
}

void sh_conclude(shell *sh, int status)
{
    if (sh->flow != FLOW_DISCARD)
        sh->status = status;
    sh->pipe_status.len = 0;
    str_add_char(&sh->pipe_status, (char)sh->status);
    if (status)
        sh_check_failure(sh);
}

bool sh_try(shell *sh, const node *n)
{
    sh->tolerant++;
    sh_run(sh, n);
    sh->tolerant--;
    return sh->status == 0;
}

static void run_list(shell *sh, const node *list)
{
    for (const node *n = list->first; n && !sh->flow; n = n->next) {
        if (n->joiner == '&')
            sh_run_background(sh, n);
        else
            sh_run(sh, n);
    }
}

static void run_and_or(shell *sh, const node *chain)
{
    for (const node *n = chain->first; n && !sh->flow; n = n->next) {
        if (n != chain->first && (n->joiner == '&') != (sh->status == 0))
            continue;
        if (n->next)
            sh_try(sh, n);
        else
            sh_run(sh, n);
    }
}

static void run_if(shell *sh, const node *n)
{
    const node *branch = sh_try(sh, n->first) ? n->second : n->third;
    if (branch)
        sh_run(sh, branch);
    else if (!sh->flow)
        sh->status = 0;
}

static bool clause_matches(shell *sh, const node *clause, span text)
{
    for (const word *w = clause->words; w && !sh->flow; w = w->next)
        if (pattern_match(span_of(sh_expand(sh, w, AS_PATTERN)), text, sh_text_flags(sh, text.ptr, true)))
            return true;
    return false;
}

static void run_case(shell *sh, const node *n)
{
    if (!sh_announce(sh, n))
        return;
    if (sh->option[SET_XTRACE])
        sh_trace(sh, "case %s in", n->words->raw);
    span text = span_of(sh_expand(sh, n->words, AS_STRING));
    bool falls = false, ran = false;
    for (const node *clause = n->first; clause && !sh->flow; clause = clause->next) {
        if (!falls && !clause_matches(sh, clause, text))
            continue;
        if ((ran = clause->first != NULL))
            sh_run(sh, clause->first);
        if (clause->joiner == ';')
            break;
        falls = clause->joiner == '&';
    }
    if (!ran && !sh->flow)
        sh->status = 0;
}

static void run_arithmetic(shell *sh, const node *n)
{
    if (!sh_announce(sh, n))
        return;
    const char *text = sh_expand(sh, n->words, AS_ARITHMETIC);
    if (sh->option[SET_XTRACE])
        sh_trace(sh, "(( %s ))", text);
    int64_t value;
    sh->builtin = "((";
    bool is_true = sh_arithmetic(sh, text, n->words->formula, &value) && value;
    sh->builtin = NULL;
    sh_conclude(sh, !is_true);
}

/* The sandbox has no clock for processor time, so that counts as none. */
static void report_time(shell *sh, const char *format, int64_t elapsed_ms)
{
    draft out = { .pool = &sh->scratch };
    for (const char *at = format; *at; at++) {
        if (*at != '%' || !at[1] || *++at == '%') {
            draft_char(&out, *at);
            continue;
        }
        int digits = is_decimal(*at) ? *at++ - '0' : 3;
        bool with_minutes = *at == 'l';
        at += with_minutes;
        if (!one_of(*at, "RUSP")) {
            sh_error(sh, "TIMEFORMAT: `%c': invalid format character", *at);
            return;
        }
        long long ms = *at == 'R' ? elapsed_ms : 0;
        if (with_minutes)
            draft_format(&out, "%lldm", ms / 60000);
        draft_format(&out, "%lld.%03lld", with_minutes ? ms / 1000 % 60 : ms / 1000, ms % 1000);
        out.len -= *at == 'P' ? 1 : digits == 0 ? 4 : digits < 3 ? (size_t)(3 - digits) : 0;
        draft_text(&out, with_minutes ? "s" : "");
    }
    draft_text(&out, *format ? "\n" : "");
    sh_say(sh, draft_done(&out));
}

static void run_timed(shell *sh, const node *n)
{
    int64_t start = host_now_ms();
    sh_run(sh, n->first);
    const char *format = n->text ? "real %2R\nuser %2U\nsys %2S" : sh_get(sh, "TIMEFORMAT");
    report_time(sh, format ? format : "\nreal\t%3lR\nuser\t%3lU\nsys\t%3lS", host_now_ms() - start);
}

static void run_definition(shell *sh, const node *n)
{
    sh->line = n->line;
    const variable *old = sh_function(sh, n->text);
    if (strpbrk(n->text, "$`'\"\\"))
        sh->status = sh_error(sh, "`%s': not a valid identifier", n->text);
    else if (old && (old->flags & VAR_READONLY))
        sh->status = sh_error(sh, "%s: readonly function", n->text);
    else
        sh->status = !sh_define_function(sh, n);
}

static void run_compound(shell *sh, const node *n)
{
    switch (n->kind) {
    case NODE_LIST:
        run_list(sh, n);
        break;
    case NODE_AND_OR:
        run_and_or(sh, n);
        break;
    case NODE_PIPELINE:
        sh_run_pipeline(sh, n);
        break;
    case NODE_NOT:
        sh_try(sh, n->first);
        sh->status = sh->flow ? sh->status : !sh->status;
        break;
    case NODE_TIME:
        run_timed(sh, n);
        break;
    case NODE_GROUP:
        sh_run(sh, n->first);
        break;
    case NODE_IF:
        run_if(sh, n);
        break;
    case NODE_CASE:
        run_case(sh, n);
        break;
    case NODE_ARITHMETIC:
        run_arithmetic(sh, n);
        break;
    case NODE_CONDITION:
        if (sh_announce(sh, n))
            sh_conclude(sh, sh_test_condition(sh, n->first));
        break;
    case NODE_FUNCTION:
        run_definition(sh, n);
        break;
    case NODE_COPROC:
        sh_run_coproc(sh, n);
        break;
    default:
        sh_run_loop(sh, n);
    }
}

static void run_redirected(shell *sh, const node *n)
{
    bool input_redirected = sh->input_redirected;
    sh->line = n->line;
    if (sh_redirect(sh, n->redirections))
        run_compound(sh, n);
    else
        sh_conclude(sh, 1);
    sh->input_redirected = input_redirected;
}

static void run_subshell(shell *sh, const node *n)
{
    int pid = sh_start_child(sh, (child_plan){ n, NULL, -1, -1, -1, CHILD_SUBSHELL });
    note_command(sh, n);
    sh_conclude(sh, sh_wait_child(sh, pid));
}

void sh_run(shell *sh, const node *n)
{
    if (sh->flow || sh->option[SET_NOEXEC])
        return;
    task_poll();
    if (++sh->nesting > DEEPEST_COMMANDS)
        sh_too_deep();
    sh_check_stack();
    pool_mark mark = pool_save(&sh->scratch);
    size_t saved = sh->saved.len;
    if (n->kind == NODE_SIMPLE)
        sh_run_simple(sh, n);
    else if (n->kind == NODE_SUBSHELL)
        run_subshell(sh, n);
    else if (n->redirections)
        run_redirected(sh, n);
    else
        run_compound(sh, n);
    if (sh->saved.len > saved)
        sh_restore_fds(sh, saved);
    if (sh->kept.tables[TABLE_TRAPS])
        sh_run_signal_traps(sh);
    pool_restore(&sh->scratch, mark);
    sh->nesting--;
}
