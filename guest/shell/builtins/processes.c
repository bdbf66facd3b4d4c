/* jobs, wait, disown, kill and trap. */
#include "commands/lib/signals.h"
#include "shell/builtins/builtins.h"
#include "shell/quote.h"

enum { SIGNAL_STOP = 19, SIGNAL_TSTP };

/* The newest listed job, or the one `back` places before it. */
static job *recent_job(shell *sh, int back)
{
    size_t count;
    job *all = sh_jobs(sh, &count);
    while (count-- > 0)
        if (all[count].number && back-- == 0)
            return &all[count];
    return NULL;
}

/* For what follows a %. */
static job *job_named(shell *sh, const char *spec)
{
    if (!*spec || (one_of(*spec, "%+-") && !spec[1]))
        return *spec == '-' && recent_job(sh, 1) ? recent_job(sh, 1) : recent_job(sh, 0);
    int64_t number = 0;
    bool is_number = sh_parse_number(spec, &number);
    size_t count;
    for (job *j = sh_jobs(sh, &count); count--; j++) {
        if (j->number && (is_number      ? j->number == number
                          : *spec == '?' ? strstr(j->text, spec + 1) != NULL
                                         : !strncmp(j->text, spec, strlen(spec))))
            return j;
    }
    return NULL;
}

static job *job_for(shell *sh, const char *text)
{
    int64_t pid;
    if (*text == '%')
        return job_named(sh, text + 1);
    return sh_parse_number(text, &pid) && pid == (int)pid ? sh_job_of(sh, (int)pid) : NULL;
}

/* Its status can still be waited for. */
static void unlist(job *j)
{
    j->number = 0;
}

static void show_job(shell *sh, const call *c, const job *j)
{
    if (given(c, 's') || (given(c, 'r') && j->ended))
        return;
    if (given(c, 'p')) {
        put_format(&sh->out, "%d\n", j->pid);
        return;
    }
    const char *state = !j->ended                        ? "Running"
                        : !j->status                     ? "Done"
                        : j->status == 128 + SIGNAL_TERM ? "Terminated"
                        : j->status == 128 + SIGNAL_KILL ? "Killed"
                                                         : pool_format(&sh->scratch, "Exit %d", j->status);
    put_format(&sh->out, "[%d]%c ", j->number, j == recent_job(sh, 0) ? '+' : j == recent_job(sh, 1) ? '-' : ' ');
    if (given(c, 'l'))
        put_format(&sh->out, "%5d", j->pid);
    put_format(&sh->out, " %-24s%s%s\n", state, j->text, j->ended ? "" : " &");
}

int builtin_jobs(shell *sh, call *c)
{
    sh_reap(sh, false);
    int status = 0;
    for (char **spec = c->argv; *spec; spec++) {
        const job *j = job_named(sh, *spec + (**spec == '%'));
        if (j)
            show_job(sh, c, j);
        else
            status = sh_error(sh, "%s: no such job", *spec);
    }
    size_t count;
    job *all = sh_jobs(sh, &count);
    for (size_t i = 0; !c->argc && i < count; i++)
        if (all[i].number && !(all[i].ended && sh->is_subshell))
            show_job(sh, c, &all[i]);
    for (size_t i = 0; !c->argc && !given(c, 'r') && !given(c, 'p') && i < count; i++)
        if (all[i].ended)
            unlist(&all[i]);
    return status;
}

int builtin_disown(shell *sh, call *c)
{
    size_t count;
    job *all = sh_jobs(sh, &count);
    bool takes_all = !c->argc && (given(c, 'a') || given(c, 'r'));
    int status = 0;
    for (size_t i = 0; i < (takes_all ? count : c->argc ? c->argc : 1); i++) {
        job *j = takes_all ? &all[i] : c->argc ? job_for(sh, c->argv[i]) : recent_job(sh, 0);
        if (!j) {
            status = sh_error(sh, "%s: no such job", c->argc ? c->argv[i] : "current");
        } else if (!given(c, 'h')) {
            unlist(j);
            j->is_disowned = true;
        }
    }
    return status;
}

/* Waits until some child ends. Returns 0, or the status for a signal that came first or for having no children. */
static int await_any(shell *sh)
{
    int error = sh_reap(sh, true);
    return error == -EINTR ? 128 + sh_take_signals(sh) : error ? 127 : 0;
}

static int wait_for_all(shell *sh)
{
    size_t count;
    for (size_t i = 0; sh_jobs(sh, &count), i < count;) {
        const job *j = sh_jobs(sh, &count) + i;
        int status = j->ended || j->is_disowned || (!j->number && j->pid != sh->last_background) ? -1 : await_any(sh);
        if (status > 0)
            return status == 127 ? 0 : status;
        i += status < 0;
    }
    for (job *all = sh_jobs(sh, &count); count-- > 0;) {
        if (all[count].ended)
            sh_remove_job(sh, &all[count]);
    }
    return 0;
}

static int collect(shell *sh, const call *c, job *j)
{
    unlist(j);
    if (given(c, 'p'))
        sh_set_number(sh, option_value(c, 'p'), j->pid);
    return j->status;
}

static bool is_wanted(shell *sh, const call *c, const job *j)
{
    for (char **each = c->argv; *each; each++)
        if (job_for(sh, *each) == j)
            return true;
    return !c->argc;
}

static int wait_for_next(shell *sh, const call *c)
{
    for (;;) {
        size_t count;
        bool any = false;
        for (job *j = sh_jobs(sh, &count); count--; j++) {
            if (!j->number || j->is_disowned || !is_wanted(sh, c, j))
                continue;
            if (j->ended)
                return collect(sh, c, j);
            any = true;
        }
        int status = any ? await_any(sh) : 127;
        if (status)
            return status;
    }
}

static int wait_for_one(shell *sh, const call *c, const char *text)
{
    int64_t number;
    if (*text != '%' && !sh_parse_number(text, &number))
        return sh_error(sh, "`%s': not a pid or valid job spec", text);
    job *j = job_for(sh, text);
    if (!j) {
        sh_error(sh, *text == '%' ? "%s: no such job" : "pid %s is not a child of this shell", text);
        return 127;
    }
    for (int pid = j->pid; !(j = sh_job_of(sh, pid))->ended;) {
        int status = await_any(sh);
        if (status)
            return status;
    }
    return collect(sh, c, j);
}

int builtin_wait(shell *sh, call *c)
{
    place at;
    if (given(c, 'p') && !sh_is_reference(option_value(c, 'p')))
        return sh_error(sh, "`%s': not a valid identifier", option_value(c, 'p'));
    if (given(c, 'p') && (!sh_locate_text(sh, option_value(c, 'p'), &at) || !sh_unset(sh, &at)))
        return 1;
    if (given(c, 'n') || !c->argc)
        return given(c, 'n') ? wait_for_next(sh, c) : wait_for_all(sh);
    int status = 0;
    for (char **each = c->argv; *each && !(sh->pending_signals && status > 128); each++)
        status = wait_for_one(sh, c, *each);
    return status;
}

static int list_signals(shell *sh, char **names)
{
    for (int signal = 1, shown = 0; !*names && signal <= SIGNAL_LAST; signal++)
        if (signal_name(signal))
            put_format(&sh->out, "%2d) SIG%s%s", signal, signal_name(signal), ++shown % 5 ? "\t" : "\n");
    if (!*names)
        put_char(&sh->out, '\n');
    int status = 0;
    for (; *names; names++) {
        int64_t number;
        bool is_number = sh_parse_number(*names, &number);
        int signal = signal_number(is_number && number > 128 ? pool_number(&sh->scratch, number - 128) : *names);
        if (signal < 0)
            status = sh_error(sh, "%s: invalid signal specification", *names);
        else
            put_format(&sh->out, "%s\n", is_number ? signal_name(signal) : pool_number(&sh->scratch, signal));
    }
    return status;
}

static bool send_signal(shell *sh, const char *target, int signal)
{
    int64_t pid;
    const job *j = job_for(sh, target);
    if (j)
        pid = j->pid;
    else if (!sh_parse_number(target, &pid) || pid < -INT32_MAX || pid > INT32_MAX)
        return !sh_error(sh, *target == '%' ? "%s: no such job" : "%s: arguments must be process or job IDs", target);
    bool family = pid <= 0 || (j && (j->is_pipeline || *target == '%'));
    int error = task_kill(pid > 0 ? (int)pid : pid ? (int)-pid : sh->pid, signal, family);
    /* A process that gets a signal acts on it at once. */
    if (!error && signal)
        task_sleep(0);
    return !error || !sh_error(sh, "(%lld) - No such process", (long long)pid);
}

int builtin_kill(shell *sh, call *c)
{
    char **arg = c->argv;
    const char *name = "TERM";
    if (*arg && (same(*arg, "-l") || same(*arg, "-L")))
        return list_signals(sh, arg + 1);
    if (*arg && (same(*arg, "-s") || same(*arg, "-n"))) {
        if (!(name = arg[1]))
            return sh_error(sh, "%s: option requires an argument", *arg);
        arg += 2;
    } else if (*arg && **arg == '-' && !same(*arg, "--")) {
        name = *arg++ + 1;
    }
    arg += *arg && same(*arg, "--");
    int signal = signal_number(name);
    if (signal < 0)
        return sh_error(sh, "%s: invalid signal specification", name);
    if (signal == SIGNAL_STOP || signal == SIGNAL_TSTP)
        return sh_unsupported(sh, "SIG%s is not supported: processes cannot be suspended", signal_name(signal));
    if (!*arg)
        return sh_usage(sh);
    bool any = false;
    for (; *arg; arg++)
        any |= send_signal(sh, *arg, signal);
    return !any;
}

static void show_trap(shell *sh, int condition)
{
    const char *code = sh_trap_code(sh, condition);
    if (code)
        put_format(&sh->out, "trap -- %s %s%s\n", sh_quoted(&sh->scratch, code, QUOTE_SINGLE),
                   condition != TRAP_EXIT && condition < TRAP_DEBUG ? "SIG" : "", sh_condition_name(sh, condition));
}

int builtin_trap(shell *sh, call *c)
{
    if (given(c, 'l'))
        return list_signals(sh, c->argv + c->argc);
    for (int condition = 0; !c->argc && condition < TRAP_COUNT; condition++)
        show_trap(sh, condition);
    char **name = c->argv;
    const char *code = NULL;
    if (c->argc && !given(c, 'p')) {
        bool resets = sh_condition_number(sh, *name) >= 0 && (c->argc == 1 || !(*name)[strspn(*name, "0123456789")]);
        if (!resets && c->argc == 1)
            return sh_usage(sh);
        code = resets || same(*name, "-") ? NULL : *name;
        name += !resets;
    }
    int status = 0;
    for (; *name; name++) {
        int condition = sh_condition_number(sh, *name);
        if (condition < 0)
            status = sh_error(sh, "%s: invalid signal specification", *name);
        else if (given(c, 'p'))
            show_trap(sh, condition);
        else
            sh_set_trap(sh, condition, code);
    }
    return status;
}
