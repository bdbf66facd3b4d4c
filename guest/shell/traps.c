/* Traps, signals and the shell's end. */
#include "commands/lib/signals.h"
#include "shell/run.h"

#include <strings.h>

const char *sh_condition_name(shell *sh, int condition)
{
    static const char *const names[] = { "DEBUG", "ERR", "RETURN" };
    return condition >= TRAP_DEBUG ? names[condition - TRAP_DEBUG] : signal_name(condition);
}

int sh_condition_number(shell *sh, const char *text)
{
    for (int condition = TRAP_DEBUG; condition < TRAP_COUNT; condition++)
        if (!strcasecmp(text, sh_condition_name(sh, condition)))
            return condition;
    return signal_number(text);
}

const char *sh_trap_code(shell *sh, int condition)
{
    const char *name = sh_condition_name(sh, condition);
    return name ? table_get(*sh_table(sh, TABLE_TRAPS), name) : NULL;
}

/* With an EXIT trap, the signals that usually end a script are caught, so that it runs. */
static void update_signal(shell *sh, int signal)
{
    const char *code = sh_trap_code(sh, signal);
    bool is_usual = signal == SIGNAL_HUP || signal == SIGNAL_INT || signal == SIGNAL_PIPE || signal == SIGNAL_TERM;
    bool catches = sh->trap_live[signal] || (is_usual && sh->trap_live[TRAP_EXIT]);
    task_on_signal(signal, code && !*code ? SIGNAL_IGNORE : catches ? SIGNAL_CATCH : SIGNAL_DEFAULT);
}

void sh_set_trap(shell *sh, int condition, const char *code)
{
    /* Until it sets one of its own, a subshell still lists its parent's traps. */
    for (int each = 0; sh->traps_inherited && each < TRAP_COUNT; each++) {
        const char *old = sh_trap_code(sh, each);
        if (old && *old && !sh->trap_live[each])
            table_put(sh_table(sh, TABLE_TRAPS), sh_condition_name(sh, each), NULL);
    }
    sh->traps_inherited = false;
    table_put(sh_table(sh, TABLE_TRAPS), sh_condition_name(sh, condition), code);
    sh->trap_live[condition] = code && *code;
    static const int usual[] = { SIGNAL_HUP, SIGNAL_INT, SIGNAL_PIPE, SIGNAL_TERM };
    for (size_t i = 0; condition == TRAP_EXIT && i < COUNT(usual); i++)
        update_signal(sh, usual[i]);
    if (condition != TRAP_EXIT && condition < TRAP_DEBUG)
        update_signal(sh, condition);
}

void sh_reset_traps(shell *sh)
{
    memset(sh->trap_live, 0, TRAP_DEBUG);
    sh->trap_running[TRAP_EXIT] = false;
    sh->trap_live[TRAP_ERR] &= sh->option[SET_ERRTRACE];
    sh->trap_live[TRAP_DEBUG] &= sh->option[SET_FUNCTRACE];
    sh->trap_live[TRAP_RETURN] &= sh->option[SET_FUNCTRACE];
    sh->traps_inherited = sh->kept.tables[TABLE_TRAPS] != NULL;
}

int sh_run_trap(shell *sh, int condition)
{
    if (!sh->trap_live[condition] || sh->trap_running[condition] || sh->flow)
        return 0;
    pool_mark mark = pool_save(&sh->scratch);
    const char *builtin = sh->builtin, *statuses = pool_copy(&sh->scratch, sh->pipe_status.ptr, sh->pipe_status.len);
    const char *last_argument = pool_copy(&sh->scratch, sh->last_argument.ptr, sh->last_argument.len);
    size_t status_count = sh->pipe_status.len;
    int status = sh->status, line = sh->line, before = sh->status_before_trap;
    code_source from = { pool_text(&sh->scratch, sh_trap_code(sh, condition)), NULL, "trap",
                         condition >= TRAP_DEBUG ? line : 1 };
    sh->builtin = NULL;
    sh->status_before_trap = status;
    sh->trap_running[condition] = true;
    sh->running_traps++;
    sh->trace_depth += condition != TRAP_EXIT;
    int result = sh_run_code(sh, &from);
    sh->trace_depth -= condition != TRAP_EXIT;
    sh->running_traps--;
    sh->trap_running[condition] = false;
    sh->status_before_trap = before;
    sh->builtin = builtin;
    sh->line = line;
    sh->status = sh->flow == FLOW_RETURN ? result : status;
    sh->pipe_status.len = sh->last_argument.len = 0;
    str_add(&sh->pipe_status, statuses, status_count);
    str_add_text(&sh->last_argument, last_argument);
    pool_restore(&sh->scratch, mark);
    return result;
}

int sh_take_signals(shell *sh)
{
    int last = 0;
    for (int signal; (signal = task_take_signal()); last = signal) {
        if (!sh->trap_live[signal]) {
            sh->flow = FLOW_ON;
            sh_run_trap(sh, TRAP_EXIT);
            task_exit(128 + signal);
        }
        sh->pending_signals |= (uint64_t)1 << (signal - 1);
    }
    return last;
}

void sh_run_signal_traps(shell *sh)
{
    sh_take_signals(sh);
    for (int signal = 1; sh->pending_signals && signal < TRAP_DEBUG && !sh->flow; signal++) {
        uint64_t bit = (uint64_t)1 << (signal - 1);
        if ((sh->pending_signals & bit) && !sh->trap_running[signal]) {
            sh->pending_signals &= ~bit;
            sh_run_trap(sh, signal);
        }
    }
}

void sh_exit(shell *sh, int status)
{
    writer_flush(&sh->out);
    sh->status = status;
    sh->flow = FLOW_ON;
    sh->tolerant = sh->loops = 0;
    sh_run_trap(sh, TRAP_EXIT);
    task_exit(status);
}
