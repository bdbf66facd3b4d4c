/* Child shells: subshells, pipelines, coprocesses, and command and process substitution. */
#include "kernel/language.h"
#include "shell/expand.h"
#include "shell/run.h"
#include "shell/variables.h"

/* The first few get room for deep recursion. With more, the limit on tasks must come before the one on memory. */
enum { ROOMY_TASKS = 12, CROWDED_STACK_SIZE = 256 << 10 };
enum { LAST_PROCESS_FD = 63, SIGNAL_QUIT = 3 };

typedef struct {
    shell *sh;
    child_plan plan;
} child;

const node *sh_final_command(const node *n)
{
    while (n->kind == NODE_LIST || n->kind == NODE_AND_OR) {
        bool is_list = n->kind == NODE_LIST;
        for (n = n->first; n->next;)
            n = n->next;
        if (is_list && n->joiner == '&')
            return NULL;
    }
    return n->kind == NODE_SIMPLE ? n : NULL;
}

static int run_child(void *arg)
{
    const child *c = arg;
    shell *sh = c->sh;
    const node *n = c->plan.command;
    if (!n)
        sh_exit(sh, sh_run_code(sh, &(code_source){ .code = c->plan.code, .line = sh->line, .is_last = true }));
    if (c->plan.kind == CHILD_PART || c->plan.kind == CHILD_BACKGROUND)
        sh->lone = n;
    if (n->kind == NODE_SUBSHELL) {
        sh->line = n->line;
        sh->loops = 0;
        if (!sh_redirect(sh, n->redirections))
            sh_exit(sh, 1);
        sh_keep_fds(sh, 0);
        n = n->first;
    }
    sh->final = sh_final_command(n);
    sh_run(sh, n);
    sh_exit(sh, sh->status);
}

static void move_fd(int from, int to)
{
    if (from >= 0 && from != to) {
        sys_dup2(from, to);
        sys_close(from);
    }
}

/* `jobs` in a pipeline or a substitution lists the parent's. */
static void copy_jobs(shell *sh, const shell *parent)
{
    size_t count;
    const job *all = sh_jobs(parent, &count);
    for (size_t i = 0; i < count; i++) {
        job copy = all[i];
        if (copy.number) {
            copy.text = task_strdup(copy.text);
            copy.is_disowned = true;
            str_add(&sh->jobs, &copy, sizeof copy);
        }
    }
}

static bool lists_jobs(const node *n)
{
    n = n && n->kind == NODE_PIPELINE ? n->first : n;
    return n && n->kind == NODE_SIMPLE && n->words && same(n->words->raw, "jobs");
}

static void prepare_child(shell *sh, const shell *parent, const child_plan *plan)
{
    sh_close_copies(parent);
    sys_close(plan->unwanted);
    move_fd(plan->input, 0);
    move_fd(plan->output, 1);
    sh->is_subshell = true;
    sh->input_redirected |= plan->input >= 0;
    sh->subshells += plan->kind != CHILD_PART || plan->command->kind != NODE_SIMPLE;
    sh_reset_traps(sh);
    if (lists_jobs(plan->command))
        copy_jobs(sh, parent);
    if (plan->kind == CHILD_SUBSTITUTION) {
        sh->trace_depth++;
        sh->option[SET_VERBOSE] = false;
        sh->option[SET_ERREXIT] &= sh->kept.shopt[SHOPT_INHERIT_ERREXIT] || sh->option[SET_POSIX];
    }
    if (plan->kind == CHILD_BACKGROUND && !sh->option[SET_MONITOR]) {
        task_on_signal(SIGNAL_INT, SIGNAL_IGNORE);
        task_on_signal(SIGNAL_QUIT, SIGNAL_IGNORE);
        if (!sh->input_redirected)
            move_fd(sys_open("/dev/null", OPEN_READ, 0), 0);
    }
}

size_t sh_stack_size(void)
{
    return task_count() < ROOMY_TASKS ? SHELL_STACK_SIZE : CROWDED_STACK_SIZE;
}

int sh_start_child(shell *sh, child_plan plan)
{
    task *t = task_spawn(run_child, NULL, sh_stack_size());
    task *self = task_enter(t);
    child *c = task_alloc(sizeof *c);
    *c = (child){ sh_copy(sh), plan };
    prepare_child(c->sh, sh, &plan);
    task_set_arg(t, c);
    task_enter(self);
    return task_pid(t);
}

static bool open_pipe(shell *sh, int ends[2])
{
    int error = sys_pipe(ends);
    if (error)
        sh_abandon(sh, "cannot make a pipe: %s", sys_strerror(error));
    /* Where a script has closed a standard stream, the pipe must not take its place. */
    for (int i = 0; !error && i < 2; i++) {
        int low = ends[i];
        if (low <= 2) {
            ends[i] = sys_dup(low, 3);
            sys_close(low);
        }
    }
    return !error;
}

/* With lastpipe. */
static int run_last_part(shell *sh, const node *n, int input_take)
{
    size_t mark = sh->saved.len;
    sh_save_fd(sh, 0);
    move_fd(input_take, 0);
    sh_run(sh, n);
    sh_restore_fds(sh, mark);
    return sh->status;
}

void sh_run_pipeline(shell *sh, const node *n)
{
    size_t count = 0, started = 0;
    for (const node *each = n->first; each; each = each->next)
        count++;
    int *pids = pool_take(&sh->scratch, count * sizeof *pids), input = -1;
    char *statuses = pool_zeroed(&sh->scratch, count);
    for (const node *each = n->first; each && !sh->flow; each = each->next) {
        int ends[2] = { -1, -1 };
        if (!each->next && sh->kept.shopt[SHOPT_LASTPIPE] && !sh->option[SET_MONITOR]) {
            statuses[started] = (char)run_last_part(sh, each, input);
            input = -1;
        } else if ((each->kind != NODE_SIMPLE || sh_announce(sh, each)) && (!each->next || open_pipe(sh, ends))) {
            pids[started++] = sh_start_child(sh, (child_plan){ each, NULL, input, ends[1], ends[0], CHILD_PART });
            sys_close(input);
            sys_close(ends[1]);
            input = ends[0];
        }
    }
    sys_close(input);
    for (size_t i = started; i-- > 0;)
        statuses[i] = (char)sh_wait_child(sh, pids[i]);
    if (sh->flow)
        return;
    sh->line = n->line;
    sh->status = 0;
    for (size_t i = 0; i < count; i++)
        if (statuses[i] || !sh->option[SET_PIPEFAIL])
            sh->status = (unsigned char)statuses[i];
    sh->pipe_status.len = 0;
    str_add(&sh->pipe_status, statuses, count);
    sh_check_failure(sh);
}

/* Moves a descriptor to the highest free one up to 63, as bash does, so that scripts' own numbers stay free. */
static int move_high(int fd_take)
{
    int target = LAST_PROCESS_FD;
    while (target > fd_take && sys_dup2(target, target) >= 0)
        target--;
    if (target <= fd_take)
        return fd_take;
    move_fd(fd_take, target);
    return target;
}

void sh_run_coproc(shell *sh, const node *n)
{
    int to[2], from[2];
    if (!open_pipe(sh, to) || !open_pipe(sh, from))
        return;
    int reading = move_high(from[0]), writing = move_high(to[1]);
    /* The child closes whatever counts as a saved copy. */
    str_add(&sh->saved, &(saved_fd){ -1, writing, SAVED_REDIRECTION }, sizeof(saved_fd));
    int pid = sh_start_child(sh, (child_plan){ n->first, NULL, to[0], from[1], reading, CHILD_BACKGROUND });
    sh->saved.len -= sizeof(saved_fd);
    sys_close(to[0]);
    sys_close(from[1]);
    sh_add_job(sh, pid, n);
    char *ends[] = { pool_number(&sh->scratch, reading), pool_number(&sh->scratch, writing) };
    sh->status =
        !sh_set_array(sh, n->text, ends, 2) || !sh_set_number(sh, pool_format(&sh->scratch, "%s_PID", n->text), pid);
}

/* All of a descriptor, without NULs and the newlines at its end. */
static const char *read_output(shell *sh, int fd_take)
{
    draft text = { .pool = &sh->scratch };
    for (ssize_t got = 1; got > 0; text.len += got > 0 ? (size_t)got : 0) {
        task_poll();
        char *room = draft_room(&text, 63);
        got = sys_read(fd_take, room, text.capacity - text.len - 1);
    }
    sys_close(fd_take);
    size_t len = strlen(draft_done(&text));
    if (len < text.len)
        sh_error(sh, "warning: command substitution: ignored null byte in input");
    for (size_t i = len; i < text.len; i++)
        if (text.ptr[i])
            text.ptr[len++] = text.ptr[i];
    while (len && text.ptr[len - 1] == '\n')
        len--;
    text.len = len;
    return draft_done(&text);
}

static bool only_reads_file(const node *n)
{
    const redirection *r = n->redirections;
    return n->kind == NODE_SIMPLE && !n->words && !n->assignments && r && !r->next && r->kind == REDIRECT_READ &&
           r->fd == 0 && !r->fd_variable;
}

/* $(<file) */
static const char *substitute_file(shell *sh, const node *n)
{
    size_t mark = sh->saved.len;
    bool input_redirected = sh->input_redirected, opened = sh_redirect(sh, n->redirections);
    const char *text = opened ? read_output(sh, sys_dup(0, 0)) : "";
    sh_restore_fds(sh, mark);
    sh->input_redirected = input_redirected;
    sh->status = !opened;
    return text;
}

static const char *substitute_code(shell *sh, const char *code)
{
    parser p = sh_start_parser(sh, code);
    const node *n = sh_parse_next(&p);
    const char *text = n && !p.error && sh_parse_finished(&p) && only_reads_file(n) ? substitute_file(sh, n) : NULL;
    sh_drop_unit(sh);
    return text;
}

const char *sh_substitute(shell *sh, const node *command, const char *code)
{
    if (!command && (!code || !*code))
        return "";
    const char *text = NULL;
    int ends[2];
    if (command && only_reads_file(command))
        text = substitute_file(sh, command);
    else if (!command && code[strspn(code, " \t\n")] == '<')
        text = substitute_code(sh, code);
    if (!text && open_pipe(sh, ends)) {
        int pid = sh_start_child(sh, (child_plan){ command, code, -1, ends[1], ends[0], CHILD_SUBSTITUTION });
        sys_close(ends[1]);
        text = read_output(sh, ends[0]);
        sh->status = sh_wait_child(sh, pid);
    }
    sh->substituted = true;
    return text;
}

const char *sh_substitute_process(shell *sh, const node *command, bool writes)
{
    int ends[2];
    if (!open_pipe(sh, ends))
        return NULL;
    child_plan plan = { command, "", writes ? ends[0] : -1, writes ? -1 : ends[1], ends[writes], CHILD_SUBSHELL };
    sh->trace_depth++;
    sh_add_job(sh, sh_start_child(sh, plan), NULL);
    sh->trace_depth--;
    sys_close(ends[!writes]);
    saved_fd entry = { move_high(ends[writes]), -1, writes ? SAVED_WRITE_PROCESS : SAVED_READ_PROCESS };
    str_add(&sh->saved, &entry, sizeof entry);
    return pool_format(&sh->scratch, "/dev/fd/%d", entry.fd);
}
